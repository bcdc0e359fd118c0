#include "tensor/quantize.h"

#include <math.h>

#include "base/memory.h"
#include "base/pool.h"
#include "kernel/kernel.h"
#include "tensor/gemm.h"

enum { CHUNK = 32 * CODE_GROUP }; /* the weights that are widened to f64 at once */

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
    Quantized *w = (Quantized *)object;
    memory_free(w, sizeof *w + quantized_bytes(w));
}

Quantized *quantized_new(int bits, size_t rows, size_t columns) {
    static const Class class = {destroy};
    Quantized *w = object_new(&class, sizeof *w + quantized_bytes_for(bits, rows, columns));
    w->bits = bits;
    w->rows = rows;
    w->columns = columns;
    w->scales = (double *)(w + 1);
    w->codes = (uint8_t *)(w->scales + rows * row_scales(bits, columns));
    return temporary(w);
}

static Rows rows_of(const Quantized *w) {
    return (Rows){
        .data = w->codes,
        .encoding = w->bits == 8 ? AS_INT8 : AS_INT4,
        .row_bytes = row_bytes(w->bits, w->columns),
        .scales = w->scales,
        .row_scales = row_scales(w->bits, w->columns),
    };
}

int quantized_code(const Quantized *w, size_t row, size_t column) {
    Rows rows = rows_of(w);
    return code_at(w->codes + row * rows.row_bytes, rows.encoding, column);
}

typedef struct {
    const Array *from;
    Quantized *to;
} Job;

static void widen(double *out, const Array *x, size_t index, size_t count) {
    kernels_for(F64)->load(out, (const char *)array_data(x) + index * dtype_size(x->dtype),
                           x->dtype, count);
}

/* Weights that are NaN are passed over. */
static double largest_magnitude(const Array *x, size_t first, size_t count) {
    double chunk[CHUNK], largest = 0;
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t length = min_size(count - done, CHUNK);
        widen(chunk, x, first + done, length);
        for (size_t j = 0; j < length; j++)
            largest = fabs(chunk[j]) > largest ? fabs(chunk[j]) : largest;
    }
    return largest;
}

/* Halves go away from zero, and NaN gives 0. */
static int nearest_code(double scaled, int limit) {
    if (UNLIKELY(!(fabs(scaled) <= limit)))
        return isnan(scaled) ? 0 : scaled > 0 ? limit : -limit;
    int whole = (int)scaled;
    return whole + (int)((scaled - whole) * 2);
}

/* Returns the scale of the group of `count` weights from element `first` on. */
static double quantize_group(uint8_t *codes, int bits, const Array *x, size_t first, size_t count) {
    int limit = (1 << (bits - 1)) - 1;
    double scale = largest_magnitude(x, first, count) / limit;
    double chunk[CHUNK], reciprocal = scale == 0 ? 0 : 1 / scale;
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t length = min_size(count - done, CHUNK);
        widen(chunk, x, first + done, length);
        for (size_t j = done; j < done + length; j++) {
            uint8_t code = (uint8_t)nearest_code(chunk[j - done] * reciprocal, limit);
            if (bits == 8)
                codes[j] = code;
            else
                codes[j / 2] = j % 2 ? codes[j / 2] | code << 4 : code & 0xf;
        }
    }
    return scale;
}

static void quantize_rows(void *data, size_t begin, size_t end) {
    const Job *job = data;
    Quantized *w = job->to;
    Rows layout = rows_of(w);
    size_t length = w->bits == 8 ? w->columns : CODE_GROUP;
    for (size_t row = begin; row < end; row++) {
        for (size_t group = 0; group < layout.row_scales; group++) {
            size_t column = group * length;
            uint8_t *codes = w->codes + row * layout.row_bytes + row_bytes(w->bits, column);
            w->scales[row * layout.row_scales + group] =
                quantize_group(codes, w->bits, job->from, row * w->columns + column,
                               min_size(w->columns - column, length));
        }
    }
}

Quantized *quantize(const Array *w, int bits) {
    assert(w->shape.rank == 2 && (bits == 8 || bits == 4));
    Job job = {w, quantized_new(bits, (size_t)w->shape.dim[0], (size_t)w->shape.dim[1])};
    if (quantized_bytes(job.to) > 0)
        pool_for(quantize_rows, &job, job.to->rows, 8 * job.to->columns + 1);
    return job.to;
}

void quantized_linear(DType real, void *out, const void *x, size_t count, const Quantized *w) {
    Rows rows = rows_of(w);
    gemm_codes(real, out, (Matrix){x, real, w->columns, 1, 0}, &rows, true,
               (ProductSize){1, count, w->rows, w->columns});
}

void quantized_matmul(DType real, void *out, const void *g, size_t count, const Quantized *w) {
    Rows rows = rows_of(w);
    gemm_codes(real, out, (Matrix){g, real, w->rows, 1, 0}, &rows, false,
               (ProductSize){1, count, w->columns, w->rows});
}
