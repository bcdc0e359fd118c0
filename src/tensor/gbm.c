#include "tensor/gbm.h"

#include "base/memory.h"
#include "base/pool.h"
#include "kernel/kernel.h"

/* So many rows go through one tree before the next, which keeps both in cache. */
enum { ROWS_AT_ONCE = 256 };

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

static void *with_room(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return items;
    size_t larger = max_size(needed, 2 * *capacity);
    items = memory_resize(items, *capacity * item_size, memory_bytes(larger, item_size));
    *capacity = larger;
    return items;
}

GbmNode *gbm_add_tree(Gbm *model, size_t node_count) {
    size_t root = model->node_count;
    model->roots =
        with_room(model->roots, &model->tree_capacity, model->tree_count + 1, sizeof(size_t));
    model->nodes =
        with_room(model->nodes, &model->node_capacity, root + node_count, sizeof(GbmNode));
    model->roots[model->tree_count++] = root;
    model->node_count += node_count;
    return model->nodes + root;
}

const char *gbm_objective_name(GbmObjective objective) {
    return objective == GBM_LOGISTIC ? "logistic" : "squared";
}

void gbm_describe(Text *text, const Gbm *model) {
    text_printf(text, "<gbm %s, %zu trees, %zu features>", gbm_objective_name(model->objective),
                model->tree_count, model->feature_count);
}
