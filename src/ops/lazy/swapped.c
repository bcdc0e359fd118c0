#include "ops/lazy/swapped.h"

#include <string.h>

#include "base/profile.h"
#include "cpu/transpose.h"
#include "gpu/kernels/kernels.h"
#include "ops/lazy/placement.h"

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

static Array *transposed_on_host(Array *x, Shape shape) {
    size_t rows = shape_from_end(x->shape, 2), columns = shape_from_end(x->shape, 1);
    Array *copy = array_unplaced(x->dtype, shape);
    transpose_matrices(x->dtype, array_write(copy), array_read(x), x->count / rows / columns, rows,
                       columns);
    return copy;
}

/* Makes the copy, and lets go of the original. */
static void compute_swapped(Array *x) {
    Mark mark = temporaries_mark();
    Array *original = swapped_original(x);
    ProfileSite *reader = profile_site();
    profile_resume(((Swapped *)x)->site);
    Array *copy = goes_to_device(&original, 1, x->count) ? gpu_transpose(original, x->shape) : NULL;
    copy = copy ? copy : transposed_on_host(original, x->shape);
    profile_resume(reader);
    x->buffer = retain(copy->buffer);
    x->stored = copy->stored;
    x->swapped = false;
    release(original);
    temporaries_cut(mark);
}

static const ArrayClass swapped_class = {.base.destroy = destroy_swapped,
                                         .compute = compute_swapped};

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
