#include "tensor/view.h"

#include <string.h>

#include "base/object.h"

View *view_new(int rank) {
    shape_check_rank(rank);
    size_t bytes = view_bytes(&(View){.rank = rank});
    View *view = memset(scratch(bytes, 1), 0, bytes);
    view->rank = rank;
    return view;
}

View *view_whole(Shape shape) {
    View *view = view_new(shape.rank);
    for (int i = 0; i < shape.rank; i++)
        view->axis[i].size = shape.dim[i];
    walk_broadcast(view->axis, shape.rank, IN_ARRAY, shape);
    return view;
}

void view_narrow(View *view, int axis, Dim start, Dim count, Dim step) {
    WalkAxis *narrowed = &view->axis[axis];
    view->origin += start * narrowed->stride[IN_ARRAY];
    narrowed->size = count;
    narrowed->stride[IN_ARRAY] *= count > 1 ? step : 0;
}

Shape view_shape(const View *view) {
    Dim *dim = shape_room(view->rank);
    for (int i = 0; i < view->rank; i++)
        dim[i] = view->axis[i].size;
    return (Shape){.dim = dim, .rank = (int)view->rank};
}
