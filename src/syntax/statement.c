/* The grammar of statements, declarations and whole files. */
#include "base/text/suggest.h"
#include "syntax/parse.h"
#include "syntax/parser.h"

/* statements = { ";" | statement } */
static Node *parse_statements(Parser *parser, TokenKind end) {
    Node *first = NULL, **last = &first;
    while (!next_is(parser, end) && !next_is(parser, TOKEN_END)) {
        if (take_if(parser, TOKEN_SEMICOLON))
            continue;
        *last = parse_statement(parser);
        last = &(*last)->next;
    }
    return first;
}

/* block = "{" statements "}" */
Node *parse_block(Parser *parser) {
    size_t imports = parser->imports;
    bool in_head = parser->in_head;
    Node *node = start_node(parser, NODE_BLOCK);
    expect(parser, TOKEN_OPEN_BRACE);
    parser->in_head = false;
    node->items = parse_statements(parser, TOKEN_CLOSE_BRACE);
    parser->in_head = in_head;
    if (!take_if(parser, TOKEN_CLOSE_BRACE))
        syntax_error(&parser->lexer, node->at, "the file ends before this `{` is closed");
    node->has_import = parser->imports > imports;
    return end_node(parser, node);
}

/* Functions and types */

/* tparams = [ "[" NAME { "," NAME } "]" ] */
static Node *parse_type_params(Parser *parser) {
    if (!take_if(parser, TOKEN_OPEN_BRACKET))
        return NULL;
    Node *names = parse_series(parser, parse_name);
    expect(parser, TOKEN_CLOSE_BRACKET);
    return names;
}

static Node *start_pair(Parser *parser) {
    Node *node = start_node(parser, NODE_PAIR);
    node->name = expect_name(parser);
    return node;
}

/* param = NAME [ ":" annotation ] [ "=" expr ] */
static Node *parse_param(Parser *parser) {
    Node *node = start_pair(parser);
    if (take_if(parser, TOKEN_COLON))
        node->pair.type = parse_annotation(parser);
    if (take_if(parser, TOKEN_ASSIGN))
        node->pair.value = parse_expression(parser);
    return end_node(parser, node);
}

/* function = "fn" [ NAME tparams ] "(" LIST(param) ")" [ "->" annotation ] (block | "=" expr) */
Node *parse_function(Parser *parser) {
    size_t imports = parser->imports;
    Node *node = start_node(parser, NODE_FUNCTION);
    take(parser);
    if (!next_is(parser, TOKEN_OPEN_PAREN)) {
        node->at = parser->ahead[0].range;
        node->name = expect_name(parser);
        node->function.type_params = parse_type_params(parser);
    }
    node->function.params = parse_list(parser, TOKEN_OPEN_PAREN, parse_param);
    for (const Node *param = node->function.params; param && param->next; param = param->next)
        if (param->pair.value && !param->next->pair.value)
            syntax_error(&parser->lexer, param->next->at,
                         "a parameter without a default cannot follow one that has one");
    if (take_if(parser, TOKEN_ARROW))
        node->function.result = parse_annotation(parser);

    if (take_if(parser, TOKEN_ASSIGN))
        node->function.body = parse_expression(parser);
    else if (next_is(parser, TOKEN_OPEN_BRACE))
        node->function.body = parse_block(parser);
    else
        expected(parser, "`=` or `{` to start the function's body");
    node->has_import = parser->imports > imports;
    return end_node(parser, node);
}

static Node *parse_typed_member(Parser *parser, RuleFn *type) {
    Node *node = start_pair(parser);
    expect(parser, TOKEN_COLON);
    node->pair.type = type(parser);
    return end_node(parser, node);
}

/* NAME ":" annotation */
static Node *parse_struct_member(Parser *parser) {
    return parse_typed_member(parser, parse_annotation);
}

/* NAME ":" shape */
static Node *parse_shape_member(Parser *parser) {
    return parse_typed_member(parser, parse_shape);
}

/* NAME [ "(" type ")" ] */
static Node *parse_enum_member(Parser *parser) {
    Node *node = start_pair(parser);
    if (take_if(parser, TOKEN_OPEN_PAREN)) {
        node->pair.type = parse_type(parser);
        expect(parser, TOKEN_CLOSE_PAREN);
    }
    return end_node(parser, node);
}

static Node *start_declaration(Parser *parser, NodeKind kind) {
    Node *node = start_node(parser, kind);
    take(parser);
    node->name = expect_name(parser);
    return end_node(parser, node);
}

/* ("struct" | "enum") NAME tparams "{" LIST(member) "}" */
static Node *parse_generic_declaration(Parser *parser, NodeKind kind, RuleFn *member) {
    Node *node = start_declaration(parser, kind);
    node->declaration.type_params = parse_type_params(parser);
    node->declaration.members = parse_list(parser, TOKEN_OPEN_BRACE, member);
    return end_node(parser, node);
}

/* "type" NAME "=" "{" LIST(NAME ":" shape) "}" */
static Node *parse_type_declaration(Parser *parser) {
    Node *node = start_declaration(parser, NODE_TYPE);
    expect(parser, TOKEN_ASSIGN);
    node->declaration.members = parse_list(parser, TOKEN_OPEN_BRACE, parse_shape_member);
    return end_node(parser, node);
}

/* Statements */

/* target = NAME | "(" NAME "," LIST(NAME) ")" */
static Node *parse_target(Parser *parser) {
    if (!next_is(parser, TOKEN_OPEN_PAREN))
        return parse_name(parser);
    Node *node = start_node(parser, NODE_TUPLE);
    node->items = parse_list(parser, TOKEN_OPEN_PAREN, parse_name);
    node->at = end_node(parser, node)->extent;
    if (node_count(node->items) < 2)
        syntax_error(&parser->lexer, node->at, "taking a value apart needs two or more names");
    return node;
}

/* "let" (NAME ":" annotation | target) "=" expr */
static Node *parse_let(Parser *parser) {
    Node *node = start_node(parser, NODE_LET);
    take(parser);
    node->assign.target = parse_target(parser);
    if (node->assign.target->kind == NODE_NAME && take_if(parser, TOKEN_COLON))
        node->assign.type = parse_annotation(parser);
    expect(parser, TOKEN_ASSIGN);
    node->assign.value = parse_expression(parser);
    return end_node(parser, node);
}

/* "while" expr block */
static Node *parse_while(Parser *parser) {
    Node *node = start_node(parser, NODE_WHILE);
    take(parser);
    node->branch.condition = parse_head(parser);
    node->branch.body = parse_block(parser);
    return end_node(parser, node);
}

/* "for" target "in" expr block */
static Node *parse_for(Parser *parser) {
    Node *node = start_node(parser, NODE_FOR);
    take(parser);
    node->loop.target = parse_target(parser);
    expect(parser, TOKEN_IN);
    node->loop.sequence = parse_head(parser);
    node->loop.body = parse_block(parser);
    return end_node(parser, node);
}

static bool ends_bare_return(const Parser *parser) {
    switch (parser->ahead[0].kind) {
    case TOKEN_CLOSE_BRACE:
    case TOKEN_SEMICOLON:
    case TOKEN_COMMA:
    case TOKEN_END:
    case TOKEN_LET:
    case TOKEN_WHILE:
    case TOKEN_FOR:
    case TOKEN_RETURN:
    case TOKEN_BREAK:
    case TOKEN_CONTINUE:
    case TOKEN_IMPORT:
    case TOKEN_STRUCT:
    case TOKEN_ENUM:
        return true;
    default:
        return next_are(parser, TOKEN_FN, TOKEN_NAME);
    }
}

/* "return" [ expr ] | "break" | "continue" */
static Node *parse_jump(Parser *parser, NodeKind kind) {
    Node *node = start_node(parser, kind);
    take(parser);
    if (kind == NODE_RETURN && !ends_bare_return(parser))
        node->operand = parse_expression(parser);
    return end_node(parser, node);
}

/* "import" STRING [ "as" NAME ] */
static Node *parse_import(Parser *parser) {
    Node *node = start_node(parser, NODE_IMPORT);
    take(parser);
    if (!next_is(parser, TOKEN_STRING))
        expected(parser, "a path in double quotes");
    node->string = lexer_string(&parser->lexer, take(parser).range);
    if (name_is(parser->ahead[0].name, "as")) {
        take(parser);
        node->name = expect_name(parser);
    }
    parser->imports++;
    return end_node(parser, node);
}

/* TOKEN_END if the token assigns nothing. */
static TokenKind assignment_operator(TokenKind kind) {
    switch (kind) {
    case TOKEN_ASSIGN:
        return TOKEN_ASSIGN;
    case TOKEN_PLUS_ASSIGN:
        return TOKEN_PLUS;
    case TOKEN_MINUS_ASSIGN:
        return TOKEN_MINUS;
    case TOKEN_STAR_ASSIGN:
        return TOKEN_STAR;
    case TOKEN_SLASH_ASSIGN:
        return TOKEN_SLASH;
    default:
        return TOKEN_END;
    }
}

/* expr [ ("=" | "+=" | "-=" | "*=" | "/=") expr ] | "(" NAME "," LIST(NAME) ")" "=" expr */
static Node *parse_expression_statement(Parser *parser) {
    uint32_t begin = parser->ahead[0].range.begin;
    bool is_tuple =
        next_are(parser, TOKEN_OPEN_PAREN, TOKEN_NAME) && parser->ahead[2].kind == TOKEN_COMMA;
    Node *target = is_tuple ? parse_target(parser) : parse_expression(parser);
    TokenKind op = assignment_operator(parser->ahead[0].kind);
    if (is_tuple && op != TOKEN_ASSIGN)
        expected(parser, "`=` after the names");
    if (op == TOKEN_END)
        return target;
    if (!is_tuple && target->kind != NODE_NAME && target->kind != NODE_FIELD &&
        target->kind != NODE_INDEX)
        syntax_error(&parser->lexer, parser->ahead[0].range,
                     "only a name, a field or an index can be assigned to");

    Node *node = start_node(parser, NODE_ASSIGN);
    take(parser);
    node->extent.begin = begin;
    node->op = op;
    node->assign.target = target;
    node->assign.value = parse_expression(parser);
    return end_node(parser, node);
}

/* `mode`, `unit` and `type` are ordinary names unless a name follows on the same line. */
static bool declares(const Parser *parser, const char *word) {
    return next_are(parser, TOKEN_NAME, TOKEN_NAME) && !parser->ahead[1].opens_line &&
           name_is(parser->ahead[0].name, word);
}

static Node *parse_any_statement(Parser *parser) {
    switch (parser->ahead[0].kind) {
    case TOKEN_LET:
        return parse_let(parser);
    case TOKEN_WHILE:
        return parse_while(parser);
    case TOKEN_FOR:
        return parse_for(parser);
    case TOKEN_RETURN:
        return parse_jump(parser, NODE_RETURN);
    case TOKEN_BREAK:
        return parse_jump(parser, NODE_BREAK);
    case TOKEN_CONTINUE:
        return parse_jump(parser, NODE_CONTINUE);
    case TOKEN_IMPORT:
        return parse_import(parser);
    case TOKEN_STRUCT:
        return parse_generic_declaration(parser, NODE_STRUCT, parse_struct_member);
    case TOKEN_ENUM:
        return parse_generic_declaration(parser, NODE_ENUM, parse_enum_member);
    default:
        if (next_are(parser, TOKEN_FN, TOKEN_NAME))
            return parse_function(parser);
        if (declares(parser, "type"))
            return parse_type_declaration(parser);
        if (declares(parser, "unit"))
            return start_declaration(parser, NODE_BASE_UNIT);
        return parse_expression_statement(parser);
    }
}

Node *parse_statement(Parser *parser) {
    uint32_t outer_column = parser->statement_column;
    parser->statement_column = parser->ahead[0].column;
    descend(parser);
    Node *node = parse_any_statement(parser);
    ascend(parser);
    parser->statement_column = outer_column;
    return node;
}

/* Any other name is the default mode, in which `/` means something else, so a slip is refused. */
static void refuse_misspelt_mode(const Parser *parser, const Node *mode) {
    Suggestion suggestion = suggestion_for(mode->name->text);
    suggestion_offer(&suggestion, chars_of("systems"));
    if (suggestion.best.length > 0 && !name_is(mode->name, "systems"))
        syntax_error(&parser->lexer, mode->extent,
                     scratch_text("there is no such mode%s", suggestion_text(&suggestion)));
}

/* file = { ";" } [ "mode" NAME ] statements */
Tree parse(const Source *source, Arena *arena) {
    Mark mark = temporaries_mark();
    Parser parser = {0};
    lexer_start(&parser.lexer, source, arena);
    for (int i = 0; i < LOOKAHEAD; i++)
        take(&parser);

    Tree tree = {0};
    while (next_is(&parser, TOKEN_SEMICOLON))
        take(&parser);
    if (declares(&parser, "mode")) {
        const Node *mode = start_declaration(&parser, NODE_NAME);
        refuse_misspelt_mode(&parser, mode);
        tree.mode = mode->name;
    }
    tree.statements = parse_statements(&parser, TOKEN_END);
    tree.name_count = parser.lexer.name_count;
    temporaries_cut(mark);
    return tree;
}
