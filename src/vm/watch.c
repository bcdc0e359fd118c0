#include "vm/watch.h"

#include <math.h>
#include <stdio.h>

#include "ops/elementwise.h"
#include "value/complex.h"

static bool holds_nan(Value value) {
    if (value.kind == KIND_NUMBER)
        return isnan(value.number);
    if (value.kind == KIND_COMPLEX && array_holds_nan(value_parts(value).im))
        return true;
    return is_tensor_handle(value) && array_holds_nan(value.tensor->array);
}

/* A container, a function or a model can hand on a NaN that was made elsewhere. */
static bool may_hold_nan(Value value) {
    return holds_nan(value) || (is_object(value) && !is_tensor_handle(value) &&
                                value.kind != KIND_STR && value.kind != KIND_QUANTIZED);
}

static bool is_first_nan(Value result, const Value *operands, size_t count) {
    if (!holds_nan(result))
        return false;
    bool is_arithmetic = false;
    for (size_t i = 0; i < count; i++) {
        if (may_hold_nan(operands[i]))
            return false;
        is_arithmetic |= is_complex_or_real(operands[i]);
    }
    return is_arithmetic;
}

static const char *part_with_nan(Value result) {
    bool is_tangent = result.kind == KIND_TENSOR &&
                      !array_holds_nan(array_peel_derivatives(result.tensor->array));
    return is_tangent ? "derivative" : "result";
}

/* An operation that has made a NaN, which a `where` may yet leave out. */
typedef struct {
    const Span *at;
    const char *builtin; /* or NULL for an operator */
    char message[256];
} Suspect;

/* The branches run in order, so the earliest suspect answers for the first, and the latest for the
 * second. */
typedef struct NanGuard {
    Suspect earliest, latest; /* `at` is NULL until there is one */
    bool keeps_first_branch;  /* a NaN of it is in the result */
} NanGuard;

/* Fails, unless a guard is there to take the suspect. */
static void accuse(const Suspect *suspect) {
    NanGuard *guard = nan_trap_state()->guard;
    if (!guard) {
        context.at = suspect->at;
        fail("%s", suspect->message);
    }
    if (!guard->earliest.at)
        guard->earliest = *suspect;
    guard->latest = *suspect;
}

static bool keeps_nan_of_first_branch(const Args *where) {
    return array_holds_nan(tensor_where(arg_array(where, 0), arg_array(where, 1), array_number(0)));
}

Value watched_operate(OperatorUse use, Value a, Value b) {
    nan_trap_state()->running = (Culprit){.name = operator_sign(use.op), .at = context.at};
    Value result = operate(use, a, b);
    if (is_first_nan(result, (Value[]){a, b}, 2)) {
        Suspect suspect = {.at = context.at};
        snprintf(suspect.message, sizeof suspect.message,
                 "`%s` made a NaN in its %s from %s and %s, which hold none", operator_sign(use.op),
                 part_with_nan(result), value_description(a), value_description(b));
        accuse(&suspect);
    }
    return result;
}

/* A builtin with a capture, such as grad(f), is exempt: the NaN may come from the capture. */
Value watched_builtin(const Args *args) {
    nan_trap_state()->running = (Culprit){.name = args->builtin->name, .at = context.at};
    Value result = args->builtin->body(args);
    NanGuard *guard = nan_trap_state()->guard;
    if (guard && args->builtin->rule == RULE_WHERE)
        guard->keeps_first_branch = keeps_nan_of_first_branch(args);
    if (is_absent(args->captured) && is_first_nan(result, args->values, args->count)) {
        Suspect suspect = {.at = context.at, .builtin = args->builtin->name};
        snprintf(suspect.message, sizeof suspect.message,
                 "made a NaN in its %s from arguments that hold none", part_with_nan(result));
        accuse(&suspect);
    }
    return result;
}

Value run_guarded(Code *call, Frame *frame) {
    NanGuard guard = {0}, *outer = nan_trap_state()->guard;
    nan_trap_state()->guard = &guard;
    Mark mark = temporaries_mark();
    Value result = value_temporary(run(call, frame));
    nan_trap_state()->guard = outer;
    if (guard.earliest.at && may_hold_nan(result)) {
        const Suspect *suspect = guard.keeps_first_branch ? &guard.earliest : &guard.latest;
        if (!outer)
            frame->machine->frame->callee = suspect->builtin;
        accuse(suspect);
    }
    return value_claim(mark, result);
}
