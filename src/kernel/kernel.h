/* kernel.h: loops over raw memory, in the instruction set picked at start-up.
 *
 * A kernel takes pointers and counts, runs on the calling thread, accepts
 * unaligned data and cannot fail. It computes in one float type, its "real":
 * f32 or f64. Every instruction set gives the same bits, but for the sign and
 * payload of a NaN. docs/numerics.md gives the orders and the error bounds. */
#ifndef TWILL_KERNEL_KERNEL_H
#define TWILL_KERNEL_KERNEL_H

#include "kernel/element.h"

/* What an elementwise kernel computes from its operands a, b and c. */
typedef enum {
    MAP_NEG,
    MAP_ABS,
    MAP_SQUARE,
    MAP_SQRT,
    MAP_RELU,  /* a if it is positive or NaN, else +0 */
    MAP_SIGN,  /* -1, 0, 1 or NaN */
    MAP_ISNAN, /* 1 or 0 */
    MAP_FLOOR,
    MAP_CEIL,
    MAP_ROUND,  /* halves away from zero */
    MAP_AS_F16, /* the value that storing a in that dtype gives */
    MAP_AS_BF16,
    MAP_EXP,
    MAP_EXPM1,
    MAP_LOG,
    MAP_LOG1P,
    MAP_SIN,
    MAP_COS,
    MAP_TAN,
    MAP_TANH,
    MAP_SIGMOID,
    MAP_ERF,
    MAP_LGAMMA,

    MAP_ADD,
    MAP_SUB,
    MAP_MUL,
    MAP_DIV,
    MAP_MOD,      /* a - floor(a / b) * b, each step rounded */
    MAP_QUOTIENT, /* trunc(a / b) */
    MAP_POW,
    MAP_ATAN2,
    MAP_POLYGAMMA, /* derivative b + 1 of lgamma at a, for a whole b >= 0 */
    MAP_MAXIMUM,   /* NaN if either is; +0 beats -0 */
    MAP_MINIMUM,   /* NaN if either is; -0 beats +0 */
    MAP_GREATER,   /* the comparisons give 1 or 0 */
    MAP_GREATER_EQUAL,
    MAP_LESS,
    MAP_LESS_EQUAL,
    MAP_EQUAL,
    MAP_GATE,       /* a where b > 0, else +0 */
    MAP_SCALE,      /* +0 where a is zero, else a * b */
    MAP_SCALE_BOTH, /* +0 where a or b is zero, else a * b */

    MAP_WHERE, /* b where a is not zero, else c */
    MAP_CLIP,  /* minimum(maximum(a, b), c) */
    MAP_COUNT
} MapKind;

/* One operand of an elementwise kernel, read as rows. */
typedef struct {
    const void *data;
    size_t row_step; /* in elements; 0 reads the same row again */
    bool repeats;    /* broadcast: one element serves a whole row */
} Stream;

/* Writes rows * columns consecutive reals. out may alias an operand that has the same layout. */
typedef void MapKernel(void *out, const Stream *in, size_t rows, size_t columns);

/* Reduces each of `rows` consecutive rows to one real. */
typedef void RowKernel(void *out, const void *x, size_t rows, size_t columns);

/* A sum is cut into blocks. In a block, element i joins lane i % SUM_LANES, each
 * lane starting from +0, and the lanes are then added left to right. */
enum { SUM_BLOCK = 4096, SUM_LANES = 16 };

/* A scan gives y[0] = x[0]. Each later y[i] is the formula below, with y for y[i - 1]. */
typedef enum {
    SCAN_SUM,        /* y + x[i] */
    SCAN_PRODUCT,    /* y * x[i] */
    SCAN_RECURRENCE, /* y * a[i] + x[i], each step rounded */
    SCAN_GREATEST,   /* x[i] if it is greater or NaN, unless y is NaN; else y */
    SCAN_LEAST,
} ScanKind;

/* `count` runs that start `apart` elements from one another. Each has `length` elements, at least
 * one, that are `step` apart. */
typedef struct {
    size_t count, apart, length, step;
} Bundle;

typedef struct {
    MapKernel *const *map; /* by MapKind */

    /* Any dtype to reals, and reals to any dtype, rounding once as element_set does. */
    void (*load)(void *out, const void *x, DType from, size_t count);
    void (*store)(void *out, DType to, const void *x, size_t count);

    RowKernel *sum_rows; /* columns <= SUM_BLOCK */
    RowKernel *max_rows; /* columns >= 1; the fold of MAP_MAXIMUM */
    RowKernel *min_rows;

    /* out[j] = out[j] + x[0][j] + x[1][j] + ..., in that order. Rows are row_step apart. */
    void (*add_columns)(void *out, const void *x, size_t rows, size_t columns, size_t row_step);

    void (*scan)(ScanKind kind, void *out, const void *x, const void *a, Bundle runs);

    const struct ProductKernels *product; /* see product.h */
} Kernels;

/* real is F32 or F64. Keep the pointer for the length of an operation that packs data: the layout
 * of packed data differs between instruction sets, and another thread may pick another. */
const Kernels *kernels_for(DType real);

/* One f64 element, bit for bit as the kernel gives it. A unary kind ignores b. */
double map_number(MapKind kind, double a, double b);

/* The instruction sets that this processor runs, worst first, and then NULL. The last is
 * in use until another is picked. The names are portable, avx2, avx512 and neon. */
const char *kernel_isa_available(size_t index);
const char *kernel_isa(void);

/* Picks for the whole process, from any thread. Returns false, and changes nothing, if the name
 * is not among those available. */
bool kernel_pick_isa(const char *name);

#endif
