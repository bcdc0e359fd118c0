/* int8_encode.c: chooses the scales and the codes of the integer product.
 *
 *   activations    absmax: the scale takes a group's greatest magnitude to 127
 *   8-bit weights  absmax, with the scale rounded up to a bf16
 *   4-bit weights  a search: two grids are tried, and the scale is that of the least squares fit
 *                  of the better one's codes */
#include "kernel/loops/int8_parts.h"

#if REAL_BITS == 32

#include <float.h>

#include "kernel/math/narrow.h"

enum { GROUP_VECTORS = INT8_GROUP / WIDTH, GRIDS = 2 };

/* Adding this to a small number rounds it to nearest even, and leaves it in the low bits. */
#define ROUNDER 0x1.8p23F

/* ROUNDER plus the nearest code. A NaN gives some code, which its scale makes harmless. */
ALWAYS_INLINE Vec shifted_code(Vec x, Real low, Real high) {
    return vec_min(vec_max(x, vec_broadcast(low)), vec_broadcast(high)) + ROUNDER;
}

/* 1 / x, or 0 where x is so small that this could overflow. */
ALWAYS_INLINE Vec reciprocal(Vec x) {
    return vec_keep(vec_abs(x) >= FLT_MIN, 1 / x);
}

/* factor is the reciprocal of the scale. */
ALWAYS_INLINE Ints codes_of(Vec x, Vec factor, Real low, Real high) {
    Vec shifted = shifted_code(x * factor, low, high);
    return (Ints)shifted - (Ints)vec_broadcast(ROUNDER);
}

/* Magnitudes are compared by their bits, in which a NaN is the greatest. */
ALWAYS_INLINE Vec greater_magnitude(Vec x, Vec magnitude) {
    return vec_select((Mask)vec_abs(x) > (Mask)magnitude, vec_abs(x), magnitude);
}

/* Activations. */

static void encode_group(ActivationGroup *out, const float *x) {
    Vec most = {0};
    UNROLL for (int v = 0; v < GROUP_VECTORS; v++) {
        most = greater_magnitude(vec_load(x + v * WIDTH), most);
    }
    Mask lanes = __builtin_convertvector(vec_lane_numbers(), Mask);
    UNROLL for (int apart = WIDTH / 2; apart > 0; apart /= 2) {
        most = greater_magnitude(vec_shuffle(most, lanes ^ apart), most);
    }

    Vec scale = most / 127, factor = reciprocal(scale);
    int32_t codes[INT8_GROUP], total = 0;
    UNROLL for (int v = 0; v < GROUP_VECTORS; v++) {
        Ints some = codes_of(vec_load(x + v * WIDTH), factor, -127, 127);
        memcpy(codes + v * WIDTH, &some, sizeof some);
    }
    for (int i = 0; i < INT8_GROUP; i++) {
        out->codes[i] = (int8_t)codes[i];
        total += codes[i];
    }
    out->scale = scale[0];
    out->unbias = (uint16_t)(-NIBBLE_BIAS * total);
}

static void encode_activations(ActivationGroup *out, const float *x, size_t columns) {
    for (; columns >= INT8_GROUP; columns -= INT8_GROUP, x += INT8_GROUP)
        encode_group(out++, x);
    if (columns > 0) {
        float padded[INT8_GROUP] = {0};
        memcpy(padded, x, columns * sizeof *x);
        encode_group(out, padded);
    }
}

/* Weights. Each lane works on its own row. */

/* The weight of greatest magnitude, the negative one of a tie, or NaN if there is one. */
static Vec extreme_of(const Vec w[INT8_GROUP]) {
    Vec most = {0}, least = {0};
    Mask has_nan = {0};
    for (int k = 0; k < INT8_GROUP; k++) {
        most = vec_max(w[k], most);
        least = vec_min(w[k], least);
        has_nan |= vec_is_nan(w[k]);
    }
    return vec_replace(vec_select(most > -least, most, least), has_nan, NAN);
}

static Vec absmax_scale(const Vec w[INT8_GROUP]) {
    Vec scale = vec_abs(extreme_of(w)) / 127;
    Vec rounded_up = (Vec)(((Bits)scale + 0xffff) & 0xffff0000);
    return vec_replace(rounded_up, vec_is_nan(scale), NAN);
}

/* Each grid takes the extreme weight to about -8, the code that has no opposite. The weights are
 * first brought to at most 1, so that no square overflows or underflows. */
static Vec searched_scale(const Vec w[INT8_GROUP]) {
    static const Real reach[GRIDS] = {-7.7F, -8.4F};
    Vec extreme = extreme_of(w), to_unit = reciprocal(extreme);
    Vec cross[GRIDS] = {0}, power[GRIDS] = {0};
    for (int k = 0; k < INT8_GROUP; k++) {
        Vec unit = w[k] * to_unit;
        UNROLL for (int grid = 0; grid < GRIDS; grid++) {
            Vec code = shifted_code(unit * reach[grid], -8, 7) - ROUNDER;
            cross[grid] = vec_fma(code, unit, cross[grid]);
            power[grid] = vec_fma(code, code, power[grid]);
        }
    }
    Vec best_fit = {0}, best_scale = vec_broadcast(1);
    for (int grid = 0; grid < GRIDS; grid++) {
        Vec scale = cross[grid] / power[grid], fit = scale * cross[grid];
        best_scale = vec_select(fit > best_fit, scale, best_scale);
        best_fit = vec_select(fit > best_fit, fit, best_fit);
    }
    return vec_as_bf16(best_scale * extreme);
}

/* The codes of four columns, each in one byte of its row's lane. */
ALWAYS_INLINE Uints quad_of(const Vec *w, Vec factor, int bits) {
    Uints quad = {0};
    UNROLL for (int j = 0; j < QUAD; j++) {
        Ints code = bits == 8 ? codes_of(w[j], factor, -127, 127) & 0xff
                              : codes_of(w[j], factor, -8, 7) + NIBBLE_BIAS;
        quad |= (Uints)code << 8 * j;
    }
    return quad;
}

static void encode_weights(WeightCell *cell, int bits, const float *all) {
    for (int row = 0; row < STRIPE_ROWS; row += WIDTH) {
        Vec w[INT8_GROUP];
        for (int k = 0; k < INT8_GROUP; k++)
            w[k] = vec_load(all + k * STRIPE_ROWS + row);
        Vec scale = bits == 8 ? absmax_scale(w) : searched_scale(w);
        Vec factor = reciprocal(scale);
        for (int i = 0; i < WIDTH; i++)
            cell->scales[row + i] = (uint16_t)(((Bits)scale)[i] >> 16);
        for (int quad = 0; quad < GROUP_QUADS * bits / 8; quad++) {
            const Vec *low = w + quad * QUAD;
            Uints codes =
                bits == 8 ? quad_of(low, factor, 8)
                          : quad_of(low, factor, 4) | quad_of(low + INT8_GROUP / 2, factor, 4) << 4;
            memcpy(cell->quads[quad][row], &codes, sizeof codes);
        }
    }
}

const Int8Kernels KERNEL(int8_kernels) = {.encode_weights = encode_weights,
                                          .encode_activations = encode_activations,
                                          .multiply = KERNEL(multiply_stripe)};

#endif
