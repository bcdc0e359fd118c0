/* Reading, binding and assigning names. */
#include "base/frozen.h"
#include "base/text/suggest.h"
#include "vm/eval/compiler.h"

/* Reading. A name compiles to a slot, to a Variable, or to an upvalue with a fallback that runs
 * while the upvalue is not yet bound. */

typedef struct {
    Code code;
    uint32_t index;
    Code *otherwise;
} UpvalueName;

typedef struct {
    Code code;
    Link link;
    Str *qualified;
    const Table *cases;  /* of the enum of this name that the file declares in scope, or NULL */
    const Local *locals; /* the locals in scope, for a suggestion */
} VariableName;

static Value run_slot(Code *code, Frame *frame) {
    return value_retain(frame->slots[code->slot]);
}

static Value run_upvalue(Code *code, Frame *frame) {
    UpvalueName *name = (UpvalueName *)code;
    Value value = *frame->closure->upvalues[name->index]->place;
    return LIKELY(!is_absent(value)) ? value_retain(value) : run(name->otherwise, frame);
}

static const char *near_miss(const VariableName *name, const Frame *frame) {
    Suggestion suggestion = suggestion_for(str_chars(name->link.name));
    for (const Local *local = name->locals; local; local = local->previous)
        suggestion_offer(&suggestion, local->name->text);
    for (const Scope *scope = frame->view->scope; scope; scope = scope->parent)
        for (const Entry *entry = NULL; (entry = table_next(scope->variables, entry));)
            if (!is_absent(((Variable *)entry->value.object)->value))
                suggestion_offer(&suggestion, str_chars(entry->key));
    for (const Entry *entry = NULL; (entry = table_next(frame->machine->builtins, entry));)
        suggestion_offer(&suggestion, str_chars(entry->key));
    return suggestion_text(&suggestion);
}

static _Noreturn void fail_unbound(const VariableName *name, const Frame *frame,
                                   const char *advice) {
    context.at = &name->code.span;
    const char *suggestion = near_miss(name, frame);
    fail("the name %s is not defined%s", str_c(name->link.name), *suggestion ? suggestion : advice);
}

const Table *cases_of_name(Code *owner, const Frame *frame) {
    while (owner->run == run_upvalue)
        owner = ((UpvalueName *)owner)->otherwise;
    const VariableName *name = (VariableName *)owner;
    return name->cases ? name->cases : find_enum(frame->view->module, name->link.name);
}

static bool stands_before_case(const VariableName *name, const Frame *frame) {
    return name->cases || (name->qualified && table_find(frame->machine->cases, name->qualified));
}

static NO_INLINE Value read_outer_variable(const VariableName *name, Frame *frame) {
    const Variable *variable = variable_in_force(frame_variable(frame, name->link));
    if (!variable && stands_before_case(name, frame))
        return ABSENT;
    if (!variable)
        fail_unbound(name, frame, "");
    return value_retain(variable->value);
}

static Value run_variable(Code *code, Frame *frame) {
    VariableName *name = (VariableName *)code;
    const Variable *variable = frame->view->links[code->link];
    if (LIKELY(variable && !is_absent(variable->value)))
        return value_retain(variable->value);
    return read_outer_variable(name, frame);
}

Value peek_name(Code *name, Frame *frame) {
    for (; name->run == run_upvalue; name = ((UpvalueName *)name)->otherwise) {
        Value value = *frame->closure->upvalues[((UpvalueName *)name)->index]->place;
        if (!is_absent(value))
            return value;
    }
    if (name->slot != NO_SLOT)
        return frame->slots[name->slot];
    Variable *variable = variable_in_force(frame_variable(frame, ((VariableName *)name)->link));
    return variable ? variable->value : ABSENT;
}

bool builtin_qualifies_case(Code *owner, Frame *frame) {
    for (; owner->run == run_upvalue; owner = ((UpvalueName *)owner)->otherwise)
        if (!is_absent(*frame->closure->upvalues[((UpvalueName *)owner)->index]->place))
            return false;
    if (owner->run != run_variable)
        return false;
    const VariableName *name = (VariableName *)owner;
    return stands_before_case(name, frame) &&
           variable_holds_builtin(variable_in_force(frame_variable(frame, name->link)));
}

Address address_of(const Code *code) {
    if (code->run == run_upvalue)
        return (Address){.kind = IN_UPVALUE, .index = (int32_t)((const UpvalueName *)code)->index};
    if (code->slot != NO_SLOT)
        return (Address){.kind = IN_SLOT, .index = code->slot};
    return (Address){.kind = code->link != NO_SLOT ? IN_LINK : IN_CODE, .index = code->link};
}

Code *compile_slot(Compiler *compiler, const Node *node, uint32_t slot) {
    Code *code = code_new(compiler, node, run_slot, sizeof *code);
    code->slot = (int32_t)slot;
    compiler->mentioned |= slot_bit(slot);
    return code;
}

static void add_mention(Compiler *compiler, Link link, Str *member) {
    Mention *mention = compiler_alloc(compiler, 1, sizeof *mention);
    *mention = (Mention){.name = link.name,
                         .member = member,
                         .index = link.index,
                         .older = compiler->module->last_mention};
    compiler->module->last_mention = mention;
}

static Code *resolve_name(Compiler *compiler, const Node *node, const Name *name, Str *qualified) {
    Code *first = NULL, **next = &first;
    for (Local *local = compiler->module->locals[name->index]; local; local = local->shadowed) {
        if (local->owner == compiler) {
            if (local->bound)
                return compile_slot(compiler, node, local->slot);
            continue;
        }
        UpvalueName *upvalue = code_new(compiler, node, run_upvalue, sizeof *upvalue);
        upvalue->index = resolve_upvalue(compiler, local);
        *next = &upvalue->code;
        next = &upvalue->otherwise;
        if (local->bound)
            return first;
    }
    VariableName *variable = code_new(compiler, node, run_variable, sizeof *variable);
    variable->link = resolve_link(compiler, name);
    if (compiler->function)
        add_mention(compiler, variable->link, qualified);
    variable->code.link = (int32_t)name->index;
    variable->qualified = qualified;
    const LocalType *type = qualified ? resolve_type(compiler, name) : NULL;
    variable->cases = type ? type->cases : NULL;
    variable->locals = compiler->locals;
    *next = &variable->code;
    return first;
}

Code *compile_name(Compiler *compiler, const Node *node, const Name *name, Str *qualified) {
    static const NoteKind kinds[] = {
        [IN_SLOT] = NOTED_SLOT, [IN_LINK] = NOTED_LINK, [IN_UPVALUE] = NOTED_UPVALUE};
    Code *code = resolve_name(compiler, node, name, qualified);
    Address address = address_of(code);
    note_name(compiler, node, kinds[address.kind], address.index);
    return code;
}

/* Binding */

typedef struct {
    Code code;
    Code *value;
    Conversion conversion;
    Binding binding;
} Let;

static Value run_let(Code *code, Frame *frame) {
    Let *let = (Let *)code;
    Value value = run(let->value, frame);
    if (is_jump(value))
        return value;
    bind(frame, &let->binding, convert(let->conversion, value, &code->span));
    return UNIT;
}

ALWAYS_INLINE Value store_in_slot(Code *code, Frame *frame, Conversion conversion) {
    Let *let = (Let *)code;
    Value value = fetch(let->value, frame);
    if (is_jump(value))
        return value;
    value = convert(conversion, value, &code->span);
    value_replace(&frame->slots[let->binding.slot], value);
    return UNIT;
}

static Value run_slot_store(Code *code, Frame *frame) {
    return store_in_slot(code, frame, CONVERT_NOTHING);
}

static Value run_integer_store(Code *code, Frame *frame) {
    return store_in_slot(code, frame, CONVERT_TO_I64);
}

static Code *let_new(Compiler *compiler, const Node *node, Binding binding, Conversion conversion,
                     Code *value) {
    Let *let = code_new(compiler, node, run_let, sizeof *let);
    if (binding.slot != NO_SLOT && conversion == CONVERT_NOTHING)
        let->code.run = run_slot_store;
    else if (binding.slot != NO_SLOT && conversion == CONVERT_TO_I64)
        let->code.run = run_integer_store;
    let->value = value;
    let->conversion = conversion;
    let->binding = binding;
    return &let->code;
}

Code *compile_binding(Compiler *compiler, const Node *node, const Name *name, Code *value) {
    return let_new(compiler, node, resolve_binding(compiler, name), CONVERT_NOTHING, value);
}

/* Assigning */

typedef struct {
    Code code;
    Code *value, *name;
} Assignment;

static _Noreturn void fail_captured(const Code *name) {
    const Span *at = context.at = &name->span;
    fail_frozen(scratch_text("assign to %.*s, a variable", (int)(at->range.end - at->range.begin),
                             at->source->text.bytes + at->range.begin));
}

/* Stores into the innermost existing variable. Takes over the caller's reference. */
static void assign(Code *name, Frame *frame, Value value) {
    for (; name->run == run_upvalue; name = ((UpvalueName *)name)->otherwise) {
        Upvalue *upvalue = frame->closure->upvalues[((UpvalueName *)name)->index];
        if (!is_absent(*upvalue->place)) {
            if (is_frozen(upvalue)) {
                value_temporary(value);
                fail_captured(name);
            }
            container_will_hold(&upvalue->container, value);
            value_replace(upvalue->place, value);
            return;
        }
    }
    if (name->slot != NO_SLOT) {
        value_replace(&frame->slots[name->slot], value);
        return;
    }
    Mark mark = temporaries_mark();
    value_temporary(value);
    Variable *variable = variable_in_force(frame_variable(frame, ((VariableName *)name)->link));
    if (!variable)
        fail_unbound((VariableName *)name, frame, "; `let` makes a new variable");
    if (is_frozen(variable) || (frame->machine->is_in_item && variable_holds_builtin(variable)))
        fail_captured(name);
    variable_bind(variable, value);
    temporaries_cut(mark);
}

static Value run_assignment(Code *code, Frame *frame) {
    Assignment *assignment = (Assignment *)code;
    Value value = run(assignment->value, frame);
    if (is_jump(value))
        return value;
    int32_t link = assignment->name->link;
    Variable *variable = link != NO_SLOT ? frame->view->links[link] : NULL;
    if (variable && variable->bound && !is_frozen(variable))
        value_replace(&variable->value, value);
    else
        assign(assignment->name, frame, value);
    return UNIT;
}

/* Destructuring */

typedef struct {
    bool is_kept; /* it is not `_` */
    Binding binding;
    Code *name; /* to assign to, instead of binding */
} TupleTarget;

struct TuplePattern {
    size_t count;
    TupleTarget parts[];
};

static TuplePattern *tuple_new(Compiler *compiler, const Node *names, bool assigns) {
    TuplePattern *tuple =
        compiler_alloc(compiler, 1, sizeof *tuple + node_count(names->items) * sizeof(TupleTarget));
    for (const Node *name = names->items; name; name = name->next) {
        TupleTarget *part = &tuple->parts[tuple->count++];
        part->is_kept = !is_discard(name);
        if (part->is_kept && assigns)
            part->name = compile_name(compiler, name, name->name, NULL);
        else if (part->is_kept)
            part->binding = resolve_target(compiler, name);
    }
    return tuple;
}

TuplePattern *compile_tuple(Compiler *compiler, const Node *names) {
    return tuple_new(compiler, names, false);
}

/* Storing to a name cannot change the sequence, so its items are read one at a time. */
void bind_tuple(Frame *frame, const TuplePattern *tuple, Value whole, const Span *at) {
    Mark start = temporaries_mark();
    value_temporary(whole);
    context.at = at;
    if (!value_is_sequence(whole) || sequence_length(whole) != tuple->count)
        fail("cannot take %s apart into %zu names", value_description(whole), tuple->count);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < tuple->count; i++) {
        const TupleTarget *part = &tuple->parts[i];
        if (!part->is_kept)
            continue;
        Value value = value_claim(mark, sequence_item(whole, i));
        if (part->name)
            assign(part->name, frame, value);
        else
            bind(frame, &part->binding, value);
    }
    temporaries_cut(start);
}

typedef struct {
    Code code;
    Code *value;
    TuplePattern *tuple;
} Destructuring;

static Value run_destructuring(Code *code, Frame *frame) {
    Destructuring *destructuring = (Destructuring *)code;
    Value whole = run(destructuring->value, frame);
    if (is_jump(whole))
        return whole;
    bind_tuple(frame, destructuring->tuple, whole, &code->span);
    return UNIT;
}

static Code *compile_destructuring(Compiler *compiler, const Node *node) {
    const Node *names = node->assign.target;
    Destructuring *destructuring =
        code_new(compiler, names, run_destructuring, sizeof *destructuring);
    destructuring->value = compile(compiler, node->assign.value);
    destructuring->tuple = tuple_new(compiler, names, node->kind == NODE_ASSIGN);
    return &destructuring->code;
}

/* Statements */

Code *compile_let(Compiler *compiler, const Node *node) {
    if (node->assign.target->kind == NODE_TUPLE)
        return compile_destructuring(compiler, node);
    Code *value = with_let_test(compiler, node, compile(compiler, node->assign.value));
    return let_new(compiler, node, resolve_target(compiler, node->assign.target),
                   conversion_for(node->assign.type, ON_LET), value);
}

Code *compile_name_assignment(Compiler *compiler, const Node *node) {
    const Node *target = node->assign.target;
    if (target->kind == NODE_TUPLE)
        return compile_destructuring(compiler, node);
    Code *name = compile_name(compiler, target, target->name, NULL);
    Code *value = compile(compiler, node->assign.value);
    if (node->op != TOKEN_ASSIGN)
        value = compile_operation(compiler, node, name, value);
    if (name->slot != NO_SLOT && make_accumulation(value, name->slot))
        return value;
    if (name->slot != NO_SLOT)
        return let_new(compiler, node, (Binding){.slot = name->slot}, CONVERT_NOTHING, value);

    Assignment *assignment = code_new(compiler, node, run_assignment, sizeof *assignment);
    assignment->name = name;
    assignment->value = value;
    return &assignment->code;
}
