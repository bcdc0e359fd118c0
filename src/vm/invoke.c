#include "vm/invoke.h"

#include "vm/call.h"

void fail_too_deep(const Frame *caller, const Span *site) {
    context.at = site;
    fail("out of stack after %zu nested calls; does the recursion ever end?", caller->depth);
}

/* The slot is emptied first, since a conversion that fails releases the value. */
void convert_argument_slowly(Value *slot, Conversion conversion, const Span *site) {
    Value argument = *slot;
    *slot = ABSENT;
    *slot = convert_slowly(conversion, argument, site);
}

static NO_INLINE Value invoke_closure(Closure *closure, const Arguments *given, Frame *caller,
                                      const Span *site) {
    Function *function = closure->function;
    if (function->arity == NO_ARITY)
        function->compile(function, closure->view->module);
    Frame *frame = alloca(frame_size(function->slot_count, caller, site));
    frame_begin(frame, closure, caller);
    if (given->count == function->arity && given->named_count == 0) {
        for (size_t i = 0; i < given->count; i++)
            frame->slots[i] = value_retain(given->values[i]);
    } else {
        frame->callee = function->name;
        arrange_arguments(function->signature, given, frame->slots);
        frame->callee = NULL;
        for (size_t i = 0; i < function->arity; i++)
            value_retain(frame->slots[i]);
    }
    frame->slots_in_use = function->arity;
    return run_in_frame(frame, function->arity, site);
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

Value run_refused(const Args *args, size_t index, const Param *param) {
    Value value = args->values[index];
    if (value.kind == KIND_COMPLEX && args->builtin->on_complex)
        return args->builtin->on_complex(args);
    fail("%s", param_refusal(param, arg_name(args, index), value.kind, value_description(value)));
}

Value run_builtin_arranged(Args *args, const Entry *named, size_t named_count) {
    Arguments given = {
        .values = args->values, .count = args->count, .named = named, .named_count = named_count};
    size_t count = slot_count_for(args->signature, given.count);
    Value few[FEW_ARGUMENTS], *values = count <= FEW_ARGUMENTS ? few : scratch(count, sizeof *few);
    arrange_arguments(args->signature, &given, values);
    args->values = values;
    args->count = count;
    if (args->signature->hands_on_named) {
        args->named = named;
        args->named_count = named_count;
    }
    Value result = run_builtin(args);
    args->values = NULL;
    return result;
}

Value invoke(Value callee, const Arguments *given, const DType *dtype, Frame *caller,
             const Span *site) {
    context.at = site;
    if (callee.kind == KIND_CLOSURE)
        return invoke_closure(callee.closure, given, caller, site);
    if (callee.kind != KIND_BUILTIN)
        fail_expected("what is called", "a function", callee);
    Mark mark = temporaries_mark();
    temporary(retain(callee.native));
    return value_claim(mark, call_native(caller->machine, callee.native, *given, dtype));
}

Value call_named(Machine *machine, Value function, const Value *values, size_t count,
                 const Entry *named, size_t named_count) {
    const Span *site = context.at;
    Arguments given = {
        .values = values, .count = count, .named = named, .named_count = named_count};
    check_stack();
    Value result = invoke(function, &given, NULL, machine->frame, site);
    context.at = site;
    return value_temporary(result);
}

Value call_value(Machine *machine, Value function, const Value *values, size_t count) {
    return call_named(machine, function, values, count, NULL, 0);
}
