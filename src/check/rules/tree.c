#include "check/rules/tree.h"

#include "builtins/core/tree.h"
#include "builtins/tensor/transforms.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/keyed.h"
#include "check/domain/sequence.h"
#include "check/domain/units.h"
#include "check/rules/rules.h"
#include "check/walk/walk.h"

enum { MAX_TREE_DEPTH = 32 };

/* A walk over one tree, and over any others in step with it. */
typedef struct AbstractTreeWalk {
    const AbstractValue *(*leaf)(Checker *c, const struct AbstractTreeWalk *walk,
                                 const AbstractValue *const *leaves);
    const Node *at;
    const char *name;              /* of the builtin, for a diagnostic that the trees differ */
    size_t count;                  /* of trees */
    const AbstractValue *function; /* that the leaves go to, or NULL */
    bool zero_opaque;              /* what is no leaf becomes 0 */
    bool keeps_units;
    const char *mirror;           /* as in TreeWalk */
    const AbstractValue **leaves; /* the contents of a list of them so far, or NULL */
    LeafChangeFn *change;         /* for with_changed_leaves() */
    void *data;
} AbstractTreeWalk;

static const AbstractValue *walk_tree(Checker *c, const AbstractTreeWalk *walk,
                                      const AbstractValue *const *trees, const TreePath *path);

/* For trees whose structure is not known: they escape, and the function may be called. */
static const AbstractValue *lose_trees(Checker *c, const AbstractTreeWalk *walk,
                                       const AbstractValue *const *trees) {
    for (size_t i = 0; i < walk->count; i++)
        escape(c, trees[i]);
    if (walk->function)
        call_unseen(c, walk->function, &(CallRequest){0});
    if (walk->leaves)
        *walk->leaves = abstract_any(ABSTRACT_LIST);
    return UNKNOWN;
}

static bool may_correspond(Checker *c, const AbstractTreeWalk *walk, const AbstractValue *first,
                           const AbstractValue *other) {
    if (may_be_anything(other) || may_be_vector(other))
        return true;
    if (first->kind != other->kind)
        return false;
    if (first->kind == ABSTRACT_TENSOR)
        return !walk->mirror || equality_of(c, abstract_vague(c, first), other) != NO;
    Dim length = length_of(c, first), others = length_of(c, other);
    return is_open(length) || is_open(others) ||
           tree_lengths_correspond(walk->mirror, (size_t)length, (size_t)others);
}

typedef struct {
    const AbstractTreeWalk *walk;
    const AbstractValue *const *trees;
    const TreePath *path;
    AbstractCell *results;
} ListWalk;

static void take_item_turn(Checker *c, void *data, Dim index) {
    const ListWalk *list = data;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, list->walk->count);
    for (size_t i = 0; i < list->walk->count; i++)
        items[i] = item_of(c, list->trees[i],
                           !is_open(index) && index < length_of(c, list->trees[i]) ? index : OPEN);
    if (is_open(index) && list->walk->leaves)
        *list->walk->leaves = abstract_any(ABSTRACT_LIST);
    TreePath path = tree_path_into(list->path, NULL, is_open(index) ? OPEN : index);
    const AbstractValue *result = walk_tree(c, list->walk, items, &path);
    cell_write(c, list->results, with_item(c, list->results->value, result));
}

static const AbstractValue *walk_items(Checker *c, const AbstractTreeWalk *walk,
                                       const AbstractValue *const *trees, const TreePath *path) {
    Dim length = length_of(c, trees[0]);
    ListWalk list = {.walk = walk, .trees = trees, .path = path, .results = NEW(c, AbstractCell)};
    *list.results = (AbstractCell){
        .value = abstract_items(c, ABSTRACT_LIST, NULL, 0), .born = c->steps, .is_contents = true};
    if (contents_of(c, trees[0])->parts.items)
        for (Dim i = 0; i < length; i++)
            take_item_turn(c, &list, i);
    else
        c->analysis->repeat(c, walk->at, length, take_item_turn, &list);
    return list_of_results(c, list.results->value, length);
}

/* What a tree has under a key of the first. NULL if it is sure to lack the key. */
static const AbstractValue *part_under(Checker *c, const AbstractValue *tree, const Symbol *key) {
    if (tree->kind != ABSTRACT_RECORD && tree->kind != ABSTRACT_DICT)
        return UNKNOWN;
    const Parts *parts = &contents_of(c, tree)->parts;
    if (tree->kind == ABSTRACT_DICT && (!parts->items || is_yet_to_fill(c, parts->length)))
        return UNKNOWN;
    return field_in(parts, key);
}

/* For a record, or a dict whose keys are known. */
static const AbstractValue *walk_fields(Checker *c, const AbstractTreeWalk *walk,
                                        const AbstractValue *const *trees, const TreePath *path) {
    const Parts *record = &contents_of(c, trees[0])->parts;
    const AbstractValue **results = NEW_ARRAY(c, const AbstractValue *, (size_t)record->length);
    const AbstractValue **fields = NEW_ARRAY(c, const AbstractValue *, walk->count);
    for (Dim k = 0; k < record->length; k++) {
        TreePath field = tree_path_into(path, record->keys[k]->text.bytes, 0);
        for (size_t i = 0; i < walk->count; i++) {
            fields[i] = part_under(c, trees[i], record->keys[k]);
            if (!fields[i])
                return runtime_error(c, walk->at, "%s: %s", walk->name,
                                     tree_missing_field(walk->mirror, i, &field));
        }
        results[k] = walk_tree(c, walk, fields, &field);
    }
    AbstractValue *walked = abstract_items(c, trees[0]->kind, results, (size_t)record->length);
    walked->parts.keys = record->keys;
    if (record->rest)
        walked->parts.rest = lose_trees(c, walk, trees);
    return container_of(c, walked);
}

static bool may_be_leaf(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && !is_i64(value);
}

/* An I64 is no leaf, and is passed over. */
static bool may_be_i64(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && !value->tensor.has_dtype && rank_of(value) < 1;
}

static const AbstractValue *visit_leaf(Checker *c, const AbstractTreeWalk *walk,
                                       const AbstractValue *const *leaves) {
    if (walk->leaves && !leaves[0]->tensor.has_dtype) /* an I64 has no leaf, and a complex two */
        *walk->leaves =
            abstract_uniform(c, ABSTRACT_LIST, OPEN, join_items(c, &(*walk->leaves)->parts));
    if (!may_be_i64(leaves[0]))
        return walk->leaf(c, walk, leaves);
    Merge after;
    merge_begin(c, &after);
    merge_branch(c, &after, walk->at, &ANY_INTEGER);
    return merge_finish(c, &after, walk->leaf(c, walk, leaves));
}

static const AbstractValue *walk_tree(Checker *c, const AbstractTreeWalk *walk,
                                      const AbstractValue *const *trees, const TreePath *path) {
    const AbstractValue *first = trees[0];
    spend(c, 1);
    if (is_never(first) || c->flow.is_dead)
        return NEVER;
    if (has_outline(first, OUTLINE_QUANTIZED) || has_outline(first, OUTLINE_MODEL))
        return walk->zero_opaque ? abstract_number(c, 0) : first;
    if (may_be_anything(first) || may_be_vector(first) || (path && path->depth == MAX_TREE_DEPTH))
        return lose_trees(c, walk, trees);
    if (first->kind == ABSTRACT_DICT && !contents_of(c, first)->parts.items)
        return lose_trees(c, walk, trees);
    if (!may_be_leaf(first) && !is_mutable(first))
        return walk->zero_opaque ? abstract_number(c, 0) : first;
    for (size_t i = 1; i < walk->count && !may_be_i64(first); i++)
        if (!may_correspond(c, walk, first, trees[i]))
            return runtime_error(c, walk->at, "%s: %s", walk->name,
                                 tree_mismatch(walk->mirror, i, path, abstract_text(c, trees[i]),
                                               abstract_text(c, first)));
    if (may_be_leaf(first))
        return visit_leaf(c, walk, trees);
    return first->kind == ABSTRACT_LIST ? walk_items(c, walk, trees, path)
                                        : walk_fields(c, walk, trees, path);
}

/* The builtins on trees */

static const AbstractValue *call_on_leaf(Checker *c, const AbstractTreeWalk *walk,
                                         const AbstractValue *const *leaves) {
    return call_back(c, walk->at, walk->function, leaves, 1);
}

static const AbstractValue *call_on_leaves(Checker *c, const AbstractTreeWalk *walk,
                                           const AbstractValue *const *leaves) {
    const AbstractValue **items = memcpy(NEW_ARRAY(c, const AbstractValue *, walk->count), leaves,
                                         walk->count * sizeof(AbstractValue *));
    const AbstractValue *list =
        container_of(c, abstract_items(c, ABSTRACT_LIST, items, walk->count));
    return call_on_leaf(c, walk, &list);
}

static const AbstractValue *collect_leaf(Checker *c, const AbstractTreeWalk *walk,
                                         const AbstractValue *const *leaves) {
    *walk->leaves = with_item(c, *walk->leaves, leaves[0]);
    return leaves[0];
}

static const AbstractValue *same_leaf(UNUSED Checker *c, UNUSED const AbstractTreeWalk *walk,
                                      const AbstractValue *const *leaves) {
    return leaves[0];
}

const AbstractValue *map_leaves_rule(Checker *c, const BuiltinUse *use) {
    AbstractTreeWalk walk = {
        .leaf = call_on_leaf, .at = use->at, .count = 1, .function = use->args[0]};
    return walk_tree(c, &walk, &use->args[1], NULL);
}

const AbstractValue *zip_leaves_rule(Checker *c, const BuiltinUse *use) {
    const Parts *trees =
        use->args[1]->kind == ABSTRACT_LIST ? &contents_of(c, use->args[1])->parts : NULL;
    if (!trees || !trees->items || trees->length == 0)
        return NULL;
    AbstractTreeWalk walk = {.leaf = call_on_leaves,
                             .at = use->at,
                             .name = name_of(use),
                             .count = (size_t)trees->length,
                             .function = use->args[0]};
    return walk_tree(c, &walk, trees->items, NULL);
}

const AbstractValue *leaves_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *leaves = abstract_items(c, ABSTRACT_LIST, NULL, 0);
    AbstractTreeWalk walk = {.leaf = collect_leaf, .at = use->at, .count = 1, .leaves = &leaves};
    walk_tree(c, &walk, use->args, NULL);
    return container_of(c, leaves);
}

const AbstractValue *stop_grad_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    if (x->kind == ABSTRACT_TENSOR)
        return x->tensor.is_integer ? &ANY_NUMBER : abstract_vague(c, x);
    AbstractTreeWalk walk = {.leaf = same_leaf, .at = use->at, .count = 1};
    return walk_tree(c, &walk, &x, NULL);
}

/* For the transforms */

/* Its value is left out, since arithmetic treats a differentiated whole number differently. */
static const AbstractValue *variable_leaf(Checker *c, UNUSED const AbstractTreeWalk *walk,
                                          const AbstractValue *const *leaves) {
    AbstractValue *variable = abstract_copy(c, abstract_vague(c, leaves[0]));
    variable->tensor.dtype = variable_dtype(variable->tensor.dtype);
    return variable;
}

static const AbstractValue *derivative_leaf(Checker *c, const AbstractTreeWalk *walk,
                                            const AbstractValue *const *leaves) {
    AbstractValue *derivative = abstract_copy(c, abstract_vague(c, leaves[0]));
    derivative->tensor.dtype = dtype_real(derivative->tensor.dtype);
    if (!walk->keeps_units)
        derivative->tensor.units = c->has_units ? &ANY_UNITS : NULL;
    return derivative;
}

const AbstractValue *variables_of(Checker *c, const Node *at, const AbstractValue *tree) {
    return walk_tree(c, &(AbstractTreeWalk){.leaf = variable_leaf, .at = at, .count = 1}, &tree,
                     NULL);
}

const AbstractValue *derivatives_of(Checker *c, const Node *at, const AbstractValue *tree) {
    AbstractTreeWalk walk = {.leaf = derivative_leaf, .at = at, .count = 1, .zero_opaque = true};
    return walk_tree(c, &walk, &tree, NULL);
}

const AbstractValue *slopes_of(Checker *c, const Node *at, const AbstractValue *tree) {
    AbstractTreeWalk walk = {
        .leaf = derivative_leaf, .at = at, .count = 1, .zero_opaque = true, .keeps_units = true};
    return walk_tree(c, &walk, &tree, NULL);
}

static const AbstractValue *changed_leaf(Checker *c, const AbstractTreeWalk *walk,
                                         const AbstractValue *const *leaves) {
    return walk->change(c, leaves[0], walk->data);
}

const AbstractValue *with_changed_leaves(Checker *c, const Node *at, const AbstractValue *tree,
                                         LeafChangeFn *change, void *data) {
    AbstractTreeWalk walk = {
        .leaf = changed_leaf, .at = at, .count = 1, .change = change, .data = data};
    return walk_tree(c, &walk, &tree, NULL);
}

void require_mirror(Checker *c, const Node *at, const char *name, const AbstractValue *tree,
                    const AbstractValue *v) {
    AbstractTreeWalk walk = {.leaf = same_leaf, .at = at, .name = name, .count = 2, .mirror = "v"};
    const AbstractValue **trees = NEW_ARRAY(c, const AbstractValue *, walk.count);
    trees[0] = tree;
    trees[1] = v;
    walk_tree(c, &walk, trees, NULL);
}
