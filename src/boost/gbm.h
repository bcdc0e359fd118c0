/* gbm.h: gradient-boosted trees, by exact greedy Newton boosting.
 *
 * Every sum has one order, so a fit gives the same trees on any thread count.
 * A model is immutable once made. Its nodes lie in one array, tree after tree,
 * and within a tree a child's number is always above its parent's: a walk from
 * the root ends. */
#ifndef TWILL_BOOST_GBM_H
#define TWILL_BOOST_GBM_H

#include "base/text/text.h"
#include "tensor/array.h"

typedef enum { GBM_SQUARED, GBM_LOGISTIC, GBM_OBJECTIVE_COUNT } GbmObjective;

enum { GBM_LEAF = -1, GBM_MAX_ROWS = 1 << 30 };

typedef struct {
    int32_t feature;     /* a column, or GBM_LEAF */
    int32_t left, right; /* counted from the tree's root; -1 at a leaf */
    bool missing_left;   /* a NaN goes left and not right; false at a leaf */
    double threshold;    /* x <= threshold goes left; 0 at a leaf */
    double weight;       /* before the learning rate is applied; 0 at a split */
} GbmNode;

typedef struct Gbm {
    Object object;
    double base; /* every row's score before the first tree */
    double learning_rate;
    size_t feature_count;
    GbmObjective objective;
    bool has_missing_left; /* at any node */

    size_t tree_count, tree_capacity;
    size_t *roots; /* where each tree starts in nodes */
    size_t node_count, node_capacity;
    GbmNode *nodes;
} Gbm;

typedef struct {
    size_t rounds, max_depth;
    size_t min_leaf; /* at least 1 */
    double learning_rate, lambda, gamma;
    GbmObjective objective;
} GbmOptions;

/* A model with no trees yet, as a temporary. */
Gbm *gbm_new(GbmObjective objective, size_t feature_count, double base, double learning_rate);

/* Adds a tree, and returns its nodes for the caller to fill. */
GbmNode *gbm_add_tree(Gbm *model, size_t node_count);

static inline const GbmNode *gbm_tree(const Gbm *model, size_t tree) {
    return model->nodes + model->roots[tree];
}

static inline size_t gbm_tree_size(const Gbm *model, size_t tree) {
    size_t end = tree + 1 < model->tree_count ? model->roots[tree + 1] : model->node_count;
    return end - model->roots[tree];
}

/* x is an f64 matrix, whose sizes are from 1 to GBM_MAX_ROWS. A NaN in it is a missing value. */
Gbm *gbm_fit(Array *x, const double *y, const GbmOptions *options);

/* Adds one tree's share to the score of each row of x, on the calling thread. */
void gbm_apply_tree(const Gbm *model, size_t tree, const double *x, size_t rows, double *scores);

/* The prediction that a score stands for. */
double gbm_link(const Gbm *model, double score);

/* Writes a score, or for a logistic model a probability, for each row of x. */
void gbm_predict(const Gbm *model, const double *x, size_t rows, double *out);

const char *gbm_objective_name(GbmObjective objective);

/* Appends the printed form: <gbm squared, 100 trees, 3 features>. */
void gbm_describe(Text *text, const Gbm *model);

#endif
