/* folder.h: a folder of its own, for a test program that writes files. */
#ifndef TWILL_TESTS_FOLDER_H
#define TWILL_TESTS_FOLDER_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/os/file.h"

static char folder[] = "/tmp/twill-test-XXXXXX";

static inline void make_folder(void) {
    if (!mkdtemp(folder)) {
        perror(folder);
        exit(1);
    }
}

static inline int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                               UNUSED struct FTW *place) {
    return remove(path);
}

/* With all that it holds. */
static inline void remove_folder(void) {
    enum { OPEN_FOLDERS = 8 };
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static inline Chars in_folder(const char *name) {
    return chars_of(scratch_text("%s/%s", folder, name));
}

/* Quicker than replace_file(), since it does not wait for the disk. */
static inline void write_afresh(Chars path, Chars bytes) {
    remove(path.bytes);
    File *file = file_extend(path);
    if (!file || !file_write(file, bytes.bytes, bytes.length) || !file_close(file))
        fail("cannot write %s", path.bytes);
}

static inline Chars contents(Chars path) {
    Text *text = read_whole_file(path);
    if (!text)
        fail("cannot read %s", path.bytes);
    return text_chars(text);
}

#endif
