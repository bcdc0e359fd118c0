/* lock.c: taking turns in a runtime. All the fields are read and written under the GIL. */
#include "native.h"

static bool refuse(const char *message) {
    PyErr_SetString(imported.error, message);
    return false;
}

/* The old lock is left alone: a thread of the parent may have been about to take it. */
static bool renew_after_fork(Runtime *runtime) {
    if (runtime->holder)
        return refuse("another thread was using this runtime when the process forked");
    PyThread_type_lock lock = PyThread_allocate_lock();
    if (!lock) {
        PyErr_NoMemory();
        return false;
    }
    runtime->lock = lock;
    runtime->forks = fork_count;
    return true;
}

static bool wait_for_lock(Runtime *runtime) {
    enum { PATIENCE_US = 50 * 1000 };
    for (;;) {
        PyThreadState *thread = PyEval_SaveThread();
        PyLockStatus status = PyThread_acquire_lock_timed(runtime->lock, PATIENCE_US, true);
        PyEval_RestoreThread(thread);
        if (status == PY_LOCK_ACQUIRED)
            return true;
        if (PyErr_CheckSignals() < 0)
            return false;
    }
}

bool lock_runtime(Runtime *runtime) {
    unsigned long thread = PyThread_get_thread_ident();
    if (runtime->holder == thread)
        return refuse("this runtime is in the middle of a call on the same thread");
    if (runtime->forks != fork_count && !renew_after_fork(runtime))
        return false;
    if (!PyThread_acquire_lock(runtime->lock, NOWAIT_LOCK) && !wait_for_lock(runtime))
        return false;
    runtime->holder = thread;
    return true;
}

void unlock_runtime(Runtime *runtime) {
    while (runtime->dropped_count > 0)
        twill_release(runtime->twill, runtime->dropped[--runtime->dropped_count]);
    runtime->holder = 0;
    PyThread_release_lock(runtime->lock);
}

/* Without memory to note it in, the handle lasts until the runtime is closed. */
static void drop_later(Runtime *runtime, twill_value *handle) {
    if (runtime->dropped_count == runtime->dropped_capacity) {
        size_t capacity = 2 * runtime->dropped_capacity + 8;
        twill_value **moved = PyMem_Realloc(runtime->dropped, capacity * sizeof(twill_value *));
        if (!moved)
            return;
        runtime->dropped = moved;
        runtime->dropped_capacity = capacity;
    }
    runtime->dropped[runtime->dropped_count++] = handle;
}

void drop_handle(Runtime *runtime, twill_value *handle) {
    if (runtime->forks != fork_count || !PyThread_acquire_lock(runtime->lock, NOWAIT_LOCK)) {
        drop_later(runtime, handle);
        return;
    }
    twill_release(runtime->twill, handle);
    unlock_runtime(runtime);
}

Away begin_work(Runtime *runtime) {
    twill_runtime *outer = signals_watch(runtime->twill);
    return (Away){.thread = PyEval_SaveThread(), .outer = outer};
}

void end_work(Away away) {
    PyEval_RestoreThread(away.thread);
    signals_watch(away.outer);
}

bool has_succeeded(Runtime *runtime, bool outcome) {
    PyObject **raised = runtime->raised;
    if (raised[0]) {
        PyErr_Restore(raised[0], raised[1], raised[2]);
        raised[0] = raised[1] = raised[2] = NULL;
        return false;
    }
    if (!outcome)
        PyErr_Format(imported.error, "%s", twill_error(runtime->twill));
    return outcome;
}
