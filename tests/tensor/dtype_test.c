/* The table of dtypes: promotion, and the codes that files depend on. */
#include <string.h>

#include "../harness/check.h"
#include "tensor/dtype.h"

/* In the order of their saved codes, with f64, which has none, last. */
static const DType listed[] = {BOOL, I8, I32, F16, BF16, F32, I64, F64};

static void test_promotion_of_every_pair(void) {
    /* clang-format off */
    static const DType expected[COUNT_OF(listed)][COUNT_OF(listed)] = {
        {BOOL, I8,   I32,  F16, BF16, F32, I64, F64},
        {I8,   I8,   I32,  F16, BF16, F32, I64, F64},
        {I32,  I32,  I32,  F16, BF16, F32, I64, F64},
        {F16,  F16,  F16,  F16, F32,  F32, F64, F64},
        {BF16, BF16, BF16, F32, BF16, F32, F64, F64},
        {F32,  F32,  F32,  F32, F32,  F32, F64, F64},
        {I64,  I64,  I64,  F64, F64,  F64, I64, F64},
        {F64,  F64,  F64,  F64, F64,  F64, F64, F64},
    };
    /* clang-format on */
    CHECK(COUNT_OF(listed) == DTYPE_COUNT, "a dtype is missing from this test");
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        for (size_t j = 0; j < COUNT_OF(listed); j++) {
            DType found = dtype_promote(listed[i], listed[j]);
            CHECK(found == expected[i][j], "%s with %s gives %s", dtype_name(listed[i]),
                  dtype_name(listed[j]), dtype_name(found));
        }
    }
}

static void test_saved_codes_never_change(void) {
    for (int i = 0; i < (int)COUNT_OF(listed); i++)
        CHECK(dtype_saved_code(listed[i]) == (listed[i] == F64 ? NO_SAVED_CODE : i),
              "%s is saved as %d", dtype_name(listed[i]), dtype_saved_code(listed[i]));
}

static void test_each_name_finds_its_dtype(void) {
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        const char *name = dtype_name(dtype);
        DType found;
        CHECK(dtype_from_name(name, strlen(name), &found) && found == dtype, "%s", name);
    }
}

int main(void) {
    RUN(test_promotion_of_every_pair);
    RUN(test_saved_codes_never_change);
    RUN(test_each_name_finds_its_dtype);
    return check_summary();
}
