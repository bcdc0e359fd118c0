/* The pool. Its pieces write plain memory, so that ThreadSanitizer sees any missing order. */
#include "../harness/check.h"
#include "base/pool.h"

enum { MOST_ITEMS = 300, MOST_PIECES = 4 };

static void visit_range(void *visits, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        ((size_t *)visits)[i]++;
}

static void visit_from_a_piece(void *visits, size_t piece) {
    pool_for(visit_range, (size_t *)visits + piece * MOST_ITEMS, MOST_ITEMS, 1000);
}

static void test_the_pool_does_each_item_once(void) {
    for (int round = 0; round < 600; round++) {
        pool_set_threads(1 + random_below(7));
        size_t visits[MOST_PIECES * MOST_ITEMS] = {0};
        size_t count = random_below(MOST_ITEMS), pieces = random_below(MOST_PIECES);
        pool_for(visit_range, visits, count, 1 + random_below(20000));
        pool_run(visit_from_a_piece, visits, pieces);
        for (size_t i = 0; i < COUNT_OF(visits); i++)
            CHECK(visits[i] == (size_t)(i < count) + (i < pieces * MOST_ITEMS),
                  "item %zu of %zu had %zu visits", i, count, visits[i]);
    }
}

int main(void) {
    RUN(test_the_pool_does_each_item_once);
    return check_summary();
}
