/* abstract_value.h: what the checker knows of a value.
 *
 * A fact is true of every value that can arrive at some point of the program. It
 * never changes, and lives as long as the checker. The same struct serves as a
 * declared type: the annotation Arr[Str] is the fact "a list of Strs".
 *
 * Lists, records and dicts can change, and every holder sees it. So in the deep
 * pass the fact of one is only a handle on a Cell, and the cell holds a second
 * fact that describes the present contents. Read them through contents_of(). */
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

/* Orders events in one pass. It is the count of steps taken. */
typedef size_t Time;

typedef struct {
    Shape shape;
    const Units *units;
    Span origin; /* where it got its shape */
    Time born;   /* a later write to a tensor may have changed its elements */
    DType dtype;
    bool has_dtype;  /* a scalar without one may also be an I64 */
    bool is_integer; /* an I64 */
    bool is_bare;    /* a plain number, which takes on the dtype that it meets */
    bool is_mask;    /* the 0s and 1s of a comparison builtin */
} AbstractTensor;

/* The contents of a list, dict, record or case. */
typedef struct {
    struct Cell *cell; /* set in a handle, which has nothing else */

    /* Either `items` has all `length` of them, or `rest` describes each. A record may have both:
     * `rest` then says that it may have other fields too. A case's payload is its `rest`. */
    Dim length;
    const AbstractValue *const *items;
    const AbstractValue *rest;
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
                const AbstractValue *const *type_arguments; /* in the base pass */
                Symbol *variant; /* in the deep pass: the case, if it is known */
            };
        };
    };
    bool may_have_changed; /* in the base pass, a list that has been stored somewhere */
} Parts;

struct AbstractValue {
    AbstractKind kind;
    Value known; /* a scalar, Bool, Str or small tensor itself, or ABSENT: see known_value() */
    union {
        AbstractTensor tensor;
        Parts parts;
        struct Callee *callee;
        Symbol *type_parameter;
    };
};

/* The fact that says no more than the kind. For a tensor, not even the rank is known. */
const AbstractValue *abstract_any(AbstractKind kind);

#define UNKNOWN abstract_any(ABSTRACT_UNKNOWN)
#define NEVER abstract_any(ABSTRACT_NEVER)

/* A plain number and an I64 of unknown value, and a scalar of which nothing more is known. */
extern const AbstractValue ANY_NUMBER, ANY_INTEGER, ANY_SCALAR;

/* For the caller to adjust before anything else sees it. */
AbstractValue *abstract_copy(Checker *c, const AbstractValue *value);

const AbstractValue *abstract_bool(bool truth);
const AbstractValue *abstract_number(Checker *c, double number);
const AbstractValue *abstract_str(Checker *c, Chars text);

/* A plain tensor of no known dtype. The sizes are copied. */
AbstractValue *abstract_tensor(Checker *c, Shape shape);
AbstractValue *abstract_open_tensor(Checker *c, int rank);

/* Sets the dtype, and gives the same fact. */
AbstractValue *with_dtype(AbstractValue *tensor, DType dtype);

/* A plain tensor with the dtype of x, if that is known. */
AbstractValue *shaped_like(Checker *c, const AbstractValue *x, Shape shape);

/* Contents, with no cell yet. The items are not copied. */
AbstractValue *abstract_items(Checker *c, AbstractKind kind, const AbstractValue *const *items,
                              size_t count);
AbstractValue *abstract_uniform(Checker *c, AbstractKind kind, Dim length,
                                const AbstractValue *each);

/* A case as the deep pass knows it. The variant is NULL if it is not known, and the payload if
 * there is none. */
const AbstractValue *abstract_case(Checker *c, Symbol *variant, const AbstractValue *payload);

/* The fact of a value of the run time. A KIND_OPAQUE inside it stands for a fact. Containers come
 * without cells. */
const AbstractValue *abstract_of_value(Checker *c, Value value);

/* The value itself, or ABSENT. */
Value known_value(const Checker *c, const AbstractValue *value);

/* The same fact without the value. */
const AbstractValue *abstract_vague(Checker *c, const AbstractValue *value);

/* Whether the value is a scalar that is known and fits an I64. It is truncated. */
bool known_count(const AbstractValue *value, Dim *count);

/* Whether it is a whole number that is known. In the base pass, that is one written out. */
bool is_constant(const AbstractValue *value);

/* The count as a size: OPEN unless it is known and not negative. */
Dim size_from(const AbstractValue *size);

static inline bool is_never(const AbstractValue *value) {
    return value->kind == ABSTRACT_NEVER;
}

/* Such a value passes every test. */
static inline bool is_unjudged(const AbstractValue *value) {
    return value->kind <= ABSTRACT_NEVER || value->kind == ABSTRACT_TYPE_PARAMETER;
}

static inline bool is_non_number(const AbstractValue *value) {
    return !is_unjudged(value) && value->kind != ABSTRACT_TENSOR;
}

static inline bool is_mutable(const AbstractValue *value) {
    return value->kind >= ABSTRACT_LIST && value->kind <= ABSTRACT_RECORD;
}

/* UNRANKED for anything but a tensor of known rank. */
static inline int rank_of(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR ? value->tensor.shape.rank : UNRANKED;
}

static inline bool is_unranked_tensor(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && value->tensor.shape.rank == UNRANKED;
}

static inline bool is_i64(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR && value->tensor.is_integer;
}

/* Whether it is a tensor whose every size is known. */
bool is_fully_known(const AbstractValue *value);

/* Its number of elements, or OPEN. */
Dim element_count(const AbstractValue *value);

/* The position of a key among the items, or OPEN. */
Dim position_of_key(const Parts *parts, const Symbol *key);

/* The answer to a question about a value. */
typedef enum { NO, YES, MAYBE } Truth;

static inline Truth negation(Truth truth) {
    return truth == MAYBE ? MAYBE : truth == NO;
}

/* A Bool, which is known unless the truth is MAYBE. */
static inline const AbstractValue *abstract_of_truth(Truth truth) {
    return truth == MAYBE ? abstract_any(ABSTRACT_BOOL) : abstract_bool(truth == YES);
}

/* The words for facts, as temporaries: describe.c */

/* `[2, _]` */
const char *sizes_text(Shape shape);

/* As an annotation would have it: `F64`, `Arr[Str]`. */
const char *type_text(Checker *c, const AbstractValue *value);

/* For a sentence: `a scalar`, `a tensor of shape [2, 3]`, `Str`. */
const char *abstract_text(Checker *c, const AbstractValue *value);

#endif
