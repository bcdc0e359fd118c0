/* lists.h: parts of lists, and stores into them, in the deep pass. */
#ifndef TWILL_CHECK_RULES_LISTS_H
#define TWILL_CHECK_RULES_LISTS_H

#include "check/domain/checker.h"

const AbstractValue *new_list(Checker *c, Dim length, const AbstractValue *each);

/* The contents of list[start:stop:step], which is in range. */
const AbstractValue *part_of_list(Checker *c, const AbstractValue *list, Dim start, Dim stop,
                                  Dim step);

/* The position is in range, or OPEN. */
void list_store(Checker *c, const AbstractValue *list, Dim position, const AbstractValue *item);

/* The list that a loop has made by adding one item at each of `length` turns. */
const AbstractValue *list_of_results(Checker *c, const AbstractValue *results, Dim length);

#endif
