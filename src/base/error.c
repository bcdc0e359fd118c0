#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef TWILL_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

#include "base/object.h"

typedef struct Handler {
    jmp_buf resume;
    ReportFn *report;
    void *data;
    const char *stack; /* an address in the frame of its protect() */
} Handler;

/* The sanitizer forgets the frames that a jump leaves only if they are few. It would take the
 * others for live ones, and blame whatever used that stack next. */
static NO_INLINE void forget_frames_below(UNUSED const Handler *handler) {
#ifdef TWILL_SANITIZE
    const char *here = __builtin_frame_address(0);
    ASAN_UNPOISON_MEMORY_REGION(here, (size_t)(handler->stack - here));
#endif
}

bool protect(ProtectedFn *body, ReportFn *report, void *data) {
    Handler *outer = context.handler;
    Handler handler = {.report = report, .data = data, .stack = __builtin_frame_address(0)};
    Mark mark = temporaries_mark();
    context.handler = &handler;
    if (setjmp(handler.resume)) {
        context.handler = outer;
        temporaries_cut(mark);
        return false;
    }
    body(data);
    context.handler = outer;
    return true;
}

void ignore_failure(UNUSED void *data, UNUSED const char *message) {
    context.at = NULL;
}

void fail(const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);

    const char *text = message ? message : "out of memory";
    Handler *handler = context.handler;
    if (!handler) {
        fprintf(stderr, "twill: %s\n", text);
        exit(1);
    }
    handler->report(handler->data, text);
    free(message);
    forget_frames_below(handler);
    longjmp(handler->resume, 1);
}
