/* registry.h: the list of every primitive, so that a pass can go through them or name one. */
#ifndef TWILL_OPS_REGISTRY_REGISTRY_H
#define TWILL_OPS_REGISTRY_REGISTRY_H

#include "ops/op.h"

/* The primitives in a fixed order, and then NULL. */
const Op *op_at(size_t index);

/* NULL if no primitive has that name. */
const Op *op_named(const char *name);

#endif
