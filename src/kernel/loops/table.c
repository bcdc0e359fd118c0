/* table.c: fills one target's table of kernels. */
#include "kernel/loops/exports.h"
#include "kernel/loops/int8_parts.h"
#include "kernel/target.h"

extern const SearchKernels KERNEL(search_kernels);
extern const FactorKernels KERNEL(factor_kernels);
extern const SpectralKernels KERNEL(spectral_kernels);
FourierKernel KERNEL(fourier);
DrawKernel KERNEL(draw);

const Target KERNEL(target) = {
    .kernels.map = KERNEL(map),
    .kernels.load = KERNEL(load),
    .kernels.store = KERNEL(store),
    .kernels.spread = KERNEL(spread),
    .kernels.sum_rows = KERNEL(sum_rows),
    .kernels.max_rows = KERNEL(max_rows),
    .kernels.min_rows = KERNEL(min_rows),
    .kernels.add_columns = KERNEL(add_columns),
    .kernels.scan = KERNEL(scan),
    .kernels.product = &KERNEL(product_kernels),
    .map_number = KERNEL(map_number),
    .search = &KERNEL(search_kernels),
    .factor = &KERNEL(factor_kernels),
    .fourier = KERNEL(fourier),
#if REAL_BITS == 64
    .spectral = &KERNEL(spectral_kernels),
    .draw = KERNEL(draw),
#else
    .int8 = &KERNEL(int8_kernels),
#endif
};
