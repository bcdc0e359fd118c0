/* followed.c: numbers that reverse mode follows. Each operation on one adds an entry to the tape
 * (transforms/tape.h): arithmetic does so in line, and any other function by a call.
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

static Term appended(Translator *t, const Node *node, Virtual mark) {
    t->all->has_tape = true;
    routine_branch(t->routine, IF_EQUAL, true, mark, constant(t, TAPE_REFUSES),
                   exit_label(t, node, NULL, "a derivative that the tape does not take"));
    RoutineCell result = CELL_AT(t->routine->argument, LoopExchange, tape.result);
    return (Term){.type.tag = TERM_FOLLOWED,
                  .value = routine_load(t->routine, CELL_F64, result),
                  .kind = mark};
}

/* Arithmetic */

/* As differentiate() in transforms/tape.c gives them. */
typedef struct {
    Virtual y, slope[2];
    ShareRule rule[2];
} InlineDerivation;

static bool derive_inline(Routine *routine, MapKind kind, Virtual a, Virtual b,
                          InlineDerivation *d) {
    Virtual one = routine_float_constant(routine, 1),
            minus_one = routine_float_constant(routine, -1);
    *d = (InlineDerivation){.slope = {one, one}, .rule = {SHARE_SCALED, SHARE_SCALED}};
    switch (kind) {
    case MAP_ADD:
        d->y = routine_float(routine, FLOAT_ADD, a, b);
        d->rule[0] = d->rule[1] = SHARE_SAME;
        return true;
    case MAP_SUB:
        d->y = routine_float(routine, FLOAT_SUB, a, b);
        d->slope[1] = minus_one;
        d->rule[0] = SHARE_SAME;
        d->rule[1] = SHARE_NEGATED;
        return true;
    case MAP_MUL:
        d->y = routine_float(routine, FLOAT_MUL, a, b);
        d->slope[0] = b;
        d->slope[1] = a;
        return true;
    case MAP_DIV:
        d->y = routine_float(routine, FLOAT_DIV, a, b);
        d->slope[0] = routine_float(routine, FLOAT_DIV, one, b);
        d->slope[1] = routine_float(routine, FLOAT_DIV, d->y, routine_unary(routine, FLOAT_NEG, b));
        return true;
    case MAP_SQUARE:
        d->y = routine_float(routine, FLOAT_MUL, a, a);
        d->slope[0] = routine_float(routine, FLOAT_ADD, a, a);
        return true;
    default:
        return false;
    }
}

/* A mark that is not 0 has the rule SHARE_SAME, which is its lowest bit. */
static Virtual edge_of(Translator *t, Term term, ShareRule rule) {
    Virtual mark = to_mark(t, term);
    if (rule == SHARE_SAME || term.type.tag != TERM_FOLLOWED)
        return mark;
    Virtual change = with_constant(t, INTEGER_AND, mark, SHARE_SAME);
    if (rule == SHARE_SCALED)
        change = routine_integer(t->routine, INTEGER_ADD, change, change);
    return routine_integer(t->routine, INTEGER_ADD, mark, change);
}

static void store_entry(Translator *t, Virtual entry, const InlineDerivation *d,
                        const Term *terms) {
    Virtual second = with_constant(t, INTEGER_SHIFT_LEFT, edge_of(t, terms[1], d->rule[1]), 32);
    Virtual edges =
        routine_integer(t->routine, INTEGER_OR, edge_of(t, terms[0], d->rule[0]), second);
    routine_store(t->routine, CELL_I64, CELL_AT(entry, TapeEntry, edge), edges);
    if (terms[0].type.tag == TERM_FOLLOWED)
        routine_store(t->routine, CELL_F64, CELL_AT(entry, TapeEntry, slope[0]), d->slope[0]);
    if (terms[1].type.tag == TERM_FOLLOWED)
        routine_store(t->routine, CELL_F64, CELL_AT(entry, TapeEntry, slope[1]), d->slope[1]);
}

/* If both operands turn out to be constants, the entry is not counted, and the mark is 0. */
static Term append_inline(Translator *t, const Node *node, const InlineDerivation *d,
                          const Term *terms) {
    Routine *routine = t->routine;
    t->all->has_tape = true;
    Virtual tape = LOAD_FIXED(t, routine->argument, LoopExchange, tape.tape);
    Virtual count = routine_load(routine, CELL_I64, CELL_AT(tape, Tape, entries.count));
    routine_branch(routine, IF_EQUAL, true, count, LOAD_FIXED(t, tape, Tape, entries.capacity),
                   exit_label(t, node, NULL, "a derivative that the tape does not take"));
    Virtual offset = with_constant(t, INTEGER_MUL, count, sizeof(TapeEntry));
    store_entry(
        t, routine_integer(routine, INTEGER_ADD, LOAD_FIXED(t, tape, Tape, entries.items), offset),
        d, terms);

    Virtual either =
        routine_integer(routine, INTEGER_OR, to_mark(t, terms[0]), to_mark(t, terms[1]));
    Virtual is_followed = with_constant(t, INTEGER_AND, either, SHARE_SAME);
    routine_store(routine, CELL_I64, CELL_AT(tape, Tape, entries.count),
                  routine_integer(routine, INTEGER_ADD, count, is_followed));
    Virtual mark = with_constant(
        t, INTEGER_OR, with_constant(t, INTEGER_SHIFT_LEFT, count, EDGE_SHIFT), SHARE_SAME);
    return (Term){.type.tag = TERM_FOLLOWED,
                  .value = d->y,
                  .kind = routine_integer(routine, INTEGER_MUL, mark, is_followed)};
}

/* Any function */

Term translate_followed_map(Translator *t, const Node *node, MapKind kind, Term a, Term b) {
    if (!tape_takes(kind))
        return hand_over(t, node, "a derivative that the tape does not take");
    Routine *routine = t->routine;
    Virtual exchange = routine->argument;
    Virtual x = to_real(t, unfollowed(a)), y = to_real(t, unfollowed(b));
    InlineDerivation derivation;
    if (derive_inline(routine, kind, x, y, &derivation))
        return append_inline(t, node, &derivation, (Term[]){a, b});
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.marks[0]), to_mark(t, a));
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.marks[1]), to_mark(t, b));
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.kind), constant(t, kind));
    Virtual tape = with_constant(t, INTEGER_ADD, exchange, offsetof(LoopExchange, tape));
    return appended(t, node, routine_call(routine, (uintptr_t)tape_append, false, tape, x, y));
}

Term translate_followed_element(Translator *t, const Node *node, Virtual array, Virtual position) {
    Routine *routine = t->routine;
    Virtual exchange = routine->argument;
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.index), position);
    Virtual tape = with_constant(t, INTEGER_ADD, exchange, offsetof(LoopExchange, tape));
    return appended(t, node, routine_call(routine, (uintptr_t)tape_read, false, tape, array, 0));
}
