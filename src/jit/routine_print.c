/* routine_print.c: a routine as text, for --dump=ir. */
#include <inttypes.h>
#include <string.h>

#include "jit/routine.h"

static const char *variant_name(const RoutineStep *step) {
    static const char *const integers[] = {"add", "sub", "mul", "and", "or", "xor",
                                           "shl", "shr", "sar", "div", "rem"};
    static const char *const floats[] = {"add", "sub", "mul", "div", "and", "andnot", "or", "xor"};
    static const char *const unaries[] = {"move",  "sqrt", "neg",   "abs", "round",
                                          "floor", "ceil", "trunc", "f32"};
    static const char *const transfers[] = {"bits", "bits", "float", "truncate"};
    static const char *const cells[] = {"u8", "u32", "i32", "i64", "f32", "f64"};
    static const char *const comparisons[] = {
        "==", "!=", "<", ">=", ">", "<=", "below", "not-below"};
    static const char *const *const names[] = {
        [DO_INTEGER] = integers,   [DO_CHECKED] = integers, [DO_FLOAT] = floats,
        [DO_UNARY] = unaries,      [DO_LOAD] = cells,       [DO_STORE] = cells,
        [DO_TRANSFER] = transfers, [DO_MASK] = comparisons, [DO_BRANCH] = comparisons};
    return names[step->opcode] ? names[step->opcode][step->variant] : "";
}

static const char *opcode_name(const RoutineStep *step) {
    static const char *const names[] = {
        [DO_ARGUMENT] = "argument", [DO_CONSTANT] = "constant", [DO_MOVE] = "move",
        [DO_FMA] = "fma",           [DO_MASK] = "mask ",        [DO_SELECT] = "select",
        [DO_LOAD] = "load ",        [DO_STORE] = "store ",      [DO_CALL] = "call",
        [DO_JUMP] = "jump",         [DO_CHECKED] = "checked "};
    if (step->opcode == DO_BRANCH)
        return step->outcome ? "if " : "unless ";
    return names[step->opcode] ? names[step->opcode] : "";
}

static void print_virtual(const Routine *routine, Virtual virtual, FILE *file) {
    const VirtualFacts *facts = &routine->virtuals[virtual];
    if (facts->is_constant)
        fprintf(file, " %" PRId64, facts->constant);
    else if (virtual)
        fprintf(file, " %c%" PRIu32, facts->is_float ? 'f' : 'i', virtual);
}

static void print_step(const Routine *routine, const RoutineStep *step, FILE *file) {
    fputs("   ", file);
    print_virtual(routine, step->to, file);
    fprintf(file, "%s %s%s", step->to ? " =" : "", opcode_name(step), variant_name(step));
    for (size_t i = 0; i < COUNT_OF(step->in); i++)
        print_virtual(routine, step->in[i], file);
    double number;
    memcpy(&number, &step->constant, sizeof number);
    if (step->opcode == DO_CONSTANT)
        fprintf(file, " %.17g", number);
    else if ((step->opcode == DO_LOAD || step->opcode == DO_STORE) && step->constant)
        fprintf(file, " +%" PRId64, step->constant);
    else if (step->opcode >= DO_JUMP && routine->labels[step->label].snapshot)
        fprintf(file, " -> exit %" PRIu32, routine->labels[step->label].exit);
    else if (step->opcode >= DO_JUMP)
        fprintf(file, " -> L%" PRIu32, step->label);
    fputc('\n', file);
}

void routine_print(const Routine *routine, FILE *file) {
    for (size_t i = 0; i < routine->body.count; i++) {
        const RoutineStep *step = &routine->body.items[i];
        if (step->opcode == DO_LABEL && routine->labels[step->label].uses > 0)
            fprintf(file, "  L%" PRIu32 ":\n", step->label);
        else if (step->opcode != DO_LABEL && step->opcode != DO_NOTHING)
            print_step(routine, step, file);
    }
}
