/* product_stagger.c: GEMV for a large B with long rows, which is bound by memory bandwidth.
 *
 * Each lane takes its own run of consecutive rows, so that it reads one long stream. With the lanes
 * in step, rows that lie a power of two apart would conflict in one cache set and one memory bank.
 * So the depth is cut into units, and each lane runs one unit behind the lane before it:
 *
 *     lane 0   | row 0 . . . . . | row 1 . . . . . |
 *     lane 1     | row 2 . . . . . | row 3 . . . . . |
 *     lane 2       | row 4 . . . . . | row 5 . . . . . |
 *
 * A lane with no row to work on reads row 0 as a dummy, and its sum is dropped. */
#include "base/memory.h"
#include "kernel/kernel.h"
#include "kernel/loops/product_dot.h"

enum { LONG_UNIT = 2 * DOT_UNIT, BYTES_AHEAD = 5 * CACHE_LINE };

/* A, packed so that one vector load gives each lane its own element. The first index is the place
 * within a unit. The second is the unit, counted from the last and wrapping round. */
typedef struct {
    Real at[LONG_UNIT][SUM_BLOCK / LONG_UNIT + LONE_LANES];
    size_t unit, units;
} StaggeredA;

typedef struct {
    const MatrixC *c;
    const UnpackedB *b;
    size_t rows_each;
    const char *row[LONE_LANES]; /* biased, so that index `clock` is the lane's next weight */
    size_t clock;                /* the terms that each lane has added, idle or not */
} StaggeredLanes;

static void pack_a(StaggeredA *packed, const Real *a, size_t depth) {
    size_t unit = depth >= LONE_LANES * LONG_UNIT ? LONG_UNIT : DOT_UNIT, units = depth / unit;
    packed->unit = unit;
    packed->units = units;
    for (size_t i = 0; i < units + LONE_LANES; i++) {
        size_t first = (units - 1 - (i < units ? i : i - units)) * unit;
        for (size_t place = 0; place < unit; place++)
            packed->at[place][i] = real_at(a, first + place);
    }
}

/* Moves one lane to its next row: stores the sum of its row of the last round, and starts the new
 * sum. */
ALWAYS_INLINE void turn_lane(StaggeredLanes *lanes, Vec *sum, size_t lane, size_t round) {
    const MatrixC *c = lanes->c;
    size_t next = lane * lanes->rows_each + round;
    Real *total = c->data, sums[LONE_LANES];
    Mask numbers = {0};
    UNROLL for (int i = 0; i < WIDTH; i++) {
        numbers[i] = i;
    }
    bool has_row = round < lanes->rows_each && next < c->columns;
    Vec start = vec_broadcast(has_row && c->resume ? total[next] : 0);
    UNROLL for (int v = 0; v < LONE_VECTORS; v++) {
        vec_store(sums + v * WIDTH, sum[v]);
        sum[v] = vec_select(numbers + v * WIDTH == (RealInt)lane, start, sum[v]);
    }
    if (round > 0 && next <= c->columns)
        total[next - 1] = sums[lane];

    const UnpackedB *b = lanes->b;
    const char *row = element_address(b->data, b->dtype, has_row ? next * b->row_step : 0);
    lanes->row[lane] = row - lanes->clock * dtype_size(b->dtype);
}

ALWAYS_INLINE void add_unit(StaggeredLanes *lanes, Vec *sum, const StaggeredA *packed, size_t first,
                            DType dtype) {
    size_t step = step_of(dtype), size = dtype_size(dtype);
    size_t line = CACHE_LINE / size;
    for (size_t place = 0; place < packed->unit; place += line, lanes->clock += line) {
        UNROLL for (size_t k = 0; k < line; k += step) {
            UNROLL for (size_t lane = k / step; lane < LONE_LANES; lane += line / step) {
                __builtin_prefetch(lanes->row[lane] + lanes->clock * size + BYTES_AHEAD);
            }
            UNROLL for (int v = 0; v < LONE_VECTORS; v++) {
                Vec words[WIDTH];
                load_words(words, lanes->row + v * WIDTH, lanes->clock + k, dtype);
                UNROLL for (size_t j = 0; j < step; j++) {
                    Vec factor = vec_load(&packed->at[place + k + j][first + v * WIDTH]);
                    sum[v] = vec_fma(factor, unpack(words, j, dtype), sum[v]);
                }
            }
        }
    }
}

ALWAYS_INLINE void add_rounds(const MatrixC *c, const StaggeredA *packed, const UnpackedB *b,
                              DType dtype) {
    StaggeredLanes lanes = {.c = c, .b = b, .rows_each = ceil_div(c->columns, LONE_LANES)};
    for (int lane = 0; lane < LONE_LANES; lane++)
        lanes.row[lane] = b->data;
    Vec sum[LONE_VECTORS] = {0};
    size_t units = packed->units;
    for (size_t round = 0; round <= lanes.rows_each; round++) {
        size_t end = round < lanes.rows_each ? units : LONE_LANES;
        for (size_t unit = 0; unit < end; unit++) {
            if (unit < LONE_LANES)
                turn_lane(&lanes, sum, unit, round);
            add_unit(&lanes, sum, packed, units - 1 - unit, dtype);
        }
    }
}

size_t KERNEL(dot_staggered)(const MatrixC *c, const Real *a, const UnpackedB *b) {
    _Alignas(CACHE_LINE) StaggeredA packed;
    pack_a(&packed, a, c->depth);
    if (b->dtype == F16)
        add_rounds(c, &packed, b, F16);
    else if (b->dtype == BF16)
        add_rounds(c, &packed, b, BF16);
    else if (b->dtype == F32 || REAL_BITS == 32)
        add_rounds(c, &packed, b, F32);
    else
        add_rounds(c, &packed, b, F64);
    return packed.units * packed.unit;
}
