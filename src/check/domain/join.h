/* join.h: the fact that is true of a value that may be either of two. */
#ifndef TWILL_CHECK_DOMAIN_JOIN_H
#define TWILL_CHECK_DOMAIN_JOIN_H

#include "check/domain/abstract_value.h"

/* Gives a itself if that covers b, which is how a loop is seen to have settled. Two different
 * containers become shared, since a write through the result may reach either. */
const AbstractValue *join(Checker *c, const AbstractValue *a, const AbstractValue *b);

/* For facts that nothing holds yet. It keeps a rank, and contents, in either pass. */
const AbstractValue *join_fresh(Checker *c, const AbstractValue *a, const AbstractValue *b);

/* The join of all the items of a list, dict or record. NEVER if there are none. */
const AbstractValue *join_items(Checker *c, const Parts *parts);

/* Whether the two say the same. It may say no of two that do. */
bool values_agree(const AbstractValue *a, const AbstractValue *b);

#endif
