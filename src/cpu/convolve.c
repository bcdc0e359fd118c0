/* convolve.c: picks the method of a convolution. Both give the same bits.
 *
 *   lanes  many groups, or narrow ones: each vector lane takes a group (convolve_lanes.c)
 *   GEMM   all else: one group after another, each on all cores */
#include <string.h>

#include "cpu/convolve_job.h"

/* If the sum has no terms, makes the `count` reals of a result zeros and returns true. */
static bool clear_if_empty(const ConvolveJob *job, void *out, size_t count) {
    bool is_empty = job->windows == 0 || job->taps == 0 || job->size.filters == 0;
    if (is_empty && count > 0)
        memset(out, 0, bytes_of(job, count));
    return is_empty;
}

/* GEMM fills its lanes with the filters of one group, and needs two vectors of them to run well. */
static bool suits_lanes(const ConvolveJob *job) {
    size_t lanes = job->product->vector_width;
    return job->size.groups > 1 && job->size.filters < 2 * min_size(job->size.groups, lanes);
}

void convolve_output(DType real, const Convolution *size, void *y, const void *x, const void *w) {
    ConvolveJob job = convolve_job(real, size);
    if (clear_if_empty(&job, y, size->batch * job.y_step))
        return;
    if (suits_lanes(&job))
        output_in_lanes(&job, y, x, w);
    else
        for (size_t g = 0; g < size->groups; g++)
            output_of_group(&job, group_in_y(&job, y, g), group_in_x(&job, x, g),
                            group_in_w(&job, w, g));
}

void convolve_input(DType real, const Convolution *size, void *x, const void *y, const void *w) {
    ConvolveJob job = convolve_job(real, size);
    if (clear_if_empty(&job, x, size->batch * job.x_step))
        return;
    if (suits_lanes(&job))
        input_in_lanes(&job, x, y, w);
    else
        for (size_t g = 0; g < size->groups; g++)
            input_of_group(&job, group_in_x(&job, x, g), group_in_y(&job, y, g),
                           group_in_w(&job, w, g));
}

void convolve_weights(DType real, const Convolution *size, void *w, const void *y, const void *x) {
    ConvolveJob job = convolve_job(real, size);
    if (clear_if_empty(&job, w, size->groups * size->filters * job.taps))
        return;
    if (suits_lanes(&job))
        weights_in_lanes(&job, w, y, x);
    else
        for (size_t g = 0; g < size->groups; g++)
            weights_of_group(&job, group_in_w(&job, w, g), group_in_y(&job, y, g),
                             group_in_x(&job, x, g));
}
