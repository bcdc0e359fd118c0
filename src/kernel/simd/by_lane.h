/* by_lane.h: the operations of simd.h that NEON, like plain C, has no instruction for. */
#ifndef TWILL_KERNEL_SIMD_BY_LANE_H
#define TWILL_KERNEL_SIMD_BY_LANE_H

ALWAYS_INLINE Vec vec_min(Vec a, Vec b) {
    return vec_select(a < b, a, b);
}

ALWAYS_INLINE Vec vec_max(Vec a, Vec b) {
    return vec_select(a > b, a, b);
}

ALWAYS_INLINE Vec vec_shuffle(Vec v, Mask lanes) {
    Vec shuffled = v;
    UNROLL for (size_t i = 0; i < WIDTH; i++) {
        shuffled[i] = v[(size_t)lanes[i] % WIDTH];
    }
    return shuffled;
}

ALWAYS_INLINE Vec vec_load_part(const Real *x, size_t count) {
    Vec v = {0};
    UNROLL for (size_t i = 0; i + 1 < WIDTH; i++) {
        if (i < count)
            v[i] = real_load(x + i);
    }
    return v;
}

ALWAYS_INLINE void vec_store_part(Real *out, Vec v, size_t count) {
    UNROLL for (size_t i = 0; i + 1 < WIDTH; i++) {
        if (i < count)
            real_store(out + i, v[i]);
    }
}

ALWAYS_INLINE Vec vec_from_floats(Floats floats) {
    return __builtin_convertvector(floats, Vec);
}

#endif
