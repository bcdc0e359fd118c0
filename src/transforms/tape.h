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

/* How a parent's share follows from an entry's cotangent g. */
typedef enum {
    SHARE_SIGNED = 0, /* g or -g, for a slope of 1 or -1 */
    SHARE_SCALED = 1, /* g times the slope, but 0 if g is 0 */
    SHARE_ZERO = 2,
} ShareRule;

/* An edge is a ShareRule, these flags, and above them the number of the parent: an earlier entry,
 * or one of the tape's sources. */
enum { EDGE_EXISTS = 4, EDGE_IS_SOURCE = 8, EDGE_IS_ELEMENT = 16, EDGE_SHIFT = 5 };

typedef struct {
    uint32_t edge[2];
    union {
        double slope[2];
        struct {
            double one;
            size_t index;
        } element; /* if its only edge is to an element of a source */
    };
} TapeEntry;

/* A value outside a tape: a node, or an entry of an older tape. */
typedef struct {
    GraphNode *node; /* owned */
    Array *form;     /* owned: if its elements are read, a hollow array like the node's; or NULL */
    size_t entry;
} TapeSource;

typedef struct Tape {
    GROWING(TapeEntry) entries;
    GROWING(TapeSource) sources;

    /* The cotangents of the entries, from the first share until the sweep has passed; or NULL. */
    double *sums;        /* at first -0, to which adding changes no number */
    bool *is_reached;    /* in the same block */
    Array **traced_sums; /* NULL until a share is traced. Each is owned, or NULL for the number. */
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

void tape_begin_sums(Tape *tape);
void tape_drop_sums(Tape *tape);
void tape_drop_edges(Tape *tape);

/* For compiled code, which keeps a number as a double and a TapeMark, and makes no wrapper. It
 * writes the entries itself. */

/* Where a number is on the tape at hand, as an edge with no rule; or 0, for a constant. */
typedef int64_t TapeMark;

enum { TAPE_REFUSES = -1 };

static inline TapeMark tape_mark(size_t entry) {
    return (TapeMark)(entry << EDGE_SHIFT | EDGE_EXISTS);
}

/* Whether the tape has this function. */
bool tape_takes(MapKind kind);

/* Slopes whose rule is SHARE_SCALED: that of a function of x alone, whose result is y; that of a ^
 * b in a, and in b over the result; and that of logaddexp in its own operand. */
double tape_unary_slope(MapKind kind, double x, double y);
double tape_base_slope(double a, double b);
double tape_exponent_factor(double a, double b);
double tape_logaddexp_slope(double own, double other);

/* The room that a run of compiled code asks for. */
typedef struct {
    size_t least_entries, likely_entries, sources;
} TapeRoom;

/* Gives the level a tape with that room. False if it may have none. */
bool tape_prepare(ReverseLevel *level, TapeRoom room);

/* Gives the mark of x on that tape, and cannot fail; or TAPE_REFUSES, if that is full or the
 * general path is needed. The mark of a tensor serves for edges to its elements. */
TapeMark tape_read(ReverseLevel *level, const Array *x);

/* The number as an array again, and a temporary. The mark is not 0. */
Array *tape_wrap(ReverseLevel *level, double number, TapeMark mark);

#endif
