/* instruction.h: the inside of a program, which program.c builds and program_run.c runs. */
#ifndef TWILL_INSTRUCTION_H
#define TWILL_INSTRUCTION_H

#include "tensor/program.h"

/* The register that stands for the reader's room. */
enum { ROOM = 0 };

enum { LONGEST_CHAIN = 32, NOT_CARRIED = -1 };

/* One kernel call. */
typedef struct {
    enum { MAP, LOAD, STORE } action;
    MapKind kind;
    int count;
    const Kernels *kernels;
    const Walk *walk; /* NULL unless an operand of more than one element is broadcast */
    Location in[TRACKS], out;
    size_t last_reader; /* of out, if that is a register */

    /* Cheap maps that follow one another form a chain, and run as the links of one call. */
    int chain_length;       /* at the first of them, and 1 for an instruction on its own */
    const Walk *chain_walk; /* at the first: one whose rows are those of all their walks */
    int carried;            /* the operand that the link before has computed */
    bool is_only_carried;   /* nothing but the next link reads out */
} Instruction;

struct Program {
    size_t count, registers, cost;
    size_t widest; /* bytes in an element */
    Instruction code[];
};

#endif
