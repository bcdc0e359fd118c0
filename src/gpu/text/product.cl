/* product.cl: the tiled matrix product, with each element one chain of fused multiply-adds.
 *
 * A group computes a square tile of C for one block of k. Its threads form a square too, and each
 * holds SIDE by SIDE elements in registers. The operands pass through shared memory DEPTH terms at
 * a time, double-buffered: the next terms are fetched while these are multiplied.
 *
 * The file before this one says what the matrices are, so a convolution is an implicit GEMM:
 *
 *   Layout                          its parameters
 *   load_a(layout, a, t, i, k)      element (i, k) of matrix t of A, whose dtype is A
 *   load_b(layout, b, t, k, j)      likewise
 *   place_in_c(layout, size, t, i, j)
 *   A_ALONG_K, B_ALONG_K            whether neighbours in memory differ in k */
#define ACROSS 16 /* threads along a side of the group */
#define TILE (ACROSS * SIDE)
#define LINES_AT_ONCE (GROUP_SIZE / DEPTH)
#define FETCHES (TILE / LINES_AT_ONCE)

/* A thread's lines come in runs, so that it reads shared memory 16 bytes at a time. The padding
 * keeps the runs aligned, and spreads a column over the banks. */
#define RUN (SIDE < 4 ? SIDE : 4)
#define PADDED (TILE + RUN)
#define OWN_LINE(thread, r) ((r) / RUN * ACROSS * RUN + (thread)*RUN + (r) % RUN)

/* A thread fetches one term of several lines. Neighbouring threads fetch neighbours in memory. */
#define TERM(along_k) ((along_k) ? MEMBER % DEPTH : MEMBER / LINES_AT_ONCE)
#define LINE(along_k, r) (((along_k) ? MEMBER / DEPTH : MEMBER % LINES_AT_ONCE) + (r)*LINES_AT_ONCE)

typedef struct {
    Index matrix, row, column, end; /* of the tile, and of its block of k */
} ProductTile;

typedef struct {
    Real a[FETCHES], b[FETCHES];
} Terms;

/* Lines past the edge repeat the last, and are never stored. Terms past the end multiply to -0,
 * which is the one number whose addition changes nothing. */
ALWAYS_INLINE Terms fetch(ProductSizes size, Layout layout, GLOBAL const STORED(A) * a,
                          GLOBAL const STORED(B) * b, ProductTile tile, Index k) {
    Terms terms;
    Index k_a = k + TERM(A_ALONG_K), k_b = k + TERM(B_ALONG_K);
    UNROLL for (int r = 0; r < FETCHES; r++) {
        Index i = least(tile.row + LINE(A_ALONG_K, r), size.m - 1);
        Index j = least(tile.column + LINE(B_ALONG_K, r), size.n - 1);
        terms.a[r] = k_a < tile.end ? load_a(layout, a, tile.matrix, i, k_a) : (Real)-0.0F;
        terms.b[r] = k_b < tile.end ? load_b(layout, b, tile.matrix, k_b, j) : (Real)0;
    }
    return terms;
}

KERNEL(ProductSizes size, Layout layout, GLOBAL Real *__restrict__ c,
       GLOBAL const STORED(A) *__restrict__ a, GLOBAL const STORED(B) *__restrict__ b) {
    SHARED Real staged_a[2][DEPTH][PADDED], staged_b[2][DEPTH][PADDED];
    Index down = ((Index)size.m + TILE - 1) / TILE, across = ((Index)size.n + TILE - 1) / TILE;
    Index sheet = GROUP / down / across, block = sheet / (Index)size.batch;
    Index begin = block * (Index)size.block;
    ProductTile tile = {.matrix = sheet % (Index)size.batch,
                        .row = GROUP % down * TILE,
                        .column = GROUP / down % across * TILE,
                        .end = least(begin + size.block, size.k)};
    int y = MEMBER / ACROSS, x = MEMBER % ACROSS;

    Real sums[SIDE][SIDE] = {{0}};
    Terms next = fetch(size, layout, a, b, tile, begin);
    int turn = 0;
    for (Index k = begin; k < tile.end; k += DEPTH, turn ^= 1) {
        UNROLL for (int r = 0; r < FETCHES; r++) {
            staged_a[turn][TERM(A_ALONG_K)][LINE(A_ALONG_K, r)] = next.a[r];
            staged_b[turn][TERM(B_ALONG_K)][LINE(B_ALONG_K, r)] = next.b[r];
        }
        group_barrier();
        next = fetch(size, layout, a, b, tile, k + DEPTH);
        UNROLL for (int term = 0; term < DEPTH; term++) {
            Real column[SIDE], row[SIDE];
            UNROLL for (int r = 0; r < SIDE; r++) {
                column[r] = staged_a[turn][term][OWN_LINE(y, r)];
                row[r] = staged_b[turn][term][OWN_LINE(x, r)];
            }
            UNROLL for (int r = 0; r < SIDE; r++) {
                UNROLL for (int s = 0; s < SIDE; s++) {
                    sums[r][s] = fma(column[r], row[s], sums[r][s]);
                }
            }
        }
    }

    c += block * (Index)(size.batch * size.m * size.n);
    UNROLL for (int r = 0; r < SIDE; r++) {
        UNROLL for (int s = 0; s < SIDE; s++) {
            Index i = tile.row + OWN_LINE(y, r), j = tile.column + OWN_LINE(x, s);
            if (i < (Index)size.m && j < (Index)size.n)
                c[place_in_c(layout, size, tile.matrix, i, j)] = sums[r][s];
        }
    }
}
