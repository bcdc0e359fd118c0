/* Whether the arms of a `match` cover its enum, each variant once. This goes by the patterns
 * alone, whatever the subject is. */
#include "check/finding.h"
#include "check/walk.h"

typedef struct {
    const Node **items;
    size_t count;
} Patterns;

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

static void list_missing(Checker *c, Patterns patterns, const Declaration *type, List *missing);

/* Adds an example of each value of a payload that none of the patterns takes. */
static void list_missing_payloads(Checker *c, Patterns payloads, List *missing) {
    bool has_bool[2] = {false, false};
    for (size_t i = 0; i < payloads.count; i++) {
        const Node *payload = payloads.items[i];
        if (enum_of(c, payload)) {
            list_missing(c, payloads, enum_of(c, payload), missing);
            return;
        }
        if (payload->kind == NODE_BOOL)
            has_bool[payload->op == TOKEN_TRUE] = true;
    }
    if (!has_bool[false] || !has_bool[true])
        list_push(missing, str_value(str_from_c(has_bool[true]    ? "false"
                                                : has_bool[false] ? "true"
                                                                  : "_")));
}

static void list_missing_of_variant(Checker *c, Patterns patterns, const Symbol *variant,
                                    List *missing) {
    Patterns payloads = {scratch(patterns.count, sizeof(Node *)), 0};
    for (size_t i = 0; i < patterns.count; i++) {
        const Node *pattern = patterns.items[i];
        if (pattern->kind != NODE_CASE || symbol_of(c, pattern->name) != variant)
            continue;
        if (takes_any_payload(pattern))
            return;
        payloads.items[payloads.count++] = pattern->pattern.payload;
    }
    if (payloads.count == 0) {
        list_push(missing, str_value(str_new(variant->text)));
        return;
    }
    List *inner = list_new(0);
    list_missing_payloads(c, payloads, inner);
    for (size_t i = 0; i < inner->count; i++) {
        const char *text = scratch_text("%s(%s)", variant->text.bytes, str_c(inner->items[i].str));
        list_push(missing, str_value(str_from_c(text)));
    }
}

static void list_missing(Checker *c, Patterns patterns, const Declaration *type, List *missing) {
    check_stack();
    Lookup whole = {0};
    for (size_t i = 0; i < patterns.count; i++)
        if (patterns.items[i]->kind == NODE_CASE && takes_any_payload(patterns.items[i]))
            lookup_set(&whole, &c->arena, symbol_of(c, patterns.items[i]->name), type);
    for (const Node *member = type->node->declaration.members; member; member = member->next) {
        const Symbol *variant = symbol_in(c, type->script, member->name);
        Mark mark = temporaries_mark();
        if (!lookup_get(&whole, variant))
            list_missing_of_variant(c, patterns, variant, missing);
        temporaries_cut(mark);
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
            breach(c, pattern, arm, "this arm is never reached");
            add_note(c, span_of(c, catch_all->arm.pattern), "every value is taken at");
        } else if (earlier) {
            breach(c, pattern, arm, "%s has an arm already",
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
            breach(c, pattern, arm, "%s is a variant of %s, but %s, above, is one of %s",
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
        text_append_chars(text, str_chars(names->items[i].str));
    }
    return text->bytes;
}

void check_coverage(Checker *c, const Node *match) {
    const Node *arms = match->postfix.items;
    const Node *catch_all = check_order(c, arms);
    const Declaration *type = enum_of_arms(c, arms);
    if (!type || !names_only_known_variants(c, arms))
        return;

    Patterns unguarded = {scratch(node_count(arms), sizeof(Node *)), 0};
    for (const Node *arm = arms; arm != catch_all; arm = arm->next)
        if (!arm->arm.guard)
            unguarded.items[unguarded.count++] = arm->arm.pattern;
    List *missing = list_new(0);
    list_missing(c, unguarded, type, missing);
    if (catch_all && missing->count == 0)
        breach(c, catch_all->arm.pattern, catch_all,
               "this arm is never reached: those above it cover %s", type->name->text.bytes);
    if (!catch_all && missing->count > 0)
        breach(c, match, match, "this match on %s has no arm for %s", type->name->text.bytes,
               listed(missing));
}
