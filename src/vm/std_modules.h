/* std_modules.h: the text of std/, which the build puts in the binary with base/embed.sh. */
#ifndef TWILL_VM_STD_MODULES_H
#define TWILL_VM_STD_MODULES_H

#include "base/text/text.h"

typedef struct {
    const char *name;          /* as it is imported: "std/term/caps" */
    const unsigned char *text; /* with a NUL after its end */
    size_t length;
} StdModule;

static inline Chars std_module_text(const StdModule *module) {
    return (Chars){.bytes = (const char *)module->text, .length = module->length};
}

/* Ends with an entry that has no name. */
extern const StdModule std_modules[];

/* std/builtins, which is not among them. It has no file, so TWILL_STD does not replace it. */
extern const StdModule builtins_module;

/* The folder that TWILL_STD puts in place of std_modules, or NULL. */
const char *std_override(void);

#endif
