/* An operand is cut into bands of lines, as it is stored, and the zeros are trimmed from both ends
 * of each band. So the search reads memory in order.
 *
 *   A by rows     bands of rows, trimmed in depth
 *   A by columns  bands of the depth, trimmed of rows
 *   B             panels, trimmed in depth
 *
 * If neither its first band nor its last would lose much, an operand is not searched further. */
#include "cpu/gemm_trim.h"

#include "cpu/range.h"

enum {
    BAND_LINES = 4 * TILE_ROWS, /* of A */
    LEAST_TRIM = 48,
    LEAST_TERMS = 1 << 20, /* in a block that repays a look at two bands */
};

typedef enum { ALONG_ROWS, ALONG_COLUMNS, ALONG_DEPTH } GemmAxis;

typedef struct {
    GemmAxis cut, trimmed;
    size_t band_size;
} Banding;

static size_t size_along(const GemmBlock *block, GemmAxis axis) {
    return axis == ALONG_ROWS      ? block->c.rows
           : axis == ALONG_COLUMNS ? block->c.columns
                                   : block->c.depth;
}

/* A range of columns begins with a panel. */
static GemmBlock part_of(GemmBlock block, GemmAxis axis, Range range) {
    size_t in_a = 0, in_b = 0, in_c = 0;
    if (axis == ALONG_ROWS) {
        in_a = range.begin * block.a.row_step;
        in_c = range.begin * block.c.row_step;
        block.c.rows = range.count;
    } else if (axis == ALONG_COLUMNS) {
        in_b = range.begin / block.product->panel_width * block.b.panel_step;
        in_c = range.begin;
        block.c.columns = range.count;
    } else {
        in_a = range.begin * block.a.depth_step;
        in_b = range.begin * block.b.depth_step;
        block.c.depth = range.count;
        block.c.resume |= range.begin > 0;
    }
    block.a.data = element_address(block.a.data, block.real, in_a);
    block.b.data = element_address(block.b.data, block.real, in_b);
    block.c.data = element_address(block.c.data, block.real, in_c);
    return block;
}

/* Searching */

static RealLines lines_of_a(const GemmBlock *block) {
    const MatrixA *a = &block->a;
    const MatrixC *c = &block->c;
    if (a->depth_step == 1)
        return (RealLines){
            .data = a->data, .step = a->row_step, .count = c->rows, .length = c->depth};
    return (RealLines){
        .data = a->data, .step = a->depth_step, .count = c->depth, .length = c->rows};
}

static bool a_is_finite(const GemmBlock *block) {
    return !block->product->holds_nonfinite(lines_of_a(block));
}

static bool b_is_finite(const GemmBlock *block) {
    size_t width = block->product->panel_width, columns = block->c.columns;
    for (size_t j = 0; j < columns; j += width) {
        GemmBlock panel = part_of(*block, ALONG_COLUMNS, range_from(j, width, columns));
        if (block->product->holds_nonfinite((RealLines){.data = panel.b.data,
                                                        .step = width,
                                                        .count = panel.c.depth,
                                                        .length = panel.c.columns}))
            return false;
    }
    return true;
}

static bool has_negative_zero_sum(const GemmBlock *block) {
    const MatrixC *c = &block->c;
    return c->resume &&
           block->product->holds_negative_zero((RealLines){
               .data = c->data, .step = c->row_step, .count = c->rows, .length = c->columns});
}

/* A whole panel is one line. A narrower one has gaps, and is left as it is. */
static LineExtent nonzero_extent(const GemmBlock *band, Banding banding) {
    if (banding.cut != ALONG_COLUMNS)
        return band->product->nonzero_extent(lines_of_a(band));
    size_t width = band->product->panel_width, depth = band->c.depth;
    if (band->c.columns < width)
        return (LineExtent){.begin = 0, .end = depth};
    LineExtent found = band->product->nonzero_extent(
        (RealLines){.data = band->b.data, .count = 1, .length = depth * width});
    return (LineExtent){.begin = found.begin / width, .end = ceil_div(found.end, width)};
}

static GemmBlock band_at(const GemmBlock *block, Banding banding, size_t begin) {
    return part_of(*block, banding.cut,
                   range_from(begin, banding.band_size, size_along(block, banding.cut)));
}

static bool would_trim(GemmBlock band, Banding banding) {
    LineExtent kept = nonzero_extent(&band, banding);
    return size_along(&band, banding.trimmed) - (kept.end - kept.begin) >= LEAST_TRIM;
}

static bool is_worth_trimming(const GemmBlock *block, Banding banding) {
    size_t whole_bands = size_along(block, banding.cut) / banding.band_size;
    return whole_bands > 0 &&
           (would_trim(band_at(block, banding, 0), banding) ||
            would_trim(band_at(block, banding, (whole_bands - 1) * banding.band_size), banding));
}

/* Multiplying */

static void multiply(GemmBlock block) {
    block.product->multiply(&block.c, &block.a, &block.b);
}

/* For a block in which the banded operand is all zeros. A depth of 0 just starts the sums. */
static void multiply_zeros(GemmBlock block, Banding banding) {
    bool is_finite = banding.cut == ALONG_COLUMNS ? a_is_finite(&block) : b_is_finite(&block);
    if (is_finite && !has_negative_zero_sum(&block))
        block.c.depth = 0;
    if (block.c.depth > 0 || !block.c.resume)
        multiply(block);
}

static void multiply_band(GemmBlock band, Banding banding) {
    GemmAxis axis = banding.trimmed;
    LineExtent kept = nonzero_extent(&band, banding);
    size_t size = size_along(&band, axis);
    if (kept.begin > 0)
        multiply_zeros(part_of(band, axis, range_from(0, size, kept.begin)), banding);
    if (kept.begin < kept.end)
        multiply(part_of(band, axis, range_from(kept.begin, size, kept.end)));
    if (kept.end < size)
        multiply_zeros(part_of(band, axis, range_from(kept.end, size, size)), banding);
}

static bool multiply_in_bands(const GemmBlock *block, Banding banding) {
    if (!is_worth_trimming(block, banding))
        return false;
    for (size_t i = 0; i < size_along(block, banding.cut); i += banding.band_size)
        multiply_band(band_at(block, banding, i), banding);
    return true;
}

void gemm_trimmed(const GemmBlock *block) {
    bool by_rows = block->a.depth_step == 1;
    Banding of_a = {.cut = by_rows ? ALONG_ROWS : ALONG_DEPTH,
                    .trimmed = by_rows ? ALONG_DEPTH : ALONG_ROWS,
                    .band_size = BAND_LINES};
    Banding of_b = {
        .cut = ALONG_COLUMNS, .trimmed = ALONG_DEPTH, .band_size = block->product->panel_width};
    if (block->c.rows * block->c.columns * block->c.depth < LEAST_TERMS ||
        !(multiply_in_bands(block, of_a) || multiply_in_bands(block, of_b)))
        multiply(*block);
}
