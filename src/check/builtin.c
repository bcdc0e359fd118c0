/* A call of a builtin: its arguments, its rehearsal, and its declared result. */
#include "check/finding.h"
#include "check/hint.h"
#include "check/names.h"
#include "check/rules.h"
#include "check/sequence.h"
#include "check/share.h"
#include "check/types.h"
#include "check/units.h"
#include "runtime/invoke.h"

static bool has_trait(const Use *use, unsigned traits) {
    return use->callee->traits & traits;
}

const Fact *call_back(Checker *c, const Node *at, const Fact *function, const Fact *const *values,
                      size_t count) {
    Mark mark = temporaries_mark();
    const Fact *result =
        call_fact(c, function, &(Request){.at = at, .values = values, .count = count});
    temporaries_cut(mark);
    return result;
}

/* Arguments */

static bool may_be_single(const Fact *tensor) {
    for (int i = 0; i < rank_of(tensor); i++)
        if (tensor->tensor.shape.dim[i] != 1 && tensor->tensor.shape.dim[i] != OPEN)
            return false;
    return true;
}

static bool may_accept(const Param *param, const Fact *fact) {
    static const Kind kinds[FACT_KINDS] = {
        [FACT_TENSOR] = KIND_TENSOR,   [FACT_BOOL] = KIND_BOOL,     [FACT_STR] = KIND_STR,
        [FACT_BYTES] = KIND_BYTES,     [FACT_UNIT] = KIND_UNIT,     [FACT_LIST] = KIND_LIST,
        [FACT_DICT] = KIND_DICT,       [FACT_RECORD] = KIND_RECORD, [FACT_CASE] = KIND_CASE,
        [FACT_FUNCTION] = KIND_CLOSURE};
    if (is_unjudged(fact) || param->accepts >> kinds[fact->kind] & 1)
        return true;
    return fact->kind == FACT_TENSOR && ((param->accepts & SINGLE_TENSORS && may_be_single(fact)) ||
                                         (param->accepts & SEQUENCE_TENSORS && rank_of(fact) != 0));
}

static const char *name_of_argument(const Use *use, size_t index) {
    Chars name = param_at(use->signature, index)->name;
    return index < use->signature->count ? scratch_text("%.*s", (int)name.length, name.bytes)
                                         : scratch_text("argument %zu", index + 1);
}

static void add_origins(Checker *c, const Use *use) {
    enum { PIECES_SHOWN = 4 };
    for (size_t i = 0; i < use->count; i++) {
        const Fact *argument = use->args[i];
        if (!argument)
            continue;
        add_origin(c, argument, written_as(use->request, argument), name_of_argument(use, i));
        const Parts *list = argument->kind == FACT_LIST ? &contents_of(c, argument)->parts : NULL;
        for (Dim k = 0; list && list->items && k < list->length && k < PIECES_SHOWN; k++)
            add_origin(c, list->items[k], NULL, scratch_text("item %d", (int)k));
    }
}

static bool is_judged(const Checker *c, const Use *use, size_t index) {
    bool is_operand = index == 0 || has_trait(use, MULTIPLIES);
    if (is_operand && has_trait(use, NEEDS_NUMBERS))
        return true;
    return c->is_deep ||
           (has_trait(use, SHAPED) && use->args[index]->kind == FACT_TENSOR && index == 0);
}

static bool accepts_arguments(Checker *c, const Use *use) {
    for (size_t i = 0; i < use->count; i++) {
        const Param *param = param_at(use->signature, i);
        if (!use->args[i] || may_accept(param, use->args[i]) || !is_judged(c, use, i))
            continue;
        fault(c, use->at, "%s: %s must be %s, but is %s%s", use->callee->builtin->name,
              name_of_argument(use, i), param_expectation(param), fact_text(c, use->args[i]),
              use->args[i]->kind == FACT_LIST && param->accepts >> KIND_TENSOR & 1
                  ? "; tensor(...) makes a tensor of a list"
                  : "");
        add_origins(c, use);
        return false;
    }
    return true;
}

/* Rehearsing */

typedef struct {
    Machine *machine;
    const Use *use;
} Running;

static Value run_body(const Value *values, void *data) {
    const Running *running = data;
    const Use *use = running->use;
    const DType *dtype = use->request->dtype;
    return run_builtin(&(Args){.machine = running->machine,
                               .builtin = use->callee->builtin,
                               .values = values,
                               .count = use->count,
                               .dtype = dtype ? *dtype : F64,
                               .has_dtype = dtype != NULL,
                               .shapes_only = true,
                               .signature = use->signature});
}

/* The argument whose elements the result is made of. On numbers alone there is nothing to save. */
static const Fact *const *subject_among(const Use *use, const Fact *const *args) {
    if (!has_trait(use, SHAPED) || has_trait(use, MAKES_TENSOR))
        return NULL;
    for (size_t i = 0; i < use->count; i++)
        if (args[i] && (args[i]->kind == FACT_TENSOR || args[i]->kind == FACT_LIST))
            return use->count == 1 && value_is_scalar(args[i]->value) ? NULL : &args[i];
    return NULL;
}

/* The base pass refuses only what twill 1.7 does. */
static bool is_spared(const Checker *c, const Use *use, const Fact *const *args) {
    for (size_t i = 0; i < use->count && !c->is_deep; i++)
        if (args[i] && !may_accept(param_at(use->signature, i), args[i]))
            return true;
    return !c->is_deep &&
           (has_trait(use, PURE) || (has_trait(use, SPARES_SCALARS) && rank_of(args[0]) == 0));
}

const Fact *rehearse_builtin(Checker *c, const Use *use, const Fact *const *args) {
    Running running = {c->machine, use};
    Rehearsal rehearsal = {run_body,
                           &running,
                           args,
                           use->count,
                           .subject = subject_among(use, args),
                           .lists_are_vectors = has_trait(use, TAKES_IDS),
                           .fixes_no_size = has_trait(use, DIVIDES_SIZES)};
    Outcome outcome = rehearse(c, &rehearsal);
    if (!outcome.failure || is_spared(c, use, args))
        return outcome.result;
    fault(c, use->at, "%s: %s", use->callee->builtin->name, outcome.failure);
    add_origins(c, use);
    if (use->count == 2 && args[0] && args[1] &&
        param_at(use->signature, 1)->accepts >> KIND_TENSOR & 1)
        add_hint(c, &rehearsal, has_trait(use, MULTIPLIES));
    return NEVER;
}

/* Results */

static const Fact *first_piece(Checker *c, const Fact *argument) {
    if (argument->kind != FACT_LIST)
        return argument;
    const Parts *list = &contents_of(c, argument)->parts;
    return !list->items ? list->rest : list->length > 0 ? first_piece(c, list->items[0]) : UNKNOWN;
}

static const Units *units_of_result(Checker *c, const Use *use) {
    if (has_trait(use, DROPS_UNITS))
        return NULL;
    const Fact *x = use->args[0];
    const Units *units =
        units_of(is_named(use, "tensor") || is_named(use, "sort") ? x : first_piece(c, x));
    if (has_trait(use, KEEPS_UNITS))
        return x->kind == FACT_LIST && !units_of(first_piece(c, x)) ? NULL : units;
    if (has_trait(use, MULTIPLIES))
        return units_times(c, units, units_of(use->args[1]), 1);
    if (has_trait(use, NEEDS_PLAIN) && units_clash(units, NULL))
        breach(c, use->at, use->at, "%s: x must be a plain number, but is in %s",
               use->callee->builtin->name, units_text(units));
    if (has_trait(use, NEEDS_PLAIN))
        return NULL;
    if (is_named(use, "sqrt"))
        return units_of_root(c, use->at, x);
    if (is_named(use, "square"))
        return units_times(c, units, units, 1);
    if (is_named(use, "pow"))
        return units_of_power(c, use->at, x, use->args[1]);
    for (size_t i = 0; i < use->count; i++)
        if (use->args[i] && use->args[i]->kind != FACT_STR && units_of(use->args[i]) &&
            param_at(use->signature, i)->accepts >> KIND_TENSOR & 1 &&
            param_at(use->signature, i)->type.length)
            return &ANY_UNITS;
    return NULL;
}

static bool has_dtypes(Checker *c, const Fact *list) {
    const Parts *parts = &contents_of(c, list)->parts;
    for (Dim i = 0; parts->items && i < parts->length; i++)
        if (parts->items[i]->kind != FACT_TENSOR || !parts->items[i]->tensor.has_dtype)
            return false;
    return parts->items || (parts->rest->kind == FACT_TENSOR && parts->rest->tensor.has_dtype);
}

static const Fact *finish_tensor(Checker *c, const Use *use, const Fact *tensor,
                                 const Units *units) {
    bool is_made = has_trait(use, MAKES_TENSOR);
    Fact *result =
        derived_tensor(c, use->at, as_stored(c, tensor), use->args, is_made ? 0 : use->count);
    bool names_dtype = use->request->dtype || is_named(use, "cast");
    if (names_dtype)
        result->tensor.has_dtype = tensor->tensor.has_dtype;
    else if (!is_made && use->args[0]->kind == FACT_LIST && !is_named(use, "tensor"))
        result->tensor.has_dtype &= has_dtypes(c, use->args[0]);
    bool is_count = !strcmp(use->callee->builtin->result, "F64");
    result->tensor.is_bare =
        is_count || (result->tensor.is_bare && !is_made && !is_named(use, "scalar"));
    result->tensor.has_dtype |= is_count;
    result->tensor.is_mask = has_trait(use, COMPARES);
    result->tensor.units = units;
    return result;
}

static const Fact *finish_pieces(Checker *c, const Use *use, const Fact *list, const Units *units) {
    const Parts *parts = &list->parts;
    if (!c->is_deep)
        return fact_any(FACT_LIST);
    if (is_named(use, "shape"))
        return container_of(c, list);
    if (!parts->items)
        return container_of(c, fact_uniform(c, FACT_LIST, parts->length,
                                            parts->rest->kind == FACT_TENSOR
                                                ? finish_tensor(c, use, parts->rest, units)
                                                : parts->rest));
    const Fact **pieces = NEW_ARRAY(c, const Fact *, (size_t)parts->length);
    for (Dim i = 0; i < parts->length; i++)
        pieces[i] = finish_tensor(c, use, parts->items[i], units);
    return container_of(c, fact_items(c, FACT_LIST, pieces, (size_t)parts->length));
}

/* Reads a declaration's result, such as Opt[List[Str]]. */
static const Fact *result_named(Checker *c, const char *text) {
    static const struct {
        const char *word;
        FactKind kind;
    } words[] = {{"Bool", FACT_BOOL},     {"Str", FACT_STR},    {"Bytes", FACT_BYTES},
                 {"Unit", FACT_UNIT},     {"List", FACT_LIST},  {"Dict", FACT_DICT},
                 {"Record", FACT_RECORD}, {"Opt", FACT_CASE},   {"Res", FACT_CASE},
                 {"Tensor", FACT_TENSOR}, {"Never", FACT_NEVER}};
    Chars word = {text, strcspn(text, "[]")};
    if (chars_are(word, "Number") || chars_are(word, "F64"))
        return &ANY_NUMBER;
    if (chars_are(word, "I64"))
        return &ANY_INTEGER;
    size_t i = 0;
    while (i < COUNT_OF(words) && !chars_are(word, words[i].word))
        i++;
    if (i == COUNT_OF(words) || strchr(text, '|'))
        return UNKNOWN;
    const Fact *inner = text[word.length] == '[' ? result_named(c, chars_end(word) + 1) : UNKNOWN;
    if (words[i].kind == FACT_LIST)
        return fact_uniform(c, FACT_LIST, OPEN,
                            c->is_deep || inner->kind == FACT_STR ? inner : UNKNOWN);
    if (words[i].kind != FACT_CASE)
        return fact_any(words[i].kind);
    if (!c->is_deep)
        return fact_opt_or_res(c, words[i].word, inner);
    return fact_uniform(c, FACT_CASE, 0, chars_are(word, "Opt") ? inner : UNKNOWN);
}

/* A builtin without a rule may hand back what it is given, and call any function among it. */
static const Fact *declared_result(Checker *c, const Use *use) {
    const Fact *result = result_named(c, use->callee->builtin->result);
    if (!c->is_deep)
        return has_trait(use, GIVES_I64)                           ? &ANY_INTEGER
               : result->kind == FACT_TENSOR && is_untyped(result) ? UNKNOWN
                                                                   : result;
    c->flow.is_dead |= is_never(result);
    c->may_have_written_files |= has_trait(use, WRITES_FILES);
    for (size_t i = 0; i < use->count; i++) {
        if (use->args[i] && (result->kind == FACT_UNKNOWN || result->kind >= FACT_LIST))
            share(c, use->args[i]);
        if (use->args[i] && chars_are(param_at(use->signature, i)->type, "Fn"))
            call_unseen(c, use->args[i], use->request);
    }
    return with_cells(c, result);
}

static bool is_too_many_pieces(const Use *use) {
    Dim pieces;
    return is_named(use, "split") && use->args[1] && known_count(use->args[1], &pieces) &&
           pieces > MAX_KNOWN_ITEMS;
}

static const Fact *shaped_result(Checker *c, const Use *use) {
    const Units *units = units_of_result(c, use);
    const Rule *rule = use->callee->rule;
    bool is_of_list =
        is_named(use, "sort") && (use->args[0]->kind == FACT_LIST || use->args[use->count - 1]);
    const Fact *result =
        is_of_list || is_too_many_pieces(use) ? NULL : rehearse_builtin(c, use, use->args);
    if (!result && rule)
        result = rule->apply(c, use);
    if (!result && !c->is_deep && units && units != &ANY_UNITS)
        result = fact_any(FACT_TENSOR);
    if (!result)
        return in_units(c, declared_result(c, use), units);
    if (result->kind == FACT_TENSOR)
        return finish_tensor(c, use, result, units);
    return result->kind == FACT_LIST && !is_of_list && !result->parts.cell
               ? finish_pieces(c, use, result, units)
               : result;
}

static bool are_all_known(const Use *use) {
    for (size_t i = 0; i < use->count; i++)
        if (use->args[i] && is_absent(use->args[i]->value))
            return false;
    return true;
}

const Fact *call_builtin(Checker *c, const Callee *callee, const Request *request) {
    const Signature *signature = callee->signature;
    Use use = {callee,
               request,
               request->at,
               signature,
               arrange(c, signature, request, chars_of(callee->builtin->name)),
               max_size(request->count, signature->count)};
    if (!use.args || !accepts_arguments(c, &use))
        return NEVER;
    for (size_t i = 0; i < use.count; i++)
        if (use.args[i] && is_never(use.args[i]) && has_trait(&use, SHAPED | PURE))
            return NEVER;
    if (!c->is_deep && !has_trait(&use, IN_BASE))
        return UNKNOWN;
    if (has_trait(&use, SHAPED))
        return shaped_result(c, &use);
    const Fact *result = callee->rule ? callee->rule->apply(c, &use) : NULL;
    if (!result && c->is_deep && has_trait(&use, PURE) && are_all_known(&use))
        result = rehearse_builtin(c, &use, use.args);
    return result ? result : declared_result(c, &use);
}
