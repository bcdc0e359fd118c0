/* tile_code.h: the instructions of a tile program, which its executor and its loops share. */
#ifndef TWILL_IR_TILE_CODE_H
#define TWILL_IR_TILE_CODE_H

#include "ir/tile_program.h"

enum { ROOM = 0 }; /* the register that stands for the reader's room */

/* One kernel call. Until the program is finished, the register that instruction i writes is
 * numbered i + 1. */
typedef struct {
    enum { MAP, LOAD, STORE } action;
    MapKind kind;
    int count;
    DType real;
    const Kernels *kernels;
    const Walk *walk; /* NULL unless an operand of more than one element is broadcast */
    Location in[TRACKS], out;
    size_t last_reader;          /* of out, if that is a register */
    const struct TileLoop *loop; /* the compiled run that it belongs to, or NULL */
} Instruction;

static inline bool is_register(Location location) {
    return !location.data && location.reg != ROOM;
}

typedef struct {
    size_t begin, count;
    size_t register_bytes;
    char *registers, *room;
    void *totals;  /* of a sink */
    size_t summed; /* how many elements they have taken */
} ProgramTile;

/* Where a value's part of the tile starts. All of a broadcast operand belongs to every tile. */
ALWAYS_INLINE char *tile_address(const Location *location, const ProgramTile *tile) {
    if (location->data)
        return element_address(location->data, location->dtype,
                               location->is_broadcast ? 0 : tile->begin);
    return location->reg == ROOM
               ? tile->room
               : tile->registers + (size_t)(location->reg - 1) * tile->register_bytes;
}

#endif
