#include "tensor/dtype.h"

#include <string.h>

#include "base/object.h"

#define NAME_COLUMN(DTYPE, NAME, ...) [DTYPE] = (NAME),
static const char *const names[] = {DTYPE_TABLE(NAME_COLUMN)};

#define SAVED_COLUMN(DTYPE, NAME, SIZE, CLASS, REAL, SUM, SAVED, ...) [DTYPE] = (SAVED),
static const int saved_codes[] = {DTYPE_TABLE(SAVED_COLUMN)};

const char *dtype_name(DType dtype) {
    return names[dtype];
}

const char *dtype_names(void) {
    const char *list = names[0];
    for (DType each = 1; each < DTYPE_COUNT; each++)
        list = scratch_text("%s%s%s", list, each + 1 < DTYPE_COUNT ? ", " : " or ", names[each]);
    return list;
}

bool dtype_from_name(const char *name, size_t length, DType *dtype) {
    for (DType each = 0; each < DTYPE_COUNT; each++) {
        if (strlen(names[each]) == length && memcmp(names[each], name, length) == 0) {
            *dtype = each;
            return true;
        }
    }
    return false;
}

int dtype_saved_code(DType dtype) {
    return saved_codes[dtype];
}

#define BIT(dtype) (1U << (dtype))

/* The promotion table: for each dtype, the set of dtypes that promote to it. Where neither of two
 * dtypes promotes to the other, as with f16 and bf16, or i64 and f32, the result is their least
 * upper bound. */
static const unsigned promoted_from[DTYPE_COUNT] = {
    [BOOL] = 0,
    [I8] = BIT(BOOL),
    [I32] = BIT(BOOL) | BIT(I8),
    [I64] = BIT(BOOL) | BIT(I8) | BIT(I32),
    [F16] = BIT(BOOL) | BIT(I8) | BIT(I32),
    [BF16] = BIT(BOOL) | BIT(I8) | BIT(I32),
    [F32] = BIT(BOOL) | BIT(I8) | BIT(I32) | BIT(F16) | BIT(BF16),
    [F64] = ~BIT(F64),
};

static bool promotes_to(DType from, DType to) {
    return promoted_from[to] >> from & 1;
}

DType dtype_promote_mixed(DType a, DType b) {
    if (promotes_to(b, a))
        return a;
    if (promotes_to(a, b))
        return b;
    DType least = F64;
    for (DType each = 0; each < DTYPE_COUNT; each++)
        if (promotes_to(a, each) && promotes_to(b, each) && promotes_to(each, least))
            least = each;
    return least;
}
