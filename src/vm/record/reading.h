/* reading.h: the values that recorded code read from outside, and the guards on them.
 *
 * A reading is the way to one value, from the run's own values or from an earlier reading, and what
 * must be found there. The elements of tensors, numbers and the states of generators are the
 * graph's inputs. Everything else is guarded: kinds, forms, lengths, keys, Bools, I64s, Strs, the
 * code of functions, and which variables and mutable objects are one and the same. */
#ifndef TWILL_VM_RECORD_READING_H
#define TWILL_VM_RECORD_READING_H

#include "base/growing.h"
#include "base/random_state.h"
#include "base/word_map.h"
#include "vm/record/hot.h"
#include "vm/record/wrapping.h"

typedef uint32_t ReadingId;

#define NO_READING NOT_IN_MAP

typedef enum __attribute__((packed)) {
    ROUTE_HEAD,
    ROUTE_VALUE, /* number `index` of the run's */
    ROUTE_VARIABLE,
    ROUTE_UPVALUE, /* from here on, a part of the parent: number `index` of its kind */
    ROUTE_ITEM,
    ROUTE_ENTRY,
    ROUTE_INNER, /* a case's payload, or what a builtin has captured */
} Route;

typedef struct {
    Route route;
    uint32_t index;
    ReadingId parent;
    Str *key;                    /* of an entry; owned */
    Variable *linked, *in_force; /* the one that the name leads to, and the one with the value */

    /* An earlier reading of the same variable, or of the same object. If there is one, that is all
     * there is to check. */
    ReadingId same_place, same_object;

    Kind kind;
    int64_t word;         /* a Bool or an I64; a length; an input's number; or a first layer */
    const void *identity; /* a record's origin, a closure's Function, or a Builtin */
    Object *held;         /* owned: a Str, a case's name, a form, a view, a Native or a module */
} Reading;

/* Such a tensor has layers (wrapping.h), and no form of its own. */
static inline bool is_wrapped_reading(const Reading *reading) {
    return reading->kind == KIND_TENSOR && !reading->held;
}

/* The program's generator is input 0. */
typedef struct {
    GROWING(Reading) all;
    const void *identity; /* the run's */
    size_t value_count;
    size_t struct_epoch, enum_epoch;
    ScopeView *view; /* owned, or NULL: the frame's, which keeps its variables alive */
    WordMap seen;    /* for the check: the mutable things that it has met */
    Wrapping wrapping;
} Readings;

static inline bool is_mutable(Kind kind) {
    return kind == KIND_TENSOR || kind == KIND_GENERATOR || kind == KIND_LIST ||
           kind == KIND_RECORD || kind == KIND_DICT;
}

/* Where the value is, given the places of the earlier readings; or NULL if that has changed. */
Value *reading_place(const Reading *reading, const HotRun *run, Value *const *places);

/* Fills in the place of each, and gives whether every guard holds. */
bool readings_hold(Readings *readings, const HotRun *run, Value **places);

/* The input for a number, a tensor or a generator. */
Array *input_for(Value value);
Array *state_array(const Random *random);

void readings_free(Readings *readings);

#endif
