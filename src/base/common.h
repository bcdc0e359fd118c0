/* common.h: the few words that every layer uses. */
#ifndef TWILL_BASE_COMMON_H
#define TWILL_BASE_COMMON_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define NO_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t ceil_div(size_t a, size_t b) {
    return (a + b - 1) / b;
}

static inline size_t round_up(size_t size, size_t multiple) {
    return ceil_div(size, multiple) * multiple;
}

#endif
