/* code.h: a program in the form that runs: a tree in which each node carries its function.
 *
 * Running a node gives a value that the caller owns, so an intermediate result dies
 * the moment it has been used, and scalars never touch the stack of temporaries. A
 * node that calls into the layers below marks that stack and claims its result. If
 * it can fail, it first sets context.at.
 *
 * A failure releases the temporaries and the slots of each frame, and nothing else. So
 * before a node does anything that can fail, it puts what it owns in one of those.
 *
 * `return`, `break` and `continue` are results too, of KIND_JUMP. Every node hands
 * such an operand straight up, until a call or a loop takes it. */
#ifndef TWILL_VM_CODE_H
#define TWILL_VM_CODE_H

#include "base/interrupt.h"
#include "vm/closure.h"
#include "vm/machine.h"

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

/* Code that gives one value, which the module or the machine keeps alive. */
typedef struct {
    Code code;
    Value value;
} Constant;

RunFn run_constant;

typedef enum {
    FRAME_FILLING, /* a call whose arguments are being evaluated into its slots */
    FRAME_CALL,
    FRAME_FILE,
} FrameKind;

/* One call, or one run of a top level. It lies on the C stack. */
struct Frame {
    Machine *machine;
    Frame *outer; /* the machine's innermost before this one */
    FrameKind kind;
    uint32_t slots_in_use; /* each of these is ABSENT or owns its value */
    size_t depth;
    Closure *closure;   /* owned; NULL at a top level */
    const char *callee; /* the builtin that is running, or the function whose call is at fault */

    /* These are not set while it is filling. */
    const Span *site; /* of the call or the import */
    ScopeView *view;
    Upvalue *open;
    const char *file; /* at a top level */
    Value result;     /* of the `return` that is on its way out */

    Value slots[]; /* ABSENT while their scope has not bound them */
};

/* Takes the machine's innermost frame away, in whatever state, and releases all that it holds. */
void frame_end(Frame *frame);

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

/* The value, borrowed, of a name that has been found in the innermost Scope; or ABSENT. */
ALWAYS_INLINE Value linked_value(int32_t link, const Frame *frame) {
    const Variable *variable = frame->view->links[link];
    return LIKELY(variable) ? variable->value : ABSENT;
}

/* Where to look first for what some code would give. A node keeps this beside such an operand, so
 * that it need not wait for the operand's own node to be loaded. */
typedef struct {
    enum { IN_CODE, IN_SLOT, IN_LINK, IN_UPVALUE } kind;
    int32_t index;
} Address;

/* The value there, borrowed, or ABSENT if the code must be run. It lasts until something assigns
 * to the name, which any call may do. */
ALWAYS_INLINE Value glance_at(Address address, const Frame *frame) {
    if (address.kind == IN_SLOT)
        return frame->slots[address.index];
    if (address.kind == IN_LINK)
        return linked_value(address.index, frame);
    return address.kind == IN_UPVALUE ? *frame->closure->upvalues[address.index]->place : ABSENT;
}

/* The same from the code itself, which may be a constant too. */
ALWAYS_INLINE Value glance(const Code *code, const Frame *frame) {
    if (code->run == run_constant)
        return ((const Constant *)code)->value;
    if (code->slot != NO_SLOT)
        return frame->slots[code->slot];
    return code->link != NO_SLOT ? linked_value(code->link, frame) : ABSENT;
}

/* The same as run(), for a caller that owns `held` meanwhile. */
ALWAYS_INLINE Value run_holding(Value held, Code *code, Frame *frame) {
    if (!is_object(held))
        return fetch(code, frame);
    Value value = glance(code, frame);
    if (!is_absent(value))
        return value_retain(value);
    Mark mark = temporaries_mark();
    temporary(held.object);
    value = run(code, frame);
    value_claim(mark, held);
    return value;
}

/* Lets go of what a node holds, on its way out with `result`. */
ALWAYS_INLINE Value release_then(Value held, Value result) {
    value_release(held);
    return result;
}

/* What a condition makes of a value that is not a jump. Takes over the caller's reference. */
bool consume_truth_slowly(Value value);

ALWAYS_INLINE bool consume_truth(Value value) {
    return LIKELY(value.kind == KIND_BOOL) ? value.i64 != 0 : consume_truth_slowly(value);
}

/* Regions */

void frame_push_scope(Frame *frame);
void frame_pop_scope(Frame *frame);

ALWAYS_INLINE void region_enter(const Region *region, Frame *frame) {
    if (UNLIKELY(region->has_scope))
        frame_push_scope(frame);
}

ALWAYS_INLINE void region_leave(const Region *region, Frame *frame) {
    if (UNLIKELY(region->has_scope))
        frame_pop_scope(frame);
    if (region->count == 0)
        return;
    Value *slot = &frame->slots[region->first], *end = slot + region->count;
    if (UNLIKELY(region->captured))
        upvalues_close(&frame->open, slot);
    do {
        value_release(*slot);
        slot->kind = KIND_ABSENT;
    } while (++slot < end);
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

/* Such a function has no name of its own, and captures the case's. */
static inline bool is_constructor(Value value) {
    return value.kind == KIND_BUILTIN && !value.native->builtin->name;
}

#endif
