#include "tensor/walk.h"

static bool continues(const WalkAxis *outer, const WalkAxis *inner) {
    for (int track = 0; track < TRACKS; track++)
        if (outer->stride[track] != inner->stride[track] * inner->size)
            return false;
    return true;
}

void walk_init(Walk *walk, const WalkAxis *axis, int rank) {
    int kept = 0;
    for (int i = rank - 1; i >= 0; i--) {
        if (axis[i].size == 1)
            continue;
        if (kept > 0 && continues(&axis[i], &walk->axis[kept - 1]))
            walk->axis[kept - 1].size *= axis[i].size;
        else
            walk->axis[kept++] = axis[i];
    }
    while (kept < 2)
        walk->axis[kept++] = (WalkAxis){.size = 1};
    walk->rank = kept;
}

Patch walk_patch(const Walk *walk, size_t begin, size_t end) {
    Patch patch = {0};
    size_t position[2] = {0}, rest = begin;
    for (int i = 0; i < walk->rank && rest > 0; i++) {
        const WalkAxis *axis = &walk->axis[i];
        size_t size = (size_t)axis->size, index = rest < size ? rest : rest % size;
        rest = rest < size ? 0 : rest / size;
        for (int track = 0; track < TRACKS; track++)
            patch.offset[track] += (Dim)index * axis->stride[track];
        if (i < 2)
            position[i] = index;
    }
    size_t row_length = walk->axis[0].size, rows_left = walk->axis[1].size - position[1];
    patch.columns = min_size(row_length - position[0], end - begin);
    patch.rows = patch.columns < row_length ? 1 : min_size(rows_left, (end - begin) / row_length);
    return patch;
}

void walk_broadcast(WalkAxis *axis, int rank, int track, Shape shape) {
    Dim stride = 1;
    for (int back = 1; back <= rank; back++) {
        Dim size = shape_from_end(shape, back);
        axis[rank - back].stride[track] = size == 1 ? 0 : stride;
        stride *= size;
    }
}
