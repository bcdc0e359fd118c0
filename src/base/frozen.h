/* frozen.h: objects that may not be written for now, because a running pmap has captured them.
 *
 * Freezing adds a huge number to the count of references. So it nests, it needs no room in the
 * object, and a frozen object is never taken for an unshared one. Whatever changes an object that
 * a program can reach asks here first (a write barrier). */
#ifndef TWILL_BASE_FROZEN_H
#define TWILL_BASE_FROZEN_H

#include "base/object.h"

#define FROZEN_REFERENCES ((size_t)1 << 40)

/* The caller holds a reference until it has thawed the object. */
static inline void freeze(void *object) {
    ((Object *)object)->references += FROZEN_REFERENCES;
}

static inline void thaw(void *object) {
    ((Object *)object)->references -= FROZEN_REFERENCES;
}

static inline bool is_frozen(const void *object) {
    return UNLIKELY(((const Object *)object)->references >= FROZEN_REFERENCES);
}

/* `action` is such as "change a list". */
_Noreturn void fail_frozen(const char *action) __attribute__((cold));

static inline void refuse_frozen(const void *object, const char *action) {
    if (is_frozen(object))
        fail_frozen(action);
}

#endif
