/* The paths, and what picks them:
 *
 *   dot        a few rows of a, and b stored by columns: b is read once, in place
 *   in place   b is reals stored by rows, and is small or is read only once or twice
 *   packed     all else: b is copied a block at a time, into panels that stay in L2
 *
 * In the last two, a strip of TILE_ROWS rows of a stays in L1 while it crosses a block of b.
 * Only an a that must be converted or transposed is copied. */
#include "tensor/gemm_part.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/kernel.h"

enum {
    BLOCK_BYTES = 256 << 10, /* of b, for L2 */
    SMALL_BYTES = 16 << 10,  /* an operand that stays in L1 however it is laid out */
    STRIP_BYTES = 2 << 10,   /* of each row of a, for L1 */
    STREAMS = 8,             /* rows of b that the processor can fetch ahead at once */
    COPIED_ROWS = 8 * TILE_ROWS,
};

/* Workspace to the end of the enclosing block. Its size follows the job's, since some
 * compilers touch every page of a frame. */
#define STACK_ROOM(name, bytes) _Alignas(CACHE_LINE) char name[(bytes) + 1]

/* Reals in memory. */
typedef struct {
    const void *data;
    size_t row_step, column_step;
} View;

static const ProductKernels *product_kernels(const Part *part) {
    return kernels_for(part->real)->product;
}

static bool holds_reals(const Part *part, const Operand *x) {
    return x->matrix.dtype == part->real && !x->codes;
}

static const void *address_in(const Operand *x, size_t row, size_t column) {
    const Matrix *m = &x->matrix;
    size_t index = (x->row + row) * m->row_step + (x->column + column) * m->column_step;
    return element_address(m->data, m->dtype, index);
}

/* Some of x as reals: where they lie, or else converted into room, in the same orientation. */
static View view_reals(const Part *part, const Operand *x, Range rows, Range columns, void *room) {
    const Matrix *m = &x->matrix;
    if (holds_reals(part, x))
        return (View){address_in(x, rows.begin, columns.begin), m->row_step, m->column_step};

    const Kernels *kernels = kernels_for(part->real);
    bool by_rows = m->column_step == 1;
    size_t length = by_rows ? columns.count : rows.count;
    for (size_t line = 0; line < (by_rows ? rows.count : columns.count); line++) {
        void *to = element_address(room, part->real, line * length);
        size_t i = rows.begin + (by_rows ? line : 0), j = columns.begin + (by_rows ? 0 : line);
        if (!x->codes)
            kernels->load(to, address_in(x, i, j), m->dtype, length);
        else if (by_rows)
            kernels->product->decode(to, x->codes, x->row + i, x->column + j, length);
        else
            kernels->product->decode(to, x->codes, x->column + j, x->row + i, length);
    }
    return by_rows ? (View){room, length, 1} : (View){room, 1, length};
}

static Chains chains_of(const Part *part, Range rows, Range columns, Range depth) {
    const Chains *out = &part->out;
    return (Chains){
        .data = element_address(out->data, part->real, rows.begin * out->row_step + columns.begin),
        .row_step = out->row_step,
        .rows = rows.count,
        .columns = columns.count,
        .depth = depth.count,
        .resume = out->resume || depth.begin > 0,
    };
}

/* The left operand against one block of the right. */

/* Whether a is stored by columns so far apart that a strip of it would not stay in L1. */
static bool must_transpose_left(const Part *part, Range columns, Range depth) {
    const Matrix *a = &part->a.matrix;
    return a->column_step != 1 && a->dtype == part->real &&
           a->column_step * depth.count * dtype_size(part->real) > 2 * SMALL_BYTES &&
           columns.count > 2 * product_kernels(part)->panel_width;
}

static NO_INLINE void multiply_copies(const Part *part, const Panels *b, Range columns,
                                      Range depth) {
    const ProductKernels *product = product_kernels(part);
    size_t all_rows = part->out.rows, height = even_length(all_rows, COPIED_ROWS, TILE_ROWS);
    STACK_ROOM(room, height * depth.count * dtype_size(part->real));
    for (size_t row = 0; row < all_rows; row += height) {
        Range rows = range_from(row, height, all_rows);
        View a = view_reals(part, &part->a, rows, depth, room);
        if (a.data != room) {
            product->transpose(room, depth.count, a.data, a.column_step, depth.count, rows.count);
            a = (View){room, depth.count, 1};
        }
        Chains out = chains_of(part, rows, columns, depth);
        product->multiply(&out, &(Scalars){a.data, a.row_step, a.column_step, NULL, NULL}, b);
    }
}

static void multiply_block(const Part *part, const Panels *b, Range columns, Range depth) {
    const Operand *a = &part->a;
    if (!holds_reals(part, a) || must_transpose_left(part, columns, depth)) {
        multiply_copies(part, b, columns, depth);
        return;
    }
    Scalars left = {address_in(a, 0, depth.begin), a->matrix.row_step, a->matrix.column_step, NULL,
                    NULL};
    if (a->row_at) {
        left.row_at = a->row_at + a->row;
        left.depth_at = a->column_at + a->column + depth.begin;
    }
    Chains out = chains_of(part, (Range){0, part->out.rows}, columns, depth);
    product_kernels(part)->multiply(&out, &left, b);
}

/* The right operand, packed. */

static void pack_from_rows(const Part *part, void *out, Range columns, Range depth) {
    const ProductKernels *product = product_kernels(part);
    size_t width = product->panel_width, end = depth.begin + depth.count;
    size_t height = holds_reals(part, &part->b) ? depth.count : 1;
    STACK_ROOM(room, columns.count * dtype_size(part->real));
    for (size_t k = 0; k < depth.count; k += height) {
        Range rows = range_from(depth.begin + k, height, end);
        View b = view_reals(part, &part->b, rows, columns, room);
        product->pack(element_address(out, part->real, k * width), depth.count * width, b.data,
                      b.row_step, rows.count, columns.count);
    }
}

static void pack_from_columns(const Part *part, void *out, Range columns, Range depth) {
    const ProductKernels *product = product_kernels(part);
    size_t width = product->panel_width, end = columns.begin + columns.count;
    size_t panel_bytes = depth.count * width * dtype_size(part->real);
    STACK_ROOM(room, holds_reals(part, &part->b) ? 0 : panel_bytes);
    for (size_t j = 0; j < columns.count; j += width) {
        Range panel = range_from(columns.begin + j, width, end);
        View b = view_reals(part, &part->b, depth, panel, room);
        void *to = element_address(out, part->real, j * depth.count);
        if (panel.count % product->vector_width != 0)
            memset(to, 0, panel_bytes); /* a stray subnormal in a spare lane would be slow */
        product->transpose(to, width, b.data, b.column_step, panel.count, depth.count);
    }
}

static NO_INLINE void multiply_packed(const Part *part, size_t first_column, size_t first_depth) {
    size_t size = dtype_size(part->real), panel_width = product_kernels(part)->panel_width;
    size_t all_columns = part->out.columns, all_depth = part->out.depth;
    size_t length = even_length(all_depth - first_depth, STRIP_BYTES / size, CODE_GROUP);
    size_t width = round_up(all_columns - first_column, panel_width);
    if (width * length * size > BLOCK_BYTES)
        width = even_length(width, BLOCK_BYTES / size / length, panel_width);

    STACK_ROOM(block, width * length * size);
    for (size_t j = first_column; j < all_columns; j += width) {
        for (size_t k = first_depth; k < all_depth; k += length) {
            Range columns = range_from(j, width, all_columns);
            Range depth = range_from(k, length, all_depth);
            if (part->b.matrix.column_step == 1)
                pack_from_rows(part, block, columns, depth);
            else
                pack_from_columns(part, block, columns, depth);
            multiply_block(part, &(Panels){block, panel_width, depth.count * panel_width}, columns,
                           depth);
        }
    }
}

/* The right operand, in place. */

static bool is_small_right(const Part *part) {
    return part->b.matrix.row_step * part->out.depth * dtype_size(part->real) <= SMALL_BYTES;
}

static bool suits_in_place(const Part *part) {
    return part->b.matrix.column_step == 1 && holds_reals(part, &part->b) &&
           (part->out.rows <= 2 * TILE_ROWS || is_small_right(part));
}

/* Returns how many columns it did: not a last panel whose vectors would overrun b's rows. */
static size_t multiply_in_place(const Part *part) {
    const ProductKernels *product = product_kernels(part);
    size_t all_depth = part->out.depth, size = dtype_size(part->real);
    Range columns = {0, part->out.columns};
    if (columns.count & (product->vector_width - 1))
        columns.count &= ~(product->panel_width - 1);

    size_t step = part->b.matrix.row_step;
    size_t length = is_small_right(part) ? all_depth : max_size(SMALL_BYTES / size / step, STREAMS);
    for (size_t k = 0; k < all_depth && columns.count > 0; k += length) {
        Panels b = {address_in(&part->b, k, 0), step, product->panel_width};
        multiply_block(part, &b, columns, range_from(k, length, all_depth));
    }
    return columns.count;
}

/* A few rows against the columns of the right operand. */

static bool suits_dot(const Part *part) {
    const Operand *a = &part->a, *b = &part->b;
    bool is_readable = b->codes || (b->matrix.dtype >= F16 && b->matrix.dtype <= part->real);
    return part->out.rows <= DOT_ROWS && a->matrix.column_step == 1 && b->matrix.column_step != 1 &&
           is_readable;
}

static Rows columns_as_rows(const Operand *b) {
    static const Encoding encodings[DTYPE_COUNT] = {
        [F16] = AS_F16, [BF16] = AS_BF16, [F32] = AS_F32, [F64] = AS_F64};
    const Matrix *m = &b->matrix;
    Rows rows = b->codes ? *b->codes
                         : (Rows){.data = m->data,
                                  .encoding = encodings[m->dtype],
                                  .row_bytes = m->column_step * dtype_size(m->dtype)};
    rows.data = (const char *)rows.data + b->column * rows.row_bytes;
    if (rows.scales)
        rows.scales += b->column * rows.row_scales;
    return rows;
}

/* Returns the depth that it reached: short of a last few terms, if b is narrow. */
static size_t multiply_by_dot(const Part *part) {
    Range rows = {0, part->out.rows}, columns = {0, part->out.columns};
    size_t end = part->out.depth;
    if (!holds_reals(part, &part->b))
        end -= end % DOT_UNIT;

    Rows b = columns_as_rows(&part->b);
    size_t copied = holds_reals(part, &part->a) ? 0 : rows.count * min_size(end, SUM_BLOCK);
    STACK_ROOM(room, copied * dtype_size(part->real));
    for (size_t k = 0; k < end; k += SUM_BLOCK) {
        Range depth = range_from(k, SUM_BLOCK, end);
        View a = view_reals(part, &part->a, rows, depth, room);
        Chains out = chains_of(part, rows, columns, depth);
        product_kernels(part)->dot(&out, &(Scalars){a.data, a.row_step, 1, NULL, NULL}, &b,
                                   part->b.row + k);
    }
    return end;
}

void gemm_part(const Part *part) {
    size_t columns_done = 0, depth_done = 0;
    if (suits_dot(part))
        depth_done = multiply_by_dot(part);
    else if (suits_in_place(part))
        columns_done = multiply_in_place(part);
    if (columns_done < part->out.columns && depth_done < part->out.depth)
        multiply_packed(part, columns_done, depth_done);
}
