/* slices_test.c: the reductions of many slices against those of each alone, by their bits. */
#include <math.h>

#include "../harness/check.h"
#include "base/pool.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/reduce.h"
#include "ops/segment.h"

enum { LENGTH = 9000, SLICES = 600 };

/* Every scale, with stretches of one value, and a few NaNs, infinities and zeros near the start. */
static Array *awkward_series(DType dtype) {
    static const double odd_ones[] = {NAN, INFINITY, -INFINITY, -0.0, 0};
    Array *x = array_new(dtype, SHAPE(LENGTH));
    for (size_t i = 0; i < LENGTH; i++) {
        double value = ldexp(random_between(-1, 1), (int)random_below(20) - 10);
        if (i / 50 % 4 == 3)
            value = 0.1;
        else if (i < 100 && random_below(8) == 0)
            value = odd_ones[random_below(COUNT_OF(odd_ones))];
        element_set(array_write(x), dtype, i, value);
    }
    return x;
}

static Array *reduce_alone(SliceReduction reduction, Array *slice) {
    static Array *(*const reduce[])(Array *, Reduction) = {[SLICE_SUM] = tensor_sum,
                                                           [SLICE_MEAN] = tensor_mean,
                                                           [SLICE_MAX] = tensor_max,
                                                           [SLICE_MIN] = tensor_min,
                                                           [SLICE_PROD] = tensor_prod};
    Reduction whole = {.axes = 1};
    if (reduce[reduction])
        return reduce[reduction](slice, whole);
    Array *variance = tensor_var(slice, whole, 0);
    return reduction == SLICE_STD ? tensor_unary(MAP_SQRT, variance) : variance;
}

/* The slices slide, but for a few that are cut short. Some of them are compared. */
static void check_slices(Array *x, SliceReduction reduction, int32_t length) {
    size_t count = length > 1000 ? 120 : SLICES;
    Array *starts = array_new(I32, SHAPE((Dim)count)), *stops = array_like(starts, I32);
    int32_t *start = array_write(starts), *stop = array_write(stops);
    for (size_t i = 0; i < count; i++) {
        start[i] = (int32_t)i;
        stop[i] = start[i] + (i % 200 < 5 ? 1 + (int32_t)random_below(length) : length);
    }
    Array *results = tensor_reduce_slices(x, starts, stops, reduction);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i += 1 + random_below(12)) {
        Mark mark = temporaries_mark();
        Array *alone = reduce_alone(reduction, tensor_slice(x, 0, start[i], stop[i]));
        wrong += !same_bits(array_get(results, i), array_get(alone, 0));
        temporaries_cut(mark);
    }
    CHECK(wrong == 0, "%zu of reduction %d over %d %s are wrong on %s", wrong, (int)reduction,
          length, dtype_name(x->dtype), kernel_isa());
}

static void test_slices(void) {
    static const int32_t lengths[] = {1, 2, 3, 16, 17, 20, 32, 45, 300, 4096, 8500};
    Array *series[] = {awkward_series(F32), awkward_series(F64)};
    for (size_t isa = 0; kernel_isa_available(isa); isa++) {
        kernel_pick_isa(kernel_isa_available(isa));
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            for (SliceReduction reduction = SLICE_SUM; reduction <= SLICE_PROD; reduction++) {
                pool_set_threads(1 + random_below(2));
                check_slices(series[random_below(2)], reduction, lengths[i]);
            }
    }
}

int main(void) {
    RUN(test_slices);
    return check_summary();
}
