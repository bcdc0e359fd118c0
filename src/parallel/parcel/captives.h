/* captives.h: the objects that a pmap has captured, as one runtime has them, frozen while it runs.
 *
 * Each has a number, which is the same in every worker and on every rank. So a result that holds a
 * captive comes back holding the original, as it would from `map`. Strs and bare cases have no
 * number: a program cannot tell which of them are one object, so ranks may differ in that. */
#ifndef TWILL_PARALLEL_PARCEL_CAPTIVES_H
#define TWILL_PARALLEL_PARCEL_CAPTIVES_H

#include "base/growing.h"
#include "base/word_map.h"
#include "vm/scope.h"

typedef struct {
    Object object;
    GROWING(Value)
    values; /* owned: the originals by number, or a worker's copies as it makes them */
    GROWING(Variable *) variables; /* owned; they have no numbers */
    WordMap numbers;               /* by address */
} Captives;

/* A temporary. Releasing it thaws them all. */
Captives *captives_new(void);

void captives_add(Captives *captives, Value value, uint32_t number);

/* Returns false if it is there already. */
bool captives_add_variable(Captives *captives, Variable *variable);

/* NOT_IN_MAP if it is no captive, or if `captives` is NULL. */
static inline uint32_t captive_number(const Captives *captives, const void *object) {
    return captives ? word_map_get(&captives->numbers, (uintptr_t)object) : NOT_IN_MAP;
}

#endif
