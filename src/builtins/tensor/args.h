/* args.h: the kinds of argument that the tensor builtins share. */
#ifndef TWILL_BUILTINS_TENSOR_ARGS_H
#define TWILL_BUILTINS_TENSOR_ARGS_H

#include "vm/builtin.h"

/* Whole numbers, truncated, in scratch memory. */
typedef struct {
    Dim *count;
    size_t length;
} Counts;

/* A list of counts, a vector, or one number. */
Counts counts_argument(const Args *args, size_t index, IntegerFn *to_integer);

/* The arguments from `first` on, as separate sizes or as one list or vector of them. A size may
 * still be negative. */
Shape shape_argument(const Args *args, size_t first);

/* An axis of x, counted from the front. The last, if the argument is omitted. */
int axis_argument(const Args *args, size_t index, const Array *x);

/* The same for a new axis, of which there is one more to choose from. */
int new_axis_argument(const Args *args, size_t index, const Array *x);

/* The tensor of the first argument and, in *axis, the axis of the second. Without that, it is the
 * tensor as one vector. */
Array *flat_or_along(const Args *args, int *axis);

/* A tensor, or a list of numbers as a vector. */
Array *tensor_or_list_argument(const Args *args, size_t index);

/* The arrays of some values, each a tensor or a number. `what` names one of them. */
Array **arrays_of(const Value *values, size_t count, const char *what);

/* The array of a value that may take the place of an element of this dtype. A whole number that an
 * integer dtype holds is given in that dtype, so that it does not turn the others into floats. */
Array *element_for(DType dtype, Value value);

/* The same for an argument that must be a number. Any that the dtype does not hold is an f64. */
Array *element_argument(const Args *args, size_t index, DType dtype);

#endif
