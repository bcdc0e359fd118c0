/* dtype_table.h: the dtypes, one row each. The order of the rows, and so of DType, means nothing.
 *
 * A new dtype takes a row here, a line of promotion in tensor/dtype.c, and its load and store: a
 * case in each switch over DType, which the compiler asks for. */
#ifndef TWILL_KERNEL_DTYPE_TABLE_H
#define TWILL_KERNEL_DTYPE_TABLE_H

#include "base/common.h"

typedef enum { CLASS_BOOL, CLASS_INTEGER, CLASS_FLOAT } DTypeClass;

/* An f64 tensor has a tag of its own in a saved file, and no dtype byte. */
enum { NO_SAVED_CODE = -1 };

/* The columns:
 *
 *   size         of an element, in bytes
 *   real         the compute type, F32 or F64, which is also the dtype of derivatives. Results that
 *                are i64 are computed apart, by cpu/integer.h.
 *   sum          the accumulator: the dtype in which sums and products are taken
 *   saved        the dtype byte of twill's own format, counted from 0 with no gaps
 *   npy, safe    the type's name in npy and safetensors files, or NULL if the format lacks it */
/* clang-format off */
#define DTYPE_TABLE(ROW)                                                           \
    /*  dtype name    size class          real sum  saved          npy   safe */   \
    ROW(BOOL, "bool", 1,   CLASS_BOOL,    F64, F64, 0,             "b1", "BOOL")   \
    ROW(I8,   "i8",   1,   CLASS_INTEGER, F64, I64, 1,             "i1", "I8")     \
    ROW(I32,  "i32",  4,   CLASS_INTEGER, F64, I64, 2,             "i4", "I32")    \
    ROW(I64,  "i64",  8,   CLASS_INTEGER, F64, I64, 6,             "i8", "I64")    \
    ROW(F16,  "f16",  2,   CLASS_FLOAT,   F32, F32, 3,             "f2", "F16")    \
    ROW(BF16, "bf16", 2,   CLASS_FLOAT,   F32, F32, 4,             NULL, "BF16")   \
    ROW(F32,  "f32",  4,   CLASS_FLOAT,   F32, F32, 5,             "f4", "F32")    \
    ROW(F64,  "f64",  8,   CLASS_FLOAT,   F64, F64, NO_SAVED_CODE, "f8", "F64")
/* clang-format on */

#define DTYPE_ENUMERATOR(DTYPE, ...) DTYPE,
typedef enum { DTYPE_TABLE(DTYPE_ENUMERATOR) } DType;

/* The columns that hot code reads. They are in a header so that a constant dtype folds away, and
 * take four bytes a row so that any other dtype costs one indexed load. */
typedef struct {
    uint8_t size, class, real, accumulator;
} DTypeTraits;

#define DTYPE_TRAITS(DTYPE, NAME, SIZE, CLASS, REAL, SUM, ...)                                     \
    [DTYPE] = {.size = (SIZE), .class = (CLASS), .real = (REAL), .accumulator = (SUM)},
static const DTypeTraits dtype_traits[] = {DTYPE_TABLE(DTYPE_TRAITS)};

/* It is no member of DType, so that a switch can name every member and need no default. */
#define DTYPE_COUNT ((int)COUNT_OF(dtype_traits))

ALWAYS_INLINE size_t dtype_size(DType dtype) {
    return dtype_traits[dtype].size;
}

static inline DTypeClass dtype_class(DType dtype) {
    return dtype_traits[dtype].class;
}

static inline DType dtype_real(DType dtype) {
    return dtype_traits[dtype].real;
}

static inline DType dtype_accumulator(DType dtype) {
    return dtype_traits[dtype].accumulator;
}

/* Whether kernels compute in the dtype itself, with no conversion. */
static inline bool dtype_is_real(DType dtype) {
    return dtype == F32 || dtype == F64;
}

#endif
