/* lexer.h: splits a source into tokens, one at a time. */
#ifndef TWILL_SYNTAX_LEXER_H
#define TWILL_SYNTAX_LEXER_H

#include "base/arena.h"
#include "syntax/token.h"

typedef struct {
    const Source *source;
    Arena *arena; /* holds the names */
    const char *next;
    const char *column_origin; /* the line's start, plus the bytes on it that take no column */
    bool passed_line_end;      /* since the last token started */

    Name **names; /* a hash table, in scratch memory */
    uint32_t name_count, name_capacity;
} Lexer;

void lexer_start(Lexer *lexer, const Source *source, Arena *arena);

/* After the last token, TOKEN_END for ever. */
Token lexer_next(Lexer *lexer);

/* The bytes that a string token stands for, in the arena or the source. Fails on a bad escape. */
Chars lexer_string(const Lexer *lexer, ByteRange range);

_Noreturn void syntax_error(const Lexer *lexer, ByteRange range, const char *message);

#endif
