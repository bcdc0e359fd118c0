/* followed.c: numbers that reverse mode follows. Each operation on one writes an entry of the tape
 * (transforms/tape.h). The slopes are those of differentiate() there, with the cheap ones in line.
 *
 * An exit undoes no entry. The statement makes its entries again, and the sweep never reaches the
 * first ones. */
#include "vm/loops/translator.h"

bool are_followed(const Term *terms, size_t count) {
    bool is_any = false;
    for (size_t i = 0; i < count; i++) {
        if (!is_real_type(terms[i].type))
            return false;
        is_any |= terms[i].type.tag == TERM_FOLLOWED;
    }
    return is_any;
}

Virtual to_mark(Translator *t, Term term) {
    return term.type.tag == TERM_FOLLOWED ? term.kind : constant(t, 0);
}

Term unfollowed(Term term) {
    return term.type.tag == TERM_FOLLOWED ? term_of(TERM_NUMBER, term.value) : term;
}

/* Entries */

void begin_entries(Translator *t) {
    Routine *routine = t->routine;
    t->next_entry = routine_variable(routine, false);
    t->next_mark = routine_variable(routine, false);
    if (!t->all->has_tape)
        return;
    routine_move(routine, t->next_entry, LOAD_FIXED(t, routine->argument, LoopExchange, tape.next));
    routine_move(routine, t->next_mark,
                 LOAD_FIXED(t, routine->argument, LoopExchange, tape.next_mark));
}

void branch_if_tape_is_full(Translator *t, Label label) {
    if (t->program->turn_entries > 0)
        routine_branch(t->routine, IF_GREATER, true, t->next_mark,
                       LOAD_FIXED(t, t->routine->argument, LoopExchange, tape.last_mark), label);
}

#define NEXT_ENTRY(t, member) CELL_AT((t)->next_entry, TapeEntry, member)

/* Moves on from the entry that has just been written, and sets the variable to its mark. */
static void end_entry(Translator *t, Virtual mark) {
    Routine *routine = t->routine;
    discover(t, &t->all->has_tape);
    t->program->turn_entries++;
    routine_move(routine, mark, t->next_mark);
    routine_move(routine, t->next_mark,
                 with_constant(t, INTEGER_ADD, t->next_mark, 1 << EDGE_SHIFT));
    routine_move(routine, t->next_entry,
                 with_constant(t, INTEGER_ADD, t->next_entry, sizeof(TapeEntry)));
}

/* Functions */

/* A result, and the slope and the ShareRule of each operand. */
typedef struct {
    Virtual y, slope[2], rule[2];
} Derived;

static Derived scaled(Translator *t, Virtual y, Virtual first, Virtual second) {
    Virtual rule = constant(t, SHARE_SCALED);
    return (Derived){.y = y, .slope = {first, second}, .rule = {rule, rule}};
}

static Derived with_signs(Translator *t, Virtual y, double first, double second) {
    Virtual rule = constant(t, SHARE_SIGNED);
    return (Derived){
        .y = y, .slope = {real_constant(t, first), real_constant(t, second)}, .rule = {rule, rule}};
}

/* The whole cotangent goes to the first operand if the mask is set, and else to the second. */
static Derived chosen(Translator *t, Virtual y, Virtual mask) {
    Derived d = with_signs(t, y, 1, 1);
    Virtual is_first = routine_transfer(t->routine, BITS_TO_GENERAL, mask);
    d.rule[1] = with_constant(t, INTEGER_AND, is_first, SHARE_ZERO);
    d.rule[0] = with_constant(t, INTEGER_XOR, d.rule[1], SHARE_ZERO);
    return d;
}

static Virtual quotient(Translator *t, Virtual a, Virtual b) {
    return routine_float(t->routine, FLOAT_DIV, a, b);
}

static Virtual call_on(Translator *t, double (*function)(double, double), Virtual a, Virtual b) {
    return routine_call_pure(t->routine, (uintptr_t)function, a, b, 0);
}

/* A call stays even if nothing reads its result, so an operand that is not followed gets none. */
static Derived derive_power(Translator *t, Virtual y, const Term *terms, Virtual a, Virtual b) {
    Derived d = scaled(t, y, 0, 0);
    if (terms[0].type.tag == TERM_FOLLOWED)
        d.slope[0] = b == real_constant(t, 2) ? routine_float(t->routine, FLOAT_ADD, a, a)
                                              : call_on(t, tape_base_slope, a, b);
    if (terms[1].type.tag == TERM_FOLLOWED)
        d.slope[1] =
            routine_float(t->routine, FLOAT_MUL, y, call_on(t, tape_exponent_factor, a, b));
    return d;
}

static Derived derive_logaddexp(Translator *t, Virtual y, Virtual a, Virtual b) {
    Virtual first = call_on(t, tape_logaddexp_slope, a, b);
    return scaled(t, y, first, call_on(t, tape_logaddexp_slope, b, a));
}

static Derived derive_function(Translator *t, MapKind kind, const Term *terms, Virtual a,
                               Virtual b) {
    Routine *routine = t->routine;
    Virtual y = translate_map(t, kind, a, b).value;
    switch (kind) {
    case MAP_POW:
        return derive_power(t, y, terms, a, b);
    case MAP_LOGADDEXP:
        return derive_logaddexp(t, y, a, b);
    case MAP_MAXIMUM:
        return chosen(t, y, routine_mask(routine, IF_GREATER_EQUAL, a, b));
    case MAP_MINIMUM:
        return chosen(t, y, routine_mask(routine, IF_LESS_EQUAL, a, b));
    case MAP_RELU:
        return chosen(t, y, routine_mask(routine, IF_GREATER, y, real_constant(t, 0)));
    case MAP_SQUARE:
        return scaled(t, y, routine_float(routine, FLOAT_ADD, a, a), 0);
    case MAP_SQRT:
        return scaled(t, y, quotient(t, real_constant(t, 0.5), y), 0);
    case MAP_EXP:
        return scaled(t, y, y, 0);
    case MAP_LOG:
        return scaled(t, y, quotient(t, real_constant(t, 1), a), 0);
    default:
        return scaled(
            t, y, routine_call_pure(routine, (uintptr_t)tape_unary_slope, constant(t, kind), a, y),
            0);
    }
}

static Derived derive(Translator *t, MapKind kind, const Term *terms) {
    Routine *routine = t->routine;
    Virtual a = to_real(t, unfollowed(terms[0])), b = to_real(t, unfollowed(terms[1]));
    switch (kind) {
    case MAP_ADD:
        return with_signs(t, routine_float(routine, FLOAT_ADD, a, b), 1, 1);
    case MAP_SUB:
        return with_signs(t, routine_float(routine, FLOAT_SUB, a, b), 1, -1);
    case MAP_NEG:
        return with_signs(t, negated_real(t, a), -1, 1);
    case MAP_MUL:
        return scaled(t, routine_float(routine, FLOAT_MUL, a, b), b, a);
    case MAP_DIV: {
        Virtual y = quotient(t, a, b), first = quotient(t, real_constant(t, 1), b);
        return scaled(t, y, first, quotient(t, y, negated_real(t, b)));
    }
    default:
        return derive_function(t, kind, terms, a, b);
    }
}

/* Stores the operand's slope, and gives its edge. */
static Virtual store_slope(Translator *t, const Derived *d, size_t i, Term operand) {
    if (operand.type.tag != TERM_FOLLOWED)
        return constant(t, 0);
    routine_store(t->routine, CELL_F64, NEXT_ENTRY(t, slope[i]), d->slope[i]);
    if (d->rule[i] == constant(t, 0))
        return operand.kind;
    return routine_integer(t->routine, INTEGER_ADD, operand.kind, d->rule[i]);
}

/* If both operands turn out to be constants, there is no entry, and the mark is 0. */
static Term append(Translator *t, const Derived *d, Term a, Term b) {
    Routine *routine = t->routine;
    Virtual mark = routine_variable(routine, false);
    Label done = routine_label(routine);
    routine_move(routine, mark, routine_integer(routine, INTEGER_OR, to_mark(t, a), to_mark(t, b)));
    routine_branch(routine, IF_EQUAL, true, mark, constant(t, 0), done);
    Virtual edges = store_slope(t, d, 0, a);
    Virtual second = store_slope(t, d, 1, b);
    if (second != constant(t, 0))
        edges = routine_integer(routine, INTEGER_OR, edges,
                                with_constant(t, INTEGER_SHIFT_LEFT, second, 32));
    routine_store(routine, CELL_I64, NEXT_ENTRY(t, edge), edges);
    end_entry(t, mark);
    routine_bind(routine, done);
    return (Term){.type.tag = TERM_FOLLOWED, .value = d->y, .kind = mark};
}

Term translate_followed_map(Translator *t, const Node *node, MapKind kind, Term a, Term b) {
    if (!tape_takes(kind))
        return hand_over(t, node, "a derivative that the tape does not take");
    Derived derived = derive(t, kind, (Term[]){a, b});
    return append(t, &derived, a, b);
}

/* Tensors */

static Virtual read_by_call(Translator *t, const Node *node, Virtual array) {
    Routine *routine = t->routine;
    discover(t, &t->all->has_tape);
    Virtual level = LOAD_FIXED(t, routine->argument, LoopExchange, tape.level);
    Virtual mark = routine_call(routine, (uintptr_t)tape_read, false, level, array, 0);
    routine_branch(routine, IF_EQUAL, true, mark, constant(t, TAPE_REFUSES),
                   exit_label(t, node, NULL, "a derivative that the tape does not take"));
    return mark;
}

/* The array has been given a mark, and so is known to be lean. */
static Virtual primal_at(Translator *t, Virtual array, Virtual position) {
    Virtual owner = routine_load(t->routine, CELL_I64, CELL_AT(array, Array, owner));
    Virtual stored = routine_load(t->routine, CELL_I64, CELL_AT(owner, Array, stored));
    return routine_load(t->routine, CELL_F64,
                        (RoutineCell){.base = stored, .index = position, .shift = 3});
}

Term translate_followed_number(Translator *t, const Node *node, Term tensor) {
    Virtual array = LOAD_FIXED(t, tensor.value, Tensor, array);
    require(t, node, IF_EQUAL, LOAD_FIXED(t, array, Array, shape.rank), constant(t, 0));
    Virtual mark = read_by_call(t, node, array);
    return (Term){.type.tag = TERM_FOLLOWED, .value = primal_at(t, array, 0), .kind = mark};
}

/* As tape_element(). */
Term translate_followed_element(Translator *t, const Node *node, Term tensor, Virtual position) {
    Routine *routine = t->routine;
    Virtual array = LOAD_FIXED(t, tensor.value, Tensor, array);
    Virtual source = tensor.input ? read_source(t, tensor) : read_by_call(t, node, array);
    routine_store(routine, CELL_U32, NEXT_ENTRY(t, edge[0]), source);
    routine_store(routine, CELL_U32, NEXT_ENTRY(t, edge[1]), constant(t, 0));
    routine_store(routine, CELL_F64, NEXT_ENTRY(t, element.one), real_constant(t, 1));
    routine_store(routine, CELL_I64, NEXT_ENTRY(t, element.index), position);
    Virtual mark = routine_variable(routine, false);
    end_entry(t, mark);
    return (Term){.type.tag = TERM_FOLLOWED, .value = primal_at(t, array, position), .kind = mark};
}
