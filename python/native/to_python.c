/* to_python.c: twill's values as Python's. */
#include "native.h"

/* Converts the handles, and frees them whether that works or not. */
static PyObject *list_of(Runtime *runtime, twill_value **handles, size_t count) {
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = to_python(runtime, handles[i]);
        handles[i] = NULL;
        PyList_SET_ITEM(list, (Py_ssize_t)i, item);
        if (!item)
            Py_CLEAR(list);
    }
    release_all(runtime, handles, count);
    return list;
}

/* The keys, unless it is a list, and then the items. The whole goes first, so that a tensor which
 * only it held crosses without a copy. */
static PyObject *parts_of(Runtime *runtime, twill_value *whole) {
    size_t count = twill_length(whole), keys = twill_kind_of(whole) == TWILL_LIST ? 0 : count;
    twill_value **handles = PyMem_Calloc(keys + count + 1, sizeof(twill_value *));
    if (handles)
        has_succeeded(runtime,
                      twill_unpack(runtime->twill, whole, keys ? handles : NULL, handles + keys));
    twill_release(runtime->twill, whole);
    if (!handles)
        return PyErr_NoMemory();
    if (Py_EnterRecursiveCall(" while converting a twill value")) {
        release_all(runtime, handles, keys + count);
        return NULL;
    }
    PyObject *parts = list_of(runtime, handles, keys + count);
    Py_LeaveRecursiveCall();
    return parts;
}

static PyObject *table_to_python(Runtime *runtime, twill_value *table, PyObject *type) {
    PyObject *parts = parts_of(runtime, table);
    PyObject *dict = parts ? PyObject_CallNoArgs(type) : NULL;
    for (Py_ssize_t i = 0, count = dict ? PyList_GET_SIZE(parts) / 2 : 0; dict && i < count; i++)
        if (PyDict_SetItem(dict, PyList_GET_ITEM(parts, i), PyList_GET_ITEM(parts, count + i)) < 0)
            Py_CLEAR(dict);
    Py_XDECREF(parts);
    return dict;
}

static bool is_named(PyObject *parts, const char *name) {
    return PyUnicode_CompareWithASCIIString(PyList_GET_ITEM(parts, 0), name) == 0;
}

static bool has_payload(Runtime *runtime, const twill_value *variant) {
    twill_value *payload = NULL;
    twill_unpack(runtime->twill, variant, NULL, &payload);
    bool has_one = twill_kind_of(payload) != TWILL_UNIT;
    twill_release(runtime->twill, payload);
    return has_one;
}

static PyObject *case_to_python(Runtime *runtime, twill_value *variant, bool unwraps) {
    bool has_one = has_payload(runtime, variant);
    PyObject *parts = parts_of(runtime, variant), *result;
    if (!parts)
        return NULL;
    PyObject *name = PyList_GET_ITEM(parts, 0), *payload = PyList_GET_ITEM(parts, 1);
    if (unwraps && is_named(parts, "Err"))
        result = PyErr_Format(imported.error, "%S", payload);
    else if (is_named(parts, "None") ||
             (unwraps && (is_named(parts, "Ok") || is_named(parts, "Some"))))
        result = Py_BuildValue("O", payload);
    else
        result =
            PyObject_CallFunctionObjArgs(imported.case_class, name, has_one ? payload : NULL, NULL);
    Py_DECREF(parts);
    return result;
}

static PyObject *plain_to_python(const twill_value *value) {
    Py_ssize_t length = (Py_ssize_t)twill_length(value);
    switch (twill_kind_of(value)) {
    case TWILL_BOOL:
        return PyBool_FromLong(twill_to_integer(value) != 0);
    case TWILL_NUMBER:
        return PyFloat_FromDouble(twill_to_number(value));
    case TWILL_INTEGER:
        return PyLong_FromLongLong(twill_to_integer(value));
    case TWILL_STRING:
        return PyUnicode_DecodeUTF8(twill_to_bytes(value), length, "surrogateescape");
    case TWILL_BYTES:
        return PyBytes_FromStringAndSize(twill_to_bytes(value), length);
    default:
        Py_RETURN_NONE;
    }
}

PyObject *to_python(Runtime *runtime, twill_value *handle) {
    PyObject *object = NULL;
    if (has_succeeded(runtime, handle != NULL)) {
        switch (twill_kind_of(handle)) {
        case TWILL_TENSOR:
            return tensor_to_python(runtime, handle);
        case TWILL_LIST:
            return parts_of(runtime, handle);
        case TWILL_RECORD:
            return table_to_python(runtime, handle, (PyObject *)&PyDict_Type);
        case TWILL_DICT:
            return table_to_python(runtime, handle, imported.dict_class);
        case TWILL_CASE:
            return case_to_python(runtime, handle, false);
        case TWILL_FUNCTION:
        case TWILL_OTHER:
            return held_new(runtime, handle);
        default:
            object = plain_to_python(handle);
        }
    }
    twill_release(runtime->twill, handle);
    return object;
}

PyObject *result_to_python(Runtime *runtime, twill_value *handle) {
    return twill_kind_of(handle) == TWILL_CASE && !runtime->raised[0]
               ? case_to_python(runtime, handle, true)
               : to_python(runtime, handle);
}
