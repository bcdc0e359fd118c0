/* print.h: the text of a value, as print and str give it. */
#ifndef TWILL_VM_PRINT_H
#define TWILL_VM_PRINT_H

#include "value/str.h"

/* Both fail on a value that contains itself. */
void text_append_value(Text *text, Value value);
Str *value_text(Value value);

/* For showing to a person: a large tensor or list has its middle left out. */
void text_append_abridged(Text *text, Value value);

/* The message for an Err that a statement drops. It takes the text of the Err. */
#define DROPPED_ERR_FORMAT "nothing handles this %s; use `match` or `?`, or drop it with `let _ =`"

#endif
