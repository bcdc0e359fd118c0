/* value.c: twill_lang.Value and twill_lang.Function, which stay in twill while Python holds them.
 */
#include "native.h"

PyObject *held_new(Runtime *runtime, twill_value *handle) {
    bool is_function = twill_kind_of(handle) == TWILL_FUNCTION;
    Held *self = PyObject_New(Held, is_function ? &function_type : &value_type);
    if (!self) {
        twill_release(runtime->twill, handle);
        return NULL;
    }
    Py_INCREF(runtime);
    self->runtime = runtime;
    self->handle = handle;
    return (PyObject *)self;
}

static void value_dealloc(PyObject *object) {
    Held *self = (Held *)object;
    drop_handle(self->runtime, self->handle);
    Py_DECREF(self->runtime);
    PyObject_Free(self);
}

typedef twill_value *ViewFn(twill_runtime *twill, const twill_value *value);

static PyObject *converted(PyObject *object, ViewFn *view) {
    Held *self = (Held *)object;
    if (!lock_runtime(self->runtime))
        return NULL;
    PyObject *result = to_python(self->runtime, view(self->runtime->twill, self->handle));
    unlock_runtime(self->runtime);
    return result;
}

static PyObject *value_str(PyObject *self) {
    return converted(self, twill_show);
}

static PyObject *value_repr(PyObject *self) {
    return PyUnicode_FromFormat("<twill %S>", self);
}

static PyObject *value_get(PyObject *self, PyObject *Py_UNUSED(args)) {
    return converted(self, twill_retain);
}

static PyObject *get_runtime(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("O", ((Held *)self)->runtime);
}

PyTypeObject value_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "twill_lang.Value",
    .tp_doc = "A value that stays in twill. Handing it back to its runtime copies nothing.",
    .tp_basicsize = sizeof(Held),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = value_dealloc,
    .tp_repr = value_repr,
    .tp_str = value_str,
    .tp_methods =
        (PyMethodDef[]){{"get", value_get, METH_NOARGS, "A copy, as a Python value."}, {0}},
    .tp_getset = (PyGetSetDef[]){{.name = "runtime", .get = get_runtime}, {0}},
};

/* Functions */

typedef struct {
    PyObject *values; /* a tuple: those by position, and then the named ones */
    const char **names;
    size_t named;
} Arguments;

/* The names belong to the keywords. */
static bool gather_arguments(Arguments *all, PyObject *args, PyObject *keywords) {
    Py_ssize_t count = PyTuple_GET_SIZE(args), named = keywords ? PyDict_GET_SIZE(keywords) : 0;
    if (named == 0) {
        Py_INCREF(args);
        all->values = args;
        return true;
    }
    all->names = PyMem_Calloc((size_t)named, sizeof(const char *));
    all->values = all->names ? PyTuple_New(count + named) : PyErr_NoMemory();
    if (!all->values)
        return false;
    for (Py_ssize_t i = 0; i < count; i++)
        PyTuple_SET_ITEM(all->values, i, Py_BuildValue("O", PyTuple_GET_ITEM(args, i)));
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &name, &value); all->named++) {
        PyTuple_SET_ITEM(all->values, count++, Py_BuildValue("O", value));
        if (!PyArg_Parse(name, "s", &all->names[all->named]))
            return false;
    }
    return true;
}

/* The arguments go before the result is converted, which may then have their elements. */
static PyObject *call_locked(Held *self, const Arguments *all, PyObject **frames) {
    Runtime *runtime = self->runtime;
    size_t count = (size_t)PyTuple_GET_SIZE(all->values);
    twill_value **handles = all_to_twill(runtime, all->values, frames);
    if (!handles)
        return NULL;
    Away away = begin_work(runtime);
    twill_value *result =
        twill_call(runtime->twill, self->handle, handles, count, all->names, all->named);
    end_work(away);
    release_all(runtime, handles, count);
    return result_to_python(runtime, result);
}

static PyObject *function_call(PyObject *object, PyObject *args, PyObject *keywords) {
    Held *self = (Held *)object;
    Arguments all = {0};
    PyObject *frames = NULL, *result = NULL;
    if (gather_arguments(&all, args, keywords) && lock_runtime(self->runtime)) {
        result = call_locked(self, &all, &frames);
        unlock_runtime(self->runtime);
    }
    if (result && frames && PyList_GET_SIZE(frames) > 0)
        Py_SETREF(result,
                  PyObject_CallFunctionObjArgs(imported.restore_frames, result, frames, NULL));
    Py_XDECREF(frames);
    Py_XDECREF(all.values);
    PyMem_Free(all.names);
    return result;
}

static PyObject *get_documentation(PyObject *self, void *Py_UNUSED(closure)) {
    return converted(self, twill_documentation);
}

/* The documentation opens with it. */
static PyObject *get_name(PyObject *self, void *closure) {
    PyObject *page = get_documentation(self, closure), *name = NULL;
    const char *text = page ? PyUnicode_AsUTF8(page) : NULL;
    if (text)
        name = *text ? PyUnicode_FromStringAndSize(text, (Py_ssize_t)strcspn(text, "(["))
                     : PyUnicode_FromString("fn");
    Py_XDECREF(page);
    return name;
}

PyTypeObject function_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "twill_lang.Function",
    .tp_base = &value_type,
    .tp_basicsize = sizeof(Held),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_call = function_call,
    .tp_repr = value_str,
    .tp_getset = (PyGetSetDef[]){{.name = "__doc__", .get = get_documentation},
                                 {.name = "__name__", .get = get_name},
                                 {0}},
};
