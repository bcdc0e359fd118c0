/* action.h: the steps of a schedule that work on whole arrays, each settled in advance.
 *
 * A run has a table of slots. One is its workspace, where small arrays lie at planned addresses,
 * without headers. Each of the others may hold an Array. */
#ifndef TWILL_SCHEDULE_ACTION_H
#define TWILL_SCHEDULE_ACTION_H

#include "cpu/gemm.h"
#include "cpu/transfer.h"
#include "kernel/kernel.h"
#include "ops/op.h"

enum { WORKSPACE_SLOT };

typedef struct {
    Array *array;   /* owned, or NULL */
    char *elements; /* once they have been asked for */
} RunSlot;

typedef struct {
    uint32_t slot, offset;
} ByteAddress;

static inline void *bytes_at(const RunSlot *slots, ByteAddress address) {
    return slots[address.slot].elements + address.offset;
}

/* Memory that a step touches, where several steps are to run together, block by block. */
typedef struct {
    ByteAddress first;
    size_t bytes;
    bool is_written;
    bool is_by_block; /* each block of the step touches only the same block of it */
} Footprint;

static inline bool footprints_conflict(Footprint a, Footprint b) {
    size_t x = a.first.offset, y = b.first.offset;
    bool overlap = a.first.slot == b.first.slot && x < y + b.bytes && y < x + a.bytes;
    return overlap && (a.is_written || b.is_written) && !(a.is_by_block && b.is_by_block && x == y);
}

/* A call of a primitive on the arrays in some slots. Its results go to consecutive ones. */
typedef struct {
    OpCall call;       /* without its operands */
    bool moves_target; /* of a write, whose slot it empties, so that it can work in place */
    uint32_t operands[];
} SlotCall;

typedef struct Action Action;

typedef struct {
    DType real;
    Matrix a, b; /* without their data */
    ProductSize size;
    Action *epilogue; /* maps, each with the product's rows and columns */
    size_t epilogue_count;
} PlannedProduct;

typedef void ActionFn(const Action *action, RunSlot *slots);

struct Action {
    ActionFn *run;
    ByteAddress out, in[TRACKS];
    uint32_t rows, columns;
    union {
        struct {
            MapKernel *kernel;
            uint32_t row_step[TRACKS];
            bool repeats[TRACKS];
            uint8_t kind, real; /* the kernel's MapKind and DType */
        } map;
        struct {
            DType from, to;
        } convert;
        struct {
            const View *view;
            Transfer kind;
            DType dtype;
            bool has_ids;
        } transfer;
        RowKernel *fold;
        DType real;
        const PlannedProduct *product;
        const SmallProduct *small;
        const struct MapChain *chain;
        const SlotCall *call;
        Form form;
    };
};

/* On addresses. Unless it says otherwise, each writes `rows` by `columns` elements to `out`. */
ActionFn act_map, act_convert, act_product;
ActionFn act_small_product; /* with the kernel's a as in[0] */
ActionFn act_fold_rows;     /* one for each row of in[0] */
ActionFn act_sum_columns;   /* one for each column */
ActionFn act_copy;          /* `columns` bytes */
ActionFn act_transfer;      /* between the array at `out` and the packed in[0], by the ids in[1] */
ActionFn act_guard;         /* that in[0] and in[1] have the same `columns` bytes */

/* On out.slot. */
ActionFn act_box;  /* fills it with an array of the elements at in[0] */
ActionFn act_read; /* computes its array, and sets its elements */
ActionFn act_drop;
ActionFn act_call;

/* A guard ends a run by failing. */
_Noreturn void fail_guard(void);

#endif
