/* json_value.h: a JSON file as plain values. */
#ifndef TWILL_FORMATS_JSON_VALUE_H
#define TWILL_FORMATS_JSON_VALUE_H

#include "value/str.h"

/* An object gives a record, an array a list, and null unit. A whole number beyond 2^53 is an I64
 * if it fits one. Every failure names the file and the byte. */
Value json_read_file(Chars path);

#endif
