#include "check/domain/outside.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/path.h"
#include "check/domain/abstract_value.h"

/* The cell holds unit for as long as the file is untouched. Its join with any contents is unknown,
 * so those are wrapped in a case. */
typedef struct WrittenFile {
    AbstractCell cell;
    struct WrittenFile *next;
} WrittenFile;

enum { STEPS_TO_FIND_A_FILE = 16 };

Outside *outside_new(Checker *c, TablePolicy policy) {
    Outside *outside = NEW(c, Outside);
    *outside = (Outside){.is_readable = c->purpose != CHECK_FOR_SESSION,
                         .policy = policy,
                         .has_lost_track.value = abstract_bool(false),
                         .has_written.value = abstract_bool(false)};
    return outside;
}

/* Paths */

const char *known_path(Checker *c, const AbstractValue *path) {
    if (!c->outside || !path || path->known.kind != KIND_STR)
        return NULL;
    Chars text = str_chars(path->known.str);
    const Module *top_level = c->outside->top_level;
    if (top_level->source.is_std || memchr(text.bytes, '\0', text.length))
        return NULL;
    spend(c, STEPS_TO_FIND_A_FILE);
    return str_c(str_new(path_resolve(path_folder(str_chars(top_level->identity)), text)));
}

/* The one name of a file that may not be there yet, without links. NULL if that cannot be told, as
 * for a link that leads nowhere so far. */
static const char *real_path(Chars path) {
    char resolved[PATH_MAX];
    if (path.length >= PATH_MAX)
        return NULL;
    if (realpath(str_c(str_new(path)), resolved))
        return scratch_text("%s", resolved);
    Chars base = path_base(path), folder = path_folder(path);
    if (path_is_link(path) || chars_are(base, "..") || folder.length >= path.length)
        return NULL;
    const char *above = real_path(folder);
    return above ? path_resolve(chars_of(above), base).bytes : NULL;
}

static bool is_standard_stream(const struct stat *file) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat stream;
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return true;
    }
    return false;
}

size_t readable_size(const char *path) {
    struct stat status;
    bool is_plain =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && !is_standard_stream(&status);
    return is_plain ? (size_t)status.st_size : 0;
}

/* Writes */

static WrittenFile *file_at(Checker *c, const char *path) {
    Outside *outside = c->outside;
    const Symbol *key = symbol_for(c, chars_of(path));
    WrittenFile *file = lookup_get(&outside->by_path, key);
    if (!file) {
        file = NEW(c, WrittenFile);
        *file = (WrittenFile){.cell.value = abstract_any(ABSTRACT_UNIT), .next = outside->written};
        outside->written = file;
        lookup_set(&outside->by_path, &c->arena, key, file);
    }
    return file;
}

static void lose_track(Checker *c) {
    cell_write(c, &c->outside->has_lost_track, abstract_any(ABSTRACT_BOOL));
    for (WrittenFile *file = c->outside->written; file; file = file->next) {
        spend(c, 1);
        cell_write(c, &file->cell, UNKNOWN);
    }
}

/* Removing a folder or a link changes where other paths lead, and a device keeps nothing. */
void note_write(Checker *c, const char *path, const AbstractValue *contents) {
    struct stat status;
    bool is_file = path && (lstat(path, &status) != 0 ||
                            (S_ISREG(status.st_mode) && !is_standard_stream(&status)));
    const char *real = is_file ? real_path(chars_of(path)) : NULL;
    cell_write(c, &c->outside->has_written, abstract_any(ABSTRACT_BOOL));
    if (!real) {
        lose_track(c);
        return;
    }
    /* After a `rename`, two paths that were apart may lead to one file. */
    if (c->outside->has_lost_track.value != abstract_bool(false))
        lose_track(c);
    cell_write(c, &file_at(c, real)->cell,
               contents == UNKNOWN ? UNKNOWN : abstract_case(c, NULL, contents));
}

static bool has_other_names(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_nlink > 1;
}

const AbstractValue *written_contents(Checker *c, const char *path) {
    const Outside *outside = c->outside;
    if (outside->has_written.value == abstract_bool(false))
        return NULL;
    const char *real = has_other_names(path) ? NULL : real_path(chars_of(path));
    if (!real)
        return UNKNOWN;
    const AbstractValue *held = file_at(c, real)->cell.value;
    if (held->kind == ABSTRACT_UNIT)
        return outside->has_lost_track.value == abstract_bool(false) ? NULL : UNKNOWN;
    return held->kind == ABSTRACT_CASE ? held->parts.rest : UNKNOWN;
}
