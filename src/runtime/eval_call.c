/* Calls. When a closure gets one argument for each parameter, they are evaluated straight into
 * its frame. Every other call gathers them and goes through invoke(). */
#include "runtime/compiler.h"
#include "runtime/invoke.h"
#include "tensor/elementwise.h"

enum { FEW_SLOTS = 8 };

typedef struct {
    Code code;
    Code *callee;
    Code **arguments; /* those by position, and then the named ones */
    size_t count, named_count;
    Str **names;
    Code *dtype_word; /* the last argument by position, if it is a dtype's name */
    DType dtype;
} Call;

ALWAYS_INLINE void release_values(const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        value_release(values[i]);
}

/* Gives a jump, with nothing left in `values`, if an argument does; otherwise unit. */
ALWAYS_INLINE Value evaluate_into(Value *values, Code *const *codes, size_t count, Frame *frame) {
    for (size_t i = 0; i < count; i++) {
        Value value = fetch(codes[i], frame);
        if (is_jump(value)) {
            release_values(values, i);
            return value;
        }
        values[i] = value;
    }
    return UNIT;
}

/* `receiver`, in the functions below, is ABSENT or a borrowed first argument. */

ALWAYS_INLINE Value call_in_frame(const Call *call, Closure *closure, Value receiver, Frame *frame,
                                  Frame *caller) {
    Value jump =
        evaluate_into(frame->slots + !is_absent(receiver), call->arguments, call->count, caller);
    if (is_jump(jump))
        return jump;
    if (!is_absent(receiver))
        frame->slots[0] = value_retain(receiver);
    return run_in_frame(closure, frame, caller, &call->code.span);
}

static NO_INLINE Value call_large_closure(const Call *call, Closure *closure, Value receiver,
                                          Frame *caller) {
    size_t size = frame_size(closure->function->slot_count, caller, &call->code.span);
    return call_in_frame(call, closure, receiver, alloca(size), caller);
}

/* A frame of a fixed size spares the stack pointer from waiting for the callee to be loaded. */
ALWAYS_INLINE Value call_closure(const Call *call, Closure *closure, Value receiver,
                                 Frame *caller) {
    if (UNLIKELY(closure->function->slot_count > FEW_SLOTS))
        return call_large_closure(call, closure, receiver, caller);
    union {
        Frame frame;
        char room[sizeof(Frame) + FEW_SLOTS * sizeof(Value)];
    } small;
    check_room_for_frame(sizeof small, caller, &call->code.span);
    return call_in_frame(call, closure, receiver, &small.frame, caller);
}

/* The builtin f64 does not stop its name from being a dtype. */
static bool ends_in_dtype(const Call *call, Value callee, Frame *frame) {
    if (callee.kind != KIND_BUILTIN || !callee.native->builtin->takes_dtype)
        return false;
    Value bound = peek_name(call->dtype_word, frame);
    return is_absent(bound) ||
           (call->dtype == F64 && bound.kind == KIND_BUILTIN &&
            bound.native == table_get_c(frame->machine->builtins, "f64").native);
}

static NO_INLINE Value invoke_with_names(const Call *call, Value callee, Arguments given,
                                         const DType *dtype, Frame *frame) {
    Mark mark = temporaries_mark();
    Entry *named = scratch(call->named_count, sizeof *named);
    for (size_t i = 0; i < call->named_count; i++) {
        Value value = run(call->arguments[call->count + i], frame);
        if (is_jump(value))
            return value_claim(mark, value);
        named[i] = (Entry){call->names[i], value_temporary(value)};
    }
    given.named = named;
    given.named_count = call->named_count;
    Value result = invoke(callee, &given, dtype, frame, &call->code.span);
    temporaries_cut(mark);
    return result;
}

static NO_INLINE Value call_gathering(const Call *call, Value callee, Value receiver,
                                      Frame *frame) {
    bool has_dtype = call->dtype_word && ends_in_dtype(call, callee, frame);
    size_t count = call->count - has_dtype;
    Value few[FEW_SLOTS], *values = few;
    if (UNLIKELY(count >= FEW_SLOTS)) {
        size_t size = (1 + count) * sizeof(Value);
        check_room_for_frame(size, frame, &call->code.span);
        values = alloca(size);
    }
    values[0] = receiver;
    Value result = evaluate_into(values + 1, call->arguments, count, frame);
    if (is_jump(result))
        return result;

    Arguments given = {values + is_absent(receiver), count + !is_absent(receiver), NULL, 0};
    const DType *dtype = has_dtype ? &call->dtype : NULL;
    context.at = &call->code.span;
    if (LIKELY(callee.kind == KIND_BUILTIN && call->named_count == 0))
        result = invoke_builtin(callee.native, &given, dtype, frame);
    else
        result = invoke_with_names(call, callee, given, dtype, frame);
    release_values(values + 1, count);
    return result;
}

/* Takes over the reference to the callee. */
ALWAYS_INLINE Value call_function(const Call *call, Value callee, Value receiver, Frame *frame) {
    if (callee.kind == KIND_CLOSURE) {
        const Function *function = callee.closure->function;
        if (LIKELY(function->body && call->named_count == 0 &&
                   function->signature->count == call->count + !is_absent(receiver)))
            return release_then(callee, call_closure(call, callee.closure, receiver, frame));
    }
    return release_then(callee, call_gathering(call, callee, receiver, frame));
}

static Value run_call(Code *code, Frame *frame) {
    Call *call = (Call *)code;
    Value callee = fetch_name(call->callee, frame);
    return is_jump(callee) ? callee : call_function(call, callee, ABSENT, frame);
}

/* `len(x)` stands in the head of most loops, so a list or a Str is measured on the spot. */
static Value run_len(Code *code, Frame *frame) {
    const Call *call = (Call *)code;
    Value callee = linked_value(call->callee, frame);
    if (UNLIKELY(callee.kind != KIND_BUILTIN || callee.native != frame->machine->len))
        return run_call(code, frame);
    Value x = fetch(call->arguments[0], frame);
    if (x.kind == KIND_LIST)
        return release_then(x, number_value((double)x.list->count));
    if (x.kind == KIND_STR)
        return release_then(x, number_value((double)x.str->length));
    if (is_jump(x))
        return x;
    Arguments given = {(Value[]){x}, 1, NULL, 0};
    return release_then(x, invoke(callee, &given, NULL, frame, &code->span));
}

size_t range_arguments(Code *code, Frame *frame, Code *const **arguments) {
    const Call *call = (Call *)code;
    if (code->run != run_call || call->named_count || call->count > 3)
        return 0;
    Value callee = peek_name(call->callee, frame);
    *arguments = call->arguments;
    return callee.kind == KIND_BUILTIN && callee.native == frame->machine->range ? call->count : 0;
}

Code *progress_arguments(Code *code, Frame *frame, Code **label) {
    const Call *call = (Call *)code;
    if (code->run != run_call || call->count == 0 || call->count + call->named_count > 2)
        return NULL;
    Value callee = peek_name(call->callee, frame);
    if (callee.kind != KIND_BUILTIN || callee.native != frame->machine->progress ||
        (call->named_count && !chars_are(str_chars(call->names[0]), "label")))
        return NULL;
    if (call->count + call->named_count == 2)
        *label = call->arguments[1];
    return call->arguments[0];
}

/* `owner.name(arguments)`. The call's callee is the name as a function in scope. */
typedef struct {
    Call call;
    Code *owner;
    FieldCache field;
    bool is_cast; /* the name is `to` */
    bool names_dtype;
} DottedCall;

static Value cast(const DottedCall *dotted, Value value) {
    context.at = &dotted->call.code.span;
    if (!dotted->names_dtype)
        fail("`to` takes one dtype, written as a bare word: bool, i8, i32, f16, bf16, f32 or f64");
    Mark mark = temporaries_mark();
    return value_claim(mark, array_value(tensor_cast(value_array(value), dotted->call.dtype)));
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

static Value run_dotted_call(Code *code, Frame *frame) {
    DottedCall *dotted = (DottedCall *)code;
    Value owner = fetch_name(dotted->owner, frame);
    if (is_jump(owner))
        return owner;
    if (dotted->is_cast && value_is_numeric(owner))
        return release_then(owner, cast(dotted, owner));

    const Entry *field = owner.kind == KIND_RECORD ? find_field(owner.table, &dotted->field) : NULL;
    Value callee = field              ? field->value
                   : is_absent(owner) ? qualified_case(frame, dotted->field.link)
                                      : function_in_scope(dotted, owner, frame);
    Value receiver = field ? ABSENT : owner;
    return release_then(owner, call_function(&dotted->call, value_retain(callee), receiver, frame));
}

/* Returns the last argument by position if it names a dtype, and otherwise NULL. */
static const Node *compile_arguments(Compiler *compiler, const Node *node, Call *call) {
    size_t total = node_count(node->postfix.items);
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
    return names_dtype ? last : NULL;
}

static Code *compile_dotted_call(Compiler *compiler, const Node *node) {
    const Node *member = node->postfix.subject;
    DottedCall *dotted = code_new(compiler, node, run_dotted_call, sizeof *dotted);
    dotted->owner = compile_owner(compiler, member);
    dotted->field.link = resolve_link(compiler, member->name);
    dotted->call.callee = compile_name(compiler, member, member->name, NULL);
    dotted->is_cast = name_is(member->name, "to");
    dotted->names_dtype =
        compile_arguments(compiler, node, &dotted->call) && node_count(node->postfix.items) == 1;
    return &dotted->call.code;
}

Code *compile_call(Compiler *compiler, const Node *node) {
    const Node *callee = node->postfix.subject;
    if (callee->kind == NODE_FIELD)
        return compile_dotted_call(compiler, node);
    Call *call = code_new(compiler, node, run_call, sizeof *call);
    call->callee = callee->kind == NODE_NAME ? compile_name(compiler, callee, callee->name, NULL)
                                             : compile(compiler, callee);
    const Node *word = compile_arguments(compiler, node, call);
    if (word)
        call->dtype_word = compile_name(compiler, word, word->name, NULL);
    if (callee->kind == NODE_NAME && name_is(callee->name, "len") && call->count == 1 &&
        !call->named_count)
        call->code.run = run_len;
    return &call->code;
}
