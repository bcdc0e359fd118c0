/* source.h: taint tracking, which lets a message say from which data file a size came. */
#ifndef TWILL_CHECK_DOMAIN_SOURCE_H
#define TWILL_CHECK_DOMAIN_SOURCE_H

#include "check/domain/checker.h"

/* The value, as one that depends on the source, which may be NULL. So does a case's payload. */
const AbstractValue *with_source(Checker *c, const AbstractValue *value, const DataSource *source);

/* The result of an operation, with the source of the first operand that has one. An operand may be
 * NULL, and a list has the source of its first item. */
const AbstractValue *with_source_among(Checker *c, const AbstractValue *result,
                                       const AbstractValue *const *operands, size_t count);

#endif
