/* abstract_value.h: what the checker knows of a value.
 *
 * An abstract value is true of every value that can arrive at some point of the program. It is
 * immutable, and lives as long as the checker. The same struct serves as a declared type: the
 * annotation Arr[Str] is the abstract value "a list of Strs".
 *
 * Lists, records and dicts can change, and every holder sees the change. Each analysis allows for
 * that in its own way (HeapModel in analysis.h), so read a container through contents_of(). */
#ifndef TWILL_CHECK_DOMAIN_ABSTRACT_VALUE_H
#define TWILL_CHECK_DOMAIN_ABSTRACT_VALUE_H

#include "base/text/source.h"
#include "value/value.h"

typedef struct Checker Checker;
typedef struct AbstractValue AbstractValue;
typedef struct Symbol Symbol;
typedef struct Units Units;

typedef enum __attribute__((packed)) {
    ABSTRACT_UNKNOWN,
    ABSTRACT_NEVER,  /* no value arrives: the expression fails, or leaves by a jump */
    ABSTRACT_TENSOR, /* numbers and I64s too */
    ABSTRACT_BOOL,
    ABSTRACT_STR,
    ABSTRACT_BYTES,
    ABSTRACT_UNIT,
    ABSTRACT_LIST,
    ABSTRACT_DICT,
    ABSTRACT_RECORD,
    ABSTRACT_CASE,
    ABSTRACT_FUNCTION,
    ABSTRACT_TYPE_PARAMETER,
    ABSTRACT_KINDS
} AbstractKind;

enum {
    OPEN = -1,     /* a size or a length that is not known, shown as `_` */
    UNRANKED = -1, /* the same for a rank */

    /* Beyond these, only a summary is kept. */
    MAX_KNOWN_ELEMENTS = 64,
    MAX_KNOWN_ITEMS = 512,
    MAX_KNOWN_BYTES = 4096,
};

/* Whether a size is not a known number. It may still be a formula: see size.h. */
static inline bool is_open(Dim size) {
    return size < 0;
}

static inline bool is_formula(Dim size) {
    return size < OPEN;
}

/* Orders events in one analysis. It is the count of steps taken. */
typedef size_t Time;

typedef struct {
    Shape shape;
    Shape tail;  /* if the rank is not known: the last axes, as far as they are */
    Dim formula; /* the value of an f64 scalar or an I64, if is_formula() */
    const Units *units;
    Span origin; /* where it got its shape */
    Time born;   /* a later write to a tensor may have changed its elements */
    DType dtype;
    bool has_dtype;  /* a scalar without one may also be an I64 */
    bool is_integer; /* an I64 */
    bool is_bare;    /* a plain number, which takes on the dtype that it meets */
    bool is_count;   /* see number.h. Of a vector: each element is, until it is written to */
    bool is_share;   /* a number that lies between 0 and some count */
    bool is_iota;    /* a vector of 0, 1, 2 and so on, unless it has been written to */
} AbstractTensor;

/* The contents of a list, dict, record or case. */
typedef struct {
    struct AbstractCell
        *cell; /* set in a handle on the contents, which has nothing else: run/escape.h */

    /* Either `items` has all `length` of them, or `rest` describes each. A record may have both:
     * `rest` then says that it may have other fields too. A case's payload is its `rest`. */
    Dim length;
    const AbstractValue *const *items;
    const AbstractValue *rest;
    /* Beside `rest`, what more is known of a list's two ends, if it has any items; or NULL. */
    const AbstractValue *first_item, *last_item;
    Symbol *const *keys; /* beside `items` in a record or dict */

    union {
        /* A range: item i is first + i * step. Otherwise step is 0. */
        struct {
            double first, step;
        };
        const AbstractValue *key_type; /* of a dict, if it is declared */
        struct {
            const struct Declaration *type; /* a struct or an enum */
            union {
                const AbstractValue *const *type_arguments; /* in the type check */
                Symbol *variant; /* in the interpretation, if it is known */
            };
        };
    };

    /* Of a list in the type check: see types/heap.c */
    bool is_declared, may_have_changed;
} Parts;

/* What is known of a value that counts as unknown wherever no rule asks for more. */
typedef struct {
    enum { OUTLINE_NONE, OUTLINE_QUANTIZED, OUTLINE_MODEL, OUTLINE_COLUMN } form;
    /* The weight; one row of a model's features; or a table's column, if it is numbers. */
    const AbstractValue *tensor;
    const AbstractValue *texts; /* the column, if it is not */
} ValueOutline;

/* The reading of a data file. */
typedef struct {
    const char *name;
    Span at;
} DataSource;

struct AbstractValue {
    AbstractKind kind;
    const DataSource *source; /* the file on which its sizes, fields or value depend, or NULL */
    Value known; /* a scalar, Bool, Str or small tensor itself, or ABSENT: see known_value() */
    union {
        AbstractTensor tensor;
        Parts parts;
        struct Callee *callee;
        Symbol *type_parameter;
        ValueOutline outline; /* of an unknown value */
        const char *sketch;   /* of an unknown Str, for messages: its text with formulas; or NULL */
    };
};

/* The abstract value that says no more than the kind. For a tensor, not even the rank is known. */
const AbstractValue *abstract_any(AbstractKind kind);

#define UNKNOWN abstract_any(ABSTRACT_UNKNOWN)
#define NEVER abstract_any(ABSTRACT_NEVER)

/* A plain number and an I64 of unknown value, and a scalar of which nothing more is known. */
extern const AbstractValue ANY_NUMBER, ANY_INTEGER, ANY_SCALAR;

/* A plain number that is whole and not negative. */
extern const AbstractValue ANY_COUNT;

/* For the caller to adjust before anything else sees it. */
AbstractValue *abstract_copy(Checker *c, const AbstractValue *value);

const AbstractValue *abstract_bool(bool truth);
const AbstractValue *abstract_number(Checker *c, double number);
const AbstractValue *abstract_str(Checker *c, Chars text);

/* A plain tensor of no known dtype. The sizes are copied. */
AbstractValue *abstract_tensor(Checker *c, Shape shape);
AbstractValue *abstract_open_tensor(Checker *c, int rank);

/* A tensor of unknown rank that ends in these axes. The sizes are copied. */
AbstractValue *abstract_tail(Checker *c, Shape tail);

const AbstractValue *abstract_outline(Checker *c, ValueOutline outline);

/* Sets the dtype, and gives the tensor back. */
AbstractValue *with_dtype(AbstractValue *tensor, DType dtype);

/* A plain tensor with the dtype of x, if that is known. */
AbstractValue *shaped_like(Checker *c, const AbstractValue *x, Shape shape);

/* Contents, for container_of(). The items are not copied. */
AbstractValue *abstract_items(Checker *c, AbstractKind kind, const AbstractValue *const *items,
                              size_t count);
AbstractValue *abstract_uniform(Checker *c, AbstractKind kind, Dim length,
                                const AbstractValue *each);

/* A case that is known by its variant. The variant is NULL if it is not known, and the payload if
 * there is none. */
const AbstractValue *abstract_case(Checker *c, Symbol *variant, const AbstractValue *payload);

/* The abstraction of a value of the run time. A KIND_OPAQUE inside it holds an abstract value.
 * Containers come as bare contents. */
const AbstractValue *abstract_of_value(Checker *c, Value value);

/* The kind that the run would report, or KIND_ABSENT. Any number counts as a tensor. */
Kind run_time_kind(const AbstractValue *value);

/* The value itself, or ABSENT. */
Value known_value(const Checker *c, const AbstractValue *value);

/* The same without the known value, or any formula for it. */
const AbstractValue *abstract_vague(Checker *c, const AbstractValue *value);

/* Whether the value is a scalar that is known and fits an I64. It is truncated. */
bool known_count(const AbstractValue *value, Dim *count);

/* Whether it is a whole number that is known. */
bool is_constant(const AbstractValue *value);

static inline bool is_never(const AbstractValue *value) {
    return value->kind == ABSTRACT_NEVER;
}

/* No operation is refused for such a value. */
static inline bool may_be_anything(const AbstractValue *value) {
    return value->kind == ABSTRACT_UNKNOWN || is_never(value) ||
           value->kind == ABSTRACT_TYPE_PARAMETER;
}

static inline bool is_non_number(const AbstractValue *value) {
    return !may_be_anything(value) && value->kind != ABSTRACT_TENSOR;
}

static inline bool is_mutable(const AbstractValue *value) {
    return value->kind >= ABSTRACT_LIST && value->kind <= ABSTRACT_RECORD;
}

/* Whether it is neither unknown nor a tensor, Bool, Str, Bytes or unit. */
static inline bool is_compound(const AbstractValue *value) {
    return value->kind >= ABSTRACT_LIST;
}

/* The annotation Arr[T] admits a vector too, and a parameter or a result does not convert it. */
static inline bool may_be_vector(const AbstractValue *value) {
    return value->kind == ABSTRACT_LIST && value->parts.is_declared &&
           !is_non_number(value->parts.rest);
}

static inline bool cannot_be_tensor(const AbstractValue *value) {
    return is_non_number(value) && !may_be_vector(value);
}

/* A case is known either by its variant or by its enum. */
static inline bool has_known_case(const AbstractValue *value) {
    return value->kind == ABSTRACT_CASE && !value->parts.type && value->parts.variant;
}

/* UNRANKED for anything but a tensor of known rank. */
static inline int rank_of(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR ? value->tensor.shape.rank : UNRANKED;
}

static inline bool is_unranked_tensor(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && value->tensor.shape.rank == UNRANKED;
}

/* Whether nothing is known of it but, perhaps, that it is a tensor in some units. */
static inline bool is_untyped(const AbstractValue *value) {
    return may_be_anything(value) || is_unranked_tensor(value);
}

/* All of a tensor's axes, or the last ones if its rank is not known. None for any other value. */
static inline Shape known_axes(const AbstractValue *value) {
    if (value->kind != ABSTRACT_TENSOR)
        return SCALAR_SHAPE;
    return rank_of(value) == UNRANKED ? value->tensor.tail : value->tensor.shape;
}

static inline bool has_outline(const AbstractValue *value, unsigned form) {
    return value->kind == ABSTRACT_UNKNOWN && value->outline.form == form;
}

/* The operand of something that no list can be: a table's column is then a vector. */
static inline const AbstractValue *as_numbers(const AbstractValue *value) {
    return has_outline(value, OUTLINE_COLUMN) ? value->outline.tensor : value;
}

static inline bool is_i64(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && value->tensor.is_integer;
}

/* A tensor with an axis, whose dtype is known to be bool. */
static inline bool is_mask(const AbstractValue *value) {
    return rank_of(value) > 0 && value->tensor.has_dtype && value->tensor.dtype == BOOL;
}

static inline bool may_be_mask(const AbstractValue *value) {
    return is_untyped(value) || is_mask(value) || (rank_of(value) > 0 && !value->tensor.has_dtype);
}

/* False only of a tensor that is known not to have just one element. */
bool may_be_single(const AbstractValue *tensor);

/* Whether it is a tensor whose every size is known. */
bool is_fully_known(const AbstractValue *value);

/* Its number of elements, or OPEN. */
Dim element_count(const AbstractValue *value);

/* The position of a key among the items, or OPEN. */
Dim position_of_key(const Parts *parts, const Symbol *key);

typedef enum { OPT_TYPE, RES_TYPE } OptionalType;

/* The answer to a question about a value, in three-valued logic. */
typedef enum { NO, YES, MAYBE } Truth;

static inline Truth negation(Truth truth) {
    return truth == MAYBE ? MAYBE : truth == NO;
}

/* A Bool, which is known unless the truth is MAYBE. */
static inline const AbstractValue *abstract_of_truth(Truth truth) {
    return truth == MAYBE ? abstract_any(ABSTRACT_BOOL) : abstract_bool(truth == YES);
}

/* Descriptions, as temporaries: describe.c */

/* `[2, n, _]` */
const char *sizes_text(const Checker *c, Shape shape);

/* The same for a tensor, whose rank need not be known: `[..., 64]`. */
const char *axes_text(const Checker *c, const AbstractValue *tensor);

/* As an annotation would have it: `F64`, `Arr[Str]`. */
const char *type_text(Checker *c, const AbstractValue *value);

/* For a sentence: `a scalar`, `a tensor of shape [2, 3]`, `Str`. */
const char *abstract_text(Checker *c, const AbstractValue *value);

#endif
