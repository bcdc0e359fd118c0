/* Triangular systems, Cholesky and LU against naive versions of their orders, and the other
 * factorisations against themselves, bit for bit, on every instruction set and thread count. */
#include <math.h>
#include <string.h>

#include "../harness/check.h"
#include "base/object.h"
#include "cpu/linalg/direct.h"
#include "cpu/linalg/householder.h"
#include "cpu/linalg/spectral.h"
#include "kernel/kernel.h"

static const size_t sizes[] = {1, 2, 7, 16, 17, 33, 50, 139};

static Block new_block(DType real, size_t rows, size_t columns) {
    return block_packed(scratch(rows * columns, dtype_size(real)), real, rows, columns);
}

/* `weight` is added to the diagonal. */
static Block random_block(DType real, size_t rows, size_t columns, double weight) {
    Block x = new_block(real, rows, columns);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            block_set(x, i, j, random_between(-1, 1) + (i == j ? weight : 0));
    return x;
}

static Block copy_of(Block x) {
    Block copy = new_block(x.real, x.rows, x.columns);
    block_copy(copy, x);
    return copy;
}

static MatrixRoom room_of(size_t bytes) {
    char *room = scratch(bytes + CACHE_LINE, 1);
    return (MatrixRoom){.next = room + -(uintptr_t)room % CACHE_LINE};
}

static bool same_block(Block a, Block b) {
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            if (!same_bits(block_get(a, i, j), block_get(b, i, j)))
                return false;
    return true;
}

/* Picks setting i of the instruction set and the threads, or says that there is none. */
static bool pick_setting(size_t i) {
    static const size_t threads[] = {1, 2, 7};
    const char *isa = kernel_isa_available(i);
    bool is_last_again = !isa && kernel_isa_available(i - 1);
    if (isa)
        kernel_pick_isa(isa);
    pool_set_threads(is_last_again ? 3 : threads[i % COUNT_OF(threads)]);
    return isa || is_last_again;
}

static void for_each_size(void (*check)(DType real, size_t n)) {
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        Mark mark = temporaries_mark();
        check(i % 2 ? F32 : F64, sizes[i / 2]);
        temporaries_cut(mark);
    }
}

/* x[i, j] -= a * b, rounded once. */
static void take_term(Block x, size_t i, size_t j, double a, double b) {
    double old = block_get(x, i, j);
    block_set(x, i, j, x.real == F32 ? fmaf((float)-a, (float)b, (float)old) : fma(-a, b, old));
}

static void divide(Block x, size_t i, size_t j, double divisor) {
    block_set(x, i, j, block_get(x, i, j) / divisor);
}

static void solve_naively(Triangle t, Block x) {
    for (size_t step = 0; step < x.rows; step++)
        for (size_t j = 0; j < x.columns; j++) {
            size_t i = t.is_lower ? step : x.rows - 1 - step;
            for (size_t earlier = 0; earlier < step; earlier++) {
                size_t k = t.is_lower ? earlier : x.rows - 1 - earlier;
                double factor =
                    t.is_transposed ? block_get(t.block, k, i) : block_get(t.block, i, k);
                take_term(x, i, j, factor, block_get(x, k, j));
            }
            if (!t.has_unit_diagonal)
                divide(x, i, j, block_get(t.block, i, i));
        }
}

static void check_triangles(DType real, size_t n) {
    for (unsigned kind = 0; kind < 4; kind++) {
        Triangle t = {.block = random_block(real, n, n, 3),
                      .is_lower = kind & 1,
                      .is_transposed = kind & 2,
                      .has_unit_diagonal = random_below(2)};
        Block b = random_block(real, n, kind % 3 ? 1 + random_below(9) : 70, 0), want = copy_of(b);
        solve_naively(t, want);
        for (size_t setting = 0; pick_setting(setting); setting++) {
            Block x = copy_of(b);
            triangle_solve(t, x);
            CHECK(same_block(x, want), "kind %u of %zu, setting %zu", kind, n, setting);
        }
    }
}

static void check_cholesky(DType real, size_t n) {
    Block a = random_block(real, n, n, (double)n + 1), want = new_block(real, n, n);
    block_transpose(want, a);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            for (size_t k = 0; k < j && j <= i; k++)
                take_term(want, i, j, block_get(want, i, k), block_get(want, j, k));
            if (j < i)
                divide(want, i, j, block_get(want, j, j));
            else
                block_set(want, i, j, j == i ? sqrt(block_get(want, i, i)) : 0);
        }
    for (size_t setting = 0; pick_setting(setting); setting++) {
        Block l = copy_of(a);
        CHECK(cholesky_factor(l) == n && same_block(l, want), "%zu, setting %zu", n, setting);
    }
}

static void eliminate_naively(Block a) {
    for (size_t k = 0; k < a.rows; k++) {
        size_t pivot = k;
        for (size_t i = k; i < a.rows; i++)
            pivot = fabs(block_get(a, i, k)) > fabs(block_get(a, pivot, k)) ? i : pivot;
        for (size_t j = 0; j < a.rows; j++) {
            double displaced = block_get(a, k, j);
            block_set(a, k, j, block_get(a, pivot, j));
            block_set(a, pivot, j, displaced);
        }
        for (size_t i = k + 1; i < a.rows; i++) {
            divide(a, i, k, block_get(a, k, k));
            for (size_t j = k + 1; j < a.rows; j++)
                take_term(a, i, j, block_get(a, i, k), block_get(a, k, j));
        }
    }
}

static void check_lu(DType real, size_t n) {
    Block a = random_block(real, n, n, 0), want = copy_of(a);
    eliminate_naively(want);
    for (size_t setting = 0; pick_setting(setting); setting++) {
        Block lu = new_block(real, n + LU_EXTRA_ROWS, n);
        lu_factor(lu, a, room_of(lu_workspace(real, n)));
        CHECK(same_block(want, lu), "%zu, setting %zu", n, setting);
    }
}

/* All the factors of a, one below another. Only QR is computed in f32. */
static Block orthogonal_factors(Block a) {
    size_t n = a.rows;
    Block all = new_block(a.real, 5 * n + 2, n), part[5];
    block_clear(all);
    for (size_t i = 0; i < COUNT_OF(part); i++)
        part[i] = block_part(all, i * n, 0, n, n);
    qr_factor(part[0], part[1], a, room_of(qr_workspace(a.real, n, n)));
    if (a.real == F64) {
        eigh_factor(block_at(all, 5 * n, 0), part[2], a, &(Asymmetry){0},
                    room_of(eigh_workspace(n)));
        svd_factor(part[3], block_at(all, 5 * n + 1, 0), part[4], a, room_of(svd_workspace(n)));
    }
    return all;
}

static void check_orthogonal(DType real, size_t n) {
    Block a = random_block(real, n, n, 0);
    pick_setting(0);
    Block want = orthogonal_factors(a);
    for (size_t setting = 1; pick_setting(setting); setting++)
        CHECK(same_block(orthogonal_factors(a), want), "%zu, setting %zu", n, setting);
}

/* The copies of a large block are shared among threads. */
static void large_copies(void) {
    Block x = block_part(random_block(F32, 391, 360, 0), 1, 2, 389, 353);
    Block turned = new_block(F32, x.columns, x.rows);
    pool_set_threads(3);
    Block copy = copy_of(x);
    CHECK(same_block(copy, x) && same_block(copy_of(copy), x), "a copy");
    block_transpose(turned, x);
    block_clear(x);
    size_t wrong = 0;
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < x.columns; j++)
            wrong += block_get(turned, j, i) != block_get(copy, i, j) || block_get(x, i, j) != 0;
    CHECK(wrong == 0, "%zu elements are not transposed or not cleared", wrong);
}

static void triangular_systems(void) {
    for_each_size(check_triangles);
}

static void cholesky(void) {
    for_each_size(check_cholesky);
}

static void lu(void) {
    for_each_size(check_lu);
    check_lu(F64, 193); /* these have lookahead */
    check_lu(F32, 263);
}

static void qr_eigh_and_svd(void) {
    for_each_size(check_orthogonal);
}

int main(void) {
    RUN(large_copies);
    RUN(triangular_systems);
    RUN(cholesky);
    RUN(lu);
    RUN(qr_eigh_and_svd);
    return check_summary();
}
