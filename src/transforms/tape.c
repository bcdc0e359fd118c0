#include "transforms/tape.h"

#include <math.h>

#include "transforms/trap.h"

/* A tape that nothing needs can be freed only as a whole, so none grows without end. */
enum { MOST_ENTRIES = 1024 };

enum { TAPE_NODE_BYTES = sizeof(GraphNode) + sizeof(Tape) + sizeof(ProfileSite *) };

void tape_drop_sums(Tape *tape) {
    for (size_t i = 0; tape->sums && i < tape->entries.count; i++)
        release_if_any(tape->sums[i].array);
    memory_free(tape->sums, tape->entries.count * sizeof *tape->sums);
    tape->sums = NULL;
}

void tape_drop_edges(Tape *tape) {
    tape_drop_sums(tape);
    for (size_t i = 0; i < tape->sources.count; i++)
        release(tape->sources.items[i].node);
    growing_free(tape->entries);
    growing_free(tape->sources);
    *tape = (Tape){0};
}

static void destroy_tape(Object *object) {
    tape_drop_edges(tape_of((GraphNode *)object));
    memory_free(object, TAPE_NODE_BYTES);
}

static void destroy_outlet(Object *object) {
    GraphNode *node = (GraphNode *)object;
    release(outlet_source(node)->node);
    release_if_any(node->cotangent);
    memory_free(node, sizeof(GraphNode) + sizeof(TapeSource));
}

const Class tape_class = {.destroy = destroy_tape};
const Class tape_outlet_class = {.destroy = destroy_outlet};

GraphNode *parent_node(const Traced *wrapper) {
    GraphNode *state = (GraphNode *)wrapper->state;
    if (LIKELY(!is_tape(state)))
        return retain(state);
    GraphNode *node = object_new(&tape_outlet_class, sizeof *node + sizeof(TapeSource));
    *node = (GraphNode){.object = node->object, .age = state->age};
    *outlet_source(node) = (TapeSource){.node = retain(state), .entry = wrapper->number};
    return node;
}

/* Recording */

/* One that follows a full tape is likely to be filled too. */
static NO_INLINE GraphNode *begin_tape(ReverseLevel *level) {
    bool follows_full = level->tape && tape_of(level->tape)->entries.count == MOST_ENTRIES;
    GraphNode *node = object_new(&tape_class, TAPE_NODE_BYTES);
    *node = (GraphNode){
        .object = node->object, .age = level->node_count++, .attribute_bytes = sizeof(Tape)};
    *node_site(node) = profile_site();
    *tape_of(node) = (Tape){0};
    release_if_any(level->tape);
    level->tape = node;
    growing_reserve(tape_of(node)->entries, follows_full ? MOST_ENTRIES : 1);
    return node;
}

/* The level's tape, with room for an entry. A newer node of any kind ends a tape, and so does the
 * next statement if there is a profile. */
ALWAYS_INLINE GraphNode *open_tape(ReverseLevel *level) {
    GraphNode *node = level->tape;
    if (UNLIKELY(!node || node->age + 1 != level->node_count ||
                 tape_of(node)->entries.count == MOST_ENTRIES ||
                 (is_profiling() && *node_site(node) != profile_site())))
        node = begin_tape(level);
    growing_reserve(tape_of(node)->entries, 1);
    growing_reserve(tape_of(node)->sources, 2);
    return node;
}

ALWAYS_INLINE uint32_t edge_to(GraphNode *node, const Traced *parent, ShareRule rule) {
    if (!parent)
        return SHARE_NONE;
    if (parent->state == &node->object)
        return parent->number << EDGE_SHIFT | rule;
    Tape *tape = tape_of(node);
    tape->sources.items[tape->sources.count] =
        (TapeSource){.node = retain(parent->state), .entry = parent->number};
    return (uint32_t)tape->sources.count++ << EDGE_SHIFT | EDGE_IS_SOURCE | rule;
}

/* The slope of a function of one operand, whose result is y. False if it has none here. */
ALWAYS_INLINE bool unary_slope(MapKind kind, double x, double y, double *slope) {
    switch (kind) {
    case MAP_ABS:
        *slope = map_number(MAP_SIGN, x, 0);
        break;
    case MAP_SQUARE:
        *slope = 2 * x;
        break;
    case MAP_SQRT:
        *slope = 0.5 / y;
        break;
    case MAP_EXP:
        *slope = y;
        break;
    case MAP_LOG:
        *slope = 1 / x;
        break;
    case MAP_LOG1P:
        *slope = 1 / (1 + x);
        break;
    case MAP_SIN:
        *slope = map_number(MAP_COS, x, 0);
        break;
    case MAP_COS:
        *slope = -map_number(MAP_SIN, x, 0);
        break;
    case MAP_TANH:
        *slope = 1 - y * y;
        break;
    case MAP_SIGMOID:
        *slope = y * (1 - y);
        break;
    default:
        return false;
    }
    return true;
}

typedef struct {
    double y, slope[2];
    ShareRule rule[2];
} Derivation;

ALWAYS_INLINE bool differentiate(MapKind kind, ScalarOperand left, ScalarOperand right,
                                 Derivation *d) {
    double a = left.value, b = right.value;
    *d = (Derivation){.rule = {SHARE_SCALED, SHARE_SCALED}};
    switch (kind) {
    case MAP_ADD:
        d->y = a + b;
        d->rule[0] = d->rule[1] = SHARE_SAME;
        return true;
    case MAP_SUB:
        d->y = a - b;
        d->rule[0] = SHARE_SAME;
        d->rule[1] = SHARE_NEGATED;
        return true;
    case MAP_NEG:
        d->y = -a;
        d->rule[0] = SHARE_NEGATED;
        return true;
    case MAP_MUL:
        d->y = a * b;
        d->slope[0] = b;
        d->slope[1] = a;
        return true;
    case MAP_DIV:
        d->y = a / b;
        d->slope[0] = 1 / b;
        d->slope[1] = d->y / -b;
        return true;
    case MAP_POW:
        d->y = map_number(MAP_POW, a, b);
        d->slope[0] = b == 0 ? 0 : b * map_number(MAP_POW, a, b - 1);
        return !right.wrapper;
    default:
        if (map_arity(kind) > 1)
            return false;
        d->y = map_number(kind, a, 0);
        return unary_slope(kind, a, d->y, &d->slope[0]);
    }
}

Array *tape_apply(MapKind kind, ScalarOperand a, ScalarOperand b, Traced *spare) {
    ReverseLevel *level = (ReverseLevel *)(a.wrapper ? a.wrapper : b.wrapper)->level;
    Derivation d;
    if ((b.wrapper && b.wrapper->level != &level->level) || level->is_in_checkpoint ||
        nan_trap_state()->is_set || !differentiate(kind, a, b, &d))
        return NULL;
    GraphNode *node = open_tape(level);
    bool reuses = spare && is_unshared(spare) && array_is_writable(spare->array.owner);
    Traced *result = reuses ? spare : (Traced *)trace_wrap(&level->level, array_number(d.y), node);
    Tape *tape = tape_of(node);
    TapeEntry *entry = &tape->entries.items[tape->entries.count];
    entry->edge[0] = edge_to(node, a.wrapper, d.rule[0]);
    entry->edge[1] = edge_to(node, b.wrapper, d.rule[1]);
    entry->slope[0] = d.slope[0];
    entry->slope[1] = d.slope[1];
    *(double *)result->array.stored = d.y;
    result->number = (uint32_t)tape->entries.count++;
    if (result->state != &node->object) {
        release(result->state);
        result->state = retain(node);
    }
    return &result->array;
}
