/* The forms in which a call is written: f(x), zeros(2, f32), x.f(y) and x.to(f32). */
#include "check/domain/analysis.h"
#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/walk/call.h"
#include "check/walk/record.h"
#include "check/walk/walk.h"

static bool names_dtype(const Node *node, DType *dtype) {
    return node && node->kind == NODE_NAME &&
           dtype_from_name(node->name->text.bytes, node->name->text.length, dtype);
}

/* The last argument by position, if it is a dtype's name that this callee may take as one. */
static const Node *trailing_dtype(Checker *c, const Node *node, const AbstractValue *function,
                                  DType *dtype) {
    const Node *last = NULL;
    for (const Node *item = node->postfix.items; item && item->kind != NODE_PAIR; item = item->next)
        last = item;
    bool takes_dtype = function->kind == ABSTRACT_FUNCTION &&
                       function->callee->form == CALLEE_BUILTIN &&
                       function->callee->builtin->takes_dtype;
    if (!(takes_dtype || may_be_anything(function)) || !names_dtype(last, dtype))
        return NULL;
    const AbstractValue *bound = c->analysis->lookup(c, symbol_of(c, last->name));
    return !bound || bound == symbol_of(c, last->name)->builtin ? last : NULL;
}

/* The receiver, if there is one, is the first argument. */
static const AbstractValue *call_with_arguments(Checker *c, const Node *node,
                                                const AbstractValue *function,
                                                const AbstractValue *receiver) {
    size_t room = node_count(node->postfix.items) + (receiver != NULL), count = 0;
    const AbstractValue **values = NEW_ARRAY(c, const AbstractValue *, room);
    const Node **written = NEW_ARRAY(c, const Node *, room);
    const Symbol **names = NULL;
    CallRequest request = {.at = node, .values = values, .written = written};
    DType dtype;

    const Node *dtype_word = trailing_dtype(c, node, function, &dtype);
    request.dtype = dtype_word ? &dtype : NULL;
    if (receiver) {
        values[count] = receiver;
        written[count++] = node->postfix.subject->operand;
    }
    for (const Node *item = node->postfix.items; item; item = item->next) {
        if (item == dtype_word)
            continue;
        if (item->kind == NODE_PAIR) {
            request.names = names = names ? names : NEW_ARRAY(c, const Symbol *, room);
            names[request.named_count++] = symbol_of(c, item->name);
        }
        written[count] = item->kind == NODE_PAIR ? item->pair.value : item;
        values[count] = walk(c, written[count]);
        count++;
    }
    request.count = count - request.named_count;
    return call_abstract(c, function, &request);
}

/* After a dot */

static const AbstractValue *cast_abstract(Checker *c, const AbstractValue *owner, DType dtype) {
    owner = as_numbers(owner);
    if (owner->kind != ABSTRACT_TENSOR)
        return is_never(owner) ? NEVER : abstract_any(ABSTRACT_TENSOR);
    AbstractValue *cast = with_dtype(abstract_copy(c, abstract_vague(c, owner)), dtype);
    cast->tensor.is_bare = cast->tensor.is_integer = false;
    return cast;
}

/* `owner.to(...)`. NULL where that may be an ordinary call. */
static const AbstractValue *walk_cast(Checker *c, const Node *node, const AbstractValue *owner) {
    const Node *argument = node->postfix.items;
    DType dtype;
    if (cannot_be_tensor(owner))
        return NULL;
    if (names_dtype(argument, &dtype) && !argument->next)
        return cast_abstract(c, owner, dtype);
    if (owner->kind != ABSTRACT_TENSOR)
        return NULL;
    bool is_word = argument && argument->kind == NODE_NAME;
    const char *word = is_word ? symbol_of(c, argument->name)->text.bytes : NULL;
    return runtime_error(c, argument ? argument : node,
                         "`to` takes one dtype, written as a bare word: %s%s", dtype_names(),
                         word && !argument->next ? scratch_text("; %s is not one", word) : "");
}

/* What `owner.name(...)` calls, where the owner has no such field. */
static const AbstractValue *function_in_scope(Checker *c, const Node *node,
                                              const AbstractValue *owner) {
    const Node *member = node->postfix.subject;
    const Symbol *name = symbol_of(c, member->name);
    const AbstractValue *function = c->analysis->lookup(c, name);
    bool may_exist = function && (may_be_anything(function) || function->kind == ABSTRACT_FUNCTION);
    if (owner->kind == ABSTRACT_RECORD && !may_exist)
        return refuse_field(c, member, owner, name);
    /* A record may have more fields than its declared type lists. */
    if (owner->kind == ABSTRACT_RECORD && owner->parts.type)
        return UNKNOWN;
    if (!may_exist)
        return runtime_error(c, node, "there is no function named %s to call on %s",
                             name->text.bytes, abstract_text(c, owner));
    return function;
}

/* NULL if the owner cannot have one of that name. */
static const AbstractValue *field_to_call(Checker *c, const Node *member,
                                          const AbstractValue *owner) {
    if (owner->kind != ABSTRACT_RECORD)
        return !may_be_anything(owner) ? NULL : is_never(owner) ? NEVER : UNKNOWN;
    /* What stands for any column of a table does not say that there is one of this name. */
    const AbstractValue *field = find_field_of(c, owner, symbol_of(c, member->name));
    return field && field == contents_of(c, owner)->parts.rest ? UNKNOWN : field;
}

static const AbstractValue *walk_dotted_call(Checker *c, const Node *node) {
    const Node *member = node->postfix.subject;
    const AbstractValue *owner = walk_owner(c, member);
    if (!owner)
        return call_with_arguments(c, node, c->analysis->variant(c, symbol_of(c, member->name)),
                                   NULL);
    const AbstractValue *cast = name_is(member->name, "to") ? walk_cast(c, node, owner) : NULL;
    if (cast)
        return cast;
    const AbstractValue *field = field_to_call(c, member, owner);
    if (!field)
        return call_with_arguments(c, node, function_in_scope(c, node, owner), owner);
    record_for_editor(c, member, field);

    /* An unknown field may be absent, and the call then goes to the function in scope. */
    const AbstractValue *in_scope =
        field->kind == ABSTRACT_UNKNOWN ? c->analysis->lookup(c, symbol_of(c, member->name)) : NULL;
    if (in_scope) {
        escape(c, in_scope);
        escape(c, owner);
    }
    return call_with_arguments(c, node, field, NULL);
}

const AbstractValue *walk_call(Checker *c, const Node *node) {
    if (node->postfix.subject->kind == NODE_FIELD)
        return walk_dotted_call(c, node);
    return call_with_arguments(c, node, walk(c, node->postfix.subject), NULL);
}
