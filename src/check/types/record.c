/* Records in the type check. A struct of the checked file is known by its declaration, and any
 * other record by the fields of its literal. */
#include "check/walk/record.h"
#include "check/domain/keyed.h"
#include "check/types/type_check.h"
#include "check/types/types.h"

const AbstractValue *type_of_field(Checker *c, const AbstractValue *record, const Symbol *name) {
    const Declaration *type = record->parts.type;
    if (name->is_assigned_field && (!type || type->node->kind != NODE_STRUCT))
        return UNKNOWN;
    if (!type)
        return field_in(&record->parts, name);
    const Node *member = member_named(type, name);
    return member ? member_type(c, record, member) : NULL;
}

/* Holds a value to the declaration of a struct's field. `written` is its expression, or NULL. */
static void require_declared(Checker *c, const Node *field, const AbstractValue *record,
                             const Node *written, const AbstractValue *value) {
    const Symbol *name = symbol_of(c, field->name);
    const AbstractValue *type = type_of_field(c, record, name);
    Contract contract = {.site = ON_FIELD,
                         .at = field,
                         .name = field->name,
                         .written = written,
                         .script = c->script};
    if (!type) {
        refuse_field(c, field, record, name);
        return;
    }
    const Node *annotation = member_named(record->parts.type, name)->pair.type;
    if (annotation->kind == NODE_SHAPE && rank_of(type) != UNRANKED && rank_of(value) != UNRANKED)
        require_shape(c, &contract, annotation, value);
    else
        require_fit(c, &contract, type, value);
    admit_units(c, &contract, annotation, value);
}

void check_field_write(Checker *c, const Node *assignment, const AbstractValue *record,
                       const AbstractValue *value) {
    const Declaration *type = record->parts.type;
    const Node *written = assignment->op == TOKEN_ASSIGN ? assignment->assign.value : NULL;
    if (type && type->node->kind == NODE_STRUCT)
        require_declared(c, assignment->assign.target, record, written, value);
}

/* Literals */

/* The struct of the checked file that a typed literal names, or NULL. */
static const Declaration *own_struct(Checker *c, const Node *name) {
    if (!name || name->kind != NODE_NAME)
        return NULL;
    const Declaration *type = symbol_of(c, name->name)->type;
    for (; type && type->script == c->entry; type = type->earlier) {
        spend(c, 1);
        if (type->node->kind == NODE_STRUCT)
            return type;
    }
    return NULL;
}

static const AbstractValue *check_struct_literal(Checker *c, const Node *node,
                                                 const Declaration *type) {
    const AbstractValue **arguments = unknown_type_arguments(c, type);
    const AbstractValue *record = abstract_nominal(c, type, arguments);
    for (const Node *field = node->record.fields; field; field = field->next) {
        const AbstractValue *value = walk(c, field->pair.value);
        const Node *member = member_named(type, symbol_of(c, field->name));
        require_declared(c, field, record, field->pair.value, value);
        if (member)
            infer_type_arguments(c, type, arguments, member->pair.type, as_stored(c, value));
    }
    return record;
}

/* A struct of another file may convert a vector to a list, and an empty record to a dict. */
static bool may_be_converted(const AbstractValue *value) {
    return rank_of(value) == 1 || is_unranked_tensor(value) ||
           (value->kind == ABSTRACT_RECORD && value->parts.length == 0);
}

/* A plain record's copy has its type, since type_of_field() allows for any assigned field. */
static const AbstractValue *copied(UNUSED Checker *c, const AbstractValue *record) {
    return record->parts.type ? abstract_any(ABSTRACT_RECORD) : record;
}

const AbstractValue *check_record(Checker *c, const Node *node) {
    const Declaration *type = own_struct(c, node->record.type);
    if (type)
        return check_struct_literal(c, node, type);
    KeyedDraft draft = draft_of(c, walk_spread(c, node, copied), node_count(node->record.fields));
    for (const Node *field = node->record.fields; field; field = field->next) {
        const AbstractValue *value = as_stored(c, walk(c, field->pair.value));
        draft_set(c, &draft, symbol_of(c, field->name),
                  node->record.type && may_be_converted(value) ? UNKNOWN : value);
    }
    return draft.contents;
}
