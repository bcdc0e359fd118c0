#include "parallel/parcel/blob.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/object.h"
#include "base/pages.h"
#include "base/word_map.h"

/* malloc() would ask the system afresh for each large block, at every step of training. */
static bool takes_pages(size_t length) {
    return length >> HEAP_LARGE_BITS;
}

Blob *blob_new(size_t length) {
    size_t size = sizeof(Blob) + length;
    Blob *blob = takes_pages(length) ? pages_alloc(size) : malloc(size);
    if (!blob)
        fail("out of memory: cannot allocate %zu bytes", size);
    blob->length = length;
    return blob;
}

Blob *blob_of(Chars chars) {
    Blob *blob = blob_new(chars.length);
    if (chars.length)
        memcpy(blob->bytes, chars.bytes, chars.length);
    return blob;
}

void blob_free(Blob *blob) {
    if (blob && takes_pages(blob->length))
        pages_free(blob, sizeof(Blob) + blob->length);
    else
        free(blob);
}

typedef struct {
    Object object;
    Blob *blob;
} Holder;

static void destroy_holder(Object *object) {
    blob_free(((Holder *)object)->blob);
    memory_free(object, sizeof(Holder));
}

Blob **blob_holder(void) {
    static const Class holder_class = {.destroy = destroy_holder};
    Holder *holder = object_new(&holder_class, sizeof *holder);
    holder->blob = NULL;
    temporary(holder);
    return &holder->blob;
}

/* Four chains run side by side, since each multiplication waits for the one before. */
uint64_t digest_with(uint64_t digest, Chars chars) {
    uint64_t lanes[4] = {0}, words[COUNT_OF(lanes)];
    for (size_t at = 0; at < chars.length; at += sizeof words) {
        if (chars.length - at >= sizeof words)
            memcpy(words, chars.bytes + at, sizeof words);
        else
            memcpy(memset(words, 0, sizeof words), chars.bytes + at, chars.length - at);
        for (size_t i = 0; i < COUNT_OF(lanes); i++)
            lanes[i] = hash_with(lanes[i] + 1, words[i]);
    }
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        digest = hash_with(digest, lanes[i]);
    return hash_with(digest, chars.length);
}
