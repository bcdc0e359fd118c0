/* transpose.cl: [outer, length, inner] to [outer, inner, length], by square tiles in shared
 * memory, so that both the reads and the writes are of consecutive elements. */
KERNEL(RunSizes size, GLOBAL Element *__restrict__ out, GLOBAL const Element *__restrict__ x) {
    SHARED Element tile[TILE][TILE + 1];
    Index rows = size.length, columns = size.inner;
    Index down = (rows + TILE - 1) / TILE, across = (columns + TILE - 1) / TILE;
    Index left = GROUP % across * TILE, top = GROUP / across % down * TILE;
    Index start = GROUP / across / down * rows * columns;
    int lane = MEMBER % TILE;
    for (int i = MEMBER / TILE; i < TILE; i += GROUP_SIZE / TILE)
        if (top + i < rows && left + lane < columns)
            tile[i][lane] = x[start + (top + i) * columns + left + lane];
    group_barrier();
    for (int j = MEMBER / TILE; j < TILE; j += GROUP_SIZE / TILE)
        if (left + j < columns && top + lane < rows)
            out[start + (left + j) * rows + top + lane] = tile[lane][j];
}
