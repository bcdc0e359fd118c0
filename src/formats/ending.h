/* ending.h: the format that the ending of a file's name promises, in any letter case. */
#ifndef TWILL_FORMATS_ENDING_H
#define TWILL_FORMATS_ENDING_H

#include "base/text/text.h"

bool has_ending(Chars path, const char *ending);

/* Fails if the ending promises a known format other than those allowed, which are endings with a
 * space between them. `written` is for the message: what the caller does write. */
void require_honest_ending(Chars path, const char *allowed, const char *written);

#endif
