/* clock.h: the monotonic clock, for measuring how long something takes. */
#ifndef TWILL_BASE_CLOCK_H
#define TWILL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline double clock_seconds(void) {
    return (double)clock_nanoseconds() / 1e9;
}

#endif
