#include "parallel/disk.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/word_map.h"
#include "parallel/parcel/blob.h"
#include "parallel/ranks/ranks.h"

/* Two changes within a tick of a file system's clock get the same time. None ticks more slowly. */
enum { LONGEST_TICK_S = 2 };

/* On a rank other than 0: digests of the real paths here that rank 0 has written to. It changes
 * only between calls, so workers may read it. */
static WordMap written;

/* On rank 0: the paths that the errands of this call have written to, each ended by a NUL. */
static Text *unshared;

static const char *path_from(Machine *machine, Chars given) {
    return system_path(path_resolve(chars_of(machine_script_folder(machine)), given));
}

static const char *path_read_by(const Args *read) {
    return path_from(read->machine, arg_text(read, 0));
}

/* Empty if there is no such file. */
static Chars real_path(const char *path) {
    char *real = scratch(PATH_MAX, 1);
    return chars_of(path && realpath(path, real) ? real : "");
}

static bool is_standard_input(const struct stat *file) {
    struct stat input;
    return fstat(STDIN_FILENO, &input) == 0 && input.st_dev == file->st_dev &&
           input.st_ino == file->st_ino;
}

/* The files of /proc have no size. */
static bool is_plain(const struct stat *file) {
    return S_ISREG(file->st_mode) && file->st_size > 0 && !is_standard_input(file);
}

static bool is_new(const struct stat *file) {
    struct timespec start = ranks_start_time();
    return file->st_ctim.tv_sec != start.tv_sec ? file->st_ctim.tv_sec > start.tv_sec
                                                : file->st_ctim.tv_nsec >= start.tv_nsec;
}

/* To remove or rename a folder is to write all that is in it. */
static bool was_written(const char *path) {
    for (Chars real = real_path(path); real.length > 1; real = path_folder(real))
        if (word_map_get(&written, digest_with(0, real)) != NOT_IN_MAP)
            return true;
    return false;
}

FileCopy disk_copy(const Args *read) {
    const char *path = path_read_by(read);
    struct stat file;
    if (!path || stat(path, &file) != 0 || S_ISDIR(file.st_mode))
        return COPY_MISSING;
    bool is_outdated = written.count > 0 && !is_new(&file) && was_written(path);
    return is_plain(&file) && !is_outdated ? COPY_PLAIN : COPY_UNFIT;
}

bool disk_copy_is_new(const Args *read) {
    const char *path = path_read_by(read);
    struct stat file;
    return path && stat(path, &file) == 0 && is_new(&file);
}

uint64_t disk_stamp(const Args *read) {
    if (!(read->builtin->traits & READS_FILE) || rank_index() > 0)
        return 0;
    const char *path = path_read_by(read);
    time_t now = time(NULL);
    struct stat file;
    if (!path || stat(path, &file) != 0 || !is_plain(&file) ||
        file.st_ctim.tv_sec + LONGEST_TICK_S > now)
        return 0;
    uint64_t identity = hash_with(hash_with(0, file.st_dev), file.st_ino);
    return hash_with(
        hash_with(hash_with(identity, (uint64_t)file.st_size), (uint64_t)file.st_ctim.tv_sec),
        (uint64_t)file.st_ctim.tv_nsec);
}

/* What rank 0 writes */

/* Making a folder outdates nothing in it. */
static bool is_written_path(const Args *args, size_t index) {
    const Builtin *builtin = args->builtin;
    if (!(builtin->traits & WRITES_FILES) || builtin->rule == RULE_MAKE_FOLDER ||
        !arg_given(args, index))
        return false;
    const char *name = arg_name(args, index);
    return strcmp(name, "path") == 0 || strcmp(name, "from") == 0 || strcmp(name, "to") == 0;
}

static void note_written(Machine *machine, Chars given) {
    Mark mark = temporaries_mark();
    Chars real = real_path(path_from(machine, given));
    if (real.length > 0)
        *word_map_place(&written, digest_with(0, real)) = 0;
    temporaries_cut(mark);
}

void disk_note_call(const Args *args) {
    for (size_t i = 0; rank_index() > 0 && i < args->count; i++)
        if (is_written_path(args, i))
            note_written(args->machine, arg_text(args, i));
}

void disk_note_errand(const Args *args) {
    for (size_t i = 0; i < args->count; i++) {
        if (!is_written_path(args, i) || !system_path(arg_text(args, i)))
            continue;
        if (!unshared)
            unshared = retain(text_new());
        text_append_chars(unshared, arg_text(args, i));
        text_append_byte(unshared, '\0');
    }
}

void disk_share_errands(Machine *machine) {
    if (rank_index() == 0) {
        ranks_announce(unshared ? text_chars(unshared) : (Chars){0});
        release_if_any(unshared);
        unshared = NULL;
        return;
    }
    Chars paths = rank_await();
    for (const char *path = paths.bytes; path < chars_end(paths); path += strlen(path) + 1)
        note_written(machine, chars_of(path));
}
