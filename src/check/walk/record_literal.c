/* Record literals, plain and typed. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/types/types.h"
#include "check/walk/record.h"
#include "check/walk/walk.h"

static const AbstractValue *walk_struct_literal(Checker *c, const Node *node,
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

/* Of the structs of a typed literal's name, the one whose conversions it gets. */
typedef struct {
    const Declaration *type; /* or NULL */
    bool has_rival;          /* so the conversions are not known */
} Tag;

static Tag tag_named(Checker *c, const Node *name) {
    Tag tag = {0};
    size_t passed = 0;
    for (const Declaration *each = symbol_of(c, name->name)->type; each; each = each->earlier) {
        spend(c, ++passed % 4 == 0);
        if (each->node->kind != NODE_STRUCT || (c->is_deep && !each->has_run))
            continue;
        if (each->script == c->script && name->kind == NODE_NAME)
            return (Tag){.type = each};
        tag = (Tag){.type = each, .has_rival = tag.type != NULL};
    }
    return tag;
}

static const AbstractValue *spread_contents(Checker *c, const Node *spread) {
    const AbstractValue *from = walk(c, spread);
    if (from->kind != ABSTRACT_RECORD && !is_untyped(from))
        runtime_error(c, spread, "what follows `...` must be a record, but is %s",
                      abstract_text(c, from));
    if (from->kind != ABSTRACT_RECORD || declared_fields(c, from))
        return abstract_any(ABSTRACT_RECORD);
    return untagged(c, contents_of(c, from));
}

/* A struct of another file may turn these into something else. */
static bool may_be_converted(const AbstractValue *value) {
    return rank_of(value) == 1 || (value->kind == ABSTRACT_RECORD && value->parts.length == 0);
}

static const AbstractValue *walk_field_value(Checker *c, const Node *literal, Tag tag,
                                             const Node *field) {
    const AbstractValue *value = as_stored(c, walk(c, field->pair.value));
    if (!c->is_deep)
        return literal->record.type && may_be_converted(value) ? UNKNOWN : value;
    return tag.has_rival ? join(c, value, UNKNOWN) : converted_for(c, tag.type, field, value);
}

static const AbstractValue *tagged_record(Checker *c, const AbstractValue *contents, Tag tag) {
    AbstractValue *tagged = abstract_copy(c, contents);
    tagged->parts.type = tag.type;
    const AbstractValue *record = container_of(c, tagged);
    if (tag.has_rival)
        share(c, record);
    return record;
}

const AbstractValue *walk_record(Checker *c, const Node *node) {
    const Node *name = node->record.type;
    Tag tag = name ? tag_named(c, name) : (Tag){0};
    bool is_own_struct = tag.type && tag.type->script == c->entry && name->kind == NODE_NAME;
    if (!c->is_deep && is_own_struct)
        return walk_struct_literal(c, node, tag.type);

    const AbstractValue *start = node->record.spread ? spread_contents(c, node->record.spread)
                                                     : abstract_items(c, ABSTRACT_RECORD, NULL, 0);
    Draft draft = draft_of(c, start, node_count(node->record.fields));
    for (const Node *field = node->record.fields; field; field = field->next)
        draft_set(c, &draft, symbol_of(c, field->name), walk_field_value(c, node, tag, field));
    const AbstractValue *contents = draft.contents;
    return c->is_deep && tag.type ? tagged_record(c, contents, tag) : container_of(c, contents);
}
