#include "ops/pending.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "ir/plan.h"

enum {
    USUAL_THRESHOLD = 4096,
    FIRST_REVIEW = 16 << 20, /* bytes in use */
    GROWTH_PER_REVIEW = 16,  /* the next comes when they have grown by one part in this many */
};

static struct {
    size_t threshold;
    size_t review_at;
    Pending *newest;
    Pending *unreviewed; /* the newest that the review in progress has not reached */
} fusion = {.threshold = USUAL_THRESHOLD, .review_at = FIRST_REVIEW};

bool fusion_defers(size_t count) {
    return count >= fusion.threshold;
}

void fusion_set_threshold(size_t count) {
    fusion.threshold = max_size(count, MIN_PENDING);
}

void fusion_read_environment(void) {
    const char *text = getenv("TWILL_FUSE");
    if (!text || !*text || strcmp(text, "1") == 0)
        return;
    if (strcmp(text, "0") != 0)
        fail("TWILL_FUSE must be 0 or 1, not '%s'", text);
    fusion_set_threshold(SIZE_MAX);
}

static void enlist(Pending *pending) {
    pending->older = fusion.newest;
    pending->link = &fusion.newest;
    if (pending->older)
        pending->older->link = &pending->older;
    fusion.newest = pending;
}

static void retire(Pending *pending) {
    if (fusion.unreviewed == pending)
        fusion.unreviewed = pending->older;
    *pending->link = pending->older;
    if (pending->older)
        pending->older->link = pending->link;
    pending->link = NULL;
    for (int i = 0; i < pending->step.count; i++)
        release(pending->step.in[i]);
}

static size_t pending_bytes(int rank) {
    return sizeof(Pending) + (size_t)rank * sizeof(Dim);
}

static void destroy_pending(Object *object) {
    Pending *pending = (Pending *)object;
    if (pending->link)
        retire(pending);
    memory_free(pending->array.stored, array_bytes(&pending->array));
    memory_free(pending, pending_bytes(pending->array.shape.rank));
}

static const Class pending_class = {destroy_pending};

void pending_settle(Pending *pending, Array *computed) {
    assert(!computed->owner && array_bytes(computed) == array_bytes(&pending->array));
    pending->array.stored = computed->stored;
    computed->stored = NULL;
    retire(pending);
}

/* A step holds the sources of its whole operands, so that their counts of references show who
 * else can read them. A broadcast operand is needed in its own shape. */
static Array *held_operand(Array *x, size_t count) {
    return retain(x->count == count ? array_source(x) : x);
}

/* An expression that shares steps is smaller than this. */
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

static void bound_size(Pending *pending) {
    pending->size = estimated_size(&pending->step);
    while (pending->size > PLAN_CAPACITY && (pending->size = plan_size(pending)) > PLAN_CAPACITY)
        plan_compute(largest_operand(&pending->step));
}

Array *pending_new(Step step, Form form) {
    size_t count = shape_count(form.shape);
    memory_check_size(count * dtype_size(form.dtype));
    Pending *pending = object_new(&pending_class, pending_bytes(form.shape.rank));
    *pending = (Pending){.array = {.object = pending->array.object,
                                   .shape = {pending->dim, form.shape.rank},
                                   .count = count,
                                   .dtype = form.dtype}};
    memcpy(pending->dim, form.shape.dim, (size_t)form.shape.rank * sizeof(Dim));
    for (int i = 0; i < step.count; i++)
        step.in[i] = held_operand(step.in[i], count);
    pending->step = step;
    enlist(pending);
    bound_size(temporary(pending));
    return &pending->array;
}

/* The newest come first, so that an expression is met before its parts. */
void pending_make_room(size_t bytes) {
    if (memory_use().live + bytes < fusion.review_at)
        return;
    for (Pending *pending = fusion.newest; pending; pending = fusion.unreviewed) {
        fusion.unreviewed = pending->older;
        plan_compute_if_smaller(pending);
    }
    size_t live = memory_use().live + bytes;
    fusion.review_at = max_size(fusion.review_at, live + live / GROWTH_PER_REVIEW);
}
