/* tree.h: rebuilding trees of tensors, one leaf at a time.
 *
 * A tree is a leaf, or a list, record or dict of trees. A leaf is a tensor or a
 * number, and a complex tensor has two. Anything else, an I64 included, is opaque and is never
 * looked into. */
#ifndef TWILL_BUILTINS_CORE_TREE_H
#define TWILL_BUILTINS_CORE_TREE_H

#include "vm/builtin.h"

typedef struct TreeWalk TreeWalk;

/* Gives what takes the place of leaves[0]. There is one leaf from each tree. */
typedef Value LeafFn(const TreeWalk *walk, const Value *leaves);

struct TreeWalk {
    LeafFn *leaf;
    void *state;
    size_t others; /* how many trees there are after the first */

    /* Gives what takes the place of an opaque value. If it is NULL, the value stays. */
    Value (*opaque)(const TreeWalk *walk, Value value);

    /* If set, it names the second tree, which must then have exactly the first one's list
     * lengths, field names and leaf shapes. Otherwise other trees may have more. */
    const char *mirror;
};

/* The rest of the rules, which the checker's walk over abstract trees follows too */

/* The way down from the root, which is NULL. */
typedef struct TreePath {
    const struct TreePath *parent;
    const char *field; /* or NULL for an item of a list */
    int64_t item;      /* negative if it is unknown */
    size_t depth;
} TreePath;

static inline TreePath tree_path_into(const TreePath *parent, const char *field, int64_t item) {
    return (TreePath){
        .parent = parent, .field = field, .item = item, .depth = parent ? parent->depth + 1 : 1};
}

/* Whether another tree's list of this length can be walked in step with the first tree's. */
static inline bool tree_lengths_correspond(const char *mirror, size_t first, size_t other) {
    return mirror ? other == first : other >= first;
}

/* Messages about a place in tree number `tree`. They are temporaries. */
const char *tree_mismatch(const char *mirror, size_t tree, const TreePath *path, const char *found,
                          const char *in_first);
const char *tree_missing_field(const char *mirror, size_t tree, const TreePath *field);

/* The walk */

static inline bool is_branch(Value tree) {
    return tree.kind == KIND_LIST || tree.kind == KIND_RECORD || tree.kind == KIND_DICT ||
           tree.kind == KIND_COMPLEX;
}

/* New lists, plain records and dicts with the structure of trees[0], filled depth first. */
Value tree_walk(const TreeWalk *walk, const Value *trees);

/* The leaves themselves, in that order. */
List *tree_leaves(Value tree);

/* Fails if a derivative follows any leaf of an argument. */
void refuse_derivatives(const Args *args, size_t index);

#endif
