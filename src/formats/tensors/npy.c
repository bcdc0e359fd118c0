/* npy.c: parses and writes the header's Python dict. Elements that twill has are read straight into
 * the array, and then byte-swapped or permuted if need be. Other integers are widened. */
#include "formats/tensors/npy.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/os/draft.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/header.h"
#include "formats/tensors/elements.h"
#include "formats/tensors/foreign.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "value/complex.h"

/* Reading. */

typedef struct {
    const ForeignType *type;
    Shape shape;
    bool big_endian;
    bool is_complex; /* each element is two of the type */
    bool has_order, fortran_order;
} NpyLayout;

static Header get_header(Input *input) {
    struct {
        char magic[sizeof NPY_MAGIC - 1];
        uint8_t major, minor;
    } start;
    input_read(input, &start, sizeof start);
    if (start.major < 1 || start.major > 3 || start.minor != 0)
        input_fail(input, scratch_text("expected npy version 1.0, 2.0 or 3.0, found %d.%d",
                                       start.major, start.minor));
    uint32_t length = 0;
    input_read(input, &length, start.major == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    return header_read(input, length);
}

/* Escapes are not decoded, since no valid key or dtype has one. */
static Chars get_string(Header *header) {
    char quote = header_peek(header);
    const char *close = quote == '\'' || quote == '"' ? strchr(header->at + 1, quote) : NULL;
    if (!close)
        header_fail_expected(header, "a string");
    Chars string = chars_between(header->at + 1, close);
    header->at = close + 1;
    return string;
}

static void get_type(Header *header, NpyLayout *layout) {
    if (header_peek(header) == '[')
        header_fail(header, "the array has named fields: save each of them as an array of its own");
    Chars whole = get_string(header);
    size_t order_marks = min_size(chars_span(whole, "<>|="), 1);
    layout->big_endian = whole.bytes[0] == '>';
    Chars name = chars_between(whole.bytes + order_marks, chars_end(whole));
    layout->is_complex = chars_are(name, "c8") || chars_are(name, "c16");
    layout->type = layout->is_complex ? foreign_of(chars_are(name, "c8") ? F32 : F64)
                                      : foreign_named(IN_NPY, name);
    if (!layout->type)
        header_fail(header, scratch_text("the dtype is %s, but twill reads only c8, c16, %s",
                                         quoted(whole), foreign_names(IN_NPY)));
}

static void get_order(Header *header, NpyLayout *layout) {
    layout->has_order = true;
    layout->fortran_order = header_accept(header, "True");
    if (!layout->fortran_order && !header_accept(header, "False"))
        header_fail_expected(header, "True or False");
}

static NpyLayout get_layout(Input *input) {
    Header header = get_header(input);
    NpyLayout layout = {0};
    header_expect(&header, "{");
    while (!header_accept(&header, "}")) {
        Chars key = get_string(&header);
        header_expect(&header, ":");
        if (chars_are(key, "descr"))
            get_type(&header, &layout);
        else if (chars_are(key, "fortran_order"))
            get_order(&header, &layout);
        else if (chars_are(key, "shape"))
            layout.shape = header_shape(&header, "(", ")");
        else
            header_fail(&header, scratch_text("the header has the unknown key %s", quoted(key)));
        if (header_peek(&header) != '}')
            header_expect(&header, ",");
    }
    header_end(&header);
    if (!layout.type || !layout.has_order || !layout.shape.dim)
        input_fail(input, "the header needs descr, fortran_order and shape");
    return layout;
}

static void reverse_each(char *elements, size_t bytes, size_t size) {
    for (char *element = elements; element < elements + bytes; element += size)
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            char byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
}

static Array *get_elements(Input *input, const NpyLayout *layout, Shape shape) {
    size_t bytes = foreign_bytes(input, layout->type, shape);
    if (input_skip_elements(input, bytes))
        return array_hollow(layout->type->dtype, shape);
    input_require(input, bytes, 1);
    bool is_final = layout->type->elements == SAME && layout->type->dtype != BOOL;
    Array *raw =
        is_final ? array_new(layout->type->dtype, shape) : array_new(I8, SHAPE((Dim)bytes));
    input_read(input, array_write(raw), bytes);
    if (layout->big_endian)
        reverse_each(array_write(raw), bytes, layout->type->size);
    return is_final ? raw
                    : foreign_array(input, "the array", layout->type, shape, array_read(raw),
                                    &raw->object);
}

static Array *reversed_axes(Array *x) {
    int reversal[MAX_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++)
        reversal[axis] = x->shape.rank - 1 - axis;
    return tensor_permute(x, reversal);
}

/* The shape in whose row-major order the elements lie. */
static Shape stored_shape(const NpyLayout *layout) {
    int rank = layout->shape.rank;
    Dim *dim = shape_room((size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        dim[axis] = layout->shape.dim[layout->fortran_order ? rank - 1 - axis : axis];
    return (Shape){.dim = dim, .rank = rank};
}

static Array *in_order(const NpyLayout *layout, Array *stored) {
    return layout->fortran_order ? reversed_axes(stored) : stored;
}

Value read_npy(Input *input) {
    NpyLayout layout = get_layout(input);
    Shape shape = stored_shape(&layout);
    if (!layout.is_complex)
        return array_value(in_order(&layout, get_elements(input, &layout, shape)));
    Dim count = (Dim)(foreign_bytes(input, layout.type, shape) / layout.type->size);
    Array *pairs = get_elements(input, &layout, SHAPE(count, 2)), *parts[2];
    for (Dim i = 0; i < 2; i++)
        parts[i] = in_order(&layout, tensor_reshape(tensor_slice(pairs, 1, i, i + 1), shape));
    return complex_value((ComplexParts){.re = parts[0], .im = parts[1]});
}

/* Writing. */

/* NumPy leaves room for the first size to grow, and then pads with at least one space. */
static void put_header(Draft *out, const char *name, size_t size, Shape shape) {
    enum { GROWTH_DIGITS = 21, ALIGNMENT = 64 };
    static const char start[] = NPY_MAGIC "\1"; /* its NUL is the minor version */
    Text *header = text_new();
    text_printf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                size == 1 ? '|' : '<', name);
    for (int axis = 0; axis < shape.rank; axis++)
        text_printf(header, "%s%" PRId64, axis > 0 ? ", " : "", shape.dim[axis]);
    text_append_string(header, shape.rank == 1 ? ",), }" : "), }");

    size_t spaces = 1;
    if (shape.rank > 0)
        spaces += GROWTH_DIGITS - strlen(scratch_text("%" PRId64, shape.dim[0]));
    size_t used = sizeof start + sizeof(uint16_t) + header->length + strlen("\n");
    text_printf(header, "%*s\n", (int)(round_up(used + spaces, ALIGNMENT) - used), "");

    draft_write(out, start, sizeof start);
    draft_write(out, &(uint16_t){(uint16_t)header->length}, sizeof(uint16_t));
    draft_write(out, header->bytes, header->length);
}

/* A bf16 is the upper half of an f32. */
static void put_bf16_as_f32(Draft *out, const Array *x) {
    enum { BLOCK = 4096 };
    uint16_t halves[BLOCK][2] = {0};
    for (size_t done = 0; done < x->count; done += BLOCK) {
        size_t count = min_size(BLOCK, x->count - done);
        for (size_t i = 0; i < count; i++)
            memcpy(&halves[i][1], element_address(array_read(x), BF16, done + i), sizeof(uint16_t));
        write_elements(out, F32, halves, count);
    }
}

static void put_complex(Draft *out, ComplexParts z) {
    put_header(out, z.re->dtype == F32 ? "c8" : "c16", 2 * dtype_size(z.re->dtype), z.re->shape);
    Shape flat = SHAPE((Dim)z.re->count);
    Array *parts[] = {tensor_reshape(z.re, flat), tensor_reshape(z.im, flat)};
    const Array *pairs = tensor_stack(parts, COUNT_OF(parts), 1);
    write_elements(out, pairs->dtype, array_read(pairs), pairs->count);
}

void put_npy(Draft *out, Value tensor) {
    if (tensor.kind == KIND_COMPLEX) {
        put_complex(out, value_parts(tensor));
        return;
    }
    const Array *x = value_array(tensor);
    const ForeignType *type = foreign_of(x->dtype == BF16 ? F32 : x->dtype);
    put_header(out, type->names[IN_NPY], type->size, x->shape);
    if (x->dtype == BF16)
        put_bf16_as_f32(out, x);
    else
        write_elements(out, x->dtype, array_read(x), x->count);
}

void write_npy(Value tensor, Chars path) {
    if (tensor.kind != KIND_NUMBER && !is_tensor_handle(tensor))
        fail("cannot save %s: the format holds one tensor or number, but this is %s",
             quoted_path(path), value_description(tensor));
    Draft *out = draft_open(path);
    put_npy(out, tensor);
    draft_commit(out);
}
