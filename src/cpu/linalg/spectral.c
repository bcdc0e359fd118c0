/* QR iteration on a band whose elements are near 1 in size or less. Each step chases a bulge from
 * the top of the last unreduced run to its bottom, where a value then splits off. */
#include "cpu/linalg/spectral.h"

#include <float.h>

#include "cpu/linalg/basis.h"
#include "cpu/linalg/reduction.h"

/* After so many steps with no value found, small neighbours no longer keep an element. */
enum { PATIENCE = 30 };

typedef struct Iteration Iteration;
typedef void QrStep(Iteration *job, size_t first, size_t last);

struct Iteration {
    Band band;
    QrStep *step;
    Basis left, right; /* eigh has only the right */
    size_t last;       /* the values after it have been found */
    size_t steps;      /* since one was */
};

static bool is_negligible(Band band, size_t i, size_t steps) {
    double floor = steps < PATIENCE ? DBL_EPSILON : (double)steps / PATIENCE;
    return fabs(band.e[i]) <= DBL_EPSILON / 2 * (fabs(band.d[i]) + fabs(band.d[i + 1]) + floor);
}

static void fill_batch(Iteration *job) {
    while (job->last > 0 && basis_has_room(&job->right)) {
        size_t first = job->last;
        while (first > 0 && !is_negligible(job->band, first - 1, job->steps))
            first--;
        if (first > 0)
            job->band.e[first - 1] = 0;
        if (first < job->last) {
            job->step(job, first, job->last);
            job->steps++;
        } else {
            job->last--;
            job->steps = 0;
        }
    }
}

/* Task 0 fills the next batch, and each of the others applies the ready one to a strip. */
static void run_tasks(void *data, size_t begin, size_t end) {
    Iteration *job = data;
    size_t strips = job->right.strip_count;
    for (size_t task = begin; task < end; task++)
        if (task == 0)
            fill_batch(job);
        else if (task <= strips)
            basis_rotate(&job->right, task - 1);
        else
            basis_rotate(&job->left, task - 1 - strips);
}

static void iterate(Iteration *job) {
    size_t tasks = 1 + job->right.strip_count + job->left.strip_count;
    job->last = job->band.n - 1;
    do {
        block_for(run_tasks, job, tasks, 4 * job->right.ready.rotation_count);
        basis_swap_batches(&job->left);
        basis_swap_batches(&job->right);
    } while (job->right.ready.sweep_count > 0);
}

/* Wilkinson's shift: the eigenvalue of [[a, b], [b, c]] that is nearer to c. */
static double nearer_eigenvalue(double a, double b, double c) {
    double half_gap = (a - c) / 2, radius = sqrt(half_gap * half_gap + b * b);
    return radius == 0 ? c : c - b * b / (half_gap + (half_gap < 0 ? -radius : radius));
}

/* Eigenvalues */

static void tridiagonal_step(Iteration *job, size_t first, size_t last) {
    double *d = job->band.d, *e = job->band.e;
    Rotation *turns = basis_sweep(&job->right, (Sweep){.first = first, .count = last - first});
    double x = d[first] - nearer_eigenvalue(d[last - 1], e[last - 1], d[last]), bulge = e[first];
    double top = d[first], between = e[first];
    for (size_t k = first; k < last; k++) {
        double length;
        Rotation turn = *turns++ = rotation_onto_axis(x, bulge, &length);
        if (k > first)
            e[k - 1] = length;
        double tilt = turn.s * (d[k + 1] - top) + turn.c * (2 * between), moved = turn.s * tilt;
        d[k] = top + moved;
        top = d[k + 1] - moved;
        x = turn.c * tilt - between;
        bulge = turn.s * e[k + 1];
        between = turn.c * e[k + 1];
    }
    d[last] = top;
    e[last - 1] = x;
}

size_t eigh_workspace(size_t n) {
    return reduction_workspace(n) + basis_workspace(n) + room_bytes(n, sizeof(size_t));
}

bool eigh_factor(double *values, Block vectors, Block a, Asymmetry *seen, MatrixRoom workspace) {
    size_t n = a.rows;
    Block padded = padded_square(&workspace, n), work = block_part(padded, 0, 0, n, n);
    Iteration job = {.band = band_new(&workspace, n), .step = tridiagonal_step};
    int exponent;
    *seen = block_symmetrize(work, a);
    if (!normalize_scale(work, &exponent))
        return false;
    reduce_to_tridiagonal(job.band, vectors, padded, workspace);
    job.right = basis_new(vectors, &workspace);
    iterate(&job);

    size_t *order = room_take(&workspace, n, sizeof *order);
    order_by(order, job.band.d, n);
    basis_gather(&job.right, work, order);
    for (size_t i = 0; i < n; i++) {
        values[i] = ldexp(job.band.d[order[i]], exponent);
        if (points_backward(block_at(work, i, 0), n))
            negate_vector(block_at(work, i, 0), n);
    }
    block_transpose(vectors, work);
    return true;
}

/* Singular values */

/* Makes 0 of each diagonal element that is rounding error beside the run's greatest element, and
 * says whether there is one. */
static bool clear_small_diagonal(Band band, size_t first, size_t last) {
    double peak = 0;
    for (size_t k = first; k <= last; k++) {
        double size = fabs(band.d[k]) + fabs(band.e[k]);
        peak = size > peak ? size : peak;
    }
    bool has_zero = false;
    for (size_t k = first; k <= last; k++)
        if (fabs(band.d[k]) <= DBL_EPSILON / 2 * peak) {
            band.d[k] = 0;
            has_zero = true;
        }
    return has_zero;
}

/* Demmel and Kahan's step with no shift, which splits off a 0 on the diagonal at once. */
static void unshifted_step(Band band, size_t first, size_t last, Rotation *left, Rotation *right) {
    double *d = band.d, *e = band.e;
    Rotation columns = {.c = 1}, rows = {.c = 1};
    for (size_t k = first; k < last; k++) {
        double length;
        columns = *right++ = rotation_onto_axis(d[k] * columns.c, e[k], &length);
        if (k > first)
            e[k - 1] = rows.s * length;
        rows = *left++ = rotation_onto_axis(rows.c * length, d[k + 1] * columns.s, &d[k]);
    }
    double corner = d[last] * columns.c;
    d[last] = corner * rows.c;
    e[last - 1] = corner * rows.s;
}

/* Golub and Kahan's step, whose shift is Wilkinson's for B' B. */
static void shifted_step(Band band, size_t first, size_t last, Rotation *left, Rotation *right) {
    double *d = band.d, *e = band.e, above = last - 1 > first ? e[last - 2] : 0;
    double shift =
        nearer_eigenvalue(d[last - 1] * d[last - 1] + above * above, d[last - 1] * e[last - 1],
                          d[last] * d[last] + e[last - 1] * e[last - 1]);
    double x = d[first] * d[first] - shift, bulge = d[first] * e[first];
    double top = d[first], between = e[first];
    for (size_t k = first; k < last; k++) {
        double length;
        Rotation columns = *right++ = rotation_onto_axis(x, bulge, &length);
        if (k > first)
            e[k - 1] = length;
        double beside = columns.c * between - columns.s * top, next = columns.c * d[k + 1];
        Rotation rows = *left++ =
            rotation_onto_axis(columns.c * top + columns.s * between, columns.s * d[k + 1], &d[k]);
        x = rows.c * beside + rows.s * next;
        top = rows.c * next - rows.s * beside;
        bulge = rows.s * e[k + 1];
        between = rows.c * e[k + 1];
    }
    d[last] = top;
    e[last - 1] = x;
}

static void bidiagonal_step(Iteration *job, size_t first, size_t last) {
    Sweep sweep = {.first = first, .count = last - first};
    Rotation *left = basis_sweep(&job->left, sweep), *right = basis_sweep(&job->right, sweep);
    if (clear_small_diagonal(job->band, first, last))
        unshifted_step(job->band, first, last, left, right);
    else
        shifted_step(job->band, first, last, left, right);
}

size_t svd_workspace(size_t n) {
    return reduction_workspace(n) + 2 * basis_workspace(n) + room_bytes(n, sizeof(size_t));
}

bool svd_factor(Block u, double *values, Block vt, Block a, MatrixRoom workspace) {
    size_t n = a.rows;
    Block padded = padded_square(&workspace, n), work = block_part(padded, 0, 0, n, n);
    Iteration job = {.band = band_new(&workspace, n), .step = bidiagonal_step};
    int exponent;
    block_copy(work, a);
    if (!normalize_scale(work, &exponent))
        return false;
    reduce_to_bidiagonal(job.band, u, vt, padded, workspace);
    job.left = basis_new(u, &workspace);
    job.right = basis_new(vt, &workspace);
    iterate(&job);

    size_t *order = room_take(&workspace, n, sizeof *order);
    for (size_t i = 0; i < n; i++)
        values[i] = -fabs(job.band.d[i]);
    order_by(order, values, n);
    basis_gather(&job.left, work, order);
    basis_gather(&job.right, vt, order);
    for (size_t i = 0; i < n; i++) {
        double value = job.band.d[order[i]];
        bool flips = points_backward(block_at(vt, i, 0), n);
        values[i] = ldexp(fabs(value), exponent);
        if (flips)
            negate_vector(block_at(vt, i, 0), n);
        if (flips != (value < 0))
            negate_vector(block_at(work, i, 0), n);
    }
    block_transpose(u, work);
    return true;
}
