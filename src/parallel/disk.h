/* disk.h: what this rank can tell of its own copy of the file that a builtin reads.
 *
 * Only rank 0 writes. Another rank may share its disk, or have a copy that a write has outdated. */
#ifndef TWILL_PARALLEL_DISK_H
#define TWILL_PARALLEL_DISK_H

#include "vm/builtin.h"

typedef enum {
    COPY_MISSING, /* or a folder */
    COPY_PLAIN,   /* it gives the same bytes to each reader */
    COPY_UNFIT,   /* a pipe, standard input or the like; or outdated */
} FileCopy;

FileCopy disk_copy(const Args *read);

/* Whether it has changed since the ranks began. */
bool disk_copy_is_new(const Args *read);

/* A digest of a plain file's identity and its time of change, which any change to it alters. It is
 * 0 if there is no such promise: on another rank than 0, or if the file has only just changed. */
uint64_t disk_stamp(const Args *read);

/* Among ranks, these tell the others what rank 0 writes. Each rank calls the first outside items.
 * Rank 0 calls the second for errands, and all call the third after a call that may act. */
void disk_note_call(const Args *args);
void disk_note_errand(const Args *args);
void disk_share_errands(Machine *machine);

#endif
