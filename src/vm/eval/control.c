/* Blocks, `if`, loops and the jumps out of them. */
#include "base/text/progress.h"
#include "transforms/record.h"
#include "vm/eval/compiler.h"
#include "vm/loops/hot.h"
#include "vm/print.h"

/* Blocks */

/* A `map` or a `pmap` whose list is dropped is a loop, so its results are dropped too. */
static bool is_call_of_map(const Node *node) {
    const Node *callee = node->kind == NODE_CALL ? node->postfix.subject : NULL;
    return callee && (name_is(callee->name, "map") || name_is(callee->name, "pmap"));
}

/* The Err that would be lost with a statement's value, or ABSENT. */
static Value lost_error(Value value, const Node *statement) {
    if (value.kind == KIND_LIST && is_call_of_map(value_origin(statement)))
        for (size_t i = 0; i < value.list->count; i++)
            if (is_err(value.list->items[i]))
                return value.list->items[i];
    return is_err(value) ? value : ABSENT;
}

void drop_value(Value value, const Module *module, const Node *statement) {
    Value error = lost_error(value, statement);
    if (LIKELY(is_absent(error))) {
        value_release(value);
        return;
    }
    value_temporary(value);
    Span *at = scratch(1, sizeof *at);
    *at = (Span){.source = &module->source, .range = value_origin(statement)->at};
    context.at = at;
    Text *shown = text_new();
    text_append_abridged(shown, error);
    fail(DROPPED_ERR_FORMAT, shown->bytes);
}

typedef struct {
    Code code;
    Code **steps, **last;
    const Node *node; /* a block, whose statements are the steps; or a function, for its prologue */
} Sequence;

static NO_INLINE void drop_step(const Sequence *sequence, Code **step, Value value, Frame *frame) {
    if (sequence->node->kind == NODE_FUNCTION) { /* the step tested an argument */
        value_release(value);
        return;
    }
    const Node *statement = sequence->node->items;
    for (Code **each = sequence->steps; each < step; each++)
        statement = statement->next;
    drop_value(value, frame->view->module, statement);
}

ALWAYS_INLINE Value run_steps(const Sequence *sequence, Frame *frame) {
    for (Code **step = sequence->steps; step < sequence->last; step++) {
        Value value = run(*step, frame);
        if (UNLIKELY(value.kind != KIND_UNIT)) {
            if (value.kind == KIND_JUMP)
                return value;
            if (UNLIKELY(is_err(value) || value.kind == KIND_LIST))
                drop_step(sequence, step, value, frame);
            else
                value_release(value);
        }
    }
    return run(*sequence->last, frame);
}

static Value run_sequence(Code *code, Frame *frame) {
    return run_steps((Sequence *)code, frame);
}

/* The same as run(), for what is usually several statements. */
ALWAYS_INLINE Value run_body(Code *code, Frame *frame) {
    return code->run == run_sequence ? run_steps((Sequence *)code, frame) : run(code, frame);
}

Code *compile_sequence(Compiler *compiler, const Node *node, Code **steps, size_t count) {
    if (count <= 1)
        return count ? steps[0] : compile_constant(compiler, node, UNIT);
    Sequence *sequence = code_new(compiler, node, run_sequence, sizeof *sequence);
    sequence->node = node;
    sequence->steps = steps;
    sequence->last = steps + count - 1;
    return &sequence->code;
}

/* A `return` that ends a function's body needs no jump, so only its operand is compiled. */
static const Node *without_final_return(const Compiler *compiler, const Node *block,
                                        const Node *statement) {
    bool ends_body =
        compiler->function && block == compiler->function->node->function.body && !statement->next;
    bool returns_value = statement->kind == NODE_RETURN && statement->operand;
    return ends_body && returns_value ? statement->operand : statement;
}

/* For a node at which the tree-walker may have to take over from a compiled loop. */
static Code *noted(Compiler *compiler, const Node *node, Code *code) {
    return compiler->loop_depth > 0 ? note_code(compiler, node, code) : code;
}

Code *compile_statements(Compiler *compiler, const Node *block) {
    Code **steps = compiler_alloc(compiler, node_count(block->items), sizeof(Code *));
    size_t count = 0;
    for (const Node *statement = block->items; statement; statement = statement->next) {
        Code *code = compile_statement(compiler, without_final_return(compiler, block, statement));
        steps[count++] = noted(compiler, statement, code);
    }
    return compile_sequence(compiler, block, steps, count);
}

typedef struct {
    Code code;
    Region region;
    Code *body;
} BlockCode;

static Value run_block(Code *code, Frame *frame) {
    BlockCode *block = (BlockCode *)code;
    region_enter(&block->region, frame);
    Value value = run_body(block->body, frame);
    region_leave(&block->region, frame);
    return value;
}

Code *compile_block(Compiler *compiler, const Node *node) {
    BlockCode *block = code_new(compiler, node, run_block, sizeof *block);
    Region *outer = region_begin(compiler, &block->region, node->has_import);
    declare_statements(compiler, node->items);
    block->body = compile_statements(compiler, node);
    region_end(compiler, outer);
    return block->region.count || block->region.has_scope ? &block->code : block->body;
}

/* `if` and `while` */

typedef struct {
    Code code;
    Code *condition, *body, *otherwise;
} IfCode;

bool consume_truth_slowly(Value value, const Code *from) {
    context.at = &from->span;
    Mark mark = temporaries_mark();
    bool truth = value_is_true(value_temporary(value));
    temporaries_cut(mark);
    return truth;
}

/* Gives a Bool, or a jump. */
ALWAYS_INLINE Value run_condition(Code *code, Frame *frame) {
    Value value = run(code, frame);
    if (LIKELY(value.kind == KIND_BOOL) || is_jump(value))
        return value;
    return bool_value(consume_truth_slowly(value, code));
}

static Value run_if(Code *code, Frame *frame) {
    IfCode *branch = (IfCode *)code;
    Value condition = run_condition(branch->condition, frame);
    if (is_jump(condition))
        return condition;
    if (condition.i64)
        return fetch(branch->body, frame);
    return branch->otherwise ? run(branch->otherwise, frame) : UNIT;
}

Code *compile_if(Compiler *compiler, const Node *node) {
    IfCode *branch = code_new(compiler, node, run_if, sizeof *branch);
    branch->condition = compile_condition(compiler, node->branch.condition);
    const Node *body = node->branch.body, *otherwise = node->branch.otherwise;
    branch->body = noted(compiler, body, compile(compiler, body));
    if (otherwise)
        branch->otherwise = noted(compiler, otherwise, compile(compiler, otherwise));
    return &branch->code;
}

/* Drops the value of a loop's body. Returns whether it was a `break` or a `return`. */
ALWAYS_INLINE bool ends_loop(Value value, const Node *body, const Frame *frame) {
    if (LIKELY(value.kind == KIND_UNIT))
        return false;
    if (value.kind == KIND_JUMP)
        return value.i64 != JUMP_CONTINUE;
    drop_value(value, frame->view->module, body);
    return false;
}

static Value value_of_ended_loop(Value jump) {
    return jump.i64 == JUMP_BREAK ? UNIT : jump;
}

typedef struct {
    Code code;
    Code *condition, *body;
    const Node *block;
    Region region; /* the body's */
    LoopHeat heat;
} While;

/* Lets machine code run the loop for as long as it can. Gives the loop's value if it has ended, and
 * otherwise ABSENT: then a turn is to begin, at the cursor if there is one. */
static Value run_hot(Code *loop, LoopHeat *heat, Frame *frame, LoopCursor *cursor);

static Value run_while(Code *code, Frame *frame) {
    While *loop = (While *)code;
    for (;;) {
        if (loop_is_due(&loop->heat)) {
            Value ended = run_hot(code, &loop->heat, frame, NULL);
            if (!is_absent(ended))
                return ended;
            continue;
        }
        check_interrupt(&code->span);
        Value value = run_condition(loop->condition, frame);
        if (is_jump(value))
            return value;
        if (!value.i64)
            return UNIT;
        region_enter(&loop->region, frame);
        value = run_body(loop->body, frame);
        region_leave(&loop->region, frame);
        if (ends_loop(value, loop->block, frame))
            return value_of_ended_loop(value);
    }
}

Code *compile_while(Compiler *compiler, const Node *node) {
    const Node *body = node->branch.body;
    While *loop = code_new(compiler, node, run_while, sizeof *loop);
    loop->heat = loop_heat_new(node, &loop->code.span);
    loop->condition = compile_condition(compiler, node->branch.condition);
    Region *outer = region_begin(compiler, &loop->region, body->has_import);
    ProbeStart start = probe_start(compiler);
    declare_statements(compiler, body->items);
    compiler->loop_depth++;
    loop->block = body;
    loop->body = compile_statements(compiler, body);
    add_probe(compiler, loop->block, start, &loop->body);
    compiler->loop_depth--;
    region_end(compiler, outer);
    return &loop->code;
}

/* `for` */

typedef struct {
    Code code;
    Code *sequence, *body;
    const Node *block;
    bool goes_through_call;
    Region region; /* of the loop's variables and the body's */
    Binding binding;
    TuplePattern *tuple; /* or NULL */
    LoopHeat heat;
} For;

static NO_INLINE void enter_turn_slowly(For *loop, Frame *frame, Value item) {
    region_enter(&loop->region, frame);
    if (loop->tuple)
        bind_tuple(frame, loop->tuple, item, &loop->code.span);
    else
        bind(frame, &loop->binding, item);
}

/* Takes over the reference to the item, and gives the body's value. */
ALWAYS_INLINE Value run_turn(For *loop, Frame *frame, Value item) {
    if (LIKELY(loop->binding.slot != NO_SLOT))
        frame->slots[loop->binding.slot] = item;
    else
        enter_turn_slowly(loop, frame, item);
    check_interrupt(&loop->code.span);
    Value value = run_body(loop->body, frame);
    region_leave(&loop->region, frame);
    return value;
}

typedef struct {
    int64_t start, stop, step;
} Steps;

/* `bar`, in the functions below, is NULL unless one is being drawn. */

static NO_INLINE Value run_for_numbers(For *loop, Frame *frame, Steps steps, Progress *bar) {
    for (int64_t i = steps.start; steps.step > 0 ? i < steps.stop : i > steps.stop;) {
        if (loop_is_due(&loop->heat) && !bar) {
            LoopCursor cursor = {.at = i, .stop = steps.stop, .step = steps.step};
            Value ended = run_hot(&loop->code, &loop->heat, frame, &cursor);
            if (!is_absent(ended))
                return ended;
            i = cursor.at;
            continue;
        }
        Value value = run_turn(loop, frame, number_value((double)i));
        if (ends_loop(value, loop->block, frame))
            return value_of_ended_loop(value);
        if (UNLIKELY(bar))
            progress_step(bar);
        if (__builtin_add_overflow(i, steps.step, &i))
            break;
    }
    return UNIT;
}

static NO_INLINE Value run_for_items(For *loop, Frame *frame, const Pass *pass, size_t i,
                                     Progress *bar) {
    Mark mark = temporaries_mark();
    while (i < pass->count) {
        if (loop_is_due(&loop->heat) && !bar && pass->intact == pass->count) {
            LoopCursor cursor = {.at = (int64_t)i,
                                 .stop = (int64_t)pass->count,
                                 .step = 1,
                                 .sequence = pass->sequence};
            Value ended = run_hot(&loop->code, &loop->heat, frame, &cursor);
            if (!is_absent(ended))
                return ended;
            i = (size_t)cursor.at;
            continue;
        }
        context.at = &loop->code.span;
        Value item = pass->sequence.kind == KIND_LIST && i < pass->intact
                         ? value_retain(pass->sequence.list->items[i])
                         : value_claim(mark, pass_item(pass, i));
        Value value = run_turn(loop, frame, item);
        if (ends_loop(value, loop->block, frame))
            return value_of_ended_loop(value);
        if (UNLIKELY(bar))
            progress_step(bar);
        i++;
    }
    return UNIT;
}

/* Gives a jump, or else the sequence as a temporary. For a call of `range` it sets *steps in place
 * of building the list, and gives ABSENT. */
ALWAYS_INLINE Value evaluate_sequence(const For *loop, Code *code, Frame *frame, Steps *steps) {
    static const char *const names[] = {"start", "stop", "step"};
    Code *const *arguments;
    size_t count = loop->goes_through_call ? range_arguments(code, frame, &arguments) : 0;
    if (count == 0)
        return value_temporary(fetch(code, frame));

    int64_t bounds[] = {0, 0, 1};
    assert(count <= COUNT_OF(bounds));
    for (size_t i = 0; i < count; i++) {
        Mark mark = temporaries_mark();
        Value value = value_temporary(fetch(arguments[i], frame));
        if (is_jump(value))
            return value;
        size_t which = count == 1 ? 1 : i;
        context.at = &code->span;
        frame->machine->frame->callee = "range";
        bounds[which] = value_count(value, names[which]);
        if (bounds[2] == 0)
            fail_expected("step", "at least 1 or at most -1", value);
        frame->machine->frame->callee = NULL;
        temporaries_cut(mark);
    }
    *steps = (Steps){.start = bounds[0], .stop = bounds[1], .step = bounds[2]};
    return ABSENT;
}

static NO_INLINE Progress *start_bar(Value label, size_t total) {
    record_effect("calls", "progress");
    if (!is_absent(label) && label.kind != KIND_STR)
        fail_expected("the label of `progress`", "a Str", label);
    return progress_start(is_absent(label) ? chars_of("") : str_chars(label.str), (double)total);
}

/* Leaves temporaries, the bar among them. */
ALWAYS_INLINE Value run_whole_loop(For *loop, Frame *frame) {
    Code *label_code = NULL;
    Code *watched =
        loop->goes_through_call ? progress_arguments(loop->sequence, frame, &label_code) : NULL;
    Steps steps = {0};
    Value sequence = evaluate_sequence(loop, watched ? watched : loop->sequence, frame, &steps);
    if (is_jump(sequence))
        return sequence;
    Value label = label_code ? value_temporary(fetch(label_code, frame)) : ABSENT;
    if (is_jump(label))
        return label;

    context.at = &loop->code.span;
    if (is_absent(sequence))
        return run_for_numbers(
            loop, frame, steps,
            watched ? start_bar(label, range_length(steps.start, steps.stop, steps.step)) : NULL);
    if (!value_is_sequence(sequence))
        fail_expected("what `for` goes through", "a list or a tensor with an axis", sequence);
    const Pass *pass = pass_start(sequence);
    return run_for_items(loop, frame, pass, 0, watched ? start_bar(label, pass->count) : NULL);
}

static Value run_for(Code *code, Frame *frame) {
    Mark mark = temporaries_mark();
    Value value = run_whole_loop((For *)code, frame);
    temporaries_cut(mark);
    return value;
}

Code *compile_for(Compiler *compiler, const Node *node) {
    const Node *target = node->loop.target, *sequence = node->loop.sequence;
    For *loop = code_new(compiler, node, run_for, sizeof *loop);
    loop->heat = loop_heat_new(node, &loop->code.span);
    loop->sequence = compile(compiler, sequence);
    loop->goes_through_call = keep_call_general(loop->sequence);

    Region *outer = region_begin(compiler, &loop->region, node->loop.body->has_import);
    declare_target(compiler, target);
    ProbeStart start = probe_start(compiler);
    declare_statements(compiler, node->loop.body->items);
    loop->binding.slot = NO_SLOT;
    if (target->kind == NODE_TUPLE)
        loop->tuple = compile_tuple(compiler, target);
    else
        loop->binding = resolve_target(compiler, target);
    compiler->loop_depth++;
    loop->block = node->loop.body;
    loop->body = compile_statements(compiler, loop->block);
    add_probe(compiler, loop->block, start, &loop->body);
    compiler->loop_depth--;
    region_end(compiler, outer);
    return &loop->code;
}

/* Taking over from a compiled loop. Each function finishes one construct around the statement at
 * which the machine code stopped. */

static Value resume(const LoopStop *stop, const Waypoint *way, Frame *frame);

static Value resume_statements(const LoopStop *stop, const Waypoint *way, Frame *frame) {
    Module *module = frame->view->module;
    Value value = resume(stop, way, frame);
    for (const Node *node = way->node; node->next && !is_jump(value); node = node->next) {
        drop_value(value, module, node);
        value = run(noted_code(&module->notes, &module->arena, node->next), frame);
    }
    return value;
}

/* As run_hot(), for the rest of the turn that the stop is in, if it is in one. */
static Value resume_turn(Code *loop, const LoopStop *stop, const Waypoint *way, Frame *frame,
                         LoopCursor *cursor) {
    if (cursor)
        *cursor = stop->cursors[way->level];
    if (way == stop->last)
        return ABSENT;
    Value value = resume_statements(stop, way + 1, frame);
    region_leave(cursor ? &((For *)loop)->region : &((While *)loop)->region, frame);
    if (ends_loop(value, cursor ? ((For *)loop)->block : ((While *)loop)->block, frame))
        return value_of_ended_loop(value);
    if (cursor)
        cursor->at += cursor->step;
    return ABSENT;
}

/* The list may have grown since the loop began. */
static Value resume_for(For *loop, const LoopStop *stop, const Waypoint *way, Frame *frame) {
    Mark mark = temporaries_mark();
    LoopCursor cursor = stop->cursors[way->level];
    Pass *pass = is_absent(cursor.sequence) ? NULL : pass_start(cursor.sequence);
    if (pass)
        pass->count = pass->intact = (size_t)cursor.stop;
    Value value = resume_turn(&loop->code, stop, way, frame, &cursor);
    Steps rest = {.start = cursor.at, .stop = cursor.stop, .step = cursor.step};
    if (is_absent(value))
        value = pass ? run_for_items(loop, frame, pass, (size_t)cursor.at, NULL)
                     : run_for_numbers(loop, frame, rest, NULL);
    temporaries_cut(mark);
    return value;
}

/* A block with no variables has the code of its one statement. If that is another block, its region
 * is left twice, which does no harm. */
static Value resume(const LoopStop *stop, const Waypoint *way, Frame *frame) {
    if (way == stop->last && !stop->is_at_head)
        return run(way->code, frame);
    Code *code = behind_stack_check(behind_profiling(way->code));
    if (way->node->kind == NODE_IF)
        return resume(stop, way + 1, frame);
    if (way->node->kind == NODE_FOR)
        return resume_for((For *)code, stop, way, frame);
    if (way->node->kind == NODE_WHILE) {
        Value ended = resume_turn(code, stop, way, frame, NULL);
        return is_absent(ended) ? run(code, frame) : ended;
    }
    Value value = resume_statements(stop, way + 1, frame);
    if (code->run == run_block)
        region_leave(&((BlockCode *)code)->region, frame);
    return value;
}

static NO_INLINE Value run_hot(Code *loop, LoopHeat *heat, Frame *frame, LoopCursor *cursor) {
    Mark mark = temporaries_mark();
    LoopStop stop;
    LoopOutcome outcome = loop_run_hot(heat, frame, cursor, &stop);
    Value value = outcome == LOOP_ENDED ? UNIT : ABSENT;
    if (outcome == LOOP_STOPPED)
        value = resume_turn(loop, &stop, stop.first, frame, cursor);
    temporaries_cut(mark);
    return value;
}

/* Jumps */

typedef struct {
    Code code;
    Code *value;
} Return;

static Value run_return(Code *code, Frame *frame) {
    Value value = fetch(((Return *)code)->value, frame);
    if (is_jump(value))
        return value;
    frame->result = value;
    return jump_value(JUMP_RETURN);
}

Code *compile_jump(Compiler *compiler, const Node *node) {
    if (node->kind == NODE_RETURN) {
        Return *jump = code_new(compiler, node, run_return, sizeof *jump);
        jump->value = node->operand ? compile(compiler, node->operand)
                                    : compile_constant(compiler, node, UNIT);
        return &jump->code;
    }
    bool breaks = node->kind == NODE_BREAK;
    if (compiler->loop_depth > 0)
        return compile_constant(compiler, node, jump_value(breaks ? JUMP_BREAK : JUMP_CONTINUE));
    return compile_failure(
        compiler, node,
        scratch_text("`%s` is not inside a loop of this function", breaks ? "break" : "continue"));
}
