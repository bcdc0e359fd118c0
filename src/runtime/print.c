#include "runtime/print.h"

#include "base/number_text.h"
#include "runtime/builtin.h"
#include "runtime/closure.h"
#include "runtime/trail.h"

static void append_value(Text *text, Value value, Trail trail);

static double round_to_dtype(int dtype, double x) {
    return element_round((DType)dtype, x);
}

static void append_element(Text *text, const Array *array, size_t index) {
    double element = array_get(array, index);
    if (array->dtype == F64)
        text_append_number(text, element);
    else
        text_advance(text, format_narrow(text_reserve(text, NUMBER_TEXT_SIZE), element,
                                         round_to_dtype, (int)array->dtype));
}

/* The part that starts at element *next and spans the axes from this one on. */
static void append_axis(Text *text, const Array *array, int axis, size_t *next) {
    if (axis == array->shape.rank) {
        append_element(text, array, (*next)++);
        return;
    }
    text_append_byte(text, '[');
    for (Dim i = 0; i < array->shape.dim[axis]; i++) {
        if (i > 0)
            text_append_string(text, ", ");
        append_axis(text, array, axis + 1, next);
    }
    text_append_byte(text, ']');
}

static void append_tensor(Text *text, const Array *array) {
    if (array->shape.rank == 0) {
        append_element(text, array, 0);
        return;
    }
    size_t next = 0;
    text_append_string(text, "tensor(");
    append_axis(text, array, 0, &next);
    text_printf(text, ", shape=%s", shape_text(array->shape));
    if (array->dtype != F64)
        text_printf(text, ", dtype=%s", dtype_name(array->dtype));
    text_append_byte(text, ')');
}

static void append_list(Text *text, const List *list, Trail trail) {
    text_append_byte(text, '[');
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            text_append_string(text, ", ");
        append_value(text, list->items[i], trail);
    }
    text_append_byte(text, ']');
}

static void append_table(Text *text, const Table *table, Trail trail) {
    const char *separator = "";
    text_append_byte(text, '{');
    for (const Entry *entry = NULL; (entry = table_next(table, entry)); separator = ", ") {
        text_append_string(text, separator);
        text_append_chars(text, str_chars(entry->key));
        text_append_string(text, ": ");
        append_value(text, entry->value, trail);
    }
    text_append_byte(text, '}');
}

static void append_case(Text *text, const Case *variant, Trail trail) {
    text_append_chars(text, str_chars(variant->name));
    if (is_absent(variant->payload))
        return;
    text_append_byte(text, '(');
    append_value(text, variant->payload, trail);
    text_append_byte(text, ')');
}

static void append_closure(Text *text, const Function *function) {
    text_printf(text, "<fn %s(", function->name);
    for (size_t i = 0; i < function->signature->count; i++)
        text_printf(text, "%s%s", i ? ", " : "", function->signature->params[i].name.bytes);
    text_append_string(text, ")>");
}

static void append_value(Text *text, Value value, Trail trail) {
    switch (value.kind) {
    case KIND_BOOL:
        text_append_string(text, value.i64 ? "true" : "false");
        break;
    case KIND_NUMBER:
        text_append_number(text, value.number);
        break;
    case KIND_I64:
        text_append_integer(text, value.i64);
        break;
    case KIND_TENSOR:
        append_tensor(text, value.tensor->array);
        break;
    case KIND_STR:
    case KIND_BYTES:
        text_append_chars(text, value_chars(value));
        break;
    case KIND_QUANTIZED:
        text_printf(text, "quantized(i%d, shape=[%zu, %zu])", value.quantized->bits,
                    value.quantized->rows, value.quantized->columns);
        break;
    case KIND_MODEL:
        gbm_describe(text, value.model);
        break;
    case KIND_LIST:
        append_list(text, value.list, trail_enter(trail, value.list, NULL));
        break;
    case KIND_RECORD:
    case KIND_DICT:
        append_table(text, value.table, trail_enter(trail, value.table, NULL));
        break;
    case KIND_CASE:
        append_case(text, value.variant, trail_enter(trail, value.variant, NULL));
        break;
    case KIND_CLOSURE:
        append_closure(text, value.closure->function);
        break;
    case KIND_BUILTIN:
        text_printf(text, "<builtin %s>", native_name(value.native));
        break;
    default:
        text_append_string(text, "()");
    }
}

void text_append_value(Text *text, Value value) {
    append_value(text, value, (Trail){0});
}

Str *value_text(Value value) {
    if (value.kind == KIND_STR)
        return value.str;
    char digits[NUMBER_TEXT_SIZE];
    if (value.kind == KIND_I64)
        return str_new((Chars){digits, format_integer(digits, value.i64)});
    if (value.kind == KIND_NUMBER)
        return str_new((Chars){digits, format_number(digits, value.number)});
    Text *text = text_new();
    text_append_value(text, value);
    return str_new(text_chars(text));
}
