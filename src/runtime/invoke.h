/* invoke.h: entering a function, once the callee is known. Results belong to the caller. */
#ifndef TWILL_INVOKE_H
#define TWILL_INVOKE_H

#include <alloca.h>

#include "base/stack.h"
#include "runtime/code.h"

enum { MAX_CALL_DEPTH = 250000 };

/* Calls any function with any arguments. `dtype` is a trailing one, or NULL. */
Value invoke(Value callee, const Arguments *given, const DType *dtype, Frame *caller,
             const Span *site);

/* Builtins */

/* Builtins that are declared alike share a signature, which the machine keeps. */
const Signature *signature_of(Machine *machine, const Builtin *builtin);

ALWAYS_INLINE Value run_builtin(const Args *args) {
    for (size_t i = 0; i < args->count; i++) {
        const Param *param = param_at(args->signature, i);
        if (UNLIKELY(!param_accepts(param, args->values[i])))
            fail_argument(args, i, param_expectation(param));
    }
    return args->builtin->body(args);
}

/* The same for arguments that are named, omitted or too many. */
Value run_builtin_arranged(Args *args, Arguments given);

ALWAYS_INLINE Value invoke_builtin(Native *native, const Arguments *given, const DType *dtype,
                                   Frame *caller) {
    Mark mark = temporaries_mark();
    const char *outer_callee = caller->callee;
    caller->callee = native->builtin->name;
    if (UNLIKELY(!native->signature))
        native->signature = signature_of(caller->machine, native->builtin);

    const Signature *signature = native->signature;
    Args args = {.machine = caller->machine,
                 .builtin = native->builtin,
                 .values = given->values,
                 .count = given->count,
                 .dtype = dtype ? *dtype : F64,
                 .has_dtype = dtype != NULL,
                 .captured = native->captured,
                 .signature = signature};
    bool in_order = given->named_count == 0 && given->count >= signature->count &&
                    (given->count == signature->positional || signature->has_rest);
    Value result = LIKELY(in_order) ? run_builtin(&args) : run_builtin_arranged(&args, *given);
    caller->callee = outer_callee;
    return value_claim(mark, result);
}

/* Closures */

_Noreturn void fail_too_deep(const Frame *caller, const Span *site);

/* Call before taking so many bytes of stack for a frame. */
ALWAYS_INLINE void check_room_for_frame(size_t size, const Frame *caller, const Span *site) {
    if (UNLIKELY(caller->depth >= MAX_CALL_DEPTH || !stack_has_room(size)))
        fail_too_deep(caller, site);
}

/* The size of a frame with so many slots, for which there is room. */
ALWAYS_INLINE size_t frame_size(size_t slot_count, const Frame *caller, const Span *site) {
    size_t size = sizeof(Frame) + slot_count * sizeof(Value);
    check_room_for_frame(size, caller, site);
    return size;
}

/* Runs a compiled closure in a frame whose first slots hold references to the arguments. */
ALWAYS_INLINE Value run_in_frame(Closure *closure, Frame *frame, Frame *caller, const Span *site) {
    const Function *function = closure->function;
    const Signature *signature = function->signature;
    if (function->converts_params)
        for (size_t i = 0; i < signature->count; i++)
            frame->slots[i] = convert(signature->params[i].conversion, frame->slots[i], site);
    for (size_t i = signature->count; i < function->slot_count; i++)
        frame->slots[i].kind = KIND_ABSENT;

    frame->machine = caller->machine;
    frame->caller = caller;
    frame->site = site;
    frame->closure = closure;
    frame->view = closure->view;
    frame->open = NULL;
    frame->callee = NULL;
    frame->depth = caller->depth + 1;
    frame->machine->frame = frame;

    region_enter(&function->region, frame);
    Value result = run(function->body, frame);
    if (result.kind == KIND_JUMP)
        result = frame->result;
    region_leave(&function->region, frame);
    frame->machine->frame = caller;
    return convert(function->result, result, site);
}

#endif
