#include "ptx/outline.h"

#include "base/error.h"

static int compare_names(const void *left, const void *right) {
    return gpx_token_compare(((const gpx_ptx_function *)left)->name, ((const gpx_ptx_function *)right)->name);
}

static int compare_tokens(const void *left, const void *right) {
    return gpx_token_compare(*(const gpx_token *)left, *(const gpx_token *)right);
}

static gpx_status add_name(gpx_outline_names *names, gpx_token name) {
    gpx_token *added = GPX_APPEND(names);
    if (!added)
        return GPX_OUT_OF_HOST_MEMORY("reading PTX");
    *added = name;
    return GPX_OK;
}

static void sort_names(const gpx_outline_names *names) {
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare_tokens);
}

static bool has_name(const gpx_outline_names *names, gpx_token name) {
    return names->count > 0 && bsearch(&name, names->items, names->count, sizeof name, compare_tokens);
}

static gpx_status add_function(gpx_outline *outline, gpx_token *at, bool has_linkage) {
    gpx_ptx_function function;
    gpx_ptx_read_function(at, &function);
    if (!function.body)
        return GPX_OK;
    function.outline = outline;
    gpx_ptx_function *added = GPX_APPEND(&outline->functions);
    if (!added)
        return GPX_OUT_OF_HOST_MEMORY("reading PTX");
    *added = function;
    return function.is_kernel && !has_linkage ? add_name(&outline->statics, function.name) : GPX_OK;
}

bool gpx_ptx_is_compilers_name(const char *name, size_t length) {
    static const char *const starts[] = {"$", ".", "__cudart_", "__unnamed_"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (length >= strlen(starts[i]) && memcmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool is_linkage(gpx_token token) {
    return gpx_token_is(token, ".visible") || gpx_token_is(token, ".extern") || gpx_token_is(token, ".weak") ||
           gpx_token_is(token, ".common");
}

gpx_status gpx_outline_read(const char *text, gpx_outline *outline) {
    *outline = (gpx_outline){0};
    bool expects_variable = false, has_linkage = false;
    for (gpx_token at = gpx_token_first(text); at.kind != GPX_TOKEN_END;) {
        if (gpx_token_is(at, ".entry") || gpx_token_is(at, ".func")) {
            GPX_TRY(add_function(outline, &at, has_linkage));
            has_linkage = false;
            continue;
        }
        gpx_token token = gpx_token_take(&at);
        if (expects_variable && token.kind == GPX_TOKEN_NAME) {
            if (!gpx_ptx_is_compilers_name(token.text, token.length))
                GPX_TRY(add_name(&outline->variables, token));
            if (!has_linkage)
                GPX_TRY(add_name(&outline->statics, token));
            expects_variable = false;
        }
        expects_variable |= gpx_token_is(token, ".global") || gpx_token_is(token, ".const");
        has_linkage = token.kind != ';' && (has_linkage || is_linkage(token));
    }
    sort_names(&outline->statics);
    sort_names(&outline->variables);
    if (outline->functions.count > 0)
        qsort(outline->functions.items, outline->functions.count, sizeof(gpx_ptx_function), compare_names);
    return GPX_OK;
}

void gpx_outline_destroy(const gpx_outline *outline) {
    free(outline->functions.items);
    free(outline->variables.items);
    free(outline->statics.items);
}

gpx_ptx_function *gpx_outline_find(const gpx_outline *outline, gpx_token name) {
    if (outline->functions.count == 0)
        return NULL;
    return bsearch(&(gpx_ptx_function){name}, outline->functions.items, outline->functions.count,
                   sizeof(gpx_ptx_function), compare_names);
}

bool gpx_outline_has_variable(const gpx_outline *outline, gpx_token name) {
    return has_name(&outline->variables, name);
}

bool gpx_outline_has_static(const gpx_outline *outline, gpx_token name) {
    return has_name(&outline->statics, name);
}
