/* check.h: what every unit test shares.
 *
 * A test is a function that calls CHECK. A program RUNs its tests and returns
 * check_summary(), which prints the line that tests/run.py adds up. */
#ifndef TWILL_TESTS_CHECK_H
#define TWILL_TESTS_CHECK_H

#include "base/common.h"

/* The message is printed only if the condition is false. */
#define CHECK(condition, ...)                                                                      \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define RUN(test) check_run(#test, test)

void check_failed(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);

/* Starts the random numbers afresh. A fail() inside the test fails it. */
void check_run(const char *name, void (*test)(void));
int check_summary(void);

void random_restart(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t limit);
double random_between(double low, double high);

/* Less the stack of temporaries, which never shrinks. */
size_t bytes_in_use(void);

/* The numeric contract leaves only the sign and payload of a NaN free. */
bool same_bits(double a, double b);

#endif
