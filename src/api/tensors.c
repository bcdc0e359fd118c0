/* tensors.c: the host's elements as a tensor, and a tensor's as the host's. */
#include "api/api.h"
#include "cpu/transfer.h"
#include "value/complex.h"

/* A complex element is two of these. */
static const DType dtypes[] = {
    [TWILL_F64] = F64,  [TWILL_F32] = F32, [TWILL_F16] = F16, [TWILL_BF16] = BF16,
    [TWILL_I64] = I64,  [TWILL_I32] = I32, [TWILL_I8] = I8,   [TWILL_MASK] = BOOL,
    [TWILL_C128] = F64, [TWILL_C64] = F32};

static bool is_complex(const twill_tensor *tensor) {
    return tensor->dtype == TWILL_C128 || tensor->dtype == TWILL_C64;
}

static Form checked_form(const twill_tensor *tensor) {
    if ((size_t)tensor->dtype >= COUNT_OF(dtypes))
        fail("%d is no twill_dtype", (int)tensor->dtype);
    if (tensor->rank < 0 || (tensor->rank > 0 && !tensor->shape))
        fail("a tensor of rank %d has no shape", tensor->rank);
    shape_check_rank((size_t)tensor->rank);
    Form form = {.shape = {tensor->shape, tensor->rank}, .dtype = dtypes[tensor->dtype]};
    if (shape_count(form.shape) > 0 && !tensor->data)
        fail("a tensor of shape %s has no data", shape_text(form.shape));
    return form;
}

static bool is_packed(const twill_tensor *tensor, Form form) {
    Dim stride = (Dim)dtype_size(form.dtype);
    for (int i = tensor->rank - 1; tensor->strides && i >= 0; stride *= tensor->shape[i--])
        if (tensor->shape[i] != 1 && tensor->strides[i] != stride)
            return false;
    return !is_complex(tensor);
}

/* In */

/* Its strides are in bytes. Axes of size 1 are left out, which leaves room for one more. */
static View *view_in_bytes(const twill_tensor *tensor, Form form) {
    View *view = view_new(tensor->rank + 1);
    view->rank = 0;
    for (int i = 0; i < tensor->rank; i++) {
        Dim packed = shape_count(shape_part(form.shape, i + 1, tensor->rank)) *
                     dtype_size(form.dtype) * (is_complex(tensor) ? 2 : 1);
        if (tensor->shape[i] != 1)
            view->axis[view->rank++] =
                (WalkAxis){tensor->shape[i], {tensor->strides ? tensor->strides[i] : packed}};
    }
    return view;
}

/* Turns strides in bytes into strides in elements, if they are all whole. */
static bool count_in_elements(View *view, Dim size) {
    for (Dim i = 0; i < view->rank; i++)
        if (view->axis[i].stride[IN_ARRAY] % size != 0)
            return false;
    for (Dim i = 0; i < view->rank; i++)
        view->axis[i].stride[IN_ARRAY] /= size;
    return true;
}

/* Fills `packed` through the view, whose element 0 is at `first`. */
static void gather(View *view, const char *first, Array *packed) {
    Dim end = 1;
    for (Dim i = 0; i < view->rank; i++) {
        Dim reach = (view->axis[i].size - 1) * view->axis[i].stride[IN_ARRAY];
        view->origin -= reach < 0 ? reach : 0;
        end += reach < 0 ? -reach : reach;
    }
    const char *lowest = first - view->origin * (Dim)dtype_size(packed->dtype);
    Object *nobody =
        &text_new()->object; /* the host keeps them alive, but an array needs a lender */
    Array *all = array_borrowed(packed->dtype, SHAPE(end), lowest, nobody);
    view_transfer(TRANSFER_GATHER, view, NULL, all, packed);
}

/* `offset` is the place of the part within an element, in bytes. */
static Array *copy_part(const twill_tensor *tensor, Form form, size_t offset) {
    enum { FEW_BYTES = 1 << 16 };
    Array *copy = array_new(form.dtype, form.shape);
    if (copy->count == 0)
        return copy;
    const char *first = (const char *)tensor->data + offset;
    if (copy->count == 1 || (array_bytes(copy) <= FEW_BYTES && is_packed(tensor, form))) {
        memcpy(array_write(copy), first, array_bytes(copy));
        return copy;
    }
    View *view = view_in_bytes(tensor, form);
    Dim size = (Dim)dtype_size(form.dtype);
    if (count_in_elements(view, size)) {
        gather(view, first, copy);
        return copy;
    }
    /* Such as a field of an array of packed structs. */
    view->axis[view->rank++] = (WalkAxis){size, {1}};
    Array *bytes = array_new(I8, SHAPE((Dim)array_bytes(copy)));
    gather(view, first, bytes);
    memcpy(array_write(copy), array_read(bytes), array_bytes(copy));
    return copy;
}

static Value copy_in(UNUSED twill_runtime *twill, const void *data) {
    const twill_tensor *tensor = data;
    Form form = checked_form(tensor);
    Array *copy = copy_part(tensor, form, 0);
    if (is_complex(tensor))
        return complex_value(
            (ComplexParts){.re = copy, .im = copy_part(tensor, form, dtype_size(form.dtype))});
    if (form.dtype == BOOL) {
        uint8_t *flags = array_write(copy);
        for (size_t i = 0, count = copy->count; i < count; i++)
            flags[i] = flags[i] != 0;
    }
    return array_value(copy);
}

twill_value *twill_copy_tensor(twill_runtime *twill, const twill_tensor *tensor) {
    return api_make(twill, copy_in, tensor);
}

typedef struct {
    Object object;
    void (*give_back)(void *owner);
    void *owner;
} Loan;

static void destroy_loan(Object *object) {
    Loan *loan = (Loan *)object;
    if (loan->give_back)
        cross_out(&api_current()->crossing, loan->give_back, loan->owner);
    memory_free(loan, sizeof *loan);
}

typedef struct {
    const twill_tensor *tensor;
    Loan *terms; /* its give_back is cleared once a Loan has taken on the duty */
} LendRequest;

static Value lend(twill_runtime *twill, const void *data) {
    static const Class loan_class = {.destroy = destroy_loan};
    const LendRequest *request = data;
    Form form = checked_form(request->tensor);
    if (shape_count(form.shape) <= 1 || form.dtype == BOOL || !is_packed(request->tensor, form))
        return copy_in(twill, request->tensor);
    Loan *loan = object_new(&loan_class, sizeof *loan);
    loan->give_back = NULL;
    temporary(loan);
    loan->give_back = request->terms->give_back;
    loan->owner = request->terms->owner;
    request->terms->give_back = NULL;
    return array_value(
        array_borrowed(form.dtype, form.shape, request->tensor->data, &loan->object));
}

twill_value *twill_lend_tensor(twill_runtime *twill, const twill_tensor *tensor,
                               void (*give_back)(void *owner), void *owner) {
    Loan terms = {.give_back = give_back, .owner = owner};
    twill_value *value = api_make(twill, lend, &(LendRequest){tensor, &terms});
    if (terms.give_back)
        give_back(owner);
    return value;
}

/* Out */

/* Whether its one holder is the only way to its elements. */
static bool is_alone(const Array *x) {
    for (; x->owner; x = x->owner)
        if (!is_unshared(x))
            return false;
    return is_unshared(x) && (!x->buffer || buffer_is_writable(x->buffer));
}

/* Computing comes first, since a lazy array may turn out to share its operand's elements. */
static Array *elements_of(Value value) {
    if (value.kind != KIND_TENSOR)
        return value.kind == KIND_I64 ? array_integer(value.i64) : value_array(value);
    Array *x = value.tensor->array;
    array_read(x);
    return is_unshared(value.tensor) && is_alone(x) ? x : array_copy(x);
}

static Array *interleaved(ComplexParts z) {
    size_t size = dtype_size(z.re->dtype);
    Array *pairs = array_new(z.re->dtype, shape_inserted(z.re->shape, z.re->shape.rank, 2));
    const char *re = array_read(z.re), *im = array_read(z.im);
    char *out = array_write(pairs);
    for (size_t i = 0; i < z.re->count; i++) {
        memcpy(out + 2 * i * size, re + i * size, size);
        memcpy(out + (2 * i + 1) * size, im + i * size, size);
    }
    return pairs;
}

static twill_dtype public_dtype(DType dtype, bool is_pair) {
    if (is_pair)
        return dtype == F64 ? TWILL_C128 : TWILL_C64;
    twill_dtype found = 0;
    while (dtypes[found] != dtype)
        found++;
    return found;
}

typedef struct {
    twill_value *handle;
    twill_tensor *tensor;
} TakeRequest;

static Value take(twill_runtime *twill, const void *data) {
    const TakeRequest *request = data;
    Value value = handle_value(twill, request->handle);
    bool is_pair = value.kind == KIND_COMPLEX;
    Array *x = is_pair ? interleaved(value_parts(value)) : elements_of(value);
    *request->tensor = (twill_tensor){.data = (void *)array_read(x),
                                      .dtype = public_dtype(x->dtype, is_pair),
                                      .rank = x->shape.rank - is_pair,
                                      .shape = x->shape.dim};
    request->handle->taken = retain(x);
    value_replace(&request->handle->value, ABSENT);
    return UNIT;
}

bool twill_take_tensor(twill_runtime *twill, twill_value *value, twill_tensor *tensor) {
    return api_do(twill, take, &(TakeRequest){value, tensor});
}
