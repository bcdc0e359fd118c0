/* The parser, the formatter and the checker. What parses can be formatted and checked, and a
 * second formatting changes nothing. */
#include "check/check.h"
#include "formatter/format.h"
#include "harness.h"

static void format_and_check(void *data) {
    Module *module = data;
    Chars formatted = text_chars(format_source(&module->source));
    Chars again = text_chars(format_source(&(Source){.name = "formatted", .text = formatted}));
    assert(chars_equal(formatted, again));
    report_print(check_module(module, CHECK_FOR_DIAGNOSTICS), true);
}

void fuzz(Chars input) {
    protect(format_and_check, must_not_fail, confined_module(input));
}
