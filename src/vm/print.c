#include "vm/print.h"

#include <inttypes.h>

#include "base/text/number_text.h"
#include "value/complex.h"
#include "value/cycle_detector.h"
#include "value/generator.h"
#include "vm/builtin.h"
#include "vm/closure.h"

/* A value with more than MOST_UNABRIDGED items keeps only ITEMS_AT_EACH_END of each axis. */
enum { ITEMS_AT_EACH_END = 3, MOST_UNABRIDGED = 1000 };

typedef struct {
    Text *text;
    bool abridges;
    const Array *imaginary; /* of the tensor at hand, or NULL */
} Printer;

static void append_value(const Printer *printer, Value value, CycleDetector detector);

/* Prints the separator after item i, and an ellipsis if items are skipped. Returns the next
 * index. */
static size_t next_item(const Printer *printer, size_t i, size_t count, const char *separator) {
    if (i + 1 < count)
        text_append_string(printer->text, separator);
    if (!printer->abridges || i + 1 != ITEMS_AT_EACH_END || count <= 2 * ITEMS_AT_EACH_END)
        return i + 1;
    text_printf(printer->text, "...%s", separator);
    return count - ITEMS_AT_EACH_END;
}

static double round_to_dtype(int dtype, double x) {
    return element_round((DType)dtype, x);
}

static void append_real(Text *text, const Array *array, size_t index) {
    double element = array_get(array, index);
    if (array->dtype == I64)
        text_printf(text, "%" PRId64, array_get_i64(array, index));
    else if (array->dtype == F64)
        text_append_number(text, element);
    else
        text_advance(text, format_narrow(text_reserve(text, NUMBER_TEXT_SIZE), element,
                                         round_to_dtype, (int)array->dtype));
}

/* A complex one is as in 1-2i. Its second sign is the imaginary part's own, if that prints one. */
static void append_element(const Printer *printer, const Array *array, size_t index) {
    append_real(printer->text, array, index);
    if (!printer->imaginary)
        return;
    Mark mark = temporaries_mark();
    Text *imaginary = text_new();
    append_real(imaginary, printer->imaginary, index);
    Chars digits = text_chars(imaginary);
    bool is_signed = digits.bytes[0] == '-' || digits.bytes[0] == '+';
    text_printf(printer->text, "%s%.*si", is_signed ? "" : "+", (int)digits.length, digits.bytes);
    temporaries_cut(mark);
}

/* Prints the subarray with row-major number `part`, which spans the axes from `axis` on. An
 * abridged tensor has a line for each row. */
static void append_axis(const Printer *printer, const Array *array, int axis, size_t part) {
    if (axis == array->shape.rank) {
        append_element(printer, array, part);
        return;
    }
    check_interrupt(NULL);
    const char *separator = ", ";
    if (printer->abridges && axis + 1 < array->shape.rank)
        separator = scratch_text(",\n%*s", (int)strlen("tensor([") + axis, "");
    size_t count = (size_t)array->shape.dim[axis];
    text_append_byte(printer->text, '[');
    for (size_t i = 0; i < count; i = next_item(printer, i, count, separator))
        append_axis(printer, array, axis + 1, part * count + i);
    text_append_byte(printer->text, ']');
}

/* The number of elements or, if an axis is empty, of the `[]` that are printed. */
static double printed_items(const Array *array) {
    double count = 1;
    for (int axis = 0; axis < array->shape.rank && array->shape.dim[axis] > 0; axis++)
        count *= (double)array->shape.dim[axis];
    return count;
}

static void append_tensor(const Printer *printer, ComplexParts parts) {
    Text *text = printer->text;
    const Array *array = parts.re;
    Printer own = {.text = text,
                   .abridges = printer->abridges && printed_items(array) > MOST_UNABRIDGED,
                   .imaginary = parts.im};
    if (array->shape.rank == 0) {
        append_element(&own, array, 0);
        return;
    }
    text_append_string(text, "tensor(");
    append_axis(&own, array, 0, 0);
    text_printf(text, ", shape=%s", shape_text(array->shape));
    if (array->dtype != F64)
        text_printf(text, ", dtype=%s", dtype_name(array->dtype));
    text_append_byte(text, ')');
}

static void append_list(const Printer *printer, const List *list, CycleDetector detector) {
    Printer own = {.text = printer->text,
                   .abridges = printer->abridges && list->count > MOST_UNABRIDGED};
    text_append_byte(own.text, '[');
    for (size_t i = 0; i < list->count; i = next_item(&own, i, list->count, ", "))
        append_value(printer, list->items[i], detector);
    text_append_byte(own.text, ']');
}

static void append_table(const Printer *printer, const Table *table, CycleDetector detector) {
    Text *text = printer->text;
    const char *separator = "";
    text_append_byte(text, '{');
    for (const Entry *entry = NULL; (entry = table_next(table, entry)); separator = ", ") {
        text_append_string(text, separator);
        text_append_chars(text, str_chars(entry->key));
        text_append_string(text, ": ");
        append_value(printer, entry->value, detector);
    }
    text_append_byte(text, '}');
}

static void append_case(const Printer *printer, const Case *variant, CycleDetector detector) {
    text_append_chars(printer->text, str_chars(variant->name));
    if (is_absent(variant->payload))
        return;
    text_append_byte(printer->text, '(');
    append_value(printer, variant->payload, detector);
    text_append_byte(printer->text, ')');
}

static void append_closure(Text *text, const Function *function) {
    text_printf(text, "<fn %s(", function->name);
    for (size_t i = 0; i < function->signature->count; i++)
        text_printf(text, "%s%s", i ? ", " : "", function->signature->params[i].name.bytes);
    text_append_string(text, ")>");
}

static void append_value(const Printer *printer, Value value, CycleDetector detector) {
    Text *text = printer->text;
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
    case KIND_COMPLEX:
        append_tensor(printer, value_parts(value));
        break;
    case KIND_STR:
    case KIND_BYTES:
        text_append_chars(text, value_chars(value));
        break;
    case KIND_QUANTIZED:
        text_printf(text, "quantized(i%d, shape=[%zu, %zu]%s)", value.quantized->bits,
                    value.quantized->rows, value.quantized->columns,
                    value.quantized->is_striped ? ", activations=i8" : "");
        break;
    case KIND_MODEL:
        gbm_describe(text, value.model);
        break;
    case KIND_GENERATOR:
        text_append_string(text, "<rng ");
        generator_describe(text, value.generator);
        text_append_byte(text, '>');
        break;
    case KIND_LIST:
        append_list(printer, value.list, cycle_detector_enter(detector, value.list, NULL));
        break;
    case KIND_RECORD:
    case KIND_DICT:
        append_table(printer, value.table, cycle_detector_enter(detector, value.table, NULL));
        break;
    case KIND_CASE:
        append_case(printer, value.variant, cycle_detector_enter(detector, value.variant, NULL));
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
    append_value(&(Printer){.text = text, .abridges = false}, value, (CycleDetector){0});
}

void text_append_abridged(Text *text, Value value) {
    append_value(&(Printer){.text = text, .abridges = true}, value, (CycleDetector){0});
}

Str *value_text(Value value) {
    if (value.kind == KIND_STR)
        return value.str;
    char digits[NUMBER_TEXT_SIZE];
    if (value.kind == KIND_I64)
        return str_new((Chars){.bytes = digits, .length = format_integer(digits, value.i64)});
    if (value.kind == KIND_NUMBER)
        return str_new((Chars){.bytes = digits, .length = format_number(digits, value.number)});
    Text *text = text_new();
    text_append_value(text, value);
    return str_new(text_chars(text));
}
