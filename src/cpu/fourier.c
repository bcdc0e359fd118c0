/* Stockham's passes, whose arithmetic follows from the length alone. Two layouts put them on
 * vectors, a strip of lanes at a time, so that a strip stays in the cache through its passes:
 *
 * - short rows are transposed, and each lane is one of them;
 * - a long row is a matrix, as in the four-step FFT. The early passes run down its columns, and the
 *   late ones down those of its transpose. */
#include "cpu/fourier.h"

#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "cpu/range.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

enum {
    LONGEST_SHORT = 128,
    LONGEST_REAL_SHORT = 1024,
    STRIP_BYTES = 16 << 10,  /* of each part, if the least width allows */
    LEAST_STRIP_BYTES = 128, /* across */
    SKEW = 5 * CACHE_LINE,   /* between buffers, so that their rows map to different cache sets */
    LEAST_SHARED = 1 << 13,  /* elements */
};

/* Some of the passes, which run down the columns of a matrix. */
typedef struct {
    const FourierPlan *plan;
    Range passes;
    size_t rows, columns;
    bool is_early;     /* the columns are positions in one sequence, and have their own twiddles */
    size_t width;      /* of a strip */
    SplitRows in, out; /* out is transposed for an early stage, and both are for short rows */
    bool transposes_in, transposes_out;
} Stage;

static SplitRows offset_by(SplitRows rows, DType real, size_t elements) {
    rows.re = element_address(rows.re, real, elements);
    rows.im = rows.im ? element_address(rows.im, real, elements) : NULL;
    return rows;
}

static void transpose_parts(DType real, SplitRows out, SplitRows in, size_t rows, size_t columns) {
    const ProductKernels *kernels = kernels_for(real)->product;
    kernels->transpose(out.re, out.step, in.re, in.step, rows, columns);
    if (in.im)
        kernels->transpose(out.im, out.step, in.im, in.step, rows, columns);
}

static void copy_parts(DType real, SplitRows out, SplitRows in, size_t count) {
    memcpy(out.re, in.re, count * dtype_size(real));
    if (out.im && in.im)
        memcpy(out.im, in.im, count * dtype_size(real));
}

static void clear_parts(DType real, SplitRows out, size_t count) {
    memset(out.re, 0, count * dtype_size(real));
    if (out.im)
        memset(out.im, 0, count * dtype_size(real));
}

/* Where the first pass reads a strip: in place, or for short rows from the buffer. */
static SplitRows strip_input(const Stage *stage, Range strip, SplitRows buffer) {
    DType real = stage->plan->real;
    if (!stage->transposes_in)
        return offset_by(stage->in, real, strip.begin);
    size_t given = stage->in.step;
    if (!stage->in.im)
        buffer.im = NULL;
    transpose_parts(real, buffer, offset_by(stage->in, real, strip.begin * given), strip.count,
                    given);
    clear_parts(real, offset_by(buffer, real, given * strip.count),
                (stage->rows - given) * strip.count);
    return buffer;
}

/* Pass i of the stage, for a strip. Rows that lie end to end and share twiddles are one row. */
static FourierPass pass_for(const Stage *stage, size_t i, size_t stride, Range strip,
                            bool is_packed) {
    FourierPass pass = stage->plan->passes[stage->passes.begin + i];
    pass.stride = stride;
    pass.width = strip.count;
    if (stage->is_early && pass.twiddles.re) {
        pass.parts /= stage->columns;
        pass.twiddle_part_step = stage->columns;
        pass.twiddles = offset_by(pass.twiddles, stage->plan->real, strip.begin);
    } else if (is_packed) {
        pass.width *= stride;
        pass.stride = 1;
    }
    return pass;
}

static size_t strip_room(const Stage *stage) {
    return 4 * (stage->rows * stage->width * dtype_size(stage->plan->real) + SKEW);
}

/* `room` holds two strips. The passes end in the first, since a transpose prefetches past its last
 * row, and that is slow if it reaches an untouched page or the room of another core. */
static void run_strip(const Stage *stage, Range strip, char *room) {
    DType real = stage->plan->real;
    size_t bytes = strip_room(stage) / 4, count = stage->passes.count, stride = 1;
    SplitRows buffers[] = {{.re = room, .im = room + bytes, .step = strip.count},
                           {.re = room + 2 * bytes, .im = room + 3 * bytes, .step = strip.count}};
    SplitRows from = strip_input(stage, strip, buffers[count % 2]);
    SplitRows out =
        offset_by(stage->out, real, strip.begin * (stage->transposes_out ? stage->out.step : 1));
    for (size_t i = 0; i < count; i++) {
        size_t left = count - 1 - i;
        SplitRows to = left == 0 && !stage->transposes_out ? out : buffers[left % 2];
        bool is_packed = from.step == strip.count && to.step == strip.count;
        FourierPass pass = pass_for(stage, i, stride, strip, is_packed);
        SplitRows wide_to = to, wide_from = from;
        if (pass.width > strip.count)
            wide_to.step = wide_from.step = pass.width;
        fourier_kernel_for(real)(&pass, wide_to, wide_from);
        stride *= pass.radix;
        from = to;
    }
    if (stage->transposes_out)
        transpose_parts(real, out, from, out.step, strip.count);
}

static Stage stage_of(const FourierPlan *plan, Range passes, size_t columns) {
    Stage stage = {.plan = plan, .passes = passes, .rows = 1, .columns = columns};
    for (size_t i = passes.begin; i < passes.begin + passes.count; i++)
        stage.rows *= plan->passes[i].radix;
    size_t size = dtype_size(plan->real), least = LEAST_STRIP_BYTES / size;
    stage.width = max_size(
        least, min_size(round_up(columns, least), STRIP_BYTES / size / stage.rows / least * least));
    return stage;
}

static char *aligned_scratch(size_t count, size_t bytes) {
    char *room = scratch(count, bytes + CACHE_LINE);
    return room + -(uintptr_t)room % CACHE_LINE;
}

typedef struct {
    const Stage *stage;
    size_t pieces;
    char *room;
} SharedStage;

static void run_strips(void *data, size_t piece) {
    const SharedStage *job = data;
    const Stage *stage = job->stage;
    Range own = even_cut(piece, job->pieces, stage->columns, stage->width);
    size_t end = own.begin + own.count;
    for (size_t first = own.begin; first < end; first += stage->width)
        run_strip(stage, range_from(first, stage->width, end),
                  job->room + piece * strip_room(stage));
}

static void run_stage(const Stage *stage, size_t pieces, char *room) {
    pieces = min_size(pieces, ceil_div(stage->columns, stage->width));
    pool_run(run_strips, &(SharedStage){.stage = stage, .pieces = pieces, .room = room}, pieces);
}

/* Long rows */

typedef struct {
    Stage early, late;
    SplitRows in, out;
    size_t rows;
    size_t pieces, stage_pieces;   /* that share the rows, and that share each stage of a row */
    size_t part_bytes, room_bytes; /* of one part of a row, and of all that a piece needs */
    char *room;
} LongRows;

static SplitRows take_row(const LongRows *job, char **room) {
    SplitRows row = {.re = *room, .im = *room + job->part_bytes};
    *room += 2 * job->part_bytes;
    return row;
}

/* A row that is padded or cut passes through a copy of full length, which stays in the cache. */
static void run_long_rows(void *data, size_t piece) {
    const LongRows *job = data;
    Stage early = job->early, late = job->late;
    DType real = early.plan->real;
    size_t length = early.plan->length, given = job->in.step, kept = job->out.step;
    char *room = job->room + piece * job->room_bytes;
    early.out = late.in = take_row(job, &room);
    early.out.step = late.in.step = early.rows;
    if (given < length) {
        early.in = take_row(job, &room);
        if (!job->in.im)
            early.in.im = NULL;
        clear_parts(real, offset_by(early.in, real, given), length - given);
    }
    if (kept < length)
        late.out = take_row(job, &room);

    Range own = even_cut(piece, job->pieces, job->rows, 1);
    for (size_t row = own.begin; row < own.begin + own.count; row++) {
        SplitRows in = offset_by(job->in, real, row * given);
        SplitRows out = offset_by(job->out, real, row * kept);
        if (given < length)
            copy_parts(real, early.in, in, given);
        else
            early.in = in;
        if (kept == length)
            late.out = out;
        early.in.step = early.columns;
        late.out.step = late.columns;
        run_stage(&early, job->stage_pieces, room);
        run_stage(&late, job->stage_pieces, room);
        if (kept < length)
            copy_parts(real, out, late.out, kept);
    }
}

/* The count of early passes that makes the matrix most nearly square. */
static size_t early_pass_count(const FourierPlan *plan) {
    size_t count = 1;
    for (size_t rows = plan->passes[0].radix; count + 1 < plan->pass_count; count++) {
        size_t more = rows * plan->passes[count].radix;
        if (rows > plan->length / more)
            break;
        rows = more;
    }
    return count;
}

static void transform_long_rows(const FourierPlan *plan, SplitRows out, SplitRows in, size_t rows,
                                size_t sharers) {
    size_t count = early_pass_count(plan), columns = plan->passes[count - 1].parts;
    LongRows job = {
        .early = stage_of(plan, (Range){.count = count}, columns),
        .late =
            stage_of(plan, range_from(count, MAX_PASSES, plan->pass_count), plan->length / columns),
        .in = in,
        .out = out,
        .rows = rows,
        .pieces = rows >= 2 * sharers ? sharers : 1,
        .part_bytes = round_up(plan->length * dtype_size(plan->real), CACHE_LINE) + SKEW};
    job.early.is_early = job.early.transposes_out = true;
    job.stage_pieces = job.pieces > 1 || plan->length < 4 * LEAST_SHARED ? 1 : sharers;
    size_t whole_rows = 1 + (in.step < plan->length) + (out.step < plan->length);
    job.room_bytes = whole_rows * 2 * job.part_bytes +
                     job.stage_pieces * max_size(strip_room(&job.early), strip_room(&job.late));
    job.room = aligned_scratch(job.pieces, job.room_bytes);
    pool_run(run_long_rows, &job, job.pieces);
}

/* Real rows have only one part to transpose, so longer ones repay it, if they fill the strips. */
static bool are_short_rows(const FourierPlan *plan, SplitRows in, size_t rows, size_t sharers) {
    bool are_many = rows * dtype_size(plan->real) >= 2 * sharers * LEAST_STRIP_BYTES;
    return plan->length <= (!in.im && are_many ? LONGEST_REAL_SHORT : LONGEST_SHORT);
}

void fourier_transform(const FourierPlan *plan, SplitRows out, SplitRows in, size_t rows) {
    size_t sharers = min_size(pool_threads(), rows * plan->length / LEAST_SHARED + 1);
    if (!are_short_rows(plan, in, rows, sharers)) {
        transform_long_rows(plan, out, in, rows, sharers);
        return;
    }
    Stage stage = stage_of(plan, (Range){.count = plan->pass_count}, rows);
    stage.in = in;
    stage.out = out;
    stage.transposes_in = stage.transposes_out = true;
    run_stage(&stage, sharers, aligned_scratch(sharers, strip_room(&stage)));
}
