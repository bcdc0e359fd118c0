/* lists.h: parts of lists, and stores into them, in the deep pass. */
#ifndef TWILL_CHECK_RULES_LISTS_H
#define TWILL_CHECK_RULES_LISTS_H

#include "check/domain/checker.h"

const Fact *new_list(Checker *c, Dim length, const Fact *each);

/* The contents of list[start:stop:step], which is in range. */
const Fact *part_of_list(Checker *c, const Fact *list, Dim start, Dim stop, Dim step);

/* The position is in range, or OPEN. */
void list_store(Checker *c, const Fact *list, Dim position, const Fact *item);

/* The list that a loop has made by adding one item at each of `length` turns. */
const Fact *list_of_results(Checker *c, const Fact *results, Dim length);

#endif
