/* Conditions and the operator ==, as far as abstract values can decide them. */
#include "check/domain/diagnostic.h"
#include "check/domain/sequence.h"
#include "check/walk/arithmetic.h"
#include "check/walk/walk.h"

Truth truth_of(Checker *c, const AbstractValue *value) {
    if (may_be_anything(value))
        return MAYBE;
    Value known = may_be_single(value) ? known_value(c, value) : ABSENT;
    if (!is_absent(known))
        return value_is_true(known) ? YES : NO;
    if (value->kind == ABSTRACT_TENSOR || value->kind == ABSTRACT_BOOL ||
        value->kind == ABSTRACT_STR)
        return MAYBE;
    if (value->kind != ABSTRACT_LIST && value->kind != ABSTRACT_RECORD)
        return YES;
    const Parts *parts = &contents_of(c, value)->parts;
    if (parts->length > 0)
        return YES;
    bool may_have_more =
        value->kind == ABSTRACT_RECORD ? parts->rest != NULL : is_open(parts->length);
    return may_have_more ? MAYBE : NO;
}

Truth truth_of_condition(Checker *c, const Node *at, const AbstractValue *value) {
    if (!may_be_single(value))
        runtime_error(c, at, "%s", condition_refusal(abstract_text(c, value)));
    return truth_of(c, value);
}

enum { MAX_EQUALITY_DEPTH = 8 };

static Truth tensors_equality(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    if (rank_of(a) == UNRANKED || rank_of(b) == UNRANKED)
        return MAYBE;
    if (rank_of(a) != rank_of(b))
        return NO;
    for (int i = 0; i < rank_of(a); i++)
        if (sizes_differ(c, a->tensor.shape.dim[i], b->tensor.shape.dim[i]))
            return NO;
    return equality_of_formulas(c, a, b);
}

static Truth equality_at(Checker *c, const AbstractValue *a, const AbstractValue *b, int depth);

static Truth lists_equality(Checker *c, const AbstractValue *a, const AbstractValue *b, int depth) {
    Dim length = length_of(c, a);
    if (sizes_differ(c, length, length_of(c, b)))
        return NO;
    if (is_open(length) || is_open(length_of(c, b)))
        return MAYBE;
    const Parts *x = &contents_of(c, a)->parts, *y = &contents_of(c, b)->parts;
    bool are_uniform =
        !x->items && !y->items && x->step == 0 && y->step == 0 && !x->first_item && !y->first_item;
    Truth all = length > MAX_KNOWN_ITEMS && !are_uniform ? MAYBE : YES;
    for (Dim i = 0; i < length && i < (are_uniform ? 1 : MAX_KNOWN_ITEMS) && all != NO; i++) {
        Truth truth = equality_at(c, item_in(c, x, i), item_in(c, y, i), depth);
        all = truth == YES ? all : truth;
    }
    return all;
}

static Truth cases_equality(Checker *c, const Parts *a, const Parts *b, int depth) {
    if (a->variant != b->variant || !a->rest != !b->rest)
        return NO;
    return a->rest ? equality_at(c, a->rest, b->rest, depth) : YES;
}

static Truth equality_at(Checker *c, const AbstractValue *a, const AbstractValue *b, int depth) {
    spend(c, 1);
    if (may_be_anything(a) || may_be_anything(b) || depth == MAX_EQUALITY_DEPTH)
        return MAYBE;
    if (a->kind != b->kind)
        return NO;
    Value x = known_value(c, a), y = known_value(c, b);
    if (!is_absent(x) && !is_absent(y))
        return value_equal(x, y) ? YES : NO;
    if (a->kind == ABSTRACT_TENSOR)
        return tensors_equality(c, a, b);
    if (a->kind == ABSTRACT_LIST)
        return lists_equality(c, a, b, depth + 1);
    return has_known_case(a) && has_known_case(b)
               ? cases_equality(c, &a->parts, &b->parts, depth + 1)
               : MAYBE;
}

Truth equality_of(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    return equality_at(c, a, b, 0);
}
