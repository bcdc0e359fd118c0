/* order_test.c: sorts, searches, extremes and max pooling against naive ones, on awkward values. */
#include <math.h>
#include <stdlib.h>

#include "../harness/check.h"
#include "base/pool.h"
#include "kernel/kernel.h"
#include "ops/products/convolution.h"
#include "ops/products/pooling.h"
#include "ops/sorted.h"
#include "ops/sorting.h"

typedef enum { EVEN, TIED, EVERY_SCALE, CLOSE, ASCENDING, ODD_ONES, IDS, SPREADS } Spread;

static double random_value(Spread spread, size_t i) {
    static const double odd_ones[] = {0, -0.0, INFINITY, -INFINITY, NAN, 5e-324, 1e308, -1e308};
    double even = random_between(-1, 1);
    switch (spread) {
    case TIED:
        return floor(even * 20);
    case EVERY_SCALE:
        return ldexp(even, (int)random_below(2000) - 1000);
    case CLOSE:
        return 1 + even * 1e-13;
    case ASCENDING:
        return floor((double)i / 3);
    case IDS:
        return floor(fabs(even) * 300) * (random_below(90000) ? 1 : 0.3);
    case ODD_ONES:
        return random_below(4) ? even : odd_ones[random_below(COUNT_OF(odd_ones))];
    default:
        return even;
    }
}

static Array *random_array(DType dtype, Shape shape, Spread spread) {
    Array *x = array_new(dtype, shape);
    for (size_t i = 0; i < x->count; i++)
        element_set(array_write(x), dtype, i, random_value(spread, i));
    return x;
}

typedef struct {
    double value;
    int direction;
    int32_t position;
} Item;

static int compare_items(const void *left, const void *right) {
    const Item *a = left, *b = right;
    int order = isnan(a->value) || isnan(b->value) ? !isnan(b->value) - !isnan(a->value)
                                                   : (a->value > b->value) - (a->value < b->value);
    return order ? order * a->direction : a->position - b->position;
}

static void check_sort(Array *x, Extreme first) {
    Item *items = scratch(x->count, sizeof *items);
    for (size_t i = 0; i < x->count; i++)
        items[i] = (Item){array_get(x, i), first == LEAST ? 1 : -1, (int32_t)i};
    qsort(items, x->count, sizeof *items, compare_items);

    const size_t counts[] = {x->count, 1 + random_below(x->count), min_size(x->count, 40)};
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        pool_set_threads(1 + 3 * random_below(3));
        Array *order = tensor_argsort(x, 0, first, (Dim)counts[c]);
        size_t i = 0;
        while (i < counts[c] && array_get(order, i) == items[i].position)
            i++;
        CHECK(i == counts[c], "the first %zu of %zu differ at %zu", counts[c], x->count, i);
    }
}

static void test_sorts(void) {
    static const Dim lengths[] = {1, 33, 700, 40000};
    for (Spread spread = 0; spread < SPREADS; spread++)
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            for (Extreme first = LEAST; first <= GREATEST; first++)
                check_sort(random_array(random_below(4) ? F64 : F32, SHAPE(lengths[i]), spread),
                           first);
}

static void check_searches(Array *sorted, Array *v, bool right) {
    Array *places = tensor_search_sorted(sorted, v, right);
    size_t wrong = 0;
    for (size_t i = 0; i < v->count; i++) {
        Item sought = {array_get(v, i), 1, right ? 1 : -1};
        size_t before = 0;
        for (size_t j = 0; j < sorted->count; j++)
            before += compare_items(&(Item){array_get(sorted, j), 1, 0}, &sought) < 0;
        wrong += array_get(places, i) != (double)before;
    }
    CHECK(wrong == 0, "%zu searches among %zu are wrong", wrong, sorted->count);
}

static Array *ascending(Array *x) {
    return tensor_at_positions(x, tensor_argsort(x, 0, LEAST, (Dim)x->count), 0);
}

static void test_searches(void) {
    for (int round = 0; round < 60; round++) {
        Spread spread = (Spread)random_below(SPREADS);
        Array *sorted = ascending(random_array(F64, SHAPE((Dim)random_below(200)), spread));
        Array *v = random_array(F64, SHAPE((Dim)random_below(200)), spread);
        check_searches(sorted, round % 2 ? ascending(v) : v, random_below(2));
    }
}

/* The first NaN, or else the first maximum, of a rectangle of a plane. */
static size_t naive_maximum(const Array *x, size_t corner, size_t rows, size_t columns) {
    size_t best = corner, width = shape_from_end(x->shape, 1);
    for (size_t i = 0; i < rows * columns && !isnan(array_get(x, best)); i++) {
        size_t at = corner + i / columns * width + i % columns;
        if (!(array_get(x, at) <= array_get(x, best)))
            best = at;
    }
    return best;
}

static void check_maxima(Array *x, Dim side, Dim stride) {
    size_t height = x->shape.dim[1], width = x->shape.dim[2];
    Array *pooled = tensor_maxpool2d(x, side, stride, 0);
    size_t rows = pooled->shape.dim[1], columns = pooled->shape.dim[2], wrong = 0;
    for (size_t i = 0; i < pooled->count; i++) {
        size_t row = i / columns / rows * height + i / columns % rows * stride;
        size_t best = naive_maximum(x, row * width + i % columns * stride, side, side);
        wrong += !same_bits(array_get(pooled, i), array_get(x, best));
    }
    Array *found = tensor_find_extreme(x, 2, GREATEST);
    for (size_t row = 0; row < found->count; row++)
        wrong +=
            row * width + (size_t)array_get(found, row) != naive_maximum(x, row * width, 1, width);
    CHECK(wrong == 0, "%zu maxima of %s %s are wrong on %s", wrong, dtype_name(x->dtype),
          shape_text(x->shape), kernel_isa());
}

static void test_maxima(void) {
    for (int round = 0; round < 200; round++) {
        Dim side = 1 + (Dim)random_below(4), stride = 1 + (Dim)random_below(3);
        Dim height = side + (Dim)random_below(9), width = side + (Dim)random_below(40);
        DType dtype = (DType)random_below(DTYPE_COUNT);
        if (dtype == I64) /* its infinities would be beyond 2^53 */
            continue;
        Array *x = random_array(dtype, SHAPE(3, height, width), (Spread)random_below(SPREADS));
        for (size_t isa = 0; kernel_isa_available(isa); isa++) {
            kernel_pick_isa(kernel_isa_available(isa));
            check_maxima(x, side, stride);
        }
    }
}

int main(void) {
    RUN(test_sorts);
    RUN(test_searches);
    RUN(test_maxima);
    return check_summary();
}
