#include "check/domain/env.h"

#include "base/text/suggest.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "vm/machine.h"

/* The depth is bounded because each use of a name may search all the environments around it. */
Env *env_new(Checker *c, Env *parent, EnvKind kind) {
    enum { MAX_SCOPES_DEEP = 2000 };
    Env *env = NEW(c, Env);
    env->depth = parent ? parent->depth + 1 : 0;
    if (env->depth > MAX_SCOPES_DEEP)
        give_up();
    env->parent = parent;
    env->kind = kind;
    env->born = c->steps;
    return env;
}

EnvSlot *find_slot(const Env *env, const Symbol *symbol) {
    for (; env; env = env->parent) {
        EnvSlot *slot = own_slot(env, symbol);
        if (slot || (env->kind == ENV_FILE && symbol->is_builtin))
            return slot;
    }
    return NULL;
}

/* A variable is as old as its scope, so that a path on which it is not yet bound is joined too. */
EnvSlot *slot_new(Checker *c, Env *env, Symbol *symbol, const AbstractValue *value) {
    EnvSlot *slot = NEW(c, EnvSlot);
    *slot = (EnvSlot){
        .cell = {.value = value, .born = env->born}, .symbol = symbol, .next = env->latest};
    env->latest = slot;
    if (++env->count > FEW_VARIABLES)
        for (EnvSlot *each = slot; each && env->slots.count < env->count; each = each->next)
            lookup_set(&env->slots, &c->arena, each->symbol, each);
    return slot;
}

void slot_store(Checker *c, EnvSlot *slot, const AbstractValue *value) {
    slot->is_forward = slot->is_alias = false;
    cell_write(c, &slot->cell, value);
}

const char *likely_name(Checker *c, Chars written) {
    enum { MAX_OFFERS = 2000 };
    if (has_many_diagnostics(c))
        return "";
    Suggestion suggestion = suggestion_for(written);
    size_t offers = 0;
    for (const Env *env = c->env; env; env = env->parent)
        for (const EnvSlot *slot = env->latest; slot && offers++ < MAX_OFFERS; slot = slot->next)
            if (!chars_equal(slot->symbol->text, written))
                suggestion_offer(&suggestion, slot->symbol->text);
    const Table *builtins = c->machine->builtins;
    for (const Entry *entry = NULL; (entry = table_next(builtins, entry));)
        suggestion_offer(&suggestion, str_chars(entry->key));
    return suggestion_text(&suggestion);
}

const char *unbound_name_text(Checker *c, const Symbol *symbol) {
    DType dtype;
    if (dtype_from_name(symbol->text.bytes, symbol->text.length, &dtype))
        return scratch_text("%s is a dtype, not a value: it can end the arguments of zeros and its "
                            "like, or stand in .to(...)",
                            symbol->text.bytes);
    return scratch_text("nothing is named %s%s", symbol->text.bytes, likely_name(c, symbol->text));
}

/* Each turn and each call has variables of its own, but gives them the same names. */
static bool read_alike(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    if (rank_of(a) < 1 || rank_of(a) != rank_of(b) || is_fully_known(a))
        return false;
    AbstractValue renamed = *b;
    renamed.tensor.shape = a->tensor.shape;
    return values_agree(a, &renamed) && strcmp(axes_text(c, a), axes_text(c, b)) == 0;
}

/* A join would make two containers escape, and so change the diagnostics. The first container that
 * is seen at a node therefore stands for the later ones. */
void observe_value(Checker *c, const Node *node, const AbstractValue *value) {
    if (c->script != c->entry || c->flow.is_dead || is_never(value))
        return;
    const AbstractValue *earlier = lookup_get(c->observed, node);
    if (earlier && earlier->kind == value->kind &&
        (is_compound(value) || read_alike(c, earlier, value)))
        return;
    lookup_set(c->observed, &c->arena, node, earlier ? join_fresh(c, earlier, value) : value);
}
