/* foreign.h: the element types of npy and safetensors files, and the dtype that each is read as. */
#ifndef TWILL_FORMATS_TENSORS_FOREIGN_H
#define TWILL_FORMATS_TENSORS_FOREIGN_H

#include "formats/input.h"
#include "tensor/array.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are little-endian in files");

typedef enum { IN_NPY, IN_SAFETENSORS } Naming;

typedef struct {
    const char *names[2]; /* by Naming; npy has none for bf16 */
    size_t size;
    DType dtype;
    enum { SAME, SIGNED, UNSIGNED } elements; /* SAME as the dtype's, or integers to widen */
} ForeignType;

/* NULL if twill cannot read the type. */
const ForeignType *foreign_named(Naming naming, Chars name);

/* The names of all the types that twill can read, for a message. */
const char *foreign_names(Naming naming);

const ForeignType *foreign_of(DType dtype);

/* The bytes that such a tensor takes in a file. Fails, naming the file, if the shape is too
 * large. */
size_t foreign_bytes(const Input *input, const ForeignType *type, Shape shape);

/* The tensor of those elements. Where they can be, they are used in place, and the keeper, which
 * owns them, is retained. Fails, naming the file and `what`, on an integer that no i64 holds. */
Array *foreign_array(const Input *input, const char *what, const ForeignType *type, Shape shape,
                     const void *elements, Object *keeper);

#endif
