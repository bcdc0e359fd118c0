/* suggest.h: finds the name that a misspelt one was most likely meant to be. */
#ifndef TWILL_BASE_TEXT_SUGGEST_H
#define TWILL_BASE_TEXT_SUGGEST_H

#include "base/text/text.h"

typedef struct {
    Chars written;
    Chars best;   /* empty until a candidate is close enough */
    size_t edits; /* a candidate must need fewer */
} Suggestion;

Suggestion suggestion_for(Chars written);

/* Of equally close candidates, the first is kept. It is borrowed. */
void suggestion_offer(Suggestion *suggestion, Chars candidate);

/* For the end of a message, as a temporary: "; did you mean NAME?", or nothing. */
const char *suggestion_text(const Suggestion *suggestion);

#endif
