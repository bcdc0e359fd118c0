/* diagnostic.h: shows an error or a warning, with the line of source that it is about.
 *
 *     model.tw:2:17: error: cannot multiply [4, 3] by [5]
 *       2 | fn layer(x) = W @ x
 *         |                 ^
 *
 * It is in colour on a terminal, unless NO_COLOR is set. Nothing here can fail. */
#ifndef TWILL_BASE_TEXT_DIAGNOSTIC_H
#define TWILL_BASE_TEXT_DIAGNOSTIC_H

#include "base/text/source.h"

/* subject, if not NULL, goes in front of the message. With no span the line starts "twill: ". */
void diagnose_error(const Span *span, const char *subject, const char *message);
void diagnose_warning(const Span *span, const char *message);

/* For protect(): shows a failure at its place, and then forgets the place. */
void diagnose_failure(void *data, const char *message);

/* A further line: the formatted words, and then the place as FILE:LINE:COLUMN if there is one. */
void diagnose_note(const Span *span, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether it is a terminal, and NO_COLOR is not set. */
bool wants_color(int descriptor);

#endif
