#include "vm/watch.h"

#include <math.h>

static bool holds_nan(Value value) {
    if (value.kind == KIND_NUMBER)
        return isnan(value.number);
    return value.kind == KIND_TENSOR && array_holds_nan(value.tensor->array);
}

/* A container, a function or a model can hand on a NaN that was made elsewhere. */
static bool may_hold_nan(Value value) {
    return holds_nan(value) || (is_object(value) && value.kind != KIND_TENSOR &&
                                value.kind != KIND_STR && value.kind != KIND_QUANTIZED);
}

static bool is_first_nan(Value result, const Value *operands, size_t count) {
    if (!holds_nan(result))
        return false;
    bool is_arithmetic = false;
    for (size_t i = 0; i < count; i++) {
        if (may_hold_nan(operands[i]))
            return false;
        is_arithmetic |= value_is_numeric(operands[i]);
    }
    return is_arithmetic;
}

static const char *part_with_nan(Value result) {
    bool is_tangent = result.kind == KIND_TENSOR &&
                      !array_holds_nan(array_peel_derivatives(result.tensor->array));
    return is_tangent ? "derivative" : "result";
}

Value watched_operate(OperatorUse use, Value a, Value b) {
    nan_trap_state()->running = (Culprit){.name = operator_sign(use.op), .at = context.at};
    Value result = operate(use, a, b);
    if (is_first_nan(result, (Value[]){a, b}, 2))
        fail("`%s` made a NaN in its %s from %s and %s, which hold none", operator_sign(use.op),
             part_with_nan(result), value_description(a), value_description(b));
    return result;
}

/* A builtin with a capture, such as grad(f), is exempt: the NaN may come from the capture. */
Value watched_builtin(const Args *args) {
    nan_trap_state()->running = (Culprit){.name = args->builtin->name, .at = context.at};
    Value result = args->builtin->body(args);
    if (is_absent(args->captured) && is_first_nan(result, args->values, args->count))
        fail("made a NaN in its %s from arguments that hold none", part_with_nan(result));
    return result;
}
