/* signature.h: the parameters of a function, and how a call's arguments are matched to them.
 *
 * Builtins and twill functions share this, so that named arguments and their errors
 * are the same for both. */
#ifndef TWILL_VM_SIGNATURE_H
#define TWILL_VM_SIGNATURE_H

#include "value/table.h"
#include "vm/convert.h"

/* A set of kinds, with a bit for each, and two more for tensors that can act as a number or a
 * sequence. */
typedef uint32_t KindSet;
enum { SINGLE_TENSORS = 1 << 30, SEQUENCE_TENSORS = 1 << 29 };

enum { MAX_BUILTIN_PARAMS = 16 };

typedef struct {
    Chars name;
    bool optional;
    Conversion conversion; /* for a twill function */

    /* For a builtin */
    uint8_t same_as; /* its default is this parameter, counted from 1; or 0 */
    KindSet accepts;
    Value fallback; /* its default, or ABSENT */
    Chars type;
} Param;

typedef struct Signature {
    Object object;     /* only a builtin's is counted; a twill function's lies in an arena */
    size_t count;      /* of parameters, without a `rest...` */
    size_t positional; /* how many leading parameters can be given by position */
    bool has_rest;     /* params[count] describes any further arguments */
    bool hands_on_named;
    bool needs_no_argument; /* a builtin's parameters are all optional, and none has a default */
    Param params[];
} Signature;

/* A call's arguments, all borrowed. */
typedef struct {
    const Value *values;
    size_t count;
    const Entry *named;
    size_t named_count;
} Arguments;

/* Parses a builtin's `params`, which builtin.h describes, into a temporary. */
Signature *signature_parse(const char *params);

/* How many slots a call with so many positional arguments takes. */
static inline size_t slot_count_for(const Signature *signature, size_t given) {
    return signature->count + (given > signature->positional ? given - signature->positional : 0);
}

/* Fills one slot for each parameter, and then one for each further argument, with a borrowed
 * value or, for an omitted optional one, ABSENT. Fails unless the arguments fit. */
void arrange_arguments(const Signature *signature, const Arguments *given, Value *slots);

/* The parameter that takes the argument in this slot. */
static inline const Param *param_at(const Signature *signature, size_t slot) {
    return &signature->params[min_size(slot, signature->count)];
}

/* What messages call the argument in this slot. A temporary. */
const char *name_of_slot(const Signature *signature, size_t slot);

static inline bool param_accepts(const Param *param, Value value) {
    if (LIKELY(param->accepts >> value.kind & 1))
        return true;
    if (!is_tensor_handle(value))
        return false;
    return (param->accepts & SINGLE_TENSORS && value_is_single(value)) ||
           (param->accepts & SEQUENCE_TENSORS && value.tensor->array->shape.rank > 0);
}

/* "NAME must be TYPE, but is DESCRIPTION", with advice for a value of that kind. A temporary. */
const char *param_refusal(const Param *param, const char *name, Kind kind, const char *description);

#endif
