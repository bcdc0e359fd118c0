/* window.h: the size of a terminal, and whether it can be drawn on. */
#ifndef TWILL_BASE_TEXT_WINDOW_H
#define TWILL_BASE_TEXT_WINDOW_H

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/common.h"

typedef struct {
    size_t rows, columns;
} Window;

/* Zeros if the descriptor is no terminal, or one that does not know its size. */
static inline Window window_of(int descriptor) {
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? (Window){size.ws_row, size.ws_col}
                                                     : (Window){0};
}

/* Whether the descriptor is a terminal that knows the sequences for colour and the cursor. */
static inline bool takes_escapes(int descriptor) {
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

#endif
