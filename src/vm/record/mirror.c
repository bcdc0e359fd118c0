#include "vm/record/mirror.h"

#include "base/error.h"
#include "transforms/record.h"
#include "value/case.h"
#include "value/generator.h"
#include "value/list.h"
#include "vm/constructor.h"

/* Adding a reading may move them all, so they are always reached by number. */

static Reading *reading_at(const Mirror *m, ReadingId id) {
    return &m->readings->all.items[id];
}

static Image *image_at(const Mirror *m, ReadingId id) {
    return &m->images.items[id];
}

static void require_room(const Mirror *m, size_t more) {
    if (m->images.count + more > MAX_READINGS)
        fail("it reaches more than %d values", MAX_READINGS);
}

static ReadingId add_reading(Mirror *m, Reading reading) {
    require_room(m, 1);
    reading.same_place = reading.same_object = NO_READING;
    growing_reserve(m->places, 1);
    growing_reserve(m->images, 1);
    growing_push(m->readings->all, reading);
    retain_if_any(reading.key);
    growing_push(m->places, reading_place(&reading, m->run, m->places.items));
    growing_push(m->images, (Image){0});
    return (ReadingId)m->images.count - 1;
}

/* Values. Each copy is borrowed from its Image. */

static Value copy_of(Mirror *m, ReadingId id);

static Value begin_image(Mirror *m, ReadingId id, Value copy) {
    image_at(m, id)->first = value_retain(copy);
    if (is_object(copy))
        *word_map_place(&m->by_copy, (uintptr_t)copy.object) = id;
    return copy;
}

static Array *input_of(Mirror *m, ReadingId id, Value value) {
    reading_at(m, id)->word = (int64_t)recorder()->flow->inputs.count;
    Array *input = record_input(input_for(value));
    return image_at(m, id)->array = retain(input);
}

static Value copy_wrapped(Mirror *m, ReadingId id, Array *x) {
    reading_at(m, id)->word = (int64_t)m->readings->wrapping.layers.count;
    Array *copy = image_at(m, id)->array = retain(wrapping_input(&m->readings->wrapping, x));
    return begin_image(m, id, array_value(copy));
}

static Value copy_tensor(Mirror *m, ReadingId id, Value value) {
    if (value_is_followed(value))
        return copy_wrapped(m, id, value.tensor->array);
    Array *input = input_of(m, id, value);
    reading_at(m, id)->held = retain(array_hollow(input->dtype, input->shape));
    return begin_image(m, id, array_value(input));
}

static Value copy_generator(Mirror *m, ReadingId id, Value value) {
    Value copy = generator_value(value.generator->random.state);
    copy.generator->random.recorded_start = input_of(m, id, value);
    return begin_image(m, id, copy);
}

static Value copy_part(Mirror *m, Route route, ReadingId parent, size_t index, Str *key) {
    Reading part = {.route = route, .parent = parent, .index = (uint32_t)index, .key = key};
    return copy_of(m, add_reading(m, part));
}

static Value copy_list(Mirror *m, ReadingId id, const List *list) {
    require_room(m, list->count);
    reading_at(m, id)->word = (int64_t)list->count;
    Value copy = begin_image(m, id, list_value(list_new(0)));
    for (size_t i = 0; i < list->count; i++)
        list_push(copy.list, copy_part(m, ROUTE_ITEM, id, i, NULL));
    return copy;
}

/* The copy of a function that has captured nothing, as a temporary; or ABSENT for any other value.
 */
static Value copy_fixed_function(Mirror *m, Value value) {
    if (value.kind == KIND_BUILTIN && !is_container(value.native->captured))
        return value;
    if (value.kind != KIND_CLOSURE || value.closure->function->capture_count > 0)
        return ABSENT;
    return object_value(KIND_CLOSURE,
                        closure_new(value.closure->function, mirror_view(m, value.closure->view)));
}

/* A module has many functions. One guard serves for them all: that its record is pristine. */
static Value copy_table(Mirror *m, ReadingId id, Value value) {
    const Table *table = value.table;
    if (table->used != table->count)
        fail("it reaches a dict that has lost a key");
    reading_at(m, id)->word = table->count;
    reading_at(m, id)->identity = table->origin;
    Value copy = begin_image(m, id, object_value(value.kind, table_new(0)));
    copy.table->origin = table->origin;
    for (size_t i = 0; i < table->count; i++) {
        Str *key = table->entries[i].key;
        Value fixed = table->is_pristine ? copy_fixed_function(m, table->entries[i].value) : ABSENT;
        table_set(copy.table, key,
                  is_absent(fixed) ? copy_part(m, ROUTE_ENTRY, id, i, key) : fixed);
    }
    copy.table->is_pristine = table->is_pristine;
    reading_at(m, id)->held = table->is_pristine ? retain(value.table) : NULL;
    return copy;
}

/* Only a transformed function has captured anything that can change. */
static Value copy_builtin(Mirror *m, ReadingId id, Value value) {
    if (!is_container(value.native->captured)) {
        reading_at(m, id)->held = retain(value.native);
        return begin_image(m, id, value);
    }
    reading_at(m, id)->identity = value.native->builtin;
    Value captured = copy_part(m, ROUTE_INNER, id, 0, NULL);
    return begin_image(m, id, builtin_closure(value.native->builtin, captured));
}

/* Variables */

/* Whether an earlier reading had the same place. If none did, this one has it from now on. */
static bool shares_place(Mirror *m, ReadingId id) {
    uint32_t *earlier = word_map_place(&m->by_place, (uintptr_t)m->places.items[id]);
    reading_at(m, id)->same_place = *earlier;
    *earlier = *earlier == NO_READING ? id : *earlier;
    return *earlier != id;
}

static void copy_run_value(Mirror *m, size_t index) {
    if (word_map_get(&m->by_place, (uintptr_t)&m->run->values[index]) != NO_READING)
        return;
    ReadingId id = add_reading(m, (Reading){.route = ROUTE_VALUE, .index = (uint32_t)index});
    shares_place(m, id);
    image_at(m, id)->place = &m->values[index];
    m->values[index] = value_retain(copy_of(m, id));
}

/* Borrowed. One that is open on a slot of the run's frame is open on the copy of that slot. */
static Upvalue *copy_upvalue(Mirror *m, ReadingId parent, uint32_t index, const Upvalue *original) {
    size_t slot = ((uintptr_t)original->place - (uintptr_t)m->run->values) / sizeof(Value);
    if (slot < m->run->count)
        copy_run_value(m, slot);
    ReadingId id =
        add_reading(m, (Reading){.route = ROUTE_UPVALUE, .parent = parent, .index = index});
    bool is_new = !shares_place(m, id);
    ReadingId owner = is_new ? id : reading_at(m, id)->same_place;
    if (!image_at(m, owner)->upvalue)
        image_at(m, owner)->upvalue = upvalue_detached(image_at(m, owner)->place);
    Upvalue *copy = image_at(m, owner)->upvalue;
    if (is_new) {
        image_at(m, id)->place = copy->place;
        Value value = copy_of(m, id);
        container_will_hold(&copy->container, value);
        copy->closed = value_retain(value);
    }
    return copy;
}

static Value copy_closure(Mirror *m, ReadingId id, const Closure *closure) {
    reading_at(m, id)->identity = closure->function;
    reading_at(m, id)->held = retain(closure->view);
    Closure *copy = closure_new(closure->function, mirror_view(m, closure->view));
    begin_image(m, id, object_value(KIND_CLOSURE, copy));
    for (uint32_t i = 0; i < closure->function->capture_count; i++)
        copy->upvalues[i] = retain(copy_upvalue(m, id, i, closure->upvalues[i]));
    return object_value(KIND_CLOSURE, copy);
}

/* The copy counts as bound, so that a store to it does not enter it in its Scope. */
static Variable *copy_variable(ScopeMirror *base, Scope *scope, Str *name) {
    Mirror *m = (Mirror *)base;
    Mark mark = temporaries_mark();
    Variable *linked = scope_variable(scope, name), *in_force = variable_in_force(linked);
    ReadingId id =
        add_reading(m, (Reading){.route = ROUTE_VARIABLE, .linked = linked, .in_force = in_force});
    if (shares_place(m, id))
        return image_at(m, reading_at(m, id)->same_place)->variable;
    Variable *copy = image_at(m, id)->variable = memory_alloc(sizeof *copy);
    *copy =
        (Variable){.name = name, .scope = in_force ? in_force->scope : scope, .bound = in_force};
    image_at(m, id)->place = &copy->value;
    copy->value = value_retain(copy_of(m, id));
    temporaries_cut(mark);
    return copy;
}

ScopeView *mirror_view(Mirror *m, ScopeView *view) {
    uint32_t *known = word_map_place(&m->by_view, (uintptr_t)view);
    if (*known == NOT_IN_MAP) {
        growing_push(m->views, scope_view_new(view->module, view->scope, NULL));
        *known = (uint32_t)m->views.count - 1;
        m->views.items[*known]->mirror = &m->base;
    }
    return m->views.items[*known];
}

static bool shares_object(Mirror *m, ReadingId id, Value value) {
    uint32_t *earlier = word_map_place(&m->by_object, (uintptr_t)value.object);
    reading_at(m, id)->same_object = *earlier;
    *earlier = *earlier == NO_READING ? id : *earlier;
    return *earlier != id;
}

static Value copy_of(Mirror *m, ReadingId id) {
    check_stack();
    Value value = *m->places.items[id];
    Reading *reading = reading_at(m, id);
    reading->kind = value.kind;
    if (is_mutable(value.kind) && shares_object(m, id, value))
        return image_at(m, id)->first = value_retain(image_at(m, reading->same_object)->first);
    switch (value.kind) {
    case KIND_ABSENT:
    case KIND_UNIT:
        return begin_image(m, id, value);
    case KIND_BOOL:
    case KIND_I64:
        reading->word = value.i64;
        return begin_image(m, id, value);
    case KIND_STR:
        reading->held = retain(value.str);
        return begin_image(m, id, value);
    case KIND_NUMBER:
    case KIND_TENSOR:
        return copy_tensor(m, id, value);
    case KIND_GENERATOR:
        return copy_generator(m, id, value);
    case KIND_LIST:
        return copy_list(m, id, value.list);
    case KIND_RECORD:
    case KIND_DICT:
        return copy_table(m, id, value);
    case KIND_CASE:
        reading->held = retain(value.variant->name);
        return begin_image(m, id,
                           case_value(value.variant->name, copy_part(m, ROUTE_INNER, id, 0, NULL)));
    case KIND_CLOSURE:
        return copy_closure(m, id, value.closure);
    case KIND_BUILTIN:
        return copy_builtin(m, id, value);
    default:
        fail("it reaches %s", value_description(value));
    }
}

Value mirror_now(const Mirror *m, ReadingId id) {
    const Reading *reading = reading_at(m, id);
    if (reading->route == ROUTE_ITEM)
        return image_at(m, reading->parent)->first.list->items[reading->index];
    if (reading->route == ROUTE_ENTRY)
        return image_at(m, reading->parent)->first.table->entries[reading->index].value;
    return image_at(m, id)->place ? *image_at(m, id)->place : image_at(m, id)->first;
}

static void free_image(Image *image) {
    value_release(image->first);
    release_if_any(image->array);
    release_if_any(image->upvalue);
    if (image->variable)
        value_release(image->variable->value);
    memory_free(image->variable, sizeof(Variable));
}

static void destroy_mirror(Object *object) {
    Mirror *m = (Mirror *)object;
    *m->generator = m->saved_generator;
    wrapping_end(&m->readings->wrapping);
    release_if_any(m->generator_start);
    for (size_t i = 0; i < m->images.count; i++)
        free_image(&m->images.items[i]);
    for (size_t i = 0; i < m->views.count; i++)
        release(m->views.items[i]);
    growing_free(m->images);
    growing_free(m->places);
    growing_free(m->views);
    WordMap *maps[] = {&m->by_place, &m->by_object, &m->by_copy, &m->by_view};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        word_map_free(maps[i]);
    memory_free(m, sizeof *m);
}

Mirror *mirror_new(const HotRun *run, Readings *readings, Value *values) {
    static const Class mirror_class = {.destroy = destroy_mirror};
    Mirror *m = object_new(&mirror_class, sizeof *m);
    *m = (Mirror){.base = {.object = m->base.object, .variable = copy_variable},
                  .run = run,
                  .readings = readings,
                  .values = values,
                  .generator = &runtime()->random,
                  .saved_generator = runtime()->random};
    temporary(m);
    Mark mark = temporaries_mark();
    m->generator_start = retain(record_input(state_array(m->generator)));
    m->generator->recorded_start = m->generator_start;
    m->head = copy_of(m, add_reading(m, (Reading){.route = ROUTE_HEAD}));
    for (size_t i = 0; i < run->count; i++)
        if (!run->body || (i < 64 && (run->body->used >> i & 1)))
            copy_run_value(m, i);
    temporaries_cut(mark);
    return m;
}
