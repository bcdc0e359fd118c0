#include "syntax/lexer.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text/digits.h"
#include "base/text/unicode.h"

#define AS_ROW(kind, text, level) [TOKEN_##kind] = {.spelling = {text}, .precedence = (level)},

const TokenRow token_rows[TOKEN_KINDS] = {KEYWORDS(AS_ROW) SIGNS(AS_ROW)};

void syntax_error(const Lexer *lexer, ByteRange range, const char *message) {
    Span *span = arena_alloc(lexer->arena, sizeof *span);
    *span = (Span){.source = lexer->source, .range = range};
    context.at = span;
    fail("%s", message);
}

static ByteRange range_between(const Lexer *lexer, const char *begin, const char *end) {
    const char *text = lexer->source->text.bytes;
    return (ByteRange){.begin = (uint32_t)(begin - text), .end = (uint32_t)(end - text)};
}

/* Names */

static Name **name_slot(const Lexer *lexer, Chars text) {
    uint32_t hash = 0;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash + (unsigned char)text.bytes[i]) * 0x9E3779B1U;
    for (hash ^= hash >> 16;; hash++) {
        Name **slot = &lexer->names[hash & (lexer->name_capacity - 1)];
        if (!*slot || chars_equal((*slot)->text, text))
            return slot;
    }
}

static void grow_names(Lexer *lexer) {
    Name **old = lexer->names;
    uint32_t old_capacity = lexer->name_capacity;
    lexer->name_capacity = old_capacity ? 4 * old_capacity : 256;
    lexer->names = scratch(lexer->name_capacity, sizeof(Name *));
    memset(lexer->names, 0, lexer->name_capacity * sizeof(Name *));
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i])
            *name_slot(lexer, old[i]->text) = old[i];
}

static Name *intern(Lexer *lexer, Chars text) {
    if (2 * lexer->name_count >= lexer->name_capacity)
        grow_names(lexer);
    Name **slot = name_slot(lexer, text);
    if (!*slot) {
        *slot = arena_alloc(lexer->arena, sizeof(Name));
        **slot = (Name){.text = arena_copy(lexer->arena, text),
                        .index = lexer->name_count++,
                        .kind = TOKEN_NAME};
    }
    return *slot;
}

void lexer_start(Lexer *lexer, const Source *source, Arena *arena) {
    const char *text = source->text.bytes;
    *lexer = (Lexer){.source = source, .arena = arena, .next = text, .column_origin = text};
    for (TokenKind kind = TOKEN_LET; is_keyword(kind); kind++)
        intern(lexer, chars_of(token_spelling(kind)))->kind = kind;
}

/* Tokens. The NUL after the text is a sentinel for every scan except in comments and strings. */

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static void pass_line_end(Lexer *lexer, const char *line_end) {
    lexer->column_origin = line_end + 1;
    lexer->passed_line_end = true;
}

/* A CR alone ends no line, so in a file with only those a comment would hide all that follows. */
static void check_last_comment(const Lexer *lexer, Chars comment) {
    Chars text = lexer->source->text;
    const char *cr = memchr(comment.bytes, '\r', comment.length);
    if (cr && cr + strspn(cr, " \t\r") < chars_end(text) && !memchr(text.bytes, '\n', text.length))
        syntax_error(lexer, range_between(lexer, comment.bytes, cr),
                     "this comment runs to the end of the file, whose lines end in CR alone; "
                     "save it with LF or CRLF line ends");
}

static const char *skip_space(Lexer *lexer, const char *at) {
    const char *end = chars_end(lexer->source->text);
    for (;; at++) {
        if (*at == '#') {
            Chars rest = chars_between(at, end);
            at = memchr(rest.bytes, '\n', rest.length);
            if (!at) {
                check_last_comment(lexer, rest);
                return end;
            }
        }
        if (*at == '\n')
            pass_line_end(lexer, at);
        else if (*at != ' ' && *at != '\t' && *at != '\r')
            return at;
    }
}

static const char *skip_digits(const char *at) {
    while (is_digit(*at))
        at++;
    return at;
}

static const char *skip_word(const char *at) {
    while (is_letter(*at) || is_digit(*at))
        at++;
    return at;
}

static const char *skip_number(const Lexer *lexer, const char *begin) {
    const char *at = skip_digits(begin);
    if (*at == '.')
        at = skip_digits(at + 1);
    if (*at != 'e' && *at != 'E')
        return at;
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (!is_digit(*at))
        syntax_error(lexer, range_between(lexer, begin, at), "expected the digits of an exponent");
    return skip_digits(at);
}

static const char *skip_string(Lexer *lexer, const char *begin) {
    const char *end = chars_end(lexer->source->text);
    bool escaped = false;
    for (const char *at = begin + 1; at < end; at++) {
        if (*at == '"' && !escaped)
            return at + 1;
        escaped = *at == '\\' && !escaped;
        if (*at == '\n')
            pass_line_end(lexer, at);
        else if (is_continuation_byte(*at))
            lexer->column_origin++;
    }
    syntax_error(lexer, range_between(lexer, begin, end), "this string has no closing quote");
}

/* The sign that starts here, or TOKEN_END if none does. */
static TokenKind sign_at(const char *at) {
    bool then_equals = at[1] == '=';
    switch (*at) {
    case '(':
        return TOKEN_OPEN_PAREN;
    case ')':
        return TOKEN_CLOSE_PAREN;
    case '[':
        return TOKEN_OPEN_BRACKET;
    case ']':
        return TOKEN_CLOSE_BRACKET;
    case '{':
        return TOKEN_OPEN_BRACE;
    case '}':
        return TOKEN_CLOSE_BRACE;
    case ',':
        return TOKEN_COMMA;
    case ':':
        return TOKEN_COLON;
    case ';':
        return TOKEN_SEMICOLON;
    case '?':
        return TOKEN_QUESTION;
    case '%':
        return TOKEN_PERCENT;
    case '@':
        return TOKEN_AT;
    case '^':
        return TOKEN_CARET;
    case '.':
        return at[1] == '.' && at[2] == '.' ? TOKEN_ELLIPSIS : TOKEN_DOT;
    case '+':
        return then_equals ? TOKEN_PLUS_ASSIGN : TOKEN_PLUS;
    case '-':
        return then_equals ? TOKEN_MINUS_ASSIGN : at[1] == '>' ? TOKEN_ARROW : TOKEN_MINUS;
    case '*':
        return then_equals ? TOKEN_STAR_ASSIGN : TOKEN_STAR;
    case '/':
        return then_equals ? TOKEN_SLASH_ASSIGN : at[1] == '/' ? TOKEN_SLASH_SLASH : TOKEN_SLASH;
    case '=':
        return then_equals ? TOKEN_EQUAL : at[1] == '>' ? TOKEN_FAT_ARROW : TOKEN_ASSIGN;
    case '!':
        return then_equals ? TOKEN_UNEQUAL : TOKEN_BANG;
    case '<':
        return then_equals ? TOKEN_LESS_EQUAL : TOKEN_LESS;
    case '>':
        return then_equals ? TOKEN_GREATER_EQUAL : TOKEN_GREATER;
    case '&':
        return at[1] == '&' ? TOKEN_AMPERSANDS : TOKEN_END;
    case '|':
        return at[1] == '|' ? TOKEN_BARS : TOKEN_END;
    default:
        return TOKEN_END;
    }
}

static const char *advice_on(uint32_t code_point) {
    switch (code_point) {
    case '&':
        return "; write `and`, or `band` for bits";
    case '|':
        return "; write `or`, or `bor` for bits";
    case '\'':
    case 0x2018:
    case 0x2019:
    case 0x201C:
    case 0x201D:
        return "; a string goes in straight double quotes";
    case 0:
        return "; a source file is UTF-8 text";
    default:
        return unicode_is_space(code_point) ? "; write a plain space" : "";
    }
}

static _Noreturn void stray_character(const Lexer *lexer, const char *at) {
    Chars rest = chars_between(at, chars_end(lexer->source->text));
    uint32_t code_point;
    size_t length = utf8_decode(rest, &code_point);
    if (length == 0)
        syntax_error(lexer, range_between(lexer, at, at + 1),
                     scratch_text("the byte 0x%02x is not UTF-8; save the file in that encoding",
                                  (unsigned char)*at));
    syntax_error(lexer, range_between(lexer, at, at + length),
                 scratch_text("unexpected character %s%s",
                              quoted((Chars){.bytes = at, .length = length}),
                              advice_on(code_point)));
}

Token lexer_next(Lexer *lexer) {
    const char *begin = skip_space(lexer, lexer->next), *end = begin;
    Token token = {.opens_line = lexer->passed_line_end,
                   .column = (uint32_t)(begin - lexer->column_origin) + 1};
    lexer->passed_line_end = false;

    if (is_letter(*begin)) {
        end = skip_word(begin);
        token.name = intern(lexer, chars_between(begin, end));
        token.kind = token.name->kind;
    } else if (begin == chars_end(lexer->source->text)) {
        token.kind = TOKEN_END;
    } else if (is_digit(*begin) || (*begin == '.' && is_digit(begin[1]))) {
        end = skip_number(lexer, begin);
        token.kind = TOKEN_NUMBER;
    } else if (*begin == '"') {
        end = skip_string(lexer, begin);
        token.kind = TOKEN_STRING;
    } else {
        token.kind = sign_at(begin);
        if (token.kind == TOKEN_END)
            stray_character(lexer, begin);
        end = begin + strlen(token_spelling(token.kind));
    }
    token.range = range_between(lexer, begin, end);
    lexer->next = end;
    return token;
}

/* Escapes. Each function is given the backslash, and the closing quote ends every scan. */

static _Noreturn void fail_escape(const Lexer *lexer, const char *escape, const char *message) {
    syntax_error(lexer, range_between(lexer, escape, escape + 1), message);
}

/* The number in \xXX or \uXXXX. */
static uint32_t escaped_number(const Lexer *lexer, const char *escape, size_t count) {
    char digits[sizeof "XXXX"] = {0};
    if (strspn(escape + 2, "0123456789abcdefABCDEF") < count)
        fail_escape(lexer, escape,
                    scratch_text("expected %zu hex digits after \\%c; write \\\\ for a backslash",
                                 count, escape[1]));
    return (uint32_t)strtoul(memcpy(digits, escape + 2, count), NULL, 16);
}

/* A code point beyond U+FFFF is written as a pair of surrogates, as in JSON. */
static const char *append_code_point(const Lexer *lexer, const char *escape, Text *text) {
    enum { LENGTH = 6, FIRST_HIGH = 0xD800, FIRST_LOW = 0xDC00, PER_HALF = 0x400 };
    uint32_t code = escaped_number(lexer, escape, 4);
    const char *next = escape + LENGTH;
    if (code >= FIRST_HIGH && code < FIRST_LOW + PER_HALF) {
        uint32_t low = next[0] == '\\' && next[1] == 'u' ? escaped_number(lexer, next, 4) : 0;
        if (code >= FIRST_LOW || low < FIRST_LOW || low >= FIRST_LOW + PER_HALF)
            fail_escape(lexer, escape,
                        "this escape is half of a surrogate pair, and the other half is missing");
        code = 0x10000 + (code - FIRST_HIGH) * PER_HALF + (low - FIRST_LOW);
        next += LENGTH;
    }
    text_append_utf8(text, code);
    return next;
}

/* Returns the end of the escape. */
static const char *append_escaped(const Lexer *lexer, const char *escape, Text *text) {
    static const char letters[] = "ntr\"\\", bytes[] = "\n\t\r\"\\";
    if (escape[1] == 'u')
        return append_code_point(lexer, escape, text);
    if (escape[1] == 'x') {
        text_append_byte(text, (char)escaped_number(lexer, escape, 2));
        return escape + 4;
    }
    const char *letter = escape[1] ? strchr(letters, escape[1]) : NULL;
    if (!letter)
        fail_escape(lexer, escape,
                    "unknown escape: a string has \\n, \\t, \\r, \\\", \\xXX and \\uXXXX, "
                    "and \\\\ for a backslash");
    text_append_byte(text, bytes[letter - letters]);
    return escape + 2;
}

Chars lexer_string(const Lexer *lexer, ByteRange range) {
    Chars raw = {.bytes = lexer->source->text.bytes + range.begin + 1,
                 .length = range.end - range.begin - 2};
    if (!memchr(raw.bytes, '\\', raw.length))
        return raw;
    Mark mark = temporaries_mark();
    Text *text = text_new();
    for (const char *at = raw.bytes; at < chars_end(raw);) {
        if (*at == '\\')
            at = append_escaped(lexer, at, text);
        else
            text_append_byte(text, *at++);
    }
    Chars string = arena_copy(lexer->arena, text_chars(text));
    temporaries_cut(mark);
    return string;
}
