#include "ptx/reader.h"

#include "base/error.h"
#include "ptx/behaviour.h"
#include "ptx/signature.h"

#include <stdlib.h>

typedef struct reading {
    bool is_read;
    gpx_signature signature;
} reading;

struct gpx_ptx_reader {
    reading *readings; /* one for each function of each outline */
    size_t reading_count, count;
    gpx_outline outlines[];
};

gpx_status gpx_ptx_reader_open_linked(const char *const *texts, size_t count, gpx_ptx_reader **reader) {
    gpx_ptx_reader *made = calloc(1, sizeof *made + count * sizeof *made->outlines);
    bool has_memory = made != NULL;
    for (; has_memory && made->count < count; made->count++) {
        has_memory = gpx_outline_read(texts[made->count], &made->outlines[made->count]) == GPX_OK;
        made->reading_count += made->outlines[made->count].functions.count;
    }
    if (has_memory && (made->readings = calloc(made->reading_count + 1, sizeof *made->readings))) {
        *reader = made;
        return GPX_OK;
    }
    gpx_ptx_reader_close(made);
    *reader = NULL;
    return GPX_OUT_OF_HOST_MEMORY("reading PTX");
}

gpx_status gpx_ptx_reader_open(const char *text, gpx_ptx_reader **reader) {
    return gpx_ptx_reader_open_linked(&text, 1, reader);
}

void gpx_ptx_reader_close(gpx_ptx_reader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; reader->readings && i < reader->reading_count; i++)
        free(reader->readings[i].signature.parameters);
    for (size_t i = 0; i < reader->count; i++)
        gpx_outline_destroy(&reader->outlines[i]);
    free(reader->readings);
    free(reader);
}

gpx_status gpx_ptx_reader_visit(const gpx_ptx_reader *reader, gpx_name_visitor *visit, void *user) {
    for (const gpx_outline *outline = reader->outlines; outline < reader->outlines + reader->count; outline++) {
        GPX_EACH (function, &outline->functions)
            if (function->is_kernel)
                GPX_TRY(visit(user, function->name.text, function->name.length, true));
        GPX_EACH (variable, &outline->variables)
            GPX_TRY(visit(user, variable->text, variable->length, false));
    }
    return GPX_OK;
}

size_t gpx_ptx_reader_count(const gpx_ptx_reader *reader, const char *symbol) {
    gpx_token name = {symbol, (uint32_t)strlen(symbol)};
    size_t statics = 0;
    bool is_shared = false;
    for (const gpx_outline *outline = reader->outlines; outline < reader->outlines + reader->count; outline++) {
        if (gpx_outline_has_static(outline, name))
            statics++;
        else
            is_shared |= gpx_outline_has_variable(outline, name) || gpx_outline_find(outline, name);
    }
    return statics + is_shared;
}

gpx_status gpx_ptx_reader_signature(gpx_ptx_reader *reader, const char *kernel, gpx_signature *signature) {
    *signature = (gpx_signature){0};
    reading *readings = reader->readings;
    for (size_t i = 0; i < reader->count; readings += reader->outlines[i++].functions.count) {
        const gpx_outline *outline = &reader->outlines[i];
        gpx_ptx_function *found = gpx_outline_find(outline, (gpx_token){kernel, (uint32_t)strlen(kernel)});
        if (!found || !found->is_kernel)
            continue;
        reading *entry = &readings[found - outline->functions.items];
        if (!entry->is_read) {
            gpx_behaviour behaviour;
            GPX_TRY(gpx_behaviour_read(reader->outlines, reader->count, found, &behaviour));
            GPX_TRY(gpx_signature_read(outline, found, &entry->signature));
            entry->signature.behaviour = behaviour;
            entry->is_read = true;
        }
        *signature = entry->signature;
        break;
    }
    return GPX_OK;
}
