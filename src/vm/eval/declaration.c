/* `fn`, `struct` and `enum`: the statements that a top level hoists. */
#include "transforms/record.h"
#include "vm/eval/compiler.h"

/* Functions */

typedef struct {
    Code code;
    Code *closure;
    Binding binding;
} FunctionDeclaration;

static Value run_function_declaration(Code *code, Frame *frame) {
    FunctionDeclaration *declaration = (FunctionDeclaration *)code;
    bind(frame, &declaration->binding, run(declaration->closure, frame));
    return UNIT;
}

static void hoist_function(const FunctionDeclaration *declaration, Frame *frame) {
    Variable *variable = frame_variable(frame, declaration->binding.link);
    Value closure = run(declaration->closure, frame);
    variable_hoist(variable, closure);
    value_release(closure);
}

Code *compile_function_declaration(Compiler *compiler, const Node *node) {
    FunctionDeclaration *declaration =
        code_new(compiler, node, run_function_declaration, sizeof *declaration);
    /* Nothing can call the function before its name is bound, so its body sees the name. */
    declaration->binding = resolve_binding(compiler, node->name);
    declaration->closure = compile_closure(compiler, node);
    return &declaration->code;
}

/* Structs */

typedef struct {
    Code code;
    Str *name;
    Value origin;
} StructDeclaration;

static Value run_struct(Code *code, Frame *frame) {
    StructDeclaration *declaration = (StructDeclaration *)code;
    Machine *machine = frame->machine;
    Table *places[] = {frame->view->module->structs, machine->top_level.root->imported_structs,
                       machine->structs};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (table_get(places[i], declaration->name).object != declaration->origin.object) {
            record_effect("declares", "a struct");
            table_set(places[i], declaration->name, declaration->origin);
            machine->struct_epoch++;
        }
    }
    return UNIT;
}

Code *compile_struct(Compiler *compiler, const Node *node) {
    Table *conversions = table_new(0);
    for (const Node *member = node->declaration.members; member; member = member->next)
        table_set(conversions, compiler_intern(compiler, member->name),
                  i64_value(conversion_for(member->pair.type, ON_FIELD)));
    Origin *origin = origin_new(conversions);

    StructDeclaration *declaration = code_new(compiler, node, run_struct, sizeof *declaration);
    declaration->name = compiler_intern(compiler, node->name);
    declaration->origin = module_keep(compiler->module, object_value(KIND_INTERNAL, origin));
    return &declaration->code;
}

/* Enums */

typedef struct {
    Str *name;
    Value value; /* the case, or its constructor */
    Binding binding;
} EnumCase;

typedef struct {
    Code code;
    Str *name;
    Table *table; /* of the cases, by name */
    size_t count;
    EnumCase cases[];
} EnumDeclaration;

const Table *find_enum(const Module *module, Str *name) {
    const Entry *entry = table_find(module->enums, name);
    if (!entry)
        entry = table_find(module->machine->enums, name);
    return entry ? entry->value.table : NULL;
}

/* A module's own enum comes before one of the same name that it imports. */
static void publish_enum(const EnumDeclaration *declaration, const Frame *frame) {
    Value cases = record_value(declaration->table);
    Table *of_root = frame->machine->top_level.root->enums;
    table_set(frame->view->module->enums, declaration->name, cases);
    if (!table_find(of_root, declaration->name))
        table_set(of_root, declaration->name, cases);
    table_set(frame->machine->enums, declaration->name, cases);
}

static Value run_enum(Code *code, Frame *frame) {
    EnumDeclaration *declaration = (EnumDeclaration *)code;
    record_effect("declares", "an enum");
    frame->machine->enum_epoch++;
    for (const EnumCase *each = declaration->cases; each < declaration->cases + declaration->count;
         each++) {
        table_set(frame->machine->cases, each->name, each->value);
        variable_bind(scope_variable(frame->machine->global, each->name), each->value);
        bind(frame, &each->binding, value_retain(each->value));
    }
    return UNIT;
}

static void hoist_enum(const EnumDeclaration *declaration, Frame *frame) {
    frame->machine->enum_epoch++;
    publish_enum(declaration, frame);
    for (const EnumCase *each = declaration->cases; each < declaration->cases + declaration->count;
         each++) {
        table_set(frame->machine->cases, each->name, each->value);
        variable_hoist(scope_variable(frame->machine->global, each->name), each->value);
        variable_hoist(frame_variable(frame, each->binding.link), each->value);
    }
}

Table *compile_cases(Compiler *compiler, const Node *node) {
    Mark mark = temporaries_mark();
    Table *cases = table_new(node_count(node->declaration.members));
    for (const Node *member = node->declaration.members; member; member = member->next) {
        const Node *payload = member->pair.type;
        Str *name = compiler_intern(compiler, member->name);
        table_set(cases, name,
                  payload ? case_constructor(name, conversion_for(payload, ON_PARAMETER))
                          : case_value(name, ABSENT));
    }
    module_keep(compiler->module, record_value(cases));
    temporaries_cut(mark);
    return cases;
}

Code *compile_enum(Compiler *compiler, const Node *node) {
    const Node *members = node->declaration.members;
    size_t size = sizeof(EnumDeclaration) + node_count(members) * sizeof(EnumCase);
    EnumDeclaration *declaration = code_new(compiler, node, run_enum, size);
    const LocalType *type = compiler->types;
    while (type->node != node)
        type = type->previous;
    declaration->name = compiler_intern(compiler, node->name);
    declaration->table = type->cases;
    for (const Node *member = members; member; member = member->next) {
        EnumCase *each = &declaration->cases[declaration->count++];
        each->name = compiler_intern(compiler, member->name);
        each->value = table_get(type->cases, each->name);
        each->binding = resolve_binding(compiler, member->name);
    }
    return &declaration->code;
}

void hoist(Code *statement, Frame *frame) {
    if (statement->run == run_function_declaration)
        hoist_function((FunctionDeclaration *)statement, frame);
    else if (statement->run == run_enum)
        hoist_enum((EnumDeclaration *)statement, frame);
    else if (statement->run == run_struct)
        run_struct(statement, frame);
}
