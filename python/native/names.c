/* names.c: twill_lang.Module, a runtime's global variables as attributes. It has no methods, since
 * any name may be the program's. It is in C so that `model.f(x)` costs little more than `f(x)`. */
#include "native.h"

typedef struct {
    PyObject_HEAD Runtime *runtime;
} Names;

static PyObject *names_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *runtime;
    if (!PyArg_ParseTuple(args, "O!", &runtime_type, &runtime))
        return NULL;
    Names *self = (Names *)type->tp_alloc(type, 0);
    if (self) {
        Py_INCREF(runtime);
        self->runtime = (Runtime *)runtime;
    }
    return (PyObject *)self;
}

static void names_dealloc(PyObject *self) {
    Py_DECREF(((Names *)self)->runtime);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *get_name(PyObject *self, PyObject *attribute) {
    Runtime *runtime = ((Names *)self)->runtime;
    Py_ssize_t length;
    const char *name = PyUnicode_AsUTF8AndSize(attribute, &length);
    if (!name)
        return NULL;
    if (strncmp(name, "__", 2) == 0 || strlen(name) != (size_t)length)
        return PyObject_GenericGetAttr(self, attribute);
    if (!lock_runtime(runtime))
        return NULL;
    twill_value *value = twill_get(runtime->twill, name);
    PyObject *object = value
                           ? to_python(runtime, value)
                           : PyErr_Format(PyExc_AttributeError, "%s", twill_error(runtime->twill));
    unlock_runtime(runtime);
    return object;
}

static int set_name(PyObject *self, PyObject *attribute, PyObject *object) {
    if (!object) {
        PyErr_SetString(PyExc_AttributeError, "a twill variable cannot be deleted");
        return -1;
    }
    PyObject *result =
        PyObject_CallMethod((PyObject *)((Names *)self)->runtime, "_set", "OO", attribute, object);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *list_names(PyObject *self, PyObject *Py_UNUSED(args)) {
    return PyObject_CallMethod((PyObject *)((Names *)self)->runtime, "_globals", NULL);
}

static PyObject *get_runtime(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("O", ((Names *)self)->runtime);
}

PyTypeObject names_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "twill_lang.Module",
    .tp_doc = "A runtime's global variables and builtins, as attributes to read and assign.",
    .tp_basicsize = sizeof(Names),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = names_new,
    .tp_dealloc = names_dealloc,
    .tp_getattro = get_name,
    .tp_setattro = set_name,
    .tp_methods =
        (PyMethodDef[]){{.ml_name = "__dir__", .ml_meth = list_names, .ml_flags = METH_NOARGS},
                        {0}},
    .tp_getset = (PyGetSetDef[]){{.name = "__runtime__", .get = get_runtime}, {0}},
};
