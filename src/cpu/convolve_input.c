/* convolve_input.c: the derivative in the input, as GEMM followed by col2im.
 *
 * It computes transpose(w) @ y one tile at a time, and adds each element to the pixel under that
 * tap of that window. Threads take different images or channels, so no two add to one pixel. */
#include <string.h>

#include "base/object.h"
#include "cpu/convolve_job.h"
#include "cpu/transpose.h"

/* The largest tile. */
enum { WINDOWS = 288, TAPS = 48, FILTERS = 2048 };

typedef struct {
    ConvolveJob job;
    void *x;
    const void *y;
    void *w; /* transposed */

    /* For each row or column of the kernel, the windows in which it lies inside the image and not
     * on the padding. */
    const Range *rows_inside, *columns_inside;

    size_t images, rows, columns; /* of windows in a tile */
    size_t channel_cuts;
} InputGradient;

/* Consecutive windows: several whole images, several whole rows of one, or part of a row. */
typedef struct {
    Range images, rows, columns;
    size_t first, count;
} WindowTile;

static const Range *windows_inside(const Convolution *size, size_t taps, size_t pixels,
                                   size_t pad) {
    Range *inside = scratch(taps, sizeof *inside);
    for (size_t tap = 0; tap < taps; tap++) {
        size_t offset = tap * size->dilation;
        size_t begin = ceil_div(pad - min_size(offset, pad), size->stride);
        size_t end = ceil_div(pad + pixels - min_size(offset, pad + pixels), size->stride);
        inside[tap] = (Range){.begin = begin, .count = end - begin};
    }
    return inside;
}

static Range overlap(Range a, Range b) {
    size_t begin = max_size(a.begin, b.begin), end = min_size(a.begin + a.count, b.begin + b.count);
    return (Range){.begin = begin, .count = end - min_size(begin, end)};
}

/* Adds a tap's total for each window of a tile to the pixel under it. */
static void spread_tap(const InputGradient *input, const WindowTile *tile, size_t tap,
                       const void *totals) {
    const ConvolveJob *job = &input->job;
    const Convolution *size = &job->size;
    size_t v = take_digit(&tap, size->kernel_width), u = take_digit(&tap, size->kernel_height);
    Range rows = overlap(tile->rows, input->rows_inside[u]);
    Range columns = overlap(tile->columns, input->columns_inside[v]);
    if (rows.count == 0 || columns.count == 0)
        return;
    size_t pixel =
        (rows.begin * size->stride + u * size->dilation - size->pad_height) * size->width +
        (columns.begin * size->stride + v * size->dilation - size->pad_width);
    size_t window = (rows.begin - tile->rows.begin) * tile->columns.count +
                    (columns.begin - tile->columns.begin);
    for (size_t i = 0; i < tile->images.count; i++) {
        size_t plane = (tile->images.begin + i) * job->x_step + tap * size->height * size->width;
        job->product->add_rows(real_in(job, input->x, plane + pixel), size->stride * size->width,
                               size->stride, real_in(job, totals, i * job->image_windows + window),
                               tile->columns.count, rows.count, columns.count);
    }
}

static void pack_tile(const InputGradient *input, const WindowTile *tile, Range filters,
                      void *panels) {
    const ConvolveJob *job = &input->job;
    size_t area = job->image_windows, step = packed_step(job->product, filters.count);
    const void *y = real_in(job, input->y, output_index(job, tile->first, filters.begin));
    if (tile->images.count == 1) {
        job->product->pack(panels, step, y, area, filters.count, tile->count);
        return;
    }
    double row[WINDOWS];
    for (size_t filter = 0; filter < filters.count; filter++) {
        for (size_t i = 0; i < tile->images.count; i++)
            memcpy(real_in(job, row, i * area), real_in(job, y, i * job->y_step + filter * area),
                   bytes_of(job, area));
        job->product->pack(real_in(job, panels, filter * job->product->panel_width), step, row, 0,
                           1, tile->count);
    }
}

/* Takes the taps from last to first, so that each pixel adds its windows in ascending order. y is
 * packed once, unless it has more than FILTERS filters. */
static void spread_tile(const InputGradient *input, const WindowTile *tile, Range taps) {
    const ConvolveJob *job = &input->job;
    size_t all_filters = job->size.filters, width = job->product->panel_width;
    size_t step = round_up(tile->count, job->product->vector_width);
    size_t most_step = packed_step(job->product, min_size(all_filters, FILTERS));
    STACK_ROOM(panels, bytes_of(job, ceil_div(tile->count, width) * most_step));
    STACK_ROOM(totals, bytes_of(job, TAPS * step));

    size_t height = even_length(taps.count, TAPS, TILE_ROWS);
    for (size_t left = taps.count, count; left > 0; left -= count) {
        count = min_size(left, height);
        size_t tap = taps.begin + left - count;
        for (size_t filter = 0; filter < all_filters; filter += FILTERS) {
            Range filters = range_from(filter, FILTERS, all_filters);
            if (left == taps.count || all_filters > FILTERS)
                pack_tile(input, tile, filters, panels);
            const void *w = real_in(job, input->w, tap * all_filters + filter);
            job->product->multiply(
                &(MatrixC){.data = totals,
                           .row_step = step,
                           .rows = count,
                           .columns = step,
                           .depth = filters.count,
                           .resume = filter > 0},
                &(MatrixA){.data = w, .row_step = all_filters, .depth_step = 1},
                &(PackedB){.data = panels,
                           .depth_step = width,
                           .panel_step = packed_step(job->product, filters.count),
                           .padded = true});
        }
        for (size_t i = count; i-- > 0;)
            spread_tap(input, tile, tap + i, real_in(job, totals, i * step));
    }
}

/* One piece of pool work: some channels of the images that share a tile. */
static void spread_images(void *data, size_t piece) {
    const InputGradient *input = data;
    const ConvolveJob *job = &input->job;
    const Convolution *size = &job->size;
    Range channels =
        even_cut(take_digit(&piece, input->channel_cuts), input->channel_cuts, size->channels, 1);
    WindowTile tile = {.images = range_from(piece * input->images, input->images, size->batch)};

    size_t area = size->height * size->width, taps = size->kernel_height * size->kernel_width;
    for (size_t i = 0; i < tile.images.count; i++) {
        size_t first = (tile.images.begin + i) * job->x_step + channels.begin * area;
        memset(real_in(job, input->x, first), 0, bytes_of(job, channels.count * area));
    }
    for (size_t i = 0; i < size->out_height; i += input->rows) {
        for (size_t j = 0; j < size->out_width; j += input->columns) {
            tile.rows = range_from(i, input->rows, size->out_height);
            tile.columns = range_from(j, input->columns, size->out_width);
            tile.first = tile.images.begin * job->image_windows + i * size->out_width + j;
            tile.count = tile.images.count * tile.rows.count * tile.columns.count;
            spread_tile(input, &tile,
                        (Range){.begin = channels.begin * taps, .count = channels.count * taps});
        }
    }
}

/* Sizes a tile to as many windows as fill one packed block of B. */
static void size_tile(InputGradient *input) {
    const ConvolveJob *job = &input->job;
    const Convolution *size = &job->size;
    size_t fitting = depth_to_fill(job, size->filters);
    size_t most = min_size(max_size(fitting, 2 * job->product->panel_width), WINDOWS);
    input->columns = even_length(size->out_width, most, 1);
    input->rows = input->columns < size->out_width
                      ? 1
                      : even_length(size->out_height, most / size->out_width, 1);
    input->images = even_length(size->batch, max_size(most / job->image_windows, 1), 1);
}

void input_of_group(const ConvolveJob *whole, void *x, const void *y, const void *w) {
    InputGradient input = {.job = *whole, .x = x, .y = y};
    const ConvolveJob *job = &input.job;
    const Convolution *size = &job->size;
    Mark mark = temporaries_mark();
    input.w = scratch(size->filters, bytes_of(job, job->taps));
    transpose_matrices(job->real, input.w, w, 1, size->filters, job->taps);
    input.rows_inside = windows_inside(size, size->kernel_height, size->height, size->pad_height);
    input.columns_inside = windows_inside(size, size->kernel_width, size->width, size->pad_width);

    size_tile(&input);
    size_t batches = ceil_div(size->batch, input.images);
    input.channel_cuts = min_size(cuts_to_balance(batches, job->threads), size->channels);
    convolve_run(job, spread_images, &input, batches * input.channel_cuts);
    temporaries_cut(mark);
}
