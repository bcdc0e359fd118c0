/* tensor.c: tensors, by the buffer protocol and by DLPack.
 *
 * NumPy speaks both for every dtype that it has, so all those go through it. That leaves bfloat16,
 * which only DLPack can describe. */
#include "native.h"

#include "dlpack.h"

static const struct {
    const char *format; /* of the buffer protocol, or NULL */
    Py_ssize_t size;
} dtypes[] = {[TWILL_F64] = {"d", 8},   [TWILL_F32] = {"f", 4},  [TWILL_F16] = {"e", 2},
              [TWILL_BF16] = {NULL, 2}, [TWILL_I64] = {"l", 8},  [TWILL_I32] = {"i", 4},
              [TWILL_I8] = {"b", 1},    [TWILL_MASK] = {"?", 1}, [TWILL_C128] = {"Zd", 16},
              [TWILL_C64] = {"Zf", 8}};

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "the two sides share shapes and strides");

/* In */

static twill_value *copy_in(Runtime *runtime, const twill_tensor *tensor, bool is_large) {
    PyThreadState *thread = is_large ? PyEval_SaveThread() : NULL;
    twill_value *value = twill_copy_tensor(runtime->twill, tensor);
    if (thread)
        PyEval_RestoreThread(thread);
    return has_succeeded(runtime, value != NULL) ? value : NULL;
}

/* NumPy marks an unaligned array with `=`, and has two letters for 64 bits. */
static bool find_dtype(const Py_buffer *view, twill_dtype *dtype) {
    const char *format = view->format + (view->format[0] == '=' || view->format[0] == '<');
    format = strcmp(format, "q") == 0 ? "l" : format;
    for (*dtype = 0; *dtype < Py_ARRAY_LENGTH(dtypes); ++*dtype)
        if (dtypes[*dtype].format && strcmp(dtypes[*dtype].format, format) == 0)
            return dtypes[*dtype].size == view->itemsize;
    return false;
}

twill_value *buffer_to_twill(Runtime *runtime, PyObject *array) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear(); /* as for dates */
        return NULL;
    }
    twill_tensor tensor = {.data = view.buf,
                           .rank = view.ndim,
                           .shape = (const int64_t *)view.shape,
                           .strides = (const int64_t *)view.strides};
    twill_value *value = find_dtype(&view, &tensor.dtype)
                             ? copy_in(runtime, &tensor, view.len / view.itemsize >= MANY_ELEMENTS)
                             : NULL;
    PyBuffer_Release(&view);
    return value;
}

/* The capsule is only read, so its own destructor frees the tensor. */
twill_value *capsule_to_twill(Runtime *runtime, PyObject *capsule) {
    const ManagedTensor *given = PyCapsule_GetPointer(capsule, "dltensor");
    if (!given)
        return NULL;
    if (given->device_type != DL_CPU || given->code != DL_BFLOAT || given->bits != 16 ||
        given->lanes != 1 || given->rank > MOST_AXES) {
        PyErr_Format(PyExc_TypeError, "twill has no dtype for DLPack's type %d of %d bits",
                     given->code, given->bits);
        return NULL;
    }
    int64_t strides[MOST_AXES];
    for (int i = 0; given->strides && i < given->rank; i++)
        strides[i] = given->strides[i] * dtypes[TWILL_BF16].size;
    twill_tensor tensor = {.data = (char *)given->data + given->byte_offset,
                           .dtype = TWILL_BF16,
                           .rank = given->rank,
                           .shape = given->shape,
                           .strides = given->strides ? strides : NULL};
    return copy_in(runtime, &tensor, true);
}

/* Out */

/* The owner of elements that have been taken from twill. */
typedef struct {
    PyObject_VAR_HEAD Runtime *runtime;
    twill_value *handle;
    twill_tensor tensor;
    Py_ssize_t count;
    int64_t strides[]; /* in bytes for a buffer; in elements for DLPack */
} Taken;

static Taken *taken_new(Runtime *runtime, twill_value *handle) {
    size_t count = twill_length(handle);
    twill_tensor tensor;
    PyThreadState *thread = count >= MANY_ELEMENTS ? PyEval_SaveThread() : NULL;
    bool is_taken = twill_take_tensor(runtime->twill, handle, &tensor);
    if (thread)
        PyEval_RestoreThread(thread);
    Taken *self =
        has_succeeded(runtime, is_taken) ? PyObject_NewVar(Taken, &tensor_type, tensor.rank) : NULL;
    if (!self) {
        twill_release(runtime->twill, handle);
        return NULL;
    }
    Py_INCREF(runtime);
    self->runtime = runtime;
    self->handle = handle;
    self->tensor = tensor;
    self->count = (Py_ssize_t)count;
    uint64_t stride = tensor.dtype == TWILL_BF16 ? 1 : (uint64_t)dtypes[tensor.dtype].size;
    for (int i = tensor.rank - 1; i >= 0; stride *= (uint64_t)tensor.shape[i--])
        self->strides[i] = (int64_t)stride;
    return self;
}

PyObject *tensor_to_python(Runtime *runtime, twill_value *handle) {
    Taken *taken = taken_new(runtime, handle);
    if (!taken || taken->tensor.dtype == TWILL_BF16)
        return (PyObject *)taken;
    PyObject *array = PyObject_CallOneArg(imported.asarray, (PyObject *)taken);
    if (array && taken->tensor.rank == 0) {
        PyObject *no_index = PyTuple_New(0);
        Py_SETREF(array, no_index ? PyObject_GetItem(array, no_index) : NULL);
        Py_XDECREF(no_index);
    }
    Py_DECREF(taken);
    return array;
}

static void tensor_dealloc(PyObject *object) {
    Taken *self = (Taken *)object;
    drop_handle(self->runtime, self->handle);
    Py_DECREF(self->runtime);
    PyObject_Free(self);
}

static int get_buffer(PyObject *object, Py_buffer *view, int flags) {
    Taken *self = (Taken *)object;
    const char *format = dtypes[self->tensor.dtype].format;
    if (!format || (flags & PyBUF_RECORDS_RO) != PyBUF_RECORDS_RO) {
        view->obj = NULL;
        PyErr_SetString(PyExc_BufferError, "this tensor cannot be described by such a buffer");
        return -1;
    }
    Py_ssize_t size = dtypes[self->tensor.dtype].size;
    Py_INCREF(object);
    *view = (Py_buffer){.obj = object,
                        .buf = self->tensor.data,
                        .len = self->count * size,
                        .itemsize = size,
                        .format = (char *)format,
                        .ndim = self->tensor.rank,
                        .shape = (Py_ssize_t *)self->tensor.shape,
                        .strides = (Py_ssize_t *)self->strides};
    return 0;
}

/* A consumer may call it on any thread, and even after Python has ended. */
static void delete_managed(ManagedTensor *managed) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)managed->manager);
        PyGILState_Release(state);
    }
    free(managed);
}

/* A consumer renames the capsule that it takes over. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        delete_managed(PyCapsule_GetPointer(capsule, "dltensor"));
}

static PyObject *tensor_dlpack(PyObject *object, PyObject *Py_UNUSED(args), PyObject *keywords) {
    Taken *self = (Taken *)object;
    if (self->tensor.dtype != TWILL_BF16 ||
        (keywords && PyDict_GetItemString(keywords, "copy") == Py_True))
        return PyErr_Format(PyExc_BufferError,
                            "only bfloat16 is given this way, and not as a copy");
    ManagedTensor *managed = malloc(sizeof *managed);
    if (!managed)
        return PyErr_NoMemory();
    Py_INCREF(object);
    *managed = (ManagedTensor){.data = self->tensor.data,
                               .device_type = DL_CPU,
                               .rank = self->tensor.rank,
                               .code = DL_BFLOAT,
                               .bits = 16,
                               .lanes = 1,
                               .shape = (int64_t *)self->tensor.shape,
                               .strides = self->strides,
                               .manager = object,
                               .deleter = delete_managed};
    PyObject *capsule = PyCapsule_New(managed, "dltensor", destroy_capsule);
    if (!capsule)
        delete_managed(managed);
    return capsule;
}

static PyObject *tensor_device(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(args)) {
    return Py_BuildValue("ii", DL_CPU, 0);
}

/* Without it, NumPy would make an array of one object. */
static PyObject *refuse_array(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(args),
                              PyObject *Py_UNUSED(keywords)) {
    return PyErr_Format(PyExc_TypeError, "NumPy has no bfloat16: use torch.from_dlpack or "
                                         "jax.numpy.from_dlpack, or return x.to(f32) from twill");
}

static PyObject *get_shape(PyObject *object, void *Py_UNUSED(closure)) {
    const twill_tensor *tensor = &((Taken *)object)->tensor;
    PyObject *shape = PyTuple_New(tensor->rank);
    for (int i = 0; shape && i < tensor->rank; i++) {
        PyTuple_SET_ITEM(shape, i, PyLong_FromLongLong(tensor->shape[i]));
        if (!PyTuple_GET_ITEM(shape, i))
            Py_CLEAR(shape);
    }
    return shape;
}

#define WITH_KEYWORDS(NAME, FUNCTION)                                                              \
    { NAME, (PyCFunction)(void (*)(void))(FUNCTION), METH_VARARGS | METH_KEYWORDS, NULL }

static PyMethodDef methods[] = {WITH_KEYWORDS("__dlpack__", tensor_dlpack),
                                WITH_KEYWORDS("__array__", refuse_array),
                                {"__dlpack_device__", tensor_device, METH_NOARGS, NULL},
                                {0}};

PyTypeObject tensor_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "twill_lang.Tensor",
    .tp_doc = "A bfloat16 result, which NumPy cannot hold. PyTorch and JAX take it by from_dlpack.",
    .tp_basicsize = sizeof(Taken),
    .tp_itemsize = sizeof(int64_t),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = tensor_dealloc,
    .tp_as_buffer = &(PyBufferProcs){.bf_getbuffer = get_buffer},
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{.name = "shape", .get = get_shape}, {0}},
};
