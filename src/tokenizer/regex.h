/* regex.h: the regular expressions by which tokenisers cut text into words.
 *
 * The dialect is the part of Oniguruma's that docs/tokenizers.md lists, and anything else is an
 * error. A pattern is parsed into a tree (regex_parse.c), which a backtracking matcher walks over
 * valid UTF-8 (regex_match.c). */
#ifndef TWILL_TOKENIZER_REGEX_H
#define TWILL_TOKENIZER_REGEX_H

#include "tokenizer/properties.h"

typedef struct CodeRange {
    uint32_t first, last;
    struct CodeRange *next;
} CodeRange;

/* The code points that have a property of `with`, lack one of `without`, or lie in a range. */
typedef struct {
    Properties with, without;
    CodeRange *ranges;
    bool is_negated;
} CodeSet;

typedef enum {
    REGEX_SET,
    REGEX_GROUP,
    REGEX_AHEAD,
    REGEX_NOT_AHEAD,
    REGEX_LINE_START,
    REGEX_LINE_END,
} RegexKind;

typedef enum { GREEDY, LAZY, POSSESSIVE } Greed;

/* One alternative: a chain of terms, which may be empty. */
typedef struct RegexBranch {
    struct Regex *terms;
    struct RegexBranch *next;
} RegexBranch;

/* A term, with its repetition and the terms that follow it. */
typedef struct Regex {
    RegexKind kind;
    Greed greed;
    size_t least, most;
    CodeSet set;
    RegexBranch *branches; /* of a group or a lookahead */
    struct Regex *next;
} Regex;

/* The tree is a temporary. */
const Regex *regex_parse(Chars pattern);

/* A pass through the matches in a text, from left to right. */
typedef struct {
    const Regex *regex;
    Chars text;
    const char *from;     /* where the next search starts */
    const char *last_end; /* of the last match, or NULL */
    size_t steps_left;

    /* Backtracking asks about one character many times over. */
    uint32_t known_code;
    Properties known_properties;
} RegexSearch;

RegexSearch regex_search(const Regex *regex, Chars text);

/* Gives false after the last match. Fails rather than take more than linear time in all. */
bool regex_next(RegexSearch *search, Chars *match);

#endif
