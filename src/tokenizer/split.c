#include "tokenizer/split.h"

#include "value/str.h"

/* The text is a row of stretches, each a match or what lies between two. A piece is one stretch,
 * or several that the rule joins. */
typedef struct {
    const Splitter *splitter;
    List *pieces;
    Chars piece; /* so far */
    bool ends_in_match;
} Cutter;

static void end_piece(Cutter *cutter) {
    bool is_dropped = cutter->splitter->rule == SPLIT_REMOVED && cutter->ends_in_match;
    if (cutter->piece.length > 0 && !is_dropped) {
        Mark mark = temporaries_mark();
        list_push(cutter->pieces, str_value(str_new(cutter->piece)));
        temporaries_cut(mark);
    }
    cutter->piece = (Chars){.bytes = chars_end(cutter->piece)};
}

static bool joins(SplitRule rule, bool left_is_match, bool right_is_match) {
    if (left_is_match == right_is_match)
        return rule == SPLIT_CONTIGUOUS;
    return rule == (right_is_match ? SPLIT_WITH_PREVIOUS : SPLIT_WITH_NEXT);
}

/* Takes the stretch that ends at `end`. */
static void add_stretch(Cutter *cutter, const char *end, bool is_match) {
    is_match = is_match != cutter->splitter->is_inverted;
    if (!joins(cutter->splitter->rule, cutter->ends_in_match, is_match))
        end_piece(cutter);
    cutter->piece = chars_between(cutter->piece.bytes, end);
    cutter->ends_in_match = is_match;
}

static void add_gap(Cutter *cutter, const char *end) {
    if (end > chars_end(cutter->piece))
        add_stretch(cutter, end, false);
}

void split_into(List *pieces, const Splitter *splitter, Chars text) {
    Cutter cutter = {.splitter = splitter, .pieces = pieces, .piece = {.bytes = text.bytes}};
    RegexSearch search = regex_search(splitter->regex, text);
    for (Chars match; regex_next(&search, &match);) {
        add_gap(&cutter, match.bytes);
        add_stretch(&cutter, chars_end(match), true);
    }
    add_gap(&cutter, chars_end(text));
    end_piece(&cutter);
}

static void append_replacement(Text *out, Chars replacement, Chars match) {
    for (const char *at = replacement.bytes, *end = chars_end(replacement); at < end; at++) {
        bool is_escape = *at == '$' && at + 1 < end && (at[1] == '0' || at[1] == '$');
        at += is_escape;
        if (is_escape && *at == '0')
            text_append_chars(out, match);
        else
            text_append_byte(out, *at);
    }
}

void text_append_replaced(Text *out, Chars text, const Regex *regex, Chars replacement) {
    RegexSearch search = regex_search(regex, text);
    const char *done = text.bytes;
    for (Chars match; regex_next(&search, &match); done = chars_end(match)) {
        text_append_chars(out, chars_between(done, match.bytes));
        append_replacement(out, replacement, match);
    }
    text_append_chars(out, chars_between(done, chars_end(text)));
}
