#include "parallel/parcel/lasting.h"

void *keep_find(const Keep *keep, uint64_t address) {
    uint32_t place = word_map_get(&keep->places, address);
    return place == NOT_IN_MAP ? NULL : keep->objects->items[place].object;
}

void keep_add(Keep *keep, uint64_t address, void *object) {
    if (!keep->objects)
        keep->objects = retain(list_new(0));
    /* The kind is one that the collector does not follow, since only the machine holds the list. */
    list_push(keep->objects, object_value(KIND_INTERNAL, object));
    *word_map_place(&keep->places, address) = (uint32_t)keep->objects->count - 1;
}

void keep_clear(Keep *keep) {
    word_map_free(&keep->places);
    release_if_any(keep->objects);
    *keep = (Keep){0};
}

static void destroy_lasting(Object *object) {
    Lasting *lasting = (Lasting *)object;
    release_if_any(lasting->teams);
    keep_clear(&lasting->pinned);
    keep_clear(&lasting->twins);
    release(lasting->interned);
    memory_free(lasting, sizeof *lasting);
}

Lasting *lasting_of(Machine *machine) {
    static const Class lasting_class = {.destroy = destroy_lasting};
    if (!machine->parallel) {
        Table *interned = table_new(0);
        Lasting *lasting = object_new(&lasting_class, sizeof *lasting);
        *lasting = (Lasting){.object = lasting->object, .interned = retain(interned)};
        machine->parallel = &lasting->object;
    }
    return (Lasting *)machine->parallel;
}
