/* inspecting.c: the builtins that ask about a tensor. */
#include "builtins/core/tree.h"
#include "builtins/tensor/complex.h"
#include "value/complex.h"
#include "value/cycle_detector.h"

static Value shape_body(const Args *args) {
    Shape shape = arg_array(args, 0)->shape;
    List *sizes = list_new(shape.rank);
    for (int i = 0; i < shape.rank; i++)
        list_push(sizes, number_value((double)shape.dim[i]));
    return list_value(sizes);
}

static Value numel_body(const Args *args) {
    return number_value((double)arg_array(args, 0)->count);
}

static Value item_body(const Args *args) {
    Value x = args->values[0];
    if (value_is_batched(x) || (value_is_recorded(x) && x.tensor->array->dtype != I64))
        return array_value(tensor_stop_gradient(arg_scalar(args, 0)));
    return x.kind == KIND_NUMBER ? x : element_value(value_array(x), 0);
}

static Value dtype_body(const Args *args) {
    DType dtype = args->values[0].kind == KIND_I64 ? I64 : arg_array(args, 0)->dtype;
    return str_value(str_from_c(dtype_name(dtype)));
}

/* The items of a list, or the entries of a record or dict, which are ABSENT in its holes; or a
 * complex tensor's parts. */
static size_t child_count(Value tree) {
    if (tree.kind == KIND_COMPLEX)
        return 2;
    if (tree.kind == KIND_LIST)
        return tree.list->count;
    return is_branch(tree) ? tree.table->used : 0;
}

static Value child(Value tree, size_t index) {
    if (tree.kind == KIND_COMPLEX)
        return array_value(index == 0 ? value_parts(tree).re : value_parts(tree).im);
    return tree.kind == KIND_LIST ? tree.list->items[index] : tree.table->entries[index].value;
}

static bool all_finite(Value tree, CycleDetector detector) {
    if (value_is_numeric(tree))
        return array_all_finite(value_array(tree));
    if (!is_branch(tree) && !is_absent(tree))
        fail_expected("each part", "a tensor, a number, a list, a record or a dict", tree);
    for (size_t i = 0; i < child_count(tree); i++)
        if (!all_finite(child(tree, i), cycle_detector_enter(detector, tree.object, NULL)))
            return false;
    return true;
}

static Value all_finite_body(const Args *args) {
    return bool_value(all_finite(args->values[0], (CycleDetector){0}));
}

static double total_bytes(Value tree, CycleDetector detector) {
    if (tree.kind == KIND_NUMBER)
        return sizeof tree.number;
    if (tree.kind == KIND_TENSOR)
        return (double)array_bytes(tree.tensor->array);
    if (tree.kind == KIND_QUANTIZED)
        return (double)quantized_bytes(tree.quantized);
    double total = 0;
    for (size_t i = 0; i < child_count(tree); i++)
        total += total_bytes(child(tree, i), cycle_detector_enter(detector, tree.object, NULL));
    return total;
}

static Value nbytes_body(const Args *args) {
    return number_value(total_bytes(args->values[0], (CycleDetector){0}));
}

const Builtin inspecting_builtins[] = {
    {.name = "shape",
     .params = "x: Tensor",
     .result = "List[F64]",
     .doc = "The list of the sizes of x's axes.",
     .body = shape_body,
     .on_complex = on_real_part,
     .traits = SHAPED | DROPS_UNITS | RULED_FIRST,
     .rule = RULE_SHAPE,
     .derivative = NO_DERIVATIVE,
     .samples = "shape(m)"},
    {.name = "numel",
     .params = "x: Tensor",
     .result = "F64",
     .doc = "The number of elements.",
     .body = numel_body,
     .on_complex = on_real_part,
     .traits = SHAPED | DROPS_UNITS | RULED_FIRST,
     .rule = RULE_NUMEL,
     .derivative = NO_DERIVATIVE,
     .samples = "numel(m)"},
    {.name = "item",
     .params = "x: Number",
     .result = "F64",
     .doc = "The only element of x, as a constant number, or as an I64 from an i64 tensor.",
     .body = item_body,
     .traits = SHAPED | DROPS_UNITS,
     .rule = RULE_ITEM,
     .derivative = CUTS_DERIVATIVE,
     .samples = "item(v[1:2])"},
    {.name = "dtype",
     .params = "x: Tensor",
     .result = "Str",
     .doc = "The name of x's dtype.",
     .body = dtype_body,
     .on_complex = on_real_part,
     .traits = RECORDABLE,
     .rule = RULE_DTYPE,
     .derivative = NO_DERIVATIVE},
    {.name = "all_finite",
     .params = "t",
     .result = "Bool",
     .doc = "Whether a tensor, or a tree of them, is free of NaN and infinities.",
     .body = all_finite_body,
     .traits = RECORDABLE,
     .derivative = NO_DERIVATIVE},
    {.name = "nbytes",
     .params = "t",
     .result = "F64",
     .doc = "The bytes that the elements of a tensor, a quantised weight or a tree take.",
     .body = nbytes_body,
     .traits = RECORDABLE,
     .derivative = NO_DERIVATIVE,
     .samples = "nbytes([s, m])"},
    {0},
};
