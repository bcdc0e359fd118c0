#include "ops/lazy/map.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "ops/lazy/pending.h"
#include "ops/lazy/placement.h"

/* Up to so many elements, no kernel is worth sharing among threads. */
enum { DIRECT_MOST = 4095 };

/* Up to so many, a direct call converts its operands and its result on the stack. */
enum { CONVERTED_MOST = 256 };

/* A device runs only fused expressions, so all that goes there is deferred, however small. */
static bool is_deferred(Array *const *in, size_t count, size_t elements) {
    return fusion_defers(elements) || goes_to_device(in, count, elements);
}

/* The kernel for `kind`, whose results are then stored in out's dtype. */
static void map_and_store(MapKind kind, DType real, const Stream *in, Array *out) {
    double results[CONVERTED_MOST];
    const Kernels *kernels = kernels_for(real);
    kernels->map[kind](results, in, 1, out->count);
    kernels->store(array_write(out), out->dtype, results, out->count);
}

static NO_INLINE Array *small_mask(MapKind kind, const Stream *in, const Array *model) {
    if (model->count > CONVERTED_MOST)
        return NULL;
    Array *out = array_like(model, BOOL);
    map_and_store(kind, model->dtype, in, out);
    return out;
}

Array *map_alike(MapKind kind, Array *const *in, size_t count, bool gives_mask) {
    const Array *model = in[0];
    Stream stream[TRACKS];
    for (size_t i = 0; i < count; i++) {
        const Array *x = in[i];
        if (x->traced || !x->stored || x->dtype != model->dtype)
            return NULL;
        if (model->shape.rank == 0)
            model = x;
        else if (x != model && x->shape.rank > 0 && !shape_equal(x->shape, model->shape))
            return NULL;
        stream[i] = (Stream){.data = x->stored, .repeats = x->shape.rank == 0};
    }
    if (!dtype_is_real(model->dtype) || model->count > DIRECT_MOST || fusion_defers(model->count) ||
        model->count >= gpu_threshold)
        return NULL;
    if (gives_mask)
        return small_mask(kind, stream, model);
    Array *out = array_like(model, model->dtype);
    kernels_for(out->dtype)->map[kind](out->stored, stream, 1, out->count);
    return out;
}

/* One kernel call, if each operand is whole or a single element, and any conversions are small. */
static bool map_directly(MapKind kind, DType real, Array *const *in, size_t count, Array *out) {
    bool may_convert = out->count <= CONVERTED_MOST;
    if (out->dtype != real && !may_convert)
        return false;
    double converted[TRACKS][CONVERTED_MOST];
    Stream stream[TRACKS];
    for (size_t i = 0; i < count; i++) {
        const Array *x = in[i];
        if ((x->dtype != real && !may_convert) || (x->count != out->count && x->count != 1))
            return false;
        stream[i] = (Stream){.data = array_read(x), .repeats = x->count != out->count};
        if (x->dtype != real) {
            kernels_for(real)->load(converted[i], stream[i].data, x->dtype, x->count);
            stream[i].data = converted[i];
        }
    }
    if (out->dtype == real)
        kernels_for(real)->map[kind](array_write(out), stream, 1, out->count);
    else
        map_and_store(kind, real, stream, out);
    return true;
}

static Array *run_step(const Step *step, Array *out) {
    Location in[TRACKS];
    for (int i = 0; i < step->count; i++)
        in[i] = location_of(step->in[i], out->count);
    TileProgram *program = tile_program_new(1, out->count);
    tile_program_add(program, step, out->shape, in, location_of_result(out));
    tile_program_finish(program, (Sink){0});
    tile_program_run(program, out->count);
    return out;
}

/* A step broadcasts its own operands, so it can replace a pending broadcast by what that repeats.
 */
static Array *before_broadcast(Array *x) {
    Pending *pending = pending_of(x);
    if (!pending || pending->step.kind != STEP_BROADCAST)
        return x;
    Array *repeated = pending->step.in[0];
    return repeated->count == 1 || x == &pending->array ? temporary(retain(repeated)) : x;
}

/* Whether x is one element that can be read without waiting for a device. */
static bool is_known_number(Array *x) {
    return x->count == 1 && !array_is_on_device(x);
}

/* The reciprocal of such a number is exact, so multiplying by it gives the bits of dividing. */
static bool is_power_of_two(double x) {
    int exponent;
    return fabs(frexp(x, &exponent)) == 0.5 && abs(exponent) < FLT_MAX_EXP - 2;
}

/* Strength reduction: x ^ 2, x / 2^k and a scaling by a number other than 0 become cheaper steps
 * with the same bits. */
static void simplify(Step *step) {
    if (step->map == MAP_SCALE && is_known_number(step->in[0]) && array_get(step->in[0], 0) != 0)
        step->map = MAP_MUL;
    if ((step->map != MAP_DIV && step->map != MAP_POW) || !is_known_number(step->in[1]))
        return;
    double operand = array_get(step->in[1], 0);
    if (step->map == MAP_POW && operand == 2) {
        step->map = MAP_SQUARE;
        step->count = 1;
    } else if (step->map == MAP_DIV && is_power_of_two(operand)) {
        step->map = MAP_MUL;
        step->in[1] = array_filled(step->real, SCALAR_SHAPE, 1 / operand);
    }
}

/* result_count is that of the step's result. */
static Step map_step(MapKind kind, DType real, Array *const *in, size_t count,
                     size_t result_count) {
    assert(count <= TRACKS);
    Step step = {.kind = STEP_MAP, .map = kind, .real = real, .count = (int)count};
    for (size_t i = 0; i < count; i++) {
        Array *x = before_broadcast(in[i]);
        if (x->count < result_count)
            x = array_compute(x->dtype == real ? x : map_convert(x, real));
        step.in[i] = x;
    }
    return step;
}

/* An f32 holds the square of a 16-bit float exactly, so two products round its cube only once. */
static bool is_narrow_cube(const Step *step, Form form) {
    return step->map == MAP_POW && is_known_number(step->in[1]) && array_get(step->in[1], 0) == 3 &&
           step->in[0]->dtype == form.dtype && (form.dtype == F16 || form.dtype == BF16);
}

static Array *narrow_cube(Array *x, Form form) {
    Array *square = map_arrays(MAP_SQUARE, F32, &x, 1, (Form){.shape = form.shape, .dtype = F32});
    return map_arrays(MAP_MUL, F32, (Array *[]){square, x}, 2, form);
}

Array *map_arrays(MapKind kind, DType real, Array *const *in, size_t count, Form form) {
    size_t elements = shape_count(form.shape);
    if (is_deferred(in, count, elements)) {
        Step step = map_step(kind, real, in, count, elements);
        simplify(&step);
        return is_narrow_cube(&step, form) ? narrow_cube(step.in[0], form)
                                           : fusion_defer(step, form);
    }
    Array *out = array_new(form.dtype, form.shape);
    if (elements == 0 || (elements <= DIRECT_MOST && map_directly(kind, real, in, count, out)))
        return out;
    Step step = map_step(kind, real, in, count, elements);
    return run_step(&step, out);
}

Array *map_convert(Array *x, DType dtype) {
    Step step = {.kind = STEP_CONVERT, .count = 1, .in = {x}};
    if (is_deferred(&x, 1, x->count))
        return fusion_defer(step, (Form){.shape = x->shape, .dtype = dtype});
    Array *out = array_new(dtype, x->shape);
    if (x->count > DIRECT_MOST || !dtype_is_real(dtype))
        return run_step(&step, out);
    kernels_for(dtype)->load(array_write(out), array_read(x), x->dtype, x->count);
    return out;
}

/* Multiplies by 1, which changes no number, because that kernel broadcasts whole vectors. */
Array *map_broadcast(Array *x, Shape shape) {
    if (x->count == 1 && !is_deferred(&x, 1, shape_count(shape)))
        return array_filled(x->dtype, shape, array_get(x, 0));
    DType real = dtype_real(x->dtype);
    Array *factors[] = {x, array_filled(real, SCALAR_SHAPE, 1)};
    Array *repeated =
        map_arrays(MAP_MUL, real, factors, 2, (Form){.shape = shape, .dtype = x->dtype});
    Pending *pending = pending_of(repeated);
    if (pending)
        pending->step.kind = STEP_BROADCAST;
    return repeated;
}

Array *map_filled(DType dtype, Shape shape, double value) {
    if (dtype == I64 || !goes_to_device(NULL, 0, shape_count(shape)))
        return array_filled(dtype, shape, value);
    return map_broadcast(array_filled(dtype, SCALAR_SHAPE, value), shape);
}
