/* args.h: arguments in forms that several families of builtins want. */
#ifndef TWILL_BUILTINS_CORE_ARGS_H
#define TWILL_BUILTINS_CORE_ARGS_H

#include "vm/builtin.h"

/* A count modulo 2^32, however large. Fails on NaN and the infinities. */
uint32_t arg_low_bits(const Args *args, size_t index);

#endif
