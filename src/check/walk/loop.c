/* Loops, by iteration to a fixed point with widening. */
#include "check/walk/loop.h"

#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/domain/sequence.h"
#include "check/walk/walk.h"

void begin_for(Checker *c, LoopWalk *loop, const Node *node) {
    const AbstractValue *sequence = walk(c, node->loop.sequence);
    if (!may_be_sequence(sequence))
        sequence =
            runtime_error(c, node->loop.sequence,
                          "`for` goes through a list or a tensor with an axis, and this is %s",
                          abstract_text(c, sequence));
    *loop = (LoopWalk){.node = node, .sequence = sequence, .length = length_of(c, sequence)};
    merge_begin_at_loop(c, &loop->exit);
}

void walk_loop_body(Checker *c, LoopWalk *loop, const Node *body) {
    LoopWalk *outer = c->activation->loop;
    merge_begin_at_loop(c, &loop->next_turn);
    c->activation->loop = loop;
    walk_dropped(c, body);
    c->activation->loop = outer;
    merge_finish(c, &loop->next_turn, NEVER);
}

void take_for_turn(Checker *c, void *loop, Dim index) {
    LoopWalk *each = loop;
    Env *outer = c->env;
    c->env = env_new(c, outer, ENV_BLOCK);
    declare_names(c, each->node->loop.target, item_in_loop(c, each->sequence, each->length, index));
    walk_loop_body(c, each, each->node->loop.body);
    c->env = outer;
}

Merge *jump_target(Checker *c, const Node *jump) {
    LoopWalk *loop = c->activation->loop;
    bool is_break = jump->kind == NODE_BREAK;
    if (loop)
        return is_break ? &loop->exit : &loop->next_turn;
    runtime_error(c, jump, "`%s` is not inside a loop of this function",
                  is_break ? "break" : "continue");
    return NULL;
}

/* Widening. Joins alone need not converge, since a value can nest deeper at each turn. */
static void widen_to_unknown(Checker *c, const Merge *head) {
    for (const CellChange *change = head->changes; change; change = change->next) {
        AbstractCell *cell = change->cell;
        if (cell->born < head->began) {
            escape(c, cell->value);
            cell_write(c, cell, cell->is_contents ? abstract_any(cell->value->kind) : UNKNOWN);
        }
    }
}

/* Each trial takes a turn from the present state and joins the outcome to it. If that changes
 * anything, the turn was walked on too narrow a state, and its diagnostics are withdrawn. */
void repeat_to_fixed_point(Checker *c, const Node *cause, TurnFn *turn, void *loop) {
    enum { TRIALS_BEFORE_WIDENING = 4 };
    struct Raised *raised_so_far = c->log.all;
    Time began = c->steps, oldest_loss = c->flow.oldest_loss,
         oldest_overwrite = c->flow.oldest_overwrite;
    c->log.trials++;
    for (size_t trial = 1; !c->flow.is_dead; trial++) {
        c->flow.oldest_loss = c->flow.oldest_overwrite = SIZE_MAX;
        Merge head;
        merge_begin_at_loop(c, &head);
        merge_branch(c, &head, cause, NEVER);
        turn(c, loop, OPEN);
        merge_finish(c, &head, NEVER);

        oldest_loss = min_size(oldest_loss, c->flow.oldest_loss);
        oldest_overwrite = min_size(oldest_overwrite, c->flow.oldest_overwrite);
        if (!head.has_widened && c->flow.oldest_loss >= head.began &&
            c->flow.oldest_overwrite > began)
            break;
        withdraw_diagnostics(c, raised_so_far);
        if (trial >= TRIALS_BEFORE_WIDENING)
            widen_to_unknown(c, &head);
    }
    c->log.trials--;
    c->flow.oldest_loss = oldest_loss;
    c->flow.oldest_overwrite = oldest_overwrite;
}
