/* convert.h: the few annotations that act at run time. They are coercions and not type tests: each
 * converts some kinds of value, and passes any other unchanged. */
#ifndef TWILL_VM_CONVERT_H
#define TWILL_VM_CONVERT_H

#include "syntax/tree.h"
#include "value/value.h"

typedef enum __attribute__((packed)) {
    CONVERT_NOTHING,
    CONVERT_TO_I64,    /* from a scalar */
    CONVERT_TO_F64,    /* from an I64 */
    CONVERT_TO_LIST,   /* from a vector */
    CONVERT_TO_DICT,   /* from an empty record */
    CONVERT_TO_TENSOR, /* from a list of scalars */
} Conversion;

/* Where an annotation stands. An enum's payload counts as a parameter. */
typedef enum { ON_LET, ON_PARAMETER, ON_RESULT, ON_FIELD } AnnotationSite;

/* The annotation may be NULL. */
Conversion conversion_for(const Node *annotation, AnnotationSite site);

Value convert_slowly(Conversion conversion, Value value, const Span *at);

/* Takes over the caller's reference, and gives one. A failure is placed `at`. */
ALWAYS_INLINE Value convert(Conversion conversion, Value value, const Span *at) {
    if (conversion == CONVERT_NOTHING)
        return value;
    if (conversion == CONVERT_TO_I64) {
        if (value.kind == KIND_I64)
            return value;
        if (value.kind == KIND_NUMBER && fits_i64(value.number))
            return i64_value((int64_t)value.number);
    } else if (value.kind == KIND_NUMBER ||
               (value.kind == KIND_LIST && conversion == CONVERT_TO_LIST)) {
        return value;
    }
    return convert_slowly(conversion, value, at);
}

#endif
