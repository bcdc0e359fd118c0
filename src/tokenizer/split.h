/* split.h: cuts text at the matches of a pattern, or replaces them. */
#ifndef TWILL_TOKENIZER_SPLIT_H
#define TWILL_TOKENIZER_SPLIT_H

#include "tokenizer/regex.h"
#include "value/list.h"

/* What becomes of a match. */
typedef enum {
    SPLIT_ISOLATED,      /* it is a piece of its own */
    SPLIT_REMOVED,       /* it is dropped */
    SPLIT_CONTIGUOUS,    /* it joins the matches next to it */
    SPLIT_WITH_PREVIOUS, /* it joins the text before it, unless that is a match */
    SPLIT_WITH_NEXT,     /* it joins the text after it, likewise */
} SplitRule;

typedef struct {
    const Regex *regex;
    SplitRule rule;
    bool is_inverted; /* the rule is for what lies between the matches */
} Splitter;

/* Adds the pieces of the text that are not empty to a list, as Strs. */
void split_into(List *pieces, const Splitter *splitter, Chars text);

/* Appends the text with each match replaced. In the replacement, $0 is the match and $$ is $. */
void text_append_replaced(Text *out, Chars text, const Regex *regex, Chars replacement);

#endif
