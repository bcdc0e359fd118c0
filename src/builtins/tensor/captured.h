/* captured.h: closure conversion: the differentiated tensors that a function closes over, made
 * into arguments.
 *
 * A solver can then differentiate a user's function in directions of its own. */
#ifndef TWILL_BUILTINS_TENSOR_CAPTURED_H
#define TWILL_BUILTINS_TENSOR_CAPTURED_H

#include "vm/builtin.h"

BuiltinFn captured_body, with_captured_body;

#endif
