#include "check/domain/callee.h"

#include "vm/closure.h"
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

static Chars text_of(const Module *module, const Node *node) {
    const char *text = module->source.text.bytes;
    return chars_between(text + node->extent.begin, text + node->extent.end);
}

bool is_callee_of(Value function, const Callee *callee) {
    if (function.kind == KIND_BUILTIN)
        return callee->form == CALLEE_CONSTRUCTOR ||
               (callee->form == CALLEE_BUILTIN && callee->builtin == function.native->builtin);
    return function.kind == KIND_CLOSURE && callee->form == CALLEE_CLOSURE &&
           function.closure->function->capture_count == 0 &&
           chars_equal(text_of(function.closure->view->module, function.closure->function->node),
                       text_of(callee->script->module, callee->node));
}
