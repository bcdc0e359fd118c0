#include "value/value.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/runtime.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "ops/index.h"
#include "transforms/record.h"
#include "value/case.h"
#include "value/list.h"
#include "value/table.h"

static void destroy_tensor(Object *object) {
    release(((Tensor *)object)->array);
    memory_free(object, sizeof(Tensor));
    runtime()->tensor_count--;
}

static const Class tensor_class = {.destroy = destroy_tensor};

Value array_value(Array *array) {
    if (array_is_number(array) && !array_is_hollow(array) && !array_is_followed(array))
        return number_value(array_get(array, 0));
    if (UNLIKELY(recorder()) && !array_is_followed(array))
        array = record_constant(trace_live(array));
    runtime()->transforms.operations++;
    Tensor *tensor = object_new(&tensor_class, sizeof *tensor);
    tensor->array = retain(array);
    runtime()->tensor_count++;
    return object_value(KIND_TENSOR, temporary(tensor));
}

Array *value_array(Value value) {
    if (value.kind == KIND_TENSOR)
        return value.tensor->array;
    if (!value_is_numeric(value))
        fail("expected a tensor or a number, but found %s", value_description(value));
    if (value.kind == KIND_I64 && !fits_f64(value.i64))
        return array_integer(value.i64);
    return array_number(value_element(value));
}

void value_arrays(const Value *values, size_t count, Array **arrays) {
    bool has_integers = false;
    for (size_t i = 0; i < count; i++) {
        arrays[i] = value_array(values[i]);
        has_integers |= dtype_class(arrays[i]->dtype) == CLASS_INTEGER;
    }
    for (size_t i = 0; has_integers && i < count; i++)
        if (values[i].kind == KIND_I64)
            arrays[i] = array_integer(values[i].i64);
}

double value_number(Value value, const char *what) {
    if (!value_is_single(value))
        fail_expected(what, "a number", value);
    return value_element(value);
}

int64_t value_truncated(Value value, const char *what) {
    if (value_is_single(value) && value_unboxed(value).kind == KIND_I64)
        return value_bits(value);
    double number = value_number(value, what);
    if (!fits_i64(number))
        fail_expected(what, isfinite(number) ? "within an I64's range" : "finite", value);
    return (int64_t)number;
}

/* Whether the next whole number away from 0 is only some units in the last place away. */
static bool is_nearly_whole(double number) {
    double gap = ceil(fabs(number)) - fabs(number);
    return gap > 0 && gap <= fabs(number) * 0x1p-49;
}

int64_t value_count(Value value, const char *what) {
    int64_t count = value_truncated(value, what);
    if (is_nearly_whole(value_element(value)))
        fail("%s is %s, which a rounding error would cut to %" PRId64
             "; use round(...) or floor(...)",
             what, number_string(value_element(value)), count);
    return count;
}

int64_t value_index(Value value, const char *what) {
    int64_t index = value_truncated(value, what);
    if ((double)index != value_element(value))
        fail_fraction(what, value_element(value));
    return index;
}

bool value_is_true(Value value) {
    switch (value.kind) {
    case KIND_UNIT:
        return false;
    case KIND_BOOL:
    case KIND_I64:
        return value.i64 != 0;
    case KIND_NUMBER:
        return value.number != 0;
    case KIND_TENSOR:
        if (!value_is_single(value))
            fail("%s", condition_refusal(value_description(value)));
        return value_element(value) != 0;
    case KIND_COMPLEX:
        fail("%s", condition_refusal(value_description(value)));
    case KIND_STR:
        return value.str->length > 0;
    case KIND_LIST:
        return value.list->count > 0;
    case KIND_RECORD:
        return value.table->count > 0;
    default:
        return true;
    }
}

const char *condition_refusal(const char *description) {
    return scratch_text("a condition must be one truth, but is %s; any(...) and all(...) reduce a "
                        "mask, and where(...) chooses element by element",
                        description);
}

const char *advice_for_tensor(Kind found) {
    if (found == KIND_BOOL)
        return "; `==` gives one Bool for whole tensors, and equal(a, b) gives a mask";
    if (found == KIND_COMPLEX)
        return "; real(z), imag(z) and abs(z) are real";
    if (found == KIND_RECORD)
        return "; map_leaves and zip_leaves reach the tensors in a record";
    return found == KIND_LIST ? "; tensor(...) makes a tensor of a list" : "";
}

static const char *counted(const char *what, size_t count, const char *part) {
    return scratch_text("%s of %zu %s%s", what, count, part, count == 1 ? "" : "s");
}

static const char *describe_array(const Array *array) {
    if (array->shape.rank > 0)
        return scratch_text("a tensor of shape %s", shape_text(array->shape));
    if (array_is_hollow(array) || array_is_batched(array))
        return "a scalar";
    if (array->dtype == I64)
        return scratch_text("the i64 %" PRId64, array_get_i64(array, 0));
    const char *kind = array->dtype == F64 ? "number" : dtype_name(array->dtype);
    return scratch_text("the %s %s", kind, number_string(array_get(array, 0)));
}

const char *value_description(Value value) {
    switch (value.kind) {
    case KIND_UNIT:
        return "unit";
    case KIND_BOOL:
        return value.i64 ? "the Bool true" : "the Bool false";
    case KIND_NUMBER:
        return scratch_text("the number %s", number_string(value.number));
    case KIND_I64:
        return scratch_text("the I64 %" PRId64, value.i64);
    case KIND_TENSOR:
        return describe_array(value.tensor->array);
    case KIND_COMPLEX:
        return scratch_text("a complex tensor of shape %s", shape_text(value.tensor->array->shape));
    case KIND_STR:
        return scratch_text("the Str %s", quoted(str_chars(value.str)));
    case KIND_BYTES:
        return counted("a Bytes", value.bytes->length, "byte");
    case KIND_QUANTIZED:
        return "a quantised weight";
    case KIND_MODEL:
        return "a boosted model";
    case KIND_GENERATOR:
        return "a generator";
    case KIND_LIST:
        return counted("a list", value.list->count, "item");
    case KIND_RECORD:
        return counted("a record", value.table->count, "field");
    case KIND_DICT:
        return counted("a dict", value.table->count, "key");
    case KIND_CASE:
        return scratch_text("the case %s%s", str_c(value.variant->name),
                            is_absent(value.variant->payload) ? "" : "(...)");
    case KIND_CLOSURE:
    case KIND_BUILTIN:
        return "a function";
    default:
        return "nothing";
    }
}

void fail_expected(const char *what, const char *expected, Value found) {
    fail("%s must be %s, but is %s", what, expected, value_description(found));
}
