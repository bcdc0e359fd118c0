#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/object.h"

/* Far beyond any memory, yet small enough that offsets in bytes cannot overflow. */
static const uint64_t max_count = (uint64_t)1 << 56;

void shape_check_rank(size_t rank) {
    if (rank > MAX_RANK)
        fail("a tensor can have at most %d axes, but this one would have %zu", MAX_RANK, rank);
}

Dim *shape_room(size_t rank) {
    shape_check_rank(rank);
    return scratch(rank, sizeof(Dim));
}

/* The product of the sizes other than 0 must be small too, because it is used as a stride. The
 * conversion to unsigned makes a negative size too large. */
ALWAYS_INLINE bool count_if_possible(Shape shape, size_t *count) {
    uint64_t filled = 1;
    *count = 1;
    for (int i = 0; i < shape.rank; i++) {
        uint64_t size = (uint64_t)shape.dim[i];
        if (size != 0 && (__builtin_mul_overflow(filled, size, &filled) || filled > max_count))
            return false;
        *count *= size;
    }
    return true;
}

bool shape_is_possible(Shape shape) {
    size_t count;
    return count_if_possible(shape, &count);
}

static NO_INLINE _Noreturn void fail_impossible(Shape shape) {
    for (int i = 0; i < shape.rank; i++)
        if (shape.dim[i] < 0)
            fail("the shape %s has a negative size", shape_text(shape));
    fail("the shape %s is too large for any memory", shape_text(shape));
}

size_t shape_count(Shape shape) {
    size_t count;
    if (!count_if_possible(shape, &count))
        fail_impossible(shape);
    return count;
}

const char *shape_text(Shape shape) {
    size_t room = sizeof "[]" + (size_t)shape.rank * sizeof ", -9223372036854775808";
    char *text = scratch(room, 1);
    size_t length = (size_t)snprintf(text, room, "[");
    for (int i = 0; i < shape.rank; i++)
        length += snprintf(text + length, room - length, "%s%" PRId64, i ? ", " : "", shape.dim[i]);
    snprintf(text + length, room - length, "]");
    return text;
}

int shape_axis(Shape shape, int64_t axis) {
    if (shape.rank == 0)
        fail("expected a tensor with an axis, found a scalar");
    if (axis < -shape.rank || axis >= shape.rank)
        fail("the shape %s has no axis %" PRId64 ": expected %d to %d", shape_text(shape), axis,
             -shape.rank, shape.rank - 1);
    return (int)(axis < 0 ? axis + shape.rank : axis);
}

Shape shape_part(Shape shape, int begin, int end) {
    return begin < end ? (Shape){.dim = shape.dim + begin, .rank = end - begin} : SCALAR_SHAPE;
}

Shape shape_join(Shape a, Shape b) {
    Dim *dim = shape_room((size_t)a.rank + b.rank);
    for (int i = 0; i < a.rank; i++)
        dim[i] = a.dim[i];
    for (int i = 0; i < b.rank; i++)
        dim[a.rank + i] = b.dim[i];
    return (Shape){.dim = dim, .rank = a.rank + b.rank};
}

Shape shape_with(Shape shape, int axis, Dim size) {
    Dim *dim = shape_room(shape.rank);
    for (int i = 0; i < shape.rank; i++)
        dim[i] = i == axis ? size : shape.dim[i];
    return (Shape){.dim = dim, .rank = shape.rank};
}

Shape shape_inserted(Shape shape, int axis, Dim size) {
    Dim *dim = shape_room((size_t)shape.rank + 1);
    for (int i = 0; i < shape.rank; i++)
        dim[i < axis ? i : i + 1] = shape.dim[i];
    dim[axis] = size;
    return (Shape){.dim = dim, .rank = shape.rank + 1};
}

Shape shape_reduced(Shape shape, Axes axes, bool keep) {
    Dim *dim = shape_room(shape.rank);
    int rank = 0;
    for (int i = 0; i < shape.rank; i++) {
        if (!(axes & axis_bit(i)))
            dim[rank++] = shape.dim[i];
        else if (keep)
            dim[rank++] = 1;
    }
    return (Shape){.dim = dim, .rank = rank};
}

Dim shape_count_over(Shape shape, Axes axes) {
    Dim count = 1;
    for (int i = 0; i < shape.rank; i++)
        if (axes & axis_bit(i))
            count *= shape.dim[i];
    return count;
}

bool shape_stretches_to(Shape from, Shape to) {
    if (from.rank > to.rank)
        return false;
    for (int back = 1; back <= from.rank; back++) {
        Dim size = shape_from_end(from, back);
        if (size != 1 && size != shape_from_end(to, back))
            return false;
    }
    return true;
}

bool shape_broadcast(Shape a, Shape b, Shape *both) {
    if (shape_stretches_to(b, a)) {
        *both = a;
        return true;
    }
    if (shape_stretches_to(a, b)) {
        *both = b;
        return true;
    }
    int rank = a.rank > b.rank ? a.rank : b.rank;
    Dim *dim = shape_room(rank);
    for (int back = 1; back <= rank; back++) {
        Dim left = shape_from_end(a, back), right = shape_from_end(b, back);
        if (left != right && left != 1 && right != 1)
            return false;
        dim[rank - back] = left == 1 ? right : left;
    }
    *both = (Shape){.dim = dim, .rank = rank};
    return true;
}

Runs shape_runs(Shape shape, int axis) {
    return (Runs){.outer = shape_count(shape_part(shape, 0, axis)),
                  .length = shape.dim[axis],
                  .inner = shape_count(shape_part(shape, axis + 1, shape.rank))};
}
