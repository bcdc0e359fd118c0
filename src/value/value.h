/* value.h: what a twill variable holds.
 *
 * A Value is a kind and one word, so it travels in two registers. Numbers, I64s,
 * Bools and unit are the word itself; every other kind points at a counted object.
 *
 * The rules of object.h hold for values: arguments are borrowed, a function that
 * makes a value returns a temporary, and only code that stores one retains it.
 *
 * A number is a rank-0 f64 tensor, but it is KIND_NUMBER only if no transform
 * followed it when it was made. Ask value_is_number() rather than look at the kind. */
#ifndef TWILL_VALUE_VALUE_H
#define TWILL_VALUE_VALUE_H

#include "boost/gbm.h"
#include "cpu/quantize.h"
#include "tensor/array.h"

/* A whole word, so that a Value has no padding for the compiler to preserve. */
typedef enum __attribute__((mode(DI))) {
    KIND_ABSENT, /* no value: an unbound variable, an omitted argument, a case's lack of payload */
    KIND_JUMP,   /* the evaluator's own: a return, break or continue on its way out */
    KIND_OPAQUE, /* the checker's own: a pointer that is not counted */
    KIND_UNIT,
    KIND_BOOL,
    KIND_NUMBER,
    KIND_I64,

    KIND_TENSOR, /* from here on, a counted object */
    KIND_COMPLEX,
    KIND_STR,
    KIND_BYTES,
    KIND_QUANTIZED,
    KIND_MODEL,
    KIND_GENERATOR,
    KIND_INTERNAL, /* an object that programs never see, kept in a table */

    KIND_LIST, /* from here on, a Container (collector.h) */
    KIND_RECORD,
    KIND_DICT,
    KIND_CASE,
    KIND_CLOSURE,
    KIND_BUILTIN,
} Kind;

typedef struct Machine Machine;
typedef struct Complex Complex;
typedef struct Str Str;
typedef struct List List;
typedef struct Table Table;
typedef struct Case Case;
typedef struct Closure Closure;
typedef struct Native Native;
typedef struct Generator Generator;

/* A mutable name for an immutable array: `t[i] = v` shows through every holder of the handle. */
typedef struct {
    Object object;
    Array *array;
} Tensor;

typedef struct {
    Kind kind;
    union {
        int64_t i64; /* also a Bool, as 0 or 1 */
        double number;
        const void *opaque;
        Object *object;
        Tensor *tensor;
        Complex *complex_tensor;
        Str *str;
        Text *bytes;
        Quantized *quantized;
        Gbm *model;
        Generator *generator;
        List *list;
        Table *table; /* a record or a dict */
        Case *variant;
        Closure *closure;
        Native *native;
    };
} Value;

#define ABSENT ((Value){.kind = KIND_ABSENT})
#define UNIT ((Value){.kind = KIND_UNIT})

static inline Value bool_value(bool truth) {
    return (Value){.kind = KIND_BOOL, .i64 = truth};
}

static inline Value number_value(double number) {
    return (Value){.kind = KIND_NUMBER, .number = number};
}

static inline Value i64_value(int64_t i64) {
    return (Value){.kind = KIND_I64, .i64 = i64};
}

/* Names an object without counting a reference, as str_value() and its like do. */
static inline Value object_value(Kind kind, void *object) {
    return (Value){.kind = kind, .object = object};
}

static inline bool is_absent(Value value) {
    return value.kind == KIND_ABSENT;
}

static inline bool is_object(Value value) {
    return value.kind >= KIND_TENSOR;
}

static inline bool is_function(Value value) {
    return value.kind == KIND_CLOSURE || value.kind == KIND_BUILTIN;
}

static inline Value value_retain(Value value) {
    if (is_object(value))
        retain(value.object);
    return value;
}

static inline void value_release(Value value) {
    if (is_object(value))
        release(value.object);
}

/* Stores one of the caller's references, and releases what was there. */
static inline void value_replace(Value *place, Value value) {
    Value old = *place;
    *place = value;
    value_release(old);
}

/* Hands one of the caller's references to the stack of temporaries. */
static inline Value value_temporary(Value value) {
    if (is_object(value))
        temporary(value.object);
    return value;
}

/* Cuts the temporaries back to the mark, and gives the caller a reference to survivor. */
static inline Value value_claim(Mark mark, Value survivor) {
    if (is_object(survivor)) {
        size_t count = context.temporary_count;
        if (count > mark && context.temporaries[count - 1] == survivor.object)
            context.temporary_count--;
        else
            retain(survivor.object);
    }
    temporaries_cut(mark);
    return survivor;
}

/* Cuts the temporaries back to the mark, and leaves survivor as the one new temporary. */
static inline Value value_keep(Mark mark, Value survivor) {
    return value_temporary(value_claim(mark, survivor));
}

/* A number, an I64 or a tensor. */
static inline bool value_is_numeric(Value value) {
    return value.kind >= KIND_NUMBER && value.kind <= KIND_TENSOR;
}

/* A tensor, real or complex. value.tensor has its form. */
static inline bool is_tensor_handle(Value value) {
    return value.kind == KIND_TENSOR || value.kind == KIND_COMPLEX;
}

/* An I64, or a rank-0 tensor of any dtype. */
static inline bool value_is_scalar(Value value) {
    if (value.kind == KIND_TENSOR)
        return value.tensor->array->shape.rank == 0;
    return value.kind == KIND_NUMBER || value.kind == KIND_I64;
}

/* A rank-0 f64, boxed or not. An I64 is not one. */
static inline bool value_is_number(Value value) {
    if (value.kind == KIND_TENSOR)
        return array_is_number(value.tensor->array);
    return value.kind == KIND_NUMBER;
}

/* A scalar, or a tensor of any rank with one element. */
static inline bool value_is_single(Value value) {
    if (value.kind == KIND_TENSOR)
        return value.tensor->array->count == 1;
    return value.kind == KIND_NUMBER || value.kind == KIND_I64;
}

static inline bool value_is_differentiated(Value value) {
    return value.kind == KIND_TENSOR && array_is_differentiated(value.tensor->array);
}

/* As array_is_followed() and array_is_traced(). */
static inline bool value_is_followed(Value value) {
    return value.kind == KIND_TENSOR && array_is_followed(value.tensor->array);
}

static inline bool value_is_traced(Value value) {
    return value.kind == KIND_TENSOR && array_is_traced(value.tensor->array);
}

static inline bool value_is_recorded(Value value) {
    return value.kind == KIND_TENSOR && array_is_recorded(value.tensor->array);
}

/* A number that is unboxed, or would be if it were not being recorded. */
static inline bool value_is_plain_number(Value value) {
    return value.kind == KIND_NUMBER ||
           (value_is_recorded(value) && value_is_number(value) && !value_is_traced(value));
}

static inline bool value_is_batched(Value value) {
    return value.kind == KIND_TENSOR && array_is_batched(value.tensor->array);
}

/* A bool tensor with an axis. */
static inline bool value_is_mask(Value value) {
    return value.kind == KIND_TENSOR && value.tensor->array->dtype == BOOL &&
           value.tensor->array->shape.rank > 0;
}

/* Whether `and`, `or` and `not` take it element by element: a mask, or a Bool for each member of a
 * vmap. */
static inline bool value_acts_as_mask(Value value) {
    return value_is_mask(value) || (value_is_batched(value) && value.tensor->array->dtype == BOOL);
}

/* A tensor of any rank whose dtype is i8, i32 or i64. */
static inline bool value_is_integer_tensor(Value value) {
    return value.kind == KIND_TENSOR && dtype_class(value.tensor->array->dtype) == CLASS_INTEGER;
}

/* An element, without its derivative: an I64 from an i64 array, and a number from any other. */
static inline Value element_value(const Array *array, size_t index) {
    return array->dtype == I64 ? i64_value(array_get_i64(array, index))
                               : number_value(array_get(array, index));
}

/* The same for a value that is single. */
static inline Value value_unboxed(Value value) {
    return value.kind == KIND_TENSOR ? element_value(value.tensor->array, 0) : value;
}

/* The one element of a value that is single, as a double. */
static inline double value_element(Value value) {
    if (value.kind == KIND_NUMBER)
        return value.number;
    return value.kind == KIND_I64 ? (double)value.i64 : array_get(value.tensor->array, 0);
}

static inline bool is_whole_i64(double number) {
    return fits_i64(number) && (double)(int64_t)number == number;
}

/* A single value as an operand of a bit operation: truncated, and -2^63 if it does not fit. */
static inline int64_t value_bits(Value value) {
    value = value_unboxed(value);
    if (value.kind == KIND_I64)
        return value.i64;
    double number = value_element(value);
    return fits_i64(number) ? (int64_t)number : INT64_MIN;
}

/* A new handle on the array, or a plain number for a rank-0 f64 that no transform follows. */
Value array_value(Array *array);

/* The array of a number, an I64 or a tensor. Fails on anything else. An I64 gives a number, or an
 * i64 scalar if it is beyond 2^53. A tensor's array is
 * borrowed from its handle: retain it before running twill code, which may write to the handle. */
Array *value_array(Value value);

/* The same for the operands of one operation. If any is then an integer array, all I64s are. */
void value_arrays(const Value *values, size_t count, Array **arrays);

/* Fails with "WHAT must be a number, but is ...". */
double value_number(Value value, const char *what);

/* A single value that fits an I64, as one. A count, such as n / 2, is truncated toward zero too,
 * but fails where rounding left it just short, as 0.29 * 100 is. An index must be whole. */
typedef int64_t IntegerFn(Value value, const char *what);
IntegerFn value_truncated, value_count, value_index;

/* What a condition makes of the value. Fails on a tensor that does not have just one element. */
bool value_is_true(Value value);

/* That failure's message, for a tensor with this description. A temporary. */
const char *condition_refusal(const char *description);

/* What to add to a message about a value of this kind that stands where a tensor must. */
const char *advice_for_tensor(Kind found);

/* For messages, as a temporary: `the number 3`, `a list of 2 items`, `a tensor of shape [2, 3]`. */
const char *value_description(Value value);

/* Fails with "WHAT must be EXPECTED, but is DESCRIPTION". */
_Noreturn void fail_expected(const char *what, const char *expected, Value found);

#endif
