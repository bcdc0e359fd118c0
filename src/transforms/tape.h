/* tape.h: reverse mode's lean path, for plain numbers that one level alone follows.
 *
 * Their slopes are constants to every other transform. So a run of operations on them is one node
 * of the graph, a tape, with an entry of two parents and two slopes for each. A wrapper's state is
 * then the tape, and its number is the entry's. Shares have the bits of the rules in ops/slope.c,
 * and are added in the order that separate nodes would give. */
#ifndef TWILL_TRANSFORMS_TAPE_H
#define TWILL_TRANSFORMS_TAPE_H

#include "base/growing.h"
#include "kernel/kernel.h"
#include "transforms/graph.h"
#include "transforms/reverse.h"

/* A number, with its wrapper if it is not a constant. */
typedef struct {
    double value;
    Traced *wrapper;
} ScalarOperand;

/* Whether x is a stored f64 array that one reverse level alone follows. */
static inline bool is_lean_array(const Array *x) {
    const Level *level = x->traced ? ((const Traced *)x)->level : NULL;
    return level && level->transform == &reverse_mode && x->dtype == F64 && !x->owner->traced &&
           x->owner->stored;
}

/* Whether x is such a number. If so, it is put in *operand. */
static inline bool is_lean_operand(Array *x, ScalarOperand *operand) {
    if (x->shape.rank > 0 || !is_lean_array(x))
        return false;
    *operand = (ScalarOperand){.value = array_get(x->owner, 0), .wrapper = (Traced *)x};
    return true;
}

/* The function of a, or of a and b, of which at least one has a wrapper; or NULL if the general
 * path is needed. The result is a temporary, or else `spare`. That is NULL, or one of the wrappers,
 * which the caller would drop next. */
Array *tape_apply(MapKind kind, ScalarOperand a, ScalarOperand b, Traced *spare);

/* An element of a lean array, as a temporary; or NULL, likewise. */
Array *tape_element(Array *x, size_t index);

/* For compiled code, which keeps a number as a double and a TapeMark, and makes no wrapper. */

/* Where a number is on the tape at hand; or 0, for a constant. */
typedef int64_t TapeMark;

enum { TAPE_REFUSES = -1 };

/* Whether tape_append() has this function. */
bool tape_takes(MapKind kind);

/* Gives the level a tape with room for some entries, and so many sources. False if it may have
 * none. */
bool tape_prepare(ReverseLevel *level, size_t sources);

/* The rest use that tape, and cannot fail. */

typedef struct {
    ReverseLevel *level;
    struct Tape *tape; /* the level's */
    int64_t kind;      /* a MapKind */
    TapeMark marks[2];
    size_t index;
    double result;
} TapeCall;

/* Each sets the result and gives its mark; or TAPE_REFUSES, if the tape is full or the general path
 * is needed. The first takes the kind and the marks. The second takes the index, unless x is a
 * number. */
TapeMark tape_append(TapeCall *call, double a, double b);
TapeMark tape_read(TapeCall *call, const Array *x);

/* The number as an array again, and a temporary. The mark is not 0. */
Array *tape_wrap(ReverseLevel *level, double number, TapeMark mark);

/* How a parent's share follows from an entry's cotangent g. */
typedef enum { SHARE_NONE, SHARE_SAME, SHARE_NEGATED, SHARE_SCALED, SHARE_ZERO } ShareRule;

/* An edge is a ShareRule, a flag, and above those the number of the parent: an earlier entry, or
 * with the flag one of the tape's sources. */
enum { EDGE_RULE = 7, EDGE_IS_SOURCE = 8, EDGE_SHIFT = 4 };

typedef struct {
    uint32_t edge[2];
    double slope[2]; /* 1 or -1 where the share is the same or negated */
} TapeEntry;

/* A value outside a tape: a node, an entry of an older tape, or an element of a node's array. */
typedef struct {
    GraphNode *node; /* owned */
    Array *form;     /* owned: for an element, a hollow array like the node's; or else NULL */
    size_t entry;    /* or the element */
} TapeSource;

typedef struct Tape {
    GROWING(TapeEntry) entries;
    GROWING(TapeSource) sources;

    /* The cotangents, from the first share until the sweep has passed; or NULL. */
    struct TapeSum {
        double number; /* at first -0, to which adding changes no number */
        Array *array;  /* owned: in place of the number, once a share has been traced */
        bool is_reached;
    } * sums;
    bool has_traced_sums;
} Tape;

/* Two kinds of node have no Op: one whose attributes are a Tape, and an outlet, whose attributes
 * are a TapeSource. A node of the usual kind has an outlet as its parent where its operand is an
 * entry. */
extern const Class tape_class, tape_outlet_class;

static inline bool is_tape(const GraphNode *node) {
    return node->object.class == &tape_class;
}

static inline Tape *tape_of(GraphNode *node) {
    return (Tape *)node->in;
}

static inline TapeSource *outlet_source(GraphNode *node) {
    return (TapeSource *)node->in;
}

/* The wrapper's node, or for an entry an outlet, as a reference that the caller owns. */
GraphNode *parent_node(const Traced *wrapper);

void tape_drop_sums(Tape *tape);
void tape_drop_edges(Tape *tape);

#endif
