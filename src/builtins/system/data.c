/* Tables and saved values in files. */
#include "base/text/unicode.h"
#include "builtins/system/args.h"
#include "formats/ending.h"
#include "formats/tables/csv.h"
#include "formats/tables/table.h"
#include "formats/tensors/store.h"
#include "vm/output.h"
#include "vm/print.h"

/* The file may be a standard stream, so what has been printed goes out first. */
static Chars data_path(const Args *args, size_t index) {
    output_flush();
    return arg_path(args, index);
}

static Value read_csv_body(const Args *args) {
    return array_value(read_matrix(data_path(args, 0)));
}

static Value read_frame_body(const Args *args) {
    DataFrame frame = read_frame(data_path(args, 0));
    Table *record = table_new(frame.column_count);
    for (size_t i = 0; i < frame.column_count; i++)
        table_set(record, str_new(frame.columns[i].name), array_value(frame.columns[i].numbers));
    return record_value(record);
}

static Value read_table_body(const Args *args) {
    TableOptions options = {0};
    if (arg_given(args, 1)) {
        options.separator = arg_text(args, 1);
        if (!is_separator(options.separator))
            fail_argument(args, 1, "one character, other than a double quote or a line end");
    }
    if (arg_given(args, 2)) {
        Chars mark = arg_text(args, 2);
        if (!chars_are(mark, ".") && !chars_are(mark, ","))
            fail_argument(args, 2, "\".\" or \",\"");
        options.decimal = mark.bytes[0];
    }
    options.has_skip = arg_given(args, 3);
    options.skip = options.has_skip ? arg_size(args, 3) : 0;
    return read_table(data_path(args, 0), options);
}

static Column column_of(const Entry *field) {
    Column column = {.name = str_chars(field->key)};
    Value cells = field->value;
    if (cells.kind == KIND_TENSOR && cells.tensor->array->shape.rank == 1) {
        column.numbers = cells.tensor->array;
        return column;
    }
    if (cells.kind != KIND_LIST)
        fail_expected(scratch_text("the column %s", quoted(column.name)),
                      "a tensor of rank 1 or a list of Str", cells);
    Chars *texts = scratch(cells.list->count, sizeof *texts);
    for (size_t row = 0; row < cells.list->count; row++) {
        if (cells.list->items[row].kind != KIND_STR)
            fail("the column %s is a list, so it must hold only Strs, but item %zu is %s",
                 quoted(column.name), row, value_description(cells.list->items[row]));
        texts[row] = str_chars(cells.list->items[row].str);
    }
    column.texts = texts;
    return column;
}

static Value write_frame_body(const Args *args) {
    const Table *record = args->values[0].table;
    if (record->count == 0)
        fail_argument(args, 0, "a record of one or more columns");
    DataFrame frame = {scratch(record->count, sizeof(Column)), .column_count = record->count};
    for (size_t i = 0; i < frame.column_count; i++) {
        frame.columns[i] = column_of(&record->entries[i]);
        size_t rows = sequence_length(record->entries[i].value);
        if (i > 0 && rows != frame.row_count)
            fail("the column %s has %zu rows, but %s has %zu", quoted(frame.columns[i].name), rows,
                 quoted(frame.columns[0].name), frame.row_count);
        frame.row_count = rows;
    }
    Chars path = data_path(args, 1);
    require_honest_ending(path, ".csv .txt", "CSV");
    write_frame(frame, path);
    return UNIT;
}

static Value save_body(const Args *args) {
    store_save(args->values[0], data_path(args, 1));
    return UNIT;
}

static Value load_body(const Args *args) {
    return store_load(data_path(args, 0));
}

static Value save_value_body(const Args *args) {
    return write_file_result(arg_path(args, 1), str_chars(value_text(args->values[0])));
}

static Value load_value_body(const Args *args) {
    return read_file_result(arg_path(args, 0));
}

const Builtin data_builtins[] = {
    {.name = "read_csv",
     .params = "path: Str",
     .result = "Tensor",
     .doc = "A table of numbers with no header, as a matrix. A missing cell is NaN.",
     .body = read_csv_body,
     .rule = RULE_MATRIX_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "read_frame",
     .params = "path: Str",
     .result = "Record",
     .doc = "A table of numbers under a header, as a record of columns. A missing cell is NaN.",
     .body = read_frame_body,
     .derivative = NO_DERIVATIVE},
    {.name = "read_table",
     .params = "path: Str; [sep: Str], [decimal: Str], [skip: Count]",
     .result = "Record",
     .doc = "A table as a spreadsheet saves it, as a record of f64 vectors and lists of Str.",
     .body = read_table_body,
     .derivative = NO_DERIVATIVE},
    {.name = "write_frame",
     .params = "frame: Record, path: Str",
     .result = "Unit",
     .doc = "Writes a record of vectors or lists of Str as a CSV file, losing no digit.",
     .body = write_frame_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "save",
     .params = "value, path: Str",
     .result = "Unit",
     .doc = "Stores any value but a function, exactly; or tensors, as .npy or .safetensors.",
     .body = save_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "load",
     .params = "path: Str",
     .result = "Any",
     .doc = "What save stored in the file, or the tensors of an npy or safetensors file.",
     .body = load_body,
     .derivative = NO_DERIVATIVE},
    {.name = "save_value",
     .params = "value, path: Text",
     .result = "Res[Unit]",
     .doc = "Writes str(value) to a file.",
     .body = save_value_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "load_value",
     .params = "path: Text",
     .result = "Res[Str]",
     .doc = "A file's text, not parsed.",
     .body = load_value_body,
     .derivative = NO_DERIVATIVE},
    {0},
};
