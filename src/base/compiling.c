#include "base/compiling.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

void compile_read_environment(void) {
    const char *text = getenv("TWILL_COMPILE");
    if (!text || !*text || strcmp(text, "1") == 0)
        return;
    if (strcmp(text, "0") != 0 && strcmp(text, "always") != 0)
        fail("TWILL_COMPILE must be 0, 1 or always, not '%s'", text);
    runtime()->compiling.mode = *text == '0' ? COMPILE_NEVER : COMPILE_ALWAYS;
}

void compile_report(const struct Span *at, const char *format, ...) {
    if (!runtime()->compiling.listener)
        return;
    char verdict[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict, sizeof verdict, format, arguments);
    va_end(arguments);
    runtime()->compiling.listener(at, verdict);
}
