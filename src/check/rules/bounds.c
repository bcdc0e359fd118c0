/* The builtins with which a program computes a place in its data, as in floor(0.8 * len(x)). A
 * slice needs to know that such a number is not below 0, since it would then count from the end. */
#include "check/domain/number.h"
#include "check/rules/rules.h"

static bool is_named(const BuiltinUse *use, const char *name) {
    return strcmp(name_of(use), name) == 0;
}

static bool is_whole(Checker *c, const AbstractValue *number) {
    return is_count(number) || size_is_whole(c, formula_of(c, number));
}

static bool gives_count(Checker *c, const BuiltinUse *use) {
    const AbstractValue *const *args = use->args;
    if (is_named(use, "floor") || is_named(use, "ceil") || is_named(use, "round") ||
        is_named(use, "int") || is_named(use, "i64"))
        return use->count == 1 && is_share(args[0]);
    if (is_named(use, "minimum"))
        return is_natural(c, args[0]) && is_natural(c, args[1]) &&
               (is_count(args[0]) || is_count(args[1]));
    if (is_named(use, "maximum"))
        return (is_count(args[0]) && is_whole(c, args[1])) ||
               (is_count(args[1]) && is_whole(c, args[0]));
    if (is_named(use, "randint"))
        return !args[1] || is_count(args[0]);
    return is_named(use, "argmax") || is_named(use, "argmin");
}

const AbstractValue *with_bounds(Checker *c, const BuiltinUse *use, const AbstractValue *result) {
    bool is_drawn = rank_of(result) == 1 && is_named(use, "randint");
    if (!c->outside || !(is_plain_number(result) || is_drawn) || !is_absent(result->known))
        return result;
    bool is_counted = gives_count(c, use);
    if (!is_counted && !is_named(use, "rand"))
        return result;
    AbstractValue *bounded = abstract_copy(c, result);
    bounded->tensor.is_count = is_counted;
    bounded->tensor.is_share = !is_counted;
    bounded->tensor.born = c->steps;
    return bounded;
}
