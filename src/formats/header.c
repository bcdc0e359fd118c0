#include "formats/header.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"

enum { SHOWN_BYTES = 24, MAX_JSON_DEPTH = 128, REPLACEMENT_CHARACTER = 0xFFFD };

Header header_read(Input *input, size_t length) {
    input_require(input, length, 1);
    Text *text = text_new();
    input_read(input, text_reserve(text, length), length);
    text_advance(text, length);
    return (Header){input, text_chars(text), text->bytes};
}

static Chars rest(const Header *header) {
    return chars_between(header->at, chars_end(header->text));
}

void header_fail(const Header *header, const char *problem) {
    if (!header->input)
        fail("%s", problem);
    Input there = *header->input;
    there.position -= rest(header).length;
    input_fail(&there, problem);
}

void header_fail_expected(const Header *header, const char *expected) {
    Chars found = {header->at, min_size(rest(header).length, SHOWN_BYTES)};
    header_fail(header, scratch_text("expected %s, found %s", expected,
                                     found.length ? quoted(found) : "the end of the header"));
}

char header_peek(Header *header) {
    header->at += strspn(header->at, " \t\r\n");
    return *header->at;
}

void header_end(Header *header) {
    header_peek(header);
    if (rest(header).length > 0)
        header_fail_expected(header, "the end of the header");
}

bool header_accept(Header *header, const char *word) {
    header_peek(header);
    bool found = strncmp(header->at, word, strlen(word)) == 0;
    if (found)
        header->at += strlen(word);
    return found;
}

void header_expect(Header *header, const char *word) {
    if (!header_accept(header, word))
        header_fail_expected(header, quoted(chars_of(word)));
}

int64_t header_count(Header *header) {
    header_peek(header);
    Chars digits = {header->at, strspn(header->at, "0123456789")};
    int64_t count;
    if (!parse_integer(digits, &count))
        header_fail_expected(header, "a whole number from 0 to 2^63 - 1");
    header->at += digits.length;
    return count;
}

Shape header_shape(Header *header, const char *open, const char *close) {
    Dim dims[MAX_RANK];
    size_t rank = 0;
    header_expect(header, open);
    while (!header_accept(header, close)) {
        if (rank == MAX_RANK)
            header_fail(header, scratch_text("a tensor can have at most %d axes", MAX_RANK));
        dims[rank++] = header_count(header);
        header->at += *header->at == 'L'; /* as Python 2 wrote a long */
        if (header_peek(header) != close[0])
            header_expect(header, ",");
    }
    return (Shape){memcpy(shape_room(rank), dims, rank * sizeof(Dim)), (int)rank};
}

/* JSON. */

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
    size_t length = utf8_decode(rest(header), &code_point);
    if (length == 0 && !header->input && *header->at) {
        header->at++;
        return REPLACEMENT_CHARACTER;
    }
    if (length == 0 || code_point < ' ')
        header_fail_expected(header, "the rest of a string, in UTF-8");
    header->at += length;
    return code_point;
}

Text *header_json_string(Header *header) {
    if (!header_accept(header, "\""))
        header_fail_expected(header, "a string");
    Text *string = text_new();
    while (*header->at != '"')
        text_append_utf8(string,
                         *header->at == '\\' ? take_escape(header) : take_character(header));
    header->at++;
    return string;
}

bool header_json_member(Header *header, Text **name) {
    if (!*name)
        header_expect(header, "{");
    if (header_accept(header, "}"))
        return false;
    if (*name)
        header_expect(header, ",");
    *name = header_json_string(header);
    header_expect(header, ":");
    return true;
}

static void skip_scalar(Header *header) {
    if (header_accept(header, "null") || header_accept(header, "true") ||
        header_accept(header, "false"))
        return;
    Chars number = {header->at, strspn(header->at, "0123456789+-.eE")};
    if (!parse_float(number, &(double){0}))
        header_fail_expected(header, "a JSON value");
    header->at += number.length;
}

static void skip_value(Header *header, int depth) {
    if (depth > MAX_JSON_DEPTH)
        header_fail(header, scratch_text("the header nests more than %d deep", MAX_JSON_DEPTH));
    Mark mark = temporaries_mark();
    if (header_peek(header) == '{') {
        for (Text *name = NULL; header_json_member(header, &name);)
            skip_value(header, depth + 1);
    } else if (header_accept(header, "[")) {
        for (const char *before = ""; !header_accept(header, "]"); before = ",") {
            header_expect(header, before);
            skip_value(header, depth + 1);
        }
    } else if (header_peek(header) == '"') {
        header_json_string(header);
    } else {
        skip_scalar(header);
    }
    temporaries_cut(mark);
}

void header_json_skip(Header *header) {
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
