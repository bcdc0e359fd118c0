/* constructor.h: the functions that make the cases of an enum, such as `Ok`. */
#ifndef TWILL_VM_CONSTRUCTOR_H
#define TWILL_VM_CONSTRUCTOR_H

#include "vm/builtin.h"
#include "vm/convert.h"

/* The function that makes a case of this name, as a temporary. */
Value case_constructor(Str *name, Conversion conversion);

/* A constructor is a builtin without a name. It captures the case's name. */
static inline bool is_constructor(Value value) {
    return value.kind == KIND_BUILTIN && !value.native->builtin->name;
}

#endif
