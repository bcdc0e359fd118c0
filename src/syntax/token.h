/* token.h: the tokens, each with its spelling and its precedence. */
#ifndef TWILL_SYNTAX_TOKEN_H
#define TWILL_SYNTAX_TOKEN_H

#include "base/text/source.h"

/* A row is X(kind, spelling, precedence). The precedence says how tightly a binary operator binds,
 * from 1 to TIGHTEST_PRECEDENCE. It is 0 for any other token. */

// clang-format off
/* Those from AND on also name a builtin, before a parenthesis. */
#define KEYWORDS(X) \
    X(LET,           "let",      0) \
    X(FN,            "fn",       0) \
    X(IF,            "if",       0) \
    X(ELSE,          "else",     0) \
    X(WHILE,         "while",    0) \
    X(FOR,           "for",      0) \
    X(IN,            "in",       0) \
    X(RETURN,        "return",   0) \
    X(BREAK,         "break",    0) \
    X(CONTINUE,      "continue", 0) \
    X(IMPORT,        "import",   0) \
    X(TRUE,          "true",     0) \
    X(FALSE,         "false",    0) \
    X(ENUM,          "enum",     0) \
    X(STRUCT,        "struct",   0) \
    X(MATCH,         "match",    0) \
    X(NOT,           "not",      0) \
    X(AND,           "and",      2) \
    X(OR,            "or",       1) \
    X(BAND,          "band",     6) \
    X(BOR,           "bor",      5) \
    X(XOR,           "xor",      5) \
    X(SHL,           "shl",      6) \
    X(SHR,           "shr",      6)

/* Each closing bracket comes straight after its partner. */
#define SIGNS(X) \
    X(PLUS,          "+",        5) \
    X(MINUS,         "-",        5) \
    X(STAR,          "*",        6) \
    X(SLASH,         "/",        6) \
    X(SLASH_SLASH,   "//",       6) \
    X(PERCENT,       "%",        6) \
    X(AT,            "@",        6) \
    X(CARET,         "^",        7) \
    X(EQUAL,         "==",       3) \
    X(UNEQUAL,       "!=",       3) \
    X(LESS,          "<",        4) \
    X(LESS_EQUAL,    "<=",       4) \
    X(GREATER,       ">",        4) \
    X(GREATER_EQUAL, ">=",       4) \
    X(AMPERSANDS,    "&&",       2) \
    X(BARS,          "||",       1) \
    X(BANG,          "!",        0) \
    X(ASSIGN,        "=",        0) \
    X(PLUS_ASSIGN,   "+=",       0) \
    X(MINUS_ASSIGN,  "-=",       0) \
    X(STAR_ASSIGN,   "*=",       0) \
    X(SLASH_ASSIGN,  "/=",       0) \
    X(QUESTION,      "?",        0) \
    X(ARROW,         "->",       0) \
    X(FAT_ARROW,     "=>",       0) \
    X(OPEN_PAREN,    "(",        0) \
    X(CLOSE_PAREN,   ")",        0) \
    X(OPEN_BRACKET,  "[",        0) \
    X(CLOSE_BRACKET, "]",        0) \
    X(OPEN_BRACE,    "{",        0) \
    X(CLOSE_BRACE,   "}",        0) \
    X(COMMA,         ",",        0) \
    X(COLON,         ":",        0) \
    X(SEMICOLON,     ";",        0) \
    X(DOT,           ".",        0) \
    X(ELLIPSIS,      "...",      0)

#define AS_TOKEN_KIND(kind, ...) TOKEN_##kind,
typedef enum __attribute__((packed)) {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    KEYWORDS(AS_TOKEN_KIND)
    SIGNS(AS_TOKEN_KIND)
    TOKEN_KINDS
} TokenKind;
#undef AS_TOKEN_KIND
// clang-format on

enum { TIGHTEST_PRECEDENCE = 7 };

typedef struct {
    char spelling[sizeof "continue"];
    uint8_t precedence;
} TokenRow;

extern const TokenRow token_rows[TOKEN_KINDS];

static inline bool is_keyword(TokenKind kind) {
    return kind >= TOKEN_LET && kind <= TOKEN_SHR;
}

static inline bool is_callable_keyword(TokenKind kind) {
    return kind >= TOKEN_AND && kind <= TOKEN_SHR;
}

/* How a keyword or a sign is written. */
static inline const char *token_spelling(TokenKind kind) {
    return token_rows[kind].spelling;
}

static inline int binary_precedence(TokenKind kind) {
    return token_rows[kind].precedence;
}

static inline bool is_comparison(TokenKind op) {
    return op >= TOKEN_EQUAL && op <= TOKEN_GREATER_EQUAL;
}

/* The loosest operator that each operand can have without parentheses. Only ^ groups to the right,
 * and comparisons do not group. */
static inline int left_operand_precedence(TokenKind op) {
    return binary_precedence(op) + (op == TOKEN_CARET || is_comparison(op));
}

static inline int right_operand_precedence(TokenKind op) {
    return binary_precedence(op) + (op != TOKEN_CARET);
}

/* The same for the operand of a prefix operator: `-` takes in a power, and `not` a comparison. */
static inline int prefix_operand_precedence(TokenKind op) {
    return binary_precedence(op == TOKEN_MINUS ? TOKEN_CARET : TOKEN_EQUAL);
}

/* In the head of an `if` or a loop, `name {}` is a typed literal before these tokens. Before any
 * other, the braces are the body. */
static inline bool follows_typed_literal(TokenKind kind) {
    return kind == TOKEN_OPEN_BRACE || kind == TOKEN_EQUAL || kind == TOKEN_UNEQUAL ||
           kind == TOKEN_DOT;
}

/* An interned word. Names of one file compare by pointer, and their indices can index arrays. */
typedef struct Name {
    Chars text;
    uint32_t index; /* from 0, in order of first appearance */
    TokenKind kind; /* TOKEN_NAME, or the keyword */
} Name;

typedef struct {
    TokenKind kind;
    bool opens_line; /* the previous token starts on an earlier line */
    uint32_t column;
    ByteRange range;
    const Name *name; /* of a name or a keyword */
} Token;

#endif
