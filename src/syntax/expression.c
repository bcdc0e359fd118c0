/* The grammar of expressions and patterns. */
#include "syntax/parser.h"

/* A node for the operator that comes next, after an operand that began at `begin`. */
static Node *continue_node(Parser *parser, NodeKind kind, uint32_t begin) {
    Node *node = start_node(parser, kind);
    node->extent.begin = begin;
    return node;
}

static Node *parse_string(Parser *parser) {
    Node *node = start_node(parser, NODE_STRING);
    node->string = lexer_string(&parser->lexer, take(parser).range);
    return node;
}

static Node *parse_bool(Parser *parser) {
    Node *node = start_node(parser, NODE_BOOL);
    node->op = take(parser).kind;
    return node;
}

static Node *parse_prefixed(Parser *parser, RuleFn *operand) {
    Node *node = start_node(parser, NODE_UNARY);
    node->op = take(parser).kind;
    node->operand = operand(parser);
    return end_node(parser, node);
}

/* Patterns */

static Node *parse_pattern(Parser *parser);

/* case = { NAME "." } NAME [ "(" pattern ")" ] */
static Node *parse_case_pattern(Parser *parser) {
    Node *node = start_node(parser, NODE_CASE);
    node->pattern.qualifiers = parse_qualifiers(parser);
    node->name = expect_name(parser);
    if (take_if(parser, TOKEN_OPEN_PAREN)) {
        descend(parser);
        node->pattern.payload = parse_pattern(parser);
        ascend(parser);
        expect(parser, TOKEN_CLOSE_PAREN);
    }
    return end_node(parser, node);
}

/* pattern = [ "-" ] NUMBER | STRING | "true" | "false" | NAME | case */
static Node *parse_pattern(Parser *parser) {
    Token token = parser->ahead[0];
    switch (token.kind) {
    case TOKEN_MINUS:
        return parse_prefixed(parser, parse_number);
    case TOKEN_NUMBER:
        return parse_number(parser);
    case TOKEN_STRING:
        return parse_string(parser);
    case TOKEN_TRUE:
    case TOKEN_FALSE:
        return parse_bool(parser);
    case TOKEN_NAME:
        break;
    default:
        expected(parser, "a pattern");
    }
    char initial = token.name->text.bytes[0];
    if ((initial >= 'A' && initial <= 'Z') || parser->ahead[1].kind == TOKEN_DOT)
        return parse_case_pattern(parser);
    if (parser->ahead[1].kind == TOKEN_OPEN_PAREN)
        syntax_error(&parser->lexer, token.range,
                     "a case in a pattern must start with a capital, or follow its enum's name");
    return parse_name(parser);
}

/* arm = pattern [ "if" expr ] "=>" statement */
static Node *parse_arm(Parser *parser) {
    size_t imports = parser->imports;
    Node *node = start_node(parser, NODE_ARM);
    node->arm.pattern = parse_pattern(parser);
    if (take_if(parser, TOKEN_IF))
        node->arm.guard = parse_grouped(parser, parse_expression);
    expect(parser, TOKEN_FAT_ARROW);
    node->arm.body = next_is(parser, TOKEN_OPEN_BRACE) ? parse_statement(parser)
                                                       : parse_grouped(parser, parse_statement);
    node->has_import = parser->imports > imports;
    return end_node(parser, node);
}

/* Operands */

/* match = "match" expr "{" LIST(arm) "}" */
static Node *parse_match(Parser *parser) {
    Node *node = start_node(parser, NODE_MATCH);
    take(parser);
    node->postfix.subject = parse_head(parser);
    node->postfix.items = parse_list(parser, TOKEN_OPEN_BRACE, parse_arm);
    return end_node(parser, node);
}

/* if = "if" expr block [ "else" (if | block) ] */
static Node *parse_if(Parser *parser) {
    Node *node = start_node(parser, NODE_IF);
    take(parser);
    node->branch.condition = parse_head(parser);
    node->branch.body = parse_block(parser);
    if (take_if(parser, TOKEN_ELSE)) {
        descend(parser);
        node->branch.otherwise = next_is(parser, TOKEN_IF) ? parse_if(parser) : parse_block(parser);
        ascend(parser);
    }
    return end_node(parser, node);
}

/* NAME separator expr */
static Node *parse_pair(Parser *parser, TokenKind separator) {
    Node *node = start_node(parser, NODE_PAIR);
    node->name = expect_name(parser);
    expect(parser, separator);
    node->pair.value = parse_expression(parser);
    return end_node(parser, node);
}

/* field = "..." expr | NAME ":" expr. Only the second is a NODE_PAIR. */
static Node *parse_field(Parser *parser) {
    if (next_is(parser, TOKEN_ELLIPSIS))
        return parse_prefixed(parser, parse_expression);
    return parse_pair(parser, TOKEN_COLON);
}

/* record = "{" [ "..." expr "," ] LIST(NAME ":" expr) "}" */
static Node *parse_record(Parser *parser) {
    Node *node = start_node(parser, NODE_RECORD);
    Node *fields = parse_list(parser, TOKEN_OPEN_BRACE, parse_field);
    if (fields && fields->kind != NODE_PAIR) {
        node->record.spread = fields->operand;
        fields = fields->next;
    }
    for (const Node *field = fields; field; field = field->next)
        if (field->kind != NODE_PAIR)
            syntax_error(&parser->lexer, field->at, "a record may have one `...`, and only first");
    node->record.fields = fields;
    return end_node(parser, node);
}

/* A keyword before the colon counts too, so that it is refused as a field's name. */
static bool opens_fields(const Parser *parser) {
    return next_are(parser, TOKEN_OPEN_BRACE, TOKEN_CLOSE_BRACE) ||
           (next_is(parser, TOKEN_OPEN_BRACE) && parser->ahead[1].name &&
            parser->ahead[2].kind == TOKEN_COLON);
}

/* In `if c {}` the braces are the body, unless the token after them continues the condition. A
 * brace that starts a line is a statement of its own, such as the record that a function ends with.
 */
static bool opens_typed_literal(const Parser *parser) {
    if (parser->ahead[0].opens_line)
        return false;
    if (!parser->in_head || !next_are(parser, TOKEN_OPEN_BRACE, TOKEN_CLOSE_BRACE))
        return opens_fields(parser);
    return follows_typed_literal(parser->ahead[2].kind);
}

/* brackets = "[" LIST(expr) "]", a tensor if it holds only numbers and tensors */
static Node *parse_brackets(Parser *parser) {
    Node *node = start_node(parser, NODE_LIST);
    node->items = parse_list(parser, TOKEN_OPEN_BRACKET, parse_expression);
    const Node *item = node->items;
    while (item &&
           (item->kind == NODE_NUMBER || item->kind == NODE_TENSOR || is_negated_number(item)))
        item = item->next;
    if (node->items && !item)
        node->kind = NODE_TENSOR;
    return end_node(parser, node);
}

/* "(" [ expr ] ")" */
static Node *parse_parentheses(Parser *parser) {
    if (next_are(parser, TOKEN_OPEN_PAREN, TOKEN_CLOSE_PAREN)) {
        Node *node = start_node(parser, NODE_UNIT);
        take(parser);
        take(parser);
        return end_node(parser, node);
    }
    take(parser);
    Node *node = parse_grouped(parser, parse_expression);
    if (next_is(parser, TOKEN_COMMA))
        syntax_error(
            &parser->lexer, parser->ahead[0].range,
            "expected `)`, but found `,`; several values are a list, [a, b], and only plain "
            "names can stand in (a, b) = ...");
    expect(parser, TOKEN_CLOSE_PAREN);
    node->parenthesized = true;
    return node;
}

/* primary = NUMBER | STRING | "true" | "false" | NAME | "(" [ expr ] ")" | brackets
 *         | record | block | function | if | match | a bitwise keyword before "(" */
static Node *parse_primary(Parser *parser) {
    switch (parser->ahead[0].kind) {
    case TOKEN_NAME:
        return parse_name(parser);
    case TOKEN_NUMBER:
        return parse_number(parser);
    case TOKEN_STRING:
        return parse_string(parser);
    case TOKEN_TRUE:
    case TOKEN_FALSE:
        return parse_bool(parser);
    case TOKEN_OPEN_PAREN:
        return parse_parentheses(parser);
    case TOKEN_OPEN_BRACKET:
        return parse_brackets(parser);
    case TOKEN_OPEN_BRACE:
        if (opens_fields(parser) || parser->ahead[1].kind == TOKEN_ELLIPSIS)
            return parse_record(parser);
        return parse_block(parser);
    case TOKEN_FN:
        if (parser->ahead[1].kind == TOKEN_NAME)
            syntax_error(&parser->lexer, parser->ahead[1].range,
                         "a function used as a value has no name: write fn(...)");
        return parse_function(parser);
    case TOKEN_IF:
        return parse_if(parser);
    case TOKEN_MATCH:
        return parse_match(parser);
    default:
        if (!is_callable_keyword(parser->ahead[0].kind) ||
            parser->ahead[1].kind != TOKEN_OPEN_PAREN)
            expected(parser, "an expression");
        Node *node = start_node(parser, NODE_NAME);
        node->name = take(parser).name;
        return node;
    }
}

/* Postfix forms */

/* argument = [ NAME "=" ] expr */
static Node *parse_argument(Parser *parser) {
    if (next_are(parser, TOKEN_NAME, TOKEN_ASSIGN))
        return parse_pair(parser, TOKEN_ASSIGN);
    return parse_expression(parser);
}

/* call = "(" LIST(argument) ")", the named ones last */
static Node *parse_call(Parser *parser, Node *callee, uint32_t begin) {
    Node *node = continue_node(parser, NODE_CALL, begin);
    if ((callee->kind == NODE_NAME || callee->kind == NODE_FIELD) && !callee->parenthesized)
        node->at = callee->at;
    node->postfix.subject = callee;
    node->postfix.items = parse_list(parser, TOKEN_OPEN_PAREN, parse_argument);
    for (const Node *item = node->postfix.items; item && item->next; item = item->next)
        if (item->kind == NODE_PAIR && item->next->kind != NODE_PAIR)
            syntax_error(&parser->lexer, item->next->extent,
                         "an argument without a name cannot follow a named one");
    return end_node(parser, node);
}

static Node *parse_bound(Parser *parser) {
    bool omitted = next_is(parser, TOKEN_COLON) || next_is(parser, TOKEN_COMMA) ||
                   next_is(parser, TOKEN_CLOSE_BRACKET);
    return omitted ? NULL : parse_expression(parser);
}

/* subscript = expr | [ expr ] ":" [ expr ] [ ":" [ expr ] ] | "..." */
static Node *parse_subscript(Parser *parser) {
    if (next_is(parser, TOKEN_ELLIPSIS)) {
        Node *node = start_node(parser, NODE_ELLIPSIS);
        take(parser);
        return node;
    }
    uint32_t begin = parser->ahead[0].range.begin;
    Node *start = next_is(parser, TOKEN_COLON) ? NULL : parse_expression(parser);
    if (!next_is(parser, TOKEN_COLON))
        return start;
    Node *node = continue_node(parser, NODE_SLICE, begin);
    take(parser);
    node->slice.start = start;
    node->slice.stop = parse_bound(parser);
    if (take_if(parser, TOKEN_COLON))
        node->slice.step = parse_bound(parser);
    return end_node(parser, node);
}

/* index = "[" LIST(subscript) "]", with at least one, and at most one "..." */
static Node *parse_index(Parser *parser, Node *subject, uint32_t begin) {
    Node *node = continue_node(parser, NODE_INDEX, begin);
    node->postfix.subject = subject;
    node->postfix.items = parse_list(parser, TOKEN_OPEN_BRACKET, parse_subscript);
    node->at.end = parser->previous.end;
    if (!node->postfix.items)
        syntax_error(&parser->lexer, node->at, "expected an index between the brackets");
    size_t ellipses = 0;
    for (const Node *item = node->postfix.items; item; item = item->next)
        if (item->kind == NODE_ELLIPSIS && ++ellipses > 1)
            syntax_error(&parser->lexer, item->at, "an index may have only one `...`");
    return end_node(parser, node);
}

/* "." NAME */
static Node *parse_member(Parser *parser, Node *subject, uint32_t begin) {
    take(parser);
    Node *node = continue_node(parser, NODE_FIELD, begin);
    node->name = expect_name(parser);
    node->operand = subject;
    return end_node(parser, node);
}

static Node *parse_try(Parser *parser, Node *subject, uint32_t begin) {
    Node *node = continue_node(parser, NODE_TRY, begin);
    take(parser);
    node->operand = subject;
    return end_node(parser, node);
}

/* typed = NAME { "." NAME } [ record ] */
static Node *parse_dotted_name(Parser *parser, uint32_t begin) {
    Node *name = parse_name(parser);
    while (next_is(parser, TOKEN_DOT))
        name = parse_member(parser, name, begin);
    if (!opens_typed_literal(parser))
        return name;
    Node *node = parse_record(parser);
    node->record.type = name;
    node->at = name->at;
    node->extent.begin = begin;
    return node;
}

/* postfix = (typed | primary) { "." NAME | call | index | "?" }
 * A parenthesis or bracket that opens a line is never a call or an index. */
static Node *parse_postfix(Parser *parser) {
    uint32_t begin = parser->ahead[0].range.begin;
    Node *node =
        next_is(parser, TOKEN_NAME) ? parse_dotted_name(parser, begin) : parse_primary(parser);
    for (;;) {
        bool on_same_line = !parser->ahead[0].opens_line;
        if (next_is(parser, TOKEN_DOT))
            node = parse_member(parser, node, begin);
        else if (next_is(parser, TOKEN_QUESTION))
            node = parse_try(parser, node, begin);
        else if (next_is(parser, TOKEN_OPEN_PAREN) && on_same_line)
            node = parse_call(parser, node, begin);
        else if (next_is(parser, TOKEN_OPEN_BRACKET) && on_same_line)
            node = parse_index(parser, node, begin);
        else
            return node;
    }
}

/* Operators */

static Node *parse_binary(Parser *parser, int loosest);

/* unary = ("-" | "!" | "not") expr | postfix
 * The operand of a prefix takes no operator that is looser than the one before the prefix. */
static Node *parse_unary(Parser *parser, int loosest) {
    TokenKind op = parser->ahead[0].kind;
    if (op != TOKEN_MINUS && op != TOKEN_BANG && op != TOKEN_NOT)
        return parse_postfix(parser);
    Node *node = start_node(parser, NODE_UNARY);
    node->op = take(parser).kind;
    int own = prefix_operand_precedence(op);
    node->operand = parse_binary(parser, own > loosest ? own : loosest);
    return end_node(parser, node);
}

/* An operator that could also start a statement does so when it opens a line and is not
 * indented further than the statement before. A sign with a space after it looks like the rest of
 * that statement, and so is refused. */
static bool starts_next_statement(const Parser *parser) {
    Token token = parser->ahead[0];
    if (!token.opens_line || parser->grouped || token.column > parser->statement_column)
        return false;
    bool is_sign = token.kind == TOKEN_PLUS || token.kind == TOKEN_MINUS;
    if (is_sign && parser->ahead[1].range.begin > token.range.end)
        syntax_error(&parser->lexer, token.range,
                     scratch_text("this `%s` would start a new statement; to continue the one "
                                  "above, indent this line further%s",
                                  token_spelling(token.kind),
                                  token.kind == TOKEN_MINUS ? ", and to negate, write -x" : ""));
    return is_sign ||
           (is_callable_keyword(token.kind) && parser->ahead[1].kind == TOKEN_OPEN_PAREN);
}

/* `0 < x < 1` would compare the first result with 1. */
static void refuse_chain(const Parser *parser, TokenKind op) {
    Token next = parser->ahead[0];
    if (is_comparison(op) && binary_precedence(next.kind) == binary_precedence(op))
        syntax_error(&parser->lexer, next.range,
                     scratch_text("comparisons do not chain; write a %s b and b %s c",
                                  token_spelling(op), token_spelling(next.kind)));
}

/* expr = unary { BINOP unary }, by precedence climbing: it takes operators of at least `loosest`.
 */
static Node *parse_binary(Parser *parser, int loosest) {
    uint32_t begin = parser->ahead[0].range.begin;
    descend(parser);
    Node *left = parse_unary(parser, loosest);
    ascend(parser);
    while (binary_precedence(parser->ahead[0].kind) >= loosest && !starts_next_statement(parser)) {
        Node *node = continue_node(parser, NODE_BINARY, begin);
        node->op = take(parser).kind;
        node->binary.left = left;
        descend(parser);
        node->binary.right = parse_binary(parser, right_operand_precedence(node->op));
        ascend(parser);
        left = end_node(parser, node);
        refuse_chain(parser, node->op);
    }
    return left;
}

Node *parse_expression(Parser *parser) {
    return parse_binary(parser, 1);
}

Node *parse_head(Parser *parser) {
    bool in_head = parser->in_head;
    parser->in_head = true;
    Node *node = parse_expression(parser);
    parser->in_head = in_head;
    return node;
}
