#include "value/complex.h"

#include "base/error.h"
#include "ops/elementwise.h"

static void destroy_complex(Object *object) {
    Complex *z = (Complex *)object;
    release(z->real.array);
    release(z->imaginary);
    memory_free(z, sizeof *z);
}

Value complex_value(ComplexParts parts) {
    static const Class complex_class = {.destroy = destroy_complex};
    parts = complex_completed(parts);
    Complex *z = object_new(&complex_class, sizeof *z);
    z->real.array = retain(parts.re);
    z->imaginary = retain(parts.im);
    return object_value(KIND_COMPLEX, temporary(z));
}

ComplexParts value_parts(Value value) {
    if (value.kind != KIND_COMPLEX)
        return (ComplexParts){.re = value_array(value)};
    return (ComplexParts){.re = value.tensor->array, .im = value.complex_tensor->imaginary};
}

Value complex_stored_as(Value z, DType dtype) {
    if (!dtype_is_real(dtype))
        fail("the parts of a complex tensor are f32 or f64; real(z) gives a real one");
    Array *re = tensor_cast(value_parts(z).re, dtype);
    return complex_value((ComplexParts){.re = re, .im = tensor_cast(value_parts(z).im, dtype)});
}
