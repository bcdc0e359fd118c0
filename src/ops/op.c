/* Dispatch. A call takes the first of these that applies:
 *
 * - the Op's shortcut;
 * - the innermost transform that follows an operand;
 * - the shape rule alone, if an operand is hollow;
 * - the shape rule and the kernel, on the device or else on the CPU. */
#include "ops/op.h"

#include "base/error.h"
#include "base/runtime.h"
#include "gpu/kernels/kernels.h"
#include "gpu/tally.h"
#include "ops/lazy/placement.h"
#include "ops/rule.h"
#include "ops/trace.h"

static bool has_hollow_operand(const OpCall *call) {
    for (size_t i = 0; i < call->count; i++)
        if (array_is_hollow(call->in[i]))
            return true;
    return false;
}

ALWAYS_INLINE void compute_operands(const OpCall *call) {
    for (size_t i = 0; i < call->count; i++)
        if (!(call->in[i]->swapped ? call->op->takes_swapped : call->op->fuses))
            (call->op->fuses ? array_compute : array_fetch)(call->in[i]);
}

/* The elements of a call's largest array, or 0 if any is empty. */
static size_t size_of_call(const OpCall *call, size_t result_count) {
    size_t size = result_count;
    for (size_t i = 0; i < call->count && size > 0; i++)
        size = call->in[i]->count > 0 ? max_size(size, call->in[i]->count) : 0;
    return size;
}

/* What a profile needs, to tell whether a call has brought anything back from the device. */
typedef struct {
    size_t downloaded;
    double start;
} FallbackWatch;

static FallbackWatch watch_for_fallback(void) {
    return (FallbackWatch){.downloaded = runtime()->gpu.downloaded, .start = tally_now()};
}

static void tally_fallback(const OpCall *call, FallbackWatch watch) {
    size_t bytes = runtime()->gpu.downloaded - watch.downloaded;
    if (bytes > 0)
        tally_add(TALLY_FALLBACK, call->op->name, bytes, watch.start);
}

static NO_INLINE Array *evaluate_beside_device(const OpCall *call, Form form) {
    if (call->op->eval_on_device &&
        goes_to_device(call->in, call->count, size_of_call(call, shape_count(form.shape)))) {
        Array *result = call->op->eval_on_device(call, form);
        if (result)
            return result;
    }
    FallbackWatch watch = watch_for_fallback();
    compute_operands(call);
    Array *result = call->op->eval(call, form);
    tally_fallback(call, watch);
    return result;
}

static Array *evaluate(const OpCall *call) {
    Form form = call->op->shape(call);
    if (has_hollow_operand(call))
        return array_hollow(form.dtype, form.shape);
    if (gpu_is_chosen())
        return evaluate_beside_device(call, form);
    compute_operands(call);
    return call->op->eval(call, form);
}

static void evaluate_several(const OpCall *call, Array **results) {
    size_t count = op_result_count(call);
    Form *forms = scratch(count, sizeof *forms);
    call->op->several->shape(call, forms);
    if (has_hollow_operand(call)) {
        for (size_t i = 0; i < count; i++)
            results[i] = array_hollow(forms[i].dtype, forms[i].shape);
        return;
    }
    FallbackWatch watch = watch_for_fallback();
    compute_operands(call);
    call->op->several->eval(call, forms, results);
    tally_fallback(call, watch);
}

/* Finds the innermost level that follows an operand, or NULL, and takes that level's wrappers off.
 * `in` gets what is left of each operand, and `wrappers` what was taken off, if there is a level.
 */
ALWAYS_INLINE Level *unwrap(const OpCall *call, Array **in, Traced **wrappers) {
    Level *level = NULL;
    unsigned constant = call->op->constant;
    for (size_t i = 0; i < call->count; i++, constant >>= 1) {
        in[i] = constant & 1 ? array_peel_derivatives(call->in[i]) : trace_live(call->in[i]);
        Level *own = in[i]->traced ? ((Traced *)in[i])->level : NULL;
        if (own && (!level || own->depth > level->depth))
            level = own;
    }
    for (size_t i = 0; level && i < call->count; i++) {
        bool is_wrapped = in[i]->traced && ((Traced *)in[i])->level == level;
        wrappers[i] = is_wrapped ? (Traced *)in[i] : NULL;
        in[i] = is_wrapped ? in[i]->owner : in[i];
    }
    return level;
}

ALWAYS_INLINE void dispatch(const OpCall *call, Array **results) {
    check_stack();
    Array *few_in[NAMED_OPERANDS], **in = operand_room(call, few_in);
    Traced *few_wrappers[NAMED_OPERANDS], **wrappers = operand_room(call, few_wrappers);
    Level *level = unwrap(call, in, wrappers);
    OpCall primal = *call;
    primal.in = in;
    if (level)
        level->transform->apply(level, &primal, wrappers, results);
    else if (call->op->several)
        evaluate_several(&primal, results);
    else
        *results = evaluate(&primal);
}

static NO_INLINE Array *apply_in_general(const OpCall *call) {
    bool traced = false;
    for (size_t i = 0; i < call->count; i++)
        traced |= call->in[i]->traced;
    Mark mark = temporaries_mark();
    Array *result = NULL;
    if (traced)
        dispatch(call, &result);
    else
        result = evaluate(call);
    assert(result);
    return temporaries_keep(mark, result);
}

Array *op_apply(const OpCall *call) {
    Array *result = call->op->shortcut ? call->op->shortcut(call) : NULL;
    return result ? result : apply_in_general(call);
}

void op_apply_several(const OpCall *call, Array **results) {
    if (!call->op->several) {
        *results = op_apply(call);
        return;
    }
    size_t count = op_result_count(call);
    Mark mark = temporaries_mark();
    dispatch(call, results);
    for (size_t i = 0; i < count; i++)
        retain(results[i]);
    temporaries_cut(mark);
    for (size_t i = 0; i < count; i++)
        temporary(results[i]);
}

static void replace_in(Array **slot, Array *x) {
    retain(x);
    release(*slot);
    *slot = x;
}

/* A program that writes single numbers goes on doing so, which only the host does quickly. */
static NO_INLINE bool write_on_device(Array **slot, const OpCall *call) {
    Array *value = call->in[WRITE_VALUE], *target = *slot;
    if (!call->op->update_on_device || (value->count == 1 && !array_is_on_device(value)) ||
        !goes_to_device(call->in, call->count, value->count))
        return false;
    array_compute(target);
    if (!array_is_writable(target) || !target->buffer) {
        Array *copy = gpu_copy(target);
        if (!copy || !call->op->update_on_device(call, copy))
            return false;
        replace_in(slot, copy);
        return true;
    }
    return call->op->update_on_device(call, target);
}

static void write_untraced(Array **slot, const OpCall *call) {
    Array *target = *slot;
    if (has_hollow_operand(call)) {
        replace_in(slot, array_hollow(target->dtype, target->shape));
        return;
    }
    if (gpu_is_chosen() && write_on_device(slot, call))
        return;
    if (!array_is_writable(target))
        replace_in(slot, array_copy(target));
    call->op->update(call, *slot);
}

void op_write(Array **slot, const OpCall *call) {
    assert(call->count > WRITE_TARGET && call->count <= NAMED_OPERANDS);
    Mark mark = temporaries_mark();
    if ((*slot)->traced && !((Traced *)*slot)->level)
        replace_in(slot, trace_live(*slot));
    Array *value = call->in[WRITE_VALUE];
    if (value == *slot) /* holding the value makes the target shared, and so copied */
        temporary(retain(value));

    Array *in[] = {value, *slot, call->count == NAMED_OPERANDS ? call->in[2] : value};
    Traced *wrappers[NAMED_OPERANDS];
    OpCall primal = *call;
    primal.in = in;
    primal.count = min_size(call->count, COUNT_OF(in));
    bool is_traced = in[0]->traced || in[1]->traced || in[2]->traced;
    Level *level = is_traced ? unwrap(&primal, in, wrappers) : NULL;
    if (level) {
        check_stack();
        level->transform->write(level, slot, &primal, wrappers);
    } else {
        write_untraced(slot, &primal);
    }
    temporaries_cut(mark);
}

static Array *stop_gradient_eval(const OpCall *call, UNUSED Form form) {
    return call->in[0];
}

const Op stop_gradient_op = {.name = "stop_gradient",
                             .shape = same_form,
                             .eval = stop_gradient_eval,
                             .is_total = true,
                             .constant = ALL_IN,
                             .takes_batches = true,
                             .fuses = true,
                             .takes_swapped = true};

/* Beneath another transform's wrapper there may be more derivatives. The Op reaches those, because
 * dispatch peels a constant operand again at every level. */
Array *tensor_stop_gradient(Array *x) {
    x = array_peel_derivatives(x);
    return x->traced ? op_apply(&(OpCall){.op = &stop_gradient_op, .in = &x, .count = 1}) : x;
}
