#include "check/types/contract.h"

#include <math.h>

#include "check/domain/diagnostic.h"
#include "check/domain/units.h"
#include "check/walk/record.h"

Contract contract_here(const Checker *c, AnnotationSite site, const Node *at, const Name *name) {
    const Activation *call = c->activation;
    const Node *type_params = call->function ? call->function->function.type_params : NULL;
    return (Contract){.site = site,
                      .at = at,
                      .name = name,
                      .script = c->script,
                      .types = {.names = type_params, .is_rigid = call->is_definition}};
}

const char *contract_subject(const Contract *contract) {
    static const char *const words[] = {[ON_LET] = "",
                                        [ON_PARAMETER] = "the argument for ",
                                        [ON_RESULT] = "the result of ",
                                        [ON_FIELD] = "the field "};
    if (!contract->name)
        return contract->site == ON_RESULT ? "the result" : "the argument";
    Chars name = contract->name->text;
    return scratch_text("%s%.*s", words[contract->site], (int)name.length, name.bytes);
}

const void *contract_culprit(const Contract *contract) {
    return contract->written ? (const void *)&contract->written->extent : contract->at;
}

static void refuse(Checker *c, const Contract *contract, const char *wanted, const char *found) {
    type_error(c, contract->at, contract_culprit(contract), "%s must be %s, but is %s",
               contract_subject(contract), wanted, found);
}

void note_annotation(Checker *c, const Contract *contract, const Node *annotation) {
    if (contract->site != ON_LET)
        add_note(c, (Span){&contract->script->module->source, annotation->at}, "it is declared at");
}

const char *contract_text(const Contract *contract, const Node *node) {
    const char *text = contract->script->module->source.text.bytes + node->extent.begin;
    return scratch_text("%.*s", (int)(node->extent.end - node->extent.begin), text);
}

/* Units */

static bool is_lone_name(const Node *annotation) {
    return annotation->kind == NODE_NAMED_TYPE && !annotation->type.qualifiers &&
           !annotation->type.arguments;
}

static bool names_units(Checker *c, const Contract *contract, const Node *annotation) {
    return annotation->kind == NODE_UNITS ||
           (is_lone_name(annotation) && symbol_in(c, contract->script, annotation->name)->is_unit);
}

static const char *in_units_text(const Units *units) {
    return scratch_text("%s%s", units ? "in " : "", units_text(units));
}

/* A plain number may be given a unit, but a result must have earned its own. */
static const AbstractValue *admit_units(Checker *c, const Contract *contract,
                                        const Node *annotation, const AbstractValue *value) {
    const Units *wanted = units_written(c, contract->script, annotation), *found = units_of(value);
    if (units_clash(wanted, found) && (found || contract->site == ON_RESULT)) {
        refuse(c, contract, in_units_text(wanted), in_units_text(found));
        note_annotation(c, contract, annotation);
    }
    return in_units(c, is_unjudged(value) && !c->is_deep ? abstract_any(ABSTRACT_TENSOR) : value,
                    wanted);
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
        refuse(c, contract, type_text(c, type), type_text(c, value));
        return false;
    }
    if (is_i64(type) && contract->site != ON_RESULT && is_written_fraction(contract->written)) {
        refuse(c, contract, "I64",
               scratch_text("the fraction %s", contract_text(contract, contract->written)));
        return false;
    }
    return true;
}

static void require_field(Checker *c, const Contract *contract, const Declaration *type,
                          const Node *member, const AbstractValue *record) {
    const Symbol *name = symbol_in(c, type->script, member->name);
    const AbstractValue *found = find_field_of(c, record, name);
    if (!found) {
        type_error(c, contract->at, contract_culprit(contract),
                   "%s must be %s, but has no field %s", contract_subject(contract),
                   type->name->text.bytes, name->text.bytes);
        return;
    }
    if (member->pair.type->kind != NODE_SHAPE || node_count(member->pair.type->items) > MAX_RANK)
        return;
    const AbstractValue *wanted = shape_written(c, type->script, member->pair.type);
    if (!is_fully_known(found) || !is_fully_known(wanted) ||
        shape_equal(found->tensor.shape, wanted->tensor.shape))
        return;
    type_error(c, contract->at, contract_culprit(contract),
               "the field %s of %s must have the shape %s, but has %s", name->text.bytes,
               contract_subject(contract), sizes_text(wanted->tensor.shape),
               sizes_text(found->tensor.shape));
    add_origin(c, found, NULL, name->text.bytes);
}

/* Any record will do that has the fields. */
static void require_fields(Checker *c, const Contract *contract, const Declaration *type,
                           const AbstractValue *value) {
    if (is_untyped(value) || (value->kind == ABSTRACT_RECORD && value->parts.type == type))
        return;
    if (value->kind != ABSTRACT_RECORD) {
        refuse(c, contract, type->name->text.bytes, type_text(c, value));
        return;
    }
    size_t count = type->fields.count;
    spend(c, count * count / 128); /* each is searched for */
    for (const Node *member = type->node->declaration.members; member; member = member->next)
        require_field(c, contract, type, member, value);
}

/* In numeric mode a lone name that means nothing is most likely a misspelt unit. */
static void require_meaning(Checker *c, const Contract *contract, const Node *annotation) {
    if (!is_lone_name(annotation) || contract->is_assumption ||
        name_is(c->module->tree.mode, "systems"))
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

/* The record type of which the annotation asks only the fields, or NULL. A `type` always does, and
 * a struct does on a parameter. */
static const Declaration *structural_type(Checker *c, const Contract *contract,
                                          const Node *annotation) {
    if (!is_lone_name(annotation))
        return NULL;
    const Declaration *type = own_record_type(c, symbol_in(c, contract->script, annotation->name));
    if (type && type->node->kind == NODE_TYPE)
        return type;
    return contract->site == ON_PARAMETER && !c->is_deep ? type : NULL;
}

/* What the base pass takes a value to be once it has passed. */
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

static const AbstractValue *admit_type(Checker *c, const Contract *contract, const Node *annotation,
                                       const AbstractValue *value) {
    const Declaration *structural = structural_type(c, contract, annotation);
    if (structural)
        require_fields(c, contract, structural, value);
    if (c->is_deep)
        return convert_abstract(c, contract->at, conversion_for(annotation, contract->site), value);

    require_meaning(c, contract, annotation);
    const AbstractValue *type = declared_type(c, annotation, contract->types);
    if (!structural && !require_fit(c, contract, type, value) && contract->site == ON_RESULT)
        note_annotation(c, contract, annotation);
    return believed(c, contract, annotation, type, value);
}

const AbstractValue *admit(Checker *c, const Contract *contract, const Node *annotation,
                           const AbstractValue *value) {
    if (annotation->kind == NODE_SHAPE)
        return admit_shape(c, *contract, annotation, value);
    if (names_units(c, contract, annotation))
        return admit_units(c, contract, annotation, value);
    return admit_type(c, contract, annotation, value);
}
