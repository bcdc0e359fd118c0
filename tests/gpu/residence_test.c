/* The allocator of a device's memory, on a mock driver whose blocks come from malloc(). */
#include <stdlib.h>
#include <string.h>

#include "../harness/check.h"
#include "base/runtime.h"
#include "gpu/device.h"
#include "tensor/array.h"

enum { BUFFERS = 24, AT_ONCE = 3, LARGEST = 6000, BUDGET = 40000 };

static size_t blocks, refusals;

static bool refuses(void) {
    bool is_refused = random_below(8) == 0;
    refusals += is_refused;
    return is_refused;
}

static void *at(DeviceAddress address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void *mock_open(UNUSED const DeviceInfo *device) {
    return NULL;
}

static void mock_close(UNUSED void *queue) {}

static DeviceAddress mock_allocate(UNUSED void *queue, size_t bytes) {
    if (refuses())
        return 0;
    blocks++;
    return (uintptr_t)malloc(bytes);
}

static void mock_free(UNUSED void *queue, DeviceAddress block) {
    blocks--;
    free(at(block));
}

static bool mock_upload(UNUSED void *queue, DeviceAddress to, const void *from, size_t bytes) {
    return !refuses() && memcpy(at(to), from, bytes);
}

static void mock_download(UNUSED void *queue, void *to, DeviceAddress from, size_t bytes) {
    memcpy(to, at(from), bytes);
}

static const Driver mock = {.open = mock_open,
                            .close = mock_close,
                            .allocate = mock_allocate,
                            .free = mock_free,
                            .upload = mock_upload,
                            .download = mock_download};

/* Every byte of an array is its mark. */
static Array *arrays[BUFFERS];
static char marks[BUFFERS];

static bool is_marked(const char *bytes, size_t i) {
    return bytes[0] == marks[i] && memcmp(bytes, bytes + 1, arrays[i]->count - 1) == 0;
}

static void write_on_host(size_t i) {
    marks[i] = (char)random_bits();
    memset(array_write(arrays[i]), marks[i], arrays[i]->count);
}

static void replace(size_t i) {
    release_if_any(arrays[i]);
    arrays[i] = retain(array_unplaced(I8, SHAPE((Dim)(1 + random_below(LARGEST)))));
    write_on_host(i);
}

/* Reads some arrays on the device, and writes the first of them there. */
static void launch(Device *device, size_t first) {
    Buffer *buffers[AT_ONCE];
    DeviceAddress addresses[AT_ONCE];
    for (size_t j = 0; j < AT_ONCE; j++)
        buffers[j] = arrays[(first + j) % BUFFERS]->buffer;
    if (!residence_place(device, buffers, AT_ONCE, addresses))
        return;
    for (size_t j = 0; j < AT_ONCE; j++)
        CHECK(is_marked(at(addresses[j]), (first + j) % BUFFERS), "the device has stale bytes");
    marks[first] = (char)random_bits();
    memset(at(addresses[0]), marks[first], arrays[first]->count);
    array_leave_host(arrays[first]);
}

static void test_no_bytes_are_lost(void) {
    size_t before = bytes_in_use();
    Device *device = device_open(&(DeviceInfo){.driver = &mock, .largest_block = BUDGET}, BUDGET);
    for (size_t i = 0; i < BUFFERS; i++)
        replace(i);
    for (int step = 0; step < 20000; step++) {
        temporaries_cut(0);
        size_t i = random_below(BUFFERS), choice = random_below(8);
        if (choice == 0)
            replace(i);
        else if (choice == 1)
            write_on_host(i);
        else if (choice == 2)
            CHECK(is_marked(array_read(arrays[i]), i), "the host has stale bytes");
        else
            launch(device, i);
        CHECK(device->memory.taken <= BUDGET, "%zu bytes are taken", device->memory.taken);
    }
    temporaries_cut(0);
    for (size_t i = 0; i < BUFFERS; i++)
        release(arrays[i]);
    device_close();
    CHECK(refusals > 0 && runtime()->gpu.downloaded > 0, "nothing was refused or fetched");
    CHECK(blocks == 0 && bytes_in_use() == before, "%zu blocks are left", blocks);
}

int main(void) {
    RUN(test_no_bytes_are_lost);
    return check_summary();
}
