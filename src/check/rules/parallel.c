/* pmap_sum. pmap has map's rule. */
#include "check/domain/sequence.h"
#include "check/rules/rules.h"

enum { MAX_SUM_DEPTH = 32 };

static const AbstractValue *sum_like(Checker *c, const AbstractValue *tree, int depth);

static const AbstractValue *sum_of_leaves(Checker *c, const AbstractValue *leaf) {
    AbstractValue *sum = abstract_copy(c, abstract_vague(c, leaf));
    if (sum->tensor.has_dtype)
        sum->tensor.dtype = dtype_arithmetic(sum->tensor.dtype, sum->tensor.dtype);
    return sum;
}

static const AbstractValue *sum_of_branches(Checker *c, const AbstractValue *tree, int depth) {
    const Parts *parts = &contents_of(c, tree)->parts;
    if (tree->kind == ABSTRACT_LIST && !parts->items)
        return new_list(c, parts->length, sum_like(c, item_of(c, tree, OPEN), depth + 1));
    if (!parts->items || parts->rest)
        return UNKNOWN;
    const AbstractValue **sums = NEW_ARRAY(c, const AbstractValue *, (size_t)parts->length);
    for (Dim i = 0; i < parts->length; i++)
        sums[i] = sum_like(c, parts->items[i], depth + 1);
    AbstractValue *sum = abstract_items(c, tree->kind, sums, (size_t)parts->length);
    sum->parts.keys = parts->keys;
    return container_of(c, sum);
}

/* A sum of trees has the structure, shapes and units of any of them, and none of its values. */
static const AbstractValue *sum_like(Checker *c, const AbstractValue *tree, int depth) {
    spend(c, 1);
    if (tree->kind == ABSTRACT_TENSOR)
        return sum_of_leaves(c, tree);
    bool is_branch = tree->kind == ABSTRACT_LIST || tree->kind == ABSTRACT_RECORD;
    return is_branch && depth < MAX_SUM_DEPTH ? sum_of_branches(c, tree, depth) : UNKNOWN;
}

const AbstractValue *pmap_sum_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *results = map_rule(c, use);
    if (is_never(results) || c->flow.is_dead)
        return NEVER;
    Dim length = length_of(c, results);
    if (length == 0 || results->kind != ABSTRACT_LIST)
        return UNKNOWN;
    return sum_like(c, item_of(c, results, is_open(length) ? OPEN : 0), 0);
}
