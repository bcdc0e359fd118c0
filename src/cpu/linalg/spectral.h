/* spectral.h: the eigendecomposition of a symmetric matrix and the SVD of a square one, in f64.
 *
 * Each reduces its matrix by Householder reflections, and then takes implicit QR steps with shifts
 * (Golub and Van Loan, 8.3 and 8.6). Each vector of `vectors` and `vt` has its element of greatest
 * magnitude positive. Both give false if the matrix is not finite, and then leave no result. */
#ifndef TWILL_CPU_LINALG_SPECTRAL_H
#define TWILL_CPU_LINALG_SPECTRAL_H

#include "cpu/linalg/block.h"

/* The values ascend, and the vectors are columns. a stands for the mean of a and a'. */
size_t eigh_workspace(size_t n);
bool eigh_factor(double *values, Block vectors, Block a, Asymmetry *seen, MatrixRoom workspace);

/* a = u diag(values) vt, and the values descend. */
size_t svd_workspace(size_t n);
bool svd_factor(Block u, double *values, Block vt, Block a, MatrixRoom workspace);

#endif
