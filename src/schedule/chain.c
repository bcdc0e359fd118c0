/* A loop takes each element through all its maps before the next, and stores at the end. That is
 * the same as running them in turn if what one map writes is, to every other, either the very same
 * elements or apart from all that it touches. */
#include "schedule/chain.h"

enum {
    MOST_LOOPS = 64, /* different ones in a schedule, which bounds the pause to compile them */
    MOST_OPERANDS = 16,
    MOST_MAPS = 32,
    NO_VALUE = -1,
};

static_assert((int)MOST_OPERANDS <= MOST_LOOP_OPERANDS, "a chain's operands fit a loop");
static_assert(MOST_MAPS + 2 * MOST_OPERANDS <= MOST_LOOP_STEPS, "so do its maps, loads and stores");

typedef struct MapChain {
    const VectorLoop *loop;
    size_t count;
    ByteAddress operands[];
} MapChain;

static void act_chain(const Action *action, RunSlot *slots) {
    const MapChain *chain = action->chain;
    LoopOperand operands[MOST_OPERANDS];
    for (size_t i = 0; i < chain->count; i++)
        operands[i] = (LoopOperand){.data = bytes_at(slots, chain->operands[i])};
    vector_loop_run(chain->loop, operands, 1, action->columns);
}

/* Building a body */

typedef struct {
    Footprint footprint;
    int value; /* the step that has its elements, or NO_VALUE */
} ChainOperand;

typedef struct {
    LoopBody body;
    ChainOperand operands[MOST_OPERANDS];
    size_t columns, maps;
    size_t instructions[MOST_MAPS]; /* of the maps, in the scalar program */
} ChainBuilder;

static bool is_cheap_run(const Action *action) {
    return action && action->run == act_map && action->rows == 1 &&
           loop_can_map(action->map.kind, action->map.real);
}

/* Of an operand, or past the last of them, of the result. A map's one block is all of it. */
static Footprint footprint_in(const Action *map, int i) {
    bool is_result = i == map_arity(map->map.kind), is_whole = is_result || !map->map.repeats[i];
    return (Footprint){.first = is_result ? map->out : map->in[i],
                       .bytes = (is_whole ? map->columns : 1) * dtype_size(map->map.real),
                       .is_written = is_result,
                       .is_by_block = is_whole};
}

static bool can_join(const ChainBuilder *builder, const Action *map) {
    if (!is_cheap_run(map) || map->columns != builder->columns ||
        map->map.real != builder->body.real || builder->maps == MOST_MAPS ||
        builder->body.operands + TRACKS + 1 > MOST_OPERANDS)
        return false;
    for (int i = 0; i <= map_arity(map->map.kind); i++)
        for (size_t earlier = 0; earlier < builder->body.operands; earlier++)
            if (footprints_conflict(builder->operands[earlier].footprint, footprint_in(map, i)))
                return false;
    return true;
}

static bool is_same_memory(Footprint a, Footprint b) {
    return a.first.slot == b.first.slot && a.first.offset == b.first.offset &&
           a.is_by_block == b.is_by_block;
}

static uint8_t operand_number(ChainBuilder *builder, Footprint footprint) {
    size_t number = 0, *count = &builder->body.operands;
    while (number < *count && !is_same_memory(builder->operands[number].footprint, footprint))
        number++;
    if (number == *count)
        builder->operands[(*count)++] = (ChainOperand){.footprint = footprint, .value = NO_VALUE};
    builder->operands[number].footprint.is_written |= footprint.is_written;
    return (uint8_t)number;
}

static uint8_t value_of(ChainBuilder *builder, Footprint footprint) {
    uint8_t number = operand_number(builder, footprint);
    ChainOperand *operand = &builder->operands[number];
    if (operand->value == NO_VALUE)
        operand->value =
            loop_body_add(&builder->body,
                          (LoopStep){.action = footprint.is_by_block ? LOOP_LOAD : LOOP_LOAD_SCALAR,
                                     .dtype = builder->body.real,
                                     .operand = number});
    return (uint8_t)operand->value;
}

static void join(ChainBuilder *builder, const Action *map, size_t instruction) {
    LoopStep step = {.action = LOOP_MAP, .kind = map->map.kind};
    int arity = map_arity(map->map.kind);
    for (int i = 0; i < arity; i++)
        step.in[i] = value_of(builder, footprint_in(map, i));
    uint8_t result = operand_number(builder, footprint_in(map, arity));
    builder->operands[result].value = loop_body_add(&builder->body, step);
    builder->instructions[builder->maps++] = instruction;
}

static void add_stores(ChainBuilder *builder) {
    for (size_t i = 0; i < builder->body.operands; i++)
        if (builder->operands[i].footprint.is_written)
            loop_body_add(&builder->body, (LoopStep){.action = LOOP_STORE,
                                                     .dtype = builder->body.real,
                                                     .operand = (uint8_t)i,
                                                     .in = {(uint8_t)builder->operands[i].value}});
}

/* Replacing the actions */

/* NULL for any other instruction, and past the last. */
static Action *action_at(const Schedule *schedule, size_t id) {
    const ScalarInstruction *code = schedule->program.code.items;
    bool is_action = id < schedule->program.code.count && code[id].op == SCALAR_ACTION;
    return is_action ? &schedule->actions.items[code[id].in[0]] : NULL;
}

/* No later map reads what is dropped, so a chain may go on past that. */
static size_t next_after_drops(const Schedule *schedule, size_t id) {
    do
        id++;
    while (action_at(schedule, id) && action_at(schedule, id)->run == act_drop);
    return id;
}

static void hold_loop(Schedule *schedule, const VectorLoop *loop) {
    for (size_t i = 0; i < schedule->loops.count; i++)
        if (schedule->loops.items[i] == loop)
            return;
    growing_push(schedule->loops, (VectorLoop *)loop);
    retain((VectorLoop *)loop);
}

/* The first map's action runs the loop, and the others' calls go. */
static void replace_maps(Schedule *schedule, const ChainBuilder *builder, const VectorLoop *loop) {
    hold_loop(schedule, loop);
    size_t count = builder->body.operands;
    MapChain *chain = arena_alloc(&schedule->arena, sizeof *chain + count * sizeof(ByteAddress));
    chain->loop = loop;
    chain->count = count;
    for (size_t i = 0; i < count; i++)
        chain->operands[i] = builder->operands[i].footprint.first;
    Action *action = action_at(schedule, builder->instructions[0]);
    action->run = act_chain;
    action->chain = chain;
    for (size_t i = 1; i < builder->maps; i++)
        scalar_erase(&schedule->program, (ScalarId)builder->instructions[i]);
}

/* Returns the instruction to go on from, which is past the last if no loop can be made. */
static size_t chain_from(Schedule *schedule, size_t first) {
    const Action *start = action_at(schedule, first);
    if (!is_cheap_run(start))
        return first + 1;
    ChainBuilder builder = {.body.real = start->map.real, .columns = start->columns};
    size_t id = first;
    for (; can_join(&builder, action_at(schedule, id)); id = next_after_drops(schedule, id))
        join(&builder, action_at(schedule, id), id);
    if (builder.maps == 1)
        return id;
    add_stores(&builder);
    Mark mark = temporaries_mark();
    const VectorLoop *loop = vector_loop_for(&builder.body, SIZE_MAX);
    if (loop)
        replace_maps(schedule, &builder, loop);
    temporaries_cut(mark);
    return loop ? id : schedule->program.code.count;
}

void chain_maps(Schedule *schedule) {
    size_t id = 0;
    while (id < schedule->program.code.count && schedule->loops.count < MOST_LOOPS)
        id = chain_from(schedule, id);
    scalar_program_finish(&schedule->program);
}
