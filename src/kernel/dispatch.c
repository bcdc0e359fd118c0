/* dispatch.c: run-time dispatch. Finds the instruction sets that this processor runs, and picks
 * the best. */
#include <stdatomic.h>
#include <string.h>

#include "kernel/product.h"
#include "kernel/target.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef struct {
    const char *name;
    const Target *f32, *f64;
} Isa;

/* Worst first. A processor that runs one of these runs all the earlier ones. */
static const Isa isas[] = {
    {.name = "portable", .f32 = &target_portable_f32, .f64 = &target_portable_f64},
#if defined(PORTABLE_ONLY)
#elif defined(__x86_64__)
    {.name = "avx2", .f32 = &target_avx2_f32, .f64 = &target_avx2_f64},
    {.name = "avx512", .f32 = &target_avx512_f32, .f64 = &target_avx512_f64},
#elif defined(__aarch64__)
    {.name = "neon", .f32 = &target_neon_f32, .f64 = &target_neon_f64},
#endif
};

/* How many of isas[] this processor runs. It is written once, before main. */
static size_t available = 1;

/* Any thread may pick again while others compute. Relaxed order is enough, and costs no more than
 * a plain load, because the tables are constant and all of them give the same bits. */
static const Isa *_Atomic picked = isas;

ALWAYS_INLINE const Isa *in_use(void) {
    return atomic_load_explicit(&picked, memory_order_relaxed);
}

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

/* Other makers' processors have the instruction too, but no gain has been measured on them. */
static bool has_fast_pairs(void) {
    unsigned eax, ebx, ecx, edx, maker = 0;
    __get_cpuid_max(0, &maker);
    return maker == signature_AMD_ebx && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) &&
           has_all(eax, bit_AVX512BF16);
}

#else

static bool has_fast_pairs(void) {
    return false;
}

/* NEON is part of every AArch64. */
static size_t count_available(void) {
    return COUNT_OF(isas);
}

#endif

/* Runs before main, and so before any runtime starts. */
__attribute__((constructor)) static void pick_best(void) {
    available = count_available();
    picked = &isas[available - 1];
}

/* It asks at first need, to spare every start the time. */
bool processor_multiplies_pairs(void) {
    enum { UNKNOWN, NO, YES };
    static atomic_int answer;
    if (answer == UNKNOWN)
        answer = has_fast_pairs() ? YES : NO;
    return answer == YES;
}

const Kernels *kernels_for(DType real) {
    assert(dtype_is_real(real));
    const Isa *isa = in_use();
    return real == F32 ? &isa->f32->kernels : &isa->f64->kernels;
}

const SearchKernels *search_kernels_for(DType real) {
    assert(dtype_is_real(real));
    const Isa *isa = in_use();
    return real == F32 ? isa->f32->search : isa->f64->search;
}

const Int8Kernels *int8_kernels(void) {
    return in_use()->f32->int8;
}

const FactorKernels *factor_kernels_for(DType real) {
    assert(dtype_is_real(real));
    const Isa *isa = in_use();
    return real == F32 ? isa->f32->factor : isa->f64->factor;
}

FourierKernel *fourier_kernel_for(DType real) {
    assert(dtype_is_real(real));
    const Isa *isa = in_use();
    return real == F32 ? isa->f32->fourier : isa->f64->fourier;
}

const SpectralKernels *spectral_kernels(void) {
    return in_use()->f64->spectral;
}

double map_number(MapKind kind, double a, double b) {
    return in_use()->f64->map_number(kind, a, b);
}

void draw_values(void *out, DrawKind kind, const RandomState *from, size_t count) {
    in_use()->f64->draw(out, kind, from, count);
}

const char *kernel_isa_available(size_t index) {
    return index < available ? isas[index].name : NULL;
}

const char *kernel_isa(void) {
    return in_use()->name;
}

bool kernel_pick_isa(const char *name) {
    for (size_t i = 0; i < available; i++) {
        if (strcmp(name, isas[i].name) == 0) {
            picked = &isas[i];
            return true;
        }
    }
    return false;
}
