/* Gradient-boosted trees, over tensors or, by handle, over flat lists. */
#include <math.h>

#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "builtins/core/tree.h"
#include "ops/elementwise.h"
#include "vm/machine.h"

static const char *const option_names[] = {"objective", "rounds", "learning_rate", "max_depth",
                                           "min_leaf",  "lambda", "gamma"};

static void check_option_name(const Str *name) {
    for (size_t i = 0; i < COUNT_OF(option_names); i++)
        if (chars_are(str_chars(name), option_names[i]))
            return;
    Text *known = text_new();
    for (size_t i = 0; i < COUNT_OF(option_names); i++)
        text_printf(known, "%s%s", i ? ", " : "", option_names[i]);
    fail("there is no option %s; the options are %s", quoted(str_chars(name)), known->bytes);
}

static double number_option(const Table *opts, const char *name, double usual) {
    Value value = table_get_c(opts, name);
    double number = is_absent(value) ? usual : value_number(value, name);
    if (!isfinite(number) || number < 0)
        fail_expected(name, "finite, and 0 or more", value);
    return number;
}

static double count_option(const Table *opts, const char *name, double usual) {
    double count = number_option(opts, name, usual);
    if (count != trunc(count))
        fail_expected(name, "a whole number", number_value(count));
    return count;
}

static size_t rounds_option(const Table *opts) {
    double rounds = count_option(opts, "rounds", 100);
    if (rounds > INT32_MAX)
        fail_expected("rounds", "below 2^31", number_value(rounds));
    return (size_t)rounds;
}

static GbmObjective objective_option(const Table *opts) {
    Value value = table_get_c(opts, "objective");
    for (GbmObjective objective = 0; objective < GBM_OBJECTIVE_COUNT; objective++)
        if (value.kind == KIND_STR &&
            chars_are(str_chars(value.str), gbm_objective_name(objective)))
            return objective;
    if (!is_absent(value))
        fail_expected("objective", "\"squared\" or \"logistic\"", value);
    return GBM_SQUARED;
}

static GbmOptions read_options(Value record) {
    if (!is_absent(record) && record.kind != KIND_RECORD)
        fail_expected("opts", "a record", record);
    const Table *opts = is_absent(record) ? table_new(0) : record.table;
    for (const Entry *entry = NULL; (entry = table_next(opts, entry));)
        check_option_name(entry->key);
    GbmOptions options;
    options.rounds = rounds_option(opts);
    options.learning_rate = number_option(opts, "learning_rate", 0.1);
    options.max_depth = (size_t)fmin(count_option(opts, "max_depth", 3), INT32_MAX);
    options.min_leaf = (size_t)fmin(fmax(count_option(opts, "min_leaf", 1), 1), INT32_MAX);
    options.lambda = number_option(opts, "lambda", 1);
    options.gamma = number_option(opts, "gamma", 0);
    options.objective = objective_option(opts);
    return options;
}

static void check_targets(const double *y, size_t rows, GbmObjective objective) {
    for (size_t row = 0; row < rows; row++) {
        if (objective == GBM_LOGISTIC && y[row] != 0 && y[row] != 1)
            fail("a logistic model needs every y to be 0 or 1, but y[%zu] is %s", row,
                 number_string(y[row]));
        if (!isfinite(y[row]))
            fail("every y must be finite, but y[%zu] is %s", row, number_string(y[row]));
    }
}

static Value fit(Array *x, Array *y, GbmOptions options) {
    if (x->shape.rank != 2 || y->shape.rank != 1 || x->shape.dim[0] != y->shape.dim[0])
        fail("expected X of shape [n, d] and y of shape [n], found %s and %s", shape_text(x->shape),
             shape_text(y->shape));
    if (x->count == 0 || x->shape.dim[0] > GBM_MAX_ROWS || x->shape.dim[1] > GBM_MAX_ROWS)
        fail("expected from 1 to 2^30 rows and features, found %s", shape_text(x->shape));
    const double *targets = array_read(array_aligned(tensor_cast(y, F64)));
    check_targets(targets, y->count, options.objective);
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
    Value model = fit(x, y, read_options(args->values[4]));
    if (!args->machine->models)
        args->machine->models = retain(list_new(0));
    list_push(args->machine->models, model);
    return machine_handle(args->machine, args->machine->models->count - 1);
}

/* NULL unless the first argument is a live handle. */
static const Gbm *model_by_handle(const Args *args) {
    const List *models = args->machine->models;
    if (!models || !value_is_single(args->values[0]))
        return NULL;
    uint64_t handle = machine_handle_number(args->machine, args->values[0]);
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
        return fit(x, y, read_options(args->values[2]));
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
