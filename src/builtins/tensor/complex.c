/* complex.c: the builtins of complex numbers and Fourier transforms. */
#include "builtins/tensor/complex.h"

#include <inttypes.h>

#include "builtins/tensor/args.h"
#include "ops/complex/fourier.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "value/complex.h"
#include "vm/invoke.h"

/* Other builtins, on complex operands */

typedef enum { REAL_PART, IMAGINARY_PART } Part;

static bool holds_complex_within(Value value, int levels) {
    for (size_t i = 0; value.kind == KIND_LIST && levels > 0 && i < value.list->count; i++) {
        Value item = value.list->items[i];
        if (item.kind == KIND_COMPLEX || (i == 0 && holds_complex_within(item, levels - 1)))
            return true;
    }
    return value.kind == KIND_COMPLEX;
}

bool holds_complex(Value value) {
    return holds_complex_within(value, MAX_RANK);
}

static Value part_of(Value value, Part part, size_t depth) {
    if (value.kind == KIND_LIST) {
        shape_check_rank(depth + 1);
        List *parts = list_new(value.list->count);
        for (size_t i = 0; i < value.list->count; i++)
            list_push(parts, part_of(value.list->items[i], part, depth + 1));
        return list_value(parts);
    }
    if (!is_complex_or_real(value))
        return value;
    ComplexParts z = complex_completed(value_parts(value));
    return array_value(part == REAL_PART ? z.re : z.im);
}

static Value run_on_part(const Args *args, size_t first, size_t count, Part part) {
    List *values = list_of(args->values, args->count);
    for (size_t i = first; i < first + count; i++)
        list_set(values, i, part_of(args->values[i], part, 0));
    Args real = *args;
    real.values = values->items;
    return run_builtin(&real);
}

static Value joined(Value re, Value im) {
    if (re.kind != KIND_LIST) {
        ComplexParts z = {.re = value_array(re), .im = value_array(im)};
        return complex_stored_as(complex_value(z), z.re->dtype);
    }
    List *pieces = list_new(re.list->count);
    for (size_t i = 0; i < re.list->count; i++)
        list_push(pieces, joined(re.list->items[i], im.list->items[i]));
    return list_value(pieces);
}

static Value run_on_both_parts(const Args *args, size_t first, size_t count) {
    Value re = run_on_part(args, first, count, REAL_PART);
    return joined(re, run_on_part(args, first, count, IMAGINARY_PART));
}

/* A complex value anywhere else is refused as it would have been. */
static void refuse_others(const Args *args, size_t first, size_t count) {
    for (size_t i = 0; i < args->count; i++)
        if (args->values[i].kind == KIND_COMPLEX && (i < first || i >= first + count))
            fail_argument(args, i, "real");
}

Value on_each_part(const Args *args) {
    refuse_others(args, 0, 1);
    return run_on_both_parts(args, 0, 1);
}

Value on_each_choice(const Args *args) {
    refuse_others(args, 1, 2);
    return run_on_both_parts(args, 1, 2);
}

Value on_real_part(const Args *args) {
    refuse_others(args, 0, 1);
    return run_on_part(args, 0, 1, REAL_PART);
}

Value complex_elementwise(const Args *args) {
    ComplexParts z = value_parts(args->values[0]);
    switch (args->builtin->variant) {
    case MAP_ABS:
        return array_value(complex_abs(z));
    case MAP_SQUARE:
        return complex_value(complex_mul(z, z));
    case MAP_SQRT:
        return complex_value(complex_sqrt(z));
    case MAP_EXP:
        return complex_value(complex_exp(z));
    case MAP_LOG:
        return complex_value(complex_log(z));
    case MAP_POW:
        return complex_value(complex_pow(z, value_parts(args->values[1])));
    default:
        fail("it takes no complex numbers; real(z), imag(z) and abs(z) are real");
    }
}

/* Their own builtins */

static Value complex_body(const Args *args) {
    return complex_value((ComplexParts){.re = arg_array(args, 0), .im = arg_array(args, 1)});
}

static Value part_body(const Args *args) {
    return part_of(args->values[0], args->builtin->variant, 0);
}

static Value conj_body(const Args *args) {
    ComplexParts z = complex_conjugate(value_parts(args->values[0]));
    return z.im ? complex_value(z) : array_value(z.re);
}

static Value angle_body(const Args *args) {
    return array_value(complex_angle(value_parts(args->values[0])));
}

/* Fourier transforms, whose parameters are (x, [n], axis) */

enum { FFT, IFFT, RFFT, IRFFT };

/* x with that axis last, and cut or filled with zeros to the length. */
static Array *as_signal(Array *x, int axis, Dim length) {
    int last = x->shape.rank - 1;
    Dim given = x->shape.dim[axis];
    x = tensor_move_axis(x, axis, last);
    return length <= given ? tensor_slice(x, last, 0, length)
                           : tensor_pad(x, last, 0, length - given, array_number(0));
}

static Value fourier_body(const Args *args) {
    int kind = args->builtin->variant;
    ComplexParts z = value_parts(args->values[0]);
    int axis = axis_argument(args, 2, z.re), last = z.re->shape.rank - 1;
    Dim given = z.re->shape.dim[axis];
    Dim n = arg_given(args, 1) ? arg_count(args, 1) : kind == IRFFT ? 2 * (given - 1) : given;
    if (n < 1)
        fail("a transform needs a length of 1 or more, but this one's is %" PRId64, n);
    Dim length = kind == IRFFT ? n / 2 + 1 : n;
    z.re = as_signal(z.re, axis, length);
    z.im = z.im ? as_signal(z.im, axis, length) : NULL;
    if (kind == IRFFT)
        return array_value(tensor_move_axis(real_inverse_fft(z, n), last, axis));
    z = kind == RFFT ? real_fft(z.re) : kind == FFT ? complex_fft(z) : complex_inverse_fft(z);
    z.re = tensor_move_axis(z.re, last, axis);
    z.im = tensor_move_axis(z.im, last, axis);
    return complex_value(z);
}

#define ANY_NUMBERS "Tensor|Complex"
#define LENGTH_AND_AXIS ", [n: Count], axis: Count = -1"

const Builtin complex_builtins[] = {
    {.name = "complex",
     .params = "re: Tensor, im: Tensor = 0",
     .result = "Complex",
     .doc = "The complex tensor re + im * i. The two broadcast.",
     .body = complex_body,
     .traits = SHAPED,
     .derivative = DIFFERENTIABLE,
     .samples =
         "complex(m, s); complex(c, v) * complex(s, m) - 1 / complex(v, s) + m; "
         "complex(m, v) @ complex(w); complex(m - 1, c - 1) ^ complex(s, v) + 2 ^ complex(v, s); "
         "complex(v, s) ^ -3 + complex(v, -s) ^ 1.5; "
         "[sqrt(complex(m - 1, v)), sqrt(complex(m - 1, -v)), log(complex(m - 1, v))]; "
         "[exp(complex(m, v)), abs(complex(m - 1, v)), sum(-complex(t, v), axis)[1]]"},
    {.name = "real",
     .params = "z: " ANY_NUMBERS,
     .result = "Tensor",
     .doc = "The real part.",
     .body = part_body,
     .variant = REAL_PART,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "real(complex(m, v)); real(m)"},
    {.name = "imag",
     .params = "z: " ANY_NUMBERS,
     .result = "Tensor",
     .doc = "The imaginary part.",
     .body = part_body,
     .variant = IMAGINARY_PART,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "imag(complex(m, v)); imag(m)"},
    {.name = "conj",
     .params = "z: " ANY_NUMBERS,
     .result = "Complex",
     .doc = "The complex conjugate. A real tensor is its own.",
     .body = conj_body,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "conj(complex(m, v))"},
    {.name = "angle",
     .params = "z: " ANY_NUMBERS,
     .result = "Tensor",
     .doc = "The angle from the positive real axis, from -pi to pi.",
     .body = angle_body,
     .traits = SHAPED | DROPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "angle(complex(m - 1, v))"},
    {.name = "fft",
     .params = "x: " ANY_NUMBERS LENGTH_AND_AXIS,
     .result = "Complex",
     .doc = "The discrete Fourier transform along an axis, which is first cut or padded to n.",
     .body = fourier_body,
     .variant = FFT,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "fft(complex(t, v), axis = axis); fft(m / 4, 37)"},
    {.name = "ifft",
     .params = "x: " ANY_NUMBERS LENGTH_AND_AXIS,
     .result = "Complex",
     .doc = "The inverse of fft, which divides by n.",
     .body = fourier_body,
     .variant = IFFT,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "ifft(complex(m, v), 7)"},
    {.name = "rfft",
     .params = "x: Tensor" LENGTH_AND_AXIS,
     .result = "Complex",
     .doc = "The first n // 2 + 1 elements of the fft of a real tensor.",
     .body = fourier_body,
     .variant = RFFT,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "rfft(t, axis = axis)"},
    {.name = "irfft",
     .params = "x: " ANY_NUMBERS LENGTH_AND_AXIS,
     .result = "Tensor",
     .doc = "The real signal of length n whose rfft is x. Give n if that is odd.",
     .body = fourier_body,
     .variant = IRFFT,
     .traits = SHAPED | KEEPS_UNITS,
     .derivative = DIFFERENTIABLE,
     .samples = "irfft(complex(m, v)); irfft(complex(m, v), 5, 0)"},
    {0},
};
