/* direct.h: triangular systems, and the Cholesky and LU factorisations.
 *
 * Each halves its matrix until a kernel can take it, and the rest is products. An element is its
 * first value less one chain of terms, and then at most one division or root, so the halving
 * changes no bit. The terms come in the order in which their factors were finished. */
#ifndef TWILL_CPU_LINALG_DIRECT_H
#define TWILL_CPU_LINALG_DIRECT_H

#include "cpu/linalg/block.h"

/* Overwrites b with the X for which t X = b. */
void triangle_solve(Triangle t, Block b);

/* Overwrites a, of which it reads the upper triangle, with the lower L for which L L' = a. Gives
 * the count of pivots that come before the first one that is not positive. */
size_t cholesky_factor(Block a);

/* An LU factorisation is kept as one matrix: U and, below its diagonal, L; and then these rows. */
enum {
    LU_SOURCE, /* the row of the matrix that each row of L U is */
    LU_SIGN,   /* -1 for a step that exchanged two rows, and else 1 */
    LU_LOST,   /* 1 for a pivot that is 0 or only rounding error, and else 0 */
    LU_EXTRA_ROWS,
};

size_t lu_workspace(DType real, size_t n);
void lu_factor(Block lu, Block a, MatrixRoom workspace);

/* x = the solution of a x = b, or of a' x = b. The transpose needs room for a copy of b. */
void lu_solve(Block x, Block lu, Block b, bool transposed, MatrixRoom workspace);

#endif
