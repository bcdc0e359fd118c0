/* lasting.h: what a machine keeps from one pmap to the next.
 *
 * Recorded calls and compiled loops are guarded by the identity of modules, scopes and the like. A
 * worker therefore keeps its copy of each, its twin, under the address of the original. The caller
 * pins the original, so that the address cannot come to mean another. */
#ifndef TWILL_PARALLEL_PARCEL_LASTING_H
#define TWILL_PARALLEL_PARCEL_LASTING_H

#include "base/word_map.h"
#include "vm/machine.h"

/* Objects by address. */
typedef struct {
    WordMap places;
    List *objects; /* owned, or NULL */
} Keep;

typedef struct {
    Object object;
    Keep pinned, twins;
    Table *interned; /* owned: the structs and constructors that have been unpacked, by content */
    Object *teams;   /* owned, or NULL: the list of parallel/team.h */
} Lasting;

/* The machine owns it. */
Lasting *lasting_of(Machine *machine);

/* NULL if there is none. */
void *keep_find(const Keep *keep, uint64_t address);
void keep_add(Keep *keep, uint64_t address, void *object);
void keep_clear(Keep *keep);

#endif
