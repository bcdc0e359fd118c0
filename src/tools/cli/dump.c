#include "tools/cli/dump.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "value/complex.h"
#include "value/generator.h"
#include "vm/closure.h"
#include "vm/machine.h"

enum { DEEPEST_SHOWN = 32 };

static void dump_value(Text *text, Value value, int depth);

static void dump_float(Text *text, const char *before, double x) {
    text_append_string(text, before);
    text_advance(text, format_hex(text_reserve(text, NUMBER_TEXT_SIZE), x));
}

static void dump_element(Text *text, const char *before, const Array *array, size_t index) {
    if (array->dtype == I64)
        text_printf(text, "%s%" PRId64, before, array_get_i64(array, index));
    else
        dump_float(text, before, array_get(array, index));
}

static void dump_array(Text *text, const Array *array) {
    if (array->shape.rank == 0) {
        dump_element(text, "num ", array, 0);
    } else {
        text_printf(text, "tensor shape=%s data=[", shape_text(array->shape));
        for (size_t i = 0; i < array->count; i++)
            dump_element(text, i ? " " : "", array, i);
        text_append_byte(text, ']');
    }
    if (array->dtype != F64)
        text_printf(text, " dtype=%s", dtype_name(array->dtype));
}

static void dump_quantized(Text *text, const Quantized *weight) {
    text_printf(text, "quantized i%d%s shape=[%zu, %zu] scales=[", weight->bits,
                weight->is_striped ? " by i8" : "", weight->rows, weight->columns);
    for (size_t i = 0; i < weight->rows * weight->row_scales; i++)
        dump_float(text, i ? " " : "",
                   quantized_scale(weight, i / weight->row_scales, i % weight->row_scales));
    text_append_string(text, "] codes=[");
    for (size_t i = 0; i < weight->rows * weight->columns; i++)
        text_printf(text, i ? " %d" : "%d",
                    quantized_code(weight, i / weight->columns, i % weight->columns));
    text_append_byte(text, ']');
}

static void dump_tree(Text *text, const GbmNode *tree, const GbmNode *node) {
    check_stack();
    if (node->feature == GBM_LEAF) {
        dump_float(text, "leaf ", node->weight);
        return;
    }
    text_printf(text, "split(%d", (int)node->feature);
    dump_float(text, ", ", node->threshold);
    text_append_string(text, node->missing_left ? " or NaN, " : ", ");
    dump_tree(text, tree, tree + node->left);
    text_append_string(text, ", ");
    dump_tree(text, tree, tree + node->right);
    text_append_byte(text, ')');
}

static void dump_model(Text *text, const Gbm *model) {
    text_printf(text, "gbm %s features=%zu", gbm_objective_name(model->objective),
                model->feature_count);
    dump_float(text, " base=", model->base);
    dump_float(text, " rate=", model->learning_rate);
    text_append_string(text, " trees=[");
    for (size_t i = 0; i < model->tree_count; i++) {
        text_append_string(text, i ? ", " : "");
        dump_tree(text, gbm_tree(model, i), gbm_tree(model, i));
    }
    text_append_byte(text, ']');
}

static void dump_list(Text *text, const List *list, int depth) {
    text_append_string(text, "list [");
    for (size_t i = 0; i < list->count; i++) {
        text_append_string(text, i ? ", " : "");
        dump_value(text, list->items[i], depth + 1);
    }
    text_append_byte(text, ']');
}

static int compare_keys(const void *a, const void *b) {
    return chars_compare(str_chars(((const Entry *)a)->key), str_chars(((const Entry *)b)->key));
}

static Entry *sorted_entries(const Table *table) {
    Entry *sorted = scratch(table->count, sizeof *sorted), *next = sorted;
    for (const Entry *entry = NULL; (entry = table_next(table, entry));)
        *next++ = *entry;
    qsort(sorted, table->count, sizeof *sorted, compare_keys);
    return sorted;
}

static void dump_table(Text *text, Value table, int depth) {
    Mark mark = temporaries_mark();
    const Entry *entries = sorted_entries(table.table);
    text_append_string(text, table.kind == KIND_DICT ? "dict {" : "record {");
    for (size_t i = 0; i < table.table->count; i++) {
        text_append_string(text, i ? ", " : "");
        if (table.kind == KIND_DICT)
            text_append_quoted(text, str_chars(entries[i].key));
        else
            text_append_chars(text, str_chars(entries[i].key));
        text_append_string(text, ": ");
        dump_value(text, entries[i].value, depth + 1);
    }
    text_append_byte(text, '}');
    temporaries_cut(mark);
}

static void dump_case(Text *text, const Case *variant, int depth) {
    text_append_string(text, "case ");
    text_append_chars(text, str_chars(variant->name));
    if (!is_absent(variant->payload)) {
        text_append_byte(text, '(');
        dump_value(text, variant->payload, depth + 1);
        text_append_byte(text, ')');
    }
}

static void dump_value(Text *text, Value value, int depth) {
    if (depth > DEEPEST_SHOWN) {
        text_append_string(text, "elided");
        return;
    }
    switch (value.kind) {
    case KIND_BOOL:
        text_append_string(text, value.i64 ? "bool true" : "bool false");
        break;
    case KIND_NUMBER:
        dump_float(text, "num ", value.number);
        break;
    case KIND_I64:
        text_append_string(text, "i64 ");
        text_append_integer(text, value.i64);
        break;
    case KIND_TENSOR:
        dump_array(text, value.tensor->array);
        break;
    case KIND_STR:
    case KIND_BYTES:
        text_append_string(text, value.kind == KIND_STR ? "str " : "bytes ");
        text_append_quoted(text, value_chars(value));
        break;
    case KIND_QUANTIZED:
        dump_quantized(text, value.quantized);
        break;
    case KIND_MODEL:
        dump_model(text, value.model);
        break;
    case KIND_COMPLEX:
        text_append_string(text, "complex ");
        dump_array(text, value_parts(value).re);
        text_append_byte(text, ' ');
        dump_array(text, value_parts(value).im);
        break;
    case KIND_GENERATOR:
        text_append_string(text, "rng ");
        generator_describe(text, value.generator);
        break;
    case KIND_LIST:
        dump_list(text, value.list, depth);
        break;
    case KIND_RECORD:
    case KIND_DICT:
        dump_table(text, value, depth);
        break;
    case KIND_CASE:
        dump_case(text, value.variant, depth);
        break;
    case KIND_CLOSURE:
        text_printf(text, "fn %s/%zu", value.closure->function->name,
                    value.closure->function->signature->count);
        break;
    case KIND_BUILTIN:
        text_printf(text, "builtin %s", native_name(value.native));
        break;
    default:
        text_append_string(text, "unit");
    }
}

static void dump_line(Text *text, Chars name, Value value) {
    text_append_chars(text, name);
    text_append_string(text, " = ");
    dump_value(text, value, 0);
    text_append_byte(text, '\n');
}

Text *canonical_dump(const Machine *machine, Value result) {
    Text *text = text_new();
    text_append_string(text, "# canonical v1\n");
    dump_line(text, chars_of("_result"), result);
    const Table *globals = scope_snapshot(machine->global);
    const Entry *entries = sorted_entries(globals);
    for (size_t i = 0; i < globals->count; i++)
        dump_line(text, str_chars(entries[i].key), entries[i].value);
    return text;
}
