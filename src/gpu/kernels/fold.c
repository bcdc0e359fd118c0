/* Reductions and softmax: picks a path of gpu/text/fold.cl, and adds up the blocks' totals. */
#include "gpu/gpu.h"
#include "gpu/kernels/expression.h"
#include "gpu/kernels/kernels.h"

enum {
    ROWS_IN_A_GROUP = GROUP_SIZE / SUM_LANES,
    WIDEST_STRIP = 32,
    BUSY_THREADS = 2 * GROUP_SIZE /* for each unit. With so many, no block need be staged. */
};

static Launch *fold_launch(const char *name, FoldSizes size, Array *out) {
    Launch *launch = launch_new(gpu_device(), name);
    launch_define_dtype(launch, "REAL", out->dtype);
    launch_define(launch, "SUM_LANES", "%d", SUM_LANES);
    launch_use_math(launch, out->dtype, EXACT_MATH);
    launch_pass(launch, &size, sizeof size);
    launch_write(launch, out);
    return launch;
}

static FoldSizes cut_into_blocks(Runs runs, size_t block) {
    return (FoldSizes){.runs = run_sizes(runs),
                       .block = (int64_t)block,
                       .blocks = (int64_t)ceil_div(runs.length, block)};
}

static int64_t rows_that_fit(size_t length) {
    return (int64_t)min_size(max_size(STAGED / length, 1), ROWS_IN_A_GROUP);
}

static int64_t strip_width(size_t inner) {
    size_t width = 1;
    while (width < min_size(inner, WIDEST_STRIP))
        width *= 2;
    return (int64_t)width;
}

/* How the blocks of a fold are combined. */
typedef struct {
    MapKind kind;
    bool adds_totals; /* one after another from the first, even where they are consecutive */
} Folding;

static void define_folding(Launch *launch, Folding folding) {
    if (folding.kind == MAP_ADD) {
        launch_define(launch, "COMBINE", "MATH(vec_add)");
        launch_define(launch, "START", "%s", folding.adds_totals ? "-0.0F" : "0");
    } else {
        bool is_maximum = folding.kind == MAP_MAXIMUM;
        launch_define(launch, "COMBINE", "MATH(%s)", is_maximum ? "vec_maximum" : "vec_minimum");
        launch_define(launch, "START", "%s", is_maximum ? "-INFINITY" : "INFINITY");
    }
}

/* Up to SUM_LANES consecutive elements have the same sum in lanes as one after another. */
static Array *fold_blocks(Folding folding, Array *x, FoldSizes size, Shape result) {
    size_t inner = size.runs.inner, numbers = size.runs.outer * size.blocks, groups;
    const char *path;
    if (size.block > SUM_LANES && inner == 1 && !folding.adds_totals) {
        path = "ROWS";
        size.share = size.blocks > 1 ? 1 : rows_that_fit(size.block);
        groups = ceil_div(numbers, size.share);
    } else if (size.block > SUM_LANES &&
               numbers * inner < BUSY_THREADS * gpu_device()->info.units) {
        path = "COLUMNS";
        size.share = strip_width(inner);
        groups = numbers * ceil_div(inner, size.share);
    } else {
        path = "ALONE";
        groups = ceil_div(numbers * inner, GROUP_SIZE);
    }
    Array *out = array_unplaced(x->dtype, result);
    Launch *launch = fold_launch("reduction", size, out);
    launch_define(launch, path, "1");
    define_folding(launch, folding);
    return launch_on_expression(launch, "fold", x, groups) ? out : NULL;
}

static Array *fold_totals(MapKind kind, Array *totals, Runs runs, Shape result) {
    Folding folding = {.kind = kind, .adds_totals = true};
    return fold_blocks(folding, totals, cut_into_blocks(runs, runs.length), result);
}

Array *gpu_fold(MapKind kind, Array *x, Runs runs, Shape result) {
    FoldSizes size = cut_into_blocks(runs, min_size(runs.length, SUM_BLOCK));
    if (size.blocks == 1)
        return fold_blocks((Folding){.kind = kind}, x, size, result);
    runs.length = size.blocks;
    Shape all = SHAPE((Dim)(runs.outer * runs.length * runs.inner));
    Array *totals = fold_blocks((Folding){.kind = kind}, x, size, all);
    return totals ? fold_totals(kind, totals, runs, result) : NULL;
}

Array *gpu_add_totals(Array *totals, Shape result) {
    size_t count = shape_count(result);
    return fold_totals(MAP_ADD, totals,
                       (Runs){.outer = 1, .length = totals->count / count, .inner = count}, result);
}

Array *gpu_softmax_rows(SoftmaxKind kind, Array *x, size_t length, Shape result) {
    static const char *const names[] = {
        [SOFTMAX] = "SOFTMAX", [LOG_SOFTMAX] = "LOG_SOFTMAX", [LOGSUMEXP] = "LOGSUMEXP"};
    if (length > STAGED)
        return NULL;
    Runs runs = {.outer = x->count / length, .length = length, .inner = 1};
    FoldSizes size = {.runs = run_sizes(runs), .share = rows_that_fit(length)};
    Array *out = array_unplaced(x->dtype, result);
    Launch *launch = fold_launch("softmax", size, out);
    launch_define(launch, names[kind], "1");
    launch_use_math(launch, x->dtype, ALL_MATH);
    return launch_on_expression(launch, "softmax", x, ceil_div(runs.outer, size.share)) ? out
                                                                                        : NULL;
}
