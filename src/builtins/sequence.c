/* Lists made from sequences: lists, or tensors taken along their first axis. */
#include <math.h>

#include "builtins/order.h"
#include "runtime/call.h"

static Value append_body(const Args *args) {
    return list_value(list_appended(sequence_list(args->values[0]), args->values[1]));
}

static Value map_body(const Args *args) {
    const Pass *pass = pass_start(args->values[1]);
    List *results = list_new(pass->count);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < pass->count; i++) {
        Value item = pass_item(pass, i);
        list_push(results, call_value(args->machine, args->values[0], &item, 1));
        temporaries_cut(mark);
    }
    return list_value(results);
}

static Value fold_body(const Args *args) {
    const Pass *pass = pass_start(args->values[2]);
    Value total = args->values[1];
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < pass->count; i++) {
        Value pair[] = {total, pass_item(pass, i)};
        total = value_keep(mark, call_value(args->machine, args->values[0], pair, 2));
    }
    return total;
}

static Value zip_body(const Args *args) {
    size_t length = args->count > 0 ? SIZE_MAX : 0;
    for (size_t k = 0; k < args->count; k++)
        length = min_size(length, sequence_length(args->values[k]));
    List *rows = list_new(length);
    Value *row = scratch(args->count, sizeof *row);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < length; i++) {
        for (size_t k = 0; k < args->count; k++)
            row[k] = sequence_item(args->values[k], i);
        list_push(rows, list_value(list_of(row, args->count)));
        temporaries_cut(mark);
    }
    return list_value(rows);
}

static Value enumerate_body(const Args *args) {
    size_t length = sequence_length(args->values[0]);
    List *pairs = list_new(length);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < length; i++) {
        Value pair[] = {number_value((double)i), sequence_item(args->values[0], i)};
        list_push(pairs, list_value(list_of(pair, 2)));
        temporaries_cut(mark);
    }
    return list_value(pairs);
}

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

static int compare_items(Value a, Value b) {
    if (a.kind == KIND_STR)
        return chars_compare(str_chars(a.str), str_chars(b.str));
    return compare_scalars(a, b);
}

/* A stable merge sort. spare has room for half the items. */
static void merge_sort(Value *items, Value *spare, size_t count, bool descending) {
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(items, spare, half, descending);
    merge_sort(items + half, spare, count - half, descending);
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, out = 0; left < half;) {
        int order = right < count ? compare_items(items[right], spare[left]) : 0;
        items[out++] = (descending ? order > 0 : order < 0) ? items[right++] : spare[left++];
    }
}

static Value sort_list(const List *list, bool descending) {
    Value *items = scratch(list->count, sizeof *items);
    for (size_t i = 0; i < list->count; i++) {
        items[i] = list->items[i];
        if (items[0].kind == KIND_STR ? items[i].kind != KIND_STR : !value_is_scalar(items[i]))
            fail("a list must hold only numbers or only Strs, but item %zu is %s", i,
                 value_description(items[i]));
    }
    merge_sort(items, scratch(list->count / 2, sizeof *items), list->count, descending);
    return list_value(list_of(items, list->count));
}

/* A list has no axis, so its flag may stand in that place. */
static Value sort_body(const Args *args) {
    if (args->values[0].kind != KIND_LIST)
        return sort_tensor(args);
    if (arg_given(args, 1) && arg_given(args, 2))
        fail("a list has no axis: expected only the descending flag after it");
    return sort_list(args->values[0].list, arg_flag(args, arg_given(args, 1) ? 1 : 2));
}

const Builtin sequence_builtins[] = {
    {.name = "append",
     .params = "sequence: Seq, v",
     .result = "List",
     .doc = "A new list of the items and then v. The sequence is unchanged.",
     .body = append_body,
     .samples = "tensor(append(v, s))",
     .derivative = DIFFERENTIABLE},
    {.name = "map",
     .params = "f: Fn, sequence: Seq",
     .result = "List",
     .doc = "The list of f(x) for each item x, in order.",
     .body = map_body,
     .samples = "tensor(map(sin, v)); tensor(map(sin, m))",
     .derivative = DIFFERENTIABLE},
    {.name = "fold",
     .params = "f: Fn, init, sequence: Seq",
     .result = "Any",
     .doc = "Starts from init, and replaces it by f(it, x) for each item x in order.",
     .body = fold_body,
     .samples = "fold(fn(total, x) = total * x, s, v)",
     .derivative = DIFFERENTIABLE},
    {.name = "zip",
     .params = "sequences...: Seq",
     .result = "List[List]",
     .doc = "A list of the first items, one of the second items, and so on to the shortest's end.",
     .body = zip_body,
     .samples = "tensor(zip(v, m[0]))",
     .derivative = DIFFERENTIABLE},
    {.name = "enumerate",
     .params = "sequence: Seq",
     .result = "List[List]",
     .doc = "The list of [index, item] pairs, counted from 0.",
     .body = enumerate_body,
     .samples = "tensor(enumerate(v))",
     .derivative = DIFFERENTIABLE},
    {.name = "sort",
     .params = "x: List|Tensor, [axis: Flag], [descending: Flag]",
     .result = "List|Tensor",
     .doc =
         "A stable sort of a tensor along an axis, or sort(list, descending) of numbers or Strs.",
     .body = sort_body,
     .samples = "sort(t, axis); sort(m, descending = true); tensor(sort([v[0], s, v[1]]))",
     .derivative = DIFFERENTIABLE},
    {0},
};
