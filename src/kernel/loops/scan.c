/* scan.c: prefix scans: running sums, products, recurrences and extremes.
 *
 * A scan is one dependency chain, so several runs are interleaved. The paths:
 *
 *   neighbours  many runs that start at consecutive addresses: all advance together
 *   few         all else: RUNS_AT_ONCE runs at a time */
#include "kernel/loops/exports.h"
#include "kernel/math/scan_step.h"

enum { RUNS_AT_ONCE = 4 };

typedef struct {
    Real *out;
    const Real *x, *a;
} ScanOperands;

ALWAYS_INLINE Real step_at(ScanKind kind, Real y, ScanOperands in, size_t at) {
    Real x = real_load(in.x + at);
    return scan_step(kind, y, x, kind == SCAN_RECURRENCE ? real_load(in.a + at) : 0);
}

/* Scans `count` runs, the first of which starts at `first`, with their latest results in
 * registers. */
ALWAYS_INLINE void scan_few(ScanKind kind, ScanOperands in, Bundle runs, size_t first, int count) {
    Real y[RUNS_AT_ONCE];
    UNROLL for (int r = 0; r < count; r++) {
        y[r] = real_load(in.x + first + r * runs.apart);
        real_store(in.out + first + r * runs.apart, y[r]);
    }
    for (size_t i = 1, at = first + runs.step; i < runs.length; i++, at += runs.step) {
        UNROLL for (int r = 0; r < count; r++) {
            y[r] = step_at(kind, y[r], in, at + r * runs.apart);
        }
        UNROLL for (int r = 0; r < count; r++) {
            real_store(in.out + at + r * runs.apart, y[r]);
        }
    }
}

/* Neighbouring runs all advance together, which reads memory in order. */
ALWAYS_INLINE void scan_neighbours(ScanKind kind, ScanOperands in, Bundle runs) {
    memcpy(in.out, in.x, runs.count * sizeof(Real));
    for (size_t i = 1, row = runs.step; i < runs.length; i++, row += runs.step)
        for (size_t at = row; at < row + runs.count; at++)
            real_store(in.out + at, step_at(kind, real_load(in.out + at - runs.step), in, at));
}

ALWAYS_INLINE void scan_bundle(ScanKind kind, ScanOperands in, Bundle runs) {
    if (runs.apart == 1 && runs.count > RUNS_AT_ONCE) {
        scan_neighbours(kind, in, runs);
        return;
    }
    size_t r = 0;
    for (; r + RUNS_AT_ONCE <= runs.count; r += RUNS_AT_ONCE)
        scan_few(kind, in, runs, r * runs.apart, RUNS_AT_ONCE);
    for (; r < runs.count; r++)
        scan_few(kind, in, runs, r * runs.apart, 1);
}

/* Unrolling makes the kind a constant, so that each kind gets specialised loops. */
void KERNEL(scan)(ScanKind kind, void *out, const void *x, const void *a, Bundle runs) {
    UNROLL for (ScanKind each = SCAN_SUM; each <= SCAN_LEAST; each++) {
        if (kind == each)
            scan_bundle(each, (ScanOperands){.out = out, .x = x, .a = a}, runs);
    }
}
