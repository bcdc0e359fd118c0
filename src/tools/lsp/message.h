/* message.h: picks values out of a message.
 *
 * A Json is the text of one value, so an id goes back exactly as it came. A missing value is a Json
 * with no bytes, and each of its members is missing too. Every function fails on a value of another
 * type than it expects. */
#ifndef TWILL_TOOLS_LSP_MESSAGE_H
#define TWILL_TOOLS_LSP_MESSAGE_H

#include "base/text/text.h"

typedef Chars Json;

/* Fails unless all of the text, which must end in a NUL, is one value. */
Json json_of(Chars text);

Json json_member(Json object, const char *name);

/* A member that is null counts. */
bool json_has_member(Json object, const char *name);
Json json_last_item(Json array);

Text *json_string(Json string);
size_t json_count(Json number);

/* Puts a comma before an item, unless it is the first of its array. */
void json_next_item(Text *out);

#endif
