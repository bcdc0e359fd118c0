/* product_parts.h: what the files of the product kernels share. */
#ifndef TWILL_KERNEL_LOOPS_PRODUCT_PARTS_H
#define TWILL_KERNEL_LOOPS_PRODUCT_PARTS_H

#include "kernel/product.h"
#include "kernel/simd/simd.h"

/* The register tile of the micro-kernel. Its accumulators take three quarters of the registers, and
 * A and B the rest. PANEL_WIDTH is NR in BLIS. */
enum {
    TILE_SUMS = VECTOR_REGISTERS * 3 / 4,
    TILE_VECTORS = VECTOR_REGISTERS == 32 ? 4 : 3,
    PANEL_WIDTH = TILE_VECTORS * WIDTH,
};

extern const ProductKernels KERNEL(product_kernels);
extern const CodeKernels KERNEL(code_kernels);
extern const PairKernels KERNEL(pair_kernels);

void KERNEL(multiply)(const MatrixC *c, const MatrixA *a, const PackedB *b);
void KERNEL(sweep)(const MatrixC *c, const MatrixA *a, const UnpackedB *b);
void KERNEL(dot)(const MatrixC *c, const MatrixA *a, const UnpackedB *b);
void KERNEL(multiply_lanes)(const LaneProduct *product);
LineExtent KERNEL(nonzero_extent)(RealLines x);
bool KERNEL(holds_nonfinite)(RealLines x);
bool KERNEL(holds_negative_zero)(RealLines x);

ALWAYS_INLINE Real real_fma(Real a, Real b, Real c) {
#if REAL_BITS == 32
    return __builtin_fmaf(a, b, c);
#else
    return __builtin_fma(a, b, c);
#endif
}

/* x need not be aligned. */
ALWAYS_INLINE Real real_at(const void *x, size_t index) {
    Real value;
    memcpy(&value, (const char *)x + index * sizeof value, sizeof value);
    return value;
}

/* Adds the two products of the pair at x with each pair of b. It is in assembly so that nothing
 * else is built for AVX512_BF16, which not every processor with AVX-512 has. SIMDe has no registers
 * for it. */
#if defined(ISA_AVX512) && defined(__AVX512BW__) && REAL_BITS == 32
#define HAS_PAIR_PRODUCT

ALWAYS_INLINE Vec add_pair_products(const Real *x, Vec b, Vec sum) {
    RealBits pair;
    memcpy(&pair, x, sizeof pair);
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(pair + (Bits){0}), "v"(b));
    return sum;
}
#endif

/* These two take a whole vector if count allows, and otherwise count lanes. */
ALWAYS_INLINE Vec load_up_to(const Real *x, size_t count) {
    return LIKELY(count >= WIDTH) ? vec_load(x) : vec_load_part(x, count);
}

ALWAYS_INLINE void store_up_to(Real *out, Vec v, size_t count) {
    if (LIKELY(count >= WIDTH))
        vec_store(out, v);
    else
        vec_store_part(out, v, count);
}

#endif
