/* formatter.h: what the files of the formatter share.
 *
 * The formatter is a pretty-printer: it writes the tree out afresh, and asks the page where the
 * author broke lines. Parentheses and semicolons are not copied but worked out, from how the parser
 * will read the output. So a Formatter mirrors the parser's state. */
#ifndef TWILL_FORMATTER_FORMATTER_H
#define TWILL_FORMATTER_FORMATTER_H

#include "formatter/page.h"
#include "syntax/tree.h"

/* The innermost statement or item that is being written. */
typedef struct {
    size_t indent;           /* of the line on which it starts */
    size_t statement_column; /* from 0 */
    bool grouped;            /* a line break ends no statement here */
} Setting;

typedef struct {
    OutputPage page;
    Setting setting;

    /* Lengths of the output at which a `{` would be read as part of what came before:
     * after a dotted name, and after a dotted name and `{}`. */
    size_t path_end, empty_body_end;

    const Node *must_open_with_parenthesis; /* the start of the next statement, or NULL */
} Formatter;

/* Where an expression stands. With all fields zero, no expression needs parentheses. */
typedef struct {
    int precedence;      /* an expression that binds more loosely needs parentheses */
    TokenKind follower;  /* the operator, or the `{` of a body, that comes next */
    bool in_head;        /* a body must follow, as in `if` */
    bool follows_prefix; /* it is the whole operand of `-` or `not` */
} Placement;

typedef void WriteFn(Formatter *formatter, const Node *node);

static inline void put(Formatter *formatter, const char *text) {
    text_append_string(formatter->page.text, text);
}

static inline void put_name(Formatter *formatter, const Name *name) {
    text_append_chars(formatter->page.text, name->text);
}

static inline size_t written(const Formatter *formatter) {
    return formatter->page.text->length;
}

/* format.c: statements */

void write_statement(Formatter *formatter, const Node *node);
void write_function(Formatter *formatter, const Node *node, Placement placement);

/* indent is that of the line of the keyword that owns the block. */
void write_block(Formatter *formatter, const Node *block, size_t indent, bool is_spread);

/* The expression of an `if`, `while`, `for` or `match`, and the space after it. Returns
 * whether it ends in a dotted name. */
bool write_head(Formatter *formatter, const Node *head);

/* As write_head(), and then the block. */
void write_headed_block(Formatter *formatter, const Node *head, const Node *block, size_t indent,
                        bool is_spread);

/* list.c: comma-separated lists */

typedef struct {
    size_t open, close; /* the tokens of the brackets */
    const Node *rest;   /* a record's `...`, or NULL */
    const Node *items;
    WriteFn *write;
} Brackets;

/* Writes the list on one line, or with a line for each item, as the author had it. */
void write_list(Formatter *formatter, Brackets list);

/* As write_list(), with the layout given. indent is that of a closing bracket that starts a
 * line. */
void write_list_as(Formatter *formatter, Brackets list, size_t indent, bool is_spread);

/* The bracketed list that ends the node. It opens at the first matching bracket at or after
 * `from`. */
Brackets final_list(const Formatter *formatter, const Node *node, uint32_t from, const Node *items,
                    WriteFn *write);

/* Writes the items on one line, between `open` and `close`. */
void write_series(Formatter *formatter, const char *open, const Node *items, WriteFn *write,
                  const char *close);

/* expression.c */

void write_expression(Formatter *formatter, const Node *node);
void write_operand(Formatter *formatter, const Node *node, Placement placement);

/* What follows a binary operator or an `=`: a space or a line break, and then the operand. */
void write_after(Formatter *formatter, size_t sign, const Node *node, Placement placement);

/* The node whose own first token opens the statement, or NULL if a parenthesis does. */
const Node *opening_node(const Node *statement);

static inline bool opens_with_brace(const Node *opening) {
    return opening && (opening->kind == NODE_BLOCK || opening->kind == NODE_RECORD);
}

static inline bool spans_lines(const Formatter *formatter, const Node *node) {
    const OutputPage *page = &formatter->page;
    return !on_one_line(page, first_token(page, node->extent), last_token(page, node->extent));
}

/* literal.c: literals, patterns and annotations, which never span lines */

/* In a temporary, or in the source. */
Chars number_spelling(const Formatter *formatter, const Node *number);

void write_string(Formatter *formatter, ByteRange token);
void write_pattern(Formatter *formatter, const Node *node);

/* A type, a shape or a unit; also a name or a tuple of names. */
void write_annotation(Formatter *formatter, const Node *node);

#endif
