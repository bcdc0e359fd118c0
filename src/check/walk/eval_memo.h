/* eval_memo.h: memoisation of abstract evaluation, by the operation and the form of its operands.
 *
 * A recalled outcome costs the steps that it first did, so no verdict depends on what is kept. */
#ifndef TWILL_CHECK_WALK_EVAL_MEMO_H
#define TWILL_CHECK_WALK_EVAL_MEMO_H

#include "check/walk/abstract_eval.h"

enum { MAX_KEY_WORDS = 64 };

/* All that an evaluation depends on. One that needs more words than fit is not kept. */
typedef struct {
    size_t length;
    uint64_t hash, words[MAX_KEY_WORDS];
} EvalKey;

/* Starts the key with the operation. The operands are to be added in order. */
void eval_key_start(EvalKey *key, const AbstractEval *eval);

/* A list adds only its length, or OPEN if it stands in as a vector. What it holds follows it. */
void eval_key_add_list(EvalKey *key, Dim length);
void eval_key_add_value(EvalKey *key, Value value);
void eval_key_add_tensor(EvalKey *key, Shape shape, DType dtype);

/* The outcome has no result if none is kept. */
EvalOutcome recall_outcome(Checker *c, const EvalKey *key);

/* For an evaluation that has taken the steps from `began` until now. */
void remember_outcome(Checker *c, const EvalKey *key, EvalOutcome outcome, Time began);

#endif
