/* list_builtins.c: prints the table of builtins for the tests and the reference, one entry a line,
 * with tabs between its name, parameters, result, documentation, derivative and samples. A
 * constant has that word for its derivative.
 *
 * With the word `std` it prints the name of each module of the library instead, and after each a
 * line for each member, with a tab between its head and its documentation. */
#include <stdio.h>

#include "base/runtime.h"
#include "builtins/table.h"
#include "tools/help/topic.h"

static const char *or_blank(const char *text) {
    return text ? text : "";
}

static void list_builtins(void) {
    static const char *const derivatives[] = {[DERIVATIVE_UNSTATED] = "",
                                              [NO_DERIVATIVE] = "none",
                                              [DIFFERENTIABLE] = "rules",
                                              [CUTS_DERIVATIVE] = "cuts",
                                              [REFUSES_DERIVATIVE] = "refuses"};
    for (const Builtin *const *family = builtin_families; *family; family++) {
        for (const Builtin *entry = *family; entry->name; entry++)
            printf("%s\t%s\t%s\t%s\t%s\t%s\n", entry->name, or_blank(entry->params),
                   or_blank(entry->result), or_blank(entry->doc),
                   builtin_is_constant(entry) ? "constant" : derivatives[entry->derivative],
                   or_blank(entry->samples));
    }
}

static void list_member(const Topic *member) {
    printf("%s\t", member->head);
    for (const char *at = member->doc; *at; at++)
        putchar(*at == '\n' ? ' ' : *at);
    putchar('\n');
}

static void list_std(void) {
    for (const Topic *module = std_module_topics(); module; module = module->next) {
        puts(module->name);
        for (const Topic *member = std_member_topics(module->name, false); member;
             member = member->next)
            list_member(member);
    }
}

int main(int argc, char **argv) {
    runtime_start();
    if (argc > 1 && strcmp(argv[1], "std") == 0)
        list_std();
    else
        list_builtins();
    return 0;
}
