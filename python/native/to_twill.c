/* to_twill.c: Python's plain values as twill's. _convert.py first makes any other value plain. */
#include "native.h"

static twill_value *checked(Runtime *runtime, twill_value *value) {
    return value || has_succeeded(runtime, false) ? value : NULL;
}

void release_all(Runtime *runtime, twill_value **handles, size_t count) {
    for (size_t i = 0; handles && i < count; i++)
        twill_release(runtime->twill, handles[i]);
    PyMem_Free(handles);
}

twill_value **all_to_twill(Runtime *runtime, PyObject *tuple, PyObject **frames) {
    size_t count = (size_t)PyTuple_GET_SIZE(tuple);
    twill_value **handles = PyMem_Calloc(count + 1, sizeof(twill_value *));
    if (!handles)
        PyErr_NoMemory();
    for (size_t i = 0; handles && i < count; i++) {
        handles[i] = to_twill(runtime, PyTuple_GET_ITEM(tuple, (Py_ssize_t)i), frames);
        if (!handles[i]) {
            release_all(runtime, handles, i);
            return NULL;
        }
    }
    return handles;
}

/* It takes over the two tuples. Either is NULL if making it failed, and a list has () for keys. */
static twill_value *pack(Runtime *runtime, twill_kind kind, PyObject *keys, PyObject *items,
                         PyObject **frames) {
    twill_value **key_handles = keys && items ? all_to_twill(runtime, keys, frames) : NULL;
    twill_value **handles = key_handles ? all_to_twill(runtime, items, frames) : NULL;
    twill_value *packed = NULL;
    if (handles) {
        size_t count = (size_t)PyTuple_GET_SIZE(items);
        packed = checked(runtime, twill_pack(runtime->twill, kind, key_handles, handles, count));
        release_all(runtime, handles, count);
    }
    if (key_handles)
        release_all(runtime, key_handles, (size_t)PyTuple_GET_SIZE(keys));
    Py_XDECREF(keys);
    Py_XDECREF(items);
    return packed;
}

static PyObject *tuple_of(PyObject *new_list) {
    PyObject *tuple = new_list ? PyList_AsTuple(new_list) : NULL;
    Py_XDECREF(new_list);
    return tuple;
}

static twill_value *from_dict(Runtime *runtime, PyObject *dict, PyObject **frames) {
    bool is_record = PyDict_CheckExact(dict);
    PyObject *key;
    for (Py_ssize_t at = 0; is_record && PyDict_Next(dict, &at, &key, NULL);)
        is_record = PyUnicode_Check(key);
    PyObject *keys = tuple_of(PyDict_Keys(dict));
    PyObject *items = keys ? tuple_of(PyDict_Values(dict)) : NULL;
    return pack(runtime, is_record ? TWILL_RECORD : TWILL_DICT, keys, items, frames);
}

/* The payload is NULL if there is none. */
static twill_value *make_case(Runtime *runtime, twill_value *name, twill_value *payload) {
    twill_value *item = payload ? payload : twill_unit(runtime->twill);
    twill_value *made = twill_pack(runtime->twill, TWILL_CASE, &name, &item, 1);
    twill_release(runtime->twill, name);
    twill_release(runtime->twill, item);
    return checked(runtime, made);
}

/* A Case is a tuple of a name and at most one payload. */
static twill_value *from_case(Runtime *runtime, PyObject *variant, PyObject **frames) {
    twill_value **parts = all_to_twill(runtime, variant, frames);
    twill_value *made = parts ? make_case(runtime, parts[0], parts[1]) : NULL;
    PyMem_Free(parts);
    return made;
}

/* As in a program, a whole number is an I64 only if a float would change it. */
static twill_value *from_int(Runtime *runtime, PyObject *object) {
    static const long long most_exact = 1LL << 53;
    long long whole = PyLong_AsLongLong(object);
    if (whole == -1 && PyErr_Occurred()) {
        PyErr_SetString(PyExc_OverflowError, "twill takes no int of more than 64 bits");
        return NULL;
    }
    return checked(runtime, whole >= -most_exact && whole <= most_exact
                                ? twill_number(runtime->twill, (double)whole)
                                : twill_integer(runtime->twill, whole));
}

static twill_value *from_str(Runtime *runtime, PyObject *text) {
    PyObject *bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
    if (!bytes)
        return NULL;
    twill_value *string =
        twill_string(runtime->twill, PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
    Py_DECREF(bytes);
    return checked(runtime, string);
}

static twill_value *from_other(Runtime *runtime, PyObject *object, PyObject **frames) {
    if (!*frames && !(*frames = PyList_New(0)))
        return NULL;
    PyObject *plain = PyObject_CallFunctionObjArgs(imported.to_plain, object, *frames, NULL);
    twill_value *value = plain ? to_twill(runtime, plain, frames) : NULL;
    Py_XDECREF(plain);
    return value;
}

static twill_value *from_compound(Runtime *runtime, PyObject *object, PyObject **frames) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    if (type == imported.case_class)
        return from_case(runtime, object, frames);
    if (PyList_Check(object) || PyTuple_Check(object))
        return pack(runtime, TWILL_LIST, PyTuple_New(0), PySequence_Tuple(object), frames);
    if (PyDict_CheckExact(object) || type == imported.dict_class)
        return from_dict(runtime, object, frames);
    return from_other(runtime, object, frames);
}

twill_value *to_twill(Runtime *runtime, PyObject *object, PyObject **frames) {
    twill_runtime *twill = runtime->twill;
    if ((PyObject *)Py_TYPE(object) == imported.ndarray) {
        twill_value *tensor = buffer_to_twill(runtime, object);
        if (tensor || PyErr_Occurred())
            return tensor;
    }
    if (PyFloat_Check(object))
        return checked(runtime, twill_number(twill, PyFloat_AS_DOUBLE(object)));
    if (PyBool_Check(object))
        return checked(runtime, twill_bool(twill, object == Py_True));
    if (PyLong_Check(object))
        return from_int(runtime, object);
    if (PyUnicode_Check(object))
        return from_str(runtime, object);
    if (PyBytes_Check(object))
        return checked(runtime, twill_bytes(twill, PyBytes_AS_STRING(object),
                                            (size_t)PyBytes_GET_SIZE(object)));
    if (object == Py_None)
        return make_case(runtime, twill_string(twill, "None", strlen("None")), NULL);
    if (PyObject_TypeCheck(object, &value_type))
        return checked(runtime, twill_retain(twill, ((Held *)object)->handle));
    if (PyCapsule_CheckExact(object))
        return capsule_to_twill(runtime, object);
    if (Py_EnterRecursiveCall(" while converting a value for twill"))
        return NULL;
    twill_value *value = from_compound(runtime, object, frames);
    Py_LeaveRecursiveCall();
    return value;
}
