/* tree.c: the walk over trees, and the builtins that offer it to programs. */
#include "builtins/core/tree.h"

#include <inttypes.h>

#include "value/complex.h"
#include "value/cycle_detector.h"
#include "value/generator.h"
#include "vm/call.h"

static const char *path_text(const TreePath *path, int steps_shown) {
    if (!path || steps_shown == 0)
        return path ? "..." : "";
    const char *before = path_text(path->parent, steps_shown - 1);
    if (path->field)
        return scratch_text("%s.%s", before, path->field);
    return path->item < 0 ? scratch_text("%s[_]", before)
                          : scratch_text("%s[%" PRId64 "]", before, path->item);
}

static const char *place_in(const char *mirror, size_t tree, const TreePath *path) {
    enum { STEPS_SHOWN = 16 };
    const char *name = mirror ? mirror : scratch_text("ts[%zu]", tree);
    return scratch_text("%s%s", name, path_text(path, STEPS_SHOWN));
}

const char *tree_mismatch(const char *mirror, size_t tree, const TreePath *path, const char *found,
                          const char *in_first) {
    return scratch_text("%s is %s, which does not match %s", place_in(mirror, tree, path), found,
                        in_first);
}

const char *tree_missing_field(const char *mirror, size_t tree, const TreePath *field) {
    return scratch_text("%s lacks the field '%s'", place_in(mirror, tree, field->parent),
                        field->field);
}

/* A place in the walk. The zeroed one is the root. */
typedef struct {
    const TreePath *path;
    CycleDetector detector;
} TreePlace;

static bool is_leaf(Value value) {
    return value.kind == KIND_NUMBER || value.kind == KIND_TENSOR;
}

static bool corresponds(const TreeWalk *walk, Value first, Value other) {
    if (is_leaf(first))
        return value_is_numeric(other) &&
               (!walk->mirror || shape_equal(value_array(first)->shape, value_array(other)->shape));
    if (first.kind != other.kind)
        return false;
    if (first.kind == KIND_COMPLEX)
        return !walk->mirror || shape_equal(first.tensor->array->shape, other.tensor->array->shape);
    if (first.kind != KIND_LIST)
        return !walk->mirror || other.table->count <= first.table->count;
    return tree_lengths_correspond(walk->mirror, first.list->count, other.list->count);
}

static Value walk_node(const TreeWalk *walk, const Value *nodes, TreePlace place);

/* A leaf function may change the lists, so each is read through a pass. */
static Value walk_list(const TreeWalk *walk, const Value *nodes, TreePlace place) {
    Mark start = temporaries_mark();
    Value *items = scratch(walk->others + 1, sizeof(Value));
    const Pass **passes = scratch(walk->others + 1, sizeof(Pass *));
    for (size_t tree = 0; tree <= walk->others; tree++)
        passes[tree] = pass_start(nodes[tree]);
    size_t count = nodes[0].list->count;
    List *list = list_new(count);
    CycleDetector detector = cycle_detector_enter(place.detector, nodes[0].list, NULL);
    for (size_t i = 0; i < count; i++) {
        Mark mark = temporaries_mark();
        for (size_t tree = 0; tree <= walk->others; tree++)
            items[tree] = pass_item(passes[tree], i);
        TreePath step = tree_path_into(place.path, NULL, (int64_t)i);
        list_push(list, walk_node(walk, items, (TreePlace){.path = &step, .detector = detector}));
        temporaries_cut(mark);
    }
    return value_keep(start, list_value(list));
}

/* The fields are held, since a leaf function may replace them. */
static Value walk_field(const TreeWalk *walk, const Value *nodes, Str *name, TreePlace place) {
    Value *fields = scratch(walk->others + 1, sizeof(Value));
    for (size_t tree = 0; tree <= walk->others; tree++) {
        fields[tree] = value_temporary(value_retain(table_get(nodes[tree].table, name)));
        if (is_absent(fields[tree]))
            fail("%s", tree_missing_field(walk->mirror, tree, place.path));
    }
    return walk_node(walk, fields, place);
}

/* A leaf function may delete a dict's keys, so they are read from a copy. */
static Value walk_table(const TreeWalk *walk, const Value *nodes, TreePlace place) {
    const Table *keys = nodes[0].kind == KIND_DICT ? table_copy(nodes[0].table) : nodes[0].table;
    size_t count = keys->count;
    Table *table = table_new(count);
    CycleDetector detector = cycle_detector_enter(place.detector, nodes[0].table, NULL);
    for (size_t i = 0; i < count; i++) {
        Mark mark = temporaries_mark();
        Str *name = keys->entries[i].key;
        TreePath step = tree_path_into(place.path, str_c(name), 0);
        TreePlace field = {.path = &step, .detector = detector};
        table_set(table, name, walk_field(walk, nodes, name, field));
        temporaries_cut(mark);
    }
    return object_value(nodes[0].kind, table);
}

/* It stays complex if both parts become tensors, and is otherwise the list of the two. */
static Value walk_complex(const TreeWalk *walk, const Value *nodes) {
    size_t count = walk->others + 1;
    Value *parts = scratch(2 * count, sizeof *parts);
    for (size_t tree = 0; tree < count; tree++) {
        parts[tree] = array_value(value_parts(nodes[tree]).re);
        parts[count + tree] = array_value(value_parts(nodes[tree]).im);
    }
    Value re = walk->leaf(walk, parts), im = walk->leaf(walk, parts + count);
    if (!value_is_numeric(re) || !value_is_numeric(im))
        return list_value(list_of((Value[]){re, im}, 2));
    return complex_value((ComplexParts){.re = value_array(re), .im = value_array(im)});
}

static Value walk_node(const TreeWalk *walk, const Value *nodes, TreePlace place) {
    Value first = nodes[0];
    if ((!is_leaf(first) && !is_branch(first)) || is_generator_record(first))
        return walk->opaque ? walk->opaque(walk, first) : first;
    for (size_t tree = 1; tree <= walk->others; tree++)
        if (!corresponds(walk, first, nodes[tree]))
            fail("%s", tree_mismatch(walk->mirror, tree, place.path, value_description(nodes[tree]),
                                     value_description(first)));
    if (is_leaf(first))
        return walk->leaf(walk, nodes);
    if (first.kind == KIND_COMPLEX)
        return walk_complex(walk, nodes);
    return first.kind == KIND_LIST ? walk_list(walk, nodes, place) : walk_table(walk, nodes, place);
}

Value tree_walk(const TreeWalk *walk, const Value *trees) {
    return walk_node(walk, trees, (TreePlace){0});
}

static Value collect_leaf(const TreeWalk *walk, const Value *leaves) {
    list_push(walk->state, leaves[0]);
    return UNIT;
}

List *tree_leaves(Value tree) {
    List *leaves = list_new(0);
    tree_walk(&(TreeWalk){.leaf = collect_leaf, .state = leaves}, &tree);
    return leaves;
}

void refuse_derivatives(const Args *args, size_t index) {
    Mark mark = temporaries_mark();
    const List *leaves = tree_leaves(args->values[index]);
    for (size_t i = 0; i < leaves->count; i++)
        if (value_is_differentiated(leaves->items[i]))
            fail(
                "the derivative of %s cannot pass through here; stop_grad(...) makes it a constant",
                arg_name(args, index));
    temporaries_cut(mark);
}

static Value leaves_body(const Args *args) {
    return list_value(tree_leaves(args->values[0]));
}

static Value call_on_leaf(const TreeWalk *walk, const Value *leaves) {
    const Args *args = walk->state;
    return call_value(args->machine, args->values[0], leaves, 1);
}

static Value map_leaves_body(const Args *args) {
    return tree_walk(&(TreeWalk){.leaf = call_on_leaf, .state = (void *)args}, &args->values[1]);
}

static Value call_on_list_of_leaves(const TreeWalk *walk, const Value *leaves) {
    Value list = list_value(list_of(leaves, walk->others + 1));
    return call_on_leaf(walk, &list);
}

static Value zip_leaves_body(const Args *args) {
    const List *given = args->values[1].list;
    if (given->count == 0)
        fail_argument(args, 1, "a list of one or more trees");
    const List *trees = list_of(given->items, given->count);
    TreeWalk walk = {
        .leaf = call_on_list_of_leaves, .state = (void *)args, .others = trees->count - 1};
    return tree_walk(&walk, trees->items);
}

const Builtin tree_builtins[] = {
    {.name = "leaves",
     .params = "tree",
     .result = "List[Tensor]",
     .doc = "The list of the tensors and numbers in nested lists, records and dicts.",
     .body = leaves_body,
     .traits = RECORDABLE,
     .rule = RULE_LEAVES,
     .derivative = DIFFERENTIABLE,
     .samples = "leaves({ a: s, b: [v, m] })"},
    {.name = "map_leaves",
     .params = "f: Fn, t",
     .result = "Any",
     .doc = "The tree t with f(leaf) in place of each tensor or number.",
     .body = map_leaves_body,
     .traits = RECORDABLE,
     .rule = RULE_MAP_LEAVES,
     .derivative = DIFFERENTIABLE,
     .samples = "map_leaves(fn(leaf) = leaf * s, { a: s, b: [v, m] })"},
    {.name = "zip_leaves",
     .params = "f: Fn, ts: List",
     .result = "Any",
     .doc =
         "The first tree with each leaf replaced by f of the list of all the trees' leaves there.",
     .body = zip_leaves_body,
     .traits = RECORDABLE,
     .rule = RULE_ZIP_LEAVES,
     .derivative = DIFFERENTIABLE,
     .samples = "zip_leaves(fn(l) = l[0] * l[1], [[s, v], [m, c]])"},
    {0},
};
