/* sorting.c: the builtins that choose a tensor's elements, or a list's items, by their size. */
#include <inttypes.h>
#include <math.h>

#include "builtins/tensor/args.h"
#include "ops/layout.h"
#include "ops/sorting.h"
#include "vm/call.h"

static Value find_extreme_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 1, x);
    return array_value(tensor_squeeze(tensor_find_extreme(x, axis, args->builtin->variant), axis));
}

static Value running_extreme_body(const Args *args) {
    int axis;
    Array *x = flat_or_along(args, &axis);
    Array *y = tensor_running_extreme(x, axis, args->builtin->variant);
    return array_value(tensor_reshape(y, arg_array(args, 0)->shape));
}

static Value median_body(const Args *args) {
    int axis;
    Array *x = flat_or_along(args, &axis);
    return array_value(tensor_median(x, axis));
}

typedef enum { ELEMENTS, POSITIONS } Wanted;

static Value sorted(Array *x, int axis, Extreme first, Dim count, Wanted wanted) {
    Array *positions = tensor_argsort(x, axis, first, count);
    return array_value(wanted == POSITIONS ? positions : tensor_at_positions(x, positions, axis));
}

static Value sort_whole_axis(const Args *args, Wanted wanted) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 1, x);
    return sorted(x, axis, arg_flag(args, 2) ? GREATEST : LEAST, x->shape.dim[axis], wanted);
}

static Value argsort_body(const Args *args) {
    return sort_whole_axis(args, POSITIONS);
}

static Value topk_body(const Args *args) {
    Array *x = arg_array(args, 0);
    int axis = axis_argument(args, 2, x);
    Dim k = arg_count(args, 1), length = x->shape.dim[axis];
    if (k < 1 || k > length)
        fail_argument(args, 1,
                      scratch_text("from 1 to %" PRId64 ", the length of the axis", length));
    return sorted(x, axis, arg_flag(args, 3) ? LEAST : GREATEST, k, args->builtin->variant);
}

/* Sorting items */

typedef struct {
    Value key, item;
} Keyed;

/* NaN comes last. Large I64s that round to one float are still told apart. */
static int compare_scalars(Value a, Value b) {
    double x = value_element(a), y = value_element(b);
    if (x < y || x > y)
        return x < y ? -1 : 1;
    if (x != y)
        return (isnan(x) != 0) - (isnan(y) != 0);
    if (a.kind != KIND_I64 && b.kind != KIND_I64)
        return 0;
    __int128 m = a.kind == KIND_I64 ? a.i64 : (__int128)x;
    __int128 n = b.kind == KIND_I64 ? b.i64 : (__int128)y;
    return (m > n) - (m < n);
}

static int compare_keys(Value a, Value b) {
    if (a.kind == KIND_STR)
        return chars_compare(str_chars(a.str), str_chars(b.str));
    return compare_scalars(value_unboxed(a), value_unboxed(b));
}

/* A stable merge sort. spare has room for half the items. */
static void merge_sort(Keyed *items, Keyed *spare, size_t count, bool descending) {
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(items, spare, half, descending);
    merge_sort(items + half, spare, count - half, descending);
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, out = 0; left < half;) {
        int order = right < count ? compare_keys(items[right].key, spare[left].key) : 0;
        items[out++] = (descending ? order > 0 : order < 0) ? items[right++] : spare[left++];
    }
}

/* `noun` is what a message calls one of the keys. */
static Value sort_items(const List *items, const List *keys, const char *noun, bool descending) {
    size_t count = items->count;
    Keyed *keyed = scratch(count, sizeof *keyed);
    for (size_t i = 0; i < count; i++) {
        Value key = keys->items[i];
        if (keys->items[0].kind == KIND_STR ? key.kind != KIND_STR : !value_is_scalar(key))
            fail("the %ss must be all numbers or all Strs, but %s %zu is %s", noun, noun, i,
                 value_description(key));
        keyed[i] = (Keyed){key, items->items[i]};
    }
    merge_sort(keyed, scratch(count / 2, sizeof *keyed), count, descending);
    List *result = list_new(count);
    for (size_t i = 0; i < count; i++)
        list_push(result, keyed[i].item);
    return list_value(result);
}

static Value sort_by_key(const Args *args, bool descending) {
    if (!value_is_sequence(args->values[0]))
        fail_argument(args, 0, "a list or a tensor with an axis");
    const Pass *pass = pass_start(args->values[0]);
    List *items = list_new(pass->count), *keys = list_new(pass->count);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < pass->count; i++) {
        Value item = pass_item(pass, i);
        list_push(items, item);
        list_push(keys, call_value(args->machine, args->values[3], &item, 1));
        temporaries_cut(mark);
    }
    return sort_items(items, keys, "key", descending);
}

/* Items are sorted along no axis, so their flag may stand in its place. */
static Value sort_body(const Args *args) {
    Value x = args->values[0];
    bool has_key = arg_given(args, 3);
    if (x.kind != KIND_LIST && !has_key)
        return sort_whole_axis(args, ELEMENTS);
    if (arg_given(args, 1) && arg_given(args, 2))
        fail("%s has no axis: expected only the descending flag",
             has_key ? "a sort by key" : "a list");
    bool descending = arg_flag(args, arg_given(args, 1) ? 1 : 2);
    return has_key ? sort_by_key(args, descending) : sort_items(x.list, x.list, "item", descending);
}

#define TOP_K "x: Tensor, k: Count, axis: Count = -1, smallest: Flag = false"

const Builtin order_builtins[] = {
    {.name = "argmax",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "The i32 position of the first greatest element along an axis.",
     .body = find_extreme_body,
     .variant = GREATEST,
     .traits = SHAPED | DROPS_UNITS,
     .derivative = NO_DERIVATIVE,
     .samples = "argmax(t, axis)"},
    {.name = "argmin",
     .params = "x: Tensor, axis: Count = -1",
     .result = "Tensor",
     .doc = "The i32 position of the first least element along an axis.",
     .body = find_extreme_body,
     .variant = LEAST,
     .traits = SHAPED | DROPS_UNITS,
     .derivative = NO_DERIVATIVE,
     .samples = "argmin(t, axis)"},
    {.name = "cummax",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The running maximum along an axis, or through all the elements.",
     .body = running_extreme_body,
     .variant = GREATEST,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_FORM,
     .derivative = DIFFERENTIABLE,
     .samples = "cummax(m); cummax(t, axis)"},
    {.name = "cummin",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The running minimum along an axis, or through all the elements.",
     .body = running_extreme_body,
     .variant = LEAST,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_SAME_FORM,
     .derivative = DIFFERENTIABLE,
     .samples = "cummin(m); cummin(t, axis)"},
    {.name = "median",
     .params = "x: Tensor, [axis: Count]",
     .result = "Tensor",
     .doc = "The middle element, or the mean of the middle two, of all or along an axis.",
     .body = median_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_REDUCTION,
     .derivative = DIFFERENTIABLE,
     .samples = "median(m); median(t, axis)"},
    {.name = "sort",
     .params = "x: List|Tensor, [axis: Flag], [descending: Flag]; [key: Fn]",
     .result = "List|Tensor",
     .doc = "A stable sort of a tensor along an axis, or sort(xs, descending) of a list's numbers "
            "or Strs, or of any items by their key.",
     .body = sort_body,
     .traits = SHAPED | KEEPS_UNITS | RULED_FIRST,
     .rule = RULE_SORT,
     .derivative = DIFFERENTIABLE,
     .samples = "sort(t, axis); sort(m, descending = true); tensor(sort([v[0], s, v[1]])); "
                "tensor(sort(m, key = sum))"},
    {.name = "argsort",
     .params = "x: Tensor, axis: Count = -1, descending: Flag = false",
     .result = "Tensor",
     .doc = "The i32 positions that a stable sort takes its elements from.",
     .body = argsort_body,
     .traits = SHAPED | DROPS_UNITS,
     .rule = RULE_SAME_SHAPE,
     .derivative = NO_DERIVATIVE,
     .samples = "argsort(t, axis)"},
    {.name = "topk",
     .params = TOP_K,
     .result = "Tensor",
     .doc = "The k greatest or smallest elements along an axis, in that order.",
     .body = topk_body,
     .variant = ELEMENTS,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "topk(t, 2, axis); topk(m, 3, smallest = true)"},
    {.name = "argtopk",
     .params = TOP_K,
     .result = "Tensor",
     .doc = "The i32 positions of the elements that topk gives.",
     .body = topk_body,
     .variant = POSITIONS,
     .traits = SHAPED | DROPS_UNITS,
     .derivative = NO_DERIVATIVE,
     .samples = "argtopk(t, 2, axis)"},
    {0},
};
