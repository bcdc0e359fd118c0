#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/object.h"

_Thread_local Context context;

typedef struct Handler {
    jmp_buf resume;
    ReportFn *report;
    void *data;
} Handler;

bool protect(ProtectedFn *body, ReportFn *report, void *data) {
    Handler *outer = context.handler;
    Handler handler = {.report = report, .data = data};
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
    longjmp(handler->resume, 1);
}
