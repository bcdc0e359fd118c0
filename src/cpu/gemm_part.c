/* gemm_part.c: single-threaded GEMM, C += A @ B, with Goto's cache blocking and packing. The paths,
 * and what picks them:
 *
 *   dot       a few rows of A, and B stored by columns: B is read once, without packing
 *   in place  B is stored by rows, and is small or narrow: the micro-kernel reads it unpacked
 *   sweep     a few rows of A, and any other B stored by rows: B is read once, without packing
 *   paired    both are bf16: as packed, but with two terms in the place of each real
 *   packed    all else: B is packed a block at a time, into panels that stay in L2
 *
 * Under the micro-kernel, a few rows of A stay in L1 while they cross a block of B. A is packed
 * only if it must be converted or transposed. The packed path skips runs of zeros (gemm_trim.h). */
#include "cpu/gemm_part.h"

#include "cpu/gemm_trim.h"
#include "kernel/kernel.h"

enum {
    BLOCK_DEPTH = 512,      /* the usual depth of a packed block: KC in BLIS */
    SMALL_BYTES = 16 << 10, /* an operand that stays in L1 however it is laid out */
    THIN_ROWS = 48,         /* up to this many rows, reading B is much of the cost */
    THIN_DEPTH = 128,
    THIN_COLUMNS = 384,
    SUMS_BYTES = 64 << 10,         /* the block of C that `sweep` updates repeatedly */
    PACKED_A_ROWS = 4 * TILE_ROWS, /* the rows of A that are packed at a time */
    KEPT_BYTES = 1 << 20,          /* the most of packed A that is kept for later blocks */
};

static size_t bytes_of(const GemmPart *part, size_t reals) {
    return reals * dtype_size(part->real);
}

static bool holds_reals(const GemmPart *part, const Submatrix *x) {
    return x->matrix.dtype == part->real;
}

static bool is_by_rows(const Submatrix *x) {
    return x->matrix.column_step == 1;
}

static const void *address_in(const Submatrix *x, size_t row, size_t column) {
    const Matrix *m = &x->matrix;
    size_t index = (x->row + row) * m->row_step + (x->column + column) * m->column_step;
    return element_address(m->data, m->dtype, index);
}

/* The paired path is the packed one at half the depth. It notes the least exponents of what it has
 * packed, to prove that no subnormal number arises. */
typedef struct Pairing {
    size_t terms; /* in a chain */
    unsigned least_in_a, least_in_b;
} Pairing;

/* A normal bf16 with exponent field e is a multiple of 2^(e - 134). If every product is a multiple
 * of the least normal f32, 2^-126, then so is every sum, rounded or not. */
static bool has_no_subnormal(const Pairing *pairing) {
    unsigned a = pairing->least_in_a, b = pairing->least_in_b;
    return a > 0 && b > 0 && a + b >= 2 * 134 - 126;
}

/* As convert_block, where the depth counts pairs. */
static void pair_block(const GemmPart *part, const Submatrix *x, Range rows, Range columns,
                       void *room) {
    Pairing *pairing = part->pairing;
    bool is_a = x == &part->a, by_rows = is_by_rows(x);
    Range *depth = is_a ? &columns : &rows;
    *depth = range_from(2 * depth->begin, 2 * depth->count, pairing->terms);
    PairKernel *pair = is_a == by_rows ? part->product->pairs->along : part->product->pairs->across;
    const void *block = address_in(x, rows.begin, columns.begin);
    unsigned least = by_rows ? pair(room, block, x->matrix.row_step, rows.count, columns.count)
                             : pair(room, block, x->matrix.column_step, columns.count, rows.count);
    unsigned *known = is_a ? &pairing->least_in_a : &pairing->least_in_b;
    *known = least < *known ? least : *known;
}

static void convert_block(const GemmPart *part, const Submatrix *x, Range rows, Range columns,
                          void *room) {
    bool by_rows = is_by_rows(x);
    size_t length = by_rows ? columns.count : rows.count;
    for (size_t line = 0; line < (by_rows ? rows.count : columns.count); line++) {
        size_t i = rows.begin + (by_rows ? line : 0), j = columns.begin + (by_rows ? 0 : line);
        kernels_for(part->real)
            ->load(element_address(room, part->real, line * length), address_in(x, i, j),
                   x->matrix.dtype, length);
    }
}

/* A block of x as reals: in place if x holds reals, or else converted into room, in the same
 * orientation. */
static Matrix as_reals(const GemmPart *part, const Submatrix *x, Range rows, Range columns,
                       void *room) {
    const Matrix *m = &x->matrix;
    if (holds_reals(part, x))
        return (Matrix){.data = address_in(x, rows.begin, columns.begin),
                        .dtype = m->dtype,
                        .row_step = m->row_step,
                        .column_step = m->column_step};
    (part->pairing ? pair_block : convert_block)(part, x, rows, columns, room);
    bool by_rows = is_by_rows(x);
    return (Matrix){.data = room,
                    .dtype = part->real,
                    .row_step = by_rows ? columns.count : 1,
                    .column_step = by_rows ? 1 : rows.count};
}

static MatrixA a_of(Matrix x) {
    return (MatrixA){.data = x.data, .row_step = x.row_step, .depth_step = x.column_step};
}

static MatrixC c_block(const GemmPart *part, Range rows, Range columns, Range depth) {
    const MatrixC *c = &part->c;
    return (MatrixC){
        .data = element_address(c->data, part->real, rows.begin * c->row_step + columns.begin),
        .row_step = c->row_step,
        .rows = rows.count,
        .columns = columns.count,
        .depth = depth.count,
        .resume = c->resume || depth.begin > 0,
    };
}

/* The packed path. */

static void pack_from_rows(const GemmPart *part, void *out, Range columns, Range depth) {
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

static void pack_from_columns(const GemmPart *part, void *out, Range columns, Range depth) {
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

/* Whether A must be packed: it does not hold reals, or it is stored by columns so far apart that a
 * few of its rows would not stay in L1. */
static bool must_pack_a(const GemmPart *part) {
    size_t depth = min_size(part->c.depth, BLOCK_DEPTH);
    return !holds_reals(part, &part->a) ||
           (!is_by_rows(&part->a) && part->c.columns > part->product->panel_width &&
            bytes_of(part, part->a.matrix.column_step * depth) > SMALL_BYTES);
}

/* The row step of a packed A. The padding keeps its rows from sharing cache sets. */
static size_t packed_a_step(size_t depth) {
    return round_up(depth, 32) + 16;
}

static Matrix pack_a(const GemmPart *part, Range rows, Range depth, void *room) {
    Matrix a = as_reals(part, &part->a, rows, depth, room);
    if (a.data == room)
        return a;
    size_t step = packed_a_step(depth.count);
    part->product->transpose(room, step, a.data, a.column_step, depth.count, rows.count);
    return (Matrix){.data = room, .dtype = part->real, .row_step = step, .column_step = 1};
}

typedef struct {
    size_t height, width, depth;
} CacheBlock;

/* For a product of few rows, the depth is chosen so that packing reads B in long runs, whichever
 * way B is stored. */
static size_t block_depth(const GemmPart *part) {
    const ProductKernels *product = part->product;
    if (part->c.rows > THIN_ROWS || part->c.columns <= 4 * product->panel_width)
        return BLOCK_DEPTH;
    return is_by_rows(&part->b) ? THIN_DEPTH
                                : product->block_bytes / bytes_of(part, 2 * product->panel_width);
}

static CacheBlock block_of(const GemmPart *part) {
    const MatrixC *c = &part->c;
    if (bytes_of(part, c->columns * c->depth) <= SMALL_BYTES && c->depth <= BLOCK_DEPTH)
        return (CacheBlock){.height = c->rows, .width = c->columns, .depth = c->depth};
    size_t depth = even_length(part->c.depth, block_depth(part), 8);
    size_t panel_width = part->product->panel_width;
    size_t panels = part->product->block_bytes / bytes_of(part, depth * panel_width);
    size_t width = even_length(part->c.columns, max_size(panels, 1) * panel_width, panel_width);
    return (CacheBlock){.height = part->c.rows, .width = width, .depth = depth};
}

size_t gemm_part_width(const GemmPart *part) {
    if (part->c.rows <= THIN_ROWS)
        return is_by_rows(&part->b) ? part->c.columns : THIN_COLUMNS;
    return must_pack_a(part) ? part->c.columns : block_of(part).width;
}

static void multiply_block(const GemmPart *part, MatrixC c, MatrixA a, PackedB b) {
    a.is_paired = part->pairing != NULL;
    if (!a.is_paired)
        gemm_trimmed(
            &(GemmBlock){.real = part->real, .product = part->product, .c = c, .a = a, .b = b});
    else if (has_no_subnormal(part->pairing))
        part->product->multiply(&c, &a, &b);
}

/* Multiplies one block of A by each block of B in turn. If A must be packed, it is packed during
 * the first block of B, and kept if there are more. */
static NO_INLINE void multiply_band(const GemmPart *part, size_t width, Range rows, Range depth) {
    size_t all_columns = part->c.columns, end = rows.begin + rows.count;
    size_t step = packed_step(part->product, depth.count), panel_width = part->product->panel_width;
    STACK_ROOM(block, bytes_of(part, ceil_div(width, panel_width) * step));
    PackedB b = {.data = block, .depth_step = panel_width, .panel_step = step, .padded = true};

    bool packs_a = must_pack_a(part), keeps = width < all_columns;
    size_t height = packs_a ? even_length(rows.count, PACKED_A_ROWS, TILE_ROWS) : rows.count;
    size_t count = ceil_div(rows.count, height);
    size_t a_bytes = packs_a ? bytes_of(part, height * packed_a_step(depth.count)) : 0;
    STACK_ROOM(room, a_bytes * (keeps ? count : 1));
    Matrix a[count];

    for (size_t j = 0; j < all_columns; j += width) {
        Range columns = range_from(j, width, all_columns);
        (is_by_rows(&part->b) ? pack_from_rows : pack_from_columns)(part, block, columns, depth);
        for (size_t i = 0; i < count; i++) {
            Range some = range_from(rows.begin + i * height, height, end);
            if (!packs_a)
                a[i] = as_reals(part, &part->a, some, depth, NULL);
            else if (j == 0)
                a[i] = pack_a(part, some, depth, room + (keeps ? i * a_bytes : 0));
            multiply_block(part, c_block(part, some, columns, depth), a_of(a[i]), b);
        }
    }
}

static void multiply_packed(const GemmPart *part) {
    CacheBlock block = block_of(part);
    size_t all_rows = part->c.rows, all_depth = part->c.depth;
    if (must_pack_a(part)) {
        size_t most = KEPT_BYTES / bytes_of(part, round_up(block.depth, 32));
        block.height = even_length(all_rows, most, TILE_ROWS);
    }
    for (size_t i = 0; i < all_rows; i += block.height)
        for (size_t k = 0; k < all_depth; k += block.depth)
            multiply_band(part, block.width, range_from(i, block.height, all_rows),
                          range_from(k, block.depth, all_depth));
}

static bool suits_pairs(const GemmPart *part) {
    return part->a.matrix.dtype == BF16 && part->b.matrix.dtype == BF16 && part->product->pairs &&
           !part->c.resume && processor_multiplies_pairs();
}

/* Starts again, on the packed path, if the proof fails. */
static void multiply_paired(const GemmPart *part) {
    Pairing pairing = {.terms = part->c.depth, .least_in_a = UINT8_MAX, .least_in_b = UINT8_MAX};
    GemmPart paired = *part;
    paired.pairing = &pairing;
    paired.c.depth = ceil_div(part->c.depth, 2);
    multiply_packed(&paired);
    if (!has_no_subnormal(&pairing))
        multiply_packed(part);
}

/* The paths that do not pack B. */

static bool suits_in_place(const GemmPart *part) {
    const Matrix *b = &part->b.matrix;
    return is_by_rows(&part->b) && holds_reals(part, &part->b) &&
           (bytes_of(part, b->row_step * part->c.depth) <= SMALL_BYTES ||
            (b->row_step <= 2 * part->product->panel_width && part->c.rows <= THIN_ROWS)) &&
           !must_pack_a(part);
}

static void multiply_in_place(const GemmPart *part) {
    Range rows = {.begin = 0, .count = part->c.rows}, columns = {0, part->c.columns};
    for (size_t k = 0; k < part->c.depth; k += BLOCK_DEPTH) {
        Range depth = range_from(k, BLOCK_DEPTH, part->c.depth);
        MatrixC c = c_block(part, rows, columns, depth);
        MatrixA a = a_of(as_reals(part, &part->a, rows, depth, NULL));
        PackedB b = {.data = address_in(&part->b, k, 0),
                     .depth_step = part->b.matrix.row_step,
                     .panel_step = part->product->panel_width};
        part->product->multiply(&c, &a, &b);
    }
}

static bool is_widened_in_registers(const GemmPart *part) {
    DType dtype = part->b.matrix.dtype;
    return dtype_class(dtype) == CLASS_FLOAT && dtype_size(dtype) <= dtype_size(part->real);
}

static bool suits_sweep(const GemmPart *part) {
    size_t most_rows = holds_reals(part, &part->b) ? DOT_ROWS : SWEEP_ROWS;
    return part->c.rows <= most_rows && is_by_rows(&part->b) && is_widened_in_registers(part) &&
           part->c.columns > part->product->panel_width;
}

static bool suits_dot(const GemmPart *part) {
    return part->c.rows <= DOT_ROWS && is_by_rows(&part->a) && !is_by_rows(&part->b) &&
           is_widened_in_registers(part);
}

/* Runs `sweep` or `dot` over the depths before `end`, on `width` columns at a time. */
static NO_INLINE void multiply_rows(const GemmPart *part, UnpackedKernel *kernel, size_t width,
                                    size_t end) {
    const Matrix *b = &part->b.matrix;
    size_t all_columns = part->c.columns,
           step = is_by_rows(&part->b) ? b->row_step : b->column_step;
    Range rows = {.begin = 0, .count = part->c.rows};
    size_t copied = holds_reals(part, &part->a) ? 0 : rows.count * min_size(end, SUM_BLOCK);
    STACK_ROOM(room, bytes_of(part, copied));
    for (size_t k = 0; k < end; k += SUM_BLOCK) {
        Range depth = range_from(k, SUM_BLOCK, end);
        MatrixA a = a_of(as_reals(part, &part->a, rows, depth, room));
        for (size_t j = 0; j < all_columns; j += width) {
            MatrixC c = c_block(part, rows, range_from(j, width, all_columns), depth);
            kernel(&c, &a,
                   &(UnpackedB){
                       .data = address_in(&part->b, k, j), .dtype = b->dtype, .row_step = step});
        }
    }
}

static void multiply_by_sweep(const GemmPart *part) {
    size_t most = SUMS_BYTES / bytes_of(part, part->c.rows);
    multiply_rows(part, part->product->sweep, even_length(part->c.columns, most, 32),
                  part->c.depth);
}

/* `dot` takes a narrow B only in multiples of DOT_UNIT, so the remaining depth takes the packed
 * path. */
static void multiply_by_dot(const GemmPart *part) {
    size_t left = holds_reals(part, &part->b) ? 0 : part->c.depth % DOT_UNIT;
    size_t end = part->c.depth - left;
    multiply_rows(part, part->product->dot, part->c.columns, end);
    if (left > 0) {
        GemmPart rest = *part;
        rest.c.depth = left;
        rest.c.resume |= end > 0;
        rest.a.column += end;
        rest.b.row += end;
        multiply_packed(&rest);
    }
}

bool gemm_part_is_one_call(const GemmPart *part) {
    return suits_in_place(part) && part->c.depth <= BLOCK_DEPTH;
}

void gemm_part(const GemmPart *part) {
    if (suits_dot(part))
        multiply_by_dot(part);
    else if (suits_in_place(part))
        multiply_in_place(part);
    else if (suits_sweep(part))
        multiply_by_sweep(part);
    else if (suits_pairs(part))
        multiply_paired(part);
    else
        multiply_packed(part);
}
