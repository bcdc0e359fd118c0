#include "ops/lazy/pending.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "gpu/kernels/kernels.h"
#include "ir/plan.h"
#include "ops/lazy/placement.h"

void fusion_set_threshold(size_t count) {
    runtime()->fusion.threshold = max_size(count, MIN_LAZY);
}

void fusion_read_environment(void) {
    const char *text = getenv("TWILL_FUSE");
    if (!text || !*text || strcmp(text, "1") == 0)
        return;
    if (strcmp(text, "0") != 0)
        fail("TWILL_FUSE must be 0 or 1, not '%s'", text);
    fusion_set_threshold(SIZE_MAX);
}

/* An upper bound, since a step that two operands share is counted twice. */
static size_t estimated_size(const Step *step) {
    size_t size = 1;
    for (int i = 0; i < step->count; i++) {
        const Pending *operand = pending_of(step->in[i]);
        size += operand ? operand->size : 1;
    }
    return size;
}

static Pending *largest_operand(const Step *step) {
    Pending *largest = NULL;
    for (int i = 0; i < step->count; i++) {
        Pending *operand = pending_of(step->in[i]);
        if (operand && (!largest || operand->size > largest->size))
            largest = operand;
    }
    return largest;
}

/* Computes the largest parts of an expression until one plan can hold the rest. */
static void bound_size(Pending *pending) {
    pending->size = estimated_size(&pending->step);
    while (pending->size > PLAN_CAPACITY && (pending->size = plan_size(pending)) > PLAN_CAPACITY)
        array_compute(&largest_operand(&pending->step)->array);
}

/* Computes the pending arrays that keep more memory alive than they would take. The newest come
 * first, so that an expression is met before its parts. */
static void review_pending(void) {
    FusionState *fusion = &runtime()->fusion;
    for (Pending *pending = fusion->newest; pending; pending = fusion->unreviewed) {
        fusion->unreviewed = pending->older;
        if (!pending->is_for_device)
            plan_compute_if_smaller(pending);
    }
}

static void compute_pending(Array *x) {
    Pending *pending = (Pending *)x;
    if (!pending->is_for_device || !gpu_is_chosen() || !gpu_compute(pending))
        plan_compute(pending);
}

static const ArrayClass pending_class = {.base.destroy = pending_destroy,
                                         .compute = compute_pending};

Array *fusion_defer(Step step, Form form) {
    runtime()->fusion.review = review_pending;
    Pending *pending = pending_new(&pending_class, step, form);
    pending->is_for_device = goes_to_device(step.in, (size_t)step.count, pending->array.count);
    bound_size(pending);
    bool is_off = runtime()->fusion.threshold == SIZE_MAX;
    return is_off ? array_compute(&pending->array) : &pending->array;
}
