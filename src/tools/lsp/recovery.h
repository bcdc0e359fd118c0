/* recovery.h: error recovery, which turns half-typed source into something that parses.
 *
 * It tries a few repairs to each line that a syntax error may be due to, from
 * finishing the line off to dropping it, and keeps the one that takes the parser
 * furthest. Whatever survives keeps its line and its column. */
#ifndef TWILL_TOOLS_LSP_RECOVERY_H
#define TWILL_TOOLS_LSP_RECOVERY_H

#include "base/text/source.h"

/* A temporary, which is empty if no repair makes the text parse. */
Text *recovered_text(Chars text);

/* Whether the offset is outside strings and comments, judging by its line alone. */
bool is_in_code(Chars text, uint32_t offset);

static inline bool is_word_byte(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_';
}

#endif
