/* Each step is one pass over what is left of the matrix (kernel/spectral.h). Its rows are dealt to
 * some parts, a span at a time, and the parts' products are added in order. The count of parts
 * follows from the size alone. Vectors along a row are padded, and 0 where the step does not reach.
 */
#include "cpu/linalg/reduction.h"

#include <math.h>
#include <string.h>

#include "cpu/linalg/householder.h"

enum { MOST_PARTS = 16, VECTORS = 4 };

static size_t parts_for(size_t rows_left) {
    return rows_left < 128 ? 1 : rows_left < 1024 ? 4 : MOST_PARTS;
}

static double *row_of(Block a, size_t i) {
    return block_at(a, i, 0);
}

Block padded_square(MatrixRoom *workspace, size_t n) {
    Block a = room_block(workspace, F64, round_up(n, SPAN), round_up(n, SPAN));
    block_clear(a);
    return a;
}

bool normalize_scale(Block a, int *exponent) {
    double peak = 0;
    bool is_finite = true;
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++) {
            double magnitude = fabs(row_of(a, i)[j]);
            peak = magnitude > peak ? magnitude : peak;
            is_finite &= magnitude < INFINITY;
        }
    *exponent = peak > 0 && is_finite ? ilogb(peak) : 0;
    double half = ldexp(1, -*exponent / 2), rest = ldexp(1, -*exponent + *exponent / 2);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            row_of(a, i)[j] = row_of(a, i)[j] * half * rest;
    return is_finite;
}

size_t reduction_workspace(size_t n) {
    size_t length = round_up(n, SPAN);
    return (3 * length + MOST_PARTS + VECTORS + 4) * length * sizeof(double) +
           reflections_workspace(F64, n);
}

Band band_new(MatrixRoom *workspace, size_t n) {
    Band band = {.n = n};
    band.d = room_take(workspace, n, sizeof(double));
    band.e = room_take(workspace, n, sizeof(double));
    return band;
}

static double *zero_vector(MatrixRoom *workspace, size_t length) {
    return memset(room_take(workspace, length, sizeof(double)), 0, length * sizeof(double));
}

/* Reflections */

typedef struct {
    double image;   /* what the first element becomes */
    double scale;   /* which makes v of the other elements */
    double divisor; /* of v v' */
} Reflector;

/* The matrix has a size near 1, so a tail that is this small is as good as zeros. */
static Reflector reflector_for(double head, double tail_squares) {
    if (tail_squares < 0x1p-900)
        return (Reflector){.image = head, .divisor = INFINITY};
    double length = sqrt(head * head + tail_squares), image = head < 0 ? length : -length;
    return (Reflector){
        .image = image, .scale = 1 / (head - image), .divisor = image / (image - head)};
}

/* Overwrites row[first..n) with the v that reflects it onto its first element, and the rest of the
 * row with zeros. */
static Reflector reflect_row(double *row, size_t first, size_t n) {
    double squares = 0;
    for (size_t j = first + 1; j < n; j++)
        squares += row[j] * row[j];
    Reflector reflector = reflector_for(row[first], squares);
    for (size_t j = first + 1; j < n; j++)
        row[j] *= reflector.scale;
    memset(row, 0, first * sizeof *row);
    row[first] = 1;
    return reflector;
}

/* q = the product of the reflections whose vectors are the rows of `rows`. Reflection j starts at
 * position j + skip. `room` is a matrix to work in. */
static void multiply_out(Block q, Block rows, size_t skip, double *divisors, Block room,
                         MatrixRoom workspace) {
    size_t count = q.rows - skip;
    Block vectors = block_part(room, 0, 0, count, count);
    block_transpose(vectors, block_part(rows, 0, skip, count, count));
    block_identity(block_part(q, 0, 0, skip, q.columns));
    block_identity(block_part(q, 0, 0, q.rows, skip));
    reflections_multiply_out(block_from(q, skip, skip),
                             (Reflections){.vectors = vectors, .divisors = divisors}, workspace);
}

/* Passes */

typedef struct {
    const SymmetricStep *symmetric; /* or NULL, for the other */
    const BidiagonalStep *bidiagonal;
    size_t first, end; /* rows */
    size_t parts;
    Block products; /* a row for each part */
} RowPass;

static void pass_over_part(void *data, size_t part) {
    const RowPass *pass = data;
    const SpectralKernels *kernels = spectral_kernels();
    double *product = row_of(pass->products, part);
    memset(product, 0, pass->products.columns * sizeof *product);
    for (size_t row = part * SPAN; row < pass->end; row += pass->parts * SPAN) {
        size_t first = max_size(row, pass->first), end = min_size(row + SPAN, pass->end);
        if (first < end && pass->symmetric)
            kernels->symmetric_rows(pass->symmetric, row, product);
        else if (first < end)
            kernels->bidiagonal_rows(pass->bidiagonal, first, end - first, product);
    }
}

/* Gives the product, which is right from position `column` on. */
static double *run_pass(RowPass pass, size_t column) {
    pass.parts = parts_for(pass.end - pass.first);
    pool_run(pass_over_part, &pass, pass.parts);
    double *total = row_of(pass.products, 0);
    for (size_t part = 1; part < pass.parts; part++)
        for (size_t j = column; j < pass.end; j++)
            total[j] += row_of(pass.products, part)[j];
    return total;
}

/* Tridiagonal form */

/* With p = a u, the reflected matrix is a - u w' - w u'. */
static void find_update(double *w, const double *p, const double *u, double divisor, Range run) {
    size_t end = run.begin + run.count;
    double factor = 1 / divisor, along = 0;
    for (size_t j = run.begin; j < end; j++)
        along += p[j] * u[j];
    along *= factor / 2;
    w[run.begin - 1] = 0;
    for (size_t j = run.begin; j < end; j++)
        w[j] = (p[j] - along * u[j]) * factor;
}

void reduce_to_tridiagonal(Band band, Block q, Block a, MatrixRoom workspace) {
    size_t n = band.n, length = a.columns;
    Block reflectors = padded_square(&workspace, n);
    Block products = room_block(&workspace, F64, MOST_PARTS, length);
    double *w = zero_vector(&workspace, length), *divisors = zero_vector(&workspace, length);
    SymmetricStep step = {.a = a.data, .length = length, .v = w, .w = w};
    for (size_t k = 0; k < n; k++) {
        double *u = row_of(reflectors, k);
        for (size_t j = k; j < n; j++)
            u[j] = row_of(a, k)[j] - (step.v[k] * w[j] + w[k] * step.v[j]);
        band.d[k] = u[k];
        band.e[k] = 0;
        if (k + 1 == n)
            break;
        Reflector reflector = reflect_row(u, k + 1, n);
        band.e[k] = reflector.image;
        divisors[k] = reflector.divisor;
        step.u = u;
        RowPass pass = {.symmetric = &step, .first = k + 1, .end = n, .products = products};
        find_update(w, run_pass(pass, k + 1), u, reflector.divisor, range_from(k + 1, n, n));
        step.v = u;
    }
    multiply_out(q, reflectors, 1, divisors, a, workspace);
}

/* Bidiagonal form */

/* Reflects column k onto the diagonal, given the products of its tail with the other columns. It
 * finishes row k, and leaves the update of the later rows in u and y. */
static Reflector reflect_column(Block a, size_t k, size_t n, const double *products, double *u,
                                double *y) {
    double *row = row_of(a, k);
    Reflector reflector = reflector_for(row[k], products[k]);
    double factor = 1 / reflector.divisor;
    u[k] = 1;
    y[k] = 0;
    for (size_t j = k + 1; j < n; j++) {
        u[j] = row_of(a, j)[k] * reflector.scale;
        y[j] = (row[j] + products[j] * reflector.scale) * factor;
        row[j] -= y[j];
    }
    return reflector;
}

/* Each finished row of a becomes the vector of its reflection from the right. */
void reduce_to_bidiagonal(Band band, Block u, Block v, Block a, MatrixRoom workspace) {
    size_t n = band.n, length = a.columns;
    Block left = padded_square(&workspace, n), room = room_block(&workspace, F64, n, n);
    Block products = room_block(&workspace, F64, MOST_PARTS, length);
    double *y = zero_vector(&workspace, length), *zeros = zero_vector(&workspace, length);
    double *left_divisors = zero_vector(&workspace, length);
    double *right_divisors = zero_vector(&workspace, length);
    BidiagonalStep step = {
        .a = a.data, .length = length, .u = zeros, .y = y, .v = zeros, .divisor = INFINITY};
    for (size_t k = 0; k < n; k++) {
        step.column = k;
        spectral_kernels()->bidiagonal_rows(&step, k, 1, row_of(products, 0));
        RowPass pass = {.bidiagonal = &step, .first = k + 1, .end = n, .products = products};
        Reflector from_left = reflect_column(a, k, n, run_pass(pass, k), row_of(left, k), y);
        band.d[k] = from_left.image;
        left_divisors[k] = from_left.divisor;
        band.e[k] = 0;
        if (k + 1 == n)
            break;
        Reflector from_right = reflect_row(row_of(a, k), k + 1, n);
        band.e[k] = from_right.image;
        right_divisors[k] = step.divisor = from_right.divisor;
        step.u = row_of(left, k);
        step.v = row_of(a, k);
    }
    multiply_out(u, left, 0, left_divisors, room, workspace);
    multiply_out(v, a, 1, right_divisors, room, workspace);
}
