/* time.h: values that hold times, which are i64 nanoseconds. */
#ifndef TWILL_BUILTINS_CORE_TIME_H
#define TWILL_BUILTINS_CORE_TIME_H

#include "vm/builtin.h"

static inline bool holds_i64(Value value) {
    return value.kind == KIND_I64 ||
           (value.kind == KIND_TENSOR && value.tensor->array->dtype == I64);
}

/* The elements, or a failure that names the value as `what` unless holds_i64(). */
const int64_t *times_in(Value value, const char *what);

#endif
