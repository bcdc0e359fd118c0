/* convolve_job.c: pads the image, and builds the two tables of offsets that stand for its matrix of
 * patches. */
#include "cpu/convolve_job.h"

#include <string.h>

#include "base/object.h"
#include "base/pool.h"
#include "kernel/kernel.h"

ConvolveJob convolve_job(DType real, const Convolution *size) {
    ConvolveJob job = {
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

bool convolve_clear_if_empty(const ConvolveJob *job, void *out, size_t count) {
    bool is_empty = job->windows == 0 || job->taps == 0 || job->size.filters == 0;
    if (is_empty && count > 0)
        memset(out, 0, bytes_of(job, count));
    return is_empty;
}

typedef struct {
    const ConvolveJob *job;
    void *padded;
    const void *x;
} Padding;

/* A plane is one channel of one image. */
static void pad_planes(void *data, size_t begin, size_t end) {
    const Padding *padding = data;
    const ConvolveJob *job = padding->job;
    const Convolution *size = &job->size;
    size_t area = job->height * job->width;
    for (size_t plane = begin; plane < end; plane++) {
        void *out = memset(real_in(job, padding->padded, plane * area), 0, bytes_of(job, area));
        for (size_t row = 0; row < size->height; row++)
            memcpy(real_in(job, out, (size->pad + row) * job->width + size->pad),
                   real_in(job, padding->x, (plane * size->height + row) * size->width),
                   bytes_of(job, size->width));
    }
}

static const size_t *tap_table(const ConvolveJob *job) {
    size_t *table = scratch(job->taps, sizeof *table), tap = 0;
    for (size_t c = 0; c < job->size.channels; c++)
        for (size_t u = 0; u < job->size.kernel_height; u++)
            for (size_t v = 0; v < job->size.kernel_width; v++)
                table[tap++] = (c * job->height + u) * job->width + v;
    return table;
}

void convolve_read_image(ConvolveJob *job, const void *x) {
    job->padded = x;
    if (job->size.pad > 0) {
        size_t planes = job->size.batch * job->size.channels;
        size_t area = memory_bytes(job->height, job->width);
        Padding padding = {.job = job, .padded = scratch(area, bytes_of(job, planes)), .x = x};
        pool_for(pad_planes, &padding, planes, area);
        job->padded = padding.padded;
    }
    job->tap_at = tap_table(job);
}

void convolve_find_windows(const ConvolveJob *job, size_t *window_at, Range windows) {
    const Convolution *size = &job->size;
    size_t image = windows.begin / job->image_windows;
    size_t i = windows.begin % job->image_windows / size->out_width;
    size_t j = windows.begin % size->out_width;
    for (size_t done = 0; done < windows.count; j = 0) {
        size_t row = (image * size->channels * job->height + i * size->stride) * job->width;
        for (; j < size->out_width && done < windows.count; j++)
            window_at[done++] = row + j * size->stride;
        if (++i == size->out_height) {
            i = 0;
            image++;
        }
    }
}

void convolve_run(const ConvolveJob *job, PieceFn *fn, void *data, size_t pieces) {
    if (job->threads > 1)
        pool_run(fn, data, pieces);
    else
        for (size_t piece = 0; piece < pieces; piece++)
            fn(data, piece);
}
