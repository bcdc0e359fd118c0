/* int8_product.c: the integer GEMM of one stripe of weights, in register tiles of a few rows of x.
 *
 * At 4 bits the products of a whole group fit in 16-bit lanes, and are widened once. At 8 bits
 * each pair of products fills its lane, and is widened at once.
 *
 * Functions that take an Int8Tile as a constant are compiled once for each. */
#include "kernel/loops/int8_parts.h"

#if REAL_BITS == 32

#include "base/memory.h"
#include "kernel/simd/bytes.h"

enum {
    STRIPE_VECTORS = STRIPE_ROWS / WIDTH,
    TALL_TILE = WIDTH == 16  ? 8
                : WIDTH == 8 ? 4
                             : 2, /* rows of x, for 8 vectors of sums */
    PREFETCH_BYTES = 2048,
};

typedef struct {
    int bits, count;
} Int8Tile;

typedef Ints TileDots[TALL_TILE][STRIPE_VECTORS];

/* Keeps the compiler from reordering a chain of integer additions into a tree, whose terms would
 * not fit in the registers. */
#if defined(ISA_AVX2) || defined(__AVX512BW__)
#define IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define IN_REGISTER(vector) (void)0
#endif

ALWAYS_INLINE Octets weight_quads(const WeightCell *cell, int quad, int v) {
    return (Octets)vec_load((const Real *)cell->quads[quad][v * WIDTH]);
}

ALWAYS_INLINE Octets broadcast_quad(const ActivationGroup *x, int quad) {
    int32_t codes;
    memcpy(&codes, x->codes + quad * QUAD, sizeof codes);
    return (Octets)(codes + (Ints){0});
}

ALWAYS_INLINE void dot_bytes(TileDots dots, const WeightCell *cell, const ActivationGroup *x,
                             size_t x_step, int count) {
    UNROLL for (int quad = 0; quad < GROUP_QUADS; quad++) {
        UNROLL for (int i = 0; i < count; i++) {
            Octets codes = broadcast_quad(x + i * x_step, quad);
            UNROLL for (int v = 0; v < STRIPE_VECTORS; v++) {
                Ints dot = add_pairs(signed_pair_products(codes, weight_quads(cell, quad, v)));
                dots[i][v] = quad > 0 ? dots[i][v] + dot : dot;
                IN_REGISTER(dots[i][v]);
            }
        }
    }
}

/* A lane's sum is of 16 products of at most 15 * 127, which is 30,480. The lane that starts from
 * `unbias` may wrap round, and ends within 16 * 8 * 127 * 2, which is 32,512. */
ALWAYS_INLINE void dot_nibbles(TileDots dots, const WeightCell *cell, const ActivationGroup *x,
                               size_t x_step, int count) {
    Ushorts sums[TALL_TILE][STRIPE_VECTORS];
    UNROLL for (int quad = 0; quad < GROUP_QUADS; quad++) {
        Octets weights[STRIPE_VECTORS];
        UNROLL for (int v = 0; v < STRIPE_VECTORS; v++) {
            Ushorts both = (Ushorts)weight_quads(cell, quad / 2, v);
            weights[v] = (Octets)((quad % 2 ? both >> 4 : both) & 0x0f0f);
        }
        UNROLL for (int i = 0; i < count; i++) {
            const ActivationGroup *group = x + i * x_step;
            Octets codes = broadcast_quad(group, quad / 2 + quad % 2 * GROUP_QUADS / 2);
            UNROLL for (int v = 0; v < STRIPE_VECTORS; v++) {
                Ushorts so_far = quad > 0 ? sums[i][v] : (Ushorts)(group->unbias + (Ints){0});
                sums[i][v] = so_far + (Ushorts)pair_products(weights[v], codes);
                IN_REGISTER(sums[i][v]);
            }
        }
    }
    UNROLL for (int i = 0; i < count; i++) {
        UNROLL for (int v = 0; v < STRIPE_VECTORS; v++) {
            dots[i][v] = add_pairs((Shorts)sums[i][v]);
        }
    }
}

/* The address is computed as an integer, because a pointer past the end would be undefined. */
ALWAYS_INLINE void prefetch_cell(const void *cell, int bits) {
    UNROLL for (size_t at = 0; at < cell_bytes(bits); at += CACHE_LINE) {
        __builtin_prefetch((void *)((uintptr_t)cell + PREFETCH_BYTES + at)); // NOLINT(*-int-to-ptr)
    }
}

ALWAYS_INLINE void multiply_tile(const StripeProduct *p, size_t first, Int8Tile tile) {
    Vec sums[TALL_TILE][STRIPE_VECTORS] = {0};
    size_t groups = p->groups;
    const ActivationGroup *x = p->x + first * groups;
    const char *cells = p->cells;
    for (size_t group = 0; group < groups; group++, x++, cells += cell_bytes(tile.bits)) {
        const WeightCell *cell = (const WeightCell *)cells;
        if (tile.count < TALL_TILE)
            prefetch_cell(cell, tile.bits);
        TileDots dots;
        if (tile.bits == 8)
            dot_bytes(dots, cell, x, groups, tile.count);
        else
            dot_nibbles(dots, cell, x, groups, tile.count);
        UNROLL for (int v = 0; v < STRIPE_VECTORS; v++) {
            Vec scales = vec_load_as(cell->scales, BF16, v * WIDTH);
            UNROLL for (int i = 0; i < tile.count; i++) {
                Vec dot = __builtin_convertvector(dots[i][v], Vec);
                sums[i][v] = vec_fma(dot, scales * x[i * groups].scale, sums[i][v]);
            }
        }
    }
    UNROLL for (int i = 0; i < tile.count; i++) {
        Real *out = p->out + (first + i) * p->out_step;
        UNROLL for (size_t v = 0; v < STRIPE_VECTORS; v++) {
            if (v * WIDTH < p->rows)
                store_up_to(out + v * WIDTH, sums[i][v], p->rows - v * WIDTH);
        }
    }
}

ALWAYS_INLINE void multiply_as(const StripeProduct *p, int bits) {
    size_t first = 0;
    for (; first + TALL_TILE <= p->count; first += TALL_TILE)
        multiply_tile(p, first, (Int8Tile){.bits = bits, .count = TALL_TILE});
    for (; first < p->count; first++)
        multiply_tile(p, first, (Int8Tile){.bits = bits, .count = 1});
}

void KERNEL(multiply_stripe)(const StripeProduct *product) {
    if (product->bits == 8)
        multiply_as(product, 8);
    else
        multiply_as(product, 4);
}

#endif
