/* The homes of nodes, the moves between them, and the plan of the workspace. */
#include <string.h>

#include "base/error.h"
#include "schedule/lowering.h"

enum { MAX_WORKSPACE_BYTES = 256 << 20 };

void add_action(Lowering *l, Action action) {
    Schedule *schedule = l->schedule;
    if (action.run == act_drop && l->open.code_count == schedule->program.code.count)
        l->open.code_count++; /* no later map reads what is dropped, so one may move before this */
    growing_push(schedule->actions, action);
    scalar_action(&schedule->program, (uint32_t)schedule->actions.count - 1);
}

void *lasting_copy(Lowering *l, const void *data, size_t bytes) {
    return bytes ? memcpy(arena_alloc(&l->schedule->arena, bytes), data, bytes) : NULL;
}

/* Storage */

static Storage *storage(const Lowering *l, StorageId id) {
    return &l->storages.items[id];
}

static StorageId add_storage(Lowering *l, Storage added) {
    added.holders = 1;
    growing_push(l->storages, added);
    return (StorageId)l->storages.count - 1;
}

static StorageId hold(Lowering *l, StorageId id) {
    storage(l, id)->holders++;
    return id;
}

/* The part that was freed last is taken first, since it is the likeliest to be in the cache. */
StorageId take_workspace(Lowering *l, size_t bytes) {
    bytes = round_up(max_size(bytes, 1), CACHE_LINE);
    uint32_t *first_free = word_map_place(&l->free_by_bytes, bytes);
    if (*first_free != NOT_IN_MAP) {
        StorageId id = *first_free;
        *first_free = storage(l, id)->next_free;
        return hold(l, id);
    }
    ByteAddress address = {.slot = WORKSPACE_SLOT,
                           .offset = (uint32_t)l->schedule->workspace_bytes};
    l->schedule->workspace_bytes += bytes;
    if (l->schedule->workspace_bytes > MAX_WORKSPACE_BYTES)
        fail("it needs too much memory");
    return add_storage(l, (Storage){.address = address, .bytes = (uint32_t)bytes});
}

void release_storage(Lowering *l, StorageId id) {
    if (!id || --storage(l, id)->holders > 0)
        return;
    Storage *freed = storage(l, id);
    if (freed->address.slot == WORKSPACE_SLOT) {
        uint32_t *first_free = word_map_place(&l->free_by_bytes, freed->bytes);
        freed->next_free = *first_free;
        *first_free = id;
    } else if (freed->address.slot >= l->schedule->first_transient) {
        add_action(l, (Action){.run = act_drop, .out = freed->address});
    }
}

/* First homes */

uint32_t give_slot(Lowering *l, FlowId id) {
    uint32_t slot = (uint32_t)l->schedule->slots.count;
    growing_push(l->schedule->slots, (RunSlot){0});
    l->homes[id].array = add_storage(l, (Storage){.address.slot = slot});
    return slot;
}

ByteAddress give_memory(Lowering *l, FlowId id) {
    l->homes[id].memory = take_workspace(l, array_bytes(form_of_node(l, id)));
    return storage_address(l, l->homes[id].memory);
}

void set_scalars(Lowering *l, FlowId id, const ScalarId *scalars) {
    l->homes[id].first_scalar = (uint32_t)l->scalars.count + 1;
    for (size_t i = 0; i < form_of_node(l, id)->count; i++)
        growing_push(l->scalars, scalars[i]);
}

void share_memory(Lowering *l, FlowId id, FlowId other, size_t offset) {
    address_of_node(l, other);
    l->homes[id].memory = hold(l, l->homes[other].memory);
    l->homes[id].offset = l->homes[other].offset + (uint32_t)offset;
}

bool may_overwrite(const Lowering *l, FlowId other) {
    const Storage *memory = storage(l, l->homes[other].memory);
    return flow_node(l->flow, other)->uses == 1 && memory->holders == 1 &&
           memory->address.slot == WORKSPACE_SLOT;
}

ByteAddress give_memory_from(Lowering *l, FlowId id, FlowId other) {
    ByteAddress from = address_of_node(l, other);
    if (may_overwrite(l, other)) {
        share_memory(l, id, other, 0);
        return from;
    }
    ByteAddress to = give_memory(l, id);
    uint32_t bytes = (uint32_t)array_bytes(form_of_node(l, id));
    add_action(l, (Action){.run = act_copy, .out = to, .in = {from}, .columns = bytes});
    return to;
}

/* Other homes */

static NodeHomes *homes_of(Lowering *l, FlowId id) {
    if (l->homes[id].is_deferred) {
        l->homes[id].is_deferred = false;
        lower_call(l, id);
    }
    return &l->homes[id];
}

static void add_conversion(Lowering *l, ByteAddress out, DType to, ByteAddress in, const Array *x) {
    add_action(l, (Action){.run = act_convert,
                           .out = out,
                           .in = {in},
                           .columns = (uint32_t)x->count,
                           .convert = {.from = x->dtype, .to = to}});
}

StorageId converted_copy(Lowering *l, FlowId id, DType dtype) {
    const Array *x = form_of_node(l, id);
    if (l->homes[id].reals && l->homes[id].real == dtype)
        return hold(l, l->homes[id].reals);
    ByteAddress from = address_of_node(l, id);
    StorageId copy = take_workspace(l, x->count * dtype_size(dtype));
    add_conversion(l, storage_address(l, copy), dtype, from, x);
    return copy;
}

static ByteAddress element_at(ByteAddress first, size_t index) {
    first.offset += (uint32_t)(index * sizeof(double));
    return first;
}

static void store_scalars(Lowering *l, FlowId id) {
    const Array *x = form_of_node(l, id);
    ByteAddress to = give_memory(l, id);
    StorageId wide = x->dtype == F64 ? 0 : take_workspace(l, x->count * sizeof(double));
    ByteAddress first = wide ? storage_address(l, wide) : to;
    for (size_t i = 0; i < x->count; i++)
        scalar_store(&l->schedule->program, element_at(first, i), scalar_of(l, id, i));
    if (wide)
        add_conversion(l, to, x->dtype, first, &(Array){.count = x->count, .dtype = F64});
    release_storage(l, wide);
}

ByteAddress address_of_node(Lowering *l, FlowId id) {
    NodeHomes *homes = homes_of(l, id);
    if (!homes->memory && homes->reals)
        add_conversion(l, give_memory(l, id), BOOL, storage_address(l, homes->reals),
                       &(Array){.count = form_of_node(l, id)->count, .dtype = homes->real});
    if (!homes->memory && !homes->array)
        store_scalars(l, id);
    if (!homes->memory) {
        homes->memory = hold(l, homes->array);
        if (!storage(l, homes->array)->is_read)
            add_action(l, (Action){.run = act_read, .out = storage_address(l, homes->array)});
        storage(l, homes->array)->is_read = true;
    }
    ByteAddress address = storage_address(l, homes->memory);
    address.offset += homes->offset;
    return address;
}

static void load_scalars(Lowering *l, FlowId id) {
    const Array *x = form_of_node(l, id);
    StorageId wide = x->dtype == F64 ? 0 : converted_copy(l, id, F64);
    ByteAddress first = wide ? storage_address(l, wide) : address_of_node(l, id);
    ScalarId scalars[TINY_ELEMENTS];
    for (size_t i = 0; i < x->count; i++)
        scalars[i] = scalar_load(&l->schedule->program, element_at(first, i));
    set_scalars(l, id, scalars);
    release_storage(l, wide);
}

ScalarId scalar_of(Lowering *l, FlowId id, size_t index) {
    const FlowNode *node = flow_node(l->flow, id);
    if (node->kind == FLOW_CONSTANT)
        return scalar_constant(&l->schedule->program, array_get(node->array, index));
    const NodeHomes *homes = homes_of(l, id);
    if (node->array->count > TINY_ELEMENTS)
        return scalar_load(&l->schedule->program, element_at(address_of_node(l, id), index));
    if (!homes->first_scalar)
        load_scalars(l, id);
    return l->scalars.items[homes->first_scalar - 1 + index];
}

uint32_t slot_of(Lowering *l, FlowId id) {
    const NodeHomes *homes = homes_of(l, id);
    if (!homes->array) {
        Form form = array_form(form_of_node(l, id));
        form.shape.dim = lasting_copy(l, form.shape.dim, (size_t)form.shape.rank * sizeof(Dim));
        ByteAddress from = address_of_node(l, id);
        add_action(
            l, (Action){.run = act_box, .out.slot = give_slot(l, id), .in = {from}, .form = form});
    }
    return storage_address(l, homes->array).slot;
}

void leave_if_unused(Lowering *l, FlowId id) {
    const FlowNode *node = flow_node(l->flow, id);
    if (node->uses > 0)
        return;
    NodeHomes homes = l->homes[id];
    l->homes[id] = (NodeHomes){0};
    if (homes.is_deferred)
        use_up(l, flow_operands(l->flow, node)[0]);
    release_storage(l, homes.memory);
    release_storage(l, homes.array);
    release_storage(l, homes.transposed);
    release_storage(l, homes.reals);
}

void use_up(Lowering *l, FlowId id) {
    flow_node(l->flow, id)->uses--;
    leave_if_unused(l, id);
}

/* The start */

static void destroy_lowering(Object *object) {
    Lowering *l = (Lowering *)object;
    growing_free(l->scalars);
    growing_free(l->storages);
    word_map_free(&l->free_by_bytes);
    memory_free(l, sizeof *l);
}

static void place_constant(Lowering *l, FlowId id) {
    Array *x = array_fetch(flow_node(l->flow, id)->array);
    uint32_t slot = give_slot(l, id);
    l->schedule->slots.items[slot] = (RunSlot){.array = retain(x), .elements = x->stored};
    storage(l, l->homes[id].array)->is_read = true;
}

Lowering *lowering_new(Dataflow *flow, Schedule *schedule) {
    static const Class lowering_class = {.destroy = destroy_lowering};
    size_t count = flow->nodes.count;
    NodeHomes *homes = memset(scratch(count, sizeof *homes), 0, count * sizeof *homes);
    Lowering *l = object_new(&lowering_class, sizeof *l);
    *l = (Lowering){.object = l->object, .flow = flow, .schedule = schedule, .homes = homes};
    temporary(l);
    growing_push(l->storages, (Storage){0});
    growing_push(schedule->slots, (RunSlot){0});
    for (FlowId id = 0; id < count; id++)
        if (flow_node(flow, id)->kind == FLOW_CONSTANT && flow_node(flow, id)->is_live)
            place_constant(l, id);
    schedule->first_transient = schedule->slots.count;
    for (size_t i = 0; i < flow->inputs.count; i++) {
        FlowId id = flow->inputs.items[i];
        uint32_t slot = flow_node(flow, id)->is_live ? give_slot(l, id) : UNUSED_INPUT;
        growing_push(schedule->inputs, slot);
    }
    return l;
}
