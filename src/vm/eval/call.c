/* Calls. When a closure gets one argument for each parameter, they are evaluated straight into its
 * frame. A builtin's arguments, if few, are put in an array on the stack. Any other call goes
 * through invoke(). A call of a name rewrites its own function to suit its last callee
 * (quickening). */
#include "ops/elementwise.h"
#include "value/complex.h"
#include "vm/eval/compiler.h"
#include "vm/invoke.h"

enum { FEW_SLOTS = 16 };

typedef struct {
    Code code;
    Address address; /* of the callee, or of the owner in a dotted call */
    Code *callee;
    Code **arguments; /* those by position, and then the named ones */
    size_t count, named_count;
    Str **names;
    Code *dtype_word; /* the last argument by position, if it is a dtype's name */
    DType dtype;
    bool is_by_name;
    bool is_plain;    /* the arguments are few, and none is named or may be a dtype */
    bool keeps_slots; /* no argument assigns to a local variable, or makes a closure that could */
} CallCode;

/* In the functions below the callee is borrowed, and may die once an argument has been run.
 * `receiver` is ABSENT or a borrowed first argument. `count` equals call->count. It is passed apart
 * so that the C compiler can unroll the loops over the arguments where it is a constant. */

ALWAYS_INLINE Value call_in_frame(const CallCode *call, size_t count, Closure *closure,
                                  Value receiver, Frame *frame, Frame *caller) {
    frame_begin(frame, closure, caller);
    uint32_t first = !is_absent(receiver);
    if (first)
        frame->slots[frame->slots_in_use++] = value_retain(receiver);
    UNROLL_FEW
    for (uint32_t i = 0; i < count; i++) {
        Value value = fetch(call->arguments[i], caller);
        if (is_jump(value)) {
            frame_end(frame);
            return value;
        }
        frame->slots[first + i] = value;
        frame->slots_in_use = first + i + 1;
    }
    return run_in_frame(frame, first + count, &call->code.span);
}

static NO_INLINE Value call_large_closure(const CallCode *call, Closure *closure, Value receiver,
                                          Frame *caller) {
    size_t size = frame_size(closure->function->slot_count, caller, &call->code.span);
    return call_in_frame(call, call->count, closure, receiver, alloca(size), caller);
}

/* With a frame of a fixed size, the stack pointer does not depend on a load from the callee. */
ALWAYS_INLINE Value call_closure(const CallCode *call, size_t count, Closure *closure,
                                 Value receiver, Frame *caller) {
    if (UNLIKELY(closure->function->slot_count > FEW_SLOTS))
        return call_large_closure(call, closure, receiver, caller);
    union {
        Frame frame;
        char room[sizeof(Frame) + FEW_SLOTS * sizeof(Value)];
    } small;
    frame_size(FEW_SLOTS, caller, &call->code.span);
    return call_in_frame(call, count, closure, receiver, &small.frame, caller);
}

/* For a plain call. A local variable that nothing can change during the call is borrowed, unless it
 * is a tensor: a reduction reads the reference count to learn whether anything else may use the
 * tensor. */
ALWAYS_INLINE Value call_builtin(const CallCode *call, size_t count, Native *native, Value receiver,
                                 Frame *frame) {
    Mark mark = temporaries_mark();
    if (!is_absent(native->captured))
        temporary(retain(native));
    Value values[FEW_ARGUMENTS];
    size_t first = !is_absent(receiver);
    values[0] = value_temporary(value_retain(receiver));
    bool lends = call->keeps_slots && !frame->open;
    UNROLL_FEW
    for (size_t i = 0; i < count; i++) {
        Code *argument = call->arguments[i];
        Value value = lends && argument->slot != NO_SLOT ? frame->slots[argument->slot] : ABSENT;
        if (is_absent(value) || value.kind == KIND_TENSOR)
            value = value_temporary(run(argument, frame));
        if (is_jump(value))
            return value_claim(mark, value);
        values[first + i] = value;
    }
    context.at = &call->code.span;
    Arguments given = {.values = values, .count = first + count};
    return value_claim(mark, call_native(frame->machine, native, given, NULL));
}

/* A dtype's word counts only if the name is unbound, or means the builtin `f64` or `i64`. */
static bool ends_in_dtype(const CallCode *call, Value callee, Frame *frame) {
    if (callee.kind != KIND_BUILTIN || !callee.native->builtin->takes_dtype)
        return false;
    Value bound = peek_name(call->dtype_word, frame);
    Value builtin = table_get_c(frame->machine->builtins, dtype_name(call->dtype));
    return is_absent(bound) || (bound.kind == builtin.kind && bound.object == builtin.object);
}

static NO_INLINE Value call_gathering(const CallCode *call, Value callee, Value receiver,
                                      Frame *frame) {
    Mark mark = temporaries_mark();
    value_temporary(value_retain(callee));
    bool has_dtype = call->dtype_word && ends_in_dtype(call, callee, frame);
    Value *values = scratch(call->count + 1, sizeof *values);
    Entry *named = call->named_count ? scratch(call->named_count, sizeof *named) : NULL;
    Arguments given = {.values = values, .named = named};
    if (!is_absent(receiver))
        values[given.count++] = value_temporary(value_retain(receiver));
    for (size_t i = 0; i < call->count + call->named_count; i++) {
        if (has_dtype && i == call->count - 1)
            continue;
        Value value = value_temporary(fetch(call->arguments[i], frame));
        if (is_jump(value))
            return value_claim(mark, value);
        if (i < call->count)
            values[given.count++] = value;
        else
            named[given.named_count++] =
                (Entry){.key = call->names[i - call->count], .value = value};
    }
    Value result = invoke(callee, &given, has_dtype ? &call->dtype : NULL, frame, &call->code.span);
    temporaries_cut(mark);
    return result;
}

static NO_INLINE Value call_function(const CallCode *call, Value callee, Value receiver,
                                     Frame *frame) {
    if (callee.kind == KIND_CLOSURE && call->named_count == 0 &&
        callee.closure->function->arity == call->count + !is_absent(receiver))
        return call_closure(call, call->count, callee.closure, receiver, frame);
    if (callee.kind == KIND_BUILTIN && call->is_plain)
        return call_builtin(call, call->count, callee.native, receiver, frame);
    return call_gathering(call, callee, receiver, frame);
}

static NO_INLINE Value run_call(Code *code, Frame *frame) {
    CallCode *call = (CallCode *)code;
    Value callee = fetch(call->callee, frame);
    if (is_jump(callee))
        return callee;
    Mark mark = temporaries_mark();
    Value result = call_function(call, value_temporary(callee), ABSENT, frame);
    temporaries_cut(mark);
    return result;
}

/* As peek_at(), but it looks in the outer scopes too, where an aliased module finds the entry
 * file's functions. */
ALWAYS_INLINE Value peek_callee(const CallCode *call, const Frame *frame) {
    if (call->address.kind != IN_LINK)
        return peek_at(call->address, frame);
    const Variable *variable = variable_in_force(frame->view->links[call->address.index]);
    return LIKELY(variable) ? variable->value : ABSENT;
}

/* `Ok(x)` and its like. The name of a case lasts as long as the machine. */
static Value run_construction(Code *code, Frame *frame) {
    CallCode *call = (CallCode *)code;
    Value callee = peek_callee(call, frame);
    if (UNLIKELY(!is_constructor(callee)))
        return run_call(code, frame);
    Str *name = callee.native->captured.str;
    Conversion conversion = (Conversion)callee.native->builtin->variant;
    Value payload = fetch(call->arguments[0], frame);
    if (is_jump(payload))
        return payload;
    Mark mark = temporaries_mark();
    payload = value_temporary(convert(conversion, payload, &code->span));
    return value_claim(mark, case_value(name, payload));
}

/* A plain call of a name, with `count` arguments. There is one function for a closure and one for a
 * builtin, and the node switches to `other` when the kind of its callee changes. */
ALWAYS_INLINE Value run_closure_call(Code *code, Frame *frame, size_t count, RunFn *other) {
    CallCode *call = (CallCode *)code;
    Value callee = peek_callee(call, frame);
    if (LIKELY(callee.kind == KIND_CLOSURE && callee.closure->function->arity == count))
        return call_closure(call, count, callee.closure, ABSENT, frame);
    if (callee.kind == KIND_BUILTIN)
        code->run = count == 1 && is_constructor(callee) ? run_construction : other;
    return run_call(code, frame);
}

ALWAYS_INLINE Value run_builtin_call(Code *code, Frame *frame, size_t count, RunFn *other) {
    CallCode *call = (CallCode *)code;
    Value callee = peek_callee(call, frame);
    if (LIKELY(callee.kind == KIND_BUILTIN))
        return call_builtin(call, count, callee.native, ABSENT, frame);
    code->run = other;
    return run_call(code, frame);
}

#define DEFINE_CALLS(count)                                                                        \
    static RunFn run_builtin_call_##count;                                                         \
    static Value run_closure_call_##count(Code *code, Frame *frame) {                              \
        return run_closure_call(code, frame, count, run_builtin_call_##count);                     \
    }                                                                                              \
    static Value run_builtin_call_##count(Code *code, Frame *frame) {                              \
        return run_builtin_call(code, frame, count, run_closure_call_##count);                     \
    }

DEFINE_CALLS(0)
DEFINE_CALLS(1)
DEFINE_CALLS(2)
DEFINE_CALLS(3)
DEFINE_CALLS(4)

static RunFn *const plain_calls[] = {run_closure_call_0, run_closure_call_1, run_closure_call_2,
                                     run_closure_call_3, run_closure_call_4};

/* `len(x)` stands in the head of most loops, so the length of a list or a Str is read without a
 * call. */
static Value run_len(Code *code, Frame *frame) {
    const CallCode *call = (CallCode *)code;
    Value callee = peek_callee(call, frame);
    if (UNLIKELY(callee.kind != KIND_BUILTIN || callee.native != frame->machine->len))
        return run_call(code, frame);
    Value x = fetch(call->arguments[0], frame);
    if (x.kind == KIND_LIST)
        return release_then(x, number_value((double)(int64_t)x.list->count));
    if (x.kind == KIND_STR)
        return release_then(x, number_value((double)(int64_t)x.str->length));
    if (is_jump(x))
        return x;
    Mark mark = temporaries_mark();
    Arguments given = {.values = (Value[]){value_temporary(x)}, .count = 1};
    Value length = invoke(callee, &given, NULL, frame, &code->span);
    temporaries_cut(mark);
    return length;
}

/* `owner.name(arguments)`. The call's callee is the name as a function in scope. */
typedef struct {
    CallCode call;
    Code *owner;
    FieldCache field;
    bool is_cast; /* the name is `to` */
    bool names_dtype;
} DottedCall;

static Value cast(const DottedCall *dotted, Value value) {
    context.at = &dotted->call.code.span;
    if (!dotted->names_dtype)
        fail("`to` takes one dtype, written as a bare word: %s", dtype_names());
    Mark mark = temporaries_mark();
    if (value.kind == KIND_COMPLEX)
        return value_claim(mark, complex_stored_as(value, dotted->call.dtype));
    return value_claim(mark, array_value(tensor_store_as(value_array(value), dotted->call.dtype)));
}

static Value function_in_scope(const DottedCall *dotted, Value owner, Frame *frame) {
    Value function = peek_name(dotted->call.callee, frame);
    if (LIKELY(is_function(function)))
        return function;
    context.at = &dotted->call.code.span;
    if (owner.kind == KIND_RECORD)
        fail_missing_field(owner.table, dotted->field.link.name);
    fail("there is no function named %s to call on %s", str_c(dotted->field.link.name),
         value_description(owner));
}

/* The owner is borrowed. */
ALWAYS_INLINE Value call_member(DottedCall *dotted, Value owner, Frame *frame) {
    const Entry *field = owner.kind == KIND_RECORD ? find_field(owner.table, &dotted->field) : NULL;
    if (field)
        return call_function(&dotted->call, field->value, ABSENT, frame);
    if (dotted->is_cast && is_complex_or_real(owner))
        return cast(dotted, owner);
    if (UNLIKELY(owner.kind == KIND_BUILTIN) && builtin_qualifies_case(dotted->owner, frame))
        owner = ABSENT;
    Value callee = is_absent(owner) ? qualified_case(dotted->owner, frame, dotted->field.link,
                                                     &dotted->call.code.span)
                                    : function_in_scope(dotted, owner, frame);
    return call_function(&dotted->call, callee, owner, frame);
}

static NO_INLINE Value call_member_of_result(DottedCall *dotted, Frame *frame) {
    Value owner = run(dotted->owner, frame);
    if (is_jump(owner))
        return owner;
    Mark mark = temporaries_mark();
    Value result = call_member(dotted, value_temporary(owner), frame);
    temporaries_cut(mark);
    return result;
}

static Value run_dotted_call(Code *code, Frame *frame) {
    DottedCall *dotted = (DottedCall *)code;
    Value owner = peek_at(dotted->call.address, frame);
    return is_absent(owner) ? call_member_of_result(dotted, frame)
                            : call_member(dotted, owner, frame);
}

/* The calls that a `for` inlines */

/* `name(...)`, or `name.member(...)` as in `core.range(n)`. */
static bool is_general_call_of_name(const Code *code) {
    const CallCode *call = (const CallCode *)code;
    return code->run == run_dotted_call ? call->address.kind != IN_CODE
                                        : code->run == run_call && call->is_by_name;
}

static void make_general(Code *code) {
    for (size_t i = 0; i < COUNT_OF(plain_calls); i++)
        if (code->run == plain_calls[i])
            code->run = run_call;
}

bool keep_call_general(Code *code) {
    make_general(code);
    if (is_general_call_of_name(code) && ((CallCode *)code)->count > 0)
        make_general(((CallCode *)code)->arguments[0]);
    return is_general_call_of_name(code);
}

/* The function that such a call names, borrowed. ABSENT if the member is not a record's field. */
static Value peek_called(Code *code, Frame *frame) {
    if (code->run == run_call)
        return peek_name(((CallCode *)code)->callee, frame);
    DottedCall *dotted = (DottedCall *)code;
    Value owner = peek_name(dotted->owner, frame);
    const Entry *field = owner.kind == KIND_RECORD ? find_field(owner.table, &dotted->field) : NULL;
    return field ? field->value : ABSENT;
}

static bool is_call_of(const Native *native, Code *code, Frame *frame) {
    Value callee = is_general_call_of_name(code) ? peek_called(code, frame) : ABSENT;
    return callee.kind == KIND_BUILTIN && callee.native == native;
}

size_t range_arguments(Code *code, Frame *frame, Code *const **arguments) {
    const CallCode *call = (CallCode *)code;
    if (!is_call_of(frame->machine->range, code, frame) || call->named_count || call->count > 3)
        return 0;
    *arguments = call->arguments;
    return call->count;
}

Code *progress_arguments(Code *code, Frame *frame, Code **label) {
    const CallCode *call = (CallCode *)code;
    if (!is_call_of(frame->machine->progress, code, frame) || call->count == 0 ||
        call->count + call->named_count > 2 ||
        (call->named_count && !chars_are(str_chars(call->names[0]), "label")))
        return NULL;
    if (call->count + call->named_count == 2)
        *label = call->arguments[1];
    return call->arguments[0];
}

/* Compiling */

static void compile_arguments(Compiler *compiler, const Node *node, CallCode *call) {
    size_t total = node_count(node->postfix.items);
    size_t rebinders = compiler->rebinders;
    const Node *last = NULL;
    call->arguments = compiler_alloc(compiler, total, sizeof(Code *));
    for (const Node *item = node->postfix.items; item; item = item->next) {
        if (item->kind != NODE_PAIR) {
            call->arguments[call->count++] = compile(compiler, last = item);
            continue;
        }
        if (!call->names)
            call->names = compiler_alloc(compiler, total - call->count, sizeof(Str *));
        call->names[call->named_count] = compiler_intern(compiler, item->name);
        call->arguments[call->count + call->named_count++] = compile(compiler, item->pair.value);
    }
    bool names_dtype =
        last && last->kind == NODE_NAME &&
        dtype_from_name(last->name->text.bytes, last->name->text.length, &call->dtype);
    call->is_plain = !names_dtype && !call->named_count && call->count < FEW_ARGUMENTS;
    call->keeps_slots = compiler->rebinders == rebinders;
    if (names_dtype)
        call->dtype_word = compile_name(compiler, last, last->name, NULL);
}

static Code *compile_dotted_call(Compiler *compiler, const Node *node) {
    const Node *member = node->postfix.subject;
    DottedCall *dotted = code_new(compiler, node, run_dotted_call, sizeof *dotted);
    dotted->owner = compile_owner(compiler, member);
    dotted->call.address = address_of(dotted->owner);
    dotted->field.link = resolve_link(compiler, member->name);
    dotted->call.callee = compile_name(compiler, member, member->name, NULL);
    dotted->is_cast = name_is(member->name, "to");
    compile_arguments(compiler, node, &dotted->call);
    dotted->names_dtype = dotted->call.dtype_word && node_count(node->postfix.items) == 1;
    return &dotted->call.code;
}

static Code *compile_undotted_call(Compiler *compiler, const Node *node) {
    const Node *callee = node->postfix.subject;
    CallCode *call = code_new(compiler, node, run_call, sizeof *call);
    call->is_by_name = callee->kind == NODE_NAME;
    call->callee = call->is_by_name ? compile_name(compiler, callee, callee->name, NULL)
                                    : compile(compiler, callee);
    call->address = address_of(call->callee);
    compile_arguments(compiler, node, call);
    if (call->is_by_name && call->is_plain && call->count < COUNT_OF(plain_calls)) {
        bool is_len = name_is(callee->name, "len") && call->count == 1;
        call->code.run = is_len ? run_len : plain_calls[call->count];
    }
    return &call->code;
}

typedef struct {
    Code code;
    Code *call;
} GuardedCall;

static Value run_guarded_call(Code *code, Frame *frame) {
    return run_guarded(((GuardedCall *)code)->call, frame);
}

Code *compile_call(Compiler *compiler, const Node *node) {
    const Node *callee = node->postfix.subject;
    Code *call = callee->kind == NODE_FIELD ? compile_dotted_call(compiler, node)
                                            : compile_undotted_call(compiler, node);
    if (!nan_trap_state()->is_set || !name_is(callee->name, "where"))
        return call;
    GuardedCall *guarded = code_new(compiler, node, run_guarded_call, sizeof *guarded);
    guarded->call = call;
    return &guarded->code;
}
