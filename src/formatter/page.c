#include "formatter/page.h"

#include "base/text/unicode.h"
#include "syntax/lexer.h"

/* Reading the source */

static ByteRange range_in(const OutputPage *page, Chars chars) {
    uint32_t begin = (uint32_t)(chars.bytes - page->source.bytes);
    return (ByteRange){.begin = begin, .end = begin + (uint32_t)chars.length};
}

/* Notes the comments between two tokens, and moves `place` on from the first to the second. */
static void read_gap(OutputPage *page, Piece *place, ByteRange next) {
    const char *end = page->source.bytes + next.begin;
    size_t line_ends = 0;
    for (const char *at = page->source.bytes + place->range.end; at < end; at++) {
        if (*at == '\n') {
            place->line++;
            place->paragraph += ++line_ends == 2;
        } else if (*at == '#') {
            const char *line_end = memchr(at, '\n', (size_t)(end - at));
            Chars comment = chars_between(at, line_end ? line_end : end);
            Piece *piece = &page->comments[page->comment_count++];
            *piece = *place;
            piece->range = range_in(page, comment);
            piece->follows_code =
                page->token_count > 0 && page->tokens[page->token_count - 1].line == place->line;
            at += comment.length - 1;
            line_ends = 0;
        }
    }
    place->range = next;
}

static size_t count_tokens(const Source *source, Arena *arena) {
    Lexer lexer;
    lexer_start(&lexer, source, arena);
    size_t count = 1;
    while (lexer_next(&lexer).kind != TOKEN_END)
        count++;
    return count;
}

static size_t count_lines(Chars text) {
    size_t count = 1;
    for (size_t i = 0; i < text.length; i++)
        count += text.bytes[i] == '\n';
    return count;
}

OutputPage page_new(const Source *source, Arena *arena) {
    OutputPage page = {
        .source = source->text,
        .tokens = scratch(count_tokens(source, arena), sizeof(Piece)),
        .comments = scratch(count_lines(source->text), sizeof(Piece)),
        .text = text_new(),
    };
    Lexer lexer;
    lexer_start(&lexer, source, arena);
    Piece place = {0};
    do {
        Token token = lexer_next(&lexer);
        read_gap(&page, &place, token.range);
        place.kind = token.kind;
        page.tokens[page.token_count++] = place;
    } while (place.kind != TOKEN_END);
    return page;
}

/* How many of the pieces begin before the offset. */
static size_t count_before(const Piece *pieces, size_t count, uint32_t offset) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (pieces[middle].range.begin < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t first_token(const OutputPage *page, ByteRange range) {
    return count_before(page->tokens, page->token_count, range.begin);
}

size_t last_token(const OutputPage *page, ByteRange range) {
    return count_before(page->tokens, page->token_count, range.end) - 1;
}

static size_t comments_before(const OutputPage *page, size_t token) {
    size_t written = page->comments_written;
    return written + count_before(page->comments + written, page->comment_count - written,
                                  page->tokens[token].range.begin);
}

bool has_comment(const OutputPage *page, size_t after, size_t before, bool alone) {
    if (on_one_line(page, after, before))
        return false;
    for (size_t i = comments_before(page, after), end = comments_before(page, before); i < end; i++)
        if (!alone || !page->comments[i].follows_code)
            return true;
    return false;
}

/* Writing */

static void start_line(OutputPage *page, size_t indent, bool below_blank) {
    if (page->text->length > 0)
        text_append_string(page->text, below_blank || page->blank_is_due ? "\n\n" : "\n");
    page->line_start = page->text->length;
    page->indent = indent;
    page->in_comment = page->blank_is_due = false;
    memset(text_reserve(page->text, indent * INDENT_WIDTH), ' ', indent * INDENT_WIDTH);
    text_advance(page->text, indent * INDENT_WIDTH);
}

/* What follows the `#`, trimmed. */
static Chars comment_text(const OutputPage *page, const Piece *comment) {
    const char *source = page->source.bytes;
    return unicode_trim(
        chars_between(source + comment->range.begin + 1, source + comment->range.end));
}

static void write_comment(OutputPage *page, const char *before, const char *after, Chars text) {
    text_printf(page->text, "%s#%s", before, text.length > 0 ? after : "");
    text_append_chars(page->text, text);
    page->in_comment = true;
}

/* The paragraph of the last code before the token. Commas and semicolons do not count, since the
 * formatter places them. */
static uint32_t paragraph_before(const OutputPage *page, size_t token) {
    while (token-- > 0)
        if (page->tokens[token].kind != TOKEN_SEMICOLON && page->tokens[token].kind != TOKEN_COMMA)
            return page->tokens[token].paragraph;
    return 0;
}

/* Writes the comments before the token. Returns whether a blank line belongs below them. */
static bool write_comments(OutputPage *page, size_t token, size_t indent, bool is_first) {
    uint32_t paragraph = paragraph_before(page, token);
    for (size_t end = comments_before(page, token); page->comments_written < end;) {
        const Piece *comment = &page->comments[page->comments_written++];
        if (comment->follows_code && page->text->length > 0 && !page->in_comment) {
            write_comment(page, "  ", " ", comment_text(page, comment));
            continue;
        }
        start_line(page, indent, !is_first && comment->paragraph > paragraph);
        write_comment(page, "", " ", comment_text(page, comment));
        paragraph = comment->paragraph;
        is_first = false;
    }
    return !is_first && page->tokens[token].paragraph > paragraph;
}

/* Comments above the `mode` line move below it, so a comment that ends that line is written
 * first. */
static void write_mode(OutputPage *page, const Name *mode) {
    size_t token = 0;
    while (page->tokens[token].kind == TOKEN_SEMICOLON)
        token++;
    size_t written = page->comments_written, above = comments_before(page, token) - written;
    Piece *comments = page->comments + written;
    start_line(page, 0, (above > 0 ? comments : &page->tokens[token])->paragraph > 0);
    text_printf(page->text, "mode %s", mode->text.bytes);
    page->blank_is_due = true;

    for (token += 2; page->tokens[token].kind == TOKEN_SEMICOLON;)
        token++;
    if (written + above < comments_before(page, token) && comments[above].follows_code) {
        write_comment(page, "  ", " ", comment_text(page, &comments[above]));
        memmove(comments + 1, comments, above * sizeof *comments);
        page->comments_written++;
    }
}

bool page_heading(OutputPage *page, const Name *mode) {
    if (strncmp(page->source.bytes, "#!", 2) == 0)
        write_comment(page, "", "", comment_text(page, &page->comments[page->comments_written++]));
    if (mode)
        write_mode(page, mode);
    return page->text->length > 0;
}

void page_item(OutputPage *page, size_t token, size_t indent, bool is_first) {
    start_line(page, indent, write_comments(page, token, indent, is_first));
}

void page_continue(OutputPage *page, size_t token, size_t indent) {
    write_comments(page, token, indent, true);
    start_line(page, indent, false);
}

void page_close(OutputPage *page, size_t token, size_t indent, bool is_empty) {
    write_comments(page, token, indent + 1, is_empty);
    start_line(page, indent, false);
}

Text *page_finish(OutputPage *page, bool is_empty) {
    write_comments(page, page->token_count - 1, 0, is_empty);
    if (page->text->length > 0)
        text_append_byte(page->text, '\n');
    return page->text;
}
