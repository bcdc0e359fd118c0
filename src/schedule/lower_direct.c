/* A small array lies at a planned address, and its primitive becomes the kernel calls that it would
 * have made. The shape rule, the choice of kernel and the allocation are then done once. */
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/products/matmul.h"
#include "ops/reduce.h"
#include "schedule/lowering.h"

/* Elementwise */

/* A kernel broadcasts its operands itself, so it reads through a broadcast. */
static FlowId before_broadcast(const Lowering *l, FlowId id) {
    return l->homes[id].is_deferred ? flow_operands(l->flow, flow_node(l->flow, id))[0] : id;
}

/* Sets the action's rows and columns, and how each operand steps through them. */
static bool plan_streams(const Lowering *l, const LoweredCall *c, const FlowId *in,
                         Action *action) {
    Shape shape = c->result->shape;
    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < shape.rank; i++)
        axis[i] = (WalkAxis){.size = shape.dim[i]};
    for (size_t i = 0; i < c->call.count; i++)
        walk_broadcast(axis, shape.rank, (int)i, form_of_node(l, in[i])->shape);
    Walk walk;
    walk_init(&walk, axis, shape.rank);
    action->columns = (uint32_t)walk.axis[0].size;
    action->rows = (uint32_t)walk.axis[1].size;
    for (size_t i = 0; i < c->call.count; i++) {
        action->map.repeats[i] = !walk.axis[0].stride[i];
        action->map.row_step[i] = (uint32_t)walk.axis[1].stride[i];
    }
    return walk.rank == 2;
}

/* The result takes the memory of an operand that is read for the last time, if there is one. */
static ByteAddress map_target(Lowering *l, const LoweredCall *c) {
    for (size_t i = 0; i < c->call.count; i++) {
        const Array *x = c->call.in[i];
        if (x->count == c->result->count && x->dtype == c->result->dtype &&
            may_overwrite(l, c->in[i]))
            return give_memory_from(l, c->id, c->in[i]);
    }
    return give_memory(l, c->id);
}

static bool lower_map(Lowering *l, const LoweredCall *c, MapKind kind, DType real) {
    FlowId in[NAMED_OPERANDS];
    for (size_t i = 0; i < c->call.count; i++)
        in[i] = before_broadcast(l, c->in[i]);
    Action map = {.run = act_map,
                  .map = {.kernel = kernels_for(real)->map[kind], .kind = kind, .real = real}};
    if (!plan_streams(l, c, in, &map))
        return false;
    StorageId copies[NAMED_OPERANDS] = {0};
    for (size_t i = 0; i < c->call.count; i++) {
        copies[i] = c->call.in[i]->dtype == real ? 0 : converted_copy(l, in[i], real);
        map.in[i] = copies[i] ? storage_address(l, copies[i]) : address_of_node(l, in[i]);
    }
    size_t count = c->result->count;
    StorageId reals = c->result->dtype == real ? 0 : take_workspace(l, count * dtype_size(real));
    map.out = reals ? storage_address(l, reals) : map_target(l, c);
    add_map(l, map, c->call.count, real);
    if (c->result->dtype == BOOL) { /* it is narrowed only for a user that is no other map */
        l->homes[c->id].reals = reals;
        l->homes[c->id].real = real;
    } else if (reals) {
        add_action(l, (Action){.run = act_convert,
                               .out = give_memory(l, c->id),
                               .in = {map.out},
                               .columns = (uint32_t)count,
                               .convert = {.from = real, .to = c->result->dtype}});
        release_storage(l, reals);
    }
    for (size_t i = 0; i < c->call.count; i++)
        release_storage(l, copies[i]);
    return true;
}

static bool lower_cast(Lowering *l, const LoweredCall *c) {
    DType from = c->call.in[0]->dtype, to = c->result->dtype;
    if (from == I64 || to == I64 || (!dtype_is_real(from) && !dtype_is_real(to)))
        return false;
    l->homes[c->id].memory = converted_copy(l, c->in[0], to);
    return true;
}

/* Moving elements */

static Action transfer_action(Lowering *l, Transfer kind, const View *view, const Array *packed) {
    return (Action){.run = act_transfer,
                    .columns = (uint32_t)packed->count,
                    .transfer = {.view = lasting_copy(l, view, view_bytes(view)),
                                 .kind = kind,
                                 .dtype = packed->dtype}};
}

static void add_ids(Lowering *l, const LoweredCall *c, size_t operand, Action *action) {
    action->transfer.has_ids = c->call.count > operand;
    if (action->transfer.has_ids)
        action->in[1] = address_of_node(l, c->in[operand]);
}

static bool is_consecutive(const View *view) {
    Walk walk;
    walk_init(&walk, view->axis, (int)view->rank);
    return walk.axis[1].size == 1 && (walk.axis[0].size == 1 || walk.axis[0].stride[IN_ARRAY] == 1);
}

/* Sharing the memory of an array that is written later would make that write copy it all. */
static bool lower_gather(Lowering *l, const LoweredCall *c, const View *view) {
    if (array_bytes(c->call.in[0]) > INT32_MAX)
        return false;
    if (c->call.count == 1 && is_consecutive(view) && !flow_node(l->flow, c->in[0])->is_written) {
        share_memory(l, c->id, c->in[0], (size_t)view->origin * dtype_size(c->result->dtype));
        return true;
    }
    Action gather = transfer_action(l, TRANSFER_GATHER, view, c->result);
    gather.out = address_of_node(l, c->in[0]);
    add_ids(l, c, 1, &gather);
    gather.in[0] = give_memory(l, c->id);
    add_action(l, gather);
    return true;
}

/* The address of the first element of a view. */
static ByteAddress start_of_view(ByteAddress array, const View *view, DType dtype) {
    array.offset += (uint32_t)((size_t)view->origin * dtype_size(dtype));
    return array;
}

/* Writes a node's elements to consecutive places, with no walk. */
static void copy_into(Lowering *l, ByteAddress to, FlowId id) {
    const Array *x = form_of_node(l, id);
    if (x->dtype != F64 || !l->homes[id].first_scalar) {
        ByteAddress from = address_of_node(l, id);
        add_action(
            l, (Action){
                   .run = act_copy, .out = to, .in = {from}, .columns = (uint32_t)array_bytes(x)});
        return;
    }
    for (size_t i = 0; i < x->count; i++, to.offset += sizeof(double))
        scalar_store(&l->schedule->program, to, scalar_of(l, id, i));
}

static bool lower_write(Lowering *l, const LoweredCall *c) {
    Transfer kind = c->call.op->accumulates ? TRANSFER_ADD : TRANSFER_SCATTER;
    Action write = transfer_action(l, kind, c->call.attributes, c->call.in[WRITE_VALUE]);
    write.in[0] = address_of_node(l, c->in[WRITE_VALUE]);
    add_ids(l, c, WRITE_TARGET + 1, &write);
    write.out = give_memory_from(l, c->id, c->in[WRITE_TARGET]);
    add_action(l, write);
    return true;
}

static bool lower_join(Lowering *l, const LoweredCall *c) {
    for (size_t i = 0; i < c->call.count; i++)
        if (c->call.in[i]->dtype != c->result->dtype)
            return false;
    ByteAddress out = give_memory(l, c->id);
    for (size_t i = 0; i < c->call.count; i++) {
        const View *place = place_of_piece(&c->call, c->result->shape, i);
        if (c->call.in[i]->count > 0 && is_consecutive(place)) {
            copy_into(l, start_of_view(out, place, c->result->dtype), c->in[i]);
            continue;
        }
        Action piece = transfer_action(l, TRANSFER_SCATTER, place, c->call.in[i]);
        piece.in[0] = address_of_node(l, c->in[i]);
        piece.out = out;
        add_action(l, piece);
    }
    return true;
}

/* Reductions and products */

static bool lower_reduction(Lowering *l, const LoweredCall *c) {
    const Array *x = c->call.in[0];
    Runs runs;
    if (!dtype_is_real(x->dtype) || x->count > SMALL_ELEMENTS || !runs_of_reduction(c, &runs) ||
        runs.length > SUM_BLOCK || (runs.inner > 1 && (runs.outer > 1 || c->call.op != &sum_op)))
        return false;
    const Kernels *kernels = kernels_for(x->dtype);
    Action fold = {.run = act_fold_rows,
                   .rows = (uint32_t)runs.outer,
                   .columns = (uint32_t)runs.length,
                   .fold = c->call.op == &sum_op   ? kernels->sum_rows
                           : c->call.op == &max_op ? kernels->max_rows
                                                   : kernels->min_rows};
    if (runs.inner > 1)
        fold = (Action){.run = act_sum_columns,
                        .rows = (uint32_t)runs.length,
                        .columns = (uint32_t)runs.inner,
                        .real = x->dtype};
    fold.in[0] = address_of_node(l, c->in[0]);
    fold.out = give_memory(l, c->id);
    add_action(l, fold);
    return true;
}

/* A product's vectors run along the rows of b, or for a single column along the columns of a. If
 * that matrix is stored the other way and is to be used many times, it is transposed once. */
static ByteAddress factor_address(Lowering *l, FlowId id, Matrix *matrix, bool lies_across) {
    enum { MANY_USES = 16 };
    const Array *x = form_of_node(l, id);
    ByteAddress stored = address_of_node(l, id);
    StorageId *copy = &l->homes[id].transposed;
    if (!lies_across || x->shape.rank > 2 || x->count > 4 * SMALL_ELEMENTS ||
        x->shape.dim[0] == 1 || x->shape.dim[1] == 1 ||
        (!*copy && flow_node(l->flow, id)->uses < MANY_USES))
        return stored;
    if (!*copy) {
        View *view = view_whole(x->shape);
        WalkAxis rows = view->axis[0];
        view->axis[0] = view->axis[1];
        view->axis[1] = rows;
        Action transpose = transfer_action(l, TRANSFER_GATHER, view, x);
        transpose.out = stored;
        transpose.in[0] = storage_address(l, *copy = take_workspace(l, array_bytes(x)));
        add_action(l, transpose);
    }
    size_t height = (size_t)x->shape.dim[0];
    bool is_by_rows = matrix->column_step == 1;
    matrix->row_step = is_by_rows ? 1 : height;
    matrix->column_step = is_by_rows ? height : 1;
    return storage_address(l, *copy);
}

static bool lower_product(Lowering *l, const LoweredCall *c) {
    PlannedProduct product = {.real = c->result->dtype};
    product.size = product_layout(&c->call, c->result->shape, &product.a, &product.b);
    if (!dtype_is_real(product.real) || product.a.dtype != product.real ||
        product.b.dtype != product.real || product.size.k == 0)
        return false;
    bool is_column = product.size.n == 1;
    Action action = {.run = act_product};
    action.in[0] = factor_address(l, c->in[0], &product.a, is_column && product.a.row_step != 1);
    action.in[1] =
        factor_address(l, c->in[1], &product.b, !is_column && product.b.column_step != 1);
    action.out = give_memory(l, c->id);
    SmallProduct small;
    if (gemm_plan_small(product.real, product.a, product.b, product.size, &small))
        add_action(l,
                   (Action){.run = act_small_product,
                            .out = action.out,
                            .in = {action.in[small.is_transposed], action.in[!small.is_transposed]},
                            .small = lasting_copy(l, &small, sizeof small)});
    else
        add_product(l, action, product);
    return true;
}

bool lower_directly(Lowering *l, const LoweredCall *c) {
    const Op *op = c->call.op;
    if (c->result->count == 0 || c->result->count > SMALL_ELEMENTS)
        return false;
    const View *view = op == &reshape_op ? view_whole(c->result->shape) : view_of_call(c);
    if (view)
        return lower_gather(l, c, view);
    if (op->update)
        return lower_write(l, c);
    if (op == &cast_op)
        return lower_cast(l, c);
    if (op == &concat_op || op == &stack_op)
        return lower_join(l, c);
    if (op == &sum_op || op == &max_op || op == &min_op)
        return lower_reduction(l, c);
    if (op == &matmul_op)
        return lower_product(l, c);
    MapKind kind;
    DType real;
    return map_kernel_of(&c->call, c->result->dtype, &kind, &real) && lower_map(l, c, kind, real);
}
