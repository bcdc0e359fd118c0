/* convolve_job.h: what the three functions of convolve.h share.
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
    size_t threads; /* as many as the work is worth */

    const void *padded; /* x with its padding; convolve_read_image() sets it and tap_at */
    const size_t *tap_at;
} ConvolveJob;

ConvolveJob convolve_job(DType real, const Convolution *size);

/* If the sum has no terms, makes the `count` reals of a result zeros and returns true. */
bool convolve_clear_if_empty(const ConvolveJob *job, void *out, size_t count);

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

/* Where y holds a window's result for a filter. */
static inline size_t output_index(const ConvolveJob *job, size_t window, size_t filter) {
    size_t image = window / job->image_windows;
    return (image * job->size.filters + filter) * job->image_windows + window % job->image_windows;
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
