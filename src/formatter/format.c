/* Formats statements, declarations and whole files. */
#include "formatter/format.h"

#include "base/error.h"
#include "formatter/formatter.h"
#include "syntax/parse.h"

/* Semicolons */

static bool ends_in_operand(const Node *statement) {
    switch (statement->kind) {
        EXPRESSION_NODES(AS_CASE)
        return !is_function_declaration(statement) || statement->function.body->kind != NODE_BLOCK;
    case NODE_LET:
    case NODE_ASSIGN:
    case NODE_RETURN:
        return true;
    case NODE_WHILE:
    case NODE_FOR:
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_IMPORT:
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return false;
}

/* `type` and `unit` are not keywords. */
static bool starts_with_statement_keyword(const Node *statement) {
    switch (statement->kind) {
        EXPRESSION_NODES(AS_CASE)
        return is_function_declaration(statement);
    case NODE_LET:
    case NODE_WHILE:
    case NODE_FOR:
    case NODE_RETURN:
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_IMPORT:
    case NODE_STRUCT:
    case NODE_ENUM:
        return true;
    case NODE_ASSIGN:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return false;
}

static bool could_be_binary_operator(const Node *opening) {
    return (opening->kind == NODE_UNARY && opening->op == TOKEN_MINUS) ||
           (opening->kind == NODE_NAME && is_callable_keyword(opening->name->kind));
}

/* Whether the next statement, on a line of its own, would continue the one just written. */
static bool needs_semicolon(const Formatter *formatter, const Node *statement) {
    if (statement->kind == NODE_RETURN && !statement->operand)
        return !starts_with_statement_keyword(statement->next);
    const Node *opening = opening_node(statement->next);
    if (!opening)
        return false;
    if (statement->kind == NODE_IMPORT)
        return !statement->name && opening->kind == NODE_NAME && name_is(opening->name, "as");
    if (opening->kind == NODE_RECORD && !opening->record.spread &&
        formatter->path_end == written(formatter))
        return true;
    if (opens_with_brace(opening))
        return formatter->empty_body_end == written(formatter);
    return formatter->setting.grouped && ends_in_operand(statement) &&
           could_be_binary_operator(opening);
}

/* Blocks */

/* The statement's first token. An opening parenthesis just before it is part of the statement. */
static size_t statement_start(const OutputPage *page, const Node *statement) {
    size_t token = first_token(page, statement->extent);
    while (token > 0 && page->tokens[token - 1].kind == TOKEN_OPEN_PAREN)
        token--;
    return token;
}

/* A keyword such as `xor` is a name only before `(`. So if a statement ends in one, the next
 * statement must keep its opening parenthesis. */
static void separate(Formatter *formatter, const Node *statement) {
    const OutputPage *page = &formatter->page;
    const Node *next = statement->next;
    if (is_callable_keyword(page->tokens[last_token(page, statement->extent)].kind))
        formatter->must_open_with_parenthesis =
            next->kind == NODE_ASSIGN ? next->assign.target : next;
    else if (needs_semicolon(formatter, statement))
        put(formatter, ";");
}

static void write_lines(Formatter *formatter, const Node *statement, size_t indent, bool is_first) {
    OutputPage *page = &formatter->page;
    for (; statement; statement = statement->next, is_first = false) {
        page_item(page, statement_start(page, statement), indent, is_first);
        write_statement(formatter, statement);
        if (statement->next)
            separate(formatter, statement);
    }
}

void write_block(Formatter *formatter, const Node *block, size_t indent, bool is_spread) {
    OutputPage *page = &formatter->page;
    put(formatter, "{");
    if (is_spread) {
        write_lines(formatter, block->items, indent + 1, true);
        page_close(page, last_token(page, block->extent), indent, !block->items);
    } else {
        for (const Node *statement = block->items; statement; statement = statement->next) {
            put(formatter, " ");
            write_statement(formatter, statement);
            put(formatter, statement->next ? ";" : " ");
        }
    }
    put(formatter, "}");
}

bool write_head(Formatter *formatter, const Node *head) {
    write_operand(formatter, head, (Placement){.follower = TOKEN_OPEN_BRACE, .in_head = true});
    bool is_path = formatter->path_end == written(formatter);
    put(formatter, " ");
    return is_path;
}

void write_headed_block(Formatter *formatter, const Node *head, const Node *block, size_t indent,
                        bool is_spread) {
    bool follows_path = write_head(formatter, head);
    write_block(formatter, block, indent, is_spread);
    if (follows_path && !block->items)
        formatter->empty_body_end = written(formatter);
}

static void write_loop(Formatter *formatter, const Node *head, const Node *body) {
    write_headed_block(formatter, head, body, formatter->page.indent, spans_lines(formatter, body));
}

/* Functions and types */

/* The `=` before a value, past any parentheses around that. */
static size_t sign_before(const Formatter *formatter, const Node *value) {
    return statement_start(&formatter->page, value) - 1;
}

static void write_name(Formatter *formatter, const Node *node, const Node *type_params) {
    put_name(formatter, node->name);
    if (type_params)
        write_series(formatter, "[", type_params, write_annotation, "]");
}

/* A parameter, or a member of a struct or a type. */
static void write_param(Formatter *formatter, const Node *node) {
    put_name(formatter, node->name);
    if (node->pair.type)
        write_series(formatter, ": ", node->pair.type, write_annotation, "");
    if (node->pair.value)
        write_series(formatter, " = ", node->pair.value, write_expression, "");
}

static void write_case(Formatter *formatter, const Node *node) {
    put_name(formatter, node->name);
    if (node->pair.type)
        write_series(formatter, "(", node->pair.type, write_annotation, ")");
}

/* Between the `)` of the parameters and the result or the body lie only `->`, `=` and `(`. */
static Brackets params_of(const Formatter *formatter, const Node *node) {
    const OutputPage *page = &formatter->page;
    const Node *next = node->function.result ? node->function.result : node->function.body;
    Brackets list = {.open = first_token(page, node->extent),
                     .close = first_token(page, next->extent) - 1,
                     .items = node->function.params,
                     .write = write_param};
    while (page->tokens[list.open].kind != TOKEN_OPEN_PAREN)
        list.open++;
    while (page->tokens[list.close].kind != TOKEN_CLOSE_PAREN)
        list.close--;
    return list;
}

void write_function(Formatter *formatter, const Node *node, Placement placement) {
    size_t indent = formatter->page.indent;
    const Node *body = node->function.body;
    put(formatter, node->name ? "fn " : "fn");
    if (node->name)
        write_name(formatter, node, node->function.type_params);
    write_list(formatter, params_of(formatter, node));
    if (node->function.result)
        write_series(formatter, " -> ", node->function.result, write_annotation, "");

    if (body->kind == NODE_BLOCK) {
        put(formatter, " ");
        write_block(formatter, body, indent, spans_lines(formatter, body));
    } else {
        put(formatter, " =");
        write_after(formatter, sign_before(formatter, body), body,
                    (Placement){.follower = placement.follower, .in_head = placement.in_head});
    }
}

static void write_declaration(Formatter *formatter, const Node *node) {
    NodeKind kind = node->kind;
    put(formatter, kind == NODE_STRUCT ? "struct " : kind == NODE_ENUM ? "enum " : "type ");
    write_name(formatter, node, node->declaration.type_params);
    put(formatter, kind == NODE_TYPE ? " = " : " ");
    write_list(formatter, final_list(formatter, node, node->extent.begin, node->declaration.members,
                                     kind == NODE_ENUM ? write_case : write_param));
}

/* Statements */

static void write_assignment(Formatter *formatter, const Node *node) {
    size_t sign = sign_before(formatter, node->assign.value);
    put(formatter, node->kind == NODE_LET ? "let " : "");
    write_expression(formatter, node->assign.target);
    if (node->assign.type)
        write_series(formatter, ": ", node->assign.type, write_annotation, "");
    put(formatter, " ");
    put(formatter, token_spelling(formatter->page.tokens[sign].kind));
    write_after(formatter, sign, node->assign.value, (Placement){0});
}

static void write_any_statement(Formatter *formatter, const Node *node) {
    switch (node->kind) {
    case NODE_LET:
    case NODE_ASSIGN:
        write_assignment(formatter, node);
        break;
    case NODE_WHILE:
        put(formatter, "while ");
        write_loop(formatter, node->branch.condition, node->branch.body);
        break;
    case NODE_FOR:
        write_series(formatter, "for ", node->loop.target, write_annotation, " in ");
        write_loop(formatter, node->loop.sequence, node->loop.body);
        break;
    case NODE_RETURN:
        write_series(formatter, node->operand ? "return " : "return", node->operand,
                     write_expression, "");
        break;
    case NODE_BREAK:
        put(formatter, "break");
        break;
    case NODE_CONTINUE:
        put(formatter, "continue");
        break;
    case NODE_IMPORT:
        put(formatter, "import ");
        write_string(formatter,
                     formatter->page.tokens[first_token(&formatter->page, node->at) + 1].range);
        if (node->name)
            text_printf(formatter->page.text, " as %s", node->name->text.bytes);
        break;
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
        write_declaration(formatter, node);
        break;
    case NODE_BASE_UNIT:
        text_printf(formatter->page.text, "unit %s", node->name->text.bytes);
        break;
        EXPRESSION_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        write_expression(formatter, node);
    }
}

void write_statement(Formatter *formatter, const Node *node) {
    check_stack();
    Setting outer = formatter->setting;
    formatter->setting.indent = formatter->page.indent;
    formatter->setting.statement_column = written(formatter) - formatter->page.line_start;
    write_any_statement(formatter, node);
    formatter->setting = outer;
}

Text *format_source(const Source *source) {
    Mark mark = temporaries_mark();
    Arena *arena = scratch_arena();
    Tree tree = parse(source, arena);
    Formatter formatter = {.page = page_new(source, arena)};
    bool is_first = !page_heading(&formatter.page, tree.mode);
    write_lines(&formatter, tree.statements, 0, is_first);
    return temporaries_keep(mark, page_finish(&formatter.page, is_first && !tree.statements));
}
