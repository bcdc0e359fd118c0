/* kernel.h: loops over raw memory, in the instruction set picked at start-up.
 *
 * A kernel takes pointers and counts, runs on the calling thread, accepts
 * unaligned data and cannot fail. It computes in one float type, its "real":
 * f32 or f64. Every instruction set gives the same bits, but for the sign and
 * payload of a NaN. docs/numerics.md gives the orders and the error bounds. */
#ifndef TWILL_KERNEL_KERNEL_H
#define TWILL_KERNEL_KERNEL_H

#include "kernel/element.h"
#include "kernel/scan_kind.h"

/* What an elementwise kernel computes. */
typedef enum {
#define PRIMITIVE(NAME, ...) MAP_##NAME,
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"
    MAP_COUNT
} MapKind;

static inline int map_arity(MapKind kind) {
    static const uint8_t arities[] = {
#define PRIMITIVE(NAME, name, arity, ...) [MAP_##NAME] = (arity),
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"
    };
    return arities[kind];
}

/* EXPANDED(macro, UNGROUP group) makes the members of a row's group the arguments of a macro. */
#define UNGROUP(...) __VA_ARGS__
#define EXPANDED(macro, ...) macro(__VA_ARGS__)

/* One operand of an elementwise kernel, read as rows. */
typedef struct {
    const void *data;
    size_t row_step; /* in elements; 0 reads the same row again */
    bool repeats;    /* broadcast: one element serves a whole row */
} Stream;

/* Writes rows * columns consecutive reals. out may alias an operand that has the same layout. */
typedef void MapKernel(void *out, const Stream *in, size_t rows, size_t columns);

enum { SPREAD_OVERRUN = 64 };

/* Reduces each of `rows` consecutive rows to one real. */
typedef void RowKernel(void *out, const void *x, size_t rows, size_t columns);

/* A sum is cut into blocks. In a block, element i joins lane i % SUM_LANES, each
 * lane starting from +0, and the lanes are then added left to right. */
enum { SUM_BLOCK = 4096, SUM_LANES = 16 };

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

    /* Writes out an operand in full, and may spoil SPREAD_OVERRUN bytes after it. */
    void (*spread)(void *out, Stream in, size_t rows, size_t columns);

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
