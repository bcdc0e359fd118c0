/* Formats comma-separated lists. */
#include "formatter/formatter.h"

void write_series(Formatter *formatter, const char *open, const Node *items, WriteFn *write,
                  const char *close) {
    put(formatter, open);
    for (const Node *item = items; item; item = item->next) {
        write(formatter, item);
        put(formatter, item->next ? ", " : "");
    }
    put(formatter, close);
}

Brackets final_list(const Formatter *formatter, const Node *node, uint32_t from, const Node *items,
                    WriteFn *write) {
    const OutputPage *page = &formatter->page;
    Brackets list = {.open = first_token(page, (ByteRange){.begin = from, .end = from}),
                     .close = last_token(page, node->extent),
                     .items = items,
                     .write = write};
    while (page->tokens[list.open].kind + 1 != page->tokens[list.close].kind)
        list.open++;
    return list;
}

static const Node *first_item(Brackets list) {
    return list.rest ? list.rest : list.items;
}

static const Node *next_item(Brackets list, const Node *item) {
    return item == list.rest ? list.items : item->next;
}

/* The item's last token, which may be a parenthesis around it. */
static size_t item_end(const OutputPage *page, Brackets list, const Node *item) {
    size_t token = last_token(page, item->extent);
    while (token + 1 < list.close && page->tokens[token + 1].kind == TOKEN_CLOSE_PAREN)
        token++;
    return token;
}

/* Whether the list has an item or a comment, and a line break that is inside no item. */
static bool is_spread_list(const OutputPage *page, Brackets list) {
    if (on_one_line(page, list.open, list.close))
        return false;
    if (!first_item(list))
        return has_comment(page, list.open, list.close, false);
    if (!on_one_line(page, list.open, list.open + 1))
        return true;
    for (const Node *item = first_item(list); item; item = next_item(list, item)) {
        size_t end = item_end(page, list, item);
        if (!on_one_line(page, end, min_size(end + 2, list.close)))
            return true;
    }
    return false;
}

static void write_item(Formatter *formatter, Brackets list, const Node *item) {
    formatter->setting.indent = formatter->page.indent;
    if (item == list.rest) {
        put(formatter, "...");
        write_expression(formatter, item);
    } else {
        list.write(formatter, item);
    }
}

static void write_spread_items(Formatter *formatter, Brackets list, size_t indent) {
    OutputPage *page = &formatter->page;
    size_t start = list.open + 1;
    for (const Node *item = first_item(list); item; item = next_item(list, item)) {
        page_item(page, start, indent + 1, item == first_item(list));
        write_item(formatter, list, item);
        put(formatter, ",");
        start = item_end(page, list, item) + 2;
    }
    page_close(page, list.close, indent, !first_item(list));
}

static void write_joined_items(Formatter *formatter, Brackets list, const char *padding) {
    put(formatter, padding);
    for (const Node *item = first_item(list); item; item = next_item(list, item)) {
        put(formatter, item == first_item(list) ? "" : ", ");
        write_item(formatter, list, item);
    }
    put(formatter, padding);
}

void write_list_as(Formatter *formatter, Brackets list, size_t indent, bool is_spread) {
    TokenKind open = formatter->page.tokens[list.open].kind;
    Setting outer = formatter->setting;
    formatter->setting.grouped |= open != TOKEN_OPEN_BRACE;
    put(formatter, token_spelling(open));
    if (is_spread)
        write_spread_items(formatter, list, indent);
    else
        write_joined_items(formatter, list, open == TOKEN_OPEN_BRACE ? " " : "");
    put(formatter, token_spelling(open + 1));
    formatter->setting = outer;
}

void write_list(Formatter *formatter, Brackets list) {
    write_list_as(formatter, list, formatter->page.indent, is_spread_list(&formatter->page, list));
}
