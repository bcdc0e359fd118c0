/* grouping.c: the builtins that find, count or combine elements by their ids or their order. */
#include "builtins/tensor/args.h"
#include "ops/elementwise.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/mask.h"
#include "ops/segment.h"
#include "ops/sorted.h"

static Value scatter_add_body(const Args *args) {
    Array *in[2], *ids = tensor_or_list_argument(args, 1);
    value_arrays((Value[]){args->values[0], args->values[2]}, 2, in);
    if (dtype_class(in[0]->dtype) == CLASS_INTEGER)
        in[1] = value_is_plain_number(args->values[2]) ? element_for(I64, args->values[2]) : in[1];
    return array_value(tensor_scatter_add(in[0], ids, in[1], axis_argument(args, 3, in[0])));
}

enum { SEGMENT_SUM, SEGMENT_MAX };

static Value segment_body(const Args *args) {
    Array *v = arg_array(args, 0), *ids = tensor_or_list_argument(args, 1);
    bool sums = args->builtin->variant == SEGMENT_SUM;
    return array_value(
        (sums ? tensor_segment_sum : tensor_segment_max)(v, ids, (Dim)arg_size(args, 2)));
}

static Value reduce_slices_body(const Args *args) {
    static const char *const names[] = {
        [SLICE_SUM] = "sum", [SLICE_MEAN] = "mean", [SLICE_VAR] = "var",  [SLICE_STD] = "std",
        [SLICE_MAX] = "max", [SLICE_MIN] = "min",   [SLICE_PROD] = "prod"};
    size_t which = 0;
    while (which < COUNT_OF(names) && !chars_are(arg_text(args, 3), names[which]))
        which++;
    if (which == COUNT_OF(names))
        fail_argument(args, 3, "\"sum\", \"mean\", \"var\", \"std\", \"max\", \"min\" or \"prod\"");
    Array *x = arg_array(args, 0), *starts = tensor_or_list_argument(args, 1);
    if (x->shape.rank == 0)
        fail_argument(args, 0, "a tensor with an axis");
    Array *stops = tensor_or_list_argument(args, 2);
    return array_value(tensor_reduce_slices(x, starts, stops, (SliceReduction)which));
}

static Value nonzero_body(const Args *args) {
    Array *x = arg_array(args, 0);
    if (x->shape.rank == 0)
        fail_argument(args, 0, "a tensor with an axis");
    Array *flat = mask_positions(tensor_cast(tensor_stop_gradient(x), BOOL));
    if (x->shape.rank == 1)
        return array_value(flat);
    Array *along[MAX_RANK];
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        Array *length = array_number((double)x->shape.dim[axis]);
        along[axis] = tensor_cast(tensor_binary(MAP_MOD, flat, length), I32);
        flat = tensor_binary(MAP_QUOTIENT, flat, length);
    }
    return array_value(tensor_stack(along, (size_t)x->shape.rank, 0));
}

static Value unique_body(const Args *args) {
    return array_value(tensor_unique(arg_array(args, 0)));
}

static Value searchsorted_body(const Args *args) {
    Chars side = arg_text(args, 2);
    if (!chars_are(side, "left") && !chars_are(side, "right"))
        fail_argument(args, 2, "\"left\" or \"right\"");
    Array *sorted = arg_array(args, 0), *v = arg_array(args, 1);
    if (sorted->dtype == I64 && args->values[1].kind != KIND_TENSOR)
        v = element_for(I64, args->values[1]);
    return array_value(tensor_search_sorted(sorted, v, chars_are(side, "right")));
}

static Value quantile_body(const Args *args) {
    Array *x = arg_array(args, 0), *q = tensor_or_list_argument(args, 1);
    bool has_axis = arg_given(args, 2);
    int axis = has_axis ? axis_argument(args, 2, x) : 0;
    Array *y = tensor_quantile(has_axis ? x : tensor_reshape(x, SHAPE((Dim)x->count)), q, axis);
    Axes axes = has_axis ? axis_bit(axis) : all_axes(x->shape.rank);
    Shape each = shape_reduced(x->shape, axes, arg_flag(args, 3));
    return array_value(tensor_reshape(y, shape_join(q->shape, each)));
}

const Builtin grouping_builtins[] = {
    {.name = "scatter_add",
     .params = "x: Tensor, ids: Tensor|List, v: Tensor, axis: Count = 0",
     .result = "Tensor",
     .doc = "A copy of x with v added at the ids along an axis. An id may come more than once.",
     .body = scatter_add_body,
     .traits = SHAPED | TAKES_IDS | KEEPS_UNITS,
     .rule = RULE_SAME_SHAPE,
     .derivative = DIFFERENTIABLE,
     .samples = "scatter_add(m, [2, 0, 2], v); scatter_add(m, floor(v), c, axis = 1); "
                "scatter_add(v, [[1, 1], [0, 3]], s)"},
    {.name = "segment_sum",
     .params = "v: Tensor, ids: Tensor|List, n: Count",
     .result = "Tensor",
     .doc = "n rows, of which row i is the sum of the rows of v whose id is i.",
     .body = segment_body,
     .variant = SEGMENT_SUM,
     .traits = SHAPED | KEEPS_UNITS | TAKES_IDS,
     .derivative = DIFFERENTIABLE,
     .samples = "segment_sum(m, [3, 0, 3], 4); segment_sum(t, floor(t[:, :, 0]), 2)"},
    {.name = "segment_max",
     .params = "v: Tensor, ids: Tensor|List, n: Count",
     .result = "Tensor",
     .doc = "As segment_sum, for the maximum. A row with no id is -Inf, or the least integer.",
     .body = segment_body,
     .variant = SEGMENT_MAX,
     .traits = SHAPED | KEEPS_UNITS | TAKES_IDS,
     .derivative = DIFFERENTIABLE,
     .samples = "segment_max(m, [1, 0, 1], 2); exp(segment_max(w, floor(v), 3))"},
    {.name = "reduce_slices",
     .params = "x: Tensor, starts: Tensor|List, stops: Tensor|List, reduction: Str",
     .result = "Tensor",
     .doc = "The \"sum\", \"mean\", \"var\", \"std\", \"max\", \"min\" or \"prod\" of each "
            "x[starts[i]:stops[i]], as a vector. The slices may overlap.",
     .body = reduce_slices_body,
     .traits = SHAPED | TAKES_IDS,
     .derivative = DIFFERENTIABLE,
     .samples = "reduce_slices(v, [0, 1, 2], [2, 3, 4], \"std\"); "
                "reduce_slices(m, [0, 1], [3, 2], \"max\"); "
                "reduce_slices(m, floor(v), floor(v) + 2, \"mean\")"},
    {.name = "nonzero",
     .params = "x: Tensor",
     .result = "Tensor",
     .doc = "The positions of the elements that are not 0: a vector, or else a row for each axis.",
     .body = nonzero_body,
     .traits = SHAPED | DROPS_UNITS | SETS_DTYPE,
     .rule = RULE_NONZERO,
     .derivative = NO_DERIVATIVE,
     .samples = "nonzero(m)"},
    {.name = "unique",
     .params = "x: Tensor",
     .result = "Tensor",
     .doc = "The distinct elements as an ascending vector, with any NaN once, at the end.",
     .body = unique_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_UNIQUE,
     .derivative = DIFFERENTIABLE,
     .samples = "unique(m)"},
    {.name = "searchsorted",
     .params = "sorted: Tensor, v: Tensor, side: Str = \"left\"",
     .result = "Tensor",
     .doc = "Where each element of v would go in an ascending vector: before any equal ones, or "
            "with \"right\", after.",
     .body = searchsorted_body,
     .traits = SHAPED | DROPS_UNITS | SETS_DTYPE,
     .derivative = NO_DERIVATIVE,
     .samples = "searchsorted(sort(v), m)"},
    {.name = "quantile",
     .params = "x: Tensor, q: Tensor|List, [axis: Count], keepdims: Flag = false",
     .result = "Tensor",
     .doc = "The quantiles q of all the elements, or along an axis, by linear interpolation.",
     .body = quantile_body,
     .traits = SHAPED | KEEPS_UNITS | TAKES_IDS,
     .derivative = DIFFERENTIABLE,
     .samples = "quantile(m, s / 2); quantile(t, [0, 0.3, 0.9, 1], axis)"},
    {0},
};
