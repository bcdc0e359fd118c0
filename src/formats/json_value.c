#include "formats/json_value.h"

#include "base/error.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/json.h"
#include "value/list.h"
#include "value/table.h"

static Value take_value(Header *json);

static Value take_string(Header *json) {
    return str_value(str_new(text_chars(json_take_string(json))));
}

static Value take_number(Header *json) {
    const int64_t last_exact = (int64_t)1 << 53;
    Chars digits = {.bytes = json->at, .length = strspn(json->at, "0123456789+-.eE")};
    int64_t whole;
    double number;
    if (!parse_float(digits, &number))
        header_fail_expected(json, "a JSON value");
    json->at += digits.length;
    bool is_long = parse_integer(digits, &whole) && (whole > last_exact || whole < -last_exact);
    return is_long ? i64_value(whole) : number_value(number);
}

static Value take_object(Header *json) {
    Table *record = table_new(0);
    Mark mark = temporaries_mark();

    /* The scanner asks only whether the last name is NULL, so it can be freed. */
    for (Text *name = NULL; json_take_member(json, &name); temporaries_cut(mark)) {
        Str *key = str_new(text_chars(name));
        table_set(record, key, take_value(json));
    }
    return record_value(record);
}

static Value take_array(Header *json) {
    List *items = list_new(0);
    Mark mark = temporaries_mark();
    for (const char *before = ""; !header_accept(json, "]"); before = ",") {
        header_expect(json, before);
        list_push(items, take_value(json));
        temporaries_cut(mark);
    }
    return list_value(items);
}

static Value take_value(Header *json) {
    check_stack();
    char first = header_peek(json);
    if (first == '"')
        return take_string(json);
    if (first == '{')
        return take_object(json);
    if (header_accept(json, "["))
        return take_array(json);
    if (header_accept(json, "true") || header_accept(json, "false"))
        return bool_value(first == 't');
    return header_accept(json, "null") ? UNIT : take_number(json);
}

Value json_read_file(Chars path) {
    Input input = input_open(path);
    Header json = header_read(&input, input.size);
    input_require_unchanged(&input);
    json.at = utf8_skip_mark(json.text).bytes;
    json.whole = "the file";
    Value value = take_value(&json);
    header_end(&json);
    return value;
}
