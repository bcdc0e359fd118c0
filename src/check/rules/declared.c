/* The result of a builtin as its declaration states it, such as Opt[List[Str]]. */
#include "check/domain/share.h"
#include "check/rules/rules.h"
#include "check/types/types.h"

static FactKind kind_named(Chars word) {
    static const struct {
        const char *word;
        FactKind kind;
    } words[] = {{"Bool", FACT_BOOL},     {"Str", FACT_STR},    {"Bytes", FACT_BYTES},
                 {"Unit", FACT_UNIT},     {"List", FACT_LIST},  {"Dict", FACT_DICT},
                 {"Record", FACT_RECORD}, {"Opt", FACT_CASE},   {"Res", FACT_CASE},
                 {"Tensor", FACT_TENSOR}, {"Never", FACT_NEVER}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (chars_are(word, words[i].word))
            return words[i].kind;
    return FACT_UNKNOWN;
}

/* The base pass gives a list no element type but Str, since I64s and numbers mix freely. */
static const Fact *declared_list(Checker *c, const Fact *item) {
    return fact_uniform(c, FACT_LIST, OPEN, c->is_deep || item->kind == FACT_STR ? item : UNKNOWN);
}

/* To the deep pass, the payload of a Res may also be an Err's. */
static const Fact *declared_case(Checker *c, bool is_opt, const Fact *payload) {
    if (!c->is_deep)
        return fact_opt_or_res(c, is_opt ? "Opt" : "Res", payload);
    return fact_case(c, NULL, is_opt ? payload : UNKNOWN);
}

static const Fact *result_named(Checker *c, const char *text) {
    Chars word = {text, strcspn(text, "[]")};
    if (chars_are(word, "Number") || chars_are(word, "F64"))
        return &ANY_NUMBER;
    if (chars_are(word, "I64"))
        return &ANY_INTEGER;
    FactKind kind = strchr(text, '|') ? FACT_UNKNOWN : kind_named(word);
    if (kind != FACT_LIST && kind != FACT_CASE)
        return fact_any(kind);
    const Fact *inner = text[word.length] == '[' ? result_named(c, chars_end(word) + 1) : UNKNOWN;
    return kind == FACT_LIST ? declared_list(c, inner)
                             : declared_case(c, chars_are(word, "Opt"), inner);
}

/* The builtin may hand back what it is given, and call any function among it. */
static void lose_sight_of_arguments(Checker *c, const Use *use, const Fact *result) {
    bool may_hold_them = result->kind == FACT_UNKNOWN || result->kind >= FACT_LIST;
    for (size_t i = 0; i < use->count; i++) {
        if (use->args[i] && may_hold_them)
            share(c, use->args[i]);
        if (use->args[i] && chars_are(param_at(use->signature, i)->type, "Fn"))
            call_unseen(c, use->args[i], use->request);
    }
}

const Fact *declared_result(Checker *c, const Use *use) {
    const Fact *result = result_named(c, use->callee->builtin->result);
    if (!c->is_deep && has_trait(use, GIVES_I64))
        return &ANY_INTEGER;
    if (!c->is_deep)
        return is_unranked_tensor(result) ? UNKNOWN : result;
    c->flow.is_dead |= is_never(result);
    c->may_have_written_files |= has_trait(use, WRITES_FILES);
    lose_sight_of_arguments(c, use, result);
    return with_cells(c, result);
}
