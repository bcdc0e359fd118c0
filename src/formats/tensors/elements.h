/* elements.h: writes a tensor's elements so that equal results are equal files.
 *
 * Processors disagree on the sign and the payload of a NaN. Every NaN is written as the positive
 * quiet one with no payload, which is NumPy's `nan`. All other elements keep every bit. */
#ifndef TWILL_FORMATS_TENSORS_ELEMENTS_H
#define TWILL_FORMATS_TENSORS_ELEMENTS_H

#include "base/os/draft.h"
#include "kernel/element.h"

/* The elements need not be aligned. */
void write_elements(Draft *out, DType dtype, const void *elements, size_t count);

#endif
