/* frame.h: the call stack. A frame holds the local variables of one call, or of one run of a top
 * level, in slots. It reaches all other variables through its view of a Scope.
 *
 * A failure releases the temporaries and the slots of each frame, and nothing else. */
#ifndef TWILL_VM_FRAME_H
#define TWILL_VM_FRAME_H

#include "vm/closure.h"
#include "vm/machine.h"

typedef struct Frame Frame;

typedef enum {
    FRAME_FILLING, /* a call whose arguments are being evaluated into its slots */
    FRAME_CALL,
    FRAME_FILE,
} FrameKind;

/* A frame lies on the C stack. */
struct Frame {
    Machine *machine;
    Frame *outer; /* the machine's innermost frame before this one */
    FrameKind kind;
    uint32_t slots_in_use; /* each slot below this is ABSENT or owns its value */
    size_t depth;
    Closure *closure;   /* owned; NULL at a top level */
    const char *callee; /* the builtin that is running, or the function whose call is at fault */

    /* These fields are not set in a FRAME_FILLING. */
    const Span *site; /* of the call or the import */
    ScopeView *view;
    Upvalue *open;
    const char *file; /* at a top level */
    Value result;     /* of the `return` that is on its way out */

    Value slots[]; /* ABSENT while their scope has not bound them */
};

/* Pops the machine's innermost frame, of any kind, and releases all that it holds. */
void frame_end(Frame *frame);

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

/* A name to look up in a ScopeView. */
typedef struct {
    Str *name;
    uint32_t index; /* of the Name, in the view's cache */
} Link;

Variable *frame_link_variable(const Frame *frame, Link link);

/* The variable of the frame's innermost Scope, bound or not. */
static inline Variable *frame_variable(const Frame *frame, Link link) {
    Variable *variable = frame->view->links[link.index];
    return LIKELY(variable) ? variable : frame_link_variable(frame, link);
}

enum { NO_SLOT = -1 };

/* Where a binding in the current scope is stored: in a slot, or else through a link. */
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

#endif
