/* convolve_output.c: the forward convolution, as implicit GEMM. The paths, and what picks them:
 *
 *   product  windows of one pixel: each image is a matrix, and y = w @ x
 *   sweep    too few filters to fill the lanes, and a stride of 1: the lanes run along the image
 *   tiles    all else: transpose(y) = patches @ transpose(w), with the lanes across the filters */
#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "cpu/convolve_job.h"
#include "kernel/kernel.h"

enum {
    WINDOWS = 16 * TILE_ROWS, /* the most in one piece of pool work */
    FILTERS = 192,            /* likewise; a multiple of every panel width */
    SWEPT_PIXELS = 512,
};

typedef struct {
    ConvolveJob job;
    void *y;
    const void *w;
    void *panels; /* of transpose(w) */
    size_t window_cuts, filter_cuts;
    size_t band; /* the rows of windows that are swept at once */
} ConvolveOutput;

/* Tiles. */

static void pack_filters(void *data, size_t begin, size_t end) {
    const ConvolveOutput *output = data;
    const ConvolveJob *job = &output->job;
    size_t width = job->product->panel_width, step = packed_step(job->product, job->taps);
    Range filters = range_from(begin * width, (end - begin) * width, job->size.filters);
    job->product->pack_columns(real_in(job, output->panels, begin * step), step,
                               real_in(job, output->w, filters.begin * job->taps), job->taps,
                               job->taps, filters.count);
}

/* Multiplies over these taps, blocked for L2, into a tile [windows, filters] that starts from
 * +0. */
static void multiply_taps(const ConvolveOutput *output, MatrixC tile, const size_t *window_at,
                          size_t first_filter, Range taps) {
    const ConvolveJob *job = &output->job;
    size_t width = job->product->panel_width, step = packed_step(job->product, job->taps);
    size_t depth = even_length(taps.count, depth_to_fill(job, tile.columns), 8);
    for (size_t done = 0; done < taps.count; done += depth) {
        size_t tap = taps.begin + done;
        tile.depth = min_size(depth, taps.count - done);
        tile.resume = done > 0;
        void *panels = real_in(job, output->panels, first_filter / width * step + tap * width);
        job->product->multiply(
            &tile,
            &(MatrixA){.data = job->padded, .row_at = window_at, .depth_at = job->tap_at + tap},
            &(PackedB){.data = panels, .depth_step = width, .panel_step = step, .padded = true});
    }
}

static void multiply_tile(void *data, size_t piece) {
    const ConvolveOutput *output = data;
    const ConvolveJob *job = &output->job;
    Range windows = even_cut(piece % output->window_cuts, output->window_cuts, job->windows, 1);
    Range filters = even_cut(piece / output->window_cuts, output->filter_cuts, job->size.filters,
                             job->product->panel_width);
    size_t window_at[WINDOWS], count = windows.count * filters.count;
    convolve_find_windows(job, window_at, windows);

    STACK_ROOM(sum, bytes_of(job, count));
    STACK_ROOM(total, job->taps > SUM_BLOCK ? bytes_of(job, count) : 0);
    for (size_t tap = 0; tap < job->taps; tap += SUM_BLOCK) {
        MatrixC tile = {.data = tap ? total : sum,
                        .row_step = filters.count,
                        .rows = windows.count,
                        .columns = filters.count};
        multiply_taps(output, tile, window_at, filters.begin,
                      range_from(tap, SUM_BLOCK, job->taps));
        if (tap > 0)
            job->product->add_rows(sum, 0, 1, total, 0, 1, count);
    }

    size_t end = windows.begin + windows.count;
    for (size_t window = windows.begin, run; window < end; window += run) {
        run = windows_in_image(job, window, end);
        job->product->transpose(real_in(job, output->y, output_index(job, window, filters.begin)),
                                job->image_windows,
                                real_in(job, sum, (window - windows.begin) * filters.count),
                                filters.count, run, filters.count);
    }
}

static void output_by_tiles(ConvolveOutput *output) {
    const ConvolveJob *job = &output->job;
    size_t width = job->product->panel_width, panels = ceil_div(job->size.filters, width);
    output->panels = scratch(panels, bytes_of(job, packed_step(job->product, job->taps)));
    pool_for(pack_filters, output, panels, width * job->taps);

    /* The windows are shared among the threads, unless there are only a few for each. */
    size_t cuts = ceil_div(job->windows, WINDOWS);
    size_t sharers = min_size(job->threads, ceil_div(job->windows, 2 * TILE_ROWS));
    output->window_cuts = round_up(cuts, sharers);
    output->filter_cuts =
        max_size(ceil_div(job->size.filters, FILTERS), min_size(job->threads / sharers, panels));
    convolve_run(job, multiply_tile, output, output->window_cuts * output->filter_cuts);
}

/* The sweep. */

static bool suits_sweep(const ConvolveJob *job) {
    const Convolution *size = &job->size;
    return size->filters <= min_size(job->product->vector_width, SWEEP_ROWS) && size->stride == 1 &&
           job->taps <= SUM_BLOCK && 2 * size->out_width > job->width &&
           job->image_windows >= 4 * job->product->vector_width;
}

/* Sweeps a band of several rows as one long row, and drops the sums whose windows straddle two
 * rows. */
static void sweep_band(void *data, size_t piece) {
    const ConvolveOutput *output = data;
    const ConvolveJob *job = &output->job;
    const Convolution *size = &job->size;
    size_t bands = ceil_div(size->out_height, output->band), corner;
    Range rows = range_from(piece % bands * output->band, output->band, size->out_height);
    size_t window = piece / bands * job->image_windows + rows.begin * size->out_width;
    convolve_find_windows(job, &corner, (Range){.begin = window, .count = 1});

    void *y = real_in(job, output->y, output_index(job, window, 0));
    _Alignas(CACHE_LINE) double room[SWEEP_ROWS * (SWEPT_PIXELS + 16)];
    size_t length = (rows.count - 1) * job->width + size->out_width;
    MatrixC sums = {.data = y,
                    .row_step = job->image_windows,
                    .rows = size->filters,
                    .columns = length,
                    .depth = job->taps};
    if (rows.count > 1) {
        sums.data = room;
        sums.row_step = SWEPT_PIXELS + 16;
    }
    job->product->sweep(
        &sums, &(MatrixA){.data = output->w, .row_step = job->taps, .depth_step = 1},
        &(UnpackedB){
            .data = real_in(job, job->padded, corner), .dtype = job->real, .row_at = job->tap_at});
    for (size_t filter = 0; filter < size->filters && rows.count > 1; filter++)
        for (size_t i = 0; i < rows.count; i++)
            memcpy(real_in(job, y, filter * job->image_windows + i * size->out_width),
                   real_in(job, room, filter * sums.row_step + i * job->width),
                   bytes_of(job, size->out_width));
}

static void output_by_sweep(ConvolveOutput *output) {
    const ConvolveJob *job = &output->job;
    size_t height = job->size.out_height;
    output->band = even_length(height, max_size(SWEPT_PIXELS / job->width, 1), 1);
    convolve_run(job, sweep_band, output, job->size.batch * ceil_div(height, output->band));
}

static bool is_product(const ConvolveJob *job) {
    return job->taps == job->size.channels && job->size.stride == 1 && job->size.pad_height == 0 &&
           job->size.pad_width == 0 && job->image_windows == job->height * job->width &&
           job->size.groups == 1 && job->image_windows >= 2 * job->product->panel_width;
}

void output_of_group(const ConvolveJob *whole, void *y, const void *x, const void *w) {
    ConvolveOutput output = {.job = *whole, .y = y, .w = w};
    ConvolveJob *job = &output.job;
    const Convolution *size = &job->size;
    DType real = job->real;
    if (is_product(job)) {
        size_t area = job->image_windows;
        gemm(real, y, (Matrix){.data = w, .dtype = real, .row_step = job->taps, .column_step = 1},
             (Matrix){.data = x,
                      .dtype = real,
                      .row_step = area,
                      .column_step = 1,
                      .batch_step = job->taps * area},
             (ProductSize){.batch = size->batch, .m = size->filters, .n = area, .k = job->taps});
        return;
    }
    Mark mark = temporaries_mark();
    convolve_read_image(job, x);
    if (suits_sweep(job))
        output_by_sweep(&output);
    else
        output_by_tiles(&output);
    temporaries_cut(mark);
}
