#include "tensor/dtype.h"

#include <string.h>

static const char *const names[DTYPE_COUNT] = {
    [BOOL] = "bool", [I8] = "i8",   [I32] = "i32", [F16] = "f16",
    [BF16] = "bf16", [F32] = "f32", [F64] = "f64",
};

const char *dtype_name(DType dtype) {
    return names[dtype];
}

bool dtype_from_name(const char *name, size_t length, DType *dtype) {
    for (DType each = 0; each < DTYPE_COUNT; each++) {
        if (strlen(names[each]) == length && memcmp(names[each], name, length) == 0) {
            *dtype = each;
            return true;
        }
    }
    return false;
}
