/* The top level of a module, and what callers may ask about it. */
#include "parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ptx_header parse_header(parser *p) {
    ptx_advance(p);
    if (!ptx_accept_directive(p, "version"))
        ptx_expected(p, "'.version'");
    char *end = NULL;
    unsigned long major = strtoul(p->token.text, &end, 10);
    if (p->token.kind != TOKEN_NUMBER || major > 99 || end[0] != '.' || end[1] < '0' || end[1] > '9')
        ptx_expected(p, "a version such as 8.0");
    ptx_header header = {.version = (int)major * 10 + (end[1] - '0')};
    ptx_advance(p);

    if (!ptx_accept_directive(p, "target"))
        ptx_expected(p, "'.target'");
    do {
        token name = ptx_expect_name(p);
        unsigned long number = strncmp(name.text, "sm_", 3) == 0 ? strtoul(name.text + 3, NULL, 10) : 0;
        if (number > 0 && number < 10000)
            header.target = (int)number;
        else if (ptx_word_index(name, "debug texmode_unified texmode_independent") < 0)
            ptx_fail_at(p, name.line, "the target '%.*s' is not supported", SPELLING(name));
    } while (ptx_accept(p, ','));
    if (!header.target)
        ptx_fail(p, "'.target' names no architecture");
    return header;
}

static void parse_definition(parser *p) {
    bool is_extern = ptx_accept_directive(p, "extern");
    ptx_accept_directive(p, "visible weak common");
    if (ptx_accept_directive(p, "entry"))
        ptx_parse_function(p, true);
    else if (ptx_accept_directive(p, "func"))
        ptx_parse_function(p, false);
    else if (!ptx_parse_variables(p, is_extern))
        ptx_expected(p, "a kernel, a function, a variable or a supported directive");
}

static bool parse_module(parser *p) {
    if (setjmp(p->failure))
        return false;
    parse_header(p);
    if (!ptx_accept_directive(p, "address_size") || ptx_count(p, 64) != 64)
        ptx_fail(p, "only '.address_size 64' is supported");
    ptx_open_scope(p);
    while (p->token.kind != TOKEN_END)
        if (!ptx_skip_annotation(p))
            parse_definition(p);
    for (ptx_kernel *kernel = p->module->kernels; kernel; kernel = kernel->next)
        ptx_link(p, kernel);
    return true;
}

bool ptx_read_header(const char *text, ptx_header *header) {
    parser p = {.cursor = text, .line = 1};
    if (setjmp(p.failure))
        return false;
    *header = parse_header(&p);
    return true;
}

ptx_module *ptx_module_parse(const char *text, char *log, size_t log_size) {
    parser p = {.cursor = text, .line = 1, .log = log, .log_size = log_size, .module = calloc(1, sizeof *p.module)};
    snprintf(log, log_size, "%s", p.module ? "" : "out of memory");
    if (!p.module)
        return NULL;
    bool parsed = parse_module(&p);
    ptx_forget_symbols(&p);
    ptx_arena_free(&p.scratch);
    if (parsed)
        return p.module;
    ptx_module_free(p.module);
    return NULL;
}

void ptx_module_free(ptx_module *module) {
    if (module)
        ptx_arena_free(&module->arena);
    free(module);
}

const ptx_variable *ptx_module_variables(const ptx_module *module, size_t *count) {
    *count = module->variable_count;
    return module->variables;
}

const ptx_kernel *ptx_module_kernel(const ptx_module *module, const char *name) {
    const ptx_kernel *kernel = module->kernels;
    while (kernel && strcmp(kernel->entry->name, name) != 0)
        kernel = kernel->next;
    return kernel;
}

const ptx_kernel_info *ptx_kernel_describe(const ptx_kernel *kernel) {
    return &kernel->info;
}
