/* fields.c: the two tokenisers of tables.
 *
 *   next_line  the loose rules: a byte at a time, but for the digits
 *   cut_row    RFC 4180: visits only the structural bytes, which vector comparisons find
 *   skim_row   the same scan, but it only counts the fields */
#include "formats/tables/fields.h"

#include "base/text/digits.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/sheet.h"

static bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static const char *after_line_end(const char *at) {
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

/* Whether a byte is sure to be no white space, nor part of any. */
static bool is_visible_ascii(char byte) {
    return (int8_t)byte > ' ';
}

const char *closing_quote(const char *at, const char *end) {
    for (;; at++) {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at || at + 1 == end || at[1] != '"')
            return at;
    }
}

static void grow_fields(TableLine *line) {
    size_t capacity = max_size(2 * line->capacity, 64);
    Chars *larger = scratch(capacity, sizeof *larger);
    if (line->capacity > 0)
        memcpy(larger, line->fields, line->capacity * sizeof *larger);
    line->fields = larger;
    line->capacity = capacity;
}

ALWAYS_INLINE void put_field(TableLine *line, size_t index, Chars field) {
    if (UNLIKELY(index == line->capacity))
        grow_fields(line);
    line->fields[index] = field;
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

bool is_like_formula(Chars text) {
    text = unicode_trim(text);
    double number;
    return text.length > 1 && text.bytes[0] && strchr("=+-@", text.bytes[0]) &&
           !parse_float(text, &number);
}

/* The loose rules. */

static bool ends_word(char byte) {
    static const bool ends[256] = {
        [','] = true, [';'] = true, [' '] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true};
    return ends[(uint8_t)byte];
}

/* Skips digits, points and minuses, eight bytes at a time. Those lie between - and 9. */
ALWAYS_INLINE const char *skip_figures(const char *at) {
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        uint64_t others = (word | (word - ones * '-') | (word + ones * (0x7F - '9'))) & ones * 0x80;
        if (others)
            return at + __builtin_ctzll(others) / 8;
    }
}

ALWAYS_INLINE const char *skip_word(const char *at) {
    at = skip_figures(at);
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

bool starts_spreadsheet_error(const char *at) {
    Chars word = unicode_trim(chars_between(at, skip_word(at)));
    static const char *const missing[] = {"#N/A", "#NV", "#N/D", "#N/B"};
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (chars_are(word, missing[i]))
            return true;
    for (size_t i = 0; i < word.length; i++)
        if (word.bytes[i] >= 'a' && word.bytes[i] <= 'z')
            return false;
    return word.length > 3 && (chars_end(word)[-1] == '!' || chars_end(word)[-1] == '?');
}

/* The end of the comment that fills the line at `at`, or NULL if that is no comment. */
static const char *comment_end(const char *at, const char *end) {
    while (*(at = skip_spaces(at, end)) == '\t')
        at++;
    if (*at != '#' || starts_spreadsheet_error(at))
        return NULL;
    while (!is_line_end(*at))
        at++;
    return at;
}

/* Takes the word at `at` as a new field, or as more of the last one. Returns its end. */
static const char *take_word(TableLine *line, const char *at, const char *end, bool continues) {
    const char *start = continues ? line->fields[--line->count].bytes : at;
    if (*at == '"') {
        const char *close = closing_quote(at, end);
        if (!close)
            line->open_quote = at;
        at = close ? close : end - 1;
    }
    at = skip_word(at);
    Chars field = chars_between(start, at);
    put_field(line, line->count++, is_visible_ascii(at[-1]) ? field : unicode_trim(field));
    return at;
}

static void note_separator(TableLine *line, const char *at) {
    if (*at == ',') {
        line->has_comma = true;
        if (!line->digit_comma && at > line->start && is_digit(at[-1]) && is_digit(at[1]))
            line->digit_comma = at;
    }
    line->has_semicolon |= *at == ';';
    line->tabs += *at == '\t';
}

static void cut_line(TableLine *line, const char *end, Dialect dialect) {
    *line = (TableLine){.start = line->next, .fields = line->fields, .capacity = line->capacity};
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
                put_field(line, line->count++, (Chars){.bytes = at, .length = 0});
            piece_is_empty = true;
        }
        if (is_line_end(*at)) {
            line->next = after_line_end(at);
            return;
        }
        at++;
    }
}

bool next_line(TableLine *line, const char *end, Dialect dialect) {
    for (bool follows_blank = false; line->next < end;) {
        const char *comment = comment_end(line->next, end);
        if (comment) {
            line->next = after_line_end(comment);
            follows_blank = false;
            continue;
        }
        cut_line(line, end, dialect);
        line->follows_blank = follows_blank;
        follows_blank = true;
        while (line->final_empties < line->count &&
               line->fields[line->count - 1 - line->final_empties].length == 0)
            line->final_empties++;
        if (line->final_empties < line->count)
            return true;
    }
    return false;
}

/* The rules of RFC 4180. Only separators, quotes and line ends matter to them, and a branch on each
 * byte would be mispredicted. So these stops are found 64 bytes at a time, as a bit mask. */

typedef char ByteVector __attribute__((vector_size(16)));
typedef uint64_t WordVector __attribute__((vector_size(sizeof(ByteVector))));

typedef struct {
    const char *block;
    uint64_t ahead; /* a bit for each stop in the block that has not been taken */
    char separator; /* its first byte */
} Stops;

static_assert(SHEET_PADDING >= 64, "a block may start at the last byte of the text");

/* A portable movemask: one bit for each of sixteen bytes that are all ones or all zeros. */
ALWAYS_INLINE uint64_t bit_for_each(ByteVector truths) {
    WordVector bits = (WordVector)truths & 0x8040201008040201;
    return (bits[0] * 0x0101010101010101 >> 56) | (bits[1] * 0x0101010101010101 >> 56) << 8;
}

ALWAYS_INLINE Stops stops_from(const char *block, char separator) {
    Stops stops = {.block = block, .separator = separator};
#pragma GCC unroll 4
    for (size_t i = 0; i < 64; i += sizeof(ByteVector)) {
        ByteVector bytes;
        memcpy(&bytes, block + i, sizeof bytes);
        stops.ahead |= bit_for_each((ByteVector)((bytes == separator) | (bytes == '"') |
                                                 (bytes == '\n') | (bytes == '\r')))
                       << i;
    }
    return stops;
}

ALWAYS_INLINE const char *next_stop(Stops *stops) {
    while (!stops->ahead)
        *stops = stops_from(stops->block + 64, stops->separator);
    const char *stop = stops->block + __builtin_ctzll(stops->ahead);
    stops->ahead &= stops->ahead - 1;
    return stop;
}

/* The first stop from this one on that is a separator or a line end. */
ALWAYS_INLINE const char *field_end(Stops *stops, const char *stop, Chars separator) {
    while (UNLIKELY(*stop == '"' || (separator.length > 1 && !is_line_end(*stop) &&
                                     memcmp(stop, separator.bytes, separator.length) != 0)))
        stop = next_stop(stops);
    return stop;
}

ALWAYS_INLINE Chars trimmed(const char *begin, const char *end) {
    Chars text = chars_between(begin, end);
    bool is_trim = begin == end || (is_visible_ascii(*begin) && is_visible_ascii(end[-1]));
    return LIKELY(is_trim) ? text : unicode_trim(text);
}

/* As closing_quote(), where `open` is the stop that was taken last. It consumes the stops up to the
 * closing quote. */
ALWAYS_INLINE const char *find_closing_quote(Stops *stops, const char *open, const char *end,
                                             bool *holds_quote) {
    for (const char *stop; (stop = next_stop(stops)) < end - 1;) {
        if (*stop != '"')
            continue;
        if (stop[1] != '"')
            return stop;
        *holds_quote = true;
        next_stop(stops);
    }
    *stops = stops_from(open + 1, stops->separator);
    return NULL;
}

/* Takes the field that opens with the quote at *stop, and moves *stop to its end. */
ALWAYS_INLINE Chars take_quoted(TableLine *row, Stops *stops, const char **stop, const char *end,
                                Chars separator) {
    bool holds_quote = false;
    const char *open = *stop, *close = find_closing_quote(stops, open, end, &holds_quote);
    *stop = field_end(stops, next_stop(stops), separator);
    bool is_sound = close && (close + 1 == *stop || trimmed(close + 1, *stop).length == 0);
    if (!is_sound && !row->open_quote)
        row->open_quote = open;
    return is_sound && !holds_quote ? trimmed(open + 1, close) : trimmed(open, *stop);
}

void cut_row(TableLine *row, const char *end, Chars separator) {
    const char *at = row->start = row->next, *stop;
    size_t count = 0, filled = 0;
    row->open_quote = NULL;
    Stops stops = stops_from(at, separator.length > 0 ? separator.bytes[0] : '\n');
    do {
        Chars field;
        stop = next_stop(&stops);
        if (*stop == '"' && trimmed(at, stop).length == 0) {
            field = take_quoted(row, &stops, &stop, end, separator);
        } else {
            stop = field_end(&stops, stop, separator);
            field = trimmed(at, stop);
        }
        filled += field.length > 0;
        if (count < row->capacity || !row->is_bounded)
            put_field(row, count, field);
        count++;
        at = stop + separator.length;
    } while (!is_line_end(*stop));
    row->count = count;
    row->filled = filled;
    row->next = after_line_end(stop);
}

bool skim_row(TableLine *row, const char *end, Chars separator, size_t width) {
    const char *start = row->next, *at = start, *stop;
    if (start == end || separator.length != 1)
        return false;
    char first = start[*start == '"'];
    if (!is_visible_ascii(first) || first == '"' || first == separator.bytes[0])
        return false;
    Stops stops = stops_from(start, separator.bytes[0]);
    size_t count = 0;
    do {
        stop = next_stop(&stops);
        if (*stop == '"') {
            if (stop != at)
                return false;
            const char *close = find_closing_quote(&stops, stop, end, &(bool){false});
            stop = next_stop(&stops);
            if (!close || stop != close + 1)
                return false;
        }
        count++;
        at = stop + 1;
    } while (!is_line_end(*stop));
    if (count != width)
        return false;
    row->start = start;
    row->next = after_line_end(stop);
    return true;
}
