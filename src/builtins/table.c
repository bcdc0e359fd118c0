#include "builtins/table.h"

/* A family is an array at the end of its own file. */
#define FAMILY(name) extern const Builtin name##_builtins[];
#include "builtins/families.inc"
#undef FAMILY

const Builtin *const builtin_families[] = {
#define FAMILY(name) name##_builtins,
#include "builtins/families.inc"
    NULL,
};

const Builtin *builtin_named(Chars name) {
    for (const Builtin *const *family = builtin_families; *family; family++)
        for (const Builtin *builtin = *family; builtin->name; builtin++)
            if (chars_are(name, builtin->name))
                return builtin;
    return NULL;
}
