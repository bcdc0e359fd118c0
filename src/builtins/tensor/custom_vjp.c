/* custom_vjp.c: turns trees into the lists of arrays that transforms/custom.h takes, and back. */
#include "builtins/tensor/custom_vjp.h"

#include "builtins/core/tree.h"
#include "builtins/tensor/args.h"
#include "builtins/tensor/transforms.h"
#include "transforms/custom.h"
#include "vm/call.h"

/* Its values are owned. The two trees give only the structure and whatever is opaque. */
typedef struct {
    CustomRule rule;
    Machine *machine;
    Value backward, arguments, result;
} TwillRule;

static void destroy_rule(Object *object) {
    TwillRule *rule = (TwillRule *)object;
    value_release(rule->backward);
    value_release(rule->arguments);
    value_release(rule->result);
    memory_free(rule, sizeof *rule);
}

static Value next_leaf(const TreeWalk *walk, UNUSED const Value *leaf) {
    Array *const **next = walk->state;
    return array_value(*(*next)++);
}

/* A copy of the tree with these leaves. */
static Value with_leaves(Value tree, Array *const *leaves) {
    return tree_walk(&(TreeWalk){.leaf = next_leaf, .state = &leaves}, &tree);
}

static Value collect_share(const TreeWalk *walk, const Value *leaves) {
    list_push(walk->state, leaves[1]);
    return UNIT;
}

/* Puts the leaves of one argument's cotangent in `shares`, and gives the place after them. */
static Array **take_cotangent(Value argument, Value cotangent, size_t index, Array **shares) {
    if (is_none(cotangent))
        return shares + tree_leaves(argument)->count;
    List *leaves = list_new(0);
    TreeWalk walk = {.leaf = collect_share,
                     .state = leaves,
                     .others = 1,
                     .mirror = scratch_text("backward's result[%zu]", index)};
    tree_walk(&walk, (Value[]){argument, cotangent});
    for (size_t i = 0; i < leaves->count; i++)
        *shares++ = value_array(leaves->items[i]);
    return shares;
}

static void run_backward(const CustomRule *custom, Array *const *arguments, Array *const *results,
                         Array *const *g, Array **shares) {
    const TwillRule *rule = (const TwillRule *)custom;
    Value given[] = {with_leaves(rule->arguments, arguments), with_leaves(rule->result, results),
                     with_leaves(rule->result, g)};
    Value cotangents = call_value(rule->machine, rule->backward, given, COUNT_OF(given));
    const List *wanted = rule->arguments.list;
    if (cotangents.kind != KIND_LIST || cotangents.list->count != wanted->count)
        fail_expected(
            "the result of custom_vjp's backward",
            scratch_text("a list of %zu, a cotangent or None for each argument", wanted->count),
            cotangents);
    for (size_t i = 0; i < wanted->count; i++)
        shares = take_cotangent(wanted->items[i], cotangents.list->items[i], i, shares);
}

static TwillRule *new_rule(const Args *args, Value arguments, Value result) {
    static const Class rule_class = {.destroy = destroy_rule};
    size_t argument_count = tree_leaves(arguments)->count,
           result_count = tree_leaves(result)->count;
    TwillRule *rule = object_new(&rule_class, sizeof *rule);
    *rule = (TwillRule){.rule = {.object = rule->rule.object,
                                 .backward = run_backward,
                                 .argument_count = argument_count,
                                 .result_count = result_count},
                        .machine = args->machine,
                        .backward = value_retain(transform_setting(args)),
                        .arguments = value_retain(arguments),
                        .result = value_retain(result)};
    return temporary(rule);
}

/* Each is held, since f may write to the tensor that it came from. */
static Array **arrays_in_tree(Value tree) {
    const List *leaves = tree_leaves(tree);
    Array **arrays = arrays_of(leaves->items, leaves->count, "each leaf");
    for (size_t i = 0; i < leaves->count; i++)
        temporary(retain(arrays[i]));
    return arrays;
}

Value custom_vjp_call(const Args *args) {
    Value given = list_value(list_of(args->values, args->count));
    Array **arguments = arrays_in_tree(given);
    Value structure = constant_tree(given);
    Value y = call_transformed_function(args, constant_tree(given).list->items, args->count);
    TwillRule *rule = new_rule(args, structure, constant_tree(y));
    Array **results = arrays_in_tree(y);
    for (size_t i = 0; i < rule->rule.result_count; i++)
        if (array_is_differentiated(results[i]))
            fail("f uses a value that is being differentiated, and backward can give it no "
                 "cotangent; pass it to f as an argument, by position");
    custom_attach(&rule->rule, arguments, results);
    return with_leaves(rule->result, results);
}
