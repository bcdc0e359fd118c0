/* fourier.c: butterflies of radix 2, 4 and any odd prime, a vector of lanes at a time. */
#include "kernel/fourier.h"

#include "kernel/loops/product_parts.h"

/* Unrolls a loop over a radix that is a small constant. Clang does so unasked. */
#if defined(__clang__) || defined(TWILL_SANITIZE) || defined(ISA_PORTABLE)
#define FEW_TURNS
#else
#define FEW_TURNS _Pragma("GCC unroll 5")
#endif

typedef struct {
    Vec re, im;
} ComplexVec;

ALWAYS_INLINE ComplexVec plus(ComplexVec a, ComplexVec b) {
    return (ComplexVec){.re = a.re + b.re, .im = a.im + b.im};
}

ALWAYS_INLINE ComplexVec minus(ComplexVec a, ComplexVec b) {
    return (ComplexVec){.re = a.re - b.re, .im = a.im - b.im};
}

/* a + i b and a - i b. */
ALWAYS_INLINE ComplexVec plus_turned(ComplexVec a, ComplexVec b) {
    return (ComplexVec){.re = a.re - b.im, .im = a.im + b.re};
}

ALWAYS_INLINE ComplexVec minus_turned(ComplexVec a, ComplexVec b) {
    return (ComplexVec){.re = a.re + b.im, .im = a.im - b.re};
}

ALWAYS_INLINE ComplexVec plus_multiple(ComplexVec sum, Real factor, ComplexVec x) {
    Vec wide = vec_broadcast(factor);
    return (ComplexVec){.re = vec_fma(wide, x.re, sum.re), .im = vec_fma(wide, x.im, sum.im)};
}

ALWAYS_INLINE ComplexVec twiddled(ComplexVec x, ComplexVec w) {
    return (ComplexVec){.re = vec_fma(x.re, w.re, -(x.im * w.im)),
                        .im = vec_fma(x.re, w.im, x.im * w.re)};
}

ALWAYS_INLINE void butterfly_of_4(ComplexVec *y, const ComplexVec *x) {
    ComplexVec even = plus(x[0], x[2]), odd = plus(x[1], x[3]);
    ComplexVec even_gap = minus(x[0], x[2]), odd_gap = minus(x[1], x[3]);
    y[0] = plus(even, odd);
    y[1] = minus_turned(even_gap, odd_gap);
    y[2] = minus(even, odd);
    y[3] = plus_turned(even_gap, odd_gap);
}

/* Inputs j and r - j meet the same cosine, and opposite sines. */
ALWAYS_INLINE void odd_butterfly(ComplexVec *y, const ComplexVec *x, size_t r, const Real *cosines,
                                 const Real *sines) {
    ComplexVec sums[MAX_RADIX / 2 + 1], gaps[MAX_RADIX / 2 + 1];
    y[0] = x[0];
    FEW_TURNS for (size_t j = 1; j <= r / 2; j++) {
        sums[j] = plus(x[j], x[r - j]);
        gaps[j] = minus(x[j], x[r - j]);
        y[0] = plus(y[0], sums[j]);
    }
    FEW_TURNS for (size_t k = 1; k <= r / 2; k++) {
        ComplexVec even = x[0], odd = {0};
        size_t root = 0;
        FEW_TURNS for (size_t j = 1; j <= r / 2; j++) {
            root = root + k < r ? root + k : root + k - r;
            even = plus_multiple(even, cosines[root], sums[j]);
            odd = plus_multiple(odd, sines[root], gaps[j]);
        }
        y[k] = plus_turned(even, odd);
        y[r - k] = minus_turned(even, odd);
    }
}

ALWAYS_INLINE ComplexVec load_lanes(SplitRows rows, size_t at, size_t lanes) {
    return (ComplexVec){.re = load_up_to((const Real *)rows.re + at, lanes),
                        .im = load_up_to((const Real *)rows.im + at, lanes)};
}

ALWAYS_INLINE ComplexVec load_real_lanes(SplitRows rows, size_t at, size_t lanes) {
    return (ComplexVec){.re = load_up_to((const Real *)rows.re + at, lanes)};
}

typedef enum { NO_TWIDDLES, SHARED_TWIDDLES, TWIDDLES_BY_LANE } Twiddling;

ALWAYS_INLINE ComplexVec twiddle_for(const FourierPass *pass, Twiddling twiddling, size_t k,
                                     size_t p, size_t at, size_t lanes) {
    size_t row = (k - 1) * pass->twiddles.step;
    if (twiddling == TWIDDLES_BY_LANE)
        return load_lanes(pass->twiddles, row + p * pass->twiddle_part_step + at, lanes);
    return (ComplexVec){.re = vec_broadcast(((const Real *)pass->twiddles.re)[row + p]),
                        .im = vec_broadcast(((const Real *)pass->twiddles.im)[row + p])};
}

/* The lanes from `at` on, of the butterfly for part p and sequence q. */
ALWAYS_INLINE void butterfly(const FourierPass *pass, size_t r, Twiddling twiddling, SplitRows out,
                             SplitRows in, size_t p, size_t q, size_t at, size_t lanes) {
    size_t from = (q + pass->stride * p) * in.step + at,
           to = (q + pass->stride * r * p) * out.step + at;
    size_t in_gap = pass->stride * pass->parts * in.step, out_gap = pass->stride * out.step;
    ComplexVec x[MAX_RADIX], y[MAX_RADIX];
    FEW_TURNS for (size_t j = 0; j < r; j++, from += in_gap) {
        x[j] = in.im ? load_lanes(in, from, lanes) : load_real_lanes(in, from, lanes);
    }
    if (r == 2) {
        y[0] = plus(x[0], x[1]);
        y[1] = minus(x[0], x[1]);
    } else if (r == 4) {
        butterfly_of_4(y, x);
    } else {
        odd_butterfly(y, x, r, pass->roots.re, pass->roots.im);
    }
    FEW_TURNS for (size_t k = 0; k < r; k++, to += out_gap) {
        if (k > 0 && twiddling != NO_TWIDDLES)
            y[k] = twiddled(y[k], twiddle_for(pass, twiddling, k, p, at, lanes));
        store_up_to((Real *)out.re + to, y[k].re, lanes);
        store_up_to((Real *)out.im + to, y[k].im, lanes);
    }
}

/* The last vector of a row overlaps the one before it. */
ALWAYS_INLINE void butterflies(const FourierPass *pass, size_t r, Twiddling twiddling,
                               SplitRows out, SplitRows in, size_t lanes) {
    size_t last = pass->width - lanes;
    for (size_t p = 0; p < pass->parts; p++)
        for (size_t q = 0; q < pass->stride; q++)
            for (size_t at = 0; at < pass->width; at += WIDTH)
                butterfly(pass, r, twiddling, out, in, p, q, min_size(at, last), lanes);
}

/* Each kind of twiddling gets its own loop. The pass is copied, so that no store can be taken to
 * change it. */
ALWAYS_INLINE void run_pass(FourierPass pass, size_t r, SplitRows out, SplitRows in) {
    Twiddling twiddling = !pass.twiddles.re        ? NO_TWIDDLES
                          : pass.twiddle_part_step ? TWIDDLES_BY_LANE
                                                   : SHARED_TWIDDLES;
    if (pass.width < WIDTH)
        butterflies(&pass, r, twiddling, out, in, pass.width);
    else if (twiddling == NO_TWIDDLES)
        butterflies(&pass, r, NO_TWIDDLES, out, in, WIDTH);
    else if (twiddling == SHARED_TWIDDLES)
        butterflies(&pass, r, SHARED_TWIDDLES, out, in, WIDTH);
    else
        butterflies(&pass, r, TWIDDLES_BY_LANE, out, in, WIDTH);
}

FourierKernel KERNEL(fourier);

void KERNEL(fourier)(const FourierPass *pass, SplitRows out, SplitRows in) {
    switch (pass->radix) {
    case 2:
        run_pass(*pass, 2, out, in);
        break;
    case 3:
        run_pass(*pass, 3, out, in);
        break;
    case 4:
        run_pass(*pass, 4, out, in);
        break;
    case 5:
        run_pass(*pass, 5, out, in);
        break;
    default:
        assert(pass->radix > 5 && pass->radix <= MAX_RADIX && pass->radix % 2 == 1);
        run_pass(*pass, pass->radix, out, in);
    }
}
