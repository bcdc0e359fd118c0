/* runtime.h: one interpreter: all the state that its programs can change.
 *
 * One thread at a time works in a runtime, so reference counts and free lists need no atomics,
 * and no object may pass from one runtime to another. Separate runtimes run at once. They share
 * only the pages (pages.h), the thread pool and read-only data.
 *
 *     Runtime *own = runtime_new(stdout, stderr);
 *     runtime_enter(own);
 *     ...                              anything here reaches it as runtime()
 *     runtime_leave();
 *     runtime_free(own);
 *
 * Each part belongs to the module that its comment names, and no other code touches it. */
#ifndef TWILL_BASE_RUNTIME_H
#define TWILL_BASE_RUNTIME_H

#include <stdatomic.h>
#include <stdio.h>

#include "base/context.h"
#include "base/memory.h"
#include "base/random_state.h"
#include "base/runtime_tensor.h"

typedef struct {
    struct Container **items;
    size_t count, capacity;
} ContainerStack;

typedef struct {
    ContainerStack candidates;
    size_t low_water; /* the fewest bytes seen in use since the last collection */
    size_t allowance; /* by how many they may grow before the next */
} Collector;

typedef struct {
    atomic_bool is_armed; /* there is a request, a nudge, or a limit on steps */
    atomic_bool is_requested, is_nudged;
    size_t steps_left;
} Interrupt;

typedef struct {
    FILE *file;
    bool is_terminal;
} OutputStream;

typedef struct {
    struct Progress *innermost;
    double drawn_at;
    bool is_drawn, is_mid_line;
} ProgressLine;

/* COMPILE_ALWAYS takes all code for hot at its first run. */
typedef enum { COMPILE_WHEN_HOT, COMPILE_NEVER, COMPILE_ALWAYS } CompileMode;

typedef struct {
    CompileMode mode;
    FILE *dump; /* where each compiler shows its intermediate form, or NULL */
    void (*listener)(const struct Span *at, const char *verdict);
} CompileSettings;

typedef struct Runtime {
    Interrupt interrupt;        /* base/interrupt.h */
    Heap heap;                  /* base/memory.h */
    CompileSettings compiling;  /* base/compiling.h */
    struct Profile *profile;    /* base/profile.h; from malloc(), or NULL */
    Collector collector;        /* value/collector.h */
    FusionState fusion;         /* ops/lazy/pending.h */
    GpuState gpu;               /* gpu/device.h */
    TransformState transforms;  /* transforms/reverse.h, batch.h and record.h */
    NanTrapState nan_trap;      /* transforms/trap.h */
    struct Str *byte_strs;      /* value/str.h */
    struct Str *case_names;     /* value/case.h */
    size_t tensor_count;        /* value/value.h */
    OutputStream output, error; /* vm/output.h; diagnostics and the progress bar write here too */
    ProgressLine progress;      /* base/text/progress.h */
    Random random;              /* random/random.h: the program's generator */
    struct Host *host;          /* base/host.h; or NULL, if the process is the program's own */

    /* cpu/fourier_plan.h: the newest first. Each is one block from malloc(), or NULL. */
    struct FourierPlan *fourier_plans[KEPT_FOURIER_PLANS];
} Runtime;

/* The one that this thread has entered. Pieces of pool work have none. */
static inline Runtime *runtime(void) {
    return context.runtime;
}

/* Programs print to `output`, and errors go to `error`. NULL if there is no memory. */
Runtime *runtime_new(FILE *output, FILE *error);

/* No thread is in it, and its objects have been released. */
void runtime_free(Runtime *dead);

/* A thread is in at most one. Leaving releases the thread's temporaries. */
void runtime_enter(Runtime *entered);
void runtime_leave(void);

/* For main(): enters a runtime that has the standard streams and lasts as long as the process. */
void runtime_start(void);

#endif
