/* Abstract evaluation with related sizes, by a case split on the base that they share.
 *
 * A shape rule compares sizes with each other and with the numbers in sight. So its verdict can
 * change only at a value of the base at which two of those meet. The operation must fail if it does
 * at each such value, beside each, and far from them all. */
#include "check/walk/relation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "check/domain/analysis.h"
#include "check/domain/diagnostic.h"
#include "check/domain/number.h"
#include "check/walk/abstract_eval.h"

enum { MAX_SIZES = 12, MAX_CASES = 48, MAX_LIST_DEPTH = 2, MAX_NUMBER = 1 << 24 };

typedef struct {
    Dim sizes[MAX_SIZES]; /* the formulas in the operands, and their known sizes and numbers */
    size_t count;
    bool has_formula, is_incomplete;
} SizeCensus;

typedef struct {
    Checker *c;
    const AbstractEval *eval;
    const SizeCensus *census;
    Dim base;
    AffineSize related[MAX_SIZES];
    StandIn stand_ins[MAX_SIZES]; /* for those, in the case at hand */
    size_t related_count;
    int64_t cases[MAX_CASES];
    size_t case_count;
} CaseSplit;

/* The sizes in sight */

static void count_size(SizeCensus *census, Dim size) {
    for (size_t i = 0; i < census->count; i++)
        if (census->sizes[i] == size)
            return;
    census->has_formula |= is_formula(size);
    census->is_incomplete |= census->count == MAX_SIZES || size > MAX_NUMBER;
    if (size != OPEN && census->count < MAX_SIZES)
        census->sizes[census->count++] = size;
}

static void take_census(Checker *c, SizeCensus *census, const AbstractValue *value, int depth) {
    Dim number;
    if (known_count(value, &number) && number > INT64_MIN)
        count_size(census, llabs(number));
    for (int axis = 0; axis < rank_of(value); axis++)
        count_size(census, value->tensor.shape.dim[axis]);
    if (value->kind != ABSTRACT_LIST || depth == MAX_LIST_DEPTH)
        return;
    const Parts *list = &contents_of(c, value)->parts;
    if (!list->items && is_formula(list->length))
        count_size(census, list->length);
    for (Dim i = 0; list->items && i < list->length; i++)
        take_census(c, census, list->items[i], depth + 1);
}

/* One case */

static Dim size_in_case(const CaseSplit *split, Dim size) {
    for (size_t i = 0; i < split->related_count; i++)
        if (split->stand_ins[i].size == size)
            return split->stand_ins[i].number;
    return size;
}

static const AbstractValue *operand_in_case(const CaseSplit *split, const AbstractValue *value,
                                            int depth) {
    Checker *c = split->c;
    if (rank_of(value) < 1 && (value->kind != ABSTRACT_LIST || depth == MAX_LIST_DEPTH))
        return value;
    AbstractValue *copy = abstract_copy(c, contents_of(c, value));
    if (value->kind == ABSTRACT_TENSOR) {
        copy->tensor.shape = abstract_tensor(c, value->tensor.shape)->tensor.shape;
        for (int axis = 0; axis < rank_of(value); axis++)
            ((Dim *)copy->tensor.shape.dim)[axis] =
                size_in_case(split, value->tensor.shape.dim[axis]);
        return copy;
    }
    Parts *list = &copy->parts;
    list->length = size_in_case(split, list->length);
    if (list->items && list->length > 0) {
        const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)list->length);
        for (Dim i = 0; i < list->length; i++)
            items[i] = operand_in_case(split, list->items[i], depth + 1);
        list->items = items;
    }
    return copy;
}

/* Returns false if the base cannot have that value, as when a size would be below 0. */
static bool enter_case(CaseSplit *split, int64_t value) {
    for (size_t i = 0; i < split->related_count; i++) {
        split->stand_ins[i].number = split->related[i].scale * value + split->related[i].offset;
        if (split->stand_ins[i].number < 0)
            return false;
    }
    int64_t width = window_width(split->c, split->base);
    return !size_is_at_least(split->c, split->base, value + 1) &&
           (!width || value == width || value <= width / 2);
}

/* NULL unless the operation must fail in the case that has been entered. */
static const char *failure_in_case(const CaseSplit *split) {
    AbstractEval eval = *split->eval;
    const AbstractValue **operands = scratch(eval.count, sizeof(AbstractValue *));
    for (size_t i = 0; i < eval.count; i++)
        operands[i] = eval.operands[i] ? operand_in_case(split, eval.operands[i], 0) : NULL;
    eval.subject = eval.subject ? operands + (eval.subject - eval.operands) : NULL;
    eval.operands = operands;
    return eval_on_stand_ins(split->c, &eval).failure;
}

static bool is_degenerate(const CaseSplit *split) {
    for (size_t i = 0; i < split->related_count; i++)
        if (split->stand_ins[i].number <= 1)
            return true;
    return false;
}

/* The cases */

/* Keeps them in order. Returns false if there are too many. */
static bool add_case(CaseSplit *split, int64_t value) {
    size_t at = 0;
    while (at < split->case_count && split->cases[at] < value)
        at++;
    if ((at < split->case_count && split->cases[at] == value) || !enter_case(split, value))
        return true;
    if (split->case_count == MAX_CASES)
        return false;
    memmove(&split->cases[at + 1], &split->cases[at], (split->case_count++ - at) * sizeof(int64_t));
    split->cases[at] = value;
    return true;
}

static bool add_meeting(CaseSplit *split, AffineSize a, AffineSize b) {
    if (a.scale == b.scale)
        return true;
    int64_t root = (b.offset - a.offset) / (a.scale - b.scale);
    return add_case(split, root - 1) && add_case(split, root) && add_case(split, root + 1);
}

static bool list_cases(CaseSplit *split) {
    const SizeCensus *census = split->census;
    bool has_room = add_case(split, window_width(split->c, split->base) / 2);
    for (size_t i = 0; i < split->related_count; i++) {
        AffineSize size = split->related[i];
        has_room &= add_meeting(split, size, (AffineSize){.offset = 1});
        for (size_t k = 0; k < i; k++)
            has_room &= add_meeting(split, size, split->related[k]);
        for (size_t k = 0; k < census->count; k++)
            if (!is_open(census->sizes[k]))
                has_room &= add_meeting(split, size, (AffineSize){.offset = census->sizes[k]});
    }
    return has_room;
}

/* A value of the base beyond all the cases, whose sizes no other number in a message can be. For a
 * window it is the usual one. */
static int64_t far_value(const CaseSplit *split) {
    if (window_width(split->c, split->base))
        return window_width(split->c, split->base);
    int64_t farthest = 1000;
    for (size_t i = 0; i < split->census->count; i++)
        farthest += is_open(split->census->sizes[i]) ? 0 : split->census->sizes[i];
    for (size_t i = 0; i < split->related_count; i++)
        farthest += llabs(split->related[i].offset);
    return (split->related[0].scale > 0 ? 2 : -2) * farthest;
}

void warn_of_failure_unless(Checker *c, const Node *at, const char *failure, Dim base,
                            const int64_t *values, size_t count) {
    /* A condition may be there to pick out just those sizes. */
    if (!at || !c->outside || c->flow.branches_waiting)
        return;
    Text *listed = text_new();
    for (size_t i = 0; i < count; i++)
        text_printf(listed, "%s%" PRId64, i == 0 ? "" : i + 1 < count ? ", " : " or ", values[i]);
    warning(c, at, "this fails unless %s is %s: %s", size_text(c, base), listed->bytes, failure);
}

/* NULL unless every case fails. */
static const char *failure_in_all_cases(CaseSplit *split) {
    const char *failure = NULL;
    bool is_window = window_width(split->c, split->base) > 0;
    if (enter_case(split, far_value(split))) {
        failure = failure_in_case(split);
        if (!failure)
            return NULL;
        if (!is_window)
            failure =
                with_sizes_restored(split->c, failure, split->stand_ins, split->related_count);
    }
    int64_t survivors[MAX_CASES];
    size_t count = 0;
    if (!failure || !list_cases(split))
        return NULL;
    for (size_t i = 0; i < split->case_count; i++) {
        enter_case(split, split->cases[i]);
        if (failure_in_case(split))
            continue;
        if (is_window && split->eval->at && !split->c->flow.branches_waiting)
            warning(split->c, split->eval->at,
                    "this fails unless a slice wraps around its tensor's end: %s", failure);
        if (is_window || !is_degenerate(split) || split->related_count < 2)
            return NULL;
        survivors[count++] = split->cases[i];
    }
    if (count > 0)
        warn_of_failure_unless(split->c, split->eval->at, failure, split->base, survivors, count);
    return count > 0 ? NULL : failure;
}

/* Gathers the sizes that have the base of the one at `first`. Returns false if an earlier one has
 * that base too. */
static bool gather_related(CaseSplit *split, size_t first) {
    const SizeCensus *census = split->census;
    split->base = size_as_affine(split->c, census->sizes[first]).base;
    for (size_t i = 0; i < census->count; i++) {
        AffineSize size = size_as_affine(split->c, census->sizes[i]);
        if (size.base != split->base)
            continue;
        if (i < first || llabs(size.scale) > MAX_NUMBER || llabs(size.offset) > MAX_NUMBER)
            return false;
        split->stand_ins[split->related_count].size = census->sizes[i];
        split->related[split->related_count++] = size;
    }
    return size_is_whole(split->c, split->base);
}

EvalOutcome abstract_eval(Checker *c, const AbstractEval *eval) {
    EvalOutcome outcome = eval_on_stand_ins(c, eval);
    if (!outcome.result || eval->fixes_no_size || c->sizes.count == 0)
        return outcome;
    SizeCensus census = {0};
    for (size_t i = 0; i < eval->count; i++)
        if (eval->operands[i])
            take_census(c, &census, eval->operands[i], 0);
    for (size_t i = 0; census.has_formula && !census.is_incomplete && i < census.count; i++) {
        if (!is_formula(census.sizes[i]))
            continue;
        CaseSplit split = {.c = c, .eval = eval, .census = &census};
        if (!gather_related(&split, i) || (split.related_count < 2 && !outcome.has_fixed_size))
            continue;
        const char *failure = failure_in_all_cases(&split);
        if (failure)
            return (EvalOutcome){.failure = failure};
    }
    return outcome;
}
