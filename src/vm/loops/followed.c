/* followed.c: numbers that reverse mode follows. Each operation on one writes an entry of the tape
 * (transforms/tape.h). Common functions are derived in line, and the others by a call.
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

/* A Derivation in registers, as differentiate() in transforms/tape.c gives it. */
typedef struct {
    Virtual y, slope[2], rule[2];
} InlineDerivation;

static Virtual quotient(Translator *t, double a, Virtual b) {
    return routine_float(t->routine, FLOAT_DIV, routine_float_constant(t->routine, a), b);
}

/* SHARE_SIGNED where the comparison holds, and else SHARE_ZERO. */
static Virtual rule_if(Translator *t, Comparison comparison, Virtual a, Virtual b) {
    Virtual mask = routine_mask(t->routine, comparison, a, b);
    Virtual holds = routine_transfer(t->routine, BITS_TO_GENERAL, mask);
    return with_constant(t, INTEGER_XOR, with_constant(t, INTEGER_AND, holds, SHARE_ZERO),
                         SHARE_ZERO);
}

static bool derive_inline(Translator *t, MapKind kind, Virtual a, Virtual b, InlineDerivation *d) {
    Routine *routine = t->routine;
    Virtual one = routine_float_constant(routine, 1),
            minus_one = routine_float_constant(routine, -1);
    Virtual rule = constant(
        t, kind == MAP_ADD || kind == MAP_SUB || kind == MAP_NEG ? SHARE_SIGNED : SHARE_SCALED);
    *d = (InlineDerivation){.slope = {one, one}, .rule = {rule, rule}};
    switch (kind == MAP_POW && b == routine_float_constant(routine, 2) ? MAP_SQUARE : kind) {
    case MAP_ADD:
        d->y = routine_float(routine, FLOAT_ADD, a, b);
        return true;
    case MAP_SUB:
        d->y = routine_float(routine, FLOAT_SUB, a, b);
        d->slope[1] = minus_one;
        return true;
    case MAP_NEG:
        d->y = routine_unary(routine, FLOAT_NEG, a);
        d->slope[0] = minus_one;
        return true;
    case MAP_MUL:
        d->y = routine_float(routine, FLOAT_MUL, a, b);
        d->slope[0] = b;
        d->slope[1] = a;
        return true;
    case MAP_DIV:
        d->y = routine_float(routine, FLOAT_DIV, a, b);
        d->slope[0] = quotient(t, 1, b);
        d->slope[1] = routine_float(routine, FLOAT_DIV, d->y, routine_unary(routine, FLOAT_NEG, b));
        return true;
    case MAP_SQUARE:
        d->y = routine_float(routine, FLOAT_MUL, a, a);
        d->slope[0] = routine_float(routine, FLOAT_ADD, a, a);
        return true;
    case MAP_SQRT:
        d->y = translate_map(t, kind, a, b).value;
        d->slope[0] = quotient(t, 0.5, d->y);
        return true;
    case MAP_EXP:
        d->y = d->slope[0] = translate_map(t, kind, a, b).value;
        return true;
    case MAP_LOG:
        d->y = translate_map(t, kind, a, b).value;
        d->slope[0] = quotient(t, 1, a);
        return true;
    case MAP_MAXIMUM:
    case MAP_MINIMUM:
        d->y = translate_map(t, kind, a, b).value;
        d->rule[0] = rule_if(t, kind == MAP_MAXIMUM ? IF_GREATER_EQUAL : IF_LESS_EQUAL, a, b);
        d->rule[1] = with_constant(t, INTEGER_XOR, d->rule[0], SHARE_ZERO);
        return true;
    default:
        return false;
    }
}

#define TAPE_CALL(t, member) CELL_AT((t)->routine->argument, LoopExchange, tape.call.member)

static InlineDerivation derive_by_call(Translator *t, MapKind kind, Virtual a, Virtual b,
                                       Virtual second_mark) {
    Routine *routine = t->routine;
    routine_store(routine, CELL_I64, TAPE_CALL(t, kind), constant(t, kind));
    routine_store(routine, CELL_I64, TAPE_CALL(t, second), second_mark);
    Virtual call =
        with_constant(t, INTEGER_ADD, routine->argument, offsetof(LoopExchange, tape.call));
    routine_call(routine, (uintptr_t)tape_derive, false, call, a, b);
    InlineDerivation d;
    d.y = routine_load(routine, CELL_F64, TAPE_CALL(t, derived.y));
    for (size_t i = 0; i < 2; i++) {
        d.slope[i] = routine_load(routine, CELL_F64, TAPE_CALL(t, derived.slope[i]));
        d.rule[i] = routine_load(routine, CELL_U32, TAPE_CALL(t, derived.rule[i]));
    }
    return d;
}

static void store_edge(Translator *t, const InlineDerivation *d, size_t i, Term operand) {
    Virtual edge = to_mark(t, operand);
    if (operand.type.tag == TERM_FOLLOWED) {
        routine_store(t->routine, CELL_F64, NEXT_ENTRY(t, slope[i]), d->slope[i]);
        if (d->rule[i] != constant(t, 0))
            edge = routine_integer(t->routine, INTEGER_ADD, edge, d->rule[i]);
    }
    routine_store(t->routine, CELL_U32, NEXT_ENTRY(t, edge[i]), edge);
}

/* If both operands turn out to be constants, there is no entry, and the mark is 0. */
static Term append(Translator *t, const InlineDerivation *d, Term a, Term b) {
    Routine *routine = t->routine;
    Virtual mark = routine_variable(routine, false);
    Label done = routine_label(routine);
    routine_move(routine, mark, routine_integer(routine, INTEGER_OR, to_mark(t, a), to_mark(t, b)));
    routine_branch(routine, IF_EQUAL, true, mark, constant(t, 0), done);
    store_edge(t, d, 0, a);
    store_edge(t, d, 1, b);
    end_entry(t, mark);
    routine_bind(routine, done);
    return (Term){.type.tag = TERM_FOLLOWED, .value = d->y, .kind = mark};
}

Term translate_followed_map(Translator *t, const Node *node, MapKind kind, Term a, Term b) {
    if (!tape_takes(kind))
        return hand_over(t, node, "a derivative that the tape does not take");
    Virtual x = to_real(t, unfollowed(a)), y = to_real(t, unfollowed(b));
    InlineDerivation derivation;
    if (!derive_inline(t, kind, x, y, &derivation))
        derivation = derive_by_call(t, kind, x, y, to_mark(t, b));
    return append(t, &derivation, a, b);
}

/* Tensors */

static Virtual read_by_call(Translator *t, const Node *node, Virtual array) {
    Routine *routine = t->routine;
    discover(t, &t->all->has_tape);
    Virtual level = routine_load(routine, CELL_I64, TAPE_CALL(t, level));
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
    routine_store(routine, CELL_F64, NEXT_ENTRY(t, element.one),
                  routine_float_constant(routine, 1));
    routine_store(routine, CELL_I64, NEXT_ENTRY(t, element.index), position);
    Virtual mark = routine_variable(routine, false);
    end_entry(t, mark);
    return (Term){.type.tag = TERM_FOLLOWED, .value = primal_at(t, array, position), .kind = mark};
}
