/* short_rows.h: joins many short rows into one run, for an elementwise kernel.
 *
 * Loop overhead dominates a row of a few elements. Copying the broadcast operands out in full takes
 * about one store a row, and lets the kernel work in whole vectors. */
#ifndef TWILL_KERNEL_LOOPS_SHORT_ROWS_H
#define TWILL_KERNEL_LOOPS_SHORT_ROWS_H

#include "kernel/loops/exports.h"
#include "kernel/math/lanes.h"

enum { SHORT_ROW = 4 * WIDTH, JOINED = 4096 / sizeof(Real) };

ALWAYS_INLINE bool has_short_rows(size_t rows, size_t columns) {
    return rows > 3 && columns > 0 && columns < SHORT_ROW;
}

static NO_INLINE void join_rows(MapKernel *kernel, int operands, Real *out, const Stream *in,
                                size_t rows, size_t columns) {
    Vec room[3][JOINED / WIDTH + SPREAD_OVERRUN / sizeof(Vec)];
    for (size_t first = 0, count; first < rows; first += count) {
        count = min_size(JOINED / columns, rows - first);
        Stream joined[3];
        for (int i = 0; i < operands; i++) {
            joined[i] = in[i];
            joined[i].data = (const Real *)in[i].data + first * in[i].row_step;
            if (in[i].row_step == (in[i].repeats ? 0 : columns))
                continue;
            if (first == 0 || in[i].row_step != 0)
                KERNEL(spread)(room[i], joined[i], count, columns);
            joined[i] = (Stream){.data = room[i]};
        }
        kernel(out + first * columns, joined, 1, count * columns);
    }
}

#endif
