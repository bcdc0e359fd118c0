/* list_builtins.c: prints the table of builtins for the tests and the reference, one entry a line,
 * with tabs between its name, parameters, result, documentation, derivative and samples. */
#include <stdio.h>

#include "builtins/table.h"

static const char *or_blank(const char *text) {
    return text ? text : "";
}

int main(void) {
    static const char *const derivatives[] = {
        [DERIVATIVE_UNSTATED] = "", [NO_DERIVATIVE] = "none", [DIFFERENTIABLE] = "rules"};
    for (const Builtin *const *family = builtin_families; *family; family++) {
        for (const Builtin *entry = *family; entry->name; entry++)
            printf("%s\t%s\t%s\t%s\t%s\t%s\n", entry->name, or_blank(entry->params),
                   or_blank(entry->result), or_blank(entry->doc), derivatives[entry->derivative],
                   or_blank(entry->samples));
    }
    return 0;
}
