/* program.h: runs one program as the whole of this process's work. */
#ifndef TWILL_TOOLS_CLI_PROGRAM_H
#define TWILL_TOOLS_CLI_PROGRAM_H

#include "vm/module.h"

typedef struct {
    const char *path;
    const char *device;       /* as gpu_choose() takes it */
    const char *const *words; /* what args() gives */
    size_t word_count;
    bool skips_check; /* --no-check */
    bool is_suite;    /* of `twill test`, which shows no warnings */
    bool dumps;       /* --dump=canonical */
    bool profiles;    /* --profile */
    bool traps_nan;   /* --trap-nan */

    /* If set, it is called after a syntax, check or run-time error and before that is shown. */
    void (*on_error)(void);

    /* If set, it runs the checked program in its own way, and gives the status. */
    int (*run)(Machine *machine, Module *entry);
} Program;

/* Exits with the program's status. Nothing is freed, since the system does that faster. */
_Noreturn void run_program(const Program *program);

#endif
