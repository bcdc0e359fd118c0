/* Scalar replacement: a tiny array of f64s or bools becomes one value for each element. Moving such
 * elements about then takes no instruction at all. */
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/products/matmul.h"
#include "ops/reduce.h"
#include "schedule/lowering.h"

enum {
    MOST_CALLS = 2, /* of an elementary function: for more, one call of its kernel is quicker */
    MOST_TERMS = 32 /* of a product */
};

static bool is_tiny(const Array *x) {
    return x->count > 0 && x->count <= TINY_ELEMENTS && (x->dtype == F64 || x->dtype == BOOL);
}

static bool are_all_tiny(const OpCall *call) {
    for (size_t i = 0; i < call->count; i++)
        if (!is_tiny(call->in[i]))
            return false;
    return true;
}

/* Whether scalar_of() can reach its elements, whose offsets must fit an instruction. */
static bool has_scalars(const Array *x) {
    return is_tiny(x) || (x->dtype == F64 && array_bytes(x) <= INT32_MAX);
}

static size_t position_in_view(const View *view, size_t index) {
    Dim position = view->origin;
    for (Dim i = view->rank; i-- > 0; index /= (size_t)view->axis[i].size)
        position += (Dim)(index % (size_t)view->axis[i].size) * view->axis[i].stride[IN_ARRAY];
    return (size_t)position;
}

/* Where element `index` of the result lies in an operand that is broadcast to it. */
static size_t position_in_operand(const Array *operand, const Array *result, size_t index) {
    if (operand->count == result->count || operand->count == 1)
        return index % operand->count;
    size_t position = 0, stride = 1;
    for (int back = 1; back <= operand->shape.rank; back++) {
        size_t size = (size_t)shape_from_end(operand->shape, back);
        position += index % size * stride;
        stride *= size;
        index /= (size_t)shape_from_end(result->shape, back);
    }
    return position;
}

/* Each of these fills `out` with the result's elements, or gives false. */

static bool map_scalars(Lowering *l, const LoweredCall *c, MapKind kind, ScalarId *out) {
    if (!scalar_map_is_inline(kind) && (c->result->count > MOST_CALLS || c->call.count > 2))
        return false;
    for (size_t index = 0; index < c->result->count; index++) {
        ScalarId in[NAMED_OPERANDS] = {0};
        for (size_t i = 0; i < c->call.count; i++)
            in[i] = scalar_of(l, c->in[i], position_in_operand(c->call.in[i], c->result, index));
        out[index] = scalar_map(&l->schedule->program, kind, in);
    }
    return true;
}

static bool moved_scalars(Lowering *l, const LoweredCall *c, const View *view, ScalarId *out) {
    if (c->call.count > 1 || !has_scalars(c->call.in[0]))
        return false;
    for (size_t index = 0; index < c->result->count; index++)
        out[index] = scalar_of(l, c->in[0], view ? position_in_view(view, index) : index);
    return true;
}

static bool joined_scalars(Lowering *l, const LoweredCall *c, ScalarId *out) {
    size_t outer = shape_runs(c->result->shape, (int)*(const Dim *)c->call.attributes).outer;
    for (size_t run = 0; run < outer; run++)
        for (size_t piece = 0; piece < c->call.count; piece++)
            for (size_t length = c->call.in[piece]->count / outer, i = 0; i < length; i++)
                *out++ = scalar_of(l, c->in[piece], run * length + i);
    return true;
}

static ScalarId plus(Lowering *l, ScalarId a, ScalarId b) {
    return scalar_map(&l->schedule->program, MAP_ADD, (ScalarId[]){a, b});
}

static bool written_scalars(Lowering *l, const LoweredCall *c, ScalarId *out) {
    if (c->call.count > WRITE_TARGET + 1)
        return false;
    for (size_t index = 0; index < c->result->count; index++)
        out[index] = scalar_of(l, c->in[WRITE_TARGET], index);
    for (size_t i = 0; i < c->call.in[WRITE_VALUE]->count; i++) {
        ScalarId *place = &out[position_in_view(c->call.attributes, i)];
        ScalarId value = scalar_of(l, c->in[WRITE_VALUE], i);
        *place = c->call.op->accumulates ? plus(l, *place, value) : value;
    }
    return true;
}

/* So few elements are added from left to right, along any axis (docs/numerics.md). */
static bool summed_scalars(Lowering *l, const LoweredCall *c, ScalarId *out) {
    Runs runs;
    if (!runs_of_reduction(c, &runs))
        return false;
    for (size_t index = 0; index < c->result->count; index++) {
        size_t first = index / runs.inner * runs.length * runs.inner + index % runs.inner;
        out[index] = scalar_constant(&l->schedule->program, 0);
        for (size_t i = 0; i < runs.length; i++)
            out[index] = plus(l, out[index], scalar_of(l, c->in[0], first + i * runs.inner));
    }
    return true;
}

static bool multiplied_scalars(Lowering *l, const LoweredCall *c, ScalarId *out) {
    Matrix a, b;
    ProductSize size = product_layout(&c->call, c->result->shape, &a, &b);
    if (size.batch > 1 || c->result->count * size.k > MOST_TERMS || size.k == 0 || a.dtype != F64 ||
        b.dtype != F64)
        return false;
    for (size_t index = 0; index < c->result->count; index++) {
        ScalarId term[] = {0, 0, scalar_constant(&l->schedule->program, 0)};
        for (size_t k = 0; k < size.k; k++) {
            term[0] = scalar_of(l, c->in[0], index / size.n * a.row_step + k * a.column_step);
            term[1] = scalar_of(l, c->in[1], k * b.row_step + index % size.n * b.column_step);
            term[2] = scalar_map(&l->schedule->program, MAP_FMA, term);
        }
        out[index] = term[2];
    }
    return true;
}

static bool result_scalars(Lowering *l, const LoweredCall *c, ScalarId *out) {
    const Op *op = c->call.op;
    const View *view = view_of_call(c);
    if (view || op == &reshape_op || (op == &cast_op && c->result->dtype == F64))
        return moved_scalars(l, c, view, out);
    if (op == &matmul_op)
        return multiplied_scalars(l, c, out);
    if (!are_all_tiny(&c->call))
        return false;
    if (op == &concat_op || op == &stack_op)
        return joined_scalars(l, c, out);
    if (op->update)
        return written_scalars(l, c, out);
    if (op == &sum_op)
        return summed_scalars(l, c, out);
    MapKind kind;
    DType real;
    return map_kernel_of(&c->call, c->result->dtype, &kind, &real) && map_scalars(l, c, kind, out);
}

/* A few elements of a larger array are written where they lie. */
static bool write_elements(Lowering *l, const LoweredCall *c) {
    if (!c->call.op->update || c->call.count > WRITE_TARGET + 1 || c->result->dtype != F64 ||
        c->result->count > SMALL_ELEMENTS || !is_tiny(c->call.in[WRITE_VALUE]))
        return false;
    ScalarProgram *program = &l->schedule->program;
    ByteAddress first = give_memory_from(l, c->id, c->in[WRITE_TARGET]);
    for (size_t i = 0; i < c->call.in[WRITE_VALUE]->count; i++) {
        ByteAddress place = first;
        place.offset += (uint32_t)(position_in_view(c->call.attributes, i) * sizeof(double));
        ScalarId value = scalar_of(l, c->in[WRITE_VALUE], i);
        if (c->call.op->accumulates)
            value = plus(l, scalar_load(program, place), value);
        scalar_store(program, place, value);
    }
    return true;
}

bool lower_to_scalars(Lowering *l, const LoweredCall *c) {
    ScalarId scalars[TINY_ELEMENTS];
    if (!is_tiny(c->result))
        return write_elements(l, c);
    if (!result_scalars(l, c, scalars))
        return false;
    set_scalars(l, c->id, scalars);
    return true;
}
