/* npz.h: named tensors in NumPy's format, which is a zip archive with a member NAME.npy for each.
 */
#ifndef TWILL_FORMATS_TENSORS_NPZ_H
#define TWILL_FORMATS_TENSORS_NPZ_H

#include "formats/input.h"
#include "value/value.h"

/* A record of tensors, in the order of the archive. */
Value read_npz(Input *input);

/* Saves the leaves of a list or record under dotted names, and replaces the file in one step. */
void write_npz(Value tree, Chars path, bool compresses);

#endif
