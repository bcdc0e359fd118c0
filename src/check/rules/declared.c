/* The result of a builtin as its declaration states it, such as Opt[List[Str]]. */
#include "check/domain/share.h"
#include "check/rules/rules.h"
#include "check/types/types.h"

static AbstractKind kind_named(Chars word) {
    static const struct {
        const char *word;
        AbstractKind kind;
    } words[] = {{"Bool", ABSTRACT_BOOL},     {"Str", ABSTRACT_STR},    {"Bytes", ABSTRACT_BYTES},
                 {"Unit", ABSTRACT_UNIT},     {"List", ABSTRACT_LIST},  {"Dict", ABSTRACT_DICT},
                 {"Record", ABSTRACT_RECORD}, {"Opt", ABSTRACT_CASE},   {"Res", ABSTRACT_CASE},
                 {"Tensor", ABSTRACT_TENSOR}, {"Never", ABSTRACT_NEVER}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (chars_are(word, words[i].word))
            return words[i].kind;
    return ABSTRACT_UNKNOWN;
}

/* The base pass gives a list no element type but Str, since I64s and numbers mix freely. */
static const AbstractValue *declared_list(Checker *c, const AbstractValue *item) {
    return abstract_uniform(c, ABSTRACT_LIST, OPEN,
                            c->is_deep || item->kind == ABSTRACT_STR ? item : UNKNOWN);
}

/* To the deep pass, the payload of a Res may also be an Err's. */
static const AbstractValue *declared_case(Checker *c, bool is_opt, const AbstractValue *payload) {
    if (!c->is_deep)
        return abstract_opt_or_res(c, is_opt ? "Opt" : "Res", payload);
    return abstract_case(c, NULL, is_opt ? payload : UNKNOWN);
}

static const AbstractValue *result_named(Checker *c, const char *text) {
    Chars word = {text, strcspn(text, "[]")};
    if (chars_are(word, "Number") || chars_are(word, "F64"))
        return &ANY_NUMBER;
    if (chars_are(word, "I64"))
        return &ANY_INTEGER;
    AbstractKind kind = strchr(text, '|') ? ABSTRACT_UNKNOWN : kind_named(word);
    if (kind != ABSTRACT_LIST && kind != ABSTRACT_CASE)
        return abstract_any(kind);
    const AbstractValue *inner =
        text[word.length] == '[' ? result_named(c, chars_end(word) + 1) : UNKNOWN;
    return kind == ABSTRACT_LIST ? declared_list(c, inner)
                                 : declared_case(c, chars_are(word, "Opt"), inner);
}

/* The builtin may hand back what it is given, and call any function among it. */
static void lose_sight_of_arguments(Checker *c, const Use *use, const AbstractValue *result) {
    bool may_hold_them = result->kind == ABSTRACT_UNKNOWN || result->kind >= ABSTRACT_LIST;
    for (size_t i = 0; i < use->count; i++) {
        if (use->args[i] && may_hold_them)
            share(c, use->args[i]);
        if (use->args[i] && chars_are(param_at(use->signature, i)->type, "Fn"))
            call_unseen(c, use->args[i], use->request);
    }
}

const AbstractValue *declared_result(Checker *c, const Use *use) {
    const AbstractValue *result = result_named(c, use->callee->builtin->result);
    if (!c->is_deep && has_trait(use, GIVES_I64))
        return &ANY_INTEGER;
    if (!c->is_deep)
        return is_unranked_tensor(result) ? UNKNOWN : result;
    c->flow.is_dead |= is_never(result);
    c->may_have_written_files |= has_trait(use, WRITES_FILES);
    lose_sight_of_arguments(c, use, result);
    return with_cells(c, result);
}
