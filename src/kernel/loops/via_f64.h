/* via_f64.h: the f32 functions that have only an f64 formula. They widen their operands, call
 * the f64 kernel of the same instruction set, and round its result. */
#ifndef TWILL_KERNEL_LOOPS_VIA_F64_H
#define TWILL_KERNEL_LOOPS_VIA_F64_H

#include "kernel/kernel.h"
#include "kernel/math/power.h"

#if REAL_BITS == 32

extern MapKernel *const FOR_ISA(map, f64)[MAP_COUNT];

/* A kind ignores the operands that it does not have. */
static Vec via_f64(MapKind kind, Vec a, Vec b, Vec c) {
    Doubles wide[] = {__builtin_convertvector(a, Doubles), __builtin_convertvector(b, Doubles),
                      __builtin_convertvector(c, Doubles)};
    Stream in[] = {{.data = &wide[0]}, {.data = &wide[1]}, {.data = &wide[2]}};
    FOR_ISA(map, f64)[kind](wide, in, 1, WIDTH);
    return __builtin_convertvector(wide[0], Vec);
}

// clang-format off
#define VIA_F64_1(name, kind) static Vec name(Vec a) { return via_f64(kind, a, a, a); }
#define VIA_F64_2(name, kind) static Vec name(Vec a, Vec b) { return via_f64(kind, a, b, b); }
#define VIA_F64_3(name, kind) static Vec name(Vec a, Vec b, Vec c) { return via_f64(kind, a, b, c); }
// clang-format on

VIA_F64_1(vec_asin, MAP_ASIN)
VIA_F64_1(vec_acos, MAP_ACOS)
VIA_F64_1(vec_atan, MAP_ATAN)
VIA_F64_2(vec_atan2, MAP_ATAN2)
VIA_F64_1(vec_lgamma, MAP_LGAMMA)
VIA_F64_1(vec_digamma, MAP_DIGAMMA)
VIA_F64_2(vec_polygamma, MAP_POLYGAMMA)
VIA_F64_2(vec_gammainc, MAP_GAMMAINC)
VIA_F64_2(vec_gamma_density, MAP_GAMMA_DENSITY)
VIA_F64_3(vec_betainc, MAP_BETAINC)
VIA_F64_3(vec_beta_density, MAP_BETA_DENSITY)

static Vec general_power(Vec x, Vec p) {
    return via_f64(MAP_POW, x, p, p);
}

#endif
#endif
