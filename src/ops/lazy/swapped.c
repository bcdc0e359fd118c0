#include "ops/lazy/swapped.h"

#include <string.h>

#include "base/profile.h"
#include "cpu/transpose.h"

typedef struct {
    Array array;
    Array *original;   /* while array.swapped */
    ProfileSite *site; /* which asked for it, if there is a profile */
    Dim dim[];
} Swapped;

static size_t swapped_bytes(int rank) {
    return sizeof(Swapped) + (size_t)rank * sizeof(Dim);
}

static void destroy_swapped(Object *object) {
    Swapped *x = (Swapped *)object;
    if (x->array.swapped)
        release(x->original);
    release_if_any(x->array.buffer);
    memory_free(x, swapped_bytes(x->array.shape.rank));
}

/* Makes the copy, and lets go of the original. */
static const void *swapped_elements(Array *x) {
    Array *original = swapped_original(x);
    size_t rows = shape_from_end(original->shape, 2), columns = shape_from_end(original->shape, 1);
    if (!x->buffer) /* an attempt that ran out of memory leaves an empty one */
        x->buffer = buffer_empty(0);
    x->stored = buffer_allocate(x->buffer, array_bytes(x));
    ProfileSite *reader = profile_site();
    profile_resume(((Swapped *)x)->site);
    transpose_matrices(x->dtype, x->stored, array_read(original), x->count / rows / columns, rows,
                       columns);
    profile_resume(reader);
    x->swapped = false;
    release(original);
    return x->stored;
}

static const ArrayClass swapped_class = {.base.destroy = destroy_swapped,
                                         .elements = swapped_elements};

Array *swapped_new(Array *x) {
    int rank = x->shape.rank;
    Swapped *swapped = object_new(&swapped_class.base, swapped_bytes(rank));
    memcpy(swapped->dim, x->shape.dim, (size_t)rank * sizeof(Dim));
    swapped->dim[rank - 2] = x->shape.dim[rank - 1];
    swapped->dim[rank - 1] = x->shape.dim[rank - 2];
    swapped->array = (Array){.object = swapped->array.object,
                             .shape = {.dim = swapped->dim, .rank = rank},
                             .count = x->count,
                             .dtype = x->dtype,
                             .swapped = true};
    swapped->original = retain(x);
    swapped->site = profile_site();
    return temporary(swapped);
}

Array *swapped_original(const Array *x) {
    assert(x->swapped);
    return ((const Swapped *)x)->original;
}
