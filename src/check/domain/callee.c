#include "check/domain/callee.h"

const AbstractValue *abstract_function(Checker *c, Callee callee) {
    AbstractValue *value = NEW(c, AbstractValue);
    value->kind = ABSTRACT_FUNCTION;
    value->callee = NEW(c, Callee);
    *value->callee = callee;
    value->callee->born = c->steps;
    return value;
}

bool is_same_callee(const Callee *a, const Callee *b) {
    return a == b || (a->form == CALLEE_CLOSURE && b->form == CALLEE_CLOSURE &&
                      a->node == b->node && a->env == b->env);
}
