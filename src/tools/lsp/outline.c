/* Document symbols, and inlay hints with the shape of each `let`. */
#include "base/error.h"
#include "formats/json.h"
#include "tools/lsp/features.h"

/* The protocol's SymbolKind. It has none for a unit, so that is a type parameter. */
static const int symbol_kinds[] = {
    [DEFINES_VARIABLE] = 13, [DEFINES_FUNCTION] = 12, [DEFINES_ALIAS] = 2, [DEFINES_FIELD] = 8,
    [DEFINES_CASE] = 22,     [DEFINES_STRUCT] = 23,   [DEFINES_ENUM] = 10, [DEFINES_UNIT] = 26,
};

static void write_symbol_list(Text *out, const Document *document, const List *definitions) {
    for (size_t i = 0; i < definitions->count; i++) {
        const Definition *definition = as_definition(definitions->items[i]);
        const Node *node = definition->node;
        json_next_item(out);
        text_printf(out, "{\"name\":\"%s\",\"kind\":%d,\"range\":", node->name->text.bytes,
                    symbol_kinds[definition->kind]);
        write_range(out, &document->lines,
                    node->kind == NODE_NAME ? definition->owner->extent : node->extent);
        text_append_string(out, ",\"selectionRange\":");
        write_range(out, &document->lines, definition->at);
        text_append_string(out, ",\"children\":[");
        write_symbol_list(out, document, members_in(definition->module, node));
        text_append_string(out, "]}");
    }
}

void write_symbols(Text *out, const Document *document, UNUSED Json params) {
    text_append_byte(out, '[');
    for (const Node *node = document->module->tree.statements; node; node = node->next) {
        Mark mark = temporaries_mark();
        write_symbol_list(out, document, definitions_in(document->module, node));
        temporaries_cut(mark);
    }
    text_append_byte(out, ']');
}

/* Hints */

enum { HINT_TYPE = 1 };

/* A `let` that is annotated with a shape, or an annotated scalar, gets no hint. */
static void write_hint(Text *out, const Document *document, const Definition *variable) {
    const Node *type = variable->owner->assign.type;
    const char *shape = report_describe(document->report, variable->node).shape;
    if (!shape || (type && (type->kind == NODE_SHAPE || strncmp(shape, "[]", 2) == 0)))
        return;
    json_next_item(out);
    text_printf(out, "{\"kind\":%d,\"position\":", HINT_TYPE);
    write_position(out, &document->lines, type ? type->extent.end : variable->at.end);
    text_append_string(out, ",\"label\":");
    text_append_json(out, chars_of(scratch_text(type ? " %s" : ": %s", shape)));
    text_append_byte(out, '}');
}

static void write_hints_in(Text *out, const Document *document, const Node *node, ByteRange range) {
    check_stack();
    for (; node && node->extent.begin <= range.end; node = node->next) {
        if (node->extent.end < range.begin)
            continue;
        if (node->kind == NODE_LET && node->assign.target->extent.end >= range.begin) {
            Mark mark = temporaries_mark();
            const List *variables = definitions_in(document->module, node);
            for (size_t i = 0; i < variables->count; i++)
                write_hint(out, document, as_definition(variables->items[i]));
            temporaries_cut(mark);
        }
        Children children = node_children(node);
        for (size_t i = 0; i < COUNT_OF(children.lists); i++)
            write_hints_in(out, document, children.lists[i], range);
    }
}

void write_hints(Text *out, const Document *document, Json params) {
    Json given = json_member(params, "range");
    ByteRange range = {.begin = 0, .end = UINT32_MAX};
    if (given.bytes)
        range = (ByteRange){.begin = lines_offset(&document->lines, json_member(given, "start")),
                            .end = lines_offset(&document->lines, json_member(given, "end"))};
    text_append_byte(out, '[');
    if (document->report)
        write_hints_in(out, document, document->module->tree.statements, range);
    text_append_byte(out, ']');
}
