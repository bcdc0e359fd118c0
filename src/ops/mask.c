#include "ops/mask.h"

#include "ops/elementwise.h"
#include "ops/index.h"

Array *mask_and(Array *a, Array *b) {
    return tensor_binary(MAP_MINIMUM, tensor_stop_gradient(a), tensor_stop_gradient(b));
}

Array *mask_or(Array *a, Array *b) {
    return tensor_binary(MAP_MAXIMUM, tensor_stop_gradient(a), tensor_stop_gradient(b));
}

Array *mask_not(Array *x) {
    return tensor_binary(MAP_EQUAL, x, array_filled(BOOL, SCALAR_SHAPE, 0));
}

/* A count, unlike a maximum, has a value for no elements. */
static Array *count_of(Array *x, Reduction reduction) {
    return tensor_sum(tensor_cast(tensor_stop_gradient(x), BOOL), reduction);
}

Array *tensor_any(Array *x, Reduction reduction) {
    return tensor_cast(count_of(x, reduction), BOOL);
}

Array *tensor_all(Array *x, Reduction reduction) {
    double length = (double)shape_count_over(x->shape, reduction.axes);
    return tensor_binary(MAP_EQUAL, count_of(x, reduction), array_number(length));
}

Array *mask_positions(Array *mask) {
    check_positions_fit((Dim)mask->count);
    const uint8_t *holds = array_read(mask);
    size_t count = 0;
    for (size_t i = 0; i < mask->count; i++)
        count += holds[i];

    /* Writing every position and advancing only past a chosen one needs no unpredictable branch. */
    Array *out = array_new(I32, SHAPE((Dim)count));
    int32_t *positions = array_write(out);
    for (size_t i = 0, found = 0; found < count; found += holds[i++])
        positions[found] = (int32_t)i;
    return out;
}

bool holds_for_any_member(Array *x) {
    const Array *all = array_of_all_members(x);
    for (size_t i = 0; i < all->count; i++)
        if (array_get(all, i) != 0)
            return true;
    return false;
}
