#include "builtins/system/columns.h"

#include "base/text/unicode.h"
#include "builtins/core/time.h"
#include "formats/time/time_text.h"
#include "value/str.h"

const Chars *arg_column_names(const Args *args, size_t index, size_t *count) {
    const List *names = arg_given(args, index) ? sequence_list(args->values[index]) : list_new(0);
    Chars *texts = scratch(names->count, sizeof *texts);
    for (size_t i = 0; i < names->count; i++) {
        if (names->items[i].kind != KIND_STR)
            fail_expected(scratch_text("each item of %s", arg_name(args, index)),
                          "the name of a column", names->items[i]);
        texts[i] = str_chars(names->items[i].str);
    }
    *count = names->count;
    return texts;
}

size_t frame_row_count(const Table *frame) {
    const Entry *first = frame->entries;
    for (const Entry *column = first; column < first + frame->count; column++) {
        Chars name = str_chars(column->key);
        if (!value_is_sequence(column->value))
            fail_expected(scratch_text("the column %s", quoted(name)), "a list or a vector",
                          column->value);
        if (sequence_length(column->value) != sequence_length(first->value))
            fail("the column %s has %zu rows, but %s has %zu", quoted(name),
                 sequence_length(column->value), quoted(str_chars(first->key)),
                 sequence_length(first->value));
    }
    return sequence_length(first->value);
}

size_t column_place(const Table *frame, Chars name, const char *option) {
    const Entry *column = table_find_chars(frame, name);
    if (!column)
        fail("%s names %s, but no column has that name", option, quoted(name));
    return (size_t)(column - frame->entries);
}

const int64_t *column_times(Value cells, Chars name) {
    const char *what = scratch_text("the dates of %s", quoted(name));
    if (cells.kind != KIND_TENSOR || cells.tensor->array->shape.rank != 1)
        fail_expected(what, "an i64 vector", cells);
    return times_in(cells, what);
}

Chars *arg_time_columns(const Args *args, size_t index, const Table *frame) {
    Chars *formats = scratch(frame->count, sizeof *formats);
    for (size_t i = 0; i < frame->count; i++)
        formats[i] = chars_of("");
    size_t count;
    const Chars *names = arg_column_names(args, index, &count);
    for (size_t i = 0; i < count; i++) {
        size_t place = column_place(frame, names[i], arg_name(args, index));
        Value cells = frame->entries[place].value;
        formats[place] = exact_time_format(column_times(cells, names[i]), sequence_length(cells));
    }
    return formats;
}

Value format_for_column(Value formats, Chars name, const char *option) {
    if (formats.kind != KIND_RECORD)
        return formats;
    const Entry *entry = table_find_chars(formats.table, name);
    if (entry && entry->value.kind != KIND_STR)
        fail_expected(scratch_text("%s for %s", option, quoted(name)), "a Str", entry->value);
    return entry ? entry->value : ABSENT;
}
