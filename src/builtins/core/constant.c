/* constant.c: the builtin names that are numbers. */
#include <math.h>

#include "vm/builtin.h"

#define CONSTANT(word, value, text)                                                                \
    {                                                                                              \
        .name = (word), .result = "F64", .doc = (text), .number = (value),                         \
        .derivative = NO_DERIVATIVE                                                                \
    }

const Builtin constant_builtins[] = {
    CONSTANT("pi", M_PI, "The ratio of a circle's circumference to its diameter."),
    CONSTANT("inf", INFINITY, "Positive infinity."),
    CONSTANT("nan", NAN, "Not a number. It equals nothing, so test for it with isnan."),
    {0},
};
