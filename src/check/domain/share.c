#include "check/domain/share.h"

#include "check/domain/names.h"
#include "check/rules/rules.h"
#include "check/walk/call.h"

/* A loop that has read something born by then must be walked again. */
static void note_loss(Checker *c, Time born) {
    c->oldest_loss = min_size(c->oldest_loss, born);
}

/* Containers */

const AbstractValue *container_of(Checker *c, const AbstractValue *contents) {
    if (!c->is_deep)
        return contents;
    Cell *cell = NEW(c, Cell);
    *cell = (Cell){.value = contents, .born = c->steps, .is_contents = true};
    AbstractValue *handle = NEW(c, AbstractValue);
    handle->kind = contents->kind;
    handle->parts.cell = cell;
    return handle;
}

const AbstractValue *with_cells(Checker *c, const AbstractValue *value) {
    bool has_parts = value->kind == ABSTRACT_CASE || (is_mutable(value) && !value->parts.cell);
    if (!has_parts || !c->is_deep)
        return value;
    AbstractValue *contents = abstract_copy(c, value);
    Parts *parts = &contents->parts;
    if (parts->items) {
        const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)parts->length);
        for (Dim i = 0; i < parts->length; i++)
            items[i] = with_cells(c, parts->items[i]);
        parts->items = parts->length ? items : parts->items;
    }
    if (parts->rest) {
        parts->rest = with_cells(c, parts->rest);
        /* One cell then stands for many containers. */
        if (parts->rest != value->parts.rest && value->kind != ABSTRACT_CASE)
            share(c, parts->rest);
    }
    return value->kind == ABSTRACT_CASE ? contents : container_of(c, contents);
}

static const AbstractValue *without_assigned_fields(Checker *c, const AbstractValue *record) {
    AbstractValue *known = abstract_copy(c, record);
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)record->parts.length);
    spend(c, (size_t)record->parts.length / 8);
    for (Dim i = 0; i < record->parts.length; i++)
        items[i] = record->parts.keys[i]->is_assigned_field ? UNKNOWN : record->parts.items[i];
    known->parts.items = record->parts.length ? items : record->parts.items;
    known->parts.rest = UNKNOWN;
    return known;
}

const AbstractValue *contents_of(Checker *c, const AbstractValue *value) {
    const Cell *cell = is_mutable(value) ? value->parts.cell : NULL;
    if (!cell)
        return value;
    if (!cell->is_shared || !c->is_written_blindly[value->kind])
        return cell->value;
    return value->kind == ABSTRACT_RECORD ? without_assigned_fields(c, cell->value)
                                          : abstract_any(value->kind);
}

void set_contents(Checker *c, const AbstractValue *container, const AbstractValue *contents) {
    if (!c->is_deep)
        return;
    if (container->parts.cell->is_shared) {
        share(c, contents);
        write_blindly(c, container->kind);
    } else {
        cell_write(c, container->parts.cell, contents);
    }
}

/* Sharing */

static void share_cell(Checker *c, Cell *cell) {
    if (cell->is_shared)
        return;
    cell->is_shared = true;
    if (cell->is_contents && c->is_written_blindly[cell->value->kind])
        note_loss(c, cell->born);
    share(c, cell->value);
}

static void let_loose(Checker *c, Callee *callee) {
    if (callee->is_loose)
        return;
    callee->is_loose = true;
    callee->next_loose = c->loose;
    c->loose = callee;
    if (c->has_called_blindly)
        note_loss(c, callee->born);
}

void share(Checker *c, const AbstractValue *value) {
    if (!c->is_deep || value->kind < ABSTRACT_LIST)
        return;
    spend(c, 1);
    if (value->kind == ABSTRACT_FUNCTION) {
        let_loose(c, value->callee);
    } else if (value->parts.cell) {
        share_cell(c, value->parts.cell);
    } else {
        for (Dim i = 0; value->parts.items && i < value->parts.length; i++)
            share(c, value->parts.items[i]);
        if (value->parts.rest)
            share(c, value->parts.rest);
    }
}

void note_shared_write(Checker *c, const Cell *cell, const AbstractValue *value) {
    share(c, value);
    if (cell->is_contents)
        write_blindly(c, value->kind);
}

void write_blindly(Checker *c, AbstractKind kind) {
    if (!c->is_deep || c->flow.is_dead)
        return;
    if (kind == ABSTRACT_TENSOR) {
        note_tensor_write(c, OPEN);
    } else if (!c->is_written_blindly[kind]) {
        c->is_written_blindly[kind] = true;
        note_loss(c, 0);
    }
}

/* Tensors. Place 0 is for writes to a tensor of any size. */

void note_tensor_write(Checker *c, Dim last_size) {
    if (last_size > MAX_KNOWN_ELEMENTS)
        return;
    Time *written = &c->tensor_written[last_size == OPEN ? 0 : last_size];
    c->oldest_overwrite = min_size(c->oldest_overwrite, *written);
    *written = ++c->steps;
}

bool may_be_overwritten(const Checker *c, const AbstractTensor *tensor) {
    Dim last_size = tensor->shape.dim[tensor->shape.rank - 1];
    if (last_size > MAX_KNOWN_ELEMENTS)
        return true;
    return max_size(c->tensor_written[0], c->tensor_written[last_size]) > tensor->born;
}

/* Blind calls: what the text of a loose function could do. */

static void read_blindly(Checker *c, const Callee *closure, const Name *name) {
    Symbol *symbol = variable_symbol(c, closure->script, name);
    Slot *slot = find_slot(closure->env, symbol);
    symbol->is_read_blindly = true;
    if (slot)
        share_cell(c, &slot->cell);
    else if (symbol->predefined)
        share(c, symbol->predefined);
}

static void assign_blindly(Checker *c, const Callee *closure, const Node *target) {
    if (target->kind == NODE_TUPLE) {
        for (const Node *name = target->items; name; name = name->next)
            assign_blindly(c, closure, name);
    } else if (target->kind == NODE_FIELD) {
        c->loose_code_writes[ABSTRACT_RECORD] = true;
    } else if (target->kind == NODE_INDEX) {
        c->loose_code_writes[ABSTRACT_TENSOR] = true;
        c->loose_code_writes[ABSTRACT_LIST] = c->loose_code_writes[ABSTRACT_DICT] = true;
    } else {
        Symbol *symbol = variable_symbol(c, closure->script, target->name);
        Slot *slot = find_slot(closure->env, symbol);
        symbol->is_assigned_blindly = true;
        if (slot && !slot->is_volatile) {
            slot->is_volatile = true;
            note_loss(c, slot->cell.born);
        }
    }
}

/* `nn.gelu` lets one function loose, not the whole module. */
static bool read_one_member(Checker *c, const Callee *closure, const Node *field) {
    const Node *owner = field->operand;
    Symbol *name = symbol_in(c, closure->script, field->name);
    if (owner->kind != NODE_NAME || name->is_assigned_field)
        return false;
    const Slot *slot = find_slot(closure->env, variable_symbol(c, closure->script, owner->name));
    if (!slot || !slot->is_alias)
        return false;
    const AbstractValue *module = contents_of(c, slot->cell.value);
    Dim position = module->kind == ABSTRACT_RECORD ? position_of_key(&module->parts, name) : OPEN;
    if (position != OPEN)
        share(c, module->parts.items[position]);
    return position != OPEN;
}

static void run_blindly(Checker *c, const Callee *closure, const Node *node) {
    spend(c, 1);
    if (node->kind == NODE_IMPORT || node->kind == NODE_ENUM || node->kind == NODE_STRUCT)
        give_up();
    if (node->kind == NODE_ASSIGN)
        assign_blindly(c, closure, node->assign.target);
    if (node->kind == NODE_FIELD && read_one_member(c, closure, node))
        return;
    if (node->kind == NODE_NAME)
        read_blindly(c, closure, node->name);
    if (node->kind == NODE_CALL && node->postfix.subject->kind == NODE_FIELD)
        read_blindly(c, closure, node->postfix.subject->name);
    Children children = node_children(node);
    for (size_t i = 0; i < COUNT_OF(children.lists); i++)
        for (const Node *child = children.lists[i]; child; child = child->next)
            run_blindly(c, closure, child);
}

static void account_for(Checker *c, const Callee *callee) {
    if (callee->form == CALLEE_CLOSURE) {
        for (Env *env = callee->env; env; env = env->parent)
            env->is_exposed = true;
        run_blindly(c, callee, callee->node);
    } else if (callee->form == CALLEE_TRANSFORMED) {
        share(c, callee->target);
    } else if (callee->form == CALLEE_BUILTIN) {
        c->loose_code_writes[kind_written_by(callee)] = true;
        c->may_have_written_files |= (callee->traits & WRITES_FILES) != 0;
    }
}

void call_blindly(Checker *c) {
    if (!c->is_deep || c->flow.is_dead)
        return;
    c->has_called_blindly = true;
    while (c->loose) {
        const Callee *callee = c->loose;
        c->loose = callee->next_loose;
        account_for(c, callee);
    }
    for (int kind = ABSTRACT_TENSOR; kind <= ABSTRACT_RECORD; kind++)
        if (c->loose_code_writes[kind])
            write_blindly(c, kind);
}
