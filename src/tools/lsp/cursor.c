#include "tools/lsp/cursor.h"

#include "builtins/table.h"
#include "tools/lsp/recovery.h"
#include "vm/machine.h"

static const char *word_start(const char *text, const char *at) {
    while (at > text && is_word_byte(at[-1]))
        at--;
    return at;
}

/* The last dot of `...` does not count. */
static bool follows_dot(const char *text, const char *at) {
    return at - text >= 2 && at[-1] == '.' && at[-2] != '.';
}

static void read_words(EditorCursor *cursor, const char *text, const char *at) {
    const char *begin = word_start(text, at), *end = at;
    while (is_word_byte(*end))
        end++;
    cursor->at = (ByteRange){.begin = (uint32_t)(begin - text), .end = (uint32_t)(end - text)};
    cursor->word = cursor->path = chars_between(begin, end);
    cursor->after_dot = follows_dot(text, begin);

    const char *start = begin;
    while (follows_dot(text, start) && is_word_byte(start[-2]))
        start = word_start(text, start - 1);
    if (start < begin && !follows_dot(text, start)) {
        cursor->owner = chars_between(start, begin - 1);
        cursor->path = chars_between(start, end);
    }
    /* A word that starts with a digit is a number, and its decimal point is no field access. */
    cursor->in_code &= *start < '0' || *start > '9';
}

static const Node *innermost_at(const Module *module, uint32_t offset) {
    Ancestry ancestry = ancestry_at(module, offset);
    return ancestry.count > 0 ? ancestry.nodes[ancestry.count - 1] : NULL;
}

EditorCursor cursor_at(const Document *document, Json params) {
    Json position = json_member(params, "position");
    Chars text = document->typed.text;
    uint32_t typed = lines_offset(&document->typed_lines, position);
    uint32_t recovered = lines_offset(&document->lines, position);
    EditorCursor cursor = {.document = document, .in_code = is_in_code(text, typed)};
    read_words(&cursor, text.bytes, text.bytes + typed);

    const char *source = document->module->source.text.bytes;
    cursor.offset = (uint32_t)(word_start(source, source + recovered) - source);
    cursor.node = innermost_at(document->module, cursor.offset);
    /* After `p.` at the end of a body, the scope is still that of `p`. */
    bool is_past_dot = cursor.after_dot && cursor.word.length == 0 && cursor.offset > 0;
    cursor.names = names_at(document->module, cursor.offset - is_past_dot);
    if (cursor.node && cursor.node->kind == NODE_STRING && cursor.offset > cursor.node->at.begin &&
        cursor.offset < cursor.node->at.end)
        cursor.in_code = false;
    return cursor;
}

static bool is_on_name(const EditorCursor *cursor) {
    return cursor->in_code && cursor->word.length > 0;
}

/* Whether only names and dots lead up to the word, unlike the `y` of `f(x).y`. */
static bool has_path(const EditorCursor *cursor) {
    return !cursor->after_dot || cursor->owner.length > 0;
}

/* The node that has the word as its name, or NULL. */
static const Node *named_node(const EditorCursor *cursor) {
    const Node *node = cursor->node;
    return node && node->name && chars_equal(node->name->text, cursor->word) ? node : NULL;
}

const Definition *cursor_owner(const EditorCursor *cursor) {
    return cursor->owner.length > 0 ? resolve_path(cursor->names, cursor->owner, false) : NULL;
}

/* `x.f(...)` calls the function f if x has no such field. */
static bool is_method(const EditorCursor *cursor) {
    if (!cursor->after_dot || *chars_end(cursor->word) != '(')
        return false;
    const Definition *owner = cursor_owner(cursor);
    return !owner || owner->kind != DEFINES_ALIAS;
}

/* Whether the word labels an argument or a field. A label neither defines nor uses a name. */
static bool is_label(const EditorCursor *cursor) {
    const Node *node = named_node(cursor);
    const Definition *found = resolve_path(cursor->names, cursor->word, false);
    return node && node->kind == NODE_PAIR && (!found || found->node != node);
}

/* The parameter or field that the pair under the cursor gives a value to, or NULL. */
static const Definition *labelled(const EditorCursor *cursor) {
    Module *module = cursor->document->module;
    Ancestry ancestry = ancestry_at(module, cursor->offset);
    Names labels = labels_of(module, ancestry.nodes[ancestry.count - 2]);
    return resolve_path(labels, cursor->word, false);
}

const Definition *cursor_definition(const EditorCursor *cursor) {
    if (!is_on_name(cursor))
        return NULL;
    const Node *node = named_node(cursor);
    const Definition *label = node && node->kind == NODE_PAIR ? labelled(cursor) : NULL;
    if (label || is_label(cursor))
        return label;
    bool wants_type =
        node && (node->kind == NODE_NAMED_TYPE || node->kind == NODE_FACTOR || declares_type(node));
    const Definition *found = NULL;
    if (has_path(cursor))
        found = resolve_path(cursor->names, cursor->path, wants_type);
    if (found || !is_method(cursor))
        return found;
    found = resolve_path(cursor->names, cursor->word, false);
    return found && found->kind == DEFINES_FUNCTION ? found : NULL;
}

const Builtin *cursor_builtin(const EditorCursor *cursor) {
    if (!is_on_name(cursor) || is_label(cursor))
        return NULL;
    if (cursor->after_dot && !is_method(cursor) && !is_builtins_alias(cursor_owner(cursor)))
        return NULL;
    return builtin_named(cursor->word);
}

/* For code that the checker never reached, or that does not parse, the name's definition is
 * described instead. */
static Description describe(const EditorCursor *cursor, const Node *node, Chars path) {
    const Report *report = cursor->document->report;
    if (!report)
        return (Description){0};
    Description description = node ? report_describe(report, node) : (Description){0};
    if (description.type || path.length == 0)
        return description;

    const char *dot = memchr(path.bytes, '.', path.length);
    Chars head = dot ? chars_between(path.bytes, dot) : path;
    const Definition *root = resolve_path(cursor->names, head, false);
    if (!root)
        return description;
    Module *module = cursor->document->module;
    if (root->module == module && !dot)
        description = report_describe(report, root->node);
    const Definition *last = resolve_path(names_at(module, UINT32_MAX), head, false);
    if (!description.type && last && last->node == root->node)
        description = report_describe_path(report, path);
    return description;
}

Description cursor_value(const EditorCursor *cursor) {
    if (!is_on_name(cursor) || is_label(cursor))
        return (Description){0};
    return describe(cursor, named_node(cursor), has_path(cursor) ? cursor->path : (Chars){0});
}

Description cursor_field_value(const EditorCursor *cursor, const char *field) {
    const char *path = scratch_text("%.*s.%s", (int)cursor->path.length, cursor->path.bytes, field);
    return has_path(cursor) ? describe(cursor, NULL, chars_of(path)) : (Description){0};
}

Description cursor_owner_value(const EditorCursor *cursor) {
    uint32_t dot = cursor->offset - 1;
    Ancestry ancestry = ancestry_at(cursor->document->module, dot - 1);
    const Node *owner = NULL; /* the innermost node that ends at the dot */
    for (size_t i = 0; i < ancestry.count; i++)
        if (ancestry.nodes[i]->extent.end == dot)
            owner = ancestry.nodes[i];
    return describe(cursor, owner, cursor->owner);
}

static bool is_path_byte(char byte) {
    return is_word_byte(byte) || byte == '.';
}

/* The path before the bracket, or the first argument of the call, that is open at the quote. */
static Chars owner_of_key(const char *line, const char *quote) {
    const char *begin = quote - 1, *end = begin;
    if (quote > line + 1 && quote[-1] == '[' && is_word_byte(quote[-2])) {
        while (begin > line && is_path_byte(begin[-1]))
            begin--;
        return chars_between(begin, end);
    }
    int depth = 0;
    for (begin = quote; begin > line && (begin[-1] != '(' || depth > 0); begin--)
        depth += (begin[-1] == ')') - (begin[-1] == '(');
    for (end = begin; is_path_byte(*end);)
        end++;
    return chars_between(begin, begin > line && *end == ',' ? end : begin);
}

Description cursor_keyed_value(const EditorCursor *cursor, ByteRange *typed) {
    const char *text = cursor->document->typed.text.bytes, *at = text + cursor->at.begin;
    const char *line_end = memrchr(text, '\n', cursor->at.begin);
    const char *line = line_end ? line_end + 1 : text,
               *quote = memrchr(line, '"', (size_t)(at - line));
    if (!quote || !is_in_code(cursor->document->typed.text, (uint32_t)(quote - text)))
        return (Description){0};
    *typed = (ByteRange){(uint32_t)(quote + 1 - text), cursor->at.end};
    return describe(cursor, NULL, owner_of_key(line, quote));
}

const Node *cursor_import(const EditorCursor *cursor) {
    const Node *node = cursor->node;
    return node && node->kind == NODE_IMPORT && !cursor->in_code ? node : NULL;
}
