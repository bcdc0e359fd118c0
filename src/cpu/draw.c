/* draw.c: cuts a run of draws into ranges for the pool, and each range into tiles that are
 * converted while they are in cache. Integers come by multiplication, with no rejection. */
#include "cpu/draw.h"

#include <float.h>
#include <string.h>

#include "base/pool.h"
#include "kernel/kernel.h"

enum { TILE = 512, DRAW_COST = 4 };

typedef struct {
    void *out;
    DType dtype;
    RandomState from;
    DrawKind kind;      /* for reals */
    IntegerRange range; /* for integers */
} DrawJob;

static RandomState advanced(RandomState state, size_t count) {
    state.position += count;
    return state;
}

/* The bits of a float's significand, or of an integer's magnitude. */
static int precision_of(DType dtype) {
    if (dtype_class(dtype) != CLASS_FLOAT)
        return dtype == BOOL ? 1 : 8 * (int)dtype_size(dtype) - 1;
    if (dtype_is_real(dtype))
        return dtype == F64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    return dtype == F16 ? 11 : 8;
}

/* Reals */

double greatest_uniform(DType dtype) {
    return 1 - 1 / (double)(1ULL << precision_of(dtype));
}

void store_draws(void *out, DType dtype, DrawKind kind, double *draws, size_t count) {
    const Kernels *kernels = kernels_for(F64);
    if (kind == DRAW_UNIFORM && dtype != F64) {
        double greatest = greatest_uniform(dtype);
        Stream operands[] = {{.data = draws}, {.data = &greatest, .repeats = true}};
        kernels->map[MAP_MINIMUM](draws, operands, 1, count);
    }
    kernels->store(out, dtype, draws, count);
}

static void draw_real_range(void *data, size_t begin, size_t end) {
    const DrawJob *job = data;
    double tile[TILE];
    for (size_t i = begin, count; i < end; i += count) {
        RandomState from = advanced(job->from, i);
        count = min_size(TILE - from.position % 2, end - i); /* so the next starts on a block */
        void *out = element_address(job->out, job->dtype, i);
        draw_values(job->dtype == F64 ? out : tile, job->kind, &from, count);
        if (job->dtype != F64)
            store_draws(out, job->dtype, job->kind, tile, count);
    }
}

void draw_reals(Array *out, DrawKind kind, RandomState from) {
    DrawJob job = {.out = array_write(out), .dtype = out->dtype, .from = from, .kind = kind};
    pool_for(draw_real_range, &job, out->count, DRAW_COST);
}

/* Integers */

/* A 128-bit fraction: the whole block whose number is the draw's position. */
typedef struct {
    uint64_t high, low;
} WideFraction;

static void draw_fractions(WideFraction *out, RandomState from, size_t count) {
    from.position *= 2;
    draw_values(out, DRAW_WORD, &from, 2 * count);
}

/* floor(fraction * limit). No result is likelier than another by more than one part in 2^64. */
static uint64_t scaled_below(WideFraction fraction, uint64_t limit) {
    __uint128_t carry = (__uint128_t)fraction.low * limit >> 64;
    return (uint64_t)(((__uint128_t)fraction.high * limit + carry) >> 64);
}

bool dtype_holds_range(DType dtype, IntegerRange range) {
    __int128_t bound = (__int128_t)1 << precision_of(dtype);
    __int128_t least = dtype == BOOL ? 0 : -bound;
    __int128_t greatest = dtype_class(dtype) == CLASS_FLOAT ? bound : bound - 1;
    return range.low >= least && range.high - 1 <= greatest;
}

static void store_integers(void *out, DType dtype, const int64_t *integers, size_t count) {
    if (dtype == I64) {
        memcpy(out, integers, count * sizeof *integers);
        return;
    }
    double reals[TILE];
    for (size_t i = 0; i < count; i++)
        reals[i] = (double)integers[i];
    kernels_for(F64)->store(out, dtype, reals, count);
}

static void draw_integer_range(void *data, size_t begin, size_t end) {
    const DrawJob *job = data;
    uint64_t low = (uint64_t)job->range.low, span = (uint64_t)job->range.high - low;
    WideFraction fractions[TILE];
    int64_t integers[TILE];
    for (size_t start = begin; start < end; start += TILE) {
        size_t count = min_size(TILE, end - start);
        draw_fractions(fractions, advanced(job->from, start), count);
        for (size_t i = 0; i < count; i++)
            integers[i] = (int64_t)(low + scaled_below(fractions[i], span));
        store_integers(element_address(job->out, job->dtype, start), job->dtype, integers, count);
    }
}

void draw_integers(Array *out, IntegerRange range, RandomState from) {
    DrawJob job = {.out = array_write(out), .dtype = out->dtype, .from = from, .range = range};
    pool_for(draw_integer_range, &job, out->count, 2 * DRAW_COST);
}

/* The inside-out Fisher-Yates shuffle. */
static void shuffle(int32_t *order, size_t count, RandomState from) {
    WideFraction fractions[TILE];
    for (size_t start = 0; start < count; start += TILE) {
        size_t end = min_size(start + TILE, count);
        draw_fractions(fractions, advanced(from, start), end - start);
        for (size_t i = start; i < end; i++) {
            size_t j = scaled_below(fractions[i - start], i + 1);
            order[i] = j < i ? order[j] : 0;
            order[j] = (int32_t)i;
        }
    }
}

void draw_permutation(Array *out, RandomState from) {
    shuffle(array_write(out), out->count, from);
}

/* Many streams */

typedef struct {
    DrawJob first; /* of the first run, but for its seed */
    const int64_t *seeds;
    size_t streams, length;
} StreamsJob;

static void draw_runs(void *data, size_t begin, size_t end) {
    const StreamsJob *job = data;
    DrawJob run = job->first;
    for (size_t i = begin; i < end; i++) {
        run.out = element_address(job->first.out, run.dtype, i * job->length);
        run.from.seed = (uint64_t)job->seeds[i / job->streams];
        run.from.stream = i % job->streams;
        if (run.kind != DRAW_WORD)
            draw_real_range(&run, 0, job->length);
        else if (run.range.low < run.range.high)
            draw_integer_range(&run, 0, job->length);
        else
            shuffle(run.out, job->length, run.from);
    }
}

void draw_streams(Array *out, Distribution distribution, const Array *seeds, size_t streams,
                  uint64_t position) {
    if (out->count == 0)
        return;
    size_t runs = seeds->count * streams;
    StreamsJob job = {.first = {.out = array_write(out),
                                .dtype = out->dtype,
                                .from.position = position,
                                .kind = distribution.kind,
                                .range = distribution.range},
                      .seeds = array_read(seeds),
                      .streams = streams,
                      .length = out->count / runs};
    pool_for(draw_runs, &job, runs, DRAW_COST * (job.length + LOOKAHEAD));
}
