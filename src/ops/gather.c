#include "ops/gather.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "transforms/reverse.h"

/* A call's options are its view, and the ids, if any, follow its other operands. */
static OpCall selecting_call(const Op *op, Array *const *in, size_t before_ids,
                             Selection selection) {
    return (OpCall){
        op,  in, before_ids + (selection.ids != NULL), selection.view, view_bytes(selection.view),
        NULL};
}

static Selection selection_of(const OpCall *call, size_t before_ids) {
    return (Selection){call->options, call->count > before_ids ? call->in[before_ids] : NULL};
}

static Array *owned_zeros(DType dtype, Shape shape) {
    Mark mark = temporaries_mark();
    Array *zeros = retain(array_filled(dtype, shape, 0));
    temporaries_cut(mark);
    return zeros;
}

static Form read_shape(const OpCall *call) {
    return (Form){view_shape(call->options), call->in[0]->dtype};
}

static Array *read_eval(const OpCall *call, Form form) {
    Selection selection = selection_of(call, 1);
    Array *out = array_new(form.dtype, form.shape);
    view_transfer(READ, selection.view, selection.ids, call->in[0], out);
    return out;
}

static void read_add_vjp(const OpCall *call, Array **g, size_t operand, Array **total) {
    if (!*total)
        *total = owned_zeros((*g)->dtype, call->in[operand]->shape);
    select_write(total, selection_of(call, 1), *g, ADD);
}

static const Op read_op = {.shape = read_shape,
                           .eval = read_eval,
                           .add_vjp = read_add_vjp,
                           .jvp = multilinear_jvp,
                           .reads = {IN_B},
                           .constant = IN_B};

Array *select_read(Array *x, Selection selection) {
    Array *in[] = {x, selection.ids};
    OpCall call = selecting_call(&read_op, in, 1, selection);
    return op_apply(&call);
}

/* A write may put another array in its slot, so it is the slot that must be a temporary. */
typedef struct {
    Object object;
    Array *array;
} Slot;

static void destroy_slot(Object *object) {
    release_if_any(((Slot *)object)->array);
    memory_free(object, sizeof(Slot));
}

Array *select_spread(Shape shape, Selection selection, Array *g) {
    static const Class slot_class = {destroy_slot};
    Mark mark = temporaries_mark();
    Slot *slot = temporary(object_new(&slot_class, sizeof *slot));
    slot->array = NULL; /* in case the next line fails */
    slot->array = owned_zeros(g->dtype, shape);
    select_write(&slot->array, selection, g, ADD);
    return temporaries_keep(mark, slot->array);
}

/* A write changes its operand, so it does not go through op_apply, and its two Ops serve only
 * the sweep. The value comes first, since the target's share may use up the cotangent. */
enum { VALUE, TARGET };

static void add_add_vjp(const OpCall *call, Array **g, size_t operand, Array **total) {
    cotangent_add(total, operand == VALUE ? select_read(*g, selection_of(call, 2)) : *g);
}

static void replace_add_vjp(const OpCall *call, Array **g, size_t operand, Array **total) {
    if (operand == TARGET)
        select_write(g, selection_of(call, 2), zero_derivative(call->in[VALUE]), REPLACE);
    add_add_vjp(call, g, operand, total);
}

static const Op add_op = {.add_vjp = add_add_vjp, .reads = {IN_C, IN_C}};
static const Op replace_op = {.add_vjp = replace_add_vjp};

static void replace_in(Array **slot, Array *x) {
    retain(x);
    release(*slot);
    *slot = x;
}

static void write_constant(Array **slot, Selection selection, Array *value, Transfer transfer) {
    Array *x = *slot;
    if (array_is_hollow(x) || array_is_hollow(value) ||
        (selection.ids && array_is_hollow(selection.ids))) {
        replace_in(slot, array_hollow(x->dtype, x->shape));
        return;
    }
    if (!array_is_writable(x))
        replace_in(slot, array_copy(x));
    view_transfer(transfer, selection.view, selection.ids, *slot, value);
}

static void write_tangent(Traced *target, Selection selection, Array *value, Transfer transfer) {
    if (transfer == ADD && !traced_at(target->level, value))
        return;
    if (!target->tangent)
        target->tangent = owned_zeros(dtype_real(target->array.dtype), target->array.shape);
    select_write(&target->tangent, selection, trace_tangent(target->level, value), transfer);
}

static GraphNode *record_write(Level *level, Array *x, Selection selection, Array *value,
                               Transfer transfer) {
    Array *operands[] = {[VALUE] = value, [TARGET] = x, selection.ids};
    OpCall call = selecting_call(transfer == ADD ? &add_op : &replace_op, operands, 2, selection);
    call.out = x;
    return graph_record(level, &call, operands);
}

static void write_traced(Level *level, Array **slot, Selection selection, Array *value,
                         Transfer transfer) {
    GraphNode *node = NULL;
    if (level->mode == REVERSE)
        node = record_write(level, *slot, selection, value, transfer);
    Traced *target = trace_unshare(level, slot);
    if (node) {
        release_if_any(target->node);
        target->node = retain(node);
    } else {
        write_tangent(target, selection, value, transfer);
    }
    select_write(&target->array.owner, selection, trace_primal(level, value), transfer);
    trace_refresh(target);
}

void select_write(Array **slot, Selection selection, Array *value, Transfer transfer) {
    check_stack();
    Mark mark = temporaries_mark();
    /* Holding the value makes the target shared, and so copied, if they are one array. */
    value = temporary(retain(trace_live(value)));
    replace_in(slot, trace_live(*slot));
    Level *level = inner_level(inner_level(NULL, *slot), value);
    if (level)
        write_traced(level, slot, selection, value, transfer);
    else
        write_constant(slot, selection, value, transfer);
    temporaries_cut(mark);
}
