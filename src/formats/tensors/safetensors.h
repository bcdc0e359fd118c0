/* safetensors.h: named tensors in the format of published models.
 *
 * A file is the length of its header as a u64, the header, and the elements. The
 * header is a JSON object that gives each name a dtype, a shape and a range of the
 * bytes after it. The ranges cover those bytes exactly once. It may also hold
 * metadata, which is an object of strings. */
#ifndef TWILL_FORMATS_TENSORS_SAFETENSORS_H
#define TWILL_FORMATS_TENSORS_SAFETENSORS_H

#include "formats/input.h"
#include "value/value.h"

#define SAFETENSORS_METADATA "__metadata__"

/* The format's own limit. */
enum { SAFETENSORS_MAX_HEADER = 100000000 };

/* Whether these first bytes look like a safetensors file. The format has no magic number. */
bool starts_safetensors(Chars start);

/* A record of tensors, whose elements stay in the mapped file if twill has their dtype. */
Value read_safetensors(Input *input);

/* A record of Strs, which is empty if the file has no metadata. */
Value read_safetensors_metadata(Input *input);

/* Saves the leaves of a list or record under dotted names, and replaces the file in one step. The
 * metadata may be NULL. */
void write_safetensors(Value tree, Chars path, const Table *metadata);

#endif
