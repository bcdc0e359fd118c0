/* The primitive's operands are the rule, as an array that borrows its struct; the arguments; and
 * the results. It is in no registry, since only the transforms ever do anything with it. */
#include "transforms/custom.h"

#include "ops/reduce.h"
#include "ops/rule.h"
#include "transforms/batch.h"
#include "transforms/reverse.h"

enum { FIRST_ARGUMENT = 1 };

static const CustomRule *rule_of(const OpCall *call) {
    return array_read(call->in[0]);
}

static size_t first_result(const OpCall *call) {
    return FIRST_ARGUMENT + rule_of(call)->argument_count;
}

static Array **new_arrays(size_t count) {
    Array **arrays = scratch(count, sizeof(Array *));
    for (size_t i = 0; i < count; i++)
        arrays[i] = NULL;
    return arrays;
}

static size_t custom_count(const OpCall *call) {
    return rule_of(call)->result_count;
}

static void custom_shape(const OpCall *call, Form *forms) {
    for (size_t i = 0; i < custom_count(call); i++)
        forms[i] = array_form(call->in[first_result(call) + i]);
}

static void custom_eval(const OpCall *call, UNUSED const Form *forms, Array **results) {
    for (size_t i = 0; i < custom_count(call); i++)
        results[i] = call->in[first_result(call) + i];
}

static void custom_vjp(const OpCall *call, Array *const *results, Array *const *g, Array **shares) {
    const CustomRule *rule = rule_of(call);
    Array **every_g = new_arrays(rule->result_count);
    for (size_t i = 0; i < rule->result_count; i++)
        every_g[i] = g[i] ? g[i] : zero_derivative(results[i]);
    rule->backward(rule, call->in + FIRST_ARGUMENT, results, every_g, shares + FIRST_ARGUMENT);
}

/* The shares are linear in the cotangents, so reverse mode through the rule transposes it. */
static void custom_jvp(const OpCall *call, Array *const *results, Array *const *tangent,
                       Array **result_tangents) {
    Level *level = level_begin(&reverse_mode);
    Array **g = new_arrays(custom_count(call)), **shares = new_arrays(call->count);
    for (size_t i = 0; i < custom_count(call); i++)
        g[i] = graph_variable(level, zero_derivative(results[i]));
    custom_vjp(call, results, g, shares);

    Array **outputs = new_arrays(call->count), **directions = new_arrays(call->count);
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++)
        if (shares[i] && tangent[i]) {
            outputs[count] = shares[i];
            directions[count++] = tangent[i];
        }
    graph_sweep(level, outputs, directions, count, FREE_GRAPH);
    for (size_t i = 0; i < custom_count(call); i++)
        result_tangents[i] = graph_gradient(g[i]);
}

/* Under vmap */

/* The rule for all the members at once, which runs a member's under a vmap of its own. */
typedef struct {
    CustomRule rule;
    CustomRule *member; /* owned */
    Dim size;
    bool is_shared[]; /* for each argument */
} BatchedRule;

static size_t batched_bytes(const CustomRule *rule) {
    return sizeof(BatchedRule) + rule->argument_count * sizeof(bool);
}

static void destroy_batched(Object *object) {
    BatchedRule *batched = (BatchedRule *)object;
    release(batched->member);
    memory_free(batched, batched_bytes(&batched->rule));
}

static Array **wrap_each(BatchLevel *level, Array *const *arrays, size_t count,
                         const bool *is_shared) {
    Array **members = new_arrays(count);
    for (size_t i = 0; i < count; i++)
        members[i] = is_shared && is_shared[i] ? arrays[i] : batch_wrap(level, arrays[i]);
    return members;
}

static void batched_backward(const CustomRule *rule, Array *const *arguments, Array *const *results,
                             Array *const *g, Array **shares) {
    const BatchedRule *batched = (const BatchedRule *)rule;
    BatchLevel *level = batch_begin(batched->size);
    Array **members = wrap_each(level, arguments, rule->argument_count, batched->is_shared);
    batched->member->backward(batched->member, members,
                              wrap_each(level, results, rule->result_count, NULL),
                              wrap_each(level, g, rule->result_count, NULL), shares);
    for (size_t i = 0; i < rule->argument_count; i++) {
        if (shares[i])
            shares[i] = batch_unwrap(level, shares[i]);
        if (shares[i] && batched->is_shared[i])
            shares[i] = tensor_sum(shares[i], (Reduction){.axes = axis_bit(0)});
    }
}

static void custom_batch(const OpCall *call, Batch batch, Array **results) {
    static const Class batched_class = {.destroy = destroy_batched};
    CustomRule *member = (CustomRule *)rule_of(call);
    BatchedRule *batched = object_new(&batched_class, batched_bytes(member));
    batched->rule = (CustomRule){.object = batched->rule.object,
                                 .backward = batched_backward,
                                 .argument_count = member->argument_count,
                                 .result_count = member->result_count};
    batched->member = retain(member);
    batched->size = batch.size;
    temporary(batched);
    for (size_t i = 0; i < member->argument_count; i++)
        batched->is_shared[i] = !has_members(call, batch, FIRST_ARGUMENT + i);
    for (size_t i = 0; i < member->result_count; i++)
        results[i] = all_members(call, batch, first_result(call) + i);
    custom_attach(&batched->rule, call->in + FIRST_ARGUMENT, results);
}

void custom_attach(CustomRule *rule, Array *const *arguments, Array **results) {
    static const SeveralResults rules = {.count = custom_count,
                                         .shape = custom_shape,
                                         .eval = custom_eval,
                                         .vjp = custom_vjp,
                                         .jvp = custom_jvp,
                                         .batch = custom_batch};
    static const Op custom_op = {.name = "custom_vjp",
                                 .several = &rules,
                                 .reads_all = true,
                                 .fuses = true,
                                 .takes_swapped = true};
    size_t count = FIRST_ARGUMENT + rule->argument_count + rule->result_count;
    Array **in = new_arrays(count), **next = in;
    *next++ = array_borrowed(I8, SHAPE(sizeof *rule), rule, &rule->object);
    for (size_t i = 0; i < rule->argument_count; i++)
        *next++ = arguments[i];
    for (size_t i = 0; i < rule->result_count; i++)
        *next++ = results[i];
    if (rule->result_count > 0)
        op_apply_several(&(OpCall){.op = &custom_op, .in = in, .count = count}, results);
}
