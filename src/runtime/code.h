/* code.h: a program in the form that runs: a tree in which each node carries its function.
 *
 * Running a node gives a value that the caller owns, so an intermediate result dies
 * the moment it has been used, and scalars never touch the stack of temporaries. A
 * node that calls into the layers below marks that stack and claims its result. If
 * it can fail, it first sets context.at. A failure ends the program, so the operands
 * that are then in flight are not released.
 *
 * `return`, `break` and `continue` are results too, of KIND_JUMP. Every node hands
 * such an operand straight up, until a call or a loop takes it. */
#ifndef TWILL_CODE_H
#define TWILL_CODE_H

#include "runtime/closure.h"
#include "runtime/machine.h"

typedef struct Code Code;
typedef struct Frame Frame;
typedef Value RunFn(Code *code, Frame *frame);

enum { NO_SLOT = -1 };

/* The first member of every node. */
struct Code {
    RunFn *run;

    /* If all it does is read a name, its parent can often do that without a call. */
    int32_t slot; /* of a local variable, or NO_SLOT */
    int32_t link; /* of a variable in a Scope, or NO_SLOT */

    Span span;
};

/* One call, or one run of a top level. It lies on the C stack. */
struct Frame {
    Machine *machine;
    Frame *caller;
    const Span *site; /* of the call or the import */
    Closure *closure; /* NULL at a top level */
    ScopeView *view;
    Upvalue *open;
    const char *callee; /* the builtin that is running, or the function whose call is at fault */
    size_t depth;
    const char *file; /* at a top level */
    Value result;     /* of the `return` that is on its way out */
    Value slots[];    /* ABSENT while their scope has not bound them */
};

typedef enum { JUMP_RETURN, JUMP_BREAK, JUMP_CONTINUE } Jump;

static inline Value jump_value(Jump jump) {
    return (Value){.kind = KIND_JUMP, .i64 = jump};
}

ALWAYS_INLINE bool is_jump(Value value) {
    return UNLIKELY(value.kind == KIND_JUMP);
}

ALWAYS_INLINE Value run(Code *code, Frame *frame) {
    return code->run(code, frame);
}

/* The same as run(), for an operand that is often a local variable. */
ALWAYS_INLINE Value fetch(Code *code, Frame *frame) {
    return code->slot != NO_SLOT ? value_retain(frame->slots[code->slot]) : run(code, frame);
}

/* The value, borrowed, if the code is a name already found in the innermost Scope; or ABSENT. */
ALWAYS_INLINE Value linked_value(const Code *code, const Frame *frame) {
    const Variable *variable = code->link != NO_SLOT ? frame->view->links[code->link] : NULL;
    return LIKELY(variable) ? variable->value : ABSENT;
}

/* The same as fetch(), for an operand that is often a name from a top level, as a callee is. */
ALWAYS_INLINE Value fetch_name(Code *code, Frame *frame) {
    Value value = linked_value(code, frame);
    return LIKELY(!is_absent(value)) ? value_retain(value) : fetch(code, frame);
}

/* Lets go of what a node holds, on its way out with `result`. */
ALWAYS_INLINE Value release_then(Value held, Value result) {
    value_release(held);
    return result;
}

/* Takes over the caller's reference. */
ALWAYS_INLINE bool consume_truth(Value value) {
    if (LIKELY(value.kind == KIND_BOOL))
        return value.i64;
    bool truth = value_is_true(value);
    value_release(value);
    return truth;
}

/* Regions */

void frame_push_scope(Frame *frame);
void frame_pop_scope(Frame *frame);

ALWAYS_INLINE void region_enter(const Region *region, Frame *frame) {
    if (UNLIKELY(region->has_scope))
        frame_push_scope(frame);
}

ALWAYS_INLINE void region_leave(const Region *region, Frame *frame) {
    Value *slot = &frame->slots[region->first];
    if (UNLIKELY(region->has_scope))
        frame_pop_scope(frame);
    if (UNLIKELY(region->captured))
        upvalues_close(&frame->open, slot);
    for (const Value *end = slot + region->count; slot < end; slot++) {
        value_release(*slot);
        slot->kind = KIND_ABSENT;
    }
}

/* Names */

/* A name in the scopes of a view. */
typedef struct {
    Str *name;
    uint32_t index; /* of its Name */
} Link;

/* The variable of the frame's innermost Scope, bound or not. */
Variable *frame_variable(const Frame *frame, Link link);

/* A name of the current scope: a slot, or else a link. */
typedef struct {
    int32_t slot;
    Link link;
} Binding;

void bind_variable(const Frame *frame, Link link, Value value);

/* Takes over the caller's reference. */
ALWAYS_INLINE void bind(Frame *frame, const Binding *binding, Value value) {
    if (LIKELY(binding->slot != NO_SLOT))
        value_replace(&frame->slots[binding->slot], value);
    else
        bind_variable(frame, binding->link, value);
}

/* What code made by compile_name() would give now, borrowed; ABSENT if the name is unbound. */
Value peek_name(Code *name, Frame *frame);

/* Files and cases */

/* Hoists and runs a top level in the scope, and gives its last value. `site` is the import's. */
Value run_module(Module *module, Scope *scope, const Span *site, bool *returned);

/* The function that makes a case of this name, as a temporary. */
Value case_constructor(Str *name, Conversion conversion);

#endif
