#include "transforms/checkpoint.h"

#include "ops/lazy/pending.h"
#include "ops/rule.h"

typedef struct {
    GraphNode *node; /* owned; NULL for one that keeps its arrays as usual */

    /* While the region is restored */
    size_t last_use; /* the last step that needs the node's result; 0 if none does */
    Array *value;    /* that result, owned */
} RegionStep;

/* Step i is for the node of age first + i. */
struct GraphRegion {
    Object object;
    GraphRegion *earlier; /* owned */
    uint64_t first;
    RegionStep *steps;
    size_t count, capacity;
};

static void destroy_region(Object *object) {
    GraphRegion *region = (GraphRegion *)object;
    for (size_t i = 0; i < region->count; i++) {
        release_if_any(region->steps[i].node);
        release_if_any(region->steps[i].value);
    }
    release_if_any(region->earlier);
    memory_free(region->steps, region->capacity * sizeof(RegionStep));
    memory_free(region, sizeof *region);
}

/* The step that makes the node's operand, or NULL if the node keeps that operand. */
static RegionStep *source_of(const GraphRegion *region, GraphNode *node, size_t operand) {
    const GraphNode *parent = node_parents(node)[operand];
    if (!parent || parent->age < region->first)
        return NULL;
    RegionStep *step = &region->steps[parent->age - region->first];
    return step->node ? step : NULL;
}

static void replace_array(Array **slot, Array *owned) {
    release(*slot);
    *slot = owned;
}

/* Recording */

/* It lies above its level among the temporaries, and so ends first. */
typedef struct {
    Object object;
    ReverseLevel *level;
} OpenCheckpoint;

static void end_checkpoint(Object *object) {
    ((OpenCheckpoint *)object)->level->is_in_checkpoint = false;
    memory_free(object, sizeof(OpenCheckpoint));
}

void checkpoint_begin(void) {
    static const Class region_class = {.destroy = destroy_region};
    static const Class checkpoint_class = {.destroy = end_checkpoint};
    ReverseLevel *level = runtime()->transforms.outermost_reverse;
    if (!level || level->is_in_checkpoint)
        return;
    GraphRegion *region = object_new(&region_class, sizeof *region);
    *region = (GraphRegion){
        .object = region->object, .earlier = level->regions, .first = level->node_count};
    level->regions = region;

    OpenCheckpoint *open = object_new(&checkpoint_class, sizeof *open);
    open->level = level;
    temporary(open);
    level->is_in_checkpoint = true;
}

void checkpoint_add(ReverseLevel *level, GraphNode *node, const OpCall *call) {
    GraphRegion *region = level->regions;
    size_t index = node->age - region->first;
    region->steps = memory_reserve(region->steps, &region->capacity, index + 1, sizeof(RegionStep));
    while (region->count <= index)
        region->steps[region->count++] = (RegionStep){0};

    for (size_t i = 0; i < node->count; i++) {
        replace_array(&node->in[i], node_keep(level, call->in[i], !source_of(region, node, i)));
        if (node->in[i]->dtype == BOOL && !array_is_hollow(node->in[i]))
            array_compute(node->in[i]); /* a lazy mask would keep all that it compares */
    }
    replace_array(&node->out, node_keep(level, call->out, false));
    region->steps[index].node = retain(node);
}

/* Restoring */

static bool is_read(unsigned reads, size_t operand) {
    return operand < NAMED_OPERANDS && (reads >> operand & 1);
}

static bool is_needed(const RegionStep *step) {
    return step->last_use > 0 || (node_reads(step->node) & OUT);
}

/* Liveness analysis, from the last step back. A node that only the region holds is dead. */
static void find_last_uses(GraphRegion *region) {
    for (size_t i = region->count; i-- > 0;) {
        RegionStep *step = &region->steps[i];
        if (step->node && is_unshared(step->node)) {
            release(step->node);
            step->node = NULL;
        }
        for (size_t k = 0; step->node && k < step->node->count; k++) {
            RegionStep *source = source_of(region, step->node, k);
            if (source && (is_needed(step) || is_read(node_reads(step->node), k)))
                source->last_use = max_size(source->last_use, i);
        }
    }
}

static void give_back(Array **slot, Array *value) {
    array_expect_read(value, DEMAND_CERTAIN);
    replace_array(slot, retain(value));
}

/* Gives the node the operands that its rule reads, and puts all that there are in `in`. */
static void restore_operands(const GraphRegion *region, GraphNode *node, Array **in) {
    for (size_t k = 0; k < node->count; k++) {
        const RegionStep *source = source_of(region, node, k);
        in[k] = source ? source->value : node->in[k];
        if (source && is_read(node_reads(node), k))
            give_back(&node->in[k], source->value);
    }
}

static void drop_value(RegionStep *step) {
    release_if_any(step->value);
    step->value = NULL;
}

/* A write takes over its target at the last use, and so happens in place again. */
static void redo_write(const GraphRegion *region, size_t index, const OpCall *call) {
    RegionStep *step = &region->steps[index];
    RegionStep *target = source_of(region, step->node, WRITE_TARGET);
    assert(call->count > WRITE_TARGET);
    step->value = retain(call->in[WRITE_TARGET]);
    if (target && target->last_use == index)
        drop_value(target);
    op_write(&step->value, call);
}

static void restore_step(const GraphRegion *region, size_t index) {
    RegionStep *step = &region->steps[index];
    GraphNode *node = step->node;
    OpCall call = node_call(node);
    Array *few[NAMED_OPERANDS], **in = operand_room(&call, few);
    restore_operands(region, node, in);
    call.in = in;
    if (is_needed(step) && call.op->update)
        redo_write(region, index, &call);
    else if (is_needed(step))
        step->value = retain(op_apply(&call));

    if (node_reads(node) & OUT)
        give_back(&node->out, step->value);
    if (step->last_use == 0)
        drop_value(step);
    for (size_t k = 0; k < node->count; k++) {
        RegionStep *source = source_of(region, node, k);
        if (source && source->last_use == index)
            drop_value(source);
    }
}

static void restore(GraphRegion *region) {
    find_last_uses(region);
    for (size_t i = 0; i < region->count; i++) {
        Mark mark = temporaries_mark();
        if (region->steps[i].node)
            restore_step(region, i);
        temporaries_cut(mark);
    }
}

GraphRegion **checkpoint_reach(GraphRegion **link, const GraphNode *node) {
    while (*link && (*link)->first > node->age)
        link = &(*link)->earlier;
    GraphRegion *region = *link;
    if (region && node->age - region->first < region->count) {
        restore(region);
        *link = region->earlier;
        region->earlier = NULL;
        release(region);
    }
    return link;
}
