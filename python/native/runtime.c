/* runtime.c: the base of twill_lang.Runtime, and the hooks that lead to its Output. */
#include "native.h"

/* Hooks. An exception in one is kept, and stops the program. */

static void keep_exception(Runtime *runtime) {
    PyErr_Fetch(&runtime->raised[0], &runtime->raised[1], &runtime->raised[2]);
}

/* Each method takes bytes, and a flag. */
static void tell_output(Runtime *runtime, const char *method, const char *bytes, size_t length,
                        bool flag) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (!runtime->raised[0]) {
        PyObject *result = PyObject_CallMethod(runtime->output, method, "y#O", bytes,
                                               (Py_ssize_t)length, flag ? Py_True : Py_False);
        if (!result) {
            keep_exception(runtime);
            twill_interrupt(runtime->twill);
        }
        Py_XDECREF(result);
    }
    PyGILState_Release(state);
}

static void write_stream(void *runtime, twill_stream stream, const char *bytes, size_t length) {
    tell_output(runtime, "write", bytes, length, stream == TWILL_ERRORS);
}

static void show_chart(void *runtime, const char *svg, size_t length) {
    tell_output(runtime, "show_chart", svg, length, false);
}

static void show_progress(void *runtime, const char *line, bool is_last) {
    tell_output(runtime, "show_progress", line, strlen(line), is_last);
}

static bool confirm_interrupt(void *data) {
    Runtime *runtime = data;
    PyGILState_STATE state = PyGILState_Ensure();
    if (!runtime->raised[0] && PyErr_CheckSignals() < 0)
        keep_exception(runtime);
    bool stops = runtime->raised[0] != NULL;
    PyGILState_Release(state);
    return stops;
}

/* Life */

static PyObject *runtime_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *output;
    int checks;
    if (!PyArg_ParseTuple(args, "Op", &output, &checks))
        return NULL;
    Runtime *self = (Runtime *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    Py_INCREF(output);
    self->output = output;
    self->lock = PyThread_allocate_lock();
    self->forks = fork_count;
    self->twill = twill_open(&(twill_host){
        .data = self,
        .write = write_stream,
        .show_chart = PyObject_HasAttrString(output, "show_chart") ? show_chart : NULL,
        .show_progress = PyObject_HasAttrString(output, "show_progress") ? show_progress : NULL,
        .confirm_interrupt = confirm_interrupt,
        .skips_check = !checks});
    if (self->lock ? has_succeeded(self, !*twill_error(self->twill)) : PyErr_NoMemory() != NULL)
        return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

/* It has a holder only if a fork left it in the middle of a call, and then cannot be closed. */
static void runtime_dealloc(PyObject *object) {
    Runtime *self = (Runtime *)object;
    if (!self->holder)
        twill_close(self->twill);
    if (self->lock && self->forks == fork_count)
        PyThread_free_lock(self->lock);
    PyMem_Free(self->dropped);
    Py_DECREF(self->output);
    Py_TYPE(self)->tp_free(self);
}

/* Methods. Each body runs with the lock held. */

typedef PyObject *BodyFn(Runtime *self, PyObject *args);

static PyObject *locked(PyObject *self, PyObject *args, BodyFn *body) {
    if (!lock_runtime((Runtime *)self))
        return NULL;
    PyObject *result = body((Runtime *)self, args);
    unlock_runtime((Runtime *)self);
    return result;
}

#define LOCKED_METHOD(NAME)                                                                        \
    static BodyFn NAME##_body;                                                                     \
    static PyObject *NAME##_method(PyObject *self, PyObject *args) {                               \
        return locked(self, args, NAME##_body);                                                    \
    }                                                                                              \
    static PyObject *NAME##_body(Runtime *self, PyObject *args)

LOCKED_METHOD(load) {
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    Away away = begin_work(self);
    bool is_loaded = twill_load(self->twill, path);
    end_work(away);
    if (!has_succeeded(self, is_loaded))
        return NULL;
    Py_RETURN_NONE;
}

LOCKED_METHOD(run) {
    const char *source, *name;
    Py_ssize_t length;
    int holds;
    if (!PyArg_ParseTuple(args, "s#zp", &source, &length, &name, &holds))
        return NULL;
    Away away = begin_work(self);
    twill_value *value = twill_run(self->twill, name, source, (size_t)length);
    end_work(away);
    return holds && value && !self->raised[0] ? held_new(self, value)
                                              : result_to_python(self, value);
}

LOCKED_METHOD(get) {
    const char *name;
    return PyArg_ParseTuple(args, "s", &name) ? to_python(self, twill_get(self->twill, name))
                                              : NULL;
}

static twill_value *convert_alone(Runtime *self, PyObject *object) {
    PyObject *frames = NULL;
    twill_value *value = to_twill(self, object, &frames);
    Py_XDECREF(frames);
    return value;
}

LOCKED_METHOD(set) {
    const char *name;
    PyObject *object;
    twill_value *value =
        PyArg_ParseTuple(args, "sO", &name, &object) ? convert_alone(self, object) : NULL;
    bool is_set = value && has_succeeded(self, twill_set(self->twill, name, value));
    twill_release(self->twill, value);
    if (!is_set)
        return NULL;
    Py_RETURN_NONE;
}

LOCKED_METHOD(hold) {
    PyObject *object;
    twill_value *value = PyArg_ParseTuple(args, "O", &object) ? convert_alone(self, object) : NULL;
    return value ? held_new(self, value) : NULL;
}

/* The keys alone, so that no tensor is copied. */
LOCKED_METHOD(globals) {
    (void)args;
    twill_value *globals = twill_globals(self->twill);
    size_t count = twill_length(globals);
    twill_value **keys = PyMem_Calloc(count + 1, sizeof(twill_value *)), *list = NULL;
    if (keys && twill_unpack(self->twill, globals, keys, NULL))
        list = twill_pack(self->twill, TWILL_LIST, NULL, keys, count);
    twill_release(self->twill, globals);
    if (!keys)
        return PyErr_NoMemory();
    release_all(self, keys, count);
    return to_python(self, list);
}

LOCKED_METHOD(ask) {
    int question;
    const char *subject;
    if (!PyArg_ParseTuple(args, "is", &question, &subject))
        return NULL;
    return to_python(self, twill_ask(self->twill, (twill_question)question, subject));
}

LOCKED_METHOD(complete) {
    const char *text;
    if (!PyArg_ParseTuple(args, "s", &text))
        return NULL;
    size_t typed;
    PyObject *words = to_python(self, twill_complete(self->twill, text, &typed));
    return words ? Py_BuildValue("nN", (Py_ssize_t)typed, words) : NULL;
}

#define METHOD(NAME)                                                                               \
    { .ml_name = "_" #NAME, .ml_meth = NAME##_method, .ml_flags = METH_VARARGS }

static PyMethodDef methods[] = {METHOD(load), METHOD(run),      METHOD(get),
                                METHOD(set),  METHOD(hold),     METHOD(globals),
                                METHOD(ask),  METHOD(complete), {0}};

PyTypeObject runtime_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "twill_lang._native.Runtime",
    .tp_basicsize = sizeof(Runtime),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = runtime_new,
    .tp_dealloc = runtime_dealloc,
    .tp_methods = methods,
};
