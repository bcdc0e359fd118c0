/* suite.h: runs a suite of `twill test`: its top level, its `main`, and its test functions. */
#ifndef TWILL_TOOLS_CLI_SUITE_H
#define TWILL_TOOLS_CLI_SUITE_H

#include "base/common.h"

/* What the suite's process tells its parent, in memory that they share. */
typedef struct {
    bool had_error;           /* which ended the suite, and has been shown */
    long long passed, failed; /* test functions */
} SuiteRecord;

/* Exits with the suite's status. An error's message is not part of the suite's output, and goes to
 * the descriptor `errors`. */
_Noreturn void run_suite_here(const char *path, int errors, SuiteRecord *record);

#endif
