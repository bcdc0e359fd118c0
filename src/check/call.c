#include "check/call.h"

#include "check/contract.h"
#include "check/finding.h"
#include "check/names.h"
#include "check/rules.h"
#include "check/share.h"
#include "check/walk.h"

const Fact *fact_function(Checker *c, Callee callee) {
    Fact *fact = NEW(c, Fact);
    fact->kind = FACT_FUNCTION;
    fact->callee = NEW(c, Callee);
    *fact->callee = callee;
    fact->callee->born = c->steps;
    return fact;
}

bool is_same_callee(const Callee *a, const Callee *b) {
    return a == b || (a->form == CALLEE_CLOSURE && b->form == CALLEE_CLOSURE &&
                      a->node == b->node && a->env == b->env);
}

/* Arguments */

typedef struct {
    const Signature *signature;
    const Request *request;
    Value *slots;
} Arranging;

static void arrange_tokens(void *data) {
    const Arranging *job = data;
    const Request *request = job->request;
    Value *values = scratch(request->count, sizeof(Value));
    Entry *named = scratch(request->named_count, sizeof(Entry));
    for (size_t i = 0; i < request->count; i++)
        values[i] = opaque_value(request->values[i]);
    for (size_t i = 0; i < request->named_count; i++)
        named[i] = (Entry){str_new(request->names[i]->text),
                           opaque_value(request->values[request->count + i])};
    Arguments given = {values, request->count, named, request->named_count};
    arrange_arguments(job->signature, &given, job->slots);
}

const Fact **arrange(Checker *c, const Signature *signature, const Request *request, Chars name) {
    size_t count = max_size(request->count, signature->count);
    const Fact **facts = NEW_ARRAY(c, const Fact *, count + 1);
    if (!request->named_count && request->count == signature->count &&
        request->count == signature->positional)
        return count ? memcpy(facts, request->values, count * sizeof(Fact *)) : facts;

    Arranging job = {signature, request, scratch(count, sizeof(Value))};
    const char *problem = attempt(arrange_tokens, &job);
    if (problem) {
        fault(c, request->at, "%.*s: %s", (int)name.length, name.bytes, problem);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        facts[i] = is_absent(job.slots[i]) ? NULL : fact_of_value(c, job.slots[i]);
    return facts;
}

const Node *written_as(const Request *request, const Fact *argument) {
    for (size_t i = 0; request->written && i < request->count + request->named_count; i++)
        if (request->values[i] == argument)
            return request->written[i];
    return NULL;
}

/* Callees */

const Fact *call_unseen(Checker *c, const Fact *function, const Request *request) {
    share(c, function);
    for (size_t i = 0; i < request->count + request->named_count; i++)
        share(c, request->values[i]);
    call_blindly(c);
    return UNKNOWN;
}

static const Fact *call_constructor(Checker *c, const Callee *callee, const Request *request) {
    const Declaration *type = callee->type;
    const Node *annotation = callee->member->pair.type;
    Symbol *variant = symbol_in(c, type->script, callee->member->name);
    if (request->count + request->named_count != 1)
        return fault(c, request->at, "%s: expected 1 argument, but got %zu", variant->text.bytes,
                     request->count + request->named_count);
    const Fact *payload = request->values[0];
    if (c->is_deep) {
        Conversion conversion = conversion_for(annotation, ON_PARAMETER);
        Fact *made =
            fact_uniform(c, FACT_CASE, 0, convert_fact(c, request->at, conversion, payload));
        made->parts.variant = variant;
        return made;
    }
    const Fact **arguments = unknown_type_arguments(c, type);
    infer_type_arguments(c, type, arguments, annotation, as_stored(c, payload));
    if (!arguments) {
        Contract contract = contract_here(c, ON_PARAMETER, request->at, callee->member->name);
        contract.written = written_as(request, payload);
        require_fit(c, &contract, declared_type(c, annotation, (TypeScope){0}), payload);
    }
    return fact_nominal(c, type, arguments);
}

static const Fact *call_signature(Checker *c, const Callee *callee, const Request *request) {
    size_t count = request->count + request->named_count;
    if (count != callee->param_count)
        breach(c, request->at, request->at,
               "this function's type has %zu parameter%s, but it is given %zu", callee->param_count,
               callee->param_count == 1 ? "" : "s", count);
    for (size_t i = 0; count == callee->param_count && i < request->count; i++) {
        Contract contract = contract_here(c, ON_PARAMETER, request->at, NULL);
        contract.written = request->written ? request->written[i] : NULL;
        require_fit(c, &contract, callee->params[i], request->values[i]);
    }
    return callee->result;
}

/* twill 1.7 lets a tensor be called, on paper. */
static bool may_be_called(const Checker *c, const Fact *function) {
    return is_unjudged(function) ||
           (!c->is_deep && function->kind == FACT_TENSOR && !function->tensor.is_integer);
}

const Fact *call_fact(Checker *c, const Fact *function, const Request *request) {
    if (c->flow.is_dead || is_never(function))
        return NEVER;
    if (may_be_called(c, function))
        return call_unseen(c, function, request);
    if (function->kind != FACT_FUNCTION)
        return fault(c, request->at, "only a function can be called, and this is %s",
                     fact_text(c, function));
    const Callee *callee = function->callee;
    switch (callee->form) {
    case CALLEE_CLOSURE:
        return call_closure(c, function, request);
    case CALLEE_BUILTIN:
        return call_builtin(c, callee, request);
    case CALLEE_TRANSFORMED:
        return call_transformed(c, callee, request);
    case CALLEE_CONSTRUCTOR:
        return call_constructor(c, callee, request);
    default:
        return call_signature(c, callee, request);
    }
}

/* The forms of a call */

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
    const Fact **values = scratch(room, sizeof(Fact *));
    const Node **written = scratch(room, sizeof(Node *));
    const Symbol **names = scratch(room, sizeof(Symbol *));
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

static const Fact *cast_fact(Checker *c, const Fact *owner, DType dtype) {
    if (owner->kind != FACT_TENSOR)
        return c->is_deep && !is_never(owner) ? fact_any(FACT_TENSOR) : owner;
    Fact *cast = fact_copy(c, fact_vague(c, owner));
    cast->tensor.dtype = dtype;
    cast->tensor.has_dtype = true;
    cast->tensor.is_bare = cast->tensor.is_integer = false;
    return cast;
}

/* `owner.name(...)`, where the owner has no such field. */
static const Fact *call_function_in_scope(Checker *c, const Node *node, const Fact *owner) {
    const Node *member = node->postfix.subject;
    const Symbol *name = symbol_of(c, member->name);
    const Fact *function = peek_variable(c, member->name);
    bool may_exist = function ? is_unjudged(function) || function->kind == FACT_FUNCTION
                              : may_be_imported(c, name);
    if (!may_exist && owner->kind == FACT_RECORD)
        function = refuse_field(c, member, owner, name);
    else if (!c->is_deep)
        function = UNKNOWN;
    else if (!may_exist)
        function = fault(c, node, "there is no function named %s to call on %s", name->text.bytes,
                         fact_text(c, owner));
    return call_with_arguments(c, node, function, owner);
}

static const Fact *walk_dotted_call(Checker *c, const Node *node) {
    const Node *member = node->postfix.subject, *argument = node->postfix.items;
    const Fact *owner = walk_owner(c, member);
    if (!owner)
        return call_with_arguments(c, node, qualified_case_of(c, member), NULL);
    DType dtype;
    bool is_cast =
        name_is(member->name, "to") && (owner->kind == FACT_TENSOR || is_unjudged(owner));
    if (is_cast && names_dtype(argument, &dtype) && !argument->next)
        return cast_fact(c, owner, dtype);
    if (is_cast && owner->kind == FACT_TENSOR &&
        (c->is_deep || (argument && argument->kind == NODE_NAME)))
        return fault(
            c, argument ? argument : node,
            "`to` takes one dtype, written as a bare word: bool, i8, i32, f16, bf16, f32 or f64%s",
            argument && argument->kind == NODE_NAME
                ? scratch_text("; %s is not one", symbol_of(c, argument->name)->text.bytes)
                : "");

    const Fact *field = owner->kind == FACT_RECORD
                            ? find_field_of(c, owner, symbol_of(c, member->name))
                        : is_unjudged(owner) ? owner
                                             : NULL;
    if (!field)
        return call_function_in_scope(c, node, owner);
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
