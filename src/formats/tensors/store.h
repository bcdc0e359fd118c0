/* store.h: picks the format in which a value is saved or loaded. */
#ifndef TWILL_FORMATS_TENSORS_STORE_H
#define TWILL_FORMATS_TENSORS_STORE_H

#include "base/text/text.h"
#include "value/value.h"

/* Each suits one format, and the others refuse it. */
typedef struct {
    const Table *metadata; /* safetensors; or NULL */
    bool compresses;       /* npz */
} SaveOptions;

/* Picks the format by the path's ending, in any letter case, and refuses one that promises another
 * format. A failure leaves the old file whole. */
void store_save_with(Value value, Chars path, SaveOptions options);

static inline void store_save(Value value, Chars path) {
    store_save_with(value, path, (SaveOptions){0});
}

/* Picks the format by the file's first bytes, whatever its name. */
Value store_load(Chars path);

/* For the checker: the same with each large tensor hollow, and each quantised weight without its
 * codes. It fails where it would have to read more than OUTLINE_BYTES. */
Value store_load_outline(Chars path);

/* The metadata of a safetensors file, as a record. */
Value store_load_metadata(Chars path);

#endif
