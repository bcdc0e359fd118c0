/* Exact greedy split finding on presorted columns. Each feature's rows are sorted
 * once. A node owns the same span of every sorted column, and a split is a stable
 * partition of that span, so no node sorts again. Threads share out the features,
 * and one thread scans each from end to end.
 *
 * Missing values sort last. A span that has some is scanned twice, with them on either
 * side of the cut, which is XGBoost's sparsity-aware split finding. */
#include <math.h>

#include "base/pool.h"
#include "boost/gbm.h"
#include "kernel/kernel.h"
#include "ops/sorting.h"

/* For pool_for(), in elements added. */
enum { RANK_COST = 20, SCAN_COST = 10, DIVIDE_COST = 5, ROW_COST = 50 };

/* Two entries of a column have the same rank if they have the same value. */
typedef struct {
    uint32_t row, rank;
} RankedRow;

static const uint32_t MISSING_RANK = UINT32_MAX;

/* The first two derivatives of the loss, for one row or summed over several. */
typedef struct {
    double g, h;
} LossSlope;

typedef struct {
    double gain;
    size_t position; /* the entries before it go left */
    bool missing_left;
} Cut;

/* A node that is yet to be grown. */
typedef struct {
    size_t begin, count; /* its span of each column */
    size_t depth;
    size_t parent;
} OpenNode;

typedef struct {
    const double *x, *y;
    size_t rows, features;
    const GbmOptions *options;
    Gbm *model;

    const int32_t *order; /* [rows, features], only while the columns are being sorted */

    double *scores; /* by row */
    LossSlope *slopes;
    bool *goes_left;

    /* [features, rows] each. The root reads the first, which never changes, and the
     * levels below it take turns with the other two. */
    RankedRow *columns[3];
    Cut *cuts; /* the best of each feature */

    GbmNode *nodes; /* of the tree being grown */
    OpenNode *waiting;
    OpenNode branch; /* the one being grown */
    LossSlope total; /* over its rows */
    size_t left_count;
} Fit;

static RankedRow *column_at(const Fit *fit, size_t depth, size_t feature) {
    return fit->columns[depth == 0 ? 0 : 1 + depth % 2] + feature * fit->rows;
}

static const RankedRow *branch_entries(const Fit *fit, size_t feature) {
    return column_at(fit, fit->branch.depth, feature) + fit->branch.begin;
}

static double value_at(const Fit *fit, RankedRow entry, size_t feature) {
    return fit->x[entry.row * fit->features + feature];
}

static void rank_columns(void *job, size_t begin, size_t end) {
    const Fit *fit = job;
    for (size_t feature = begin; feature < end; feature++) {
        RankedRow *column = column_at(fit, 0, feature);
        for (size_t i = 0; i < fit->rows; i++) {
            column[i] = (RankedRow){.row = (uint32_t)fit->order[i * fit->features + feature]};
            if (isnan(value_at(fit, column[i], feature)))
                column[i].rank = MISSING_RANK;
            else if (i > 0)
                column[i].rank = column[i - 1].rank + (value_at(fit, column[i - 1], feature) <
                                                       value_at(fit, column[i], feature));
        }
    }
}

static void sort_columns(Fit *fit, Array *x) {
    Mark mark = temporaries_mark();
    fit->order = array_read(tensor_argsort(x, 0, LEAST, (Dim)fit->rows));
    pool_for(rank_columns, fit, fit->features, fit->rows * RANK_COST);
    temporaries_cut(mark);
}

/* Growing one node. */

static LossSlope add_slopes(const Fit *fit, LossSlope sum, const RankedRow *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sum.g += fit->slopes[entries[i].row].g;
        sum.h += fit->slopes[entries[i].row].h;
    }
    return sum;
}

static double score_of(LossSlope sum, double lambda) {
    return sum.g * sum.g / (sum.h + lambda);
}

/* The earliest cut of greatest gain, or one of gain 0 if none does better. The last `moved`
 * entries go left whatever the cut. */
static Cut scan_cuts(const Fit *fit, const RankedRow *entries, size_t moved) {
    const LossSlope *slopes = fit->slopes;
    size_t count = fit->branch.count - moved, min_leaf = fit->options->min_leaf;
    if (count <= min_leaf)
        return (Cut){0};
    size_t first = min_leaf > moved ? min_leaf - moved : 1, last = count - min_leaf;
    double lambda = fit->options->lambda, gamma = fit->options->gamma;
    LossSlope total = fit->total, left = add_slopes(fit, (LossSlope){0}, entries + count, moved);
    left = add_slopes(fit, left, entries, first - 1);
    double unsplit = score_of(total, lambda);

    Cut best = {.missing_left = moved > 0};
    for (size_t i = first; i <= last; i++) {
        left.g += slopes[entries[i - 1].row].g;
        left.h += slopes[entries[i - 1].row].h;
        if (entries[i - 1].rank == entries[i].rank)
            continue;
        LossSlope right = {total.g - left.g, total.h - left.h};
        double gain = 0.5 * ((score_of(left, lambda) + score_of(right, lambda)) - unsplit) - gamma;
        if (gain > best.gain) {
            best.gain = gain;
            best.position = i;
        }
    }
    return best;
}

/* Missing values go right, unless it is better that they go left. */
static Cut best_cut(const Fit *fit, size_t feature) {
    const RankedRow *entries = branch_entries(fit, feature);
    size_t count = fit->branch.count, missing = 0;
    while (missing < count && entries[count - 1 - missing].rank == MISSING_RANK)
        missing++;
    Cut right = scan_cuts(fit, entries, 0);
    Cut left = missing > 0 ? scan_cuts(fit, entries, missing) : right;
    return left.gain > right.gain ? left : right;
}

static void find_cuts(void *job, size_t begin, size_t end) {
    Fit *fit = job;
    for (size_t feature = begin; feature < end; feature++)
        fit->cuts[feature] = best_cut(fit, feature);
}

/* The lowest feature of greatest gain, or GBM_LEAF. */
static int32_t best_feature(Fit *fit) {
    if (fit->branch.depth >= fit->options->max_depth ||
        fit->branch.count / 2 < fit->options->min_leaf)
        return GBM_LEAF;
    pool_for(find_cuts, fit, fit->features, fit->branch.count * SCAN_COST);
    size_t best = 0;
    for (size_t feature = 1; feature < fit->features; feature++)
        if (fit->cuts[feature].gain > fit->cuts[best].gain)
            best = feature;
    return fit->cuts[best].gain > 0 ? (int32_t)best : GBM_LEAF;
}

static void divide_columns(void *job, size_t begin, size_t end) {
    const Fit *fit = job;
    const bool *goes_left = fit->goes_left;
    for (size_t feature = begin; feature < end; feature++) {
        const RankedRow *from = branch_entries(fit, feature);
        RankedRow *to = column_at(fit, fit->branch.depth + 1, feature) + fit->branch.begin;
        size_t left = 0, right = fit->left_count;
        for (size_t i = 0; i < fit->branch.count; i++) {
            /* Branch-free, because the processor cannot predict the side. */
            size_t side = goes_left[from[i].row];
            to[right + side * (left - right)] = from[i];
            left += side;
            right += 1 - side;
        }
    }
}

/* A threshold that `below` does not exceed and `above` does: the midpoint, unless that has rounded
 * up or overflowed. If `above` is missing, every number goes left. */
static double threshold_between(double below, double above) {
    if (isnan(above))
        return INFINITY;
    double middle = (below + above) / 2;
    return below <= middle && middle < above ? middle : below;
}

/* Hands the branch's rows to its children, and returns the node that does likewise. */
static GbmNode split_branch(Fit *fit, size_t feature) {
    const RankedRow *entries = branch_entries(fit, feature);
    Cut cut = fit->cuts[feature];
    size_t left_count = 0;
    for (size_t i = 0; i < fit->branch.count; i++) {
        bool goes_left = i < cut.position || (cut.missing_left && entries[i].rank == MISSING_RANK);
        fit->goes_left[entries[i].row] = goes_left;
        left_count += goes_left;
    }
    fit->left_count = left_count;
    fit->model->has_missing_left |= cut.missing_left;

    /* A leaf needs only the order of feature 0, for its sums. */
    bool makes_leaves = fit->branch.depth + 1 >= fit->options->max_depth;
    pool_for(divide_columns, fit, makes_leaves ? 1 : fit->features,
             fit->branch.count * DIVIDE_COST);
    double below = value_at(fit, entries[cut.position - 1], feature);
    double above = value_at(fit, entries[cut.position], feature);
    return (GbmNode){.feature = (int32_t)feature,
                     .left = -1,
                     .right = -1,
                     .missing_left = cut.missing_left,
                     .threshold = threshold_between(below, above)};
}

static GbmNode grow_node(Fit *fit) {
    fit->total = add_slopes(fit, (LossSlope){0}, branch_entries(fit, 0), fit->branch.count);
    int32_t feature = best_feature(fit);
    if (feature != GBM_LEAF)
        return split_branch(fit, (size_t)feature);

    /* With a lambda of 0, probabilities that have reached 0 or 1 leave no curvature to step by. */
    double curvature = fit->total.h + fit->options->lambda;
    double weight = curvature > 0 ? -fit->total.g / curvature : 0;
    return (GbmNode){.feature = GBM_LEAF, .left = -1, .right = -1, .weight = weight};
}

/* Boosting. */

/* Depth first and left first, which numbers the nodes in preorder. */
static void grow_tree(Fit *fit) {
    size_t node_count = 0, waiting_count = 0;
    fit->waiting[waiting_count++] = (OpenNode){.count = fit->rows};
    while (waiting_count > 0) {
        OpenNode branch = fit->branch = fit->waiting[--waiting_count];
        size_t number = node_count++;
        fit->nodes[number] = grow_node(fit);
        if (branch.depth > 0) {
            GbmNode *parent = &fit->nodes[branch.parent];
            *(parent->left < 0 ? &parent->left : &parent->right) = (int32_t)number;
        }
        if (fit->nodes[number].feature == GBM_LEAF)
            continue;
        size_t cut = fit->left_count, depth = branch.depth + 1;
        fit->waiting[waiting_count++] = (OpenNode){.begin = branch.begin + cut,
                                                   .count = branch.count - cut,
                                                   .depth = depth,
                                                   .parent = number};
        fit->waiting[waiting_count++] =
            (OpenNode){.begin = branch.begin, .count = cut, .depth = depth, .parent = number};
    }
    memcpy(gbm_add_tree(fit->model, node_count), fit->nodes, node_count * sizeof(GbmNode));
}

/* Adds the latest tree to the scores, and computes the loss's derivatives there. */
static void update_rows(void *job, size_t begin, size_t end) {
    const Fit *fit = job;
    if (fit->model->tree_count > 0)
        gbm_apply_tree(fit->model, fit->model->tree_count - 1, fit->x + begin * fit->features,
                       end - begin, fit->scores + begin);
    for (size_t row = begin; row < end; row++) {
        double p = gbm_link(fit->model, fit->scores[row]);
        fit->slopes[row].g = p - fit->y[row];
        fit->slopes[row].h = fit->model->objective == GBM_LOGISTIC ? p * (1 - p) : 1;
    }
}

static double base_score(const double *y, size_t rows, GbmObjective objective) {
    static const double margin = 1e-6;
    double sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += y[row];
    double mean = sum / (double)rows;
    if (objective == GBM_SQUARED)
        return mean;
    mean = fmin(fmax(mean, margin), 1 - margin);
    return map_number(MAP_LOG, mean / (1 - mean), 0);
}

static void allocate_workspace(Fit *fit) {
    fit->scores = scratch(fit->rows, sizeof *fit->scores);
    fit->slopes = scratch(fit->rows, sizeof *fit->slopes);
    fit->goes_left = scratch(fit->rows, sizeof *fit->goes_left);
    for (size_t i = 0; i < COUNT_OF(fit->columns); i++)
        fit->columns[i] = scratch(fit->rows * fit->features, sizeof(RankedRow));
    fit->cuts = scratch(fit->features, sizeof *fit->cuts);

    /* Every leaf, and every node that waits, has a row of its own, which bounds their counts. */
    fit->nodes = scratch(2 * fit->rows, sizeof *fit->nodes);
    fit->waiting = scratch(fit->rows, sizeof *fit->waiting);
}

Gbm *gbm_fit(Array *x, const double *y, const GbmOptions *options) {
    size_t rows = (size_t)x->shape.dim[0], features = (size_t)x->shape.dim[1];
    double base = base_score(y, rows, options->objective);
    Gbm *model = gbm_new(options->objective, features, base, options->learning_rate);
    Mark mark = temporaries_mark();
    Fit fit = {.x = array_read(x), .y = y, .rows = rows, .features = features, .options = options};
    fit.model = model;
    allocate_workspace(&fit);
    for (size_t row = 0; row < rows; row++)
        fit.scores[row] = base;

    sort_columns(&fit, x);
    for (size_t round = 0; round < options->rounds; round++) {
        pool_for(update_rows, &fit, rows, ROW_COST);
        grow_tree(&fit);
    }
    temporaries_cut(mark);
    return model;
}
