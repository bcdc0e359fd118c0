/* base_test.c: memory, objects, errors and positions. */
#include <string.h>

#include "../harness/check.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/object.h"
#include "base/pages.h"
#include "base/text/source.h"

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

static void test_milestones_change_no_position(void) {
    enum { LENGTH = 9000, LOOKS = 500 };
    Text *text = text_new();
    while (text->length < LENGTH)
        text_append_string(text, random_below(400) == 0 ? "\n" : random_below(2) ? "é" : "a");
    Source plain = {.text = text_chars(text)}, marked = plain;
    marked.milestones = milestones_for(marked.text, scratch_arena());
    for (int look = 0; look < LOOKS; look++) {
        ByteRange range = {.begin = (uint32_t)random_below(text->length + 1)};
        Position counted = span_position(&(Span){&plain, range});
        Position found = span_position(&(Span){&marked, range});
        CHECK(found.line == counted.line && found.column == counted.column,
              "byte %u is at %zu:%zu, not %zu:%zu", range.begin, counted.line, counted.column,
              found.line, found.column);
    }
}

int main(void) {
    RUN(test_blocks_do_not_overlap);
    RUN(test_a_loop_stops_asking_for_memory);
    RUN(test_a_long_chain_is_freed_without_recursion);
    RUN(test_a_failure_releases_its_temporaries);
    RUN(test_milestones_change_no_position);
    return check_summary();
}
