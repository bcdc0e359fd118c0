#include "ops/reduce.h"

#include "base/error.h"
#include "gpu/kernels/kernels.h"
#include "ir/fold.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/lazy/placement.h"
#include "ops/rule.h"
#include "ops/scan.h"
#include "ops/sorting.h"

static const Reduction *reduction_of(const OpCall *call) {
    return call->attributes;
}

static Shape reduced(Shape shape, Reduction reduction) {
    return shape_reduced(shape, reduction.axes, reduction.keep);
}

Array *reduction_apply(const Op *op, Array *x, Reduction reduction) {
    return op_apply(&(OpCall){.op = op, .in = &x, .count = 1, WITH_ATTRIBUTES(reduction)});
}

Form reduction_shape(const OpCall *call) {
    return (Form){.shape = reduced(call->in[0]->shape, *reduction_of(call)),
                  .dtype = call->in[0]->dtype};
}

Array *reduction_batch(const OpCall *call, Batch batch) {
    OpCall whole = call_on_all_members(call, batch);
    Reduction later = {.axes = reduction_of(call)->axes << 1, .keep = reduction_of(call)->keep};
    whole.attributes = &later;
    return op_apply(&whole);
}

Array *reduction_unsqueeze(const OpCall *call, Array *g) {
    if (g->shape.rank == 0)
        return g;
    return tensor_reshape(g, shape_reduced(call->in[0]->shape, reduction_of(call)->axes, true));
}

void check_not_empty(Shape shape, Axes axes) {
    if (shape_count_over(shape, axes) == 0)
        fail("there is no element to choose: the shape %s is empty along the axis",
             shape_text(shape));
}

/* The order that moves the reduced axes to the end. */
static void order_reduced_last(int rank, Axes axes, int *order) {
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < rank; i++)
            if (!(axes & axis_bit(i)) == (pass == 0))
                *order++ = i;
}

/* A matrix with a row for each result, holding its elements in row-major order. */
static Array *rows_to_reduce(Array *x, Axes axes) {
    int order[MAX_RANK];
    order_reduced_last(x->shape.rank, axes, order);
    return tensor_reshape(tensor_permute(x, order), SHAPE(shape_count_over(x->shape, ~axes),
                                                          shape_count_over(x->shape, axes)));
}

/* The inverse of rows_to_reduce, for an x of this shape. */
static Array *from_rows_to_reduce(Array *rows, Shape shape, Axes axes) {
    int order[MAX_RANK];
    order_reduced_last(shape.rank, axes, order);
    Shape moved = shape_join(shape_reduced(shape, axes, false), shape_reduced(shape, ~axes, false));
    return tensor_unpermute(tensor_reshape(rows, moved), order);
}

/* A reduction that must take its elements in sequence is the last element of a scan. */
static Array *end_of_scan(Array *(*scan)(Array *, int), double identity, Array *x,
                          Reduction reduction) {
    Dim length = shape_count_over(x->shape, reduction.axes);
    Shape shape = reduced(x->shape, reduction);
    if (length == 0)
        return array_filled(dtype_summed(x->dtype), shape, identity);
    bool is_one_axis = __builtin_popcountll(reduction.axes) == 1;
    int axis = is_one_axis ? __builtin_ctzll(reduction.axes) : 1;
    Array *running = scan(is_one_axis ? x : rows_to_reduce(x, reduction.axes), axis);
    return tensor_reshape(tensor_slice(running, axis, length - 1, length), shape);
}

/* Whether f64 adds them exactly, in any order. */
static bool adds_up_in_f64(const Array *integers, Axes axes) {
    enum { EXACT_BITS = 53 };
    int spare_bits = EXACT_BITS - 8 * (int)dtype_size(integers->dtype);
    return spare_bits > 0 && shape_count_over(integers->shape, axes) <= (Dim)1 << spare_bits;
}

static Array *fold_on_device(MapKind kind, Array *x, Runs runs, Shape result) {
    return goes_to_device(&x, 1, x->count) ? gpu_fold(kind, x, runs, result) : NULL;
}

static Array *fold_reals(MapKind kind, Array *reals, const OpCall *call, Form form) {
    Array *folded = fold_axes(kind, reals, reduction_of(call)->axes, form.shape, fold_on_device);
    return array_compute(tensor_cast(folded, form.dtype));
}

static Form sum_shape(const OpCall *call) {
    Form form = reduction_shape(call);
    return (Form){.shape = form.shape, .dtype = dtype_summed(form.dtype)};
}

static Array *sum_eval(const OpCall *call, Form form) {
    Array *x = call->in[0];
    if (form.dtype == I64 && !adds_up_in_f64(x, reduction_of(call)->axes))
        return end_of_scan(tensor_cumsum, 0, x, *reduction_of(call));
    return fold_reals(MAP_ADD, tensor_cast(x, dtype_real(x->dtype)), call, form);
}

static Array *sum_vjp(const OpCall *call, Array *g, size_t operand) {
    return tensor_broadcast(reduction_unsqueeze(call, g), call->in[operand]->shape);
}

const Op sum_op = {.name = "sum",
                   .attributes = REDUCTION_ATTRIBUTES,
                   .shape = sum_shape,
                   .eval = sum_eval,
                   .is_total = true,
                   .vjp = sum_vjp,
                   .jvp = multilinear_jvp,
                   .batch = reduction_batch,
                   .fuses = true};

Array *tensor_sum(Array *x, Reduction reduction) {
    return reduction_apply(&sum_op, x, reduction);
}

Array *tensor_sum_to(Array *x, Shape shape) {
    if (shape_equal(x->shape, shape))
        return x;
    assert(shape_stretches_to(shape, x->shape));
    Axes stretched = 0;
    for (int back = 1; back <= x->shape.rank; back++)
        if (shape_from_end(shape, back) == 1)
            stretched |= axis_bit(x->shape.rank - back);
    return tensor_reshape(tensor_sum(x, (Reduction){.axes = stretched}), shape);
}

Array *tensor_prod(Array *x, Reduction reduction) {
    return end_of_scan(tensor_cumprod, 1, x, reduction);
}

static Array *sum_over_count(Array *reals, Reduction reduction, double count) {
    return tensor_div(tensor_sum(reals, reduction),
                      array_filled(reals->dtype, SCALAR_SHAPE, count));
}

Array *tensor_mean(Array *x, Reduction reduction) {
    DType dtype = dtype_fractional(x->dtype);
    double count = (double)shape_count_over(x->shape, reduction.axes);
    return tensor_cast(sum_over_count(tensor_cast(x, dtype_real(dtype)), reduction, count), dtype);
}

static bool run_is_constant(const Array *x, size_t start, Runs runs) {
    for (size_t i = 1; i < runs.length; i++)
        if (array_get(x, start + i * runs.inner) != array_get(x, start))
            return false;
    return true;
}

bool neighbouring_runs(Shape shape, Axes axes, Runs *runs) {
    Axes before = (axes & -axes) - 1, after = ~(axes | before);
    *runs = (Runs){.outer = (size_t)shape_count_over(shape, before),
                   .length = (size_t)shape_count_over(shape, axes),
                   .inner = (size_t)shape_count_over(shape, after)};
    return ((axes | before) & ((axes | before) + 1)) == 0;
}

/* The runs that a reduction of *x takes. It is rearranged unless the axes are neighbours. */
static Runs reduced_runs(Array **x, Axes axes) {
    Runs runs;
    if (neighbouring_runs((*x)->shape, axes, &runs))
        return runs;
    *x = rows_to_reduce(*x, axes);
    return shape_runs((*x)->shape, 1);
}

/* A rounded sum over n may miss the value that n equal elements share. This takes the means and
 * the elements, and puts that value back. Most runs are told apart by their second element. */
static Array *exact_mean_eval(const OpCall *call, UNUSED Form form) {
    Array *means = array_copy(call->in[0]), *x = call->in[1];
    Runs runs = reduced_runs(&x, reduction_of(call)->axes);
    for (size_t outer = 0; outer < runs.outer && runs.length > 0; outer++)
        for (size_t inner = 0; inner < runs.inner; inner++) {
            size_t at = outer * runs.inner + inner,
                   start = outer * runs.length * runs.inner + inner;
            double first = array_get(x, start);
            if (array_get(means, at) != first && run_is_constant(x, start, runs))
                element_set(array_write(means), means->dtype, at, first);
        }
    return means;
}

static Array *exact_mean_on_device(const OpCall *call, UNUSED Form form) {
    Array *x = call->in[1];
    Runs runs = reduced_runs(&x, reduction_of(call)->axes);
    return gpu_exact_means(call->in[0], x, runs);
}

static Array *exact_mean_jvp(UNUSED const OpCall *call, Array *const *tangent) {
    return tangent[0];
}

const Op exact_mean_op = {.name = "exact_mean",
                          .attributes = REDUCTION_ATTRIBUTES,
                          .shape = same_form,
                          .eval = exact_mean_eval,
                          .eval_on_device = exact_mean_on_device,
                          .is_total = true,
                          .vjp = unchanged_vjp,
                          .jvp = exact_mean_jvp,
                          .batch = reduction_batch,
                          .constant = IN_B};

Array *tensor_var(Array *x, Reduction reduction, double ddof) {
    DType dtype = dtype_fractional(x->dtype);
    Array *reals = tensor_cast(x, dtype_real(dtype));
    Reduction kept = {.axes = reduction.axes, .keep = true};
    Array *in[] = {tensor_mean(reals, kept), x};
    OpCall exact = {.op = &exact_mean_op, .in = in, .count = COUNT_OF(in), WITH_ATTRIBUTES(kept)};
    Array *centred = tensor_sub(reals, op_apply(&exact));
    double freedom = (double)shape_count_over(x->shape, reduction.axes) - ddof;
    Array *squares = tensor_unary(MAP_SQUARE, centred);
    return tensor_cast(sum_over_count(squares, reduction, freedom < 0 ? 0 : freedom), dtype);
}

static Extreme extreme_of(const OpCall *call) {
    return call->op->variant;
}

static Form extreme_shape(const OpCall *call) {
    check_not_empty(call->in[0]->shape, reduction_of(call)->axes);
    return reduction_shape(call);
}

static Array *running_greatest(Array *x, int axis) {
    return constant_running_extreme(x, axis, GREATEST);
}

static Array *running_least(Array *x, int axis) {
    return constant_running_extreme(x, axis, LEAST);
}

static Array *extreme_eval(const OpCall *call, Form form) {
    if (form.dtype == I64)
        return end_of_scan(extreme_of(call) == GREATEST ? running_greatest : running_least, 0,
                           call->in[0], *reduction_of(call));
    Array *reals = tensor_cast(call->in[0], dtype_real(form.dtype));
    MapKind kind = extreme_of(call) == GREATEST ? MAP_MAXIMUM : MAP_MINIMUM;
    return fold_reals(kind, reals, call, form);
}

/* The first extreme in each of the operand's rows_to_reduce, and their shape. */
static Selection first_extremes(const OpCall *call, Shape *shape) {
    Array *rows = rows_to_reduce(tensor_stop_gradient(call->in[0]), reduction_of(call)->axes);
    *shape = rows->shape;
    return selection_along(rows->shape, tensor_find_extreme(rows, 1, extreme_of(call)), 1);
}

static Array *extreme_vjp(const OpCall *call, Array *g, size_t operand) {
    Shape rows;
    Selection chosen = first_extremes(call, &rows);
    Array *spread = scatter_into_zeros(rows, chosen, tensor_reshape(g, chosen.ids->shape));
    return from_rows_to_reduce(spread, call->in[operand]->shape, reduction_of(call)->axes);
}

static Array *extreme_jvp(const OpCall *call, Array *const *tangent) {
    Shape rows;
    Selection chosen = first_extremes(call, &rows);
    Array *picked = tensor_gather(rows_to_reduce(tangent[0], reduction_of(call)->axes), chosen);
    return tensor_reshape(picked, call->out->shape);
}

#define EXTREME_RULES                                                                              \
    .attributes = REDUCTION_ATTRIBUTES, .shape = extreme_shape, .eval = extreme_eval,              \
    .is_total = true, .vjp = extreme_vjp, .jvp = extreme_jvp, .batch = reduction_batch,            \
    .fuses = true, .reads = {IN_A}

const Op max_op = {.name = "max", .variant = GREATEST, EXTREME_RULES};
const Op min_op = {.name = "min", .variant = LEAST, EXTREME_RULES};

Array *tensor_max(Array *x, Reduction reduction) {
    return reduction_apply(&max_op, x, reduction);
}

Array *tensor_min(Array *x, Reduction reduction) {
    return reduction_apply(&min_op, x, reduction);
}
