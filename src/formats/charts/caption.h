/* caption.h: a line of words above or below a chart in a terminal. */
#ifndef TWILL_FORMATS_CHARTS_CAPTION_H
#define TWILL_FORMATS_CHARTS_CAPTION_H

#include "base/text/unicode.h"

/* An empty one takes no line. */
static inline void append_caption(Text *out, size_t indent, Chars caption) {
    if (caption.length > 0)
        text_printf(out, "%*s%s\n", (int)indent, "", one_line(caption)->bytes);
}

#endif
