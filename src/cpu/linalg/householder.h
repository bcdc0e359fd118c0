/* householder.h: products of Householder reflections, and the QR factorisation.
 *
 * A block of reflections with the vectors V is I - V G^-1 V', where G is the upper triangle of V' V
 * with their divisors on its diagonal (the UT transform). So applying it takes two products and a
 * triangular solve. The size of a block follows from the shape alone, since it decides the bits. */
#ifndef TWILL_CPU_LINALG_HOUSEHOLDER_H
#define TWILL_CPU_LINALG_HOUSEHOLDER_H

#include "cpu/linalg/block.h"

/* Reflection j is I - v v' / divisors[j], where v is column j of `vectors`, and is 0 above row j
 * and 1 there. An infinite divisor changes nothing. */
typedef struct {
    Block vectors;
    void *divisors;
} Reflections;

/* Sets q, of the shape of the vectors, to the first columns of the reflections' product. */
size_t reflections_workspace(DType real, size_t count);
void reflections_multiply_out(Block q, Reflections reflections, MatrixRoom workspace);

/* a = q r, where a has at least as many rows as columns. */
size_t qr_workspace(DType real, size_t rows, size_t columns);
void qr_factor(Block q, Block r, Block a, MatrixRoom workspace);

#endif
