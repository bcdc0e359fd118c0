/* regex_parse.c: a recursive-descent parser of patterns. */
#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "tokenizer/regex.h"

enum { LONG_S = 0x17F, KELVIN_SIGN = 0x212A, LAST_CODE = 0x10FFFF };
enum { MOST_REPEATS = 100000, MOST_DIGITS = 8 };

typedef struct {
    Chars pattern; /* ends in a NUL */
    const char *at;
    bool ignores_case;
} RegexParser;

static _Noreturn void refuse(const RegexParser *p, const char *problem) {
    fail("%s, at byte %td of the pattern %s", problem, p->at - p->pattern.bytes,
         quoted(p->pattern));
}

static bool is_at_end(const RegexParser *p) {
    return p->at == chars_end(p->pattern);
}

static bool is_next(const RegexParser *p, const char *word) {
    return *p->at == *word && strncmp(p->at, word, strlen(word)) == 0;
}

static bool accept(RegexParser *p, const char *word) {
    bool found = is_next(p, word);
    if (found)
        p->at += strlen(word);
    return found;
}

static void expect(RegexParser *p, const char *word) {
    if (!accept(p, word))
        refuse(p, scratch_text("expected %s", word));
}

/* So many digits of a number that is at most `limit`. */
static uint32_t parse_digits(RegexParser *p, int base, size_t fewest, size_t most, size_t limit) {
    size_t count =
        min_size(strspn(p->at, base == 16 ? "0123456789abcdefABCDEF" : "0123456789"), most);
    size_t value = strtoul(scratch_text("%.*s", (int)count, p->at), NULL, base);
    if (count < fewest || value > limit)
        refuse(p, "a number is missing or too large");
    p->at += count;
    return (uint32_t)value;
}

/* character = plain | "\" ( letter of a control | punctuation | "x" hex | "x{" hex "}" | "u" hex )
 */
static uint32_t parse_character(RegexParser *p) {
    static const char letters[] = "tnrfv", controls[] = "\t\n\r\f\v";
    if (accept(p, "\\x{")) {
        uint32_t code = parse_digits(p, 16, 1, MOST_DIGITS, LAST_CODE);
        expect(p, "}");
        return code;
    }
    if (accept(p, "\\x"))
        return parse_digits(p, 16, 1, 2, 0x7F);
    if (accept(p, "\\u"))
        return parse_digits(p, 16, 4, 4, LAST_CODE);
    if (accept(p, "\\") && (uint8_t)*p->at < 0x80 && isalnum((uint8_t)*p->at)) {
        const char *letter = strchr(letters, *p->at);
        if (!letter)
            refuse(p, scratch_text("the escape \\%c is not supported", *p->at));
        p->at++;
        return (uint32_t)controls[letter - letters];
    }
    if (is_at_end(p))
        refuse(p, "expected a character");
    return take_code(&p->at, chars_end(p->pattern));
}

static void add_range(CodeSet *set, uint32_t first, uint32_t last) {
    CodeRange *range = scratch(1, sizeof *range);
    *range = (CodeRange){.first = first, .last = last, .next = set->ranges};
    set->ranges = range;
}

static void add_character(RegexParser *p, CodeSet *set, uint32_t code) {
    add_range(set, code, code);
    if (!p->ignores_case)
        return;
    if (code >= 0x80)
        refuse(p, "(?i: is supported only for ASCII characters");
    uint32_t lower = code | 0x20;
    if (lower >= 'a' && lower <= 'z')
        add_range(set, code ^ 0x20, code ^ 0x20);
    if (lower == 's')
        add_range(set, LONG_S, LONG_S);
    if (lower == 'k')
        add_range(set, KELVIN_SIGN, KELVIN_SIGN);
}

static void add_property(RegexParser *p, CodeSet *set, Chars name, bool is_negated) {
    Properties named = properties_named(name);
    if (!named)
        refuse(p, scratch_text("the property %s is not supported", quoted(name)));
    if (p->ignores_case)
        refuse(p, "(?i: is not supported for a property");
    if (!is_negated)
        set->with |= named;
    else if (named & ALL_CATEGORIES)
        set->with |= ALL_CATEGORIES & ~named;
    else
        set->without |= named;
}

/* property = "\" ( "s" | "w" | "d" | "p{" name "}" ), whose capital negates it */
static bool accept_property(RegexParser *p, CodeSet *set) {
    if (p->at[0] != '\\' || !p->at[1] || !strchr("sSwWdDpP", p->at[1]))
        return false;
    char letter = (char)(p->at[1] | 0x20);
    bool is_negated = letter != p->at[1];
    p->at += 2;
    Chars name = chars_of(letter == 's' ? "Space" : letter == 'w' ? "Word" : "Nd");
    if (letter == 'p') {
        expect(p, "{");
        name = (Chars){.bytes = p->at, .length = strcspn(p->at, "}")};
        p->at += name.length;
        expect(p, "}");
    }
    add_property(p, set, name, is_negated);
    return true;
}

/* member = property | character [ "-" character ] */
static void parse_member(RegexParser *p, CodeSet *set) {
    if (is_next(p, "[") || is_next(p, "&&"))
        refuse(p, "a class inside a class is not supported");
    if (accept_property(p, set))
        return;
    uint32_t first = parse_character(p);
    if (is_next(p, "-]") || !accept(p, "-")) {
        add_character(p, set, first);
        return;
    }
    uint32_t last = parse_character(p);
    if (last < first)
        refuse(p, "a range runs backwards");
    if (p->ignores_case)
        refuse(p, "(?i: is not supported for a range");
    add_range(set, first, last);
}

/* set = "." | "[" [ "^" ] member { member } "]" | property | character */
static CodeSet parse_set(RegexParser *p) {
    CodeSet set = {0};
    if (accept(p, ".")) {
        set.is_negated = true;
        add_range(&set, '\n', '\n');
    } else if (accept(p, "[")) {
        set.is_negated = accept(p, "^");
        do
            parse_member(p, &set);
        while (!accept(p, "]"));
    } else if (*p->at && strchr("?*+{", *p->at)) {
        refuse(p, "there is nothing to repeat");
    } else if (!accept_property(p, &set)) {
        add_character(p, &set, parse_character(p));
    }
    return set;
}

/* repetition = ( "?" | "*" | "+" ) [ "?" | "+" ] | "{" count [ "," [ count ] ] "}" */
static void parse_repetition(RegexParser *p, Regex *term) {
    if (accept(p, "{")) {
        term->least = term->most = parse_digits(p, 10, 1, MOST_DIGITS, MOST_REPEATS);
        if (accept(p, ","))
            term->most =
                is_next(p, "}") ? SIZE_MAX : parse_digits(p, 10, 1, MOST_DIGITS, MOST_REPEATS);
        if (term->most < term->least)
            refuse(p, "the counts run backwards");
        expect(p, "}");
    } else if (*p->at && strchr("?*+", *p->at)) {
        term->least = *p->at == '+';
        term->most = *p->at == '?' ? 1 : SIZE_MAX;
        p->at++;
        if (term->kind == REGEX_GROUP && is_next(p, "+"))
            refuse(p, "a possessive group is not supported");
        term->greed = accept(p, "?") ? LAZY : accept(p, "+") ? POSSESSIVE : GREEDY;
    }
}

static RegexBranch *parse_branches(RegexParser *p);

/* group = "(" [ "?:" | "?i:" | "?=" | "?!" ] branches ")" */
static void parse_group(RegexParser *p, Regex *term) {
    bool ignored_case = p->ignores_case;
    term->kind = accept(p, "?=") ? REGEX_AHEAD : accept(p, "?!") ? REGEX_NOT_AHEAD : REGEX_GROUP;
    if (term->kind == REGEX_GROUP && accept(p, "?i:"))
        p->ignores_case = true;
    else if (term->kind == REGEX_GROUP && !accept(p, "?:") && is_next(p, "?"))
        refuse(p, "this kind of group is not supported");
    term->branches = parse_branches(p);
    expect(p, ")");
    p->ignores_case = ignored_case;
}

static Regex *new_term(RegexKind kind) {
    Regex *term = scratch(1, sizeof *term);
    *term = (Regex){.kind = kind, .least = 1, .most = 1};
    return term;
}

/* term = "^" | "$" | ( group | set ) [ repetition ] */
static Regex *parse_term(RegexParser *p) {
    if (accept(p, "^"))
        return new_term(REGEX_LINE_START);
    if (accept(p, "$"))
        return new_term(REGEX_LINE_END);
    Regex *term = new_term(REGEX_SET);
    if (accept(p, "("))
        parse_group(p, term);
    else
        term->set = parse_set(p);
    if (term->kind == REGEX_SET || term->kind == REGEX_GROUP)
        parse_repetition(p, term);
    return term;
}

/* branches = { term } { "|" { term } } */
static RegexBranch *parse_branches(RegexParser *p) {
    check_stack();
    RegexBranch *first = NULL, **branch = &first;
    do {
        *branch = scratch(1, sizeof **branch);
        **branch = (RegexBranch){0};
        for (Regex **term = &(*branch)->terms; !is_at_end(p) && *p->at != '|' && *p->at != ')';
             term = &(*term)->next)
            *term = parse_term(p);
        branch = &(*branch)->next;
    } while (accept(p, "|"));
    return first;
}

const Regex *regex_parse(Chars pattern) {
    Text *copy = text_new();
    text_append_chars(copy, pattern);
    RegexParser p = {.pattern = text_chars(copy), .at = copy->bytes};
    Regex *whole = new_term(REGEX_GROUP);
    whole->branches = parse_branches(&p);
    if (!is_at_end(&p))
        refuse(&p, "this ) closes no group");
    return whole;
}
