/* elements.c: canonicalises NaNs on the way to a file, a block at a time.
 *
 *   no NaN  a SWAR scan finds none, and the block is written from where it lies
 *   NaN     the block is copied, and each NaN in the copy is replaced */
#include "formats/tensors/elements.h"

#include <math.h>

/* A block is still in the cache when the system copies it. */
enum { BLOCK_BYTES = 512 << 10 };

/* Bit patterns of a float dtype, repeated to fill a word. */
typedef struct {
    uint64_t signs, infinities, nans;
} FloatBits;

typedef uint64_t FloatWords __attribute__((vector_size(16)));

static FloatBits float_bits(DType dtype) {
    size_t width = 8 * dtype_size(dtype);
    uint64_t infinity = 0, ones = UINT64_MAX / (UINT64_MAX >> (64 - width));
    element_set(&infinity, dtype, 0, INFINITY);
    uint64_t signs = ones << (width - 1), infinities = ones * infinity;
    /* The quiet bit is the one below the exponent. */
    return (FloatBits){
        .signs = signs, .infinities = infinities, .nans = infinities | infinities >> 1};
}

/* A NaN's magnitude exceeds infinity's, so the addition carries into its sign bit. */
ALWAYS_INLINE FloatWords nan_signs(FloatBits bits, const char *elements, size_t length) {
    FloatWords words = {0};
    memcpy(&words, elements, length);
    return ((words & ~bits.signs) + (~bits.signs - bits.infinities)) & bits.signs;
}

static bool holds_nan(FloatBits bits, const char *elements, size_t length) {
    size_t whole = length - length % sizeof(FloatWords);
    FloatWords found = nan_signs(bits, elements + whole, length - whole);
#pragma GCC unroll 4
    for (size_t done = 0; done < whole; done += sizeof found)
        found |= nan_signs(bits, elements + done, sizeof found);
    return found[0] | found[1];
}

static void write_with_one_nan(Draft *out, FloatBits bits, size_t size, const char *elements,
                               size_t length) {
    Mark mark = temporaries_mark();
    size_t padded = round_up(length, sizeof(FloatWords));
    char *copy = scratch(padded, 1);
    memcpy(copy, elements, length);
    memset(copy + length, 0, padded - length);
    for (char *at = copy; at < copy + padded; at += sizeof(FloatWords)) {
        FloatWords words, signs = nan_signs(bits, at, sizeof words);
        FloatWords lanes = signs | (signs - (signs >> (8 * size - 1)));
        memcpy(&words, at, sizeof words);
        words = (words & ~lanes) | (bits.nans & lanes);
        memcpy(at, &words, sizeof words);
    }
    draft_write(out, copy, length);
    temporaries_cut(mark);
}

void write_elements(Draft *out, DType dtype, const void *elements, size_t count) {
    size_t size = dtype_size(dtype), total = count * size;
    bool is_plain_number = count == 1 && !isnan(element_get(elements, dtype, 0));
    if (is_plain_number || dtype_class(dtype) != CLASS_FLOAT) {
        draft_write(out, elements, total);
        return;
    }
    FloatBits bits = float_bits(dtype);
    for (size_t done = 0; done < total; done += BLOCK_BYTES) {
        const char *block = (const char *)elements + done;
        size_t length = min_size(BLOCK_BYTES, total - done);
        if (holds_nan(bits, block, length))
            write_with_one_nan(out, bits, size, block, length);
        else
            draft_write(out, block, length);
    }
}
