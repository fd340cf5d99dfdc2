/* Reading PTX: any text is safe, facts never contradict each other, and a comment changes none of them. */
#include "fuzz.h"

#include "driver/image.h"
#include "ptx/outline.h"
#include "ptx/reader.h"

static void expect_consistent(const gpx_parameter *facts) {
    EXPECT(facts->size > 0 && !(facts->does & facts->never));
    EXPECT((facts->kind == GPX_PARAMETER_POINTER) == (facts->does != 0));
    EXPECT(facts->does == 0 || (facts->size == 8 && !facts->is_unused));
    EXPECT(facts->element == 0 || facts->does != 0);
    EXPECT(facts->kind != GPX_PARAMETER_FLOAT || facts->size == 4 || facts->size == 8);
}

static void expect_same(const gpx_parameter *a, const gpx_parameter *b) {
    EXPECT(a->size == b->size && a->kind == b->kind && a->is_unused == b->is_unused);
    EXPECT(a->does == b->does && a->never == b->never && a->element == b->element);
}

static void read_kernels(const char *text) {
    char *shifted;
    EXPECT(asprintf(&shifted, "/* .entry { */\r\n%s", text) > 0);
    gpx_outline outline;
    gpx_ptx_reader *reader, *other;
    EXPECT(gpx_outline_read(text, &outline) == GPX_OK);
    EXPECT(gpx_ptx_reader_open(text, &reader) == GPX_OK && gpx_ptx_reader_open(shifted, &other) == GPX_OK);
    GPX_EACH (function, &outline.functions) {
        char *name = strndup(function->name.text, function->name.length);
        gpx_signature signature, again;
        EXPECT(name && gpx_ptx_reader_signature(reader, name, &signature) == GPX_OK);
        EXPECT(gpx_ptx_reader_signature(other, name, &again) == GPX_OK);
        EXPECT(signature.count == again.count && (signature.is_known || signature.count == 0));
        for (uint32_t j = 0; j < signature.count; j++) {
            expect_consistent(&signature.parameters[j]);
            expect_same(&signature.parameters[j], &again.parameters[j]);
        }
        free(name);
    }
    gpx_ptx_reader_close(other);
    gpx_ptx_reader_close(reader);
    gpx_outline_destroy(&outline);
    free(shifted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    gpx_image image;
    if (gpx_image_copy(data, size, &image) != GPX_OK)
        return 0;
    gpx_image_text ptx;
    EXPECT(gpx_image_ptx(&image, 90, &ptx) == GPX_OK);
    if (ptx.text) {
        EXPECT(ptx.unpacked || (ptx.text >= image.data && ptx.text + strlen(ptx.text) <= image.data + image.size));
        read_kernels(ptx.text);
    }
    free(ptx.unpacked);
    free(image.data);
    return 0;
}
