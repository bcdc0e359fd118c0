/* fourier.h: one pass of Stockham's FFT, on separate real and imaginary parts.
 *
 * The data are rows of `width` lanes. A pass of radix r splits each of `stride` interleaved
 * sequences, of length r * parts, into r of length `parts`: for each p < parts and q < stride it
 * takes the DFT of rows q + stride * (p + parts * j) over j, multiplies output k by a twiddle
 * factor, and stores it as row q + stride * (r * p + k). */
#ifndef TWILL_KERNEL_FOURIER_H
#define TWILL_KERNEL_FOURIER_H

#include "kernel/element.h"

enum { MAX_RADIX = 31 };

/* Complex rows. The step between them counts elements. */
typedef struct {
    void *re, *im;
    size_t step;
} SplitRows;

typedef struct {
    size_t radix; /* 2, 4 or an odd prime */
    size_t parts, stride, width;
    SplitRows roots; /* element j is exp(-2 pi i j / radix) */

    /* Row k - 1 has those of output k. If re is NULL, they are all 1 and are not applied. */
    SplitRows twiddles;

    /* If this is 0, part p has element p in every lane. Otherwise its lanes have the elements from
     * p * twiddle_part_step on. */
    size_t twiddle_part_step;
} FourierPass;

/* `out` and `in` do not overlap. If in.im is NULL, the imaginary parts are +0. */
typedef void FourierKernel(const FourierPass *pass, SplitRows out, SplitRows in);

/* As kernels_for(). */
FourierKernel *fourier_kernel_for(DType real);

#endif
