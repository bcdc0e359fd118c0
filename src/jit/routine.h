/* routine.h: a function as a list of scalar instructions on virtual registers, and its machine
 * code.
 *
 * The instructions are those of scalar.h. A routine takes one pointer, and ends only by an exit,
 * which stores a snapshot of chosen registers through that pointer and returns the exit's number.
 *
 * Building optimises as it goes. An instruction whose operands never change is hoisted to the
 * prologue, once however often it is asked for. One that cannot be reached is dropped, and so is a
 * check that has already been passed. A branch that only chooses a float becomes a select.
 *
 * Control must be structured: a loop is entered only at its head, and a register that carries a
 * value from one turn to the next is first set before the loop. */
#ifndef TWILL_JIT_ROUTINE_H
#define TWILL_JIT_ROUTINE_H

#include <stdio.h>

#include "base/arena.h"
#include "jit/scalar.h"

/* A virtual register. 0 is none. */
typedef uint32_t Virtual;

typedef enum __attribute__((packed)) {
    DO_NOTHING,
    DO_ARGUMENT,
    DO_CONSTANT, /* a float. An integer is loaded where it is used. */
    DO_MOVE,
    DO_INTEGER,
    DO_FLOAT,
    DO_UNARY,
    DO_FMA,
    DO_MASK,
    DO_SELECT,
    DO_TRANSFER,
    DO_LOAD,

    DO_STORE, /* from here on, it does more than give a result */
    DO_CALL,
    DO_LABEL,
    DO_JUMP,
    DO_BRANCH,
    DO_CHECKED,
} RoutineOpcode;

/* A load or a store has the operands base, index and value. */
typedef struct {
    RoutineOpcode opcode;
    uint8_t variant; /* the operation, the comparison or the type of cell */
    uint8_t shift;   /* of an index */
    bool outcome;    /* on which a branch is taken */
    Virtual to, in[3];
    Label label;
    int64_t constant; /* a float's bits, an offset, or a function */
} RoutineStep;

typedef struct {
    RoutineStep *items;
    size_t count, capacity;
} RoutineSteps;

typedef struct {
    bool is_float, is_invariant, is_constant, is_variable;
    int64_t constant;
} VirtualFacts;

typedef struct {
    Virtual *values;
    size_t count;
} RoutineSnapshot;

/* A branch that was not taken on the way to some point, and the one before it. */
typedef struct PassedBranch {
    RoutineStep step;
    const struct PassedBranch *before;
    size_t count;
} PassedBranch;

typedef struct {
    uint32_t uses;
    const PassedBranch *passed; /* on every way to it so far */
    RoutineSnapshot *snapshot;  /* of an exit, or else NULL */
    uint32_t exit;
} RoutineLabel;

typedef struct {
    Arena *arena;
    RoutineSteps prologue, body;
    VirtualFacts *virtuals;
    size_t virtual_count, virtual_capacity;
    RoutineLabel *labels;
    size_t label_count, label_capacity;
    Virtual argument;
    bool is_reachable;          /* the end of the body is */
    const PassedBranch *passed; /* on every way there */
} Routine;

/* It is all in the arena. */
Routine *routine_new(Arena *arena);

/* A register that is set only by routine_move(), as often as need be. */
Virtual routine_variable(Routine *routine, bool is_float);

/* Each of these gives a register that is never set again. */
Virtual routine_constant(Routine *routine, int64_t value);
Virtual routine_float_constant(Routine *routine, double value);
Virtual routine_copy(Routine *routine, Virtual from);
Virtual routine_integer(Routine *routine, IntegerOp op, Virtual a, Virtual b);
Virtual routine_checked(Routine *routine, IntegerOp op, Virtual a, Virtual b, Label overflow);
Virtual routine_float(Routine *routine, FloatOp op, Virtual a, Virtual b);
Virtual routine_unary(Routine *routine, FloatUnaryOp op, Virtual a);
Virtual routine_fma(Routine *routine, Virtual a, Virtual b, Virtual c);
Virtual routine_mask(Routine *routine, Comparison comparison, Virtual a, Virtual b);
Virtual routine_select(Routine *routine, Virtual mask, Virtual a, Virtual b);
Virtual routine_transfer(Routine *routine, RegisterTransfer transfer, Virtual from);

/* The index may be 0. */
typedef struct {
    Virtual base, index;
    uint8_t shift;
    int32_t offset;
} RoutineCell;

Virtual routine_load(Routine *routine, CellType type, RoutineCell cell);
void routine_store(Routine *routine, CellType type, RoutineCell cell, Virtual value);

/* For a cell that nothing changes while the routine runs. It may be hoisted, so any check that
 * makes it safe must come from routine_guard(). */
Virtual routine_load_fixed(Routine *routine, CellType type, RoutineCell cell);

/* At most two integers and three doubles, and 0 for the rest. The result has 64 bits. */
Virtual routine_call(Routine *routine, uintptr_t function, bool gives_float, Virtual a, Virtual b,
                     Virtual c);

/* For a function that gives a double, and neither reads nor changes anything. It may be hoisted. */
Virtual routine_call_pure(Routine *routine, uintptr_t function, Virtual a, Virtual b, Virtual c);

void routine_move(Routine *routine, Virtual to, Virtual from);

/* As routine_move(), in the prologue, from an invariant. */
void routine_initialise(Routine *routine, Virtual to, Virtual from);

Label routine_label(Routine *routine);

/* A label that needs no binding. The values go to consecutive words at the argument. */
Label routine_exit(Routine *routine, RoutineSnapshot *snapshot, uint32_t number);

void routine_bind(Routine *routine, Label label);
void routine_jump(Routine *routine, Label label);

/* Branches if the comparison of two integers, or two floats, has that outcome. */
void routine_branch(Routine *routine, Comparison comparison, bool outcome, Virtual a, Virtual b,
                    Label label);

static inline bool routine_is_invariant(const Routine *routine, Virtual value) {
    return routine->virtuals[value].is_invariant;
}

/* In the prologue: takes the exit unless the comparison of two invariants holds. */
void routine_guard(Routine *routine, Comparison comparison, Virtual a, Virtual b, Label exit);

typedef uint32_t RoutineFn(void *argument);

/* A temporary whose entry is a RoutineFn, or NULL if the routine is too large or the system
 * refuses. The routine is used up, except for printing. */
MachineCode *routine_compile(Routine *routine, const ScalarTarget *target);

void routine_print(const Routine *routine, FILE *file);

/* Makes room in an array in an arena for one more item, and gives the array. */
void *routine_grown(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

#endif
