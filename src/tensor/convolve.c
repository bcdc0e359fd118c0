/* A convolution multiplies the matrix of patches, which has a row for each window of each image
 * and a column for each tap of a filter. That matrix is never built: its element is
 * x[window_at[window] + tap_at[tap]], and the product kernel follows the two tables.
 *
 *   output    transpose(y) = patches @ transpose(w)
 *   weights   transpose(w) = transpose(patches) @ transpose(y)
 *   input     transpose(w) @ y, with each element then added to the pixel under that tap */
#include "tensor/convolve.h"

#include <string.h>

#include "base/memory.h"
#include "base/object.h"
#include "base/pool.h"
#include "kernel/kernel.h"
#include "tensor/gemm_part.h"

/* The most that a piece takes on at once. Its workspace is a Tile. */
enum { WINDOWS = 256, FILTERS = 128, TAPS = 128 };

typedef struct {
    _Alignas(CACHE_LINE) double reals[WINDOWS * FILTERS];
} Tile;

_Static_assert(TAPS <= FILTERS, "a tile also holds TAPS rows of WINDOWS");

typedef struct {
    DType real;
    const ProductKernels *product;
    Convolution size;
    size_t height, width; /* with the padding */
    size_t image_windows, windows, taps;
    size_t threads; /* as many as the work repays */

    void *x, *y, *w; /* x is padded, and for the two derivatives w is transposed */
    void *unpadded;
    const size_t *tap_at;
    size_t cuts, filter_cuts; /* what the first cuts depends on the function */
} Job;

static Job new_job(DType real, const Convolution *size) {
    Job job = {
        .real = real,
        .product = kernels_for(real)->product,
        .size = *size,
        .height = size->height + 2 * size->pad,
        .width = size->width + 2 * size->pad,
        .image_windows = size->out_height * size->out_width,
        .taps = size->channels * size->kernel_height * size->kernel_width,
    };
    job.windows = size->batch * job.image_windows;
    size_t work = product_work(real, job.windows, size->filters, job.taps);
    job.threads = worthwhile_pieces(work, pool_threads());
    return job;
}

static void *at(const Job *job, const void *reals, size_t index) {
    return element_address(reals, job->real, index);
}

static size_t bytes_of(const Job *job, size_t count) {
    return count * dtype_size(job->real);
}

/* If the sum has no terms, makes the `count` reals of a result zeros and returns true. */
static bool clear_if_empty(const Job *job, void *out, size_t count) {
    bool is_empty = job->windows == 0 || job->taps == 0 || job->size.filters == 0;
    if (is_empty && count > 0)
        memset(out, 0, bytes_of(job, count));
    return is_empty;
}

static void run_pieces(PieceFn *fn, Job *job, size_t count) {
    if (job->threads > 1)
        pool_run(fn, job, count);
    else
        for (size_t piece = 0; piece < count; piece++)
            fn(job, piece);
}

/* The image. A plane is one channel of one image. */

static void clear_planes(const Job *job, size_t first, size_t count) {
    size_t area = job->height * job->width;
    memset(at(job, job->x, first * area), 0, bytes_of(job, count * area));
}

typedef enum { INWARD, OUTWARD } Direction;

/* Copies pixels into the padded image, or out of it. */
static void copy_planes(const Job *job, size_t first, size_t count, Direction direction) {
    const Convolution *size = &job->size;
    for (size_t plane = first; plane < first + count; plane++) {
        for (size_t row = 0; row < size->height; row++) {
            size_t padded_row = plane * job->height + size->pad + row;
            void *inner = at(job, job->x, padded_row * job->width + size->pad);
            void *outer = at(job, job->unpadded, (plane * size->height + row) * size->width);
            memcpy(direction == INWARD ? inner : outer, direction == INWARD ? outer : inner,
                   bytes_of(job, size->width));
        }
    }
}

static void pad_planes(void *job, size_t begin, size_t end) {
    clear_planes(job, begin, end - begin);
    copy_planes(job, begin, end - begin, INWARD);
}

static const size_t *tap_table(const Job *job) {
    size_t *table = scratch(job->taps, sizeof *table), tap = 0;
    for (size_t c = 0; c < job->size.channels; c++)
        for (size_t u = 0; u < job->size.kernel_height; u++)
            for (size_t v = 0; v < job->size.kernel_width; v++)
                table[tap++] = (c * job->height + u) * job->width + v;
    return table;
}

static void fill_window_table(const Job *job, size_t *table, Range windows) {
    const Convolution *size = &job->size;
    size_t image = windows.begin / job->image_windows;
    size_t i = windows.begin % job->image_windows / size->out_width;
    size_t j = windows.begin % size->out_width;
    for (size_t done = 0; done < windows.count; j = 0) {
        size_t row = (image * size->channels * job->height + i * size->stride) * job->width;
        for (; j < size->out_width && done < windows.count; j++)
            table[done++] = row + j * size->stride;
        if (++i == size->out_height) {
            i = 0;
            image++;
        }
    }
}

/* Makes room for a padded copy of x, if there is any padding. */
static void place_image(Job *job, const void *x) {
    job->x = job->unpadded = (void *)x;
    if (job->size.pad > 0)
        job->x = scratch(memory_bytes(job->height, job->width),
                         bytes_of(job, job->size.batch * job->size.channels));
    job->tap_at = tap_table(job);
}

static void read_image(Job *job, const void *x) {
    place_image(job, x);
    if (job->size.pad > 0)
        pool_for(pad_planes, job, job->size.batch * job->size.channels, job->height * job->width);
}

/* Copies part of y into a tile [windows, filters], or out of it. */
static void copy_transposed(const Job *job, Tile *tile, Range windows, Range filters,
                            Direction direction) {
    size_t step = job->image_windows;
    size_t image = windows.begin / step, window = windows.begin % step;
    for (size_t done = 0; done < windows.count; image++, window = 0) {
        size_t count = min_size(step - window, windows.count - done);
        void *y = at(job, job->y, (image * job->size.filters + filters.begin) * step + window);
        void *rows = at(job, tile, done * filters.count);
        if (direction == INWARD)
            job->product->transpose(rows, filters.count, y, step, filters.count, count);
        else
            job->product->transpose(y, step, rows, filters.count, count, filters.count);
        done += count;
    }
}

/* Cuts the filters enough to fit a tile, and then toward `wanted` while whole panels remain. */
static void cut_filters(Job *job, size_t wanted) {
    size_t filters = job->size.filters;
    job->filter_cuts = max_size(ceil_div(filters, FILTERS),
                                min_size(wanted, ceil_div(filters, job->product->panel_width)));
}

static Range filters_of(const Job *job, size_t piece) {
    return even_cut(piece % job->filter_cuts, job->filter_cuts, job->size.filters,
                    job->product->panel_width);
}

/* The output. */

static void output_piece(void *data, size_t piece) {
    const Job *job = data;
    Range filters = filters_of(job, piece);
    Range windows = even_cut(piece / job->filter_cuts, job->cuts, job->windows, 1);
    size_t window_at[WINDOWS];
    fill_window_table(job, window_at, windows);

    Tile sum, total;
    Part part = {
        .real = job->real,
        .product = job->product,
        .a = {.matrix = {job->x, job->real, 0, 0, 0},
              .row_at = window_at,
              .column_at = job->tap_at},
        .b = {.matrix = {job->w, job->real, 1, job->taps, 0}, .column = filters.begin},
    };
    for (size_t tap = 0; tap < job->taps; tap += SUM_BLOCK) {
        size_t depth = min_size(job->taps - tap, SUM_BLOCK);
        part.out = (Chains){tap ? &total : &sum, filters.count, windows.count,
                            filters.count,       depth,         false};
        part.a.column = part.b.row = tap;
        gemm_part(&part);
        if (tap > 0)
            job->product->add_rows(&sum, 0, 1, &total, 1, windows.count * filters.count);
    }
    copy_transposed(job, &sum, windows, filters, OUTWARD);
}

void convolve_output(DType real, const Convolution *size, void *y, const void *x, const void *w) {
    Job job = new_job(real, size);
    if (clear_if_empty(&job, y, job.windows * size->filters))
        return;
    Mark mark = temporaries_mark();
    job.y = y;
    job.w = (void *)w;
    read_image(&job, x);

    size_t cuts = ceil_div(job.windows, WINDOWS);
    cut_filters(&job, ceil_div(job.threads, cuts));
    job.cuts = min_size(round_up(cuts, ceil_div(job.threads, job.filter_cuts)), job.windows);
    run_pieces(output_piece, &job, job.cuts * job.filter_cuts);
    temporaries_cut(mark);
}

/* The derivative in the weights. job->w holds a total for each SUM_BLOCK windows. */

static void weights_piece(void *data, size_t piece) {
    const Job *job = data;
    Range filters = filters_of(job, piece);
    Range taps = even_cut(piece / job->filter_cuts % job->cuts, job->cuts, job->taps, 1);
    size_t block = piece / job->filter_cuts / job->cuts, step = job->size.filters;
    Range all = range_from(block * SUM_BLOCK, SUM_BLOCK, job->windows);

    Tile y;
    size_t window_at[WINDOWS];
    void *total = at(job, job->w, (block * job->taps + taps.begin) * step + filters.begin);
    Part part = {
        .real = job->real,
        .product = job->product,
        .out = {.data = total, .row_step = step, .rows = taps.count, .columns = filters.count},
        .a = {.matrix = {job->x, job->real, 0, 0, 0},
              .row_at = job->tap_at + taps.begin,
              .column_at = window_at},
        .b = {.matrix = {&y, job->real, filters.count, 1, 0}},
    };
    for (size_t done = 0; done < all.count; done += WINDOWS) {
        Range windows = range_from(all.begin + done, WINDOWS, all.begin + all.count);
        fill_window_table(job, window_at, windows);
        copy_transposed(job, &y, windows, filters, INWARD);
        part.out.depth = windows.count;
        part.out.resume = done > 0;
        gemm_part(&part);
    }
}

void convolve_weights(DType real, const Convolution *size, void *w, const void *y, const void *x) {
    Job job = new_job(real, size);
    size_t length = size->filters * job.taps, blocks = ceil_div(job.windows, SUM_BLOCK);
    if (clear_if_empty(&job, w, length))
        return;
    Mark mark = temporaries_mark();
    job.y = (void *)y;
    job.w = scratch(blocks, bytes_of(&job, length));
    read_image(&job, x);

    /* Cuts across the taps come last, since each transposes y again. */
    size_t whole_blocks = max_size(job.windows / SUM_BLOCK, 1);
    cut_filters(&job, job.threads);
    job.cuts = min_size(ceil_div(job.threads, whole_blocks * job.filter_cuts), job.taps);
    run_pieces(weights_piece, &job, blocks * job.cuts * job.filter_cuts);

    add_totals(real, job.w, at(&job, job.w, length), blocks - 1, length);
    job.product->transpose(w, job.taps, job.w, size->filters, job.taps, size->filters);
    temporaries_cut(mark);
}

/* The derivative in the input. */

/* Adds what a rectangle of an image's windows gives to the pixels under some taps. Taking the
 * taps from the last brings each pixel its windows in ascending order. */
static void spread_windows(const Job *job, size_t image, Range rows, Range columns, Range taps) {
    const Convolution *size = &job->size;
    size_t count = rows.count * columns.count;
    size_t first = rows.begin * size->out_width + columns.begin, corner;
    fill_window_table(job, &corner, (Range){image * job->image_windows + first, 1});

    Tile tile;
    Part part = {
        .real = job->real,
        .product = job->product,
        .out = {&tile, count, 0, count, size->filters, false},
        .a = {.matrix = {job->w, job->real, size->filters, 1, 0}},
        .b = {.matrix = {job->y, job->real, job->image_windows, 1, 0},
              .row = image * size->filters,
              .column = first},
    };
    size_t height = even_length(taps.count, TAPS, 1);
    for (size_t left = taps.count; left > 0; left -= part.out.rows) {
        part.out.rows = min_size(left, height);
        part.a.row = taps.begin + left - part.out.rows;
        gemm_part(&part);
        for (size_t i = part.out.rows; i-- > 0;)
            job->product->add_rows(at(job, job->x, corner + job->tap_at[part.a.row + i]),
                                   size->stride * job->width, size->stride,
                                   at(job, &tile, i * count), rows.count, columns.count);
    }
}

static void input_of_image(const Job *job, size_t image, Range channels) {
    const Convolution *size = &job->size;
    size_t area = size->kernel_height * size->kernel_width;
    size_t plane = image * size->channels + channels.begin;
    size_t width = min_size(size->out_width, WINDOWS), height = WINDOWS / width;

    clear_planes(job, plane, channels.count);
    for (size_t i = 0; i < size->out_height; i += height)
        for (size_t j = 0; j < size->out_width; j += width)
            spread_windows(job, image, range_from(i, height, size->out_height),
                           range_from(j, width, size->out_width),
                           (Range){channels.begin * area, channels.count * area});
    if (size->pad > 0)
        copy_planes(job, plane, channels.count, OUTWARD);
}

static void input_piece(void *data, size_t piece) {
    const Job *job = data;
    size_t channels = job->size.channels;
    Range planes = even_cut(piece, job->cuts, job->size.batch * channels, 1);
    for (size_t plane = planes.begin, end = plane + planes.count; plane < end;) {
        size_t image = plane / channels;
        Range own = range_from(plane % channels, end - plane, channels);
        input_of_image(job, image, own);
        plane += own.count;
    }
}

void convolve_input(DType real, const Convolution *size, void *x, const void *y, const void *w) {
    Job job = new_job(real, size);
    size_t planes = size->batch * size->channels;
    if (clear_if_empty(&job, x, planes * size->height * size->width))
        return;
    Mark mark = temporaries_mark();
    job.y = (void *)y;
    job.w = scratch(size->filters, bytes_of(&job, job.taps));
    job.product->transpose(job.w, size->filters, w, job.taps, size->filters, job.taps);
    place_image(&job, x);

    job.cuts = size->batch >= 4 * job.threads ? size->batch : min_size(job.threads, planes);
    run_pieces(input_piece, &job, job.cuts);
    temporaries_cut(mark);
}
