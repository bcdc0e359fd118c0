#include "cpu/integer.h"

#include <math.h>
#include <stdatomic.h>

#include "base/pool.h"

/* Faults are bits, so that the one reported does not depend on which piece of work ends first. */
enum { OVERFLOWED = 1, DIVIDED_BY_ZERO = 2 };

static IntegerOutcome outcome_of(unsigned faults) {
    if (faults & DIVIDED_BY_ZERO)
        return INTEGERS_DIVIDE_BY_ZERO;
    return faults ? INTEGERS_OVERFLOW : INTEGERS_EXACT;
}

ALWAYS_INLINE int64_t sum(int64_t a, int64_t b, unsigned *faults) {
    *faults |= __builtin_add_overflow(a, b, &a) ? OVERFLOWED : 0;
    return a;
}

ALWAYS_INLINE int64_t difference(int64_t a, int64_t b, unsigned *faults) {
    *faults |= __builtin_sub_overflow(a, b, &a) ? OVERFLOWED : 0;
    return a;
}

ALWAYS_INLINE int64_t product(int64_t a, int64_t b, unsigned *faults) {
    *faults |= __builtin_mul_overflow(a, b, &a) ? OVERFLOWED : 0;
    return a;
}

ALWAYS_INLINE int64_t truncated_quotient(int64_t a, int64_t b, unsigned *faults) {
    *faults |= b == 0 ? DIVIDED_BY_ZERO : 0;
    if (b == -1)
        return difference(0, a, faults);
    return b == 0 ? 0 : a / b;
}

/* It has the sign of b, as the remainder of floats has. */
ALWAYS_INLINE int64_t floored_remainder(int64_t a, int64_t b, unsigned *faults) {
    *faults |= b == 0 ? DIVIDED_BY_ZERO : 0;
    int64_t remainder = b == 0 || b == -1 ? 0 : a % b;
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

ALWAYS_INLINE int64_t greater_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

ALWAYS_INLINE int64_t lesser_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

ALWAYS_INLINE int64_t formula(MapKind kind, int64_t a, int64_t b, int64_t c, unsigned *faults) {
    switch (kind) {
    case MAP_NEG:
        return difference(0, a, faults);
    case MAP_ABS:
        return a < 0 ? difference(0, a, faults) : a;
    case MAP_SQUARE:
        return product(a, a, faults);
    case MAP_RELU:
        return greater_of(a, 0);
    case MAP_SIGN:
        return (a > 0) - (a < 0);
    case MAP_ADD:
        return sum(a, b, faults);
    case MAP_SUB:
        return difference(a, b, faults);
    case MAP_MUL:
        return product(a, b, faults);
    case MAP_MOD:
        return floored_remainder(a, b, faults);
    case MAP_QUOTIENT:
        return truncated_quotient(a, b, faults);
    case MAP_MAXIMUM:
        return greater_of(a, b);
    case MAP_MINIMUM:
        return lesser_of(a, b);
    case MAP_GREATER:
        return a > b;
    case MAP_GREATER_EQUAL:
        return a >= b;
    case MAP_LESS:
        return a < b;
    case MAP_LESS_EQUAL:
        return a <= b;
    case MAP_EQUAL:
        return a == b;
    case MAP_WHERE:
        return a ? b : c;
    case MAP_CLIP:
        return lesser_of(greater_of(a, b), c);
    default:
        assert(kind == MAP_ISNAN);
        return 0;
    }
}

ALWAYS_INLINE int64_t integer_in(Stream stream, size_t index) {
    return ((const UnalignedI64 *)stream.data)[stream.repeats ? 0 : index];
}

/* Elementwise */

typedef struct {
    MapKind kind;
    void *out;
    Stream a, b, c;
    atomic_uint faults;
} IntegerMap;

ALWAYS_INLINE bool gives_mask(MapKind kind) {
    return kind == MAP_GREATER || kind == MAP_GREATER_EQUAL || kind == MAP_LESS ||
           kind == MAP_LESS_EQUAL || kind == MAP_EQUAL || kind == MAP_ISNAN;
}

ALWAYS_INLINE void map_as(MapKind kind, IntegerMap *map, size_t begin, size_t end) {
    Stream a = map->a, b = map->b, c = map->c;
    void *out = map->out;
    unsigned faults = 0;
    for (size_t i = begin; i < end; i++) {
        int64_t first =
            kind == MAP_WHERE ? ((const uint8_t *)a.data)[a.repeats ? 0 : i] : integer_in(a, i);
        int64_t result = formula(kind, first, integer_in(b, i), integer_in(c, i), &faults);
        if (gives_mask(kind))
            ((uint8_t *)out)[i] = (uint8_t)result;
        else
            ((int64_t *)out)[i] = result;
    }
    map->faults |= faults;
}

/* The commonest kinds get loops without the switch. */
static void map_range(void *job, size_t begin, size_t end) {
    IntegerMap *map = job;
    switch (map->kind) {
#define OWN_LOOP(kind)                                                                             \
    case kind:                                                                                     \
        map_as(kind, map, begin, end);                                                             \
        break
        OWN_LOOP(MAP_ADD);
        OWN_LOOP(MAP_SUB);
        OWN_LOOP(MAP_MUL);
        OWN_LOOP(MAP_GREATER);
        OWN_LOOP(MAP_GREATER_EQUAL);
        OWN_LOOP(MAP_LESS);
        OWN_LOOP(MAP_LESS_EQUAL);
        OWN_LOOP(MAP_EQUAL);
        OWN_LOOP(MAP_WHERE);
#undef OWN_LOOP
    default:
        map_as(map->kind, map, begin, end);
    }
}

IntegerOutcome integers_map(MapKind kind, void *out, const Stream *in, size_t count) {
    int arity = map_arity(kind);
    IntegerMap map = {
        .kind = kind, .out = out, .a = in[0], .b = in[arity > 1 ? 1 : 0], .c = in[arity - 1]};
    pool_for(map_range, &map, count, 4);
    return outcome_of(map.faults);
}

/* Rounding keeps the order, so only a tie needs a second look. b is then whole. */
static double sign_of_difference(int64_t a, double b) {
    double rounded = (double)a;
    if (rounded != b)
        return isnan(b) ? b : rounded > b ? 1 : -1;
    return b == 0x1p63 ? -1 : (a > (int64_t)b) - (a < (int64_t)b);
}

typedef struct {
    double *out;
    Stream a, b;
} IntegerComparison;

static void compare_range(void *job, size_t begin, size_t end) {
    IntegerComparison task = *(const IntegerComparison *)job;
    for (size_t i = begin; i < end; i++) {
        double b = ((const UnalignedF64 *)task.b.data)[task.b.repeats ? 0 : i];
        task.out[i] = sign_of_difference(integer_in(task.a, i), b);
    }
}

void integers_compare(double *out, Stream a, Stream b, size_t count) {
    pool_for(compare_range, &(IntegerComparison){.out = out, .a = a, .b = b}, count, 4);
}

/* Scans */

typedef struct {
    ScanKind kind;
    int64_t *out;
    const UnalignedI64 *x;
    Runs runs;
    atomic_uint faults;
} IntegerScan;

ALWAYS_INLINE int64_t scan_step(ScanKind kind, int64_t y, int64_t x, unsigned *faults) {
    if (kind == SCAN_SUM)
        return sum(y, x, faults);
    if (kind == SCAN_PRODUCT)
        return product(y, x, faults);
    return kind == SCAN_GREATEST ? greater_of(y, x) : lesser_of(y, x);
}

/* A block is the runs that share their leading indices. It is read in the order of memory. */
static void scan_blocks(void *job, size_t begin, size_t end) {
    IntegerScan *scan = job;
    ScanKind kind = scan->kind;
    size_t inner = scan->runs.inner, size = scan->runs.length * inner;
    unsigned faults = 0;
    for (size_t block = begin; block < end; block++) {
        const UnalignedI64 *x = scan->x + block * size;
        int64_t *y = scan->out + block * size;
        for (size_t i = 0; i < min_size(inner, size); i++)
            y[i] = x[i];
        for (size_t i = inner; i < size; i++)
            y[i] = scan_step(kind, y[i - inner], x[i], &faults);
    }
    scan->faults |= faults;
}

IntegerOutcome integers_scan(ScanKind kind, int64_t *out, const void *x, Runs runs) {
    assert(kind != SCAN_RECURRENCE);
    IntegerScan scan = {.kind = kind, .out = out, .x = x, .runs = runs};
    pool_for(scan_blocks, &scan, runs.outer, 4 * runs.length * runs.inner);
    return outcome_of(scan.faults);
}

/* Products */

typedef struct {
    int64_t *out;
    Matrix a, b;
    ProductSize size;
    atomic_uint faults;
} IntegerProduct;

static void multiply_rows(void *job, size_t begin, size_t end) {
    IntegerProduct *task = job;
    Matrix a = task->a, b = task->b;
    ProductSize size = task->size;
    unsigned faults = 0;
    for (size_t row = begin; row < end; row++) {
        size_t batch = row / size.m;
        const UnalignedI64 *left =
            (const UnalignedI64 *)a.data + batch * a.batch_step + row % size.m * a.row_step;
        int64_t *out = task->out + row * size.n;
        for (size_t k = 0; k < size.k; k++) {
            const UnalignedI64 *right =
                (const UnalignedI64 *)b.data + batch * b.batch_step + k * b.row_step;
            int64_t factor = left[k * a.column_step];
            for (size_t j = 0; j < size.n; j++)
                out[j] = sum(out[j], product(factor, right[j * b.column_step], &faults), &faults);
        }
    }
    task->faults |= faults;
}

IntegerOutcome integers_multiply(int64_t *out, Matrix a, Matrix b, ProductSize size) {
    IntegerProduct task = {.out = out, .a = a, .b = b, .size = size};
    pool_for(multiply_rows, &task, size.batch * size.m, 4 * size.k * size.n);
    return outcome_of(task.faults);
}
