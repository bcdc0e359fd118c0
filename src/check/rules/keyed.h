/* keyed.h: the items of dicts, in the deep pass. */
#ifndef TWILL_CHECK_RULES_KEYED_H
#define TWILL_CHECK_RULES_KEYED_H

#include "check/domain/checker.h"

/* With a finding if the key must be missing. */
const AbstractValue *dict_item(Checker *c, const Node *at, const AbstractValue *dict,
                               const AbstractValue *key);

void dict_store(Checker *c, const AbstractValue *dict, const AbstractValue *key,
                const AbstractValue *item);

#endif
