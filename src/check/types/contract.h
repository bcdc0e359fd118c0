/* contract.h: what an annotation demands of a value, and what is known of the value afterwards. */
#ifndef TWILL_CHECK_TYPES_CONTRACT_H
#define TWILL_CHECK_TYPES_CONTRACT_H

#include "check/types/types.h"
#include "vm/convert.h"

typedef struct {
    AnnotationSite site;
    const Node *at;      /* where a breach is placed, in the file that is being walked */
    const Name *name;    /* of the variable, parameter, field or function; or NULL */
    const Node *written; /* the value's expression, or NULL */
    Script *script;      /* the annotation's */
    TypeScope types;
    Lookup *sizes;      /* the shape variables of a call, or NULL */
    bool is_assumption; /* a parameter at its function's definition: there is no argument yet */
} Contract;

/* For an annotation in the function that is being walked. */
Contract contract_here(const Checker *c, AnnotationSite site, const Node *at, const Name *name);

/* Checks the value. The base pass then believes the annotation, and the deep pass only converts
 * as the run time does. */
const AbstractValue *admit(Checker *c, const Contract *contract, const Node *annotation,
                           const AbstractValue *value);

/* The part of that which concerns named types. Returns false after a finding. */
bool require_fit(Checker *c, const Contract *contract, const AbstractValue *type,
                 const AbstractValue *value);

/* For findings. The texts are temporaries. */

const char *contract_subject(const Contract *contract);
const void *contract_culprit(const Contract *contract);

/* A node of the annotation's file, as it is written. */
const char *contract_text(const Contract *contract, const Node *node);

/* Adds to the finding just raised where the annotation stands. */
void note_annotation(Checker *c, const Contract *contract, const Node *annotation);

/* shape_contract.c: the part of admit() that concerns shapes. */
const AbstractValue *admit_shape(Checker *c, Contract contract, const Node *annotation,
                                 const AbstractValue *value);

/* conversion.c: the fact of what convert() gives. */
const AbstractValue *convert_abstract(Checker *c, const Node *at, Conversion conversion,
                                      const AbstractValue *value);

#endif
