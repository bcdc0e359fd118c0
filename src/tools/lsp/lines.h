/* lines.h: turns offsets in a source into the protocol's positions, and back.
 *
 * A position is a line and a count of UTF-16 units along it, both from 0. Lines
 * end at LF, CRLF or CR. A conversion takes logarithmic time, however long its line. */
#ifndef TWILL_TOOLS_LSP_LINES_H
#define TWILL_TOOLS_LSP_LINES_H

#include "base/arena.h"
#include "base/text/source.h"
#include "tools/lsp/message.h"

typedef struct {
    Chars text;
    bool after_mark; /* the editor counts a byte-order mark before the text */
    uint32_t *starts;
    size_t count;
    uint32_t *units; /* the UTF-16 units before each fixed-size stretch of the text */
} Lines;

Lines lines_of(Chars text, bool after_mark, Arena *arena);

/* A position past the end of its line, or of the text, is at that end. */
uint32_t lines_offset(const Lines *lines, Json position);

void write_position(Text *out, const Lines *lines, uint32_t offset);
void write_range(Text *out, const Lines *lines, ByteRange range);

#endif
