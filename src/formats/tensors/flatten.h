/* flatten.h: a tree of tensors as the flat list of names that npz and safetensors files hold. */
#ifndef TWILL_FORMATS_TENSORS_FLATTEN_H
#define TWILL_FORMATS_TENSORS_FLATTEN_H

#include "value/table.h"

/* The leaves of a list or record, in order, under their field names and positions joined with dots.
 * It fails, naming the file, unless the leaves are tensors or numbers and the names are distinct
 * UTF-8. */
Table *flatten_tree(Value tree, Chars path);

_Noreturn void refuse_to_save(Chars path, const char *problem);

#endif
