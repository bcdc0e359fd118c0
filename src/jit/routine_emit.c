/* routine_emit.c: the machine code of a routine whose registers have homes.
 *
 * The stack has a word for each home of each file. The word of a machine register is where it
 * waits during a call. That of general register 0 holds the number of the exit being taken. */
#include "jit/routine_registers.h"

typedef struct {
    const Routine *routine;
    RoutineHomes homes;
    Assembler *as;
} Emitter;

static CellAddress word_of(bool is_float, size_t home) {
    return address_at(STACK_BASE, (int32_t)(16 * home + 8 * (size_t)is_float));
}

static CellType cell_of(bool is_float) {
    return is_float ? CELL_F64 : CELL_I64;
}

static const VirtualFacts *facts(const Emitter *e, Virtual virtual) {
    return &e->routine->virtuals[virtual];
}

static size_t register_count(const Emitter *e, bool is_float) {
    return is_float ? e->as->target->float_count : e->as->target->general_count;
}

static bool is_in_register(const Emitter *e, Virtual virtual) {
    return !facts(e, virtual)->is_constant &&
           e->homes.homes[virtual] < register_count(e, facts(e, virtual)->is_float);
}

/* The register that is its home, or else `spare`. */
static uint8_t register_for(const Emitter *e, Virtual virtual, uint8_t spare) {
    return is_in_register(e, virtual) ? e->homes.homes[virtual] : spare;
}

static void move(const Emitter *e, bool is_float, uint8_t to, uint8_t from) {
    if (is_float)
        asm_float_unary(e->as, FLOAT_MOVE, to, from);
    else
        asm_move(e->as, to, from);
}

/* The register that holds the value, which is loaded into `spare` if need be. */
static uint8_t fetch(const Emitter *e, Virtual virtual, uint8_t spare) {
    const VirtualFacts *it = facts(e, virtual);
    if (it->is_constant)
        asm_constant(e->as, spare, it->constant);
    else if (!is_in_register(e, virtual))
        asm_load(e->as, cell_of(it->is_float), spare,
                 word_of(it->is_float, e->homes.homes[virtual]));
    return register_for(e, virtual, spare);
}

static void put(const Emitter *e, Virtual virtual, uint8_t from) {
    bool is_float = facts(e, virtual)->is_float;
    if (is_in_register(e, virtual))
        move(e, is_float, e->homes.homes[virtual], from);
    else
        asm_store(e->as, cell_of(is_float), from, word_of(is_float, e->homes.homes[virtual]));
}

/* Leaves general register 1 free if the step is a store. */
static CellAddress address_in(const Emitter *e, const RoutineStep *step) {
    CellAddress address = address_at(fetch(e, step->in[0], 0), (int32_t)step->constant);
    if (!step->in[1])
        return address;
    uint8_t index = fetch(e, step->in[1], 1);
    if (index == 1 && step->opcode == DO_STORE) {
        asm_integer_constant(e->as, INTEGER_SHIFT_LEFT, 1, 1, step->shift);
        asm_integer(e->as, INTEGER_ADD, 0, address.base, 1);
        return address_at(0, address.offset);
    }
    address.index = index;
    address.shift = step->shift;
    return address;
}

static void access_around_call(const Emitter *e, size_t index,
                               void (*access)(Assembler *, CellType, uint8_t, CellAddress)) {
    Virtual result = e->routine->body.items[index].to;
    for (int is_float = 0; is_float < 2; is_float++) {
        uint8_t lost = is_float ? e->as->target->float_count : e->as->target->first_preserved;
        for (uint8_t home = 0; home < lost; home++) {
            bool is_result =
                facts(e, result)->is_float == is_float && e->homes.homes[result] == home;
            if (!is_result && is_busy_after(&e->homes, is_float, home, index))
                access(e->as, cell_of(is_float), home, word_of(is_float, home));
        }
    }
}

static void emit_call(const Emitter *e, const RoutineStep *step) {
    size_t index = (size_t)(step - e->routine->body.items);
    access_around_call(e, index, asm_store);
    uint8_t next[2] = {0, 0};
    for (size_t k = 0; k < COUNT_OF(step->in) && step->in[k]; k++) {
        bool is_float = facts(e, step->in[k])->is_float;
        uint8_t to = next[is_float]++;
        assert(is_float || to < GENERAL_SCRATCH);
        move(e, is_float, to, fetch(e, step->in[k], to));
    }
    asm_call(e->as, (uintptr_t)step->constant);
    access_around_call(e, index, asm_load);
}

static void emit_integer(const Emitter *e, const RoutineStep *step, uint8_t to) {
    const VirtualFacts *b = facts(e, step->in[1]);
    IntegerOp op = (IntegerOp)step->variant;
    uint8_t a = fetch(e, step->in[0], 0);
    if (step->opcode == DO_CHECKED)
        asm_checked(e->as, op, to, a, fetch(e, step->in[1], 1), step->label);
    else if (!b->is_constant)
        asm_integer(e->as, op, to, a, fetch(e, step->in[1], 1));
    else if (op == INTEGER_MUL && b->constant > 0 && (b->constant & (b->constant - 1)) == 0)
        asm_integer_constant(e->as, INTEGER_SHIFT_LEFT, to, a,
                             __builtin_ctzll((uint64_t)b->constant));
    else
        asm_integer_constant(e->as, op, to, a, b->constant);
}

static void emit_branch(const Emitter *e, const RoutineStep *step) {
    const VirtualFacts *b = facts(e, step->in[1]);
    Comparison asked = (Comparison)step->variant;
    Comparison taken = step->outcome ? asked : comparison_opposite(asked);
    uint8_t a = fetch(e, step->in[0], 0);
    if (b->is_float)
        asm_branch_float(e->as, asked, step->outcome, a, fetch(e, step->in[1], 1), step->label);
    else if (b->is_constant)
        asm_branch_constant(e->as, taken, a, b->constant, step->label);
    else
        asm_branch(e->as, taken, a, fetch(e, step->in[1], 1), step->label);
}

static void emit_on_floats(const Emitter *e, const RoutineStep *step, uint8_t to) {
    uint8_t in[COUNT_OF(step->in)] = {0};
    for (size_t k = 0; k < COUNT_OF(in) && step->in[k]; k++)
        in[k] = fetch(e, step->in[k], (uint8_t)k);
    if (step->opcode == DO_FLOAT)
        asm_float(e->as, (FloatOp)step->variant, to, in[0], in[1]);
    else if (step->opcode == DO_UNARY)
        asm_float_unary(e->as, (FloatUnaryOp)step->variant, to, in[0]);
    else if (step->opcode == DO_MASK)
        asm_mask(e->as, (Comparison)step->variant, to, in[0], in[1]);
    else
        (step->opcode == DO_FMA ? asm_fma : asm_select)(e->as, to, in[0], in[1], in[2]);
}

static void emit_store(const Emitter *e, const RoutineStep *step) {
    CellAddress address = address_in(e, step);
    asm_store(e->as, (CellType)step->variant, fetch(e, step->in[2], 1), address);
}

/* Gives the register that has any result, which is `to` where there is a choice. */
static uint8_t emit_step(const Emitter *e, const RoutineStep *step, uint8_t to) {
    switch (step->opcode) {
    case DO_NOTHING:
        break;
    case DO_ARGUMENT:
        return 0;
    case DO_CONSTANT:
        asm_float_bits(e->as, to, (uint64_t)step->constant);
        break;
    case DO_MOVE:
        return fetch(e, step->in[0], to);
    case DO_INTEGER:
    case DO_CHECKED:
        emit_integer(e, step, to);
        break;
    case DO_FLOAT:
    case DO_UNARY:
    case DO_FMA:
    case DO_MASK:
    case DO_SELECT:
        emit_on_floats(e, step, to);
        break;
    case DO_TRANSFER:
        asm_transfer(e->as, (RegisterTransfer)step->variant, to, fetch(e, step->in[0], 0));
        break;
    case DO_LOAD:
        asm_load(e->as, (CellType)step->variant, to, address_in(e, step));
        break;
    case DO_STORE:
        emit_store(e, step);
        break;
    case DO_CALL:
        emit_call(e, step);
        return 0;
    case DO_LABEL:
        asm_bind(e->as, step->label);
        break;
    case DO_JUMP:
        asm_jump(e->as, step->label);
        break;
    case DO_BRANCH:
        emit_branch(e, step);
        break;
    }
    return to;
}

static void emit_snapshot(const Emitter *e, const RoutineSnapshot *snapshot, Label end) {
    asm_store(e->as, CELL_I64, 0, word_of(false, 0));
    uint8_t base = fetch(e, e->routine->argument, 0);
    for (size_t i = 0; i < snapshot->count; i++) {
        Virtual value = snapshot->values[i];
        asm_store(e->as, cell_of(facts(e, value)->is_float), fetch(e, value, 1),
                  address_at(base, (int32_t)(8 * i)));
    }
    asm_jump(e->as, end);
}

/* Exits in a row that have one snapshot share its code. */
static void emit_exits(const Emitter *e) {
    const RoutineSnapshot *latest = NULL;
    Label shared = 0, end = asm_label(e->as);
    for (Label i = 0; i < e->routine->label_count; i++) {
        const RoutineLabel *label = &e->routine->labels[i];
        if (!label->snapshot || label->uses == 0)
            continue;
        asm_bind(e->as, i);
        asm_constant(e->as, 0, label->exit);
        if (label->snapshot == latest) {
            asm_jump(e->as, shared);
            continue;
        }
        asm_bind(e->as, shared = asm_label(e->as));
        emit_snapshot(e, latest = label->snapshot, end);
    }
    asm_bind(e->as, end);
    asm_load(e->as, CELL_I64, 0, word_of(false, 0));
    asm_leave(e->as);
}

MachineCode *routine_compile(Routine *routine, const ScalarTarget *target) {
    Emitter e = {.routine = routine, .as = assembler_new(target)};
    if (!routine_allocate(routine, target, &e.homes))
        return NULL;
    for (size_t i = 0; i < routine->label_count; i++)
        asm_label(e.as); /* so that the two have the same numbers */
    asm_enter(e.as, (size_t)word_of(false, MOST_HOMES).offset);
    for (size_t i = 0; i < routine->body.count; i++) {
        const RoutineStep *step = &routine->body.items[i];
        if (step->opcode == DO_NOTHING)
            continue;
        uint8_t result = emit_step(&e, step, step->to ? register_for(&e, step->to, 0) : 0);
        if (step->to)
            put(&e, step->to, result);
    }
    emit_exits(&e);
    return assembler_finish(e.as);
}
