/* Who owns an array's elements, and for how long. */
#include "../harness/check.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/lazy/pending.h"

enum { LARGE = 2 * USUAL_FUSION_THRESHOLD };

static size_t allocations_for(Dim count) {
    size_t before = memory_use().allocations;
    array_new(F64, SHAPE(count));
    return memory_use().allocations - before;
}

static void an_array_takes_one_allocation_if_tiny_and_else_two(void) {
    array_number(0); /* the stack of temporaries grows at its first use */
    Dim tiny = INLINE_BYTES / sizeof(double);
    CHECK(allocations_for(tiny) == 1, "a tiny array takes more");
    CHECK(allocations_for(tiny + 1) == 2 && allocations_for(LARGE) == 2, "a larger takes more");
}

static void a_buffer_outlives_its_first_array(void) {
    size_t before = bytes_in_use();
    Mark mark = temporaries_mark();
    Buffer *buffer = temporaries_keep(mark, array_filled(F64, SHAPE(LARGE), 3)->buffer);
    array_filled(F64, SHAPE(LARGE), 4);
    CHECK(buffer_is_writable(buffer) && ((double *)buffer->host)[LARGE - 1] == 3, "it was freed");
    temporaries_cut(mark);
    CHECK(bytes_in_use() == before, "%zu bytes leaked", bytes_in_use() - before);
}

static Array *borrowed_from(Array *lender) {
    return array_borrowed(F64, lender->shape, array_read(lender), &lender->object);
}

static void borrowed_elements_are_never_written(void) {
    Array *lender = array_filled(F64, SHAPE(LARGE), 3);
    Mark mark = temporaries_mark();
    Array *negated = temporaries_keep(mark, tensor_unary(MAP_NEG, borrowed_from(lender)));
    CHECK(!is_unshared(lender), "the lender is not kept alive");
    CHECK(array_get(negated, 0) == -3 && array_get(lender, 0) == 3, "a fused step overwrote them");

    Array *target = retain(borrowed_from(lender));
    temporaries_cut(mark);
    tensor_assign(&target, &(Index){.kind = INDEX_AT}, 1, array_number(7));
    CHECK(array_get(target, 0) == 7 && array_get(lender, 0) == 3, "a scatter overwrote them");
    CHECK(is_unshared(lender), "the lender is still held");
    release(target);
}

int main(void) {
    RUN(an_array_takes_one_allocation_if_tiny_and_else_two);
    RUN(a_buffer_outlives_its_first_array);
    RUN(borrowed_elements_are_never_written);
    return check_summary();
}
