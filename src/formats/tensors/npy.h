/* npy.h: one tensor in NumPy's format.
 *
 * A file is NPY_MAGIC, a version in two bytes, the length of the header, the header and
 * the elements. The header is a Python dict of the dtype, the order and the shape. */
#ifndef TWILL_FORMATS_TENSORS_NPY_H
#define TWILL_FORMATS_TENSORS_NPY_H

#include "base/os/draft.h"
#include "formats/input.h"
#include "value/value.h"

#define NPY_MAGIC "\x93NUMPY"

/* Versions 1 to 3, in either byte order and either order of axes. */
Value read_npy(Input *input);

/* Gives the bytes that numpy.save does, with bf16 as f32. Replaces the file in one step. */
void write_npy(Value tensor, Chars path);

/* The same bytes, of a tensor or a number. */
void put_npy(Draft *out, Value tensor);

#endif
