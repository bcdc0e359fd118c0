/* grad and its relatives. */
#include "builtins/tensor/transforms.h"
#include "check/domain/diagnostic.h"
#include "check/domain/sequence.h"
#include "check/domain/units.h"
#include "check/rules/rules.h"
#include "check/rules/tree.h"
#include "check/walk/contract.h"

/* One call of the function that a transform has given. */
typedef struct {
    const char *name;
    const AbstractValue *target, *setting;
    const CallRequest *request;
    const Node *at;
    const AbstractValue *const *args;
} Transforming;

/* The target's result for the first `count` arguments, of which the first `varied` are
 * differentiated. */
static const AbstractValue *call_target(Checker *c, const Transforming *job, size_t count,
                                        size_t varied) {
    CallRequest request = *job->request;
    const AbstractValue **values = NEW_ARRAY(c, const AbstractValue *, count + request.named_count);
    for (size_t i = 0; i < count; i++)
        values[i] = i < varied ? variables_of(c, job->at, job->args[i]) : job->args[i];
    for (size_t i = 0; i < request.named_count; i++)
        values[count + i] = job->args[request.count + i];
    request.values = values;
    request.written = count == request.count ? request.written : NULL;
    request.count = count;
    return call_abstract(c, job->target, &request);
}

static const AbstractValue *as_loss(Checker *c, const Transforming *job, const AbstractValue *y) {
    if (is_never(y) || rank_of(y) == 0)
        return abstract_vague(c, y);
    if (!is_non_number(y) && rank_of(y) == UNRANKED && known_axes(y).rank == 0)
        return in_units(c, &ANY_SCALAR, c->has_units ? units_of(y) : NULL);
    runtime_error(c, job->at, "%s: the function's result must be a scalar, but is %s", job->name,
                  abstract_text(c, y));
    add_origin(c, y, NULL, "the result");
    if (y->kind == ABSTRACT_TENSOR)
        add_note(c, (Span){0},
                 "hint: sum or mean makes a scalar of it, and jacobian takes it as it is");
    return NEVER;
}

/* As call_target(), for a target that must give a scalar. */
static const AbstractValue *call_loss(Checker *c, const Transforming *job, size_t count,
                                      size_t varied) {
    return as_loss(c, job, call_target(c, job, count, varied));
}

/* The same for one whose result may be any tree. */
static const AbstractValue *call_for_tree(Checker *c, const Transforming *job) {
    const AbstractValue *y = call_target(c, job, 1, 1);
    return is_i64(y) ? &ANY_NUMBER : variables_of(c, job->at, y);
}

static const AbstractValue *pair_of(Checker *c, const AbstractValue *first,
                                    const AbstractValue *second) {
    if (is_never(first))
        return NEVER;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, 2);
    items[0] = first;
    items[1] = second;
    return container_of(c, abstract_items(c, ABSTRACT_LIST, items, 2));
}

/* Units */

/* Those that the target declares for a parameter, or NULL. */
static const Units *declared_units(Checker *c, const Transforming *job, size_t index) {
    const Callee *target = job->target->kind == ABSTRACT_FUNCTION ? job->target->callee : NULL;
    const Node *param =
        target && target->form == CALLEE_CLOSURE ? target->node->function.params : NULL;
    for (; param && index > 0; index--)
        param = param->next;
    if (!param || !param->pair.type)
        return NULL;
    Contract contract = {.site = ON_PARAMETER, .at = job->at, .script = target->script};
    return admit_units(c, &contract, param->pair.type, &ANY_NUMBER)->tensor.units;
}

/* Those of y over those of x. A plain x may be given units inside the target. */
static const Units *units_of_slope(Checker *c, const Units *y, const Units *x, int order) {
    return has_dimension(x) && y != &ZERO_UNITS ? units_times(c, y, x, -order) : units_of_data(c);
}

typedef struct {
    const Units *result, *declared;
} SlopeUnits;

static const AbstractValue *slope_in_units(Checker *c, const AbstractValue *leaf, void *data) {
    const SlopeUnits *units = data;
    const Units *x = units->declared ? units->declared : units_of(leaf);
    return in_units(c, leaf, units_of_slope(c, units->result, x, 1));
}

/* `slopes` is what slopes_of() made of that argument. */
static const AbstractValue *gradient_in_units(Checker *c, const Transforming *job, size_t index,
                                              const AbstractValue *slopes, const AbstractValue *y) {
    if (!c->has_units || is_never(y))
        return is_never(y) ? NEVER : slopes;
    SlopeUnits units = {.result = units_of(y), .declared = declared_units(c, job, index)};
    return with_changed_leaves(c, job->at, slopes, slope_in_units, &units);
}

/* Gradients */

/* A gradient has the structure that its argument had before the target could change it. */

static const AbstractValue *call_grad(Checker *c, const Transforming *job) {
    const AbstractValue *slopes = slopes_of(c, job->at, job->args[0]);
    return gradient_in_units(c, job, 0, slopes, call_loss(c, job, job->request->count, 1));
}

static const AbstractValue *call_value_and_grad(Checker *c, const Transforming *job) {
    const AbstractValue *slopes = slopes_of(c, job->at, job->args[0]);
    Value aux = job->setting ? job->setting->known : bool_value(false);
    if (aux.kind == KIND_BOOL && !aux.i64) {
        const AbstractValue *loss = call_loss(c, job, job->request->count, 1);
        return pair_of(c, loss, gradient_in_units(c, job, 0, slopes, loss));
    }
    const AbstractValue *y = variables_of(c, job->at, call_target(c, job, job->request->count, 1));
    bool is_pair = y->kind == ABSTRACT_LIST && length_of(c, y) == 2;
    const AbstractValue *loss = is_pair ? as_loss(c, job, item_of(c, y, 0)) : UNKNOWN;
    return is_never(loss) ? NEVER : pair_of(c, y, gradient_in_units(c, job, 0, slopes, loss));
}

static const AbstractValue *call_grads(Checker *c, const Transforming *job) {
    size_t count = job->request->count;
    const AbstractValue **gradients = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t i = 0; i < count; i++)
        gradients[i] = slopes_of(c, job->at, job->args[i]);
    const AbstractValue *loss = call_loss(c, job, count, count);
    if (is_never(loss))
        return NEVER;
    for (size_t i = 0; i < count; i++)
        gradients[i] = gradient_in_units(c, job, i, gradients[i], loss);
    return container_of(c, abstract_items(c, ABSTRACT_LIST, gradients, count));
}

/* Along a direction */

static const AbstractValue *call_jvp(Checker *c, const Transforming *job) {
    require_mirror(c, job->at, job->name, job->args[0], job->args[1]);
    const AbstractValue *y = call_for_tree(c, job);
    return pair_of(c, y, derivatives_of(c, job->at, y));
}

static const AbstractValue *call_vjp(Checker *c, const Transforming *job) {
    const AbstractValue *gradient = derivatives_of(c, job->at, job->args[0]);
    const AbstractValue *y = call_for_tree(c, job);
    require_mirror(c, job->at, job->name, y, job->args[1]);
    return pair_of(c, y, gradient);
}

static const AbstractValue *call_hvp(Checker *c, const Transforming *job) {
    const AbstractValue *product = derivatives_of(c, job->at, job->args[0]);
    require_mirror(c, job->at, job->name, job->args[0], job->args[1]);
    return is_never(call_loss(c, job, 1, 1)) ? NEVER : product;
}

/* Matrices of derivatives */

static bool is_one_tensor(Checker *c, const Transforming *job, const char *role,
                          const AbstractValue *x) {
    if (cannot_be_tensor(x))
        runtime_error(c, job->at, "%s: %s must be one tensor, but is %s", job->name, role,
                      abstract_text(c, x));
    return !cannot_be_tensor(x) && !is_never(x);
}

static Dim count_of(Checker *c, const AbstractValue *x) {
    return rank_of(x) == UNRANKED ? OPEN : size_of_shape(c, x->tensor.shape);
}

/* The derivatives of y of the first order, with a row for each of its elements, or of the second.
 */
static const AbstractValue *matrix_of(Checker *c, const Transforming *job, const AbstractValue *y,
                                      int order) {
    const AbstractValue *x = job->args[0];
    const Units *declared = c->has_units ? declared_units(c, job, 0) : NULL;
    AbstractValue *matrix =
        abstract_tensor(c, SHAPE(count_of(c, order == 1 ? y : x), count_of(c, x)));
    matrix->tensor.units = units_of_slope(c, units_of(y), declared ? declared : units_of(x), order);
    matrix->tensor.origin = place_in_own_code(c, job->at);
    return matrix;
}

static const AbstractValue *call_jacobian(Checker *c, const Transforming *job) {
    const AbstractValue *x = job->args[0];
    if (!is_one_tensor(c, job, "the argument", x))
        return NEVER;
    const AbstractValue *y = call_target(c, job, job->request->count, 1);
    return is_one_tensor(c, job, "the function's result", y) ? matrix_of(c, job, y, 1) : NEVER;
}

static const AbstractValue *call_hessian(Checker *c, const Transforming *job) {
    const AbstractValue *x = job->args[0];
    if (!is_one_tensor(c, job, "the argument", x))
        return NEVER;
    const AbstractValue *y = call_loss(c, job, job->request->count, 1);
    return is_never(y) ? NEVER : matrix_of(c, job, y, 2);
}

/* The rule may run at any later time, on values that the checker does not follow. */
static const AbstractValue *call_with_own_rule(Checker *c, const Transforming *job) {
    size_t count = job->request->count;
    const AbstractValue *y = variables_of(c, job->at, call_target(c, job, count, count));
    escape(c, job->setting);
    call_unseen(c, job->setting, &(CallRequest){0});
    return y;
}

/* An I64 that is the whole point is taken as a number. */
static const AbstractValue *const *with_number_first(Checker *c, const CallRequest *request) {
    size_t count = request->count + request->named_count;
    const AbstractValue **values = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t i = 0; i < count; i++)
        values[i] = i == 0 ? &ANY_NUMBER : request->values[i];
    return values;
}

const AbstractValue *call_transformed(Checker *c, const Callee *callee,
                                      const CallRequest *request) {
    TransformKind kind = callee->transform->variant;
    Transforming job = {.name = callee->transform->name,
                        .target = callee->target,
                        .setting = callee->setting,
                        .request = request,
                        .at = request->at,
                        .args = request->values};
    const char *refusal = transform_refusal(kind, request->count);
    if (refusal)
        return runtime_error(c, job.at, "%s: %s", job.name, refusal);
    if (takes_a_point(kind) && is_i64(job.args[0]))
        job.args = with_number_first(c, request);
    switch (kind) {
    case GRAD:
        return call_grad(c, &job);
    case GRADS:
        return call_grads(c, &job);
    case VALUE_AND_GRAD:
        return call_value_and_grad(c, &job);
    case VJP:
        return call_vjp(c, &job);
    case JVP:
        return call_jvp(c, &job);
    case HVP:
        return call_hvp(c, &job);
    case JACOBIAN:
        return call_jacobian(c, &job);
    case VMAP:
        return call_mapped(c, callee, request);
    case CUSTOM_VJP:
        return call_with_own_rule(c, &job);
    case CHECKPOINT:
        return call_abstract(c, job.target, request);
    case HESSIAN:
        break;
    }
    return call_hessian(c, &job);
}

const AbstractValue *transform_rule(Checker *c, const BuiltinUse *use) {
    return abstract_function(c, (Callee){.form = CALLEE_TRANSFORMED,
                                         .transform = use->callee->builtin,
                                         .target = use->args[0],
                                         .setting = use->count > 1 ? use->args[1] : NULL});
}
