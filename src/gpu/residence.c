#include "gpu/residence.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/runtime.h"
#include "gpu/device.h"
#include "gpu/tally.h"

enum { SMALLEST_BLOCK = 512 };

typedef struct DeviceBlock {
    DeviceCopy copy;
    Device *device;
    DeviceAddress address;
    size_t bytes;
    Buffer *buffer;                    /* NULL if it is idle */
    uint64_t round;                    /* in which it was last placed */
    struct DeviceBlock *newer, *older; /* an idle block has only `older` */
} DeviceBlock;

/* Sizes */

static int step_bits(size_t bytes) {
    return 63 - __builtin_clzll(bytes) - BLOCK_STEP_BITS;
}

static size_t block_bytes(size_t bytes) {
    bytes = max_size(bytes, SMALLEST_BLOCK);
    return round_up(bytes, (size_t)1 << step_bits(bytes));
}

static DeviceBlock **idle_list(Residence *memory, size_t rounded) {
    int bits = step_bits(rounded);
    return &memory->idle[((size_t)bits << BLOCK_STEP_BITS) + (rounded >> bits)];
}

/* The order of use */

static void unlink_block(Residence *memory, DeviceBlock *block) {
    *(block->newer ? &block->newer->older : &memory->newest) = block->older;
    *(block->older ? &block->older->newer : &memory->oldest) = block->newer;
}

static void link_as_newest(Residence *memory, DeviceBlock *block) {
    block->round = memory->round;
    block->newer = NULL;
    block->older = memory->newest;
    *(block->older ? &block->older->newer : &memory->oldest) = block;
    memory->newest = block;
}

/* What a buffer asks of its copy */

static void download(const DeviceCopy *copy, void *host) {
    const DeviceBlock *block = (const DeviceBlock *)copy;
    Device *device = block->device;
    if (device_is_inherited(device))
        fail("this tensor is on a device, which a forked process cannot reach");
    double start = tally_now();
    device->driver->download(device->queue, host, block->address, block->buffer->bytes);
    device->unfinished = 0;
    runtime()->gpu.downloaded += block->buffer->bytes;
    tally_add(TALLY_TRANSFER, "to the host", block->buffer->bytes, start);
}

static void make_idle(DeviceCopy *copy) {
    DeviceBlock *block = (DeviceBlock *)copy;
    Residence *memory = &block->device->memory;
    DeviceBlock **list = idle_list(memory, block->bytes);
    unlink_block(memory, block);
    block->buffer = NULL;
    block->older = *list;
    *list = block;
}

/* Making room */

void residence_clear(Device *device) {
    Residence *memory = &device->memory;
    for (size_t i = 0; i < COUNT_OF(memory->idle); i++) {
        for (DeviceBlock *block; (block = memory->idle[i]); free(block)) {
            memory->idle[i] = block->older;
            memory->taken -= block->bytes;
            device->driver->free(device->queue, block->address);
        }
    }
}

bool residence_shrink(Device *device) {
    Residence *memory = &device->memory;
    size_t before = memory->taken;
    residence_clear(device);
    if (memory->taken < before)
        return true;
    if (!memory->oldest || memory->oldest->round == memory->round)
        return false;
    Buffer *victim = memory->oldest->buffer;
    double start = tally_now();
    buffer_on_host(victim);
    buffer_leave_device(victim);
    residence_clear(device);
    tally_add(TALLY_TRANSFER, "evicted for want of memory", victim->bytes, start);
    return true;
}

static DeviceAddress allocate(Device *device, size_t bytes) {
    Residence *memory = &device->memory;
    do {
        if (memory->taken + bytes > memory->budget)
            continue;
        DeviceAddress address = device->driver->allocate(device->queue, bytes);
        if (address)
            return address;
    } while (residence_shrink(device));
    return 0;
}

/* An idle block or a new one, which is in no list; or NULL. */
static DeviceBlock *take_block(Device *device, size_t bytes) {
    DeviceBlock **list = idle_list(&device->memory, bytes), *block = *list;
    if (block) {
        *list = block->older;
        return block;
    }
    DeviceAddress address = allocate(device, bytes);
    if (!address)
        return NULL;
    if (!(block = malloc(sizeof *block))) {
        device->driver->free(device->queue, address);
        fail("out of memory");
    }
    *block = (DeviceBlock){.copy = {.download = download, .drop = make_idle},
                           .device = device,
                           .address = address,
                           .bytes = bytes};
    device->memory.taken += bytes;
    return block;
}

/* Placing */

static bool upload(Device *device, const Buffer *buffer, DeviceAddress address) {
    double start = tally_now();
    while (!device->driver->upload(device->queue, address, buffer->host, buffer->bytes))
        if (!residence_shrink(device))
            return false;
    tally_add(TALLY_TRANSFER, "to the device", buffer->bytes, start);
    return true;
}

typedef struct {
    Object object;
    DeviceBlock *block; /* NULL once it is some buffer's */
} BlockInTransit;

static void destroy_transit(Object *object) {
    BlockInTransit *transit = (BlockInTransit *)object;
    if (transit->block)
        make_idle(&transit->block->copy);
    memory_free(transit, sizeof *transit);
}

/* The buffer gets the block only once it is filled, so a failure leaves no false copy. */
static bool give_copy(Device *device, Buffer *buffer) {
    static const Class transit_class = {.destroy = destroy_transit};
    BlockInTransit *transit = object_new(&transit_class, sizeof *transit);
    transit->block = NULL;
    temporary(transit);
    DeviceBlock *block = transit->block = take_block(device, block_bytes(buffer->bytes));
    if (!block)
        return false;
    link_as_newest(&device->memory, block);
    if (buffer->host && !upload(device, buffer, block->address))
        return false;
    transit->block = NULL;
    block->buffer = buffer;
    buffer->device = &block->copy;
    return true;
}

static bool could_fit(const Device *device, Buffer *const *buffers, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t bytes = block_bytes(buffers[i]->bytes);
        if (bytes > device->info.largest_block)
            return false;
        total += bytes;
    }
    return total <= device->memory.budget;
}

bool residence_place(Device *device, Buffer *const *buffers, size_t count,
                     DeviceAddress *addresses) {
    Residence *memory = &device->memory;
    if (!could_fit(device, buffers, count))
        return false;
    memory->round++;
    for (size_t i = 0; i < count; i++) {
        DeviceBlock *block = (DeviceBlock *)buffers[i]->device;
        if (block) {
            unlink_block(memory, block);
            link_as_newest(memory, block);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!buffers[i]->device && !give_copy(device, buffers[i]))
            return false;
        addresses[i] = ((DeviceBlock *)buffers[i]->device)->address;
    }
    return true;
}
