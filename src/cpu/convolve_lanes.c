/* convolve_lanes.c: grouped and depthwise convolution, with a group in each vector lane.
 *
 * A bundle is as many groups as a vector has lanes. A thread transposes one image of one bundle
 * into its workspace, where each element is a vector (the channels-last blocked layout). There it
 * runs the implicit GEMM of convolve_job.h in all lanes at once, and transposes the result back. */
#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "cpu/convolve_job.h"
#include "kernel/kernel.h"

/* The windows that are taken at once, so that their pixels stay in L1. */
enum { BAND = 144 };

typedef struct LaneJob LaneJob;

/* One thread's copies. Idle lanes hold anything, and are never copied back. */
typedef struct {
    const LaneJob *lanes;
    void *x, *y, *w;      /* [channels, padded plane], [filters, windows] and [filters, taps] */
    size_t bundle, image; /* whose operands are here, or SIZE_MAX */
    Range groups;         /* of that bundle */
} Workspace;

/* A bundle's share of the work is cut into parts: images, or blocks of windows. */
typedef void PartFn(Workspace *room, size_t part);

struct LaneJob {
    const ConvolveJob *job;
    const void *x, *y, *w; /* the operands; the one that is wanted is NULL */
    void *out;
    void *totals; /* of the weights, for each block of windows but the first */

    PartFn *run_part;
    size_t parts, pieces;
    void *workspaces;

    /* Sizes and offsets within a workspace, in reals. */
    size_t width, plane, x_size, y_size, w_size;
    const size_t *in_order, *window_in_x, *tap_in_x, *channel_in_x;
    const size_t *filter_in_y, *filter_in_w, *channel_in_w;
};

/* Moving between the arrays and the lanes. `step` is from one group to the next in the array. */

static void into_lanes(const Workspace *room, void *lanes, const void *array, size_t step,
                       size_t count) {
    room->lanes->job->product->transpose(lanes, room->lanes->width, array, step, room->groups.count,
                                         count);
}

static void out_of_lanes(const Workspace *room, void *array, size_t step, const void *lanes,
                         size_t count) {
    room->lanes->job->product->transpose(array, step, lanes, room->lanes->width, count,
                                         room->groups.count);
}

/* Where a row of pixels starts, inside the padding. */
static void *row_in_lanes(const Workspace *room, size_t channel, size_t row) {
    const ConvolveJob *job = room->lanes->job;
    size_t pixel = (job->size.pad_height + row) * job->width + job->size.pad_width;
    return real_in(job, room->x, channel * room->lanes->plane + pixel * room->lanes->width);
}

static void *row_in_array(const Workspace *room, const void *x, size_t channel, size_t row) {
    const ConvolveJob *job = room->lanes->job;
    return real_in(job, group_in_x(job, x, room->groups.begin),
                   room->image * job->x_step +
                       (channel * job->size.height + row) * job->size.width);
}

static void *outputs_in_array(const Workspace *room, const void *y) {
    const ConvolveJob *job = room->lanes->job;
    return real_in(job, group_in_y(job, y, room->groups.begin), room->image * job->y_step);
}

static void load_bundle(Workspace *room, size_t bundle) {
    const LaneJob *lanes = room->lanes;
    const ConvolveJob *job = lanes->job;
    if (room->bundle == bundle)
        return;
    room->bundle = bundle;
    room->image = SIZE_MAX;
    room->groups = range_from(bundle * lanes->width, lanes->width, job->size.groups);
    size_t count = job->size.filters * job->taps;
    if (lanes->w)
        into_lanes(room, room->w, group_in_w(job, lanes->w, room->groups.begin), count, count);
}

static void load_image(Workspace *room, size_t image) {
    const LaneJob *lanes = room->lanes;
    const Convolution *size = &lanes->job->size;
    if (room->image == image)
        return;
    room->image = image;
    for (size_t c = 0; lanes->x && c < size->channels; c++)
        for (size_t row = 0; row < size->height; row++)
            into_lanes(room, row_in_lanes(room, c, row), row_in_array(room, lanes->x, c, row),
                       size->channels * size->height * size->width, size->width);
    size_t count = size->filters * lanes->job->image_windows;
    if (lanes->y)
        into_lanes(room, room->y, outputs_in_array(room, lanes->y), count, count);
}

/* The three results. */

static LaneMatrix matrix_of(void *data, const size_t *row_at, const size_t *column_at) {
    return (LaneMatrix){.data = data, .row_at = row_at, .column_at = column_at};
}

static void multiply_band(const Workspace *room, Range windows, Range taps) {
    const LaneJob *lanes = room->lanes;
    lanes->job->product->multiply_lanes(&(LaneProduct){
        .c = matrix_of(room->y, lanes->in_order + windows.begin, lanes->filter_in_y),
        .a = matrix_of(room->x, lanes->window_in_x + windows.begin, lanes->tap_in_x + taps.begin),
        .b = matrix_of(room->w, lanes->in_order + taps.begin, lanes->filter_in_w),
        .rows = windows.count,
        .columns = lanes->job->size.filters,
        .depth = taps.count,
        .chain = taps.begin > 0 ? CHAIN_ADDED : CHAIN_STORED});
}

static void output_of_image(Workspace *room, size_t image) {
    const ConvolveJob *job = room->lanes->job;
    load_image(room, image);
    for (size_t window = 0; window < job->image_windows; window += BAND)
        for (size_t tap = 0; tap < job->taps; tap += SUM_BLOCK)
            multiply_band(room, range_from(window, BAND, job->image_windows),
                          range_from(tap, SUM_BLOCK, job->taps));
    size_t count = job->size.filters * job->image_windows;
    out_of_lanes(room, outputs_in_array(room, room->lanes->out), count, room->y, count);
}

/* Takes the taps from last to first, so that each pixel adds its windows in ascending order. */
static void spread_band(const Workspace *room, Range windows) {
    const LaneJob *lanes = room->lanes;
    const ConvolveJob *job = lanes->job;
    for (size_t tap = job->size.kernel_height * job->size.kernel_width; tap-- > 0;)
        job->product->multiply_lanes(&(LaneProduct){
            .c = matrix_of(real_in(job, room->x, lanes->tap_in_x[tap]),
                           lanes->window_in_x + windows.begin, lanes->channel_in_x),
            .a = matrix_of(room->y, lanes->in_order + windows.begin, lanes->filter_in_y),
            .b = matrix_of(real_in(job, room->w, lanes->in_order[tap]), lanes->filter_in_w,
                           lanes->channel_in_w),
            .rows = windows.count,
            .columns = job->size.channels,
            .depth = job->size.filters,
            .chain = CHAIN_ADDED});
}

static void input_of_image(Workspace *room, size_t image) {
    const ConvolveJob *job = room->lanes->job;
    const Convolution *size = &job->size;
    load_image(room, image);
    memset(room->x, 0, bytes_of(job, room->lanes->x_size));
    for (size_t window = 0; window < job->image_windows; window += BAND)
        spread_band(room, range_from(window, BAND, job->image_windows));
    for (size_t c = 0; c < size->channels; c++)
        for (size_t row = 0; row < size->height; row++)
            out_of_lanes(room, row_in_array(room, room->lanes->out, c, row),
                         size->channels * size->height * size->width, row_in_lanes(room, c, row),
                         size->width);
}

static void correlate_band(const Workspace *room, Range windows, LaneChain chain) {
    const LaneJob *lanes = room->lanes;
    lanes->job->product->multiply_lanes(
        &(LaneProduct){.c = matrix_of(room->w, lanes->in_order, lanes->filter_in_w),
                       .a = matrix_of(room->x, lanes->tap_in_x, lanes->window_in_x + windows.begin),
                       .b = matrix_of(room->y, lanes->in_order + windows.begin, lanes->filter_in_y),
                       .rows = lanes->job->taps,
                       .columns = lanes->job->size.filters,
                       .depth = windows.count,
                       .chain = chain});
}

static void weights_of_block(Workspace *room, size_t block) {
    const LaneJob *lanes = room->lanes;
    const ConvolveJob *job = lanes->job;
    size_t first = block * SUM_BLOCK, end = min_size(first + SUM_BLOCK, job->windows);
    for (size_t window = first, run; window < end; window += run) {
        run = min_size(windows_in_image(job, window, end), BAND);
        load_image(room, window / job->image_windows);
        correlate_band(room, (Range){.begin = window % job->image_windows, .count = run},
                       window > first ? CHAIN_RESUMED : CHAIN_STORED);
    }
    size_t count = job->size.filters * job->taps;
    void *w = block ? group_in_w(job, lanes->totals, (block - 1) * job->size.groups) : lanes->out;
    out_of_lanes(room, group_in_w(job, w, room->groups.begin), count, room->w, count);
}

/* Sharing the work. */

static size_t workspace_size(const LaneJob *lanes) {
    return lanes->x_size + lanes->y_size + lanes->w_size;
}

static size_t bundles_of(const LaneJob *lanes) {
    return ceil_div(lanes->job->size.groups, lanes->width);
}

static void run_piece(void *data, size_t piece) {
    const LaneJob *lanes = data;
    const ConvolveJob *job = lanes->job;
    Workspace room = {.lanes = lanes, .bundle = SIZE_MAX};
    room.x = real_in(job, lanes->workspaces, piece * workspace_size(lanes));
    room.y = real_in(job, room.x, lanes->x_size);
    room.w = real_in(job, room.y, lanes->y_size);
    memset(room.x, 0, bytes_of(job, workspace_size(lanes)));
    Range share = even_cut(piece, lanes->pieces, bundles_of(lanes) * lanes->parts, 1);
    for (size_t i = share.begin; i < share.begin + share.count; i++) {
        load_bundle(&room, i / lanes->parts);
        lanes->run_part(&room, i % lanes->parts);
    }
}

/* The offsets of a grid's points, in row-major order. */
static const size_t *grid_offsets(size_t rows, size_t row_step, size_t columns, size_t step) {
    size_t *offsets = scratch(rows * columns, sizeof *offsets);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            offsets[i * columns + j] = i * row_step + j * step;
    return offsets;
}

static const size_t *multiples(size_t count, size_t step) {
    return grid_offsets(1, 0, count, step);
}

static void lay_out_workspace(LaneJob *lanes) {
    const ConvolveJob *job = lanes->job;
    const Convolution *size = &job->size;
    size_t width = lanes->width = job->product->vector_width;
    /* A spare vector keeps the planes from lying a power of two apart, in the same cache sets. */
    lanes->plane = memory_bytes(memory_bytes(job->height, job->width) + 1, width);
    lanes->x_size = memory_bytes(size->channels, lanes->plane);
    lanes->y_size = size->filters * job->image_windows * width;
    lanes->w_size = size->filters * job->taps * width;

    lanes->in_order = multiples(max_size(job->image_windows, job->taps), width);
    lanes->window_in_x = grid_offsets(size->out_height, size->stride * job->width * width,
                                      size->out_width, size->stride * width);
    lanes->tap_in_x = convolve_tap_table(job, lanes->plane, width);
    lanes->channel_in_x = multiples(size->channels, lanes->plane);
    lanes->filter_in_y = multiples(size->filters, job->image_windows * width);
    lanes->filter_in_w = multiples(size->filters, job->taps * width);
    lanes->channel_in_w =
        multiples(size->channels, size->kernel_height * size->kernel_width * width);
}

static void run_in_lanes(LaneJob *lanes) {
    const ConvolveJob *job = lanes->job;
    Mark mark = temporaries_mark();
    lay_out_workspace(lanes);
    size_t bundles = bundles_of(lanes);
    size_t work =
        product_work(job->real, job->windows, job->size.filters, job->taps) * job->size.groups;
    lanes->pieces = worthwhile_pieces(work, min_size(pool_threads(), bundles * lanes->parts));
    char *room = scratch(workspace_size(lanes) + CACHE_LINE, bytes_of(job, lanes->pieces));
    lanes->workspaces = room + -(uintptr_t)room % CACHE_LINE;
    pool_run(run_piece, lanes, lanes->pieces);
    temporaries_cut(mark);
}

void output_in_lanes(const ConvolveJob *job, void *y, const void *x, const void *w) {
    run_in_lanes(&(LaneJob){.job = job,
                            .out = y,
                            .x = x,
                            .w = w,
                            .run_part = output_of_image,
                            .parts = job->size.batch});
}

void input_in_lanes(const ConvolveJob *job, void *x, const void *y, const void *w) {
    run_in_lanes(&(LaneJob){.job = job,
                            .out = x,
                            .y = y,
                            .w = w,
                            .run_part = input_of_image,
                            .parts = job->size.batch});
}

void weights_in_lanes(const ConvolveJob *job, void *w, const void *y, const void *x) {
    size_t blocks = ceil_div(job->windows, SUM_BLOCK);
    size_t length = job->size.groups * job->size.filters * job->taps;
    Mark mark = temporaries_mark();
    void *totals = scratch(blocks - 1, bytes_of(job, length));
    run_in_lanes(&(LaneJob){.job = job,
                            .out = w,
                            .totals = totals,
                            .x = x,
                            .y = y,
                            .run_part = weights_of_block,
                            .parts = blocks});
    add_totals(job->real, w, totals, blocks - 1, length);
    temporaries_cut(mark);
}
