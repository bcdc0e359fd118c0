/* Joins of containers and cases in the abstract interpretation. */
#include "check/domain/join.h"
#include "check/run/interpretation.h"

/* A write to any alias loses them all, so one of them can stand for another. */
static const AbstractValue *join_handles(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                         int depth) {
    if (a->parts.cell == b->parts.cell)
        return a;
    alias(c, a, b);
    const AbstractValue *contents = contents_of(c, a);
    const AbstractValue *both = join_contents(c, contents, contents_of(c, b), depth);
    if (both == contents)
        return a;
    const AbstractValue *handle = container_of(c, both);
    alias(c, a, handle);
    return handle;
}

static const AbstractValue *join_cases(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                       int depth) {
    const Parts *x = &a->parts, *y = &b->parts;
    const AbstractValue *payload = x->rest ? x->rest : y->rest;
    if (x->rest && y->rest)
        payload = join_at(c, x->rest, y->rest, depth);
    bool is_one_variant = x->variant == y->variant && !x->rest == !y->rest;
    if (payload == x->rest && (is_one_variant || !x->variant))
        return a;
    return abstract_case(c, is_one_variant ? x->variant : NULL, payload);
}

const AbstractValue *join_compounds(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                    int depth) {
    if (a->kind == ABSTRACT_CASE)
        return join_cases(c, a, b, depth);
    if (a->parts.cell && b->parts.cell)
        return join_handles(c, a, b, depth);
    return a->parts.cell || b->parts.cell ? lose_both(c, a, b) : join_contents(c, a, b, depth);
}
