/* Gradient-boosted trees, over tensors or, by handle, over flat lists. */
#include <math.h>

#include "base/text/number_text.h"
#include "builtins/core/tree.h"
#include "ops/elementwise.h"
#include "vm/machine.h"

typedef struct {
    const Table *record;
    bool lenient; /* an option of the wrong kind is ignored */
} Options;

static double number_option(Options opts, const char *name, double usual) {
    Value value = table_get_c(opts.record, name);
    if (is_absent(value) || (opts.lenient && !value_is_single(value)))
        return usual;
    if (isnan(value_number(value, name)))
        fail("%s must not be NaN", name);
    return value_element(value);
}

static double penalty_option(Options opts, const char *name, double usual) {
    double penalty = number_option(opts, name, usual);
    if (penalty < 0)
        fail_expected(name, "0 or more", number_value(penalty));
    return penalty;
}

static size_t limit_option(Options opts, const char *name, double usual, double least) {
    return (size_t)fmin(fmax(number_option(opts, name, usual), least), INT32_MAX);
}

static size_t rounds_option(Options opts) {
    double rounds = trunc(number_option(opts, "rounds", 100));
    if (rounds < 0 || rounds > INT32_MAX)
        fail_expected("rounds", "0 or more, and below 2^31", number_value(rounds));
    return (size_t)rounds;
}

static GbmObjective objective_option(Options opts) {
    Value value = table_get_c(opts.record, "objective");
    for (GbmObjective objective = 0; objective < GBM_OBJECTIVE_COUNT; objective++)
        if (value.kind == KIND_STR &&
            chars_are(str_chars(value.str), gbm_objective_name(objective)))
            return objective;
    if (!is_absent(value) && !opts.lenient)
        fail_expected("objective", "\"squared\" or \"logistic\"", value);
    return GBM_SQUARED;
}

static GbmOptions read_options(Value record, bool lenient) {
    if (!is_absent(record) && record.kind != KIND_RECORD)
        fail_expected("opts", "a record", record);
    Options opts = {is_absent(record) ? table_new(0) : record.table, lenient};
    GbmOptions options;
    options.rounds = rounds_option(opts);
    options.learning_rate = number_option(opts, "learning_rate", 0.1);
    options.max_depth = limit_option(opts, "max_depth", 3, 0);
    options.min_leaf = limit_option(opts, "min_leaf", 1, 1);
    options.lambda = penalty_option(opts, "lambda", 1);
    options.gamma = penalty_option(opts, "gamma", 0);
    options.objective = objective_option(opts);
    return options;
}

static Value fit(Array *x, Array *y, GbmOptions options) {
    if (x->shape.rank != 2 || y->shape.rank != 1 || x->shape.dim[0] != y->shape.dim[0])
        fail("expected X of shape [n, d] and y of shape [n], found %s and %s", shape_text(x->shape),
             shape_text(y->shape));
    if (x->count == 0 || x->shape.dim[0] > GBM_MAX_ROWS || x->shape.dim[1] > GBM_MAX_ROWS)
        fail("expected from 1 to 2^30 rows and features, found %s", shape_text(x->shape));
    const double *targets = array_read(array_aligned(tensor_cast(y, F64)));
    for (size_t row = 0; options.objective == GBM_LOGISTIC && row < y->count; row++)
        if (targets[row] != 0 && targets[row] != 1)
            fail("a logistic model needs every y to be 0 or 1, but y[%zu] is %s", row,
                 number_string(targets[row]));
    return object_value(KIND_MODEL, gbm_fit(array_aligned(tensor_cast(x, F64)), targets, &options));
}

static Value predict(const Gbm *model, Array *x) {
    if (x->shape.rank != 2 || (size_t)x->shape.dim[1] != model->feature_count)
        fail("expected X of shape [m, %zu], found %s", model->feature_count, shape_text(x->shape));
    Array *predictions = array_new(F64, SHAPE(x->shape.dim[0]));
    gbm_predict(model, array_read(array_aligned(tensor_cast(x, F64))), predictions->count,
                array_write(predictions));
    return array_value(predictions);
}

/* By handle. */

static Array *array_of_flat_list(const char *name, Value list, Shape shape) {
    size_t count = shape_count(shape);
    if (list.kind != KIND_LIST || list.list->count != count)
        fail_expected(name, scratch_text("a list of %zu numbers", count), list);
    Array *x = array_new(F64, shape);
    const char *item = scratch_text("each item of %s", name);
    for (size_t i = 0; i < count; i++)
        ((double *)array_write(x))[i] = value_number(list.list->items[i], item);
    return x;
}

/* In both calls, n and d are the third and fourth arguments. */
static Array *flat_matrix_argument(const Args *args, size_t index) {
    Dim rows = value_count(args->values[2], "n"), features = value_count(args->values[3], "d");
    return array_of_flat_list("xs", args->values[index], SHAPE(rows, features));
}

static Value fit_lists(const Args *args) {
    Array *x = flat_matrix_argument(args, 0);
    Array *y = array_of_flat_list("ys", args->values[1], SHAPE(x->shape.dim[0]));
    Value model = fit(x, y, read_options(args->values[4], true));
    if (!args->machine->models)
        args->machine->models = retain(list_new(0));
    list_push(args->machine->models, model);
    return number_value((double)args->machine->models->count - 1);
}

/* NULL unless the first argument is a live handle. */
static const Gbm *model_by_handle(const Args *args) {
    const List *models = args->machine->models;
    if (!models || !value_is_single(args->values[0]))
        return NULL;
    uint64_t handle = (uint64_t)value_bits(args->values[0]);
    return handle < models->count ? models->items[handle].model : NULL;
}

static Value predict_lists(const Args *args) {
    const Gbm *model = model_by_handle(args);
    if (!model)
        fail_expected("handle", "one that gbm_fit gave", args->values[0]);
    return list_value(sequence_list(predict(model, flat_matrix_argument(args, 1))));
}

typedef struct {
    BuiltinFn *body;
    const Args *args;
    Value result;
    Text *message;
} Attempt;

static void run_attempt(void *data) {
    Attempt *attempt = data;
    attempt->result = attempt->body(attempt->args);
}

/* Within the room reserved, since a report must not fail. */
static void keep_message(void *data, const char *message) {
    Text *kept = ((Attempt *)data)->message;
    text_append(kept, message, min_size(strlen(message), kept->capacity - 1));
}

/* Ok of what the body gives, or Err of the message with which it fails. */
static Value as_result(BuiltinFn *body, const Args *args) {
    enum { MESSAGE_ROOM = 1024 };
    Attempt attempt = {.body = body, .args = args, .message = text_new()};
    text_reserve(attempt.message, MESSAGE_ROOM);
    if (protect(run_attempt, keep_message, &attempt))
        return ok_value(attempt.result);
    return err_value("%s", attempt.message->bytes);
}

static Value gbm_fit_body(const Args *args) {
    for (size_t i = 0; i < args->count; i++)
        refuse_derivatives(args, i);
    if (!arg_given(args, 3) && !arg_given(args, 4)) {
        Array *x = arg_array(args, 0), *y = arg_array(args, 1);
        return fit(x, y, read_options(args->values[2], false));
    }
    if (!arg_given(args, 2) || !arg_given(args, 3) || !arg_given(args, 4))
        fail("expected the arguments (X, y), (X, y, opts) or (xs, ys, n, d, opts)");
    return as_result(fit_lists, args);
}

static Value gbm_predict_body(const Args *args) {
    refuse_derivatives(args, 1);
    if (arg_given(args, 2) != arg_given(args, 3))
        fail("expected the arguments (model, X) or (handle, xs, n, d)");
    if (arg_given(args, 2))
        return as_result(predict_lists, args);
    if (args->values[0].kind != KIND_MODEL)
        fail_argument(args, 0, "a model from gbm_fit");
    return predict(args->values[0].model, arg_array(args, 1));
}

static Value gbm_describe_body(const Args *args) {
    const Gbm *model = model_by_handle(args);
    if (!model)
        return str_value(str_from_c("<gbm model>"));
    Text *text = text_new();
    gbm_describe(text, model);
    return str_value(str_new(text_chars(text)));
}

const Builtin boost_builtins[] = {
    {.name = "gbm_fit",
     .params = "X, y, [opts], [d], [flat_opts]",
     .result = "Model|Res[Number]",
     .doc = "Fits boosted trees to X [n, d] and y [n]. With (xs, ys, n, d, opts), gives a handle.",
     .body = gbm_fit_body,
     .rule = RULE_GBM_FIT,
     .derivative = REFUSES_DERIVATIVE,
     .samples =
         "gbm_predict(gbm_fit(eye(4), v), eye(4)); gbm_predict(gbm_fit(eye(2), [0, 1], { learning_rate: s }), eye(2))"},
    {.name = "gbm_predict",
     .params = "model, X, [n], [d]",
     .result = "Tensor|Res[List]",
     .doc = "A score or probability for each row of X. Also takes (handle, xs, n, d).",
     .body = gbm_predict_body,
     .rule = RULE_GBM_PREDICT,
     .derivative = REFUSES_DERIVATIVE,
     .samples = "gbm_predict(gbm_fit(eye(2), [0, 1]), w)"},
    {.name = "gbm_describe",
     .params = "handle",
     .result = "Str",
     .doc = "How the model with that handle prints.",
     .body = gbm_describe_body,
     .derivative = NO_DERIVATIVE},
    {0},
};
