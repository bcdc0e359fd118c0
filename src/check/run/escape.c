#include "check/run/escape.h"

#include "check/domain/keyed.h"
#include "check/domain/outside.h"
#include "check/rules/rules.h"
#include "check/run/interpretation.h"

static Escapes *escapes(const Checker *c) {
    return &interpretation(c)->escapes;
}

/* A loop that has read something born by then must be walked again. */
static void note_loss(Checker *c, Time born) {
    c->flow.oldest_loss = min_size(c->flow.oldest_loss, born);
}

/* Weak updates */

static Time *time_written(const Checker *c, Dim last_size) {
    Dim place = is_open(last_size) ? 0 : last_size;
    return &escapes(c)->tensor_written[place > MAX_KNOWN_ELEMENTS ? MAX_KNOWN_ELEMENTS + 1 : place];
}

/* Tensors have no cells, so a write to one may be a write to any whose last size is the same. The
 * size may be open. */
static void note_tensor_write(Checker *c, Dim last_size) {
    Time *written = time_written(c, last_size);
    note_effect(&c->flow, 0);
    c->flow.oldest_overwrite = min_size(c->flow.oldest_overwrite, *written);
    *written = escapes(c)->any_tensor_written = ++c->steps;
}

static bool may_be_overwritten(const Checker *c, const AbstractTensor *tensor) {
    Dim last_size = tensor->shape.dim[tensor->shape.rank - 1];
    if (is_open(last_size))
        return escapes(c)->any_tensor_written > tensor->born;
    return max_size(*time_written(c, OPEN), *time_written(c, last_size)) > tensor->born;
}

static void update_weakly(Checker *c, const AbstractValue *target) {
    int rank = rank_of(target);
    if (c->flow.is_dead)
        return;
    if (target->kind == ABSTRACT_RECORD && c->script->module->source.is_std &&
        !interpretation(c)->lost_in_std)
        interpretation(c)->lost_in_std = c->steps;
    if (target->kind == ABSTRACT_TENSOR) {
        note_tensor_write(c, rank > 0 ? target->tensor.shape.dim[rank - 1] : OPEN);
    } else if (!escapes(c)->is_weakly_updated[target->kind]) {
        escapes(c)->is_weakly_updated[target->kind] = true;
        note_loss(c, 0);
    }
}

/* Containers */

static const AbstractValue *new_handle(Checker *c, const AbstractValue *contents) {
    AbstractCell *cell = NEW(c, AbstractCell);
    *cell = (AbstractCell){.value = contents,
                           .born = c->steps,
                           .is_contents = true,
                           .is_of_std = c->activation && is_at_top_of_std(c)};
    AbstractValue *handle = NEW(c, AbstractValue);
    handle->kind = contents->kind;
    handle->parts.cell = cell;
    return handle;
}

static const AbstractValue *read_handle(Checker *c, const AbstractValue *container) {
    const AbstractCell *cell = container->parts.cell;
    if (!cell)
        return container;
    if (!cell->is_lost && (!cell->has_escaped || !escapes(c)->is_weakly_updated[container->kind]))
        return cell->value;
    return container->kind == ABSTRACT_RECORD ? without_assigned_fields(c, cell->value)
                                              : abstract_any(container->kind);
}

/* What they held can now be reached only through unknown values. Nothing more can be lost of
 * them, so their ring is dissolved. */
static void lose_aliases(Checker *c, AbstractCell *first) {
    AbstractCell *cell = first;
    do {
        spend(c, 1);
        note_effect(&c->flow, cell->born);
        if (!cell->is_lost) {
            cell->is_lost = true;
            note_loss(c, cell->born);
            escape(c, cell->value);
        }
        cell = cell->next_alias;
    } while (cell != first);
    while (cell->next_alias != cell) {
        AbstractCell *next = cell->next_alias;
        cell->next_alias = next->next_alias;
        next->next_alias = next;
    }
}

static void write_escaped_cell(Checker *c, AbstractCell *cell, const AbstractValue *value) {
    escape(c, value);
    note_effect(&c->flow, cell->born);
    if (!cell->has_escaped)
        lose_aliases(c, cell);
    else if (cell->is_contents)
        update_weakly(c, value);
}

static const AbstractValue *write_handle(Checker *c, const AbstractValue *container,
                                         const AbstractValue *contents) {
    AbstractCell *cell = container->parts.cell;
    if (cell->has_escaped || cell->next_alias)
        write_escaped_cell(c, cell, contents);
    else
        cell_write(c, cell, contents);
    return container;
}

static bool are_aliases(Checker *c, const AbstractCell *a, const AbstractCell *b) {
    size_t passed = 0;
    for (const AbstractCell *each = a->next_alias; each != a; each = each->next_alias) {
        spend(c, ++passed % 16 == 0);
        if (each == b)
            return true;
    }
    return a == b;
}

/* Swapping the successors of two cells splices their rings. */
static void alias_handles(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    AbstractCell *x = a->parts.cell, *y = b->parts.cell;
    if (x->has_escaped || y->has_escaped) {
        escape(c, a);
        escape(c, b);
        return;
    }
    note_effect(&c->flow, min_size(x->born, y->born));
    x->next_alias = x->next_alias ? x->next_alias : x;
    y->next_alias = y->next_alias ? y->next_alias : y;
    if (are_aliases(c, y, x))
        return;
    AbstractCell *after_x = x->next_alias;
    x->next_alias = y->next_alias;
    y->next_alias = after_x;
    if (x->is_lost || y->is_lost) /* now, or a loop would lose a new cell in each of its trials */
        lose_aliases(c, x);
}

/* Escaping */

static void escape_cell(Checker *c, AbstractCell *cell) {
    note_effect(&c->flow, cell->born);
    for (; cell && !cell->has_escaped; cell = cell->next_alias) {
        cell->has_escaped = true;
        note_effect(&c->flow, cell->born);
        if (cell->is_contents && escapes(c)->is_weakly_updated[cell->value->kind])
            note_loss(c, cell->born);
        escape(c, cell->value);
    }
}

static void escape_function(Checker *c, Callee *callee) {
    if (callee->has_escaped)
        return;
    callee->has_escaped = true;
    callee->next_escaped = escapes(c)->unscanned;
    escapes(c)->unscanned = callee;
    if (escapes(c)->has_called_unknown_code)
        note_loss(c, callee->born);
}

/* Marks the value, and all that can be reached from it. */
static void escape_compound(Checker *c, const AbstractValue *value) {
    spend(c, 1);
    if (value->kind == ABSTRACT_FUNCTION) {
        escape_function(c, value->callee);
    } else if (value->parts.cell) {
        escape_cell(c, value->parts.cell);
    } else {
        for (Dim i = 0; value->parts.items && i < value->parts.length; i++)
            escape(c, value->parts.items[i]);
        const AbstractValue *others[] = {value->parts.rest, value->parts.first_item,
                                         value->parts.last_item};
        for (size_t i = 0; i < COUNT_OF(others); i++)
            if (others[i])
                escape(c, others[i]);
    }
}

const HeapModel CELL_HEAP = {
    .container = new_handle,
    .contents = read_handle,
    .set_contents = write_handle,
    .write_any = update_weakly,
    .may_be_overwritten = may_be_overwritten,
    .escape = escape_compound,
    .alias = alias_handles,
    .write_escaped = write_escaped_cell,
};

void expose_variable(Checker *c, EnvSlot *slot) {
    slot->is_volatile = lookup_get(&escapes(c)->names_assigned, slot->symbol) != NULL;
    if (lookup_get(&escapes(c)->names_read, slot->symbol))
        escape_cell(c, &slot->cell);
}

/* Effect analysis: what the text of an escaped function could do. */

static void scan_name(Checker *c, const Callee *closure, const Name *name) {
    Symbol *symbol = symbol_in(c, closure->script, name);
    EnvSlot *slot = find_slot(closure->env, symbol);
    lookup_set(&escapes(c)->names_read, &c->arena, symbol, symbol);
    if (slot)
        escape_cell(c, &slot->cell);
    else if (symbol->builtin)
        escape(c, symbol->builtin);
}

static void scan_assignment(Checker *c, const Callee *closure, const Node *target) {
    if (target->kind == NODE_TUPLE) {
        for (const Node *name = target->items; name; name = name->next)
            scan_assignment(c, closure, name);
    } else if (target->kind == NODE_FIELD) {
        escapes(c)->may_write[ABSTRACT_RECORD] = true;
    } else if (target->kind == NODE_INDEX) {
        escapes(c)->may_write[ABSTRACT_TENSOR] = true;
        escapes(c)->may_write[ABSTRACT_LIST] = escapes(c)->may_write[ABSTRACT_DICT] = true;
    } else {
        Symbol *symbol = symbol_in(c, closure->script, target->name);
        EnvSlot *slot = find_slot(closure->env, symbol);
        lookup_set(&escapes(c)->names_assigned, &c->arena, symbol, symbol);
        if (slot && !slot->is_volatile) {
            slot->is_volatile = true;
            note_loss(c, slot->cell.born);
        }
    }
}

/* `nn.gelu` makes one function escape, and not the whole module. */
static bool read_one_member(Checker *c, const Callee *closure, const Node *field) {
    const Node *owner = field->operand;
    Symbol *name = symbol_in(c, closure->script, field->name);
    if (owner->kind != NODE_NAME || name->is_assigned_field)
        return false;
    const EnvSlot *slot = find_slot(closure->env, symbol_in(c, closure->script, owner->name));
    if (!slot || !slot->is_alias)
        return false;
    const AbstractValue *module = contents_of(c, slot->cell.value);
    Dim position = module->kind == ABSTRACT_RECORD ? position_of_key(&module->parts, name) : OPEN;
    if (position != OPEN)
        escape(c, module->parts.items[position]);
    return position != OPEN;
}

static void scan_node(Checker *c, const Callee *closure, const Node *node) {
    spend(c, 1);
    switch (node->kind) {
    case NODE_IMPORT:
    case NODE_ENUM:
    case NODE_STRUCT:
        give_up(); /* it changes what names mean elsewhere */
    case NODE_ASSIGN:
        scan_assignment(c, closure, node->assign.target);
        break;
    case NODE_FIELD:
        if (read_one_member(c, closure, node))
            return;
        break;
    case NODE_NAME:
        scan_name(c, closure, node->name);
        break;
    case NODE_CALL:
        if (node->postfix.subject->kind == NODE_FIELD)
            scan_name(c, closure, node->postfix.subject->name);
        break;
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_BOOL:
    case NODE_UNIT:
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_RECORD:
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_INDEX:
    case NODE_TRY:
    case NODE_BLOCK:
    case NODE_IF:
    case NODE_MATCH:
    case NODE_FUNCTION:
    case NODE_LET:
    case NODE_WHILE:
    case NODE_FOR:
    case NODE_RETURN:
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    Children children = node_children(node);
    for (size_t i = 0; i < COUNT_OF(children.lists); i++)
        for (const Node *child = children.lists[i]; child; child = child->next)
            scan_node(c, closure, child);
}

static void scan_function(Checker *c, Callee *callee) {
    if (callee->form == CALLEE_CLOSURE) {
        for (Env *env = callee->env; env; env = env->parent)
            env->has_escaped = true;
        scan_node(c, callee, callee->node);
    } else if (callee->form == CALLEE_TRANSFORMED) {
        escape(c, callee->target);
        if (callee->setting)
            escape(c, callee->setting);
    } else if (callee->form == CALLEE_BUILTIN) {
        unsigned traits = callee->builtin->traits;
        escapes(c)->may_write[kind_written_by(traits)] = true;
        escapes(c)->may_write_files |= traits & WRITES_FILES;
    }
}

const AbstractValue *call_unknown_code(Checker *c, const AbstractValue *function,
                                       const CallRequest *request) {
    escape(c, function);
    for (size_t i = 0; i < request->count + request->named_count; i++)
        escape(c, request->values[i]);
    if (c->flow.is_dead)
        return UNKNOWN;
    Escapes *state = escapes(c);
    state->has_called_unknown_code = true;
    note_effect(&c->flow, 0);
    while (state->unscanned) {
        Callee *callee = state->unscanned;
        state->unscanned = callee->next_escaped;
        scan_function(c, callee);
    }
    if (state->may_write_files) {
        interpretation(c)->may_have_written_files = true;
        note_write(c, NULL, UNKNOWN);
    }
    for (int kind = ABSTRACT_TENSOR; kind <= ABSTRACT_RECORD; kind++)
        if (state->may_write[kind])
            update_weakly(c, abstract_any(kind));
    return UNKNOWN;
}
