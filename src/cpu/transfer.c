/* Strided gather and scatter. The view is walked in patches, and each takes one of three paths:
 *
 * - a gather that is a transpose goes to transpose.h;
 * - rows of consecutive elements move by memcpy, or by the addition kernel;
 * - any other elements move one at a time. */
#include "cpu/transfer.h"

#include <string.h>

#include "base/pool.h"
#include "cpu/transpose.h"
#include "kernel/kernel.h"

enum { SHORT_ROW = 4, FEW_ELEMENTS = 64 };

typedef struct {
    Transfer transfer;
    DType dtype;
    char *array, *packed;
    const int32_t *ids;
    Dim lookup;
    size_t band; /* the elements in one item of pool work */
    Walk walk;
} Move;

ALWAYS_INLINE void move_element(Transfer transfer, size_t size, char *in_array, char *packed) {
    if (transfer == TRANSFER_GATHER)
        memcpy(packed, in_array, size);
    else if (transfer == TRANSFER_SCATTER)
        memcpy(in_array, packed, size);
    else if (size == sizeof(float))
        *(float *)in_array += *(UnalignedF32 *)packed;
    else
        *(double *)in_array += *(UnalignedF64 *)packed;
}

/* Inlined with a constant transfer and size, each combination becomes a tight loop. */
ALWAYS_INLINE void move_elements(const Move *move, Transfer transfer, size_t size, Patch patch,
                                 char *packed) {
    const Dim *column = move->walk.axis[0].stride, *row = move->walk.axis[1].stride;
    const Dim step = column[IN_ARRAY] * (Dim)size, id_step = column[IN_IDS];
    const Dim lookup = move->lookup * (Dim)size;
    for (Dim i = 0; i < (Dim)patch.rows; i++, packed += patch.columns * size) {
        char *from = move->array + (patch.offset[IN_ARRAY] + i * row[IN_ARRAY]) * (Dim)size;
        if (move->ids) {
            const int32_t *ids = move->ids + patch.offset[IN_IDS] + i * row[IN_IDS];
            for (Dim j = 0; j < (Dim)patch.columns; j++)
                move_element(transfer, size, from + (j * step + ids[j * id_step] * lookup),
                             packed + j * size);
        } else {
            for (Dim j = 0; j < (Dim)patch.columns; j++)
                move_element(transfer, size, from + j * step, packed + j * size);
        }
    }
}

ALWAYS_INLINE void move_elements_by_size(const Move *move, Transfer transfer, Patch patch,
                                         char *packed) {
    size_t size = dtype_size(move->dtype);
    if (size == 8)
        move_elements(move, transfer, 8, patch, packed);
    else if (size == 4 || transfer == TRANSFER_ADD)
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
        if (move->transfer == TRANSFER_ADD) {
            Stream terms[] = {{.data = in_array}, {.data = packed}};
            kernels_for(move->dtype)->map[MAP_ADD](in_array, terms, 1, patch.columns);
        } else {
            move_element(move->transfer, bytes, in_array, packed);
        }
    }
}

static void move_bands(void *job, size_t first_band, size_t end_band) {
    const Move *move = job;
    const Dim *column = move->walk.axis[0].stride;
    bool consecutive = column[IN_ARRAY] == 1 && column[IN_IDS] == 0;
    size_t end = end_band * move->band;
    for (size_t at = first_band * move->band; at < end;) {
        Patch patch = walk_patch(&move->walk, at, end);
        char *packed = move->packed + at * dtype_size(move->dtype);
        if (consecutive && patch.columns > SHORT_ROW)
            move_rows(move, patch, packed);
        else if (move->transfer == TRANSFER_GATHER)
            move_elements_by_size(move, TRANSFER_GATHER, patch, packed);
        else if (move->transfer == TRANSFER_SCATTER)
            move_elements_by_size(move, TRANSFER_SCATTER, patch, packed);
        else
            move_elements_by_size(move, TRANSFER_ADD, patch, packed);
        at += patch.rows * patch.columns;
    }
}

/* How many parts of a scatter can run at once. Ids may name an element twice, but positions along
 * a leading axis with a stride of its own reach separate elements. */
static size_t separate_parts(const Walk *walk) {
    size_t parts = 1;
    for (int i = walk->rank - 1; i > 0 && walk->axis[i].stride[IN_ARRAY] != 0; i--)
        parts *= walk->axis[i].size;
    return parts;
}

void view_transfer(Transfer transfer, const View *view, const Array *ids, Array *array,
                   Array *packed) {
    assert(array->dtype == packed->dtype &&
           (transfer != TRANSFER_ADD || dtype_is_real(array->dtype)));
    if (packed->count == 0)
        return;
    Move move; /* an initialiser would clear the whole Walk */
    move.transfer = transfer;
    move.dtype = array->dtype;
    bool gathers = transfer == TRANSFER_GATHER;
    move.array = gathers ? (char *)array_read(array) : array_write(array);
    move.array += view->origin * (Dim)dtype_size(array->dtype);
    move.packed = gathers ? array_write(packed) : (char *)array_read(packed);
    move.ids = ids ? array_read(ids) : NULL;
    move.lookup = view->lookup;
    walk_init(&move.walk, view->axis, (int)view->rank);

    if (gathers && !ids && packed->count > FEW_ELEMENTS && transposed_axis(&move.walk)) {
        transpose_walk(move.dtype, move.packed, move.array, &move.walk);
        return;
    }
    move.band = ids && !gathers ? packed->count / separate_parts(&move.walk) : 1;
    pool_for(move_bands, &move, packed->count / move.band, move.band);
}
