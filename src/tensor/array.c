#include "tensor/array.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/pool.h"
#include "base/runtime.h"

enum {
    FIRST_REVIEW = 16 << 20, /* bytes in use */
    GROWTH_PER_REVIEW = 16,  /* the next comes when they have grown by one part in this many */
};

const char ELEMENTS_UNKNOWN[] = "the elements are not known";

/* The sizes of the axes follow the header, and any inline elements follow those. */
static size_t header_bytes(int rank) {
    return sizeof(Array) + (size_t)rank * sizeof(Dim);
}

static void destroy_inline(Object *object) {
    Array *x = (Array *)object;
    memory_free(x, header_bytes(x->shape.rank) + array_bytes(x));
}

/* The header lies in the buffer's spare bytes, and is freed with the buffer. */
static void destroy_buffered(Object *object) {
    buffer_release(((Array *)object)->buffer);
}

static void destroy_header(Object *object) {
    Array *x = (Array *)object;
    release_if_any(x->owner);
    memory_free(x, header_bytes(x->shape.rank));
}

static const void *alias_elements(Array *x) {
    return x->stored = array_fetch(x->owner)->stored;
}

static const ArrayClass inline_class = {.base.destroy = destroy_inline};
static const ArrayClass buffered_class = {.base.destroy = destroy_buffered};
static const ArrayClass hollow_class = {.base.destroy = destroy_header};
static const ArrayClass alias_class = {.base.destroy = destroy_header, .elements = alias_elements};

/* Makes a temporary array, with no elements yet, in the memory at x. */
ALWAYS_INLINE Array *init_header(Array *x, const ArrayClass *class, DType dtype, Shape shape,
                                 size_t count, Buffer *buffer) {
    Dim *dim = (Dim *)(x + 1);
    for (int i = 0; i < shape.rank; i++)
        dim[i] = shape.dim[i];
    *x = (Array){.object = {.class = &class->base, .references = 1},
                 .shape = {.dim = dim, .rank = shape.rank},
                 .count = count,
                 .buffer = buffer,
                 .dtype = dtype};
    return temporary(x);
}

ALWAYS_INLINE Array *new_header(const ArrayClass *class, DType dtype, Shape shape, size_t count,
                                size_t inline_bytes) {
    Array *x = memory_alloc(header_bytes(shape.rank) + inline_bytes);
    return init_header(x, class, dtype, shape, count, NULL);
}

ALWAYS_INLINE Array *new_with_empty_buffer(DType dtype, Shape shape, size_t count) {
    Buffer *buffer = buffer_empty(header_bytes(shape.rank));
    return init_header(buffer_spare(buffer), &buffered_class, dtype, shape, count, buffer);
}

ALWAYS_INLINE Array *new_stored(DType dtype, Shape shape, size_t count) {
    size_t bytes = count * dtype_size(dtype);
    if (bytes <= INLINE_BYTES) {
        Array *x = new_header(&inline_class, dtype, shape, count, bytes);
        x->stored = (char *)x + header_bytes(shape.rank);
        return x;
    }
    Array *x = new_with_empty_buffer(dtype, shape, count);
    x->stored = buffer_allocate(x->buffer, bytes);
    return x;
}

/* Before `bytes` more take the memory in use to a new peak, lazy evaluation may free some. */
static void make_room(size_t bytes) {
    FusionState *fusion = &runtime()->fusion;
    if (memory_use().live + bytes < max_size(fusion->review_at, FIRST_REVIEW))
        return;
    if (fusion->review)
        fusion->review();
    size_t live = memory_use().live + bytes;
    fusion->review_at = max_size(fusion->review_at, live + live / GROWTH_PER_REVIEW);
}

Array *array_new(DType dtype, Shape shape) {
    size_t count = shape_count(shape);
    if (count >= MIN_LAZY)
        make_room(count * dtype_size(dtype));
    return new_stored(dtype, shape, count);
}

Array *array_like(const Array *x, DType dtype) {
    return new_stored(dtype, x->shape, x->count);
}

Array *array_unplaced(DType dtype, Shape shape) {
    Array *x = new_with_empty_buffer(dtype, shape, shape_count(shape));
    memory_check_size(array_bytes(x));
    x->buffer->bytes = array_bytes(x);
    return x;
}

Array *array_hollow(DType dtype, Shape shape) {
    Array *x = new_header(&hollow_class, dtype, shape, shape_count(shape), 0);
    x->hollow = true;
    return x;
}

Array *array_number(double value) {
    Array *x = new_stored(F64, SCALAR_SHAPE, 1);
    *(double *)x->stored = value;
    return x;
}

Array *array_integer(int64_t value) {
    Array *x = new_stored(I64, SCALAR_SHAPE, 1);
    *(int64_t *)x->stored = value;
    return x;
}

Array *array_alias(Array *x, Shape shape) {
    Array *alias = new_header(&alias_class, x->dtype, shape, x->count, 0);
    alias->owner = retain(array_source(x));
    alias->stored = alias->owner->stored;
    alias->hollow = x->hollow;
    return alias;
}

Array *array_borrowed(DType dtype, Shape shape, const void *elements, Object *lender) {
    Array *x = new_with_empty_buffer(dtype, shape, shape_count(shape));
    buffer_borrow(x->buffer, elements, array_bytes(x), lender);
    x->stored = x->buffer->host;
    return array_alias(x, shape);
}

Array *array_copy(const Array *x) {
    Array *copy = array_new(x->dtype, x->shape);
    memcpy(array_write(copy), array_read(x), array_bytes(x));
    return copy;
}

static const ArrayClass *class_of(const Array *x) {
    return (const ArrayClass *)x->object.class;
}

/* Wrappers are passed over, because a transform may forbid reading but not computing. */
void array_compute_slowly(Array *x) {
    if (x->hollow)
        fail("%s", ELEMENTS_UNKNOWN);
    Array *source = array_source(x);
    if (array_is_lazy(source))
        class_of(source)->compute(source);
    if (!x->traced)
        x->stored = source->stored;
}

/* Reading changes nothing that the array's holders can see, so const is cast away. */
const void *array_read_slowly(const Array *x) {
    Array *changed = (Array *)x;
    if (x->owner && !x->hollow)
        return class_of(x)->elements(changed);
    array_compute_slowly(changed);
    assert(x->stored || !pool_is_busy());
    return changed->stored = buffer_on_host(x->buffer);
}

void array_leave_host(Array *x) {
    memory_free(x->buffer->host, x->buffer->bytes);
    x->stored = x->buffer->host = NULL;
}

typedef struct {
    Array *out;
    double value;
} Filling;

/* Sets one element, doubles the filled part by copying until it is a block that stays in the
 * cache, and then repeats that block. */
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
    Filling filling = {.out = array_new(dtype, shape), .value = value};
    if (filling.out->count == 1)
        element_set(filling.out->stored, dtype, 0, value);
    else if (filling.out->count > 1)
        pool_for(fill_range, &filling, filling.out->count, 1);
    return filling.out;
}

/* For elements that are equal as f64s. Two i64s, or an i64 and a float, may still differ. */
static bool is_exactly(const Array *integers, const Array *other, size_t index) {
    if (other->dtype == I64)
        return array_get_i64(integers, index) == array_get_i64(other, index);
    double number = array_get(other, index);
    return fits_i64(number) && array_get_i64(integers, index) == (int64_t)number;
}

bool array_equal(const Array *a, const Array *b) {
    if (!shape_equal(a->shape, b->shape))
        return false;
    if (b->dtype == I64 && a->dtype != I64)
        return array_equal(b, a);
    for (size_t i = 0; i < a->count; i++)
        if (array_get(a, i) != array_get(b, i) || (a->dtype == I64 && !is_exactly(a, b, i)))
            return false;
    return true;
}

bool array_all_finite(const Array *x) {
    for (size_t i = 0; i < x->count; i++)
        if (!isfinite(array_get(x, i)))
            return false;
    return true;
}
