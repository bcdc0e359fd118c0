/* tree.h: lists and records of tensors, walked leaf by leaf. */
#ifndef TWILL_CHECK_RULES_TREE_H
#define TWILL_CHECK_RULES_TREE_H

#include "check/domain/checker.h"

/* The copy that a differentiated function is given. */
const AbstractValue *variables_of(Checker *c, const Node *at, const AbstractValue *tree);

/* The gradient, or tangent, of the same structure. */
const AbstractValue *derivatives_of(Checker *c, const Node *at, const AbstractValue *tree);

/* The same, with each leaf still in the units of the tree's. */
const AbstractValue *slopes_of(Checker *c, const Node *at, const AbstractValue *tree);

/* Raises a diagnostic if v cannot be a direction for the tree. `name` is the transform's. */
void require_mirror(Checker *c, const Node *at, const char *name, const AbstractValue *tree,
                    const AbstractValue *v);

/* A copy of the tree in which each leaf is what `change` makes of it. */
typedef const AbstractValue *LeafChangeFn(Checker *c, const AbstractValue *leaf, void *data);
const AbstractValue *with_changed_leaves(Checker *c, const Node *at, const AbstractValue *tree,
                                         LeafChangeFn *change, void *data);

#endif
