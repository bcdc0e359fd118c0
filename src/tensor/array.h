/* array.h: the immutable block of numbers that a twill tensor names.
 *
 * An array is a shape, a dtype and packed row-major elements. The code that makes
 * one fills it. From then on only a scatter changes it, and only when nothing else
 * holds it (copy on write), so results can share storage and still act as copies.
 *
 *     stored   has elements: in a Buffer, perhaps on a device, or inline after its header
 *     alias    shows the elements of its owner under another shape
 *     lazy     gets a Buffer when its class computes it (ops/lazy/)
 *     traced   wraps its owner for a running transform (ops/trace.h)
 *     hollow   is abstract: it has a shape and a dtype but no elements
 *
 * array_compute(), array_read() and array_write() hide these differences.
 * Every function that returns an array returns a temporary or an argument. */
#ifndef TWILL_TENSOR_ARRAY_H
#define TWILL_TENSOR_ARRAY_H

#include "tensor/buffer.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

/* What a shape rule knows of an array. */
typedef struct {
    Shape shape;
    DType dtype;
} Form;

/* The kind of running transform that a wrapper belongs to. */
typedef enum __attribute__((packed)) {
    NOT_TRACING,
    TRACING_DERIVATIVE,
    TRACING_BATCH,
    TRACING_RECORD
} Tracing;

typedef struct Array {
    Object object; /* its class is an ArrayClass */
    Shape shape;
    void *stored; /* where the host finds the elements, or NULL if the class must be asked */
    size_t count;
    struct Array *owner; /* of an alias or a wrapper */
    Buffer *buffer;      /* NULL unless it has elements of its own that are not inline */
    DType dtype;
    bool traced; /* it is a wrapper, though perhaps of a transform that has ended */
    Tracing tracing;
    bool hollow;
    bool swapped; /* it is a lazy transpose (ops/lazy/swapped.h) */
} Array;

typedef struct {
    Class base;
    /* Gives a lazy array its Buffer. */
    void (*compute)(Array *x);
    /* The elements of an alias or a wrapper that is not hollow, and whose `stored` is NULL. */
    const void *(*elements)(Array *x);
} ArrayClass;

enum {
    INLINE_BYTES = 128,          /* the most that lie in the block of their array's header */
    MIN_LAZY = INLINE_BYTES + 1, /* so many elements need a Buffer, whatever their dtype */
};

static inline Form array_form(const Array *x) {
    return (Form){.shape = x->shape, .dtype = x->dtype};
}

static inline size_t array_bytes(const Array *x) {
    return x->count * dtype_size(x->dtype);
}

static inline bool array_is_hollow(const Array *x) {
    return x->hollow;
}

static inline bool array_is_number(const Array *x) {
    return x->shape.rank == 0 && x->dtype == F64;
}

/* Making arrays */

/* The elements are left for the caller to fill. If their memory would be a new peak, lazy arrays
 * that keep more memory alive than they would take are computed first. */
Array *array_new(DType dtype, Shape shape);

/* The same with x's shape, but it computes no lazy array. */
Array *array_like(const Array *x, DType dtype);

/* Its Buffer, however small, takes memory only when the host or a device first writes to it. */
Array *array_unplaced(DType dtype, Shape shape);

Array *array_filled(DType dtype, Shape shape, double value);
Array *array_hollow(DType dtype, Shape shape);

/* A rank-0 f64. */
Array *array_number(double value);

/* A rank-0 i64. */
Array *array_integer(int64_t value);

/* The elements of x, which is not traced, under another shape of the same count. */
Array *array_alias(Array *x, Shape shape);

/* Elements that belong to the lender, such as a mapped file, which the array keeps alive. They may
 * be unaligned, and are never written. */
Array *array_borrowed(DType dtype, Shape shape, const void *elements, Object *lender);

/* An untraced array with x's elements in storage of its own. */
Array *array_copy(const Array *x);

/* Reaching the elements */

/* The failure of an attempt to read a hollow array. The checker takes it to mean that the outcome
 * depends on elements that it does not know. */
extern const char ELEMENTS_UNKNOWN[];

/* The stored, lazy or hollow array beneath any aliases and wrappers. */
static inline Array *array_source(Array *x) {
    while (x->owner)
        x = x->owner;
    return x;
}

/* Whether x, which is such a source and is not hollow, has yet to be computed. */
static inline bool array_is_lazy(const Array *x) {
    return x->swapped || (!x->stored && !x->buffer);
}

/* The slow paths of the next two. */
void array_compute_slowly(Array *x);
const void *array_read_slowly(const Array *x);

/* Runs any lazy work behind x, and gives x, which may be left on a device. It fails if x is hollow.
 */
static inline Array *array_compute(Array *x) {
    if (UNLIKELY(!x->stored))
        array_compute_slowly(x);
    return x;
}

/* The elements in the host's memory, for reading. It computes x first. */
static inline const void *array_read(const Array *x) {
    return LIKELY(x->stored) ? x->stored : array_read_slowly(x);
}

/* x, which is not traced, with its elements in the host's memory. Getting them there may allocate,
 * so this must come before a piece of pool work reads it. */
static inline Array *array_fetch(Array *x) {
    array_read(x);
    return x;
}

/* Whether its one holder may write to it. An array with a borrowed Buffer is seen only through an
 * alias, and so is never writable. */
static inline bool array_is_writable(const Array *x) {
    return is_unshared(x) && !x->owner;
}

/* The elements in the host's memory, for writing. x is new, or array_is_writable() says so. */
static inline void *array_write(Array *x) {
    assert(!x->owner);
    void *elements = (void *)array_read(x);
    if (x->buffer)
        buffer_leave_device(x->buffer);
    return elements;
}

/* After a device has written to x: frees the host's elements, which are stale. */
void array_leave_host(Array *x);

/* x, or a copy if its elements are unaligned, for code that reads them through a plain pointer. */
static inline Array *array_aligned(Array *x) {
    return (uintptr_t)array_read(x) % dtype_size(x->dtype) == 0 ? x : array_copy(x);
}

/* Element `index` in row-major order. */
static inline double array_get(const Array *x, size_t index) {
    if (x->dtype == F64)
        return ((const UnalignedF64 *)array_read(x))[index];
    if (x->dtype == F32)
        return ((const UnalignedF32 *)array_read(x))[index];
    return element_get(array_read(x), x->dtype, index);
}

/* The same for an i64 array, exactly. */
static inline int64_t array_get_i64(const Array *x, size_t index) {
    assert(x->dtype == I64);
    return ((const UnalignedI64 *)array_read(x))[index];
}

/* Equal shapes and equal elements, whatever the dtypes. */
bool array_equal(const Array *a, const Array *b);
bool array_all_finite(const Array *x);

/* Wrappers */

/* Whether any running transform follows x. */
static inline bool array_is_followed(const Array *x) {
    while (x->traced && x->tracing == NOT_TRACING)
        x = x->owner;
    return x->traced;
}

/* Whether one but the recorder does. If not, x's elements can stand for it, though reading them
 * ties a recording to their values (transforms/record.h). */
static inline bool array_is_traced(const Array *x) {
    while (x->traced && (x->tracing == NOT_TRACING || x->tracing == TRACING_RECORD))
        x = x->owner;
    return x->traced;
}

/* For a check of x's elements: the array that has those of every member, if x is batched. */
static inline const Array *array_of_all_members(const Array *x) {
    while (x->traced && x->tracing != TRACING_RECORD)
        x = x->owner;
    return x;
}

static inline bool array_is_recorded(const Array *x) {
    return array_of_all_members(x)->traced;
}

/* Whether a running derivative depends on x. */
static inline bool array_is_differentiated(const Array *x) {
    while (x->traced && x->tracing != TRACING_DERIVATIVE)
        x = x->owner;
    return x->traced;
}

/* Whether x differs among the members of a running vmap, so that the host cannot read it. */
static inline bool array_is_batched(const Array *x) {
    while (x->traced && x->tracing != TRACING_BATCH)
        x = x->owner;
    return x->traced;
}

/* x without its derivatives' wrappers, down to the first wrapper of another running transform.
 * tensor_stop_gradient() also drops the derivatives beneath that one. */
static inline Array *array_peel_derivatives(Array *x) {
    while (x->traced && (x->tracing == NOT_TRACING || x->tracing == TRACING_DERIVATIVE))
        x = x->owner;
    return x;
}

#endif
