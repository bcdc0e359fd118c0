/* custom.h: a function's own derivative, in place of the one that its operations would give.
 *
 * The function runs on constants. One primitive, which is the identity on its results, then ties
 * those to the arguments. Its vjp is the backward rule, and its jvp is that rule's transpose. The
 * backward rule is made of ordinary operations, so higher derivatives go through it. */
#ifndef TWILL_TRANSFORMS_CUSTOM_H
#define TWILL_TRANSFORMS_CUSTOM_H

#include "ops/op.h"

typedef struct CustomRule CustomRule;

/* Each array of `g` is a result's cotangent. An argument's share has its shape, or is left NULL. */
typedef void BackwardFn(const CustomRule *rule, Array *const *arguments, Array *const *results,
                        Array *const *g, Array **shares);

/* The first member of a struct that has whatever else the function needs. */
struct CustomRule {
    Object object;
    BackwardFn *backward;
    size_t argument_count, result_count;
};

/* Replaces each result, which no derivative follows, with one that has the rule's derivatives. */
void custom_attach(CustomRule *rule, Array *const *arguments, Array **results);

#endif
