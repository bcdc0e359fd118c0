/* native.h: twill_lang._native, the part of the Python package that is a client of twill.h.
 *
 * A thread holds a Runtime's lock from the first argument that it converts to the last result, and
 * lets go of the GIL while twill runs. Functions follow CPython: NULL or false means that an
 * exception is set. */
#ifndef TWILL_PYTHON_NATIVE_H
#define TWILL_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "twill.h"

enum {
    MOST_AXES = 64,
    MANY_ELEMENTS = 1 << 14, /* copying or computing so many is worth letting go of the GIL */
};

/* module.c: what the package's Python defines. */
typedef struct {
    PyObject *error, *case_class, *dict_class, *ndarray, *asarray, *to_plain, *restore_frames;
} Imported;

extern Imported imported;

/* runtime.c */

typedef struct {
    PyObject_HEAD twill_runtime *twill;
    PyObject *output;

    PyThread_type_lock lock;
    unsigned long holder; /* the thread that has the lock, or 0 */
    unsigned forks;       /* fork_count, when the lock was made */

    PyObject *raised[3]; /* the type, value and traceback of a hook's exception; or NULLs */

    twill_value **dropped; /* handles that Python let go of while the lock was held */
    size_t dropped_count, dropped_capacity;
} Runtime;

extern PyTypeObject runtime_type;

/* lock.c */

bool lock_runtime(Runtime *runtime);
void unlock_runtime(Runtime *runtime);

/* Releases the handle, now or when the runtime is next free. It never waits. */
void drop_handle(Runtime *runtime, twill_value *handle);

/* Between these two the GIL is free, and signals are looked after. */
typedef struct {
    PyThreadState *thread;
    twill_runtime *outer;
} Away;

Away begin_work(Runtime *runtime);
void end_work(Away away);

/* Raises what a hook raised, or else twill's error if the call failed. */
bool has_succeeded(Runtime *runtime, bool outcome);

/* signals.c: Python runs its handlers of signals only when asked to, and on the main thread. So
 * while that thread is in twill, another interrupts it now and then, and the hook asks. */

extern unsigned fork_count;

void signals_start(unsigned long main_ident);

/* On the main thread, sets the runtime to interrupt, which may be NULL, and gives the last. */
twill_runtime *signals_watch(twill_runtime *twill);

/* to_twill.c and to_python.c. The runtime is locked. */

/* *frames starts as NULL, and may become a list of the pandas frames that were met. */
twill_value *to_twill(Runtime *runtime, PyObject *object, PyObject **frames);

/* Converts each item of a tuple. Free the handles with release_all(). */
twill_value **all_to_twill(Runtime *runtime, PyObject *tuple, PyObject **frames);
void release_all(Runtime *runtime, twill_value **handles, size_t count);

/* These take over the handle, which is NULL after twill has failed. The second unwraps Ok and Some
 * as `?` does, and raises an Err. */
PyObject *to_python(Runtime *runtime, twill_value *handle);
PyObject *result_to_python(Runtime *runtime, twill_value *handle);

/* value.c */

typedef struct {
    PyObject_HEAD Runtime *runtime;
    twill_value *handle;
} Held;

extern PyTypeObject value_type, function_type;

/* A Value or a Function, which takes over the handle. */
PyObject *held_new(Runtime *runtime, twill_value *handle);

/* names.c */

extern PyTypeObject names_type;

/* tensor.c */

extern PyTypeObject tensor_type;

/* An array of NumPy's if it has the dtype, and else a Tensor. It takes over the handle. */
PyObject *tensor_to_python(Runtime *runtime, twill_value *handle);

/* NULL without an exception if twill lacks the dtype. */
twill_value *buffer_to_twill(Runtime *runtime, PyObject *array);
twill_value *capsule_to_twill(Runtime *runtime, PyObject *capsule);

#endif
