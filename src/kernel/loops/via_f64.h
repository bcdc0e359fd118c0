/* via_f64.h: the f32 functions that have only an f64 formula. They widen their operands, call
 * the f64 kernel of the same instruction set, and round its result. */
#ifndef TWILL_KERNEL_LOOPS_VIA_F64_H
#define TWILL_KERNEL_LOOPS_VIA_F64_H

#include "kernel/kernel.h"
#include "kernel/math/power.h"

#if REAL_BITS == 32

extern MapKernel *const FOR_ISA(map, f64)[MAP_COUNT];

/* A unary kind ignores b. */
static Vec via_f64(MapKind kind, Vec a, Vec b) {
    Doubles wide_a = __builtin_convertvector(a, Doubles);
    Doubles wide_b = __builtin_convertvector(b, Doubles);
    Stream in[] = {{.data = &wide_a}, {.data = &wide_b}};
    FOR_ISA(map, f64)[kind](&wide_a, in, 1, WIDTH);
    return __builtin_convertvector(wide_a, Vec);
}

static Vec vec_atan2(Vec y, Vec x) {
    return via_f64(MAP_ATAN2, y, x);
}

static Vec vec_lgamma(Vec x) {
    return via_f64(MAP_LGAMMA, x, x);
}

static Vec vec_polygamma(Vec x, Vec order) {
    return via_f64(MAP_POLYGAMMA, x, order);
}

static Vec general_power(Vec x, Vec p) {
    return via_f64(MAP_POW, x, p);
}

#endif
#endif
