/* Annotations in the type check, which tests a value against its annotation and then believes the
 * annotation. */
#include <math.h>

#include "check/domain/diagnostic.h"
#include "check/domain/units.h"
#include "check/types/type_check.h"
#include "check/types/types.h"
#include "check/walk/closure.h"

TypeScope type_scope_here(const Checker *c) {
    const Node *function = c->activation->function;
    return (TypeScope){.names = function ? function->function.type_params : NULL,
                       .is_rigid = type_frame(c)->is_definition};
}

static TypeScope type_scope_of(const Checker *c, const Contract *contract) {
    const Invocation *call = contract->call;
    if (!call)
        return type_scope_here(c);
    return (TypeScope){.names = call->callee->node->function.type_params, .is_rigid = !call->at};
}

/* A parameter at its function's definition has no argument, so its annotation is only assumed. */
static bool is_assumption(const Contract *contract) {
    return contract->site == ON_PARAMETER && contract->call && !contract->call->at;
}

/* Named types */

static bool is_written_fraction(const Node *written) {
    if (written && is_negated_number(written))
        written = written->operand;
    return written && written->kind == NODE_NUMBER &&
           written->number.value != trunc(written->number.value);
}

bool require_fit(Checker *c, const Contract *contract, const AbstractValue *type,
                 const AbstractValue *value) {
    if (!fits(c, type, value)) {
        refuse_contract(c, contract, type_text(c, type), type_text(c, value));
        return false;
    }
    if (is_i64(type) && contract->site != ON_RESULT && is_written_fraction(contract->written)) {
        refuse_contract(
            c, contract, "I64",
            scratch_text("the fraction %s", contract_text(contract, contract->written)));
        return false;
    }
    return true;
}

/* In numeric mode a lone name that means nothing is most likely a misspelt unit. */
static void require_meaning(Checker *c, const Contract *contract, const Node *annotation) {
    if (!is_lone_name(annotation) || is_assumption(contract) || is_systems_mode(&c->module->tree))
        return;
    const Symbol *name = symbol_of(c, annotation->name);
    if (!name->type && !name->is_type_parameter && !is_predefined_type(annotation->name))
        type_error(c, annotation, annotation, "there is no unit or type named %s",
                   name->text.bytes);
}

static bool leaves_arguments_open(const Node *annotation, const AbstractValue *type) {
    return is_lone_name(annotation) && (type->kind == ABSTRACT_LIST ||
                                        type->kind == ABSTRACT_DICT || type->kind == ABSTRACT_CASE);
}

/* What a value is taken to be once it has passed. */
static const AbstractValue *believed(Checker *c, const Contract *contract, const Node *annotation,
                                     const AbstractValue *type, const AbstractValue *value) {
    if (contract->site == ON_PARAMETER)
        return type;
    if (type->kind == ABSTRACT_UNKNOWN)
        return convert_abstract(c, contract->at, conversion_for(annotation, contract->site), value);
    bool value_says_more = contract->site == ON_LET && leaves_arguments_open(annotation, type) &&
                           !is_untyped(value) && fits(c, type, value);
    return value_says_more ? value : type;
}

/* A `type` asks only for its fields, and so does a struct on a parameter. */
static const AbstractValue *admit_named(Checker *c, const Contract *contract,
                                        const Node *annotation, const AbstractValue *value) {
    const Declaration *record = record_type_named(c, contract, annotation);
    bool is_structural =
        record && (record->node->kind == NODE_TYPE || contract->site == ON_PARAMETER);
    if (is_structural)
        require_fields(c, contract, record, value);
    require_meaning(c, contract, annotation);
    const AbstractValue *type = declared_type(c, annotation, type_scope_of(c, contract));
    if (!is_structural && !require_fit(c, contract, type, value) && contract->site == ON_RESULT)
        note_annotation(c, contract, annotation);
    return believed(c, contract, annotation, type, value);
}

/* Shapes */

/* A value that fits keeps its own sizes, which may say more than the annotation does. */
static const AbstractValue *admit_shape(Checker *c, const Contract *contract,
                                        const Node *annotation, const AbstractValue *value) {
    if (node_count(annotation->items) > MAX_RANK)
        return value;
    bool is_result = contract->site == ON_RESULT;
    if (!is_result && rank_of(value) != UNRANKED && require_shape(c, contract, annotation, value))
        return value;
    AbstractValue *promised = is_result ? require_result_shape(c, contract, annotation, value)
                              : is_assumption(contract)
                                  ? assumed_shape(c, contract, annotation)
                                  : shape_written(c, contract->script, annotation);
    promised->tensor.units = is_assumption(contract) ? NULL : units_of(value);
    return promised;
}

const AbstractValue *admit_by_type(Checker *c, const Contract *contract, const Node *annotation,
                                   const AbstractValue *value) {
    if (annotation->kind == NODE_SHAPE)
        return admit_units(c, contract, annotation, admit_shape(c, contract, annotation, value));
    if (!names_units(c, contract, annotation))
        return admit_named(c, contract, annotation,
                           lacks_else(contract->written) ? abstract_any(ABSTRACT_UNIT) : value);
    return admit_units(c, contract, annotation,
                       may_be_anything(value) ? abstract_any(ABSTRACT_TENSOR) : value);
}
