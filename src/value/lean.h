/* lean.h: functions of numbers under reverse mode, by its lean path (transforms/tape.h). */
#ifndef TWILL_VALUE_LEAN_H
#define TWILL_VALUE_LEAN_H

#include "transforms/tape.h"
#include "value/value.h"

ALWAYS_INLINE bool is_lean_value(Value value, ScalarOperand *operand) {
    *operand = (ScalarOperand){.value = value.number};
    return value.kind == KIND_NUMBER ||
           (value.kind == KIND_TENSOR && is_lean_operand(value.tensor->array, operand));
}

/* The function of a and b, or ABSENT if they do not suit that path. One that takes only a is given
 * a number as b. If the caller is about to drop them, the result may be one of them, changed. */
ALWAYS_INLINE Value lean_apply(MapKind kind, Value a, Value b, bool drops_them) {
    ScalarOperand left, right;
    if (!is_lean_value(a, &left) || !is_lean_value(b, &right) || !(left.wrapper || right.wrapper))
        return ABSENT;
    Value spare = left.wrapper && is_unshared(a.tensor) ? a : b;
    bool has_spare = drops_them && spare.kind == KIND_TENSOR && is_unshared(spare.tensor);
    Array *y = tape_apply(kind, left, right, has_spare ? (Traced *)spare.tensor->array : NULL);
    if (!y)
        return ABSENT;
    return has_spare && y == spare.tensor->array ? spare : array_value(y);
}

/* An element of an array, as a temporary; or ABSENT if that does not suit. */
static inline Value lean_element(Array *x, size_t index) {
    Array *element = is_lean_array(x) ? tape_element(x, index) : NULL;
    return element ? array_value(element) : ABSENT;
}

#endif
