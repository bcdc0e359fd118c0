/* What could be typed at the cursor. The editor filters it by the letters so far. */
#include "builtins/table.h"
#include "formats/json.h"
#include "tools/lsp/cursor.h"
#include "tools/lsp/features.h"
#include "tools/lsp/recovery.h"
#include "vm/machine.h"

/* The protocol's CompletionItemKind. */
typedef enum {
    ITEM_FUNCTION = 3,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_MODULE = 9,
    ITEM_UNIT = 11,
    ITEM_ENUM = 13,
    ITEM_KEYWORD = 14,
    ITEM_CASE = 20,
    ITEM_CONSTANT = 21,
    ITEM_STRUCT = 22,
} ItemKind;

static const ItemKind item_kinds[] = {
    [DEFINES_VARIABLE] = ITEM_VARIABLE, [DEFINES_FUNCTION] = ITEM_FUNCTION,
    [DEFINES_ALIAS] = ITEM_MODULE,      [DEFINES_FIELD] = ITEM_FIELD,
    [DEFINES_CASE] = ITEM_CASE,         [DEFINES_STRUCT] = ITEM_STRUCT,
    [DEFINES_ENUM] = ITEM_ENUM,         [DEFINES_UNIT] = ITEM_UNIT,
};

typedef struct {
    Text *out;
    Table *offered;
    bool functions_only;
    Text *edit; /* further members of the next item, or NULL */
} Menu;

/* The first offer of a name hides the later ones. */
static void offer(Menu *menu, Chars name, ItemKind kind, const Topic *topic) {
    if (table_find_chars(menu->offered, name) || (menu->functions_only && kind != ITEM_FUNCTION))
        return;
    table_set(menu->offered, str_new(name), UNIT);
    Text *out = menu->out;
    json_next_item(out);
    text_printf(out, "{\"kind\":%d,\"label\":", kind);
    text_append_json(out, name);
    if (topic) {
        text_append_string(out, ",\"detail\":");
        text_append_json(out, chars_of(topic->head));
        text_append_string(out, ",\"documentation\":");
        text_append_json(out, chars_of(topic->doc));
    }
    if (menu->edit)
        text_append_chars(out, text_chars(menu->edit));
    text_append_byte(out, '}');
}

/* A name in std that starts with `_` is private, and is not offered. */
static void offer_definitions(Menu *menu, const Table *definitions) {
    for (const Entry *entry = NULL; (entry = table_next(definitions, entry));) {
        Mark mark = temporaries_mark();
        const Definition *definition = as_definition(entry->value);
        bool is_member = definition->kind == DEFINES_FIELD || definition->kind == DEFINES_CASE;
        if (!definition->module->source.is_std || entry->key->bytes[0] != '_')
            offer(menu, str_chars(entry->key), item_kinds[definition->kind],
                  is_member ? NULL : definition_topic(definition));
        temporaries_cut(mark);
    }
}

static void offer_names(Menu *menu, Names names) {
    offer_definitions(menu, names.values);
    offer_definitions(menu, names.types);
}

static void offer_builtins(Menu *menu, const EditorCursor *cursor) {
    const Table *builtins = cursor->document->machine->builtins;
    for (const Entry *entry = NULL; (entry = table_next(builtins, entry));) {
        const Builtin *builtin = builtin_named(str_chars(entry->key));
        if (builtin)
            offer(menu, str_chars(entry->key),
                  builtin_is_constant(builtin) ? ITEM_CONSTANT : ITEM_FUNCTION,
                  builtin_topic(builtin));
        else
            offer(menu, str_chars(entry->key), ITEM_CASE, NULL);
    }
}

static void offer_scope(Menu *menu, const EditorCursor *cursor) {
    offer_names(menu, cursor->names);
    for (TokenKind kind = TOKEN_LET; is_keyword(kind); kind++)
        offer(menu, chars_of(token_spelling(kind)), ITEM_KEYWORD, NULL);
    offer_builtins(menu, cursor);
}

static bool can_follow_dot(Chars name) {
    for (size_t i = 0; i < name.length; i++)
        if (!is_word_byte(name.bytes[i]))
            return false;
    return name.length > 0 && (name.bytes[0] < '0' || name.bytes[0] > '9');
}

static void offer_field(Menu *menu, Description record, size_t index) {
    Topic shape = {.head = str_c(record.field_types->items[index].str), .doc = ""};
    offer(menu, value_chars(record.fields->items[index]), ITEM_FIELD,
          shape.head[0] ? &shape : NULL);
}

/* A column's name or a checkpoint's key may be many words, so each item replaces all of the string
 * that has been typed. */
static void offer_keys(Menu *menu, const EditorCursor *cursor) {
    ByteRange typed;
    Description record = cursor_keyed_value(cursor, &typed);
    for (size_t i = 0; record.fields && i < record.fields->count; i++) {
        Chars key = value_chars(record.fields->items[i]);
        Text *escaped = text_new();
        for (const char *at = key.bytes; at < chars_end(key); at++) {
            text_append_string(escaped, *at == '"' || *at == '\\' || *at == '\n' ? "\\" : "");
            text_append_byte(escaped, *at == '\n' ? 'n' : *at);
        }
        menu->edit = text_new();
        text_append_string(menu->edit, ",\"textEdit\":{\"range\":");
        write_range(menu->edit, &cursor->document->typed_lines, typed);
        text_append_string(menu->edit, ",\"newText\":");
        text_append_json(menu->edit, text_chars(escaped));
        text_append_byte(menu->edit, '}');
        offer_field(menu, record, i);
    }
}

/* If the owner has no members, the functions are offered, since `x.f()` calls `f(x)`. */
static void offer_members(Menu *menu, const EditorCursor *cursor) {
    const Definition *owner = cursor_owner(cursor);
    if (is_builtins_alias(owner))
        offer_builtins(menu, cursor);
    if (owner)
        offer_names(menu, members_of(owner));
    if (owner && owner->kind == DEFINES_ALIAS)
        return;
    Description record = cursor_owner_value(cursor);
    for (size_t i = 0; record.fields && i < record.fields->count; i++)
        if (can_follow_dot(value_chars(record.fields->items[i])))
            offer_field(menu, record, i);
    menu->functions_only = true;
    if (menu->offered->count == 0)
        offer_scope(menu, cursor);
}

/* The rest of each std module's name, from the word that is being typed. */
static void offer_std_modules(Menu *menu, const EditorCursor *cursor) {
    const char *text = cursor->document->typed.text.bytes;
    const char *quote = memrchr(text, '"', cursor->at.begin);
    size_t typed = quote ? (size_t)(cursor->word.bytes - quote - 1) : 0;
    for (const Topic *topic = std_module_topics(); quote && topic; topic = topic->next)
        if (strncmp(topic->name, quote + 1, typed) == 0)
            offer(menu, chars_of(topic->name + typed), ITEM_MODULE, topic);
}

void write_completions(Text *out, const Document *document, Json params) {
    EditorCursor cursor = cursor_at(document, params);
    Menu menu = {.out = out, .offered = table_new(0)};
    text_append_byte(out, '[');
    if (cursor_import(&cursor))
        offer_std_modules(&menu, &cursor);
    else if (cursor.in_code && cursor.after_dot)
        offer_members(&menu, &cursor);
    else if (cursor.in_code)
        offer_scope(&menu, &cursor);
    else
        offer_keys(&menu, &cursor);
    text_append_byte(out, ']');
}
