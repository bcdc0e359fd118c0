#include "ops/lazy/placement.h"

#include "ir/expression.h"
#include "ops/lazy/swapped.h"

bool array_is_on_device(Array *x) {
    const Pending *pending = pending_of(x);
    if (pending)
        return pending->is_for_device;
    x = array_source(x);
    return x->swapped ? array_is_on_device(swapped_original(x)) : x->buffer && !x->buffer->host;
}

bool any_is_on_device(Array *const *in, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (array_is_on_device(in[i]))
            return true;
    return false;
}
