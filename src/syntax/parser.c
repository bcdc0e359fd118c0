#include "syntax/parser.h"

#include "base/error.h"
#include "base/text/number_text.h"

enum { MAX_NESTING = 50000, LONGEST_QUOTED_TOKEN = 40 };

Token take(Parser *parser) {
    Token token = parser->ahead[0];
    for (int i = 1; i < LOOKAHEAD; i++)
        parser->ahead[i - 1] = parser->ahead[i];
    parser->ahead[LOOKAHEAD - 1] = lexer_next(&parser->lexer);
    parser->previous = token.range;
    return token;
}

bool take_if(Parser *parser, TokenKind kind) {
    if (!next_is(parser, kind))
        return false;
    take(parser);
    return true;
}

static Chars text_of(const Parser *parser, ByteRange range) {
    return (Chars){.bytes = parser->lexer.source->text.bytes + range.begin,
                   .length = range.end - range.begin};
}

static const char *describe_token(const Parser *parser, Token token) {
    if (token.kind == TOKEN_END)
        return "the end of the file";
    if (token.kind == TOKEN_STRING)
        return "a string";
    Chars text = text_of(parser, token.range);
    return scratch_text("%s`%.*s`", is_keyword(token.kind) ? "the keyword " : "",
                        (int)min_size(text.length, LONGEST_QUOTED_TOKEN), text.bytes);
}

void expected(const Parser *parser, const char *what) {
    Token found = parser->ahead[0];
    /* The end of the file may lie far below the last thing written. */
    ByteRange range = found.kind == TOKEN_END
                          ? (ByteRange){.begin = parser->previous.end, .end = parser->previous.end}
                          : found.range;
    syntax_error(&parser->lexer, range,
                 scratch_text("expected %s, but found %s", what, describe_token(parser, found)));
}

Token expect(Parser *parser, TokenKind kind) {
    if (!next_is(parser, kind))
        expected(parser, scratch_text("`%s`", token_spelling(kind)));
    return take(parser);
}

const Name *expect_name(Parser *parser) {
    if (!next_is(parser, TOKEN_NAME))
        expected(parser, "a name");
    return take(parser).name;
}

Node *start_node(Parser *parser, NodeKind kind) {
    Node *node = arena_alloc(parser->lexer.arena, sizeof *node);
    node->kind = kind;
    node->at = node->extent = parser->ahead[0].range;
    return node;
}

Node *end_node(const Parser *parser, Node *node) {
    node->extent.end = parser->previous.end;
    return node;
}

void descend(Parser *parser) {
    if (++parser->depth > MAX_NESTING)
        syntax_error(&parser->lexer, parser->ahead[0].range,
                     scratch_text("this is nested more than %d deep", MAX_NESTING));
    check_stack();
}

void ascend(Parser *parser) {
    parser->depth--;
}

Node *parse_list(Parser *parser, TokenKind open, RuleFn *item) {
    TokenKind close = open + 1;
    bool grouped = parser->grouped, in_head = parser->in_head;
    parser->grouped |= open != TOKEN_OPEN_BRACE;
    parser->in_head = false;

    Node *first = NULL, **last = &first;
    expect(parser, open);
    while (!take_if(parser, close)) {
        *last = item(parser);
        last = &(*last)->next;
        if (!take_if(parser, TOKEN_COMMA) && !next_is(parser, close))
            expected(parser, scratch_text("`,` or `%s`", token_spelling(close)));
    }
    parser->grouped = grouped;
    parser->in_head = in_head;
    return first;
}

Node *parse_series(Parser *parser, RuleFn *item) {
    Node *first = item(parser);
    for (Node *last = first; take_if(parser, TOKEN_COMMA); last = last->next)
        last->next = item(parser);
    return first;
}

Node *parse_grouped(Parser *parser, RuleFn *rule) {
    bool grouped = parser->grouped, in_head = parser->in_head;
    parser->grouped = true;
    parser->in_head = false;
    Node *node = rule(parser);
    parser->grouped = grouped;
    parser->in_head = in_head;
    return node;
}

Node *parse_name(Parser *parser) {
    Node *node = start_node(parser, NODE_NAME);
    node->name = expect_name(parser);
    return node;
}

Node *parse_qualifiers(Parser *parser) {
    Node *first = NULL;
    for (Node **last = &first; next_are(parser, TOKEN_NAME, TOKEN_DOT); last = &(*last)->next) {
        *last = parse_name(parser);
        take(parser);
    }
    return first;
}

static uint64_t exact_digits(Chars text) {
    uint64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.bytes[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return 0;
    }
    return value;
}

Node *parse_number(Parser *parser) {
    if (!next_is(parser, TOKEN_NUMBER))
        expected(parser, "a number");
    Node *node = start_node(parser, NODE_NUMBER);
    Chars text = text_of(parser, take(parser).range);
    node->number.is_digits = strspn(text.bytes, "0123456789") == text.length;
    node->number.digits = exact_digits(text);
    if (node->number.digits)
        node->number.value = (double)node->number.digits;
    else if (!parse_float(text, &node->number.value))
        syntax_error(&parser->lexer, node->at, "this number is too large: the limit is 1.8e308");
    return node;
}
