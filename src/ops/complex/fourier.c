/* One primitive transforms a smooth length, and all else is composed from it. Exchanging the real
 * and imaginary parts before and after turns the transform into its adjoint. */
#include "ops/complex/fourier.h"

#include "cpu/fourier.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/rule.h"

enum { RE, IM };

static Dim length_of(const Array *x) {
    return shape_from_end(x->shape, 1);
}

static ComplexParts exchanged(ComplexParts z) {
    return (ComplexParts){.re = z.im, .im = z.re};
}

/* The signal is padded with zeros to the length, and only the first frequencies are kept. */
typedef struct {
    Dim length, kept;
} FourierSizes;

/* With no imaginary part, the primitive has one operand. */
static ComplexParts smooth_fft(ComplexParts z, Dim length, Dim kept) {
    Array *in[] = {[RE] = z.re, [IM] = z.im}, *out[2];
    FourierSizes sizes = {.length = length, .kept = kept};
    op_apply_several(
        &(OpCall){.op = &fft_op, .in = in, .count = z.im ? 2 : 1, WITH_ATTRIBUTES(sizes)}, out);
    return (ComplexParts){.re = out[RE], .im = out[IM]};
}

static FourierSizes sizes_of(const OpCall *call) {
    return *(const FourierSizes *)call->attributes;
}

static size_t fft_count(UNUSED const OpCall *call) {
    return 2;
}

static void fft_shape(const OpCall *call, Form *forms) {
    Form form = array_form(call->in[RE]);
    form.shape = shape_with(form.shape, form.shape.rank - 1, sizes_of(call).kept);
    forms[RE] = forms[IM] = form;
}

static void fft_eval(const OpCall *call, const Form *forms, Array **results) {
    for (int i = RE; i <= IM; i++)
        results[i] = array_new(forms[i].dtype, forms[i].shape);
    SplitRows in = {.re = (void *)array_read(call->in[RE]),
                    .im = call->count > IM ? (void *)array_read(call->in[IM]) : NULL,
                    .step = (size_t)length_of(call->in[RE])};
    SplitRows out = {.re = array_write(results[RE]),
                     .im = array_write(results[IM]),
                     .step = (size_t)length_of(results[RE])};
    if (results[RE]->count > 0)
        fourier_transform(fourier_plan((size_t)sizes_of(call).length, forms[RE].dtype), out, in,
                          results[RE]->count / out.step);
}

/* Either may be NULL, for zeros. */
static ComplexParts parts_or_zeros(Array *const *parts) {
    return (ComplexParts){.re = parts[RE] ? parts[RE] : zero_derivative(parts[IM]),
                          .im = parts[IM] ? parts[IM] : zero_derivative(parts[RE])};
}

/* The cotangent of all frequencies, with the signs of zeros that the rule of a slice gives. */
static Array *uncut(Array *g, Dim length) {
    if (length_of(g) == length)
        return g;
    int last = g->shape.rank - 1;
    Shape shape = shape_with(g->shape, last, length);
    View *view = view_whole(shape);
    view_narrow(view, last, 0, length_of(g), 1);
    return scatter_into_zeros(shape, (Selection){.view = view}, g);
}

static void fft_vjp(const OpCall *call, UNUSED Array *const *results, Array *const *g,
                    Array **shares) {
    Dim length = sizes_of(call).length;
    ComplexParts whole = parts_or_zeros(g);
    whole.im = uncut(whole.im, length);
    whole.re = uncut(whole.re, length);
    ComplexParts share = exchanged(smooth_fft(exchanged(whole), length, length_of(call->in[RE])));
    shares[RE] = share.re;
    if (call->count > IM)
        shares[IM] = share.im;
}

static void fft_jvp(const OpCall *call, UNUSED Array *const *results, Array *const *tangent,
                    Array **result_tangents) {
    ComplexParts z = call->count > IM ? parts_or_zeros(tangent) : (ComplexParts){.re = tangent[RE]};
    ComplexParts moved = smooth_fft(z, sizes_of(call).length, sizes_of(call).kept);
    result_tangents[RE] = moved.re;
    result_tangents[IM] = moved.im;
}

static const SeveralResults fft_rules = {
    .count = fft_count, .shape = fft_shape, .eval = fft_eval, .vjp = fft_vjp, .jvp = fft_jvp};

const Op fft_op = {
    .name = "fft", .attributes = "length, kept", .several = &fft_rules, .takes_batches = true};

/* Along the last axis */

static Array *sliced(Array *x, Dim start, Dim stop) {
    return tensor_slice(x, x->shape.rank - 1, start, stop);
}

static ComplexParts first_of(ComplexParts z, Dim count) {
    Array *re = sliced(z.re, 0, count);
    return (ComplexParts){.re = re, .im = sliced(z.im, 0, count)};
}

static Array *padded(Array *x, Dim length) {
    return tensor_pad(x, x->shape.rank - 1, 0, length - length_of(x), array_number(0));
}

/* x, and then its positions from `last` back to 1. */
static Array *mirrored(Array *x, Dim last, bool negates) {
    Array *back = tensor_flip(sliced(x, 1, last + 1), x->shape.rank - 1);
    Array *pieces[] = {x, negates ? tensor_unary(MAP_NEG, back) : back};
    return tensor_concat(pieces, COUNT_OF(pieces), x->shape.rank - 1);
}

static ComplexParts divided_by(ComplexParts z, Dim count) {
    Array *divisor = array_filled(z.re->dtype, SCALAR_SHAPE, (double)count);
    return complex_div(z, (ComplexParts){.re = divisor});
}

/* Bluestein's algorithm */

/* exp(-pi i k^2 / n) for k < n. */
static ComplexParts chirp_of(Dim n, DType real) {
    ComplexParts chirp = {.re = array_new(real, SHAPE(n))};
    chirp.im = array_new(real, SHAPE(n));
    uint64_t *turns = scratch((size_t)n, sizeof *turns), whole = 2 * (uint64_t)n;
    for (uint64_t k = 0, square = 0; k < (uint64_t)n; square = (square + 2 * k + 1) % whole, k++)
        turns[k] = square;
    SplitRows out = {.re = array_write(chirp.re), .im = array_write(chirp.im)};
    unit_roots(out, real, turns, (size_t)n, whole);
    return chirp;
}

/* The least length from `least` on that is 4, 5 or 6 times a power of two. */
static Dim convolution_length(Dim least) {
    for (Dim power = 1;; power *= 2)
        for (Dim factor = 4; factor <= 6; factor++)
            if (factor * power >= least)
                return factor * power;
}

/* Since jk = (j^2 + k^2 - (k - j)^2) / 2, the transform is a convolution between two chirps. */
static ComplexParts chirp_fft(ComplexParts z) {
    Dim n = length_of(z.re), length = convolution_length(2 * n - 1);
    ComplexParts chirp = chirp_of(n, z.re->dtype), back = complex_conjugate(chirp);
    ComplexParts filter = {.re = mirrored(padded(back.re, length - n + 1), n - 1, false),
                           .im = mirrored(padded(back.im, length - n + 1), n - 1, false)};
    ComplexParts response = divided_by(smooth_fft(filter, length, length), length);
    ComplexParts product = complex_mul(smooth_fft(complex_mul(z, chirp), length, length), response);
    return complex_mul(exchanged(smooth_fft(exchanged(product), length, n)), chirp);
}

/* The transforms */

static ComplexParts first_frequencies(ComplexParts z, Dim kept) {
    bool is_real = !z.im;
    z = complex_completed(z);
    Dim length = length_of(z.re);
    if (length == 1 || z.re->count == 0)
        return first_of(z, kept);
    bool is_hollow = array_is_hollow(z.re) || array_is_hollow(z.im);
    if (!is_smooth_length((size_t)length) && !is_hollow)
        return first_of(chirp_fft(z), kept);
    return smooth_fft(is_real ? (ComplexParts){.re = z.re} : z, length, kept);
}

ComplexParts complex_fft(ComplexParts z) {
    return first_frequencies(z, length_of(z.re));
}

ComplexParts complex_inverse_fft(ComplexParts z) {
    z = complex_completed(z);
    return divided_by(exchanged(complex_fft(exchanged(z))), length_of(z.re));
}

ComplexParts real_fft(Array *x) {
    return first_frequencies((ComplexParts){.re = x}, length_of(x) / 2 + 1);
}

/* The other frequencies are the conjugates of these. */
Array *real_inverse_fft(ComplexParts half, Dim length) {
    half = complex_completed(half);
    ComplexParts whole = {.re = mirrored(half.re, (length - 1) / 2, false)};
    whole.im = mirrored(half.im, (length - 1) / 2, true);
    return complex_inverse_fft(whole).re;
}
