/* fourier.h: discrete Fourier transforms along the last axis, whose length is 1 or more. */
#ifndef TWILL_OPS_COMPLEX_FOURIER_H
#define TWILL_OPS_COMPLEX_FOURIER_H

#include "ops/complex/arithmetic.h"

/* The inverse divides by the length. */
ComplexParts complex_fft(ComplexParts z);
ComplexParts complex_inverse_fft(ComplexParts z);

/* The first length / 2 + 1 frequencies of a real signal, and the signal that has those. */
ComplexParts real_fft(Array *x);
Array *real_inverse_fft(ComplexParts half, Dim length);

extern const Op fft_op;

#endif
