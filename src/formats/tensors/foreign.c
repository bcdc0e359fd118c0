#include "formats/tensors/foreign.h"

#include "base/error.h"
#include "base/os/path.h"

#define OWN_TYPE(DTYPE, NAME, SIZE, CLASS, REAL, SUM, SAVED, NPY, SAFETENSORS)                     \
    [DTYPE] = {.names = {NPY, SAFETENSORS}, .size = (SIZE), .dtype = (DTYPE), .elements = SAME},

/* The types that twill has are indexed by their DType. The integers that it widens follow. */
static const ForeignType types[] = {
    DTYPE_TABLE(OWN_TYPE) /* and from index DTYPE_COUNT: */
    {.names = {"u1", "U8"}, .size = 1, .dtype = I32, .elements = UNSIGNED},
    {.names = {"i2", "I16"}, .size = 2, .dtype = I32, .elements = SIGNED},
    {.names = {"u2", "U16"}, .size = 2, .dtype = I32, .elements = UNSIGNED},
    {.names = {"u4", "U32"}, .size = 4, .dtype = I64, .elements = UNSIGNED},
    {.names = {"u8", "U64"}, .size = 8, .dtype = I64, .elements = UNSIGNED},
};

const ForeignType *foreign_named(Naming naming, Chars name) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].names[naming] && chars_are(name, types[i].names[naming]))
            return &types[i];
    return NULL;
}

const char *foreign_names(Naming naming) {
    Text *names = text_new();
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].names[naming])
            text_printf(names, "%s%s", names->length > 0 ? ", " : "", types[i].names[naming]);
    return names->bytes;
}

const ForeignType *foreign_of(DType dtype) {
    return &types[dtype];
}

size_t foreign_bytes(const Input *input, const ForeignType *type, Shape shape) {
    if (!shape_is_possible(shape))
        input_fail(input, scratch_text("the shape %s is too large", shape_text(shape)));
    return shape_count(shape) * type->size;
}

static bool only_zeros_and_ones(const uint8_t *bytes, size_t count) {
    uint8_t seen = 0;
    for (size_t i = 0; i < count; i++)
        seen |= bytes[i];
    return seen <= 1;
}

ALWAYS_INLINE uint64_t load_bits(const char *element, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, element, size);
    return bits;
}

/* The element, with its sign extended if it has one. */
static uint64_t integer_at(const ForeignType *type, const char *elements, size_t index) {
    const char *element = elements + index * type->size;
    uint64_t bits = type->size == 1   ? load_bits(element, 1)
                    : type->size == 2 ? load_bits(element, 2)
                    : type->size == 4 ? load_bits(element, 4)
                                      : load_bits(element, 8);
    uint64_t sign = type->elements == SIGNED ? (uint64_t)1 << (8 * type->size - 1) : 0;
    return (bits ^ sign) - sign;
}

Array *foreign_array(const Input *input, const char *what, const ForeignType *type, Shape shape,
                     const void *elements, Object *keeper) {
    if (type->elements == SAME &&
        (type->dtype != BOOL || only_zeros_and_ones(elements, shape_count(shape))))
        return array_borrowed(type->dtype, shape, elements, keeper);

    Array *x = array_new(type->dtype, shape);
    for (size_t i = 0; i < x->count; i++) {
        uint64_t bits = integer_at(type, elements, i);
        if (type->elements == UNSIGNED && bits > INT64_MAX)
            fail("cannot read %s: element %zu of %s is %llu, which is too large for an i64",
                 quoted_path(input->path), i, what, (unsigned long long)bits);
        if (x->dtype == I64)
            ((int64_t *)array_write(x))[i] = (int64_t)bits;
        else
            element_set(array_write(x), x->dtype, i, (double)(int64_t)bits);
    }
    return x;
}
