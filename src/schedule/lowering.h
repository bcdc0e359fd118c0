/* lowering.h: where each node's elements are, while a graph is lowered in order.
 *
 * A node can have three homes: scalar instructions, an address, and an Array in a slot. It gets the
 * one that its own lowering gives, and any other when a user first asks for that. When its last
 * user has been lowered its homes are given up, which plans the reuse of the workspace. */
#ifndef TWILL_SCHEDULE_LOWERING_H
#define TWILL_SCHEDULE_LOWERING_H

#include "schedule/schedule.h"

enum {
    TINY_ELEMENTS = 9,        /* the most that are kept as scalars */
    SMALL_ELEMENTS = 1 << 15, /* the most that are kept in the workspace */
};

/* A part of the workspace, or the array in a slot. Several nodes may share one. 0 is none. */
typedef uint32_t StorageId;

typedef struct {
    ByteAddress address;
    uint32_t bytes; /* in the workspace */
    uint32_t holders;
    StorageId next_free;
    bool is_read; /* the slot's elements have been asked for */
} Storage;

typedef struct {
    uint32_t first_scalar; /* in the lowering's list, from 1; or 0 */
    StorageId memory, array;
    uint32_t offset;      /* of its elements in `memory` */
    StorageId transposed; /* a copy with the last two axes swapped, for products */
    StorageId reals;      /* a mask as its kernel left it, in the dtype `real` */
    DType real;
    bool is_deferred; /* a broadcast that is not lowered unless a user cannot see through it */
} NodeHomes;

enum { MOST_FOLDED = 4 }; /* maps in one epilogue */

/* The latest product, while maps may still be folded into it. */
typedef struct {
    PlannedProduct *product;
    size_t code_count; /* of the scalar program, just after it */
    Footprint footprints[3 + MOST_FOLDED * (TRACKS + 1)];
    size_t footprint_count;
} OpenProduct;

typedef struct {
    Object object;
    Dataflow *flow;
    Schedule *schedule;
    NodeHomes *homes;
    GROWING(ScalarId) scalars;
    GROWING(Storage) storages;
    WordMap free_by_bytes;
    OpenProduct open;
} Lowering;

/* A node that is being lowered, with its call on hollow operands. */
typedef struct {
    FlowId id;
    const Array *result; /* hollow */
    const FlowId *in;
    OpCall call;
} LoweredCall;

/* homes.c */

/* A temporary. It gives the inputs and the constants their slots. */
Lowering *lowering_new(Dataflow *flow, Schedule *schedule);

static inline const Array *form_of_node(const Lowering *l, FlowId id) {
    return flow_node(l->flow, id)->array;
}

void add_action(Lowering *l, Action action);

/* A copy that lasts as long as the schedule. */
void *lasting_copy(Lowering *l, const void *data, size_t bytes);

/* Element `index` of a node that is f64, or is tiny. */
ScalarId scalar_of(Lowering *l, FlowId id, size_t index);
ByteAddress address_of_node(Lowering *l, FlowId id);
uint32_t slot_of(Lowering *l, FlowId id);

/* These give a node its first home. */
void set_scalars(Lowering *l, FlowId id, const ScalarId *scalars);
ByteAddress give_memory(Lowering *l, FlowId id);
uint32_t give_slot(Lowering *l, FlowId id);

/* Its elements are the other's, from an offset on. */
void share_memory(Lowering *l, FlowId id, FlowId other, size_t offset);

/* Whether the node at hand is the other's last user, and may overwrite its memory. */
bool may_overwrite(const Lowering *l, FlowId other);

/* Gives the node memory that starts with the other's elements: theirs, or a copy. */
ByteAddress give_memory_from(Lowering *l, FlowId id, FlowId other);

/* Room for the length of one node's lowering. */
StorageId take_workspace(Lowering *l, size_t bytes);
void release_storage(Lowering *l, StorageId id);

static inline ByteAddress storage_address(const Lowering *l, StorageId id) {
    return l->storages.items[id].address;
}

/* Workspace with the node's elements in another dtype, of which one is a real. It must not be
 * written. */
StorageId converted_copy(Lowering *l, FlowId id, DType dtype);

/* One of the node's users has been lowered. */
void use_up(Lowering *l, FlowId id);

/* Gives up the node's homes, if it has no users. */
void leave_if_unused(Lowering *l, FlowId id);

/* schedule.c */

/* Gives a call its first home, and uses up its operands. */
void lower_call(Lowering *l, FlowId id);

/* How a gather, a permutation or a broadcast reads its first operand; or NULL for any other call.
 */
const View *view_of_call(const LoweredCall *c);

/* The runs of a reduction whose axes are neighbours. False for any other. */
bool runs_of_reduction(const LoweredCall *c, Runs *runs);

/* epilogue.c */

/* Adds the action of a product. */
void add_product(Lowering *l, Action action, PlannedProduct product);

/* Adds the action of a map, whose operands and result are all of that real. */
void add_map(Lowering *l, Action map, size_t operand_count, DType real);

/* lower_scalar.c and lower_direct.c. Each gives false, and adds nothing, if it does not suit. */

bool lower_to_scalars(Lowering *l, const LoweredCall *c);
bool lower_directly(Lowering *l, const LoweredCall *c);

#endif
