/* operand.h: how a node gets the values of its operands. A variable or a constant can often be
 * read in place, which saves the indirect call of the operand's own node. */
#ifndef TWILL_VM_EVAL_OPERAND_H
#define TWILL_VM_EVAL_OPERAND_H

#include "base/interrupt.h"
#include "vm/code.h"

/* Code that gives one value, which the module or the machine keeps alive. */
typedef struct {
    Code code;
    Value value;
} Constant;

RunFn run_constant;

/* The same as run(), for an operand that is often a local variable. */
ALWAYS_INLINE Value fetch(Code *code, Frame *frame) {
    return code->slot != NO_SLOT ? value_retain(frame->slots[code->slot]) : run(code, frame);
}

/* The value, borrowed, of a name that has been found in the innermost Scope; or ABSENT. */
ALWAYS_INLINE Value linked_value(int32_t link, const Frame *frame) {
    const Variable *variable = frame->view->links[link];
    return LIKELY(variable) ? variable->value : ABSENT;
}

/* Where the variable that an operand reads is stored. The parent node keeps a copy, which saves the
 * dependent load of the operand's own node. */
typedef struct {
    enum { IN_CODE, IN_SLOT, IN_LINK, IN_UPVALUE } kind;
    int32_t index;
} Address;

/* The value at the address, borrowed, or ABSENT if the code must be run. It lasts until something
 * assigns to the name, which any call may do. */
ALWAYS_INLINE Value peek_at(Address address, const Frame *frame) {
    if (address.kind == IN_SLOT)
        return frame->slots[address.index];
    if (address.kind == IN_LINK)
        return linked_value(address.index, frame);
    return address.kind == IN_UPVALUE ? *frame->closure->upvalues[address.index]->place : ABSENT;
}

/* As peek_at(), but from the operand's node, which may also be a constant. */
ALWAYS_INLINE Value peek_operand(const Code *code, const Frame *frame) {
    if (code->run == run_constant)
        return ((const Constant *)code)->value;
    if (code->slot != NO_SLOT)
        return frame->slots[code->slot];
    return code->link != NO_SLOT ? linked_value(code->link, frame) : ABSENT;
}

/* As run(), for a caller that owns `held`. A failure in the code releases `held`. */
ALWAYS_INLINE Value run_holding(Value held, Code *code, Frame *frame) {
    if (!is_object(held))
        return fetch(code, frame);
    Value value = peek_operand(code, frame);
    if (!is_absent(value))
        return value_retain(value);
    Mark mark = temporaries_mark();
    temporary(held.object);
    value = run(code, frame);
    value_claim(mark, held);
    return value;
}

/* Releases `held` and gives `result`. */
ALWAYS_INLINE Value release_then(Value held, Value result) {
    value_release(held);
    return result;
}

/* The truth of a value that some code gave, and that is not a jump. Takes over the caller's
 * reference. */
bool consume_truth_slowly(Value value, const Code *from);

ALWAYS_INLINE bool consume_truth(Value value, const Code *from) {
    return LIKELY(value.kind == KIND_BOOL) ? value.i64 != 0 : consume_truth_slowly(value, from);
}

#endif
