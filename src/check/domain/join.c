#include "check/domain/join.h"

#include "check/domain/analysis.h"
#include "check/domain/number.h"
#include "check/domain/units.h"

/* Containers may hold themselves. */
enum { MAX_JOIN_DEPTH = 12 };

const AbstractValue *lose_both(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    escape(c, a);
    escape(c, b);
    return UNKNOWN;
}

/* -0 is not 0 here, and one NaN is itself. */
static bool is_same_value(Value a, Value b) {
    if (a.kind != b.kind)
        return false;
    return a.kind == KIND_STR ? str_equal(a.str, b.str) : is_absent(a) || a.i64 == b.i64;
}

static bool tensors_agree(const AbstractTensor *a, const AbstractTensor *b) {
    return shape_equal(a->shape, b->shape) && shape_equal(a->tail, b->tail) &&
           a->formula == b->formula && a->is_count == b->is_count && a->is_share == b->is_share &&
           a->is_iota == b->is_iota && units_equal(a->units, b->units) &&
           a->has_dtype == b->has_dtype && (!a->has_dtype || a->dtype == b->dtype) &&
           a->is_integer == b->is_integer && a->is_bare == b->is_bare;
}

bool values_agree(const AbstractValue *a, const AbstractValue *b) {
    if (a == b)
        return true;
    if (a->kind != b->kind || !is_same_value(a->known, b->known))
        return false;
    if (a->kind == ABSTRACT_UNKNOWN)
        return a->outline.form == b->outline.form && a->outline.texts == b->outline.texts &&
               (!a->outline.tensor || values_agree(a->outline.tensor, b->outline.tensor));
    return a->kind == ABSTRACT_TENSOR ? tensors_agree(&a->tensor, &b->tensor) : !is_compound(a);
}

static Shape join_shapes(Checker *c, Shape a, Shape b) {
    if (shape_equal(a, b))
        return a;
    if (a.rank != b.rank)
        return (Shape){.rank = UNRANKED};
    Dim *dim = NEW_ARRAY(c, Dim, (size_t)a.rank);
    for (int i = 0; i < a.rank; i++)
        dim[i] = a.dim[i] == b.dim[i] ? a.dim[i] : OPEN;
    return (Shape){dim, a.rank};
}

static Shape last_axes(Shape shape, int count) {
    return count ? (Shape){shape.dim + shape.rank - count, count} : SCALAR_SHAPE;
}

static Shape join_tails(Checker *c, Shape a, Shape b) {
    int count = a.rank < b.rank ? a.rank : b.rank;
    if (count == 0)
        return SCALAR_SHAPE;
    return abstract_tail(c, join_shapes(c, last_axes(a, count), last_axes(b, count)))->tensor.tail;
}

static const AbstractValue *join_tensors(Checker *c, const AbstractValue *a,
                                         const AbstractValue *b) {
    const AbstractTensor *x = &a->tensor, *y = &b->tensor;
    AbstractValue both = {.kind = ABSTRACT_TENSOR,
                          .source = a->source,
                          .known = is_same_value(a->known, b->known) ? a->known : ABSENT};
    both.tensor = (AbstractTensor){
        .shape = join_shapes(c, x->shape, y->shape),
        .formula = x->formula == y->formula ? x->formula : 0,
        .units = units_joined(x->units, y->units),
        .origin = x->origin,
        .born = x->born,
        .dtype = x->dtype,
        .has_dtype =
            x->has_dtype && y->has_dtype && x->dtype == y->dtype && x->is_integer == y->is_integer,
        .is_integer = x->is_integer && y->is_integer,
        .is_bare = x->is_bare && y->is_bare,
    };
    if (rank_of(&both) == UNRANKED)
        both.tensor.tail = join_tails(c, known_axes(a), known_axes(b));
    both.tensor.is_count = is_absent(both.known) && is_count(a) && is_count(b);
    return values_agree(a, &both) ? a : abstract_copy(c, &both);
}

static const AbstractValue *join_items_at(Checker *c, const Parts *parts, int depth) {
    const AbstractValue *all = parts->rest ? parts->rest : NEVER;
    for (Dim i = 0; parts->items && i < parts->length; i++)
        all = join_at(c, all, parts->items[i], depth);
    return all;
}

const AbstractValue *join_items(Checker *c, const Parts *parts) {
    return join_items_at(c, parts, 0);
}

static bool have_same_places(const Parts *a, const Parts *b) {
    if (!a->items || !b->items || a->length != b->length)
        return false;
    return !a->keys || !a->length ||
           !memcmp(a->keys, b->keys, (size_t)a->length * sizeof(Symbol *));
}

static const AbstractValue *join_place_by_place(Checker *c, const AbstractValue *a,
                                                const AbstractValue *b, int depth) {
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)a->parts.length);
    bool is_covered = true;
    for (Dim i = 0; i < a->parts.length; i++) {
        items[i] = join_at(c, a->parts.items[i], b->parts.items[i], depth);
        is_covered &= items[i] == a->parts.items[i];
    }
    if (is_covered)
        return a;
    AbstractValue *both = abstract_copy(c, a);
    both->parts.items = items;
    return both;
}

/* Of lists, or of dicts. */
static const AbstractValue *join_collections(Checker *c, const AbstractValue *a,
                                             const AbstractValue *b, int depth) {
    const Parts *x = &a->parts, *y = &b->parts;
    if (have_same_places(x, y))
        return join_place_by_place(c, a, b, depth);
    const AbstractValue *each =
        join_at(c, join_items_at(c, x, depth), join_items_at(c, y, depth), depth);
    Dim length = x->length == y->length ? x->length : OPEN;
    bool is_range = a->kind == ABSTRACT_LIST && x->step != 0;
    const AbstractValue *first = x->first_item == y->first_item ? x->first_item : NULL;
    const AbstractValue *last = x->last_item == y->last_item ? x->last_item : NULL;
    if (!x->items && !is_range && each == x->rest && length == x->length &&
        first == x->first_item && last == x->last_item)
        return a;
    AbstractValue *both = abstract_uniform(c, a->kind, length, each);
    both->parts.first_item = first;
    both->parts.last_item = last;
    return both;
}

/* The fields that both have. The others may or may not be there. */
static const AbstractValue *join_records(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                         int depth) {
    const Parts *x = &a->parts, *y = &b->parts;
    bool covers_others = x->rest == y->rest || x->rest == UNKNOWN;
    if (have_same_places(x, y) && covers_others)
        return join_place_by_place(c, a, b, depth);
    lose_both(c, a, b);
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)x->length);
    Symbol **keys = NEW_ARRAY(c, Symbol *, (size_t)x->length);
    size_t count = 0;
    bool is_covered = x->rest == UNKNOWN;
    for (Dim i = 0; i < x->length; i++) {
        Dim other = position_of_key(y, x->keys[i]);
        if (other != OPEN) {
            keys[count] = x->keys[i];
            items[count++] = join_at(c, x->items[i], y->items[other], depth);
        }
        is_covered &= other != OPEN && items[count - 1] == x->items[i];
    }
    if (is_covered)
        return a;
    AbstractValue *both = abstract_items(c, ABSTRACT_RECORD, items, count);
    both->parts.keys = keys;
    both->parts.rest = UNKNOWN;
    return both;
}

const AbstractValue *join_contents(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                   int depth) {
    return a->kind == ABSTRACT_RECORD ? join_records(c, a, b, depth)
                                      : join_collections(c, a, b, depth);
}

/* A table's column may be a vector, so it covers one of its length. */
static const AbstractValue *join_outlines(Checker *c, const AbstractValue *a,
                                          const AbstractValue *b) {
    const AbstractValue *column = has_outline(a, OUTLINE_COLUMN) ? a : b,
                        *other = column == a ? b : a;
    if (has_outline(column, OUTLINE_COLUMN) && other->kind == ABSTRACT_TENSOR &&
        shape_equal(other->tensor.shape, column->outline.tensor->tensor.shape))
        return column;
    /* The lists of texts have escaped, so either stands for the other. */
    if (has_outline(a, OUTLINE_COLUMN) && has_outline(b, OUTLINE_COLUMN) &&
        values_agree(a->outline.tensor, b->outline.tensor))
        return a;
    return values_agree(a, b) ? a : lose_both(c, a, b);
}

const AbstractValue *join_at(Checker *c, const AbstractValue *a, const AbstractValue *b,
                             int depth) {
    if (a == b || is_never(b))
        return a;
    if (is_never(a))
        return b;
    spend(c, 1);
    if (a->kind == ABSTRACT_UNKNOWN || b->kind == ABSTRACT_UNKNOWN)
        return join_outlines(c, a, b);
    if (a->kind != b->kind || depth == MAX_JOIN_DEPTH)
        return lose_both(c, a, b);
    if (a->kind == ABSTRACT_TENSOR)
        return join_tensors(c, a, b);
    if (!is_compound(a))
        return values_agree(a, b) ? a : abstract_vague(c, a);
    if (a->kind == ABSTRACT_FUNCTION)
        return is_same_callee(a->callee, b->callee) ? a : lose_both(c, a, b);
    return c->analysis->join(c, a, b, depth + 1);
}

const AbstractValue *join(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    return join_at(c, a, b, 0);
}

const AbstractValue *join_fresh(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    return a->kind == b->kind ? join(c, a, b) : UNKNOWN;
}
