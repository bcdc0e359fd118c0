/* buffer.h: the counted owner of an array's elements.
 *
 * A buffer is a run of bytes with no shape or dtype. They are heap memory, which
 * the buffer frees, or are borrowed from another object, such as a mapped file.
 *
 * They may be on a device as well, or instead. Where there are two copies, both are current: a
 * write to one drops the other. */
#ifndef TWILL_TENSOR_BUFFER_H
#define TWILL_TENSOR_BUFFER_H

#include "base/object.h"

/* A buffer's bytes in a device's memory (gpu/residence.h). */
typedef struct DeviceCopy {
    void (*download)(const struct DeviceCopy *copy, void *host);
    void (*drop)(struct DeviceCopy *copy); /* it never fails */
} DeviceCopy;

typedef struct {
    Object object;
    void *host;         /* NULL if the bytes are not in the host's memory */
    DeviceCopy *device; /* likewise */
    size_t bytes;
    Object *lender; /* the owner of borrowed bytes, or NULL */
    size_t spare_bytes;
} Buffer;

extern const Class array_buffer_class;

/* A buffer with no bytes yet, whose one reference the caller owns. Its header is followed by
 * `spare_bytes` that last as long as it does, which saves its first array an allocation. */
static inline Buffer *buffer_empty(size_t spare_bytes) {
    Buffer *buffer = object_new(&array_buffer_class, sizeof *buffer + spare_bytes);
    buffer->host = buffer->lender = NULL;
    buffer->device = NULL;
    buffer->bytes = 0;
    buffer->spare_bytes = spare_bytes;
    return buffer;
}

static inline void *buffer_spare(Buffer *buffer) {
    return buffer + 1;
}

/* Gives an empty buffer heap memory, which is not zeroed, and returns its address. */
static inline void *buffer_allocate(Buffer *buffer, size_t bytes) {
    buffer->bytes = bytes;
    return buffer->host = memory_alloc(bytes);
}

/* Gives an empty buffer read-only bytes that live as long as the lender, which it retains. */
void buffer_borrow(Buffer *buffer, const void *host, size_t bytes, Object *lender);

/* The bytes in the host's memory, where they are first brought from a device, or allocated. */
void *buffer_on_host(Buffer *buffer);

static inline void buffer_leave_device(Buffer *buffer) {
    if (UNLIKELY(buffer->device))
        buffer->device->drop(buffer->device);
    buffer->device = NULL;
}

/* Frees a buffer that nothing holds. */
static inline void buffer_free(Buffer *buffer) {
    buffer_leave_device(buffer);
    if (buffer->lender)
        release(buffer->lender);
    else
        memory_free(buffer->host, buffer->bytes);
    memory_free(buffer, sizeof *buffer + buffer->spare_bytes);
}

/* release(), for an array's destructor. It saves the trip through the list of dead objects. */
static inline void buffer_release(Buffer *buffer) {
    if (--buffer->object.references == 0)
        buffer_free(buffer);
}

/* Whether its one holder may write to the bytes. */
static inline bool buffer_is_writable(const Buffer *buffer) {
    return is_unshared(buffer) && !buffer->lender;
}

#endif
