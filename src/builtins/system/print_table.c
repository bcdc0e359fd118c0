/* print_table.c: a frame, a list of records or a matrix, in aligned columns. */
#include "base/text/unicode.h"
#include "base/text/width.h"
#include "builtins/core/format.h"
#include "builtins/core/time.h"
#include "builtins/system/columns.h"
#include "formats/time/time_text.h"
#include "value/str.h"
#include "vm/output.h"
#include "vm/print.h"

enum { FRAME, FORMATS, DATES, ROWS };
enum { GAP = 2 };

/* A narrow float keeps its dtype, and so shows no more digits than it has. */
static Value element_of(const Array *x, size_t index) {
    if (x->dtype == F32 || x->dtype == F16 || x->dtype == BF16)
        return array_value(array_filled(x->dtype, SCALAR_SHAPE, array_get(x, index)));
    return element_value(x, index);
}

static Value cell_at(Value column, size_t row) {
    bool is_vector = column.kind == KIND_TENSOR && column.tensor->array->shape.rank == 1;
    return is_vector ? element_of(column.tensor->array, row) : sequence_item(column, row);
}

/* Each kind of argument becomes a frame: a record of columns of one length. */

static Table *frame_of_matrix(Value matrix) {
    const Array *cells = matrix.tensor->array;
    size_t rows = sequence_length(matrix), columns = (size_t)cells->shape.dim[1];
    Table *frame = table_new(columns);
    for (size_t j = 0; j < columns; j++) {
        List *column = list_new(rows);
        for (size_t i = 0; i < rows; i++)
            list_push(column, element_of(cells, i * columns + j));
        table_set(frame, str_new(chars_of(scratch_text("%zu", j))), list_value(column));
    }
    return frame;
}

static Table *frame_of_records(const List *rows) {
    Table *frame = table_new(0);
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].kind != KIND_RECORD)
            fail_expected(scratch_text("row %zu", i), "a record", rows->items[i]);
        const Table *row = rows->items[i].table;
        for (const Entry *cell = row->entries; cell < row->entries + row->count; cell++) {
            if (i == 0)
                table_set(frame, cell->key, list_value(list_new(rows->count)));
            const Entry *column = table_find_chars(frame, str_chars(cell->key));
            if (column)
                list_push(column->value.list, cell->value);
            if (!column || (i > 0 && row->count != frame->count))
                fail("each row must have the fields of the first, but row %zu does not", i);
        }
    }
    return frame;
}

static const Table *arg_frame(const Args *args) {
    Value value = args->values[FRAME];
    if (value.kind == KIND_RECORD)
        return value.table;
    if (value.kind == KIND_LIST)
        return frame_of_records(value.list);
    if (value.tensor->array->shape.rank != 2)
        fail_argument(args, FRAME, "a record of columns, a list of records or a matrix");
    return frame_of_matrix(value);
}

/* The rows that are shown: the first `head` and the last `tail` of them. */
typedef struct {
    size_t count, head, tail;
} ShownRows;

static size_t row_at(ShownRows rows, size_t shown) {
    return shown < rows.head ? shown : rows.count - (rows.head + rows.tail - shown);
}

typedef struct {
    Chars name, *cells;
    size_t width;
    bool is_numeric;
} PrintedColumn;

/* Times to the second. An id is all but never a whole number of billions. */
static Chars guessed_time_format(Value cells) {
    if (!holds_i64(cells) || cells.tensor->array->shape.rank != 1)
        return chars_of("");
    const int64_t *times = times_in(cells, "a column");
    bool is_far = false;
    for (size_t i = 0; i < sequence_length(cells); i++) {
        if (times[i] != NOT_A_TIME && times[i] % SECOND != 0)
            return chars_of("");
        is_far |= is_far_from_1970(times[i]);
    }
    return is_far ? exact_time_format(times, sequence_length(cells)) : chars_of("");
}

/* A format with no field is one for times. One for all the columns applies to their numbers. */
typedef struct {
    Chars time_format, template;
    const int64_t *times; /* the column's, if it has a time_format */
    bool is_for_numbers;
} CellStyle;

static CellStyle style_of(const Args *args, const Entry *column, Chars time_format) {
    if (!arg_given(args, DATES))
        time_format = guessed_time_format(column->value);
    Value given = format_for_column(args->values[FORMATS], str_chars(column->key), "formats");
    CellStyle style = {.time_format = time_format,
                       .is_for_numbers = args->values[FORMATS].kind == KIND_STR};
    if (is_absent(given) || (style.is_for_numbers && time_format.length > 0))
        return style;
    Chars format = str_chars(given.str);
    if (style.is_for_numbers || memchr(format.bytes, '{', format.length))
        return (CellStyle){.template = format, .is_for_numbers = style.is_for_numbers};
    style.time_format = format;
    return style;
}

static Chars cell_shown(const Entry *column, size_t row, CellStyle style) {
    Value cell = cell_at(column->value, row);
    Text *text = text_new();
    if (style.time_format.length > 0) {
        text_append_time(text, style.times[row], style.time_format);
    } else if (style.template.bytes && (value_is_scalar(cell) || !style.is_for_numbers)) {
        text = formatted(style.template, &cell, 1);
    } else {
        text_append_value(text, cell);
    }
    return text_chars(one_line(text_chars(text)));
}

static bool is_plain_decimal(Chars cell) {
    return cell.length > 0 && chars_span(cell, "-.0123456789") == cell.length;
}

static size_t decimals_in(Chars cell) {
    const char *point = memchr(cell.bytes, '.', cell.length);
    return point && is_plain_decimal(cell) ? (size_t)(chars_end(cell) - point - 1) : 0;
}

/* Adds zeros, so that the numbers' points line up. */
static void even_decimals(Chars *cells, size_t count) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = max_size(most, decimals_in(cells[i]));
    for (size_t i = 0; i < count; i++) {
        size_t own = decimals_in(cells[i]);
        if (own < most && is_plain_decimal(cells[i]))
            cells[i] = chars_of(
                scratch_text("%s%s%0*d", cells[i].bytes, own ? "" : ".", (int)(most - own), 0));
    }
}

static PrintedColumn printed_column(const Entry *column, ShownRows rows, CellStyle style) {
    size_t count = rows.head + rows.tail;
    if (style.time_format.length > 0)
        style.times = column_times(column->value, str_chars(column->key));
    PrintedColumn printed = {.name = text_chars(one_line(str_chars(column->key))),
                             .cells = scratch(count, sizeof(Chars)),
                             .is_numeric = style.time_format.length == 0};
    for (size_t i = 0; i < count; i++) {
        printed.cells[i] = cell_shown(column, row_at(rows, i), style);
        printed.is_numeric &= value_is_scalar(cell_at(column->value, row_at(rows, i)));
    }
    if (printed.is_numeric && !style.template.bytes)
        even_decimals(printed.cells, count);
    printed.width = max_size(text_columns(printed.name), 1);
    for (size_t i = 0; i < count; i++)
        printed.width = max_size(printed.width, text_columns(printed.cells[i]));
    return printed;
}

/* Writing out. Numbers go right, and all else left. */

static void append_aligned(Text *line, const PrintedColumn *column, Chars cell) {
    int padding = (int)(column->width - text_columns(cell));
    text_printf(line, "%*s%s%*s", column->is_numeric ? padding : 0, "", cell.bytes,
                GAP + (column->is_numeric ? 0 : padding), "");
}

static void write_line(Text *line) {
    while (line->length > 0 && line->bytes[line->length - 1] == ' ')
        text_truncate(line, line->length - 1);
    text_append_byte(line, '\n');
    output_write(text_chars(line));
    text_truncate(line, 0);
}

static void write_heading(Text *line, const PrintedColumn *columns, size_t count) {
    for (size_t j = 0; j < count; j++)
        append_aligned(line, &columns[j], columns[j].name);
    write_line(line);
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0; i < columns[j].width; i++)
            text_append_byte(line, '-');
        text_printf(line, "%*s", GAP, "");
    }
    write_line(line);
}

static void write_table(const PrintedColumn *columns, size_t count, ShownRows rows) {
    Text *line = text_new();
    write_heading(line, columns, count);
    size_t shown = rows.head + rows.tail;
    for (size_t i = 0; i <= shown; i++) {
        if (i == rows.head && shown < rows.count) {
            text_printf(line, "... %zu more", rows.count - shown);
            write_line(line);
        }
        for (size_t j = 0; j < count && i < shown; j++)
            append_aligned(line, &columns[j], columns[j].cells[i]);
        if (i < shown)
            write_line(line);
    }
}

static Value print_table_body(const Args *args) {
    const Table *frame = arg_frame(args);
    if (frame->count == 0)
        return UNIT;
    Value formats = args->values[FORMATS];
    for (size_t i = 0; formats.kind == KIND_RECORD && i < formats.table->count; i++)
        column_place(frame, str_chars(formats.table->entries[i].key), "formats");
    size_t count = frame_row_count(frame);
    size_t shown = arg_given(args, ROWS) ? min_size(arg_size(args, ROWS), count) : count;
    ShownRows rows = {.count = count, .head = shown - shown / 2, .tail = shown / 2};

    const Chars *time_formats = arg_time_columns(args, DATES, frame);
    PrintedColumn *columns = scratch(frame->count, sizeof *columns);
    for (size_t j = 0; j < frame->count; j++) {
        const Entry *column = &frame->entries[j];
        columns[j] = printed_column(column, rows, style_of(args, column, time_formats[j]));
    }
    write_table(columns, frame->count, rows);
    return UNIT;
}

const Builtin print_table_builtins[] = {
    {.name = "print_table",
     .params = "frame: Record|Seq; [formats: Str|Record], [dates: Seq], [rows: Count]",
     .result = "Unit",
     .doc = "Writes a record of columns, a list of records or a matrix in aligned columns.",
     .body = print_table_body,
     .derivative = NO_DERIVATIVE},
    {0},
};
