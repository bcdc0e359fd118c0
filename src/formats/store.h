/* store.h: picks the format in which a value is saved or loaded. */
#ifndef TWILL_STORE_H
#define TWILL_STORE_H

#include "base/text.h"
#include "runtime/value.h"

/* Goes by the path's ending, in any letter case. A failure leaves the old file whole. */
void store_save(Value value, Chars path);

/* Goes by the file's first bytes, whatever its name. */
Value store_load(Chars path);

#endif
