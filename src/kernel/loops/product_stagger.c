/* The kernel for one row against the long rows of a large weight matrix, at the speed of memory.
 *
 * Each lane takes its own run of consecutive rows, so that it reads one long stream. Were the
 * lanes in step, rows that lie a power of two apart would all meet in one set of the cache and one
 * bank of memory. So the depth is cut into units, and each lane runs one unit behind the last:
 *
 *     lane 0   | row 0 . . . . . | row 1 . . . . . |
 *     lane 1     | row 2 . . . . . | row 3 . . . . . |
 *     lane 2       | row 4 . . . . . | row 5 . . . . . |
 *
 * A lane with no row to work on reads some other, and its sum is dropped. */
#include "base/memory.h"
#include "kernel/kernel.h"
#include "kernel/loops/product_dot.h"

enum { LONG_UNIT = 2 * DOT_UNIT, BYTES_AHEAD = 5 * CACHE_LINE };

/* a, by place within a unit and then by unit, the last first, and round again. So consecutive
 * reals are what consecutive lanes need. */
typedef struct {
    Real at[LONG_UNIT][SUM_BLOCK / LONG_UNIT + LONE_LANES];
    size_t unit, units;
} Factors;

typedef struct {
    const Chains *out;
    const Rows *b;
    size_t rows_each;
    const char *row[LONE_LANES]; /* as if each lane had read its row since the clock was 0 */
    size_t clock;                /* the terms that each lane has added, idle or not */
} Lanes;

static void arrange_factors(Factors *factors, const Real *a, size_t depth) {
    size_t unit = depth >= LONE_LANES * LONG_UNIT ? LONG_UNIT : DOT_UNIT, units = depth / unit;
    factors->unit = unit;
    factors->units = units;
    for (size_t i = 0; i < units + LONE_LANES; i++) {
        size_t first = (units - 1 - (i < units ? i : i - units)) * unit;
        for (size_t place = 0; place < unit; place++)
            factors->at[place][i] = real_at(a, first + place);
    }
}

/* Stores the sum of a lane's row in the round before, and starts on its row in this one. */
ALWAYS_INLINE void turn_lane(Lanes *lanes, Vec *sum, size_t lane, size_t round) {
    const Chains *out = lanes->out;
    size_t next = lane * lanes->rows_each + round;
    Real *total = out->data, sums[LONE_LANES];
    Mask numbers = {0};
    UNROLL for (int i = 0; i < WIDTH; i++) {
        numbers[i] = i;
    }
    bool has_row = round < lanes->rows_each && next < out->columns;
    Vec start = vec_broadcast(has_row && out->resume ? total[next] : 0);
    UNROLL for (int v = 0; v < LONE_VECTORS; v++) {
        vec_store(sums + v * WIDTH, sum[v]);
        sum[v] = vec_select(numbers + v * WIDTH == (RealInt)lane, start, sum[v]);
    }
    if (round > 0 && next <= out->columns)
        total[next - 1] = sums[lane];

    const Rows *b = lanes->b;
    const char *row = element_address(b->data, b->dtype, has_row ? next * b->row_step : 0);
    lanes->row[lane] = row - lanes->clock * dtype_size(b->dtype);
}

ALWAYS_INLINE void add_unit(Lanes *lanes, Vec *sum, const Factors *factors, size_t first,
                            DType dtype) {
    size_t step = step_of(dtype), size = dtype_size(dtype);
    size_t line = CACHE_LINE / size;
    for (size_t place = 0; place < factors->unit; place += line, lanes->clock += line) {
        UNROLL for (size_t k = 0; k < line; k += step) {
            UNROLL for (size_t lane = k / step; lane < LONE_LANES; lane += line / step) {
                __builtin_prefetch(lanes->row[lane] + lanes->clock * size + BYTES_AHEAD);
            }
            UNROLL for (int v = 0; v < LONE_VECTORS; v++) {
                Vec words[WIDTH];
                load_words(words, lanes->row + v * WIDTH, lanes->clock + k, dtype);
                UNROLL for (size_t j = 0; j < step; j++) {
                    Vec factor = vec_load(&factors->at[place + k + j][first + v * WIDTH]);
                    sum[v] = vec_fma(factor, unpack(words, j, dtype), sum[v]);
                }
            }
        }
    }
}

ALWAYS_INLINE void add_rounds(const Chains *out, const Factors *factors, const Rows *b,
                              DType dtype) {
    Lanes lanes = {out, b, .rows_each = ceil_div(out->columns, LONE_LANES)};
    for (int lane = 0; lane < LONE_LANES; lane++)
        lanes.row[lane] = b->data;
    Vec sum[LONE_VECTORS] = {0};
    size_t units = factors->units;
    for (size_t round = 0; round <= lanes.rows_each; round++) {
        size_t end = round < lanes.rows_each ? units : LONE_LANES;
        for (size_t unit = 0; unit < end; unit++) {
            if (unit < LONE_LANES)
                turn_lane(&lanes, sum, unit, round);
            add_unit(&lanes, sum, factors, units - 1 - unit, dtype);
        }
    }
}

size_t KERNEL(dot_staggered)(const Chains *out, const Real *a, const Rows *b) {
    _Alignas(CACHE_LINE) Factors factors;
    arrange_factors(&factors, a, out->depth);
    if (b->dtype == F16)
        add_rounds(out, &factors, b, F16);
    else if (b->dtype == BF16)
        add_rounds(out, &factors, b, BF16);
    else if (b->dtype == F32 || REAL_BITS == 32)
        add_rounds(out, &factors, b, F32);
    else
        add_rounds(out, &factors, b, F64);
    return factors.units * factors.unit;
}
