/* tree.c: the walk over trees, and the builtins that offer it to programs. */
#include "builtins/core/tree.h"

#include "value/cycle_detector.h"
#include "vm/call.h"

/* The way down from the root. */
typedef struct Path {
    const struct Path *parent;
    Str *field; /* or NULL for an item of a list */
    size_t item;
    CycleDetector detector;
} Path;

static Path path_into(const Path *path, const void *container) {
    return (Path){.parent = path,
                  .detector = cycle_detector_enter(path ? path->detector : (CycleDetector){0},
                                                   container, NULL)};
}

static const char *path_text(const Path *path, int steps_shown) {
    if (!path || steps_shown == 0)
        return path ? "..." : "";
    const char *before = path_text(path->parent, steps_shown - 1);
    return path->field ? scratch_text("%s.%s", before, str_c(path->field))
                       : scratch_text("%s[%zu]", before, path->item);
}

static const char *place_in(const TreeWalk *walk, size_t tree, const Path *path) {
    enum { STEPS_SHOWN = 16 };
    const char *name = walk->mirror ? walk->mirror : scratch_text("ts[%zu]", tree);
    return scratch_text("%s%s", name, path_text(path, STEPS_SHOWN));
}

static bool is_leaf(Value value) {
    return value.kind == KIND_NUMBER || value.kind == KIND_TENSOR;
}

static bool corresponds(const TreeWalk *walk, Value first, Value other) {
    if (is_leaf(first))
        return value_is_numeric(other) &&
               (!walk->mirror || shape_equal(value_array(first)->shape, value_array(other)->shape));
    if (first.kind != other.kind)
        return false;
    if (first.kind == KIND_RECORD)
        return !walk->mirror || other.table->count <= first.table->count;
    return walk->mirror ? other.list->count == first.list->count
                        : other.list->count >= first.list->count;
}

static Value walk_node(const TreeWalk *walk, const Value *nodes, const Path *path);

/* A leaf function may change the lists, so each is read through a pass. */
static Value walk_list(const TreeWalk *walk, const Value *nodes, const Path *path) {
    Mark start = temporaries_mark();
    Value *items = scratch(walk->others + 1, sizeof(Value));
    const Pass **passes = scratch(walk->others + 1, sizeof(Pass *));
    for (size_t tree = 0; tree <= walk->others; tree++)
        passes[tree] = pass_start(nodes[tree]);
    size_t count = nodes[0].list->count;
    List *list = list_new(count);
    for (Path step = path_into(path, nodes[0].list); step.item < count; step.item++) {
        Mark mark = temporaries_mark();
        for (size_t tree = 0; tree <= walk->others; tree++)
            items[tree] = pass_item(passes[tree], step.item);
        list_push(list, walk_node(walk, items, &step));
        temporaries_cut(mark);
    }
    return value_keep(start, list_value(list));
}

/* The fields are held, since a leaf function may replace them. */
static Value walk_field(const TreeWalk *walk, const Value *nodes, const Path *path) {
    Value *fields = scratch(walk->others + 1, sizeof(Value));
    for (size_t tree = 0; tree <= walk->others; tree++) {
        fields[tree] = value_temporary(value_retain(table_get(nodes[tree].table, path->field)));
        if (is_absent(fields[tree]))
            fail("%s lacks the field '%s'", place_in(walk, tree, path->parent), str_c(path->field));
    }
    return walk_node(walk, fields, path);
}

static Value walk_record(const TreeWalk *walk, const Value *nodes, const Path *path) {
    size_t count = nodes[0].table->count;
    Table *record = table_new(count);
    for (Path step = path_into(path, nodes[0].table); step.item < count; step.item++) {
        Mark mark = temporaries_mark();
        step.field = nodes[0].table->entries[step.item].key;
        table_set(record, step.field, walk_field(walk, nodes, &step));
        temporaries_cut(mark);
    }
    return record_value(record);
}

static Value walk_node(const TreeWalk *walk, const Value *nodes, const Path *path) {
    Value first = nodes[0];
    if (!is_leaf(first) && first.kind != KIND_LIST && first.kind != KIND_RECORD)
        return walk->zero_opaque ? number_value(0) : first;
    for (size_t tree = 1; tree <= walk->others; tree++)
        if (!corresponds(walk, first, nodes[tree]))
            fail("%s is %s, which does not match %s", place_in(walk, tree, path),
                 value_description(nodes[tree]), value_description(first));
    if (is_leaf(first))
        return walk->leaf(walk, nodes);
    return first.kind == KIND_LIST ? walk_list(walk, nodes, path) : walk_record(walk, nodes, path);
}

Value tree_walk(const TreeWalk *walk, const Value *trees) {
    return walk_node(walk, trees, NULL);
}

static Value collect_leaf(const TreeWalk *walk, const Value *leaves) {
    list_push(walk->state, leaves[0]);
    return UNIT;
}

List *tree_leaves(Value tree) {
    List *leaves = list_new(0);
    tree_walk(&(TreeWalk){collect_leaf, .state = leaves}, &tree);
    return leaves;
}

static Value leaves_body(const Args *args) {
    return list_value(tree_leaves(args->values[0]));
}

static Value call_on_leaf(const TreeWalk *walk, const Value *leaves) {
    const Args *args = walk->state;
    return call_value(args->machine, args->values[0], leaves, 1);
}

static Value map_leaves_body(const Args *args) {
    return tree_walk(&(TreeWalk){call_on_leaf, .state = (void *)args}, &args->values[1]);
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
    TreeWalk walk = {call_on_list_of_leaves, .state = (void *)args, .others = trees->count - 1};
    return tree_walk(&walk, trees->items);
}

const Builtin tree_builtins[] = {
    {.name = "leaves",
     .params = "tree",
     .result = "List[Tensor]",
     .doc = "The list of the tensors and numbers in nested lists and records.",
     .body = leaves_body,
     .added = true,
     .derivative = DIFFERENTIABLE,
     .samples = "leaves({ a: s, b: [v, m] })"},
    {.name = "map_leaves",
     .params = "f: Fn, t",
     .result = "Any",
     .doc = "The tree t with f(leaf) in place of each tensor or number.",
     .body = map_leaves_body,
     .derivative = DIFFERENTIABLE,
     .samples = "map_leaves(fn(leaf) = leaf * s, { a: s, b: [v, m] })"},
    {.name = "zip_leaves",
     .params = "f: Fn, ts: List",
     .result = "Any",
     .doc =
         "The first tree with each leaf replaced by f of the list of all the trees' leaves there.",
     .body = zip_leaves_body,
     .derivative = DIFFERENTIABLE,
     .samples = "zip_leaves(fn(l) = l[0] * l[1], [[s, v], [m, c]])"},
    {0},
};
