/* The paths, and what picks them:
 *
 *   dot        a few rows of a, and b stored by columns: b is read once, in place
 *   streaming  b is stored by rows, and is small or is read only once or twice: it is not packed
 *   packed     all else: b is copied a block at a time, into panels that stay in L2
 *
 * In the last two, a strip of TILE_ROWS rows of a stays in L1 while it crosses a block of b.
 * Only an a that must be converted or transposed is copied. */
#include "tensor/gemm_part.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/kernel.h"

enum {
    BLOCK_BYTES = 256 << 10, /* of packed b, for L2 */
    BLOCK_DEPTH = 512,       /* the usual depth of such a block */
    SMALL_BYTES = 16 << 10,  /* an operand that stays in L1 however it is laid out */
    THIN_ROWS = 48,          /* with no more rows than this, reading b is much of the cost */
    STREAMS = 8,             /* rows of b that the processor fetches ahead at once */
    STREAM_COLUMNS = 4096,   /* the length of those rows, so that the sums stay in L2 */
    COPIED_ROWS = 48,        /* of a, at once */
};

/* Workspace to the end of the enclosing block. Its size follows the job's, since some
 * compilers touch every page of a frame. */
#define STACK_ROOM(name, bytes) _Alignas(CACHE_LINE) char name[(bytes) + 1]

/* Reals in memory. */
typedef struct {
    const void *data;
    size_t row_step, column_step;
} View;

static size_t bytes_of(const Part *part, size_t reals) {
    return reals * dtype_size(part->real);
}

static bool holds_reals(const Part *part, const Operand *x) {
    return x->matrix.dtype == part->real && !x->codes;
}

static const void *address_in(const Operand *x, size_t row, size_t column) {
    const Matrix *m = &x->matrix;
    size_t index = (x->row + row) * m->row_step + (x->column + column) * m->column_step;
    return element_address(m->data, m->dtype, index);
}

static View convert(const Part *part, const Operand *x, Range rows, Range columns, void *room) {
    const Matrix *m = &x->matrix;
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

/* Some of x as reals: where they lie, or else converted into room, in the same orientation. */
static inline View view_reals(const Part *part, const Operand *x, Range rows, Range columns,
                              void *room) {
    if (!holds_reals(part, x))
        return convert(part, x, rows, columns, room);
    return (View){address_in(x, rows.begin, columns.begin), x->matrix.row_step,
                  x->matrix.column_step};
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
           bytes_of(part, a->column_step * depth.count) > 2 * SMALL_BYTES &&
           columns.count > 2 * part->product->panel_width;
}

static NO_INLINE void multiply_copies(const Part *part, const Panels *b, Range columns,
                                      Range depth) {
    size_t all_rows = part->out.rows, height = even_length(all_rows, COPIED_ROWS, TILE_ROWS);
    STACK_ROOM(room, bytes_of(part, height * depth.count));
    for (size_t row = 0; row < all_rows; row += height) {
        Range rows = range_from(row, height, all_rows);
        View a = view_reals(part, &part->a, rows, depth, room);
        if (a.data != room) {
            part->product->transpose(room, depth.count, a.data, a.column_step, depth.count,
                                     rows.count);
            a = (View){room, depth.count, 1};
        }
        Chains out = chains_of(part, rows, columns, depth);
        part->product->multiply(&out, &(Scalars){a.data, a.row_step, a.column_step, NULL, NULL}, b);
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
    part->product->multiply(&out, &left, b);
}

/* The right operand, packed. */

/* The spare row keeps panels from lying a power of two apart, where they would share cache sets. */
static size_t panel_step(const Part *part, size_t depth) {
    return (depth + 1) * part->product->panel_width;
}

static void pack_from_rows(const Part *part, void *out, Range columns, Range depth) {
    size_t width = part->product->panel_width, end = depth.begin + depth.count;
    size_t height = holds_reals(part, &part->b) ? depth.count : 1;
    STACK_ROOM(room, bytes_of(part, columns.count));
    for (size_t k = 0; k < depth.count; k += height) {
        Range rows = range_from(depth.begin + k, height, end);
        View b = view_reals(part, &part->b, rows, columns, room);
        part->product->pack(element_address(out, part->real, k * width),
                            panel_step(part, depth.count), b.data, b.row_step, rows.count,
                            columns.count);
    }
}

static void pack_from_columns(const Part *part, void *out, Range columns, Range depth) {
    size_t width = part->product->panel_width, end = columns.begin + columns.count;
    size_t panel_bytes = bytes_of(part, depth.count * width);
    STACK_ROOM(room, holds_reals(part, &part->b) ? 0 : panel_bytes);
    for (size_t j = columns.begin; j < end; j += width) {
        Range panel = range_from(j, width, end);
        View b = view_reals(part, &part->b, depth, panel, room);
        if (panel.count & (part->product->vector_width - 1))
            memset(out, 0, panel_bytes); /* a stray subnormal in a spare lane would be slow */
        part->product->transpose(out, width, b.data, b.column_step, panel.count, depth.count);
        out = element_address(out, part->real, panel_step(part, depth.count));
    }
}

/* A thin product reads b in long runs, whichever way it is stored. An a that is copied for
 * each block of b is better served by blocks that are wide. */
static size_t block_depth(const Part *part, size_t columns) {
    size_t panel_width = part->product->panel_width;
    if (part->out.rows <= THIN_ROWS && columns > 4 * panel_width) {
        bool by_rows = part->b.matrix.column_step == 1;
        return by_rows ? 4 * STREAMS : BLOCK_BYTES / bytes_of(part, 2 * panel_width);
    }
    bool is_copied = !holds_reals(part, &part->a) || part->a.matrix.column_step > 1;
    return is_copied ? BLOCK_DEPTH / 2 : BLOCK_DEPTH;
}

static NO_INLINE void multiply_packed(const Part *part, size_t first_column, size_t first_depth) {
    size_t panel_width = part->product->panel_width;
    size_t all_columns = part->out.columns, all_depth = part->out.depth;
    size_t width = (all_columns - first_column + panel_width - 1) & -panel_width;
    size_t length = even_length(all_depth - first_depth, block_depth(part, width), CODE_GROUP);
    if (bytes_of(part, width * length) > BLOCK_BYTES)
        width = even_length(width, BLOCK_BYTES / bytes_of(part, length), panel_width);

    STACK_ROOM(block, bytes_of(part, width * (length + 1)));
    for (size_t j = first_column; j < all_columns; j += width) {
        for (size_t k = first_depth; k < all_depth; k += length) {
            Range columns = range_from(j, width, all_columns);
            Range depth = range_from(k, length, all_depth);
            if (part->b.matrix.column_step == 1)
                pack_from_rows(part, block, columns, depth);
            else
                pack_from_columns(part, block, columns, depth);
            multiply_block(part, &(Panels){block, panel_width, panel_step(part, depth.count)},
                           columns, depth);
        }
    }
}

/* The right operand, row after row as it is stored. */

static bool is_small_right(const Part *part) {
    return holds_reals(part, &part->b) &&
           bytes_of(part, part->b.matrix.row_step * part->out.depth) <= SMALL_BYTES;
}

static bool suits_streaming(const Part *part) {
    return part->b.matrix.column_step == 1 &&
           (part->out.rows <= 2 * TILE_ROWS || is_small_right(part));
}

static NO_INLINE void stream_columns(const Part *part, Range columns) {
    size_t all_depth = part->out.depth, length = part->out.rows > DOT_ROWS ? 2 * STREAMS : STREAMS;
    bool is_converted = !holds_reals(part, &part->b);
    size_t row_bytes = bytes_of(part, is_converted ? columns.count : part->b.matrix.row_step);
    length = max_size(length, SMALL_BYTES / row_bytes);
    STACK_ROOM(room, is_converted ? length * row_bytes : 0);
    for (size_t k = 0; k < all_depth; k += length) {
        Range depth = range_from(k, length, all_depth);
        View b = view_reals(part, &part->b, depth, columns, room);
        multiply_block(part, &(Panels){b.data, b.row_step, part->product->panel_width}, columns,
                       depth);
    }
}

/* Returns how many columns it did: not a last panel whose vectors would overrun b's rows. */
static size_t multiply_streaming(const Part *part) {
    size_t end = part->out.columns, panel_width = part->product->panel_width;
    if (end & (part->product->vector_width - 1))
        end &= -panel_width;
    if (end > 0 && is_small_right(part)) {
        Panels b = {address_in(&part->b, 0, 0), part->b.matrix.row_step, panel_width};
        multiply_block(part, &b, (Range){0, end}, (Range){0, part->out.depth});
    } else {
        for (size_t j = 0; j < end; j += STREAM_COLUMNS)
            stream_columns(part, range_from(j, STREAM_COLUMNS, end));
    }
    return end;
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
    STACK_ROOM(room, bytes_of(part, copied));
    for (size_t k = 0; k < end; k += SUM_BLOCK) {
        Range depth = range_from(k, SUM_BLOCK, end);
        View a = view_reals(part, &part->a, rows, depth, room);
        Chains out = chains_of(part, rows, columns, depth);
        part->product->dot(&out, &(Scalars){a.data, a.row_step, 1, NULL, NULL}, &b,
                           part->b.row + k);
    }
    return end;
}

void gemm_part(const Part *part) {
    size_t columns_done = 0, depth_done = 0;
    if (suits_dot(part))
        depth_done = multiply_by_dot(part);
    else if (suits_streaming(part))
        columns_done = multiply_streaming(part);
    if (columns_done < part->out.columns && depth_done < part->out.depth)
        multiply_packed(part, columns_done, depth_done);
}
