#include "ir/tile_loop.h"

#include <alloca.h>
#include <string.h>

#include "base/memory.h"
#include "jit/vector_loop.h"

enum {
    SHORT_ROW_VECTORS = 4,
    STEPS_PER_INSTRUCTION = TRACKS + 5, /* its loads, itself, a store, and the sink's three */
    NO_VALUE = -1,
};

typedef struct TileOperand {
    enum { WHOLE, SCALAR, BY_ROWS, SPREAD, SINK } access;
    const Location *location; /* NULL for the sink */
    const Walk *walk;         /* on its first track, unless it is WHOLE or a SCALAR */
    size_t size;              /* of an element */
} TileOperand;

/* Building a body */

typedef struct {
    LoopBody body;
    TileOperand *operand;
    int value[MOST_LOOP_OPERANDS]; /* the step that has each operand's elements as reals, if any */
    int *result;                   /* the step of each instruction */
    size_t first, short_row;
} Builder;

static bool is_same_walk(const Walk *a, const Walk *b) {
    return a == b || (a && b && a->rank == b->rank &&
                      memcmp(a->axis, b->axis, (size_t)a->rank * sizeof(WalkAxis)) == 0);
}

static bool is_same_operand(const TileOperand *a, const TileOperand *b) {
    return a->access == b->access && a->location->data == b->location->data &&
           a->location->reg == b->location->reg && a->location->dtype == b->location->dtype &&
           is_same_walk(a->walk, b->walk);
}

static uint8_t operand_number(Builder *builder, TileOperand operand) {
    size_t number = operand.location ? 0 : builder->body.operands;
    while (number < builder->body.operands && !is_same_operand(&builder->operand[number], &operand))
        number++;
    if (number == builder->body.operands) {
        builder->operand[builder->body.operands++] = operand;
        builder->value[number] = NO_VALUE;
    }
    return (uint8_t)number;
}

/* Alone, a track may merge axes that its neighbours keep apart. */
static const Walk *walk_of_track(const Walk *joint, int track) {
    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < joint->rank; i++)
        axis[joint->rank - 1 - i] =
            (WalkAxis){.size = joint->axis[i].size, .stride = {joint->axis[i].stride[track]}};
    Walk *walk = scratch(1, sizeof *walk);
    walk_init(walk, axis, joint->rank);
    return walk;
}

static TileOperand whole_operand(const Location *location) {
    return (TileOperand){
        .access = WHOLE, .location = location, .size = dtype_size(location->dtype)};
}

static TileOperand operand_of(const Builder *builder, const Instruction *instruction, int i) {
    TileOperand operand = whole_operand(&instruction->in[i]);
    if (!operand.location->is_broadcast)
        return operand;
    const Walk *walk = instruction->walk ? walk_of_track(instruction->walk, i) : NULL;
    if (!walk || (walk->axis[0].stride[0] == 0 && walk->axis[1].stride[0] == 0)) {
        operand.access = SCALAR;
    } else {
        operand.access = (size_t)walk->axis[0].size < builder->short_row ? SPREAD : BY_ROWS;
        operand.walk = walk;
    }
    return operand;
}

static LoopAction load_action(TileOperand operand) {
    if (operand.access == SCALAR)
        return LOOP_LOAD_SCALAR;
    return operand.access == BY_ROWS && !operand.walk->axis[0].stride[0] ? LOOP_LOAD_ROW
                                                                         : LOOP_LOAD;
}

static int load(Builder *builder, TileOperand operand) {
    uint8_t number = operand_number(builder, operand);
    if (builder->value[number] == NO_VALUE)
        builder->value[number] =
            loop_body_add(&builder->body, (LoopStep){.action = load_action(operand),
                                                     .dtype = operand.location->dtype,
                                                     .operand = number});
    return builder->value[number];
}

/* A later step that reads a narrower dtype loads it again, and so sees it rounded. */
static void store(Builder *builder, TileOperand operand, DType dtype, int value) {
    uint8_t number = operand_number(builder, operand);
    loop_body_add(&builder->body, (LoopStep){.action = LOOP_STORE,
                                             .dtype = dtype,
                                             .operand = number,
                                             .in = {(uint8_t)value}});
    builder->value[number] = dtype == builder->body.real ? value : NO_VALUE;
}

static int operand_value(Builder *builder, const Instruction *instruction, int i) {
    const Location *in = &instruction->in[i];
    if (is_register(*in) && in->reg > builder->first && in->dtype == builder->body.real)
        return builder->result[in->reg - 1];
    return load(builder, operand_of(builder, instruction, i));
}

static int add_instruction(Builder *builder, const Instruction *instruction) {
    if (instruction->action != MAP)
        return operand_value(builder, instruction, 0);
    LoopStep step = {.action = LOOP_MAP, .kind = instruction->kind};
    for (int i = 0; i < instruction->count; i++)
        step.in[i] = (uint8_t)operand_value(builder, instruction, i);
    return loop_body_add(&builder->body, step);
}

/* A sum's lanes must start afresh wherever the loop does: at the start of each row of an operand.
 */
static bool can_add(const Builder *builder, const Instruction *last, Sink sink) {
    if (sink.kind == NO_SINK || sink.length < builder->short_row ||
        last->out.dtype != builder->body.real)
        return false;
    for (size_t i = 0; i < builder->body.operands && sink.kind == ROW_SUMS; i++) {
        const TileOperand *operand = &builder->operand[i];
        size_t row = operand->access == BY_ROWS ? (size_t)operand->walk->axis[0].size : 0;
        if (row % sink.length != 0 && (row % SUM_LANES != 0 || sink.length % SUM_LANES != 0))
            return false;
    }
    return true;
}

static void add_to_sink(Builder *builder, Sink sink, size_t elements, int value) {
    DType real = builder->body.real;
    Walk *walk = scratch(1, sizeof *walk);
    walk->rank = 2;
    walk->axis[0] = (WalkAxis){.size = (Dim)sink.length, .stride = {sink.kind == COLUMN_SUMS}};
    walk->axis[1] =
        (WalkAxis){.size = (Dim)elements, .stride = {sink.kind == ROW_SUMS ? SUM_LANES : 0}};
    LoopStep step = {
        .dtype = real,
        .operand = operand_number(
            builder, (TileOperand){.access = SINK, .walk = walk, .size = dtype_size(real)})};
    if (sink.kind == COLUMN_SUMS) {
        step.action = LOOP_LOAD;
        uint8_t total = (uint8_t)loop_body_add(&builder->body, step);
        value = loop_body_add(
            &builder->body,
            (LoopStep){.action = LOOP_MAP, .kind = MAP_ADD, .in = {total, (uint8_t)value}});
    }
    step.action = sink.kind == COLUMN_SUMS ? LOOP_STORE : LOOP_SUM;
    step.in[0] = (uint8_t)value;
    loop_body_add(&builder->body, step);
}

/* Finding the runs */

/* A conversion between f32 and f64 is done in f64. */
static DType real_of(const Instruction *instruction) {
    return instruction->in[0].dtype == F64 ? F64 : instruction->real;
}

static bool is_cheap(const Instruction *instruction) {
    DType real = real_of(instruction);
    if (instruction->action == MAP)
        return loop_can_map(instruction->kind, real);
    return loop_can_convert(instruction->in[0].dtype, real) &&
           loop_can_convert(instruction->out.dtype, real);
}

/* It counts a step and an operand for everything in memory, however often that is repeated. */
static size_t end_of_run(const Instruction *code, size_t first, size_t count) {
    size_t end = first, operands = 1, steps = STEPS_PER_INSTRUCTION;
    for (; end < count && is_cheap(&code[end]) && real_of(&code[end]) == real_of(&code[first]);
         end++) {
        const Instruction *instruction = &code[end];
        size_t accesses = 1;
        for (const Location *in = instruction->in; in < instruction->in + instruction->count; in++)
            accesses += !is_register(*in) || in->reg <= first || in->dtype != real_of(instruction);
        operands += accesses;
        steps += accesses + 1;
        if (operands > MOST_LOOP_OPERANDS || steps > MOST_LOOP_STEPS)
            break;
    }
    return end;
}

static void build(Builder *builder, const Instruction *code, TileLoop *loop, size_t elements,
                  Sink sink) {
    for (size_t index = loop->first; index < loop->end; index++) {
        const Instruction *instruction = &code[index];
        const Location *out = &instruction->out;
        int value = builder->result[index] = add_instruction(builder, instruction);
        loop->adds = index + 1 == loop->end && can_add(builder, instruction, sink);
        if (!stays_in_loop(instruction) && (out->data || !loop->adds))
            store(builder, whole_operand(out), out->dtype, value);
        if (loop->adds)
            add_to_sink(builder, sink, elements, value);
    }
}

static void set_loop(Instruction *code, const TileLoop *run, const TileLoop *loop) {
    for (size_t index = run->first; index < run->end; index++)
        code[index].loop = loop;
}

static void compile_run(Instruction *code, TileLoop *loop, size_t elements, Sink sink) {
    Builder builder; /* an initialiser would clear every unused step */
    builder.body.real = loop->real;
    builder.body.count = builder.body.operands = 0;
    builder.operand = loop->operand = scratch(MOST_LOOP_OPERANDS, sizeof(TileOperand));
    builder.result = scratch(loop->end, sizeof(int));
    builder.first = loop->first;
    builder.short_row = SHORT_ROW_VECTORS * vector_loop_bytes() / dtype_size(loop->real);
    set_loop(code, loop, loop);
    build(&builder, code, loop, elements, sink);

    loop->operands = builder.body.operands;
    for (size_t i = 0; i < loop->operands; i++)
        loop->spreads += loop->operand[i].access == SPREAD;
    loop->code = vector_loop_for(&builder.body, elements);
    if (!loop->code)
        set_loop(code, loop, NULL);
}

/* One instruction alone runs as fast in the executor. */
void tile_loops_compile(Instruction *code, size_t count, size_t elements, Sink sink) {
    if (!vector_loop_bytes())
        return;
    for (size_t first = 0, end; first < count; first = max_size(end, first + 1)) {
        end = end_of_run(code, first, count);
        Sink own = end == count ? sink : (Sink){0};
        if (end - first + (own.kind != NO_SINK) < 2)
            continue;
        TileLoop *loop = scratch(1, sizeof *loop);
        *loop = (TileLoop){.first = first, .end = end, .real = real_of(&code[first])};
        compile_run(code, loop, elements, own);
    }
}

/* Running */

static void spread(const TileOperand *operand, const ProgramTile *tile, char *out) {
    const Walk *walk = operand->walk;
    DType real = operand->location->dtype;
    for (size_t done = 0; done < tile->count;) {
        Patch patch = walk_patch(walk, tile->begin + done, tile->begin + tile->count);
        Stream in = {.data = operand->location->data + (size_t)patch.offset[0] * operand->size,
                     .row_step = (size_t)walk->axis[1].stride[0],
                     .repeats = !walk->axis[0].stride[0]};
        kernels_for(real)->spread(out + done * operand->size, in, patch.rows, patch.columns);
        done += patch.rows * patch.columns;
    }
}

static char *start_of(const TileOperand *operand, const ProgramTile *tile) {
    return operand->location ? tile_address(operand->location, tile) : tile->totals;
}

static bool has_rows(const TileOperand *operand) {
    return operand->access == BY_ROWS || operand->access == SINK;
}

/* Runs the largest rectangle that every operand allows, from `done` elements into the tile, and
 * gives its size. The narrowest rows decide the columns, and a wider row is cut into such rows. */
static size_t run_patch(const TileLoop *loop, const ProgramTile *tile, char *const *start,
                        size_t done) {
    Patch patch[MOST_LOOP_OPERANDS];
    size_t left = tile->count - done, columns = left;
    for (size_t i = 0; i < loop->operands; i++) {
        const TileOperand *operand = &loop->operand[i];
        if (!has_rows(operand))
            continue;
        size_t at = (operand->access == SINK ? tile->summed : tile->begin) + done;
        patch[i] = walk_patch(operand->walk, at, at + left);
        columns = min_size(columns, patch[i].columns);
    }
    LoopOperand arguments[MOST_LOOP_OPERANDS];
    size_t rows = columns == left ? 1 : left / columns;
    for (size_t i = 0; i < loop->operands; i++) {
        const TileOperand *operand = &loop->operand[i];
        size_t offset = operand->access == SCALAR ? 0 : done, step = columns;
        if (has_rows(operand)) {
            const WalkAxis *axis = operand->walk->axis;
            bool is_cut = patch[i].columns > columns;
            rows = min_size(rows, is_cut ? patch[i].columns / columns : patch[i].rows);
            offset = (size_t)patch[i].offset[0];
            step = is_cut ? columns * (size_t)axis[0].stride[0] : (size_t)axis[1].stride[0];
        }
        arguments[i] = (LoopOperand){.data = start[i] + offset * operand->size,
                                     .row_bytes = step * operand->size};
    }
    vector_loop_run(loop->code, arguments, rows, columns);
    return rows * columns;
}

void tile_loop_run(const TileLoop *loop, const ProgramTile *tile) {
    size_t spread_bytes = tile->register_bytes + SPREAD_OVERRUN;
    char *start[MOST_LOOP_OPERANDS], *spreads = alloca(loop->spreads * spread_bytes + CACHE_LINE);
    spreads += -(uintptr_t)spreads % CACHE_LINE;
    for (size_t i = 0; i < loop->operands; i++) {
        const TileOperand *operand = &loop->operand[i];
        if (operand->access == SPREAD) {
            spread(operand, tile, start[i] = spreads);
            spreads += spread_bytes;
        } else {
            start[i] = start_of(operand, tile);
        }
    }
    for (size_t done = 0; done < tile->count;)
        done += run_patch(loop, tile, start, done);
}

bool tile_loop_run_strip(const TileLoop *loop, const ProgramTile *tile, size_t rows,
                         size_t length) {
    LoopOperand arguments[MOST_LOOP_OPERANDS];
    for (size_t i = 0; i < loop->operands; i++) {
        const TileOperand *operand = &loop->operand[i];
        size_t offset = 0, step = operand->access == WHOLE ? length : 0;
        if (operand->access == BY_ROWS) {
            const Walk *walk = operand->walk;
            if (walk->rank > 2 || (size_t)walk->axis[0].size != length)
                return false;
            offset = (size_t)walk_patch(walk, tile->begin, tile->begin + 1).offset[0];
            step = (size_t)walk->axis[1].stride[0];
        }
        arguments[i] = (LoopOperand){.data = start_of(operand, tile) + offset * operand->size,
                                     .row_bytes = step * operand->size};
    }
    vector_loop_run(loop->code, arguments, rows, tile->count);
    return true;
}
