#include "tools/help/topic.h"

#include "builtins/table.h"
#include "syntax/lexer.h"
#include "syntax/parse.h"
#include "vm/std_modules.h"

/* A longer value is left out of the head of its `let`. */
enum { LONGEST_VALUE_SHOWN = 40 };

static Topic *topic_new(Topic topic) {
    Topic *copy = scratch(1, sizeof *copy);
    *copy = topic;
    return copy;
}

static const char *builtin_head(const Builtin *builtin) {
    if (builtin_is_constant(builtin))
        return scratch_text("%s: %s", builtin->name, builtin->result);
    const char *params = builtin->params ? builtin->params : "";
    int positional = (int)strcspn(params, ";");
    const char *dtype = !builtin->takes_dtype ? "" : positional ? ", [dtype]" : "[dtype]";
    return scratch_text("%s(%.*s%s%s) -> %s", builtin->name, positional, params, dtype,
                        params + positional, builtin->result);
}

Topic *builtin_topic(const Builtin *builtin) {
    return topic_new((Topic){
        .kind = TOPIC_BUILTIN,
        .name = builtin->name,
        .head = builtin_head(builtin),
        .doc = builtin->doc,
        .differentiable = builtin->derivative == DIFFERENTIABLE,
    });
}

/* Comments */

static const char *line_start(const Source *source, const char *at) {
    while (at > source->text.bytes && at[-1] != '\n')
        at--;
    return at;
}

static const char *skip_indent(const char *line) {
    return line + strspn(line, " \t");
}

static bool is_comment_line(const char *line) {
    return *skip_indent(line) == '#' && strncmp(line, "#!", 2) != 0;
}

static const char *comment_text(const char *line) {
    Text *text = text_new();
    while (is_comment_line(line)) {
        const char *words = skip_indent(line) + 1, *end = words + strcspn(words, "\n");
        line = end + (*end == '\n');
        words += *words == ' ';
        if (text->length > 0)
            text_append_byte(text, '\n');
        text_append_chars(text, chars_between(words, end - (end > words && end[-1] == '\r')));
    }
    return text->bytes;
}

static const char *comment_above(const Source *source, const Node *node) {
    const char *start = source->text.bytes + node->extent.begin, *line = line_start(source, start);
    if (skip_indent(line) != start)
        return "";
    while (line > source->text.bytes && is_comment_line(line_start(source, line - 1)))
        line = line_start(source, line - 1);
    return comment_text(line);
}

/* Heads */

static bool is_closer(TokenKind kind) {
    return kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET || kind == TOKEN_CLOSE_BRACE;
}

static bool is_spaced(Token before, Token after) {
    if (before.kind == TOKEN_OPEN_PAREN || before.kind == TOKEN_OPEN_BRACKET ||
        after.kind == TOKEN_CLOSE_PAREN || after.kind == TOKEN_CLOSE_BRACKET)
        return false;
    return before.range.end < after.range.begin;
}

/* The tokens in the range on one line, without comments, trailing commas, or the `=` and
 * parentheses that lead on to what follows it. */
static const char *one_line(const Source *source, ByteRange range) {
    Arena arena = {0};
    Lexer lexer;
    lexer_start(&lexer, source, &arena);
    lexer.next = source->text.bytes + range.begin;
    Text *text = text_new();
    size_t complete = 0;
    Token before = {.kind = TOKEN_OPEN_PAREN};
    for (Token token; (token = lexer_next(&lexer)).range.begin < range.end; before = token) {
        if (before.kind == TOKEN_COMMA && is_closer(token.kind))
            text_truncate(text, text->length - 1);
        if (is_spaced(before, token))
            text_append_byte(text, ' ');
        text_append(text, source->text.bytes + token.range.begin,
                    token.range.end - token.range.begin);
        if (token.kind != TOKEN_ASSIGN && token.kind != TOKEN_OPEN_PAREN)
            complete = text->length;
    }
    arena_free(&arena);
    text_truncate(text, complete);
    return text->bytes;
}

static const char *function_head(const Source *source, const Node *node) {
    const char *head = one_line(
        source, (ByteRange){.begin = node->extent.begin, .end = node->function.body->extent.begin});
    return node->name ? head + strlen("fn ") : head;
}

static const char *let_head(const Source *source, const Node *node) {
    ByteRange value = node->assign.value->extent;
    bool is_short = value.end - value.begin <= LONGEST_VALUE_SHOWN;
    return one_line(source, (ByteRange){.begin = node->extent.begin,
                                        .end = is_short ? node->extent.end : value.begin});
}

static Topic *declared(const Source *source, const Node *node, TopicKind kind, const Name *name,
                       const char *head) {
    return topic_new((Topic){.kind = kind,
                             .name = scratch_text("%s", name ? name->text.bytes : "anonymous"),
                             .home = source->name,
                             .head = head,
                             .doc = comment_above(source, node)});
}

Topic *declaration_topic(const Source *source, const Node *node) {
    if (node->kind == NODE_FUNCTION)
        return declared(source, node, TOPIC_FUNCTION, node->name, function_head(source, node));
    switch (node_declares(node)) {
    case DECLARES_TARGET:
        if (node->assign.target->kind != NODE_NAME)
            break;
        return declared(source, node, TOPIC_VALUE, node->assign.target->name,
                        let_head(source, node));
    case DECLARES_STRUCT:
    case DECLARES_ENUM:
        return declared(source, node, TOPIC_TYPE, node->name, one_line(source, node->extent));
    case DECLARES_FUNCTION: /* above, with the anonymous ones */
    case DECLARES_ALIAS:
    case DECLARES_UNIT:
    case DECLARES_NOTHING:
        break;
    }
    return NULL;
}

/* The standard library */

static bool is_public_module(const StdModule *module) {
    return strncmp(module->name, "std/internal/", strlen("std/internal/")) != 0;
}

/* A module's comment opens its file, or follows the `mode` line. */
static Topic *module_topic(const StdModule *module) {
    const char *line = (const char *)module->text;
    if (strncmp(line, "mode ", strlen("mode ")) == 0)
        line += strcspn(line, "\n");
    return topic_new((Topic){.kind = TOPIC_MODULE,
                             .name = module->name,
                             .head = scratch_text("import \"%s\"", module->name),
                             .doc = comment_text(line + strspn(line, "\r\n"))});
}

Topic *std_module_topics(void) {
    Topic *first = NULL, **next = &first;
    for (const StdModule *module = std_modules; module->name; module++) {
        if (is_public_module(module)) {
            *next = module_topic(module);
            next = &(*next)->next;
        }
    }
    *next = module_topic(&builtins_module);
    return first;
}

/* These two return the link at the new end of the list. */
static Topic **add_builtins(Topic **next) {
    for (const Builtin *const *family = builtin_families; *family; family++) {
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            *next = builtin_topic(builtin);
            next = &(*next)->next;
        }
    }
    return next;
}

static Topic **add_members(Topic **next, Chars name, bool inherited) {
    if (inherited && chars_are(name, builtins_module.name))
        return add_builtins(next);
    const StdModule *module = std_modules;
    while (module->name && !chars_are(name, module->name))
        module++;
    if (!module->name)
        return next;
    Source source = {.name = module->name, .text = std_module_text(module), .is_std = true};
    Arena arena = {0};
    const Node *statements = parse(&source, &arena).statements;
    for (const Node *node = statements; node; node = node->next) {
        Topic *topic = declaration_topic(&source, node);
        if (topic && topic->name[0] != '_') {
            *next = topic;
            next = &topic->next;
        }
    }
    for (const Node *node = statements; node && inherited; node = node->next)
        if (node->kind == NODE_IMPORT && !node->name)
            next = add_members(next, node->string, true);
    arena_free(&arena);
    return next;
}

Topic *std_member_topics(const char *module, bool inherited) {
    Topic *first = NULL;
    add_members(&first, chars_of(module), inherited);
    return first;
}
