/* invoke.h: entering a function, once the callee is known. Results belong to the caller. */
#ifndef TWILL_INVOKE_H
#define TWILL_INVOKE_H

#include <alloca.h>

#include "base/stack.h"
#include "runtime/code.h"

enum { MAX_CALL_DEPTH = 250000 };

/* Calls any function with any arguments. `dtype` is a trailing one, or F64. */
Value invoke(Value callee, const Arguments *given, DType dtype, Frame *caller, const Span *site);

_Noreturn void fail_too_deep(const Frame *caller, const Span *site);

/* The bytes that the caller takes from the stack for a frame with so many slots. */
ALWAYS_INLINE size_t frame_size(size_t slot_count, const Frame *caller, const Span *site) {
    size_t size = sizeof(Frame) + slot_count * sizeof(Value);
    if (UNLIKELY(caller->depth >= MAX_CALL_DEPTH || !stack_has_room(size)))
        fail_too_deep(caller, site);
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
