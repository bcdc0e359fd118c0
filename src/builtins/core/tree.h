/* tree.h: rebuilding trees of tensors, one leaf at a time.
 *
 * A tree is a leaf, or a list or record of trees. A leaf is a tensor or a
 * number. Anything else, an I64 included, is opaque and is never looked into. */
#ifndef TWILL_BUILTINS_CORE_TREE_H
#define TWILL_BUILTINS_CORE_TREE_H

#include "vm/builtin.h"

typedef struct TreeWalk TreeWalk;

/* Gives what takes the place of leaves[0]. There is one leaf from each tree. */
typedef Value LeafFn(const TreeWalk *walk, const Value *leaves);

struct TreeWalk {
    LeafFn *leaf;
    void *state;
    size_t others;    /* how many trees there are after the first */
    bool zero_opaque; /* an opaque value becomes the number 0, as in a gradient */

    /* If set, it names the second tree, which must then have exactly the first one's list
     * lengths, field names and leaf shapes. Otherwise other trees may have more. */
    const char *mirror;
};

/* New plain lists and records with the structure of trees[0], filled depth first. */
Value tree_walk(const TreeWalk *walk, const Value *trees);

/* The leaves themselves, in that order. */
List *tree_leaves(Value tree);

#endif
