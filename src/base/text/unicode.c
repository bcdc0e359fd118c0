#include "base/text/unicode.h"

#include "base/text/source.h"

enum { LAST_CODE_POINT = 0x10FFFF, LONGEST_SEQUENCE = 4, LONGEST_QUOTED = 200 };

/* Printable code points lie in runs. These are the runs' starts and ends, alternately. */
static const uint32_t printable_edges[] = {
#include "base/text/printable.inc"
};

size_t utf8_decode(Chars text, uint32_t *code_point) {
    static const uint32_t least[LONGEST_SEQUENCE + 1] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.length == 0)
        return 0;
    uint32_t value = (uint8_t)text.bytes[0];
    *code_point = value;
    if (value < 0x80)
        return 1;

    size_t length = (size_t)__builtin_clz(~(value << 24));
    if (length < 2 || length > LONGEST_SEQUENCE || length > text.length)
        return 0;
    value &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation_byte(text.bytes[i]))
            return 0;
        value = value << 6 | ((uint8_t)text.bytes[i] & 0x3FU);
    }
    if (value < least[length] || value > LAST_CODE_POINT || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return length;
}

/* Stops up to a few words short of the first byte that is not ASCII. */
static const char *skip_ascii_words(const char *at, const char *end) {
    for (uint64_t words[4]; end - at >= (ptrdiff_t)sizeof words; at += sizeof words) {
        memcpy(words, at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080)
            break;
    }
    return at;
}

size_t utf8_valid_length(Chars text) {
    for (const char *at = text.bytes, *end = chars_end(text);;) {
        at = skip_ascii_words(at, end);
        while (at < end && (uint8_t)*at < 0x80)
            at++;
        size_t length = utf8_decode(chars_between(at, end), &(uint32_t){0});
        if (length == 0)
            return (size_t)(at - text.bytes);
        at += length;
    }
}

void text_append_utf8(Text *text, uint32_t code_point) {
    static const uint8_t leads[LONGEST_SEQUENCE] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    text_append_byte(text, (char)(leads[more] | code_point >> 6 * more));
    while (more-- > 0)
        text_append_byte(text, (char)(0x80 | (code_point >> 6 * more & 0x3F)));
}

Chars utf8_skip_mark(Chars text) {
    Chars mark = chars_of("\xEF\xBB\xBF");
    return chars_start_with(text, mark) ? chars_between(text.bytes + mark.length, chars_end(text))
                                        : text;
}

bool unicode_is_printable(uint32_t code_point) {
    if (code_point < 0x7F)
        return code_point >= ' ';
    size_t low = 0, high = COUNT_OF(printable_edges);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (printable_edges[middle] <= code_point)
            low = middle + 1;
        else
            high = middle;
    }
    return low % 2 == 1;
}

bool unicode_is_space(uint32_t code_point) {
    switch (code_point) {
    case ' ':
    case 0x85:
    case 0xA0:
    case 0x1680:
    case 0x2028:
    case 0x2029:
    case 0x202F:
    case 0x205F:
    case 0x3000:
        return true;
    default:
        return (code_point >= '\t' && code_point <= '\r') ||
               (code_point >= 0x2000 && code_point <= 0x200A);
    }
}

/* The length of the white-space character that starts the text, or 0. */
static size_t leading_space(Chars text) {
    uint32_t code_point;
    size_t length = utf8_decode(text, &code_point);
    return length > 0 && unicode_is_space(code_point) ? length : 0;
}

static size_t trailing_space(Chars text) {
    for (size_t length = 1; length <= min_size(text.length, LONGEST_SEQUENCE); length++) {
        Chars last = {chars_end(text) - length, length};
        if (!is_continuation_byte(last.bytes[0]))
            return leading_space(last) == length ? length : 0;
    }
    return 0;
}

Chars unicode_trim(Chars text) {
    for (size_t length; (length = leading_space(text)) > 0;)
        text = chars_between(text.bytes + length, chars_end(text));
    for (size_t length; (length = trailing_space(text)) > 0;)
        text.length -= length;
    return text;
}

Text *one_line(Chars label) {
    Text *line = text_new();
    while (label.length > 0) {
        uint32_t code_point;
        size_t length = utf8_decode(label, &code_point);
        if (length == 0 || code_point == 0xFFFE || code_point == 0xFFFF)
            code_point = 0xFFFD;
        bool is_control = code_point < ' ' || (code_point >= 0x7F && code_point < 0xA0);
        text_append_utf8(line, is_control ? ' ' : code_point);
        label = chars_between(label.bytes + max_size(length, 1), chars_end(label));
    }
    return line;
}

size_t code_point_count(Chars text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += !is_continuation_byte(text.bytes[i]);
    return count;
}

/* Appends the first character of chars, and returns how many bytes that took. */
static size_t append_escaped(Text *text, Chars chars) {
    uint32_t code_point;
    size_t length = utf8_decode(chars, &code_point);
    uint8_t byte = (uint8_t)chars.bytes[0];
    if (byte == '"' || byte == '\\')
        text_printf(text, "\\%c", byte);
    else if (byte >= '\a' && byte <= '\r')
        text_printf(text, "\\%c", "abtnvfr"[byte - '\a']);
    else if (length > 0 && unicode_is_printable(code_point))
        text_append(text, chars.bytes, length);
    else if (length <= 1)
        text_printf(text, "\\x%02x", byte);
    else
        text_printf(text, code_point > 0xFFFF ? "\\U%08x" : "\\u%04x", code_point);
    return max_size(length, 1);
}

/* Quotes the characters that start within `limit` bytes, and returns whether that is all. */
static bool append_quoted_start(Text *text, Chars chars, size_t limit) {
    size_t done = 0;
    text_append_byte(text, '"');
    while (done < min_size(chars.length, limit))
        done += append_escaped(text, chars_between(chars.bytes + done, chars_end(chars)));
    text_append_byte(text, '"');
    return done == chars.length;
}

void text_append_quoted(Text *text, Chars chars) {
    append_quoted_start(text, chars, SIZE_MAX);
}

const char *quoted(Chars chars) {
    Text *text = text_new();
    if (!append_quoted_start(text, chars, LONGEST_QUOTED))
        text_append_string(text, "...");
    return text->bytes;
}
