#include "base/frozen.h"

#include "base/error.h"

void fail_frozen(const char *action) {
    fail("cannot %s that pmap has captured, since its items run at once; an item may change only "
         "what it has made itself",
         action);
}
