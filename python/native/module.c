/* module.c: the module's start. */
#include "native.h"

Imported imported;

static bool import_name(PyObject **place, const char *module_name, const char *name) {
    PyObject *module = PyImport_ImportModule(module_name);
    *place = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return *place != NULL;
}

static bool import_names(void) {
    return import_name(&imported.error, "twill_lang._values", "Error") &&
           import_name(&imported.case_class, "twill_lang._values", "Case") &&
           import_name(&imported.dict_class, "twill_lang._values", "Dict") &&
           import_name(&imported.to_plain, "twill_lang._convert", "to_plain") &&
           import_name(&imported.restore_frames, "twill_lang._convert", "restore_frames") &&
           import_name(&imported.ndarray, "numpy", "ndarray") &&
           import_name(&imported.asarray, "numpy", "asarray");
}

static bool start_signals(void) {
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *ident = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    if (ident)
        signals_start(PyLong_AsUnsignedLong(ident));
    Py_XDECREF(ident);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    return !PyErr_Occurred();
}

static bool add_members(PyObject *module) {
    PyTypeObject *types[] = {&runtime_type, &value_type, &function_type, &names_type, &tensor_type};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(types); i++)
        if (PyModule_AddType(module, types[i]) < 0)
            return false;
    return PyModule_AddStringConstant(module, "version", twill_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT, .m_name = "twill_lang._native", .m_size = -1};
    PyObject *module = import_names() && start_signals() ? PyModule_Create(&definition) : NULL;
    if (module && !add_members(module))
        Py_CLEAR(module);
    return module;
}
