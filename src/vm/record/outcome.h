/* outcome.h: what recorded code gave and stored, as a recipe for making that again from the graph's
 * outputs. */
#ifndef TWILL_VM_RECORD_OUTCOME_H
#define TWILL_VM_RECORD_OUTCOME_H

#include "base/arena.h"
#include "ops/op.h"
#include "vm/record/mirror.h"

typedef uint32_t PartId;

/* One value. The parts of a container come before it. */
typedef struct {
    enum { PART_CONSTANT, PART_READING, PART_OUTPUT, PART_CONTAINER } source;
    uint32_t number; /* of the reading or the output; or the count of members */
    Value value;     /* owned: a constant, or a case's name */
    Kind kind;       /* of a container */
    const struct Origin *origin;
    const struct PartMember *members;
} OutcomePart;

typedef struct {
    enum {
        STORE_VALUE,    /* part `number`, in the reading's place */
        STORE_ARRAY,    /* output `number`, in its tensor */
        STORE_ELEMENTS, /* a write to its tensor, of output `number`, and of any ids in the next */
        STORE_DRAWS,    /* advances its generator, or with NO_READING the program's */
    } action;
    ReadingId reading;
    uint64_t number;
    OpCall write; /* without its operands */
} OutcomeStore;

typedef struct {
    GROWING(OutcomePart) parts;
    GROWING(OutcomeStore) stores;
    PartId result, returned; /* the second is the value of a `return` that is on its way out */
    bool draws;              /* from any generator */
    Arena arena;
} Outcome;

/* After the run on the mirror. It adds the graph's outputs, or fails. */
void outcome_describe(Outcome *outcome, const Mirror *mirror, Value result, Value returned);

/* Every part, as temporaries. This changes nothing. */
const Value *outcome_make(const Outcome *outcome, Value *const *places, Array *const *outputs);

/* Whether no store would change a frozen object. */
bool outcome_is_allowed(const Outcome *outcome, const Readings *readings, Value *const *places);

/* Makes the stores. */
void outcome_commit(const Outcome *outcome, const Readings *readings, Value *const *places,
                    const Value *parts, Array *const *outputs);

void outcome_free(Outcome *outcome);

#endif
