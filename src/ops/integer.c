#include "ops/integer.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "ops/lazy/map.h"

void require_exact(IntegerOutcome outcome) {
    if (outcome == INTEGERS_OVERFLOW)
        fail("the result overflows i64; convert with .to(f64) to compute it in floats, or if these "
             "are times, of which one is missing, use time.elapsed or time.add");
    if (outcome == INTEGERS_DIVIDE_BY_ZERO)
        fail("cannot divide an integer tensor by zero");
}

void check_elements_fit(const Array *x, DType dtype) {
    if (x->dtype != I64 || dtype == I64 || dtype == BOOL)
        return;
    x = array_of_all_members(x);
    const UnalignedI64 *elements = array_read(x);
    for (size_t i = 0; i < x->count; i++) {
        int64_t element = elements[i];
        if (dtype_is_integer(dtype) && element_round(dtype, (double)element) != (double)element)
            fail("the integer %" PRId64 " does not fit in %s", element, dtype_name(dtype));
        if (!fits_f64(element))
            fail("the integer %" PRId64 " is beyond 2^53, where floats skip whole numbers; keep to "
                 "i64, subtract an offset first, or round on purpose with .to(f64). For times, "
                 "time.elapsed gives days or hours",
                 element);
    }
}

static Stream stream_of(Array *x, DType dtype, Shape shape) {
    x = tensor_cast(x, dtype);
    if (x->count == 1)
        return (Stream){.data = array_read(x), .repeats = true};
    return (Stream){.data = array_read(tensor_broadcast(x, shape))};
}

static Array *map_to(Form form, MapKind kind, Array *const *in) {
    Stream streams[NAMED_OPERANDS];
    for (int i = 0; i < map_arity(kind); i++)
        streams[i] = stream_of(in[i], kind == MAP_WHERE && i == 0 ? BOOL : I64, form.shape);
    Array *out = array_new(form.dtype, form.shape);
    require_exact(integers_map(kind, array_write(out), streams, out->count));
    return out;
}

Array *map_integers(MapKind kind, Array *const *in, Shape shape) {
    return map_to((Form){.shape = shape, .dtype = I64}, kind, in);
}

/* Whether a conversion to i64 is known to be exact. */
static bool holds_integers(const Array *x) {
    if (dtype_is_integer(x->dtype))
        return true;
    return x->count == 1 && fits_i64(array_get(x, 0)) && array_get(x, 0) == floor(array_get(x, 0));
}

Array *compare_integers(MapKind kind, Array *const *in, Shape shape) {
    if (holds_integers(in[0]) && holds_integers(in[map_arity(kind) - 1]))
        return map_to((Form){.shape = shape, .dtype = BOOL}, kind, in);

    /* With s the sign of the integer less the float, they compare as s and 0 do. */
    size_t integer = dtype_is_integer(in[0]->dtype) ? 0 : 1, real = 1 - integer;
    Stream a = stream_of(in[integer], I64, shape), b = stream_of(in[real], F64, shape);
    Array *sides[2];
    sides[integer] = array_new(F64, shape);
    sides[real] = array_number(0);
    integers_compare(array_write(sides[integer]), a, b, sides[integer]->count);
    return map_arrays(kind, F64, sides, 2, (Form){.shape = shape, .dtype = BOOL});
}
