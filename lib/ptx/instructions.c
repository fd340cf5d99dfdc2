#include "ptx/instructions.h"

#include "base/arithmetic.h"

/* A longer shift may be putting the high half of an address in its place. */
enum { LONGEST_SCALING_SHIFT = 15 };

typedef struct decoded {
    gpx_flow *flow;
    const gpx_operand *operands;
    uint32_t count;
    gpx_ptx_type type, result_type; /* the last that it names, and the first */
    uint32_t types, lanes;
    bool is_global, is_parameter, is_on_chip; /* its state space; generic if none */
    bool is_wide, is_high, is_add, is_asynchronous;
} decoded;

static void decode_modifiers(gpx_token at, decoded *op) {
    for (gpx_token_take(&at); at.kind == GPX_TOKEN_DOTTED; gpx_token_take(&at)) {
        gpx_ptx_type type = gpx_ptx_type_named(at);
        if (type.size != 0) {
            op->type = type;
            op->result_type = op->types++ == 0 ? type : op->result_type;
            continue;
        }
        gpx_token word = at; /* .shared::cta is .shared */
        const char *colon = memchr(word.text, ':', word.length);
        word.length = colon ? (uint32_t)(colon - word.text) : word.length;
        op->lanes = (uint32_t)gpx_max(op->lanes, gpx_ptx_lanes_named(word));
        op->is_global |= gpx_token_is(word, ".global");
        op->is_parameter |= gpx_token_is(word, ".param");
        op->is_on_chip |= gpx_token_is(word, ".shared") || gpx_token_is(word, ".local") || gpx_token_is(word, ".const");
        op->is_wide |= gpx_token_is(word, ".wide");
        op->is_high |= gpx_token_is(word, ".hi");
        op->is_add |= gpx_token_is(word, ".add");
        op->is_asynchronous |= gpx_token_is(word, ".async") || gpx_token_is(word, ".bulk");
    }
}

static gpx_node_id node_of(const decoded *op, uint32_t operand) {
    return op->operands[operand].terms[0].node;
}

static bool is_narrow(gpx_ptx_type type) {
    return type.size < sizeof(uint64_t);
}

static bool is_floating(gpx_ptx_type type) {
    return type.as > GPX_AS_INTEGER;
}

static uint8_t as_or_integer(gpx_ptx_type type) {
    return type.as ? type.as : GPX_AS_INTEGER;
}

static uint16_t maybe_as(gpx_ptx_type type) {
    return (uint16_t)(GPX_USE_READ | GPX_USE_MAYBE_AS(as_or_integer(type)));
}

static uint16_t surely_as(gpx_ptx_type type) {
    return (uint16_t)(maybe_as(type) | GPX_USE_SURELY_AS(type.as));
}

static void use_sources(const decoded *op, uint16_t uses) {
    for (uint32_t i = 1; i < op->count; i++)
        for (uint32_t j = 0; j < op->operands[i].count; j++)
            gpx_flow_use(op->flow, op->operands[i].terms[j].node, uses);
}

static void define_results(const decoded *op, gpx_origin_kind origin, uint8_t made) {
    for (uint32_t i = 0; i < op->operands[0].count; i++)
        gpx_flow_define(op->flow, op->operands[0].terms[i].node, origin, made);
}

static void add_edge(const decoded *op, gpx_edge_kind kind, gpx_node_id from, gpx_node_id to) {
    gpx_flow_add_edge(op->flow, (gpx_edge){kind, from, to, .is_narrow = is_narrow(op->type)});
}

/* A new node that the operands from `first` up to `end` flow into. */
static gpx_node_id combine(const decoded *op, gpx_edge_kind kind, uint32_t first, uint32_t end) {
    gpx_node_id combined = gpx_flow_add_value(op->flow, (gpx_origin){GPX_ORIGIN_UNSET}, GPX_MADE_ELSEWHERE);
    for (uint32_t i = first; i < end; i++)
        for (uint32_t j = 0; j < op->operands[i].count; j++)
            add_edge(op, kind, op->operands[i].terms[j].node, combined);
    return combined;
}

static bool has_plain_operands(const decoded *op, uint32_t count) {
    for (uint32_t i = 0; i < op->count; i++)
        if (op->operands[i].shape != GPX_OPERAND_PLAIN)
            return false;
    return op->count == count;
}

/* Every result depends on every operand. */
static bool add_mixture(const decoded *op, gpx_edge_kind kind, gpx_origin_kind origin, uint8_t made) {
    if (op->operands[0].count == 1) {
        for (uint32_t i = 1; i < op->count; i++)
            for (uint32_t j = 0; j < op->operands[i].count; j++)
                add_edge(op, kind, op->operands[i].terms[j].node, node_of(op, 0));
    } else {
        gpx_node_id all = combine(op, kind, 1, op->count);
        for (uint32_t i = 0; i < op->operands[0].count; i++)
            add_edge(op, kind, all, op->operands[0].terms[i].node);
    }
    define_results(op, origin, made);
    return true;
}

static bool add_move(const decoded *op) {
    /* Packing may put the halves of an address together. */
    if (op->lanes != 0 || !has_plain_operands(op, 2))
        return add_mixture(op, GPX_EDGE_BITS, GPX_ORIGIN_ANY, GPX_MADE_ELSEWHERE);
    gpx_node *to = &op->flow->nodes.items[node_of(op, 0)];
    bool is_initial = to->definitions == 0 && to->first_out == 0 && to->uses == 0 && op->operands[1].terms->is_constant;
    add_edge(op, GPX_EDGE_COPY, node_of(op, 1), node_of(op, 0));
    define_results(op, GPX_ORIGIN_UNSET, 0);
    to->is_initial = is_initial;
    return true;
}

static bool add_selection(const decoded *op) {
    if (!has_plain_operands(op, 4))
        return false;
    add_edge(op, GPX_EDGE_COPY, node_of(op, 1), node_of(op, 0));
    add_edge(op, GPX_EDGE_COPY, node_of(op, 2), node_of(op, 0));
    gpx_flow_use(op->flow, node_of(op, 3), GPX_USE_READ);
    define_results(op, GPX_ORIGIN_UNSET, 0);
    return true;
}

static bool add_shuffle(const decoded *op) {
    return add_mixture(op, GPX_EDGE_BITS, GPX_ORIGIN_UNSET, GPX_MADE_ELSEWHERE);
}

/* Bits are masked and shifted whatever they stand for. */
static bool add_logic(const decoded *op) {
    use_sources(op, maybe_as(op->type));
    return add_mixture(op, GPX_EDGE_BITS, GPX_ORIGIN_UNSET, GPX_MADE_ELSEWHERE);
}

static bool add_arithmetic(const decoded *op) {
    use_sources(op, surely_as(op->type));
    gpx_edge_kind kind = is_floating(op->type) ? GPX_EDGE_CONVERT : GPX_EDGE_BITS;
    return add_mixture(op, kind, GPX_ORIGIN_UNSET, as_or_integer(op->type));
}

static bool add_sum_of(const decoded *op, gpx_node_id a, gpx_node_id b) {
    bool narrow = is_narrow(op->type) && !op->is_wide;
    gpx_flow_add_edge(op->flow, (gpx_edge){GPX_EDGE_SUM, a, node_of(op, 0), b, narrow});
    gpx_flow_add_edge(op->flow, (gpx_edge){GPX_EDGE_SUM, b, node_of(op, 0), a, narrow});
    use_sources(op, surely_as(op->type));
    define_results(op, GPX_ORIGIN_UNSET, GPX_AS_INTEGER);
    return true;
}

static bool may_make_address(const decoded *op, uint32_t operands) {
    return !is_floating(op->type) && (!is_narrow(op->type) || op->is_wide) && !op->is_high &&
           has_plain_operands(op, operands);
}

static bool add_sum(const decoded *op) {
    return may_make_address(op, 3) ? add_sum_of(op, node_of(op, 1), node_of(op, 2)) : add_arithmetic(op);
}

static bool add_difference(const decoded *op) {
    return may_make_address(op, 3) ? add_sum_of(op, node_of(op, 1), combine(op, GPX_EDGE_BITS, 2, 3))
                                   : add_arithmetic(op);
}

static gpx_node_id note_stride(const decoded *op, gpx_node_id product, uint64_t factor) {
    if (op->operands[2].terms->is_constant && (factor == sizeof(uint32_t) || factor == sizeof(uint64_t)))
        op->flow->nodes.items[product].strides |= (uint8_t)factor;
    return product;
}

static bool add_product_and_sum(const decoded *op) {
    if (!may_make_address(op, 4))
        return add_arithmetic(op);
    gpx_node_id product = note_stride(op, combine(op, GPX_EDGE_SCALE, 1, 3), op->operands[2].terms->number);
    return add_sum_of(op, product, node_of(op, 3));
}

static bool add_product(const decoded *op) {
    if (!may_make_address(op, 3))
        return add_arithmetic(op);
    note_stride(op, node_of(op, 0), op->operands[2].terms->number);
    use_sources(op, surely_as(op->type));
    return add_mixture(op, GPX_EDGE_SCALE, GPX_ORIGIN_UNSET, GPX_AS_INTEGER);
}

static bool add_left_shift(const decoded *op) {
    if (!may_make_address(op, 3))
        return add_logic(op);
    const gpx_term *distance = op->operands[2].terms;
    bool is_short = distance->is_constant && distance->number <= LONGEST_SCALING_SHIFT;
    note_stride(op, node_of(op, 0), is_short ? UINT64_C(1) << distance->number : 0);
    use_sources(op, maybe_as(op->type));
    return add_mixture(op, GPX_EDGE_SCALE, is_short ? GPX_ORIGIN_UNSET : GPX_ORIGIN_WORD, GPX_MADE_ELSEWHERE);
}

/* Compilers test a float's sign or class by comparing its bits with an integer constant. */
static bool add_comparison(const decoded *op) {
    if (op->count < 3)
        return false;
    bool is_sure = is_floating(op->type) || !op->operands[2].terms->is_constant;
    use_sources(op, is_sure ? surely_as(op->type) : maybe_as(op->type));
    /* The operands meet in a node of their own, since the truth value carries no address and no axis. */
    gpx_node_id meeting = combine(op, GPX_EDGE_BITS, 1, 3);
    op->flow->nodes.items[meeting].is_comparison = true;
    define_results(op, GPX_ORIGIN_NUMBER, GPX_MADE_ELSEWHERE);
    return true;
}

static bool add_conversion(const decoded *op) {
    if (is_floating(op->type) || is_floating(op->result_type)) {
        decoded result = *op;
        result.type = op->result_type;
        use_sources(op, surely_as(op->type));
        return add_mixture(&result, GPX_EDGE_CONVERT, GPX_ORIGIN_UNSET, as_or_integer(op->result_type));
    }
    if (op->type.size == op->result_type.size)
        return add_move(op);
    /* Only the extension of a sign shows that the bits are an integer's. */
    bool is_widened = op->type.size < op->result_type.size;
    decoded narrower = *op;
    narrower.type = is_widened ? op->type : op->result_type;
    return is_widened && op->type.is_signed ? add_arithmetic(op) : add_logic(&narrower);
}

static bool add_address_conversion(const decoded *op) {
    return op->is_global ? add_mixture(op, GPX_EDGE_GLOBAL, GPX_ORIGIN_UNSET, GPX_MADE_ELSEWHERE)
                         : add_mixture(op, GPX_EDGE_BITS, GPX_ORIGIN_ANY, GPX_MADE_ELSEWHERE);
}

/* Between a .param variable and registers. */
static bool add_parameter_access(const decoded *op, const gpx_operand *address, const gpx_operand *values, bool loads) {
    const gpx_term *variable = address->terms;
    uint64_t offset = address->count > 1 ? address->terms[1].number : 0;
    if (offset + gpx_max(op->lanes, 1) * op->type.size > variable->parameter_size)
        op->flow->is_lost = true; /* it reaches another parameter */
    bool is_whole = offset == 0 && op->lanes == 0 && !variable->is_aggregate &&
                    (loads || op->type.size == variable->parameter_size);
    for (uint32_t i = 0; i < values->count; i++) {
        gpx_node_id value = values->terms[i].node, to = loads ? value : variable->node;
        add_edge(op, is_whole ? GPX_EDGE_COPY : GPX_EDGE_BITS, loads ? variable->node : value, to);
        bool is_number = loads && is_narrow(op->type);
        gpx_flow_define(op->flow, to, is_whole || is_number ? GPX_ORIGIN_UNSET : GPX_ORIGIN_ANY,
                        is_whole ? 0 : GPX_MADE_ELSEWHERE);
    }
    return true;
}

static bool is_register_list(const gpx_operand *operand) {
    for (uint32_t i = 0; i < operand->count; i++)
        if (operand->terms[i].parameter_size != 0)
            return false;
    return operand->shape == GPX_OPERAND_PLAIN || operand->shape == GPX_OPERAND_LIST;
}

/* The results come before the address, and what is written after it. */
static bool add_access(const decoded *op, uint8_t kind, uint32_t results) {
    const gpx_operand *address = &op->operands[results];
    if (op->is_asynchronous || address->shape != GPX_OPERAND_ADDRESS)
        return false;
    for (uint32_t i = 0; i < op->count; i++)
        if (i != results && !is_register_list(&op->operands[i]))
            return false;
    const gpx_operand *values = &op->operands[results == 0];
    if (address->terms->parameter_size != 0)
        return op->is_parameter && op->count == 2 && add_parameter_access(op, address, values, results != 0);

    gpx_flow_use(op->flow, address->terms->node, GPX_USE_READ);
    for (uint32_t i = 0; !op->is_on_chip && !op->is_parameter && i < values->count; i++)
        gpx_flow_add_access(op->flow, (gpx_flow_access){address->terms->node, values->terms[i].node, kind, op->type});
    uint16_t uses = GPX_USE_STORED | (kind == GPX_ACCESS_ATOMIC_ADD ? surely_as(op->type) : 0);
    for (uint32_t i = results + 1; i < op->count; i++)
        for (uint32_t j = 0; j < op->operands[i].count; j++)
            gpx_flow_use(op->flow, op->operands[i].terms[j].node, uses);
    if (results != 0)
        define_results(op, is_narrow(op->type) ? GPX_ORIGIN_NUMBER : GPX_ORIGIN_WORD, GPX_MADE_ELSEWHERE);
    /* The kernel may have kept any part of an index there. */
    for (uint32_t i = 0; results != 0 && i < values->count; i++)
        op->flow->nodes.items[values->terms[i].node].axes = GPX_EVERY_AXIS;
    return true;
}

static bool add_load(const decoded *op) {
    return add_access(op, GPX_ACCESS_LOAD, 1);
}

static bool add_store(const decoded *op) {
    return add_access(op, GPX_ACCESS_STORE, 0);
}

static bool add_atomic(const decoded *op) {
    return add_access(op, op->is_add ? GPX_ACCESS_ATOMIC_ADD : GPX_ACCESS_OTHER_ATOMIC, 1);
}

static bool add_reduction(const decoded *op) {
    return add_access(op, op->is_add ? GPX_ACCESS_ATOMIC_ADD : GPX_ACCESS_OTHER_ATOMIC, 0);
}

typedef struct meaning {
    const char *opcode;
    bool (*add)(const decoded *op);
    uint32_t types;
    bool accesses_memory;
} meaning;

// clang-format off
static const meaning meanings[] = {
    {"ld", add_load, 1, true}, {"ldu", add_load, 1, true}, {"st", add_store, 1, true},
    {"atom", add_atomic, 1, true}, {"red", add_reduction, 1, true},
    {"mov", add_move, 1}, {"selp", add_selection, 1}, {"shfl", add_shuffle, 1},
    {"cvt", add_conversion, 2}, {"cvta", add_address_conversion, 1},
    {"setp", add_comparison, 1}, {"set", add_comparison, 2},
    {"add", add_sum, 1}, {"sub", add_difference, 1}, {"mul", add_product, 1}, {"mad", add_product_and_sum, 1},
    {"shl", add_left_shift, 1}, {"shr", add_logic, 1}, {"shf", add_logic, 1}, {"and", add_logic, 1},
    {"or", add_logic, 1}, {"xor", add_logic, 1}, {"not", add_logic, 1}, {"lop3", add_logic, 1},
    {"prmt", add_logic, 1}, {"bfe", add_logic, 1}, {"popc", add_logic, 1}, {"clz", add_logic, 1},
    {"fma", add_arithmetic, 1}, {"div", add_arithmetic, 1}, {"rem", add_arithmetic, 1}, {"abs", add_arithmetic, 1},
    {"neg", add_arithmetic, 1}, {"min", add_arithmetic, 1}, {"max", add_arithmetic, 1}, {"rcp", add_arithmetic, 1},
    {"sqrt", add_arithmetic, 1}, {"rsqrt", add_arithmetic, 1}, {"sin", add_arithmetic, 1}, {"cos", add_arithmetic, 1},
    {"lg2", add_arithmetic, 1}, {"ex2", add_arithmetic, 1}, {"tanh", add_arithmetic, 1},
    {"copysign", add_arithmetic, 1}, {"testp", add_arithmetic, 1}, {"mul24", add_arithmetic, 1},
};
// clang-format on

bool gpx_instruction_add(gpx_flow *flow, const gpx_instruction *instruction) {
    const meaning *found = meanings, *end = meanings + GPX_LENGTH(meanings);
    gpx_token opcode = instruction->opcode;
    while (found < end && (found->opcode[0] != opcode.text[0] || !gpx_token_is(opcode, found->opcode)))
        found++;
    decoded op = {flow, instruction->operands, instruction->count};
    decode_modifiers(opcode, &op);
    if (found == end || op.types != found->types || op.count < 2)
        return false;
    for (uint32_t i = 0; i < op.count; i++)
        if (op.operands[i].count == 0 || (!found->accesses_memory && !is_register_list(&op.operands[i])))
            return false;
    return found->add(&op);
}

void gpx_instruction_add_copy(gpx_flow *flow, gpx_node_id from, gpx_node_id to) {
    gpx_flow_add_edge(flow, (gpx_edge){GPX_EDGE_COPY, from, to});
    gpx_flow_define(flow, to, GPX_ORIGIN_UNSET, 0);
}
