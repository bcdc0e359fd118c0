#include "ops/linalg/diagonals.h"

#include "base/error.h"
#include "ops/fill.h"
#include "ops/gather.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/linalg/matrices.h"

static Dim least(Dim a, Dim b) {
    return a < b ? a : b;
}

Array *tensor_diagonal(Array *x, Dim k) {
    require_matrices(x);
    Dim rows = matrix_rows(x), columns = matrix_columns(x);
    bool is_inside = k > -rows && k < columns;
    Dim row = is_inside && k < 0 ? -k : 0, column = is_inside && k > 0 ? k : 0;
    View *view = view_whole(x->shape);
    view->origin = row * columns + column;
    view->rank--;
    view->axis[view->rank - 1].size = is_inside ? least(rows - row, columns - column) : 0;
    view->axis[view->rank - 1].stride[IN_ARRAY] = columns + 1;
    return tensor_gather(x, (Selection){.view = view});
}

/* The mask of where an element's column less its row stands in that relation to k. */
static Array *offset_mask(Dim rows, Dim columns, MapKind relation, Dim k, bool hollow) {
    Array *row = as_columns(tensor_range((double)k, 1, rows, hollow));
    return tensor_binary(relation, tensor_range(0, 1, columns, hollow), row);
}

static Array *kept_where(Array *x, MapKind relation, Dim k) {
    require_matrices(x);
    if (x->count == 0)
        return x;
    Array *mask = offset_mask(matrix_rows(x), matrix_columns(x), relation, k, array_is_hollow(x));
    return tensor_where(mask, x, number_like(x, 0));
}

Array *tensor_lower(Array *x, Dim k) {
    return kept_where(x, MAP_LESS_EQUAL, k);
}

Array *tensor_upper(Array *x, Dim k) {
    return kept_where(x, MAP_GREATER_EQUAL, k);
}

Array *tensor_diagonal_matrices(Array *vectors, Dim k) {
    int last = vectors->shape.rank - 1;
    if (last < 0)
        fail("expected a vector or a batch of them, found a scalar");
    if (k < -INT32_MAX || k > INT32_MAX)
        fail("no memory could hold a matrix with so distant a diagonal");
    Array *row = tensor_pad(vectors, last, k > 0 ? k : 0, k < 0 ? -k : 0, array_number(0));
    Shape square = shape_inserted(row->shape, last, row->shape.dim[last]);
    return kept_where(tensor_broadcast(as_rows(row), square), MAP_EQUAL, k);
}

Array *diagonal_mask(const Array *x) {
    return offset_mask(matrix_rows(x), matrix_columns(x), MAP_EQUAL, 0, array_is_hollow(x));
}

Array *identity_like(const Array *x) {
    return tensor_eye(x->dtype, matrix_columns(x), array_is_hollow(x));
}
