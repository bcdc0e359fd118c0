#include "ops/swapped.h"

#include <string.h>

#include "base/memory.h"
#include "cpu/transpose.h"

typedef struct {
    Array array;
    Array *original; /* while array.swapped */
    Dim dim[];
} Swapped;

static size_t swapped_bytes(int rank) {
    return sizeof(Swapped) + (size_t)rank * sizeof(Dim);
}

static void destroy_swapped(Object *object) {
    Swapped *x = (Swapped *)object;
    if (x->array.swapped)
        release(x->original);
    memory_free(x->array.stored, array_bytes(&x->array));
    memory_free(x, swapped_bytes(x->array.shape.rank));
}

static const Class swapped_class = {destroy_swapped};

Array *swapped_new(Array *x) {
    int rank = x->shape.rank;
    Swapped *swapped = object_new(&swapped_class, swapped_bytes(rank));
    memcpy(swapped->dim, x->shape.dim, (size_t)rank * sizeof(Dim));
    swapped->dim[rank - 2] = x->shape.dim[rank - 1];
    swapped->dim[rank - 1] = x->shape.dim[rank - 2];
    swapped->array = (Array){.object = swapped->array.object,
                             .shape = {swapped->dim, rank},
                             .count = x->count,
                             .dtype = x->dtype,
                             .swapped = true};
    swapped->original = retain(x);
    return temporary(swapped);
}

Array *swapped_original(const Array *x) {
    assert(x->swapped);
    return ((const Swapped *)x)->original;
}

void swapped_copy(Array *x) {
    Array *original = swapped_original(x);
    size_t rows = shape_from_end(original->shape, 2), columns = shape_from_end(original->shape, 1);
    x->stored = memory_alloc(array_bytes(x));
    transpose_matrices(x->dtype, x->stored, array_data(original), x->count / rows / columns, rows,
                       columns);
    x->swapped = false;
    release(original);
}
