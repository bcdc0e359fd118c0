/* convolve_weights.c: the derivative in the weights, as the implicit GEMM
 * transpose(w) = transpose(patches) @ transpose(y).
 *
 * The depth runs over the windows. Each block of SUM_BLOCK windows has totals of its own, which are
 * added in order at the end. */
#include "base/object.h"
#include "cpu/convolve_job.h"
#include "cpu/transpose.h"
#include "kernel/kernel.h"

/* The largest block of y that is packed at once. */
enum { WINDOWS = 512, FILTERS = 192 };

/* With fewer taps than this, a piece spends much of its time packing y. */
enum { FEW_TAPS = 96 };

typedef struct {
    ConvolveJob job;
    const void *y;
    void *totals; /* [taps, filters] for each SUM_BLOCK windows */
    size_t tap_cuts, filter_cuts;
} WeightGradient;

static void pack_windows(const WeightGradient *weights, void *panels, Range windows,
                         Range filters) {
    const ConvolveJob *job = &weights->job;
    size_t end = windows.begin + windows.count;
    for (size_t window = windows.begin, run; window < end; window += run) {
        run = windows_in_image(job, window, end);
        job->product->pack_columns(
            real_in(job, panels, (window - windows.begin) * job->product->panel_width),
            packed_step(job->product, windows.count),
            real_in(job, weights->y, output_index(job, window, filters.begin)), job->image_windows,
            run, filters.count);
    }
}

static void add_windows(const WeightGradient *weights, const MatrixC *total, Range taps,
                        Range filters, Range windows) {
    const ConvolveJob *job = &weights->job;
    size_t width = job->product->panel_width, step = packed_step(job->product, windows.count);
    size_t window_at[WINDOWS];
    STACK_ROOM(panels, bytes_of(job, ceil_div(filters.count, width) * step));
    convolve_find_windows(job, window_at, windows);
    pack_windows(weights, panels, windows, filters);
    job->product->multiply(
        total,
        &(MatrixA){.data = job->padded, .row_at = job->tap_at + taps.begin, .depth_at = window_at},
        &(PackedB){.data = panels, .depth_step = width, .panel_step = step, .padded = true});
}

static void add_block(void *data, size_t piece) {
    const WeightGradient *weights = data;
    const ConvolveJob *job = &weights->job;
    size_t step = job->size.filters;
    Range filters = even_cut(take_digit(&piece, weights->filter_cuts), weights->filter_cuts, step,
                             job->product->vector_width);
    Range taps = even_cut(take_digit(&piece, weights->tap_cuts), weights->tap_cuts, job->taps, 1);
    Range block = range_from(piece * SUM_BLOCK, SUM_BLOCK, job->windows);

    void *out =
        real_in(job, weights->totals, (piece * job->taps + taps.begin) * step + filters.begin);
    size_t depth =
        even_length(block.count, min_size(WINDOWS, depth_to_fill(job, filters.count)), 8);
    for (size_t done = 0; done < block.count; done += depth) {
        Range windows = range_from(block.begin + done, depth, block.begin + block.count);
        MatrixC total = {.data = out,
                         .row_step = step,
                         .rows = taps.count,
                         .columns = filters.count,
                         .depth = windows.count,
                         .resume = done > 0};
        add_windows(weights, &total, taps, filters, windows);
    }
}

/* Each cut across the taps packs y again, and each across the filters narrows the tiles. */
static void cut_blocks(WeightGradient *weights) {
    const ConvolveJob *job = &weights->job;
    size_t filters = job->size.filters, whole_blocks = max_size(job->windows / SUM_BLOCK, 1);
    size_t wanted = cuts_to_balance(whole_blocks, job->threads);
    size_t by_filters = ceil_div(wanted, max_size(job->taps / FEW_TAPS, 1));
    weights->filter_cuts =
        max_size(ceil_div(filters, FILTERS),
                 min_size(by_filters, ceil_div(filters, job->product->panel_width)));
    size_t by_taps = cuts_to_balance(whole_blocks * weights->filter_cuts, job->threads);
    weights->tap_cuts = min_size(by_taps, job->taps);
}

void weights_of_group(const ConvolveJob *whole, void *w, const void *y, const void *x) {
    WeightGradient weights = {.job = *whole, .y = y};
    ConvolveJob *job = &weights.job;
    size_t length = job->size.filters * job->taps, blocks = ceil_div(job->windows, SUM_BLOCK);
    Mark mark = temporaries_mark();
    weights.totals = scratch(blocks, bytes_of(job, length));
    convolve_read_image(job, x);
    cut_blocks(&weights);
    convolve_run(job, add_block, &weights, blocks * weights.tap_cuts * weights.filter_cuts);

    add_totals(job->real, weights.totals, real_in(job, weights.totals, length), blocks - 1, length);
    transpose_matrices(job->real, w, weights.totals, 1, job->taps, job->size.filters);
    temporaries_cut(mark);
}
