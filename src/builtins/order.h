/* order.h: the part of `sort` that takes a tensor. */
#ifndef TWILL_BUILTINS_ORDER_H
#define TWILL_BUILTINS_ORDER_H

#include "runtime/builtin.h"

/* The arguments are (x, [axis], [descending]). */
Value sort_tensor(const Args *args);

#endif
