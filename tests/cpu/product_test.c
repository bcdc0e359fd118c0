/* Matrix products, convolutions and quantised products against naive versions of their orders,
 * bit for bit, on every instruction set and several thread counts. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "../harness/check.h"
#include "../kernel/reals.h"
#include "base/pool.h"
#include "cpu/convolve.h"
#include "cpu/gemm.h"
#include "cpu/quantized_product.h"
#include "kernel/kernel.h"

/* Operands, and the arithmetic of the contract. */

typedef struct {
    void *data;
    double *value; /* each element as a real */
} Numbers;

static double rounded(DType real, double x) {
    return real == F32 ? (float)x : x;
}

static double multiply_add(DType real, double a, double b, double c) {
    return real == F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

/* One time in four, a few elements are such that a skipped or added term shows. */
static Numbers random_numbers(DType dtype, DType real, size_t count) {
    static const double odd_ones[] = {0, -0.0, INFINITY, -INFINITY, NAN, 1e-7};
    Numbers x = {scratch(count, dtype_size(dtype)), scratch(count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        element_set(x.data, dtype, i, random_between(-3, 3));
    for (int i = 0, odd = count > 0 && random_below(4) == 0 ? 3 : 0; i < odd; i++)
        element_set(x.data, dtype, random_below(count), odd_ones[random_below(COUNT_OF(odd_ones))]);
    for (size_t i = 0; i < count; i++)
        x.value[i] = rounded(real, element_get(x.data, dtype, i));
    return x;
}

typedef struct {
    DType real;
    size_t terms;
    double chain, earlier_blocks;
} Sum;

static double sum_value(const Sum *sum) {
    return sum->terms > SUM_BLOCK ? rounded(sum->real, sum->earlier_blocks + sum->chain)
                                  : sum->chain;
}

static void add_term(Sum *sum, double a, double b) {
    if (sum->terms > 0 && sum->terms % SUM_BLOCK == 0) {
        sum->earlier_blocks = sum_value(sum);
        sum->chain = 0;
    }
    sum->chain = multiply_add(sum->real, a, b, sum->chain);
    sum->terms++;
}

typedef void ComputeFn(const void *problem, void *out);

static void check_everywhere(const char *name, ComputeFn *compute, const void *problem, DType real,
                             const double *expected, size_t count) {
    static const size_t threads[] = {1, 2, 7};
    void *out = scratch(count, dtype_size(real));
    const char *isa;
    for (size_t which = 0; (isa = kernel_isa_available(which)); which++) {
        kernel_pick_isa(isa);
        for (size_t t = 0; t < COUNT_OF(threads); t++) {
            pool_set_threads(threads[t]);
            memset(out, 0x55, count * dtype_size(real));
            compute(problem, out);
            size_t i = 0;
            while (i < count && same_bits(element_get(out, real, i), expected[i]))
                i++;
            CHECK(i == count, "%s in f%zu, %s, %zu threads: element %zu is %a, not %a", name,
                  dtype_size(real) * 8, isa, threads[t], i, element_get(out, real, i), expected[i]);
        }
    }
}

static DType random_real(void) {
    return random_below(2) ? F32 : F64;
}

/* Matrix products. */

typedef struct {
    DType real;
    ProductSize size;
    Matrix a, b;
} Product;

static void compute_product(const void *problem, void *out) {
    const Product *p = problem;
    gemm(p->real, out, p->a, p->b, p->size);
}

/* Sometimes with gaps between its lines, shared by the batch, or at an odd address. */
static Matrix random_matrix(DType dtype, DType real, size_t batch, size_t rows, size_t columns,
                            bool by_columns) {
    size_t lines = by_columns ? columns : rows, length = by_columns ? rows : columns;
    size_t step = length + (random_below(4) == 0 ? 3 : 0);
    size_t batch_step = random_below(4) == 0 ? 0 : lines * step;
    size_t count =
        batch * lines * length > 0 ? (batch - 1) * batch_step + (lines - 1) * step + length : 0;
    Numbers x = random_numbers(dtype, real, count);
    if (random_below(4) == 0) {
        size_t bytes = count * dtype_size(dtype);
        x.data = memcpy((char *)scratch(bytes + 1, 1) + 1, x.data, bytes);
    }
    return (Matrix){x.data, dtype, by_columns ? 1 : step, by_columns ? step : 1, batch_step};
}

static size_t index_in(Matrix x, size_t t, size_t i, size_t j) {
    return t * x.batch_step + i * x.row_step + j * x.column_step;
}

enum { A_BY_COLUMNS = 1, B_BY_COLUMNS = 2, LAYOUTS = 4 };

static Product random_product(DType real, DType a, DType b, size_t layout, ProductSize s) {
    Product p = {.real = real, .size = s};
    p.a = random_matrix(a, real, s.batch, s.m, s.k, layout & A_BY_COLUMNS);
    p.b = random_matrix(b, real, s.batch, s.k, s.n, layout & B_BY_COLUMNS);
    return p;
}

static double real_in(Matrix x, DType real, size_t t, size_t i, size_t j) {
    return rounded(real, element_get(x.data, x.dtype, index_in(x, t, i, j)));
}

static void set_in(Matrix x, size_t i, size_t j, double value) {
    element_set((void *)x.data, x.dtype, index_in(x, 0, i, j), value);
}

static void check_chains(Product p, size_t layout) {
    DType real = p.real;
    ProductSize s = p.size;
    size_t count = s.batch * s.m * s.n;
    double *expected = scratch(count, sizeof *expected);
    for (size_t at = 0; at < count; at++) {
        size_t t = at / s.n / s.m, i = at / s.n % s.m, j = at % s.n;
        Sum sum = {.real = real};
        for (size_t k = 0; k < s.k; k++)
            add_term(&sum, real_in(p.a, real, t, i, k), real_in(p.b, real, t, k, j));
        expected[at] = sum_value(&sum);
    }
    const char *name = scratch_text("%zu of %zux%zu @ %zux%zu, dtypes %d and %d, layout %zu",
                                    s.batch, s.m, s.k, s.k, s.n, p.a.dtype, p.b.dtype, layout);
    check_everywhere(name, compute_product, &p, real, expected, count);
}

static void check_product(DType real, DType a, DType b, size_t layout, ProductSize size) {
    Mark mark = temporaries_mark();
    check_chains(random_product(real, a, b, layout, size), layout);
    temporaries_cut(mark);
}

static void every_tile(void) {
    for (size_t m = 0; m <= 13; m++) {
        for (size_t n = 0; n <= 70; n++) {
            DType real = random_real();
            check_product(real, real, real, random_below(LAYOUTS),
                          (ProductSize){1, m, n, random_below(12)});
        }
    }
}

static void every_dtype_and_layout(void) {
    for (DType real = F32; dtype_is_real(real); real = next_real(real))
        for (DType a = 0; a < DTYPE_COUNT; a++)
            for (DType b = 0; b < DTYPE_COUNT; b++)
                for (size_t layout = 0; layout < LAYOUTS; layout++)
                    check_product(real, a, b, layout,
                                  (ProductSize){1, 1 + random_below(7), 1 + random_below(40),
                                                1 + random_below(75)});
}

static void batches(void) {
    for (int round = 0; round < 100; round++) {
        DType real = random_real();
        check_product(real, real, random_below(3) ? real : BF16, random_below(LAYOUTS),
                      (ProductSize){random_below(9), 1 + random_below(20), 1 + random_below(20),
                                    random_below(20)});
    }
}

/* Each is past some limit of a block, a piece or a path. */
static void large_shapes(void) {
    static const ProductSize sizes[] = {
        {1, 53, 37, 531}, {1, 13, 150, 270}, {1, 1, 301, 515}, {1, 3, 210, 390}, {1, 9, 200, 150},
        {1, 333, 1, 450}, {1, 700, 10, 33},  {1, 290, 310, 1}, {37, 17, 19, 12}, {2, 40, 45, 50},
        {1, 1, 21, 8300}, {2, 7, 5, 4097},   {1, 2, 4200, 9},  {1, 5, 70, 2100},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t layout = 0; layout < LAYOUTS; layout++) {
            DType real = random_real();
            check_product(real, real, real, layout, sizes[i]);
        }
        DType narrow = random_below(2) ? BF16 : F16;
        check_product(random_real(), narrow, narrow, B_BY_COLUMNS, sizes[i]);
        check_product(random_real(), narrow, narrow, A_BY_COLUMNS, sizes[i]);
    }
    check_product(F64, F64, F64, 0, (ProductSize){1, 100, 100, 520});
    check_product(F64, F64, F64, A_BY_COLUMNS, (ProductSize){1, 260, 50, 512});
}

/* In long and short units, with terms and rows left over, and in more than a block. */
static void one_row_against_many(void) {
    static const ProductSize sizes[] = {{1, 1, 259, 1123}, {1, 1, 517, 545}, {1, 1, 70, 4200}};
    static const DType weights[] = {F16, BF16, F32};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        check_product(F32, F32, F32, B_BY_COLUMNS, sizes[i]);
        check_product(random_real(), F32, weights[i], B_BY_COLUMNS, sizes[i]);
    }
}

/* Fills a matrix with numbers of every mantissa and a few exponents from `lowest` up, and with
 * zeros of both signs. */
static void fill_from_exponent(Matrix x, size_t rows, size_t columns, int lowest, int spread) {
    for (size_t at = 0; at < rows * columns; at++) {
        double size =
            ldexp(128 + (double)random_below(128), lowest - 7 + (int)random_below(spread));
        set_in(x, at / columns, at % columns,
               (random_below(2) ? 1 : -1) * (random_below(8) ? size : 0));
    }
}

/* The instruction for pairs flushes subnormal numbers. These exponents put the operands, their
 * products and their sums on both sides of that edge, and of overflow. */
static void bf16_at_the_edges_of_the_range(void) {
    static const int lowest[][2] = {{0, 0},     {-56, -56},  {-56, -57}, {-60, -62}, {-64, -64},
                                    {-75, -75}, {-126, 14},  {-128, 40}, {40, -133}, {60, 61},
                                    {63, 63},   {120, -120}, {127, 0},   {100, 100}};
    for (size_t round = 0; round < 3 * LAYOUTS * COUNT_OF(lowest); round++) {
        Mark mark = temporaries_mark();
        const int *exponent = lowest[round / LAYOUTS % COUNT_OF(lowest)];
        ProductSize s = {1, 13 + random_below(14), 1 + random_below(70), 1 + random_below(40)};
        Product p = random_product(F32, BF16, BF16, round % LAYOUTS, s);
        int spread = 1 + (int)random_below(2) * (int)random_below(30);
        fill_from_exponent(p.a, s.m, s.k, exponent[0], spread);
        fill_from_exponent(p.b, s.k, s.n, exponent[1], spread);
        check_chains(p, round % LAYOUTS);
        temporaries_cut(mark);
    }
}

/* Two normal products cancel to 2^(2 e - 14), which is subnormal below e = -56. They lie in the
 * last block of the depth, and all other terms of their chain are zero. */
static void bf16_that_cancel(void) {
    for (size_t round = 0; round < 2 * LAYOUTS; round++) {
        Mark mark = temporaries_mark();
        ProductSize s = {1, 14, 5, 1101 + random_below(2)};
        Product p = random_product(F32, BF16, BF16, round % LAYOUTS, s);
        double unit = round < LAYOUTS ? 0x1p-56 : 0x1p-57;
        for (size_t k = 0; k < s.k; k++)
            set_in(p.a, 13, k, 0);
        set_in(p.a, 13, s.k - 2, unit * 129 / 128);
        set_in(p.b, s.k - 2, 4, unit * 129 / 128);
        set_in(p.a, 13, s.k - 1, unit * 130 / 128);
        set_in(p.b, s.k - 1, 4, -unit);
        check_chains(p, round % LAYOUTS);
        temporaries_cut(mark);
    }
}

/* Infinities and NaN come from random_numbers. */
static void bf16_in_every_tile(void) {
    for (size_t m = 5; m <= 18; m++)
        for (size_t n = 2; n <= 70; n += 1 + random_below(9))
            check_product(F32, BF16, BF16, random_below(LAYOUTS),
                          (ProductSize){1 + random_below(2), m, n, 1 + random_below(70)});
    for (size_t layout = 0; layout < LAYOUTS; layout++)
        check_product(F32, BF16, BF16, layout, (ProductSize){1, 51, 290 - layout, 1025});
    check_product(F32, BF16, BF16, B_BY_COLUMNS, (ProductSize){1, 13, 9, SUM_BLOCK + 3});
}

/* Zeroes all that lies outside a random band about the diagonal, with zeros of one sign. */
static void keep_band(Matrix x, size_t rows, size_t columns) {
    static const double reaches[] = {-2, 0, 0, 0.2, 2, 2};
    double below = reaches[random_below(COUNT_OF(reaches))], above = random_below(2) ? 0 : 2;
    double zero = random_below(2) ? 0 : -0.0;
    for (size_t at = 0; at < rows * columns; at++) {
        size_t i = at / columns, j = at % columns;
        double offset = (double)j / (double)columns - (double)i / (double)rows;
        if (offset < -below || offset > above)
            set_in(x, i, j, zero);
    }
}

static void scale_matrix(Matrix x, size_t rows, size_t columns, double factor) {
    for (size_t at = 0; at < rows * columns; at++)
        set_in(x, at / columns, at % columns,
               factor * real_in(x, F64, 0, at / columns, at % columns));
}

/* Runs of zeros are skipped, but a zero times an infinity is NaN, and +0 changes a sum of -0. In
 * every other product the terms underflow, which leaves sums of both signs of zero. */
static void triangles_and_bands(void) {
    for (size_t round = 0; round < 12 * LAYOUTS; round++) {
        Mark mark = temporaries_mark();
        DType real = random_real(), a = random_below(5) || real == F64 ? real : BF16;
        ProductSize s = {1, 97 + random_below(20), 130, 190 + random_below(9)};
        if (round / LAYOUTS % 3 == 0)
            s = (ProductSize){1, 97 + random_below(20), 40 + random_below(30),
                              560 + random_below(9)};
        Product p = random_product(real, a, real, round % LAYOUTS, s);
        if (round / LAYOUTS % 2) {
            scale_matrix(p.a, s.m, s.k, real == F32 ? 1e-30 : 1e-200);
            scale_matrix(p.b, s.k, s.n, real == F32 ? 1e-30 : 1e-200);
        }
        bool is_in_a = random_below(2);
        keep_band(is_in_a ? p.a : p.b, is_in_a ? s.m : s.k, is_in_a ? s.k : s.n);
        for (size_t i = random_below(3); i > 0; i--) {
            set_in(p.a, random_below(s.m), random_below(s.k), is_in_a ? 1e-40 : INFINITY);
            set_in(p.b, random_below(s.k), random_below(s.n), is_in_a ? INFINITY : NAN);
        }
        check_chains(p, round % LAYOUTS);
        temporaries_cut(mark);
    }
}

static void *keep_picking(void *done) {
    for (size_t i = 0; !atomic_load((atomic_bool *)done);
         i = kernel_isa_available(i + 1) ? i + 1 : 0)
        kernel_pick_isa(kernel_isa_available(i));
    return NULL;
}

/* Panels differ in width between instruction sets, so a product must keep to one throughout. */
static void another_thread_picks_the_instruction_set(void) {
    atomic_bool done = false;
    pthread_t picker;
    if (pthread_create(&picker, NULL, keep_picking, &done) != 0) {
        CHECK(false, "cannot start a thread");
        return;
    }
    for (size_t layout = 0; layout < LAYOUTS; layout++)
        check_product(F32, F32, BF16, layout,
                      (ProductSize){.batch = 2, .m = 30, .n = 150, .k = 60});
    atomic_store(&done, true);
    pthread_join(picker, NULL);
}

/* Convolutions. */

typedef struct {
    DType real;
    Convolution size;
    Numbers x, w, y;
} Layer;

static void compute_output(const void *problem, void *out) {
    const Layer *layer = problem;
    convolve_output(layer->real, &layer->size, out, layer->x.data, layer->w.data);
}

static void compute_input(const void *problem, void *out) {
    const Layer *layer = problem;
    convolve_input(layer->real, &layer->size, out, layer->y.data, layer->w.data);
}

static void compute_weights(const void *problem, void *out) {
    const Layer *layer = problem;
    convolve_weights(layer->real, &layer->size, out, layer->y.data, layer->x.data);
}

enum { PADDING = -1 };

/* The index in x of the pixel under a tap of a window, both counted in row-major order. */
static ptrdiff_t pixel_under(const Convolution *s, size_t group, size_t window, size_t tap) {
    size_t n = window / s->out_width / s->out_height, c = tap / s->kernel_width / s->kernel_height;
    size_t row = window / s->out_width % s->out_height * s->stride +
                 tap / s->kernel_width % s->kernel_height * s->dilation - s->pad_height;
    size_t column =
        window % s->out_width * s->stride + tap % s->kernel_width * s->dilation - s->pad_width;
    if (row >= s->height || column >= s->width)
        return PADDING;
    size_t plane = (n * s->groups + group) * s->channels + c;
    return (ptrdiff_t)((plane * s->height + row) * s->width + column);
}

static Sum *new_sums(DType real, size_t count) {
    Sum *sums = scratch(count, sizeof *sums);
    for (size_t i = 0; i < count; i++)
        sums[i] = (Sum){.real = real};
    return sums;
}

static double *sum_values(const Sum *sums, size_t count) {
    double *values = scratch(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = sum_value(&sums[i]);
    return values;
}

static void check_convolution(DType real, Convolution s) {
    Mark mark = temporaries_mark();
    s.out_height =
        (s.height + 2 * s.pad_height - (s.kernel_height - 1) * s.dilation - 1) / s.stride + 1;
    s.out_width =
        (s.width + 2 * s.pad_width - (s.kernel_width - 1) * s.dilation - 1) / s.stride + 1;
    size_t area = s.out_height * s.out_width, taps = s.channels * s.kernel_height * s.kernel_width;
    size_t x_count = s.batch * s.groups * s.channels * s.height * s.width;
    size_t filters = s.groups * s.filters;
    size_t w_count = filters * taps, y_count = s.batch * filters * area;
    Layer layer = {.real = real, .size = s};
    layer.x = random_numbers(real, real, x_count);
    layer.w = random_numbers(real, real, w_count);
    layer.y = random_numbers(real, real, y_count);

    Sum *y = new_sums(real, y_count), *w = new_sums(real, w_count);
    double *x = memset(scratch(x_count, sizeof *x), 0, x_count * sizeof *x);
    for (size_t window = 0; window < s.batch * area; window++) {
        size_t first_y = window / area * filters * area + window % area;
        for (size_t i = 0; i < s.groups * taps; i++) {
            size_t group = i / taps, tap = i % taps;
            ptrdiff_t pixel = pixel_under(&s, group, window, tap);
            double x_value = pixel == PADDING ? 0 : layer.x.value[pixel], chain = 0;
            for (size_t o = group * s.filters; o < (group + 1) * s.filters; o++) {
                size_t y_at = first_y + o * area, w_at = o * taps + tap;
                add_term(&y[y_at], x_value, layer.w.value[w_at]);
                add_term(&w[w_at], x_value, layer.y.value[y_at]);
                chain = multiply_add(real, layer.w.value[w_at], layer.y.value[y_at], chain);
            }
            if (pixel != PADDING)
                x[pixel] = rounded(real, x[pixel] + chain);
        }
    }

    const char *name =
        scratch_text("%zux%zux%zux%zu by %zu of %zux%zu, stride %zu, pad %zu and %zu, "
                     "dilation %zu, %zu groups",
                     s.batch, s.channels, s.height, s.width, s.filters, s.kernel_height,
                     s.kernel_width, s.stride, s.pad_height, s.pad_width, s.dilation, s.groups);
    check_everywhere(scratch_text("output of %s", name), compute_output, &layer, real,
                     sum_values(y, y_count), y_count);
    check_everywhere(scratch_text("weights of %s", name), compute_weights, &layer, real,
                     sum_values(w, w_count), w_count);
    check_everywhere(scratch_text("input of %s", name), compute_input, &layer, real, x, x_count);
    temporaries_cut(mark);
}

static void small_convolutions(void) {
    for (int round = 0; round < 250; round++) {
        Convolution s = {0};
        s.batch = random_below(4);
        s.channels = random_below(4);
        s.height = 1 + random_below(9);
        s.width = 1 + random_below(14);
        s.groups = random_below(2) ? 1 : 1 + random_below(random_below(2) ? 3 : 20);
        s.filters = random_below(s.groups > 3 ? 7 : 20);
        s.stride = 1 + random_below(3);
        s.dilation = 1 + random_below(2) * random_below(3);
        s.pad_height = random_below(3);
        s.pad_width = random_below(3);
        s.kernel_height =
            1 + random_below(min_size(ceil_div(s.height + 2 * s.pad_height, s.dilation), 4));
        s.kernel_width =
            1 + random_below(min_size(ceil_div(s.width + 2 * s.pad_width, s.dilation), 4));
        check_convolution(random_real(), s);
    }
}

static void large_convolutions(void) {
    /* batch, channels, height, width, filters, kernel height and width, stride, pad, groups */
    static const size_t sizes[][10] = {
        {1, 15, 19, 18, 9, 3, 3, 1, 0, 1},  /* the taps and rows of an image in several tiles */
        {30, 2, 12, 12, 3, 3, 3, 1, 1, 1},  /* more than a block of windows */
        {1, 460, 4, 5, 11, 3, 3, 1, 0, 1},  /* more than a block of taps */
        {1, 1, 3, 3, 4100, 2, 2, 1, 0, 1},  /* more than a block of filters */
        {2, 3, 7, 7, 135, 3, 3, 2, 1, 1},   /* more filters than a tile holds */
        {1, 2, 4, 530, 2, 2, 3, 2, 0, 1},   /* a row of windows longer than a tile */
        {2, 2, 3, 600, 2, 3, 3, 1, 1, 1},   /* and longer than is swept at once */
        {3, 5, 12, 11, 7, 1, 1, 1, 0, 1},   /* a plain product */
        {9, 4, 5, 5, 200, 3, 3, 1, 1, 1},   /* several images in a tile */
        {2, 13, 2, 2, 2050, 2, 2, 1, 1, 1}, /* more filters than are packed at once */
        {3, 1, 40, 41, 1, 3, 3, 1, 1, 19},  /* in lanes: blocks of windows that split an image */
        {1, 460, 4, 5, 1, 3, 3, 1, 0, 2},   /* in lanes: more than a block of taps */
        {2, 5, 15, 14, 5, 3, 3, 1, 1, 9},   /* in lanes: tiles of both widths */
        {2, 3, 12, 11, 4, 3, 3, 1, 0, 2},   /* groups that are swept */
        {2, 5, 12, 11, 7, 1, 1, 1, 0, 3},   /* groups of windows of one pixel */
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const size_t *s = sizes[i];
        for (DType real = F32; dtype_is_real(real); real = next_real(real))
            check_convolution(real, (Convolution){.batch = s[0],
                                                  .groups = s[9],
                                                  .channels = s[1],
                                                  .height = s[2],
                                                  .width = s[3],
                                                  .filters = s[4],
                                                  .kernel_height = s[5],
                                                  .kernel_width = s[6],
                                                  .stride = s[7],
                                                  .dilation = 1,
                                                  .pad_height = s[8],
                                                  .pad_width = s[8]});
    }
}

/* Quantised weights. */

typedef struct {
    DType real;
    Quantized *w;
    size_t count;
    Numbers x, g;
} Linear;

static void compute_linear(const void *problem, void *out) {
    const Linear *p = problem;
    quantized_linear(p->real, out, p->x.data, p->count, p->w);
}

static void compute_matmul(const void *problem, void *out) {
    const Linear *p = problem;
    quantized_matmul(p->real, out, p->g.data, p->count, p->w);
}

static Quantized *quantize_values(void *data, DType dtype, size_t rows, size_t columns, int bits) {
    Array w = {.shape = SHAPE((Dim)rows, (Dim)columns), .stored = data, .dtype = dtype};
    return quantize(&w, bits);
}

/* Checks the scale and the code of an element of w, and returns the real that they stand for. */
static double checked_weight(const Quantized *q, const double *w, DType real, size_t i, size_t j) {
    size_t length = q->bits == 8 ? q->columns : CODE_GROUP, first = j / length * length;
    const double *row = w + i * q->columns;
    double scale = quantized_scale(q, i, j / length);
    if (j == first) {
        double largest = 0;
        for (size_t k = first; k < min_size(first + length, q->columns); k++)
            largest = fmax(largest, fabs(row[k]));
        CHECK(scale == largest / (q->bits == 8 ? 127 : 7), "scale at %zu, %zu: %a", i, j, scale);
    }
    int code = quantized_code(q, i, j);
    CHECK(code == round(row[j] * (1 / scale)), "code at %zu, %zu: %d", i, j, code);
    return rounded(real, code * rounded(real, scale));
}

static void check_quantized(DType real, int bits, size_t count, size_t rows, size_t columns) {
    Mark mark = temporaries_mark();
    double *w = scratch(rows * columns, sizeof *w);
    for (size_t i = 0; i < rows * columns; i++)
        w[i] = random_between(-3, 3);
    Linear p = {.real = real, .w = quantize_values(w, F64, rows, columns, bits), .count = count};
    p.x = random_numbers(real, real, count * columns);
    p.g = random_numbers(real, real, count * rows);

    Sum *linear = new_sums(real, count * rows), *matmul = new_sums(real, count * columns);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            double weight = checked_weight(p.w, w, real, i, j);
            for (size_t t = 0; t < count; t++) {
                add_term(&linear[t * rows + i], p.x.value[t * columns + j], weight);
                add_term(&matmul[t * columns + j], p.g.value[t * rows + i], weight);
            }
        }
    }
    const char *name = scratch_text("%zu rows by i%d %zux%zu", count, bits, rows, columns);
    check_everywhere(scratch_text("linear of %s", name), compute_linear, &p, real,
                     sum_values(linear, count * rows), count * rows);
    check_everywhere(scratch_text("matmul of %s", name), compute_matmul, &p, real,
                     sum_values(matmul, count * columns), count * columns);
    temporaries_cut(mark);
}

static void quantized_products(void) {
    for (int bits = 4; bits <= 8; bits += 4) {
        for (DType real = F32; dtype_is_real(real); real = next_real(real)) {
            for (int round = 0; round < 40; round++)
                check_quantized(real, bits, random_below(11), random_below(40), random_below(110));
            check_quantized(real, bits, 1, 19, 4163);
            check_quantized(real, bits, 1, 35, 4096);
            check_quantized(real, bits, 2, 4100, 7);
            check_quantized(real, bits, 13, 70, 301);
            check_quantized(real, bits, 4, 3, 4163);
            check_quantized(real, bits, 200, 65, 5);
        }
    }
}

static void quantized_layout(void) {
    float w[2][3] = {{7, -2.5F, 0.5F}, {0, 0, 0}};
    Quantized *q = quantize_values(w, F32, 2, 3, 4);
    CHECK(quantized_bytes(q) == 2 * 2 + 2 * 8, "%zu bytes", quantized_bytes(q));
    const double *saved = quantized_to_rows(q);
    CHECK(saved[0] == 1 && saved[1] == 0, "scales %g, %g", saved[0], saved[1]);
    CHECK(memcmp(saved + 2, "\xd7\x01\x00\x00", 4) == 0, "the codes are not 7, -3, 1, 0...");

    double extremes[] = {127, -127, 0.49999999999999994, -0.5, NAN};
    q = quantize_values(extremes, F64, 1, 5, 8);
    CHECK(quantized_bytes(q) == 5 + 8, "%zu bytes", quantized_bytes(q));
    CHECK(memcmp(q->codes, "\x7f\x81\x00\xff\x00", 5) == 0,
          "the codes are not 127, -127, 0, -1, 0");
}

/* Every instruction set packs alike, and the form in a file is row by row, there and back. */
static void check_packing(DType dtype, int bits, size_t rows, size_t columns) {
    Numbers w = random_numbers(dtype, F64, rows * columns);
    kernel_pick_isa("portable");
    Quantized *q = quantize_values(w.data, dtype, rows, columns, bits);
    const double *saved = quantized_to_rows(q);
    const uint8_t *codes = (const uint8_t *)(saved + rows * q->row_scales);
    for (size_t i = 0; i < rows * q->row_scales; i++)
        CHECK(saved[i] == quantized_scale(q, i / q->row_scales, i % q->row_scales), "scale %zu", i);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            int field = codes[i * q->row_bytes + j * bits / 8] >> j * bits % 8;
            CHECK((field - quantized_code(q, i, j)) % (1 << bits) == 0, "code %zu, %zu", i, j);
        }
    }
    Quantized *again = quantized_from_rows(saved, bits, rows, columns);
    CHECK(memcmp(again->scales, q->scales, quantized_bytes(q)) == 0, "a file changes it");
    const char *isa;
    for (size_t which = 1; (isa = kernel_isa_available(which)); which++) {
        kernel_pick_isa(isa);
        again = quantize_values(w.data, dtype, rows, columns, bits);
        CHECK(memcmp(again->scales, q->scales, quantized_bytes(q)) == 0, "%s differs", isa);
    }
}

static void quantized_packing(void) {
    for (int round = 0; round < 60; round++)
        check_packing(round % DTYPE_COUNT, round % 2 ? 8 : 4, random_below(80), random_below(150));
}

int main(void) {
    RUN(every_tile);
    RUN(every_dtype_and_layout);
    RUN(batches);
    RUN(large_shapes);
    RUN(one_row_against_many);
    RUN(bf16_in_every_tile);
    RUN(bf16_at_the_edges_of_the_range);
    RUN(bf16_that_cancel);
    RUN(triangles_and_bands);
    RUN(another_thread_picks_the_instruction_set);
    RUN(small_convolutions);
    RUN(large_convolutions);
    RUN(quantized_products);
    RUN(quantized_layout);
    RUN(quantized_packing);
    return check_summary();
}
