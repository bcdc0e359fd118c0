/* spread.c: writes out a broadcast operand in full. The paths:
 *
 *   by rows       a store or a few for each row, whose last one overruns into the next row
 *   by shuffles   rows shorter than a vector. WIDTH rows are as many vectors as a row has columns,
 *                 and each is one shuffle of the repeated row, or of those rows' numbers. */
#include "kernel/loops/exports.h"
#include "kernel/math/lanes.h"

static void spread_by_rows(Real *out, Stream in, size_t rows, size_t columns) {
    const Real *x = in.data;
    size_t whole = columns - columns % WIDTH;
    for (; rows > 0; rows--, out += columns, x += in.row_step) {
        if (in.repeats) {
            for (size_t column = 0; column < columns; column += WIDTH)
                vec_store(out + column, vec_broadcast(real_load(x)));
            continue;
        }
        for (size_t column = 0; column < whole; column += WIDTH)
            vec_store(out + column, vec_load(x + column));
        vec_store(out + whole, vec_load_part(x + whole, columns - whole));
    }
}

/* Does the whole groups of WIDTH rows. */
static void spread_by_shuffles(Real *out, Stream in, size_t rows, size_t columns) {
    const Real *x = in.data;
    Vec numbers = vec_lane_numbers(), length = vec_broadcast((Real)(int)columns);
    for (size_t v = 0; v < columns; v++, out += WIDTH, numbers += (Real)WIDTH) {
        Vec row = vec_floor(numbers / length);
        Mask lanes = whole_lanes(in.repeats ? row : numbers - row * length);
        if (in.repeats) {
            for (size_t first = 0; first + WIDTH <= rows; first += WIDTH)
                vec_store(out + first * columns, vec_shuffle(vec_load(x + first), lanes));
            continue;
        }
        Vec pattern = vec_shuffle(vec_load_part(x, columns), lanes);
        for (size_t first = 0; first + WIDTH <= rows; first += WIDTH)
            vec_store(out + first * columns, pattern);
    }
}

void KERNEL(spread)(void *out, Stream in, size_t rows, size_t columns) {
    size_t done = 0;
    if (columns < WIDTH && rows >= 4 * WIDTH && in.row_step == (in.repeats ? 1 : 0)) {
        spread_by_shuffles(out, in, rows, columns);
        done = rows - rows % WIDTH;
        in.data = (const Real *)in.data + done * in.row_step;
    }
    spread_by_rows((Real *)out + done * columns, in, rows - done, columns);
}
