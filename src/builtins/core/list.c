/* Making lists, and changing them in place. */
#include "ops/layout.h"
#include "vm/builtin.h"

static Value list_body(const Args *args) {
    return list_value(list_of(args->values, args->count));
}

static Value len_body(const Args *args) {
    Value v = args->values[0];
    if (value_is_sequence(v))
        return number_value((double)sequence_length(v));
    if (value_is_text(v))
        return number_value((double)value_chars(v).length);
    if (v.kind == KIND_DICT)
        return number_value(v.table->count);
    if (!value_is_scalar(v))
        fail_argument(args, 0, "a list, tensor, Str, Bytes or dict");
    return number_value(1);
}

static Value range_body(const Args *args) {
    int64_t start = arg_given(args, 1) ? arg_count(args, 0) : 0;
    int64_t stop = arg_count(args, arg_given(args, 1) ? 1 : 0), step = arg_count(args, 2);
    if (step == 0)
        fail_argument(args, 2, "at least 1 or at most -1");
    size_t length = range_length(start, stop, step);
    List *numbers = list_new(length);
    for (size_t i = 0; i < length; i++)
        list_push(numbers, number_value((double)(int64_t)((uint64_t)start + i * (uint64_t)step)));
    return list_value(numbers);
}

static Value arr_of_tensor_body(const Args *args) {
    Array *x = arg_array(args, 0);
    if (array_is_followed(x))
        return list_value(sequence_list(array_value(tensor_reshape(x, SHAPE((Dim)x->count)))));
    List *numbers = list_new(x->count);
    for (size_t i = 0; i < x->count; i++)
        list_push(numbers, element_value(x, i));
    return list_value(numbers);
}

static Value push_body(const Args *args) {
    list_push(args->values[0].list, args->values[1]);
    return UNIT;
}

static Value arr_push_body(const Args *args) {
    push_body(args);
    return args->values[0];
}

static Value pop_body(const Args *args) {
    if (args->values[0].list->count == 0)
        fail("the list is empty");
    return list_pop(args->values[0].list);
}

static Value arr_clear_body(const Args *args) {
    list_clear(args->values[0].list);
    return UNIT;
}

const Builtin list_builtins[] = {
    {.name = "list",
     .params = "items...",
     .result = "List",
     .doc = "A list of the arguments, even where brackets would make a tensor.",
     .body = list_body,
     .traits = RECORDABLE,
     .rule = RULE_LIST,
     .derivative = DIFFERENTIABLE,
     .samples = "list(s, v)"},
    {.name = "arr",
     .params = "items...",
     .result = "List",
     .doc = "Another name for list.",
     .body = list_body,
     .traits = RECORDABLE,
     .rule = RULE_LIST,
     .derivative = DIFFERENTIABLE,
     .samples = "arr(s, v)"},
    {.name = "arr_new",
     .params = "",
     .result = "List",
     .doc = "A new empty list.",
     .body = list_body,
     .traits = RECORDABLE,
     .rule = RULE_LIST,
     .derivative = NO_DERIVATIVE},
    {.name = "len",
     .params = "x",
     .result = "Number",
     .doc = "The items of a list, bytes of a text, keys of a dict or rows of a tensor.",
     .body = len_body,
     .traits = RECORDABLE,
     .rule = RULE_LEN,
     .derivative = NO_DERIVATIVE,
     .samples = "len(v)"},
    {.name = "range",
     .params = "start: Count, [stop: Count], step: Count = 1",
     .result = "List[Number]",
     .doc = "The whole numbers from start up to, but without, stop. range(n) starts at 0.",
     .body = range_body,
     .traits = RECORDABLE,
     .rule = RULE_RANGE,
     .derivative = NO_DERIVATIVE},
    {.name = "arr_of_tensor",
     .params = "x: Tensor",
     .result = "List[Number]",
     .doc = "All the elements in row-major order, as a list of numbers.",
     .body = arr_of_tensor_body,
     .traits = RECORDABLE,
     .rule = RULE_ARR_OF_TENSOR,
     .derivative = DIFFERENTIABLE,
     .samples = "arr_of_tensor(m); arr_of_tensor(s)"},
    {.name = "push",
     .params = "list: List, v",
     .result = "Unit",
     .doc = "Adds v to the end of the list, in place.",
     .body = push_body,
     .traits = CHANGES_LIST | RECORDABLE,
     .rule = RULE_PUSH,
     .derivative = NO_DERIVATIVE},
    {.name = "arr_push",
     .params = "list: List, v",
     .result = "List",
     .doc = "Adds v to the end of the list, in place, and gives that same list.",
     .body = arr_push_body,
     .traits = CHANGES_LIST | RECORDABLE,
     .rule = RULE_ARR_PUSH,
     .derivative = DIFFERENTIABLE,
     .samples = "arr_push([s], v)"},
    {.name = "pop",
     .params = "list: List",
     .result = "Any",
     .doc = "Removes the last item and gives it. Fails on an empty list.",
     .body = pop_body,
     .traits = CHANGES_LIST,
     .rule = RULE_POP,
     .derivative = DIFFERENTIABLE,
     .samples = "pop([s, v])"},
    {.name = "arr_clear",
     .params = "list: List",
     .result = "Unit",
     .doc = "Removes every item, in place.",
     .body = arr_clear_body,
     .traits = CHANGES_LIST,
     .rule = RULE_ARR_CLEAR,
     .derivative = NO_DERIVATIVE},
    {0},
};
