#include "parallel/parcel/captives.h"

#include "base/frozen.h"
#include "value/complex.h"

static void capture(void *object) {
    freeze(retain(object));
}

static void let_go(void *object) {
    thaw(object);
    release(object);
}

static void destroy_captives(Object *object) {
    Captives *captives = (Captives *)object;
    for (size_t i = 0; i < captives->values.count; i++) {
        Value value = captives->values.items[i];
        if (is_tensor_handle(value))
            release(value.tensor->array);
        let_go(value.object);
    }
    for (size_t i = 0; i < captives->variables.count; i++)
        let_go(captives->variables.items[i]);
    growing_free(captives->values);
    growing_free(captives->variables);
    word_map_free(&captives->numbers);
    memory_free(captives, sizeof *captives);
}

Captives *captives_new(void) {
    static const Class captives_class = {.destroy = destroy_captives};
    Captives *captives = object_new(&captives_class, sizeof *captives);
    *captives = (Captives){.object = captives->object};
    return temporary(captives);
}

/* The fast writes to a tensor ask only whether its array is shared, so it gets a second holder. */
void captives_add(Captives *captives, Value value, uint32_t number) {
    *word_map_place(&captives->numbers, (uintptr_t)value.object) = number;
    growing_push(captives->values, value);
    capture(value.object);
    if (is_tensor_handle(value))
        retain(value.tensor->array);
}

bool captives_add_variable(Captives *captives, Variable *variable) {
    uint32_t *mark = word_map_place(&captives->numbers, (uintptr_t)variable);
    if (*mark != NOT_IN_MAP)
        return false;
    *mark = 0;
    growing_push(captives->variables, variable);
    capture(variable);
    return true;
}
