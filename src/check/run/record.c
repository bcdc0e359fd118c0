/* Records in the abstract interpretation. A struct is only a tag, which says how to convert what is
 * stored in a field. */
#include "check/walk/record.h"
#include "check/domain/join.h"
#include "check/domain/keyed.h"
#include "check/run/interpretation.h"
#include "check/walk/contract.h"

/* The type is the record's tag, or NULL. */
static const AbstractValue *converted_for(Checker *c, const Declaration *type, const Node *field,
                                          const AbstractValue *value) {
    const Node *member = type ? member_named(type, symbol_of(c, field->name)) : NULL;
    if (!member)
        return value;
    Contract contract = {
        .site = ON_FIELD, .at = field, .name = field->name, .script = type->script};
    value = admit_units(c, &contract, member->pair.type, value);
    return convert_abstract(c, field, conversion_for(member->pair.type, ON_FIELD), value);
}

void write_field(Checker *c, const Node *assignment, const AbstractValue *record,
                 const AbstractValue *value) {
    const Node *field = assignment->assign.target;
    const AbstractValue *contents = contents_of(c, record);
    value = converted_for(c, contents->parts.type, field, value);
    set_contents(c, record, with_key(c, contents, symbol_of(c, field->name), value));
}

/* Literals */

/* Of the structs of a typed literal's name, the one whose conversions it gets. */
typedef struct {
    const Declaration *type; /* or NULL */
    bool has_rival;          /* so the conversions are not known */
} StructTag;

static StructTag tag_named(Checker *c, const Node *name) {
    StructTag tag = {0};
    size_t passed = 0;
    for (const Declaration *each = symbol_of(c, name->name)->type; each; each = each->earlier) {
        spend(c, ++passed % 4 == 0);
        if (!lookup_get(&interpretation(c)->structs_reached, each))
            continue;
        if (each->script == c->script && name->kind == NODE_NAME)
            return (StructTag){.type = each};
        tag = (StructTag){.type = each, .has_rival = tag.type != NULL};
    }
    return tag;
}

static const AbstractValue *copied(Checker *c, const AbstractValue *record) {
    return untagged(c, contents_of(c, record));
}

const AbstractValue *interpret_record(Checker *c, const Node *node) {
    StructTag tag = node->record.type ? tag_named(c, node->record.type) : (StructTag){0};
    KeyedDraft draft = draft_of(c, walk_spread(c, node, copied), node_count(node->record.fields));
    for (const Node *field = node->record.fields; field; field = field->next) {
        const AbstractValue *value = walk(c, field->pair.value);
        draft_set(c, &draft, symbol_of(c, field->name),
                  tag.has_rival ? join(c, value, UNKNOWN)
                                : converted_for(c, tag.type, field, value));
    }
    draft.contents->parts.type = tag.type;
    const AbstractValue *record = container_of(c, draft.contents);
    if (tag.has_rival)
        escape(c, record);
    return record;
}
