/* int8.cl: the integer product of kernel/int8.h. ENCODE quantises the activations, a group to a
 * thread. MULTIPLY gives each element of the result a thread, and neighbours read one cell. */
#define GROUP_QUADS (INT8_GROUP / 4)

typedef struct {
    uint32_t quads[GROUP_QUADS];
    float scale;
} EncodedGroup;

#if defined(ENCODE)

ALWAYS_INLINE uint32_t code_of(float x, float scale) {
    float ratio = scale != 0 ? x / scale : 0;
    float bounded = vec_min_f32(vec_max_f32(ratio, -127), 127), rounder = 0x1.8p23F;
    return float_bits(bounded + rounder) & 0xff;
}

/* Magnitudes are compared by their bits, in which a NaN is the greatest. */
KERNEL(ProductSizes size, GLOBAL EncodedGroup *out, GLOBAL const float *x) {
    Index groups = size.block, row = THREAD / groups, first = THREAD % groups * INT8_GROUP;
    if (row >= (Index)size.m)
        return;
    int count = least(INT8_GROUP, size.k - first);
    x += row * (Index)size.k + first;
    uint32_t most = 0;
    for (int i = 0; i < count; i++)
        most = float_bits(fabs(x[i])) > most ? float_bits(fabs(x[i])) : most;
    float scale = out[THREAD].scale = float_from_bits(most) / 127;
    for (int quad = 0; quad < GROUP_QUADS; quad++) {
        uint32_t codes = 0;
        for (int i = 4 * quad; i < least(4 * quad + 4, count); i++)
            codes |= code_of(x[i], scale) << i % 4 * 8;
        out[THREAD].quads[quad] = codes;
    }
}

#elif defined(MULTIPLY)

typedef struct {
    uint16_t scales[STRIPE_ROWS];
    uint32_t quads[GROUP_QUADS * BITS / 8][STRIPE_ROWS];
} Cell;

ALWAYS_INLINE int32_t weight_code(GLOBAL const Cell *cell, int lane, int quad, int i) {
#if BITS == 8
    return (int8_t)(cell->quads[quad][lane] >> 8 * i);
#else
    uint32_t both = cell->quads[quad % (GROUP_QUADS / 2)][lane];
    return (int32_t)(both >> (8 * i + quad / (GROUP_QUADS / 2) * 4) & 15) - NIBBLE_BIAS;
#endif
}

KERNEL(ProductSizes size, GLOBAL float *out, GLOBAL const EncodedGroup *x, GLOBAL const Cell *w) {
    Index groups = size.block, row = THREAD / (Index)size.n, column = THREAD % (Index)size.n;
    if (row >= (Index)size.m)
        return;
    int lane = column % STRIPE_ROWS;
    x += row * groups;
    w += column / STRIPE_ROWS * groups;
    float sum = 0;
    for (Index group = 0; group < groups; group++) {
        int32_t dot = 0;
        UNROLL for (int quad = 0; quad < GROUP_QUADS; quad++) {
            UNROLL for (int i = 0; i < 4; i++) {
                dot +=
                    (int8_t)(x[group].quads[quad] >> 8 * i) * weight_code(w + group, lane, quad, i);
            }
        }
        sum = fma((float)dot, LOAD(bf16, w[group].scales[lane]) * x[group].scale, sum);
    }
    out[THREAD] = sum;
}

#endif
