/* source.h: the text of a program, and places in it. */
#ifndef TWILL_SOURCE_H
#define TWILL_SOURCE_H

#include "base/text.h"

enum { MAX_SOURCE_BYTES = 1 << 30 };

typedef struct {
    const char *name; /* as messages show it */
    Chars text;       /* without a byte-order mark, and with a NUL after its end */
    bool is_std;
} Source;

/* The bytes [begin, end) of some source. */
typedef struct {
    uint32_t begin, end;
} Range;

typedef struct Span {
    const Source *source;
    Range range;
} Span;

/* Both count from 1. Lines end at LF, and each code point is one column. */
typedef struct {
    size_t line, column;
    Chars line_text; /* without its line end */
} Position;

Position span_position(const Span *span);

/* Whether the byte carries on a UTF-8 sequence, and so takes no column. */
static inline bool is_continuation_byte(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

#endif
