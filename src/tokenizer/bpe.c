/* bpe.c: byte-pair encoding. A word starts as a token for each character, and the pair of
 * neighbours whose merge has the lowest rank is merged, leftmost first, until none has a merge.
 *
 * The tokens are a linked list and the pairs wait in a binary heap, so a word of n characters takes
 * n log n time. A pair that an earlier merge has broken up is passed over when its turn comes. */
#include <stdio.h>

#include "base/error.h"
#include "base/word_map.h"
#include "tokenizer/properties.h"
#include "tokenizer/subword.h"

/* A slot of a hash table with linear probing. An empty one has `left` NO_TOKEN. */
typedef struct {
    int32_t left, right, merged, rank;
} BpeMerge;

static BpeMerge merge_at(Chars table, size_t slot) {
    BpeMerge merge;
    memcpy(&merge, table.bytes + slot * sizeof merge, sizeof merge);
    return merge;
}

/* The pair's slot, or the empty one where it would go. The number of slots is a power of two. A
 * program can hand over any bytes as the table, so the search is bounded, and may give any slot. */
static size_t slot_of(Chars table, int32_t left, int32_t right) {
    size_t last = table.length / sizeof(BpeMerge) - 1;
    size_t slot = hash_with(0, (uint64_t)left << 32 | (uint32_t)right) & last;
    for (size_t tried = 0; tried < last; tried++, slot = (slot + 1) & last) {
        BpeMerge there = merge_at(table, slot);
        if (there.left == NO_TOKEN || (there.left == left && there.right == right))
            break;
    }
    return slot;
}

static bool read_pair(Value merge, Chars pair[2]) {
    if (merge.kind == KIND_STR) {
        Chars both = str_chars(merge.str);
        const char *space = memchr(both.bytes, ' ', both.length);
        if (!space)
            return false;
        pair[0] = chars_between(both.bytes, space);
        pair[1] = chars_between(space + 1, chars_end(both));
        return true;
    }
    if (merge.kind != KIND_LIST || merge.list->count != 2)
        return false;
    for (size_t i = 0; i < 2; i++) {
        if (merge.list->items[i].kind != KIND_STR)
            return false;
        pair[i] = str_chars(merge.list->items[i].str);
    }
    return true;
}

const char *bpe_index_merges(Text *table, const Table *vocabulary, const List *merges) {
    size_t bytes = sizeof(BpeMerge);
    while (bytes < 2 * merges->count * sizeof(BpeMerge))
        bytes *= 2;
    memset(text_reserve(table, bytes), NO_TOKEN, bytes);
    text_advance(table, bytes);

    Text *joined = text_new();
    for (size_t rank = 0; rank < merges->count; rank++) {
        Chars tokens[3];
        if (!read_pair(merges->items[rank], tokens))
            return scratch_text("merge %zu is not a pair of tokens", rank);
        text_truncate(joined, 0);
        text_append_chars(joined, tokens[0]);
        text_append_chars(joined, tokens[1]);
        tokens[2] = text_chars(joined);
        int32_t ids[3];
        for (size_t i = 0; i < 3; i++) {
            ids[i] = token_id(vocabulary, tokens[i]);
            if (ids[i] == NO_TOKEN)
                return scratch_text("merge %zu needs the token %s, which is not in the vocabulary",
                                    rank, quoted(tokens[i]));
        }
        BpeMerge merge = {.left = ids[0], .right = ids[1], .merged = ids[2], .rank = (int32_t)rank};
        size_t slot = slot_of(text_chars(table), merge.left, merge.right);
        memcpy(table->bytes + slot * sizeof merge, &merge, sizeof merge);
    }
    return NULL;
}

/* One that has been merged into the token before it has the id NO_TOKEN. */
typedef struct {
    int32_t id, previous, next;
} BpeSymbol;

typedef struct {
    BpeMerge merge;
    int32_t at;
} Candidate;

typedef struct {
    const Bpe *bpe;
    BpeSymbol *symbols;
    int32_t count;
    Candidate *heap;
    size_t waiting;
} Spelling;

static bool comes_first(const Candidate *a, const Candidate *b) {
    return a->merge.rank != b->merge.rank ? a->merge.rank < b->merge.rank : a->at < b->at;
}

static void heap_push(Spelling *word, Candidate candidate) {
    size_t at = word->waiting++;
    for (; at > 0 && comes_first(&candidate, &word->heap[(at - 1) / 2]); at = (at - 1) / 2)
        word->heap[at] = word->heap[(at - 1) / 2];
    word->heap[at] = candidate;
}

static Candidate heap_pop(Spelling *word) {
    Candidate *heap = word->heap, first = heap[0], last = heap[--word->waiting];
    size_t at = 0;
    for (size_t child = 1; child < word->waiting; at = child, child = 2 * at + 1) {
        child += child + 1 < word->waiting && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static bool applies(const Spelling *word, const Candidate *candidate) {
    BpeSymbol left = word->symbols[candidate->at];
    return left.id != NO_TOKEN && left.id == candidate->merge.left && left.next < word->count &&
           word->symbols[left.next].id == candidate->merge.right;
}

/* Queues the merge of the symbol at a place with the next, if there are two and they have one. */
static void propose(Spelling *word, int32_t at) {
    if (at < 0 || word->symbols[at].next == word->count)
        return;
    Chars table = word->bpe->merges;
    int32_t left = word->symbols[at].id, right = word->symbols[word->symbols[at].next].id;
    Candidate candidate = {.merge = merge_at(table, slot_of(table, left, right)), .at = at};
    if (applies(word, &candidate))
        heap_push(word, candidate);
}

static void merge_all(Spelling *word) {
    for (int32_t at = 0; at < word->count; at++)
        propose(word, at);
    while (word->waiting > 0) {
        Candidate candidate = heap_pop(word);
        if (!applies(word, &candidate))
            continue;
        BpeSymbol *left = &word->symbols[candidate.at], *right = &word->symbols[left->next];
        left->id = candidate.merge.merged;
        left->next = right->next;
        right->id = NO_TOKEN;
        if (left->next < word->count)
            word->symbols[left->next].previous = candidate.at;
        propose(word, left->previous);
        propose(word, candidate.at);
    }
}

static void add_symbol(Spelling *word, int32_t id) {
    word->symbols[word->count] =
        (BpeSymbol){.id = id, .previous = word->count - 1, .next = word->count + 1};
    word->count++;
}

/* Adds a token for each byte of the character, or none if one is missing. */
static bool add_bytes(Spelling *word, Chars character) {
    int32_t before = word->count;
    for (size_t i = 0; i < character.length; i++) {
        char name[sizeof "<0x00>"];
        snprintf(name, sizeof name, "<0x%02X>", (uint8_t)character.bytes[i]);
        int32_t id = token_id(word->bpe->vocabulary, chars_of(name));
        if (id == NO_TOKEN) {
            word->count = before;
            return false;
        }
        add_symbol(word, id);
    }
    return true;
}

static void add_characters(Spelling *word, Chars text) {
    const Bpe *bpe = word->bpe;
    bool follows_unknown = false;
    for (const char *at = text.bytes, *end = chars_end(text); at < end;) {
        const char *start = at;
        take_code(&at, end);
        Chars character = chars_between(start, at);
        int32_t id = token_id(bpe->vocabulary, character);
        bool is_unknown = id == NO_TOKEN && !(bpe->falls_back && add_bytes(word, character));
        if (is_unknown && !(follows_unknown && bpe->fuses_unknown))
            id = bpe->unknown;
        if (id != NO_TOKEN)
            add_symbol(word, id);
        follows_unknown = is_unknown;
    }
}

void bpe_encode(Text *ids, const void *model, Chars text) {
    const Bpe *bpe = model;
    int32_t whole = bpe->takes_whole_words ? token_id(bpe->vocabulary, text) : NO_TOKEN;
    if (whole != NO_TOKEN) {
        ids_append(ids, whole);
        return;
    }
    if (bpe->merges.length < sizeof(BpeMerge))
        fail("the table of merges is empty: make it with bpe_merges");
    if (text.length >= INT32_MAX)
        fail("a word of %zu bytes is too long to encode", text.length);

    /* Each merge takes one candidate from the heap, and adds at most two. */
    Mark mark = temporaries_mark();
    Spelling word = {.bpe = bpe,
                     .symbols = scratch(text.length, sizeof(BpeSymbol)),
                     .heap = scratch(2 * text.length, sizeof(Candidate))};
    add_characters(&word, text);
    merge_all(&word);
    for (int32_t at = 0; at < word.count; at = word.symbols[at].next)
        ids_append(ids, word.symbols[at].id);
    temporaries_cut(mark);
}
