/* fold.cl: reduces blocks of a fused expression, in the orders of docs/numerics.md.
 *
 * COMBINE is the operation, and START its identity. The launch picks a path:
 *
 *   ALONE     a thread takes a whole block, for short blocks or very many
 *   COLUMNS   a group stages a strip of columns, and one thread adds each column
 *   ROWS      a group stages consecutive elements, and SUM_LANES threads add each row */
#include "gpu/text/rows.cl"

/* Blocks are numbered through all the runs. */
ALWAYS_INLINE Index block_start(FoldSizes size, Index number) {
    Index run = number / (Index)size.blocks, skipped = number % (Index)size.blocks;
    return (run * (Index)size.runs.length + skipped * (Index)size.block) * (Index)size.runs.inner;
}

ALWAYS_INLINE Index block_length(FoldSizes size, Index number) {
    return least(size.block, size.runs.length - number % (Index)size.blocks * size.block);
}

#if defined(ALONE)

KERNEL(FoldSizes size, GLOBAL Real *out, PARAMETERS(__restrict__)) {
    Index inner = size.runs.inner, number = THREAD / inner;
    if (number >= (Index)(size.runs.outer * size.blocks))
        return;
    Index start = block_start(size, number) + THREAD % inner, length = block_length(size, number);
    Real total = START;
    for (Index i = 0; i < length; i++)
        total = COMBINE(total, element(start + i * inner, OPERANDS));
    out[THREAD] = total;
}

#elif defined(COLUMNS)

KERNEL(FoldSizes size, GLOBAL Real *out, PARAMETERS(__restrict__)) {
    SHARED Real stage[STAGED];
    Index inner = size.runs.inner;
    int width = size.share, height = STAGED / width;
    Index strips = (inner + width - 1) / width, number = GROUP / strips;
    Index column = GROUP % strips * width + MEMBER % width;
    Index start = block_start(size, number) + column, length = block_length(size, number);
    bool adds = MEMBER < width && column < inner;
    Real total = START;
    for (Index done = 0; done < length; done += height) {
        int rows = least(height, length - done);
        for (int row = MEMBER / width; row < rows && column < inner; row += GROUP_SIZE / width)
            stage[row * width + MEMBER % width] = element(start + (done + row) * inner, OPERANDS);
        group_barrier();
        for (int row = 0; row < rows && adds; row++)
            total = COMBINE(total, stage[row * width + MEMBER]);
        group_barrier();
    }
    if (adds)
        out[number * inner + column] = total;
}

#elif defined(ROWS)

/* A group has several rows only if they all fit the stage. */
KERNEL(FoldSizes size, GLOBAL Real *out, PARAMETERS(__restrict__)) {
    SHARED Real stage[STAGED], lanes[GROUP_SIZE];
    Index first = GROUP * (Index)size.share, start = block_start(size, first);
    int rows = least(size.share, size.runs.outer * size.blocks - first);
    int columns = block_length(size, first);
    Real total = START;
    for (int done = 0; done < rows * columns; done += STAGED) {
        int count = least(STAGED, rows * columns - done);
        for (int i = MEMBER; i < count; i += GROUP_SIZE)
            stage[i] = element(start + done + i, OPERANDS);
        group_barrier();
        FOLD_LANE(COMBINE, total, stage, columns, count);
        group_barrier();
    }
    lanes[MEMBER] = total;
    group_barrier();
    if (MEMBER < rows) {
        JOIN_LANES(COMBINE, total, lanes, MEMBER);
        out[first + MEMBER] = total;
    }
}

#endif
