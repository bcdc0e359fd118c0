#include "vm/place.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/frozen.h"
#include "base/text/number_text.h"
#include "ops/integer.h"
#include "ops/mask.h"
#include "transforms/record.h"
#include "value/complex.h"
#include "value/lean.h"

/* Choosing */

void fail_subscripts(const Place *place, size_t subscripts) {
    Value object = place->object;
    if (is_tensor_handle(object) && object.tensor->array->shape.rank > 0)
        fail("%zu indices are too many for %s", (size_t)place->count + subscripts,
             value_description(object));
    if (object.kind == KIND_LIST || object.kind == KIND_STR || is_keyed(object))
        fail("%s takes one index in a bracket", value_description(object));
    fail("cannot index %s", value_description(object));
}

static const char *describe_next_axis(const Place *place) {
    Value object = place->object;
    if (object.kind == KIND_STR)
        return scratch_text("a Str of length %zu", object.str->length);
    if (is_tensor_handle(object) && object.tensor->array->shape.rank > 1)
        return scratch_text("axis %d of %s", place->count, value_description(object));
    return value_description(object);
}

ALWAYS_INLINE int64_t whole_number(Value value, const char *what) {
    if (value.kind == KIND_I64 || (value.kind == KIND_NUMBER && is_whole_i64(value.number)))
        return value_bits(value);
    if (!value_is_scalar(value))
        fail("%s must be a scalar, but is %s%s", what, value_description(value),
             value.kind == KIND_BOOL ? advice_for_tensor(KIND_BOOL) : "");
    return value_index(value, what);
}

static Dim position_of(const Place *place, Value index, bool from_end) {
    Dim length = place_next_length(place), written = whole_number(index, "an index");
    Dim position = written < 0 && from_end ? written + length : written;
    if (position < 0 || position >= length)
        fail("index %" PRId64 " is out of range for %s%s", written, describe_next_axis(place),
             written < 0 && !from_end
                 ? "; an index counts from the end only if it is written with a leading minus"
                 : "");
    return position;
}

static Array *ids_of(Value ids) {
    if (ids.kind == KIND_TENSOR)
        return temporary(retain(ids.tensor->array));
    for (size_t i = 0; i < ids.list->count; i++) {
        Value id = ids.list->items[i];
        if (!value_is_scalar(id))
            fail_expected("each item of a list of indices", "a number", id);
    }
    return list_vector(ids.list);
}

/* Whether a recording takes the index as ids. An element of an i64 tensor would then be no I64. */
static bool is_followed_index(const Place *place, Value index) {
    return value_is_recorded(index) && recorder()->follows_indices &&
           value_is_plain_number(index) && place->object.tensor->array->dtype != I64 &&
           place->is_plain;
}

void place_add_index(Place *place, Value index, bool from_end) {
    Index *next = &place->index[place->count];
    if (place->object.kind == KIND_DICT) {
        place->key = temporary(retain(dict_key(index)));
    } else if (place->object.kind == KIND_RECORD) {
        if (index.kind != KIND_STR)
            fail_expected("the name of a field", "a Str", index);
        place->key = temporary(retain(index.str));
    } else if (is_tensor_handle(place->object) && index.kind != KIND_COMPLEX &&
               (value_is_sequence(index) || value_is_batched(index) ||
                is_followed_index(place, index))) {
        *next =
            (Index){.kind = value_is_mask(index) ? INDEX_MASK : INDEX_IDS, .ids = ids_of(index)};
        place->is_plain = false;
    } else if (place->object.kind == KIND_LIST && value_is_mask(index)) {
        *next = (Index){.kind = INDEX_MASK, .ids = ids_of(index)};
        place->is_plain = false;
    } else {
        *next = (Index){.kind = INDEX_AT, .start = position_of(place, index, from_end)};
    }
    place->count++;
}

void place_add_slice(Place *place, Value start, Value stop, Value step) {
    if (is_keyed(place->object))
        fail("cannot slice %s", value_description(place->object));
    Dim length = place_next_length(place);
    Dim first = is_absent(start) ? 0 : whole_number(start, "the start of a slice");
    Dim last = is_absent(stop) ? length : whole_number(stop, "the end of a slice");
    Index slice = {.kind = INDEX_SLICE,
                   .start = first < 0 ? first + length : first,
                   .stop = last < 0 ? last + length : last,
                   .step = is_absent(step) ? 1 : whole_number(step, "the step of a slice")};
    if (slice.start < 0 || slice.start > slice.stop || slice.stop > length)
        fail("the slice %" PRId64 ":%" PRId64 " is out of range for %s", first, last,
             describe_next_axis(place));
    if (slice.step < 1)
        fail_expected("the step of a slice", "1 or more", step);
    /* A longer step takes the same one element, and could overflow what it is added to. */
    if (slice.step > length)
        slice.step = length + 1;
    place->index[place->count++] = slice;
    place->is_plain = false;
}

void place_add_ellipsis(Place *place, size_t later) {
    if (!is_tensor_handle(place->object))
        fail("`...` stands for axes of a tensor, and this is %s", value_description(place->object));
    while ((size_t)place->count + later < (size_t)place->object.tensor->array->shape.rank)
        place_add_slice(place, ABSENT, ABSENT, ABSENT);
}

/* Reading and writing */

static bool is_one_element(const Place *place) {
    return place->is_plain && place->count == place->object.tensor->array->shape.rank;
}

static size_t element_offset(const Place *place) {
    const Dim *dim = place->object.tensor->array->shape.dim;
    Dim offset = 0;
    for (int axis = 0; axis < place->count; axis++)
        offset = offset * dim[axis] + place->index[axis].start;
    return (size_t)offset;
}

static Value read_tensor(const Place *place) {
    Array *array = place->object.tensor->array;
    bool is_unboxed = is_one_element(place) && (array->dtype == F64 || array->dtype == I64) &&
                      !array_is_hollow(array) && !array_is_traced(array);
    if (is_unboxed && !array_is_recorded(array))
        return element_value(array, element_offset(place));
    Value lean = is_one_element(place) ? lean_element(array, element_offset(place)) : ABSENT;
    if (!is_absent(lean))
        return lean;
    Array *part = tensor_index(array, place->index, place->count);
    return is_unboxed && array->dtype == I64 ? element_value(part, 0) : array_value(part);
}

static Value read_complex(const Place *place) {
    ComplexParts z = value_parts(place->object);
    z.re = tensor_index(z.re, place->index, place->count);
    z.im = tensor_index(z.im, place->index, place->count);
    return complex_value(z);
}

/* Code that runs after a subscript is checked may have shortened the list. */
static size_t still_in_list(const Place *place, Dim end) {
    if ((size_t)end > place->object.list->count)
        fail("the list was cut to %zu items while it was being indexed", place->object.list->count);
    return (size_t)place->index->start;
}

static size_t slice_length(const Index *slice) {
    return ceil_div((size_t)(slice->stop - slice->start), (size_t)slice->step);
}

static Value masked_items(const List *list, Array *mask) {
    if (!shape_equal(mask->shape, SHAPE((Dim)list->count)))
        fail("a mask of shape %s does not fit a list of length %zu", shape_text(mask->shape),
             list->count);
    const Array *positions = mask_positions(mask);
    List *chosen = list_new(positions->count);
    for (size_t i = 0; i < positions->count; i++)
        list_push(chosen, list->items[(size_t)array_get(positions, i)]);
    return list_value(chosen);
}

static Value read_list(const Place *place) {
    const Index *index = place->index;
    List *list = place->object.list;
    if (place->is_plain)
        return list->items[still_in_list(place, index->start + 1)];
    if (index->kind == INDEX_MASK)
        return masked_items(list, index->ids);
    size_t first = still_in_list(place, index->stop);
    if (index->step == 1)
        return list_value(list_slice(list, first, slice_length(index)));
    List *part = list_new(slice_length(index));
    for (; part->count < part->capacity; part->count++)
        part->items[part->count] =
            value_retain(list->items[first + part->count * (size_t)index->step]);
    return list_value(part);
}

static Value read_str(const Place *place) {
    const Index *index = place->index;
    Str *str = place->object.str;
    if (place->is_plain)
        return number_value((unsigned char)str->bytes[index->start]);
    if (index->step == 1)
        return str_value(str_slice(str, (size_t)index->start, (size_t)index->stop));
    char *bytes;
    Str *part = str_blank(slice_length(index), &bytes);
    for (size_t i = 0; i < part->length; i++)
        bytes[i] = str->bytes[index->start + (Dim)i * index->step];
    return str_value(part);
}

Value place_read(const Place *place) {
    if (place->object.kind == KIND_TENSOR)
        return read_tensor(place);
    if (place->object.kind == KIND_COMPLEX)
        return read_complex(place);
    if (place->object.kind == KIND_LIST)
        return read_list(place);
    if (place->object.kind == KIND_STR)
        return read_str(place);
    Value value = table_get(place->object.table, place->key);
    if (is_absent(value) && place->object.kind == KIND_RECORD)
        fail_missing_field(place->object.table, place->key);
    if (is_absent(value))
        fail_missing_key(place->object.table, place->key);
    return value;
}

/* Storing would turn any other number into 1. */
static void require_zeros_and_ones(Array *stored) {
    const Array *x = array_of_all_members(stored);
    for (size_t i = 0; i < x->count && x->dtype != BOOL && !array_is_hollow(x); i++) {
        double element = array_get(x, i);
        if (element != 0 && element != 1)
            fail("a mask holds only 0 and 1, and cannot store %s; convert it with .to(f64) first",
                 number_string(element));
    }
}

/* Arithmetic rounds an I64 or an i64 scalar that meets a float, but a write must not. */
static void require_held(DType dtype, Value scalar) {
    if (scalar.kind == KIND_TENSOR) {
        if (!array_is_hollow(scalar.tensor->array))
            check_elements_fit(scalar.tensor->array, dtype);
    } else if (dtype != I64 && (dtype_is_integer(dtype) || !fits_f64(scalar.i64))) {
        check_elements_fit(array_integer(scalar.i64), dtype);
    }
}

static void write_tensor(const Place *place, Value value) {
    Tensor *tensor = place->object.tensor;
    Array *array = tensor->array;
    if (!value_is_numeric(value))
        fail_expected("what is stored in a tensor", "a number or a tensor", value);
    if (array->dtype == BOOL)
        require_zeros_and_ones(value_array(value));
    if (value_is_scalar(value) && value.kind != KIND_NUMBER)
        require_held(array->dtype, value);
    if (is_one_element(place) && !is_object(value) && !array->traced && array_is_writable(array)) {
        void *elements = array_write(array);
        if (value.kind == KIND_I64 && array->dtype == I64) {
            ((int64_t *)elements)[element_offset(place)] = value.i64;
            return;
        }
        element_set(elements, array->dtype, element_offset(place), value_element(value));
        return;
    }
    Array *stored = value.kind == KIND_I64 ? array_integer(value.i64) : value_array(value);
    tensor_assign(&tensor->array, place->index, place->count, stored);
}

static void write_complex(const Place *place, Value value) {
    Complex *z = place->object.complex_tensor;
    if (!is_complex_or_real(value))
        fail_expected("what is stored in a tensor", "a number or a tensor", value);
    ComplexParts stored = value_parts(complex_value(value_parts(value)));
    tensor_assign(&z->real.array, place->index, place->count, stored.re);
    tensor_assign(&z->imaginary, place->index, place->count, stored.im);
}

void place_write(const Place *place, Value value) {
    Value object = place->object;
    if (is_tensor_handle(object))
        refuse_frozen(object.object, "change a tensor");
    if (object.kind == KIND_TENSOR)
        write_tensor(place, value);
    else if (object.kind == KIND_COMPLEX)
        write_complex(place, value);
    else if (object.kind == KIND_DICT)
        table_set(object.table, place->key, value);
    else if (object.kind == KIND_RECORD)
        fail(BRACKET_SETS_NO_FIELD);
    else if (object.kind == KIND_STR)
        fail("a Str cannot be changed; build a new one, or use a Bytes");
    else if (!place->is_plain)
        fail("only a tensor's slice can be assigned to, and this is %s", value_description(object));
    else
        list_set(object.list, still_in_list(place, place->index->start + 1), value);
}
