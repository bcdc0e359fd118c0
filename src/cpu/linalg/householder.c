#include "cpu/linalg/householder.h"

#include <float.h>
#include <math.h>

#include "cpu/linalg/direct.h"
#include "kernel/kernel.h"

typedef struct {
    Reflections reflections;
    size_t width;   /* of a block */
    Block gram;     /* each block's G, in the rows of its reflections */
    Block products; /* room for V' times what is reflected */
} Reflecting;

static size_t block_width(size_t count) {
    return count <= 8 * PANEL ? PANEL : 4 * PANEL;
}

size_t reflections_workspace(DType real, size_t count) {
    return 2 * room_bytes(count * block_width(count), dtype_size(real));
}

static Reflecting reflecting_new(Reflections reflections, MatrixRoom *workspace) {
    size_t count = reflections.vectors.columns, width = block_width(count);
    Reflecting job = {.reflections = reflections, .width = width};
    job.gram = room_block(workspace, reflections.vectors.real, count, width);
    job.products = room_block(workspace, reflections.vectors.real, width, count);
    return job;
}

static Block vectors_of(const Reflecting *job, Range run) {
    Block all = job->reflections.vectors;
    return block_part(all, run.begin, run.begin, all.rows - run.begin, run.count);
}

static Block gram_of(const Reflecting *job, Range run) {
    return block_part(job->gram, run.begin, 0, run.count, run.count);
}

static void find_gram(const Reflecting *job, Range run) {
    Block v = vectors_of(job, run), gram = gram_of(job, run);
    Block divisors = block_packed(job->reflections.divisors, v.real, 1, run.begin + run.count);
    block_multiply(
        &(BlockProduct){.a = v, .b = v, .c = gram, .transposes_a = true, .assigns = true});
    for (size_t j = 0; j < run.count; j++)
        block_set(gram, j, j, block_get(divisors, 0, run.begin + j));
}

/* Applying a block */

typedef struct {
    Block v, c, products;
    Triangle gram;
    size_t pieces;
} BlockReflection;

static void reflect_columns(void *data, size_t piece) {
    const BlockReflection *job = data;
    Range columns = even_cut(piece, job->pieces, job->c.columns, 2 * PANEL);
    Block c = block_part(job->c, 0, columns.begin, job->c.rows, columns.count);
    Block w =
        block_packed(element_address(job->products.data, c.real, columns.begin * job->v.columns),
                     c.real, job->v.columns, columns.count);
    block_multiply(
        &(BlockProduct){.a = job->v, .b = c, .c = w, .transposes_a = true, .assigns = true});
    triangle_solve(job->gram, w);
    block_multiply(&(BlockProduct){.a = job->v, .b = w, .c = c});
}

/* c has the rows from run.begin on. With `in_order`, the run's first reflection acts first. */
static void apply_run(const Reflecting *job, Range run, Block c, bool in_order) {
    BlockReflection shared = {
        .v = vectors_of(job, run),
        .c = c,
        .products = job->products,
        .gram = {.block = gram_of(job, run), .is_lower = in_order, .is_transposed = in_order}};
    size_t sharers = block_sharers(2 * c.rows * c.columns * run.count);
    shared.pieces = min_size(sharers, ceil_div(c.columns, 2 * PANEL));
    pool_run(reflect_columns, &shared, shared.pieces);
}

/* From the last block back, so that each leaves the rows and columns before it alone. */
static void multiply_out(const Reflecting *job, Block q) {
    block_identity(q);
    for (size_t block = ceil_div(q.columns, job->width); block-- > 0;) {
        Range run = range_from(block * job->width, job->width, q.columns);
        apply_run(job, run, block_from(q, run.begin, run.begin), false);
    }
}

void reflections_multiply_out(Block q, Reflections reflections, MatrixRoom workspace) {
    Reflecting job = reflecting_new(reflections, &workspace);
    for (size_t first = 0; first < q.columns; first += job.width)
        find_gram(&job, range_from(first, job.width, q.columns));
    multiply_out(&job, q);
}

/* QR */

size_t qr_workspace(DType real, size_t rows, size_t columns) {
    size_t size = dtype_size(real);
    return room_bytes(rows * columns, size) + 2 * room_bytes(columns, size) +
           room_bytes(rows, size) + room_bytes(rows * PANEL, size) +
           reflections_workspace(real, columns);
}

/* Finds for each column a power of two that brings it to a moderate size, so that no square
 * overflows or vanishes. That changes no digit. Says whether any is not 1. */
static bool find_scales(Block scales, Block a) {
    int limit = (a.real == F64 ? DBL_MAX_EXP : FLT_MAX_EXP) - 2;
    bool is_needed = false;
    factor_kernels_for(a.real)->column_peaks(scales.data, &a);
    for (size_t j = 0; j < a.columns; j++) {
        double peak = block_get(scales, 0, j);
        bool is_extreme = (peak > 0 && peak < 0x1p-10) || (peak > 0x1p20 && isfinite(peak));
        block_set(scales, 0, j,
                  is_extreme ? ldexp(1, (int)fmax(-limit, fmin(-ilogb(peak), limit))) : 1);
        is_needed |= is_extreme;
    }
    return is_needed;
}

/* Both blocks are packed. */
static void scale_columns(Block out, Block x, MapKind how, Block scales) {
    Stream in[] = {{.data = x.data, .row_step = x.step}, {.data = scales.data}};
    kernels_for(x.real)->map[how](out.data, in, x.rows, x.columns);
}

/* Moves the panel's part of R out of the matrix, which leaves its vectors in full. */
static void take_out_r(Block r, Block a, Range panel) {
    Block above = block_part(a, 0, panel.begin, panel.begin, panel.count);
    block_copy(block_part(r, 0, panel.begin, panel.begin, panel.count), above);
    block_clear(above);
    for (size_t j = panel.begin; j < panel.begin + panel.count; j++)
        for (size_t i = panel.begin; i <= j; i++) {
            block_set(r, i, j, block_get(a, i, j));
            block_set(a, i, j, i == j);
        }
}

typedef struct {
    Reflecting reflecting;
    Block r;
    void *column, *panel; /* room for each */
} Factoring;

/* The kernel makes many passes over the panel, so it gets a copy whose rows lie together. */
static void factor_panel(const Factoring *job, Range run) {
    Reflections reflections = job->reflecting.reflections;
    Block panel = vectors_of(&job->reflecting, run), copy = panel;
    if (panel.step > PANEL) {
        copy.data = job->panel;
        copy.step = PANEL;
        block_copy(copy, panel);
    }
    void *divisors = element_address(reflections.divisors, panel.real, run.begin);
    factor_kernels_for(panel.real)->reflect(&copy, divisors, job->column);
    if (panel.step > PANEL)
        block_copy(panel, copy);
    take_out_r(job->r, reflections.vectors, run);
}

/* Factors a run of columns in parts of this width, each of which then reflects the rest. */
static void factor_run(const Factoring *job, Range run, size_t width) {
    Block a = job->reflecting.reflections.vectors;
    size_t end = run.begin + run.count;
    for (size_t first = run.begin; first < end; first += width) {
        Range part = range_from(first, width, end);
        if (width > PANEL)
            factor_run(job, part, PANEL);
        else
            factor_panel(job, part);
        size_t next = first + part.count;
        if (next < end || width == job->reflecting.width)
            find_gram(&job->reflecting, part);
        if (next < end)
            apply_run(&job->reflecting, part,
                      block_part(a, first, next, a.rows - first, end - next), true);
    }
}

void qr_factor(Block q, Block r, Block a, MatrixRoom workspace) {
    size_t size = dtype_size(a.real);
    Reflections reflections = {.vectors = room_block(&workspace, a.real, a.rows, a.columns)};
    reflections.divisors = room_take(&workspace, a.columns, size);
    Block scales = room_block(&workspace, a.real, 1, a.columns);
    Factoring job = {.reflecting = reflecting_new(reflections, &workspace), .r = r};
    job.column = room_take(&workspace, a.rows, size);
    job.panel = room_take(&workspace, a.rows * PANEL, size);

    bool is_scaled = find_scales(scales, a);
    if (is_scaled)
        scale_columns(reflections.vectors, a, MAP_MUL, scales);
    else
        block_copy(reflections.vectors, a);
    block_clear(r);
    factor_run(&job, (Range){.count = a.columns}, job.reflecting.width);
    multiply_out(&job.reflecting, q);
    if (is_scaled)
        scale_columns(r, r, MAP_DIV, scales);
}
