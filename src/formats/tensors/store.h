/* store.h: picks the format in which a value is saved or loaded. */
#ifndef TWILL_FORMATS_TENSORS_STORE_H
#define TWILL_FORMATS_TENSORS_STORE_H

#include "base/text/text.h"
#include "value/value.h"

/* Picks the format by the path's ending, in any letter case, and refuses one that promises another
 * format. A failure leaves the old file whole. */
void store_save(Value value, Chars path);

/* Picks the format by the file's first bytes, whatever its name. */
Value store_load(Chars path);

#endif
