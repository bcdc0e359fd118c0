/* The paths, and what picks them:
 *
 *   dot       a few rows of a, and b stored by columns: b is read once, in place
 *   in place  b is stored by rows, and is small or no wider than a panel: tiles read it as it is
 *   sweep     a few rows of a, and any other b stored by rows: b is read once, in place
 *   packed    all else: b is copied a block at a time, into panels that stay in L2
 *
 * With tiles, a strip of a few rows of a stays in L1 while it crosses a block of b. Only an a that
 * must be converted or transposed is copied. */
#include "cpu/gemm_part.h"

#include "kernel/kernel.h"

enum {
    BLOCK_DEPTH = 512,      /* of a block of panels, as a rule */
    SMALL_BYTES = 16 << 10, /* an operand that stays in L1 however it is laid out */
    THIN_ROWS = 48,         /* with no more rows than this, reading b is much of the cost */
    THIN_DEPTH = 128,
    THIN_COLUMNS = 384,
    SUMS_BYTES = 64 << 10,       /* of the result, that `sweep` goes over again and again */
    COPIED_ROWS = 4 * TILE_ROWS, /* of a, just before they are used */
    KEPT_BYTES = 1 << 20,        /* of such copies, for the next block of b to use too */
};

static size_t bytes_of(const Part *part, size_t reals) {
    return reals * dtype_size(part->real);
}

static bool holds_reals(const Part *part, const Operand *x) {
    return x->matrix.dtype == part->real;
}

static bool is_by_rows(const Operand *x) {
    return x->matrix.column_step == 1;
}

static const void *address_in(const Operand *x, size_t row, size_t column) {
    const Matrix *m = &x->matrix;
    size_t index = (x->row + row) * m->row_step + (x->column + column) * m->column_step;
    return element_address(m->data, m->dtype, index);
}

/* Some of x as reals: where they lie, or else converted into room, in the same orientation. */
static Matrix as_reals(const Part *part, const Operand *x, Range rows, Range columns, void *room) {
    const Matrix *m = &x->matrix;
    if (holds_reals(part, x))
        return (Matrix){address_in(x, rows.begin, columns.begin), m->dtype, m->row_step,
                        m->column_step, 0};
    bool by_rows = is_by_rows(x);
    size_t length = by_rows ? columns.count : rows.count;
    for (size_t line = 0; line < (by_rows ? rows.count : columns.count); line++) {
        size_t i = rows.begin + (by_rows ? line : 0), j = columns.begin + (by_rows ? 0 : line);
        kernels_for(part->real)
            ->load(element_address(room, part->real, line * length), address_in(x, i, j), m->dtype,
                   length);
    }
    return (Matrix){room, part->real, by_rows ? length : 1, by_rows ? 1 : length, 0};
}

static Scalars scalars_of(Matrix x) {
    return (Scalars){x.data, x.row_step, x.column_step, NULL, NULL};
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

/* The packed path. */

static void pack_from_rows(const Part *part, void *out, Range columns, Range depth) {
    size_t width = part->product->panel_width, end = depth.begin + depth.count;
    size_t height = holds_reals(part, &part->b) ? depth.count : 1;
    STACK_ROOM(room, bytes_of(part, columns.count));
    for (size_t k = 0; k < depth.count; k += height) {
        Range rows = range_from(depth.begin + k, height, end);
        Matrix b = as_reals(part, &part->b, rows, columns, room);
        part->product->pack(element_address(out, part->real, k * width),
                            packed_step(part->product, depth.count), b.data, b.row_step, rows.count,
                            columns.count);
    }
}

static void pack_from_columns(const Part *part, void *out, Range columns, Range depth) {
    size_t width = part->product->panel_width, end = columns.begin + columns.count;
    size_t step = packed_step(part->product, depth.count);
    STACK_ROOM(room, holds_reals(part, &part->b) ? 0 : bytes_of(part, depth.count * width));
    for (size_t j = columns.begin; j < end; j += width) {
        Range panel = range_from(j, width, end);
        Matrix b = as_reals(part, &part->b, depth, panel, room);
        part->product->pack_columns(out, step, b.data, b.column_step, depth.count, panel.count);
        out = element_address(out, part->real, step);
    }
}

/* Whether a is not reals, or is stored by columns so far apart that a strip would leave L1. */
static bool must_copy_left(const Part *part) {
    size_t depth = min_size(part->out.depth, BLOCK_DEPTH);
    return !holds_reals(part, &part->a) ||
           (!is_by_rows(&part->a) && part->out.columns > part->product->panel_width &&
            bytes_of(part, part->a.matrix.column_step * depth) > SMALL_BYTES);
}

/* The spare reals keep the rows of a copy from sharing cache sets. */
static size_t copied_step(size_t depth) {
    return round_up(depth, 32) + 16;
}

static Matrix copy_left(const Part *part, Range rows, Range depth, void *room) {
    Matrix a = as_reals(part, &part->a, rows, depth, room);
    if (a.data == room)
        return a;
    size_t step = copied_step(depth.count);
    part->product->transpose(room, step, a.data, a.column_step, depth.count, rows.count);
    return (Matrix){room, part->real, step, 1, 0};
}

typedef struct {
    size_t height, width, depth;
} Block;

/* A thin product reads b in long runs, whichever way it is stored. */
static size_t block_depth(const Part *part) {
    const ProductKernels *product = part->product;
    if (part->out.rows > THIN_ROWS || part->out.columns <= 4 * product->panel_width)
        return BLOCK_DEPTH;
    return is_by_rows(&part->b) ? THIN_DEPTH
                                : product->block_bytes / bytes_of(part, 2 * product->panel_width);
}

static Block block_of(const Part *part) {
    const Chains *out = &part->out;
    if (bytes_of(part, out->columns * out->depth) <= SMALL_BYTES && out->depth <= BLOCK_DEPTH)
        return (Block){out->rows, out->columns, out->depth};
    size_t depth = even_length(part->out.depth, block_depth(part), 8);
    size_t panel_width = part->product->panel_width;
    size_t panels = part->product->block_bytes / bytes_of(part, depth * panel_width);
    size_t width = even_length(part->out.columns, max_size(panels, 1) * panel_width, panel_width);
    return (Block){part->out.rows, width, depth};
}

size_t gemm_part_width(const Part *part) {
    if (part->out.rows <= THIN_ROWS)
        return is_by_rows(&part->b) ? part->out.columns : THIN_COLUMNS;
    return must_copy_left(part) ? part->out.columns : block_of(part).width;
}

/* Some rows and depths of a, against each block of b in turn. An a that must be copied is copied
 * while it meets the first block, and kept if there are others. */
static NO_INLINE void multiply_band(const Part *part, size_t width, Range rows, Range depth) {
    size_t all_columns = part->out.columns, end = rows.begin + rows.count;
    size_t step = packed_step(part->product, depth.count), panel_width = part->product->panel_width;
    STACK_ROOM(block, bytes_of(part, ceil_div(width, panel_width) * step));
    Panels b = {block, panel_width, step, true};

    bool copies = must_copy_left(part), keeps = width < all_columns;
    size_t height = copies ? even_length(rows.count, COPIED_ROWS, TILE_ROWS) : rows.count;
    size_t count = ceil_div(rows.count, height);
    size_t copy_bytes = copies ? bytes_of(part, height * copied_step(depth.count)) : 0;
    STACK_ROOM(room, copy_bytes * (keeps ? count : 1));
    Matrix a[count];

    for (size_t j = 0; j < all_columns; j += width) {
        Range columns = range_from(j, width, all_columns);
        (is_by_rows(&part->b) ? pack_from_rows : pack_from_columns)(part, block, columns, depth);
        for (size_t i = 0; i < count; i++) {
            Range some = range_from(rows.begin + i * height, height, end);
            if (!copies)
                a[i] = as_reals(part, &part->a, some, depth, NULL);
            else if (j == 0)
                a[i] = copy_left(part, some, depth, room + (keeps ? i * copy_bytes : 0));
            Chains out = chains_of(part, some, columns, depth);
            Scalars left = scalars_of(a[i]);
            part->product->multiply(&out, &left, &b);
        }
    }
}

static void multiply_packed(const Part *part) {
    Block block = block_of(part);
    size_t all_rows = part->out.rows, all_depth = part->out.depth;
    if (must_copy_left(part)) {
        size_t most = KEPT_BYTES / bytes_of(part, round_up(block.depth, 32));
        block.height = even_length(all_rows, most, TILE_ROWS);
    }
    for (size_t i = 0; i < all_rows; i += block.height)
        for (size_t k = 0; k < all_depth; k += block.depth)
            multiply_band(part, block.width, range_from(i, block.height, all_rows),
                          range_from(k, block.depth, all_depth));
}

/* The paths that read b where it lies. */

static bool suits_in_place(const Part *part) {
    const Matrix *b = &part->b.matrix;
    return is_by_rows(&part->b) && holds_reals(part, &part->b) &&
           (bytes_of(part, b->row_step * part->out.depth) <= SMALL_BYTES ||
            (b->row_step <= 2 * part->product->panel_width && part->out.rows <= THIN_ROWS)) &&
           !must_copy_left(part);
}

static void multiply_in_place(const Part *part) {
    Range rows = {0, part->out.rows}, columns = {0, part->out.columns};
    for (size_t k = 0; k < part->out.depth; k += BLOCK_DEPTH) {
        Range depth = range_from(k, BLOCK_DEPTH, part->out.depth);
        Chains out = chains_of(part, rows, columns, depth);
        Scalars a = scalars_of(as_reals(part, &part->a, rows, depth, NULL));
        Panels b = {address_in(&part->b, k, 0), part->b.matrix.row_step, part->product->panel_width,
                    false};
        part->product->multiply(&out, &a, &b);
    }
}

static bool is_widened_in_registers(const Part *part) {
    DType dtype = part->b.matrix.dtype;
    return dtype_class(dtype) == CLASS_FLOAT && dtype_size(dtype) <= dtype_size(part->real);
}

static bool suits_sweep(const Part *part) {
    size_t most_rows = holds_reals(part, &part->b) ? DOT_ROWS : SWEEP_ROWS;
    return part->out.rows <= most_rows && is_by_rows(&part->b) && is_widened_in_registers(part) &&
           part->out.columns > part->product->panel_width;
}

static bool suits_dot(const Part *part) {
    return part->out.rows <= DOT_ROWS && is_by_rows(&part->a) && !is_by_rows(&part->b) &&
           is_widened_in_registers(part);
}

/* Runs `sweep` or `dot` down to a depth, on so many columns at a time. */
static NO_INLINE void multiply_rows(const Part *part, RowsKernel *kernel, size_t width,
                                    size_t end) {
    const Matrix *b = &part->b.matrix;
    size_t all_columns = part->out.columns,
           step = is_by_rows(&part->b) ? b->row_step : b->column_step;
    Range rows = {0, part->out.rows};
    size_t copied = holds_reals(part, &part->a) ? 0 : rows.count * min_size(end, SUM_BLOCK);
    STACK_ROOM(room, bytes_of(part, copied));
    for (size_t k = 0; k < end; k += SUM_BLOCK) {
        Range depth = range_from(k, SUM_BLOCK, end);
        Scalars a = scalars_of(as_reals(part, &part->a, rows, depth, room));
        for (size_t j = 0; j < all_columns; j += width) {
            Chains out = chains_of(part, rows, range_from(j, width, all_columns), depth);
            kernel(&out, &a, &(Rows){address_in(&part->b, k, j), b->dtype, step, NULL});
        }
    }
}

static void multiply_by_sweep(const Part *part) {
    size_t most = SUMS_BYTES / bytes_of(part, part->out.rows);
    multiply_rows(part, part->product->sweep, even_length(part->out.columns, most, 32),
                  part->out.depth);
}

/* The last few terms of a narrow b are packed. */
static void multiply_by_dot(const Part *part) {
    size_t left = holds_reals(part, &part->b) ? 0 : part->out.depth % DOT_UNIT;
    size_t end = part->out.depth - left;
    multiply_rows(part, part->product->dot, part->out.columns, end);
    if (left > 0) {
        Part rest = *part;
        rest.out.depth = left;
        rest.out.resume |= end > 0;
        rest.a.column += end;
        rest.b.row += end;
        multiply_packed(&rest);
    }
}

void gemm_part(const Part *part) {
    if (suits_dot(part))
        multiply_by_dot(part);
    else if (suits_in_place(part))
        multiply_in_place(part);
    else if (suits_sweep(part))
        multiply_by_sweep(part);
    else
        multiply_packed(part);
}
