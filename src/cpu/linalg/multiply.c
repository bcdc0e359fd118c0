/* The product of blocks, by GEMM's macro-kernel. B is packed a block at a time, and negated on the
 * way if the product is to be subtracted. A is read where it lies. */
#include "cpu/linalg/block.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

enum { MOST_DEPTH = 256, FEW_ROWS = 24 };

static size_t depth_of(const BlockProduct *product) {
    return product->b.rows;
}

/* The rows of C that one packed block of B is multiplied into. */
typedef struct {
    Range rows, columns, depths;
    bool resumes;
} ProductTile;

static void multiply_rows(const BlockProduct *product, ProductTile tile, const PackedB *b) {
    Block a = product->a;
    size_t row_step = product->transposes_a ? 1 : a.step;
    size_t depth_step = product->transposes_a ? a.step : 1;
    size_t offset = tile.rows.begin * row_step + tile.depths.begin * depth_step;
    MatrixA left = {.data = element_address(a.data, a.real, offset),
                    .row_step = row_step,
                    .depth_step = depth_step};
    MatrixC c = {.data = block_at(product->c, tile.rows.begin, tile.columns.begin),
                 .row_step = product->c.step,
                 .rows = tile.rows.count,
                 .columns = tile.columns.count,
                 .depth = tile.depths.count,
                 .resume = tile.resumes};
    size_t row_at[product->descends ? c.rows : 1], depth_at[product->descends ? c.depth : 1];
    if (product->descends) {
        for (size_t i = 0; i < c.rows; i++)
            row_at[i] = i * row_step;
        for (size_t k = 0; k < c.depth; k++)
            depth_at[k] = (c.depth - 1 - k) * depth_step;
        left.row_at = row_at;
        left.depth_at = depth_at;
    }
    kernels_for(a.real)->product->multiply(&c, &left, b);
}

/* Each band of rows starts at the panel of B in which it meets the diagonal. */
static void multiply_upper_rows(const BlockProduct *product, ProductTile tile, PackedB b) {
    size_t panel = kernels_for(product->c.real)->product->panel_width;
    size_t end = tile.columns.begin + tile.columns.count;
    for (size_t row = 0; row < end;) {
        size_t next = min_size(tile.columns.begin + panel, end);
        tile.rows = (Range){.begin = row, .count = next - row};
        multiply_rows(product, tile, &b);
        tile.columns = (Range){.begin = next, .count = end - next};
        b.data = element_address(b.data, product->c.real, b.panel_step);
        row = next;
    }
}

static void multiply_tile(const BlockProduct *product, ProductTile tile) {
    Block b = block_part(product->b, tile.depths.begin, tile.columns.begin, tile.depths.count,
                         tile.columns.count);
    const ProductKernels *kernels = kernels_for(b.real)->product;
    size_t panel = kernels->panel_width;
    if (product->assigns && tile.rows.count <= FEW_ROWS && !product->upper_only) {
        multiply_rows(product, tile,
                      &(PackedB){.data = b.data, .depth_step = b.step, .panel_step = panel});
        return;
    }
    _Alignas(CACHE_LINE) char room[b.rows * round_up(b.columns, panel) * dtype_size(b.real)];
    PackedB packed = {
        .data = room, .depth_step = panel, .panel_step = b.rows * panel, .padded = true};
    if (product->assigns)
        kernels->pack(room, packed.panel_step, b.data, b.step, b.rows, b.columns);
    else
        factor_kernels_for(b.real)->pack_negated(
            room, packed.panel_step, block_at(b, product->descends ? b.rows - 1 : 0, 0),
            product->descends ? -(ptrdiff_t)b.step : (ptrdiff_t)b.step, b.rows, b.columns);
    if (product->upper_only)
        multiply_upper_rows(product, tile, packed);
    else
        multiply_rows(product, tile, &packed);
}

static void multiply_part(const BlockProduct *product, Range rows, Range columns) {
    const ProductKernels *kernels = kernels_for(product->c.real)->product;
    size_t depth = depth_of(product), deepest = even_length(depth, MOST_DEPTH, 1);
    size_t bytes = deepest * dtype_size(product->c.real), end = columns.begin + columns.count;
    size_t widest =
        columns.count * bytes <= kernels->block_bytes
            ? columns.count
            : even_length(columns.count, kernels->block_bytes / bytes, kernels->panel_width);
    for (size_t column = columns.begin; column < end; column += widest)
        for (size_t done = 0; done < depth; done += deepest) {
            ProductTile tile = {.rows = rows,
                                .columns = range_from(column, widest, end),
                                .depths = range_from(done, deepest, depth),
                                .resumes = done > 0 || !product->assigns};
            if (product->descends)
                tile.depths.begin = depth - done - tile.depths.count;
            multiply_tile(product, tile);
        }
}

typedef struct {
    const BlockProduct *product;
    size_t pieces;
} SharedProduct;

/* The columns of a triangle grow, so its pieces are taken from the last, which are the longest. */
static void multiply_piece(void *data, size_t piece) {
    const SharedProduct *job = data;
    Block c = job->product->c;
    Range rows = {.count = c.rows}, columns = {.count = c.columns};
    size_t panel = kernels_for(c.real)->product->panel_width;
    if (job->product->upper_only)
        columns = even_cut(job->pieces - 1 - piece, job->pieces, c.columns, panel);
    else if (c.columns > 2 * c.rows)
        columns = even_cut(piece, job->pieces, c.columns, panel);
    else
        rows = even_cut(piece, job->pieces, c.rows, TILE_ROWS);
    if (rows.count > 0 && columns.count > 0)
        multiply_part(job->product, rows, columns);
}

void block_multiply(const BlockProduct *product) {
    Block c = product->c;
    size_t work = c.rows * c.columns * depth_of(product), sharers = block_sharers(work);
    if (work == 0)
        return;
    if (sharers == 1) {
        multiply_part(product, (Range){.count = c.rows}, (Range){.count = c.columns});
        return;
    }
    SharedProduct job = {.product = product, .pieces = product->upper_only ? 3 * sharers : sharers};
    pool_run(multiply_piece, &job, job.pieces);
}
