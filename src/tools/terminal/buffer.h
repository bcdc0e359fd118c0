/* buffer.h: a text with a cursor, and the places that the cursor can go to.
 *
 * Places are offsets in bytes. None of them splits a character from its combining marks. */
#ifndef TWILL_TOOLS_TERMINAL_BUFFER_H
#define TWILL_TOOLS_TERMINAL_BUFFER_H

#include "base/text/text.h"

typedef struct {
    Text *text;
    size_t cursor;
} LineBuffer;

/* Leaves the cursor after the chars, which must lie outside the buffer. */
void buffer_replace(LineBuffer *buffer, size_t begin, size_t end, Chars chars);

static inline void buffer_insert(LineBuffer *buffer, Chars chars) {
    buffer_replace(buffer, buffer->cursor, buffer->cursor, chars);
}

/* Each gives a place near `at`, or `at` itself if the text has none that way. */
typedef size_t Motion(const Text *text, size_t at);

Motion previous_character, next_character;
Motion previous_word, next_word; /* of letters, digits and underscores */
Motion previous_blank;           /* the start of a word that only white space bounds */
Motion line_start, line_end;
Motion line_above, line_below; /* in the same column, if that line is long enough */

#endif
