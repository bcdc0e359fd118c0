#include "tools/help/describe.h"

#include "base/text/unicode.h"
#include "builtins/table.h"

enum { PAGE_WIDTH = 80 };

static void append_indented(Text *page, const char *lines) {
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        text_printf(page, "%s%.*s\n", length ? "  " : "", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void append_members(Text *page, const Topic *module) {
    text_append_byte(page, '\n');
    for (const Topic *member = std_member_topics(module->name, false); member;
         member = member->next)
        text_printf(page, "  %s\n", member->head);
}

Text *describe_topic(const Topic *topic) {
    Text *page = text_new();
    text_printf(page, "%s\n", topic->head);
    append_indented(page, topic->doc);
    if (topic->differentiable)
        text_append_string(page, "  Derivatives flow through it.\n");
    if (topic->home)
        text_printf(page, "  From %s.\n", topic->home);
    if (topic->kind == TOPIC_MODULE)
        append_members(page, topic);
    return page;
}

/* Each has the words that open its comment, up to the first that end a clause. */
static Text *list_modules(void) {
    Text *page = text_new();
    for (const Topic *module = std_module_topics(); module; module = module->next)
        text_printf(page, "%-18s%.*s\n", module->name, (int)strcspn(module->doc, ":;.\n"),
                    module->doc);
    return page;
}

/* A paragraph for each family. */
static Text *list_builtins(void) {
    Text *page = text_new();
    for (const Builtin *const *family = builtin_families; *family; family++) {
        size_t line = page->length;
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            if (page->length - line + strlen(builtin->name) >= PAGE_WIDTH) {
                text_append_byte(page, '\n');
                line = page->length;
            }
            text_printf(page, "%s%s", page->length > line ? " " : "", builtin->name);
        }
        text_append_string(page, family[1] ? "\n\n" : "\n");
    }
    return page;
}

Text *describe_name(const char *name) {
    if (strcmp(name, "std") == 0)
        return list_modules();
    if (strcmp(name, "builtins") == 0)
        return list_builtins();
    const Topic *topics = find_topics(name);
    Text *page = text_new();
    for (const Topic *topic = topics; topic; topic = topic->next)
        text_printf(page, "%s%s", describe_topic(topic)->bytes, topic->next ? "\n" : "");
    return topics ? page : NULL;
}

const char *describe_unknown(const char *name) {
    return scratch_text("no builtin and nothing in std is named %s%s", quoted(chars_of(name)),
                        topic_suggestion(name));
}
