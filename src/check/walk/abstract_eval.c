#include "check/walk/abstract_eval.h"

#include <math.h>
#include <stdlib.h>

#include "check/domain/analysis.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/sequence.h"
#include "check/domain/source.h"
#include "check/walk/eval_memo.h"

enum { MAX_OPEN = 16, MAX_CHOICES = 8, MAX_RUNS = 400, MAX_NESTING = 8, MAX_STAND_INS = 4096 };

typedef struct {
    Checker *c;
    const AbstractEval *eval;

    /* What the operands hold */
    EvalKey *key;
    size_t open_count, stand_ins;
    Dim sizes[MAX_OPEN];      /* each formula once, and OPEN for each size that has none */
    Dim choices[MAX_CHOICES]; /* the known sizes, and 1 */
    size_t choice_count;
    double largest_number, largest_count;
    int largest_rank;
    bool has_unknown_elements, has_other_choices;

    /* One run */
    Dim large, open[MAX_OPEN];
    size_t next_open;
    bool hides_subject;
    Value result;

    /* All runs */
    size_t runs;
    EvalOutcome outcome;
    bool is_inconclusive;
} EvalTrial;

/* Looking over the operands. Each function says whether there can be a stand-in. */

static void note_number(EvalTrial *trial, double number) {
    if (isfinite(number))
        trial->largest_number = fmax(trial->largest_number, fabs(number));
}

/* The first place of the size from `from` on, or the count of places. */
static size_t place_of(const EvalTrial *trial, Dim size, size_t from) {
    while (from < trial->open_count && trial->sizes[from] != size)
        from++;
    return from;
}

static bool note_open_size(EvalTrial *trial, Dim size) {
    if (is_formula(size) && place_of(trial, size, 0) < trial->open_count)
        return true;
    if (trial->open_count == MAX_OPEN)
        return false;
    trial->sizes[trial->open_count++] = size;
    return true;
}

static bool note_size(EvalTrial *trial, Dim size) {
    if (is_open(size))
        return note_open_size(trial, size);
    note_number(trial, (double)size);
    for (size_t i = 0; i < trial->choice_count; i++)
        if (trial->choices[i] == size)
            return true;
    if (trial->choice_count < MAX_CHOICES)
        trial->choices[trial->choice_count++] = size;
    else
        trial->has_other_choices = true;
    return true;
}

static DType dtype_of_stand_in(const AbstractValue *tensor) {
    return tensor->tensor.has_dtype ? tensor->tensor.dtype : F64;
}

static bool survey_tensor(EvalTrial *trial, const AbstractValue *tensor, bool is_subject) {
    Value value = known_value(trial->c, tensor);
    eval_key_add_tensor(trial->key, tensor->tensor.shape, dtype_of_stand_in(tensor));
    eval_key_add_value(trial->key, value);
    trial->has_unknown_elements |= is_absent(value);
    if (value_is_scalar(value) && !is_subject)
        note_number(trial, value_element(value));
    for (size_t i = 0; value.kind == KIND_TENSOR && !is_subject && i < value.tensor->array->count;
         i++)
        note_number(trial, array_get(value.tensor->array, i));

    double count = 1;
    for (int i = 0; i < rank_of(tensor); i++) {
        if (!note_size(trial, tensor->tensor.shape.dim[i]))
            return false;
        count *= fmax(1, (double)tensor->tensor.shape.dim[i]);
    }
    trial->largest_count = fmax(trial->largest_count, count);
    if (rank_of(tensor) > trial->largest_rank)
        trial->largest_rank = rank_of(tensor);
    return rank_of(tensor) != UNRANKED && count < 0x1p56;
}

static bool are_numbers_partly_unknown(const Parts *list) {
    bool has_unknown = false;
    for (Dim i = 0; i < list->length; i++) {
        if (rank_of(list->items[i]) != 0)
            return false;
        has_unknown |= is_absent(list->items[i]->known);
    }
    return has_unknown;
}

static bool stands_in_as_vector(const EvalTrial *trial, const Parts *list) {
    if (!trial->eval->lists_are_vectors)
        return false;
    if (list->items)
        return are_numbers_partly_unknown(list);
    bool is_short_range =
        list->step != 0 && !is_open(list->length) && list->length <= MAX_KNOWN_ELEMENTS;
    return rank_of(list->rest) == 0 && !is_short_range;
}

static bool survey_operand(EvalTrial *trial, const AbstractValue *value, bool is_subject,
                           int nesting) {
    if (++trial->stand_ins > MAX_STAND_INS || nesting > MAX_NESTING)
        return false;
    if (value->kind == ABSTRACT_TENSOR)
        return survey_tensor(trial, value, is_subject);
    if (value->kind != ABSTRACT_LIST) {
        eval_key_add_value(trial->key, value->known);
        return !is_absent(value->known);
    }

    const Parts *list = &contents_of(trial->c, value)->parts;
    if (stands_in_as_vector(trial, list)) {
        eval_key_add_list(trial->key, OPEN);
        eval_key_add_tensor(trial->key, SHAPE(list->length), F64);
        trial->has_unknown_elements = true;
        return note_size(trial, list->length);
    }
    Dim length = length_of(trial->c, value);
    if (is_open(length) || length > MAX_STAND_INS)
        return false;
    eval_key_add_list(trial->key, length);
    spend(trial->c, (size_t)length / 8);
    for (Dim i = 0; i < length; i++)
        if (!survey_operand(trial, item_in(trial->c, list, i), is_subject, nesting + 1))
            return false;
    return true;
}

/* Making the stand-ins, in the same order */

static Dim number_for(EvalTrial *trial, Dim size) {
    if (!is_open(size))
        return size;
    size_t place = place_of(trial, size, size == OPEN ? trial->next_open : 0);
    if (size == OPEN)
        trial->next_open = place + 1;
    return trial->open[place];
}

static Value hollow_stand_in(EvalTrial *trial, Shape shape, DType dtype) {
    Dim dim[MAX_RANK];
    for (int i = 0; i < shape.rank; i++)
        dim[i] = number_for(trial, shape.dim[i]);
    return array_value(array_hollow(dtype, (Shape){dim, shape.rank}));
}

static Value stand_in(EvalTrial *trial, const AbstractValue *abstract, bool is_hidden) {
    if (abstract->kind == ABSTRACT_TENSOR) {
        Value value = is_hidden ? ABSENT : known_value(trial->c, abstract);
        DType dtype = dtype_of_stand_in(abstract);
        return is_absent(value) ? hollow_stand_in(trial, abstract->tensor.shape, dtype) : value;
    }
    if (abstract->kind != ABSTRACT_LIST)
        return abstract->known;
    const Parts *parts = &contents_of(trial->c, abstract)->parts;
    if (stands_in_as_vector(trial, parts))
        return hollow_stand_in(trial, SHAPE(parts->length), F64);
    List *list = list_new((size_t)parts->length);
    for (Dim i = 0; i < parts->length; i++)
        list_push(list, stand_in(trial, item_in(trial->c, parts, i), is_hidden));
    return list_value(list);
}

static void run_on_stand_ins(void *data) {
    EvalTrial *trial = data;
    const AbstractEval *eval = trial->eval;
    Value *operands = scratch(eval->count, sizeof(Value));
    trial->next_open = 0;
    for (size_t i = 0; i < eval->count; i++) {
        const AbstractValue *const *operand = &eval->operands[i];
        bool is_hidden = trial->hides_subject && operand == eval->subject;
        operands[i] = *operand ? stand_in(trial, *operand, is_hidden) : ABSENT;
    }
    trial->result = eval->run(operands, eval->data);
}

/* Running */

/* NULL if the run fails, and *failure then says why. */
static const AbstractValue *try_once(EvalTrial *trial, const char **failure) {
    spend(trial->c, 4 + trial->stand_ins);
    *failure = attempt(run_on_stand_ins, trial);
    trial->is_inconclusive |=
        ++trial->runs > MAX_RUNS || (*failure && !strcmp(*failure, ELEMENTS_UNKNOWN));
    return *failure ? NULL : abstract_of_value(trial->c, trial->result);
}

/* The open sizes that are large in one choice, and the results when they are varied. */
typedef struct {
    size_t count, places[MAX_OPEN];
    const AbstractValue *base, *doubled, *at_one;
    const AbstractValue *doubled_alone[MAX_OPEN]; /* NULL where the size cannot vary alone */
} Variation;

/* With those from `first` to `end` at that number. NULL if the run fails. */
static const AbstractValue *try_with(EvalTrial *trial, const Variation *varied, size_t first,
                                     size_t end, Dim number) {
    const char *failure;
    for (size_t i = first; i < end; i++)
        trial->open[varied->places[i]] = number;
    const AbstractValue *result = try_once(trial, &failure);
    for (size_t i = first; i < end; i++)
        trial->open[varied->places[i]] = trial->large;
    return result;
}

static Dim size_on(const AbstractValue *tensor, int axis) {
    return tensor->tensor.shape.dim[axis];
}

/* The formula for an axis of the result, or OPEN. Its slope in each size comes from varying that
 * size alone, and the runs that vary them all put it to the test. */
static Dim interpolated(EvalTrial *trial, const Variation *varied, int axis) {
    Checker *c = trial->c;
    Dim at_base = size_on(varied->base, axis), slopes = 0, formula = 0, large = trial->large;
    for (size_t i = 0; i < varied->count; i++) {
        const AbstractValue *alone = varied->doubled_alone[i];
        Dim rise = alone ? size_on(alone, axis) - at_base : 0;
        if (rise < 0 || rise % large != 0)
            return OPEN;
        if (rise > 0)
            formula = size_sum(c, formula,
                               size_product(c, rise / large, trial->sizes[varied->places[i]]));
        slopes += rise / large;
    }
    Dim offset = at_base - slopes * large;
    if (!is_formula(formula) || size_on(varied->doubled, axis) != offset + 2 * slopes * large ||
        (varied->at_one && size_on(varied->at_one, axis) != offset + slopes))
        return OPEN;
    /* A size that would be below 0 may have been cut off there. */
    if (offset < 0 && try_with(trial, varied, 0, varied->count, 0))
        return OPEN;
    return size_sum(c, formula, size_of_integer(c, offset));
}

static const AbstractValue *with_formulas(EvalTrial *trial, const Variation *varied,
                                          const AbstractValue *joined) {
    if (rank_of(joined) < 1 || is_fully_known(joined))
        return joined;
    AbstractValue *result = shaped_like(trial->c, joined, joined->tensor.shape);
    for (int axis = 0; axis < rank_of(result); axis++)
        if (size_on(result, axis) == OPEN)
            ((Dim *)result->tensor.shape.dim)[axis] = interpolated(trial, varied, axis);
    return result;
}

static const AbstractValue *join_results(Checker *c, const AbstractValue *a,
                                         const AbstractValue *b) {
    return a && b ? join_fresh(c, a, b) : a ? a : b;
}

/* Two large sizes may have cancelled, so each is also varied alone. And a size of the result may be
 * the lesser of two, so all are tried at 1. */
static const AbstractValue *vary_large_sizes(EvalTrial *trial, const AbstractValue *base) {
    Variation varied = {.base = base};
    for (size_t i = 0; i < trial->open_count; i++)
        if (trial->open[i] == trial->large)
            varied.places[varied.count++] = i;
    if (varied.count == 0)
        return base;
    varied.doubled = try_with(trial, &varied, 0, varied.count, 2 * trial->large);
    varied.at_one = try_with(trial, &varied, 0, varied.count, 1);
    trial->is_inconclusive |= !varied.doubled;
    const AbstractValue *all = join_results(trial->c, base, varied.doubled);
    all = join_results(trial->c, all, varied.at_one);
    for (size_t i = 0; i < varied.count; i++) {
        varied.doubled_alone[i] = varied.count > 1
                                      ? try_with(trial, &varied, i, i + 1, 2 * trial->large)
                                      : varied.doubled;
        all = join_results(trial->c, all, varied.doubled_alone[i]);
    }
    return varied.doubled ? with_formulas(trial, &varied, all) : all;
}

/* Adds the outcome of the present choice to those so far. */
static void try_choice(EvalTrial *trial) {
    const char *failure;
    const AbstractValue *result = try_once(trial, &failure);
    if (result)
        trial->outcome.result =
            join_results(trial->c, trial->outcome.result, vary_large_sizes(trial, result));
    else if (!trial->outcome.failure)
        trial->outcome.failure = failure;
}

/* Tries every way to fix so many more of the open sizes from `first` on. */
static void try_fixing(EvalTrial *trial, size_t first, size_t more) {
    if (more == 0) {
        try_choice(trial);
        return;
    }
    for (size_t i = first; i + more <= trial->open_count; i++) {
        for (size_t choice = 0; choice < trial->choice_count && !trial->is_inconclusive; choice++) {
            trial->open[i] = trial->choices[choice];
            try_fixing(trial, i + 1, more - 1);
        }
        trial->open[i] = trial->large;
    }
}

/* A multiple of the usual divisors, unless a result could then be too large to describe. */
static bool choose_large_size(EvalTrial *trial) {
    enum { DIVISIBLE = 24 };
    double large = DIVISIBLE * (floor(2 * trial->largest_number / DIVISIBLE) + 1);
    double count = trial->largest_count;
    for (size_t i = 0; i < min_size(trial->open_count, (size_t)trial->largest_rank + 1); i++)
        count *= 2 * large;
    trial->large = fmax(count, large) < 0x1p56 ? (Dim)large : OPEN;
    for (size_t i = 0; i < trial->open_count; i++)
        trial->open[i] = trial->large;
    return trial->open_count == 0 || trial->large != OPEN;
}

/* Messages */

const char *with_sizes_restored(const Checker *c, const char *message, const StandIn *stand_ins,
                                size_t count) {
    Text *text = text_new();
    for (const char *at = message; *at;) {
        size_t length = strspn(at, "0123456789"), i = length ? 0 : count;
        while (i < count && stand_ins[i].number != strtoll(at, NULL, 10))
            i++;
        if (i < count)
            text_append_string(text, size_text(c, stand_ins[i].size));
        else
            text_append(text, at, max_size(length, 1));
        at += max_size(length, 1);
    }
    return text->bytes;
}

/* The first failure is that with one large number for all the open sizes. A run with a different
 * number for each tells which is where, if it fails in the same way. */
static const char *failure_in_words(EvalTrial *trial) {
    Checker *c = trial->c;
    StandIn named[MAX_OPEN] = {{.number = trial->large, .size = trial->sizes[0]}};
    StandIn blank[MAX_OPEN] = {{.number = trial->large, .size = OPEN}};
    size_t count = trial->open_count;
    if (count < 2)
        return with_sizes_restored(c, trial->outcome.failure, named, count);
    for (size_t i = 0; i < count; i++) {
        trial->open[i] = trial->large + (Dim)i;
        named[i] = (StandIn){.number = trial->open[i], .size = trial->sizes[i]};
        blank[i] = (StandIn){.number = trial->open[i], .size = OPEN};
    }
    const char *first = with_sizes_restored(c, trial->outcome.failure, blank, 1), *failure;
    bool is_alike = !try_once(trial, &failure) &&
                    strcmp(with_sizes_restored(c, failure, blank, count), first) == 0;
    return is_alike ? with_sizes_restored(c, failure, named, count) : first;
}

/* The outcome */

static EvalOutcome conclude(EvalTrial *trial) {
    size_t most = trial->eval->fixes_no_size ? 0 : trial->open_count, fixed = 0;
    while (fixed <= most && !trial->outcome.result && !trial->is_inconclusive)
        try_fixing(trial, 0, fixed++);
    if (trial->is_inconclusive)
        return (EvalOutcome){0};
    if (trial->outcome.result)
        return (EvalOutcome){.result = trial->outcome.result, .has_fixed_size = fixed > 1};
    bool has_tried_all = trial->open_count == 0 || (most > 0 && !trial->has_other_choices);
    return (EvalOutcome){.failure = has_tried_all ? failure_in_words(trial) : NULL};
}

static bool is_worth_computing(const EvalTrial *trial, EvalOutcome outcome) {
    if (!trial->hides_subject || trial->has_unknown_elements || outcome.failure)
        return false;
    Dim count = outcome.result ? element_count(outcome.result) : 1;
    return count > 0 && count <= MAX_KNOWN_ELEMENTS;
}

static EvalOutcome evaluate_anew(EvalTrial *trial) {
    if (!choose_large_size(trial))
        return (EvalOutcome){0};
    trial->hides_subject = trial->eval->subject != NULL;
    EvalOutcome outcome = conclude(trial);
    if (!is_worth_computing(trial, outcome))
        return outcome;
    trial->hides_subject = trial->is_inconclusive = false;
    trial->outcome = (EvalOutcome){0};
    return conclude(trial);
}

EvalOutcome eval_on_stand_ins(Checker *c, const AbstractEval *eval) {
    EvalKey key;
    eval_key_start(&key, eval);
    EvalTrial trial = {.c = c, .eval = eval, .key = &key, .choices = {1}, .choice_count = 1};
    for (size_t i = 0; i < eval->count; i++) {
        const AbstractValue *const *operand = &eval->operands[i];
        if (!*operand)
            eval_key_add_value(&key, ABSENT);
        else if (!survey_operand(&trial, *operand, operand == eval->subject, 0))
            return (EvalOutcome){0};
    }
    EvalOutcome outcome = recall_outcome(c, &key);
    if (outcome.result)
        return outcome;
    Time began = c->steps;
    outcome = evaluate_anew(&trial);
    remember_outcome(c, &key, outcome, began);
    return outcome;
}

AbstractValue *derived_tensor(Checker *c, const Node *at, const AbstractValue *tensor,
                              const AbstractValue *const *operands, size_t count) {
    AbstractValue *derived = abstract_copy(c, tensor);
    AbstractTensor *result = &derived->tensor;
    result->origin.source = NULL;
    result->is_bare = result->shape.rank == 0 && result->dtype == F64;
    bool has_integers = false, has_unknown_scalar = false;
    for (size_t i = 0; i < count; i++) {
        const AbstractValue *operand = operands[i];
        if (!operand || operand->kind != ABSTRACT_TENSOR)
            continue;
        result->has_dtype &= operand->tensor.has_dtype;
        has_integers |=
            operand->tensor.has_dtype && dtype_class(operand->tensor.dtype) == CLASS_INTEGER;
        has_unknown_scalar |= operand->tensor.is_bare && is_absent(operand->known);
        result->is_bare &= operand->tensor.is_bare;
        if (!result->origin.source && shape_equal(operand->tensor.shape, result->shape))
            result->origin = operand->tensor.origin;
    }
    /* Beside integers, an I64 and a whole number may act unlike the f64 that stood in for them. */
    if (has_integers && has_unknown_scalar && result->dtype == F64)
        result->has_dtype = false;
    if (!result->origin.source && known_axes(derived).rank > 0)
        result->origin = place_in_own_code(c, at);
    derived->source = with_source_among(c, derived, operands, count)->source;
    return derived;
}
