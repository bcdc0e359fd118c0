#include "vm/record/reading.h"

#include <string.h>

#include "ops/trace.h"
#include "value/case.h"
#include "value/generator.h"
#include "value/list.h"

ALWAYS_INLINE Value *place_of(const Reading *reading, const HotRun *run, Value *const *places) {
    Value parent = reading->route >= ROUTE_UPVALUE ? *places[reading->parent] : ABSENT;
    switch (reading->route) {
    case ROUTE_HEAD:
        return (Value *)&run->head;
    case ROUTE_VALUE:
        return &run->values[reading->index];
    case ROUTE_VARIABLE:
        if (variable_in_force(reading->linked) != reading->in_force)
            return NULL;
        return &(reading->in_force ? reading->in_force : reading->linked)->value;
    case ROUTE_UPVALUE:
        return parent.closure->upvalues[reading->index]->place;
    case ROUTE_ITEM:
        return &parent.list->items[reading->index];
    case ROUTE_ENTRY: {
        Entry *entry = &parent.table->entries[reading->index];
        return str_equal(entry->key, reading->key) ? &entry->value : NULL;
    }
    case ROUTE_INNER:
        break;
    }
    return parent.kind == KIND_CASE ? &parent.variant->payload : &parent.native->captured;
}

Value *reading_place(const Reading *reading, const HotRun *run, Value *const *places) {
    return place_of(reading, run, places);
}

static bool is_as_expected(const Reading *reading, Value value) {
    switch (value.kind) {
    case KIND_BOOL:
    case KIND_I64:
        return value.i64 == reading->word;
    case KIND_TENSOR: {
        const Array *x = value.tensor->array, *form = (const Array *)reading->held;
        if (is_wrapped_reading(reading))
            return array_is_followed(x);
        return x->dtype == form->dtype && shape_equal(x->shape, form->shape) &&
               !array_is_followed(x);
    }
    case KIND_STR:
        return str_equal(value.str, (Str *)reading->held);
    case KIND_LIST:
        return value.list->count == (size_t)reading->word;
    case KIND_RECORD:
    case KIND_DICT:
        if (reading->held)
            return value.object == reading->held && value.table->is_pristine;
        return value.table->count == reading->word && value.table->used == reading->word &&
               value.table->origin == reading->identity;
    case KIND_CASE:
        return str_equal(value.variant->name, (Str *)reading->held);
    case KIND_CLOSURE:
        return value.closure->function == reading->identity &&
               (Object *)value.closure->view == reading->held;
    case KIND_BUILTIN:
        return reading->held ? value.object == reading->held
                             : value.native->builtin == reading->identity;
    default:
        return true;
    }
}

static bool is_first_sight(Readings *readings, const void *thing) {
    uint32_t *mark = word_map_place(&readings->seen, (uintptr_t)thing);
    bool is_first = *mark == NOT_IN_MAP;
    *mark = 0;
    return is_first;
}

/* An upvalue that was open on one of the run's slots has that reading as its same_place. */
static bool is_own_place(Readings *readings, const HotRun *run, const Value *place) {
    bool is_slot = (uintptr_t)place - (uintptr_t)run->values < run->count * sizeof(Value);
    return !is_slot && is_first_sight(readings, place);
}

/* Lists may share their items, so a count of one does not show that an item is seen only once. */
static bool reading_holds(Readings *readings, const Reading *reading, const HotRun *run,
                          Value *const *places, const Value *place) {
    if (reading->same_place != NO_READING)
        return place == places[reading->same_place];
    if (place->kind != reading->kind ||
        (reading->route == ROUTE_UPVALUE && !is_own_place(readings, run, place)))
        return false;
    if (reading->same_object != NO_READING)
        return place->object == places[reading->same_object]->object;
    return is_as_expected(reading, *place) &&
           (!is_mutable(place->kind) || is_first_sight(readings, place->object));
}

bool readings_hold(Readings *readings, const HotRun *run, Value **places) {
    if (run->identity != readings->identity || run->count != readings->value_count ||
        run->machine->struct_epoch != readings->struct_epoch ||
        run->machine->enum_epoch != readings->enum_epoch)
        return false;
    word_map_clear(&readings->seen);
    for (size_t id = 0; id < readings->all.count; id++) {
        const Reading *reading = &readings->all.items[id];
        places[id] = place_of(reading, run, places);
        if (!places[id] || !reading_holds(readings, reading, run, places, places[id]))
            return false;
    }
    return true;
}

Array *state_array(const Random *random) {
    Array *state = array_new(I64, SHAPE(sizeof random->state / sizeof(int64_t)));
    memcpy(array_write(state), &random->state, sizeof random->state);
    return state;
}

Array *input_for(Value value) {
    return value.kind == KIND_GENERATOR ? state_array(&value.generator->random)
                                        : trace_live(value_array(value));
}

void readings_free(Readings *readings) {
    for (size_t i = 0; i < readings->all.count; i++) {
        release_if_any(readings->all.items[i].key);
        release_if_any(readings->all.items[i].held);
    }
    growing_free(readings->all);
    release_if_any(readings->view);
    word_map_free(&readings->seen);
    wrapping_free(&readings->wrapping);
}
