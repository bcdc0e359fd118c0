/* invoke.h: entering a function, once the callee is known. Results belong to the caller. */
#ifndef TWILL_VM_INVOKE_H
#define TWILL_VM_INVOKE_H

#include <alloca.h>

#include "base/interrupt.h"
#include "base/stack.h"
#include "transforms/record.h"
#include "vm/code.h"
#include "vm/watch.h"

enum { FEW_ARGUMENTS = 8 };
enum { MAX_CALL_DEPTH = 1000000 };

/* Unrolls a loop over arguments, whose count is often a constant. Clang does so unasked. */
#if defined(__clang__) || defined(TWILL_SANITIZE)
#define UNROLL_FEW
#else
#define UNROLL_FEW _Pragma("GCC unroll 4")
#endif

/* Calls any function with any arguments. `dtype` is a trailing one, or NULL. */
Value invoke(Value callee, const Arguments *given, const DType *dtype, Frame *caller,
             const Span *site);

/* Builtins */

/* The machine caches signatures by the text of `params`, so builtins may share one. */
const Signature *signature_of(Machine *machine, const Builtin *builtin);

/* For an argument that its parameter does not accept. It fails, unless on_complex serves. */
Value run_refused(const Args *args, size_t index, const Param *param);

ALWAYS_INLINE Value run_body_of(const Args *args) {
    if (UNLIKELY(args->builtin->traits & TOUCHES_HOST) && args->machine->host_gate)
        return args->machine->host_gate(args);
    return UNLIKELY(nan_trap_state()->is_set) ? watched_builtin(args) : args->builtin->body(args);
}

ALWAYS_INLINE Value run_builtin(const Args *args) {
    const Param *param = args->signature->params, *rest = param + args->signature->count;
    UNROLL_FEW
    for (size_t i = 0; i < args->count; i++, param += param < rest)
        if (UNLIKELY(!param_accepts(param, args->values[i])))
            return run_refused(args, i, param);
    return run_body_of(args);
}

/* As run_builtin(), for a call such as rand(), which omits every argument. */
ALWAYS_INLINE Value run_builtin_bare(Args *args) {
    static const Value omitted[MAX_BUILTIN_PARAMS] = {{.kind = KIND_ABSENT}};
    args->values = omitted;
    args->count = args->signature->count;
    return run_body_of(args);
}

/* As run_builtin(), for arguments that are named, omitted or too many. */
Value run_builtin_arranged(Args *args, const Entry *named, size_t named_count);

/* Unlike the other functions here, this gives a temporary or part of an argument. It polls for an
 * interrupt afterwards, so that the error points at the call that took the time. `given` is passed
 * by value, so that a count which is a constant in the caller stays one. */
ALWAYS_INLINE Value call_native(Machine *machine, Native *native, Arguments given,
                                const DType *dtype) {
    Frame *innermost = machine->frame;
    const char *outer_callee = innermost->callee;
    innermost->callee = native->builtin->name;
    if (!(native->builtin->traits & (SHAPED | PURE | RECORDABLE)))
        record_effect("calls", native->builtin->name);
    if (UNLIKELY(!native->signature))
        native->signature = signature_of(machine, native->builtin);

    const Signature *signature = native->signature;
    Args args = {.machine = machine,
                 .builtin = native->builtin,
                 .values = given.values,
                 .count = given.count,
                 .dtype = dtype ? *dtype : F64,
                 .has_dtype = dtype != NULL,
                 .captured = native->captured,
                 .signature = signature};
    bool in_order = given.named_count == 0 && signature->positional == signature->count &&
                    (given.count == signature->count ||
                     (given.count > signature->count && signature->has_rest));
    Value result;
    if (given.count + given.named_count == 0 && signature->needs_no_argument)
        result = run_builtin_bare(&args);
    else if (LIKELY(in_order))
        result = run_builtin(&args);
    else
        result = run_builtin_arranged(&args, given.named, given.named_count);
    innermost->callee = outer_callee;
    check_interrupt(NULL);
    return result;
}

/* Closures */

_Noreturn void fail_too_deep(const Frame *caller, const Span *site);

/* The size of a frame with so many slots. Fails unless the stack has room for it. */
ALWAYS_INLINE size_t frame_size(size_t slot_count, const Frame *caller, const Span *site) {
    size_t size = sizeof(Frame) + slot_count * sizeof(Value);
    if (UNLIKELY(caller->depth >= MAX_CALL_DEPTH || !stack_has_room(size)))
        fail_too_deep(caller, site);
    return size;
}

/* Makes the frame the machine's innermost, to be filled with the closure's arguments. */
ALWAYS_INLINE void frame_begin(Frame *frame, Closure *closure, const Frame *caller) {
    Machine *machine = caller->machine;
    frame->machine = machine;
    frame->outer = machine->frame;
    frame->kind = FRAME_FILLING;
    frame->slots_in_use = 0;
    frame->depth = caller->depth + 1;
    frame->closure = retain(closure);
    frame->callee = NULL;
    machine->frame = frame;
}

void convert_argument_slowly(Value *slot, Conversion conversion, const Span *site);

ALWAYS_INLINE void convert_argument(Value *slot, Conversion conversion, const Span *site) {
    if (conversion == CONVERT_TO_I64 && slot->kind == KIND_NUMBER && fits_i64(slot->number))
        *slot = i64_value((int64_t)slot->number);
    else if (conversion != CONVERT_NOTHING &&
             slot->kind != (conversion == CONVERT_TO_I64 ? KIND_I64 : KIND_NUMBER))
        convert_argument_slowly(slot, conversion, site);
}

/* Runs the closure in a frame that holds its `count` arguments, and then ends the frame. */
ALWAYS_INLINE Value run_in_frame(Frame *frame, size_t count, const Span *site) {
    Closure *closure = frame->closure;
    const Function *function = closure->function;
    check_interrupt(site);
    if (function->converts_params)
        for (size_t i = 0; i < count; i++)
            convert_argument(&frame->slots[i], function->signature->params[i].conversion, site);
    for (size_t i = count; i < function->slot_count; i++)
        frame->slots[i].kind = KIND_ABSENT;
    frame->kind = FRAME_CALL;
    frame->slots_in_use = function->slot_count;
    frame->site = site;
    frame->view = closure->view;
    frame->open = NULL;

    region_enter(&function->region, frame);
    Value result = run(function->body, frame);
    if (result.kind == KIND_JUMP)
        result = frame->result;
    if (UNLIKELY(frame->open || function->region.has_scope)) {
        frame_end(frame);
    } else {
        for (Value *slot = frame->slots, *end = slot + function->region.count; slot < end; slot++)
            value_release(*slot);
        frame->machine->frame = frame->outer;
        release(frame->closure);
    }
    return convert(function->result, result, site);
}

#endif
