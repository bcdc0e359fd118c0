/* quantize.c: symmetric absmax quantisation, and the conversion between the banded layout in memory
 * and the row-major one in files.
 *
 * A group's scale is its greatest magnitude over the greatest code. At 8 bits a group is a row, so
 * a band is read twice: for its scales, and for its codes. At 4 bits one pass does both. */
#include "cpu/quantize.h"

#include <string.h>

#include "base/memory.h"
#include "base/pool.h"
#include "kernel/int8.h"
#include "kernel/kernel.h"
#include "kernel/product.h"

static size_t row_scales(int bits, size_t columns) {
    return bits == 8 ? 1 : ceil_div(columns, CODE_GROUP);
}

static size_t row_bytes(int bits, size_t columns) {
    return bits == 8 ? columns : ceil_div(columns, 2);
}

size_t quantized_bytes_for(int bits, size_t rows, size_t columns) {
    return memory_bytes(rows,
                        row_scales(bits, columns) * sizeof(double) + row_bytes(bits, columns));
}

static void destroy(Object *object) {
    release(((Quantized *)object)->bytes);
    memory_free(object, sizeof(Quantized));
}

static Dim length_of(const Quantized *w) {
    return (Dim)(quantized_bytes(w) + BAND_OVERRUN);
}

/* Only the sizes of the layout are read. */
static Quantized *quantized_over(const Quantized *layout, Array *bytes) {
    static const Class class = {.destroy = destroy};
    double *start = (double *)array_read(bytes);
    Quantized *w = object_new(&class, sizeof *w);
    *w = (Quantized){.object = w->object,
                     .bits = layout->bits,
                     .is_striped = layout->is_striped,
                     .rows = layout->rows,
                     .columns = layout->columns,
                     .row_scales = layout->row_scales,
                     .row_bytes = layout->row_bytes,
                     .bytes = retain(bytes),
                     .scales = layout->is_striped ? NULL : start};
    w->codes = (uint8_t *)(w->is_striped ? start : start + w->rows * w->row_scales);
    return temporary(w);
}

/* The scales and the codes are left for the caller to fill. */
static Quantized *allocated(Quantized layout) {
    Array *bytes = array_new(I8, SHAPE(length_of(&layout)));
    memset((char *)array_write(bytes) + quantized_bytes(&layout), 0, BAND_OVERRUN);
    return quantized_over(&layout, bytes);
}

static Quantized *quantized_new(int bits, size_t rows, size_t columns) {
    return allocated((Quantized){.bits = bits,
                                 .rows = rows,
                                 .columns = columns,
                                 .row_scales = row_scales(bits, columns),
                                 .row_bytes = row_bytes(bits, columns)});
}

Quantized *quantized_new_striped(int bits, size_t rows, size_t columns) {
    return allocated((Quantized){.bits = bits,
                                 .is_striped = true,
                                 .rows = rows,
                                 .columns = columns,
                                 .row_scales = ceil_div(columns, INT8_GROUP)});
}

Quantized *quantized_borrowed(const Quantized *original, Object *lender) {
    const void *start = original->is_striped ? (void *)original->codes : (void *)original->scales;
    return quantized_over(original, array_borrowed(I8, SHAPE(length_of(original)), start, lender));
}

CodeBand quantized_band(const Quantized *w, size_t row) {
    return (CodeBand){.bits = w->bits,
                      .rows = min_size(w->rows - row, BAND_ROWS),
                      .columns = w->columns,
                      .scales = w->scales + row * w->row_scales,
                      .codes = w->codes + row * w->row_bytes};
}

double quantized_scale(const Quantized *w, size_t row, size_t group) {
    if (w->is_striped)
        return stripes_scale(quantized_stripes(w), row, group);
    CodeBand band = quantized_band(w, row - row % BAND_ROWS);
    return band.scales[group * band.rows + row % BAND_ROWS];
}

int quantized_code(const Quantized *w, size_t row, size_t column) {
    if (w->is_striped)
        return stripes_code(quantized_stripes(w), row, column);
    CodeBand band = quantized_band(w, row - row % BAND_ROWS);
    size_t bit = column * w->bits;
    int field = band.codes[bit / 8 * band.rows + row % BAND_ROWS] >> bit % 8;
    int sign = 1 << (w->bits - 1);
    return (field & (sign - 1)) - (field & sign);
}

/* Files. */

typedef enum { TO_BANDS, TO_ROWS } Direction;

/* Copies a matrix [rows, columns] of items, transposing each band. */
ALWAYS_INLINE void rearrange(char *to, const char *from, size_t rows, size_t columns,
                             size_t item_size, Direction direction) {
    for (size_t row = 0; row < rows && columns > 0; row += BAND_ROWS) {
        size_t band_rows = min_size(rows - row, BAND_ROWS), done = row * columns;
        size_t height = direction == TO_BANDS ? band_rows : columns;
        size_t width = direction == TO_BANDS ? columns : band_rows;
        for (size_t i = 0; i < height; i++)
            for (size_t j = 0; j < width; j++)
                memcpy(to + (done + j * height + i) * item_size,
                       from + (done + i * width + j) * item_size, item_size);
    }
}

static void rearrange_all(void *to, const void *from, const Quantized *w, Direction direction) {
    size_t codes_at = w->rows * w->row_scales * sizeof(double);
    rearrange(to, from, w->rows, w->row_scales, sizeof(double), direction);
    rearrange((char *)to + codes_at, (const char *)from + codes_at, w->rows, w->row_bytes, 1,
              direction);
}

const void *quantized_to_rows(const Quantized *w) {
    void *bytes = scratch(quantized_bytes(w), 1);
    rearrange_all(bytes, w->scales, w, TO_ROWS);
    return bytes;
}

Quantized *quantized_from_rows(const void *bytes, int bits, size_t rows, size_t columns) {
    Quantized *w = quantized_new(bits, rows, columns);
    rearrange_all(w->scales, bytes, w, TO_BANDS);
    return w;
}

/* Quantising, which is done in f64 whatever the dtype. */

enum { CHUNK = 2 * CODE_GROUP }; /* the columns of a band that are widened at once */

typedef struct {
    const void *from;
    DType dtype;
    Quantized *to;
} QuantizeJob;

/* A band, the weights that it is made from, and one chunk of them as the kernels take it. */
typedef struct {
    const CodeKernels *kernels;
    CodeBand band;
    const void *source;
    DType dtype;
    double factors[BAND_ROWS]; /* the reciprocals of the scales in use */
    _Alignas(CACHE_LINE) double chunk[CHUNK][BAND_ROWS];
} Encoder;

/* A band has more rows than the hardware prefetcher follows. */
static void prefetch(const char *bytes, size_t count) {
    for (size_t i = 0; i < count; i += CACHE_LINE)
        __builtin_prefetch(bytes + i);
}

/* Widens and transposes the chunk that starts at column `first`. Returns its count of columns. */
static size_t read_chunk(Encoder *e, size_t first) {
    const Kernels *kernels = kernels_for(F64);
    size_t count = min_size(e->band.columns - first, CHUNK);
    size_t ahead = min_size(e->band.columns - first - count, CHUNK);
    _Alignas(CACHE_LINE) double rows[BAND_ROWS][CHUNK];
    for (size_t i = 0; i < e->band.rows; i++) {
        const void *row = element_address(e->source, e->dtype, i * e->band.columns + first);
        kernels->load(rows[i], row, e->dtype, count);
        prefetch(element_address(row, e->dtype, count), ahead * dtype_size(e->dtype));
    }
    kernels->product->transpose(e->chunk, BAND_ROWS, rows, CHUNK, e->band.rows, count);
    return count;
}

static void set_scales(Encoder *e, size_t group, const double *largest) {
    double scales[BAND_ROWS];
    for (size_t i = 0; i < BAND_ROWS; i++)
        scales[i] = largest[i] / largest_code(e->band.bits);
    for (size_t i = 0; i < BAND_ROWS; i++)
        e->factors[i] = scales[i] == 0 ? 0 : 1 / scales[i];
    memcpy(e->band.scales + group * e->band.rows, scales, e->band.rows * sizeof *scales);
}

static void set_row_scales(Encoder *e) {
    double largest[BAND_ROWS] = {0};
    for (size_t first = 0; first < e->band.columns; first += CHUNK)
        e->kernels->raise_largest(largest, e->chunk, read_chunk(e, first));
    set_scales(e, 0, largest);
}

static void encode_band(Encoder *e) {
    if (e->band.bits == 8)
        set_row_scales(e);
    for (size_t first = 0; first < e->band.columns; first += CODE_GROUP) {
        if (first % CHUNK == 0)
            read_chunk(e, first);
        const double *weights = e->chunk[first % CHUNK];
        size_t count = min_size(e->band.columns - first, CODE_GROUP);
        if (e->band.bits == 4) {
            double largest[BAND_ROWS] = {0};
            e->kernels->raise_largest(largest, weights, count);
            set_scales(e, first / CODE_GROUP, largest);
        }
        e->kernels->encode(&e->band, first, count, weights, e->factors);
    }
}

static void quantize_bands(void *data, size_t begin, size_t end) {
    const QuantizeJob *job = data;
    Encoder e = {.kernels = kernels_for(F64)->product->codes, .dtype = job->dtype};
    for (size_t row = begin * BAND_ROWS; row < end * BAND_ROWS; row += BAND_ROWS) {
        e.band = quantized_band(job->to, row);
        e.source = element_address(job->from, e.dtype, row * e.band.columns);
        encode_band(&e);
    }
}

Quantized *quantize(const Array *w, int bits) {
    assert(w->shape.rank == 2 && (bits == 8 || bits == 4));
    Quantized *to = quantized_new(bits, (size_t)w->shape.dim[0], (size_t)w->shape.dim[1]);
    if (quantized_bytes(to) > 0)
        pool_for(quantize_bands, &(QuantizeJob){.from = array_read(w), .dtype = w->dtype, .to = to},
                 ceil_div(to->rows, BAND_ROWS), BAND_ROWS * (to->columns + 1));
    return to;
}

Quantized *quantize_striped(const Array *w, int bits) {
    assert(w->shape.rank == 2 && (bits == 8 || bits == 4));
    Quantized *to = quantized_new_striped(bits, (size_t)w->shape.dim[0], (size_t)w->shape.dim[1]);
    stripes_encode(quantized_stripes(to), array_read(w), w->dtype);
    return to;
}
