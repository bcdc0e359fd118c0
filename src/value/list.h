/* list.h: the growable list, and sequences: lists or tensors taken item by item.
 *
 * Anyone may read items[0 .. count). Writes go through the functions here, which
 * retain what they store, because list_appended() and list_slice() let lists share
 * their items: each is then a view of a run of the items of a hidden owner, and takes
 * a copy before it changes one that another view may see. */
#ifndef TWILL_VALUE_LIST_H
#define TWILL_VALUE_LIST_H

#include "value/collector.h"

struct List {
    Container container;
    Value *items;
    size_t count;
    size_t capacity;   /* 0 in a view */
    List *owner;       /* NULL unless this is a view */
    struct Pass *pass; /* the innermost that is going through it, or NULL */
};

/* Empty, with room for that many items. */
List *list_new(size_t capacity);
List *list_of(const Value *items, size_t count);

void list_push(List *list, Value item);
void list_set(List *list, size_t index, Value item);
void list_clear(List *list);

/* Removes the last item of a list that has one, and gives it as a temporary. */
Value list_pop(List *list);

/* A new list with one more item. Appending to each result in turn is amortised O(1). */
List *list_appended(List *list, Value item);

/* A new list of `count` items from `start` on. Taking all but a few is amortised O(1). */
List *list_slice(List *list, size_t start, size_t count);

static inline Value list_value(List *list) {
    return object_value(KIND_LIST, list);
}

/* A list, or a tensor of rank 1 or more, real or complex. */
static inline bool value_is_sequence(Value value) {
    return value.kind == KIND_LIST ||
           (is_tensor_handle(value) && value.tensor->array->shape.rank > 0);
}

static inline size_t sequence_length(Value sequence) {
    if (sequence.kind == KIND_LIST)
        return sequence.list->count;
    return (size_t)sequence.tensor->array->shape.dim[0];
}

/* A list's item, a vector's element as an f64, or a row, with any derivative. It is a temporary,
 * so it outlives a change to the sequence. */
Value sequence_item(Value sequence, size_t index);

/* A list as it is; a new list of a tensor's items. */
List *sequence_list(Value sequence);

/* An f64 vector of a list's items, each of which must be single. Transforms follow it. */
Array *list_vector(const List *list);

/* How many items `range` gives. step is not 0. */
size_t range_length(int64_t start, int64_t stop, int64_t step);

/* A pass through a sequence, during which twill code may change it. The count is fixed at the
 * start. A tensor is seen as it was; a list's item is seen as it is, or as it was when removed. */
typedef struct Pass {
    Object object;
    Value sequence;
    size_t count;
    size_t intact; /* no item before this one has been removed */
    List *removed; /* the others, last first; or NULL */
    struct Pass *outer;
} Pass;

/* A temporary. The pass ends when it is released, which must be after any that it encloses. */
Pass *pass_start(Value sequence);

/* As sequence_item(). */
Value pass_item(const Pass *pass, size_t index);

#endif
