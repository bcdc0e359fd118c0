/* path.h: a chain of brackets, as in x[i][j, 1:], for the nodes that read and assign through one.
 *
 * The whole chain is one node, and vm/place.h defines its meaning. A fast path without a Place
 * serves a plain position in a list, a Str, a vector or a matrix, and a Str in a dict. */
#ifndef TWILL_VM_EVAL_PATH_H
#define TWILL_VM_EVAL_PATH_H

#include "vm/eval/compiler.h"
#include "vm/place.h"

typedef struct {
    NodeKind kind; /* NODE_SLICE, NODE_ELLIPSIS, or that of an expression */
    bool from_end;
    Code *parts[3]; /* the expression; or a slice's start, stop and step, each perhaps NULL */
} Subscript;

typedef struct {
    Span span;
    size_t count;
    bool has_ellipsis;
    bool may_write; /* a subscript may write to the subject, or assign to its name */
    Code *index;    /* its one subscript, if that is an expression; or NULL */
    Subscript *subscripts;
} Bracket;

typedef struct {
    Code code; /* placed at the last bracket */
    Code *subject;
    Bracket *first, *last;
    size_t room;  /* for the indices of a Place */
    Address name; /* the subject's, in `name[index]` if the index assigns to nothing; or IN_CODE */

    /* The subject's address in `name[i, j]` and `name[i][j]`, which may be an element of a
     * matrix. */
    Address matrix;
    Code *axes[2];

    /* For an assignment */
    Code *value;
    OperatorUse use;
    Span op_span;
} IndexPath;

IndexPath *compile_path(Compiler *compiler, const Node *node, RunFn *run_node);

/* Adds this bracket and the later ones to a place that has been started. Gives a jump if a
 * subscript does, and otherwise unit. It leaves temporaries. The caller owns a reference to the
 * object. An assignment fails if the place turns out to be in a temporary copy. */
Value find_place(const IndexPath *path, const Bracket *bracket, Place *place, Frame *frame);

/* The place that a bracket's one index gives, once that has been evaluated. */
void place_at(Place *place, const Bracket *bracket, Value object, Value index);

/* For a bracket with an index. Takes over the reference to the object. */
Value read_item(const Bracket *bracket, Value object, Frame *frame);

ALWAYS_INLINE bool is_plain_tensor(Value value, int rank) {
    if (value.kind != KIND_TENSOR)
        return false;
    const Array *array = value.tensor->array;
    return array->shape.rank == rank && array->dtype == F64 && !array->traced;
}

/* The item, borrowed, if it needs no Place; otherwise ABSENT. */
ALWAYS_INLINE Value plain_item(Value object, Value index) {
    size_t at;
    if (object.kind == KIND_LIST && is_plain_position(index, object.list->count, &at))
        return object.list->items[at];
    if (object.kind == KIND_STR && is_plain_position(index, object.str->length, &at))
        return number_value((unsigned char)object.str->bytes[at]);
    if (is_plain_tensor(object, 1) && is_plain_position(index, object.tensor->array->count, &at))
        return number_value(array_get(object.tensor->array, at));
    if (object.kind == KIND_DICT && index.kind == KIND_STR)
        return table_get(object.table, index.str);
    return ABSENT;
}

/* Runs the subject, and then the brackets before the last for as long as they choose an item of a
 * list or a dict. Gives what it has reached, or a jump, and moves *bracket on to the next. */
ALWAYS_INLINE Value follow_items(const IndexPath *path, const Bracket **bracket, Frame *frame) {
    Value object = fetch(path->subject, frame);
    for (*bracket = path->first; *bracket < path->last && (*bracket)->index; ++*bracket) {
        if (object.kind != KIND_LIST && object.kind != KIND_DICT)
            break;
        object = read_item(*bracket, object, frame);
    }
    return object;
}

static inline bool is_last_index(const IndexPath *path, const Bracket *bracket) {
    return bracket == path->last && bracket->index;
}

/* The element of a matrix that the path names, or NULL if the general path is needed. The general
 * path evaluates the subscripts again, so one miss turns this fast path off. */
ALWAYS_INLINE double *find_element(IndexPath *path, Frame *frame, bool to_write) {
    Value matrix = peek_at(path->matrix, frame);
    if (!is_plain_tensor(matrix, 2) || (to_write && !array_is_writable(matrix.tensor->array)))
        return NULL;
    Array *array = matrix.tensor->array;
    size_t offset = 0, position;
    for (size_t axis = 0; axis < COUNT_OF(path->axes); axis++) {
        Value index = fetch(path->axes[axis], frame);
        size_t length = (size_t)array->shape.dim[axis];
        if (UNLIKELY(!is_plain_position(index, length, &position))) {
            value_release(index);
            path->matrix.kind = IN_CODE;
            return NULL;
        }
        offset = offset * length + position;
    }
    return (double *)(to_write ? array_write(array) : array_read(array)) + offset;
}

#endif
