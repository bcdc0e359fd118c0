/* block.h: parts of a matrix, and the product that every factorisation is blocked over.
 *
 * Nothing in this folder allocates or fails, so each function can be a piece of pool work. When it
 * is not one, it shares its own work among the cores. */
#ifndef TWILL_CPU_LINALG_BLOCK_H
#define TWILL_CPU_LINALG_BLOCK_H

#include "base/memory.h"
#include "base/pool.h"
#include "cpu/range.h"
#include "kernel/factor.h"

static inline Block block_packed(void *data, DType real, size_t rows, size_t columns) {
    return (Block){.data = data, .step = columns, .rows = rows, .columns = columns, .real = real};
}

static inline void *block_at(Block x, size_t i, size_t j) {
    return element_address(x.data, x.real, i * x.step + j);
}

static inline Block block_part(Block x, size_t i, size_t j, size_t rows, size_t columns) {
    return (Block){.data = block_at(x, i, j),
                   .step = x.step,
                   .rows = rows,
                   .columns = columns,
                   .real = x.real};
}

/* All from row i and column j on. */
static inline Block block_from(Block x, size_t i, size_t j) {
    return block_part(x, i, j, x.rows - i, x.columns - j);
}

static inline double block_get(Block x, size_t i, size_t j) {
    return x.real == F64 ? *(UnalignedF64 *)block_at(x, i, j) : *(UnalignedF32 *)block_at(x, i, j);
}

static inline void block_set(Block x, size_t i, size_t j, double value) {
    if (x.real == F64)
        *(double *)block_at(x, i, j) = value;
    else
        *(float *)block_at(x, i, j) = (float)value;
}

/* Where a recursion cuts n > PANEL in two: near the middle, at a whole number of panels. */
static inline size_t block_half(size_t n) {
    return round_up(n / 2, n >= 8 * PANEL ? 2 * PANEL : PANEL);
}

/* Memory that is handed out in order, from a run that the caller has made long enough. */
typedef struct {
    char *next;
} MatrixRoom;

static inline size_t room_bytes(size_t count, size_t size) {
    return round_up(count * size, CACHE_LINE);
}

static inline void *room_take(MatrixRoom *workspace, size_t count, size_t size) {
    void *taken = workspace->next;
    workspace->next += room_bytes(count, size);
    return taken;
}

static inline Block room_block(MatrixRoom *workspace, DType real, size_t rows, size_t columns) {
    return block_packed(room_take(workspace, rows * columns, dtype_size(real)), real, rows,
                        columns);
}

/* How many threads should share so many multiply-adds of a product. */
size_t block_sharers(size_t work);

/* As pool_for(), but direct for a small matrix, where even the call would show. */
ALWAYS_INLINE void block_for(RangeFn *fn, void *job, size_t count, size_t cost) {
    enum { SMALL_COST = 1 << 12 };
    if (count * cost < SMALL_COST)
        fn(job, 0, count);
    else
        pool_for(fn, job, count, cost);
}

/* `out` and x do not overlap. */
void block_copy(Block out, Block x);
void block_transpose(Block out, Block x);

void block_clear(Block out);
void block_fill(Block out, double value);
void block_identity(Block out);

/* Sets the upper triangle of `out`, and the tiles on its diagonal, to the mean of x and x'. */
Asymmetry block_symmetrize(Block out, Block x);

/* c -= a b, by one chain of fused multiply-adds that starts from each element of c. */
typedef struct {
    Block a, b, c;
    bool transposes_a;
    bool assigns;    /* c = a b instead, from +0 */
    bool descends;   /* the chain runs from the last k to the first */
    bool upper_only; /* what is below the diagonal of c may be left, or spoilt */
} BlockProduct;

void block_multiply(const BlockProduct *product);

#endif
