/* What the name under the cursor is, and where it comes from. */
#include "formats/json.h"
#include "tools/lsp/cursor.h"
#include "tools/lsp/features.h"

Topic *definition_topic(const Definition *definition) {
    const Node *owner = definition->owner;
    bool is_parameter = owner->kind == NODE_FUNCTION && definition->node != owner;
    return is_parameter ? NULL : declaration_topic(&definition->module->source, owner);
}

/* A comment is plain text, in which backquotes mark code. */
static void append_prose(Text *markdown, const char *text) {
    bool in_code = false;
    for (const char *at = text; *at; at++) {
        in_code ^= *at == '`';
        if (!in_code && strchr("\\*_[]<>#|~&", *at))
            text_append_byte(markdown, '\\');
        text_append_byte(markdown, *at);
    }
}

static void start_paragraph(Text *markdown) {
    text_append_string(markdown, markdown->length > 0 ? "\n\n" : "");
}

static void append_type(Text *markdown, Description value) {
    if (value.type)
        text_printf(markdown, ": `%s`", value.type);
    if (value.type && value.shape && !strstr(value.type, value.shape))
        text_printf(markdown, ", shape `%s`", value.shape);
}

static void append_value(Text *markdown, const EditorCursor *cursor, Description value) {
    enum { MOST_FIELDS = 20 };
    text_printf(markdown, "`%.*s`", (int)cursor->path.length, cursor->path.bytes);
    append_type(markdown, value);
    size_t count = value.fields ? value.fields->count : 0;
    for (size_t i = 0; i < min_size(count, MOST_FIELDS); i++) {
        const char *field = str_c(value.fields->items[i].str);
        text_printf(markdown, "\n- `%s`", field);
        Description known = cursor_field_value(cursor, field);
        const Str *type = value.field_types->items[i].str;
        /* A key of a checkpoint has dots in it, and so no path. */
        append_type(markdown,
                    known.type || type->length == 0 ? known : (Description){.type = str_c(type)});
    }
    if (count > MOST_FIELDS)
        text_printf(markdown, "\n- and %zu more", count - MOST_FIELDS);
}

static void append_topic(Text *markdown, const Topic *topic) {
    start_paragraph(markdown);
    text_printf(markdown, "```twill\n%s%s\n```", topic->kind == TOPIC_FUNCTION ? "fn " : "",
                topic->head);
    if (topic->doc[0]) {
        start_paragraph(markdown);
        append_prose(markdown, topic->doc);
    }
    if (topic->differentiable)
        text_append_string(markdown, "\n\nDerivatives flow through it.");
}

static Topic *import_topic(const Node *import) {
    Topic *topic = std_module_topics();
    while (topic && !chars_are(import->string, topic->name))
        topic = topic->next;
    return topic;
}

static Topic *topic_at(const EditorCursor *cursor) {
    if (cursor_import(cursor))
        return import_topic(cursor_import(cursor));
    const Definition *definition = cursor_definition(cursor);
    if (definition)
        return definition->kind == DEFINES_ALIAS ? import_topic(definition->node)
                                                 : definition_topic(definition);
    const Builtin *builtin = cursor_builtin(cursor);
    return builtin ? builtin_topic(builtin) : NULL;
}

void write_hover(Text *out, const Document *document, Json params) {
    EditorCursor cursor = cursor_at(document, params);
    Description value = cursor_value(&cursor);
    const Topic *topic = topic_at(&cursor);
    Text *markdown = text_new();
    if (value.type && (!topic || topic->kind == TOPIC_VALUE || topic->kind == TOPIC_TYPE))
        append_value(markdown, &cursor, value);
    if (topic)
        append_topic(markdown, topic);
    if (markdown->length == 0)
        return;
    text_append_string(out, "{\"contents\":{\"kind\":\"markdown\",\"value\":");
    text_append_json(out, text_chars(markdown));
    text_append_string(out, "},\"range\":");
    write_range(out, &document->typed_lines, cursor.at);
    text_append_byte(out, '}');
}

void write_definition(Text *out, const Document *document, Json params) {
    EditorCursor cursor = cursor_at(document, params);
    const Node *import = cursor_import(&cursor);
    const Module *module = import ? imported_module(document->module, import) : NULL;
    const Definition *definition = cursor_definition(&cursor);
    if (module)
        write_location(out, document, (Span){.source = &module->source});
    else if (definition)
        write_location(out, document,
                       (Span){.source = &definition->module->source, .range = definition->at});
}
