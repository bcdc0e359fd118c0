#include "cpu/fourier_plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/object.h"
#include "base/runtime.h"
#include "cpu/range.h"
#include "kernel/kernel.h"

enum { TILE = 256, LARGEST_KEPT = 64 << 20 };

/* Fours come first, then any two, and then the odd primes, ascending. 0 if there is none. */
static size_t next_radix(size_t length) {
    if (length % 4 == 0)
        return 4;
    for (size_t radix = 2; radix <= MAX_RADIX; radix++)
        if (length % radix == 0)
            return radix;
    return 0;
}

bool is_smooth_length(size_t length) {
    for (size_t radix; length > 1 && (radix = next_radix(length));)
        length /= radix;
    return length == 1;
}

/* Roots of unity */

/* An angle as whole quarter turns, and a rest of at most an eighth either way. */
typedef struct {
    unsigned quarters;
    double rest;
} ReducedAngle;

static ReducedAngle reduced_angle(uint64_t turn, uint64_t whole) {
    uint64_t quarters = (8 * turn + whole) / (2 * whole);
    int64_t rest = (int64_t)(4 * turn) - (int64_t)(quarters * whole);
    return (ReducedAngle){.quarters = quarters % 4, .rest = (double)rest / (double)whole * M_PI_2};
}

static void roots_of_tile(SplitRows out, DType real, const uint64_t *turns, Range tile,
                          uint64_t whole) {
    const Kernels *kernels = kernels_for(F64);
    double rests[TILE], cosines[TILE], sines[TILE];
    unsigned quarters[TILE];
    for (size_t i = 0; i < tile.count; i++) {
        ReducedAngle angle = reduced_angle(turns[tile.begin + i], whole);
        rests[i] = angle.rest;
        quarters[i] = angle.quarters;
    }
    kernels->map[MAP_COS](cosines, &(Stream){.data = rests}, 1, tile.count);
    kernels->map[MAP_SIN](sines, &(Stream){.data = rests}, 1, tile.count);
    for (size_t i = 0; i < tile.count; i++) {
        double turned[] = {cosines[i], 0 - sines[i], 0 - cosines[i], sines[i]};
        cosines[i] = turned[quarters[i]];
        sines[i] = turned[(quarters[i] + 1) % 4];
    }
    kernels->store(element_address(out.re, real, tile.begin), real, cosines, tile.count);
    kernels->store(element_address(out.im, real, tile.begin), real, sines, tile.count);
}

void unit_roots(SplitRows out, DType real, const uint64_t *turns, size_t count, uint64_t whole) {
    for (size_t begin = 0; begin < count; begin += TILE)
        roots_of_tile(out, real, turns, range_from(begin, TILE, count), whole);
}

/* Plans */

/* Takes a table from *next, whose row k - 1 holds the k-th powers of the first `step` roots. */
static SplitRows power_table(char **next, DType real, size_t rows, size_t step, size_t whole) {
    size_t count = rows * step, bytes = count * dtype_size(real);
    SplitRows table = {.re = *next, .im = *next + bytes, .step = step};
    *next += 2 * bytes;
    uint64_t turns[TILE];
    for (size_t begin = 0; begin < count; begin += TILE) {
        Range tile = range_from(begin, TILE, count);
        for (size_t i = 0; i < tile.count; i++)
            turns[i] = ((begin + i) / step + 1) * ((begin + i) % step);
        SplitRows part = {.re = element_address(table.re, real, begin),
                          .im = element_address(table.im, real, begin)};
        unit_roots(part, real, turns, tile.count, whole);
    }
    return table;
}

static void fill_plan(FourierPlan *plan, size_t length, DType real) {
    char *next = (char *)(plan + 1);
    plan->length = length;
    plan->real = real;
    plan->pass_count = 0;
    for (size_t left = length; left > 1;) {
        size_t radix = next_radix(left);
        FourierPass *pass = &plan->passes[plan->pass_count++];
        *pass = (FourierPass){.radix = radix, .parts = left / radix, .stride = 1, .width = 1};
        pass->roots = power_table(&next, real, 1, radix, radix);
        if (pass->parts > 1)
            pass->twiddles = power_table(&next, real, radix - 1, pass->parts, left);
        left = pass->parts;
    }
}

/* The plans that are kept lie outside the heap, whose blocks all belong to some value. */
const FourierPlan *fourier_plan(size_t length, DType real) {
    FourierPlan **kept = runtime()->fourier_plans;
    for (size_t i = 0; i < KEPT_FOURIER_PLANS; i++)
        if (kept[i] && kept[i]->length == length && kept[i]->real == real)
            return kept[i];
    size_t bytes = sizeof(FourierPlan) + 2 * (length + MAX_PASSES * MAX_RADIX) * dtype_size(real);
    FourierPlan *plan = bytes > LARGEST_KEPT ? scratch(bytes, 1) : malloc(bytes);
    if (!plan)
        fail("out of memory");
    fill_plan(plan, length, real);
    if (bytes <= LARGEST_KEPT) {
        free(kept[KEPT_FOURIER_PLANS - 1]);
        for (size_t i = KEPT_FOURIER_PLANS - 1; i > 0; i--)
            kept[i] = kept[i - 1];
        kept[0] = plan;
    }
    return plan;
}
