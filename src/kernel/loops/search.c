/* search.c: a vectorised linear search, and the argmax of pooling windows with one window in each
 * lane. */
#include "kernel/search.h"

#include <math.h>

#include "kernel/math/lanes.h"

static size_t find(const void *data, size_t count, double value) {
    const Real *x = data;
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        Vec some = vec_load(x + i);
        if (mask_any((some == (Real)value) | vec_is_nan(some)))
            break;
    }
    while (real_load(x + i) != value && !isnan(real_load(x + i)))
        i++;
    return i;
}

ALWAYS_INLINE Vec gather(const Real *const corner[WIDTH], size_t offset) {
    Vec v = {0};
    UNROLL for (int i = 0; i < WIDTH; i++) {
        v[i] = real_load(corner[i] + offset);
    }
    return v;
}

/* Takes one window in each lane. Spare lanes repeat the last window. */
ALWAYS_INLINE void find_some_maxima(int32_t *out, const Real *plane, const Windows *windows,
                                    size_t first, size_t lanes) {
    const Real *corner[WIDTH];
    Ints found = {0};
    UNROLL for (size_t i = 0; i < WIDTH; i++) {
        found[i] = windows->corners[first + min_size(i, lanes - 1)];
        corner[i] = plane + windows->corners[first + min_size(i, lanes - 1)];
    }
    Vec best = vec_broadcast(-INFINITY);
    Mask best_offset = {0};
    for (size_t i = 0; i < windows->side; i++) {
        for (size_t j = 0; j < windows->side; j++) {
            size_t offset = i * windows->width + j;
            Vec value = gather(corner, offset);
            Mask better = ~(vec_is_nan(best) | (value <= best));
            best = vec_select(better, value, best);
            best_offset = (better & (RealInt)offset) | (~better & best_offset);
        }
    }
    found += __builtin_convertvector(best_offset, Ints);
    memcpy(out + first, &found, lanes * sizeof *out);
}

static void find_maxima(int32_t *out, const void *plane, const Windows *windows) {
    size_t first = 0;
    for (; first + WIDTH <= windows->count; first += WIDTH)
        find_some_maxima(out, plane, windows, first, WIDTH);
    if (first < windows->count)
        find_some_maxima(out, plane, windows, first, windows->count - first);
}

const SearchKernels KERNEL(search_kernels) = {.find = find, .find_maxima = find_maxima};
