#include "builtins/tensor/args.h"

#include "ops/elementwise.h"
#include "ops/layout.h"
#include "vm/signature.h"

static Counts counts_of_values(const Value *values, size_t length, IntegerFn *to_integer,
                               const char *what) {
    Dim *count = scratch(length, sizeof(Dim));
    for (size_t i = 0; i < length; i++)
        count[i] = to_integer(values[i], what);
    return (Counts){count, length};
}

static bool is_vector(Value value) {
    return value.kind == KIND_TENSOR && value.tensor->array->shape.rank == 1;
}

static Counts counts_of_sequence(Value sequence, IntegerFn *to_integer, const char *what) {
    /* A hollow vector fails here, before a list as long as it is has been made. */
    if (is_vector(sequence) && sequence_length(sequence) > 0)
        array_compute(value_array(sequence));
    const List *list = sequence_list(sequence);
    return counts_of_values(list->items, list->count, to_integer, what);
}

Counts counts_argument(const Args *args, size_t index, IntegerFn *to_integer) {
    Value value = args->values[index];
    if (value_is_single(value))
        return counts_of_values(&value, 1, to_integer, arg_name(args, index));
    if (value.kind != KIND_LIST && !is_vector(value))
        fail_argument(args, index, "a number, a list of numbers or a vector");
    return counts_of_sequence(value, to_integer, "each item");
}

/* Parameters that are given only by name lie between the positional ones and the rest. */
static const Value *positional_from(const Args *args, size_t first, size_t *count) {
    const Signature *signature = args->signature;
    size_t before = signature->positional - first, after = args->count - signature->count;
    *count = before + after;
    if (after == 0 || signature->positional == signature->count)
        return args->values + first;
    Value *values = scratch(*count, sizeof *values);
    for (size_t i = 0; i < *count; i++)
        values[i] = args->values[i < before ? first + i : signature->count + i - before];
    return values;
}

Shape shape_argument(const Args *args, size_t first) {
    if (!arg_given(args, first))
        return SCALAR_SHAPE;
    size_t given;
    const Value *values = positional_from(args, first, &given);
    bool is_whole = given == 1 && (values->kind == KIND_LIST || is_vector(*values));
    shape_check_rank(is_whole ? sequence_length(*values) : given);
    Counts sizes = is_whole ? counts_of_sequence(*values, value_count, "a size")
                            : counts_of_values(values, given, value_count, "a size");
    return (Shape){sizes.count, (int)sizes.length};
}

int axis_argument(const Args *args, size_t index, const Array *x) {
    return shape_axis(x->shape, arg_given(args, index) ? arg_index(args, index) : -1);
}

int new_axis_argument(const Args *args, size_t index, const Array *x) {
    int64_t axis = arg_index(args, index), places = x->shape.rank + 1;
    if (axis < -places || axis >= places)
        fail_argument(args, index,
                      scratch_text("from %d to %d for the shape %s", (int)-places, (int)places - 1,
                                   shape_text(x->shape)));
    return (int)(axis < 0 ? axis + places : axis);
}

Array *flat_or_along(const Args *args, int *axis) {
    Array *x = arg_array(args, 0);
    *axis = arg_given(args, 1) ? axis_argument(args, 1, x) : 0;
    return arg_given(args, 1) ? x : tensor_reshape(x, SHAPE((Dim)x->count));
}

Array *tensor_or_list_argument(const Args *args, size_t index) {
    if (args->values[index].kind != KIND_LIST)
        return arg_array(args, index);
    const List *list = args->values[index].list;
    for (size_t i = 0; i < list->count; i++)
        if (!value_is_single(list->items[i]))
            fail_expected(scratch_text("each item of %s", arg_name(args, index)), "a number",
                          list->items[i]);
    return list_vector(list);
}

Array **arrays_of(const Value *values, size_t count, const char *what) {
    Array **arrays = scratch(count, sizeof(Array *));
    for (size_t i = 0; i < count; i++)
        if (!value_is_numeric(values[i]))
            fail_expected(what, "a tensor or a number", values[i]);
    value_arrays(values, count, arrays);
    return arrays;
}

/* Whether the value is a constant scalar that an integer dtype holds exactly. */
static bool is_element_of(DType dtype, Value value) {
    if (value.kind == KIND_I64)
        return dtype == I64 || element_round(dtype, (double)value.i64) == (double)value.i64;
    return value_is_plain_number(value) && fits_i64(value_element(value)) &&
           element_round(dtype, value_element(value)) == value_element(value);
}

Array *element_for(DType dtype, Value value) {
    if (!dtype_is_integer(dtype) || !is_element_of(dtype, value))
        return value_array(value);
    return tensor_cast(array_integer(value_bits(value)), dtype);
}

Array *element_argument(const Args *args, size_t index, DType dtype) {
    Value value = args->values[index];
    bool is_integer = value_is_single(value) && value_is_integer_tensor(value) &&
                      !array_is_traced(value_array(value));
    if (is_integer && dtype_is_integer(dtype))
        value = i64_value(value_bits(value));
    if (dtype_is_integer(dtype) && is_element_of(dtype, value))
        return element_for(dtype, value);
    return arg_scalar(args, index);
}
