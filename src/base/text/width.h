/* width.h: how many columns of a terminal a text takes. */
#ifndef TWILL_BASE_TEXT_WIDTH_H
#define TWILL_BASE_TEXT_WIDTH_H

#include "base/text/text.h"

/* 0, 1 or 2; or -1 if the C library does not know the character. */
int code_point_columns(uint32_t code_point);

/* An unknown character, or a byte that is no UTF-8, takes one. */
size_t text_columns(Chars text);

/* The longest start of the text that takes no more than so many columns. */
Chars text_within(Chars text, size_t columns);

#endif
