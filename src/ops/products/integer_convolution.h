/* integer_convolution.h: two functions of cpu/convolve.h for integers, exactly, as i64. No
 * derivative is an integer, so nothing needs the third. No array may be empty. */
#ifndef TWILL_OPS_PRODUCTS_INTEGER_CONVOLUTION_H
#define TWILL_OPS_PRODUCTS_INTEGER_CONVOLUTION_H

#include "cpu/convolve.h"
#include "tensor/array.h"

/* Each gives the right elements in the right order, for the caller to reshape. */
Array *integer_output(const Convolution *size, Array *x, Array *w);
Array *integer_input(const Convolution *size, Array *y, Array *w);

#endif
