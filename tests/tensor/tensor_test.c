/* tensor_test.c: the threaded loops over arrays against naive ones, and the shape rules. */
#include <math.h>

#include "../harness/check.h"
#include "base/pool.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/products/convolution.h"
#include "ops/products/einsum.h"
#include "ops/products/matmul.h"
#include "ops/products/pooling.h"
#include "ops/scan.h"
#include "ops/softmax.h"
#include "ops/sorting.h"

enum { ROUNDS = 24 };

static Array *random_array(DType dtype, Shape shape) {
    Array *x = array_new(dtype, shape);
    for (size_t i = 0; i < x->count; i++)
        element_set(array_write(x), dtype, i, random_between(-9, 9));
    return x;
}

/* Three axes. One is long enough to be cut into blocks and shared out, and the others may be 1. */
static Shape random_shape(void) {
    Dim *dim = shape_room(3);
    for (int i = 0; i < 3; i++)
        dim[i] = 1 + (Dim)random_below(5);
    dim[random_below(3)] = 1 + (Dim)random_below(9000);
    return (Shape){dim, 3};
}

/* Where element i of a shape lies in an array that is broadcast to it. */
static size_t broadcast_index(size_t i, Shape shape, const Array *x) {
    size_t index = 0, stride = 1;
    for (int back = 1; back <= shape.rank; back++) {
        size_t own = shape_from_end(x->shape, back);
        index += i % shape_from_end(shape, back) % own * stride;
        stride *= own;
        i /= shape_from_end(shape, back);
    }
    return index;
}

static size_t run_element(Runs runs, size_t run, size_t i) {
    return (run / runs.inner * runs.length + i) * runs.inner + run % runs.inner;
}

typedef struct {
    Array *a, *b;
    int axis;
    Array *expected;
} Problem;

static void check_everywhere(const char *name, Array *(*compute)(const Problem *),
                             Problem problem) {
    static const size_t threads[] = {1, 2, 7};
    const Array *expected = problem.expected;
    for (size_t isa = 0; kernel_isa_available(isa); isa++) {
        kernel_pick_isa(kernel_isa_available(isa));
        for (size_t t = 0; t < COUNT_OF(threads); t++) {
            pool_set_threads(threads[t]);
            const Array *got = compute(&problem);
            size_t i = 0;
            while (i < min_size(got->count, expected->count) &&
                   same_bits(array_get(got, i), array_get(expected, i)))
                i++;
            CHECK(i == expected->count && got->dtype == expected->dtype &&
                      shape_equal(got->shape, expected->shape),
                  "%s of %s %s, %s, %zu threads: element %zu differs", name,
                  dtype_name(problem.a->dtype), shape_text(problem.a->shape), kernel_isa(),
                  threads[t], i);
        }
    }
}

static Array *subtract(const Problem *problem) {
    return tensor_sub(problem->a, problem->b);
}

static Array *random_operand(Shape shape) {
    for (int axis = 0; axis < shape.rank; axis++)
        if (random_below(3) == 0)
            shape = shape_with(shape, axis, 1);
    return random_array((DType)random_below(DTYPE_COUNT), shape);
}

static void test_broadcasting_in_every_dtype(void) {
    for (int round = 0; round < 3 * ROUNDS; round++) {
        Shape shape = random_shape();
        Array *a = random_operand(shape), *b = random_operand(shape);
        shape_broadcast(a->shape, b->shape, &shape);
        Array *expected = array_new(dtype_arithmetic(a->dtype, b->dtype), shape);
        for (size_t i = 0; i < expected->count; i++)
            element_set(array_write(expected), expected->dtype, i,
                        array_get(a, broadcast_index(i, shape, a)) -
                            array_get(b, broadcast_index(i, shape, b)));
        check_everywhere("a - b", subtract, (Problem){a, b, .expected = expected});
    }
}

static double naive_sum(const Array *x, Runs runs, size_t run) {
    DType real = dtype_real(x->dtype);
    size_t lanes = runs.inner == 1 ? SUM_LANES : 1;
    double total = 0;
    for (size_t start = 0; start < runs.length; start += SUM_BLOCK) {
        double lane[SUM_LANES] = {0};
        for (size_t i = start; i < min_size(start + SUM_BLOCK, runs.length); i++)
            lane[i % lanes] =
                element_round(real, lane[i % lanes] + array_get(x, run_element(runs, run, i)));
        for (size_t i = 1; i < lanes; i++)
            lane[0] = element_round(real, lane[0] + lane[i]);
        total = element_round(real, total + lane[0]);
    }
    return total;
}

static double naive_max(const Array *x, Runs runs, size_t run) {
    double best = -INFINITY;
    for (size_t i = 0; i < runs.length; i++)
        best = fmax(best, array_get(x, run_element(runs, run, i)));
    return best;
}

static Problem reduction_problem(double (*naive)(const Array *, Runs, size_t)) {
    Array *x = random_array((DType[]){F16, BF16, F32, F64}[random_below(4)], random_shape());
    int axis = (int)random_below(3);
    Array *expected = array_new(x->dtype, shape_with(x->shape, axis, 1));
    for (size_t run = 0; run < expected->count; run++)
        element_set(array_write(expected), x->dtype, run,
                    naive(x, shape_runs(x->shape, axis), run));
    return (Problem){x, .axis = axis, .expected = expected};
}

static Array *sum_along(const Problem *problem) {
    return tensor_sum(problem->a, keeping_axis(problem->axis));
}

static Array *max_along(const Problem *problem) {
    return tensor_max(problem->a, keeping_axis(problem->axis));
}

static void test_reductions_keep_their_order(void) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        check_everywhere("sum", sum_along, reduction_problem(naive_sum));
        check_everywhere("max", max_along, reduction_problem(naive_max));
    }
}

static Array *rotate_axes(const Problem *problem) {
    int first = problem->axis;
    return tensor_permute(problem->a, (int[]){first, (first + 1) % 3, (first + 2) % 3});
}

static void test_transposes(void) {
    for (int round = 0; round < ROUNDS; round++) {
        Array *x = random_array((DType)random_below(DTYPE_COUNT), random_shape());
        int first = 1 + (int)random_below(2);
        Shape front = shape_part(x->shape, 0, first), back = shape_part(x->shape, first, 3);
        size_t rows = shape_count(front), columns = shape_count(back);
        Array *expected = array_new(x->dtype, shape_join(back, front));
        for (size_t i = 0; i < x->count; i++)
            element_set(array_write(expected), x->dtype, i % columns * rows + i / columns,
                        array_get(x, i));
        check_everywhere("transpose", rotate_axes,
                         (Problem){x, .axis = first, .expected = expected});
    }
}

/* Small integers give many ties. */
static void test_sorting_is_stable(void) {
    for (int round = 0; round < ROUNDS; round++) {
        Array *x = random_array((DType[]){I8, I64, F64}[round % 3], random_shape());
        int axis = (int)random_below(3);
        Runs runs = shape_runs(x->shape, axis);
        Extreme first = random_below(2) ? LEAST : GREATEST;
        Array *order = tensor_argsort(x, axis, first, (Dim)runs.length);
        Array *sorted = tensor_at_positions(x, order, axis);
        Dim few = 1 + (Dim)random_below(min_size(runs.length, 80));
        CHECK(array_equal(tensor_argsort(x, axis, first, few), tensor_slice(order, axis, 0, few)),
              "the first %d differ", (int)few);
        CHECK(array_equal(tensor_find_extreme(x, axis, first), tensor_slice(order, axis, 0, 1)),
              "the extreme is not the first");
        Dim low = ((Dim)runs.length - 1) / 2, high = (Dim)runs.length / 2 + 1;
        Array *middle =
            tensor_mean(tensor_slice(sorted, axis, low, high), (Reduction){axis_bit(axis), false});
        CHECK(array_equal(tensor_median(x, axis), middle), "the median is not in the middle");
        for (size_t run = 0; run < runs.outer * runs.inner; run++) {
            for (size_t i = 1; i < runs.length; i++) {
                size_t before = run_element(runs, run, i - 1), at = run_element(runs, run, i);
                double step = array_get(sorted, at) - array_get(sorted, before);
                bool in_order = step == 0 ? array_get(order, before) < array_get(order, at)
                                          : (step > 0) == (first == LEAST);
                CHECK(in_order, "axis %d of %s, at %zu", axis, shape_text(x->shape), i);
            }
        }
    }
}

enum { RESULTS = 20 };

static void apply_each_family(Array *x, Array **y) {
    Array *image = tensor_row(x, 0);
    Array *ids = tensor_argsort(x, 3, LEAST, 2);
    *y++ = tensor_where(image, tensor_unary(MAP_EXP, x), array_number(1));
    *y++ = tensor_mean(x, keeping_axis(2));
    *y++ = tensor_var(x, (Reduction){axis_bit(0) | axis_bit(3), false}, 1);
    *y++ = tensor_prod(x, keeping_axis(1));
    *y++ = tensor_min(x, keeping_axis(1));
    *y++ = tensor_logsumexp(tensor_softmax(x, 0), keeping_axis(1));
    *y++ = tensor_running_extreme(tensor_cumsum(x, 1), 2, LEAST);
    *y++ = tensor_median(x, 2);
    *y++ = tensor_take_along(x, ids, 3);
    *y++ = tensor_index(image, &(Index){.kind = INDEX_IDS, .ids = ids}, 1);
    *y++ = tensor_roll(tensor_pad(tensor_flip(x, 0), 1, 2, 0, array_number(7)), 1, 1);
    *y++ = tensor_stack((Array *[]){image, image}, 2, 1);
    *y++ = tensor_linear(x, image);
    *y++ = tensor_dot(x, x);
    *y++ = tensor_einsum(chars_of("abcd,bed->eca"), (Array *[]){x, image}, 2);
    *y++ = tensor_conv2d(image, x, (Sliding){.stride = 2, .pad = 1, .dilation = 1, .groups = 1});
    *y++ = tensor_maxpool2d(x, 2, 1, 1);
    *y++ = tensor_avgpool2d(x, 3, 2, 1);
    *y++ = tensor_broadcast(image, x->shape);
    *y = retain(x);
    tensor_assign(y, &(Index){.kind = INDEX_AT, .start = 1}, 1, image);
    temporary(*y);
}

static void test_hollow_operands_give_the_true_shapes(void) {
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        Array *real[RESULTS], *hollow[RESULTS];
        apply_each_family(random_array(dtype, SHAPE(2, 5, 4, 3)), real);
        apply_each_family(array_hollow(dtype, SHAPE(2, 5, 4, 3)), hollow);
        for (int i = 0; i < RESULTS; i++)
            CHECK(array_is_hollow(hollow[i]) && hollow[i]->dtype == real[i]->dtype &&
                      shape_equal(hollow[i]->shape, real[i]->shape),
                  "result %d in %s is %s, not %s", i, dtype_name(dtype),
                  shape_text(hollow[i]->shape), shape_text(real[i]->shape));
    }
}

int main(void) {
    RUN(test_broadcasting_in_every_dtype);
    RUN(test_reductions_keep_their_order);
    RUN(test_transposes);
    RUN(test_sorting_is_stable);
    RUN(test_hollow_operands_give_the_true_shapes);
    return check_summary();
}
