/* number.h: plain numbers that are not known, as symbolic sizes (size.h), and the way back. */
#ifndef TWILL_CHECK_DOMAIN_NUMBER_H
#define TWILL_CHECK_DOMAIN_NUMBER_H

#include "check/domain/checker.h"

/* An f64 scalar or an I64. A narrower float would round the arithmetic that a formula takes as
 * exact. */
static inline bool is_plain_number(const AbstractValue *value) {
    return rank_of(value) == 0 && value->tensor.has_dtype && value->tensor.dtype == F64;
}

/* The value of such a number as a size, which may be below 0 or no whole number; or OPEN. */
Dim formula_of(Checker *c, const AbstractValue *scalar);

/* What a builtin makes of a count, which it truncates and refuses below 0; or OPEN. */
Dim size_from(Checker *c, const AbstractValue *count);

/* Whether the value is a whole number, 0 or more, that is known or has only been counted up to. It
 * then lies far below 2^53, where arithmetic is exact. */
bool is_count(const AbstractValue *value);

/* Whether it lies between 0 and some count, as 0.8 * len(x) does. */
bool is_share(const AbstractValue *value);

/* Whether it is a count, or has a formula that cannot be below 0. */
bool is_natural(Checker *c, const AbstractValue *value);

/* `like` is a plain number, whose type, units and `is_count` are kept. */
const AbstractValue *number_with_formula(Checker *c, const AbstractValue *like, Dim formula);

/* The length of an axis or a list, as len() gives it. */
const AbstractValue *abstract_length(Checker *c, Dim length);

/* The greatest of some ids, if they are known, a range or an iota, and there are any; or OPEN. */
Dim greatest_id(Checker *c, const AbstractValue *ids);

/* After a product of a's last axis with this one of b: on the path that is being walked, a formula
 * has the known size that it has met. An axis below 0 stands for that of a vector. */
void learn_inner_sizes(Checker *c, const AbstractValue *a, const AbstractValue *b, int axis);

/* The same tensor with what has been learnt of its sizes. */
const AbstractValue *with_learnt_sizes(Checker *c, const AbstractValue *value);

/* The same tensor or number with a new variable for each OPEN size, or for its unknown value. The
 * caller must be sure that it stands for one value, as that of a variable does. */
const AbstractValue *with_named_sizes(Checker *c, const AbstractValue *value, const Node *name);

#endif
