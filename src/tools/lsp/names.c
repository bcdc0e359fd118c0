#include "tools/lsp/names.h"

#include "base/error.h"
#include "base/memory.h"

/* Definitions */

static void destroy_definition(Object *object) {
    memory_free(object, sizeof(Definition));
}

static const Class definition_class = {.destroy = destroy_definition};

bool declares_type(const Node *node) {
    switch (node_declares(node)) {
    case DECLARES_STRUCT:
    case DECLARES_ENUM:
    case DECLARES_UNIT:
        return true;
    case DECLARES_TARGET:
    case DECLARES_FUNCTION:
    case DECLARES_ALIAS:
    case DECLARES_NOTHING:
        break;
    }
    return false;
}

/* The tree places a declaration of a type, and an import, at its keyword. */
static ByteRange name_range(const Module *module, const Node *node) {
    uint32_t length = (uint32_t)node->name->text.length, after = node->at.end;
    if (node->kind == NODE_IMPORT)
        return (ByteRange){.begin = node->extent.end - length, .end = node->extent.end};
    if (!declares_type(node))
        return node->at;
    after += (uint32_t)strspn(module->source.text.bytes + after, " \t\r\n");
    return (ByteRange){.begin = after, .end = after + length};
}

static void define(List *list, DefinitionKind kind, Module *module, const Node *node,
                   const Node *owner) {
    Definition *definition = temporary(object_new(&definition_class, sizeof *definition));
    *definition = (Definition){.object = definition->object,
                               .kind = kind,
                               .module = module,
                               .node = node,
                               .owner = owner,
                               .at = name_range(module, node)};
    list_push(list, object_value(KIND_INTERNAL, definition));
}

/* A name, a tuple, a pattern or a list of parameters. */
static void define_variables(List *list, Module *module, const Node *target, const Node *owner) {
    while (target && target->kind == NODE_CASE)
        target = target->pattern.payload;
    if (target && target->kind == NODE_TUPLE)
        target = target->items;
    for (; target; target = target->next)
        if (target->name && !name_is(target->name, "_"))
            define(list, DEFINES_VARIABLE, module, target, owner);
}

List *definitions_in(Module *module, const Node *statement) {
    List *list = list_new(0);
    switch (node_declares(statement)) {
    case DECLARES_TARGET:
        define_variables(list, module, statement->assign.target, statement);
        break;
    case DECLARES_FUNCTION:
        define(list, DEFINES_FUNCTION, module, statement, statement);
        break;
    case DECLARES_ALIAS:
        define(list, DEFINES_ALIAS, module, statement, statement);
        break;
    case DECLARES_STRUCT:
        define(list, DEFINES_STRUCT, module, statement, statement);
        break;
    case DECLARES_ENUM:
        define(list, DEFINES_ENUM, module, statement, statement);
        break;
    case DECLARES_UNIT:
        define(list, DEFINES_UNIT, module, statement, statement);
        break;
    case DECLARES_NOTHING:
        break;
    }
    return list;
}

List *members_in(Module *module, const Node *node) {
    List *list = list_new(0);
    const Node *member = node->kind == NODE_RECORD ? node->record.fields : NULL;
    NodeDeclares declares = node_declares(node);
    if (declares == DECLARES_STRUCT || declares == DECLARES_ENUM)
        member = node->declaration.members;
    for (; member; member = member->next)
        define(list, declares == DECLARES_ENUM ? DEFINES_CASE : DEFINES_FIELD, module, member,
               node);
    return list;
}

/* What a function, a loop or an arm binds for its body. */
static List *bindings_in(Module *module, const Node *node) {
    List *list = list_new(0);
    switch (node_binds(node)) {
    case BINDS_PARAMS:
        define_variables(list, module, node->function.params, node);
        break;
    case BINDS_TARGET:
        define_variables(list, module, node->loop.target, node);
        break;
    case BINDS_PATTERN:
        define_variables(list, module, node->arm.pattern, node);
        break;
    case BINDS_NOTHING:
        break;
    }
    return list;
}

/* Scopes */

static bool holds(ByteRange range, uint32_t offset) {
    return range.begin <= offset && offset <= range.end;
}

static const Node *node_holding(const Node *list, uint32_t offset) {
    const Node *found = NULL;
    for (; list && list->extent.begin <= offset; list = list->next)
        found = holds(list->extent, offset) ? list : found;
    return found;
}

Ancestry ancestry_at(const Module *module, uint32_t offset) {
    Text *nodes = text_new();
    for (const Node *node = node_holding(module->tree.statements, offset); node;) {
        text_append(nodes, (const char *)&node, sizeof(const Node *));
        Children children = node_children(node);
        node = NULL;
        for (size_t i = COUNT_OF(children.lists); i > 0 && !node; i--)
            node = node_holding(children.lists[i - 1], offset);
    }
    return (Ancestry){.nodes = (const Node **)nodes->bytes,
                      .count = nodes->length / sizeof(const Node *)};
}

/* The state of a walk that collects the visible names. */
typedef struct {
    Names names;
    Table *imported; /* by identity: the modules already imported plainly */
    bool yields;     /* a name that is defined already keeps its meaning */
} Gathering;

static Gathering gathering_new(void) {
    return (Gathering){.names = {.values = table_new(0), .types = table_new(0)},
                       .imported = table_new(0)};
}

static void add(Gathering *gathering, Value value) {
    const Definition *definition = as_definition(value);
    Names names = gathering->names;
    Table *table = declares_type(definition->node) ? names.types : names.values;
    if (!gathering->yields || !table_find_chars(table, definition->node->name->text))
        table_set(table, str_new(definition->node->name->text), value);
}

static void add_all(Gathering *gathering, const List *definitions) {
    for (size_t i = 0; i < definitions->count; i++)
        add(gathering, definitions->items[i]);
}

static void add_those_at(Gathering *gathering, const List *definitions, uint32_t offset) {
    for (size_t i = 0; i < definitions->count; i++)
        if (holds(as_definition(definitions->items[i])->at, offset))
            add(gathering, definitions->items[i]);
}

static void add_module(Gathering *gathering, Module *module);

static void add_statement(Gathering *gathering, Module *module, const Node *statement) {
    Mark mark = temporaries_mark();
    add_all(gathering, definitions_in(module, statement));
    if (node_declares(statement) == DECLARES_ENUM)
        add_all(gathering, members_in(module, statement));
    if (statement->kind == NODE_IMPORT && !statement->name)
        add_module(gathering, imported_module(module, statement));
    temporaries_cut(mark);
}

static void add_module(Gathering *gathering, Module *module) {
    check_stack();
    if (!module || table_find(gathering->imported, module->identity))
        return;
    table_set(gathering->imported, module->identity, UNIT);
    for (const Node *node = module->tree.statements; node; node = node->next)
        add_statement(gathering, module, node);
}

/* With `is_deferred`, the offset lies in a function, which may run after all of the statements. */
static void add_scope(Gathering *gathering, Module *module, const Node *statements, uint32_t offset,
                      bool is_deferred) {
    bool hoists = statements == module->tree.statements;
    for (const Node *node = statements; node; node = node->next) {
        gathering->yields = node->extent.begin > offset;
        bool is_hoisted = hoists && node->kind != NODE_LET && node->kind != NODE_IMPORT;
        if (node->kind == NODE_LET && holds(node->extent, offset) &&
            node->assign.value->kind != NODE_FUNCTION)
            add_those_at(gathering, definitions_in(module, node), offset);
        else if (!gathering->yields || is_deferred || is_hoisted)
            add_statement(gathering, module, node);
    }
    gathering->yields = false;
}

Names names_at(Module *module, uint32_t offset) {
    Gathering gathering = gathering_new();
    Ancestry ancestry = ancestry_at(module, offset);
    size_t deferred = ancestry.count; /* how many lie outside the innermost function, or in it */
    while (deferred > 0 && ancestry.nodes[deferred - 1]->kind != NODE_FUNCTION)
        deferred--;

    add_scope(&gathering, module, module->tree.statements, offset, deferred > 0);
    for (size_t i = 0; i < ancestry.count; i++) {
        const Node *node = ancestry.nodes[i];
        if (node->kind == NODE_BLOCK)
            add_scope(&gathering, module, node->items, offset, i < deferred);
        else if (node->kind != NODE_FOR || !holds(node->loop.sequence->extent, offset))
            add_all(&gathering, bindings_in(module, node));
        if (i + 2 == ancestry.count && ancestry.nodes[i + 1]->kind == NODE_PAIR)
            add_those_at(&gathering, members_in(module, node), offset);
    }
    return gathering.names;
}

/* Members */

static Chars text_of(const Module *module, ByteRange range) {
    return (Chars){.bytes = module->source.text.bytes + range.begin,
                   .length = range.end - range.begin};
}

/* type is an annotation, or the name before a typed literal. */
static const Definition *struct_named(Module *module, const Node *type) {
    Chars path = text_of(module, type->extent);
    const char *arguments = memchr(path.bytes, '[', path.length);
    path = arguments ? chars_between(path.bytes, arguments) : path;
    const Definition *found = resolve_path(names_at(module, type->extent.begin), path, true);
    return found && found->kind == DEFINES_STRUCT ? found : NULL;
}

/* The fields that a value's annotation, or the literal that made it, promises. */
static List *fields_of(const Definition *definition) {
    const Node *node = definition->node, *owner = definition->owner, *type = NULL, *value = NULL;
    if (node->kind == NODE_PAIR) {
        type = node->pair.type;
        value = node->pair.value;
    } else if (owner->kind == NODE_LET && owner->assign.target == node) {
        type = owner->assign.type;
        value = owner->assign.value;
    }
    if (!type && value && value->kind == NODE_RECORD)
        type = value->record.type;
    const Definition *declared = type ? struct_named(definition->module, type) : NULL;
    if (declared)
        return members_in(declared->module, declared->node);
    return value ? members_in(definition->module, value) : list_new(0);
}

Names members_of(const Definition *definition) {
    Gathering gathering = gathering_new();
    if (definition->kind == DEFINES_ALIAS)
        add_module(&gathering, imported_module(definition->module, definition->node));
    else if (definition->kind == DEFINES_ENUM)
        add_all(&gathering, members_in(definition->module, definition->node));
    else if (definition->kind == DEFINES_VARIABLE || definition->kind == DEFINES_FIELD)
        add_all(&gathering, fields_of(definition));
    return gathering.names;
}

static const Definition *function_called(Module *module, const Node *call) {
    ByteRange callee = call->postfix.subject->extent;
    const Definition *found =
        resolve_path(names_at(module, callee.begin), text_of(module, callee), false);
    return found && found->kind == DEFINES_FUNCTION ? found : NULL;
}

Names labels_of(Module *module, const Node *node) {
    Gathering gathering = gathering_new();
    const Definition *found;
    if (node->kind == NODE_CALL && (found = function_called(module, node)))
        add_all(&gathering, bindings_in(found->module, found->node));
    else if (node->kind == NODE_RECORD && node->record.type &&
             (found = struct_named(module, node->record.type)))
        add_all(&gathering, members_in(found->module, found->node));
    return gathering.names;
}

/* Paths */

bool is_builtins_alias(const Definition *definition) {
    const Module *module = definition && definition->kind == DEFINES_ALIAS
                               ? imported_module(definition->module, definition->node)
                               : NULL;
    return module && module->is_builtins;
}

static const Definition *find_in(Names names, Chars name, bool wants_type) {
    const Entry *value = table_find_chars(names.values, name);
    const Entry *type = table_find_chars(names.types, name);
    const Entry *entry = type && (wants_type || !value) ? type : value;
    return entry ? as_definition(entry->value) : NULL;
}

/* The cases and types of a module need no alias before them. */
static const Definition *find_through_aliases(Names names, Chars name) {
    for (const Entry *entry = NULL; (entry = table_next(names.values, entry));) {
        const Definition *alias = as_definition(entry->value);
        const Definition *found =
            alias->kind == DEFINES_ALIAS ? find_in(members_of(alias), name, false) : NULL;
        if (found && (found->kind == DEFINES_CASE || declares_type(found->node)))
            return found;
    }
    return NULL;
}

/* Only an alias can qualify a type. That rule also stops the recursion in `let a: a.b`. */
const Definition *resolve_path(Names names, Chars path, bool wants_type) {
    for (bool is_first = true;; is_first = false) {
        const char *dot = memchr(path.bytes, '.', path.length);
        Chars name = dot ? chars_between(path.bytes, dot) : path;
        const Definition *found = find_in(names, name, wants_type && !dot);
        if (!found && is_first)
            found = find_through_aliases(names, name);
        if (!found || !dot)
            return found;
        if (wants_type && found->kind != DEFINES_ALIAS)
            return NULL;
        names = members_of(found);
        path = chars_between(dot + 1, chars_end(path));
    }
}
