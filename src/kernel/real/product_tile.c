/* The kernel for products of many rows. It holds a tile of the result in registers, and at each
 * depth adds a column of a, broadcast, times a row of b.
 *
 * There is a tile of every size up to the largest, so the edges of a result waste only lanes. */
#include "base/memory.h"
#include "kernel/real/product_parts.h"

/* A lone row needs this many sums in flight to hide the latency of a multiply-add. */
enum { ROW_VECTORS = 8 };

typedef struct {
    const Chains *out;
    const Scalars *a;
    const Panels *b;
    size_t row;
    size_t begin, end; /* columns */
} Strip;

/* The functions below take rows, vectors and tabled as constants. */

ALWAYS_INLINE void add_terms(Vec sum[][ROW_VECTORS], const Real *const *a_row, size_t at,
                             const Real *b, size_t panel_step, int rows, int vectors) {
    Vec right[ROW_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        right[v] = vec_load(b + v / TILE_VECTORS * panel_step + v % TILE_VECTORS * WIDTH);
    }
    UNROLL for (int i = 0; i < rows; i++) {
        Vec left = vec_broadcast(real_at(a_row[i], at));
        UNROLL for (int v = 0; v < vectors; v++) {
            sum[i][v] = vec_fma(left, right[v], sum[i][v]);
        }
#ifdef ISA_NEON
        __asm__ volatile(""); /* or GCC loads all the rows at once, and runs out of registers */
#endif
    }
}

/* All the depths of one tile. The largest has a loop of its own for a packed b. */
ALWAYS_INLINE void add_depths(Vec sum[][ROW_VECTORS], const Real *const *a_row, const Real *b,
                              const Strip *strip, int rows, int vectors, bool tabled) {
    size_t depth = strip->out->depth, a_step = strip->a->depth_step, b_step = strip->b->depth_step;
    const size_t *depth_at = strip->a->depth_at;
    if (rows == TILE_ROWS && vectors == TILE_VECTORS && b_step == PANEL_WIDTH &&
        (tabled || a_step == 1)) {
#pragma GCC unroll 4
        for (size_t k = 0; k < depth; k++, b += PANEL_WIDTH)
            add_terms(sum, a_row, tabled ? depth_at[k] : k, b, 0, rows, vectors);
    } else {
        for (size_t k = 0; k < depth; k++, b += b_step)
            add_terms(sum, a_row, tabled ? depth_at[k] : k * a_step, b, strip->b->panel_step, rows,
                      vectors);
    }
}

/* Only the last vector of a row may have fewer than WIDTH lanes. */
ALWAYS_INLINE void load_tile(Vec sum[][ROW_VECTORS], const Real *out, size_t step,
                             size_t last_lanes, int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++, out += step) {
        UNROLL for (int v = 0; v < vectors; v++) {
            sum[i][v] = load_up_to(out + v * WIDTH, v == vectors - 1 ? last_lanes : WIDTH);
        }
    }
}

ALWAYS_INLINE void store_tile(Vec sum[][ROW_VECTORS], Real *out, size_t step, size_t last_lanes,
                              int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++, out += step) {
        UNROLL for (int v = 0; v < vectors; v++) {
            store_up_to(out + v * WIDTH, sum[i][v], v == vectors - 1 ? last_lanes : WIDTH);
        }
    }
}

/* The next strip's tile in these columns. It is often far out in memory. */
ALWAYS_INLINE void prefetch_below(const Real *out, size_t step, int rows, int vectors) {
    UNROLL for (int i = 0; i < rows; i++) {
        UNROLL for (int v = 0; v < vectors; v += CACHE_LINE / VECTOR_BYTES) {
            __builtin_prefetch(out + (rows + i) * step + v * WIDTH, 0, 2);
        }
    }
}

ALWAYS_INLINE void multiply_tiles(const Strip *strip, int rows, int vectors, bool tabled) {
    const Scalars *a = strip->a;
    const Real *a_row[TILE_ROWS];
    UNROLL for (int i = 0; i < rows; i++) {
        size_t row = strip->row + i;
        a_row[i] = (const Real *)a->data + (tabled ? a->row_at[row] : row * a->row_step);
    }
    Real *out = (Real *)strip->out->data + strip->row * strip->out->row_step + strip->begin;
    const Real *b =
        (const Real *)strip->b->data + strip->begin / PANEL_WIDTH * strip->b->panel_step;
    for (ptrdiff_t left = strip->end - strip->begin; left > 0; left -= vectors * WIDTH) {
        Vec sum[TILE_ROWS][ROW_VECTORS] = {0};
        if (strip->out->resume)
            load_tile(sum, out, strip->out->row_step, left - (vectors - 1) * WIDTH, rows, vectors);
        if (strip->row + 2 * (size_t)rows <= strip->out->rows)
            prefetch_below(out, strip->out->row_step, rows, vectors);
        add_depths(sum, a_row, b, strip, rows, vectors, tabled);
        store_tile(sum, out, strip->out->row_step, left - (vectors - 1) * WIDTH, rows, vectors);
        out += vectors * WIDTH;
        b += vectors / TILE_VECTORS * strip->b->panel_step;
    }
}

typedef void StripFn(const Strip *strip);

/* A function for each size of tile, so that each has the registers to itself. */
#define DEFINE_STRIP(rows, vectors)                                                                \
    static void strip_##rows##x##vectors(const Strip *strip) {                                     \
        if (strip->a->row_at)                                                                      \
            multiply_tiles(strip, rows, vectors, true);                                            \
        else                                                                                       \
            multiply_tiles(strip, rows, vectors, false);                                           \
    }
#define LIST_STRIP(rows, vectors) [(rows)-1][(vectors)-1] = strip_##rows##x##vectors,

#define EACH_HEIGHT(DO, v) DO(1, v) DO(2, v) DO(3, v) DO(4, v) DO(5, v) DO(6, v)
#if VECTOR_REGISTERS == 32
#define EACH_TILE(DO) EACH_HEIGHT(DO, 1) EACH_HEIGHT(DO, 2) EACH_HEIGHT(DO, 3) EACH_HEIGHT(DO, 4)
#else
#define EACH_TILE(DO) EACH_HEIGHT(DO, 1) EACH_HEIGHT(DO, 2)
#endif

EACH_TILE(DEFINE_STRIP)
DEFINE_STRIP(1, 8)

static StripFn *const strips[TILE_ROWS][TILE_VECTORS] = {EACH_TILE(LIST_STRIP)};

/* Covers the columns with the widest tiles that they fill, and then with one narrower tile. */
static void multiply_rows(Strip *strip, size_t rows) {
    size_t columns = strip->out->columns, vectors = ceil_div(columns, WIDTH);
    strip->end = 0;
    if (rows == 1 && vectors >= ROW_VECTORS) {
        strip->begin = 0;
        strip->end = min_size(vectors / ROW_VECTORS * ROW_VECTORS * WIDTH, columns);
        strip_1x8(strip);
    }
    strip->begin = strip->end;
    strip->end = min_size(vectors / TILE_VECTORS * PANEL_WIDTH, columns);
    if (strip->begin < strip->end)
        strips[rows - 1][TILE_VECTORS - 1](strip);
    strip->begin = strip->end;
    strip->end = columns;
    if (strip->begin < strip->end)
        strips[rows - 1][vectors % TILE_VECTORS - 1](strip);
}

void KERNEL(multiply)(const Chains *out, const Scalars *a, const Panels *b) {
    Strip strip = {.out = out, .a = a, .b = b};
    while (strip.row < out->rows) {
        /* The last two strips share their rows, as a thin one would wait on its own sums. */
        size_t left = out->rows - strip.row;
        size_t rows = left <= TILE_ROWS ? left : min_size(ceil_div(left, 2), TILE_ROWS);
        multiply_rows(&strip, rows);
        strip.row += rows;
    }
}
