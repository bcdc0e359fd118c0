/* shape.h: the sizes of a tensor's axes.
 *
 * A Shape borrows its sizes, from an array or from scratch memory, so it is
 * passed by value and lives as long as a temporary does. */
#ifndef TWILL_TENSOR_SHAPE_H
#define TWILL_TENSOR_SHAPE_H

#include "base/common.h"

enum { MAX_RANK = 64 };

typedef int64_t Dim;

typedef struct {
    const Dim *dim;
    int rank;
} Shape;

#define SCALAR_SHAPE ((Shape){NULL, 0})

/* A shape that lives to the end of the enclosing block: SHAPE(rows, columns). */
#define SHAPE(...) ((Shape){(const Dim[]){__VA_ARGS__}, (int)COUNT_OF(((Dim[]){__VA_ARGS__}))})

/* A set of axes, with bit i for axis i. */
typedef uint64_t Axes;

static inline Axes axis_bit(int axis) {
    assert(axis >= 0 && axis < MAX_RANK);
    return (Axes)1 << axis;
}

static inline Axes all_axes(int rank) {
    return rank == MAX_RANK ? ~(Axes)0 : axis_bit(rank) - 1;
}

static inline bool shape_equal(Shape a, Shape b) {
    if (a.rank != b.rank)
        return false;
    for (int i = 0; i < a.rank; i++)
        if (a.dim[i] != b.dim[i])
            return false;
    return true;
}

/* The size of axis -back, as broadcasting sees it: 1 if there is no such axis. */
static inline Dim shape_from_end(Shape shape, int back) {
    return back <= shape.rank ? shape.dim[shape.rank - back] : 1;
}

/* Fails above MAX_RANK. */
void shape_check_rank(size_t rank);

/* Scratch room for the sizes of a new shape. */
Dim *shape_room(size_t rank);

/* Whether some memory could hold a tensor of this shape. */
bool shape_is_possible(Shape shape);

/* The number of elements. Fails if a size is negative or no memory could hold them. */
size_t shape_count(Shape shape);

/* The product of the sizes of these axes. */
Dim shape_count_over(Shape shape, Axes axes);

/* "[2, 3]", as a temporary. */
const char *shape_text(Shape shape);

/* An axis counted from the front. Fails unless -rank <= axis < rank. */
int shape_axis(Shape shape, int64_t axis);

Shape shape_part(Shape shape, int begin, int end);
Shape shape_join(Shape a, Shape b);
Shape shape_with(Shape shape, int axis, Dim size);
Shape shape_inserted(Shape shape, int axis, Dim size);

/* The shape without these axes or, with keep, with a size of 1 at each. */
Shape shape_reduced(Shape shape, Axes axes, bool keep);

/* NumPy's rule. Returns false if the two do not broadcast. */
bool shape_broadcast(Shape a, Shape b, Shape *both);

/* Whether broadcasting `from` can give exactly `to`. */
bool shape_stretches_to(Shape from, Shape to);

/* A tensor seen along one axis: outer * inner runs, each of `length` elements `inner` apart. */
typedef struct {
    size_t outer, length, inner;
} Runs;

Runs shape_runs(Shape shape, int axis);

#endif
