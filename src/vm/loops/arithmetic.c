/* arithmetic.c: the operators on terms, by the rules of vm/operator.h.
 *
 * Whole numbers are added, multiplied and divided as integers. Interval arithmetic shows where that
 * must give the f64's result; elsewhere a guess is checked, and if it fails the next version uses
 * floats. A number beside an I64 is likewise guessed to be whole. */
#include "vm/loops/translator.h"

/* Conversions */

typedef Virtual ConvertFn(Translator *t, Term term, Label otherwise);

static Term mixed_as(Translator *t, Term mixed, TermTag tag) {
    bool is_float = tag == TERM_NUMBER;
    return term_of(tag, is_float ? routine_transfer(t->routine, BITS_TO_FLOAT, mixed.value)
                                 : mixed.value);
}

static void branch_if_i64(Translator *t, Term mixed, Label label) {
    routine_branch(t->routine, IF_EQUAL, true, mixed.kind, constant(t, KIND_I64), label);
}

static Virtual convert_each_kind(Translator *t, Term mixed, bool to_float, ConvertFn *convert_one,
                                 Label otherwise) {
    Routine *routine = t->routine;
    Virtual result = routine_variable(routine, to_float);
    Label is_i64 = routine_label(routine), end = routine_label(routine);
    branch_if_i64(t, mixed, is_i64);
    routine_move(routine, result, convert_one(t, mixed_as(t, mixed, TERM_NUMBER), otherwise));
    routine_jump(routine, end);
    routine_bind(routine, is_i64);
    routine_move(routine, result, convert_one(t, mixed_as(t, mixed, TERM_I64), otherwise));
    routine_bind(routine, end);
    return result;
}

static Virtual nearest_real(Translator *t, Term term, UNUSED Label otherwise) {
    if (term.type.tag == TERM_MIXED)
        return convert_each_kind(t, term, true, nearest_real, otherwise);
    if (term.type.tag == TERM_WHOLE && term.type.low == term.type.high)
        return real_constant(t, (double)term.type.low);
    return term.type.tag == TERM_NUMBER
               ? term.value
               : routine_transfer(t->routine, INTEGER_TO_FLOAT, term.value);
}

Virtual to_real(Translator *t, Term term) {
    return nearest_real(t, term, 0);
}

Virtual to_word(Translator *t, Term term) {
    if (term.type.tag == TERM_WHOLE || term.type.tag == TERM_NUMBER)
        return routine_transfer(t->routine, BITS_TO_GENERAL, to_real(t, term));
    return term.type.tag == TERM_UNIT ? constant(t, 0) : term.value;
}

Virtual to_kind(Translator *t, Term term) {
    return term.type.tag == TERM_MIXED ? term.kind : constant(t, kind_of_type(term.type));
}

static void check_magnitude(Translator *t, Virtual integer, int64_t bound, Label otherwise) {
    routine_branch(t->routine, IF_BELOW, false, with_constant(t, INTEGER_ADD, integer, bound),
                   constant(t, 2 * bound + 1), otherwise);
}

static Virtual exact_real(Translator *t, Term term, Label otherwise) {
    if (term.type.tag == TERM_MIXED)
        return convert_each_kind(t, term, true, exact_real, otherwise);
    if (term.type.tag == TERM_I64)
        check_magnitude(t, term.value, 2 * LARGEST_WHOLE, otherwise);
    return to_real(t, term);
}

Virtual to_real_exactly(Translator *t, const Node *node, Term term) {
    bool is_number = term.type.tag < TERM_I64;
    return exact_real(t, term, is_number ? 0 : exit_label(t, node, NULL, "an I64 beyond 2^53"));
}

Virtual to_position(Translator *t, Term term, Label otherwise) {
    if (term.type.tag == TERM_MIXED)
        return convert_each_kind(t, term, false, to_position, otherwise);
    if (term.type.tag != TERM_NUMBER)
        return term.value;
    Virtual integer = routine_transfer(t->routine, TRUNCATE_TO_INTEGER, term.value);
    routine_branch(t->routine, IF_EQUAL, false,
                   routine_transfer(t->routine, INTEGER_TO_FLOAT, integer), term.value, otherwise);
    return integer;
}

/* On AArch64, 2^63 truncates to the greatest integer, which rounds back to it. */
Virtual to_integer_exactly(Translator *t, Term term, Label otherwise) {
    if (term.type.tag == TERM_MIXED)
        return convert_each_kind(t, term, false, to_integer_exactly, otherwise);
    if (term.type.tag == TERM_NUMBER)
        routine_branch(t->routine, IF_LESS, false, term.value, real_constant(t, 0x1p63), otherwise);
    return to_position(t, term, otherwise);
}

static Virtual truncated(Translator *t, Term term, Label otherwise) {
    if (term.type.tag == TERM_MIXED)
        return convert_each_kind(t, term, false, truncated, otherwise);
    if (term.type.tag != TERM_NUMBER)
        return term.value;
    routine_branch(t->routine, IF_LESS, false, routine_unary(t->routine, FLOAT_ABS, term.value),
                   real_constant(t, 0x1p63), otherwise);
    return routine_transfer(t->routine, TRUNCATE_TO_INTEGER, term.value);
}

Virtual to_integer_truncating(Translator *t, const Node *node, Term term) {
    if (term.type.tag == TERM_WHOLE || term.type.tag == TERM_I64)
        return term.value;
    return truncated(t, term, exit_label(t, node, NULL, "a number that no I64 holds"));
}

Term to_whole(Translator *t, Term term, int64_t bound, Label otherwise) {
    Virtual integer = to_position(t, term, otherwise);
    check_magnitude(t, integer, bound, otherwise);
    return whole_term(integer, -bound, bound);
}

Term translate_conversion(Translator *t, const Node *node, Conversion conversion, Term term) {
    static const Kind converted[] = {[CONVERT_TO_I64] = KIND_TENSOR,
                                     [CONVERT_TO_LIST] = KIND_TENSOR,
                                     [CONVERT_TO_DICT] = KIND_RECORD,
                                     [CONVERT_TO_TENSOR] = KIND_LIST};
    if (is_of_kind(term, converted[conversion]) ||
        (conversion == CONVERT_TO_I64 && term.type.tag == TERM_FOLLOWED))
        return hand_over(t, node, "an object that is converted");
    if (conversion == CONVERT_TO_I64 && is_numeric(term))
        return term_of(TERM_I64, to_integer_truncating(t, node, term));
    if (conversion == CONVERT_TO_F64 && is_numeric(term) && term.type.tag != TERM_WHOLE)
        return term_of(TERM_NUMBER, to_real(t, term));
    return term;
}

/* Comparisons */

static const Comparison comparisons[] = {
    [OPERATOR_EQUAL] = IF_EQUAL,     [OPERATOR_UNEQUAL] = IF_NOT_EQUAL,
    [OPERATOR_LESS] = IF_LESS,       [OPERATOR_LESS_EQUAL] = IF_LESS_EQUAL,
    [OPERATOR_GREATER] = IF_GREATER, [OPERATOR_GREATER_EQUAL] = IF_GREATER_EQUAL,
};

static bool is_integral(Term term) {
    return term.type.tag == TERM_WHOLE || term.type.tag == TERM_I64;
}

static int64_t strs_are_equal(const Str *a, const Str *b) {
    return str_equal(a, b);
}

/* Most are told by their addresses or their lengths. */
static void branch_on_strs(Translator *t, Virtual a, Virtual b, bool if_equal, Label label) {
    Routine *routine = t->routine;
    Label past = routine_label(routine);
    routine_branch(routine, IF_EQUAL, true, a, b, if_equal ? label : past);
    routine_branch(routine, IF_EQUAL, false, LOAD_FIXED(t, a, Str, length),
                   LOAD_FIXED(t, b, Str, length), if_equal ? past : label);
    Virtual are_equal = routine_call(routine, (uintptr_t)strs_are_equal, false, a, b, 0);
    routine_branch(routine, IF_NOT_EQUAL, if_equal, are_equal, constant(t, 0), label);
    routine_bind(routine, past);
}

static Term operate_on_each_kind(Translator *t, const Node *node, OperatorUse use, Term a, Term b,
                                 size_t path);

/* An I64 that an f64 holds compares as that f64 does, whether or not the other side is whole. */
void branch_on_comparison(Translator *t, const Node *node, OperatorUse use, Term a, Term b,
                          bool outcome, Label label) {
    Routine *routine = t->routine;
    Comparison comparison = comparisons[use.op];
    if (node->kind == NODE_BINARY && are_followed((Term[]){a, b}, 2)) {
        a = unfollowed(a);
        b = unfollowed(b);
    }
    bool is_equality = comparison <= IF_NOT_EQUAL;
    bool are_bools = a.type.tag == TERM_BOOL && b.type.tag == TERM_BOOL;
    bool are_numbers = a.type.tag < TERM_I64 && b.type.tag < TERM_I64;
    if ((is_integral(a) && is_integral(b)) || (is_equality && are_bools)) {
        routine_branch(routine, comparison, outcome, a.value, b.value, label);
    } else if (is_equality && is_of_kind(a, KIND_STR) && is_of_kind(b, KIND_STR)) {
        branch_on_strs(t, a.value, b.value, outcome == (comparison == IF_EQUAL), label);
    } else if (is_equality && is_of_kind(a, KIND_CASE) && is_of_kind(b, KIND_CASE)) {
        routine_branch(routine, comparison, outcome, cases_are_equal(t, node, a, b).value,
                       constant(t, true), label);
    } else if (!is_numeric(a) || !is_numeric(b)) {
        hand_over(t, node, "a comparison of values that are no scalars");
    } else if (are_numbers || !is_doubted(t, node)) {
        Label is_huge = are_numbers ? 0 : exit_label(t, node, node, "an I64 beyond 2^53");
        Virtual x = exact_real(t, a, is_huge), y = exact_real(t, b, is_huge);
        routine_branch(routine, comparison, outcome, x, y, label);
    } else {
        Term truth = operate_on_each_kind(t, node, use, a, b, 1);
        routine_branch(routine, IF_NOT_EQUAL, outcome, truth.value, constant(t, 0), label);
    }
}

Term bool_unless(Translator *t, Label is_false) {
    Routine *routine = t->routine;
    Virtual truth = routine_variable(routine, false);
    Label end = routine_label(routine);
    routine_move(routine, truth, constant(t, true));
    routine_jump(routine, end);
    routine_bind(routine, is_false);
    routine_move(routine, truth, constant(t, false));
    routine_bind(routine, end);
    return term_of(TERM_BOOL, truth);
}

static Term compare(Translator *t, const Node *node, OperatorUse use, Term a, Term b) {
    Label is_false = routine_label(t->routine);
    branch_on_comparison(t, node, use, a, b, false, is_false);
    return bool_unless(t, is_false);
}

/* Integers */

static const IntegerOp integer_ops[] = {
    [OPERATOR_ADD] = INTEGER_ADD,
    [OPERATOR_SUBTRACT] = INTEGER_SUB,
    [OPERATOR_MULTIPLY] = INTEGER_MUL,
    [OPERATOR_DIVIDE] = INTEGER_QUOTIENT,
    [OPERATOR_QUOTIENT] = INTEGER_QUOTIENT,
    [OPERATOR_REMAINDER] = INTEGER_REMAINDER,
    [OPERATOR_BAND] = INTEGER_AND,
    [OPERATOR_BOR] = INTEGER_OR,
    [OPERATOR_XOR] = INTEGER_XOR,
    [OPERATOR_SHL] = INTEGER_SHIFT_LEFT,
    [OPERATOR_SHR] = INTEGER_SHIFT_RIGHT_SIGNED,
};

/* The value if it is a positive constant, and otherwise 0. */
static int64_t known_divisor(const Translator *t, Virtual divisor) {
    const VirtualFacts *facts = &t->routine->virtuals[divisor];
    return facts->is_constant && facts->constant > 0 ? facts->constant : 0;
}

static bool is_power_of_two(int64_t n) {
    return n > 0 && (n & (n - 1)) == 0;
}

/* A shift rounds down, so a negative dividend is first raised by one less than the divisor. */
static Virtual divide(Translator *t, IntegerOp op, Virtual a, Virtual b) {
    Routine *routine = t->routine;
    int64_t divisor = known_divisor(t, b);
    if (!is_power_of_two(divisor))
        return routine_integer(routine, op, a, b);
    Virtual sign = with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, a, 63);
    Virtual raised =
        routine_integer(routine, INTEGER_ADD, a, with_constant(t, INTEGER_AND, sign, divisor - 1));
    if (op == INTEGER_QUOTIENT)
        return with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, raised,
                             __builtin_ctzll((uint64_t)divisor));
    return routine_integer(routine, INTEGER_SUB, a,
                           with_constant(t, INTEGER_AND, raised, -divisor));
}

static Term operate_on_i64s(Translator *t, const Node *node, OperatorUse use, Virtual a,
                            Virtual b) {
    if (operator_family(use.op) == OPERATORS_COMPARISON)
        return compare(t, node, use, term_of(TERM_I64, a), term_of(TERM_I64, b));
    IntegerOp op = integer_ops[use.op];
    if (op < INTEGER_QUOTIENT)
        return term_of(TERM_I64, routine_integer(t->routine, op, a, b));
    if (!known_divisor(t, b)) /* neither 0 nor -1 */
        require(t, node, IF_ABOVE_EQUAL, with_constant(t, INTEGER_ADD, b, 1), constant(t, 2));
    return term_of(TERM_I64, divide(t, op, a, b));
}

/* Whole numbers */

/* The bounds may have been rounded, but not across a limit that matters. */
static Term checked_whole(Translator *t, const Node *node, Virtual value, double low, double high) {
    const double limit = (double)LARGEST_WHOLE;
    if (low < -limit && high > limit)
        check_magnitude(t, value, LARGEST_WHOLE, exit_label(t, node, node, "a huge number"));
    else if (low < -limit)
        speculate(t, node, IF_GREATER_EQUAL, value, constant(t, -LARGEST_WHOLE));
    else if (high > limit)
        speculate(t, node, IF_LESS_EQUAL, value, constant(t, LARGEST_WHOLE));
    return whole_term(value, (int64_t)fmin(fmax(low, -limit), limit),
                      (int64_t)fmax(fmin(high, limit), -limit));
}

static Term add_wholes(Translator *t, const Node *node, IntegerOp op, Term a, Term b) {
    int64_t low = op == INTEGER_ADD ? a.type.low + b.type.low : a.type.low - b.type.high;
    int64_t high = op == INTEGER_ADD ? a.type.high + b.type.high : a.type.high - b.type.low;
    Virtual sum = routine_integer(t->routine, op, a.value, b.value);
    return checked_whole(t, node, sum, (double)low, (double)high);
}

static bool may_be_zero(Term whole) {
    return whole.type.low <= 0 && whole.type.high >= 0;
}

/* Zero times a negative number is -0. */
static void check_sign_of_zero(Translator *t, const Node *node, Virtual product, Term a, Term b) {
    if (!(may_be_zero(a) && b.type.low < 0) && !(may_be_zero(b) && a.type.low < 0))
        return;
    Label is_plain = routine_label(t->routine);
    routine_branch(t->routine, IF_NOT_EQUAL, true, product, constant(t, 0), is_plain);
    speculate(t, node, IF_GREATER_EQUAL, routine_integer(t->routine, INTEGER_OR, a.value, b.value),
              constant(t, 0));
    routine_bind(t->routine, is_plain);
}

static Term multiply_wholes(Translator *t, const Node *node, Term a, Term b) {
    double low = INFINITY, high = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        double product = (double)(corner & 1 ? a.type.low : a.type.high) *
                         (double)(corner & 2 ? b.type.low : b.type.high);
        low = fmin(low, product);
        high = fmax(high, product);
    }
    Virtual product = fmax(-low, high) <= 0x1p62
                          ? routine_integer(t->routine, INTEGER_MUL, a.value, b.value)
                          : routine_checked(t->routine, INTEGER_MUL, a.value, b.value,
                                            exit_label(t, node, node, "a huge number"));
    check_sign_of_zero(t, node, product, a, b);
    return checked_whole(t, node, product, low, high);
}

/* It has the sign of the divisor, and is never -0. */
static Term remainder_of_wholes(Translator *t, const Node *node, Term a, Term b) {
    Routine *routine = t->routine;
    if (a.type.tag != TERM_WHOLE)
        a = to_whole(t, a, LARGEST_WHOLE, exit_label(t, node, node, "a fraction"));
    if (b.type.low <= 0)
        speculate(t, node, IF_GREATER, b.value, constant(t, 0));
    int64_t divisor = known_divisor(t, b.value), high = b.type.high > 0 ? b.type.high - 1 : 0;
    if (is_power_of_two(divisor))
        return whole_term(with_constant(t, INTEGER_AND, a.value, divisor - 1), 0, high);
    Virtual rest = routine_integer(routine, INTEGER_REMAINDER, a.value, b.value);
    if (a.type.low < 0) {
        Virtual sign = with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, rest, 63);
        rest = routine_integer(routine, INTEGER_ADD, rest,
                               routine_integer(routine, INTEGER_AND, sign, b.value));
    }
    return whole_term(rest, 0, high);
}

/* Below 2^53, no quotient that is short of a whole number rounds up to it. A negative one might be
 * -0. */
static Term quotient_of_wholes(Translator *t, const Node *node, Term a, Term b) {
    if (a.type.low < 0)
        speculate(t, node, IF_GREATER_EQUAL, a.value, constant(t, 0));
    if (b.type.low <= 0)
        speculate(t, node, IF_GREATER, b.value, constant(t, 0));
    return whole_term(divide(t, INTEGER_QUOTIENT, a.value, b.value), 0,
                      a.type.high > 0 ? a.type.high : 0);
}

/* Numbers */

static Term operate_on_reals(Translator *t, const Node *node, OperatorUse use, Term a, Term b) {
    static const FloatOp float_ops[] = {[OPERATOR_ADD] = FLOAT_ADD,
                                        [OPERATOR_SUBTRACT] = FLOAT_SUB,
                                        [OPERATOR_MULTIPLY] = FLOAT_MUL,
                                        [OPERATOR_DIVIDE] = FLOAT_DIV};
    Routine *routine = t->routine;
    Virtual x = to_real(t, a), y = to_real(t, b);
    if (operator_family(use.op) == OPERATORS_COMPARISON)
        return compare(t, node, use, term_of(TERM_NUMBER, x), term_of(TERM_NUMBER, y));
    if (use.op == OPERATOR_REMAINDER || use.op == OPERATOR_POWER)
        return translate_map(t, use.op == OPERATOR_POWER ? MAP_POW : MAP_MOD, x, y);
    if (use.op != OPERATOR_QUOTIENT)
        return term_of(TERM_NUMBER, routine_float(routine, float_ops[use.op], x, y));
    require(t, node, IF_NOT_EQUAL, y, real_constant(t, 0));
    return term_of(TERM_NUMBER,
                   routine_unary(routine, FLOAT_TRUNC, routine_float(routine, FLOAT_DIV, x, y)));
}

static Term operate_as_numbers(Translator *t, const Node *node, OperatorUse use, Term a, Term b) {
    Operator op = use.op;
    if (b.type.tag != TERM_WHOLE || is_doubted(t, node))
        return operate_on_reals(t, node, use, a, b);
    if (op == OPERATOR_REMAINDER && a.type.tag < TERM_I64)
        return remainder_of_wholes(t, node, a, b);
    if (a.type.tag != TERM_WHOLE)
        return operate_on_reals(t, node, use, a, b);
    if (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT)
        return add_wholes(t, node, integer_ops[op], a, b);
    if (op == OPERATOR_MULTIPLY)
        return multiply_wholes(t, node, a, b);
    return op == OPERATOR_QUOTIENT ? quotient_of_wholes(t, node, a, b)
                                   : operate_on_reals(t, node, use, a, b);
}

/* Mixtures. `path` numbers the branches taken so far, so that each merge has a key. */

static TermMerge merge_on_path(Translator *t, const Node *node, size_t path) {
    return term_merge_begin(t, site_in(node, path), true);
}

static Term operate_on_whole_mixture(Translator *t, const Node *node, OperatorUse use, Term a,
                                     Term b, Label is_fraction) {
    Virtual x = to_integer_exactly(t, a, is_fraction), y = to_integer_exactly(t, b, is_fraction);
    if (use.op == OPERATOR_DIVIDE && (a.type.tag == TERM_I64 ? use.right : use.left) == NOT_LITERAL)
        return hand_over(t, node, "`/` of an I64 and a whole number");
    return operate_on_i64s(t, node, use, x, y);
}

static Term operate_on_i64_and_number(Translator *t, const Node *node, OperatorUse use, Term a,
                                      Term b, size_t path) {
    if (is_integral(a) && is_integral(b))
        return operate_on_whole_mixture(t, node, use, a, b, 0);
    if (!is_doubted(t, node) && use.op != OPERATOR_DIVIDE)
        return operate_on_whole_mixture(t, node, use, a, b,
                                        exit_label(t, node, node, "a fraction"));
    TermMerge merge = merge_on_path(t, node, path);
    Label is_fraction = routine_label(t->routine);
    term_merge_add(t, node, &merge, operate_on_whole_mixture(t, node, use, a, b, is_fraction));
    routine_bind(t->routine, is_fraction);
    term_merge_add(t, node, &merge, operate_on_reals(t, node, use, a, b));
    return term_merge_end(t, &merge);
}

static Term operate_on_each_kind(Translator *t, const Node *node, OperatorUse use, Term a, Term b,
                                 size_t path) {
    if (a.type.tag < TERM_I64 && b.type.tag < TERM_I64)
        return operate_as_numbers(t, node, use, a, b);
    if (a.type.tag == TERM_I64 && b.type.tag == TERM_I64)
        return operate_on_i64s(t, node, use, a.value, b.value);
    if (a.type.tag != TERM_MIXED && b.type.tag != TERM_MIXED)
        return operate_on_i64_and_number(t, node, use, a, b, path);

    Term *split = a.type.tag == TERM_MIXED ? &a : &b, mixed = *split;
    TermMerge merge = merge_on_path(t, node, path);
    Label is_i64 = routine_label(t->routine);
    branch_if_i64(t, mixed, is_i64);
    *split = mixed_as(t, mixed, TERM_NUMBER);
    term_merge_add(t, node, &merge, operate_on_each_kind(t, node, use, a, b, 2 * path));
    routine_bind(t->routine, is_i64);
    *split = mixed_as(t, mixed, TERM_I64);
    term_merge_add(t, node, &merge, operate_on_each_kind(t, node, use, a, b, 2 * path + 1));
    return term_merge_end(t, &merge);
}

Term translate_operation(Translator *t, const Node *node, OperatorUse use, Term a, Term b) {
    if (operator_family(use.op) == OPERATORS_COMPARISON)
        return compare(t, node, use, a, b);
    if (are_followed((Term[]){a, b}, 2) && has_lean_form(use.op))
        return translate_followed_map(t, node, operator_map(use.op), a, b);
    if (!is_numeric(a) || !is_numeric(b) || use.op == OPERATOR_MATMUL)
        return hand_over(t, node, "arithmetic on values that are no scalars");
    if (operator_family(use.op) == OPERATORS_BITWISE) {
        Virtual x = to_integer_truncating(t, node, a), y = to_integer_truncating(t, node, b);
        return operate_on_i64s(t, node, use, x, y);
    }
    if (!has_integer_form(use) || use.left == FLOAT_LITERAL || use.right == FLOAT_LITERAL)
        return operate_as_numbers(t, node, use, a, b);
    return operate_on_each_kind(t, node, use, a, b, 1);
}

Term translate_negation(Translator *t, const Node *node, Term term) {
    Routine *routine = t->routine;
    if (term.type.tag == TERM_FOLLOWED)
        return translate_followed_map(t, node, MAP_NEG, term, whole_constant(t, 0));
    if (!is_numeric(term))
        return hand_over(t, node, "arithmetic on values that are no scalars");
    if (term.type.tag == TERM_MIXED) {
        TermMerge merge = term_merge_begin(t, node, true);
        Label is_i64 = routine_label(routine);
        branch_if_i64(t, term, is_i64);
        term_merge_add(t, node, &merge,
                       translate_negation(t, node, mixed_as(t, term, TERM_NUMBER)));
        routine_bind(routine, is_i64);
        term_merge_add(t, node, &merge, translate_negation(t, node, mixed_as(t, term, TERM_I64)));
        return term_merge_end(t, &merge);
    }
    if (term.type.tag == TERM_NUMBER || (term.type.tag == TERM_WHOLE && is_doubted(t, node)))
        return term_of(TERM_NUMBER, negated_real(t, to_real(t, term)));
    if (term.type.tag == TERM_WHOLE && may_be_zero(term))
        speculate(t, node, IF_NOT_EQUAL, term.value, constant(t, 0));
    return (Term){.type = {.tag = term.type.tag, .low = -term.type.high, .high = -term.type.low},
                  .value = routine_integer(routine, INTEGER_SUB, constant(t, 0), term.value)};
}
