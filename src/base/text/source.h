/* source.h: the text of a program, and places in it. */
#ifndef TWILL_BASE_TEXT_SOURCE_H
#define TWILL_BASE_TEXT_SOURCE_H

#include "base/text/text.h"

enum { MAX_SOURCE_BYTES = 1 << 30 };

/* Both count from 1. Lines end at LF, and each code point is one column. */
typedef struct {
    size_t line, column;
} Position;

typedef struct {
    const char *name; /* as messages show it */
    Chars text;       /* without a byte-order mark, and with a NUL after its end */
    bool is_std;
    Position *milestones; /* or NULL */
} Source;

/* Room for span_position() to note positions at even steps through the text, so that a file
 * with an error on every line is not counted through from its start for each. */
Position *milestones_for(Chars text, Arena *arena);

/* The bytes [begin, end) of some source. */
typedef struct {
    uint32_t begin, end;
} ByteRange;

typedef struct Span {
    const Source *source;
    ByteRange range;
} Span;

Position span_position(const Span *span);

/* Whether the byte carries on a UTF-8 sequence, and so takes no column. */
static inline bool is_continuation_byte(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

#endif
