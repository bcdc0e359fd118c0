/* Products and convolutions, all by gpu/text/product.cl. Each block of k has groups of its own
 * (split-K), and their totals are then added in order, which is the CPU's blocked chain. */
#include "gpu/gpu.h"
#include "gpu/kernels/kernels.h"
#include "gpu/launch.h"

enum { ACROSS = 16, DEEPEST = 32, TERMS_OF_A_TILE = 64 };

typedef struct {
    const char *name, *operands; /* for the profile, and the file that reads them */
    Array *a, *b;
    const void *layout;
    size_t layout_bytes;
    ProductSize size;
    bool is_one_chain;
} DeviceProduct;

static size_t tiles_of(ProductSizes size, size_t side) {
    return ceil_div(size.m, ACROSS * side) * ceil_div(size.n, ACROSS * side) * size.batch *
           ceil_div(size.k, size.block);
}

/* The side of a thread's share of a tile: the greatest that gives every unit a group, with a tile
 * that is not mostly past the edge. In f64, the registers hold no more than 4 by 4. */
static size_t thread_side(ProductSizes size, DType real) {
    size_t shorter = min_size(size.m, size.n), units = gpu_device()->info.units;
    if (real == F32 && shorter > 4 * ACROSS && tiles_of(size, 8) >= units)
        return 8;
    return shorter > ACROSS && 4 * tiles_of(size, 4) >= units ? 4 : 1;
}

static bool is_large(ProductSize size) {
    return is_worth_specialising(size.batch *
                                 (size.m * size.k + size.k * size.n + size.m * size.n));
}

static Launch *product_launch(const DeviceProduct *product) {
    Launch *launch = launch_new(gpu_device(), product->name);
    launch_define_dtype(launch, "A", product->a->dtype);
    launch_define_dtype(launch, "B", product->b->dtype);
    return launch;
}

static Array *multiply(Launch *launch, const DeviceProduct *product, DType real, Shape result) {
    ProductSize given = product->size;
    ProductSizes size = {.batch = (int64_t)given.batch,
                         .m = (int64_t)given.m,
                         .n = (int64_t)given.n,
                         .k = (int64_t)given.k,
                         .block = product->is_one_chain ? (int64_t)given.k : SUM_BLOCK};
    size_t blocks = ceil_div(size.k, size.block),
           side = is_large(given) ? thread_side(size, real) : 1;
    Shape all = blocks > 1 ? SHAPE((Dim)blocks, (Dim)shape_count(result)) : result;
    if (shape_count(all) > gpu_device()->memory.budget / dtype_size(real))
        return NULL;
    Array *totals = array_unplaced(real, all);
    launch_define_dtype(launch, "REAL", real);
    launch_define(launch, "SIDE", "%zu", side);
    launch_define(launch, "DEPTH", "%zu",
                  min_size(TERMS_OF_A_TILE / side, DEEPEST) * sizeof(float) / dtype_size(real));
    launch_include(launch, product->operands);
    launch_include(launch, "product");
    launch_reach(launch, max_size(given.k, given.n));
    launch_pass(launch, &size, sizeof size);
    launch_pass(launch, product->layout, product->layout_bytes);
    launch_write(launch, totals);
    launch_read(launch, product->a);
    launch_read(launch, product->b);
    if (!launch_run(launch, tiles_of(size, side)))
        return NULL;
    return blocks > 1 ? gpu_add_totals(totals, result) : totals;
}

static MatrixSteps steps_of(Matrix matrix) {
    return (MatrixSteps){.batch = (int64_t)matrix.batch_step,
                         .row = (int64_t)matrix.row_step,
                         .column = (int64_t)matrix.column_step};
}

Array *gpu_product(DeviceMatrix a, DeviceMatrix b, ProductSize size, Form form) {
    MatrixLayout layout = {.a = steps_of(a.layout), .b = steps_of(b.layout)};
    DeviceProduct product = {.name = "product",
                             .operands = "matrices",
                             .a = a.array,
                             .b = b.array,
                             .layout = &layout,
                             .layout_bytes = sizeof layout,
                             .size = size};
    Launch *launch = product_launch(&product);

    /* One group computes while the other waits. Wide indices would then spill. */
    launch_define(launch, "RESIDENT_GROUPS", "(sizeof(Index) == 4 ? 2 : 1)");
    bool is_tuned = is_large(size);
    launch_define(launch, "A_ALONG_K", "%d", !is_tuned || layout.a.column == 1);
    launch_define(launch, "B_ALONG_K", "%d", is_tuned && layout.b.column != 1);
    return multiply(launch, &product, dtype_real(form.dtype), form.shape);
}

Array *gpu_quantized_product(Array *x, Array *bytes, const Quantized *w, bool transposed,
                             Form form) {
    QuantizedLayout layout = {.rows = (int64_t)w->rows,
                              .columns = (int64_t)w->columns,
                              .row_scales = (int64_t)w->row_scales,
                              .row_bytes = (int64_t)w->row_bytes};
    size_t k = transposed ? w->columns : w->rows, n = transposed ? w->rows : w->columns;
    DeviceProduct product = {.name = "quantised product",
                             .operands = "quantized",
                             .a = x,
                             .b = bytes,
                             .layout = &layout,
                             .layout_bytes = sizeof layout,
                             .size = {.batch = 1, .m = x->count / k, .n = n, .k = k}};
    Launch *launch = product_launch(&product);
    launch_define(launch, "BITS", "%d", w->bits);
    launch_define(launch, "TRANSPOSED", "%d", transposed);
    launch_define(launch, "BAND_ROWS", "%d", BAND_ROWS);
    launch_define(launch, "CODE_GROUP", "%d", CODE_GROUP);
    return multiply(launch, &product, dtype_real(form.dtype), form.shape);
}

/* Convolutions */

_Static_assert(sizeof(Convolution) == sizeof(ConvolutionLayout), "they have the same fields");

static size_t taps_of(const Convolution *c) {
    return c->channels * c->kernel_height * c->kernel_width;
}

static size_t windows_of(const Convolution *c) {
    return c->batch * c->out_height * c->out_width;
}

/* Positions in a padded image may be far beyond any array's elements. */
static void reach_padding(Launch *launch, const Convolution *c) {
    launch_reach(launch, max_size(c->height + 2 * c->pad_height, c->width + 2 * c->pad_width));
    launch_reach(launch, max_size(c->stride, c->dilation));
}

static Array *convolve(const char *role, const Convolution *c, DeviceProduct product, Form form) {
    product.name = "convolution";
    product.operands = "convolution";
    product.layout = c;
    product.layout_bytes = sizeof *c;
    product.size.batch = c->groups;
    Launch *launch = product_launch(&product);
    launch_define(launch, role, "1");
    reach_padding(launch, c);
    return multiply(launch, &product, dtype_real(form.dtype), form.shape);
}

Array *gpu_convolve_output(const Convolution *size, Array *x, Array *w, Form form) {
    ProductSize cut = {.m = size->filters, .n = windows_of(size), .k = taps_of(size)};
    return convolve("OUTPUT", size, (DeviceProduct){.a = w, .b = x, .size = cut}, form);
}

Array *gpu_convolve_weights(const Convolution *size, Array *y, Array *x, Form form) {
    ProductSize cut = {.m = size->filters, .n = taps_of(size), .k = windows_of(size)};
    return convolve("WEIGHTS", size, (DeviceProduct){.a = y, .b = x, .size = cut}, form);
}

Array *gpu_convolve_input(const Convolution *size, Array *y, Array *w, Form form) {
    ProductSize cut = {.m = taps_of(size), .n = windows_of(size), .k = size->filters};
    Form each = {.shape = SHAPE((Dim)size->groups, (Dim)cut.m, (Dim)cut.n), .dtype = form.dtype};
    Array *totals = convolve(
        "INPUT", size, (DeviceProduct){.a = w, .b = y, .size = cut, .is_one_chain = true}, each);
    if (!totals)
        return NULL;
    Array *x = array_unplaced(totals->dtype, form.shape);
    Launch *launch = launch_new(gpu_device(), "windows to pixels");
    launch_define_dtype(launch, "REAL", x->dtype);
    launch_include(launch, "pixels");
    reach_padding(launch, size);
    launch_pass(launch, size, sizeof *size);
    launch_write(launch, x);
    launch_read(launch, totals);
    return launch_run_threads(launch, x->count) ? x : NULL;
}
