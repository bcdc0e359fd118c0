/* Allocates registers and writes the loops:
 *
 *     what never changes
 *     for each row
 *         what is the same along the row
 *         for a few vectors at a time: as many copies of the body, interleaved to hide latency
 *         for one vector at a time, or for SUM_LANES columns if there is a sum: the body
 *         for the tail of the row: the body again, under a mask or on one element
 *
 * A value has one home for its whole life. Homes are numbered: first the partial sums, then the
 * body's values by a linear scan, once for each copy, and last the loop invariants. Those beyond
 * the registers are spill slots, so invariants are the first to be spilled. */
#include "jit/vector_code.h"

enum { DEAD = -1, MOST_COPIES = 4 };

typedef struct {
    VectorAssembler as;
    const VectorCode *code;
    int *last_use, *home;   /* of each node */
    const VectorNode *sum;  /* or NULL */
    int partial_sums;       /* vectors of them */
    int copies, body_homes; /* which each copy has */
    int homes, registers;   /* the registers after these are scratch, for spilled values */
} Emitter;

static bool has_effect(const VectorNode *node) {
    return node->kind == NODE_STORE || node->kind == NODE_SUM;
}

static void find_last_uses(Emitter *e) {
    for (int index = 0; index < e->code->count; index++)
        e->last_use[index] = has_effect(&e->code->node[index]) ? index : DEAD;
    for (int index = e->code->count; index-- > 0;) {
        const VectorNode *node = &e->code->node[index];
        if (node->kind == NODE_SUM)
            e->sum = node;
        for (int i = 0; i < node->count && e->last_use[index] != DEAD; i++)
            if (e->last_use[node->in[i]] == DEAD)
                e->last_use[node->in[i]] = index;
    }
}

static bool needs_home(const Emitter *e, int index) {
    return e->last_use[index] > index;
}

static bool is_invariant(const Emitter *e, int index) {
    return needs_home(e, index) && e->code->node[index].frequency != EACH_COLUMN;
}

static void scan_body(Emitter *e) {
    int *busy_until = scratch((size_t)e->code->count, sizeof(int));
    for (int index = 0; index < e->code->count; index++) {
        if (!needs_home(e, index) || is_invariant(e, index))
            continue;
        int home = 0;
        while (home < e->body_homes && busy_until[home] > index)
            home++;
        e->body_homes += home == e->body_homes;
        busy_until[home] = e->last_use[index];
        e->home[index] = e->partial_sums + home;
    }
}

/* There are as many copies as cause no spill. */
static void allocate_homes(Emitter *e) {
    int available = e->as.target->registers, invariants = 0;
    e->partial_sums = e->sum ? SUM_LANES / (int)e->as.lanes : 0;
    scan_body(e);
    for (int index = 0; index < e->code->count; index++)
        invariants += is_invariant(e, index);
    e->copies = MOST_COPIES;
    while (e->copies > 1 && e->partial_sums + e->copies * e->body_homes + invariants > available)
        e->copies /= 2;
    e->homes = e->partial_sums + e->copies * e->body_homes;
    for (int index = 0; index < e->code->count; index++)
        if (is_invariant(e, index))
            e->home[index] = e->homes++;
    e->registers = e->homes <= available ? e->homes : available - MOST_VECTOR_OPERANDS;
}

/* Which copy of the body is being written. */
typedef struct {
    int vector; /* of those in one turn of the loop */
    bool is_tail;
} Turn;

static int home_of(const Emitter *e, int index, Turn turn) {
    return e->home[index] + (is_invariant(e, index) ? 0 : turn.vector % e->copies * e->body_homes);
}

static VectorAddress spill_slot(const Emitter *e, int home) {
    return (VectorAddress){.base = IN_SPILLS,
                           .size = dtype_size(e->as.real),
                           .offset = (size_t)(home - e->registers) * e->as.target->bytes};
}

/* The register that holds operand i of a node, once any spill is reloaded. */
static int fetch(const Emitter *e, const VectorNode *node, int i, Turn turn) {
    int home = home_of(e, node->in[i], turn);
    if (home < e->registers)
        return home;
    e->as.target->load(&e->as, e->registers + i, spill_slot(e, home));
    return e->registers + i;
}

static VectorAddress address_of(const Emitter *e, const VectorNode *node, Turn turn) {
    return (VectorAddress){.base = AT_COLUMN,
                           .operand = node->operand,
                           .size = node->size,
                           .offset = (size_t)turn.vector * e->as.lanes * node->size,
                           .is_tail = turn.is_tail};
}

/* In the tail the partial sums are back in memory, and their first register is free. */
static void emit_sum(const Emitter *e, const VectorNode *node, int value, Turn turn) {
    const VectorTarget *target = e->as.target;
    VectorAddress lane = address_of(e, node, turn);
    lane.base = AT_LANE;
    int total = turn.vector % e->partial_sums;
    if (turn.is_tail)
        target->load(&e->as, total, lane);
    target->compute(&e->as, VECTOR_ADD, total, (int[]){total, value});
    if (turn.is_tail)
        target->store(&e->as, total, lane);
}

static void emit_value(const Emitter *e, int index, const int *in, Turn turn) {
    const VectorTarget *target = e->as.target;
    const VectorNode *node = &e->code->node[index];
    int home = home_of(e, index, turn), out = home < e->registers ? home : e->registers;
    if (node->kind == NODE_CONSTANT)
        target->constant(&e->as, out, node->bits);
    else if (node->kind == NODE_BROADCAST)
        target->broadcast(&e->as, out, node->operand);
    else if (node->kind == NODE_LOAD)
        target->load(&e->as, out, address_of(e, node, turn));
    else
        target->compute(&e->as, node->op, out, in);
    if (home >= e->registers)
        target->store(&e->as, out, spill_slot(e, home));
}

static void emit_node(const Emitter *e, int index, Turn turn) {
    const VectorNode *node = &e->code->node[index];
    int in[MOST_VECTOR_OPERANDS] = {0};
    for (int i = 0; i < node->count; i++)
        in[i] = fetch(e, node, i, turn);
    if (node->kind == NODE_STORE)
        e->as.target->store(&e->as, in[0], address_of(e, node, turn));
    else if (node->kind == NODE_SUM)
        emit_sum(e, node, in[0], turn);
    else
        emit_value(e, index, in, turn);
}

static void emit_nodes(const Emitter *e, Frequency frequency, Turn first, int copies) {
    for (int index = 0; index < e->code->count; index++)
        if (e->code->node[index].frequency == frequency && e->last_use[index] != DEAD)
            for (Turn turn = first; turn.vector < first.vector + copies; turn.vector++)
                emit_node(e, index, turn);
}

static void move_partial_sums(const Emitter *e,
                              void (*move)(const VectorAssembler *, int, VectorAddress)) {
    for (int vector = 0; e->sum && vector < e->partial_sums; vector++) {
        VectorAddress lanes = address_of(e, e->sum, (Turn){.vector = vector});
        lanes.base = AT_START;
        move(&e->as, vector, lanes);
    }
}

static void emit_whole_vectors(const Emitter *e, int vectors) {
    size_t stride = (size_t)vectors * e->as.lanes;
    size_t opened = e->as.target->open_columns(&e->as, stride, false);
    int copies = vectors < e->copies ? vectors : e->copies;
    for (int vector = 0; vector < vectors; vector += copies)
        emit_nodes(e, EACH_COLUMN, (Turn){.vector = vector}, copies);
    e->as.target->close_columns(&e->as, opened, stride);
}

static void emit_row(const Emitter *e) {
    const VectorTarget *target = e->as.target;
    int fewest = e->sum ? e->partial_sums : 1;
    emit_nodes(e, EACH_ROW, (Turn){0}, 1);
    move_partial_sums(e, target->load);
    if (e->copies > fewest)
        emit_whole_vectors(e, e->copies);
    emit_whole_vectors(e, fewest);
    move_partial_sums(e, target->store);

    size_t stride = target->has_masks ? e->as.lanes : 1;
    size_t opened = target->open_columns(&e->as, stride, true);
    emit_nodes(e, EACH_COLUMN, (Turn){.is_tail = true}, 1);
    target->close_columns(&e->as, opened, stride);
}

static bool is_scalar(const LoopBody *body, size_t operand) {
    for (size_t i = 0; i < body->count; i++)
        if (body->step[i].action == LOOP_LOAD_SCALAR && body->step[i].operand == operand)
            return true;
    return false;
}

size_t vector_code_emit(CodeBuffer *code, const VectorTarget *target, const LoopBody *body) {
    const VectorCode *lowered = vector_code_lower(body);
    Emitter e = {.as = {.code = code,
                        .target = target,
                        .real = body->real,
                        .lanes = target->bytes / dtype_size(body->real)},
                 .code = lowered,
                 .last_use = scratch((size_t)lowered->count, sizeof(int)),
                 .home = scratch((size_t)lowered->count, sizeof(int))};
    find_last_uses(&e);
    allocate_homes(&e);

    emit_nodes(&e, ONCE, (Turn){0}, 1);
    size_t opened = target->open_rows(&e.as);
    emit_row(&e);
    for (size_t operand = 0; operand < body->operands; operand++)
        if (!is_scalar(body, operand))
            target->next_row(&e.as, operand);
    target->close_rows(&e.as, opened);
    return (size_t)(e.homes - e.registers) * target->bytes;
}
