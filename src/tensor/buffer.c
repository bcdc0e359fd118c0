#include "tensor/buffer.h"

static void destroy_buffer(Object *object) {
    buffer_free((Buffer *)object);
}

const Class array_buffer_class = {.destroy = destroy_buffer};

void buffer_borrow(Buffer *buffer, const void *host, size_t bytes, Object *lender) {
    buffer->host = (void *)host;
    buffer->bytes = bytes;
    buffer->lender = retain(lender);
}

/* The memory is a temporary's until it is filled, in case the device fails. */
void *buffer_on_host(Buffer *buffer) {
    if (buffer->host)
        return buffer->host;
    Mark mark = temporaries_mark();
    Buffer *arriving = temporary(buffer_empty(0));
    buffer_allocate(arriving, buffer->bytes);
    if (buffer->device)
        buffer->device->download(buffer->device, arriving->host);
    buffer->host = arriving->host;
    arriving->host = NULL;
    temporaries_cut(mark);
    return buffer->host;
}
