/* complex.h: bodies for Builtin.on_complex, which let a builtin of real tensors take complex ones.
 */
#ifndef TWILL_BUILTINS_TENSOR_COMPLEX_H
#define TWILL_BUILTINS_TENSOR_COMPLEX_H

#include "vm/builtin.h"

/* For a builtin that only moves or adds elements: its result for the real parts, with that for the
 * imaginary parts. A real operand's are zeros. The operands are the first argument, or the items of
 * that if it is a list; or for `where`, the two choices. */
BuiltinFn on_each_part, on_each_choice;

/* For a builtin that asks only about the form. */
BuiltinFn on_real_part;

/* For a builtin whose variant is a MapKind. */
BuiltinFn complex_elementwise;

/* Whether the value is complex, or a list that holds one. Of nested lists only the first is
 * searched, so a list that holds itself takes no time. */
bool holds_complex(Value value);

#endif
