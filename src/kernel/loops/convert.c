/* convert.c: converts runs of elements between the target's Real and any dtype. Whole vectors are
 * converted in registers, and the last few elements by element.h. */
#include "kernel/loops/exports.h"
#include "kernel/math/narrow.h"

typedef int8_t Int8s __attribute__((vector_size(WIDTH)));
typedef uint16_t Halves __attribute__((vector_size(WIDTH * 2)));

ALWAYS_INLINE Halves to_bf16(Vec x) {
    return __builtin_convertvector(nearest_bf16(x) >> 16, Halves);
}

ALWAYS_INLINE void vec_store_as(char *out, DType dtype, Vec x) {
    switch (dtype) {
    case BOOL:
    case I8: {
        Ints ints = dtype == I8 ? to_integers(x, INT8_MIN, INT8_MAX)
                                : __builtin_convertvector(x != 0, Ints) & 1;
        Int8s bytes = __builtin_convertvector(__builtin_convertvector(ints, Halves), Int8s);
        memcpy(out, &bytes, sizeof bytes);
        break;
    }
    case I32:
        memcpy(out, (Ints[]){to_i32(x)}, sizeof(Ints));
        break;
    case I64:
        for (int i = 0; i < WIDTH; i++) {
            if (LIKELY(fits_i64(x[i])))
                ((UnalignedI64 *)out)[i] = (int64_t)x[i];
            else
                element_set(out, I64, i, x[i]);
        }
        break;
    case F16:
        store_f16(out, narrow_without_rounding(x));
        break;
    case BF16:
        memcpy(out, (Halves[]){to_bf16(x)}, sizeof(Halves));
        break;
    case F32:
        memcpy(out, (Floats[]){__builtin_convertvector(x, Floats)}, sizeof(Floats));
        break;
    case F64:
        memcpy(out, (Doubles[]){__builtin_convertvector(x, Doubles)}, sizeof(Doubles));
    }
}

/* Converts between Reals and the dtype, toward the dtype if `storing`. */
ALWAYS_INLINE void convert(void *out, const void *x, size_t count, DType dtype, bool storing) {
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        if (storing)
            vec_store_as((char *)out + i * dtype_size(dtype), dtype, vec_load((const Real *)x + i));
        else
            vec_store((Real *)out + i, vec_load_as(x, dtype, i));
    }
    for (; i < count; i++) {
        if (storing)
            element_set(out, dtype, i, real_load((const Real *)x + i));
        else
            real_store((Real *)out + i, (Real)element_get(x, dtype, i));
    }
}

/* Unrolling makes the dtype a constant, so that each dtype gets a specialised loop. */
ALWAYS_INLINE void convert_any(void *out, const void *x, size_t count, DType dtype, bool storing) {
    UNROLL for (DType each = 0; each < DTYPE_COUNT; each++) {
        if (dtype == each)
            convert(out, x, count, each, storing);
    }
}

void KERNEL(load)(void *out, const void *x, DType from, size_t count) {
    convert_any(out, x, count, from, false);
}

void KERNEL(store)(void *out, DType to, const void *x, size_t count) {
    convert_any(out, x, count, to, true);
}
