/* followed.c: numbers that reverse mode follows. Each operation on one calls out to the tape
 * (transforms/tape.h).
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

Term translate_followed_map(Translator *t, const Node *node, MapKind kind, Term a, Term b) {
    if (!tape_takes(kind))
        return hand_over(t, node, "a derivative that the tape does not take");
    Routine *routine = t->routine;
    Virtual exchange = routine->argument;
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.marks[0]), to_mark(t, a));
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.marks[1]), to_mark(t, b));
    routine_store(routine, CELL_I64, CELL_AT(exchange, LoopExchange, tape.kind), constant(t, kind));
    Virtual x = to_real(t, unfollowed(a)), y = to_real(t, unfollowed(b));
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
