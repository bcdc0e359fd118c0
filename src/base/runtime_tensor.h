/* runtime_tensor.h: the parts of a Runtime that the tensor layers own. Each starts as zeros. */
#ifndef TWILL_BASE_RUNTIME_TENSOR_H
#define TWILL_BASE_RUNTIME_TENSOR_H

#include "base/common.h"

typedef struct {
    size_t threshold;           /* the fewest elements that are left pending; 0 for the default */
    struct Pending *newest;     /* the head of the list of pending arrays */
    struct Pending *unreviewed; /* the newest that the review in progress has not reached */

    /* array_new() calls review, if lazy evaluation has set it, to free memory before the bytes in
     * use reach review_at. */
    void (*review)(void);
    size_t review_at;

    struct LoopCache *loops; /* jit/vector_loop.h */
    void (*free_loops)(struct LoopCache *loops);
} FusionState;

typedef struct {
    struct Device *device; /* NULL until it is needed */
    void (*close)(struct Device *device);
    size_t downloaded; /* bytes, ever */
} GpuState;

/* The latest thing that was done which a recorded call cannot repeat, and how many there have been.
 */
typedef struct {
    uint64_t count;
    const char *verb, *object;
} Effect;

typedef struct {
    struct ReverseLevel *outermost_reverse; /* of those that have a variable */
    struct BatchLevel *innermost_batch;
    struct RecordLevel *recorder;
    Effect last_effect;

    /* Counts by which code is found hot: of tensors made and rules run; and of the operations in
     * the graphs that have been replayed. */
    uint64_t operations, replayed;

    uint64_t clock; /* orders the births of batch levels and of generators */
} TransformState;

enum { KEPT_FOURIER_PLANS = 4 };

/* An operator or a builtin, and where the program uses it. */
typedef struct {
    const char *name;
    const struct Span *at;
} Culprit;

typedef struct {
    bool is_set;
    Culprit running;        /* graph nodes remember it, to be blamed in the sweep */
    struct NanGuard *guard; /* the innermost call of `where` whose arguments are being evaluated */
} NanTrapState;

#endif
