/* sequence.h: lists, and tensors taken along their first axis. */
#ifndef TWILL_CHECK_DOMAIN_SEQUENCE_H
#define TWILL_CHECK_DOMAIN_SEQUENCE_H

#include "check/domain/checker.h"

bool may_be_sequence(const AbstractValue *value);

/* A symbolic size, which is OPEN if the value is no sequence. */
Dim length_of(Checker *c, const AbstractValue *sequence);

/* The item at a position that is in range, which may be symbolic, or OPEN for any. */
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

/* Contents with the same kinds of item, but another length. The first item stays. */
const AbstractValue *with_length(Checker *c, const Parts *list, Dim length);

/* A column of a table that has not been read: a vector, or a list of Strs. */
const AbstractValue *abstract_column(Checker *c, const Node *at, Dim length);

/* The list that a loop has made by adding one item at each of `length` turns. */
const AbstractValue *list_of_results(Checker *c, const AbstractValue *results, Dim length);

/* The contents of list[start:stop:step], which is in range. */
const AbstractValue *part_of_list(Checker *c, const AbstractValue *list, Dim start, Dim stop,
                                  Dim step);

/* The position is in range, or OPEN. */
void list_store(Checker *c, const AbstractValue *list, Dim position, const AbstractValue *item);

#endif
