/* window.h: the size of a terminal. */
#ifndef TWILL_BASE_TEXT_WINDOW_H
#define TWILL_BASE_TEXT_WINDOW_H

#include <sys/ioctl.h>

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

#endif
