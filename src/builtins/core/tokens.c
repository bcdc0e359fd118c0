/* The stages of a tokeniser, which std/tokenizer puts together. */
#include "tokenizer/normalize.h"
#include "tokenizer/split.h"
#include "tokenizer/subword.h"
#include "vm/builtin.h"

static Chars valid_text(const Args *args, size_t index, Value text) {
    if (text.kind != KIND_STR)
        fail_expected(scratch_text("each item of %s", arg_name(args, index)), "a Str", text);
    Chars chars = str_chars(text.str);
    size_t valid = utf8_valid_length(chars);
    if (valid < chars.length)
        fail("%s must be UTF-8, but its byte %zu is 0x%02x", arg_name(args, index), valid,
             (uint8_t)chars.bytes[valid]);
    return chars;
}

/* The first argument, which is a Str or a list of them. */
static const List *arg_texts(const Args *args) {
    return args->values[0].kind == KIND_LIST ? args->values[0].list : list_of(args->values, 1);
}

static const Regex *arg_regex(const Args *args, size_t index) {
    return regex_parse(valid_text(args, index, args->values[index]));
}

/* The place of a Str among some words, which end in NULL. */
static int arg_choice(const Args *args, size_t index, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (chars_are(arg_text(args, index), words[i]))
            return i;
    Text *expected = text_new();
    for (int i = 0; words[i]; i++)
        text_printf(expected, "%s\"%s\"", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    fail_argument(args, index, expected->bytes);
}

static Value regex_split_body(const Args *args) {
    enum { TEXT, PATTERN, MATCHES, INVERT };
    static const char *const rules[] = {"isolated",      "removed",   "contiguous",
                                        "with_previous", "with_next", NULL};
    Splitter splitter = {.regex = arg_regex(args, PATTERN),
                         .rule = (SplitRule)arg_choice(args, MATCHES, rules),
                         .is_inverted = arg_flag(args, INVERT)};
    const List *texts = arg_texts(args);
    List *pieces = list_new(0);
    for (size_t i = 0; i < texts->count; i++)
        split_into(pieces, &splitter, valid_text(args, TEXT, texts->items[i]));
    return list_value(pieces);
}

static Value regex_replace_body(const Args *args) {
    enum { TEXT, PATTERN, REPLACEMENT };
    Text *out = text_new();
    text_append_replaced(out, valid_text(args, TEXT, args->values[TEXT]), arg_regex(args, PATTERN),
                         arg_text(args, REPLACEMENT));
    return str_value(str_new(text_chars(out)));
}

static Value normalize_text_body(const Args *args) {
    static const char *const forms[] = {"NFC",   "NFD",        "NFKC",  "NFKD",
                                        "lower", "byte_level", "bytes", NULL};
    TextForm form = (TextForm)arg_choice(args, 1, forms);
    const List *texts = arg_texts(args);
    List *results = list_new(texts->count);
    Text *out = text_new();
    for (size_t i = 0; i < texts->count; i++) {
        Mark mark = temporaries_mark();
        Value text = texts->items[i];
        text_truncate(out, 0);
        text_append_normalized(out, valid_text(args, 0, text), form);
        bool is_same = chars_equal(text_chars(out), str_chars(text.str));
        list_push(results, is_same ? text : str_value(str_new(text_chars(out))));
        temporaries_cut(mark);
    }
    return args->values[0].kind == KIND_LIST ? list_value(results) : results->items[0];
}

static Value bpe_merges_body(const Args *args) {
    Text *table = text_new();
    const char *problem = bpe_index_merges(table, args->values[0].table, args->values[1].list);
    return problem ? err_value("%s", problem) : ok_value(bytes_value(table));
}

/* The id of the token that an argument names, or NO_TOKEN if it is empty. */
static int32_t arg_token(const Args *args, size_t index, const Table *vocabulary) {
    Chars token = arg_text(args, index);
    int32_t id = token_id(vocabulary, token);
    if (id == NO_TOKEN && token.length > 0)
        fail_argument(args, index, "a token of the vocabulary");
    return id;
}

/* The first argument, which is a list of words. */
static const List *arg_words(const Args *args) {
    const List *words = args->values[0].list;
    for (size_t i = 0; i < words->count; i++)
        valid_text(args, 0, words->items[i]);
    return words;
}

static Value bpe_encode_body(const Args *args) {
    enum { WORDS, VOCAB, MERGES, UNKNOWN, FUSE_UNKNOWN, BYTE_FALLBACK, WHOLE_WORDS };
    Bpe bpe = {.vocabulary = args->values[VOCAB].table,
               .merges = arg_text(args, MERGES),
               .unknown = arg_token(args, UNKNOWN, args->values[VOCAB].table),
               .fuses_unknown = arg_flag(args, FUSE_UNKNOWN),
               .falls_back = arg_flag(args, BYTE_FALLBACK),
               .takes_whole_words = arg_flag(args, WHOLE_WORDS)};
    return array_value(encode_words(arg_words(args), bpe_encode, &bpe));
}

static Value wordpiece_encode_body(const Args *args) {
    enum { WORDS, VOCAB, UNKNOWN, PREFIX, LONGEST_WORD, LONGEST_TOKEN };
    WordPiece model = {.vocabulary = args->values[VOCAB].table,
                       .unknown = arg_token(args, UNKNOWN, args->values[VOCAB].table),
                       .prefix = arg_text(args, PREFIX),
                       .longest_word = arg_size(args, LONGEST_WORD),
                       .longest_token = arg_size(args, LONGEST_TOKEN)};
    if (model.unknown == NO_TOKEN)
        fail_argument(args, UNKNOWN, "a token of the vocabulary");
    return array_value(encode_words(arg_words(args), wordpiece_encode, &model));
}

const Builtin tokens_builtins[] = {
    {.name = "regex_split",
     .params = "text: Str|List, pattern: Str, matches: Str = \"isolated\", invert: Flag = false",
     .result = "List[Str]",
     .doc = "The pieces of a text, or of each in a list, cut at the matches of a pattern.",
     .body = regex_split_body,
     .derivative = NO_DERIVATIVE},
    {.name = "regex_replace",
     .params = "text: Str, pattern: Str, replacement: Str",
     .result = "Str",
     .doc = "The text with each match replaced. In the replacement, $0 is the match and $$ is $.",
     .body = regex_replace_body,
     .derivative = NO_DERIVATIVE},
    {.name = "normalize_text",
     .params = "text: Str|List, form: Str",
     .result = "Str|List[Str]",
     .doc = "A text, or each in a list, as NFC, NFD, NFKC, NFKD, lower, byte_level or bytes.",
     .body = normalize_text_body,
     .derivative = NO_DERIVATIVE,
     .samples = "len(normalize_text(\"abc\", \"NFC\"))"},
    {.name = "bpe_merges",
     .params = "vocab: Record, merges: List",
     .result = "Res[Bytes]",
     .doc = "The table for bpe_encode of a list of merges, each \"left right\" or [left, right].",
     .body = bpe_merges_body,
     .derivative = NO_DERIVATIVE},
    {.name = "bpe_encode",
     .params = "words: List, vocab: Record, merges: Bytes, unknown: Str = \"\", "
               "fuse_unknown: Flag = false, byte_fallback: Flag = false, whole_words: Flag = false",
     .result = "Tensor",
     .doc = "The i32 ids of a list of words by byte-pair encoding. vocab has each token's id.",
     .body = bpe_encode_body,
     .derivative = NO_DERIVATIVE,
     .samples = "bpe_encode([\"ab\"], {a: 0, b: 1}, buf_new(16))"},
    {.name = "wordpiece_encode",
     .params = "words: List, vocab: Record, unknown: Str, prefix: Str = \"##\", "
               "longest_word: Count = 100, longest_token: Count = 400",
     .result = "Tensor",
     .doc = "The i32 ids of a list of words, each spelled with the longest tokens from the left.",
     .body = wordpiece_encode_body,
     .derivative = NO_DERIVATIVE,
     .samples = "wordpiece_encode([\"a\", \"c\"], {a: 0, b: 1}, \"b\")"},
    {0},
};
