#include "base/runtime.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/object.h"

_Thread_local Context context;

static OutputStream stream_of(FILE *file) {
    return (OutputStream){.file = file, .is_terminal = isatty(fileno(file))};
}

Runtime *runtime_new(FILE *output, FILE *error) {
    Runtime *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->interrupt.steps_left = SIZE_MAX;
    made->random.state.seed = DEFAULT_SEED;
    made->output = stream_of(output);
    made->error = stream_of(error);
    return made;
}

void runtime_free(Runtime *dead) {
    for (size_t i = 0; i < KEPT_FOURIER_PLANS; i++)
        free(dead->fourier_plans[i]);
    free(dead->profile);
    if (dead->fusion.loops)
        dead->fusion.free_loops(dead->fusion.loops);
    if (dead->gpu.device)
        dead->gpu.close(dead->gpu.device);
    heap_free(&dead->heap);
    free(dead);
}

void runtime_enter(Runtime *entered) {
    assert(!context.runtime);
    context.runtime = entered;
}

void runtime_leave(void) {
    temporaries_free();
    context.runtime = NULL;
}

void runtime_start(void) {
    Runtime *first = runtime_new(stdout, stderr);
    if (!first)
        fail("out of memory");
    runtime_enter(first);
}
