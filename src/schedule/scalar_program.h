/* scalar_program.h: straight-line code on f64s, in SSA form, with calls of actions among it.
 *
 * An instruction is the value that it gives. Its operations are those of jit/scalar.h, so it turns
 * into machine code one for one, and the interpreter here is the reference for that. */
#ifndef TWILL_SCHEDULE_SCALAR_PROGRAM_H
#define TWILL_SCHEDULE_SCALAR_PROGRAM_H

#include "base/growing.h"
#include "base/word_map.h"
#include "jit/scalar.h"
#include "schedule/action.h"

typedef uint32_t ScalarId;

typedef enum __attribute__((packed)) {
    SCALAR_CONSTANT, /* number in[0] of the program's constants */
    SCALAR_LOAD,     /* from the address in[1], in[2] */
    SCALAR_UNARY,    /* the variant is a FloatUnaryOp */
    SCALAR_BINARY,   /* a FloatOp */
    SCALAR_MASK,     /* a Comparison */
    SCALAR_MAP,      /* a MapKind, by map_number() */
    SCALAR_FMA,
    SCALAR_SELECT,
    SCALAR_STORE,  /* in[0] at the address in[1], in[2]. From here on they give nothing. */
    SCALAR_GUARD,  /* that the two have the same bits */
    SCALAR_ACTION, /* number in[0] */
} ScalarOp;

typedef struct {
    ScalarOp op;
    uint8_t variant;
    uint32_t in[3];
} ScalarInstruction;

typedef struct {
    GROWING(ScalarInstruction) code;
    GROWING(double) constants;
    WordMap constants_by_bits;
    ScalarId recent[256]; /* by hash, to find repeated instructions */
} ScalarProgram;

/* How many of in[] are values. */
static inline int scalar_arity(ScalarOp op) {
    static const uint8_t arities[] = {[SCALAR_UNARY] = 1, [SCALAR_BINARY] = 2, [SCALAR_MASK] = 2,
                                      [SCALAR_MAP] = 2,   [SCALAR_FMA] = 3,    [SCALAR_SELECT] = 3,
                                      [SCALAR_STORE] = 1, [SCALAR_GUARD] = 2,  [SCALAR_ACTION] = 0};
    return arities[op];
}

/* Building. Work on constants is done at once. */

ScalarId scalar_constant(ScalarProgram *program, double value);
ScalarId scalar_load(ScalarProgram *program, ByteAddress from);

/* What the kernel for `kind` gives. It is not MAP_BETAINC or MAP_BETA_DENSITY. */
ScalarId scalar_map(ScalarProgram *program, MapKind kind, const ScalarId *in);

void scalar_store(ScalarProgram *program, ByteAddress to, ScalarId value);
void scalar_guard(ScalarProgram *program, ScalarId value, double expected);
void scalar_action(ScalarProgram *program, uint32_t action);

/* Whether scalar_map() takes a few instructions for this, and no call. */
bool scalar_map_is_inline(MapKind kind);

/* Makes an instruction that gives nothing into one that scalar_program_finish() removes. */
void scalar_erase(ScalarProgram *program, ScalarId id);

/* Removes the values that nothing uses. Nothing may be added afterwards. */
void scalar_program_finish(ScalarProgram *program);

void scalar_program_run(const ScalarProgram *program, const Action *actions, RunSlot *slots);

void scalar_program_free(ScalarProgram *program);

#endif
