/* properties.h: the Unicode properties of a code point, as the `tokenizers` package sees them.
 *
 * That package mixes several versions of Unicode, and a model's ids depend on the mixture. So the
 * tables here come from tools/unicode_tables.py, which asks the package. */
#ifndef TWILL_TOKENIZER_PROPERTIES_H
#define TWILL_TOKENIZER_PROPERTIES_H

#include "base/text/unicode.h"

/* A set with a bit for each general category and each flag. A code point has one category. */
typedef uint64_t Properties;

// clang-format off
#define CATEGORIES(X) \
    X(Lu) X(Ll) X(Lt) X(Lm) X(Lo) X(Mn) X(Mc) X(Me) X(Nd) X(Nl) X(No) X(Pc) X(Pd) X(Ps) X(Pe) \
    X(Pi) X(Pf) X(Po) X(Sm) X(Sc) X(Sk) X(So) X(Zs) X(Zl) X(Zp) X(Cc) X(Cf) X(Cs) X(Co) X(Cn)

/* Space and Word are \s and \w. The others are the classes that the package's own rules use. */
#define FLAGS(X) \
    X(Space) X(Word) X(WordPart) X(Numeric) X(Accent) \
    X(BertAccent) X(BertControl) X(BertIdeograph) X(BertPunctuation)

// clang-format on

enum { CATEGORY_COUNT = 30 };
#define ALL_CATEGORIES (((Properties)1 << CATEGORY_COUNT) - 1)

Properties properties_of(uint32_t code);

/* One flag, one category such as Lu, or all the categories of a letter such as L; or else 0. */
Properties properties_named(Chars name);

/* A row of a table that is sorted by code point. */
typedef struct {
    uint32_t first, value;
} CodeRun;

/* The last row that starts at or before the code point, or else the first row. */
const CodeRun *code_run(const CodeRun *table, size_t count, uint32_t code);

/* Takes the next code point from text that is valid UTF-8. */
static inline uint32_t take_code(const char **at, const char *end) {
    assert(*at && *at < end);
    uint32_t code = (uint8_t)(*at)[0];
    *at += code < 0x80 ? 1 : utf8_decode(chars_between(*at, end), &code);
    return code;
}

#endif
