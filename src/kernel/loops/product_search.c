/* product_search.c: the searches that tell which terms of a product can be skipped. The lanes past
 * the end of a line are loaded as +0, which none of them seeks. */
#include <math.h>

#include "kernel/loops/product_parts.h"

/* The prefetch distance. The hardware prefetches along a line, but is slow to start on the next. */
enum { LINES_AHEAD = 2 };

/* Whether some element has the bits that are sought, among those that are compared. */
ALWAYS_INLINE bool holds_bits(RealLines x, Bits compared, Bits sought) {
    Mask found = {0};
    for (size_t i = 0; i < x.count; i++) {
        const Real *line = (const Real *)x.data + i * x.step;
        for (size_t j = 0; j < x.length; j += WIDTH)
            found |= ((Bits)load_up_to(line + j, x.length - j) & compared) == sought;
    }
    return mask_any(found);
}

bool KERNEL(holds_nonfinite)(RealLines x) {
    Bits exponent = (Bits)vec_broadcast((Real)INFINITY);
    return holds_bits(x, exponent, exponent);
}

bool KERNEL(holds_negative_zero)(RealLines x) {
    return holds_bits(x, ~(Bits){0}, (Bits)vec_broadcast((Real)-0.0));
}

ALWAYS_INLINE bool is_zero_at(const Real *line, RealLines x, size_t j) {
    __builtin_prefetch(line + LINES_AHEAD * x.step + j);
    return !mask_any(load_up_to(line + j, x.length - j) != 0);
}

/* Each line is searched inwards, and only outside the extent of the lines before it. */
LineExtent KERNEL(nonzero_extent)(RealLines x) {
    size_t whole = round_up(x.length, WIDTH), begin = whole, end = 0;
    for (size_t i = 0; i < x.count && (begin > 0 || end < whole); i++) {
        const Real *line = (const Real *)x.data + i * x.step;
        size_t first = 0, last = whole;
        while (first < begin && is_zero_at(line, x, first))
            first += WIDTH;
        begin = first;
        while (last > max_size(begin, end) && is_zero_at(line, x, last - WIDTH))
            last -= WIDTH;
        if (begin < whole)
            end = last;
    }
    return begin < whole ? (LineExtent){.begin = begin, .end = min_size(end, x.length)}
                         : (LineExtent){0};
}
