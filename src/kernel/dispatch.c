/* dispatch.c: finds the instruction sets that this processor runs and picks the best. */
#include <string.h>

#include "kernel/target.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef struct {
    const char *name;
    const Target *f32, *f64;
} Isa;

/* A processor that runs one runs all before it. */
static const Isa isas[] = {
    {"portable", &target_portable_f32, &target_portable_f64},
#if defined(PORTABLE_ONLY)
#elif defined(__x86_64__)
    {"avx2", &target_avx2_f32, &target_avx2_f64},
    {"avx512", &target_avx512_f32, &target_avx512_f64},
#elif defined(__aarch64__)
    {"neon", &target_neon_f32, &target_neon_f64},
#endif
};

static size_t available = 1;
static const Isa *in_use = isas;

#if defined(__x86_64__) && !defined(PORTABLE_ONLY)

static bool has_all(unsigned flags, unsigned wanted) {
    return (flags & wanted) == wanted;
}

/* The register files that the operating system saves when it switches threads. */
enum { SAVES_XMM_YMM = 0x06, SAVES_MASKS_ZMM = 0xe0 };

static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

/* Each cpuid is slow in a virtual machine, so this asks only three times. */
static size_t count_available(void) {
    unsigned eax, ebx, ecx, edx;
    if (__get_cpuid_max(0, NULL) < 7)
        return 1;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return 1;
    unsigned saved = saved_registers();
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    if (!has_all(saved, SAVES_XMM_YMM) || !has_all(ebx, bit_AVX2))
        return 1;
#ifdef AVX512_IS_EMULATED
    return 3;
#else
    unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    return has_all(saved, SAVES_MASKS_ZMM) && has_all(ebx, avx512) ? 3 : 2;
#endif
}

#else

/* NEON is part of every AArch64. */
static size_t count_available(void) {
    return COUNT_OF(isas);
}

#endif

/* Runs before main, so no thread ever sees the choice half made. */
__attribute__((constructor)) static void pick_best(void) {
    available = count_available();
    in_use = &isas[available - 1];
}

const Kernels *kernels_for(DType real) {
    assert(real == F32 || real == F64);
    return real == F32 ? &in_use->f32->kernels : &in_use->f64->kernels;
}

const SearchKernels *search_kernels_for(DType real) {
    assert(real == F32 || real == F64);
    return real == F32 ? in_use->f32->search : in_use->f64->search;
}

double map_number(MapKind kind, double a, double b) {
    return in_use->f64->map_number(kind, a, b);
}

const char *kernel_isa_available(size_t index) {
    return index < available ? isas[index].name : NULL;
}

const char *kernel_isa(void) {
    return in_use->name;
}

bool kernel_pick_isa(const char *name) {
    for (size_t i = 0; i < available; i++) {
        if (strcmp(name, isas[i].name) == 0) {
            in_use = &isas[i];
            return true;
        }
    }
    return false;
}
