/* unicode.h: the little that twill knows of UTF-8. Strings are bytes, so nothing
 * here assumes that they are valid. Categories are those of Unicode 15.0. */
#ifndef TWILL_BASE_TEXT_UNICODE_H
#define TWILL_BASE_TEXT_UNICODE_H

#include "base/text/text.h"

/* Returns the length of the sequence that starts the text, or 0 if none does:
 * the text is empty, or the sequence is cut short, overlong or a surrogate. */
size_t utf8_decode(Chars text, uint32_t *code_point);

/* How many of the first bytes are whole, valid sequences. */
size_t utf8_valid_length(Chars text);

void text_append_utf8(Text *text, uint32_t code_point);

/* text less the byte-order mark that starts it, if one does. */
Chars utf8_skip_mark(Chars text);

/* A letter, mark, number, punctuation mark or symbol, or the ASCII space. */
bool unicode_is_printable(uint32_t code_point);

bool unicode_is_space(uint32_t code_point);

/* text less the white space at both its ends. */
Chars unicode_trim(Chars text);

/* A label as it can be shown on one line of a terminal or in XML: a control character becomes a
 * space, and what is no character at all becomes U+FFFD. A temporary. */
Text *one_line(Chars label);

/* How many columns the text takes, at one for each code point. */
size_t code_point_count(Chars text);

/* Appends chars in double quotes, with an escape for all that is not printable. */
void text_append_quoted(Text *text, Chars chars);

/* For messages: the same in a temporary, and cut short if it is long. */
const char *quoted(Chars chars);

#endif
