#include "base/os/mapping.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text/unicode.h"

/* All that are open. The list changes only while no other thread is at work. */
static Mapping *mappings;

/* The fault comes from a read of elements and never from inside stdio, so streams are safe to
 * use. Several threads may fault at once, and one of them speaks. */
static _Noreturn void end_for_shrinking(const Mapping *mapping) {
    static atomic_flag ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&ending))
        pause();
    fflush(stdout);
    fputs(mapping->farewell->bytes, stderr);
    _exit(1);
}

static void on_bus_error(int number, siginfo_t *fault, UNUSED void *registers) {
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)fault->si_addr - (uintptr_t)mapping->contents.bytes <
            mapping->contents.length)
            end_for_shrinking(mapping);
    signal(number, SIG_DFL);
    raise(number);
}

static void destroy_mapping(Object *object) {
    Mapping *mapping = (Mapping *)object;
    *mapping->link = mapping->next;
    if (mapping->next)
        mapping->next->link = mapping->link;
    if (mapping->contents.bytes)
        munmap((void *)mapping->contents.bytes, mapping->contents.length);
    release(mapping->farewell);
    memory_free(mapping, sizeof *mapping);
}

static const Class mapping_class = {.destroy = destroy_mapping};

static Mapping *mapping_new(const struct stat *status, Chars path) {
    Text *farewell = text_new();
    text_printf(farewell, "twill: error: %s shrank or became unreadable while it was in use\n",
                quoted(path));
    Mapping *mapping = object_new(&mapping_class, sizeof *mapping);
    *mapping = (Mapping){.object = mapping->object,
                         .farewell = retain(farewell),
                         .device = status->st_dev,
                         .inode = status->st_ino,
                         .next = mappings,
                         .link = &mappings};
    if (mappings)
        mappings->link = &mapping->next;
    mappings = mapping;
    return temporary(mapping);
}

/* The file's whole pages are laid over plain memory, into which the rest of it is read. */
static bool map_contents(Mapping *mapping, int descriptor, size_t size, Chars ending) {
    size_t rest = size % (size_t)sysconf(_SC_PAGESIZE), paged = size - rest;
    size_t length = size + ending.length;
    char *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    mapping->contents = (Chars){bytes, length};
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
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if (mapping->device == status->st_dev && mapping->inode == status->st_ino)
            return true;
    return false;
}
