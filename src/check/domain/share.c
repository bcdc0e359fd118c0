#include "check/domain/share.h"

#include "check/domain/names.h"
#include "check/rules/rules.h"
#include "check/walk/call.h"

/* A loop that has read something born by then must be walked again. */
static void note_loss(Checker *c, Time born) {
    c->oldest_loss = min_size(c->oldest_loss, born);
}

/* Containers */

const Fact *container_of(Checker *c, const Fact *contents) {
    if (!c->is_deep)
        return contents;
    Cell *cell = NEW(c, Cell);
    *cell = (Cell){.fact = contents, .born = c->steps, .is_contents = true};
    Fact *handle = NEW(c, Fact);
    handle->kind = contents->kind;
    handle->parts.cell = cell;
    return handle;
}

const Fact *with_cells(Checker *c, const Fact *fact) {
    bool has_parts = fact->kind == FACT_CASE || (is_mutable(fact) && !fact->parts.cell);
    if (!has_parts || !c->is_deep)
        return fact;
    Fact *contents = fact_copy(c, fact);
    Parts *parts = &contents->parts;
    if (parts->items) {
        const Fact **items = NEW_ARRAY(c, const Fact *, (size_t)parts->length);
        for (Dim i = 0; i < parts->length; i++)
            items[i] = with_cells(c, parts->items[i]);
        parts->items = parts->length ? items : parts->items;
    }
    if (parts->rest) {
        parts->rest = with_cells(c, parts->rest);
        /* One cell then stands for many containers. */
        if (parts->rest != fact->parts.rest && fact->kind != FACT_CASE)
            share(c, parts->rest);
    }
    return fact->kind == FACT_CASE ? contents : container_of(c, contents);
}

static const Fact *without_assigned_fields(Checker *c, const Fact *record) {
    Fact *known = fact_copy(c, record);
    const Fact **items = NEW_ARRAY(c, const Fact *, (size_t)record->parts.length);
    spend(c, (size_t)record->parts.length / 8);
    for (Dim i = 0; i < record->parts.length; i++)
        items[i] = record->parts.keys[i]->is_assigned_field ? UNKNOWN : record->parts.items[i];
    known->parts.items = record->parts.length ? items : record->parts.items;
    known->parts.rest = UNKNOWN;
    return known;
}

const Fact *contents_of(Checker *c, const Fact *fact) {
    const Cell *cell = is_mutable(fact) ? fact->parts.cell : NULL;
    if (!cell)
        return fact;
    if (!cell->is_shared || !c->is_written_blindly[fact->kind])
        return cell->fact;
    return fact->kind == FACT_RECORD ? without_assigned_fields(c, cell->fact)
                                     : fact_any(fact->kind);
}

void set_contents(Checker *c, const Fact *container, const Fact *contents) {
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
    if (cell->is_contents && c->is_written_blindly[cell->fact->kind])
        note_loss(c, cell->born);
    share(c, cell->fact);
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

void share(Checker *c, const Fact *fact) {
    if (!c->is_deep || fact->kind < FACT_LIST)
        return;
    spend(c, 1);
    if (fact->kind == FACT_FUNCTION) {
        let_loose(c, fact->callee);
    } else if (fact->parts.cell) {
        share_cell(c, fact->parts.cell);
    } else {
        for (Dim i = 0; fact->parts.items && i < fact->parts.length; i++)
            share(c, fact->parts.items[i]);
        if (fact->parts.rest)
            share(c, fact->parts.rest);
    }
}

void note_shared_write(Checker *c, const Cell *cell, const Fact *fact) {
    share(c, fact);
    if (cell->is_contents)
        write_blindly(c, fact->kind);
}

void write_blindly(Checker *c, FactKind kind) {
    if (!c->is_deep || c->flow.is_dead)
        return;
    if (kind == FACT_TENSOR) {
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

bool may_be_overwritten(const Checker *c, const TensorFact *tensor) {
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
        c->loose_code_writes[FACT_RECORD] = true;
    } else if (target->kind == NODE_INDEX) {
        c->loose_code_writes[FACT_TENSOR] = true;
        c->loose_code_writes[FACT_LIST] = c->loose_code_writes[FACT_DICT] = true;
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
    const Fact *module = contents_of(c, slot->cell.fact);
    Dim position = module->kind == FACT_RECORD ? position_of_key(&module->parts, name) : OPEN;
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
    for (int kind = FACT_TENSOR; kind <= FACT_RECORD; kind++)
        if (c->loose_code_writes[kind])
            write_blindly(c, kind);
}
