/* parser.h: what the files of the parser share.
 *
 * It is a recursive descent parser, with one function for each rule of the grammar, with the rule
 * above it: { x } is repetition, [ x ] an option, and LIST(x) any number of x between commas, with
 * an optional last comma. Nothing backtracks. */
#ifndef TWILL_SYNTAX_PARSER_H
#define TWILL_SYNTAX_PARSER_H

#include "syntax/lexer.h"
#include "syntax/tree.h"

enum { LOOKAHEAD = 3 };

typedef struct {
    Lexer lexer;
    Token ahead[LOOKAHEAD];
    ByteRange previous;

    uint32_t statement_column; /* of the innermost statement's first token */
    bool grouped;              /* a line break ends no statement here */
    bool in_head;              /* a body must follow this expression, as in `if` */
    size_t depth;
    size_t imports; /* the number parsed so far */
} Parser;

typedef Node *RuleFn(Parser *parser);

static inline bool next_is(const Parser *parser, TokenKind kind) {
    return parser->ahead[0].kind == kind;
}

static inline bool next_are(const Parser *parser, TokenKind first, TokenKind second) {
    return parser->ahead[0].kind == first && parser->ahead[1].kind == second;
}

Token take(Parser *parser);
bool take_if(Parser *parser, TokenKind kind);
Token expect(Parser *parser, TokenKind kind);
const Name *expect_name(Parser *parser);

/* Fails at the next token with "expected WHAT, but found ...". */
_Noreturn void expected(const Parser *parser, const char *what);

/* A node that starts at the next token. Its errors point at that token. */
Node *start_node(Parser *parser, NodeKind kind);

/* Ends the node at the token last taken. */
Node *end_node(const Parser *parser, Node *node);

/* Every recursion of the grammar is bracketed by these two, which limit its depth. */
void descend(Parser *parser);
void ascend(Parser *parser);

/* open LIST(item) close, where close is the partner of open. */
Node *parse_list(Parser *parser, TokenKind open, RuleFn *item);

/* item { "," item } */
Node *parse_series(Parser *parser, RuleFn *item);

/* A rule in which a line break ends no statement. */
Node *parse_grouped(Parser *parser, RuleFn *rule);

/* { NAME "." } */
Node *parse_qualifiers(Parser *parser);

Node *parse_name(Parser *parser);
Node *parse_number(Parser *parser);
Node *parse_expression(Parser *parser);
Node *parse_head(Parser *parser);
Node *parse_statement(Parser *parser);
Node *parse_block(Parser *parser);
Node *parse_function(Parser *parser);
Node *parse_annotation(Parser *parser);
Node *parse_type(Parser *parser);
Node *parse_shape(Parser *parser);

#endif
