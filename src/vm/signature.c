#include "vm/signature.h"

#include <ctype.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text/number_text.h"
#include "base/text/suggest.h"

#define BIT(kind) (1U << (kind))
#define SCALARS (BIT(KIND_NUMBER) | BIT(KIND_I64))

typedef struct {
    const char *word, *meaning;
    KindSet kinds;
} TypeWord;

static const TypeWord type_words[] = {
    {.word = "Any", .meaning = "anything", .kinds = ~0U},
    {.word = "Tensor", .meaning = "a tensor or a number", .kinds = SCALARS | BIT(KIND_TENSOR)},
    {.word = "Complex", .meaning = "a complex tensor", .kinds = BIT(KIND_COMPLEX)},
    {.word = "Number", .meaning = "a number", .kinds = SCALARS | SINGLE_TENSORS},
    {.word = "Count", .meaning = "a number", .kinds = SCALARS | SINGLE_TENSORS},
    {.word = "Flag",
     .meaning = "a Bool or a number",
     .kinds = BIT(KIND_BOOL) | SCALARS | SINGLE_TENSORS},
    {.word = "Text", .meaning = "a Str or Bytes", .kinds = BIT(KIND_STR) | BIT(KIND_BYTES)},
    {.word = "Seq",
     .meaning = "a list or a tensor with an axis",
     .kinds = BIT(KIND_LIST) | SEQUENCE_TENSORS},
    {.word = "Bool", .meaning = "a Bool", .kinds = BIT(KIND_BOOL)},
    {.word = "Str", .meaning = "a Str", .kinds = BIT(KIND_STR)},
    {.word = "Bytes", .meaning = "a Bytes", .kinds = BIT(KIND_BYTES)},
    {.word = "List", .meaning = "a list", .kinds = BIT(KIND_LIST)},
    {.word = "Record", .meaning = "a record", .kinds = BIT(KIND_RECORD)},
    {.word = "Dict", .meaning = "a dict", .kinds = BIT(KIND_DICT)},
    {.word = "Fn", .meaning = "a function", .kinds = BIT(KIND_CLOSURE) | BIT(KIND_BUILTIN)},
    {.word = "Quantized", .meaning = "a quantised weight", .kinds = BIT(KIND_QUANTIZED)},
    {.word = "Model", .meaning = "a boosted model", .kinds = BIT(KIND_MODEL)},
    {.word = "Generator", .meaning = "a generator from rng(seed)", .kinds = BIT(KIND_GENERATOR)},
};

/* Reading a builtin's `params`. Each function moves *at past what it reads. */

static bool skip(const char **at, const char *sign) {
    *at += strspn(*at, " ");
    if (strncmp(*at, sign, strlen(sign)) != 0)
        return false;
    *at += strlen(sign);
    *at += strspn(*at, " ");
    return true;
}

static Chars read_word(const char **at) {
    const char *begin = *at;
    while (isalnum((unsigned char)**at) || **at == '_')
        (*at)++;
    return chars_between(begin, *at);
}

static const TypeWord *read_type_word(const char **at) {
    Chars word = read_word(at);
    for (int depth = 0; **at == '[' || (depth > 0 && **at); (*at)++)
        depth += (**at == '[') - (**at == ']');
    for (size_t i = 0; i < COUNT_OF(type_words); i++)
        if (chars_are(word, type_words[i].word))
            return &type_words[i];
    fail("its declaration has the unknown type %.*s", (int)word.length, word.bytes);
}

static void read_type(const char **at, Param *param) {
    const char *begin = *at;
    param->accepts = BIT(KIND_ABSENT);
    do {
        param->accepts |= read_type_word(at)->kinds;
        param->type = chars_between(begin, *at);
    } while (skip(at, "|"));
}

static void read_default(const char **at, Param *param, const Param *first) {
    bool is_quoted = **at == '"';
    Chars text = {.bytes = *at + is_quoted,
                  .length = strcspn(*at + is_quoted, is_quoted ? "\"" : ",; ")};
    *at = chars_end(text) + is_quoted;
    param->optional = true;
    for (const Param *earlier = first; earlier < param && !is_quoted; earlier++)
        if (chars_equal(earlier->name, text))
            param->same_as = (uint8_t)(earlier - first + 1);

    double number;
    if (is_quoted)
        param->fallback = str_value(str_new(text));
    else if (chars_are(text, "true") || chars_are(text, "false"))
        param->fallback = bool_value(chars_are(text, "true"));
    else if (parse_float(text, &number))
        param->fallback = number_value(number);
    else if (!param->same_as)
        fail("its declaration has the unknown default %.*s", (int)text.length, text.bytes);
}

/* Returns whether it is a `rest...`. */
static bool read_param(const char **at, Param *param, const Param *first) {
    bool bracketed = skip(at, "[");
    *param = (Param){.name = read_word(at), .optional = bracketed, .accepts = ~0U};
    bool is_rest = skip(at, "...");
    if (skip(at, ":"))
        read_type(at, param);
    if (skip(at, "="))
        read_default(at, param, first);
    if (param->name.length == 0 || (bracketed && !skip(at, "]")))
        fail("its declaration cannot be read at `%s`", *at);
    return is_rest;
}

static size_t signature_size(const Signature *signature) {
    return sizeof *signature + (signature->count + signature->has_rest) * sizeof(Param);
}

static void destroy_signature(Object *object) {
    Signature *signature = (Signature *)object;
    for (size_t i = 0; i < signature->count; i++)
        value_release(signature->params[i].fallback);
    memory_free(signature, signature_size(signature));
}

static const Class signature_class = {.destroy = destroy_signature};

Signature *signature_parse(const char *params) {
    Param list[MAX_BUILTIN_PARAMS], rest = {0};
    Signature head = {.needs_no_argument = true};
    bool by_name_only = false;
    for (const char *at = params; *at; skip(&at, ",")) {
        by_name_only |= skip(&at, ";");
        assert(head.count < MAX_BUILTIN_PARAMS);
        Param *param = &list[head.count];
        bool is_rest = read_param(&at, param, list);
        if (is_rest && by_name_only) {
            head.hands_on_named = true;
        } else if (is_rest) {
            head.has_rest = true;
            rest = *param;
        } else if (head.has_rest && !by_name_only) {
            fail("its declaration has a parameter after the `...`");
        } else {
            head.count++;
            head.positional += !by_name_only;
            head.needs_no_argument &= param->optional && is_absent(param->fallback);
        }
    }

    Signature *signature = object_new(&signature_class, signature_size(&head));
    head.object = signature->object;
    *signature = head;
    for (size_t i = 0; i < head.count; i++) {
        signature->params[i] = list[i];
        value_retain(list[i].fallback);
    }
    if (head.has_rest)
        signature->params[head.count] = rest;
    return temporary(signature);
}

/* The parameter's type in words, such as "a list or a record". */
static const char *param_expectation(const Param *param) {
    Text *text = text_new();
    const char *at = param->type.bytes;
    do {
        text_printf(text, "%s%s", text->length ? ", or " : "", read_type_word(&at)->meaning);
    } while (skip(&at, "|"));
    return text->bytes;
}

/* Arranging a call's arguments */

static const char *expected_count(const Signature *signature) {
    size_t most = signature->positional, least = 0;
    while (least < most && !signature->params[least].optional)
        least++;
    if (!signature->has_rest && least < most)
        return scratch_text("%zu to %zu arguments", least, most);
    return scratch_text("%s%zu argument%s", signature->has_rest ? "at least " : "", least,
                        least == 1 ? "" : "s");
}

/* If two parameters have the name, the later one takes the argument. */
static size_t slot_named(const Signature *signature, const Str *name) {
    for (size_t i = signature->count; i-- > 0;)
        if (chars_equal(signature->params[i].name, str_chars(name)))
            return i;
    Suggestion suggestion = suggestion_for(str_chars(name));
    for (size_t i = 0; i < signature->count; i++)
        suggestion_offer(&suggestion, signature->params[i].name);
    fail("there is no parameter named %s%s", str_c(name), suggestion_text(&suggestion));
}

void arrange_arguments(const Signature *signature, const Arguments *given, Value *slots) {
    if (given->count > signature->positional && !signature->has_rest)
        fail("expected %s, but got %zu", expected_count(signature), given->count);
    size_t by_position = min_size(given->count, signature->positional);
    for (size_t i = 0; i < signature->count; i++)
        slots[i] = i < by_position ? given->values[i] : ABSENT;
    for (size_t i = by_position; i < given->count; i++)
        slots[signature->count + i - by_position] = given->values[i];

    size_t named_count = signature->hands_on_named ? 0 : given->named_count;
    for (size_t i = 0; i < named_count; i++) {
        Value *slot = &slots[slot_named(signature, given->named[i].key)];
        if (!is_absent(*slot))
            fail("the argument %s is given twice", str_c(given->named[i].key));
        *slot = given->named[i].value;
    }

    for (size_t i = by_position; i < signature->count; i++) {
        const Param *param = &signature->params[i];
        if (!is_absent(slots[i]))
            continue;
        if (!param->optional)
            fail("expected %s, but got %zu: %.*s is missing", expected_count(signature),
                 given->count + named_count, (int)param->name.length, param->name.bytes);
        slots[i] = param->same_as ? slots[param->same_as - 1] : param->fallback;
    }
}

const char *name_of_slot(const Signature *signature, size_t slot) {
    Chars name = param_at(signature, slot)->name;
    if (slot >= signature->count)
        return scratch_text("argument %zu", slot - signature->count + signature->positional + 1);
    return scratch_text("%.*s", (int)name.length, name.bytes);
}

const char *param_refusal(const Param *param, const char *name, Kind kind,
                          const char *description) {
    return scratch_text("%s must be %s, but is %s%s", name, param_expectation(param), description,
                        param->accepts & BIT(KIND_TENSOR) ? advice_for_tensor(kind) : "");
}
