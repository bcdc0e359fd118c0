/* The forms in which a call is written: f(x), zeros(2, f32), x.f(y) and x.to(f32). */
#include "check/domain/diagnostic.h"
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/walk/call.h"
#include "check/walk/record.h"
#include "check/walk/walk.h"

static bool names_dtype(const Node *node, DType *dtype) {
    return node && node->kind == NODE_NAME &&
           dtype_from_name(node->name->text.bytes, node->name->text.length, dtype);
}

/* The last argument by position, if it is a dtype's name that this callee may take as one. */
static const Node *trailing_dtype(Checker *c, const Node *node, const Fact *function,
                                  DType *dtype) {
    const Node *last = NULL;
    for (const Node *item = node->postfix.items; item && item->kind != NODE_PAIR; item = item->next)
        last = item;
    bool takes_dtype = function->kind == FACT_FUNCTION &&
                       function->callee->form == CALLEE_BUILTIN &&
                       function->callee->builtin->takes_dtype;
    if (!(takes_dtype || is_unjudged(function)) || !names_dtype(last, dtype))
        return NULL;
    const Fact *bound = peek_variable(c, last->name);
    return !bound || bound == symbol_of(c, last->name)->predefined ? last : NULL;
}

/* The receiver, if there is one, is the first argument. */
static const Fact *call_with_arguments(Checker *c, const Node *node, const Fact *function,
                                       const Fact *receiver) {
    size_t room = node_count(node->postfix.items) + 1, count = 0;
    const Fact **values = NEW_ARRAY(c, const Fact *, room);
    const Node **written = NEW_ARRAY(c, const Node *, room);
    const Symbol **names = NEW_ARRAY(c, const Symbol *, room);
    Request request = {.at = node, .values = values, .written = written, .names = names};
    DType dtype;
    bool is_dotted = node->postfix.subject->kind == NODE_FIELD;
    const Node *dtype_word = is_dotted ? NULL : trailing_dtype(c, node, function, &dtype);
    request.dtype = dtype_word ? &dtype : NULL;
    if (receiver) {
        values[count] = receiver;
        written[count++] = node->postfix.subject->operand;
    }
    for (const Node *item = node->postfix.items; item; item = item->next) {
        if (item == dtype_word)
            continue;
        if (item->kind == NODE_PAIR)
            names[request.named_count++] = symbol_of(c, item->name);
        written[count] = item->kind == NODE_PAIR ? item->pair.value : item;
        values[count] = walk(c, written[count]);
        count++;
    }
    request.count = count - request.named_count;
    return call_fact(c, function, &request);
}

/* After a dot */

static const Fact *cast_fact(Checker *c, const Fact *owner, DType dtype) {
    if (owner->kind != FACT_TENSOR)
        return c->is_deep && !is_never(owner) ? fact_any(FACT_TENSOR) : owner;
    Fact *cast = with_dtype(fact_copy(c, fact_vague(c, owner)), dtype);
    cast->tensor.is_bare = cast->tensor.is_integer = false;
    return cast;
}

/* `owner.to(...)`. NULL where that may be an ordinary call. */
static const Fact *walk_cast(Checker *c, const Node *node, const Fact *owner) {
    const Node *argument = node->postfix.items;
    DType dtype;
    if (owner->kind != FACT_TENSOR && !is_unjudged(owner))
        return NULL;
    if (names_dtype(argument, &dtype) && !argument->next)
        return cast_fact(c, owner, dtype);
    bool is_word = argument && argument->kind == NODE_NAME;
    if (is_unjudged(owner) || (!c->is_deep && !is_word))
        return NULL;
    const char *word = is_word ? symbol_of(c, argument->name)->text.bytes : NULL;
    return fault(
        c, argument ? argument : node,
        "`to` takes one dtype, written as a bare word: bool, i8, i32, f16, bf16, f32 or f64%s",
        word && !argument->next ? scratch_text("; %s is not one", word) : "");
}

/* What `owner.name(...)` calls, where the owner has no such field. */
static const Fact *function_in_scope(Checker *c, const Node *node, const Fact *owner) {
    const Node *member = node->postfix.subject;
    const Symbol *name = symbol_of(c, member->name);
    const Fact *function = peek_variable(c, member->name);
    bool may_exist = function ? is_unjudged(function) || function->kind == FACT_FUNCTION
                              : may_be_imported(c, name);
    if (!may_exist && owner->kind == FACT_RECORD)
        return refuse_field(c, member, owner, name);
    if (!c->is_deep)
        return UNKNOWN;
    if (!may_exist)
        return fault(c, node, "there is no function named %s to call on %s", name->text.bytes,
                     fact_text(c, owner));
    return function;
}

/* NULL if the owner cannot have one of that name. */
static const Fact *field_to_call(Checker *c, const Node *member, const Fact *owner) {
    if (owner->kind == FACT_RECORD)
        return find_field_of(c, owner, symbol_of(c, member->name));
    return is_unjudged(owner) ? owner : NULL;
}

static const Fact *walk_dotted_call(Checker *c, const Node *node) {
    const Node *member = node->postfix.subject;
    const Fact *owner = walk_owner(c, member);
    if (!owner)
        return call_with_arguments(c, node, qualified_case_of(c, member), NULL);
    const Fact *cast = name_is(member->name, "to") ? walk_cast(c, node, owner) : NULL;
    if (cast)
        return cast;
    const Fact *field = field_to_call(c, member, owner);
    if (!field)
        return call_with_arguments(c, node, function_in_scope(c, node, owner), owner);
    remember(c, member, field);

    /* An unknown field may also be no field at all. */
    const Fact *in_scope = field->kind == FACT_UNKNOWN ? peek_variable(c, member->name) : NULL;
    if (in_scope) {
        share(c, in_scope);
        share(c, owner);
    }
    return call_with_arguments(c, node, field, NULL);
}

const Fact *walk_call(Checker *c, const Node *node) {
    if (node->postfix.subject->kind == NODE_FIELD)
        return walk_dotted_call(c, node);
    return call_with_arguments(c, node, walk(c, node->postfix.subject), NULL);
}
