#include "transforms/tape.h"

#include <math.h>
#include <string.h>

#include "ops/slope.h"
#include "transforms/trap.h"

/* A tape that nothing needs can be freed only as a whole, so each has a bound. */
enum { MOST_ENTRIES = 8192, MOST_SOURCES = 2 * MOST_ENTRIES };

enum { TAPE_NODE_BYTES = sizeof(GraphNode) + sizeof(Tape) + sizeof(ProfileSite *) };

/* The sums come in whole groups, so that the compiler fills them with vector stores. */
enum { SUMS_IN_A_GROUP = 8 };

static size_t sums_bytes(const Tape *tape) {
    return round_up(tape->entries.count, SUMS_IN_A_GROUP) *
           (sizeof *tape->sums + sizeof *tape->is_reached);
}

void tape_begin_sums(Tape *tape) {
    size_t count = round_up(tape->entries.count, SUMS_IN_A_GROUP);
    double *sums = tape->sums = memory_alloc(sums_bytes(tape));
    for (size_t group = 0; group < count; group += SUMS_IN_A_GROUP)
        for (size_t i = 0; i < SUMS_IN_A_GROUP; i++)
            sums[group + i] = -0.0;
    tape->is_reached = memset(sums + count, false, count * sizeof *tape->is_reached);
}

void tape_drop_sums(Tape *tape) {
    for (size_t i = 0; tape->traced_sums && i < tape->entries.count; i++)
        release_if_any(tape->traced_sums[i]);
    memory_free(tape->traced_sums, tape->entries.count * sizeof(Array *));
    memory_free(tape->sums, sums_bytes(tape));
    tape->traced_sums = NULL;
    tape->sums = NULL;
}

void tape_drop_edges(Tape *tape) {
    tape_drop_sums(tape);
    for (size_t i = 0; i < tape->sources.count; i++) {
        release(tape->sources.items[i].node);
        release_if_any(tape->sources.items[i].form);
    }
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
static NO_INLINE GraphNode *begin_tape(ReverseLevel *level, size_t entries) {
    bool follows_full = level->tape && tape_of(level->tape)->entries.count + entries > MOST_ENTRIES;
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

/* The level's tape, with room for so many entries. A newer node of any kind ends a tape, and so
 * does the next statement if there is a profile. */
ALWAYS_INLINE GraphNode *open_tape(ReverseLevel *level, size_t entries) {
    GraphNode *node = level->tape;
    if (UNLIKELY(!node || node->age + 1 != level->node_count ||
                 tape_of(node)->entries.count + entries > MOST_ENTRIES ||
                 tape_of(node)->sources.count >= MOST_SOURCES ||
                 (is_profiling() && *node_site(node) != profile_site())))
        node = begin_tape(level, entries);
    growing_reserve(tape_of(node)->entries, entries);
    growing_reserve(tape_of(node)->sources, 2);
    return node;
}

ALWAYS_INLINE TapeMark add_source(Tape *tape, TapeSource source) {
    retain(source.node);
    tape->sources.items[tape->sources.count] = source;
    return tape_mark(tape->sources.count++) | EDGE_IS_SOURCE;
}

/* It takes over the form. */
static TapeMark add_tensor(Tape *tape, const Array *x, Array *form) {
    GraphNode *node = (GraphNode *)((const Traced *)x)->state;
    return add_source(tape, (TapeSource){.node = node, .form = form}) | EDGE_IS_ELEMENT;
}

ALWAYS_INLINE TapeMark mark_of(GraphNode *node, const Traced *wrapper) {
    if (!wrapper)
        return 0;
    if (wrapper->state == &node->object)
        return tape_mark(wrapper->number);
    return add_source(tape_of(node),
                      (TapeSource){.node = (GraphNode *)wrapper->state, .entry = wrapper->number});
}

/* The slope of a function of one operand, whose result is y. False if it has none here. */
ALWAYS_INLINE bool unary_slope(MapKind kind, double x, double y, double *slope) {
    switch (kind) {
    case MAP_ABS:
        *slope = isnan(x) ? x : (x > 0) - (x < 0);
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
    case MAP_EXPM1:
        *slope = map_number(MAP_EXP, x, 0);
        break;
    case MAP_LOG:
        *slope = 1 / x;
        break;
    case MAP_LOG1P:
        *slope = 1 / (1 + x);
        break;
    case MAP_LOG2:
        *slope = M_LOG2E / x;
        break;
    case MAP_LOG10:
        *slope = M_LOG10E / x;
        break;
    case MAP_SIN:
        *slope = map_number(MAP_COS, x, 0);
        break;
    case MAP_COS:
        *slope = -map_number(MAP_SIN, x, 0);
        break;
    case MAP_TAN:
        *slope = 1 + y * y;
        break;
    case MAP_SINH:
        *slope = map_number(MAP_COSH, x, 0);
        break;
    case MAP_COSH:
        *slope = map_number(MAP_SINH, x, 0);
        break;
    case MAP_TANH:
        *slope = 1 - y * y;
        break;
    case MAP_SIGMOID:
        *slope = y * (1 - y);
        break;
    case MAP_ERF:
        *slope = M_2_SQRTPI * map_number(MAP_EXP, -(x * x), 0);
        break;
    case MAP_NDTR:
        *slope = map_number(MAP_EXP, -0.5 * (x * x), 0) / ROOT_OF_TWO_PI;
        break;
    case MAP_LOG_NDTR:
        *slope = map_number(MAP_INVERSE_MILLS, x, 0);
        break;
    case MAP_LGAMMA:
        *slope = map_number(MAP_POLYGAMMA, x, 0);
        break;
    default:
        return false;
    }
    return true;
}

double tape_unary_slope(MapKind kind, double x, double y) {
    double slope = NAN;
    unary_slope(kind, x, y, &slope);
    return slope;
}

double tape_base_slope(double a, double b) {
    return b == 0 ? 0 : b * map_number(MAP_POW, a, b - 1);
}

double tape_exponent_factor(double a, double b) {
    return map_number(MAP_LOG, a == 0 && b >= 0 ? 1 : a, 0);
}

double tape_logaddexp_slope(double own, double other) {
    double gap = isinf(own) && own == other ? 0 : own - other;
    double lesser = map_number(MAP_SIGMOID, -fabs(gap), 0);
    return gap > 0 ? 1 - lesser : lesser;
}

typedef struct {
    double y, slope[2];
    ShareRule rule[2];
} Derivation;

ALWAYS_INLINE bool differentiate(MapKind kind, double a, double b, bool follows_b, Derivation *d) {
    *d = (Derivation){.slope = {1, 1}, .rule = {SHARE_SCALED, SHARE_SCALED}};
    switch (kind) {
    case MAP_ADD:
        d->y = a + b;
        d->rule[0] = d->rule[1] = SHARE_SIGNED;
        return true;
    case MAP_SUB:
        d->y = a - b;
        d->rule[0] = d->rule[1] = SHARE_SIGNED;
        d->slope[1] = -1;
        return true;
    case MAP_NEG:
        d->y = -a;
        d->rule[0] = SHARE_SIGNED;
        d->slope[0] = -1;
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
    case MAP_RELU:
        d->y = map_number(kind, a, 0);
        d->rule[0] = d->y > 0 ? SHARE_SIGNED : SHARE_ZERO;
        return true;
    case MAP_MAXIMUM:
    case MAP_MINIMUM:
        d->y = map_number(kind, a, b);
        d->rule[0] = (kind == MAP_MAXIMUM ? a >= b : a <= b) ? SHARE_SIGNED : SHARE_ZERO;
        d->rule[1] = d->rule[0] == SHARE_SIGNED ? SHARE_ZERO : SHARE_SIGNED;
        return true;
    case MAP_POW:
        d->y = map_number(MAP_POW, a, b);
        d->slope[0] = tape_base_slope(a, b);
        d->slope[1] = follows_b ? d->y * tape_exponent_factor(a, b) : 0;
        return true;
    case MAP_LOGADDEXP:
        d->y = map_number(kind, a, b);
        d->slope[0] = tape_logaddexp_slope(a, b);
        d->slope[1] = tape_logaddexp_slope(b, a);
        return true;
    default:
        if (map_arity(kind) > 1)
            return false;
        d->y = map_number(kind, a, 0);
        return unary_slope(kind, a, d->y, &d->slope[0]);
    }
}

/* Gives its number. */
ALWAYS_INLINE uint32_t add_entry(Tape *tape, const Derivation *d, TapeMark a, TapeMark b) {
    TapeEntry *entry = &tape->entries.items[tape->entries.count];
    entry->edge[0] = (uint32_t)a | d->rule[0];
    entry->edge[1] = (uint32_t)b | d->rule[1];
    entry->slope[0] = d->slope[0];
    entry->slope[1] = d->slope[1];
    return (uint32_t)tape->entries.count++;
}

/* A checkpoint must be able to repeat each operation, and the trap to blame each. */
static bool may_have_tape(const ReverseLevel *level) {
    return !level->is_in_checkpoint && !nan_trap_state()->is_set;
}

Array *tape_apply(MapKind kind, ScalarOperand a, ScalarOperand b, Traced *spare) {
    ReverseLevel *level = (ReverseLevel *)(a.wrapper ? a.wrapper : b.wrapper)->level;
    Derivation d;
    if ((b.wrapper && b.wrapper->level != &level->level) || !may_have_tape(level) ||
        !differentiate(kind, a.value, b.value, b.wrapper, &d))
        return NULL;
    GraphNode *node = open_tape(level, 1);
    bool reuses = spare && is_unshared(spare) && array_is_writable(spare->array.owner);
    Traced *result = reuses ? spare : (Traced *)trace_wrap(&level->level, array_number(d.y), node);
    TapeMark first = mark_of(node, a.wrapper);
    result->number = add_entry(tape_of(node), &d, first, mark_of(node, b.wrapper));
    *(double *)result->array.owner->stored = d.y;
    if (result->state != &node->object) {
        release(result->state);
        result->state = retain(node);
    }
    return &result->array;
}

/* The entry collects the element's shares, as the node of a gather would. */
Array *tape_element(Array *x, size_t index) {
    ReverseLevel *level = (ReverseLevel *)((Traced *)x)->level;
    if (!may_have_tape(level))
        return NULL;
    Tape *tape = tape_of(open_tape(level, 1));
    TapeMark tensor = add_tensor(tape, x, node_keep(level, x, false));
    tape->entries.items[tape->entries.count] =
        (TapeEntry){.edge = {(uint32_t)tensor}, .element = {.one = 1, .index = index}};
    return tape_wrap(level, array_get(x->owner, index), tape_mark(tape->entries.count++));
}

/* For compiled code */

bool tape_takes(MapKind kind) {
    return map_arity(kind) < 3 && differentiate(kind, 1, 1, false, &(Derivation){0});
}

/* The room at least doubles each time that it runs out. */
bool tape_prepare(ReverseLevel *level, TapeRoom room) {
    enum { SPARE = 32 };
    if (!may_have_tape(level))
        return false;
    Tape *tape = tape_of(open_tape(level, room.least_entries + SPARE));
    growing_reserve(tape->entries,
                    min_size(room.likely_entries, MOST_ENTRIES - tape->entries.count));
    growing_reserve(tape->sources, room.sources + SPARE);
    return true;
}

TapeMark tape_read(ReverseLevel *level, const Array *x) {
    Tape *tape = tape_of(level->tape);
    if (!is_lean_array(x) || ((const Traced *)x)->level != &level->level ||
        tape->sources.count == tape->sources.capacity)
        return TAPE_REFUSES;
    if (x->shape.rank == 0)
        return mark_of(level->tape, (const Traced *)x);
    Array *form = node_known_form(level, x);
    return form ? add_tensor(tape, x, retain(form)) : TAPE_REFUSES;
}

Array *tape_wrap(ReverseLevel *level, double number, TapeMark mark) {
    TapeSource place = {.node = level->tape, .entry = (size_t)mark >> EDGE_SHIFT};
    if (mark & EDGE_IS_SOURCE)
        place = tape_of(level->tape)->sources.items[place.entry];
    Traced *wrapper = (Traced *)trace_wrap(&level->level, array_number(number), place.node);
    wrapper->number = (uint32_t)place.entry;
    return &wrapper->array;
}
