/* sum.h: pairwise summation of trees of tensors, along one binary tree over the items' indices.
 *
 * A node at level k covers the 2^k items from a multiple of 2^k on, as far as there are any. Its
 * sum is its left half plus its right half, so five items give ((0 + 1) + (2 + 3)) + 4. Who adds a
 * node, and when, cannot change a bit.
 *
 * A tree is flattened into its *form*, which says all but its numbers, and its elements, leaf after
 * leaf. Any thread can add those, and ranks can cut them into slices. */
#ifndef TWILL_PARALLEL_SUM_H
#define TWILL_PARALLEL_SUM_H

#include <pthread.h>

#include "parallel/parcel/blob.h"
#include "value/value.h"

/* Elements may be cut at any multiple of this many bytes. */
enum { SLICE_ALIGNMENT = 8 };

/* The sum of one node. */
typedef struct Subtotal {
    struct Subtotal *next;
    size_t first; /* item */
    int level;
    bool has_overflowed;
    Blob *form, *elements; /* owned */
    size_t offset;         /* where those lie among all the elements, if they are a slice */
} Subtotal;

/* The caller owns each, until it hands it to subtotals_add(). The first fails unless the value is
 * a tree of numbers. The second leaves `length` bytes of elements to be filled. */
Subtotal *subtotal_of(Value result, size_t item);
Subtotal *subtotal_new(Chars form, size_t length);

/* Frees those that follow it too. */
void subtotal_free(Subtotal *subtotal);

/* Nodes that wait for their siblings. */
typedef struct {
    Subtotal *waiting; /* owned */
    size_t item_count;
    pthread_mutex_t *lock; /* if threads share it; or NULL */
} Subtotals;

/* Adds it to its sibling if that is there, and so on up. It cannot fail: of two whose forms
 * differ it keeps the left, since require_same_form() will end the call. */
void subtotals_add(Subtotals *subtotals, Subtotal *node);

/* The level of the highest node that starts at `first` and covers no item from `end` on. */
int highest_level(size_t first, size_t end, size_t item_count);

/* The bytes of elements that go with a form. */
size_t form_length(Chars form);
bool form_can_overflow(Chars form);

void require_same_form(Chars of_first, Chars form, size_t item);

/* The tree again, as a temporary. */
Value tree_of(Chars form, const char *elements);

#endif
