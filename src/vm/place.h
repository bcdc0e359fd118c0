/* place.h: a part of a tensor, list, Str, dict or record, chosen by subscripts, to be read or
 * written.
 *
 * A Place is an lvalue. Subscripts are added and checked one at a time. On a tensor they only
 * accumulate, so m[i][j] never copies the row, and a write reaches m. Apart from its object, all
 * that a place points at is temporary. */
#ifndef TWILL_VM_PLACE_H
#define TWILL_VM_PLACE_H

#include "ops/index.h"
#include "value/list.h"
#include "value/table.h"

typedef struct {
    Value object;
    Index *index; /* the caller's array: one for each axis that is given a subscript */
    int count;
    bool is_plain; /* every index is a single position */
    Str *key;      /* in a dict or a record */
} Place;

static inline bool is_keyed(Value object) {
    return object.kind == KIND_DICT || object.kind == KIND_RECORD;
}

static inline void place_start(Place *place, Value object) {
    place->object = object;
    place->count = 0;
    place->is_plain = true;
}

/* Whether the object can take a bracket of so many more subscripts. Ask before adding them. */
static inline bool place_can_take(const Place *place, size_t subscripts) {
    Value object = place->object;
    if (is_tensor_handle(object))
        return object.tensor->array->shape.rank > 0 &&
               (size_t)place->count + subscripts <= (size_t)object.tensor->array->shape.rank;
    return subscripts == 1 &&
           (object.kind == KIND_LIST || object.kind == KIND_STR || is_keyed(object));
}

/* Fails with the reason that place_can_take() is false. */
_Noreturn void fail_subscripts(const Place *place, size_t subscripts);

/* The length of the axis that the next subscript applies to. Not for a keyed object. */
static inline Dim place_next_length(const Place *place) {
    Value object = place->object;
    if (is_tensor_handle(object))
        return object.tensor->array->shape.dim[place->count];
    return (Dim)(object.kind == KIND_LIST ? object.list->count : object.str->length);
}

/* A position, ids, a mask or a key. A negative position counts from the end only if from_end is
 * set. */
void place_add_index(Place *place, Value index, bool from_end);

/* Any of the three may be ABSENT. */
void place_add_slice(Place *place, Value start, Value stop, Value step);

/* Adds a full slice for each remaining axis except the last `later`. */
void place_add_ellipsis(Place *place, size_t later);

/* A temporary, or borrowed from the object. */
Value place_read(const Place *place);
void place_write(const Place *place, Value value);

/* For a write into a value that no name leads to. */
#define LOST_WRITE                                                                                 \
    "this writes into a temporary copy, and would be lost; write to the original with all the "    \
    "subscripts in one bracket, as in m[i, 0] = x, or give the copy a name"

#define BRACKET_SETS_NO_FIELD                                                                      \
    "a bracket only reads a record's field; with_field(r, name, v) gives a record with it set"

/* Whether the caller's reference is the only one, so that nothing would see a write. */
static inline bool is_sole_reference(Value value) {
    return is_object(value) && is_unshared(value.object);
}

/* Whether the index is an unboxed whole number in [0, length). Adding 2^52 rounds a number in that
 * range to a whole one, and leaves it in the low bits. Any other gives a position of 2^52 or more.
 */
ALWAYS_INLINE bool is_plain_position(Value index, size_t length, size_t *position) {
    if (index.kind == KIND_NUMBER) {
        Value shifted = number_value(index.number + 0x1p52);
        *position = (size_t)shifted.i64 - (size_t)number_value(0x1p52).i64;
        return *position < length && shifted.number - 0x1p52 == index.number;
    }
    *position = (size_t)index.i64;
    return index.kind == KIND_I64 && *position < length;
}

#endif
