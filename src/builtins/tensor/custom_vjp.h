/* custom_vjp.h: a function of twill's with a backward rule in twill. */
#ifndef TWILL_BUILTINS_TENSOR_CUSTOM_VJP_H
#define TWILL_BUILTINS_TENSOR_CUSTOM_VJP_H

#include "vm/builtin.h"

/* The body of custom_vjp(f, backward)'s function, for which those two are the captured list. */
BuiltinFn custom_vjp_call;

#endif
