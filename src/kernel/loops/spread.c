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

/* Does the whole groups of WIDTH rows. The next call is likely to want the numbers after these. */
static void spread_by_shuffles(Real *out, Stream in, size_t rows, size_t columns) {
    const Real *x = in.data;
    for (size_t row = 0; row < rows && in.repeats; row += 64 / sizeof(Real))
        /* NOLINTNEXTLINE(*-int-to-ptr): the address may lie past the end of x */
        __builtin_prefetch((void *)((uintptr_t)(x + rows) + row * sizeof(Real)));
    const int lanes_in_vector = WIDTH;
    const Real lane_count = (Real)lanes_in_vector;
    Vec numbers = vec_lane_numbers(), length = vec_broadcast((Real)(int)columns);
    for (size_t v = 0; v < columns; v++, out += WIDTH, numbers += lane_count) {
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

/* How many rows come before one that starts on a vector's boundary, if any does. */
static size_t rows_before_boundary(const Real *out, size_t columns) {
    for (size_t rows = 0; rows < WIDTH; rows++)
        if ((uintptr_t)(out + rows * columns) % sizeof(Vec) == 0)
            return rows;
    return 0;
}

static Stream after_rows(Stream in, size_t rows) {
    in.data = (const Real *)in.data + rows * in.row_step;
    return in;
}

void KERNEL(spread)(void *out, Stream in, size_t rows, size_t columns) {
    Real *top = out;
    size_t done = 0;
    if (columns < WIDTH && rows >= 4 * WIDTH && in.row_step == (in.repeats ? 1 : 0)) {
        size_t head = rows_before_boundary(top, columns);
        spread_by_rows(top, in, head, columns);
        spread_by_shuffles(top + head * columns, after_rows(in, head), rows - head, columns);
        done = rows - (rows - head) % WIDTH;
    }
    spread_by_rows(top + done * columns, after_rows(in, done), rows - done, columns);
}
