#include "runtime/invoke.h"

#include "runtime/call.h"
#include "runtime/compiler.h"

void fail_too_deep(const Frame *caller, const Span *site) {
    context.at = site;
    fail("out of stack after %zu nested calls; does the recursion ever end?", caller->depth);
}

static NO_INLINE Value invoke_closure(Closure *closure, const Arguments *given, Frame *caller,
                                      const Span *site) {
    Function *function = closure->function;
    if (!function->body)
        compile_at_first_call(function, closure->view->module);
    size_t size = frame_size(function->slot_count, caller, site);
    Frame *frame = alloca(size);

    const char *outer_callee = caller->callee;
    caller->callee = function->name;
    arrange_arguments(function->signature, given, frame->slots);
    caller->callee = outer_callee;
    for (size_t i = 0; i < function->signature->count; i++)
        value_retain(frame->slots[i]);
    return run_in_frame(closure, frame, caller, site);
}

const Signature *signature_of(Machine *machine, const Builtin *builtin) {
    const char *params = builtin->params ? builtin->params : "";
    Value known = table_get_c(machine->signatures, params);
    if (is_absent(known)) {
        known = object_value(KIND_INTERNAL, signature_parse(params));
        table_set_c(machine->signatures, params, known);
    }
    return (const Signature *)known.object;
}

Value run_builtin_arranged(Args *args, Arguments given) {
    size_t count = max_size(given.count, args->signature->count);
    Value *values = scratch(count, sizeof(Value));
    arrange_arguments(args->signature, &given, values);
    args->values = values;
    args->count = count;
    if (args->signature->hands_on_named) {
        args->named = given.named;
        args->named_count = given.named_count;
    }
    return run_builtin(args);
}

Value invoke(Value callee, const Arguments *given, const DType *dtype, Frame *caller,
             const Span *site) {
    context.at = site;
    if (LIKELY(callee.kind == KIND_BUILTIN))
        return invoke_builtin(callee.native, given, dtype, caller);
    if (callee.kind != KIND_CLOSURE)
        fail_expected("what is called", "a function", callee);
    return invoke_closure(callee.closure, given, caller, site);
}

Value call_named(Machine *machine, Value function, const Value *values, size_t count,
                 const Entry *named, size_t named_count) {
    const Span *site = context.at;
    Arguments given = {values, count, named, named_count};
    check_stack();
    value_retain(function);
    Value result = release_then(function, invoke(function, &given, NULL, machine->frame, site));
    context.at = site;
    return value_temporary(result);
}

Value call_value(Machine *machine, Value function, const Value *values, size_t count) {
    return call_named(machine, function, values, count, NULL, 0);
}
