/* growing.h: an array that grows by doubling. All zeros is an empty one.
 *
 *     GROWING(Step) steps = {0};
 *     growing_push(steps, ((Step){...}));
 *     growing_free(steps);
 *
 * The macros name the array more than once, so it is a plain variable or a field. */
#ifndef TWILL_BASE_GROWING_H
#define TWILL_BASE_GROWING_H

#include "base/memory.h"

#define GROWING(Item)                                                                              \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define GROWING_ITEM_BYTES(array) sizeof(__typeof__((array).items[0]))

/* Makes room for so many more items. It may move them, or fail. */
#define growing_reserve(array, more)                                                               \
    (!(array).items || (array).count + (more) > (array).capacity                                   \
         ? (void)((array).items =                                                                  \
                      memory_reserve((array).items, &(array).capacity, (array).count + (more),     \
                                     GROWING_ITEM_BYTES(array)))                                   \
         : (void)0)

/* The item is evaluated only once there is room for it, and must not add to the array. */
#define growing_push(array, item)                                                                  \
    (growing_reserve(array, 1), (array).items[(array).count] = (item), (void)(array).count++)

#define growing_free(array) memory_free((array).items, (array).capacity *GROWING_ITEM_BYTES(array))

#endif
