/* exact.cl: vec_NAME for the elementwise functions that need no polynomial. */
#include "kernel/math/arithmetic.h"
#include "kernel/math/scan_step.h"

#define vec_less(a, b) vec_greater(b, a)
#define vec_less_equal(a, b) vec_greater_equal(b, a)
