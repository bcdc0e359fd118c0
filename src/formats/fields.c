#include "formats/fields.h"

#include "base/unicode.h"

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* Whether a byte is sure to be no white space, nor part of any. */
static bool is_visible_ascii(char byte) {
    return (uint8_t)byte > ' ' && (uint8_t)byte < 0x80;
}

const char *closing_quote(const char *at, const char *end) {
    for (;; at++) {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at || at + 1 == end || at[1] != '"')
            return at;
    }
}

ALWAYS_INLINE void add_field(Line *line, Chars field) {
    if (UNLIKELY(line->count == line->capacity)) {
        line->capacity = max_size(2 * line->capacity, 64);
        Chars *larger = scratch(line->capacity, sizeof *larger);
        if (line->count > 0)
            memcpy(larger, line->fields, line->count * sizeof *larger);
        line->fields = larger;
    }
    line->fields[line->count++] = field;
}

static void begin_line(Line *line) {
    *line = (Line){.start = line->next, .fields = line->fields, .capacity = line->capacity};
}

Chars unquote(Chars field) {
    const char *end = chars_end(field);
    if (field.length < 2 || field.bytes[0] != '"' || closing_quote(field.bytes, end) != end - 1)
        return field;
    Chars inside = chars_between(field.bytes + 1, end - 1);
    if (!memchr(inside.bytes, '"', inside.length))
        return inside;
    Text *text = text_new();
    for (size_t i = 0; i < inside.length; i += inside.bytes[i] == '"' ? 2 : 1)
        text_append_byte(text, inside.bytes[i]);
    return text_chars(text);
}

/* The loose rules. */

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool ends_word(char byte) {
    static const bool ends[256] = {
        [','] = true, [';'] = true, [' '] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true};
    return ends[(uint8_t)byte];
}

static const char *skip_word(const char *at) {
    while (!ends_word(*at))
        at++;
    return at;
}

/* Skips white space within a line, up to any tab. */
ALWAYS_INLINE const char *skip_spaces(const char *at, const char *end) {
    while (!is_visible_ascii(*at) && *at != '\t' && !is_line_end(*at)) {
        uint32_t code_point;
        size_t length = utf8_decode(chars_between(at, end), &code_point);
        if (length == 0 || !unicode_is_space(code_point))
            break;
        at += length;
    }
    return at;
}

static bool is_spreadsheet_error(Chars word) {
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (chars_are(word, errors[i]))
            return true;
    return false;
}

/* The end of the comment that fills the line at `at`, or NULL if that is no comment. */
static const char *comment_end(const char *at, const char *end) {
    while (*(at = skip_spaces(at, end)) == '\t')
        at++;
    if (*at != '#' || is_spreadsheet_error(unicode_trim(chars_between(at, skip_word(at)))))
        return NULL;
    while (!is_line_end(*at))
        at++;
    return at;
}

/* Takes the word at `at` as a new field, or as more of the last one. Returns its end. */
static const char *take_word(Line *line, const char *at, const char *end, bool continues) {
    const char *start = continues ? line->fields[--line->count].bytes : at;
    if (*at == '"') {
        const char *close = closing_quote(at, end);
        if (!close)
            line->open_quote = at;
        at = close ? close : end - 1;
    }
    at = skip_word(at);
    Chars field = chars_between(start, at);
    add_field(line, is_visible_ascii(at[-1]) ? field : unicode_trim(field));
    return at;
}

static void note_separator(Line *line, const char *at) {
    if (*at == ',') {
        line->has_comma = true;
        if (!line->digit_comma && at > line->start && is_digit(at[-1]) && is_digit(at[1]))
            line->digit_comma = at;
    }
    line->has_semicolon |= *at == ';';
    line->tabs += *at == '\t';
}

static void cut_line(Line *line, const char *end, Dialect dialect) {
    begin_line(line);
    bool piece_is_empty = true, follows_word = false;
    for (const char *at = line->start;;) {
        at = skip_spaces(at, end);
        if (!ends_word(*at)) {
            at = take_word(line, at, end, follows_word && dialect.keeps_spaces);
            piece_is_empty = false;
            follows_word = true;
            continue;
        }
        note_separator(line, at);
        follows_word = false;
        if (*at != '\t' || dialect.tab_is_comma) {
            if (piece_is_empty)
                add_field(line, (Chars){at, 0});
            piece_is_empty = true;
        }
        if (is_line_end(*at++)) {
            line->next = at;
            return;
        }
    }
}

bool next_line(Line *line, const char *end, Dialect dialect) {
    while (line->next < end) {
        const char *comment = comment_end(line->next, end);
        if (comment) {
            line->next = comment + 1;
            continue;
        }
        cut_line(line, end, dialect);
        while (line->final_empties < line->count &&
               line->fields[line->count - 1 - line->final_empties].length == 0)
            line->final_empties++;
        if (line->final_empties < line->count)
            return true;
    }
    return false;
}

/* The rules of RFC 4180. */

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* The lowest bit set is the top one of the first byte of the word that equals `byte`. */
ALWAYS_INLINE uint64_t matches(uint64_t word, char byte) {
    uint64_t difference = word ^ EACH_BYTE * (uint8_t)byte;
    return (difference - EACH_BYTE) & ~difference & EACH_BYTE << 7;
}

/* The next line end or `byte`. A word at a time, since fields end where no branch can guess. */
ALWAYS_INLINE const char *find_in_line(const char *at, char byte) {
    for (uint64_t word;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        uint64_t found = matches(word, byte) | matches(word, '\n') | matches(word, '\r');
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

ALWAYS_INLINE const char *field_end(const char *at, Chars separator) {
    for (;; at++) {
        at = find_in_line(at, separator.length > 0 ? separator.bytes[0] : '\n');
        if (separator.length <= 1 || is_line_end(*at) ||
            memcmp(at, separator.bytes, separator.length) == 0)
            return at;
    }
}

ALWAYS_INLINE Chars trimmed(const char *begin, const char *end) {
    Chars text = chars_between(begin, end);
    bool is_trim = begin == end || (is_visible_ascii(*begin) && is_visible_ascii(end[-1]));
    return LIKELY(is_trim) ? text : unicode_trim(text);
}

/* Takes the field that opens with the quote at `at` into *field, and returns its end. */
ALWAYS_INLINE const char *take_quoted(Line *row, const char *at, const char *end, Chars separator,
                                      Chars *field) {
    const char *close = find_in_line(at + 1, '"');
    bool holds_quote = false;
    if (*close != '"' || close[1] == '"') {
        close = closing_quote(at, end);
        holds_quote = close && memchr(at + 1, '"', (size_t)(close - at - 1));
    }
    const char *after = field_end(close ? close : at, separator);
    bool is_sound = close && trimmed(close + 1, after).length == 0;
    if (!is_sound && !row->open_quote)
        row->open_quote = at;
    *field = is_sound && !holds_quote ? trimmed(at + 1, close) : trimmed(at, after);
    return after;
}

static void cut_row(Line *row, const char *end, Chars separator) {
    begin_line(row);
    for (const char *at = row->start;; at += separator.length) {
        Chars field = {at, 1};
        if (*at != '"') {
            at = field_end(at, separator);
            field = trimmed(field.bytes, at);
        }
        if (field.length > 0 && field.bytes[0] == '"')
            at = take_quoted(row, field.bytes, end, separator, &field);
        add_field(row, field);
        row->filled += field.length > 0;
        if (is_line_end(*at)) {
            row->next = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
            return;
        }
    }
}

bool next_row(Line *row, const char *end, Chars separator) {
    for (bool follows_blank = false; row->next < end; follows_blank = true) {
        cut_row(row, end, separator);
        row->follows_blank = follows_blank;
        if (row->filled > 0)
            return true;
    }
    return false;
}
