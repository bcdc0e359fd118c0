/* quantize.h: weight matrices packed into 8 or 4 bits an element.
 *
 * A weight is a small integer, its code, times the scale of its group. At 8 bits
 * a group is a whole row; at 4 it is CODE_GROUP consecutive columns. In memory
 * the rows lie in the bands of kernel/codes.h.
 *
 * A weight for the integer product is in stripes instead (stripes.h), and has no `scales`: `codes`
 * points to its cells. */
#ifndef TWILL_CPU_QUANTIZE_H
#define TWILL_CPU_QUANTIZE_H

#include "cpu/stripes.h"
#include "kernel/codes.h"
#include "tensor/array.h"

typedef struct {
    Object object;
    int bits; /* 8 or 4 */
    bool is_striped;
    size_t rows, columns;
    size_t row_scales, row_bytes; /* how many scales, and bytes of codes, a row has */
    Array *bytes;                 /* i8: all of those, and then BAND_OVERRUN more */
    double *scales;
    uint8_t *codes;
} Quantized;

/* A temporary. w has rank 2 and any dtype, and bits is 8 or 4. */
Quantized *quantize(const Array *w, int bits);

/* Likewise, for the integer product. The second leaves the cells for the caller to fill. */
Quantized *quantize_striped(const Array *w, int bits);
Quantized *quantized_new_striped(int bits, size_t rows, size_t columns);

/* A weight of another runtime, whose bytes last as long as the lender. It reads no object of that
 * runtime's, nor the original's count of references. */
Quantized *quantized_borrowed(const Quantized *original, Object *lender);

static inline Stripes quantized_stripes(const Quantized *w) {
    return (Stripes){.bits = w->bits, .rows = w->rows, .columns = w->columns, .cells = w->codes};
}

/* The band that starts at a row, which is a multiple of BAND_ROWS. */
CodeBand quantized_band(const Quantized *w, size_t row);

double quantized_scale(const Quantized *w, size_t row, size_t group);
int quantized_code(const Quantized *w, size_t row, size_t column);

/* The size of the scales and the codes together, for rows and columns below 2^31. */
size_t quantized_bytes_for(int bits, size_t rows, size_t columns);

static inline size_t quantized_bytes(const Quantized *w) {
    return w->is_striped ? stripes_bytes(quantized_stripes(w))
                         : quantized_bytes_for(w->bits, w->rows, w->columns);
}

/* For bands: to and from the quantized_bytes() bytes that a file holds, the scales, row by row, and
 * then the codes, row by row. Both results are temporaries. */
const void *quantized_to_rows(const Quantized *w);
Quantized *quantized_from_rows(const void *bytes, int bits, size_t rows, size_t columns);

#endif
