/* intrinsic.c: the builtins that compiled code can call. Each is a few instructions, or a call of
 * the C function that the builtin's body calls. */
#include "random/random.h"
#include "value/generator.h"
#include "vm/loops/translator.h"

typedef struct {
    const Node *node;
    const Term *args;
    size_t count;
    const Builtin *builtin;
} IntrinsicCall;

static Term number_term(Virtual value) {
    return term_of(TERM_NUMBER, value);
}

/* Elementwise functions */

Virtual negated_real(Translator *t, Virtual x) {
    return routine_float(t->routine, FLOAT_XOR, x, real_constant(t, -0.0));
}

/* As vec_minimum(): a NaN or a -0 on either side shows in the result. */
static Virtual minimum_of(Routine *routine, Virtual a, Virtual b) {
    Virtual first = routine_select(routine, routine_mask(routine, IF_LESS, a, b), a, b);
    Virtual second = routine_select(routine, routine_mask(routine, IF_LESS, b, a), b, a);
    return routine_float(routine, FLOAT_OR, first, second);
}

Term translate_map(Translator *t, MapKind kind, Virtual a, Virtual b) {
    static const FloatUnaryOp instructions[MAP_COUNT] = {[MAP_SQRT] = FLOAT_SQRT,
                                                         [MAP_ABS] = FLOAT_ABS,
                                                         [MAP_FLOOR] = FLOAT_FLOOR,
                                                         [MAP_CEIL] = FLOAT_CEIL};
    Routine *routine = t->routine;
    if (instructions[kind] != FLOAT_MOVE)
        return number_term(routine_unary(routine, instructions[kind], a));
    if (kind == MAP_SQUARE || (kind == MAP_POW && b == real_constant(t, 2)))
        return number_term(routine_float(routine, FLOAT_MUL, a, a));
    if (kind == MAP_RELU) {
        Virtual is_cut = routine_mask(routine, IF_LESS_EQUAL, a, real_constant(t, 0));
        return number_term(routine_float(routine, FLOAT_AND_NOT, a, is_cut));
    }
    if (kind == MAP_MINIMUM)
        return number_term(minimum_of(routine, a, b));
    if (kind == MAP_MAXIMUM) {
        Virtual x = negated_real(t, a), y = negated_real(t, b);
        return number_term(negated_real(t, minimum_of(routine, x, y)));
    }
    return number_term(elementary_function(t, kind, a, b));
}

/* b + ((a - b) & its own sign) is the lesser. */
static Term extreme_whole(Translator *t, bool is_least, Term a, Term b) {
    Routine *routine = t->routine;
    Virtual gap = routine_integer(routine, INTEGER_SUB, a.value, b.value);
    Virtual shortfall = routine_integer(routine, INTEGER_AND, gap,
                                        with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, gap, 63));
    return whole_term(is_least ? routine_integer(routine, INTEGER_ADD, b.value, shortfall)
                               : routine_integer(routine, INTEGER_SUB, a.value, shortfall),
                      (a.type.low < b.type.low) == is_least ? a.type.low : b.type.low,
                      (a.type.high < b.type.high) == is_least ? a.type.high : b.type.high);
}

static Term magnitude_of_whole(Translator *t, Term a) {
    Virtual opposite = routine_integer(t->routine, INTEGER_SUB, constant(t, 0), a.value);
    Term magnitude = extreme_whole(t, false, a, whole_term(opposite, -a.type.high, -a.type.low));
    magnitude.type.low = 0;
    return magnitude;
}

/* An I64 acts as a number if an f64 holds it. */
static Term map_intrinsic(Translator *t, const IntrinsicCall *call) {
    MapKind kind = (MapKind)call->builtin->variant;
    Term a = call->args[0], b = call->args[call->count - 1];
    if (are_followed(call->args, call->count))
        return translate_followed_map(t, call->node, kind, a,
                                      call->count > 1 ? b : whole_constant(t, 0));
    if (a.type.tag == TERM_WHOLE && b.type.tag == TERM_WHOLE) {
        if (kind == MAP_FLOOR || kind == MAP_CEIL || kind == MAP_ROUND)
            return a;
        if (kind == MAP_MINIMUM || kind == MAP_MAXIMUM)
            return extreme_whole(t, kind == MAP_MINIMUM, a, b);
        if (kind == MAP_ABS)
            return magnitude_of_whole(t, a);
    }
    Virtual x = to_real_exactly(t, call->node, a);
    Virtual y = call->count > 1 ? to_real_exactly(t, call->node, b) : real_constant(t, 0);
    return translate_map(t, kind, x, y);
}

static Term clip_intrinsic(Translator *t, const IntrinsicCall *call) {
    Virtual x = to_real_exactly(t, call->node, call->args[0]);
    Virtual low = to_real_exactly(t, call->node, call->args[1]);
    Virtual high = to_real_exactly(t, call->node, call->args[2]);
    return translate_map(t, MAP_MINIMUM, translate_map(t, MAP_MAXIMUM, x, low).value, high);
}

/* Scalars */

static Term i64_intrinsic(Translator *t, const IntrinsicCall *call) {
    return translate_conversion(t, call->node, CONVERT_TO_I64, call->args[0]);
}

static Term f64_intrinsic(Translator *t, const IntrinsicCall *call) {
    return translate_conversion(t, call->node, CONVERT_TO_F64, call->args[0]);
}

static Term trunc_intrinsic(Translator *t, const IntrinsicCall *call) {
    Term x = call->args[0];
    return x.type.tag == TERM_WHOLE
               ? x
               : number_term(routine_unary(t->routine, FLOAT_TRUNC, to_real(t, x)));
}

static Term mod_intrinsic(Translator *t, const IntrinsicCall *call) {
    Virtual x = to_real(t, call->args[0]), y = to_real(t, call->args[1]);
    return number_term(routine_call(t->routine, (uintptr_t)fmod, true, x, y, 0));
}

static Term fma_intrinsic(Translator *t, const IntrinsicCall *call) {
    Virtual a = to_real(t, call->args[0]), b = to_real(t, call->args[1]);
    return number_term(routine_fma(t->routine, a, b, to_real(t, call->args[2])));
}

static Term bits_intrinsic(Translator *t, const IntrinsicCall *call) {
    return term_of(TERM_I64, to_word(t, number_term(to_real(t, call->args[0]))));
}

static Term signbit_intrinsic(Translator *t, const IntrinsicCall *call) {
    return term_of(TERM_BOOL,
                   with_constant(t, INTEGER_SHIFT_RIGHT, bits_intrinsic(t, call).value, 63));
}

static Term from_bits_intrinsic(Translator *t, const IntrinsicCall *call) {
    Label is_fraction = exit_label(t, call->node, NULL, "a fraction");
    Virtual bits = to_integer_exactly(t, call->args[0], is_fraction);
    return number_term(routine_transfer(t->routine, BITS_TO_FLOAT, bits));
}

static Term bitwise_intrinsic(Translator *t, const IntrinsicCall *call) {
    OperatorUse use = {.op = (Operator)call->builtin->variant};
    return translate_operation(t, call->node, use, call->args[0], call->args[1]);
}

static Term bnot_intrinsic(Translator *t, const IntrinsicCall *call) {
    return term_of(TERM_I64, with_constant(t, INTEGER_XOR, i64_intrinsic(t, call).value, -1));
}

/* Draws. A generator is its position, so a draw can be taken back. That of the program's own is
 * kept as a variable, and no draw is compiled while that has no value. */

static double draw_at(uint64_t position, DrawKind kind) {
    Random *random = &runtime()->random;
    random->state.position = position;
    return random_number(random, kind);
}

static Term draw_intrinsic(Translator *t, const IntrinsicCall *call) {
    Term position = read_state(t, call->node, STATE_DRAWS);
    if (!t->routine->is_reachable)
        return NEVER;
    Virtual draw = routine_call(t->routine, (uintptr_t)draw_at, true, position.value,
                                constant(t, call->builtin->variant), 0);
    position.value = with_constant(t, INTEGER_ADD, position.value, 1);
    assign_state(t, call->node, STATE_DRAWS, position);
    return number_term(draw);
}

static double draw_from(Generator *generator, DrawKind kind) {
    return random_number(&generator->random, kind);
}

/* An Rng of std/random has its generator as h. */
static Term generator_intrinsic(Translator *t, const IntrinsicCall *call) {
    Term generator = call->args[0];
    if (is_of_kind(generator, KIND_RECORD))
        generator = field_named(t, call->node, generator,
                                machine_intern(t->activation->module->machine, chars_of("h")));
    if (!is_of_kind(generator, KIND_GENERATOR))
        return hand_over(t, call->node, "a draw from something that is no generator");
    require_thawed(t, call->node, generator);
    read_state(t, call->node, STATE_DRAWS);
    RoutineCell position = CELL_AT(generator.value, Generator, random.state.position);
    store_word(t, call->node, position, routine_load(t->routine, CELL_I64, position));
    return number_term(routine_call(t->routine, (uintptr_t)draw_from, true, generator.value,
                                    constant(t, call->builtin->variant), 0));
}

/* Bytes and dicts */

static Term get_byte_intrinsic(Translator *t, const IntrinsicCall *call) {
    RoutineCell cell = byte_cell(t, call->node, call->args[0], call->args[1]);
    return whole_term(routine_load(t->routine, CELL_U8, cell), 0, UINT8_MAX);
}

/* The undo log holds only words. */
static Term set_byte_intrinsic(Translator *t, const IntrinsicCall *call) {
    if (!stands_alone(t, call->node) || !is_numeric(call->args[2]))
        return hand_over(t, call->node, "a byte that is stored inside a call, or is no number");
    RoutineCell cell = byte_cell(t, call->node, call->args[0], call->args[1]);
    require_thawed(t, call->node, call->args[0]);
    routine_store(t->routine, CELL_U8, cell, to_integer_truncating(t, call->node, call->args[2]));
    return UNIT_TERM;
}

static Term dict_set_intrinsic(Translator *t, const IntrinsicCall *call) {
    return translate_entry_store(t, call->node, call->args[0], call->args[1], call->args[2]);
}

static Term query_intrinsic(Translator *t, const IntrinsicCall *call) {
    return translate_query(t, call->node, call->builtin->name, call->args, call->count);
}

/* Lists */

static Term len_intrinsic(Translator *t, const IntrinsicCall *call) {
    return term_length(t, call->node, call->args[0]);
}

static Term arr_push_intrinsic(Translator *t, const IntrinsicCall *call) {
    return translate_push(t, call->node, call->args[0], call->args[1]);
}

static Term push_intrinsic(Translator *t, const IntrinsicCall *call) {
    return term_drop(t, call->node, arr_push_intrinsic(t, call));
}

static Term pop_intrinsic(Translator *t, const IntrinsicCall *call) {
    return translate_pop(t, call->node, call->args[0]);
}

typedef struct {
    const char *name;
    size_t count; /* of arguments */
    Term (*translate)(Translator *t, const IntrinsicCall *call);
} Intrinsic;

static const Intrinsic on_anything[] = {
    {"len", 1, len_intrinsic},           {"push", 2, push_intrinsic},
    {"arr_push", 2, arr_push_intrinsic}, {"pop", 1, pop_intrinsic},
    {"rng_f64", 1, generator_intrinsic}, {"rng_norm", 1, generator_intrinsic},
    {"buf_get8", 2, get_byte_intrinsic}, {"buf_set8", 3, set_byte_intrinsic},
    {"buf_len", 1, query_intrinsic},     {"dict_set", 3, dict_set_intrinsic},
    {"dict_has", 2, query_intrinsic},    {"dict_must", 2, query_intrinsic},
    {"dict_or", 3, query_intrinsic},     {"has_field", 2, query_intrinsic},
    {"is_same", 2, query_intrinsic},     {"str_find", 2, query_intrinsic},
    {"str_find", 3, query_intrinsic},    {"str_skip", 2, query_intrinsic},
    {"str_skip", 3, query_intrinsic},    {"str_skip_to", 2, query_intrinsic},
    {"str_skip_to", 3, query_intrinsic}, {0},
};

static const Intrinsic on_scalars[] = {
    {"i64", 1, i64_intrinsic},
    {"f64", 1, f64_intrinsic},
    {"f64_of_i64", 1, f64_intrinsic},
    {"f64_trunc", 1, trunc_intrinsic},
    {"int", 1, trunc_intrinsic},
    {"i64_of_f64", 1, trunc_intrinsic},
    {"f64_floor", 1, map_intrinsic},
    {"f64_ceil", 1, map_intrinsic},
    {"f64_round", 1, map_intrinsic},
    {"f64_sqrt", 1, map_intrinsic},
    {"f64_exp", 1, map_intrinsic},
    {"f64_log", 1, map_intrinsic},
    {"f64_sin", 1, map_intrinsic},
    {"f64_cos", 1, map_intrinsic},
    {"f64_tanh", 1, map_intrinsic},
    {"f64_pow", 2, map_intrinsic},
    {"f64_mod", 2, mod_intrinsic},
    {"f64_fma", 3, fma_intrinsic},
    {"f64_signbit", 1, signbit_intrinsic},
    {"f64_bits", 1, bits_intrinsic},
    {"f64_from_bits", 1, from_bits_intrinsic},
    {"f64_bits_hi", 1, query_intrinsic},
    {"f64_bits_lo", 1, query_intrinsic},
    {"f64_from_halves", 2, query_intrinsic},
    {"clip", 3, clip_intrinsic},
    {"band", 2, bitwise_intrinsic},
    {"and", 2, bitwise_intrinsic},
    {"bor", 2, bitwise_intrinsic},
    {"or", 2, bitwise_intrinsic},
    {"xor", 2, bitwise_intrinsic},
    {"shl", 2, bitwise_intrinsic},
    {"shr", 2, bitwise_intrinsic},
    {"bnot", 1, bnot_intrinsic},
    {"rand", 0, draw_intrinsic},
    {"randn", 0, draw_intrinsic},
#define PRIMITIVE(...)
#define FUNCTION(NAME, name, arity, ...) {#name, arity, map_intrinsic},
#include "kernel/elementwise.inc"
    {0},
};

/* A builtin that makes a mask gives a tensor even of numbers. */
static const Intrinsic *find_intrinsic(const Translator *t, const Intrinsic *table,
                                       const Native *native, size_t count) {
    const Builtin *builtin = native->builtin;
    Value predefined = table_get_c(t->activation->module->machine->builtins, native_name(native));
    if (predefined.object != &native->container.object || builtin->traits & SETS_DTYPE)
        return NULL;
    for (; table->name; table++)
        if (table->count == count && strcmp(table->name, native_name(native)) == 0)
            return table;
    return NULL;
}

static Term refuse_builtin(Translator *t, const Node *call, const Native *native) {
    Chars reason = chars_of(scratch_text("a call of %s", native_name(native)));
    return hand_over(t, call, arena_copy(&t->program->arena, reason).bytes);
}

static bool takes_scalars(const Intrinsic *intrinsic, const Term *args) {
    if (are_followed(args, intrinsic->count))
        return intrinsic->translate == map_intrinsic || strcmp(intrinsic->name, "f64") == 0;
    for (size_t i = 0; i < intrinsic->count; i++)
        if (!is_numeric(args[i]))
            return false;
    return true;
}

Term translate_builtin(Translator *t, const Node *call, const Native *native, const Term *args,
                       size_t count) {
    const Intrinsic *found = find_intrinsic(t, on_anything, native, count);
    if (!found) {
        found = find_intrinsic(t, on_scalars, native, count);
        found = found && takes_scalars(found, args) ? found : NULL;
    }
    IntrinsicCall given = {.node = call, .args = args, .count = count, .builtin = native->builtin};
    return found ? found->translate(t, &given) : refuse_builtin(t, call, native);
}

Term translate_draw_from(Translator *t, const Node *call, const Native *native, Term generator) {
    const Intrinsic *found = find_intrinsic(t, on_scalars, native, 0);
    if (!found || found->translate != draw_intrinsic)
        return refuse_builtin(t, call, native);
    IntrinsicCall given = {
        .node = call, .args = &generator, .count = 1, .builtin = native->builtin};
    return generator_intrinsic(t, &given);
}
