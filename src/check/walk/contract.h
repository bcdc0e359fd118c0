/* contract.h: what an annotation demands of a value, where both analyses can test it: shapes, units
 * and the fields of a record. The type check alone tests named types. */
#ifndef TWILL_CHECK_WALK_CONTRACT_H
#define TWILL_CHECK_WALK_CONTRACT_H

#include "check/domain/analysis.h"
#include "vm/convert.h"

typedef struct Contract {
    AnnotationSite site;
    const Node *at;          /* where a diagnostic is placed, in the file that is being walked */
    const Name *name;        /* of the variable, parameter, field or function; or NULL */
    const Node *written;     /* the value's expression, or NULL */
    Script *script;          /* the annotation's */
    struct Invocation *call; /* whose parameter or result it is, or NULL */
} Contract;

/* Whether the annotation is a name without qualifiers or arguments. */
bool is_lone_name(const Node *annotation);

bool names_units(Checker *c, const Contract *contract, const Node *annotation);

/* The value in the units that the annotation names, alone or after a shape; or else as it is. */
const AbstractValue *admit_units(Checker *c, const Contract *contract, const Node *annotation,
                                 const AbstractValue *value);

/* The struct or `type` of the checked file that the annotation names, or NULL. */
const Declaration *record_type_named(Checker *c, const Contract *contract, const Node *annotation);

/* Structural typing: any record will do that has the fields of the type. */
void require_fields(Checker *c, const Contract *contract, const Declaration *type,
                    const AbstractValue *value);

/* For diagnostics. The texts are temporaries. */

void refuse_contract(Checker *c, const Contract *contract, const char *wanted, const char *found);
const char *contract_subject(const Contract *contract);
const void *contract_culprit(const Contract *contract);

/* A node of the annotation's file, as it is written. */
const char *contract_text(const Contract *contract, const Node *node);

/* Adds to the diagnostic just raised where the annotation stands. */
void note_annotation(Checker *c, const Contract *contract, const Node *annotation);

/* shape_contract.c. Each annotation here is a NODE_SHAPE of at most MAX_RANK sizes. */

/* A shape variable is open. */
AbstractValue *shape_written(Checker *c, const Script *script, const Node *shape);

/* For a `let` or a parameter, and a value of known rank. Binds the call's shape variables. Returns
 * false after a diagnostic. */
bool require_shape(Checker *c, const Contract *contract, const Node *annotation,
                   const AbstractValue *value);

/* For a parameter at its function's definition. Each shape variable is a symbolic size. */
AbstractValue *assumed_shape(Checker *c, const Contract *contract, const Node *annotation);

/* Gives a tensor of the shape that the annotation promises for this call. */
AbstractValue *require_result_shape(Checker *c, const Contract *contract, const Node *annotation,
                                    const AbstractValue *value);

/* conversion.c: the abstract value of what convert() gives. */
const AbstractValue *convert_abstract(Checker *c, const Node *at, Conversion conversion,
                                      const AbstractValue *value);

#endif
