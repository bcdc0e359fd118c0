/* time.c: times to and from text. std/time is built on these. */
#include "builtins/core/time.h"

#include "base/text/unicode.h"
#include "formats/time/time_text.h"
#include "value/str.h"

const int64_t *times_in(Value value, const char *what) {
    if (!holds_i64(value))
        fail_expected(what, "i64 nanoseconds from 1970", value);
    if (value.kind == KIND_I64)
        return array_read(array_integer(value.i64));
    return array_read(array_aligned(value.tensor->array));
}

static Chars cell_of(Value text) {
    if (text.kind != KIND_STR)
        fail_expected("each item of text", "a Str", text);
    Chars cell = unicode_trim(str_chars(text.str));
    return cell.length == 0 || chars_are(cell, "NaT") ? (Chars){0} : cell;
}

static Value time_parse_body(const Args *args) {
    Value text = args->values[0];
    bool is_list = text.kind == KIND_LIST;
    size_t count = is_list ? text.list->count : 1;
    Chars *cells = scratch(count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_of(is_list ? text.list->items[i] : text);
    Array *times = array_new(I64, SHAPE((Dim)count));
    TimeColumn column = {
        .cells = cells, .count = count, .format = arg_text(args, 1), .option = "format"};
    TimeFault fault = read_times(column, array_write(times));
    if (fault.problem)
        fail("%s%s; %s", is_list ? scratch_text("item %zu: ", fault.cell) : "", fault.problem,
             fault.remedy);
    return is_list ? array_value(times) : element_value(times, 0);
}

static Value time_text(int64_t time, Chars format) {
    Mark mark = temporaries_mark();
    Text *text = text_new();
    text_append_time(text, time, format);
    return value_keep(mark, str_value(str_new(text_chars(text))));
}

static Value time_format_body(const Args *args) {
    Value value = args->values[0];
    const int64_t *times = times_in(value, "t");
    if (!value_is_scalar(value) && value.tensor->array->shape.rank > 1)
        fail_argument(args, 0, "one time or a vector of them");
    size_t count = value_is_scalar(value) ? 1 : sequence_length(value);
    Chars format =
        arg_text(args, 1).length > 0 ? arg_text(args, 1) : exact_time_format(times, count);
    if (value_is_scalar(value))
        return time_text(times[0], format);
    List *texts = list_new(count);
    for (size_t i = 0; i < count; i++)
        list_push(texts, time_text(times[i], format));
    return list_value(texts);
}

const Builtin time_builtins[] = {
    {.name = "time_parse",
     .params = "text: Str|List, format: Str = \"\"",
     .result = "I64|Tensor",
     .doc = "The nanoseconds from 1970 to a date, or to each of a list. std/time has it as parse.",
     .body = time_parse_body,
     .derivative = NO_DERIVATIVE},
    {.name = "time_format",
     .params = "t, format: Str = \"\"",
     .result = "Str|List[Str]",
     .doc = "An i64 time as text, or a vector of them as a list. std/time has it as format.",
     .body = time_format_body,
     .derivative = NO_DERIVATIVE},
    {0},
};
