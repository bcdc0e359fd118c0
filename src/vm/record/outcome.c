#include "vm/record/outcome.h"

#include <string.h>

#include "base/error.h"
#include "base/frozen.h"
#include "transforms/record.h"
#include "value/case.h"
#include "value/generator.h"
#include "value/list.h"

typedef struct PartMember {
    Str *key; /* which a constant part keeps alive; or NULL */
    PartId part;
} PartMember;

/* Describing */

typedef struct {
    Object object;
    Outcome *outcome;
    const Mirror *mirror;
    WordMap parts_by_object;
} Describer;

static const PartId UNFINISHED = NOT_IN_MAP - 1;

static PartId add_part(Describer *d, OutcomePart part) {
    if (d->outcome->parts.count == (size_t)4 * MAX_READINGS)
        fail("it makes too many values");
    growing_push(d->outcome->parts, part);
    value_retain(part.value);
    return (PartId)d->outcome->parts.count - 1;
}

static PartId constant_part(Describer *d, Value value) {
    return add_part(d, (OutcomePart){.source = PART_CONSTANT, .value = value});
}

static uint32_t output_for(Describer *d, Array *x) {
    return wrapping_output(&d->mirror->readings->wrapping, x);
}

static PartId part_for(Describer *d, Value value);

static PartId container_part(Describer *d, Value value) {
    bool is_table = value.kind == KIND_RECORD || value.kind == KIND_DICT;
    size_t count = is_table ? value.table->count : value.kind == KIND_LIST ? value.list->count : 1;
    PartMember *members = arena_alloc(&d->outcome->arena, count * sizeof *members);
    const Entry *entry = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_table) {
            entry = table_next(value.table, entry);
            constant_part(d, str_value(members[i].key = entry->key));
        }
        members[i].part = part_for(d, is_table                  ? entry->value
                                      : value.kind == KIND_LIST ? value.list->items[i]
                                                                : value.variant->payload);
    }
    return add_part(
        d, (OutcomePart){.source = PART_CONTAINER,
                         .kind = value.kind,
                         .number = (uint32_t)count,
                         .value = value.kind == KIND_CASE ? str_value(value.variant->name) : ABSENT,
                         .origin = is_table ? value.table->origin : NULL,
                         .members = members});
}

static PartId object_part(Describer *d, Value value) {
    ReadingId reading = word_map_get(&d->mirror->by_copy, (uintptr_t)value.object);
    if (reading != NO_READING)
        return add_part(d, (OutcomePart){.source = PART_READING, .number = reading});
    switch (value.kind) {
    case KIND_STR:
        return constant_part(d, value);
    case KIND_TENSOR:
        return add_part(
            d, (OutcomePart){.source = PART_OUTPUT, .number = output_for(d, value.tensor->array)});
    case KIND_LIST:
    case KIND_RECORD:
    case KIND_DICT:
    case KIND_CASE:
        return container_part(d, value);
    default:
        fail("it makes %s, which outlives it", value_description(value));
    }
}

/* An object that is reached twice is one part, so that it is one object again. */
static PartId part_for(Describer *d, Value value) {
    check_stack();
    if (!is_object(value))
        return constant_part(d, value);
    uint32_t *known = word_map_place(&d->parts_by_object, (uintptr_t)value.object);
    if (*known == UNFINISHED)
        fail("it makes a value that contains itself");
    if (*known != NOT_IN_MAP)
        return *known;
    *known = UNFINISHED;
    PartId part = object_part(d, value);
    return *word_map_place(&d->parts_by_object, (uintptr_t)value.object) = part;
}

static void add_store(Describer *d, OutcomeStore store) {
    growing_push(d->outcome->stores, store);
}

static void describe_draws(Describer *d, ReadingId id, const Random *random) {
    uint64_t start = (uint64_t)array_get_i64(random->recorded_start->owner, 2);
    d->outcome->draws |= random->state.position != start;
    if (random->state.position != start)
        add_store(d, (OutcomeStore){.action = STORE_DRAWS,
                                    .reading = id,
                                    .number = random->state.position - start});
}

/* How many writes lead from one node to a later one, or SIZE_MAX if anything else does. */
static size_t writes_between(const Dataflow *flow, FlowId first, FlowId last) {
    size_t count = 0;
    for (; last != first; count++) {
        const FlowNode *node = flow_node(flow, last);
        if (!node->op || !node->op->update)
            return SIZE_MAX;
        last = flow_operands(flow, node)[WRITE_TARGET];
    }
    return count;
}

static void describe_writes(Describer *d, ReadingId id, FlowId first, FlowId last) {
    if (last == first)
        return;
    check_stack();
    Dataflow *flow = recorder()->flow;
    const FlowNode *node = flow_node(flow, last);
    const FlowId *in = flow_operands(flow, node);
    describe_writes(d, id, first, in[WRITE_TARGET]);
    OpCall write = flow_call(flow, node, (Array *[NAMED_OPERANDS]){0});
    write.in = NULL;
    write.attributes = memcpy(arena_alloc(&d->outcome->arena, write.attribute_bytes),
                              write.attributes, write.attribute_bytes);
    uint32_t value = dataflow_output(flow, in[WRITE_VALUE]);
    if (node->count == NAMED_OPERANDS)
        dataflow_output(flow, in[NAMED_OPERANDS - 1]);
    add_store(d, (OutcomeStore){
                     .action = STORE_ELEMENTS, .reading = id, .number = value, .write = write});
}

/* A few writes to a large tensor are made on the tensor itself, since the graph would copy it. */
static void describe_tensor(Describer *d, ReadingId id, Array *first, Array *now) {
    enum { ELEMENTS_FOR_A_WRITE = 64 };
    if (now == first)
        return;
    if (!array_is_traced(first) && !array_is_traced(now)) {
        FlowId from = record_node(first), to = record_node(now);
        if (writes_between(recorder()->flow, from, to) <= now->count / ELEMENTS_FOR_A_WRITE) {
            describe_writes(d, id, from, to);
            return;
        }
    } else if (now->count > recorder()->flow->nodes.count * ELEMENTS_FOR_A_WRITE) {
        fail("it writes to a large tensor, under a transform");
    }
    add_store(d,
              (OutcomeStore){.action = STORE_ARRAY, .reading = id, .number = output_for(d, now)});
}

/* The changes inside the object that a reading began with. Its members have readings of their own.
 */
static void describe_object(Describer *d, ReadingId id, const Reading *reading,
                            const Image *image) {
    Value object = image->first;
    if (reading->kind == KIND_TENSOR)
        describe_tensor(d, id, image->array, object.tensor->array);
    else if (reading->kind == KIND_GENERATOR)
        describe_draws(d, id, &object.generator->random);
    else if (reading->kind == KIND_RECORD && reading->held && !object.table->is_pristine)
        fail("it changes a module");
    else if (reading->word !=
             (int64_t)(object.kind == KIND_LIST ? object.list->count : object.table->count))
        fail("it adds to a list, a record or a dict that outlives it");
}

static bool is_identical(Value a, Value b) {
    return a.kind == b.kind && (a.kind == KIND_ABSENT || a.kind == KIND_UNIT || a.i64 == b.i64);
}

static void describe_stores(Describer *d, ReadingId id) {
    const Mirror *m = d->mirror;
    const Reading *reading = &m->readings->all.items[id];
    if (reading->same_place != NO_READING)
        return;
    if (is_mutable(reading->kind) && reading->same_object == NO_READING)
        describe_object(d, id, reading, &m->images.items[id]);
    bool ends_with_run =
        reading->route == ROUTE_VALUE && m->run->body && reading->index >= m->run->body->lasting;
    if (ends_with_run || is_identical(mirror_now(m, id), m->images.items[id].first))
        return;
    PartId part = part_for(d, mirror_now(m, id));
    add_store(d, (OutcomeStore){.action = STORE_VALUE, .reading = id, .number = part});
}

static void destroy_describer(Object *object) {
    word_map_free(&((Describer *)object)->parts_by_object);
    memory_free(object, sizeof(Describer));
}

void outcome_describe(Outcome *outcome, const Mirror *mirror, Value result, Value returned) {
    static const Class describer_class = {.destroy = destroy_describer};
    Describer *d = object_new(&describer_class, sizeof *d);
    *d = (Describer){.object = d->object, .outcome = outcome, .mirror = mirror};
    temporary(d);
    outcome->result = part_for(d, result);
    outcome->returned = part_for(d, returned);
    describe_draws(d, NO_READING, mirror->generator);
    for (ReadingId id = 0; id < mirror->images.count; id++)
        describe_stores(d, id);
}

/* Making it again */

static Value make_container(const OutcomePart *part, const Value *made) {
    if (part->kind == KIND_CASE)
        return case_value(part->value.str, made[part->members->part]);
    if (part->kind == KIND_LIST) {
        List *list = list_new(part->number);
        for (uint32_t i = 0; i < part->number; i++)
            list->items[list->count++] = value_retain(made[part->members[i].part]);
        return list_value(list);
    }
    Table *table = table_new(part->number);
    table->origin = part->origin;
    for (const PartMember *member = part->members; member < part->members + part->number; member++)
        table_fill(table, member->key, value_retain(made[member->part]));
    return object_value(part->kind, table);
}

const Value *outcome_make(const Outcome *outcome, Value *const *places, Array *const *outputs) {
    Value *made = scratch(outcome->parts.count, sizeof *made);
    for (size_t id = 0; id < outcome->parts.count; id++) {
        const OutcomePart *part = &outcome->parts.items[id];
        if (part->source == PART_CONSTANT)
            made[id] = part->value;
        else if (part->source == PART_READING)
            made[id] = value_temporary(value_retain(*places[part->number]));
        else if (part->source == PART_OUTPUT)
            made[id] = array_value(outputs[part->number]);
        else
            made[id] = make_container(part, made);
    }
    return made;
}

static void store_value(const Reading *reading, Value *place, Value parent, Value value) {
    if (reading->route == ROUTE_VARIABLE) {
        variable_bind(reading->in_force, value);
    } else if (reading->route == ROUTE_ITEM) {
        list_set(parent.list, reading->index, value);
    } else {
        if (reading->route == ROUTE_ENTRY)
            table_will_hold(parent.table, value);
        if (reading->route == ROUTE_UPVALUE)
            container_will_hold(&parent.closure->upvalues[reading->index]->container, value);
        value_replace(place, value_retain(value));
    }
}

static void store_in_tensor(const OutcomeStore *store, Tensor *tensor, Array *const *outputs) {
    if (store->action == STORE_ARRAY) {
        retain(outputs[store->number]);
        release(tensor->array);
        tensor->array = outputs[store->number];
        return;
    }
    OpCall write = store->write;
    Array *ids = outputs[store->number + (write.count == NAMED_OPERANDS)];
    write.in =
        (Array *[]){[WRITE_VALUE] = outputs[store->number], [WRITE_TARGET] = tensor->array, ids};
    op_write(&tensor->array, &write);
}

/* The object that a store changes. */
static Value subject_of(const OutcomeStore *store, const Readings *readings, Value *const *places) {
    if (store->action != STORE_VALUE)
        return store->reading == NO_READING ? ABSENT : *places[store->reading];
    const Reading *reading = &readings->all.items[store->reading];
    return reading->route >= ROUTE_UPVALUE ? *places[reading->parent] : ABSENT;
}

/* The object whose write barrier a store must pass, or NULL. */
static const void *target_of(const OutcomeStore *store, const Readings *readings,
                             Value *const *places) {
    Value subject = subject_of(store, readings, places);
    const Reading *reading =
        store->action == STORE_VALUE ? &readings->all.items[store->reading] : NULL;
    if (reading && reading->route == ROUTE_VARIABLE)
        return reading->in_force;
    if (reading && reading->route == ROUTE_UPVALUE)
        return subject.closure->upvalues[reading->index];
    return is_object(subject) ? subject.object : NULL;
}

bool outcome_is_allowed(const Outcome *outcome, const Readings *readings, Value *const *places) {
    for (size_t i = 0; i < outcome->stores.count; i++) {
        const void *target = target_of(&outcome->stores.items[i], readings, places);
        if (target && is_frozen(target))
            return false;
    }
    return true;
}

/* One store may replace the way to the subject of another, so the subjects are all found first. */
void outcome_commit(const Outcome *outcome, const Readings *readings, Value *const *places,
                    const Value *parts, Array *const *outputs) {
    size_t count = outcome->stores.count;
    Value *subjects = count ? scratch(count, sizeof *subjects) : NULL;
    for (size_t i = 0; i < count; i++)
        subjects[i] =
            value_temporary(value_retain(subject_of(&outcome->stores.items[i], readings, places)));
    for (size_t i = 0; i < count; i++) {
        const OutcomeStore *store = &outcome->stores.items[i];
        if (store->action == STORE_VALUE)
            store_value(&readings->all.items[store->reading], places[store->reading], subjects[i],
                        parts[store->number]);
        else if (store->action != STORE_DRAWS)
            store_in_tensor(store, subjects[i].tensor, outputs);
        else
            (is_absent(subjects[i]) ? &runtime()->random : &subjects[i].generator->random)
                ->state.position += store->number;
    }
}

void outcome_free(Outcome *outcome) {
    for (size_t i = 0; i < outcome->parts.count; i++)
        value_release(outcome->parts.items[i].value);
    growing_free(outcome->parts);
    growing_free(outcome->stores);
    arena_free(&outcome->arena);
}
