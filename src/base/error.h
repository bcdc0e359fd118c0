/* error.h: failing, by a jump to the innermost handler.
 *
 * fail() is for the user's mistakes; assert() is for ours. Temporaries made
 * since the handler was set are released on the way, so code that holds only
 * temporaries needs no cleanup path. Hold no raw allocation or open file across
 * a call that can fail. */
#ifndef TWILL_BASE_ERROR_H
#define TWILL_BASE_ERROR_H

#include "base/context.h"

typedef void ProtectedFn(void *data);
typedef void ReportFn(void *data, const char *message);

/* Calls body and returns whether it ran to its end. If it fails, report is
 * called before the stack unwinds, so it still sees context.at and the frames
 * of the calls in progress. It must not fail itself. */
bool protect(ProtectedFn *body, ReportFn *report, void *data);

/* A report for a failure that nobody need hear of. */
ReportFn ignore_failure;

_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((cold));

/* Anything that recurses as deep as its input is nested calls this on the way down. */
static inline void check_stack(void) {
    if (UNLIKELY((uintptr_t)__builtin_frame_address(0) < context.stack_limit))
        fail("out of stack: calls or values are nested too deeply");
}

#endif
