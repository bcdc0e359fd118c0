#include "transforms/trap.h"

#include <math.h>

#include "ops/lazy/pending.h"
#include "transforms/forward.h"

void nan_trap_set(void) {
    nan_trap_state()->is_set = true;
    fusion_set_threshold(SIZE_MAX);
}

bool array_holds_nan(const Array *x) {
    if (!x || array_is_hollow(x))
        return false;
    if (x->traced) {
        const Traced *traced = (const Traced *)x;
        bool has_tangent = traced->level && traced->level->transform == &forward_mode;
        return (has_tangent && array_holds_nan(traced->companion)) || array_holds_nan(x->owner);
    }
    for (size_t i = 0; i < x->count && !dtype_is_integer(x->dtype); i++)
        if (isnan(array_get(x, i)))
            return true;
    return false;
}
