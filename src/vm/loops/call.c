/* call.c: finding what a call names, and inlining a twill function. */
#include "vm/loops/translator.h"

enum { MOST_ARGUMENTS = 12, MOST_INLINED = 8 };

static Term translate_member(Translator *t, const Node *member, Term *receiver) {
    Term owner = translate(t, member->operand);
    if (is_of_kind(owner, KIND_RECORD))
        return field_of(t, member, owner);
    if (!t->routine->is_reachable || is_of_kind(owner, KIND_BUILTIN) || name_is(member->name, "to"))
        return hand_over(t, member, "a case, or a change of dtype");
    *receiver = owner;
    return read_name(t, member);
}

Term translate_callee(Translator *t, const Node *call, Term *receiver) {
    const Node *subject = call->postfix.subject;
    *receiver = NEVER;
    Term callee = subject->kind == NODE_FIELD ? translate_member(t, subject, receiver)
                                              : translate(t, subject);
    bool is_closure = is_of_kind(callee, KIND_CLOSURE);
    if (!callee.input || !(is_closure || is_of_kind(callee, KIND_BUILTIN)))
        return hand_over(t, call, "a call of something that may change");
    /* Later passes check it too, since they keep the inputs that come from the closure. */
    size_t input = (size_t)callee.input - 1;
    t->all->inputs[input].identity = t->program->inputs[input].identity =
        is_closure ? (const void *)callee.sample.closure->function : callee.sample.native->builtin;
    return callee;
}

/* Inlining */

static const char *reason_not_to_inline(Translator *t, const Function *function, size_t count) {
    const Node *node = function->node;
    size_t depth = 0;
    for (const InlinedCall *outer = t->activation->caller; outer; outer = outer->caller)
        if (outer->function == function || ++depth == MOST_INLINED)
            return "calls that are recursive, or nested too deeply";
    bool is_any_tested = is_tested(t, node->function.result);
    size_t i = 0;
    for (const Node *param = node->function.params; param; param = param->next, i++) {
        is_any_tested |= is_tested(t, param->pair.type);
        if (i >= count && !param->pair.value)
            return "too few arguments";
    }
    if (i < count)
        return "too many arguments";
    return node->has_import || is_any_tested ? "a function that imports, or tests shapes" : NULL;
}

static void bind_parameters(Translator *t, const Function *function, const Term *args,
                            size_t count) {
    uint32_t slot = 0;
    for (const Node *param = function->node->function.params; param; param = param->next, slot++) {
        Term value = slot < count ? args[slot] : translate(t, param->pair.value);
        Conversion conversion = function->signature->params[slot].conversion;
        declare_slot(t, param, slot, translate_conversion(t, param, conversion, value));
    }
}

void add_result(Translator *t, const Node *node, Term value) {
    const InlinedCall *activation = t->activation;
    term_merge_add(t, node, activation->result,
                   translate_conversion(t, node, activation->function->result, value));
}

/* With no `return`, the result keeps all that is known of it. */
static Term translate_body(Translator *t, const Function *function, TermMerge *result) {
    const Node *body = function->node->function.body;
    Term value = translate_for(t, body, result->result.usage);
    if (t->routine->labels[result->end].uses == 0)
        return translate_conversion(t, body, function->result, value);
    add_result(t, body, value);
    return term_merge_end(t, result);
}

static Term inline_closure(Translator *t, const Node *call, Term callee, const Term *args,
                           size_t count, bool is_wanted) {
    const Closure *closure = callee.sample.closure;
    const Function *function = closure->function;
    if (function->arity == NO_ARITY)
        return hand_over_for_now(t, call, "a function that has not yet been called");
    const InlinedCall *caller = t->activation;
    TermMerge result = term_merge_begin(t, call, is_wanted || function->result != CONVERT_NOTHING);
    InlinedCall activation = {.caller = caller,
                              .call = usage_of(t, site_in(call, 1)),
                              .function = function,
                              .module = closure->view->module,
                              .closure = callee.input - 1,
                              .result = &result,
                              .first_level = t->level_count};
    size_t outer = t->variable_count;
    t->activation = &activation;
    const char *reason = reason_not_to_inline(t, function, count);
    if (reason)
        hand_over(t, function->node, reason);
    else
        bind_parameters(t, function, args, count);
    Term value = translate_body(t, function, &result);
    t->activation = caller;
    t->variable_count = outer;
    return value;
}

Term translate_call(Translator *t, const Node *node, bool is_wanted) {
    Term args[MOST_ARGUMENTS];
    Term callee = translate_callee(t, node, &args[0]);
    size_t count = args[0].type.tag != TERM_NEVER;
    const Node *first = node->postfix.items;
    if (is_of_kind(callee, KIND_BUILTIN) && count == 0 && first && !first->next &&
        first->kind == NODE_PAIR && name_is(first->name, "rng"))
        return translate_draw_from(t, node, callee.sample.native, translate(t, first->pair.value));
    for (const Node *item = node->postfix.items; item; item = item->next) {
        if (count == MOST_ARGUMENTS)
            return hand_over(t, node, "too many arguments");
        args[count++] = translate(t, item);
    }
    if (!t->routine->is_reachable)
        return NEVER;
    if (is_of_kind(callee, KIND_CLOSURE))
        return inline_closure(t, node, callee, args, count, is_wanted);
    return translate_builtin(t, node, callee.sample.native, args, count);
}
