#include "ops/op.h"

#include <string.h>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "transforms/reverse.h"
#include "transforms/trace.h"

static Array **operand_room(const OpCall *call, Array **few) {
    return call->count <= NAMED_OPERANDS ? few : scratch(call->count, sizeof(Array *));
}

static bool is_constant_operand(const OpCall *call, size_t operand) {
    return operand < NAMED_OPERANDS && (call->op->constant >> operand & 1);
}

static Array *compute(const OpCall *call) {
    Form form = call->op->shape(call);
    for (size_t i = 0; i < call->count; i++)
        if (array_is_hollow(call->in[i]))
            return array_hollow(form.dtype, form.shape);
    for (size_t i = 0; i < call->count; i++)
        if (!(call->in[i]->swapped ? call->op->takes_swapped : call->op->fuses))
            array_computed(call->in[i]);
    return call->op->eval(call, form);
}

static Array *push_forward(Level *level, const OpCall *primal, Array *const *traced) {
    Array *few[NAMED_OPERANDS], **tangent = operand_room(primal, few);
    DType real = dtype_real(primal->out->dtype);
    for (size_t i = 0; i < primal->count; i++) {
        Traced *operand = traced_at(level, traced[i]);
        tangent[i] = operand ? tensor_cast(operand->tangent, real) : NULL;
    }
    Array *result = primal->op->jvp(primal, tangent);
    return trace_dual(level, primal->out, tensor_broadcast(result, primal->out->shape));
}

static Array *apply_traced(const OpCall *call) {
    check_stack();
    Array *few_live[NAMED_OPERANDS] = {0}, **live = operand_room(call, few_live);
    Level *level = NULL;
    for (size_t i = 0; i < call->count; i++) {
        Array *operand = call->in[i];
        live[i] = is_constant_operand(call, i) ? array_constant(operand) : trace_live(operand);
        level = inner_level(level, live[i]);
    }
    OpCall primal = *call;
    if (!level) {
        primal.in = live;
        return compute(&primal);
    }

    Array *few_in[NAMED_OPERANDS] = {0}, **in = operand_room(call, few_in);
    for (size_t i = 0; i < call->count; i++)
        in[i] = trace_primal(level, live[i]);
    primal.in = in;
    primal.out = op_apply(&primal);
    if (level->mode == FORWARD)
        return push_forward(level, &primal, live);
    return trace_result(level, primal.out, graph_record(level, &primal, live));
}

static NO_INLINE Array *apply_in_general(const OpCall *call) {
    bool traced = false;
    for (size_t i = 0; i < call->count; i++)
        traced |= call->in[i]->traced;
    Mark mark = temporaries_mark();
    return temporaries_keep(mark, traced ? apply_traced(call) : compute(call));
}

Array *op_apply(const OpCall *call) {
    Array *result = call->op->shortcut ? call->op->shortcut(call) : NULL;
    return result ? result : apply_in_general(call);
}

Form same_form(const OpCall *call) {
    return form_of(call->in[0]);
}

Array *multilinear_jvp(const OpCall *call, Array *const *tangent) {
    assert(call->count <= NAMED_OPERANDS);
    Array *in[NAMED_OPERANDS], *total = NULL;
    OpCall term = *call;
    term.in = memcpy(in, call->in, call->count * sizeof(Array *));
    for (size_t varied = 0; varied < call->count; varied++) {
        if (!tangent[varied])
            continue;
        in[varied] = tangent[varied];
        total = add_if_any(total, op_apply(&term));
        in[varied] = call->in[varied];
    }
    return total;
}

Array *unchanged_vjp(UNUSED const OpCall *call, Array *g, UNUSED size_t operand) {
    return g;
}

Array *rule_operand(const OpCall *call, size_t operand) {
    return tensor_cast(call->in[operand], dtype_real(call->out->dtype));
}

Array *rule_result(const OpCall *call) {
    return tensor_cast(call->out, dtype_real(call->out->dtype));
}

Array *rule_number(const OpCall *call, double value) {
    return array_filled(dtype_real(call->out->dtype), SCALAR_SHAPE, value);
}

Array *add_if_any(Array *a, Array *b) {
    if (a && b)
        return tensor_add(a, b);
    return a ? a : b;
}
