/* tile_loop.h: a run of a tile program's cheap instructions, as one compiled loop.
 *
 * The values that only the run reads stay in vector registers. The loop follows a broadcast operand
 * row by row, unless its rows are short: then the tile's part of it is first written out whole. */
#ifndef TWILL_IR_TILE_LOOP_H
#define TWILL_IR_TILE_LOOP_H

#include "ir/tile_code.h"

typedef struct TileLoop {
    size_t first, end; /* its instructions */
    DType real;
    bool adds;      /* it adds the program's result to the sink, and writes none to the room */
    size_t spreads; /* operands that are written out, each to a tile of stack */
    const struct VectorLoop *code;
    size_t operands;
    struct TileOperand *operand;
} TileLoop;

/* Whether the instruction's result needs no place but a vector register. */
static inline bool stays_in_loop(const Instruction *instruction) {
    const TileLoop *loop = instruction->loop;
    return loop && is_register(instruction->out) && instruction->last_reader < loop->end &&
           instruction->out.dtype == loop->real;
}

/* Finds the runs among instructions whose registers are not yet allocated, and sets the `loop` of
 * those that are compiled. The program has so many elements. */
void tile_loops_compile(Instruction *code, size_t count, size_t elements, Sink sink);

void tile_loop_run(const TileLoop *loop, const ProgramTile *tile);

/* Runs a loop that sums columns, and has no spreads, on the tile and the same part of later rows of
 * this length. Does nothing and gives false unless every operand has those rows. */
bool tile_loop_run_strip(const TileLoop *loop, const ProgramTile *tile, size_t rows, size_t length);

#endif
