/* print.h: the text of a value, as print and str give it. */
#ifndef TWILL_PRINT_H
#define TWILL_PRINT_H

#include "runtime/str.h"

/* Both fail on a value that contains itself. */
void text_append_value(Text *text, Value value);
Str *value_text(Value value);

#endif
