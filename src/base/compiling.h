/* compiling.h: the settings of everything that compiles hot code, and how it reports.
 *
 * Compiling changes no result, so the mode is only for measuring and testing. See
 * docs/compiling.md. */
#ifndef TWILL_BASE_COMPILING_H
#define TWILL_BASE_COMPILING_H

#include "base/runtime.h"

static inline CompileMode compile_mode(void) {
    return runtime()->compiling.mode;
}

/* Obeys TWILL_COMPILE, and fails unless it is 0, 1 or `always`. */
void compile_read_environment(void);

/* Tells any listener what became of the hot code at this place. The latest verdict stands. */
void compile_report(const struct Span *at, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
