/* share.h: keeps the deep pass sound when it loses track of who holds what.
 *
 * A container is *shared* once something that the checker does not follow may hold
 * it: an unknown value, or the join of two containers. It stays known, and most
 * programs never give cause to doubt it. But one *blind write*, to an unknown value
 * or to a shared container, may have reached any of them, so from then on nothing is
 * known of the shared containers of that kind. A record's field is spared if no
 * file assigns to a field of that name.
 *
 * A function that is shared has got *loose*. A *blind call*, of an unknown function
 * or of one that is not followed, may run any loose function, and so does whatever
 * their text could do. */
#ifndef TWILL_CHECK_DOMAIN_SHARE_H
#define TWILL_CHECK_DOMAIN_SHARE_H

#include "check/domain/flow.h"

/* A new list, record or dict with those contents. The base pass makes no cell. */
const AbstractValue *container_of(Checker *c, const AbstractValue *contents);

/* The same for every container in the fact that has no cell yet. */
const AbstractValue *with_cells(Checker *c, const AbstractValue *value);

/* What is known of a container now. Any other fact is its own contents. */
const AbstractValue *contents_of(Checker *c, const AbstractValue *value);

void set_contents(Checker *c, const AbstractValue *container, const AbstractValue *contents);

/* Marks the value, and all that can be reached from it. */
void share(Checker *c, const AbstractValue *value);

void write_blindly(Checker *c, AbstractKind kind);
void call_blindly(Checker *c);

/* For cell_write(). */
void note_shared_write(Checker *c, const Cell *cell, const AbstractValue *value);

/* Tensors have no cells, so a write to one may be a write to any whose last size is the same. The
 * size may be OPEN. */
void note_tensor_write(Checker *c, Dim last_size);
bool may_be_overwritten(const Checker *c, const AbstractTensor *tensor);

#endif
