/* page.h: the formatter's output, line by line, with the source's comments put back.
 *
 * The tree holds no comments or blank lines, so the page reads the source's tokens for itself. A
 * caller that starts a line names the token that will open it, and the page first writes every
 * comment that lies before that token. So no comment is lost: if the formatter joins a comment's
 * line to the next, the comment moves to the end of the joined line.
 *
 * A token is named by its index. Indents count levels. */
#ifndef TWILL_FORMATTER_PAGE_H
#define TWILL_FORMATTER_PAGE_H

#include "base/arena.h"
#include "syntax/token.h"

enum { INDENT_WIDTH = 2 };

/* A token or a comment. Two lie on one line if their `line` is the same, and have a blank line
 * between them if their `paragraph` differs. A line break in a string counts for neither. */
typedef struct {
    ByteRange range;
    uint32_t line, paragraph;
    TokenKind kind;    /* of a token */
    bool follows_code; /* of a comment: a token is before it on its line */
} Piece;

typedef struct {
    Chars source;
    Piece *tokens; /* the last is TOKEN_END */
    size_t token_count;
    Piece *comments;
    size_t comment_count, comments_written;

    Text *text;
    size_t line_start, indent; /* of the line being written */
    bool in_comment;           /* nothing may follow on this line */
    bool blank_is_due;
} OutputPage;

/* The source must be free of syntax errors. The page's parts are temporaries. */
OutputPage page_new(const Source *source, Arena *arena);

/* The source */

size_t first_token(const OutputPage *page, ByteRange range);
size_t last_token(const OutputPage *page, ByteRange range);

static inline bool on_one_line(const OutputPage *page, size_t token, size_t other) {
    return page->tokens[token].line == page->tokens[other].line;
}

/* Whether a comment lies between the two tokens; with `alone`, one that has a line to itself. */
bool has_comment(const OutputPage *page, size_t after, size_t before, bool alone);

/* The output */

/* Writes what goes above all else: a `#!` line, and the `mode` line if mode is not NULL.
 * Returns whether there was either. */
bool page_heading(OutputPage *page, const Name *mode);

/* Starts the line of a statement or an item, below a blank line if the author left one. */
void page_item(OutputPage *page, size_t token, size_t indent, bool is_first);

/* Starts a line that carries on the one above. */
void page_continue(OutputPage *page, size_t token, size_t indent);

/* Starts the line of a closing bracket. Comments before the bracket are indented like the items. */
void page_close(OutputPage *page, size_t token, size_t indent, bool is_empty);

/* Writes the comments that are left, and ends the last line. */
Text *page_finish(OutputPage *page, bool is_empty);

#endif
