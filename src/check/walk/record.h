/* record.h: the fields of records, structs and modules. */
#ifndef TWILL_CHECK_WALK_RECORD_H
#define TWILL_CHECK_WALK_RECORD_H

#include "check/domain/analysis.h"

WalkFn walk_field;

/* What comes before the dot. NULL if that only qualifies a case, as in Opt.None. */
const AbstractValue *walk_owner(Checker *c, const Node *field);

/* Stores a value in a field of a record. `assignment` is the statement. */
typedef void FieldWriteFn(Checker *c, const Node *assignment, const AbstractValue *record,
                          const AbstractValue *value);

const AbstractValue *walk_field_assignment(Checker *c, const Node *node, FieldWriteFn *write);

typedef const AbstractValue *RecordCopyFn(Checker *c, const AbstractValue *record);

/* What a record literal starts from: a copy of the record after `...`, or no fields. */
const AbstractValue *walk_spread(Checker *c, const Node *literal, RecordCopyFn *copy);

/* record[name], and field(record, name). */
const AbstractValue *field_by_name(Checker *c, const Node *at, const AbstractValue *record,
                                   const AbstractValue *name);

/* Reports that the record has no such field. Gives NEVER. */
const AbstractValue *refuse_field(Checker *c, const Node *at, const AbstractValue *record,
                                  const Symbol *name);

/* The Strs of the fields that are known, as a temporary. */
List *field_names(Checker *c, const AbstractValue *record);

#endif
