/* loop.c: `while` and `for`, and the jumps out of them. */
#include "base/interrupt.h"
#include "vm/loops/translator.h"

/* What a `for` goes through. For the items of a sequence, the bounds are positions. */
typedef struct {
    Term start, stop, step, sequence;
} Course;

static int64_t refill_fuel(LoopExchange *exchange) {
    exchange->refills++;
    return interrupt_is_armed();
}

/* Each turn burns fuel, and an empty tank is the time to look for an interrupt. */
static void come_round(Translator *t, const Node *node, const LoopLevel *level, Label head) {
    Routine *routine = t->routine;
    t->loops++;
    t->can_turn |= level == t->levels && routine->is_reachable;
    routine_move(routine, t->fuel, with_constant(t, INTEGER_SUB, t->fuel, 1));
    Label pause = routine_label(routine);
    branch_if_tape_is_full(t, pause);
    routine_branch(routine, IF_NOT_EQUAL, true, t->fuel, constant(t, 0), head);
    routine_bind(routine, pause);
    if (level->stands_alone)
        restart_here(t, true);
    branch_if_tape_is_full(t, exit_label(t, node, NULL, NULL));
    routine_move(routine, t->fuel, constant(t, FUEL));
    Virtual is_armed =
        routine_call(routine, (uintptr_t)refill_fuel, false, routine->argument, 0, 0);
    routine_branch(routine, IF_EQUAL, true, is_armed, constant(t, 0), head);
    routine_jump(routine, exit_label(t, node, NULL, NULL));
}

static LoopLevel new_level(Translator *t, const Node *node) {
    return (LoopLevel){.next = routine_label(t->routine),
                       .end = routine_label(t->routine),
                       .stands_alone = stands_alone(t, node)};
}

static void translate_while(Translator *t, const Node *node) {
    LoopLevel *level = &t->levels[t->level_count++];
    *level = new_level(t, node);
    Label head = routine_label(t->routine);
    routine_bind(t->routine, head);
    if (level->stands_alone)
        restart_here(t, true);
    level->is_in_condition = true;
    translate_condition(t, node->branch.condition, false, level->end);
    level->is_in_condition = false;
    size_t outer = t->variable_count;
    translate_statements(t, node->branch.body, level->stands_alone, false);
    t->variable_count = outer;
    routine_bind(t->routine, level->next);
    come_round(t, node, level, head);
    routine_bind(t->routine, level->end);
    t->level_count--;
}

/* `for` */

static Course course_on_entry(Translator *t, const Node *node) {
    Course course;
    course.start = read_state(t, node, STATE_AT);
    course.stop = read_state(t, node, STATE_STOP);
    course.step = read_state(t, node, STATE_STEP);
    course.sequence = read_state(t, node, STATE_SEQUENCE);
    if (course.step.type.low == course.step.type.high)
        course.step = whole_constant(t, course.step.type.low);
    return course;
}

static Term translate_bound(Translator *t, const Node *node) {
    Term bound = translate(t, node);
    if (!is_numeric(bound))
        return hand_over(t, node, "a bound that is no number");
    const void *site = site_in(node, 2);
    if (bound.type.tag == TERM_WHOLE)
        return bound;
    return to_whole(t, bound, is_doubted(t, site) ? LARGEST_WHOLE : SMALL_WHOLE,
                    exit_label(t, node, site, "a bound that is huge or not whole"));
}

static Course course_of_range(Translator *t, const Node *call) {
    Term bounds[] = {whole_constant(t, 0), NEVER, whole_constant(t, 1)};
    size_t which = call->postfix.items->next ? 0 : 1;
    for (const Node *item = call->postfix.items; item; item = item->next)
        bounds[which++] = translate_bound(t, item);
    if (bounds[2].type.low <= 0 && bounds[2].type.high >= 0)
        require(t, call, IF_NOT_EQUAL, bounds[2].value, constant(t, 0));
    return (Course){
        .start = bounds[0], .stop = bounds[1], .step = bounds[2], .sequence = UNIT_TERM};
}

/* Reading a name, or a field of one, has no effect, so it can be done twice. */
static bool is_range(Translator *t, const Node *node) {
    if (node->kind != NODE_CALL || !node->postfix.items || node_count(node->postfix.items) > 3)
        return false;
    const Node *name = node->postfix.subject;
    if ((name->kind == NODE_FIELD ? name->operand : name)->kind != NODE_NAME)
        return false;
    Term receiver, callee = translate_callee(t, node, &receiver);
    return is_of_kind(callee, KIND_BUILTIN) && receiver.type.tag == TERM_NEVER &&
           callee.sample.native == t->activation->module->machine->range;
}

static Course translate_course(Translator *t, const Node *node) {
    if (is_range(t, node))
        return course_of_range(t, node);
    Term sequence = translate(t, node);
    if (!is_of_kind(sequence, KIND_LIST) && !is_of_kind(sequence, KIND_TENSOR))
        sequence = hand_over(t, node, "a `for` through something that is no sequence");
    return (Course){.start = whole_constant(t, 0),
                    .stop = term_length(t, node, sequence),
                    .step = whole_constant(t, 1),
                    .sequence = sequence};
}

/* Inverting the bits of both sides reverses their order. */
static void leave_at_stop(Translator *t, const Course *course, Virtual at, Label end) {
    Routine *routine = t->routine;
    Virtual stop = course->stop.value;
    bool descends = course->step.type.high <= 0;
    if (!descends && course->step.type.low < 0) {
        Virtual sign = with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, course->step.value, 63);
        at = routine_integer(routine, INTEGER_XOR, at, sign);
        stop = routine_integer(routine, INTEGER_XOR, stop, sign);
    }
    routine_branch(routine, descends ? IF_GREATER : IF_LESS, false, at, stop, end);
}

/* The counter lies between the start and the stop. */
static Term item_of_turn(Translator *t, const Node *node, const Course *course, Virtual at) {
    if (course->sequence.type.tag != TERM_UNIT)
        return item_at(t, node, course->sequence, at, -1);
    TermType start = course->start.type, stop = course->stop.type, step = course->step.type;
    int64_t low = step.low < 0 && stop.low < start.low ? stop.low + 1 : start.low;
    int64_t high = step.high > 0 && stop.high > start.high ? stop.high - 1 : start.high;
    return whole_term(routine_copy(t->routine, at), low, high);
}

static LoopLevel *begin_for(Translator *t, const Node *node, const Course *course) {
    bool has_items = course->sequence.type.tag != TERM_UNIT;
    LoopLevel *level = &t->levels[t->level_count];
    *level = new_level(t, node);
    level->cursor[0] = routine_variable(t->routine, false);
    level->cursor[1] = course->stop.value;
    level->cursor[2] = course->step.value;
    level->cursor[3] = has_items ? course->sequence.value : constant(t, 0);
    level->held = has_items ? held_by_pass(t, course->sequence) : 0;
    routine_move(t->routine, level->cursor[0], course->start.value);
    if (level->stands_alone) {
        t->path[t->depth - 1].level = (uint8_t)t->level_count;
        t->path[t->depth - 1].sequence_kind = has_items ? course->sequence.type.kind : KIND_ABSENT;
    }
    t->level_count++;
    return level;
}

static void translate_turns(Translator *t, const Node *node, const Course *course) {
    Routine *routine = t->routine;
    LoopLevel *level = begin_for(t, node, course);
    Virtual at = level->cursor[0];
    Label head = routine_label(routine);
    routine_bind(routine, head);
    if (level->stands_alone)
        restart_here(t, true);
    leave_at_stop(t, course, at, level->end);
    size_t outer = t->variable_count;
    bind_target(t, node, node->loop.target, item_of_turn(t, node, course, at));
    translate_statements(t, node->loop.body, level->stands_alone, false);
    t->variable_count = outer;
    routine_bind(routine, level->next);
    routine_move(routine, at, routine_integer(routine, INTEGER_ADD, at, course->step.value));
    come_round(t, node, level, head);
    routine_bind(routine, level->end);
    t->level_count--;
}

Term translate_loop(Translator *t, const Node *node) {
    bool is_while = node->kind == NODE_WHILE;
    if ((is_while ? node->branch.body : node->loop.body)->has_import)
        return hand_over(t, node, "an import");
    if (t->level_count == MOST_LOOP_LEVELS)
        return hand_over(t, node, "loops that are nested too deeply");
    if (is_while) {
        translate_while(t, node);
        return UNIT_TERM;
    }
    Course course =
        t->level_count == 0 ? course_on_entry(t, node) : translate_course(t, node->loop.sequence);
    if (t->routine->is_reachable)
        translate_turns(t, node, &course);
    return UNIT_TERM;
}

/* Jumps */

static Term translate_return(Translator *t, const Node *node) {
    TermMerge *result = t->activation->result;
    if (!result)
        return hand_over(t, node, "a `return` after too few turns");
    Term value = node->operand ? translate_for(t, node->operand, result->result.usage) : UNIT_TERM;
    add_result(t, node, value);
    return NEVER;
}

Term translate_jump(Translator *t, const Node *node) {
    if (node->kind == NODE_RETURN)
        return translate_return(t, node);
    if (t->level_count == t->activation->first_level ||
        t->levels[t->level_count - 1].is_in_condition)
        return hand_over(t, node, "a jump outside the body of a loop");
    const LoopLevel *level = &t->levels[t->level_count - 1];
    routine_jump(t->routine, node->kind == NODE_BREAK ? level->end : level->next);
    return NEVER;
}
