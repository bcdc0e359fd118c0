/* reflect.h: what must be known of a function, to rebuild its closures in another machine. */
#ifndef TWILL_VM_EVAL_REFLECT_H
#define TWILL_VM_EVAL_REFLECT_H

#include "vm/frame.h"

/* Where the function starts in its module's text. That names it in any machine. */
static inline uint32_t function_offset(const Function *function) {
    return function->node->extent.begin;
}

/* The function that starts there. This compiles as much of the module as it takes. */
Function *function_at(Module *module, uint32_t offset);

/* The names that the function, or one inside it, may look up in a Scope: its free variables, apart
 * from its upvalues. They are an array with no repeats, which ends with one that has no name. */
const Mention *function_free_names(Function *function, Module *module);

#endif
