#include "schedule/action.h"

#include <string.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "ops/rule.h"

void fail_guard(void) {
    fail("a value that steers it has changed");
}

/* From the given row and column on. */
ALWAYS_INLINE void open_streams(Stream *in, const Action *map, const RunSlot *slots, size_t row,
                                size_t column, size_t size) {
    for (int i = 0; i < TRACKS; i++) {
        size_t skipped = row * map->map.row_step[i] + (map->map.repeats[i] ? 0 : column);
        in[i] = (Stream){.data = (char *)bytes_at(slots, map->in[i]) + skipped * size,
                         .row_step = map->map.row_step[i],
                         .repeats = map->map.repeats[i]};
    }
}

void act_map(const Action *action, RunSlot *slots) {
    Stream in[TRACKS];
    open_streams(in, action, slots, 0, 0, 0);
    action->map.kernel(bytes_at(slots, action->out), in, action->rows, action->columns);
}

/* One of the two dtypes is a real. */
void act_convert(const Action *action, RunSlot *slots) {
    void *out = bytes_at(slots, action->out), *x = bytes_at(slots, action->in[0]);
    DType from = action->convert.from, to = action->convert.to;
    if (dtype_is_real(to))
        kernels_for(to)->load(out, x, from, action->columns);
    else
        kernels_for(from)->store(out, to, x, action->columns);
}

typedef struct {
    const PlannedProduct *product;
    const RunSlot *slots;
} EpilogueRun;

/* A kernel's output is consecutive, so a block that is not whole rows goes a row at a time. */
static void run_epilogue(const void *data, Range rows, Range columns) {
    const EpilogueRun *run = data;
    const PlannedProduct *product = run->product;
    size_t size = dtype_size(product->real), width = product->size.n;
    size_t height = columns.count == width ? rows.count : 1;
    for (size_t row = rows.begin; row < rows.begin + rows.count; row += height) {
        for (size_t i = 0; i < product->epilogue_count; i++) {
            const Action *map = &product->epilogue[i];
            Stream in[TRACKS];
            open_streams(in, map, run->slots, row, columns.begin, size);
            char *out = bytes_at(run->slots, map->out);
            map->map.kernel(out + (row * width + columns.begin) * size, in, height, columns.count);
        }
    }
}

void act_product(const Action *action, RunSlot *slots) {
    const PlannedProduct *product = action->product;
    Matrix a = product->a, b = product->b;
    a.data = bytes_at(slots, action->in[0]);
    b.data = bytes_at(slots, action->in[1]);
    void *out = bytes_at(slots, action->out);
    if (product->epilogue_count == 0)
        gemm(product->real, out, a, b, product->size);
    else
        gemm_then(product->real, out, a, b, product->size,
                  (Epilogue){.run = run_epilogue,
                             .data = &(EpilogueRun){.product = product, .slots = slots}});
}

void act_small_product(const Action *action, RunSlot *slots) {
    SmallProduct product = *action->small;
    product.c.data = bytes_at(slots, action->out);
    product.a.data = bytes_at(slots, action->in[0]);
    product.b.data = bytes_at(slots, action->in[1]);
    product.kernels->multiply(&product.c, &product.a, &product.b);
}

void act_fold_rows(const Action *action, RunSlot *slots) {
    action->fold(bytes_at(slots, action->out), bytes_at(slots, action->in[0]), action->rows,
                 action->columns);
}

void act_sum_columns(const Action *action, RunSlot *slots) {
    void *totals = bytes_at(slots, action->out);
    memset(totals, 0, action->columns * dtype_size(action->real));
    kernels_for(action->real)
        ->add_columns(totals, bytes_at(slots, action->in[0]), action->rows, action->columns,
                      action->columns);
}

void act_copy(const Action *action, RunSlot *slots) {
    memcpy(bytes_at(slots, action->out), bytes_at(slots, action->in[0]), action->columns);
}

/* A transfer looks at nothing of an array but its elements, their count and their dtype. */
void act_transfer(const Action *action, RunSlot *slots) {
    DType dtype = action->transfer.dtype;
    Array array = {.stored = bytes_at(slots, action->out), .dtype = dtype};
    Array packed = {
        .stored = bytes_at(slots, action->in[0]), .count = action->columns, .dtype = dtype};
    Array ids = {.stored = bytes_at(slots, action->in[1]), .dtype = I32};
    view_transfer(action->transfer.kind, action->transfer.view,
                  action->transfer.has_ids ? &ids : NULL, &array, &packed);
}

void act_guard(const Action *action, RunSlot *slots) {
    if (memcmp(bytes_at(slots, action->in[0]), bytes_at(slots, action->in[1]), action->columns) !=
        0)
        fail_guard();
}

void act_box(const Action *action, RunSlot *slots) {
    Mark mark = temporaries_mark();
    Array *x = array_new(action->form.dtype, action->form.shape);
    memcpy(array_write(x), bytes_at(slots, action->in[0]), array_bytes(x));
    slots[action->out.slot].array = retain(x);
    temporaries_cut(mark);
}

void act_read(const Action *action, RunSlot *slots) {
    RunSlot *slot = &slots[action->out.slot];
    slot->elements = (char *)array_read(slot->array);
}

void act_drop(const Action *action, RunSlot *slots) {
    release_if_any(slots[action->out.slot].array);
    slots[action->out.slot].array = NULL;
}

void act_call(const Action *action, RunSlot *slots) {
    Mark mark = temporaries_mark();
    const SlotCall *saved = action->call;
    OpCall call = saved->call;
    Array *few[NAMED_OPERANDS], **in = operand_room(&call, few);
    for (size_t i = 0; i < call.count; i++)
        in[i] = slots[saved->operands[i]].array;
    call.in = in;
    RunSlot *out = &slots[action->out.slot];
    if (saved->moves_target) {
        assert(call.count > WRITE_TARGET);
        out->array = in[WRITE_TARGET];
        slots[saved->operands[WRITE_TARGET]].array = NULL;
        op_write(&out->array, &call);
    } else {
        size_t count = op_result_count(&call);
        Array *one, **results = count == 1 ? &one : scratch(count, sizeof(Array *));
        op_apply_several(&call, results);
        for (size_t i = 0; i < count; i++)
            out[i].array = retain(results[i]);
    }
    temporaries_cut(mark);
    check_interrupt(NULL);
}
