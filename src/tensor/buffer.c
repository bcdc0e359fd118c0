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
