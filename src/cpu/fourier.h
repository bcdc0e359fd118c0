/* fourier.h: the fast Fourier transform of rows of a smooth length, on all cores. */
#ifndef TWILL_CPU_FOURIER_H
#define TWILL_CPU_FOURIER_H

#include "cpu/fourier_plan.h"

/* Row t of `out` = the sums over j of in[t][j] * exp(-2 pi i j k / length). Rows lie end to end,
 * and may be shorter than the plan's length: the input is padded with zeros from in.step on, and
 * only the first out.step frequencies are stored. If in.im is NULL, the input is real. */
void fourier_transform(const FourierPlan *plan, SplitRows out, SplitRows in, size_t rows);

#endif
