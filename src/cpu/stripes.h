/* stripes.h: weights for the integer product, in the stripes of kernel/int8.h, and that product. */
#ifndef TWILL_CPU_STRIPES_H
#define TWILL_CPU_STRIPES_H

#include "kernel/element.h"

typedef struct {
    int bits; /* 8 or 4 */
    size_t rows, columns;
    uint8_t *cells;
} Stripes;

/* The size of the cells, for rows and columns below 2^31. */
size_t stripes_bytes(Stripes w);

/* Fills the cells from a row-major matrix, which is first rounded to f32. */
void stripes_encode(Stripes w, const void *matrix, DType dtype);

/* Whether every code is one that the kernels take. */
bool stripes_are_valid(Stripes w);

double stripes_scale(Stripes w, size_t row, size_t group);
int stripes_code(Stripes w, size_t row, size_t column);

/* out [count, rows] = x [count, columns] @ transpose(w), with each row of x quantised on its own.
 */
void stripes_linear(float *out, const float *x, size_t count, Stripes w);

#endif
