/* Prints the most billions of f32 operations a second that all of twill's threads reach together,
 * doing nothing but fused multiply-adds in registers. The peak in f64 is half of that.
 *
 * It is built for the processor that builds it. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/pool.h"

#if defined(__AVX512F__)
enum { LANES = 16, CHAINS = 24 };
#elif defined(__AVX2__)
enum { LANES = 8, CHAINS = 12 };
#else
enum { LANES = 4, CHAINS = 24 };
#endif

enum { STEPS = 100000, PIECES_PER_THREAD = 16, TRIALS = 100 };

typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));

/* There are enough chains to hide the latency of a step, and few enough to stay in registers. */
static void multiply_and_add(UNUSED void *job, UNUSED size_t piece) {
    volatile Vector unknown = {0};
    Vector factor = unknown, term = unknown, chain[CHAINS];
#pragma GCC unroll 32
    for (int i = 0; i < CHAINS; i++)
        chain[i] = unknown;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 32
        for (int i = 0; i < CHAINS; i++)
            chain[i] = chain[i] * factor + term;
    }
#pragma GCC unroll 32
    for (int i = 0; i < CHAINS; i++)
        unknown = chain[i];
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void) {
    pool_read_environment();
    size_t pieces = PIECES_PER_THREAD * pool_threads();
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = nanoseconds();
        pool_run(multiply_and_add, NULL, pieces);
        best = fmin(best, nanoseconds() - start);
    }
    printf("%.1f\n", 2.0 * LANES * CHAINS * STEPS * (double)pieces / best);
    return 0;
}
