/* blob.h: bytes that belong to no runtime, so that one thread can make them and another free them.
 */
#ifndef TWILL_PARALLEL_PARCEL_BLOB_H
#define TWILL_PARALLEL_PARCEL_BLOB_H

#include "base/text/text.h"

typedef struct {
    size_t length;
    _Alignas(16) char bytes[];
} Blob;

/* The caller owns it. Its bytes are not zeroed. */
Blob *blob_new(size_t length);
Blob *blob_of(Chars chars);

/* NULL is ignored. */
void blob_free(Blob *blob);

/* A place that frees the blob in it, if there is one, when the temporaries are cut back. */
Blob **blob_holder(void);

static inline Blob *blob_take(Blob **holder) {
    Blob *blob = *holder;
    *holder = NULL;
    return blob;
}

static inline Chars blob_chars(const Blob *blob) {
    return (Chars){.bytes = blob->bytes, .length = blob->length};
}

/* Folds the bytes into a hash, at the speed of memory. It tells accidents apart, not attacks. */
uint64_t digest_with(uint64_t digest, Chars chars);

#endif
