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
