/* residence.h: buffers in a device's memory: a caching allocator, with eviction to the host.
 *
 * A buffer is uploaded when a kernel first reads it, and its copy lasts until the buffer dies or
 * the host writes to it. A freed block waits in a list for its size. The queue runs in order, so
 * the next kernel may have that block at once. When memory runs short, the idle blocks go first,
 * and then the least recently used buffers move back to the host. */
#ifndef TWILL_GPU_RESIDENCE_H
#define TWILL_GPU_RESIDENCE_H

#include "gpu/driver/driver.h"
#include "tensor/buffer.h"

struct Device;

/* Blocks come in so many sizes between a power of two and the next. */
enum { BLOCK_STEP_BITS = 3 };

typedef struct {
    size_t budget, taken; /* bytes, idle blocks included */
    struct DeviceBlock *newest, *oldest, *idle[64 << BLOCK_STEP_BITS];
    uint64_t round; /* the number of the latest call of residence_place() */
} Residence;

/* Gives all the buffers a copy on the device at once, and says where. One with no bytes on the host
 * gets a block that is not filled. False if they cannot all fit. */
bool residence_place(struct Device *device, Buffer *const *buffers, size_t count,
                     DeviceAddress *addresses);

/* Frees some memory, but none of the buffers that were placed last. False if it cannot. */
bool residence_shrink(struct Device *device);

/* Frees the idle blocks. */
void residence_clear(struct Device *device);

#endif
