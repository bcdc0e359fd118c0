/* token.h: the words and signs that a program is made of. */
#ifndef TWILL_SYNTAX_TOKEN_H
#define TWILL_SYNTAX_TOKEN_H

#include "base/text/source.h"

typedef enum __attribute__((packed)) {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,

    TOKEN_LET,
    TOKEN_FN,
    TOKEN_IF,
    TOKEN_ELSE,
    TOKEN_WHILE,
    TOKEN_FOR,
    TOKEN_IN,
    TOKEN_RETURN,
    TOKEN_BREAK,
    TOKEN_CONTINUE,
    TOKEN_IMPORT,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_ENUM,
    TOKEN_STRUCT,
    TOKEN_MATCH,
    TOKEN_NOT,
    TOKEN_AND, /* these seven also name a builtin, before a parenthesis */
    TOKEN_OR,
    TOKEN_BAND,
    TOKEN_BOR,
    TOKEN_XOR,
    TOKEN_SHL,
    TOKEN_SHR,

    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_STAR,
    TOKEN_SLASH,
    TOKEN_SLASH_SLASH,
    TOKEN_PERCENT,
    TOKEN_AT,
    TOKEN_CARET,
    TOKEN_EQUAL,
    TOKEN_UNEQUAL,
    TOKEN_LESS,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER,
    TOKEN_GREATER_EQUAL,
    TOKEN_AMPERSANDS,
    TOKEN_BARS,
    TOKEN_BANG,
    TOKEN_ASSIGN,
    TOKEN_PLUS_ASSIGN,
    TOKEN_MINUS_ASSIGN,
    TOKEN_STAR_ASSIGN,
    TOKEN_SLASH_ASSIGN,
    TOKEN_QUESTION,
    TOKEN_ARROW,
    TOKEN_FAT_ARROW,
    TOKEN_OPEN_PAREN, /* each closing bracket comes straight after its partner */
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_SEMICOLON,
    TOKEN_DOT,
    TOKEN_ELLIPSIS,
    TOKEN_KINDS
} TokenKind;

static inline bool is_keyword(TokenKind kind) {
    return kind >= TOKEN_LET && kind <= TOKEN_SHR;
}

static inline bool is_callable_keyword(TokenKind kind) {
    return kind >= TOKEN_AND && kind <= TOKEN_SHR;
}

/* How tightly a binary operator binds, from 1 to TIGHTEST_LEVEL, or 0 for any other token. */
int binary_level(TokenKind kind);
enum { TIGHTEST_LEVEL = 7 };

/* How a keyword or a sign is written. */
const char *token_spelling(TokenKind kind);

/* A file has one Name for each word in it, so pointers compare and arrays can be indexed. */
typedef struct Name {
    Chars text;
    uint32_t index; /* from 0, in order of first appearance */
    TokenKind kind; /* TOKEN_NAME, or the keyword */
} Name;

typedef struct {
    TokenKind kind;
    bool opens_line; /* it is on a later line than the one on which the token before starts */
    uint32_t column;
    ByteRange range;
    const Name *name; /* of a name or a keyword */
} Token;

#endif
