/* kernel_cache.h: a device's compiled kernels, by their recipes (source.h), in memory and on disk.
 *
 * A file of the cache is named by a digest of all that went into it, and starts with a digest of
 * the binary that it holds. One that is missing, damaged or cannot be written costs only time. */
#ifndef TWILL_GPU_KERNEL_CACHE_H
#define TWILL_GPU_KERNEL_CACHE_H

#include "base/text/sha256.h"

struct Device;

enum { KERNEL_BUCKETS = 1024 };

typedef struct {
    struct CachedKernel *buckets[KERNEL_BUCKETS];
    size_t count;
    uint32_t files_digest[SHA256_WORDS]; /* of kernel_files, once there is a kernel */
} KernelCache;

/* It stays valid until the next call. */
void *kernel_for(struct Device *device, Chars recipe);

/* Adds to a count that is kept for the recipe, with or without a kernel, and gives that. */
size_t kernel_add_saving(struct Device *device, Chars recipe, size_t saved);

void kernel_cache_clear(struct Device *device);

#endif
