/* target.h: the table of kernels that loops/ fills for each target. A target is an instruction set
 * with a float type.
 *
 * Only src/kernel/ includes this header. */
#ifndef TWILL_KERNEL_TARGET_H
#define TWILL_KERNEL_TARGET_H

#include "kernel/draw.h"
#include "kernel/factor.h"
#include "kernel/fourier.h"
#include "kernel/int8.h"
#include "kernel/kernel.h"
#include "kernel/search.h"
#include "kernel/spectral.h"

typedef struct {
    Kernels kernels;
    double (*map_number)(MapKind kind, double a, double b);
    const SearchKernels *search;
    const FactorKernels *factor;
    FourierKernel *fourier;

    /* NULL for f32 */
    DrawKernel *draw;
    const SpectralKernels *spectral;

    const Int8Kernels *int8; /* NULL for f64 */
} Target;

extern const Target target_portable_f32, target_portable_f64;
extern const Target target_avx2_f32, target_avx2_f64;
extern const Target target_avx512_f32, target_avx512_f64;
extern const Target target_neon_f32, target_neon_f64;

#endif
