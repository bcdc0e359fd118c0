/* stream.h: the loops that run a formula over the operands of an elementwise kernel.
 *
 * A cheap formula is inlined into a loop of its own. A costly one is called from a shared loop,
 * and may add a batched loop for its usual arguments. */
#ifndef TWILL_KERNEL_LOOPS_STREAM_H
#define TWILL_KERNEL_LOOPS_STREAM_H

#include "kernel/kernel.h"
#include "kernel/math/batch.h"

typedef Vec UnaryFormula(Vec a);
typedef Vec BinaryFormula(Vec a, Vec b);
typedef Vec TernaryFormula(Vec a, Vec b, Vec c);
typedef Mask LaneTest(Vec a);

/* A formula, of which only the member for its count of operands is set. */
typedef struct {
    int operands;
    UnaryFormula *unary;
    BinaryFormula *binary;
    TernaryFormula *ternary;
} Formula;

/* The streams, each moved on to the row at hand. They go by value, to stay in registers. */
typedef struct {
    Stream a, b, c;
} StreamRow;

ALWAYS_INLINE Stream next_row(Stream in) {
    in.data = (const Real *)in.data + in.row_step;
    return in;
}

/* count <= WIDTH elements of an operand, from a column on. */
ALWAYS_INLINE Vec fetch(Stream in, size_t column, size_t count) {
    const Real *x = in.data;
    if (in.repeats)
        return vec_broadcast(real_load(x));
    return count == WIDTH ? vec_load(x + column) : vec_load_padded(x + column, count);
}

ALWAYS_INLINE Vec evaluate(Formula f, Vec a, Vec b, Vec c) {
    if (f.operands == 1)
        return f.unary(a);
    return f.operands == 2 ? f.binary(a, b) : f.ternary(a, b, c);
}

ALWAYS_INLINE Vec apply(Formula f, StreamRow row, size_t column, size_t count) {
    return evaluate(f, fetch(row.a, column, count), fetch(row.b, column, count),
                    fetch(row.c, column, count));
}

/* Addresses an operand's batches without a branch. For a broadcast operand the mask is 0, so every
 * column reads the same batch. */
typedef struct {
    const Real *start;
    size_t column_mask;
} Batches;

ALWAYS_INLINE Batches batches_of(Stream in, VecBatch *room) {
    if (!in.repeats)
        return (Batches){.start = in.data, .column_mask = SIZE_MAX};
    *room = batch_of(vec_broadcast(real_load(in.data)));
    return (Batches){.start = (const Real *)room, .column_mask = 0};
}

ALWAYS_INLINE Vec batch_fetch(Batches in, size_t column, int i) {
    return vec_load(in.start + (column & in.column_mask) + i * WIDTH);
}

/* Returns how many columns it did. */
ALWAYS_INLINE size_t map_batches(Real *out, StreamRow row, size_t columns, Formula f) {
    VecBatch room[3];
    Batches a = batches_of(row.a, &room[0]);
    Batches b = f.operands > 1 ? batches_of(row.b, &room[1]) : a;
    Batches c = f.operands > 2 ? batches_of(row.c, &room[2]) : a;
    size_t column = 0;
    for (; column + BATCH * WIDTH <= columns; column += BATCH * WIDTH) {
        VecBatch y;
        EACH(i) {
            y.v[i] = evaluate(f, batch_fetch(a, column, i), batch_fetch(b, column, i),
                              batch_fetch(c, column, i));
        }
        EACH(i) vec_store(out + column + i * WIDTH, y.v[i]);
    }
    return column;
}

/* A row with fewer elements does not repay the setting up of batches. */
enum { BRIEF_RUN = 2 * BATCH * WIDTH };

/* The last vector ends with the row and may overlap the one before. It is computed first, since out
 * may alias an operand. */
ALWAYS_INLINE void map_row(Real *out, StreamRow row, size_t columns, Formula f, bool batched) {
    if (columns < WIDTH) {
        vec_store_part(out, apply(f, row, 0, columns), columns);
        return;
    }
    size_t column = 0, last_column = columns - WIDTH;
    Vec last = apply(f, row, last_column, WIDTH);
    if (batched && columns >= BRIEF_RUN)
        column = map_batches(out, row, columns, f);
    for (; column < last_column; column += WIDTH)
        vec_store(out + column, apply(f, row, column, WIDTH));
    vec_store(out + last_column, last);
}

ALWAYS_INLINE void map_rows(Real *out, const Stream *in, size_t rows, size_t columns, Formula f,
                            bool batched) {
    if (rows == 0 || columns == 0)
        return;
    StreamRow row = {.a = in[0], .b = in[f.operands > 1], .c = in[f.operands - 1]};
    while (true) {
        map_row(out, row, columns, f, batched);
        if (--rows == 0)
            return;
        out += columns;
        row = (StreamRow){.a = next_row(row.a), .b = next_row(row.b), .c = next_row(row.c)};
    }
}

ALWAYS_INLINE void inline_unary(void *out, const Stream *in, size_t rows, size_t columns,
                                UnaryFormula *f) {
    map_rows(out, in, rows, columns, (Formula){.operands = 1, .unary = f}, BATCH > 1);
}

ALWAYS_INLINE void inline_binary(void *out, const Stream *in, size_t rows, size_t columns,
                                 BinaryFormula *f) {
    map_rows(out, in, rows, columns, (Formula){.operands = 2, .binary = f}, BATCH > 1);
}

ALWAYS_INLINE void inline_ternary(void *out, const Stream *in, size_t rows, size_t columns,
                                  TernaryFormula *f) {
    map_rows(out, in, rows, columns, (Formula){.operands = 3, .ternary = f}, BATCH > 1);
}

static inline Stream from_column(Stream in, size_t column) {
    in.data = (const Real *)in.data + (in.repeats ? 0 : column);
    return in;
}

/* Whether the rows of an operand join into one run. */
ALWAYS_INLINE bool is_one_run(const Stream *in, size_t rows, size_t columns) {
    return !in->repeats && (rows == 1 || in->row_step == columns);
}

static NO_INLINE void call_on_run(Real *out, const Real *x, size_t count, UnaryFormula *f) {
    for (; count >= WIDTH; count -= WIDTH, x += WIDTH, out += WIDTH)
        vec_store(out, f(vec_load(x)));
    if (count > 0)
        vec_store_part(out, f(vec_load_padded(x, count)), count);
}

static NO_INLINE void call_on_rows(void *out, const Stream *in, size_t rows, size_t columns,
                                   UnaryFormula *f) {
    map_rows(out, in, rows, columns, (Formula){.operands = 1, .unary = f}, false);
}

ALWAYS_INLINE void call_unary(void *out, const Stream *in, size_t rows, size_t columns,
                              UnaryFormula *f) {
    if (is_one_run(in, rows, columns))
        call_on_run(out, in->data, rows * columns, f);
    else
        call_on_rows(out, in, rows, columns, f);
}

static NO_INLINE void call_binary(void *out, const Stream *in, size_t rows, size_t columns,
                                  BinaryFormula *f) {
    map_rows(out, in, rows, columns, (Formula){.operands = 2, .binary = f}, false);
}

static NO_INLINE void call_ternary(void *out, const Stream *in, size_t rows, size_t columns,
                                   TernaryFormula *f) {
    map_rows(out, in, rows, columns, (Formula){.operands = 3, .ternary = f}, false);
}

/* Computes whole batches until one holds an unusual argument. Returns how many elements it did. */
ALWAYS_INLINE size_t usual_batches(Real *out, const Real *x, size_t count, LaneTest *is_unusual,
                                   BatchFormula *usual) {
    size_t done = 0;
    for (; done + BATCH * WIDTH <= count; done += BATCH * WIDTH) {
        VecBatch batch;
        Mask unusual = {0};
        EACH(i) batch.v[i] = vec_load(x + done + i * WIDTH);
        EACH(i) unusual |= is_unusual(batch.v[i]);
        if (UNLIKELY(mask_any(unusual)))
            break;
        batch = usual(batch);
        EACH(i) vec_store(out + done + i * WIDTH, batch.v[i]);
    }
    return done;
}

/* `usual` must give the bits of `general` wherever is_unusual is false. */
ALWAYS_INLINE void batch_unary(Real *out, const Stream *in, size_t rows, size_t columns,
                               UnaryFormula *general, LaneTest *is_unusual, BatchFormula *usual) {
    if (rows * columns < BATCH * WIDTH || !is_one_run(in, rows, columns)) {
        call_unary(out, in, rows, columns, general);
        return;
    }
    const Real *x = in->data;
    for (size_t done = 0, count = rows * columns; done < count;) {
        done += usual_batches(out + done, x + done, count - done, is_unusual, usual);
        size_t others = min_size(count - done, BATCH * WIDTH);
        call_on_run(out + done, x + done, others, general);
        done += others;
    }
}

#endif
