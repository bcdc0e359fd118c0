/* sequence.h: lists, and tensors taken along their first axis. */
#ifndef TWILL_CHECK_DOMAIN_SEQUENCE_H
#define TWILL_CHECK_DOMAIN_SEQUENCE_H

#include "check/domain/checker.h"

bool may_be_sequence(const Fact *fact);

/* OPEN if it is not known, or the fact is of no sequence. */
Dim length_of(Checker *c, const Fact *sequence);

/* The item at a position that is in range, or any item at OPEN. */
const Fact *item_of(Checker *c, const Fact *sequence, Dim position);
const Fact *item_in(Checker *c, const Parts *list, Dim position);

/* The same in a pass that began when the sequence had that length. */
const Fact *item_in_pass(Checker *c, const Fact *sequence, Dim length, Dim position);

/* The contents of a list of its items, one by one if they are few. */
const Fact *items_of(Checker *c, const Fact *sequence);

/* Contents with one more item at the end. */
const Fact *with_item(Checker *c, const Fact *contents, const Fact *item);

#endif
