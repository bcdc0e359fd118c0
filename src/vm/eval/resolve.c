/* Name resolution: gives each local variable a slot, and each closure its upvalues. */
#include "vm/eval/compiler.h"

/* A function that captures a local, with its upvalue's index. Captors form a stack. */
typedef struct Captor {
    const Function *function;
    uint32_t upvalue;
    const struct Captor *outer;
} Captor;

typedef struct {
    Local local;
    const Captor *captor; /* the latest */
} CapturableLocal;

Region *region_begin(Compiler *compiler, Region *region, bool has_import) {
    Region *outer = compiler->region;
    *region = (Region){.first = compiler->next_slot, .has_scope = has_import};
    compiler->region = region;
    return outer;
}

void region_end(Compiler *compiler, Region *outer) {
    while (compiler->locals && compiler->locals->region == compiler->region) {
        Local *local = compiler->locals;
        compiler->module->locals[local->name->index] = local->shadowed;
        compiler->locals = local->previous;
    }
    while (compiler->types && compiler->types->region == compiler->region)
        compiler->types = compiler->types->previous;
    while (compiler->shape_variables && compiler->shape_variables->region == compiler->region)
        compiler->shape_variables = compiler->shape_variables->previous;
    compiler->next_slot = compiler->region->first;
    compiler->region = outer;
}

static uint32_t add_slot(Compiler *compiler) {
    compiler->region->count++;
    if (compiler->next_slot == compiler->slot_count)
        compiler->slot_count++;
    return compiler->next_slot++;
}

static void add_local(Compiler *compiler, const Name *name, uint32_t slot) {
    Local **innermost = &compiler->module->locals[name->index];
    Local *local = compiler_alloc(compiler, 1, sizeof(CapturableLocal));
    *local = (Local){.name = name,
                     .slot = slot,
                     .region = compiler->region,
                     .owner = compiler,
                     .shadowed = *innermost,
                     .previous = compiler->locals};
    *innermost = compiler->locals = local;
}

void declare(Compiler *compiler, const Name *name) {
    const Local *known = compiler->module->locals[name->index];
    if (!compiler->region->has_scope && !(known && known->region == compiler->region))
        add_local(compiler, name, add_slot(compiler));
}

/* Every argument arrives in a slot, even if its name is repeated or lives in a Scope. */
void declare_parameter(Compiler *compiler, const Name *name) {
    uint32_t slot = add_slot(compiler);
    if (!compiler->region->has_scope)
        add_local(compiler, name, slot);
}

void declare_target(Compiler *compiler, const Node *target) {
    if (target->kind == NODE_NAME) {
        declare(compiler, target->name);
        return;
    }
    for (const Node *name = target->items; name; name = name->next)
        if (!is_discard(name))
            declare(compiler, name->name);
}

void declare_type(Compiler *compiler, const Node *statement) {
    if (statement->kind != NODE_ENUM && statement->kind != NODE_TYPE)
        return;
    LocalType *type = compiler_alloc(compiler, 1, sizeof *type);
    *type = (LocalType){.node = statement,
                        .cases = statement->kind == NODE_ENUM ? compile_cases(compiler, statement)
                                                              : NULL,
                        .region = compiler->region,
                        .previous = compiler->types};
    compiler->types = type;
}

const LocalType *resolve_type(const Compiler *compiler, const Name *name) {
    const LocalType *type = compiler->types;
    while (type && type->node->name != name)
        type = type->previous;
    return type;
}

/* An inner region that was compiled earlier may have had the slot, but has left it empty. */
const ShapeVariable *declare_shape_variable(Compiler *compiler, const Name *name) {
    ShapeVariable *variable = compiler_alloc(compiler, 1, sizeof *variable);
    *variable = (ShapeVariable){.name = name,
                                .slot = add_slot(compiler),
                                .region = compiler->region,
                                .previous = compiler->shape_variables};
    return compiler->shape_variables = variable;
}

static void declare_statement(Compiler *compiler, const Node *node) {
    declare_type(compiler, node);
    switch (node_declares(node)) {
    case DECLARES_TARGET:
        declare_target(compiler, node->assign.target);
        break;
    case DECLARES_FUNCTION:
        declare(compiler, node->name);
        break;
    case DECLARES_ENUM:
        for (const Node *member = node->declaration.members; member; member = member->next)
            declare(compiler, member->name);
        break;
    case DECLARES_ALIAS: /* a region with an import has a Scope, and no slots */
    case DECLARES_STRUCT:
    case DECLARES_UNIT:
    case DECLARES_NOTHING:
        break;
    }
}

void declare_statements(Compiler *compiler, const Node *statements) {
    for (const Node *node = statements; node; node = node->next)
        declare_statement(compiler, node);
}

Link resolve_link(Compiler *compiler, const Name *name) {
    return (Link){.name = compiler_intern(compiler, name), .index = name->index};
}

Binding resolve_binding(Compiler *compiler, const Name *name) {
    if (compiler->region->has_scope)
        return (Binding){.slot = NO_SLOT, .link = resolve_link(compiler, name)};
    Local *local = compiler->module->locals[name->index];
    local->bound = true;
    return (Binding){.slot = (int32_t)local->slot};
}

Binding resolve_target(Compiler *compiler, const Node *name) {
    Binding binding = resolve_binding(compiler, name->name);
    note_name(compiler, name, NOTED_SLOT, binding.slot);
    return binding;
}

void resolve_parameter(Compiler *compiler, const Name *name, uint32_t slot) {
    Local *local = compiler->module->locals[name->index];
    while (local->slot != slot)
        local = local->shadowed;
    local->bound = true;
}

static uint32_t add_capture(Compiler *compiler, Capture capture) {
    Function *function = compiler->function;
    if (function->capture_count == compiler->capture_capacity) {
        compiler->capture_capacity = 2 * compiler->capture_capacity + 4;
        Capture *larger = compiler_alloc(compiler, compiler->capture_capacity, sizeof(Capture));
        for (uint32_t i = 0; i < function->capture_count; i++)
            larger[i] = function->captures[i];
        function->captures = larger;
    }
    function->captures[function->capture_count] = capture;
    return function->capture_count++;
}

static Capture capture_of(Compiler *compiler, const Local *local) {
    if (local->owner != compiler->outer)
        return (Capture){.is_slot = false, .index = resolve_upvalue(compiler->outer, local)};
    local->region->captured = true;
    local->owner->mentioned |= slot_bit(local->slot);
    return (Capture){.is_slot = true, .index = local->slot};
}

/* A function's body is set once it has been compiled. So the captors that still have no body are
 * the current function and those around it, and the others can be popped. */
uint32_t resolve_upvalue(Compiler *compiler, const Local *local) {
    check_stack();
    const Captor **latest = &((CapturableLocal *)local)->captor;
    while (*latest && (*latest)->function->body)
        *latest = (*latest)->outer;
    if (!*latest || (*latest)->function != compiler->function) {
        uint32_t upvalue = add_capture(compiler, capture_of(compiler, local));
        Captor *captor = compiler_alloc(compiler, 1, sizeof *captor);
        *captor = (Captor){.function = compiler->function, .upvalue = upvalue, .outer = *latest};
        *latest = captor;
    }
    return (*latest)->upvalue;
}
