#include "check/rules/rules.h"

const AbstractValue *apply_rule(Checker *c, const BuiltinUse *use) {
#define RULE_ROW(NAME, name) [RULE_##NAME] = name##_rule,
    static BuiltinRuleFn *const rules[] = {BUILTIN_RULES(RULE_ROW)};
#undef RULE_ROW
    BuiltinRule rule = use->callee->builtin->rule;
    return rule == NO_RULE ? NULL : rules[rule](c, use);
}

AbstractKind kind_written_by(unsigned traits) {
    if (traits & CHANGES_LIST)
        return ABSTRACT_LIST;
    return traits & CHANGES_DICT ? ABSTRACT_DICT : ABSTRACT_UNKNOWN;
}

const AbstractValue *argument_named(const BuiltinUse *use, const char *name) {
    for (size_t i = 0; i < use->count && i < use->signature->count; i++)
        if (chars_are(use->signature->params[i].name, name))
            return use->args[i];
    return NULL;
}
