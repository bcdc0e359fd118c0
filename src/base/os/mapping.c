#include "base/os/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/os/path.h"
#include "base/pages.h"

enum { ZFS_MAGIC = 0x2FC12FC1 };

static LossFn *report_loss;

/* All that are open, in any runtime. The handler of SIGBUS may take the lock, because no thread
 * touches a mapped page while it holds it. */
static Mapping *mappings;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The system takes a lease away if a writer has waited too long, as for a suspended process. */
static void end_lease(Mapping *mapping) {
    if (mapping->lease < 0)
        return;
    if (fcntl(mapping->lease, F_SETLEASE, F_UNLCK) != 0 && errno == EAGAIN)
        report_loss(mapping->name->bytes, "may have been changed while it was in use");
    close(mapping->lease);
    mapping->lease = -1;
}

static void destroy_mapping(Object *object) {
    Mapping *mapping = (Mapping *)object;
    pthread_mutex_lock(&lock);
    end_lease(mapping);
    *mapping->link = mapping->next;
    if (mapping->next)
        mapping->next->link = mapping->link;
    pthread_mutex_unlock(&lock);
    if (mapping->contents.bytes)
        munmap((void *)mapping->contents.bytes, mapping->contents.length);
    if (mapping->is_copied)
        pages_uncount(mapping->file_bytes);
    release(mapping->name);
    memory_free(mapping, sizeof *mapping);
}

static const Class mapping_class = {.destroy = destroy_mapping};

static Mapping *mapping_new(Chars path) {
    Text *name = text_new();
    text_append_string(name, quoted_path(path));
    Mapping *mapping = object_new(&mapping_class, sizeof *mapping);
    pthread_mutex_lock(&lock);
    *mapping = (Mapping){.object = mapping->object,
                         .lease = -1,
                         .name = retain(name),
                         .next = mappings,
                         .link = &mappings};
    if (mappings)
        mappings->link = &mapping->next;
    mappings = mapping;
    pthread_mutex_unlock(&lock);
    return temporary(mapping);
}

static char *blank_pages(size_t length, int protection) {
    char *bytes = mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool read_at(int descriptor, char *out, size_t length, size_t offset) {
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(descriptor, out + done, length - done, (off_t)(offset + done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* The file's whole pages are laid over plain memory, into which the rest of it is read. */
static bool map_contents(Mapping *mapping, size_t size, Chars ending) {
    size_t rest = size % (size_t)sysconf(_SC_PAGESIZE), paged = size - rest;
    size_t length = size + ending.length;
    char *bytes = blank_pages(length, PROT_READ);
    if (!bytes)
        return false;
    mapping->contents = (Chars){bytes, length};
    mapping->file_bytes = paged;
    if (mmap(bytes, paged, PROT_READ, MAP_PRIVATE | MAP_FIXED, mapping->lease, 0) == MAP_FAILED ||
        mprotect(bytes + paged, length - paged, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy(bytes + size, ending.bytes, ending.length);
    return read_at(mapping->lease, bytes + paged, rest, paged);
}

/* A lease stops only the writers that this kernel sees. */
static bool is_local(const File *file) {
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC,     XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC,     ZFS_MAGIC,       TMPFS_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC};
    struct statfs disk;
    if (fstatfs(file->descriptor, &disk) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((uint32_t)disk.f_type == kinds[i])
            return true;
    return false;
}

/* Leases may not use up the descriptors that a program needs for other files. */
static bool take_lease(Mapping *mapping, const File *file) {
    int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return false;
    if (descriptor < getdtablesize() / 2 && fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0)
        mapping->lease = descriptor;
    else
        close(descriptor);
    return mapping->lease >= 0;
}

Mapping *mapping_open(const File *file, size_t size, Chars path, Chars ending) {
    if (!report_loss || !is_local(file))
        return NULL;
    Mapping *mapping = mapping_new(path);
    pthread_mutex_lock(&lock);
    bool is_mapped = take_lease(mapping, file) && map_contents(mapping, size, ending);
    if (!is_mapped)
        end_lease(mapping);
    pthread_mutex_unlock(&lock);
    return is_mapped ? mapping : NULL;
}

void mappings_allow(LossFn *on_loss) {
    report_loss = on_loss;
}

/* mremap() swaps the pages in one step, so other threads may go on reading them. */
static bool swap_for_copy(Mapping *mapping) {
    size_t length = mapping->file_bytes;
    mapping->is_copied = pages_count(length);
    char *copy = mapping->is_copied ? blank_pages(length, PROT_READ | PROT_WRITE) : NULL;
    return copy && read_at(mapping->lease, copy, length, 0) &&
           mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, mapping->contents.bytes) !=
               MAP_FAILED;
}

void mappings_yield(void) {
    pthread_mutex_lock(&lock);
    for (Mapping *mapping = mappings; mapping; mapping = mapping->next) {
        if (mapping->lease < 0 || fcntl(mapping->lease, F_GETLEASE) == F_RDLCK)
            continue;
        if (!swap_for_copy(mapping))
            report_loss(mapping->name->bytes,
                        "is being overwritten, and cannot be copied into memory first");
        end_lease(mapping);
    }
    pthread_mutex_unlock(&lock);
}

void mappings_blame(const void *address) {
    pthread_mutex_lock(&lock);
    for (const Mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)address - (uintptr_t)mapping->contents.bytes < mapping->contents.length)
            report_loss(mapping->name->bytes, "shrank or became unreadable while it was in use");
    pthread_mutex_unlock(&lock);
}

void mappings_finish(void) {
    pthread_mutex_lock(&lock);
    for (Mapping *mapping = mappings; mapping; mapping = mapping->next)
        end_lease(mapping);
    pthread_mutex_unlock(&lock);
}
