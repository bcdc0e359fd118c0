#include "check/walk/abstract_eval.h"

#include <inttypes.h>
#include <math.h>

#include "check/domain/analysis.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/sequence.h"

enum { MAX_OPEN = 16, MAX_CHOICES = 8, MAX_RUNS = 400, MAX_NESTING = 8, MAX_STAND_INS = 4096 };

typedef struct {
    Checker *c;
    const AbstractEval *eval;

    /* What the operands hold */
    size_t open_count, stand_ins;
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

static bool note_size(EvalTrial *trial, Dim size) {
    if (size == OPEN)
        return trial->open_count++ < MAX_OPEN;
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

static bool survey_tensor(EvalTrial *trial, const AbstractValue *tensor, bool is_subject) {
    Value value = known_value(trial->c, tensor);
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
        list->step != 0 && list->length != OPEN && list->length <= MAX_KNOWN_ELEMENTS;
    return rank_of(list->rest) == 0 && !is_short_range;
}

static bool survey_operand(EvalTrial *trial, const AbstractValue *value, bool is_subject,
                           int nesting) {
    if (++trial->stand_ins > MAX_STAND_INS || nesting > MAX_NESTING)
        return false;
    if (value->kind == ABSTRACT_TENSOR)
        return survey_tensor(trial, value, is_subject);
    if (value->kind != ABSTRACT_LIST)
        return !is_absent(value->known);

    const Parts *list = &contents_of(trial->c, value)->parts;
    if (stands_in_as_vector(trial, list)) {
        trial->has_unknown_elements = true;
        return note_size(trial, list->length);
    }
    Dim length = length_of(trial->c, value);
    if (length == OPEN || length > MAX_STAND_INS)
        return false;
    spend(trial->c, (size_t)length / 8);
    for (Dim i = 0; i < length; i++)
        if (!survey_operand(trial, item_in(trial->c, list, i), is_subject, nesting + 1))
            return false;
    return true;
}

/* Making the stand-ins, in the same order */

static Value hollow_stand_in(EvalTrial *trial, Shape shape, DType dtype) {
    Dim dim[MAX_RANK];
    for (int i = 0; i < shape.rank; i++)
        dim[i] = shape.dim[i] == OPEN ? trial->open[trial->next_open++] : shape.dim[i];
    return array_value(array_hollow(dtype, (Shape){dim, shape.rank}));
}

static Value stand_in(EvalTrial *trial, const AbstractValue *abstract, bool is_hidden) {
    if (abstract->kind == ABSTRACT_TENSOR) {
        Value value = is_hidden ? ABSENT : known_value(trial->c, abstract);
        DType dtype = abstract->tensor.has_dtype ? abstract->tensor.dtype : F64;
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

/* The large number is larger than any other in the message, and stands for `_`. */
static const char *with_open_sizes(const char *message, Dim large) {
    const char *digits = scratch_text("%" PRId64, large);
    Text *text = text_new();
    for (const char *at = message; *at;) {
        size_t length = strspn(at, "0123456789");
        if (chars_are((Chars){at, length}, digits))
            text_append_byte(text, '_');
        else
            text_append(text, at, max_size(length, 1));
        at += max_size(length, 1);
    }
    return text->bytes;
}

/* Adds the outcome to those so far, and says whether there was a result. */
static bool run_once(EvalTrial *trial) {
    Checker *c = trial->c;
    spend(c, 4 + trial->stand_ins);
    const char *failure = attempt(run_on_stand_ins, trial);
    trial->is_inconclusive |=
        ++trial->runs > MAX_RUNS || (failure && !strcmp(failure, ELEMENTS_UNKNOWN));
    if (failure && !trial->outcome.failure)
        trial->outcome.failure =
            trial->open_count ? with_open_sizes(failure, trial->large) : failure;
    if (!failure) {
        const AbstractValue *result = abstract_of_value(c, trial->result);
        trial->outcome.result =
            trial->outcome.result ? join_fresh(c, trial->outcome.result, result) : result;
    }
    return !failure;
}

/* Two large sizes may have cancelled, so each is also varied alone. */
static void vary_large_sizes(EvalTrial *trial) {
    Dim *large[MAX_OPEN];
    size_t count = 0;
    for (size_t i = 0; i < trial->open_count; i++)
        if (trial->open[i] == trial->large)
            large[count++] = &trial->open[i];
    for (size_t i = 0; i < count; i++)
        *large[i] = 2 * trial->large;
    trial->is_inconclusive |= count > 0 && !run_once(trial);
    for (size_t i = 0; i < count; i++)
        *large[i] = trial->large;
    for (size_t i = 0; i < count && count > 1; i++) {
        *large[i] = 2 * trial->large;
        run_once(trial);
        *large[i] = trial->large;
    }
}

/* Tries every way to fix so many more of the open sizes from `first` on. */
static void try_fixing(EvalTrial *trial, size_t first, size_t more) {
    if (more == 0) {
        if (run_once(trial))
            vary_large_sizes(trial);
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

static EvalOutcome conclude(EvalTrial *trial) {
    size_t most = trial->eval->fixes_no_size ? 0 : trial->open_count;
    for (size_t fixed = 0; fixed <= most && !trial->outcome.result && !trial->is_inconclusive;
         fixed++)
        try_fixing(trial, 0, fixed);
    if (trial->is_inconclusive)
        return (EvalOutcome){0};
    if (trial->outcome.result)
        return (EvalOutcome){.result = trial->outcome.result};
    bool has_tried_all = trial->open_count == 0 || (most > 0 && !trial->has_other_choices);
    return has_tried_all ? trial->outcome : (EvalOutcome){0};
}

static bool is_worth_computing(const EvalTrial *trial, EvalOutcome outcome) {
    if (!trial->hides_subject || trial->has_unknown_elements || outcome.failure)
        return false;
    Dim count = outcome.result ? element_count(outcome.result) : 1;
    return count > 0 && count <= MAX_KNOWN_ELEMENTS;
}

EvalOutcome abstract_eval(Checker *c, const AbstractEval *eval) {
    EvalTrial trial = {.c = c, .eval = eval, .choices = {1}, .choice_count = 1};
    for (size_t i = 0; i < eval->count; i++) {
        const AbstractValue *const *operand = &eval->operands[i];
        if (*operand && !survey_operand(&trial, *operand, operand == eval->subject, 0))
            return (EvalOutcome){0};
    }
    if (!choose_large_size(&trial))
        return (EvalOutcome){0};
    trial.hides_subject = eval->subject != NULL;
    EvalOutcome outcome = conclude(&trial);
    if (!is_worth_computing(&trial, outcome))
        return outcome;
    trial.hides_subject = trial.is_inconclusive = false;
    trial.outcome = (EvalOutcome){0};
    return conclude(&trial);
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
    if (!result->origin.source && result->shape.rank > 0)
        result->origin = place_in_own_code(c, at);
    return derived;
}
