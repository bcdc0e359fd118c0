/* parcel.h: serialisation of any value, closures too, for another runtime or another process.
 *
 * A closure travels with its upvalues and with the variables that its code names, and the other
 * side compiles its own code from the module's text. Sharing and cycles are kept.
 *
 * A parcel goes out to the workers *on loan*: it points at the elements of the caller's arrays.
 * Results come back *sealed*, as one run of bytes that may also be sent to another rank. */
#ifndef TWILL_PARALLEL_PARCEL_PARCEL_H
#define TWILL_PARALLEL_PARCEL_PARCEL_H

#include "parallel/parcel/blob.h"
#include "parallel/parcel/captives.h"
#include "parallel/parcel/lasting.h"
#include "vm/builtin.h"

typedef struct Cell Cell;

/* It never changes, so any thread may read it. */
typedef struct {
    const Cell *cells;
    const uint64_t *starts; /* of the sections, among the cells */
    const Chars *payloads;
    size_t section_count;
    bool may_have_cycles;
} Parcel;

/* Packing. In a value that is packed, KIND_INTERNAL stands for a Module. */

static inline bool never_returns(const Builtin *builtin) {
    return strcmp(builtin->result, "Never") == 0;
}

typedef struct {
    Captives *captives;
    Parcel parcel; /* if it was asked for */
    bool may_act;  /* they reach a builtin that writes files or takes input */
} Captured;

/* Freezes all that the values reach. If `lends`, it also packs them with the machine's
 * declarations. It leaves temporaries, which the result needs, and fails on a traced tensor. */
Captured parcel_capture(Machine *machine, const Value *values, size_t count, bool lends);

/* The caller owns it. Captives, which may be NULL, go by their numbers. */
Blob *parcel_seal(Machine *machine, const Captives *captives, const Value *values, size_t count);

/* A hash of all that a value holds. */
uint64_t parcel_digest(Machine *machine, Value value);

/* Unpacking */

/* The values of a sealed parcel, as a temporary. `originals` are what parcel_capture() gave. */
List *parcel_unseal(Machine *machine, const Captives *originals, Chars sealed);

/* A worker's reading of a lent parcel. It copies each value when that is first asked for. */
typedef struct Unpacker Unpacker;

/* A temporary, which binds the parcel's variables until it is released. Whatever points into the
 * loan keeps `lender` alive. The copies are added to `captives`. */
Unpacker *parcel_borrow(Machine *machine, const Parcel *parcel, Captives *captives, Object *lender);

/* Borrowed from the unpacker. */
Value parcel_value(Unpacker *unpacker, size_t index);

#endif
