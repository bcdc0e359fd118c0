/* json.h: JSON's strings, objects and other values, taken from a Header or written to a Text. */
#ifndef TWILL_FORMATS_JSON_H
#define TWILL_FORMATS_JSON_H

#include "formats/header.h"

/* A JSON string, as a temporary. */
Text *json_take_string(Header *header);

/* Drives a loop over the members of a JSON object: each call takes a name and its colon, and
 * leaves the value to the caller. *name is NULL before the first, and false comes at the end. */
bool json_take_member(Header *header, Text **name);

/* Passes over any JSON value. */
void json_skip(Header *header);

/* Appends a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
void text_append_json(Text *text, Chars string);

#endif
