/* Formats expressions. */
#include "base/error.h"
#include "formatter/formatter.h"

/* Parentheses */

/* The precedences above those of the binary operators. `if`, `match` and `fn` are compound. */
enum { COMPOUND_PRECEDENCE = TIGHTEST_PRECEDENCE + 1, POSTFIX_PRECEDENCE };

static int precedence_of(const Node *node) {
    switch (node->kind) {
    case NODE_BINARY:
        return binary_precedence(node->op);
    case NODE_UNARY:
        return prefix_operand_precedence(node->op);
    case NODE_IF:
    case NODE_MATCH:
    case NODE_FUNCTION:
        return COMPOUND_PRECEDENCE;
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_BOOL:
    case NODE_UNIT:
    case NODE_NAME:
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_RECORD:
    case NODE_FIELD:
    case NODE_CALL:
    case NODE_INDEX:
    case NODE_TRY:
    case NODE_BLOCK:
        STATEMENT_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return POSTFIX_PRECEDENCE;
}

static bool needs_parentheses(const Node *node, Placement placement) {
    if (precedence_of(node) < placement.precedence)
        return true;
    switch (node->kind) {
    case NODE_UNARY: /* the operator would become part of the operand */
        return binary_precedence(placement.follower) >= precedence_of(node);
    case NODE_BINARY: /* -(x ^ 2) and not (a == b) keep the author's parentheses, for clarity */
        return placement.follows_prefix && node->parenthesized;
    case NODE_NUMBER: /* the dot would become a decimal point */
        return placement.follower == TOKEN_DOT && node->number.is_digits;
    case NODE_FUNCTION: /* the operator would become part of the body */
        return node->function.body->kind != NODE_BLOCK && placement.follower != TOKEN_END &&
               placement.follower != TOKEN_OPEN_BRACE;
    case NODE_RECORD:
        return placement.in_head && node->record.type && !node->record.fields &&
               !follows_typed_literal(placement.follower);
    case NODE_IF:
        while (node->branch.otherwise && node->branch.otherwise->kind == NODE_IF)
            node = node->branch.otherwise;
        return !node->branch.otherwise && !node->branch.body->items &&
               follows_typed_literal(placement.follower);
    case NODE_MATCH:
        return !node->postfix.items && follows_typed_literal(placement.follower);
    case NODE_STRING:
    case NODE_BOOL:
    case NODE_UNIT:
    case NODE_NAME:
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_FIELD:
    case NODE_CALL:
    case NODE_INDEX:
    case NODE_TRY:
    case NODE_BLOCK:
        STATEMENT_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return false;
}

/* The operand with which a node starts, or NULL if it starts with a token of its own. */
static const Node *left_operand(const Node *node, Placement *placement) {
    placement->precedence = node->kind == NODE_TRY ? COMPOUND_PRECEDENCE : POSTFIX_PRECEDENCE;
    placement->follows_prefix = false;
    switch (node->kind) {
    case NODE_BINARY:
        placement->precedence = left_operand_precedence(node->op);
        placement->follower = node->op;
        return node->binary.left;
    case NODE_FIELD:
    case NODE_TRY:
        placement->follower = node->kind == NODE_FIELD ? TOKEN_DOT : TOKEN_QUESTION;
        return node->operand;
    case NODE_CALL:
    case NODE_INDEX:
        placement->follower = node->kind == NODE_CALL ? TOKEN_OPEN_PAREN : TOKEN_OPEN_BRACKET;
        return node->postfix.subject;
    case NODE_RECORD:
        placement->follower = TOKEN_OPEN_BRACE;
        return node->record.type;
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_BOOL:
    case NODE_UNIT:
    case NODE_NAME:
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_UNARY:
    case NODE_BLOCK:
    case NODE_IF:
    case NODE_MATCH:
    case NODE_FUNCTION:
        STATEMENT_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return NULL;
}

const Node *opening_node(const Node *statement) {
    const Node *node = statement->kind == NODE_ASSIGN ? statement->assign.target : statement;
    Placement placement = {0};
    for (const Node *left; (left = left_operand(node, &placement)); node = left)
        if (needs_parentheses(left, placement))
            return NULL;
    return node;
}

/* Operators */

static void write_prefixed(Formatter *formatter, const Node *node, Placement placement) {
    put(formatter, node->op == TOKEN_NOT ? "not " : token_spelling(node->op));
    if (is_negated_number(node))
        text_append_chars(formatter->page.text, number_spelling(formatter, node->operand));
    else
        write_operand(formatter, node->operand,
                      (Placement){.precedence = precedence_of(node),
                                  .follower = placement.follower,
                                  .follows_prefix = true,
                                  .in_head = placement.in_head});
}

static void continue_line(Formatter *formatter, size_t token) {
    page_continue(&formatter->page, token, formatter->setting.indent + 1);
}

/* A comment with a line of its own, just inside parentheses, stays above the operand. */
void write_after(Formatter *formatter, size_t sign, const Node *node, Placement placement) {
    const OutputPage *page = &formatter->page;
    size_t start = sign + 1;
    while (page->tokens[start].kind == TOKEN_OPEN_PAREN)
        start++;
    if (has_comment(page, sign, start, true))
        continue_line(formatter, start);
    else if (!on_one_line(page, sign, sign + 1))
        continue_line(formatter, sign + 1);
    else
        put(formatter, " ");
    write_operand(formatter, node, placement);
}

/* A statement that starts in the middle of a line, as an arm's does, may lie to the right of its
 * own continued lines. An operator that opened such a line could then be parsed as the start of a
 * new statement. */
static bool can_open_line(const Formatter *formatter, TokenKind op) {
    Setting setting = formatter->setting;
    return setting.grouped || (setting.indent + 1) * INDENT_WIDTH > setting.statement_column ||
           !(op == TOKEN_PLUS || op == TOKEN_MINUS || is_callable_keyword(op));
}

static void write_binary_rest(Formatter *formatter, const Node *node, Placement placement) {
    size_t sign = first_token(&formatter->page, node->at);
    bool opens_line = !on_one_line(&formatter->page, sign - 1, sign);
    placement = (Placement){.precedence = right_operand_precedence(node->op),
                            .follower = placement.follower,
                            .in_head = placement.in_head};
    if (opens_line && can_open_line(formatter, node->op)) {
        continue_line(formatter, sign);
        opens_line = false;
    } else {
        put(formatter, " ");
    }
    put(formatter, token_spelling(node->op));
    if (opens_line) {
        continue_line(formatter, sign + 1);
        write_operand(formatter, node->binary.right, placement);
    } else {
        write_after(formatter, sign, node->binary.right, placement);
    }
}

/* Postfix forms and brackets */

static void write_member(Formatter *formatter, const Node *node) {
    bool is_path = formatter->path_end == written(formatter);
    size_t dot = first_token(&formatter->page, node->at) - 1;
    if (!on_one_line(&formatter->page, dot - 1, dot))
        continue_line(formatter, dot);
    put(formatter, ".");
    put_name(formatter, node->name);
    if (is_path)
        formatter->path_end = written(formatter);
}

static void write_argument(Formatter *formatter, const Node *node) {
    if (node->kind == NODE_PAIR) {
        put_name(formatter, node->name);
        put(formatter, " = ");
        node = node->pair.value;
    }
    write_expression(formatter, node);
}

static void write_subscript(Formatter *formatter, const Node *node) {
    if (node->kind == NODE_ELLIPSIS) {
        put(formatter, "...");
    } else if (node->kind == NODE_SLICE) {
        write_series(formatter, "", node->slice.start, write_expression, ":");
        write_series(formatter, "", node->slice.stop, write_expression, "");
        if (node->slice.step)
            write_series(formatter, ":", node->slice.step, write_expression, "");
    } else {
        write_expression(formatter, node);
    }
}

static void write_field(Formatter *formatter, const Node *node) {
    put_name(formatter, node->name);
    put(formatter, ": ");
    write_expression(formatter, node->pair.value);
}

static void write_call(Formatter *formatter, const Node *node) {
    assert(node->postfix.subject);
    uint32_t after = node->postfix.subject->extent.end;
    write_list(formatter, final_list(formatter, node, after, node->postfix.items, write_argument));
}

static void write_index(Formatter *formatter, const Node *node) {
    Brackets list =
        final_list(formatter, node, node->at.begin, node->postfix.items, write_subscript);
    write_list_as(formatter, list, 0, false);
}

static void write_record(Formatter *formatter, const Node *node) {
    const Node *type = node->record.type;
    uint32_t after = type ? type->extent.end : node->extent.begin;
    Brackets list = final_list(formatter, node, after, node->record.fields, write_field);
    list.rest = node->record.spread;
    put(formatter, type ? " " : "");
    write_list(formatter, list);
}

/* Blocks, `if` and `match` */

/* As an expression `{}` is a record, so an empty block keeps a `;`. */
static void write_bare_block(Formatter *formatter, const Node *node) {
    OutputPage *page = &formatter->page;
    size_t indent = page->indent, close = last_token(page, node->extent);
    if (node->items) {
        write_block(formatter, node, indent, spans_lines(formatter, node));
    } else if (spans_lines(formatter, node)) {
        put(formatter, "{");
        page_continue(page, close, indent + 1);
        put(formatter, ";");
        page_close(page, close, indent, true);
        put(formatter, "}");
    } else {
        put(formatter, "{ ; }");
    }
}

/* A comment with a line of its own between `}` and `else` stays there. */
static void write_else(Formatter *formatter, const Node *body, size_t indent) {
    OutputPage *page = &formatter->page;
    size_t close = last_token(page, body->extent);
    if (has_comment(page, close, close + 1, true))
        page_continue(page, close + 1, indent);
    else
        put(formatter, " ");
    put(formatter, "else ");
}

static void write_if(Formatter *formatter, const Node *node) {
    size_t indent = formatter->page.indent;
    bool is_spread = spans_lines(formatter, node);
    for (; node && node->kind == NODE_IF; node = node->branch.otherwise) {
        put(formatter, "if ");
        write_headed_block(formatter, node->branch.condition, node->branch.body, indent, is_spread);
        if (node->branch.otherwise)
            write_else(formatter, node->branch.body, indent);
    }
    if (node)
        write_block(formatter, node, indent, is_spread);
}

static void write_grouped(Formatter *formatter, const Node *node, WriteFn *write) {
    bool grouped = formatter->setting.grouped;
    formatter->setting.grouped = true;
    write(formatter, node);
    formatter->setting.grouped = grouped;
}

static void write_arm(Formatter *formatter, const Node *node) {
    write_pattern(formatter, node->arm.pattern);
    if (node->arm.guard) {
        put(formatter, " if ");
        write_grouped(formatter, node->arm.guard, write_expression);
    }
    put(formatter, " => ");
    if (opens_with_brace(opening_node(node->arm.body)))
        write_statement(formatter, node->arm.body);
    else
        write_grouped(formatter, node->arm.body, write_statement);
}

static void write_match(Formatter *formatter, const Node *node) {
    size_t indent = formatter->page.indent;
    const Node *subject = node->postfix.subject;
    Brackets arms =
        final_list(formatter, node, subject->extent.end, node->postfix.items, write_arm);
    put(formatter, "match ");
    bool follows_path = write_head(formatter, subject);
    write_list_as(formatter, arms, indent, !on_one_line(&formatter->page, arms.open, arms.close));
    if (follows_path && !arms.items)
        formatter->empty_body_end = written(formatter);
}

/* Any expression */

static void write_without_parentheses(Formatter *formatter, const Node *node, Placement placement) {
    Placement left_placement = placement;
    const Node *left = left_operand(node, &left_placement);
    if (left)
        write_operand(formatter, left, left_placement);

    switch (node->kind) {
    case NODE_NUMBER:
        text_append_chars(formatter->page.text, number_spelling(formatter, node));
        break;
    case NODE_STRING:
        write_string(formatter, node->at);
        break;
    case NODE_BOOL:
        put(formatter, token_spelling(node->op));
        break;
    case NODE_UNIT:
        put(formatter, "()");
        break;
    case NODE_NAME:
        put_name(formatter, node->name);
        formatter->path_end = written(formatter);
        break;
    case NODE_LIST:
    case NODE_TENSOR:
        write_list(formatter,
                   final_list(formatter, node, node->extent.begin, node->items, write_expression));
        break;
    case NODE_RECORD:
        write_record(formatter, node);
        break;
    case NODE_UNARY:
        write_prefixed(formatter, node, placement);
        break;
    case NODE_BINARY:
        write_binary_rest(formatter, node, placement);
        break;
    case NODE_FIELD:
        write_member(formatter, node);
        break;
    case NODE_CALL:
        write_call(formatter, node);
        break;
    case NODE_INDEX:
        write_index(formatter, node);
        break;
    case NODE_TRY:
        put(formatter, "?");
        break;
    case NODE_BLOCK:
        write_bare_block(formatter, node);
        break;
    case NODE_IF:
        write_if(formatter, node);
        break;
    case NODE_MATCH:
        write_match(formatter, node);
        break;
    case NODE_FUNCTION:
        write_function(formatter, node, placement);
        break;
        STATEMENT_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        assert(node->kind == NODE_TUPLE);
        write_annotation(formatter, node);
    }
}

void write_operand(Formatter *formatter, const Node *node, Placement placement) {
    check_stack();
    Mark mark = temporaries_mark();
    bool must = node->kind != NODE_TUPLE && node == formatter->must_open_with_parenthesis;
    if (must || needs_parentheses(node, placement)) {
        formatter->must_open_with_parenthesis = NULL;
        put(formatter, "(");
        write_grouped(formatter, node, write_expression);
        put(formatter, ")");
    } else {
        write_without_parentheses(formatter, node, placement);
    }
    temporaries_cut(mark);
}

void write_expression(Formatter *formatter, const Node *node) {
    write_operand(formatter, node, (Placement){0});
}
