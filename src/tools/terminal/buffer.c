#include "tools/terminal/buffer.h"

#include <ctype.h>

#include "base/text/source.h"
#include "tools/terminal/screen.h"

void buffer_replace(LineBuffer *buffer, size_t begin, size_t end, Chars chars) {
    Text *text = buffer->text;
    size_t rest = text->length - end;
    text_reserve(text, chars.length);
    memmove(text->bytes + begin + chars.length, text->bytes + end, rest);
    memcpy(text->bytes + begin, chars.bytes, chars.length);
    buffer->cursor = begin + chars.length;
    text_truncate(text, buffer->cursor + rest);
}

static size_t width_at(const Text *text, size_t at) {
    size_t length;
    return character_width(chars_between(text->bytes + at, text->bytes + text->length), &length);
}

static bool starts_character(const Text *text, size_t at) {
    return at == 0 || at == text->length ||
           (!is_continuation_byte(text->bytes[at]) && width_at(text, at) > 0);
}

size_t previous_character(const Text *text, size_t at) {
    while (at > 0 && !starts_character(text, --at))
        continue;
    return at;
}

size_t next_character(const Text *text, size_t at) {
    while (at < text->length && !starts_character(text, ++at))
        continue;
    return at;
}

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || !isascii(byte);
}

size_t previous_word(const Text *text, size_t at) {
    while (at > 0 && !is_in_word(text->bytes[at - 1]))
        at--;
    while (at > 0 && is_in_word(text->bytes[at - 1]))
        at--;
    return at;
}

size_t next_word(const Text *text, size_t at) {
    while (at < text->length && !is_in_word(text->bytes[at]))
        at++;
    while (at < text->length && is_in_word(text->bytes[at]))
        at++;
    return at;
}

size_t previous_blank(const Text *text, size_t at) {
    while (at > 0 && isspace((unsigned char)text->bytes[at - 1]))
        at--;
    while (at > 0 && !isspace((unsigned char)text->bytes[at - 1]))
        at--;
    return at;
}

size_t line_start(const Text *text, size_t at) {
    while (at > 0 && text->bytes[at - 1] != '\n')
        at--;
    return at;
}

size_t line_end(const Text *text, size_t at) {
    while (at < text->length && text->bytes[at] != '\n')
        at++;
    return at;
}

/* The place in the line from `start` that lies above or below `at`. */
static size_t level_with(const Text *text, size_t at, size_t start) {
    size_t columns = 0, end = line_end(text, start);
    for (size_t i = line_start(text, at); i < at; i = next_character(text, i))
        columns += width_at(text, i);
    for (; start < end && width_at(text, start) <= columns; start = next_character(text, start))
        columns -= width_at(text, start);
    return start;
}

size_t line_above(const Text *text, size_t at) {
    size_t start = line_start(text, at);
    return start == 0 ? at : level_with(text, at, line_start(text, start - 1));
}

size_t line_below(const Text *text, size_t at) {
    size_t end = line_end(text, at);
    return end == text->length ? at : level_with(text, at, end + 1);
}
