/* wordpiece.c: spells a word with the longest token that fits at each place, from the left. */
#include "base/text/source.h"
#include "base/text/unicode.h"
#include "tokenizer/subword.h"

/* The longest token that is `start` and then the first bytes of *rest, which are taken off it. */
static int32_t take_longest(const WordPiece *model, Chars start, Chars *rest) {
    Text *candidate = text_new();
    size_t length = min_size(rest->length, model->longest_token);
    text_append_chars(candidate, start);
    text_append(candidate, rest->bytes, length);
    for (; length > 0; length--) {
        if (length < rest->length && is_continuation_byte(rest->bytes[length]))
            continue;
        text_truncate(candidate, start.length + length);
        int32_t id = token_id(model->vocabulary, text_chars(candidate));
        if (id != NO_TOKEN) {
            *rest = chars_between(rest->bytes + length, chars_end(*rest));
            return id;
        }
    }
    return NO_TOKEN;
}

static bool spell(Text *ids, const WordPiece *model, Chars word) {
    for (Chars start = chars_of(""); word.length > 0; start = model->prefix) {
        Mark mark = temporaries_mark();
        int32_t id = take_longest(model, start, &word);
        temporaries_cut(mark);
        if (id == NO_TOKEN)
            return false;
        ids_append(ids, id);
    }
    return true;
}

void wordpiece_encode(Text *ids, const void *wordpiece, Chars word) {
    const WordPiece *model = wordpiece;
    size_t before = ids->length;
    if (code_point_count(word) > model->longest_word || !spell(ids, model, word)) {
        text_truncate(ids, before);
        ids_append(ids, model->unknown);
    }
}
