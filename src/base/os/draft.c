#include "base/os/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/os/access.h"
#include "base/os/link.h"
#include "base/os/path.h"

enum { BUFFER_SIZE = 64 << 10 };

struct Draft {
    Object object;
    Chars path;
    File *file;
    SinkFn *sink; /* in place of the file, or NULL */
    void *sink_data;
    const char *target; /* what to replace, or NULL if the file is written directly */
    mode_t first_mode;  /* of the new file, before it inherits one */
    bool waits_for_disk;
    const char *obstacle; /* the step that failed, if errno alone would puzzle; or else empty */
    char name[PATH_MAX];  /* the draft's own, or empty while it has none */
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

static Draft *draft_new(Chars path, bool waits_for_disk) {
    Draft *draft = temporary(object_new(&draft_class, sizeof *draft));
    draft->path = path;
    draft->sink = NULL;
    draft->target = NULL;
    draft->first_mode = NEW_FILE_MODE;
    draft->waits_for_disk = waits_for_disk;
    draft->obstacle = "";
    draft->name[0] = '\0';
    draft->buffered = 0;
    return draft;
}

static bool blame(Draft *draft, const char *obstacle) {
    draft->obstacle = obstacle;
    return false;
}

static const char *problem_of(const Draft *draft) {
    const char *reason = strerror(errno);
    return scratch_text("cannot write %s: %s%s", quoted_path(draft->path), draft->obstacle, reason);
}

static void require(const Draft *draft, bool succeeded) {
    if (!succeeded)
        fail("%s", problem_of(draft));
}

/* Makes a file of that name for the draft, or fails with EEXIST. */
typedef bool ClaimFn(Draft *draft, const char *name);

static bool create_as(Draft *draft, const char *name) {
    draft->file =
        file_open_with_mode(chars_of(name), O_WRONLY | O_CREAT | O_EXCL, draft->first_mode);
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
        const char *name =
            path_beside(draft->target, scratch_text(".twill-%d-%u", getpid(), attempt));
        if (claim(draft, name)) {
            snprintf(draft->name, sizeof draft->name, "%s", name);
            return true;
        }
        if (errno != EEXIST)
            return false;
    }
}

static Chars target_folder(const Draft *draft) {
    return path_folder(chars_of(draft->target));
}

static bool create_beside(Draft *draft, const char *target) {
    draft->target = target;
    draft->file =
        file_open_with_mode(target_folder(draft), O_WRONLY | O_TMPFILE, draft->first_mode);
    if (draft->file && access(descriptor_path(draft->file), F_OK) == 0)
        return true;
    return claim_name(draft, create_as);
}

/* The old file may be secret, so the new one starts as private. A power cut must not lose both. */
static bool create_heir(Draft *draft, const char *target, const struct stat *old) {
    draft->first_mode = PRIVATE_FILE_MODE;
    draft->waits_for_disk = true;
    if (!create_beside(draft, target))
        return blame(draft, "its folder takes no new file to replace it: ");
    return inherit_access(draft->file, target, old) ||
           blame(draft, "its permissions cannot be kept: ");
}

static bool begin(Draft *draft) {
    const char *name = system_path(draft->path);
    if (!name)
        return false;
    const char *target = follow_links(name);
    struct stat old;
    if (lstat(target, &old) != 0)
        return errno == ENOENT && create_beside(draft, target);
    if (S_ISREG(old.st_mode))
        return access(target, W_OK) == 0 && create_heir(draft, target, &old);
    draft->file = file_extend(draft->path);
    return draft->file != NULL;
}

/* Some file systems have nothing to sync, and say so with EINVAL. */
static bool sync_file(const File *file) {
    return fsync(file->descriptor) == 0 || errno == EINVAL;
}

/* A folder that may be written to but not read cannot be synced. */
static bool sync_folder(Chars path) {
    File *folder = file_open(path, O_RDONLY | O_DIRECTORY);
    return folder ? sync_file(folder) && file_close(folder) : errno == EACCES;
}

static bool finish(Draft *draft) {
    if (!draft->target)
        return file_close(draft->file);
    if (draft->waits_for_disk && !sync_file(draft->file))
        return false;
    bool has_name = draft->name[0] || claim_name(draft, link_as);
    if (!has_name || !file_close(draft->file))
        return false;
    if (rename(draft->name, draft->target) != 0)
        return blame(draft, "a new file cannot take its place: ");
    draft->name[0] = '\0';
    return !draft->waits_for_disk || sync_folder(target_folder(draft)) ||
           blame(draft, "its folder cannot be synced: ");
}

Draft *draft_open(Chars path) {
    Draft *draft = draft_new(path, true);
    require(draft, begin(draft));
    return draft;
}

Draft *draft_open_sink(SinkFn *sink, void *data) {
    Draft *draft = draft_new(chars_of(""), false);
    draft->sink = sink;
    draft->sink_data = data;
    return draft;
}

static void pass_on(Draft *draft, const void *bytes, size_t length) {
    if (draft->sink)
        draft->sink(draft->sink_data, (Chars){.bytes = bytes, .length = length});
    else
        require(draft, file_write(draft->file, bytes, length));
}

static void flush(Draft *draft) {
    pass_on(draft, draft->buffer, draft->buffered);
    draft->buffered = 0;
}

void draft_write(Draft *draft, const void *bytes, size_t length) {
    if (length > BUFFER_SIZE - draft->buffered)
        flush(draft);
    if (length > BUFFER_SIZE) {
        pass_on(draft, bytes, length);
    } else if (length > 0) {
        memcpy(draft->buffer + draft->buffered, bytes, length);
        draft->buffered += length;
    }
}

void draft_commit(Draft *draft) {
    flush(draft);
    require(draft, draft->sink || finish(draft));
}

void replace_file(Chars path, Chars contents) {
    Draft *draft = draft_open(path);
    draft_write(draft, contents.bytes, contents.length);
    draft_commit(draft);
}

const char *try_replace_file(Chars path, Chars contents) {
    Draft *draft = draft_new(path, false);
    bool is_written =
        begin(draft) && file_write(draft->file, contents.bytes, contents.length) && finish(draft);
    return is_written ? NULL : problem_of(draft);
}
