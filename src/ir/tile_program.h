/* tile_program.h: the reference executor: elementwise steps as kernel calls, a tile at a time.
 *
 * Every elementwise result of any size is computed by the kernels of kernel.h. A
 * program calls them in turn on a tile of consecutive elements, and keeps what
 * lies between two calls in registers: tiles that stay in the first-level cache.
 * Each step rounds to its own dtype, so how steps are grouped changes no bit.
 *
 * All the steps of a program have the same count of elements, and their shapes
 * matter only to the operands that they broadcast. A program is a temporary. */
#ifndef TWILL_IR_TILE_PROGRAM_H
#define TWILL_IR_TILE_PROGRAM_H

#include "kernel/kernel.h"
#include "tensor/array.h"
#include "tensor/walk.h"

typedef enum {
    STEP_MAP,       /* a kernel, with its operands converted to `real` and its result from it */
    STEP_BROADCAST, /* the same, where the kernel is known to leave in[0] as it is */
    STEP_CONVERT,   /* in[0] in another dtype */
} StepKind;

/* An operand with fewer elements than the result is broadcast, and is in the real type already.
 * Any other is read in row-major order, whatever its shape. */
typedef struct {
    StepKind kind;
    MapKind map;
    DType real;
    int count;
    Array *in[TRACKS];
} Step;

/* The time that a step takes for one element, relative to an addition. */
size_t step_cost(const Step *step);

/* Where a program finds a value. */
typedef struct {
    char *data;   /* NULL for a register */
    uint16_t reg; /* which one */
    bool is_broadcast;
    DType dtype;
} Location;

/* The elements of x, as an operand of a step that has `count` of them, or as its result. */
Location location_of(const Array *x, size_t count);
Location location_of_result(Array *x);

/* A register that the program picks, and the room that tile_program_read is given. */
Location location_in_register(DType dtype);
Location location_in_room(DType dtype);

typedef struct TileProgram TileProgram;

/* For at most this many steps, each on so many elements. */
TileProgram *tile_program_new(size_t steps, size_t elements);

/* Appends a step whose result has this shape, and says where later steps find the result,
 * which in a register may have a wider dtype than was asked for. It may
 * overwrite an operand whose elements have the same size, if no later step reads that. */
Location tile_program_add(TileProgram *program, const Step *step, Shape shape, const Location *in,
                          Location out);

/* A sum that is to consume the result, which it sees as rows of some length. Its totals are
 * SUM_LANES partial sums for each row, or one sum for each column. */
typedef struct {
    enum { NO_SINK, ROW_SUMS, COLUMN_SUMS } kind;
    size_t length;
} Sink;

/* After the last step. Gives the time for one element, relative to an addition. */
size_t tile_program_finish(TileProgram *program, Sink sink);

/* Whether the sink was compiled into the program, which then cannot be read, but only added up. */
bool tile_program_adds(const TileProgram *program);

/* Runs the steps for all `count` elements, on all cores. */
void tile_program_run(const TileProgram *program, size_t count);

/* Runs them for some elements on the calling thread, which may be in a piece of pool work.
 * Returns where those elements of the last step's result are: in room, or in its array. */
const void *tile_program_read(const TileProgram *program, size_t begin, size_t count, void *room);

/* Adds elements to the sink's totals: the first `columns` of each of some rows from `begin` on. For
 * sums of rows, `begin` is the start of a row or of a block of SUM_BLOCK in it. */
void tile_program_add_up(const TileProgram *program, size_t begin, size_t rows, size_t columns,
                         void *totals);

#endif
