#include "cpu/linalg/direct.h"

static Triangle corner(Triangle t, size_t first, size_t count) {
    t.block = block_part(t.block, first, first, count, count);
    return t;
}

/* Solves for the rows that need no others, takes their terms from the rest, and solves for those.
 */
static void solve_by_halves(Triangle t, Block b) {
    if (b.rows <= PANEL) {
        factor_kernels_for(b.real)->substitute(&t, &b);
        return;
    }
    size_t half = block_half(b.rows);
    Range top = {.count = half}, bottom = {.begin = half, .count = b.rows - half};
    Range first = t.is_lower ? top : bottom, rest = t.is_lower ? bottom : top;
    Range rows = t.is_transposed ? first : rest, columns = t.is_transposed ? rest : first;
    BlockProduct terms = {
        .a = block_part(t.block, rows.begin, columns.begin, rows.count, columns.count),
        .b = block_part(b, first.begin, 0, first.count, b.columns),
        .c = block_part(b, rest.begin, 0, rest.count, b.columns),
        .transposes_a = t.is_transposed,
        .descends = !t.is_lower};
    solve_by_halves(corner(t, first.begin, first.count), terms.b);
    block_multiply(&terms);
    solve_by_halves(corner(t, rest.begin, rest.count), terms.c);
}

typedef struct {
    Triangle t;
    Block b;
    size_t pieces;
} SharedSolve;

static void solve_columns(void *data, size_t piece) {
    const SharedSolve *job = data;
    Range columns = even_cut(piece, job->pieces, job->b.columns, PANEL);
    solve_by_halves(job->t, block_part(job->b, 0, columns.begin, job->b.rows, columns.count));
}

/* The columns of b are independent. If there are too few to share, the products are shared. */
void triangle_solve(Triangle t, Block b) {
    if (b.rows == 0 || b.columns == 0)
        return;
    size_t sharers = block_sharers(b.rows * b.rows * b.columns);
    if (sharers == 1 || b.columns < 2 * PANEL * sharers)
        solve_by_halves(t, b);
    else
        pool_run(solve_columns, &(SharedSolve){.t = t, .b = b, .pieces = sharers}, sharers);
}
