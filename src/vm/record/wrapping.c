#include "vm/record/wrapping.h"

#include "base/error.h"
#include "transforms/batch.h"
#include "transforms/forward.h"
#include "transforms/graph.h"
#include "transforms/record.h"
#include "transforms/reverse.h"

static bool is_forward(const Level *level) {
    return level->transform == &forward_mode;
}

static bool is_reverse(const Level *level) {
    return level->transform == &reverse_mode;
}

/* A checkpoint must be able to repeat each operation. */
static bool is_in_checkpoint(const Level *level) {
    return is_reverse(level) && ((const ReverseLevel *)level)->is_in_checkpoint;
}

static Array *wrapped(Level *level, Array *primal, Array *tangent) {
    return is_forward(level) ? trace_wrap(level, primal, tangent)
                             : batch_wrap((BatchLevel *)level, primal);
}

/* Recording */

static uint32_t role_of(const Wrapping *wrapping, const Level *level) {
    for (uint32_t role = 0; role < wrapping->role_count; role++)
        if (wrapping->roles[role].running == level)
            return role;
    return NO_LEVEL;
}

static void require_reverse_outermost(const Wrapping *wrapping, const Level *level) {
    for (uint32_t i = 0; i < wrapping->role_count; i++) {
        const Level *other = wrapping->roles[i].running;
        if (is_reverse(other->depth > level->depth ? other : level))
            fail("it runs under reverse mode inside another transform");
    }
}

static uint32_t add_role(Wrapping *wrapping, Level *level) {
    if (wrapping->role_count == MOST_LEVELS || level->depth == SIZE_MAX || is_in_checkpoint(level))
        fail("it runs under a checkpoint, or too many transforms");
    require_reverse_outermost(wrapping, level);
    if (is_reverse(level)) {
        wrapping->pullback = retain(pullback_new());
        wrapping->stand_in = retain(pullback_stand_in(wrapping->pullback, level));
    }
    wrapping->roles[wrapping->role_count] =
        (LevelRole){.transform = level->transform, .depth = level->depth, .running = level};
    return wrapping->role_count++;
}

static void add_plain_layer(Wrapping *wrapping, const Array *x) {
    growing_push(wrapping->layers, ((Layer){.role = NO_LEVEL,
                                            .input = (uint32_t)recorder()->flow->inputs.count,
                                            .form = retain(array_hollow(x->dtype, x->shape))}));
}

Array *wrapping_input(Wrapping *wrapping, Array *x) {
    x = trace_live(x);
    if (!x->traced) {
        add_plain_layer(wrapping, x);
        return record_input(x);
    }
    Level *level = ((Traced *)x)->level;
    uint32_t role = role_of(wrapping, level);
    role = role == NO_LEVEL ? add_role(wrapping, level) : role;
    growing_push(wrapping->layers, ((Layer){.role = role}));
    if (is_reverse(level)) {
        Array *primal = trace_live(x->owner);
        if (primal->traced)
            fail("it runs under reverse mode inside another transform");
        add_plain_layer(wrapping, primal);
        return pullback_input(wrapping->stand_in, primal);
    }
    Array *primal = wrapping_input(wrapping, x->owner);
    return wrapped(level, primal,
                   is_forward(level) ? wrapping_input(wrapping, ((Traced *)x)->companion) : NULL);
}

uint32_t wrapping_output(Wrapping *wrapping, Array *x) {
    x = trace_live(x);
    Traced *traced = (Traced *)x;
    if (x->traced && traced->level == wrapping->stand_in)
        return pullback_output(wrapping->stand_in, traced);
    Rewrap rewrap = {.role = x->traced ? role_of(wrapping, traced->level) : NO_LEVEL};
    if (rewrap.role == NO_LEVEL)
        return dataflow_output(recorder()->flow, record_node(x));
    rewrap.primal = wrapping_output(wrapping, x->owner);
    rewrap.tangent =
        is_forward(traced->level) ? wrapping_output(wrapping, traced->companion) : rewrap.primal;
    growing_push(wrapping->rewraps, rewrap);
    return rewrap.primal;
}

void wrapping_end(Wrapping *wrapping) {
    release_if_any(wrapping->stand_in);
    wrapping->stand_in = NULL;
}

/* Replaying */

void wrapping_begin_replay(Wrapping *wrapping) {
    for (uint32_t i = 0; i < wrapping->role_count; i++)
        wrapping->roles[i].running = NULL;
}

static bool takes_role(LevelRole *role, Level *level) {
    if (!role->running && level->transform == role->transform && !is_in_checkpoint(level))
        role->running = level;
    return role->running == level;
}

/* The layer after those of x, or NULL if x has others. */
static const Layer *unwrap(Wrapping *wrapping, const Layer *layer, Array *x, Array **inputs) {
    x = trace_live(x);
    if (layer->role == NO_LEVEL) {
        inputs[layer->input] = x;
        bool is_alike = x->dtype == layer->form->dtype && shape_equal(x->shape, layer->form->shape);
        return is_alike && !x->traced ? layer + 1 : NULL;
    }
    Traced *traced = (Traced *)x;
    if (!x->traced || !takes_role(&wrapping->roles[layer->role], traced->level))
        return NULL;
    const Layer *next = unwrap(wrapping, layer + 1, x->owner, inputs);
    if (next && is_reverse(traced->level))
        inputs[layer[1].input] = x;
    return next && is_forward(traced->level) ? unwrap(wrapping, next, traced->companion, inputs)
                                             : next;
}

bool wrapping_unwrap(Wrapping *wrapping, uint32_t first, Array *x, Array **inputs) {
    return unwrap(wrapping, &wrapping->layers.items[first], x, inputs) != NULL;
}

bool wrapping_is_in_order(const Wrapping *wrapping) {
    const LevelRole *roles = wrapping->roles;
    for (uint32_t i = 0; i < wrapping->role_count; i++)
        for (uint32_t k = 0; k < wrapping->role_count; k++)
            if (roles[i].depth < roles[k].depth &&
                roles[i].running->depth >= roles[k].running->depth)
                return false;
    return true;
}

void wrapping_rewrap(const Wrapping *wrapping, Array *const *inputs, Array **outputs) {
    if (wrapping->pullback)
        pullback_attach(wrapping->pullback, inputs, outputs);
    for (size_t i = 0; i < wrapping->rewraps.count; i++) {
        Rewrap rewrap = wrapping->rewraps.items[i];
        outputs[rewrap.primal] = wrapped(wrapping->roles[rewrap.role].running,
                                         outputs[rewrap.primal], outputs[rewrap.tangent]);
    }
}

void wrapping_free(Wrapping *wrapping) {
    wrapping_end(wrapping);
    for (size_t i = 0; i < wrapping->layers.count; i++)
        release_if_any(wrapping->layers.items[i].form);
    growing_free(wrapping->layers);
    growing_free(wrapping->rewraps);
    release_if_any(wrapping->pullback);
}
