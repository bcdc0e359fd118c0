/* Whether the arms of a `match` cover its enum, each variant once. This goes by the patterns
 * alone, whatever the subject is. */
#include "check/domain/diagnostic.h"
#include "check/types/type_check.h"

typedef struct Patterns {
    const Node *first;
    const struct Patterns *rest;
} Patterns;

/* A search for examples of the values that no pattern takes. */
typedef struct {
    Checker *c;
    List *missing;
    size_t wanted;
    Text *around; /* what stands before the present payload, as in `Ok(Some(` */
    size_t depth;
} CoverageSearch;

enum { MISSING_SHOWN = 32 };

static bool is_catch_all(const Node *arm) {
    return !arm->arm.guard && arm->arm.pattern->kind == NODE_NAME;
}

static bool takes_any_payload(const Node *pattern) {
    return !pattern->pattern.payload || pattern->pattern.payload->kind == NODE_NAME;
}

/* The enum that the pattern's variant belongs to, if there is one and only one. */
static const Declaration *enum_of(Checker *c, const Node *pattern) {
    const Symbol *variant = pattern->kind == NODE_CASE ? symbol_of(c, pattern->name) : NULL;
    return variant && !variant->is_ambiguous ? variant->owner : NULL;
}

static bool names_only_known_variants(Checker *c, const Node *arms) {
    for (const Node *arm = arms; arm; arm = arm->next)
        for (const Node *part = arm->arm.pattern; part && part->kind == NODE_CASE;
             part = part->pattern.payload)
            if (!enum_of(c, part))
                return false;
    return true;
}

static const Patterns *with_pattern(Checker *c, const Node *first, const Patterns *rest) {
    Patterns *patterns = NEW(c, Patterns);
    *patterns = (Patterns){.first = first, .rest = rest};
    return patterns;
}

static const Patterns *reversed(Checker *c, const Patterns *patterns) {
    const Patterns *result = NULL;
    for (; patterns; patterns = patterns->rest)
        result = with_pattern(c, patterns->first, result);
    return result;
}

static void add_missing(const CoverageSearch *search, Chars innermost) {
    Text *example = text_new();
    text_append_chars(example, text_chars(search->around));
    text_append_chars(example, innermost);
    for (size_t i = 0; i < search->depth; i++)
        text_append_byte(example, ')');
    list_push(search->missing, str_value(str_new(text_chars(example))));
}

static void search_enum(CoverageSearch *search, const Patterns *patterns, const Declaration *type);

static void search_payload(CoverageSearch *search, const Patterns *payloads) {
    bool has_bool[2] = {false, false};
    for (const Patterns *each = payloads; each; each = each->rest) {
        const Declaration *type = enum_of(search->c, each->first);
        if (type) {
            search_enum(search, payloads, type);
            return;
        }
        if (each->first->kind == NODE_BOOL)
            has_bool[each->first->op == TOKEN_TRUE] = true;
    }
    if (!has_bool[false] || !has_bool[true])
        add_missing(search, chars_of(has_bool[true] ? "false" : has_bool[false] ? "true" : "_"));
}

/* The patterns are those of this variant, last first. */
static void search_variant(CoverageSearch *search, const Patterns *patterns,
                           const Symbol *variant) {
    const Patterns *payloads = NULL;
    for (; patterns; patterns = patterns->rest) {
        if (takes_any_payload(patterns->first))
            return;
        payloads = with_pattern(search->c, patterns->first->pattern.payload, payloads);
    }
    if (!payloads) {
        add_missing(search, variant->text);
        return;
    }
    size_t length = search->around->length;
    text_printf(search->around, "%s(", variant->text.bytes);
    search->depth++;
    search_payload(search, payloads);
    search->depth--;
    text_truncate(search->around, length);
}

static void search_enum(CoverageSearch *search, const Patterns *patterns, const Declaration *type) {
    check_stack();
    Checker *c = search->c;
    Lookup by_variant = {0};
    for (; patterns; patterns = patterns->rest) {
        if (patterns->first->kind != NODE_CASE)
            continue;
        const Symbol *variant = symbol_of(c, patterns->first->name);
        lookup_set(&by_variant, &c->arena, variant,
                   with_pattern(c, patterns->first, lookup_get(&by_variant, variant)));
    }
    for (const Node *member = type->node->declaration.members;
         member && search->missing->count < search->wanted; member = member->next) {
        const Symbol *variant = symbol_in(c, type->script, member->name);
        search_variant(search, lookup_get(&by_variant, variant), variant);
    }
}

/* Gives the catch-all, if there is one. */
static const Node *check_order(Checker *c, const Node *arms) {
    Lookup whole = {0};
    const Node *catch_all = NULL;
    for (const Node *arm = arms; arm; arm = arm->next) {
        const Node *pattern = arm->arm.pattern;
        bool is_whole = !arm->arm.guard && pattern->kind == NODE_CASE && takes_any_payload(pattern);
        const Node *earlier = is_whole ? lookup_get(&whole, pattern->name) : NULL;
        if (catch_all) {
            type_error(c, pattern, arm, "this arm is never reached");
            add_note(c, span_of(c, catch_all->arm.pattern), "every value is taken at");
        } else if (earlier) {
            type_error(c, pattern, arm, "%s has an arm already",
                       symbol_of(c, pattern->name)->text.bytes);
            add_note(c, span_of(c, earlier), "the first is at");
        } else if (is_whole) {
            lookup_set(&whole, &c->arena, pattern->name, pattern);
        } else if (is_catch_all(arm)) {
            catch_all = arm;
        }
    }
    return catch_all;
}

/* The one enum that the arms name, or NULL. */
static const Declaration *enum_of_arms(Checker *c, const Node *arms) {
    const Node *first = NULL;
    for (const Node *arm = arms; arm; arm = arm->next) {
        const Node *pattern = arm->arm.pattern;
        if (!enum_of(c, pattern))
            continue;
        first = first ? first : pattern;
        const Symbol *a = symbol_of(c, first->name), *b = symbol_of(c, pattern->name);
        if (a->owner == b->owner)
            continue;
        if (!a->has_rival_owner && !b->has_rival_owner)
            type_error(c, pattern, arm, "%s is a variant of %s, but %s, above, is one of %s",
                       b->text.bytes, b->owner->name->text.bytes, a->text.bytes,
                       a->owner->name->text.bytes);
        return NULL;
    }
    return first ? enum_of(c, first) : NULL;
}

static const char *listed(const List *names) {
    Text *text = text_new();
    for (size_t i = 0; i < names->count; i++) {
        text_append_string(text, i == 0 ? "" : i + 1 < names->count ? ", " : " or ");
        text_append_string(text, i < MISSING_SHOWN ? str_c(names->items[i].str) : "others");
    }
    return text->bytes;
}

void check_coverage(Checker *c, const Node *match) {
    const Node *arms = match->postfix.items;
    const Node *catch_all = check_order(c, arms);
    const Declaration *type = enum_of_arms(c, arms);
    if (!type || !names_only_known_variants(c, arms))
        return;

    const Patterns *unguarded = NULL;
    for (const Node *arm = arms; arm != catch_all; arm = arm->next)
        if (!arm->arm.guard)
            unguarded = with_pattern(c, arm->arm.pattern, unguarded);
    List *missing = list_new(0);
    CoverageSearch search = {.c = c,
                             .missing = missing,
                             .wanted = catch_all ? 1 : MISSING_SHOWN + 1,
                             .around = text_new()};
    search_enum(&search, reversed(c, unguarded), type);
    if (catch_all && missing->count == 0)
        type_error(c, catch_all->arm.pattern, catch_all,
                   "this arm is never reached: those above it cover %s", type->name->text.bytes);
    if (!catch_all && missing->count > 0)
        type_error(c, match, match, "this match on %s has no arm for %s", type->name->text.bytes,
                   listed(missing));
}
