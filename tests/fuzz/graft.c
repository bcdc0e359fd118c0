/* Mutations for the targets that take programs. Most changes of bytes only make a syntax error, so
 * these cut an expression or a statement out of one program and graft it into another. */
#include <stdlib.h>

#include "harness.h"
#include "syntax/parse.h"

enum { ANY_EXPRESSION, ANY_STATEMENT };

/* Donors for when there is no second program. */
static const char *const awkward[] = {
    "(0 / 0)",
    "-1",
    "0.5",
    "1e18",
    "i64(-9223372036854775807)",
    "zeros(0)",
    "zeros(2, 0, 3)",
    "ones(1, 1, 1, 1)",
    "randn(9, 17, bf16)",
    "rand(131, f32)",
    "eye(12).to(i8)",
    "scalar(2)",
    "list()",
    "dict_new()",
    "{ a: [1, 2] }",
    "\"\"",
    "None",
    "()",
    "fn(x) = x",
    "{ return 1 }",
};

typedef struct {
    Source source;
    int wanted;
    size_t seen;
    ByteRange chosen;
} Search;

/* Each node that fits is equally likely to be the one that is kept. */
static void consider(Search *search, const Node *node, bool is_statement) {
    for (; node; node = node->next) {
        bool fits = search->wanted == ANY_STATEMENT ? is_statement : is_expression(node);
        if (fits && (size_t)random() % ++search->seen == 0)
            search->chosen = node->extent;
        Children children = node_children(node);
        for (size_t i = 0; i < COUNT_OF(children.lists); i++)
            consider(search, children.lists[i], node->kind == NODE_BLOCK);
    }
}

static void parse_and_search(void *data) {
    Search *search = data;
    consider(search, parse(&search->source, scratch_arena()).statements, true);
}

/* A program in three pieces. The middle is empty if the program does not parse. */
typedef struct {
    Chars before, middle, after;
} Cut;

static Cut cut_at_random(Chars program, int wanted) {
    Chars text = arena_copy(scratch_arena(), program);
    Search search = {.source = {.name = "", .text = text}, .wanted = wanted};
    protect(parse_and_search, ignore_failure, &search);
    const char *begin = text.bytes + search.chosen.begin, *end = text.bytes + search.chosen.end;
    return (Cut){chars_between(text.bytes, begin), chars_between(begin, end),
                 chars_between(end, chars_end(text))};
}

static Chars with_middle(Cut cut, Chars middle) {
    Text *text = text_new();
    text_append_chars(text, cut.before);
    text_append_chars(text, middle);
    text_append_chars(text, cut.after);
    return text_chars(text);
}

static Chars filled_in(const char *pattern, Chars first, Chars second) {
    const char *one = strchr(pattern, '$'), *other = strchr(one + 1, '$');
    Chars rest =
        with_middle((Cut){chars_between(one + 1, other), .after = chars_of(other + 1)}, second);
    return with_middle((Cut){chars_between(pattern, one), .after = rest}, first);
}

static Chars grafted(Chars host, Chars donor) {
    switch (random() % 6) {
    case 0: { /* a statement goes before another */
        Cut cut = cut_at_random(host, ANY_STATEMENT);
        Chars added = cut_at_random(donor, ANY_STATEMENT).middle;
        return with_middle(cut, filled_in("$\n$", added, cut.middle));
    }
    case 1: { /* a statement runs in the midst of an expression */
        Cut cut = cut_at_random(host, ANY_EXPRESSION);
        Chars added = cut_at_random(donor, ANY_STATEMENT).middle;
        return with_middle(cut, filled_in("({ $; $ })", added, cut.middle));
    }
    case 2: { /* an expression becomes part of another */
        Cut cut = cut_at_random(host, ANY_EXPRESSION);
        Cut wrapper = cut_at_random(cut_at_random(donor, ANY_EXPRESSION).middle, ANY_EXPRESSION);
        return with_middle(cut, with_middle(wrapper, cut.middle));
    }
    default: /* an expression takes the place of another */
        return with_middle(cut_at_random(host, ANY_EXPRESSION),
                           cut_at_random(donor, ANY_EXPRESSION).middle);
    }
}

static size_t write_graft(char *out, size_t room, Chars host, Chars donor) {
    Mark mark = temporaries_mark();
    Chars result = grafted(host, donor);
    size_t length = min_size(result.length, room);
    memcpy(out, result.bytes, length);
    temporaries_cut(mark);
    return length;
}

size_t LLVMFuzzerMutate(char *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(char *bytes, size_t length, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const char *host, size_t host_length, const char *donor,
                                 size_t donor_length, char *out, size_t room, unsigned seed);

size_t LLVMFuzzerCustomMutator(char *bytes, size_t length, size_t room, unsigned seed) {
    srandom(seed);
    Chars program = {bytes, length};
    switch (random() % 3) {
    case 0:
        return LLVMFuzzerMutate(bytes, length, room);
    case 1:
        return write_graft(bytes, room, program, program);
    default:
        return write_graft(bytes, room, program,
                           chars_of(awkward[(size_t)random() % COUNT_OF(awkward)]));
    }
}

size_t LLVMFuzzerCustomCrossOver(const char *host, size_t host_length, const char *donor,
                                 size_t donor_length, char *out, size_t room, unsigned seed) {
    srandom(seed);
    return write_graft(out, room, (Chars){host, host_length}, (Chars){donor, donor_length});
}
