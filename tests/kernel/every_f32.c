/* Each elementary function, at every f32, against the C library's f64. A function of two has
 * every f32 as its first argument, each with one second argument.
 *
 * It takes about a minute a function, so `make test` leaves it out. Names pick some of them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/pool.h"
#include "elementary.h"

enum { PIECES = 1 << 12, BATCH = 1 << 10, BATCHES = 1 << 10 };

typedef struct {
    double error;
    float at;
} Worst;

typedef struct {
    const Function *function;
    Worst worst[PIECES];
} Sweep;

static double error_in_ulp(float y, double exact) {
    float nearest = (float)exact;
    if (!isfinite(nearest) || !isfinite(y) || exact == 0) {
        bool is_same = y == nearest && !signbit(y) == !signbit(nearest);
        return is_same || (isnan(y) && isnan(nearest)) ? 0 : INFINITY;
    }
    uint64_t bits;
    memcpy(&bits, &exact, sizeof bits);
    bits &= 0x7ffULL << 52;
    double binade;
    memcpy(&binade, &bits, sizeof binade);
    return fabs(y - exact) / (binade < 0x1p-126 ? 0x1p-149 : binade * 0x1p-23);
}

/* Scattered by the bits of x. Powers are aimed at the range of f32, and points at the angles that
 * are far from an axis. */
static float second_argument(MapKind kind, float x, uint32_t bits) {
    float scatter = (float)(int32_t)(bits * 0x9e3779b9U) * 0x1p-31F; /* from -1 to 1 */
    if (kind == MAP_ATAN2)
        return 4 * scatter * x;
    float power = 150 * scatter / log2f(fabsf(x));
    return x < 0 ? roundf(power) : power;
}

static void sweep_piece(void *job, size_t piece) {
    Sweep *sweep = job;
    const Function *f = sweep->function;
    uint32_t bits = (uint32_t)piece * BATCHES * BATCH;
    Worst worst = {0};
    for (int batch = 0; batch < BATCHES; batch++) {
        float x[BATCH], second[BATCH], y[BATCH];
        for (int i = 0; i < BATCH; i++, bits++) {
            memcpy(&x[i], &bits, sizeof bits);
            second[i] = f->binary ? second_argument(f->kind, x[i], bits) : 0;
        }
        kernels_for(F32)->map[f->kind](y, (Stream[]){{.data = x}, {.data = second}}, 1, BATCH);
        for (int i = 0; i < BATCH; i++) {
            double exact = f->binary ? f->quick_binary(x[i], second[i]) : f->quick_unary(x[i]);
            double error = error_in_ulp(y[i], exact);
            if (error > worst.error)
                worst = (Worst){error, x[i]};
        }
    }
    sweep->worst[piece] = worst;
}

static bool keeps_its_bound(const Function *f) {
    static Sweep sweep;
    sweep.function = f;
    pool_run(sweep_piece, &sweep, PIECES);
    Worst worst = {0};
    for (size_t i = 0; i < PIECES; i++)
        if (sweep.worst[i].error > worst.error)
            worst = sweep.worst[i];
    printf("%s %s: at most %.3f ulp, at %a\n", worst.error <= f->bound ? "ok  " : "FAIL", f->name,
           worst.error, worst.at);
    fflush(stdout);
    return worst.error <= f->bound;
}

static bool is_wanted(const char *name, char **names) {
    for (char **wanted = names; *wanted; wanted++)
        if (strcmp(*wanted, name) == 0)
            return true;
    return !*names;
}

int main(UNUSED int argc, char **argv) {
    int tried = 0, failed = 0;
    for (const Function *f = functions; f < functions + COUNT_OF(functions); f++) {
        if ((f->quick_unary || f->quick_binary) && is_wanted(f->name, argv + 1)) {
            tried++;
            failed += !keeps_its_bound(f);
        }
    }
    printf("%d passed, %d failed\n", tried - failed, failed);
    return failed > 0 || tried == 0;
}
