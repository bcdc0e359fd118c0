#include "tools/cli/describe.h"

#include <stdio.h>

#include "base/text/diagnostic.h"
#include "base/text/unicode.h"
#include "builtins/table.h"

enum { PAGE_WIDTH = 80 };

static void print_indented(const char *lines) {
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        printf("%s%.*s\n", length ? "  " : "", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_members(const Topic *module) {
    putchar('\n');
    for (const Topic *member = std_member_topics(module->name, false); member;
         member = member->next)
        printf("  %s\n", member->head);
}

void describe_topic(const Topic *topic) {
    puts(topic->head);
    print_indented(topic->doc);
    if (topic->differentiable)
        puts("  Derivatives flow through it.");
    if (topic->home)
        printf("  From %s.\n", topic->home);
    if (topic->kind == TOPIC_MODULE)
        print_members(topic);
}

/* Each has the words that open its comment, up to the first that end a clause. */
static void list_modules(void) {
    for (const Topic *module = std_module_topics(); module; module = module->next)
        printf("%-18s%.*s\n", module->name, (int)strcspn(module->doc, ":;.\n"), module->doc);
}

/* A paragraph for each family. */
static void list_builtins(void) {
    for (const Builtin *const *family = builtin_families; *family; family++) {
        size_t column = 0;
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            if (column + strlen(builtin->name) >= PAGE_WIDTH) {
                putchar('\n');
                column = 0;
            }
            column += (size_t)printf("%s%s", column ? " " : "", builtin->name);
        }
        puts(family[1] ? "\n" : "");
    }
}

bool describe_name(const char *name) {
    if (strcmp(name, "std") == 0) {
        list_modules();
        return true;
    }
    if (strcmp(name, "builtins") == 0) {
        list_builtins();
        return true;
    }
    const Topic *topics = find_topics(name);
    for (const Topic *topic = topics; topic; topic = topic->next) {
        describe_topic(topic);
        if (topic->next)
            putchar('\n');
    }
    if (!topics)
        diagnose_error(NULL, NULL,
                       scratch_text("no builtin and nothing in std is named %s%s",
                                    quoted(chars_of(name)), topic_suggestion(name)));
    return topics != NULL;
}
