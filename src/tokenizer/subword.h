/* subword.h: turns a word into the ids of its tokens, by byte-pair encoding or by WordPiece.
 *
 * A vocabulary is a record from each token to its id. A word is valid UTF-8. */
#ifndef TWILL_TOKENIZER_SUBWORD_H
#define TWILL_TOKENIZER_SUBWORD_H

#include "value/list.h"
#include "value/table.h"

enum { NO_TOKEN = -1 };

/* The token's id, or NO_TOKEN. Fails if the vocabulary holds something other than an id for it. */
int32_t token_id(const Table *vocabulary, Chars token);

/* Ids are gathered in a Text, which is a temporary that can grow. */
static inline void ids_append(Text *ids, int32_t id) {
    text_append(ids, (const char *)&id, sizeof id);
}

/* Appends the ids of one word by a model. */
typedef void EncodeWord(Text *ids, const void *model, Chars word);

/* The i32 vector of the ids of a list of Strs. */
Array *encode_words(const List *words, EncodeWord *encode, const void *model);

/* Fills `table` for Bpe.merges, from merges in order of rank that are each "left right" or a list
 * of the two. Gives NULL, or what is wrong with one of them. */
const char *bpe_index_merges(Text *table, const Table *vocabulary, const List *merges);

typedef struct {
    const Table *vocabulary;
    Chars merges;
    int32_t unknown;        /* the id for a character with no token, or NO_TOKEN to drop it */
    bool fuses_unknown;     /* a run of such characters is one token */
    bool falls_back;        /* such a character is first tried as the tokens <0xHH> of its bytes */
    bool takes_whole_words; /* a word that is a token needs no merges to lead to it */
} Bpe;

EncodeWord bpe_encode;

typedef struct {
    const Table *vocabulary;
    int32_t unknown;      /* the id for a word that cannot be spelled, or is too long */
    Chars prefix;         /* starts each token of a word but the first */
    size_t longest_word;  /* in characters */
    size_t longest_token; /* in bytes */
} WordPiece;

EncodeWord wordpiece_encode;

#endif
