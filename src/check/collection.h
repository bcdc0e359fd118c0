/* collection.h: reading and changing lists and dicts, in the deep pass. */
#ifndef TWILL_COLLECTION_H
#define TWILL_COLLECTION_H

#include "check/checker.h"

/* The contents of list[start:stop:step], which is in range. */
const Fact *part_of_list(Checker *c, const Fact *list, Dim start, Dim stop, Dim step);

/* The position is in range, or OPEN. */
void list_store(Checker *c, const Fact *list, Dim position, const Fact *item);

/* With a finding if the key must be missing. */
const Fact *dict_item(Checker *c, const Node *at, const Fact *dict, const Fact *key);
void dict_store(Checker *c, const Fact *dict, const Fact *key, const Fact *item);

#endif
