#include "base/text/text.h"

#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

enum { FIRST_CAPACITY = 64 };

int chars_compare(Chars a, Chars b) {
    int order = memcmp(a.bytes, b.bytes, min_size(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

Chars chars_take_line(Chars *text) {
    const char *end = memchr(text->bytes, '\n', text->length);
    Chars line = chars_between(text->bytes, end ? end : chars_end(*text));
    *text = chars_between(end ? end + 1 : chars_end(*text), chars_end(*text));
    return line;
}

static void destroy_text(Object *object) {
    Text *text = (Text *)object;
    memory_free(text->bytes, text->capacity);
    memory_free(text, sizeof *text);
}

static const Class text_class = {.destroy = destroy_text};

Text *text_new(void) {
    Text *text = temporary(object_new(&text_class, sizeof *text));
    *text = (Text){.object = text->object};
    text->bytes = memory_alloc(FIRST_CAPACITY);
    text->capacity = FIRST_CAPACITY;
    text_truncate(text, 0);
    return text;
}

char *text_reserve(Text *text, size_t extra) {
    if (UNLIKELY(extra >= text->capacity - text->length))
        text->bytes = memory_reserve(text->bytes, &text->capacity,
                                     text->length + memory_bytes(extra, 1) + 1, 1);
    return text->bytes + text->length;
}

void text_append(Text *text, const char *bytes, size_t length) {
    if (length == 0)
        return;
    memcpy(text_reserve(text, length), bytes, length);
    text_advance(text, length);
}

void text_vprintf(Text *text, const char *format, va_list given) {
    for (;;) {
        size_t room = text->capacity - text->length;
        va_list arguments;
        va_copy(arguments, given);
        int length = vsnprintf(text->bytes + text->length, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            fail("a text is too long to be written");
        if ((size_t)length < room) {
            text_advance(text, (size_t)length);
            return;
        }
        text_reserve(text, (size_t)length);
    }
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

Chars arena_copy(Arena *arena, Chars chars) {
    char *copy = arena_alloc(arena, chars.length + 1);
    return (Chars){memcpy(copy, chars.bytes, chars.length), chars.length};
}
