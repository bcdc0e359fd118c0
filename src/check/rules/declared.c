/* The result of a builtin as its declaration states it, such as Opt[List[Str]]. */
#include "check/domain/sequence.h"
#include "check/rules/rules.h"

static AbstractKind kind_named(Chars word) {
    static const struct {
        const char *word;
        AbstractKind kind;
    } words[] = {
        {"Tensor", ABSTRACT_TENSOR}, {"Bool", ABSTRACT_BOOL},     {"Str", ABSTRACT_STR},
        {"Bytes", ABSTRACT_BYTES},   {"Unit", ABSTRACT_UNIT},     {"List", ABSTRACT_LIST},
        {"Dict", ABSTRACT_DICT},     {"Record", ABSTRACT_RECORD}, {"Opt", ABSTRACT_CASE},
        {"Res", ABSTRACT_CASE},      {"Never", ABSTRACT_NEVER},   {"Complex", ABSTRACT_TENSOR}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (word.bytes[0] == words[i].word[0] && chars_are(word, words[i].word))
            return words[i].kind;
    return ABSTRACT_UNKNOWN;
}

static const AbstractValue *result_named(Checker *c, const char *text) {
    Chars word = {.bytes = text, .length = strcspn(text, "[]")};
    if (chars_are(word, "Number") || chars_are(word, "F64"))
        return &ANY_NUMBER;
    if (chars_are(word, "I64"))
        return &ANY_INTEGER;
    AbstractKind kind = strchr(text, '|') ? ABSTRACT_UNKNOWN : kind_named(word);
    if (kind == ABSTRACT_DICT || kind == ABSTRACT_RECORD)
        return container_of(c, abstract_any(kind));
    if (kind != ABSTRACT_LIST && kind != ABSTRACT_CASE)
        return abstract_any(kind);
    const AbstractValue *inner =
        text[word.length] == '[' ? result_named(c, chars_end(word) + 1) : UNKNOWN;
    if (kind == ABSTRACT_CASE)
        return c->analysis->optional(c, chars_are(word, "Opt") ? OPT_TYPE : RES_TYPE, MAYBE, inner);
    escape(c, inner); /* one container stands for all the items */
    return new_list(c, OPEN, inner);
}

/* The builtin may hand back what it is given, and call any function among it. */
static void escape_arguments(Checker *c, const BuiltinUse *use, const AbstractValue *result) {
    bool may_hold_them = result->kind == ABSTRACT_UNKNOWN || is_compound(result);
    for (size_t i = 0; i < use->count; i++) {
        if (use->args[i] && may_hold_them)
            escape(c, use->args[i]);
        if (use->args[i] && chars_are(param_at(use->signature, i)->type, "Fn"))
            call_unseen(c, use->args[i], use->request);
    }
}

const AbstractValue *declared_result(Checker *c, const BuiltinUse *use) {
    const AbstractValue *result = result_named(c, use->callee->builtin->result);
    if (is_never(result))
        c->analysis->end_path(c);
    escape_arguments(c, use, result);
    return result;
}
