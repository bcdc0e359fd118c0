/* relation.h: operations on sizes that move together, as n and n - 1 do. abstract_eval.h declares
 * the entry. */
#ifndef TWILL_CHECK_WALK_RELATION_H
#define TWILL_CHECK_WALK_RELATION_H

#include "check/domain/checker.h"

/* The run fails, as the message says, unless `base` has one of these values. Each leaves some
 * tensor with one row or none, so that is not likely to be meant. */
void warn_of_failure_unless(Checker *c, const Node *at, const char *failure, Dim base,
                            const int64_t *values, size_t count);

#endif
