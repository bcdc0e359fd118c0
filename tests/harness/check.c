#include "check.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/compiling.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/object.h"

enum { FAULTS_SHOWN = 10 };

static const char *running;
static int faults, passed, failed;
static uint64_t random_state;

__attribute__((constructor)) static void start_runtime(void) {
    runtime_start();
    compile_read_environment();
}

void check_failed(const char *file, int line, const char *format, ...) {
    if (faults++ >= FAULTS_SHOWN)
        return;
    printf("FAIL %s (%s:%d): ", running, file, line);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
}

static void call_test(void *test) {
    (*(void (**)(void))test)();
}

static void report_failure(void *test, const char *message) {
    (void)test;
    CHECK(false, "failed with: %s", message);
}

void check_run(const char *name, void (*test)(void)) {
    running = name;
    faults = 0;
    random_state = 1;
    Mark mark = temporaries_mark();
    protect(call_test, report_failure, &test);
    temporaries_cut(mark);
    if (faults)
        failed++;
    else
        passed++;
}

int check_summary(void) {
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}

void random_restart(uint64_t seed) {
    random_state = seed;
}

/* SplitMix64. */
uint64_t random_bits(void) {
    uint64_t z = random_state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

size_t random_below(size_t limit) {
    return random_bits() % limit;
}

double random_between(double low, double high) {
    return low + (high - low) * ldexp((double)(random_bits() >> 11), -53);
}

bool same_bits(double a, double b) {
    return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

size_t bytes_in_use(void) {
    return memory_use().live - context.temporary_capacity * sizeof *context.temporaries;
}
