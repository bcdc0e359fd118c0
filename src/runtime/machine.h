/* machine.h: one running program, and all that lasts as long as it does. */
#ifndef TWILL_MACHINE_H
#define TWILL_MACHINE_H

#include "runtime/builtin.h"

struct Machine {
    /* What args() gives. */
    const char *const *words;
    size_t word_count;

    /* For the builtins to fill at first need. The machine owns a reference to each. */
    Object *random; /* the generators */
    List *models;   /* boosted models, by handle */
};

/* The absolute folder of the file whose top level is running. */
const char *machine_script_folder(const Machine *machine);

/* The text that importing the path would read, or NULL if it would find none. */
Str *module_source(Machine *machine, Chars path);

#endif
