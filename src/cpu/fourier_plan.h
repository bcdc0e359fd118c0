/* fourier_plan.h: the passes of an FFT of one length, with their twiddle factors. */
#ifndef TWILL_CPU_FOURIER_PLAN_H
#define TWILL_CPU_FOURIER_PLAN_H

#include "kernel/fourier.h"

enum { MAX_PASSES = 64 };

/* Each pass has a width and a stride of 1, and every part. The tables follow in one block. */
typedef struct FourierPlan {
    size_t length;
    DType real;
    size_t pass_count;
    FourierPass passes[MAX_PASSES];
} FourierPlan;

/* Whether no prime factor is above MAX_RADIX. */
bool is_smooth_length(size_t length);

/* For a smooth length above 1. The runtime keeps the last few, unless they are large. It lasts
 * until the next call, or as long as a temporary does. */
const FourierPlan *fourier_plan(size_t length, DType real);

/* Element i = exp(-2 pi i turns[i] / whole), where turns[i] < whole. The symmetries of the circle
 * hold exactly. */
void unit_roots(SplitRows out, DType real, const uint64_t *turns, size_t count, uint64_t whole);

#endif
