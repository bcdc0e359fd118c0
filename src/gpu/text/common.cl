/* common.cl: what every kernel has, after its prelude.
 *
 * A kernel runs as groups of GROUP_SIZE threads, numbered along one axis. A program has one kernel.
 * Its launch defines Index, a signed type that can count the elements of its arrays; and for most
 * kernels REAL, which is f32 or f64. */
#include "gpu/text/parameters.h"

/* A kernel may ask that so many groups fit a multiprocessor, which bounds its registers. */
#ifndef RESIDENT_GROUPS
#define RESIDENT_GROUPS 1
#endif

#define THREAD (GROUP * GROUP_SIZE + MEMBER)

#define UNROLL _Pragma("unroll")
#define LIKELY(condition) (condition)
#define UNLIKELY(condition) (condition)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define INT16_MAX 0x7fff
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX (~(uint64_t)0)
#define __builtin_isnan isnan

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

/* A name of kernel/math/, as it is for REAL. */
#define MATH(name) JOIN(name##_, REAL)
#define Real VALUE(REAL)

ALWAYS_INLINE Index least(Index a, Index b) {
    return a < b ? a : b;
}

/* C's fmod, by long division in which every step is exact. A driver's own may be approximate. */
#undef fmod
#define fmod exact_fmod
static NO_INLINE double exact_fmod(double a, double b) {
    double rest = fabs(a), divisor = fabs(b), part = divisor;
    if (!(rest <= DBL_MAX && divisor > 0))
        return NAN;
    while (part + part <= rest)
        part += part;
    for (; part >= divisor && rest >= divisor; part *= 0.5)
        rest = rest >= part ? rest - part : rest;
    return a < 0 ? -rest : rest;
}

#include "gpu/text/dtypes.cl"
