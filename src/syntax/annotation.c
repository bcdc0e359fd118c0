/* The grammar of types, shapes and units. */
#include "syntax/parser.h"

static Node *parse_digits(Parser *parser) {
    ByteRange range = parser->ahead[0].range;
    const char *text = parser->lexer.source->text.bytes + range.begin;
    if (!next_is(parser, TOKEN_NUMBER) || strspn(text, "0123456789") < range.end - range.begin)
        expected(parser, "a whole number");
    return parse_number(parser);
}

static Node *parse_size(Parser *parser) {
    return next_is(parser, TOKEN_NAME) ? parse_name(parser) : parse_digits(parser);
}

static Node *parse_units(Parser *parser);

/* shape = "[" LIST(DIGITS | NAME) "]" [ units ] */
Node *parse_shape(Parser *parser) {
    Node *node = start_node(parser, NODE_SHAPE);
    node->shape.sizes = parse_list(parser, TOKEN_OPEN_BRACKET, parse_size);
    bool starts_units = next_is(parser, TOKEN_NUMBER) ||
                        (next_is(parser, TOKEN_NAME) && !next_are(parser, TOKEN_NAME, TOKEN_COLON));
    if (starts_units)
        node->shape.units = parse_units(parser);
    return end_node(parser, node);
}

/* named = NAME { "." NAME } [ "[" type { "," type } "]" ] */
static Node *parse_named_type(Parser *parser) {
    if (!next_is(parser, TOKEN_NAME))
        expected(parser, "a type");
    Node *node = start_node(parser, NODE_NAMED_TYPE);
    node->type.qualifiers = parse_qualifiers(parser);
    node->name = expect_name(parser);
    if (take_if(parser, TOKEN_OPEN_BRACKET)) {
        node->type.arguments = parse_series(parser, parse_type);
        expect(parser, TOKEN_CLOSE_BRACKET);
    }
    return end_node(parser, node);
}

/* fntype = ("fn" | "Fn") "(" [ type { "," type } ] ")" [ "->" type ] */
static Node *parse_function_type(Parser *parser) {
    Node *node = start_node(parser, NODE_FUNCTION_TYPE);
    take(parser);
    expect(parser, TOKEN_OPEN_PAREN);
    if (!next_is(parser, TOKEN_CLOSE_PAREN))
        node->function.params = parse_series(parser, parse_type);
    expect(parser, TOKEN_CLOSE_PAREN);
    if (take_if(parser, TOKEN_ARROW))
        node->function.result = parse_type(parser);
    return end_node(parser, node);
}

/* type = named | fntype */
Node *parse_type(Parser *parser) {
    bool is_function = next_is(parser, TOKEN_FN) || (name_is(parser->ahead[0].name, "Fn") &&
                                                     parser->ahead[1].kind == TOKEN_OPEN_PAREN);
    descend(parser);
    Node *node = is_function ? parse_function_type(parser) : parse_named_type(parser);
    ascend(parser);
    return node;
}

/* power = DIGITS [ ".5" ] */
static Node *parse_power(Parser *parser) {
    ByteRange range = parser->ahead[0].range;
    const char *text = parser->lexer.source->text.bytes + range.begin;
    Chars rest = chars_between(text + strspn(text, "0123456789"), text + (range.end - range.begin));
    if (!next_is(parser, TOKEN_NUMBER) || (rest.length > 0 && !chars_are(rest, ".5")))
        expected(parser, "a whole number, or a half such as 0.5");
    return parse_number(parser);
}

/* factor = "1" | NAME [ "^" [ "-" ] power ] */
static Node *parse_factor(Parser *parser, TokenKind op) {
    Node *node = start_node(parser, NODE_FACTOR);
    node->op = op;
    if (next_is(parser, TOKEN_NUMBER)) {
        if (parse_number(parser)->number.digits != 1)
            syntax_error(&parser->lexer, node->at, "the only number in a unit is 1, as in 1/s");
        return node;
    }
    node->name = expect_name(parser);
    if (take_if(parser, TOKEN_CARET)) {
        bool negative = take_if(parser, TOKEN_MINUS);
        node->operand = parse_power(parser);
        if (negative)
            node->operand->number.value *= -1;
    }
    return end_node(parser, node);
}

/* units = factor { ("*" | "/") factor } */
static Node *parse_units(Parser *parser) {
    Node *node = start_node(parser, NODE_UNITS);
    Node *last = node->items = parse_factor(parser, TOKEN_STAR);
    while (next_is(parser, TOKEN_STAR) || next_is(parser, TOKEN_SLASH))
        last = last->next = parse_factor(parser, take(parser).kind);
    return end_node(parser, node);
}

/* annotation = shape | type | units */
Node *parse_annotation(Parser *parser) {
    if (next_is(parser, TOKEN_OPEN_BRACKET))
        return parse_shape(parser);
    if (next_is(parser, TOKEN_NUMBER) || next_are(parser, TOKEN_NAME, TOKEN_STAR) ||
        next_are(parser, TOKEN_NAME, TOKEN_SLASH) || next_are(parser, TOKEN_NAME, TOKEN_CARET))
        return parse_units(parser);
    return parse_type(parser);
}
