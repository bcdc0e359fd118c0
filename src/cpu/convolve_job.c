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
        .height = size->height + 2 * size->pad_height,
        .width = size->width + 2 * size->pad_width,
        .image_windows = size->out_height * size->out_width,
        .taps = size->channels * size->kernel_height * size->kernel_width,
    };
    job.windows = size->batch * job.image_windows;
    job.x_step = size->groups * size->channels * size->height * size->width;
    job.y_step = size->groups * size->filters * job.image_windows;
    size_t work = product_work(real, job.windows, size->filters, job.taps);
    job.threads = worthwhile_pieces(work, pool_threads());
    return job;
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
        size_t first = plane / size->channels * job->x_step +
                       plane % size->channels * size->height * size->width;
        for (size_t row = 0; row < size->height; row++)
            memcpy(real_in(job, out, (size->pad_height + row) * job->width + size->pad_width),
                   real_in(job, padding->x, first + row * size->width), bytes_of(job, size->width));
    }
}

const size_t *convolve_tap_table(const ConvolveJob *job, size_t channel_step, size_t pixel_step) {
    size_t *table = scratch(job->taps, sizeof *table), tap = 0;
    for (size_t c = 0; c < job->size.channels; c++)
        for (size_t u = 0; u < job->size.kernel_height; u++)
            for (size_t v = 0; v < job->size.kernel_width; v++)
                table[tap++] =
                    c * channel_step + (u * job->width + v) * job->size.dilation * pixel_step;
    return table;
}

void convolve_read_image(ConvolveJob *job, const void *x) {
    size_t area = memory_bytes(job->height, job->width);
    job->padded = x;
    job->padded_step = job->x_step;
    if (job->size.pad_height > 0 || job->size.pad_width > 0) {
        size_t planes = job->size.batch * job->size.channels;
        Padding padding = {.job = job, .padded = scratch(area, bytes_of(job, planes)), .x = x};
        pool_for(pad_planes, &padding, planes, area);
        job->padded = padding.padded;
        job->padded_step = job->size.channels * area;
    }
    job->tap_at = convolve_tap_table(job, area, 1);
}

void convolve_find_windows(const ConvolveJob *job, size_t *window_at, Range windows) {
    const Convolution *size = &job->size;
    size_t image = windows.begin / job->image_windows;
    size_t i = windows.begin % job->image_windows / size->out_width;
    size_t j = windows.begin % size->out_width;
    for (size_t done = 0; done < windows.count; j = 0) {
        size_t row = image * job->padded_step + i * size->stride * job->width;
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
