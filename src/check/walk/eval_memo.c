#include "check/walk/eval_memo.h"

#include "base/word_map.h"

typedef struct {
    EvalOutcome outcome;
    Time began, steps;
    size_t length;
    uint64_t words[];
} PastEval;

/* Keys. Each operand starts with a tag, so that no two sequences of them give the same words. */

enum { TAG_LIST, TAG_VALUE, TAG_TENSOR };

static void add_word(EvalKey *key, uint64_t word) {
    if (key->length < MAX_KEY_WORDS)
        key->words[key->length] = word;
    key->length++;
    key->hash = hash_with(key->hash, word);
}

static void add_tag(EvalKey *key, uint64_t tag, uint64_t detail) {
    add_word(key, detail << 2 | tag);
}

void eval_key_start(EvalKey *key, const AbstractEval *eval) {
    uint64_t subject = eval->subject ? (uint64_t)(eval->subject - eval->operands) + 1 : 0;
    key->length = key->hash = 0;
    add_word(key, (uintptr_t)eval->run);
    add_word(key, (uintptr_t)eval->operation);
    add_word(key, eval->variant);
    add_word(key, subject << 2 | (uint64_t)eval->lists_are_vectors << 1 | eval->fixes_no_size);
}

void eval_key_add_list(EvalKey *key, Dim length) {
    add_tag(key, TAG_LIST, (uint64_t)length);
}

/* An object goes by its address, since the checker keeps each one that it knows. */
void eval_key_add_value(EvalKey *key, Value value) {
    add_tag(key, TAG_VALUE, value.kind);
    if (!is_absent(value))
        add_word(key, (uint64_t)value.i64);
}

void eval_key_add_tensor(EvalKey *key, Shape shape, DType dtype) {
    add_tag(key, TAG_TENSOR, (uint64_t)shape.rank << 8 | dtype);
    for (int axis = 0; axis < shape.rank; axis++)
        add_word(key, (uint64_t)shape.dim[axis]);
}

/* Outcomes. Of two keys with one hash, the later is kept. */

static const void *place_for(const EvalKey *key) {
    uintptr_t place = (uintptr_t)key->hash | 1;
    return (const void *)place; // NOLINT(performance-no-int-to-ptr): never followed
}

EvalOutcome recall_outcome(Checker *c, const EvalKey *key) {
    const PastEval *past = lookup_get(&c->evaluations, place_for(key));
    if (!past || past->length != key->length ||
        memcmp(past->words, key->words, key->length * sizeof(uint64_t)) != 0)
        return (EvalOutcome){0};
    AbstractValue *result = abstract_copy(c, past->outcome.result);
    if (result->tensor.born)
        result->tensor.born += c->steps - past->began;
    spend(c, past->steps);
    return (EvalOutcome){.result = result, .has_fixed_size = past->outcome.has_fixed_size};
}

/* A known tensor is not kept, since two that share an object count as one. */
void remember_outcome(Checker *c, const EvalKey *key, EvalOutcome outcome, Time began) {
    if (key->length > MAX_KEY_WORDS || !outcome.result || outcome.result->kind != ABSTRACT_TENSOR ||
        !is_absent(outcome.result->known))
        return;
    size_t bytes = key->length * sizeof(uint64_t);
    PastEval *past = arena_alloc(&c->arena, sizeof(PastEval) + bytes);
    *past = (PastEval){
        .outcome = outcome, .began = began, .steps = c->steps - began, .length = key->length};
    memcpy(past->words, key->words, bytes);
    lookup_set(&c->evaluations, &c->arena, place_for(key), past);
}
