/* join.h: the least upper bound of two abstract values, which is true of a value that may be
 * either. */
#ifndef TWILL_CHECK_DOMAIN_JOIN_H
#define TWILL_CHECK_DOMAIN_JOIN_H

#include "check/domain/abstract_value.h"

/* Gives a itself if a covers b, which is how a loop is seen to have reached its fixed point. Two
 * different containers escape, since a write through the result may reach either. */
const AbstractValue *join(Checker *c, const AbstractValue *a, const AbstractValue *b);

/* For values that nothing holds yet, so that none needs to escape if their kinds differ. */
const AbstractValue *join_fresh(Checker *c, const AbstractValue *a, const AbstractValue *b);

/* The join of all the items of a list, dict or record. NEVER if there are none. */
const AbstractValue *join_items(Checker *c, const Parts *parts);

/* Whether the two are equal. It may say no of two compound values that are. */
bool values_agree(const AbstractValue *a, const AbstractValue *b);

/* For an analysis's own join. `depth` counts the containers around the two values. */

const AbstractValue *join_at(Checker *c, const AbstractValue *a, const AbstractValue *b, int depth);

/* The two are the contents of containers of one kind. */
const AbstractValue *join_contents(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                   int depth);

/* Both escape. Gives UNKNOWN. */
const AbstractValue *lose_both(Checker *c, const AbstractValue *a, const AbstractValue *b);

#endif
