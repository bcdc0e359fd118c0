/* closure.h: a twill function as a value: its code, and the variables that it can see.
 *
 * A local variable stays in its frame's slot, captured or not. A closure reaches it
 * through an Upvalue, which points at the slot until the variable's scope ends and
 * from then on holds the value itself. Closures that capture one variable share one
 * Upvalue. Scopes that are not in slots (scope.h) are reached through a ScopeView. */
#ifndef TWILL_VM_CLOSURE_H
#define TWILL_VM_CLOSURE_H

#include "vm/module.h"
#include "vm/scope.h"
#include "vm/signature.h"

/* What stands between a view and its scope's variables, while code is recorded (record/mirror.h).
 */
typedef struct ScopeMirror {
    Object object;
    Variable *(*variable)(struct ScopeMirror *mirror, Scope *scope, Str *name);
} ScopeMirror;

/* One module's cache of lookups in a scope: the Variable for each Name, or NULL until first
 * used. */
typedef struct ScopeView {
    Container container;
    Scope *scope;
    Module *module;
    struct ScopeView *outer; /* the frame's view once this scope ends */
    ScopeMirror *mirror;     /* or NULL */
    size_t link_count;       /* a recording may keep the view for longer than the module lasts */
    Variable *links[];
} ScopeView;

/* The caller owns the one reference. `outer` may be NULL. */
ScopeView *scope_view_new(Module *module, Scope *scope, ScopeView *outer);

typedef struct Upvalue {
    Container container;
    Value *place;         /* a slot, or `closed` */
    Value closed;         /* ABSENT while it is open */
    struct Upvalue *next; /* the frame's open upvalues, from the highest slot down */
} Upvalue;

/* The upvalue for this slot, added to the list if it is new. The list holds a reference. */
Upvalue *upvalue_open(Upvalue **open, Value *slot);

/* One that is in no frame's list, and which the caller owns: on this place, or if that is NULL,
 * closed and ABSENT. */
Upvalue *upvalue_detached(Value *place);

/* Closes the upvalues of this slot and of all higher slots. */
void upvalues_close(Upvalue **open, const Value *lowest);

/* One lexical scope of a function: the slots that it declares. */
typedef struct {
    uint32_t first, count;
    bool captured;  /* some closure has an upvalue on one of the slots */
    bool has_scope; /* its names are in a Scope instead, because an import may add to them */
} Region;

typedef struct {
    bool is_slot; /* a slot of the frame that makes the closure, or else an upvalue of that frame */
    uint32_t index;
} Capture;

enum { NO_ARITY = INT32_MAX };

/* What is known of code that may be recorded (record/hot.h). It starts as zeros. */
typedef struct {
    struct HotState *state; /* the machine owns it */
    uint8_t poor_runs;
    bool is_cold;
} HotSpot;

typedef struct Function {
    struct Code *body; /* NULL until its first call, if it has nothing to capture */
    const Signature *signature;
    uint32_t slot_count; /* the parameters come first */
    Region region;
    uint32_t arity; /* the number of parameters once there is a body, and till then NO_ARITY */
    bool converts_params;
    Conversion result;
    uint32_t capture_count;
    Capture *captures;
    const char *name;
    const Node *node;
    HotSpot transformed; /* for calls of grad(f) and its like */
    void (*compile)(struct Function *function, Module *module); /* makes the body, if it has none */

    /* For eval/reflect.h: its run of the module's mentions, and the module's list of functions. */
    const Mention *last_mention, *mention_before;
    const Mention *free_names; /* NULL until they are asked for */
    struct Function *older;
    bool has_import; /* in its body, or in a function inside it */
} Function;

struct Closure {
    Container container;
    Function *function;
    ScopeView *view;
    Upvalue *upvalues[];
};

/* A temporary, in which the caller puts a reference to each upvalue. */
Closure *closure_new(Function *function, ScopeView *view);

#endif
