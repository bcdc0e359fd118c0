/* search.h: the kernels behind argmax and max pooling. Pointers are to reals. */
#ifndef TWILL_KERNEL_SEARCH_H
#define TWILL_KERNEL_SEARCH_H

#include "kernel/element.h"

/* Windows of side by side elements, in a plane whose rows are `width` long. */
typedef struct {
    const int32_t *corners; /* the position of each window's first element */
    size_t count, side, width;
} Windows;

typedef struct {
    /* The position of the first element that is NaN or equals value. There must be one. */
    size_t (*find)(const void *x, size_t count, double value);

    /* The position in the plane of each window's first NaN, or else of its first maximum. */
    void (*find_maxima)(int32_t *out, const void *plane, const Windows *windows);
} SearchKernels;

/* As kernels_for(). */
const SearchKernels *search_kernels_for(DType real);

#endif
