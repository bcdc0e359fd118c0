/* sequence.h: lists, and tensors taken along their first axis. */
#ifndef TWILL_CHECK_DOMAIN_SEQUENCE_H
#define TWILL_CHECK_DOMAIN_SEQUENCE_H

#include "check/domain/checker.h"

bool may_be_sequence(const AbstractValue *value);

/* OPEN if it is not known, or the value is no sequence. */
Dim length_of(Checker *c, const AbstractValue *sequence);

/* The item at a position that is in range, or any item at OPEN. */
const AbstractValue *item_of(Checker *c, const AbstractValue *sequence, Dim position);
const AbstractValue *item_in(Checker *c, const Parts *list, Dim position);

/* The same for a loop that began when the sequence had that length. */
const AbstractValue *item_in_loop(Checker *c, const AbstractValue *sequence, Dim length,
                                  Dim position);

/* The contents of a list of its items, one by one if they are few. */
const AbstractValue *items_of(Checker *c, const AbstractValue *sequence);

/* Contents with one more item at the end. */
const AbstractValue *with_item(Checker *c, const AbstractValue *contents,
                               const AbstractValue *item);

const AbstractValue *new_list(Checker *c, Dim length, const AbstractValue *each);

/* The list that a loop has made by adding one item at each of `length` turns. */
const AbstractValue *list_of_results(Checker *c, const AbstractValue *results, Dim length);

/* The contents of list[start:stop:step], which is in range. */
const AbstractValue *part_of_list(Checker *c, const AbstractValue *list, Dim start, Dim stop,
                                  Dim step);

/* The position is in range, or OPEN. */
void list_store(Checker *c, const AbstractValue *list, Dim position, const AbstractValue *item);

#endif
