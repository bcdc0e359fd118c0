/* convolve_job.h: what the methods behind convolve.h share.
 *
 * The method is implicit GEMM. The matrix of patches (im2col) has a row for each window of each
 * image and a column for each tap, which is one weight of a filter. That matrix is never built: its
 * element is x[window_at[window] + tap_at[tap]], and the micro-kernel follows the two tables. */
#ifndef TWILL_CPU_CONVOLVE_JOB_H
#define TWILL_CPU_CONVOLVE_JOB_H

#include "cpu/convolve.h"
#include "cpu/gemm_part.h"

typedef struct {
    DType real;
    const ProductKernels *product;
    Convolution size;
    size_t height, width; /* with the padding */
    size_t image_windows, windows, taps;
    size_t x_step, y_step; /* from one image to the next, past all its groups */
    size_t threads;        /* as many as one group's work is worth */

    /* convolve_read_image() sets these. */
    const void *padded; /* one group of x, with its padding */
    size_t padded_step;
    const size_t *tap_at;
} ConvolveJob;

ConvolveJob convolve_job(DType real, const Convolution *size);

/* The methods, for a job whose sums have terms. The first three take arrays that start at a group,
 * and the others do all the groups. */
void output_of_group(const ConvolveJob *whole, void *y, const void *x, const void *w);
void input_of_group(const ConvolveJob *whole, void *x, const void *y, const void *w);
void weights_of_group(const ConvolveJob *whole, void *w, const void *y, const void *x);
void output_in_lanes(const ConvolveJob *job, void *y, const void *x, const void *w);
void input_in_lanes(const ConvolveJob *job, void *x, const void *y, const void *w);
void weights_in_lanes(const ConvolveJob *job, void *w, const void *y, const void *x);

/* Where each tap lies from its window's start, in a padded image with these steps. */
const size_t *convolve_tap_table(const ConvolveJob *job, size_t channel_step, size_t pixel_step);

void convolve_read_image(ConvolveJob *job, const void *x);

/* Where each of these windows starts in the padded image. */
void convolve_find_windows(const ConvolveJob *job, size_t *window_at, Range windows);

/* As pool_run, but on this thread alone if the job is small. */
void convolve_run(const ConvolveJob *job, void (*fn)(void *, size_t), void *data, size_t pieces);

static inline void *real_in(const ConvolveJob *job, const void *reals, size_t index) {
    return element_address(reals, job->real, index);
}

static inline size_t bytes_of(const ConvolveJob *job, size_t reals) {
    return reals * dtype_size(job->real);
}

/* Where a group starts in the first image, or in the weights. */

static inline void *group_in_x(const ConvolveJob *job, const void *x, size_t group) {
    return real_in(job, x, group * job->size.channels * job->size.height * job->size.width);
}

static inline void *group_in_y(const ConvolveJob *job, const void *y, size_t group) {
    return real_in(job, y, group * job->size.filters * job->image_windows);
}

static inline void *group_in_w(const ConvolveJob *job, const void *w, size_t group) {
    return real_in(job, w, group * job->size.filters * job->taps);
}

/* Where y holds a window's result for a filter. */
static inline size_t output_index(const ConvolveJob *job, size_t window, size_t filter) {
    size_t image = window / job->image_windows;
    return image * job->y_step + filter * job->image_windows + window % job->image_windows;
}

/* How many windows from this one on are in its image, and short of `end`. */
static inline size_t windows_in_image(const ConvolveJob *job, size_t window, size_t end) {
    return min_size(job->image_windows - window % job->image_windows, end - window);
}

/* The depth at which that many columns fill one packed block of B. */
static inline size_t depth_to_fill(const ConvolveJob *job, size_t columns) {
    return job->product->block_bytes / bytes_of(job, columns);
}

#endif
