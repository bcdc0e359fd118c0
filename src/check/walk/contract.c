#include "check/walk/contract.h"

#include "check/domain/diagnostic.h"
#include "check/domain/units.h"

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

void refuse_contract(Checker *c, const Contract *contract, const char *wanted, const char *found) {
    type_error(c, contract->at, contract_culprit(contract), "%s must be %s, but is %s",
               contract_subject(contract), wanted, found);
}

void note_annotation(Checker *c, const Contract *contract, const Node *annotation) {
    if (contract->site != ON_LET)
        add_note(c, (Span){.source = &contract->script->module->source, .range = annotation->at},
                 "it is declared at");
}

const char *contract_text(const Contract *contract, const Node *node) {
    const char *text = contract->script->module->source.text.bytes + node->extent.begin;
    return scratch_text("%.*s", (int)(node->extent.end - node->extent.begin), text);
}

/* Units */

bool is_lone_name(const Node *annotation) {
    return annotation->kind == NODE_NAMED_TYPE && !annotation->type.qualifiers &&
           !annotation->type.arguments;
}

bool names_units(Checker *c, const Contract *contract, const Node *annotation) {
    return annotation->kind == NODE_UNITS ||
           (is_lone_name(annotation) && symbol_in(c, contract->script, annotation->name)->is_unit);
}

static const char *in_units_text(const Units *units) {
    return scratch_text("%s%s", units ? "in " : "", units_text(units));
}

/* A plain number may be given a unit, but a result must already have the declared one. */
static const Units *require_units(Checker *c, const Contract *contract, const Node *annotation,
                                  const AbstractValue *value) {
    const Units *wanted = units_written(c, contract->script, annotation), *found = units_of(value);
    if (units_clash(wanted, found) && (found || contract->site == ON_RESULT)) {
        refuse_contract(c, contract, in_units_text(wanted), in_units_text(found));
        note_annotation(c, contract, annotation);
    }
    return wanted;
}

const AbstractValue *admit_units(Checker *c, const Contract *contract, const Node *annotation,
                                 const AbstractValue *value) {
    const Node *units = annotation->kind == NODE_SHAPE ? annotation->shape.units : annotation;
    if (!units || !names_units(c, contract, units))
        return value;
    return in_units(c, value, require_units(c, contract, units, value));
}

/* Records */

const Declaration *record_type_named(Checker *c, const Contract *contract, const Node *annotation) {
    if (!is_lone_name(annotation))
        return NULL;
    const Declaration *type = symbol_in(c, contract->script, annotation->name)->type;
    return type && type->script == c->entry && type->node->kind != NODE_ENUM ? type : NULL;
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
    Contract field = *contract;
    field.site = ON_FIELD;
    field.name = member->name;
    field.script = type->script;
    admit_units(c, &field, member->pair.type, found);
    if (member->pair.type->kind != NODE_SHAPE || node_count(member->pair.type->items) > MAX_RANK)
        return;
    const AbstractValue *wanted = shape_written(c, type->script, member->pair.type);
    if (!is_fully_known(found) || !is_fully_known(wanted) ||
        shape_equal(found->tensor.shape, wanted->tensor.shape))
        return;
    shape_error(c, contract->at, contract_culprit(contract),
                "the field %s of %s must have the shape %s, but has %s", name->text.bytes,
                contract_subject(contract), sizes_text(c, wanted->tensor.shape),
                sizes_text(c, found->tensor.shape));
    add_origin(c, found, NULL, name->text.bytes);
}

void require_fields(Checker *c, const Contract *contract, const Declaration *type,
                    const AbstractValue *value) {
    if (is_untyped(value) || (value->kind == ABSTRACT_RECORD && value->parts.type == type))
        return;
    if (value->kind != ABSTRACT_RECORD) {
        refuse_contract(c, contract, type->name->text.bytes, type_text(c, value));
        return;
    }
    size_t count = type->fields.count;
    spend(c, count * count / 128); /* each is searched for */
    for (const Node *member = type->node->declaration.members; member; member = member->next)
        require_field(c, contract, type, member, value);
}
