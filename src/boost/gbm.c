#include "boost/gbm.h"

#include <math.h>

#include "base/memory.h"
#include "base/pool.h"
#include "kernel/kernel.h"

/* So many rows go through one tree before the next, which keeps both in cache. */
enum { ROWS_AT_ONCE = 256 };

/* The cost of taking one row through one tree, for pool_for(). */
enum { TREE_COST = 30 };

static void destroy_model(Object *object) {
    Gbm *model = (Gbm *)object;
    memory_free(model->roots, model->tree_capacity * sizeof *model->roots);
    memory_free(model->nodes, model->node_capacity * sizeof *model->nodes);
    memory_free(model, sizeof *model);
}

static const Class model_class = {.destroy = destroy_model};

Gbm *gbm_new(GbmObjective objective, size_t feature_count, double base, double learning_rate) {
    Gbm *model = temporary(object_new(&model_class, sizeof *model));
    *model = (Gbm){.object = model->object,
                   .base = base,
                   .learning_rate = learning_rate,
                   .feature_count = feature_count,
                   .objective = objective};
    return model;
}

GbmNode *gbm_add_tree(Gbm *model, size_t node_count) {
    size_t root = model->node_count;
    model->roots =
        memory_reserve(model->roots, &model->tree_capacity, model->tree_count + 1, sizeof(size_t));
    model->nodes =
        memory_reserve(model->nodes, &model->node_capacity, root + node_count, sizeof(GbmNode));
    model->roots[model->tree_count++] = root;
    model->node_count += node_count;
    return model->nodes + root;
}

/* All the rows go down one level at a time, so that the processor overlaps their steps and has
 * no branch to predict. Those that have reached a leaf drop out of `moving`. */
ALWAYS_INLINE void find_leaves(const GbmNode *nodes, const double *x, size_t features, size_t rows,
                               bool has_missing_left, int32_t *at) {
    uint32_t moving[ROWS_AT_ONCE];
    for (uint32_t row = 0; row < rows; row++) {
        at[row] = 0;
        moving[row] = row;
    }
    for (size_t count = nodes[0].feature == GBM_LEAF ? 0 : rows; count > 0;) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): count never rises */
            uint32_t row = moving[i];
            const GbmNode *node = &nodes[at[row]];
            double value = x[row * features + (size_t)node->feature];
            int32_t goes_left = value <= node->threshold;
            if (has_missing_left)
                goes_left |= (isnan(value) != 0) & node->missing_left;
            at[row] = node->right + goes_left * (node->left - node->right);
            moving[kept] = row;
            kept += nodes[at[row]].feature != GBM_LEAF;
        }
        count = kept;
    }
}

void gbm_apply_tree(const Gbm *model, size_t tree, const double *x, size_t rows, double *scores) {
    const GbmNode *nodes = gbm_tree(model, tree);
    for (size_t first = 0; first < rows; first += ROWS_AT_ONCE) {
        size_t count = min_size(ROWS_AT_ONCE, rows - first);
        int32_t leaves[ROWS_AT_ONCE];
        const double *block = x + first * model->feature_count;

        /* Two copies of the loop, so that most models pay nothing for the test of NaN. */
        if (model->has_missing_left)
            find_leaves(nodes, block, model->feature_count, count, true, leaves);
        else
            find_leaves(nodes, block, model->feature_count, count, false, leaves);
        for (size_t i = 0; i < count; i++)
            scores[first + i] += model->learning_rate * nodes[leaves[i]].weight;
    }
}

double gbm_link(const Gbm *model, double score) {
    return model->objective == GBM_LOGISTIC ? 1 / (1 + map_number(MAP_EXP, -score, 0)) : score;
}

typedef struct {
    const Gbm *model;
    const double *x;
    double *out;
} Prediction;

static void predict_rows(void *data, size_t begin, size_t end) {
    const Prediction *job = data;
    const Gbm *model = job->model;
    for (size_t first = begin; first < end; first += ROWS_AT_ONCE) {
        size_t count = min_size(ROWS_AT_ONCE, end - first);
        double *scores = job->out + first;
        for (size_t i = 0; i < count; i++)
            scores[i] = model->base;
        for (size_t tree = 0; tree < model->tree_count; tree++)
            gbm_apply_tree(model, tree, job->x + first * model->feature_count, count, scores);
        for (size_t i = 0; i < count; i++)
            scores[i] = gbm_link(model, scores[i]);
    }
}

void gbm_predict(const Gbm *model, const double *x, size_t rows, double *out) {
    Prediction job = {.model = model, .x = x, .out = out};
    pool_for(predict_rows, &job, rows, (model->tree_count + 1) * TREE_COST);
}

const char *gbm_objective_name(GbmObjective objective) {
    return objective == GBM_LOGISTIC ? "logistic" : "squared";
}

void gbm_describe(Text *text, const Gbm *model) {
    text_printf(text, "<gbm %s, %zu trees, %zu features>", gbm_objective_name(model->objective),
                model->tree_count, model->feature_count);
}
