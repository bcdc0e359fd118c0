#include "builtins/core/args.h"

#include <math.h>

uint32_t arg_low_bits(const Args *args, size_t index) {
    double number = arg_number(args, index);
    if (fits_i64(number) || value_unboxed(args->values[index]).kind == KIND_I64)
        return (uint32_t)value_bits(args->values[index]);
    if (!isfinite(number))
        fail_argument(args, index, "finite");
    return (uint32_t)(int64_t)fmod(number, 0x1p32);
}
