#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os/link.h"
#include "base/pages.h"
#include "base/text/progress.h"

enum { SPARE_BYTES = 256 }; /* lets a caller append a short ending without the text doubling */
enum { FIRST_READ = 64 << 10, STREAM_BLOCK = 1 << 20, LONGEST_STREAM = 1 << 30 };

const char *system_path(Chars path) {
    if (memchr(path.bytes, '\0', path.length)) {
        errno = EINVAL;
        return NULL;
    }
    Text *terminated = text_new();
    text_append_chars(terminated, path);
    return terminated->bytes;
}

static void destroy_file(Object *object) {
    File *file = (File *)object;
    int reason = errno;
    if (file->descriptor >= 0)
        close(file->descriptor);
    errno = reason;
    memory_free(file, sizeof *file);
}

static const Class file_class = {.destroy = destroy_file};

static File *file_new(void) {
    File *file = temporary(object_new(&file_class, sizeof(File)));
    file->is_standard_input = false;
    return file;
}

File *file_open_with_mode(Chars path, int flags, mode_t mode) {
    const char *name = system_path(path);
    if (!name)
        return NULL;
    File *file = file_new();
    file->descriptor = open(name, flags | O_CLOEXEC, mode);
    return file->descriptor < 0 ? NULL : file;
}

static File *file_sharing(int descriptor) {
    File *file = file_new();
    file->descriptor = dup(descriptor);
    file->is_standard_input = descriptor == STDIN_FILENO;
    return file->descriptor < 0 ? NULL : file;
}

File *file_open_to_read(Chars path) {
    const char *name = system_path(path);
    bool is_standard = name && own_descriptor(name) == STDIN_FILENO;
    return is_standard ? file_sharing(STDIN_FILENO) : file_open(path, O_RDONLY);
}

File *file_extend(Chars path) {
    const char *name = system_path(path);
    int descriptor = name ? own_descriptor(name) : -1;
    if (descriptor < 0)
        return file_open(path, O_WRONLY | O_CREAT | O_APPEND);
    progress_hide();
    return file_sharing(descriptor);
}

/* Whether reading stdin has gone well. It forgets any end of input, since a terminal may have more.
 */
static bool settle_standard_input(void) {
    bool is_sound = !ferror(stdin);
    clearerr(stdin);
    return is_sound;
}

ptrdiff_t file_read_bytes(File *file, void *bytes, size_t length) {
    size_t done = 0;
    if (file->is_standard_input) {
        done = fread(bytes, 1, length, stdin);
        return settle_standard_input() ? (ptrdiff_t)done : -1;
    }
    while (done < length) {
        ssize_t count = read(file->descriptor, (char *)bytes + done, length - done);
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -1;
    }
    return (ptrdiff_t)done;
}

/* 0 for a pipe, which has no size. A file may yet grow. */
static size_t bytes_ahead(const File *file) {
    struct stat status;
    off_t position = lseek(file->descriptor, 0, SEEK_CUR);
    if (position < 0 || fstat(file->descriptor, &status) != 0 || status.st_size <= position)
        return 0;
    return (size_t)(status.st_size - position);
}

size_t stream_limit(void) {
    return min_size(LONGEST_STREAM, pages_installed() / 4);
}

/* The blocks are joined only at the end, so endless input takes no more memory than `most`. */
static bool read_stream(File *file, Text *into, size_t limit, size_t most) {
    size_t wanted = min_size(limit, most + 1), total = 0;
    char **blocks = scratch(ceil_div(wanted, STREAM_BLOCK), sizeof *blocks);
    for (size_t i = 0; total == i * STREAM_BLOCK && total < wanted; i++) {
        blocks[i] = scratch(STREAM_BLOCK, 1);
        ptrdiff_t count = file_read_bytes(file, blocks[i], min_size(STREAM_BLOCK, wanted - total));
        if (count < 0)
            return false;
        total += (size_t)count;
    }
    if (total > most) {
        errno = EFBIG;
        return false;
    }
    text_reserve(into, total + SPARE_BYTES);
    for (size_t done = 0; done < total; done += STREAM_BLOCK)
        text_append(into, blocks[done / STREAM_BLOCK], min_size(STREAM_BLOCK, total - done));
    return true;
}

bool file_read(File *file, Text *into, size_t limit) {
    size_t ahead = bytes_ahead(file);
    /* With a byte to spare, the end of a plain file is found in the first read. */
    size_t first = min_size(ahead ? ahead + 1 : FIRST_READ, limit);
    ptrdiff_t count = file_read_bytes(file, text_reserve(into, first), first);
    if (count < 0)
        return false;
    text_advance(into, (size_t)count);
    if ((size_t)count < first || first == limit)
        return true;
    Mark mark = temporaries_mark();
    bool is_read = read_stream(file, into, limit - first, ahead + stream_limit() - first);
    temporaries_cut(mark);
    return is_read;
}

/* Takes bytes up to a LF and with it, and returns their count. */
static size_t take_line_part(char *out, size_t most) {
    size_t count = 0;
    flockfile(stdin);
    for (int byte = 0; count < most && byte != '\n' && (byte = getc_unlocked(stdin)) != EOF;)
        out[count++] = (char)byte;
    funlockfile(stdin);
    return count;
}

bool read_standard_line(Text *into) {
    size_t left = stream_limit();
    for (char part[BUFSIZ];;) {
        size_t count = take_line_part(part, sizeof part);
        if (count > left) {
            errno = EFBIG;
            return false;
        }
        left -= count;
        text_append(into, part, count);
        if (count < sizeof part || part[count - 1] == '\n')
            return settle_standard_input();
    }
}

const char *read_problem(void) {
    if (errno != EFBIG)
        return strerror(errno);
    return scratch_text("it is too large: it goes on past the limit of %zu MiB",
                        stream_limit() >> 20);
}

/* The system only refuses bytes that a mapped file has lost. A touch has that file named. */
static void touch(const volatile char *bytes, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        (void)bytes[i];
}

bool file_write(File *file, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = write(file->descriptor, (const char *)bytes + done, length - done);
        if (count < 0 && errno == EFAULT)
            touch(bytes, done, length);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_close(File *file) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0;
}

Text *read_whole_file(Chars path) {
    Text *contents = text_new();
    Mark mark = temporaries_mark();
    File *file = file_open_to_read(path);
    bool complete = file && file_read(file, contents, SIZE_MAX);
    temporaries_cut(mark);
    return complete ? contents : NULL;
}

static bool make_folder(const char *path) {
    enum { NEW_FOLDER_MODE = 0777 };
    if (mkdir(path, NEW_FOLDER_MODE) == 0)
        return true;
    int reason = errno;
    struct stat status;
    bool is_there = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    errno = reason;
    return is_there;
}

bool make_folders(Chars path) {
    if (!system_path(path))
        return false;
    for (size_t length = 1; length <= path.length; length++)
        if ((length == path.length || path.bytes[length] == '/') &&
            !make_folder(system_path((Chars){path.bytes, length})))
            return false;
    return true;
}

Text *working_directory(void) {
    Text *path = text_new();
    if (!getcwd(text_reserve(path, PATH_MAX), PATH_MAX))
        return NULL;
    text_advance(path, strlen(path->bytes));
    return path;
}
