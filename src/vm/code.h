/* code.h: what a call runs: a tree in which each node carries its C function. This is closure
 * compilation. vm/eval/ makes the nodes, and the rest of vm/ reaches them only through run().
 *
 * Running a node gives a value that the caller owns, so an intermediate result dies
 * the moment it has been used, and scalars never touch the stack of temporaries. A
 * node that calls into the layers below marks that stack and claims its result. If
 * the node can fail, it first sets context.at, and puts each object that it owns in a
 * slot or among the temporaries.
 *
 * `return`, `break` and `continue` are results too, of KIND_JUMP. Every node hands
 * such an operand straight up, until a call or a loop takes it. */
#ifndef TWILL_VM_CODE_H
#define TWILL_VM_CODE_H

#include "vm/frame.h"

typedef struct Code Code;
typedef Value RunFn(Code *code, Frame *frame);

/* The first member of every node. */
struct Code {
    RunFn *run;

    /* If the node only reads a name, its parent can often read the variable in place. */
    int32_t slot; /* of a local variable, or NO_SLOT */
    int32_t link; /* of a variable in a Scope, or NO_SLOT */

    Span span;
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

#endif
