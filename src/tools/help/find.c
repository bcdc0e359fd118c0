/* Looks up topics by name, and suggests a near miss. */
#include "base/os/path.h"
#include "base/text/suggest.h"
#include "builtins/table.h"
#include "tools/help/topic.h"

/* `nn.dense` in its parts. Without a dot, the module is empty. */
typedef struct {
    Chars module;
    const char *member;
} Query;

static Query query_for(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? (Query){.module = chars_between(name, dot), .member = dot + 1}
               : (Query){.module = chars_of(""), .member = name};
}

/* The module std/term/box matches `std/term/box`, `term/box` and `box`. */
static bool answers_to(const Topic *module, Chars name) {
    for (const char *tail = module->name; !chars_are(name, tail); tail++)
        if (!(tail = strchr(tail, '/')))
            return false;
    return true;
}

/* Returns the link at the new end of the list. */
static Topic **add(Topic **next, const Topic *topic) {
    *next = memcpy(scratch(1, sizeof *topic), topic, sizeof *topic);
    (*next)->next = NULL;
    return &(*next)->next;
}

static Topic **add_member(Topic **next, const Topic *members, const char *name) {
    for (; members; members = members->next)
        if (strcmp(members->name, name) == 0)
            return add(next, members);
    return next;
}

Topic *find_topics(const char *name) {
    Topic *first = NULL, **next = &first;
    const Builtin *builtin = builtin_named(chars_of(name));
    if (builtin)
        next = add(next, builtin_topic(builtin));

    Query query = query_for(name);
    bool is_bare = query.module.length == 0;
    for (const Topic *module = std_module_topics(); module; module = module->next) {
        if (answers_to(module, chars_of(name)))
            next = add(next, module);
        if (is_bare || answers_to(module, query.module))
            next = add_member(next, std_member_topics(module->name, !is_bare), query.member);
    }
    return first;
}

/* The nearest name so far, and how to write it in full. */
typedef struct {
    Suggestion suggestion;
    const char *full_name;
} Nearest;

static void offer(Nearest *nearest, Chars name, const char *home) {
    size_t edits = nearest->suggestion.edits;
    if (chars_equal(name, nearest->suggestion.written))
        nearest->suggestion.edits = 0;
    suggestion_offer(&nearest->suggestion, name);
    if (nearest->suggestion.edits < edits)
        nearest->full_name = scratch_text("%s%s%s", home ? path_base(chars_of(home)).bytes : "",
                                          home ? "." : "", name.bytes);
}

static void offer_members(Nearest *nearest, const Topic *members) {
    for (; members; members = members->next)
        offer(nearest, chars_of(members->name), members->home);
}

/* The members of the named module are offered first, so that they win a tie. */
const char *topic_suggestion(const char *name) {
    Query query = query_for(name);
    Nearest nearest = {.suggestion = suggestion_for(chars_of(query.member))};
    const Topic *modules = std_module_topics();
    for (const Topic *module = modules; module; module = module->next)
        if (answers_to(module, query.module))
            offer_members(&nearest, std_member_topics(module->name, true));
    for (const Builtin *const *family = builtin_families; *family; family++)
        for (const Builtin *builtin = *family; builtin->name; builtin++)
            offer(&nearest, chars_of(builtin->name), NULL);
    for (const Topic *module = modules; module; module = module->next) {
        Chars path = chars_of(module->name);
        offer(&nearest, strchr(name, '/') ? path : path_base(path), NULL);
        offer_members(&nearest, std_member_topics(module->name, false));
    }
    return nearest.full_name ? scratch_text("; did you mean %s?", nearest.full_name) : "";
}
