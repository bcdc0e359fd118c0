#include "tensor/array.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/pool.h"
#include "ir/plan.h"
#include "ops/swapped.h"

/* The sizes follow the header in its block. */
static size_t header_bytes(int rank) {
    return sizeof(Array) + (size_t)rank * sizeof(Dim);
}

static void destroy_array(Object *object) {
    Array *x = (Array *)object;
    size_t block = header_bytes(x->shape.rank);
    if (x->owner)
        release(x->owner);
    else if (array_bytes(x) > INLINE_BYTES)
        memory_free(x->stored, array_bytes(x));
    else if (x->stored)
        block += array_bytes(x);
    memory_free(x, block);
}

static const Class array_class = {destroy_array};

ALWAYS_INLINE Array *new_header(DType dtype, Shape shape, size_t count, size_t inline_bytes) {
    Array *x = object_new(&array_class, header_bytes(shape.rank) + inline_bytes);
    Dim *dim = (Dim *)(x + 1);
    for (int i = 0; i < shape.rank; i++)
        dim[i] = shape.dim[i];
    *x = (Array){.object = x->object, .shape = {dim, shape.rank}, .count = count, .dtype = dtype};
    return temporary(x);
}

ALWAYS_INLINE Array *new_stored(DType dtype, Shape shape, size_t count) {
    size_t bytes = count * dtype_size(dtype);
    bool is_inline = bytes <= INLINE_BYTES;
    Array *x = new_header(dtype, shape, count, is_inline ? bytes : 0);
    x->stored = is_inline ? (char *)x + header_bytes(shape.rank) : memory_alloc(bytes);
    return x;
}

Array *array_new(DType dtype, Shape shape) {
    size_t count = shape_count(shape);
    if (count >= MIN_PENDING)
        pending_make_room(count * dtype_size(dtype));
    return new_stored(dtype, shape, count);
}

Array *array_like(const Array *x) {
    return new_stored(x->dtype, x->shape, x->count);
}

Array *array_hollow(DType dtype, Shape shape) {
    Array *x = new_header(dtype, shape, shape_count(shape), 0);
    x->hollow = true;
    return x;
}

/* To its holders a pending array already has its elements, so computing them is no change. */
void *array_compute(const Array *x) {
    if (x->hollow)
        fail("%s", ELEMENTS_UNKNOWN);
    Array *view = (Array *)x;
    Pending *pending = pending_of(view);
    if (pending)
        plan_compute(pending);
    else if (array_source(view)->swapped)
        swapped_copy(array_source(view));
    view->stored = array_source(view)->stored;
    return view->stored;
}

const char ELEMENTS_UNKNOWN[] = "the elements are not known";

Array *array_number(double value) {
    Array *x = new_stored(F64, SCALAR_SHAPE, 1);
    *(double *)x->stored = value;
    return x;
}

Array *array_alias(Array *x, Shape shape) {
    Array *alias = new_header(x->dtype, shape, x->count, 0);
    alias->owner = retain(array_source(x));
    alias->stored = alias->owner->stored;
    alias->hollow = x->hollow;
    return alias;
}

/* The owner of borrowed elements. Only its alias holds it. */
typedef struct {
    Array array;
    Object *keeper;
} Loan;

static void destroy_loan(Object *object) {
    release(((Loan *)object)->keeper);
    memory_free(object, sizeof(Loan));
}

static const Class loan_class = {destroy_loan};

Array *array_borrowed(DType dtype, Shape shape, const void *elements, Object *keeper) {
    size_t count = shape_count(shape);
    Loan *loan = object_new(&loan_class, sizeof *loan);
    loan->array = (Array){
        .object = loan->array.object, .stored = (void *)elements, .count = count, .dtype = dtype};
    loan->array.borrowed = true;
    loan->keeper = retain(keeper);
    return array_alias(temporary(loan), shape);
}

Array *array_copy(const Array *x) {
    Array *copy = array_new(x->dtype, x->shape);
    memcpy(copy->stored, array_data(x), array_bytes(x));
    return copy;
}

typedef struct {
    Array *out;
    double value;
} Filling;

/* Doubles the filled part until it is a block that stays in the cache, then repeats that. */
static void fill_range(void *job, size_t begin, size_t end) {
    enum { BLOCK = 4096 };
    const Filling *filling = job;
    size_t size = dtype_size(filling->out->dtype), bytes = (end - begin) * size;
    char *start = (char *)filling->out->stored + begin * size;
    if (filling->value == 0 && !signbit(filling->value)) {
        memset(start, 0, bytes);
        return;
    }
    element_set(start, filling->out->dtype, 0, filling->value);
    for (size_t done = size, step; done < bytes; done += step) {
        step = min_size(min_size(done, BLOCK), bytes - done);
        memcpy(start + done, start, step);
    }
}

Array *array_filled(DType dtype, Shape shape, double value) {
    if (shape.rank == 0 && dtype == F64)
        return array_number(value);
    Filling filling = {array_new(dtype, shape), value};
    if (filling.out->count == 1)
        element_set(filling.out->stored, dtype, 0, value);
    else if (filling.out->count > 1)
        pool_for(fill_range, &filling, filling.out->count, 1);
    return filling.out;
}

bool array_equal(const Array *a, const Array *b) {
    if (!shape_equal(a->shape, b->shape))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (array_get(a, i) != array_get(b, i))
            return false;
    return true;
}

bool array_all_finite(const Array *x) {
    for (size_t i = 0; i < x->count; i++)
        if (!isfinite(array_get(x, i)))
            return false;
    return true;
}
