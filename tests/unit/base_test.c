/* base_test.c: memory, objects, errors and the pool. */
#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/object.h"
#include "base/pages.h"
#include "base/pool.h"
#include "check.h"

static void test_blocks_do_not_overlap(void) {
    enum { SLOTS = 64, ROUNDS = 4000 };
    unsigned char *block[SLOTS] = {0};
    size_t size[SLOTS] = {0}, live = memory_use().live;
    for (int round = 0; round < ROUNDS; round++) {
        size_t slot = random_below(SLOTS), intact = 0;
        while (intact < size[slot] && block[slot][intact] == slot)
            intact++;
        CHECK(intact == size[slot], "a block of %zu bytes was overwritten", size[slot]);
        memory_free(block[slot], size[slot]);
        size[slot] = random_below((size_t)2 << random_below(20));
        block[slot] = memset(memory_alloc(size[slot]), (int)slot, size[slot]);
        CHECK(size[slot] <= SMALL_BLOCK || (uintptr_t)block[slot] % CACHE_LINE == 0,
              "a block of %zu bytes is not on a cache line", size[slot]);
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        memory_free(block[slot], size[slot]);
    CHECK(memory_use().live == live, "%zu bytes are still live", memory_use().live - live);
}

/* Each step holds blocks of many sizes and frees them in another order, as a training step does. */
static void test_a_loop_stops_asking_for_memory(void) {
    enum { BLOCKS = 40, STEPS = 12, STEADY_FROM = 4 };
    size_t size[BLOCKS], total = 0, before = pages_requested(), steady = 0;
    for (size_t i = 0; i < BLOCKS; i++)
        total += size[i] = 1 + random_below((size_t)1 << (18 + random_below(7)));
    for (int step = 0; step < STEPS; step++) {
        void *block[BLOCKS];
        if (step == STEADY_FROM)
            steady = pages_requested();
        for (size_t i = 0; i < BLOCKS; i++)
            block[i] = pages_alloc(size[i]);
        for (size_t i = 0; i < BLOCKS; i++)
            pages_free(block[i * 7 % BLOCKS], size[i * 7 % BLOCKS]);
    }
    CHECK(pages_requested() == steady, "it asked for %zu more", pages_requested() - steady);
    CHECK(steady - before < 2 * total, "it asked for %zu to hold %zu", steady - before, total);
}

typedef struct {
    Object object;
    Object *next;
} Link;

static void destroy_link(Object *object) {
    release_if_any(((Link *)object)->next);
    memory_free(object, sizeof(Link));
}

static void test_a_long_chain_is_freed_without_recursion(void) {
    static const Class link_class = {destroy_link};
    size_t live = memory_use().live;
    Object *head = NULL;
    for (int i = 0; i < 1000000; i++) {
        Link *link = object_new(&link_class, sizeof *link);
        link->next = head;
        head = &link->object;
    }
    release(head);
    CHECK(memory_use().live == live, "%zu bytes are still live", memory_use().live - live);
}

static void ask_for_too_much(void *message) {
    (void)message;
    scratch(1000, 1);
    scratch((size_t)1 << 60, 1);
}

static void keep_message(void *kept, const char *message) {
    strncat(kept, message, 63);
}

static void test_a_failure_releases_its_temporaries(void) {
    scratch(1, 1);
    size_t live = memory_use().live;
    char message[64] = "";
    CHECK(!protect(ask_for_too_much, keep_message, message), "it did not fail");
    CHECK(strstr(message, "out of memory"), "the message is '%s'", message);
    CHECK(memory_use().live == live, "%zu bytes are still live", memory_use().live - live);
}

static void visit_range(void *visits, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        atomic_fetch_add(&((atomic_int *)visits)[i], 1);
}

enum { MOST_ITEMS = 300 };

static void visit_from_a_piece(void *visits, size_t piece) {
    (void)piece;
    pool_for(visit_range, visits, MOST_ITEMS, 1000);
}

static void test_the_pool_does_each_item_once(void) {
    for (int round = 0; round < 600; round++) {
        pool_set_threads(1 + random_below(7));
        atomic_int visits[MOST_ITEMS] = {0};
        size_t count = random_below(MOST_ITEMS), pieces = random_below(4);
        pool_for(visit_range, visits, count, 1 + random_below(20000));
        pool_run(visit_from_a_piece, visits, pieces);
        for (size_t i = 0; i < MOST_ITEMS; i++)
            CHECK((size_t)visits[i] == (i < count) + pieces, "item %zu of %zu had %d visits", i,
                  count, visits[i]);
    }
}

int main(void) {
    RUN(test_blocks_do_not_overlap);
    RUN(test_a_loop_stops_asking_for_memory);
    RUN(test_a_long_chain_is_freed_without_recursion);
    RUN(test_a_failure_releases_its_temporaries);
    RUN(test_the_pool_does_each_item_once);
    return check_summary();
}
