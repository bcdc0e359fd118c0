/* Compiling a program, declared in program.h. Until it is finished, the register that instruction
 * i writes is numbered i + 1. */
#include "tensor/instruction.h"

enum {
    CALLS_PER_STEP = TRACKS + 2, /* a conversion for each operand, the kernel, and one more */
    MAX_REGISTERS = 256,
    UNPICKED = UINT16_MAX,
};

size_t step_cost(const Step *step) {
    if (step->kind != STEP_MAP)
        return 1;
    MapKind kind = step->map;
    if ((kind >= MAP_EXP && kind <= MAP_LGAMMA) || (kind >= MAP_POW && kind <= MAP_POLYGAMMA))
        return 8;
    return kind == MAP_SQRT || (kind >= MAP_DIV && kind <= MAP_QUOTIENT) ? 3 : 1;
}

Location location_of(const Array *x, size_t count) {
    return (Location){.data = array_data(x), .is_broadcast = x->count < count, .dtype = x->dtype};
}

Location location_in_register(DType dtype) {
    return (Location){.reg = UNPICKED, .dtype = dtype};
}

Location location_in_room(DType dtype) {
    return (Location){.reg = ROOM, .dtype = dtype};
}

static bool is_register(Location location) {
    return !location.data && location.reg != ROOM;
}

Program *program_new(size_t steps) {
    Program *program = scratch(1, sizeof *program + steps * CALLS_PER_STEP * sizeof(Instruction));
    *program = (Program){.widest = 1};
    return program;
}

static Instruction *append(Program *program, const Location *in, int count, Location out) {
    size_t index = program->count++;
    Instruction *instruction = &program->code[index];
    if (is_register(out))
        out.reg = (uint16_t)(index + 1);
    *instruction = (Instruction){.count = count,
                                 .out = out,
                                 .last_reader = index,
                                 .chain_length = 1,
                                 .carried = NOT_CARRIED};
    for (int i = 0; i < count; i++) {
        instruction->in[i] = in[i];
        if (is_register(in[i]))
            program->code[in[i].reg - 1].last_reader = index;
    }
    program->widest = max_size(program->widest, dtype_size(out.dtype));
    return instruction;
}

/* An f16 or bf16 value is kept in a register as the f32 that the next step will want. */
static Location add_rounding(Program *program, Location in, DType narrow) {
    Instruction *instruction = append(program, &in, 1, location_in_register(F32));
    instruction->action = MAP;
    instruction->kind = narrow == F16 ? MAP_AS_F16 : MAP_AS_BF16;
    instruction->kernels = kernels_for(F32);
    return instruction->out;
}

/* The kernels convert to and from the float types, so any other pair meets in f64. */
static Location add_conversion(Program *program, Location in, Location out) {
    if (is_register(out) && is_register(in) && in.dtype == out.dtype)
        return in;
    if (is_register(out) && in.dtype == F32 && (out.dtype == F16 || out.dtype == BF16))
        return add_rounding(program, in, out.dtype);
    if (in.dtype < F32 && out.dtype < F32)
        in = add_conversion(program, in, location_in_register(F64));
    Instruction *instruction = append(program, &in, 1, out);
    instruction->action = out.dtype >= F32 ? LOAD : STORE;
    instruction->kernels = kernels_for(out.dtype >= F32 ? out.dtype : in.dtype);
    return instruction->out;
}

static const Walk *broadcasting_walk(const Step *step, Shape shape, const Location *in) {
    bool is_needed = false;
    for (int i = 0; i < step->count; i++)
        is_needed |= in[i].is_broadcast && step->in[i]->count > 1;
    if (!is_needed)
        return NULL;
    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < shape.rank; i++)
        axis[i] = (WalkAxis){.size = shape.dim[i]};
    for (int i = 0; i < step->count; i++)
        walk_broadcast(axis, shape.rank, i, in[i].is_broadcast ? step->in[i]->shape : shape);
    Walk *walk = scratch(1, sizeof *walk);
    walk_init(walk, axis, shape.rank);
    return walk;
}

Location program_add(Program *program, const Step *step, Shape shape, const Location *in,
                     Location out) {
    program->cost += step_cost(step);
    if (step->kind == STEP_CONVERT)
        return add_conversion(program, in[0], out);

    Location reals[TRACKS], anywhere = location_in_register(step->real);
    for (int i = 0; i < step->count; i++)
        reals[i] = in[i].dtype == step->real ? in[i] : add_conversion(program, in[i], anywhere);
    bool is_direct = out.dtype == step->real;
    Instruction *instruction = append(program, reals, step->count, is_direct ? out : anywhere);
    instruction->action = MAP;
    instruction->kind = step->map;
    instruction->kernels = kernels_for(step->real);
    instruction->walk = broadcasting_walk(step, shape, in);
    return is_direct ? instruction->out : add_conversion(program, instruction->out, out);
}

/* Chains */

/* No batch of the chain kernel may straddle two rows. */
static bool can_be_link(const Instruction *instruction) {
    const Walk *walk = instruction->walk;
    return instruction->action == MAP && map_is_link(instruction->kind) &&
           (!walk || (size_t)walk->axis[0].size % instruction->kernels->chain_step == 0);
}

static bool have_same_rows(const Walk *a, const Walk *b) {
    return a->axis[0].size == b->axis[0].size && a->axis[1].size == b->axis[1].size;
}

static bool can_extend(const Instruction *first, const Instruction *next) {
    return can_be_link(first) && can_be_link(next) && first->kernels == next->kernels &&
           first->chain_length < LONGEST_CHAIN &&
           (!first->chain_walk || !next->walk || have_same_rows(first->chain_walk, next->walk));
}

static void carry_into(Program *program, size_t index) {
    Instruction *link = &program->code[index], *before = link - 1;
    int reads = 0;
    for (int i = 0; i < link->count; i++) {
        if (link->in[i].data == before->out.data && link->in[i].reg == before->out.reg) {
            link->carried = i;
            reads++;
        }
    }
    before->is_only_carried =
        reads == 1 && is_register(before->out) && before->last_reader == index;
}

static void form_chains(Program *program) {
    Instruction *first = NULL;
    for (size_t index = 0; index < program->count; index++) {
        Instruction *next = &program->code[index];
        if (first && can_extend(first, next)) {
            first->chain_length++;
            carry_into(program, index);
        } else {
            first = next;
        }
        if (next->walk)
            first->chain_walk = next->walk;
    }
}

/* Registers */

/* The lowest register that is free at an instruction. A kernel may overwrite an operand that it
 * reads for the last time, but a conversion may not, since the elements differ in size. */
static uint16_t free_register(const Program *program, const size_t *busy_until, size_t index) {
    size_t needed_from = program->code[index].action == MAP ? index + 1 : index;
    uint16_t reg = ROOM + 1;
    while (reg <= program->registers && busy_until[reg] >= needed_from)
        reg++;
    assert(reg < MAX_REGISTERS);
    return reg;
}

size_t program_finish(Program *program) {
    form_chains(program);
    size_t busy_until[MAX_REGISTERS];
    for (size_t index = 0; index < program->count; index++) {
        Instruction *instruction = &program->code[index];
        for (Location *in = instruction->in; in < instruction->in + instruction->count; in++)
            if (is_register(*in))
                in->reg = program->code[in->reg - 1].out.reg;
        if (!is_register(instruction->out))
            continue;
        uint16_t reg = instruction->out.reg = free_register(program, busy_until, index);
        busy_until[reg] = instruction->last_reader;
        program->registers = max_size(program->registers, reg);
    }
    return program->cost;
}
