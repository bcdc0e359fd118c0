/* stream.h: the loops that run a formula over the operands of an elementwise kernel.
 *
 * A cheap formula is inlined into a loop of its own. A costly one is called from a shared loop,
 * and may add a batched loop for its usual arguments. */
#ifndef TWILL_STREAM_H
#define TWILL_STREAM_H

#include "kernel/kernel.h"
#include "kernel/real/lanes.h"

typedef Vec Unary(Vec a);
typedef Vec Binary(Vec a, Vec b);
typedef Vec Ternary(Vec a, Vec b, Vec c);
typedef Mask Test(Vec a);

enum { MOST_OPERANDS = 3 };

/* One row of each operand. */
typedef struct {
    const Real *data[MOST_OPERANDS];
    bool repeats[MOST_OPERANDS];
} Row;

/* count <= WIDTH elements of an operand, from a column on. */
ALWAYS_INLINE Vec fetch(const Row *row, int operand, size_t column, size_t count) {
    const Real *data = row->data[operand];
    if (row->repeats[operand])
        return vec_broadcast(real_load(data));
    return count == WIDTH ? vec_load(data + column) : vec_load_padded(data + column, count);
}

/* Here and below, just one of the three formulas is given. */
ALWAYS_INLINE Vec apply(const Row *row, size_t column, size_t count, int operands, Unary *unary,
                        Binary *binary, Ternary *ternary) {
    Vec a = fetch(row, 0, column, count);
    if (operands == 1)
        return unary(a);
    Vec b = fetch(row, 1, column, count);
    return operands == 2 ? binary(a, b) : ternary(a, b, fetch(row, 2, column, count));
}

/* The last vector ends with the row and may overlap the one before. It is computed first, since
 * the others may overwrite what it reads. */
ALWAYS_INLINE void map_row(Real *out, const Row *row, size_t columns, int batch, int operands,
                           Unary *unary, Binary *binary, Ternary *ternary) {
    if (columns < WIDTH) {
        vec_store_part(out, apply(row, 0, columns, operands, unary, binary, ternary), columns);
        return;
    }
    size_t column = 0, last_column = columns - WIDTH;
    Vec last = apply(row, last_column, WIDTH, operands, unary, binary, ternary);
    for (; batch > 1 && column + batch * WIDTH <= columns; column += batch * WIDTH) {
        Vec y[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++) {
            y[i] = apply(row, column + i * WIDTH, WIDTH, operands, unary, binary, ternary);
        }
        UNROLL for (int i = 0; i < BATCH; i++) {
            vec_store(out + column + i * WIDTH, y[i]);
        }
    }
    for (; column < last_column; column += WIDTH)
        vec_store(out + column, apply(row, column, WIDTH, operands, unary, binary, ternary));
    vec_store(out + last_column, last);
}

/* batch is BATCH or 1. */
ALWAYS_INLINE void map_rows(Real *out, const Stream *in, size_t rows, size_t columns, int batch,
                            int operands, Unary *unary, Binary *binary, Ternary *ternary) {
    Row row = {0};
    for (size_t r = 0; r < rows && columns > 0; r++) {
        UNROLL for (int i = 0; i < operands; i++) {
            row.data[i] = (const Real *)in[i].data + r * in[i].row_step;
            row.repeats[i] = in[i].repeats;
        }
        map_row(out + r * columns, &row, columns, batch, operands, unary, binary, ternary);
    }
}

ALWAYS_INLINE void inline_unary(void *out, const Stream *in, size_t rows, size_t columns,
                                Unary *f) {
    map_rows(out, in, rows, columns, BATCH, 1, f, NULL, NULL);
}

ALWAYS_INLINE void inline_binary(void *out, const Stream *in, size_t rows, size_t columns,
                                 Binary *f) {
    map_rows(out, in, rows, columns, BATCH, 2, NULL, f, NULL);
}

ALWAYS_INLINE void inline_ternary(void *out, const Stream *in, size_t rows, size_t columns,
                                  Ternary *f) {
    map_rows(out, in, rows, columns, 1, 3, NULL, NULL, f);
}

static NO_INLINE void call_unary(void *out, const Stream *in, size_t rows, size_t columns,
                                 Unary *f) {
    map_rows(out, in, rows, columns, 1, 1, f, NULL, NULL);
}

static NO_INLINE void call_binary(void *out, const Stream *in, size_t rows, size_t columns,
                                  Binary *f) {
    map_rows(out, in, rows, columns, 1, 2, NULL, f, NULL);
}

/* Computes whole batches until one holds an unusual argument. Returns how many elements it did. */
ALWAYS_INLINE size_t usual_batches(Real *out, const Real *x, size_t count, Test *is_unusual,
                                   Unary *usual) {
    size_t done = 0;
    for (; done + BATCH * WIDTH <= count; done += BATCH * WIDTH) {
        Vec v[BATCH];
        Mask unusual = {0};
        UNROLL for (int i = 0; i < BATCH; i++) {
            v[i] = vec_load(x + done + i * WIDTH);
            unusual |= is_unusual(v[i]);
        }
        if (UNLIKELY(mask_any(unusual)))
            break;
        UNROLL for (int i = 0; i < BATCH; i++) {
            vec_store(out + done + i * WIDTH, usual(v[i]));
        }
    }
    return done;
}

/* `usual` must give the bits of `general` wherever is_unusual is false. */
ALWAYS_INLINE void batch_unary(Real *out, const Stream *in, size_t rows, size_t columns,
                               Unary *general, Test *is_unusual, Unary *usual) {
    if (in->repeats || (rows > 1 && in->row_step != columns)) {
        call_unary(out, in, rows, columns, general);
        return;
    }
    const Real *x = in->data;
    for (size_t done = 0, count = rows * columns; done < count;) {
        done += usual_batches(out + done, x + done, count - done, is_unusual, usual);
        size_t others = min_size(count - done, BATCH * WIDTH);
        call_unary(out + done, &(Stream){.data = x + done}, 1, others, general);
        done += others;
    }
}

#endif
