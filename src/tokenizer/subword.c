#include "tokenizer/subword.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text/unicode.h"

int32_t token_id(const Table *vocabulary, Chars token) {
    const Entry *entry = table_find_chars(vocabulary, token);
    if (!entry)
        return NO_TOKEN;
    double id = value_is_number(entry->value) ? value_element(entry->value) : NO_TOKEN;
    if (!(id >= 0 && id <= INT32_MAX) || id != (int32_t)id)
        fail("the id of the token %s must be a whole number from 0 to 2^31 - 1, but is %s",
             quoted(token), value_description(entry->value));
    return (int32_t)id;
}

/* A word that has been encoded, and where its ids lie among those so far. */
typedef struct {
    Str *word;
    size_t start, length;
} KnownWord;

/* Most words of a long text have come before, so a direct-mapped cache spares most of the work. */
Array *encode_words(const List *words, EncodeWord *encode, const void *model) {
    enum { MOST_SLOTS = 1 << 15 };
    size_t slots = 1;
    while (slots < words->count && slots < MOST_SLOTS)
        slots *= 2;
    KnownWord *cache = memset(scratch(slots, sizeof *cache), 0, slots * sizeof *cache);
    Text *ids = text_new();
    for (size_t i = 0; i < words->count; i++) {
        check_interrupt(NULL);
        Str *word = words->items[i].str;
        KnownWord *known = &cache[str_hash(word) & (slots - 1)];
        if (known->word && str_equal(known->word, word)) {
            char *end = text_reserve(ids, known->length);
            memcpy(end, ids->bytes + known->start, known->length);
            text_advance(ids, known->length);
        } else {
            size_t start = ids->length;
            encode(ids, model, str_chars(word));
            *known = (KnownWord){.word = word, .start = start, .length = ids->length - start};
        }
    }
    Array *vector = array_new(I32, SHAPE((Dim)(ids->length / sizeof(int32_t))));
    memcpy(array_write(vector), ids->bytes, ids->length);
    return vector;
}
