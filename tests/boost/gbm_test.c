/* The fit against a naive one, which sorts afresh at every node, on several thread counts. */
#include "boost/gbm.h"

#include <math.h>
#include <stdlib.h>

#include "../harness/check.h"
#include "base/pool.h"
#include "kernel/kernel.h"

typedef struct {
    size_t rows, features;
    int levels; /* how many values a feature takes, or 0 for any */
    GbmOptions options;
    double missing; /* the share of the features that are NaN */
} Problem;

typedef struct {
    double value;
    size_t row;
} Keyed;

typedef struct {
    Problem problem;
    Array *matrix;
    double *x, *y, *scores, *g, *h;
    GbmNode *nodes;
    int32_t node_count;
} Naive;

static int compare_keyed(const void *left, const void *right) {
    const Keyed *a = left, *b = right;
    if (isnan(a->value) != isnan(b->value))
        return isnan(a->value) ? 1 : -1;
    if (!isnan(a->value) && a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* Rows whose feature is missing come last, or else first. */
static void sort_by(const Naive *naive, Keyed *rows, size_t count, size_t feature,
                    bool missing_first) {
    for (size_t i = 0; i < count; i++)
        rows[i].value = naive->x[rows[i].row * naive->problem.features + feature];
    qsort(rows, count, sizeof *rows, compare_keyed);
    for (size_t i = 0; missing_first && i < count && isnan(rows[count - 1].value); i++) {
        Keyed last = rows[count - 1];
        memmove(rows + 1, rows, (count - 1) * sizeof *rows);
        rows[0] = last;
    }
}

static double threshold_of(double u, double v) {
    return isnan(v) ? INFINITY : (u + v) / 2 < v ? (u + v) / 2 : u;
}

static int32_t grow(Naive *naive, Keyed *rows, size_t count, size_t depth) {
    GbmOptions options = naive->problem.options;
    double g = 0, h = 0, best = 0, lambda = options.lambda;
    sort_by(naive, rows, count, 0, false);
    for (size_t i = 0; i < count; i++) {
        g += naive->g[rows[i].row];
        h += naive->h[rows[i].row];
    }

    int32_t number = naive->node_count++;
    GbmNode node = {.feature = GBM_LEAF, .left = -1, .right = -1, .weight = -g / (h + lambda)};
    size_t cut = 0;
    for (size_t j = 0; j < 2 * naive->problem.features && depth < options.max_depth; j++) {
        sort_by(naive, rows, count, j / 2, j % 2);
        double gl = 0, hl = 0;
        for (size_t i = 1; i < count; i++) {
            gl += naive->g[rows[i - 1].row];
            hl += naive->h[rows[i - 1].row];
            double gr = g - gl, hr = h - hl, u = rows[i - 1].value, v = rows[i].value;
            double sides = gl * gl / (hl + lambda) + gr * gr / (hr + lambda);
            double gain = 0.5 * (sides - g * g / (h + lambda)) - options.gamma;
            if (!isnan(u) && u != v && min_size(i, count - i) >= options.min_leaf && gain > best) {
                best = gain;
                cut = i;
                node = (GbmNode){.feature = (int32_t)(j / 2),
                                 .missing_left = j % 2,
                                 .threshold = threshold_of(u, v)};
            }
        }
    }
    if (node.feature != GBM_LEAF) {
        sort_by(naive, rows, count, (size_t)node.feature, node.missing_left);
        node.left = grow(naive, rows, cut, depth + 1);
        node.right = grow(naive, rows + cut, count - cut, depth + 1);
    }
    naive->nodes[number] = node;
    return number;
}

static double naive_prediction(const Naive *naive, size_t row) {
    if (naive->problem.options.objective == GBM_SQUARED)
        return naive->scores[row];
    return 1 / (1 + map_number(MAP_EXP, -naive->scores[row], 0));
}

static void boost_once(Naive *naive) {
    Problem problem = naive->problem;
    Keyed *rows = scratch(problem.rows, sizeof *rows);
    for (size_t i = 0; i < problem.rows; i++) {
        double p = naive_prediction(naive, i);
        naive->g[i] = p - naive->y[i];
        naive->h[i] = problem.options.objective == GBM_LOGISTIC ? p * (1 - p) : 1;
        rows[i].row = i;
    }
    naive->node_count = 0;
    grow(naive, rows, problem.rows, 0);
    for (size_t i = 0; i < problem.rows; i++) {
        const GbmNode *node = naive->nodes;
        while (node->feature != GBM_LEAF) {
            double x = naive->x[i * problem.features + (size_t)node->feature];
            bool left = isnan(x) ? node->missing_left : x <= node->threshold;
            node = &naive->nodes[left ? node->left : node->right];
        }
        naive->scores[i] += problem.options.learning_rate * node->weight;
    }
}

/* With levels, the odd features are neighbouring floats, whose midpoint is one of the two,
 * and the even ones hold zeros of both signs. */
static double random_feature(int levels, size_t feature) {
    if (levels == 0)
        return random_between(-1, 1);
    double level = (double)random_below((size_t)levels);
    return feature % 2 ? 1 + level * 0x1p-52 : level * (random_below(2) ? 1 : -1);
}

static Naive random_data(Problem problem) {
    Naive naive = {.problem = problem, .nodes = scratch(2 * problem.rows, sizeof(GbmNode))};
    naive.matrix = array_new(F64, SHAPE((Dim)problem.rows, (Dim)problem.features));
    naive.x = array_write(naive.matrix);
    double **columns[] = {&naive.y, &naive.scores, &naive.g, &naive.h};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        *columns[i] = scratch(problem.rows, sizeof(double));
    for (size_t i = 0; i < problem.rows; i++) {
        double *row = naive.x + i * problem.features;
        for (size_t j = 0; j < problem.features; j++)
            row[j] = random_feature(problem.levels, j);
        double signal = fabs(row[0]) - row[problem.features - 1] + random_between(-1, 1);
        naive.y[i] = problem.options.objective == GBM_LOGISTIC ? signal > 0 : signal;
        for (size_t j = 0; j < problem.features; j++)
            if (random_between(0, 1) < problem.missing)
                row[j] = NAN;
    }
    return naive;
}

static bool same_tree(const Gbm *model, size_t tree, const Naive *naive) {
    if (gbm_tree_size(model, tree) != (size_t)naive->node_count)
        return false;
    for (int32_t i = 0; i < naive->node_count; i++) {
        GbmNode a = gbm_tree(model, tree)[i], b = naive->nodes[i];
        if (a.feature != b.feature || a.left != b.left || a.right != b.right ||
            a.missing_left != b.missing_left || !same_bits(a.threshold, b.threshold) ||
            !same_bits(a.weight, b.weight))
            return false;
    }
    return true;
}

static void check_problem(Problem problem) {
    static const size_t thread_counts[] = {1, 2, 7};
    Naive naive = random_data(problem);
    Gbm *models[COUNT_OF(thread_counts)];
    for (size_t k = 0; k < COUNT_OF(models); k++) {
        pool_set_threads(thread_counts[k]);
        models[k] = gbm_fit(naive.matrix, naive.y, &problem.options);
    }
    for (size_t i = 0; i < problem.rows; i++)
        naive.scores[i] = models[0]->base;
    for (size_t tree = 0; tree < problem.options.rounds; tree++) {
        boost_once(&naive);
        for (size_t k = 0; k < COUNT_OF(models); k++)
            CHECK(same_tree(models[k], tree, &naive), "tree %zu on %zu threads, %zu rows", tree,
                  thread_counts[k], problem.rows);
    }
    double *predictions = scratch(problem.rows, sizeof *predictions);
    for (size_t k = 0; k < COUNT_OF(models); k++) {
        pool_set_threads(thread_counts[k]);
        gbm_predict(models[k], naive.x, problem.rows, predictions);
        for (size_t i = 0; i < problem.rows; i++)
            CHECK(same_bits(predictions[i], naive_prediction(&naive, i)), "row %zu", i);
    }
}

static void small_problems(void) {
    for (int trial = 0; trial < 400; trial++) {
        Problem problem = {.options = {.rounds = 4, .learning_rate = 0.3}};
        problem.rows = 1 + random_below(60);
        problem.features = 1 + random_below(4);
        problem.levels = (int)random_below(5);
        problem.missing = (double)random_below(3) * 0.4;
        problem.options.max_depth = random_below(9);
        problem.options.min_leaf = 1 + random_below(4);
        problem.options.lambda = (double)random_below(3);
        problem.options.gamma = (double)random_below(2) / 10;
        problem.options.objective = (GbmObjective)random_below(GBM_OBJECTIVE_COUNT);
        check_problem(problem);
    }
}

static void problems_large_enough_for_threads(void) {
    GbmOptions options = {
        .rounds = 2, .max_depth = 3, .min_leaf = 1, .learning_rate = 0.1, .lambda = 1};
    check_problem((Problem){.rows = 6000, .features = 9, .options = options});
    options.objective = GBM_LOGISTIC;
    check_problem(
        (Problem){.rows = 6000, .features = 9, .levels = 20, .options = options, .missing = 0.01});
}

int main(void) {
    RUN(small_problems);
    RUN(problems_large_enough_for_threads);
    return check_summary();
}
