/* transfer.h: gather and scatter: moving the elements of a view, on all cores. */
#ifndef TWILL_CPU_TRANSFER_H
#define TWILL_CPU_TRANSFER_H

#include "tensor/array.h"
#include "tensor/view.h"

typedef enum {
    TRANSFER_GATHER,  /* packed = array[view] */
    TRANSFER_SCATTER, /* array[view] = packed */
    TRANSFER_ADD,     /* array[view] += packed, in the view's order; for f32 and f64 */
} Transfer;

/* packed has the view's shape and the array's dtype. ids are i32 and in range, or NULL. A view
 * that is written through names no element twice, unless by its ids. */
void view_transfer(Transfer transfer, const View *view, const Array *ids, Array *array,
                   Array *packed);

#endif
