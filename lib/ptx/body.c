#include "ptx/body.h"

#include "base/arithmetic.h"
#include "ptx/names.h"

#include <stdlib.h>

/* A function is read anew at each call, so that two calls do not mix their pointers. To keep the time linear, a kernel
 * may read only so many times its own text that way. Further calls are not followed. */
enum { CALLED_TEXT_RATIO = 16, DEEPEST_CALL = 16 };

typedef struct walk {
    gpx_flow *flow;
    const gpx_outline *outline;
    size_t budget; /* bytes of called functions */
    int depth;
} walk;

typedef struct frame {
    walk *walk;
    gpx_flow *flow;
    gpx_token at;
    const char *end;
    gpx_names names;
    GPX_VECTOR(gpx_term) terms; /* of the instruction at hand */
} frame;

static void read_function(walk *shared, const gpx_ptx_function *function, const gpx_operand *arguments,
                          const gpx_operand *results);

static bool can_go_on(frame *call) {
    call->flow->is_lost |= call->at.text >= call->end;
    return !call->flow->is_lost;
}

static void expect(frame *call, char kind) {
    call->flow->is_lost |= !gpx_token_accept(&call->at, kind);
}

/* Compilers for Python write the addresses of arrays into the code, so a large number may be one. */
static gpx_term read_constant(frame *call, bool is_negative) {
    uint32_t number = UINT32_MAX;
    bool is_small = gpx_token_take_integer(&call->at, &number), is_float = false;
    if (!is_small) {
        char letter = gpx_token_take(&call->at).text[1];
        is_float = letter == 'f' || letter == 'F' || letter == 'd' || letter == 'D';
    }
    gpx_origin origin = {is_small ? GPX_ORIGIN_NUMBER : GPX_ORIGIN_ANY};
    return (gpx_term){gpx_flow_add_value(call->flow, origin, is_float ? 0 : GPX_MADE_ELSEWHERE), true,
                      is_negative ? UINT32_MAX : number};
}

static void add_term(frame *call, gpx_term term) {
    gpx_term *added = gpx_flow_require(call->flow, GPX_APPEND(&call->terms));
    if (added)
        *added = term;
}

/* A kernel that reads the grid's height or depth may stride through it, and is then right with any. */
static uint8_t axes_of(gpx_token name, gpx_token modifier) {
    if (name.text[1] != 'c' && name.text[1] != 'n')
        return 0;
    if (gpx_token_is(name, "%ctaid") || gpx_token_is(name, "%clusterid"))
        return gpx_ptx_axes_named(modifier);
    if (gpx_token_is(name, "%nctaid") || gpx_token_is(name, "%nclusterid"))
        return gpx_token_is(modifier, ".x") ? GPX_AXIS_X : GPX_EVERY_AXIS;
    return gpx_token_is(name, "%ntid") && gpx_token_is(modifier, ".y") ? GPX_BLOCK_HEIGHT : 0;
}

static gpx_term read_name(frame *call) {
    gpx_token name = gpx_token_take(&call->at);
    uint8_t axes = axes_of(name, call->at);
    gpx_token_accept(&call->at, GPX_TOKEN_DOTTED); /* the .x of a vector */
    if (axes == 0)
        return gpx_names_look_up(&call->names, name);
    gpx_node_id node = gpx_flow_add_node(call->flow);
    call->flow->nodes.items[node].axes = axes;
    return (gpx_term){node};
}

/* `kinds` has those of the operand's first tokens, without the signs of numbers. */
static gpx_operand_shape shape_of(const char *kinds, bool has_operators) {
    if (strcmp(kinds, "a") == 0 || strcmp(kinds, "0") == 0 || strcmp(kinds, "!a") == 0)
        return GPX_OPERAND_PLAIN;
    if (strcmp(kinds, "[a]") == 0 || strcmp(kinds, "[a+0]") == 0)
        return GPX_OPERAND_ADDRESS;
    bool is_list = strcmp(kinds, "a|a") == 0 || (!has_operators && (kinds[0] == '{' || kinds[0] == '('));
    return is_list ? GPX_OPERAND_LIST : GPX_OPERAND_OTHER;
}

/* Leaves `terms` NULL, since the array of them may still move. */
static gpx_operand read_operand(frame *call) {
    uint32_t first = call->terms.count;
    char kinds[8] = "";
    size_t length = 0, depth = 0;
    bool has_operators = false;
    for (char kind; (kind = call->at.kind) != ';' && (kind != ',' || depth > 0) && can_go_on(call);) {
        if (kind == GPX_TOKEN_NAME) {
            add_term(call, read_name(call));
        } else if (kind == GPX_TOKEN_NUMBER) {
            add_term(call, read_constant(call, false));
        } else if (gpx_token_take(&call->at).kind == '-' && call->at.kind == GPX_TOKEN_NUMBER) {
            kind = GPX_TOKEN_NUMBER;
            add_term(call, read_constant(call, true));
        } else if (kind == '{' || kind == '(' || kind == '[') {
            has_operators |= length > 0;
            depth++;
        } else if (kind == '}' || kind == ')' || kind == ']') {
            call->flow->is_lost |= depth-- == 0;
        } else {
            has_operators |= kind != ',';
        }
        if (length + 1 < sizeof kinds)
            kinds[length++] = kind;
    }
    return (gpx_operand){shape_of(kinds, has_operators), NULL, call->terms.count - first};
}

/* call (results), name, (arguments), where either list may be missing. */
static bool follow_call(frame *call, const gpx_instruction *instruction, gpx_token name) {
    static const gpx_operand none = {GPX_OPERAND_LIST};
    const gpx_operand *operands = instruction->operands;
    uint32_t named = operands[0].shape == GPX_OPERAND_LIST;
    const gpx_operand *arguments = instruction->count == named + 2 ? &operands[named + 1] : &none;
    walk *shared = call->walk;
    const gpx_ptx_function *callee = gpx_outline_find(shared->outline, name);
    if (instruction->count > named + 2 || arguments->shape != GPX_OPERAND_LIST || !callee ||
        callee->size > shared->budget || shared->depth == DEEPEST_CALL)
        return false;
    shared->budget -= callee->size;
    shared->depth++;
    read_function(shared, callee, arguments, named ? operands : &none);
    shared->depth--;
    return true;
}

static void read_instruction(frame *call, gpx_token opcode) {
    while (gpx_token_accept(&call->at, GPX_TOKEN_DOTTED))
        continue;
    gpx_instruction instruction = {opcode};
    gpx_token first_name = {""};
    bool fits = true;
    call->terms.count = 0;
    do {
        if (first_name.length == 0 && call->at.kind == GPX_TOKEN_NAME)
            first_name = call->at;
        gpx_operand operand = read_operand(call);
        fits = instruction.count < GPX_MOST_OPERANDS;
        if (fits)
            instruction.operands[instruction.count++] = operand;
    } while (!call->flow->is_lost && gpx_token_accept(&call->at, ','));
    expect(call, ';');
    if (call->flow->is_lost || call->terms.count == 0)
        return;
    for (uint32_t i = 0, first = 0; i < instruction.count; first += instruction.operands[i++].count)
        instruction.operands[i].terms = call->terms.items + first;
    bool is_understood = fits && (gpx_token_is(opcode, "call") ? follow_call(call, &instruction, first_name)
                                                               : gpx_instruction_add(call->flow, &instruction));
    call->flow->may_lack_atomics |= !is_understood && (gpx_token_is(opcode, "call") || gpx_token_is(opcode, "atom"));
    for (uint32_t i = 0; !is_understood && i < call->terms.count; i++)
        gpx_flow_give_up_on(call->flow, call->terms.items[i].node);
}

static void skip_statement(frame *call) {
    while (call->at.kind != ';' && can_go_on(call))
        gpx_token_take(&call->at);
    expect(call, ';');
}

/* .loc 1 2 3, function_name label + 4, inlined_at 1 2 3. No semicolon ends it. */
static void skip_location(frame *call) {
    gpx_token_take(&call->at);
    while (can_go_on(call)) {
        while (gpx_token_accept(&call->at, GPX_TOKEN_NUMBER) || gpx_token_accept(&call->at, '+'))
            continue;
        if (!gpx_token_accept(&call->at, ','))
            return;
        if (gpx_token_is(gpx_token_take(&call->at), "function_name"))
            gpx_token_take(&call->at);
    }
}

static void read_variables(frame *call) {
    bool is_parameter = gpx_token_is(call->at, ".param");
    do {
        gpx_ptx_variable variable;
        /* A .param variable must have its size, which is only read for the first name of a list. */
        if (!gpx_ptx_read_variable(&call->at, &variable) || (is_parameter && (variable.is_range || !variable.size)))
            call->flow->is_lost = true;
        else if (!variable.is_range)
            gpx_names_declare(&call->names, &variable);
    } while (!call->flow->is_lost && gpx_token_accept(&call->at, ','));
    expect(call, ';');
}

static void read_directive(frame *call) {
    static const char *const spaces[] = {".reg", ".param", ".local", ".shared"};
    static const char *const harmless[] = {".pragma", ".callprototype", ".calltargets", ".branchtargets"};
    void (*read)(frame *) = gpx_token_is(call->at, ".loc") ? skip_location : NULL;
    for (size_t i = 0; !read && i < GPX_LENGTH(spaces); i++)
        read = gpx_token_is(call->at, spaces[i]) ? read_variables : NULL;
    for (size_t i = 0; !read && i < GPX_LENGTH(harmless); i++)
        read = gpx_token_is(call->at, harmless[i]) ? skip_statement : NULL;
    if (read)
        read(call);
    else
        call->flow->is_lost = true;
}

static void read_statement(frame *call) {
    if (call->at.kind == GPX_TOKEN_DOTTED) {
        read_directive(call);
        return;
    }
    gpx_token first = gpx_token_take(&call->at);
    if (first.kind == '{') {
        call->names.depth++;
    } else if (first.kind == '}') {
        gpx_names_end_scope(&call->names);
    } else if (first.kind == '@') {
        gpx_token_accept(&call->at, '!');
        gpx_flow_use(call->flow, gpx_names_look_up(&call->names, gpx_token_take(&call->at)).node, GPX_USE_READ);
    } else if (first.kind != GPX_TOKEN_NAME) {
        call->flow->is_lost |= first.kind != ';';
    } else if (!gpx_token_accept(&call->at, ':')) {
        read_instruction(call, first);
    }
}

/* Declares the variables of a list in the function's header, and joins each to the caller's. */
static void pass(frame *call, const char *list, const gpx_operand *actual, bool is_result) {
    call->at = gpx_token_first(list ? list + 1 : ")");
    for (uint32_t i = 0; i < actual->count && !call->flow->is_lost; i++) {
        gpx_ptx_variable variable;
        if (i > 0)
            expect(call, ',');
        call->flow->is_lost |= !gpx_ptx_read_variable(&call->at, &variable) || variable.size == 0;
        gpx_node_id inner = gpx_names_declare(&call->names, &variable).node, outer = actual->terms[i].node;
        gpx_instruction_add_copy(call->flow, is_result ? inner : outer, is_result ? outer : inner);
    }
    expect(call, ')');
}

static void read_function(walk *shared, const gpx_ptx_function *function, const gpx_operand *arguments,
                          const gpx_operand *results) {
    frame call = {shared, shared->flow, .end = function->end, .names = {shared->flow}};
    pass(&call, function->parameters, arguments, false);
    pass(&call, function->results, results, true);
    call.at = gpx_token_first(function->body);
    do
        read_statement(&call);
    while (call.names.depth > 0 && can_go_on(&call));
    gpx_names_destroy(&call.names);
    free(call.terms.items);
}

void gpx_body_read(gpx_flow *flow, const gpx_outline *outline, const gpx_ptx_function *kernel,
                   const gpx_operand *parameters) {
    walk shared = {flow, outline, CALLED_TEXT_RATIO * kernel->size};
    read_function(&shared, kernel, parameters, &(gpx_operand){GPX_OPERAND_LIST});
}
