/* array.h: the immutable block of numbers that a twill tensor names.
 *
 * An array is a shape, a dtype and packed row-major elements. Whoever makes one
 * fills it; from then on it changes only through select_write(), and only when
 * nothing else holds it. So results can share storage and still act as copies.
 *
 * Not every array has elements of its own, though code that reads them through
 * array_data() need not know. An alias shows those of another array, and a traced
 * array (trace.h) those of its primal. A pending array (pending.h) or a swapped
 * one (swapped.h) gets them when they are first asked for. A hollow array has a
 * shape and a dtype but no elements at all.
 *
 * Every function that returns an array returns a temporary or an argument. */
#ifndef TWILL_TENSOR_ARRAY_H
#define TWILL_TENSOR_ARRAY_H

#include "base/object.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

typedef struct Array {
    Object object;
    Shape shape;
    void *stored; /* for tensor/ to manage: array_data() gives the elements */
    size_t count;
    struct Array *owner; /* the array whose elements these are, or NULL for this one */
    DType dtype;
    bool traced; /* it is a Traced, though perhaps of a level that has ended */
    bool hollow;
    bool borrowed; /* its elements are not ours to write or free */
    bool swapped;  /* it is a transpose that has not been copied (swapped.h) */
} Array;

/* Elements that take no more than this lie in the block of their array's header. */
enum { INLINE_BYTES = 128 };

static inline bool array_is_hollow(const Array *x) {
    return x->hollow;
}

/* The failure of an attempt to read a hollow array. The checker takes it to mean that the outcome
 * depends on elements that it does not know. */
extern const char ELEMENTS_UNKNOWN[];

void *array_compute(const Array *x);

/* The elements. It fails if x is hollow. If x is pending they are computed first, which a piece of
 * pool work cannot do. */
static inline void *array_data(const Array *x) {
    return LIKELY(x->stored) ? x->stored : array_compute(x);
}

/* x, which is no longer pending. */
static inline Array *array_computed(Array *x) {
    array_data(x);
    return x;
}

/* The elements are left for the caller to fill. */
Array *array_new(DType dtype, Shape shape);

/* The same with x's dtype and shape. Unlike array_new, it leaves every pending array as it is. */
Array *array_like(const Array *x);

Array *array_filled(DType dtype, Shape shape, double value);
Array *array_hollow(DType dtype, Shape shape);

/* A rank-0 f64. */
Array *array_number(double value);

/* x's elements under another shape of the same count, as a constant. */
Array *array_alias(Array *x, Shape shape);

/* Elements that belong to the keeper, such as a mapped file, which the array retains. They may be
 * unaligned, and are never written: the array has an owner. */
Array *array_borrowed(DType dtype, Shape shape, const void *elements, Object *keeper);

/* x as a constant to every derivative in progress. */
static inline Array *array_constant(Array *x) {
    while (x->traced)
        x = x->owner;
    return x;
}

/* A constant with x's elements in storage of its own. */
Array *array_copy(const Array *x);

/* x, or a copy if its elements are unaligned, for code that reads them through a plain pointer. */
static inline Array *array_aligned(Array *x) {
    return (uintptr_t)array_data(x) % dtype_size(x->dtype) == 0 ? x : array_copy(x);
}

static inline bool array_is_number(const Array *x) {
    return x->shape.rank == 0 && x->dtype == F64;
}

/* For reading elements, which may be borrowed. */
typedef double UnalignedF64 __attribute__((aligned(1)));
typedef float UnalignedF32 __attribute__((aligned(1)));

/* Element `index` in row-major order. */
static inline double array_get(const Array *x, size_t index) {
    if (x->dtype == F64)
        return ((const UnalignedF64 *)array_data(x))[index];
    if (x->dtype == F32)
        return ((const UnalignedF32 *)array_data(x))[index];
    return element_get(array_data(x), x->dtype, index);
}

/* Whether its one holder may write to its elements directly. */
static inline bool array_is_writable(const Array *x) {
    return is_unshared(x) && !x->owner;
}

static inline size_t array_bytes(const Array *x) {
    return x->count * dtype_size(x->dtype);
}

/* Equal shapes and equal elements, whatever the dtypes. */
bool array_equal(const Array *a, const Array *b);
bool array_all_finite(const Array *x);

/* Whether a derivative in progress depends on x. */
bool array_is_differentiated(const Array *x);

#endif
