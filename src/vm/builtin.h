/* builtin.h: a function of the language that is written in C, declared once.
 *
 *     static Value pad_body(const Args *args) { ... arg_array(args, 0) ... }
 *
 *     const Builtin shape_builtins[] = {
 *         {.name = "pad", .params = "x: Tensor, axis: Count, before: Count, value: Number = 0",
 *          .result = "Tensor", .doc = "Pads one axis with a constant.", .body = pad_body,
 *          .traits = SHAPED, .rule = RULE_PAD,
 *          .derivative = DIFFERENTIABLE, .samples = "pad(randn(3), 0, 2)"},
 *         {0},
 *     };
 *
 * `params` is a list of these, and every one but `rest...` can be given by name:
 *
 *     x           any value          x: Type       a value of that type
 *     [x]         may be omitted, and then arrives as ABSENT; also [x: Type]
 *     x = 1       a default: a number, true, false, a "string" or an earlier parameter
 *     rest...     last: any further arguments, none or more; also rest...: Type
 *     a; b = 1    those after the semicolon can be given only by name
 *     a...; b = 1 so too here; the further arguments then come after b in args->values
 *     a...; b...  hands on named arguments too, in args->named
 *
 * A Type is one of these words, or several joined by `|`. Brackets, as in List[Str],
 * are for the reader and are not checked.
 *
 *     Tensor          a tensor, a number or an I64
 *     Number, Count   one of those with a single element
 *     Flag            the same, or a Bool
 *     Text            a Str or a Bytes
 *     Seq             a list, or a tensor of rank 1 or more
 *     Any Complex Bool Str Bytes List Record Dict Fn Quantized Model Generator
 *
 * The number, names and types of the arguments are checked before the body runs. */
#ifndef TWILL_VM_BUILTIN_H
#define TWILL_VM_BUILTIN_H

#include "base/error.h"
#include "value/case.h"
#include "value/list.h"
#include "value/table.h"
#include "vm/builtin_traits.h"

typedef struct Builtin Builtin;

/* The arguments of one call. Every value here is borrowed until the body returns. */
typedef struct {
    Machine *machine;
    const Builtin *builtin;
    const Value *values; /* one for each parameter, in order, and then the rest */
    size_t count;
    const Entry *named; /* the named arguments, if params has `; rest...` */
    size_t named_count;
    DType dtype;      /* the trailing dtype, or F64 */
    bool has_dtype;   /* the call has a trailing dtype */
    bool shapes_only; /* for the checker: a tensor made from sizes alone gets no elements */
    Value captured;   /* what builtin_closure() was given, or ABSENT */
    const struct Signature *signature;
} Args;

/* The result is a temporary, or borrowed from an argument. */
typedef Value BuiltinFn(const Args *args);

/* What becomes of a derivative that follows an argument. The tests hold `samples` to it. */
typedef enum {
    DERIVATIVE_UNSTATED,
    NO_DERIVATIVE,      /* the result is no float, or its slope is 0 almost everywhere */
    DIFFERENTIABLE,     /* it passes */
    CUTS_DERIVATIVE,    /* on purpose */
    REFUSES_DERIVATIVE, /* it cannot pass, so the body calls refuse_derivatives() */
} Derivative;

struct Builtin {
    const char *name;
    const char *params;
    const char *result; /* a type, as text */
    const char *doc;    /* one line */
    BuiltinFn *body;
    BuiltinFn *on_complex; /* optional: runs instead if an argument is refused for being complex */
    int variant;           /* lets one body serve a family */
    bool takes_dtype;      /* as in zeros(2, 3, f32) */
    unsigned traits;       /* a set of BuiltinTrait */
    BuiltinRule rule;
    Derivative derivative;
    const char *samples; /* twill source that the tests run */
    double number;       /* the value of a constant */
};

/* A constant, such as pi, is a name for a number. It has no parameters and no body. */
static inline bool builtin_is_constant(const Builtin *builtin) {
    return !builtin->body;
}

/* A builtin as a value. */
struct Native {
    Container container;
    const Builtin *builtin;
    const struct Signature *signature; /* NULL until its first call */
    Value captured;
};

/* A new function that runs the builtin with args->captured set, as grad(f) is. To capture
 * several values, put them in a list. The builtin need not be in any family's table. */
Value builtin_closure(const Builtin *builtin, Value captured);

/* The name that a builtin prints with. For a case's constructor, that is the case's name. */
const char *native_name(const Native *native);

/* The name of the parameter that takes argument `index`, for messages. */
const char *arg_name(const Args *args, size_t index);

/* Fails with "NAME must be EXPECTED, but is ...". */
_Noreturn void fail_argument(const Args *args, size_t index, const char *expected);

static inline bool arg_given(const Args *args, size_t index) {
    return index < args->count && !is_absent(args->values[index]);
}

/* Each of these fails on an argument of the wrong kind, declared or not. */

static inline double arg_number(const Args *args, size_t index) {
    if (!value_is_single(args->values[index]))
        fail_argument(args, index, "a number");
    return value_element(args->values[index]);
}

/* `to_integer` is one of value_count() and its like, and is not needed for a plain whole number. */
static inline int64_t arg_integer(const Args *args, size_t index, IntegerFn *to_integer) {
    Value value = args->values[index];
    if (value.kind == KIND_NUMBER && is_whole_i64(value.number))
        return (int64_t)value.number;
    return value.kind == KIND_I64 ? value.i64 : to_integer(value, arg_name(args, index));
}

static inline int64_t arg_count(const Args *args, size_t index) {
    return arg_integer(args, index, value_count);
}

static inline int64_t arg_index(const Args *args, size_t index) {
    return arg_integer(args, index, value_index);
}

/* A count that is not negative. */
static inline size_t arg_size(const Args *args, size_t index) {
    int64_t count = arg_count(args, index);
    if (count < 0)
        fail_argument(args, index, "0 or more");
    return (size_t)count;
}

/* A Bool, or a number that is on unless it is zero. Off if omitted. */
static inline bool arg_flag(const Args *args, size_t index) {
    Value value = args->values[index];
    if (value.kind == KIND_BOOL)
        return value.i64;
    return !is_absent(value) && arg_number(args, index) != 0;
}

static inline Array *arg_array(const Args *args, size_t index) {
    if (!value_is_numeric(args->values[index]))
        fail_argument(args, index, "a tensor or a number");
    return value_array(args->values[index]);
}

/* A single value as an f64 scalar, with any derivative. arg_number() drops that. */
Array *arg_scalar(const Args *args, size_t index);

/* Whether a transform follows one of the arguments themselves. */
static inline bool any_arg_is_followed(const Args *args) {
    for (size_t i = 0; i < args->count; i++)
        if (value_is_followed(args->values[i]))
            return true;
    return false;
}

static inline Chars arg_text(const Args *args, size_t index) {
    if (!value_is_text(args->values[index]))
        fail_argument(args, index, "a Str or Bytes");
    return value_chars(args->values[index]);
}

#endif
