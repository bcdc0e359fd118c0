/* Function literals, and the bodies of functions. */
#include "vm/eval/compiler.h"

typedef struct {
    Code code;
    uint32_t slot;
    Code *value;
    Conversion conversion;
} Default;

static Value run_default(Code *code, Frame *frame) {
    Default *fallback = (Default *)code;
    if (!is_absent(frame->slots[fallback->slot]))
        return UNIT;
    Value value = run(fallback->value, frame);
    if (is_jump(value))
        return value;
    frame->slots[fallback->slot] = convert(fallback->conversion, value, &code->span);
    return UNIT;
}

static Code *compile_default(Compiler *compiler, const Node *param, uint32_t slot) {
    Default *fallback = code_new(compiler, param, run_default, sizeof *fallback);
    fallback->slot = slot;
    fallback->value = compile(compiler, param->pair.value);
    fallback->conversion = compiler->function->signature->params[slot].conversion;
    return &fallback->code;
}

/* The prologue, which evaluates defaults and tests and binds the parameters in order, and then the
 * body. */
static Code *compile_entry_and_body(Compiler *compiler, const Node *node, bool shares_region) {
    Code **steps =
        compiler_alloc(compiler, 3 * compiler->function->signature->count + 1, sizeof(Code *));
    size_t count = 0;
    uint32_t slot = 0;
    for (const Node *param = node->function.params; param; param = param->next, slot++) {
        if (param->pair.value)
            steps[count++] = compile_default(compiler, param, slot);
        Code *test = compile_parameter_test(compiler, param, slot);
        if (test)
            steps[count++] = test;
        if (node->has_import)
            steps[count++] =
                compile_binding(compiler, param, param->name, compile_slot(compiler, param, slot));
        else
            resolve_parameter(compiler, param->name, slot);
    }
    const Node *body = node->function.body;
    const ShapeVariable *of_parameters = compiler->shape_variables;
    steps[count++] =
        shares_region ? compile_statements(compiler, body) : compile_statement(compiler, body);
    compiler->shape_variables = of_parameters;
    return with_result_test(compiler, node, compile_sequence(compiler, node, steps, count));
}

static void compile_body(Function *function, Module *module, Compiler *outer) {
    const Node *node = function->node;
    Compiler compiler = {.module = module,
                         .outer = outer,
                         .function = function,
                         .locals = outer ? outer->locals : NULL,
                         .types = outer ? outer->types : module->types};
    /* The parameters share the body's scope, unless a default must not see the body's names. */
    bool shares_region = node->function.body->kind == NODE_BLOCK;
    region_begin(&compiler, &function->region, node->has_import);
    for (const Node *param = node->function.params; param; param = param->next) {
        declare_parameter(&compiler, param->name);
        shares_region &= !param->pair.value;
    }
    function->mention_before = module->last_mention;
    ProbeStart start = probe_start(&compiler);
    if (shares_region)
        declare_statements(&compiler, node->function.body->items);
    function->body = compile_entry_and_body(&compiler, node, shares_region);
    add_probe(&compiler, node, start, &function->body);
    region_end(&compiler, NULL);
    function->last_mention = module->last_mention;
    function->slot_count = compiler.slot_count;
    function->arity = (uint32_t)function->signature->count;
}

static void compile_at_first_call(Function *function, Module *module) {
    module->machine->compiling = module;
    compile_body(function, module, NULL);
    module->machine->compiling = NULL;
}

static void describe_function(Compiler *compiler, const Node *node, Function *function) {
    size_t count = node_count(node->function.params);
    Signature *signature = compiler_alloc(compiler, 1, sizeof *signature + count * sizeof(Param));
    signature->count = signature->positional = count;
    Param *param = signature->params;
    for (const Node *written = node->function.params; written; written = written->next, param++) {
        param->name = written->name->text;
        param->optional = written->pair.value != NULL;
        param->conversion = conversion_for(written->pair.type, ON_PARAMETER);
        function->converts_params |= param->conversion != CONVERT_NOTHING;
    }
    function->signature = signature;
    function->arity = NO_ARITY;
    function->result = conversion_for(node->function.result, ON_RESULT);
    function->name = node->name ? node->name->text.bytes : "anonymous";
    function->node = node;
    function->compile = compile_at_first_call;
    function->older = compiler->module->functions;
    compiler->module->functions = function;
}

typedef struct {
    Code code;
    Function function;
} Literal;

static Value run_closure(Code *code, Frame *frame) {
    Function *function = &((Literal *)code)->function;
    Mark mark = temporaries_mark();
    Closure *closure = closure_new(function, frame->view);
    for (uint32_t i = 0; i < function->capture_count; i++) {
        Capture capture = function->captures[i];
        closure->upvalues[i] =
            retain(capture.is_slot ? upvalue_open(&frame->open, &frame->slots[capture.index])
                                   : frame->closure->upvalues[capture.index]);
    }
    return value_claim(mark, object_value(KIND_CLOSURE, closure));
}

Code *compile_closure(Compiler *compiler, const Node *node) {
    Literal *literal = code_new(compiler, node, run_closure, sizeof *literal);
    describe_function(compiler, node, &literal->function);
    /* An outermost function with no local name or type in sight is compiled lazily, since most of a
     * library is never called. */
    if (compiler->function || compiler->locals || compiler->types != compiler->module->types)
        compile_body(&literal->function, compiler->module, compiler);
    return &literal->code;
}
