#include "base/os/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/path.h"

enum { BUFFER_SIZE = 64 << 10, MOST_LINKS = 40 };

struct Draft {
    Object object;
    Chars path;
    File *file;
    const char *target;  /* what to replace, or NULL if the file is written directly */
    char name[PATH_MAX]; /* the draft's own, or empty while it has none */
    size_t buffered;
    char buffer[BUFFER_SIZE];
};

static void destroy_draft(Object *object) {
    Draft *draft = (Draft *)object;
    int reason = errno;
    if (draft->name[0])
        unlink(draft->name);
    errno = reason;
    memory_free(draft, sizeof *draft);
}

static const Class draft_class = {.destroy = destroy_draft};

static void require(const Draft *draft, bool succeeded) {
    if (!succeeded) {
        const char *reason = strerror(errno);
        fail("cannot write %s: %s", quoted_path(draft->path), reason);
    }
}

/* Not normalised: "link/.." need not be the folder that holds the link. */
static const char *beside(const char *path, const char *name) {
    Chars folder = path_folder(chars_of(path));
    return scratch_text("%.*s/%s", (int)folder.length, folder.bytes, name);
}

/* Where a chain of links ends, whether or not a file is there yet. */
static const char *follow_links(const char *path) {
    for (int i = 0; i < MOST_LINKS; i++) {
        char *link = scratch(PATH_MAX, 1);
        ssize_t length = readlink(path, link, PATH_MAX - 1);
        if (length < 0)
            break;
        link[length] = '\0';
        path = link[0] == '/' ? link : beside(path, link);
    }
    return path;
}

/* Makes a file of that name for the draft, or fails with EEXIST. */
typedef bool ClaimFn(Draft *draft, const char *name);

static bool create_as(Draft *draft, const char *name) {
    draft->file = file_open(chars_of(name), O_WRONLY | O_CREAT | O_EXCL);
    return draft->file != NULL;
}

static const char *descriptor_path(const File *file) {
    return scratch_text("/proc/self/fd/%d", file->descriptor);
}

static bool link_as(Draft *draft, const char *name) {
    return linkat(AT_FDCWD, descriptor_path(draft->file), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool claim_name(Draft *draft, ClaimFn *claim) {
    for (unsigned attempt = 0;; attempt++) {
        const char *name = beside(draft->target, scratch_text(".twill-%d-%u", getpid(), attempt));
        if (claim(draft, name)) {
            snprintf(draft->name, sizeof draft->name, "%s", name);
            return true;
        }
        if (errno != EEXIST)
            return false;
    }
}

static bool create_beside(Draft *draft, const char *path) {
    draft->target = follow_links(path);
    draft->file = file_open(path_folder(chars_of(draft->target)), O_WRONLY | O_TMPFILE);
    if (draft->file && access(descriptor_path(draft->file), F_OK) == 0)
        return true;
    return claim_name(draft, create_as);
}

/* Only the superuser may give a file away. Anyone else's draft stays their own, and if it
 * cannot join the old file's group either, that group's rights do not pass to another. */
static bool inherit_access(const Draft *draft, const struct stat *old) {
    int descriptor = draft->file->descriptor;
    bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t rights = S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0);
    return fchmod(descriptor, old->st_mode & rights) == 0 || errno == EPERM;
}

static Draft *draft_new(Chars path) {
    Draft *draft = temporary(object_new(&draft_class, sizeof *draft));
    draft->path = path;
    draft->target = NULL;
    draft->name[0] = '\0';
    draft->buffered = 0;
    return draft;
}

static bool begin(Draft *draft) {
    const char *name = system_path(draft->path);
    if (!name)
        return false;
    struct stat old;
    if (stat(name, &old) != 0)
        return errno == ENOENT && create_beside(draft, name);
    if (S_ISREG(old.st_mode) && !is_open_stream(name))
        return access(name, W_OK) == 0 && create_beside(draft, name) && inherit_access(draft, &old);
    draft->file = file_create(draft->path);
    return draft->file != NULL;
}

static bool finish(Draft *draft) {
    if (!draft->target)
        return file_close(draft->file);
    bool has_name = draft->name[0] || claim_name(draft, link_as);
    if (!has_name || !file_close(draft->file) || rename(draft->name, draft->target) != 0)
        return false;
    draft->name[0] = '\0';
    return true;
}

Draft *draft_open(Chars path) {
    Draft *draft = draft_new(path);
    require(draft, begin(draft));
    return draft;
}

static void flush(Draft *draft) {
    require(draft, file_write(draft->file, draft->buffer, draft->buffered));
    draft->buffered = 0;
}

void draft_write(Draft *draft, const void *bytes, size_t length) {
    if (length > BUFFER_SIZE - draft->buffered)
        flush(draft);
    if (length > BUFFER_SIZE) {
        require(draft, file_write(draft->file, bytes, length));
    } else if (length > 0) {
        memcpy(draft->buffer + draft->buffered, bytes, length);
        draft->buffered += length;
    }
}

void draft_commit(Draft *draft) {
    flush(draft);
    if (draft->target)
        require(draft, fsync(draft->file->descriptor) == 0);
    require(draft, finish(draft));
}

/* The file may well be writable, though its folder takes no new one, as in /proc, or it cannot be
 * renamed over, as when it is mounted into a container. */
static bool forbids_replacing(int reason) {
    return reason == EACCES || reason == EPERM || reason == EROFS || reason == ENOENT ||
           reason == EBUSY;
}

bool write_whole_file(Chars path, Chars contents) {
    Draft *draft = draft_new(path);
    if (begin(draft) && file_write(draft->file, contents.bytes, contents.length) && finish(draft))
        return true;
    File *file = forbids_replacing(errno) ? file_create(path) : NULL;
    return file && file_write(file, contents.bytes, contents.length) && file_close(file);
}
