/* Fast paths: consecutive elements move by memcpy or the addition kernel. A transpose moves in
 * strips of a few columns, to use the whole of each cache line, and floats turn in registers. */
#include "tensor/view.h"

#include <string.h>

#include "base/pool.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

enum { STRIP = 16, SHORT_ROW = 4 };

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
    walk_broadcast(view->axis, view->rank, IN_ARRAY, shape);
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
    return (Shape){dim, view->rank};
}

typedef struct {
    Transfer transfer;
    DType dtype;
    char *array, *packed;
    const int32_t *ids;
    Dim lookup;
    bool is_transpose;  /* the rows, not the columns, are consecutive in the array */
    size_t count, band; /* the elements in all, and in one item of pool work */
    Walk walk;
} Move;

ALWAYS_INLINE void move_element(Transfer transfer, size_t size, char *in_array, char *packed) {
    if (transfer == READ)
        memcpy(packed, in_array, size);
    else if (transfer == REPLACE)
        memcpy(in_array, packed, size);
    else if (size == sizeof(float))
        *(float *)in_array += *(float *)packed;
    else
        *(double *)in_array += *(double *)packed;
}

/* Inlined with a constant transfer and size, each combination becomes a tight loop. */
ALWAYS_INLINE void move_elements(const Move *move, Transfer transfer, size_t size, Patch patch,
                                 char *packed) {
    const Dim *column = move->walk.axis[0].stride, *row = move->walk.axis[1].stride;
    const Dim step = column[IN_ARRAY] * (Dim)size, id_step = column[IN_IDS];
    const Dim lookup = move->lookup * (Dim)size;
    size_t strip = move->is_transpose ? STRIP : patch.columns;
    for (size_t first = 0; first < patch.columns; first += strip) {
        Dim begin = (Dim)first, end = (Dim)min_size(first + strip, patch.columns);
        for (Dim i = 0; i < (Dim)patch.rows; i++) {
            char *from = move->array + (patch.offset[IN_ARRAY] + i * row[IN_ARRAY]) * (Dim)size;
            char *to = packed + i * patch.columns * size;
            if (move->ids) {
                const int32_t *ids = move->ids + patch.offset[IN_IDS] + i * row[IN_IDS];
                for (Dim j = begin; j < end; j++)
                    move_element(transfer, size, from + (j * step + ids[j * id_step] * lookup),
                                 to + j * size);
            } else {
                for (Dim j = begin; j < end; j++)
                    move_element(transfer, size, from + j * step, to + j * size);
            }
        }
    }
}

ALWAYS_INLINE void move_elements_by_size(const Move *move, Transfer transfer, Patch patch,
                                         char *packed) {
    size_t size = dtype_size(move->dtype);
    if (size == 8)
        move_elements(move, transfer, 8, patch, packed);
    else if (size == 4 || transfer == ADD)
        move_elements(move, transfer, 4, patch, packed);
    else if (size == 2)
        move_elements(move, transfer, 2, patch, packed);
    else
        move_elements(move, transfer, 1, patch, packed);
}

static void move_rows(const Move *move, Patch patch, char *packed) {
    const Dim *row = move->walk.axis[1].stride;
    size_t size = dtype_size(move->dtype), bytes = patch.columns * size;
    for (Dim i = 0; i < (Dim)patch.rows; i++, packed += bytes) {
        Dim offset = patch.offset[IN_ARRAY] + i * row[IN_ARRAY];
        if (move->ids)
            offset += move->ids[patch.offset[IN_IDS] + i * row[IN_IDS]] * move->lookup;
        char *in_array = move->array + offset * (Dim)size;
        if (move->transfer == ADD) {
            Stream terms[] = {{.data = in_array}, {.data = packed}};
            kernels_for(move->dtype)->map[MAP_ADD](in_array, terms, 1, patch.columns);
        } else {
            move_element(move->transfer, bytes, in_array, packed);
        }
    }
}

static void read_transposed(const Move *move, Patch patch, char *packed) {
    const char *x = move->array + patch.offset[IN_ARRAY] * (Dim)dtype_size(move->dtype);
    size_t step = move->walk.axis[0].stride[IN_ARRAY];
    kernels_for(move->dtype)
        ->product->transpose(packed, patch.columns, x, step, patch.columns, patch.rows);
}

static void move_bands(void *job, size_t first_band, size_t end_band) {
    const Move *move = job;
    const Dim *column = move->walk.axis[0].stride;
    bool consecutive = column[IN_ARRAY] == 1 && column[IN_IDS] == 0;
    size_t end = min_size(end_band * move->band, move->count);
    for (size_t at = first_band * move->band; at < end;) {
        Patch patch = walk_patch(&move->walk, at, end);
        char *packed = move->packed + at * dtype_size(move->dtype);
        if (consecutive && patch.columns > SHORT_ROW)
            move_rows(move, patch, packed);
        else if (move->transfer == READ && move->is_transpose && move->dtype >= F32)
            read_transposed(move, patch, packed);
        else if (move->transfer == READ)
            move_elements_by_size(move, READ, patch, packed);
        else if (move->transfer == REPLACE)
            move_elements_by_size(move, REPLACE, patch, packed);
        else
            move_elements_by_size(move, ADD, patch, packed);
        at += patch.rows * patch.columns;
    }
}

void view_transfer(Transfer transfer, const View *view, const Array *ids, Array *array,
                   Array *packed) {
    assert(array->dtype == packed->dtype && (transfer != ADD || array->dtype >= F32));
    if (packed->count == 0)
        return;
    Move move;
    move.transfer = transfer;
    move.dtype = array->dtype;
    move.array = (char *)array_data(array) + view->origin * (Dim)dtype_size(array->dtype);
    move.packed = array_data(packed);
    move.ids = ids ? array_data(ids) : NULL;
    move.lookup = view->lookup;
    move.count = packed->count;
    walk_init(&move.walk, view->axis, view->rank);

    const WalkAxis *walked = move.walk.axis;
    move.is_transpose = !ids && walked[1].stride[IN_ARRAY] == 1 && walked[0].stride[IN_ARRAY] > 1;
    move.band = move.is_transpose ? STRIP * (size_t)move.walk.axis[0].size : 1;
    size_t bands = ceil_div(move.count, move.band);
    if (ids && transfer != READ)
        move_bands(&move, 0, bands);
    else
        pool_for(move_bands, &move, bands, move.band);
}
