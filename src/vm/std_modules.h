/* std_modules.h: the text of std/, which the build puts in the binary with embed_std.sh. */
#ifndef TWILL_VM_STD_MODULES_H
#define TWILL_VM_STD_MODULES_H

#include "base/common.h"

typedef struct {
    const char *name;          /* as it is imported: "std/term/caps" */
    const unsigned char *text; /* with a NUL after its end */
    size_t length;
} StdModule;

/* Ends with an entry that has no name. */
extern const StdModule std_modules[];

/* The folder that TWILL_STD puts in their place, or NULL. */
const char *std_override(void);

#endif
