/* text.h: runs of bytes, borrowed or being built.
 *
 * twill's strings hold any bytes, NUL included, so a length travels with each.
 * A Text is a temporary, which makes it safe to fail() while one is half built.
 * Its bytes always end in a NUL that the length does not count, and they move
 * when it grows: never append a Text to itself. */
#ifndef TWILL_BASE_TEXT_TEXT_H
#define TWILL_BASE_TEXT_TEXT_H

#include <stdarg.h>
#include <string.h>

#include "base/arena.h"

/* Somebody else's bytes, which need not end in a NUL. */
typedef struct {
    const char *bytes;
    size_t length;
} Chars;

static inline Chars chars_of(const char *string) {
    return (Chars){string, strlen(string)};
}

static inline Chars chars_between(const char *begin, const char *end) {
    return (Chars){begin, (size_t)(end - begin)};
}

static inline const char *chars_end(Chars chars) {
    return chars.bytes + chars.length;
}

static inline bool chars_equal(Chars a, Chars b) {
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static inline bool chars_are(Chars chars, const char *string) {
    return chars_equal(chars, chars_of(string));
}

/* As strspn(), which needs a terminator: how many of the first bytes are in the set. */
static inline size_t chars_span(Chars chars, const char *set) {
    size_t count = 0;
    while (count < chars.length && chars.bytes[count] && strchr(set, chars.bytes[count]))
        count++;
    return count;
}

static inline bool chars_start_with(Chars chars, Chars start) {
    return chars.length >= start.length && memcmp(chars.bytes, start.bytes, start.length) == 0;
}

/* A copy with a final NUL, which the length does not count. */
Chars arena_copy(Arena *arena, Chars chars);

/* Takes the first line off the text, and gives it without its LF. */
Chars chars_take_line(Chars *text);

/* By unsigned bytes, a prefix first. The result has the sign that strcmp's has. */
int chars_compare(Chars a, Chars b);

typedef struct {
    Object object;
    char *bytes;
    size_t length;
    size_t capacity; /* more than length, for the NUL */
} Text;

Text *text_new(void);

/* Makes room for `extra` more bytes and returns where they go. Write there,
 * and then say with text_advance() how many were written. */
char *text_reserve(Text *text, size_t extra);

static inline void text_truncate(Text *text, size_t length) {
    text->length = length;
    text->bytes[length] = '\0';
}

static inline void text_advance(Text *text, size_t written) {
    text_truncate(text, text->length + written);
}

void text_append(Text *text, const char *bytes, size_t length);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(Text *text, const char *format, va_list given) PRINTF_LIKE(2, 0);

static inline void text_append_byte(Text *text, char byte) {
    *text_reserve(text, 1) = byte;
    text_advance(text, 1);
}

static inline void text_append_chars(Text *text, Chars chars) {
    text_append(text, chars.bytes, chars.length);
}

static inline void text_append_string(Text *text, const char *string) {
    text_append_chars(text, chars_of(string));
}

static inline Chars text_chars(const Text *text) {
    return (Chars){text->bytes, text->length};
}

#endif
