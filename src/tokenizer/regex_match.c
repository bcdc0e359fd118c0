/* regex_match.c: a backtracking matcher, in continuation-passing style.
 *
 * Each function matches a term and all that follows it, and gives the end of the whole match or
 * NULL. A repeated set is a loop, so only a repeated group recurses as deep as the text is long. */
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text/source.h"
#include "tokenizer/regex.h"

/* The patterns of published tokenisers take under 50 steps for a byte. */
enum { STEPS_PER_BYTE = 1000, SPARE_STEPS = 100000, STEPS_PER_POLL = 1 << 20 };

/* The continuation: a group that the matcher is inside. */
typedef struct OpenGroup {
    const Regex *group;
    size_t turns;      /* with this one */
    const char *start; /* of this turn */
    const struct OpenGroup *outer;
} OpenGroup;

static inline void take_step(RegexSearch *search) {
    if (UNLIKELY(search->steps_left-- == 0))
        fail("the pattern backtracks too much: over %d steps for each byte", STEPS_PER_BYTE);
    if (UNLIKELY(search->steps_left % STEPS_PER_POLL == 0))
        check_interrupt(NULL);
}

static inline bool set_has(RegexSearch *search, const CodeSet *set, uint32_t code) {
    for (const CodeRange *range = set->ranges; range; range = range->next)
        if (code >= range->first && code <= range->last)
            return !set->is_negated;
    if (!(set->with | set->without))
        return set->is_negated;
    if (code != search->known_code) {
        search->known_code = code;
        search->known_properties = properties_of(code);
    }
    Properties has = search->known_properties;
    return ((has & set->with) || (~has & set->without)) != set->is_negated;
}

/* Steps over the next character, if there is one and it is in the set. */
static inline bool take_member(RegexSearch *search, const CodeSet *set, const char **at) {
    const char *next = *at, *end = chars_end(search->text);
    take_step(search);
    if (next == end || !set_has(search, set, take_code(&next, end)))
        return false;
    *at = next;
    return true;
}

static const char *match_terms(RegexSearch *search, const Regex *term, const char *at,
                               const OpenGroup *open);

static const char *match_set(RegexSearch *search, const Regex *term, const char *at,
                             const OpenGroup *open) {
    size_t count = 0, first_try = term->greed == LAZY ? term->least : term->most;
    while (count < first_try && take_member(search, &term->set, &at))
        count++;
    if (count < term->least)
        return NULL;
    for (;;) {
        const char *end = match_terms(search, term->next, at, open);
        if (end || term->greed == POSSESSIVE)
            return end;
        if (term->greed == LAZY) {
            if (count++ == term->most || !take_member(search, &term->set, &at))
                return NULL;
        } else {
            if (count-- == term->least)
                return NULL;
            do
                at--;
            while (is_continuation_byte(*at));
        }
    }
}

/* Most branches fail at their first character, which takes no call to see. */
static inline bool may_start(RegexSearch *search, const Regex *term, const char *at) {
    bool needs_member = term && term->kind == REGEX_SET && term->least > 0;
    return !needs_member || take_member(search, &term->set, &at);
}

static inline const char *match_branches(RegexSearch *search, const Regex *group, const char *at,
                                         const OpenGroup *open) {
    for (const RegexBranch *branch = group->branches; branch; branch = branch->next) {
        if (!may_start(search, branch->terms, at))
            continue;
        const char *end = match_terms(search, branch->terms, at, open);
        if (end)
            return end;
    }
    return NULL;
}

/* After so many turns of a group, tries another turn and what follows the group. */
static const char *match_group(RegexSearch *search, const Regex *group, size_t turns,
                               const char *at, const OpenGroup *outer) {
    bool may_leave = turns >= group->least, leaves_first = may_leave && group->greed == LAZY;
    const char *end = leaves_first ? match_terms(search, group->next, at, outer) : NULL;
    if (!end && turns < group->most) {
        OpenGroup open = {.group = group, .turns = turns + 1, .start = at, .outer = outer};
        end = match_branches(search, group, at, &open);
    }
    return end || !may_leave || leaves_first ? end : match_terms(search, group->next, at, outer);
}

/* A turn that took nothing is the last, or the repetition would never end. */
static const char *end_turn(RegexSearch *search, const char *at, const OpenGroup *open) {
    if (at == open->start)
        return match_terms(search, open->group->next, at, open->outer);
    return match_group(search, open->group, open->turns, at, open->outer);
}

static bool assertion_holds(RegexSearch *search, const Regex *term, const char *at) {
    assert(at);
    const char *end = chars_end(search->text);
    if (term->kind == REGEX_LINE_START)
        return at == search->text.bytes || (at[-1] == '\n' && at < end);
    if (term->kind == REGEX_LINE_END)
        return at == end || *at == '\n';
    return (match_branches(search, term, at, NULL) != NULL) == (term->kind == REGEX_AHEAD);
}

static const char *match_terms(RegexSearch *search, const Regex *term, const char *at,
                               const OpenGroup *open) {
    take_step(search);
    check_stack();
    if (!term)
        return open ? end_turn(search, at, open) : at;
    if (term->kind == REGEX_SET)
        return match_set(search, term, at, open);
    if (term->kind == REGEX_GROUP)
        return match_group(search, term, 0, at, open);
    return assertion_holds(search, term, at) ? match_terms(search, term->next, at, open) : NULL;
}

RegexSearch regex_search(const Regex *regex, Chars text) {
    return (RegexSearch){.regex = regex,
                         .text = text,
                         .from = text.bytes,
                         .steps_left = SPARE_STEPS + STEPS_PER_BYTE * text.length,
                         .known_code = UINT32_MAX};
}

/* An empty match where the last one ended does not count. */
bool regex_next(RegexSearch *search, Chars *match) {
    for (const char *at = search->from, *limit = chars_end(search->text);; take_code(&at, limit)) {
        const char *end = match_branches(search, search->regex, at, NULL);
        if (end && end != search->last_end) {
            search->from = search->last_end = end;
            *match = chars_between(at, end);
            return true;
        }
        if (at == limit)
            return false;
    }
}
