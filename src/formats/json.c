/* json.c: a recursive-descent scanner for JSON, and a writer of its strings. Ill-formed Unicode is
 * an error in a file, and becomes U+FFFD in an editor's message. */
#include "formats/json.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"

enum { MAX_JSON_DEPTH = 128, REPLACEMENT_CHARACTER = 0xFFFD };

static uint32_t take_utf16_unit(Header *header) {
    char digits[5] = "";
    if (strncmp(header->at, "\\u", 2) == 0)
        strncpy(digits, header->at + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4)
        header_fail_expected(header, "a JSON escape");
    header->at += strlen("\\u0000");
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t take_escape(Header *header) {
    enum { HIGH = 0xD800, LOW = 0xDC00, SPAN = 0x400 };
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = header->at[1] ? strchr(letters, header->at[1]) : NULL;
    if (letter) {
        header->at += 2;
        return (uint32_t)meanings[letter - letters];
    }
    uint32_t first = take_utf16_unit(header);
    if (first - HIGH >= 2 * SPAN)
        return first;
    const char *after_first = header->at;
    uint32_t second = strncmp(header->at, "\\u", 2) == 0 ? take_utf16_unit(header) : 0;
    if (first < LOW && second - LOW < SPAN)
        return 0x10000 + (first - HIGH) * SPAN + (second - LOW);
    if (header->input)
        header_fail(header, "a string holds half of a surrogate pair");
    header->at = after_first;
    return REPLACEMENT_CHARACTER;
}

static uint32_t take_character(Header *header) {
    uint32_t code_point;
    size_t length = utf8_decode(header_rest(header), &code_point);
    if (length == 0 && !header->input && *header->at) {
        header->at++;
        return REPLACEMENT_CHARACTER;
    }
    if (length == 0 || code_point < ' ')
        header_fail_expected(header, "the rest of a string, in UTF-8");
    header->at += length;
    return code_point;
}

/* The ASCII characters that come next and stand for themselves. */
static void take_plain(Header *header, Text *string) {
    const char *start = header->at;
    while (*header->at >= ' ' && *header->at <= '~' && *header->at != '"' && *header->at != '\\')
        header->at++;
    text_append_chars(string, chars_between(start, header->at));
}

Text *json_take_string(Header *header) {
    if (!header_accept(header, "\""))
        header_fail_expected(header, "a string");
    Text *string = text_new();
    for (take_plain(header, string); *header->at != '"'; take_plain(header, string))
        text_append_utf8(string,
                         *header->at == '\\' ? take_escape(header) : take_character(header));
    header->at++;
    return string;
}

bool json_take_member(Header *header, Text **name) {
    if (!*name)
        header_expect(header, "{");
    if (header_accept(header, "}"))
        return false;
    if (*name)
        header_expect(header, ",");
    *name = json_take_string(header);
    header_expect(header, ":");
    return true;
}

static void skip_scalar(Header *header) {
    if (header_accept(header, "null") || header_accept(header, "true") ||
        header_accept(header, "false"))
        return;
    Chars number = {.bytes = header->at, .length = strspn(header->at, "0123456789+-.eE")};
    if (!parse_float(number, &(double){0}))
        header_fail_expected(header, "a JSON value");
    header->at += number.length;
}

static void skip_value(Header *header, int depth) {
    if (depth > MAX_JSON_DEPTH)
        header_fail(header, scratch_text("the header nests more than %d deep", MAX_JSON_DEPTH));
    Mark mark = temporaries_mark();
    if (header_peek(header) == '{') {
        for (Text *name = NULL; json_take_member(header, &name);)
            skip_value(header, depth + 1);
    } else if (header_accept(header, "[")) {
        for (const char *before = ""; !header_accept(header, "]"); before = ",") {
            header_expect(header, before);
            skip_value(header, depth + 1);
        }
    } else if (header_peek(header) == '"') {
        json_take_string(header);
    } else {
        skip_scalar(header);
    }
    temporaries_cut(mark);
}

void json_skip(Header *header) {
    skip_value(header, 0);
}

void text_append_json(Text *text, Chars string) {
    text_append_byte(text, '"');
    for (const char *at = string.bytes; at < chars_end(string);) {
        uint32_t code_point;
        size_t length = utf8_decode(chars_between(at, chars_end(string)), &code_point);
        if (length == 0)
            text_append_utf8(text, REPLACEMENT_CHARACTER);
        else if (code_point < ' ')
            text_printf(text, "\\u%04x", code_point);
        else if (code_point == '"' || code_point == '\\')
            text_printf(text, "\\%c", *at);
        else
            text_append(text, at, length);
        at += max_size(length, 1);
    }
    text_append_byte(text, '"');
}
