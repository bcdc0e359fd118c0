#include "base/os/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os/path.h"

/* All that are open, in any runtime. The signal handler may take the lock, because no thread
 * reads a mapped file while it holds it. */
static Mapping *mappings;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The fault comes from a read of elements and never from inside stdio, so streams are safe to
 * use. Several threads may fault at once; the first to take the lock keeps it. */
static _Noreturn void end_for_shrinking(const Mapping *mapping) {
    fflush(stdout);
    fputs(mapping->farewell->bytes, stderr);
    _exit(1);
}

static void on_bus_error(int number, siginfo_t *fault, UNUSED void *registers) {
    pthread_mutex_lock(&lock);
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)fault->si_addr - (uintptr_t)mapping->contents.bytes <
            mapping->contents.length)
            end_for_shrinking(mapping);
    signal(number, SIG_DFL);
    raise(number);
}

static void destroy_mapping(Object *object) {
    Mapping *mapping = (Mapping *)object;
    pthread_mutex_lock(&lock);
    *mapping->link = mapping->next;
    if (mapping->next)
        mapping->next->link = mapping->link;
    pthread_mutex_unlock(&lock);
    if (mapping->contents.bytes)
        munmap((void *)mapping->contents.bytes, mapping->contents.length);
    release(mapping->farewell);
    memory_free(mapping, sizeof *mapping);
}

static const Class mapping_class = {.destroy = destroy_mapping};

static Mapping *mapping_new(const struct stat *status, Chars path) {
    Text *farewell = text_new();
    text_printf(farewell, "twill: error: %s shrank or became unreadable while it was in use\n",
                quoted_path(path));
    Mapping *mapping = object_new(&mapping_class, sizeof *mapping);
    pthread_mutex_lock(&lock);
    *mapping = (Mapping){.object = mapping->object,
                         .farewell = retain(farewell),
                         .device = status->st_dev,
                         .inode = status->st_ino,
                         .next = mappings,
                         .link = &mappings};
    if (mappings)
        mappings->link = &mapping->next;
    mappings = mapping;
    pthread_mutex_unlock(&lock);
    return temporary(mapping);
}

/* The file's whole pages are laid over plain memory, into which the rest of it is read. */
static bool map_contents(Mapping *mapping, int descriptor, size_t size, Chars ending) {
    size_t rest = size % (size_t)sysconf(_SC_PAGESIZE), paged = size - rest;
    size_t length = size + ending.length;
    char *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    pthread_mutex_lock(&lock);
    mapping->contents = (Chars){bytes, length};
    pthread_mutex_unlock(&lock);
    if (paged > 0 &&
        mmap(bytes, paged, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        return false;
    if (mprotect(bytes + paged, length - paged, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy(bytes + size, ending.bytes, ending.length);
    errno = EIO; /* for a short read */
    return pread(descriptor, bytes + paged, rest, (off_t)paged) == (ssize_t)rest;
}

Mapping *mapping_open(int descriptor, Chars path, Chars ending) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return NULL;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
    Mapping *mapping = mapping_new(&status, path);
    return map_contents(mapping, descriptor, (size_t)status.st_size, ending) ? mapping : NULL;
}

bool is_mapped(const struct stat *status) {
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const Mapping *mapping = mappings; mapping && !found; mapping = mapping->next)
        found = mapping->device == status->st_dev && mapping->inode == status->st_ino;
    pthread_mutex_unlock(&lock);
    return found;
}
