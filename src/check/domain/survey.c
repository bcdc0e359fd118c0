/* A syntactic pass over each file, before either analysis. It collects the declarations of types
 * and units, finds which names are assigned to, and follows the imports. */
#include "check/domain/checker.h"
#include "check/domain/diagnostic.h"

/* A declaration that is in scope, and the one of its name that it hides. */
typedef struct Declared {
    struct Declared *earlier, *hidden;
    const Name *name;
    const Node *block, *function;
} Declared;

typedef struct {
    Checker *c;
    Script *script;
    Declared **innermost; /* by the index of a Name. NULL in std, which sees no program's names. */
    Declared *latest;
    const Node *block, *function;
} FileSurvey;

static bool is_of_checked_file(const FileSurvey *survey) {
    return survey->script == survey->c->entry;
}

/* Types */

static int precedence(const Checker *c, const Declaration *declaration) {
    return declaration->script == c->entry;
}

static void declare_variant(Checker *c, const Declaration *owner, const Node *member) {
    Symbol *symbol = symbol_in(c, owner->script, member->name);
    if (symbol->owner && symbol->owner != owner) {
        symbol->has_rival_owner = true;
        if (precedence(c, owner) < precedence(c, symbol->owner))
            return;
        symbol->is_ambiguous = precedence(c, owner) == precedence(c, symbol->owner);
    }
    symbol->owner = owner;
    symbol->variant = member;
}

static void declare_field(Checker *c, Declaration *owner, const Node *member) {
    const Symbol *symbol = symbol_in(c, owner->script, member->name);
    if (!lookup_get(&owner->fields, symbol))
        lookup_set(&owner->fields, &c->arena, symbol, member);
}

/* The count is bounded because each use of a type parameter searches the list of them. */
static void declare_type_parameters(const FileSurvey *survey, const Node *names) {
    enum { MAX_TYPE_PARAMETERS = 256 };
    if (node_count(names) > MAX_TYPE_PARAMETERS)
        give_up();
    for (const Node *name = names; name; name = name->next)
        symbol_in(survey->c, survey->script, name->name)->is_type_parameter = true;
}

static void declare_type(const FileSurvey *survey, const Node *node) {
    Checker *c = survey->c;
    Symbol *name = symbol_in(c, survey->script, node->name);
    Declaration *declaration = NEW(c, Declaration);
    *declaration = (Declaration){.node = node, .script = survey->script, .name = name};
    Declaration **place = &name->type;
    while (*place && precedence(c, *place) > precedence(c, declaration))
        place = &(*place)->earlier;
    declaration->earlier = *place;
    *place = declaration;
    lookup_set(&c->declarations, &c->arena, node, declaration);

    declare_type_parameters(survey, node->declaration.type_params);
    for (const Node *member = node->declaration.members; member; member = member->next) {
        if (node->kind == NODE_ENUM)
            declare_variant(c, declaration, member);
        else
            declare_field(c, declaration, member);
    }
}

/* Variables */

static void declare(FileSurvey *survey, const Node *target) {
    if (!survey->innermost)
        return;
    if (target->kind == NODE_TUPLE) {
        for (const Node *name = target->items; name; name = name->next)
            declare(survey, name);
        return;
    }
    Declared **innermost = &survey->innermost[target->name->index];
    if (is_of_checked_file(survey) && *innermost && (*innermost)->block == survey->block)
        symbol_in(survey->c, survey->script, target->name)->is_reassigned = true;
    Declared *declared = NEW(survey->c, Declared);
    *declared = (Declared){.earlier = survey->latest,
                           .hidden = *innermost,
                           .name = target->name,
                           .block = survey->block,
                           .function = survey->function};
    survey->latest = *innermost = declared;
}

static void assign(FileSurvey *survey, const Node *target) {
    if (target->kind == NODE_FIELD)
        symbol_in(survey->c, survey->script, target->name)->is_assigned_field = true;
    if (target->kind == NODE_TUPLE)
        for (const Node *name = target->items; name; name = name->next)
            assign(survey, name);
    if (target->kind != NODE_NAME || !survey->innermost)
        return;
    Symbol *symbol = symbol_in(survey->c, survey->script, target->name);
    const Declared *declared = survey->innermost[target->name->index];
    if (is_of_checked_file(survey)) {
        symbol->is_reassigned = true;
        symbol->is_assigned_nonlocally |=
            (declared ? declared->function : NULL) != survey->function;
    } else if (!declared) {
        symbol->is_reassigned = symbol->is_assigned_nonlocally = true;
    }
}

static void follow_import(const FileSurvey *survey, const Node *node) {
    const char *problem;
    Mark mark = temporaries_mark();
    ScriptImport *import = NEW(survey->c, ScriptImport);
    import->script = script_imported(survey->c, survey->script->module, node->string, &problem);

    import->node = node;
    import->is_late = survey->latest != NULL;
    import->next = survey->script->imports;
    survey->script->imports = import;
    temporaries_cut(mark);
}

static void visit(FileSurvey *survey, const Node *node);

/* Half of all nodes are names and numbers, which have nothing to tell. */
static void visit_children(FileSurvey *survey, const Node *node) {
    Children children = node_children(node);
    for (size_t i = 0; i < COUNT_OF(children.lists); i++)
        for (const Node *child = children.lists[i]; child; child = child->next)
            if (child->kind != NODE_NAME && child->kind != NODE_NUMBER)
                visit(survey, child);
}

static void visit_scope(FileSurvey *survey, const Node *node) {
    FileSurvey inner = *survey;
    inner.block = node;
    if (node->kind == NODE_FUNCTION) {
        inner.function = node;
        declare_type_parameters(survey, node->function.type_params);
        for (const Node *param = node->function.params; param; param = param->next)
            declare(&inner, param);
    } else if (node->kind == NODE_FOR) {
        declare(&inner, node->loop.target);
    }
    visit_children(&inner, node);
    for (; survey->innermost && inner.latest != survey->latest;
         inner.latest = inner.latest->earlier)
        survey->innermost[inner.latest->name->index] = inner.latest->hidden;
}

static void visit(FileSurvey *survey, const Node *node) {
    check_stack();
    switch (node->kind) {
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
        declare_type(survey, node);
        return;
    case NODE_BASE_UNIT:
        symbol_in(survey->c, survey->script, node->name)->is_unit = survey->c->has_units = true;
        return;
    case NODE_IMPORT:
        follow_import(survey, node);
        return;
    case NODE_FUNCTION:
        if (node->name)
            declare(survey, node);
        visit_scope(survey, node);
        return;
    case NODE_BLOCK:
    case NODE_FOR:
        visit_scope(survey, node);
        return;
    case NODE_LET:
        visit(survey, node->assign.value);
        declare(survey, node->assign.target);
        return;
    case NODE_ASSIGN:
        assign(survey, node->assign.target);
        break;
    case NODE_CALL:
        survey->c->has_vmap |= name_is(node->postfix.subject->name, "vmap");
        break;
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_BOOL:
    case NODE_UNIT:
    case NODE_NAME:
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_RECORD:
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_FIELD:
    case NODE_INDEX:
    case NODE_TRY:
    case NODE_IF:
    case NODE_MATCH:
    case NODE_WHILE:
    case NODE_RETURN:
    case NODE_BREAK:
    case NODE_CONTINUE:
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    visit_children(survey, node);
}

Script *survey(Checker *c, Module *module) {
    size_t names = module->tree.name_count;
    Script *script = NEW(c, Script);
    script->module = module;
    script->symbols = NEW_ARRAY(c, Symbol *, names);

    list_push(c->kept, object_value(KIND_INTERNAL, module));
    table_set(c->scripts, module->identity, opaque_value(script));
    c->source_bytes += module->source.text.length;

    FileSurvey survey = {.c = c, .script = script};
    if (module == c->module)
        c->entry = c->script = script;
    if (module == c->module || !module->source.is_std)
        survey.innermost = NEW_ARRAY(c, Declared *, names);
    for (const Node *statement = module->tree.statements; statement; statement = statement->next)
        visit(&survey, statement);
    return script;
}
