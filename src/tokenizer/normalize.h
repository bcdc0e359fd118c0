/* normalize.h: the forms that a tokeniser puts text in before it looks words up. */
#ifndef TWILL_TOKENIZER_NORMALIZE_H
#define TWILL_TOKENIZER_NORMALIZE_H

#include "base/text/text.h"

typedef enum {
    TEXT_NFC,
    TEXT_NFD,
    TEXT_NFKC,
    TEXT_NFKD,
    TEXT_LOWER,      /* each code point in lower case, whatever stands around it */
    TEXT_BYTE_LEVEL, /* each byte as the visible character that stands for it in GPT-2's tokens */
    TEXT_BYTES,      /* the inverse, which leaves text with any other character as it is */
} TextForm;

/* Appends text, which is valid UTF-8, in that form. */
void text_append_normalized(Text *out, Chars text, TextForm form);

#endif
