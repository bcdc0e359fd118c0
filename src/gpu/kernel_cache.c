#include "gpu/kernel_cache.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/os/draft.h"
#include "base/os/file.h"
#include "base/runtime.h"
#include "base/word_map.h"
#include "gpu/device.h"
#include "gpu/source.h"
#include "gpu/tally.h"

/* A program with more starts afresh, from the disk. */
enum { MOST_KERNELS = 4096 };

typedef struct CachedKernel {
    struct CachedKernel *next;
    void *kernel;
    size_t saving, length;
    char recipe[];
} CachedKernel;

typedef uint32_t Digest[SHA256_WORDS];

/* On disk */

/* NULL if the user has no folder for caches. */
static const char *cache_folder(void) {
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && caches[0] == '/')
        return scratch_text("%s/twill/kernels", caches);
    return home && home[0] == '/' ? scratch_text("%s/.cache/twill/kernels", home) : NULL;
}

static void digest_files(Digest digest) {
    Text *all = text_new();
    for (const KernelFile *file = kernel_files; file->name; file++)
        text_append(all, (const char *)file->text, file->length);
    sha256(text_chars(all), digest);
}

static Chars cache_path(const Device *device, const char *folder, Chars recipe) {
    Text *key = text_new(), *path = text_new();
    text_printf(key, "%s\n%s\n", device->info.name, device->info.compiler);
    text_append(key, (const char *)device->kernels.files_digest, sizeof(Digest));
    text_append_chars(key, recipe);
    Digest digest;
    sha256(text_chars(key), digest);
    text_printf(path, "%s/", folder);
    for (int i = 0; i < SHA256_WORDS; i++)
        text_printf(path, "%08x", digest[i]);
    return text_chars(path);
}

static void *load_from(Device *device, Chars path) {
    const Text *file = read_whole_file(path);
    if (!file || file->length <= sizeof(Digest))
        return NULL;
    Chars binary = chars_between(file->bytes + sizeof(Digest), file->bytes + file->length);
    Digest digest;
    sha256(binary, digest);
    return memcmp(digest, file->bytes, sizeof digest) == 0
               ? device->driver->load(device->queue, binary)
               : NULL;
}

static void save_to(const char *folder, Chars path, Chars binary) {
    Digest digest;
    sha256(binary, digest);
    Text *file = text_new();
    text_append(file, (const char *)digest, sizeof digest);
    text_append_chars(file, binary);
    if (make_folders(chars_of(folder)))
        try_replace_file(path, text_chars(file));
}

static void build(Device *device, CachedKernel *entry) {
    Chars recipe = {.bytes = entry->recipe, .length = entry->length};
    double start = tally_now();
    const char *folder = cache_folder();
    Chars path = folder ? cache_path(device, folder, recipe) : (Chars){0};
    if (runtime()->compiling.dump)
        fprintf(runtime()->compiling.dump, "device kernel\n%s\n", entry->recipe);
    if (folder && (entry->kernel = load_from(device, path))) {
        tally_add(TALLY_BUILD, "from the cache", 0, start);
        return;
    }
    Text *binary = text_new(), *text = source_expand(device->driver->prelude, recipe);
    entry->kernel = device->driver->compile(device->queue, text->bytes, binary);
    if (folder && binary->length > 0)
        save_to(folder, path, text_chars(binary));
    tally_add(TALLY_BUILD, "compiled", binary->length, start);
}

/* In memory */

static size_t bucket_of(Chars recipe) {
    uint64_t hash = 0, word;
    for (size_t i = 0; i + sizeof word <= recipe.length; i += sizeof word) {
        memcpy(&word, recipe.bytes + i, sizeof word);
        hash = hash_with(hash, word);
    }
    return hash % KERNEL_BUCKETS;
}

/* The entry has no kernel yet. */
static CachedKernel *add_entry(Device *device, Chars recipe) {
    KernelCache *cache = &device->kernels;
    if (cache->count == MOST_KERNELS)
        kernel_cache_clear(device);
    if (cache->count == 0)
        digest_files(cache->files_digest);
    CachedKernel *entry = calloc(1, sizeof *entry + recipe.length + 1);
    if (!entry)
        fail("out of memory");
    CachedKernel **bucket = &cache->buckets[bucket_of(recipe)];
    entry->next = *bucket;
    entry->length = recipe.length;
    memcpy(entry->recipe, recipe.bytes, recipe.length);
    cache->count++;
    return *bucket = entry;
}

static CachedKernel *entry_for(Device *device, Chars recipe) {
    CachedKernel *entry = device->kernels.buckets[bucket_of(recipe)];
    while (entry && !chars_equal(recipe, (Chars){.bytes = entry->recipe, .length = entry->length}))
        entry = entry->next;
    return entry ? entry : add_entry(device, recipe);
}

size_t kernel_add_saving(Device *device, Chars recipe, size_t saved) {
    return entry_for(device, recipe)->saving += saved;
}

void *kernel_for(Device *device, Chars recipe) {
    CachedKernel *entry = entry_for(device, recipe);
    if (!entry->kernel)
        build(device, entry);
    return entry->kernel;
}

void kernel_cache_clear(Device *device) {
    KernelCache *cache = &device->kernels;
    for (size_t i = 0; i < KERNEL_BUCKETS; i++) {
        for (CachedKernel *entry; (entry = cache->buckets[i]); free(entry)) {
            cache->buckets[i] = entry->next;
            if (entry->kernel)
                device->driver->unload(device->queue, entry->kernel);
        }
    }
    cache->count = 0;
}
