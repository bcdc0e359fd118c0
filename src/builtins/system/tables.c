/* Tables in files. */
#include <math.h>

#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "builtins/system/args.h"
#include "builtins/system/columns.h"
#include "formats/ending.h"
#include "formats/tables/csv.h"
#include "formats/tables/table.h"
#include "vm/print.h"

/* The readers' parameters. Only read_table has those from SEP on. */
enum {
    PATH,
    HEADER,
    MISSING,
    SEP,
    DECIMAL,
    SKIP,
    FOOTER,
    COMMENT,
    KEEP_BLANK,
    TEXT,
    DATES,
    DATE_FORMAT
};

static Answer arg_answer(const Args *args, size_t index) {
    return !arg_given(args, index) ? ANSWER_NONE : arg_flag(args, index) ? ANSWER_YES : ANSWER_NO;
}

/* A mark that is a number, such as -999 or "-999", also stands for -999.0. */
static MissingMarks arg_missing(const Args *args) {
    if (!arg_given(args, MISSING))
        return (MissingMarks){0};
    const List *marks = sequence_list(args->values[MISSING]);
    Chars *texts = scratch(marks->count, sizeof *texts);
    double *numbers = scratch(marks->count, sizeof *numbers);
    for (size_t i = 0; i < marks->count; i++) {
        Value mark = marks->items[i];
        if (mark.kind == KIND_STR || mark.kind == KIND_I64) {
            texts[i] = unicode_trim(str_chars(value_text(mark)));
            if (!parse_decimal(texts[i], (NumberMarks){.decimal = '.'}, &numbers[i]))
                numbers[i] = NAN;
        } else if (value_is_single(mark)) {
            numbers[i] = value_element(mark);
            texts[i] = chars_of(number_string(numbers[i]));
        } else {
            fail_expected("each item of missing", "a Str or a number", mark);
        }
    }
    return (MissingMarks){.texts = texts, .numbers = numbers, .count = marks->count};
}

static TableOptions shared_options(const Args *args) {
    return (TableOptions){.header = arg_answer(args, HEADER),
                          .missing = arg_missing(args),
                          .is_head_only = args->shapes_only};
}

static Value read_csv_body(const Args *args) {
    return array_value(read_matrix(arg_data_path(args, PATH), shared_options(args)));
}

static Value read_frame_body(const Args *args) {
    DataFrame frame = read_frame(arg_data_path(args, PATH), shared_options(args));
    Table *record = table_new(frame.column_count);
    for (size_t i = 0; i < frame.column_count; i++)
        table_set(record, str_new(frame.columns[i].name), array_value(frame.columns[i].numbers));
    return record_value(record);
}

static Chars arg_separator(const Args *args) {
    if (!arg_given(args, SEP))
        return chars_of("");
    if (!is_separator(arg_text(args, SEP)))
        fail_argument(args, SEP, "one character, other than a double quote or a line end");
    return arg_text(args, SEP);
}

static char arg_decimal(const Args *args) {
    if (!arg_given(args, DECIMAL))
        return '\0';
    Chars mark = arg_text(args, DECIMAL);
    if (!chars_are(mark, ".") && !chars_are(mark, ","))
        fail_argument(args, DECIMAL, "\".\" or \",\"");
    return mark.bytes[0];
}

static Chars arg_comment(const Args *args) {
    if (!arg_given(args, COMMENT))
        return chars_of("");
    Chars mark = arg_text(args, COMMENT);
    if (memchr(mark.bytes, '\r', mark.length) || memchr(mark.bytes, '\n', mark.length))
        fail_argument(args, COMMENT, "text within one line");
    return unicode_trim(mark);
}

/* date_format is a Str for all the dates, or a record with a Str for some. */
static const Chars *arg_date_formats(const Args *args, const Chars *names, size_t count) {
    Value given = args->values[DATE_FORMAT];
    Chars *formats = scratch(count, sizeof *formats);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        Value format = format_for_column(given, names[i], "date_format");
        formats[i] = is_absent(format) ? chars_of("") : str_chars(format.str);
        used += !is_absent(format);
    }
    if (used < (given.kind == KIND_RECORD ? given.table->count : given.kind == KIND_STR))
        fail("date_format is for the columns that dates lists, so name its columns there too");
    return formats;
}

static Value read_table_body(const Args *args) {
    TableOptions options = shared_options(args);
    options.separator = arg_separator(args);
    options.decimal = arg_decimal(args);
    options.has_skip = arg_given(args, SKIP);
    options.skip = options.has_skip ? arg_size(args, SKIP) : 0;
    options.has_footer = arg_given(args, FOOTER);
    options.footer = options.has_footer ? arg_size(args, FOOTER) : 0;
    options.has_comment = arg_given(args, COMMENT);
    options.comment = arg_comment(args);
    options.keep_blank = arg_answer(args, KEEP_BLANK);
    options.text_columns = arg_column_names(args, TEXT, &options.text_column_count);
    options.date_columns = arg_column_names(args, DATES, &options.date_column_count);
    options.date_formats = arg_date_formats(args, options.date_columns, options.date_column_count);
    return read_table(arg_data_path(args, PATH), options);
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
    DataFrame frame = {.columns = scratch(record->count, sizeof(Column)),
                       .column_count = record->count};
    for (size_t i = 0; i < frame.column_count; i++)
        frame.columns[i] = column_of(&record->entries[i]);
    frame.row_count = frame_row_count(record);
    const Chars *formats = arg_time_columns(args, 2, record);
    for (size_t i = 0; i < frame.column_count; i++)
        frame.columns[i].date_format = formats[i];
    Chars path = arg_data_path(args, 1);
    require_honest_ending(path, ".csv .txt", "CSV");
    write_frame(frame, path);
    return UNIT;
}

const Builtin tables_builtins[] = {
    {.name = "read_csv",
     .params = "path: Str; [header: Flag], [missing: Seq]",
     .result = "Tensor",
     .doc = "A table of numbers with no header, as a matrix. A missing cell is NaN.",
     .body = read_csv_body,
     .traits = READS_FILE,
     .rule = RULE_MATRIX_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "read_frame",
     .params = "path: Str; [header: Flag], [missing: Seq]",
     .result = "Record",
     .doc = "A table of numbers under a header, as a record of columns. A missing cell is NaN.",
     .body = read_frame_body,
     .traits = READS_FILE,
     .rule = RULE_FRAME_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "read_table",
     .params = "path: Str; [header: Flag], [missing: Seq], [sep: Str], [decimal: Str], "
               "[skip: Count], [footer: Count], [comment: Str], [keep_blank: Flag], [text: Seq], "
               "[dates: Seq], [date_format: Str|Record]",
     .result = "Record",
     .doc = "A table as a spreadsheet saves it, as a record of vectors and lists of Str.",
     .body = read_table_body,
     .traits = READS_FILE,
     .rule = RULE_TABLE_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "write_frame",
     .params = "frame: Record, path: Str; [dates: Seq]",
     .result = "Unit",
     .doc = "Writes a record of vectors or lists of Str as a CSV file, losing no digit.",
     .body = write_frame_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {0},
};
