/* Register allocation in one pass, by Belady's rule: when registers run out, the value whose next
 * use is furthest away gives up its own. It is stored the first time that happens. */
#include "schedule/scalar_code.h"

#include <string.h>

#define NONE UINT32_MAX

enum { NO_REGISTER = 0xFF };

/* General registers, counted from the first that survives a call. */
enum { SLOTS_BASE, SPILLS_BASE, CONSTANTS_BASE, WORKSPACE_BASE };

/* Those that do not: the first two are for arguments and scratch. */
enum { ELEMENTS_BASE = 2 };

typedef struct {
    uint32_t next_use;         /* from here on; or NONE */
    uint32_t operand_again[3]; /* the next use of each operand, after this instruction */
    uint32_t spill;            /* where it has been stored; or NONE */
    FloatRegister in_register; /* or NO_REGISTER */
} Allocation;

typedef struct {
    const ScalarProgram *program;
    Assembler *as;
    Allocation *values;
    ScalarId held[MOST_REGISTERS]; /* or NONE */
    uint32_t *free_spills;
    size_t free_count, spill_count;
    uint32_t slot_at_hand; /* whose elements ELEMENTS_BASE points at; or NONE */
    Label missed;
} Emitter;

static GeneralRegister base(const Emitter *e, int which) {
    return (GeneralRegister)(e->as->target->first_preserved + which);
}

static void find_next_uses(Emitter *e) {
    const ScalarInstruction *code = e->program->code.items;
    for (size_t id = 0; id < e->program->code.count; id++)
        e->values[id] = (Allocation){.next_use = NONE, .spill = NONE, .in_register = NO_REGISTER};
    for (size_t id = e->program->code.count; id-- > 0;) {
        for (int i = 0; i < scalar_arity(code[id].op); i++)
            e->values[id].operand_again[i] = e->values[code[id].in[i]].next_use;
        for (int i = 0; i < scalar_arity(code[id].op); i++)
            e->values[code[id].in[i]].next_use = (uint32_t)id;
    }
}

/* Registers */

static bool is_constant(const Emitter *e, ScalarId id) {
    return e->program->code.items[id].op == SCALAR_CONSTANT;
}

static CellAddress place_in_memory(const Emitter *e, ScalarId id) {
    uint32_t number = is_constant(e, id) ? e->program->code.items[id].in[0] : e->values[id].spill;
    return address_at(base(e, is_constant(e, id) ? CONSTANTS_BASE : SPILLS_BASE),
                      (int32_t)(number * sizeof(double)));
}

static void evict(Emitter *e, FloatRegister reg) {
    ScalarId id = e->held[reg];
    if (id == NONE)
        return;
    Allocation *value = &e->values[id];
    if (value->spill == NONE && value->next_use != NONE && !is_constant(e, id)) {
        value->spill = e->free_count ? e->free_spills[--e->free_count] : (uint32_t)e->spill_count++;
        asm_store(e->as, CELL_F64, reg, place_in_memory(e, id));
    }
    value->in_register = NO_REGISTER;
    e->held[reg] = NONE;
}

/* An operand of the instruction at hand has the nearest use of all, so it is never the victim. */
static FloatRegister register_for(Emitter *e, ScalarId id) {
    FloatRegister best = 0;
    for (FloatRegister reg = 0; reg < e->as->target->float_count && e->held[best] != NONE; reg++)
        if (e->held[reg] == NONE ||
            e->values[e->held[reg]].next_use > e->values[e->held[best]].next_use)
            best = reg;
    evict(e, best);
    e->held[best] = id;
    return e->values[id].in_register = best;
}

static FloatRegister fetch(Emitter *e, ScalarId id) {
    if (e->values[id].in_register == NO_REGISTER)
        asm_load(e->as, CELL_F64, register_for(e, id), place_in_memory(e, id));
    return e->values[id].in_register;
}

/* Moves each operand on to its next use, and frees what holds one that has none. */
static void pass_operands(Emitter *e, ScalarId id) {
    ScalarInstruction instruction = e->program->code.items[id];
    for (int i = 0; i < scalar_arity(instruction.op); i++) {
        Allocation *operand = &e->values[instruction.in[i]];
        operand->next_use = e->values[id].operand_again[i];
        if (operand->next_use != NONE)
            continue;
        if (operand->in_register != NO_REGISTER)
            evict(e, operand->in_register);
        if (operand->spill != NONE)
            e->free_spills[e->free_count++] = operand->spill;
        operand->spill = NONE;
    }
}

/* Instructions */

static CellAddress cell_address(Emitter *e, ScalarInstruction instruction) {
    uint32_t slot = instruction.in[1];
    if (slot != WORKSPACE_SLOT && slot != e->slot_at_hand) {
        size_t offset = slot * sizeof(RunSlot) + offsetof(RunSlot, elements);
        asm_load(e->as, CELL_I64, ELEMENTS_BASE, address_at(base(e, SLOTS_BASE), (int32_t)offset));
        e->slot_at_hand = slot;
    }
    return address_at(slot == WORKSPACE_SLOT ? base(e, WORKSPACE_BASE) : ELEMENTS_BASE,
                      (int32_t)instruction.in[2]);
}

static void prepare_for_call(Emitter *e) {
    for (FloatRegister reg = 0; reg < e->as->target->float_count; reg++)
        evict(e, reg);
    e->slot_at_hand = NONE;
}

/* The operands are still in their registers, though those are free. */
static void emit_map_call(Emitter *e, ScalarId id, MapKind kind, const FloatRegister *in) {
    prepare_for_call(e);
    FloatRegister spare = in[0] == 2 ? 3 : 2;
    asm_float_unary(e->as, FLOAT_MOVE, spare, in[1]);
    asm_float_unary(e->as, FLOAT_MOVE, 0, in[0]);
    asm_float_unary(e->as, FLOAT_MOVE, 1, spare);
    asm_constant(e->as, 0, kind);
    asm_call(e->as, (uintptr_t)map_number);
    UNUSED FloatRegister result = register_for(e, id);
    assert(result == 0);
}

static void emit_action(Emitter *e, const Action *action) {
    prepare_for_call(e);
    asm_constant(e->as, 0, (int64_t)(uintptr_t)action);
    asm_move(e->as, 1, base(e, SLOTS_BASE));
    asm_call(e->as, (uintptr_t)action->run);
}

static void emit_guard(Emitter *e, const FloatRegister *in) {
    asm_transfer(e->as, BITS_TO_GENERAL, 0, in[0]);
    asm_transfer(e->as, BITS_TO_GENERAL, 1, in[1]);
    asm_branch(e->as, IF_NOT_EQUAL, 0, 1, e->missed);
}

static void emit(Emitter *e, ScalarId id, const Action *actions) {
    ScalarInstruction instruction = e->program->code.items[id];
    FloatRegister in[3] = {0};
    for (int i = 0; i < scalar_arity(instruction.op); i++)
        in[i] = fetch(e, instruction.in[i]);
    pass_operands(e, id);
    switch (instruction.op) {
    case SCALAR_CONSTANT:
        break;
    case SCALAR_LOAD:
        in[0] = register_for(e, id);
        asm_load(e->as, CELL_F64, in[0], cell_address(e, instruction));
        break;
    case SCALAR_UNARY:
        asm_float_unary(e->as, instruction.variant, register_for(e, id), in[0]);
        break;
    case SCALAR_BINARY:
        asm_float(e->as, instruction.variant, register_for(e, id), in[0], in[1]);
        break;
    case SCALAR_MASK:
        asm_mask(e->as, instruction.variant, register_for(e, id), in[0], in[1]);
        break;
    case SCALAR_MAP:
        emit_map_call(e, id, instruction.variant, in);
        break;
    case SCALAR_FMA:
        asm_fma(e->as, register_for(e, id), in[0], in[1], in[2]);
        break;
    case SCALAR_SELECT:
        asm_select(e->as, register_for(e, id), in[0], in[1], in[2]);
        break;
    case SCALAR_STORE:
        asm_store(e->as, CELL_F64, in[0], cell_address(e, instruction));
        break;
    case SCALAR_GUARD:
        emit_guard(e, in);
        break;
    case SCALAR_ACTION:
        emit_action(e, &actions[instruction.in[0]]);
        break;
    }
}

static void emit_entry(Emitter *e) {
    asm_enter(e->as, 0);
    asm_move(e->as, base(e, SLOTS_BASE), 0);
    asm_move(e->as, base(e, SPILLS_BASE), 1);
    asm_constant(e->as, base(e, CONSTANTS_BASE), (int64_t)(uintptr_t)e->program->constants.items);
    asm_load(e->as, CELL_I64, base(e, WORKSPACE_BASE),
             address_at(0, WORKSPACE_SLOT * sizeof(RunSlot) + offsetof(RunSlot, elements)));
}

MachineCode *scalar_code_compile(const ScalarProgram *program, const Action *actions,
                                 size_t *spill_count) {
    if (!scalar_target())
        return NULL;
    size_t count = program->code.count;
    Emitter e = {.program = program,
                 .as = assembler_new(scalar_target()),
                 .values = scratch(count, sizeof(Allocation)),
                 .free_spills = scratch(count, sizeof(uint32_t)),
                 .slot_at_hand = NONE};
    memset(e.held, 0xFF, sizeof e.held);
    e.as->has_far_branches = true;
    e.missed = asm_label(e.as);
    find_next_uses(&e);
    emit_entry(&e);
    for (ScalarId id = 0; id < count; id++)
        emit(&e, id, actions);
    asm_leave(e.as);
    asm_bind(e.as, e.missed);
    asm_call(e.as, (uintptr_t)fail_guard);
    *spill_count = e.spill_count;
    return assembler_finish(e.as);
}
