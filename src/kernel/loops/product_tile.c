/* product_tile.c: the macro-kernel and the micro-kernels of GEMM, as BLIS names them.
 *
 * A micro-kernel holds a tile of C in registers. At each depth it adds a rank-1 update: a column of
 * A, broadcast, times a row of B. There is a micro-kernel for every size of tile up to the largest,
 * so the edges of C waste only lanes. Its loop over the depth has three paths:
 *
 *   partial   B is not padded and its last vector is short: a masked load
 *   unrolled  the commonest tiles, with a packed B and an A that is consecutive or indirect
 *   general   all else */
#include "base/memory.h"
#include "kernel/loops/product_parts.h"

enum {
    MOST_ROWS = 6,
    WIDEST_ROWS = TILE_SUMS / TILE_VECTORS, /* of a tile that is a panel wide */

    /* A lone row needs this many sums in flight to hide the latency of a multiply-add. */
    ROW_VECTORS = 2 * TILE_VECTORS,
};

/* The portable multiply-add is a call, and unrolling would only slow the build. */
#ifdef ISA_PORTABLE
enum { IS_TUNED = false };
#else
enum { IS_TUNED = true };
#endif

/* One row of tiles of C, which one micro-kernel crosses. */
typedef struct {
    const MatrixC *c;
    const MatrixA *a;
    const PackedB *b;
    size_t row;
    size_t begin, end; /* columns */
} Strip;

typedef enum { A_STRIDED, A_INDIRECT, A_PAIRED } FormOfA;

/* The functions below take rows, vectors and form as constants. */

ALWAYS_INLINE Vec add_term(const Real *a, Vec b, Vec sum, UNUSED FormOfA form) {
#ifdef HAS_PAIR_PRODUCT
    if (form == A_PAIRED)
        return add_pair_products(a, b, sum);
#endif
    return vec_fma(vec_broadcast(real_at(a, 0)), b, sum);
}

ALWAYS_INLINE void add_terms(Vec sum[][ROW_VECTORS], const Real *const *a_row, size_t at,
                             const Real *b, size_t panel_step, size_t last_lanes, int rows,
                             int vectors, FormOfA form) {
    Vec right[ROW_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        const Real *x = b + v / TILE_VECTORS * panel_step + v % TILE_VECTORS * WIDTH;
        right[v] = load_up_to(x, v == vectors - 1 ? last_lanes : WIDTH);
    }
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            sum[i][v] = add_term(a_row[i] + at, right[v], sum[i][v], form);
        }
#ifdef ISA_NEON
        __asm__ volatile(""); /* or GCC loads all the rows at once, and runs out of registers */
#endif
    }
}

/* The micro-kernel's loop over the depth. The tiles that do most of the work have an unrolled loop
 * for a packed B, with few instructions beside the multiply-adds. */
ALWAYS_INLINE void add_depths(Vec sum[][ROW_VECTORS], const Real *const *a_row, const Real *b,
                              const Strip *strip, size_t last_lanes, int rows, int vectors,
                              FormOfA form) {
    bool indirect = form == A_INDIRECT;
    size_t depth = strip->c->depth, a_step = strip->a->depth_step, b_step = strip->b->depth_step;
    size_t panel_step = strip->b->panel_step;
    const size_t *depth_at = strip->a->depth_at;
    bool is_usual =
        vectors == TILE_VECTORS ? rows == WIDEST_ROWS : rows == MOST_ROWS && vectors < 3;
    if (form == A_STRIDED && !strip->b->padded && last_lanes < WIDTH) {
        for (size_t k = 0; k < depth; k++, b += b_step)
            add_terms(sum, a_row, k * a_step, b, panel_step, last_lanes, rows, vectors, form);
    } else if (IS_TUNED && is_usual && b_step == PANEL_WIDTH && (indirect || a_step == 1)) {
#pragma GCC unroll 8
        for (size_t k = 0; k < depth; k++, b += PANEL_WIDTH)
            add_terms(sum, a_row, indirect ? depth_at[k] : k, b, 0, WIDTH, rows, vectors, form);
    } else {
        for (size_t k = 0; k < depth; k++, b += b_step)
            add_terms(sum, a_row, indirect ? depth_at[k] : k * a_step, b, panel_step, WIDTH, rows,
                      vectors, form);
    }
}

/* Only the last vector of a row may have fewer than WIDTH lanes. */
ALWAYS_INLINE void load_tile(Vec sum[][ROW_VECTORS], const Real *c, size_t step, size_t last_lanes,
                             int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++, c += step) {
        UNROLL for (int v = 0; v < vectors; v++) {
            sum[i][v] = load_up_to(c + v * WIDTH, v == vectors - 1 ? last_lanes : WIDTH);
        }
    }
}

ALWAYS_INLINE void store_tile(Vec sum[][ROW_VECTORS], Real *c, size_t step, size_t last_lanes,
                              int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++, c += step) {
        UNROLL for (int v = 0; v < vectors; v++) {
            store_up_to(c + v * WIDTH, sum[i][v], v == vectors - 1 ? last_lanes : WIDTH);
        }
    }
}

/* Prefetches the tile of C below this one, which is often not in any cache. */
ALWAYS_INLINE void prefetch_below(const Real *c, size_t step, int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int v = 0; v < vectors; v += CACHE_LINE / VECTOR_BYTES) {
            __builtin_prefetch(c + (rows + i) * step + v * WIDTH, 0, 2);
        }
    }
}

ALWAYS_INLINE void multiply_tiles(const Strip *strip, int rows, int vectors, FormOfA form) {
    const MatrixA *a = strip->a;
    const Real *a_row[MOST_ROWS];
    UNROLL for (int i = 0; i < rows; i++) {
        size_t row = strip->row + i;
        a_row[i] =
            (const Real *)a->data + (form == A_INDIRECT ? a->row_at[row] : row * a->row_step);
    }
    Real *c = (Real *)strip->c->data + strip->row * strip->c->row_step + strip->begin;
    const Real *b =
        (const Real *)strip->b->data + strip->begin / PANEL_WIDTH * strip->b->panel_step;
    for (ptrdiff_t left = strip->end - strip->begin; left > 0; left -= vectors * WIDTH) {
        Vec sum[MOST_ROWS][ROW_VECTORS] = {0};
        size_t last_lanes = left - (vectors - 1) * WIDTH;
        if (strip->c->resume)
            load_tile(sum, c, strip->c->row_step, last_lanes, rows, vectors);
        if (strip->row + 2 * (size_t)rows <= strip->c->rows)
            prefetch_below(c, strip->c->row_step, rows, vectors);
        add_depths(sum, a_row, b, strip, last_lanes, rows, vectors, form);
        store_tile(sum, c, strip->c->row_step, last_lanes, rows, vectors);
        c += vectors * WIDTH;
        b += vectors / TILE_VECTORS * strip->b->panel_step;
    }
}

ALWAYS_INLINE void multiply_strip(const Strip *strip, int rows, int vectors) {
    if (strip->a->row_at)
        multiply_tiles(strip, rows, vectors, A_INDIRECT);
#ifdef HAS_PAIR_PRODUCT
    else if (strip->a->is_paired)
        multiply_tiles(strip, rows, vectors, A_PAIRED);
#endif
    else
        multiply_tiles(strip, rows, vectors, A_STRIDED);
}

typedef void MicroKernel(const Strip *strip);

/* One function for each size of tile, so that each gets a register allocation of its own. */
#define DEFINE_STRIP(rows, vectors)                                                                \
    static void strip_##rows##x##vectors(const Strip *strip) {                                     \
        multiply_strip(strip, rows, vectors);                                                      \
    }
#define LIST_STRIP(rows, vectors) [(rows)-1][(vectors)-1] = strip_##rows##x##vectors,

#define UP_TO_4(DO, v) DO(1, v) DO(2, v) DO(3, v) DO(4, v)
#define UP_TO_6(DO, v) UP_TO_4(DO, v) DO(5, v) DO(6, v)
#if VECTOR_REGISTERS == 32
#define EACH_TILE(DO) UP_TO_6(DO, 1) UP_TO_6(DO, 2) UP_TO_6(DO, 3) UP_TO_6(DO, 4)
#define EACH_LONE_ROW(DO) DO(1, 5) DO(1, 6) DO(1, 7) DO(1, 8)
#else
#define EACH_TILE(DO) UP_TO_6(DO, 1) UP_TO_6(DO, 2) UP_TO_4(DO, 3)
#define EACH_LONE_ROW(DO) DO(1, 4) DO(1, 5) DO(1, 6)
#endif

EACH_TILE(DEFINE_STRIP)
EACH_LONE_ROW(DEFINE_STRIP)

static MicroKernel *const micro_kernels[MOST_ROWS][ROW_VECTORS] = {EACH_TILE(LIST_STRIP)
                                                                       EACH_LONE_ROW(LIST_STRIP)};

/* Covers the strip's columns down to row `end`. The last two strips split their rows evenly, since
 * a thin strip has too few accumulators to hide the latency of a multiply-add. */
ALWAYS_INLINE void multiply_strips(Strip strip, size_t end, size_t height, size_t vectors) {
    while (strip.begin < strip.end && strip.row < end) {
        size_t left = end - strip.row;
        size_t rows = left <= height ? left : min_size(ceil_div(left, 2), height);
        micro_kernels[rows - 1][vectors - 1](&strip);
        strip.row += rows;
    }
}

/* Each pass over the depth waits on the latency of a multiply-add, so a lone row takes the fewest.
 */
static void multiply_lone_row(const MatrixC *c, const MatrixA *a, const PackedB *b) {
    Strip strip = {.c = c, .a = a, .b = b};
    size_t columns = c->columns, vectors = ceil_div(columns, WIDTH);
    strip.end = min_size(vectors / ROW_VECTORS * ROW_VECTORS * WIDTH, columns);
    if (strip.end > 0)
        micro_kernels[0][ROW_VECTORS - 1](&strip);
    strip.begin = strip.end;
    strip.end = columns;
    if (strip.begin < strip.end)
        micro_kernels[0][vectors % ROW_VECTORS - 1](&strip);
}

/* The macro-kernel. The widest tiles cover the whole panels, and a narrower and taller tile covers
 * the remaining columns. */
void KERNEL(multiply)(const MatrixC *c, const MatrixA *a, const PackedB *b) {
    if (c->rows == 1) {
        multiply_lone_row(c, a, b);
        return;
    }
    size_t vectors = ceil_div(c->columns, WIDTH);
    size_t edge = min_size(vectors / TILE_VECTORS * PANEL_WIDTH, c->columns);
    for (size_t row = 0, end = 0; row < c->rows; row = end) {
        end = c->rows - row < 2 * TILE_ROWS ? c->rows : row + TILE_ROWS;
        multiply_strips((Strip){.c = c, .a = a, .b = b, .row = row, .begin = 0, .end = edge}, end,
                        WIDEST_ROWS, TILE_VECTORS);
        multiply_strips(
            (Strip){.c = c, .a = a, .b = b, .row = row, .begin = edge, .end = c->columns}, end,
            MOST_ROWS, vectors % TILE_VECTORS);
    }
}
