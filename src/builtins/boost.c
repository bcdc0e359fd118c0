/* Gradient-boosted trees, over tensors or, by handle, over flat lists.
 *
 * Bad input is a failure in the first form and an Err in the second, so each check
 * here returns what is wrong, or NULL, and leaves that choice to its caller. */
#include <math.h>

#include "base/number_text.h"
#include "runtime/machine.h"
#include "tensor/elementwise.h"

static const char *mismatch(const char *what, const char *expected, Value found) {
    return scratch_text("%s must be %s, but is %s", what, expected, value_description(found));
}

typedef struct {
    const Table *record;
    bool lenient; /* an option of the wrong kind is ignored */
    const char *problem;
} OptionReader;

static double number_option(OptionReader *reader, const char *name, double usual) {
    Value value = table_get_c(reader->record, name);
    if (value_is_single(value) && !isnan(value_element(value)))
        return value_element(value);
    if (value_is_single(value) || (!is_absent(value) && !reader->lenient))
        reader->problem = mismatch(name, "a number", value);
    return usual;
}

static double at_least_zero(OptionReader *reader, const char *name, double value) {
    if (value < 0)
        reader->problem = mismatch(name, "0 or more", number_value(value));
    return value;
}

static size_t clamped(double count, double least) {
    return (size_t)fmin(fmax(count, least), INT32_MAX);
}

static GbmObjective objective_option(OptionReader *reader) {
    Value value = table_get_c(reader->record, "objective");
    for (GbmObjective objective = 0; objective < GBM_OBJECTIVE_COUNT; objective++)
        if (value.kind == KIND_STR &&
            chars_are(str_chars(value.str), gbm_objective_name(objective)))
            return objective;
    if (!is_absent(value) && !reader->lenient)
        reader->problem = mismatch("objective", "\"squared\" or \"logistic\"", value);
    return GBM_SQUARED;
}

static const char *read_options(Value opts, bool lenient, GbmOptions *options) {
    if (!is_absent(opts) && opts.kind != KIND_RECORD)
        return mismatch("opts", "a record", opts);
    OptionReader reader = {is_absent(opts) ? table_new(0) : opts.table, lenient, NULL};
    double rounds = trunc(number_option(&reader, "rounds", 100));
    if (rounds < 0 || rounds > INT32_MAX)
        return mismatch("rounds", "0 or more, and below 2^31", number_value(rounds));
    options->rounds = (size_t)rounds;
    options->learning_rate = number_option(&reader, "learning_rate", 0.1);
    options->max_depth = clamped(number_option(&reader, "max_depth", 3), 0);
    options->min_leaf = clamped(number_option(&reader, "min_leaf", 1), 1);
    options->lambda = at_least_zero(&reader, "lambda", number_option(&reader, "lambda", 1));
    options->gamma = at_least_zero(&reader, "gamma", number_option(&reader, "gamma", 0));
    options->objective = objective_option(&reader);
    return reader.problem;
}

static const char *check_samples(const Array *x, const Array *y, GbmObjective objective) {
    if (x->count == 0 || x->shape.dim[0] > GBM_MAX_ROWS || x->shape.dim[1] > GBM_MAX_ROWS)
        return scratch_text("expected from 1 to 2^30 rows and features, found %s",
                            shape_text(x->shape));
    for (size_t row = 0; objective == GBM_LOGISTIC && row < y->count; row++)
        if (array_get(y, row) != 0 && array_get(y, row) != 1)
            return scratch_text("a logistic model needs every y to be 0 or 1, but y[%zu] is %s",
                                row, number_string(array_get(y, row)));
    return NULL;
}

static const char *fit(Array *x, const Array *y, Value opts, bool lenient, Gbm **model) {
    GbmOptions options;
    const char *problem = read_options(opts, lenient, &options);
    if (!problem)
        problem = check_samples(x, y, options.objective);
    if (!problem)
        *model = gbm_fit(x, y->data, &options);
    return problem;
}

static const char *predict(const Gbm *model, const Array *x, Array **predictions) {
    if (x->shape.rank != 2 || (size_t)x->shape.dim[1] != model->feature_count)
        return scratch_text("expected features of shape [m, %zu], found %s", model->feature_count,
                            shape_text(x->shape));
    *predictions = array_new(F64, SHAPE(x->shape.dim[0]));
    gbm_predict(model, x->data, (*predictions)->count, (*predictions)->data);
    return NULL;
}

/* Over tensors. */

static Array *f64_argument(const Args *args, size_t index) {
    return tensor_cast(arg_array(args, index), F64);
}

static Value fit_tensors(const Args *args) {
    Array *x = f64_argument(args, 0), *y = f64_argument(args, 1);
    if (x->shape.rank != 2 || y->shape.rank != 1 || x->shape.dim[0] != y->shape.dim[0])
        fail("expected X of shape [n, d] and y of shape [n], found %s and %s", shape_text(x->shape),
             shape_text(y->shape));
    Gbm *model;
    const char *problem = fit(x, y, args->values[2], false, &model);
    if (problem)
        fail("%s", problem);
    return object_value(KIND_MODEL, model);
}

static Value predict_tensor(const Args *args) {
    if (args->values[0].kind != KIND_MODEL)
        fail_argument(args, 0, "a model from gbm_fit");
    Array *predictions;
    const char *problem = predict(args->values[0].model, f64_argument(args, 1), &predictions);
    if (problem)
        fail("%s", problem);
    return array_value(predictions);
}

/* By handle. */

static const char *read_numbers(const char *name, Value list, Shape shape, Array **out) {
    size_t count = (size_t)(shape.dim[0] * shape.dim[1]);
    if (list.kind != KIND_LIST || list.list->count != count)
        return mismatch(name, scratch_text("a list of %zu numbers", count), list);
    *out = array_new(F64, shape);
    double *numbers = (*out)->data;
    for (size_t i = 0; i < count; i++) {
        if (!value_is_single(list.list->items[i]))
            return mismatch(scratch_text("%s[%zu]", name, i), "a number", list.list->items[i]);
        numbers[i] = value_element(list.list->items[i]);
    }
    return NULL;
}

static bool is_size(Value value) {
    return value_is_single(value) && value_bits(value) >= 0 && value_bits(value) <= GBM_MAX_ROWS;
}

static const char *read_flat_matrix(Value xs, Value n, Value d, Array **x) {
    if (!is_size(n) || !is_size(d))
        return mismatch(is_size(n) ? "d" : "n", "a count from 0 to 2^30", is_size(n) ? d : n);
    return read_numbers("xs", xs, SHAPE(value_bits(n), value_bits(d)), x);
}

static Value fit_lists(const Args *args) {
    Array *x, *y;
    Gbm *model;
    const char *problem = read_flat_matrix(args->values[0], args->values[2], args->values[3], &x);
    if (!problem)
        problem = read_numbers("ys", args->values[1], SHAPE(x->shape.dim[0], 1), &y);
    if (!problem)
        problem = fit(x, y, args->values[4], true, &model);
    if (problem)
        return err_value("%s", problem);

    if (!args->machine->models)
        args->machine->models = retain(list_new(0));
    list_push(args->machine->models, object_value(KIND_MODEL, model));
    return ok_value(number_value((double)args->machine->models->count - 1));
}

/* NULL unless the first argument is a live handle. */
static const Gbm *model_by_handle(const Args *args) {
    const List *models = args->machine->models;
    Value handle = args->values[0];
    if (!models || !is_size(handle) || (size_t)value_bits(handle) >= models->count)
        return NULL;
    return models->items[value_bits(handle)].model;
}

static Value predict_lists(const Args *args) {
    const Gbm *model = model_by_handle(args);
    if (!model)
        return err_value("%s", mismatch("handle", "one that gbm_fit gave", args->values[0]));
    Array *x, *predictions;
    const char *problem = read_flat_matrix(args->values[1], args->values[2], args->values[3], &x);
    if (!problem)
        problem = predict(model, x, &predictions);
    if (problem)
        return err_value("%s", problem);
    return ok_value(list_value(sequence_list(array_value(predictions))));
}

static Value gbm_fit_body(const Args *args) {
    if (!arg_given(args, 3) && !arg_given(args, 4))
        return fit_tensors(args);
    if (!arg_given(args, 2) || !arg_given(args, 3) || !arg_given(args, 4))
        fail("expected the arguments (X, y), (X, y, opts) or (xs, ys, n, d, opts)");
    return fit_lists(args);
}

static Value gbm_predict_body(const Args *args) {
    if (arg_given(args, 2) != arg_given(args, 3))
        fail("expected the arguments (model, X) or (handle, xs, n, d)");
    return arg_given(args, 2) ? predict_lists(args) : predict_tensor(args);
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
     .derivative = NO_DERIVATIVE},
    {.name = "gbm_predict",
     .params = "model, X, [n], [d]",
     .result = "Tensor|Res[List]",
     .doc = "A score or probability for each row of X. Also takes (handle, xs, n, d).",
     .body = gbm_predict_body,
     .derivative = NO_DERIVATIVE},
    {.name = "gbm_describe",
     .params = "handle",
     .result = "Str",
     .doc = "How the model with that handle prints.",
     .body = gbm_describe_body,
     .derivative = NO_DERIVATIVE},
    {0},
};
