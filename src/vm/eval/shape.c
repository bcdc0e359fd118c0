/* Shape annotations, which are tested when a value arrives. Each test is a node of its own, so code
 * without one pays nothing.
 *
 * A shape variable has a slot, which holds the first size that it met. Those of the parameters last
 * for the call, and those that a `let` in a function brings in last for its scope. Any other
 * belongs to its one annotation. */
#include <inttypes.h>

#include "vm/eval/compiler.h"

enum { ANY_SIZE = -1 };

typedef struct {
    double size; /* or ANY_SIZE */
    const ShapeVariable *variable;
} SizeRule;

typedef struct {
    Str *field; /* NULL if this is the shape of the value itself */
    const Node *written;
    size_t rank;
    SizeRule *axes;
} ShapeRule;

typedef struct {
    Code code; /* placed at the annotation */
    Code *value;
    const char *role; /* with the name, what messages call the value */
    const Name *name;
    const Name *type;            /* the `type` that the annotation names, or NULL */
    uint32_t first_own, end_own; /* the slots of the variables that it brings in */
    bool admits_unit;
    size_t count;
    ShapeRule rules[];
} ShapeTest;

/* Testing */

/* The state of one test. After a mismatch it says where that is. */
typedef struct {
    Value *slots;
    const ShapeRule *rule;
    Value found;
    const ShapeVariable *variable;
} Trial;

static bool size_fits(Trial *trial, const SizeRule *axis, Dim size) {
    if (!axis->variable)
        return axis->size == ANY_SIZE || axis->size == (double)size;
    Value *bound = &trial->slots[axis->variable->slot];
    if (is_absent(*bound))
        *bound = i64_value(size);
    if (bound->i64 != size)
        trial->variable = axis->variable;
    return bound->i64 == size;
}

static bool sizes_fit(Trial *trial, const SizeRule *axes, const Dim *sizes, size_t rank) {
    for (size_t i = 0; i < rank; i++)
        if (!size_fits(trial, &axes[i], sizes[i]))
            return false;
    return true;
}

/* A list stands for the tensor that it would make, so its first item gives the later sizes. Its
 * elements may be of any kind, as labels are. */
static bool shape_fits(Trial *trial, const ShapeRule *rule, Value value) {
    const SizeRule *axes = rule->axes;
    size_t rank = rule->rank;
    for (; value.kind == KIND_LIST; value = value.list->items[0], axes++, rank--) {
        if (rank == 0 || !size_fits(trial, axes, (Dim)value.list->count))
            return false;
        if (value.list->count == 0)
            return true;
    }
    if (is_tensor_handle(value)) {
        Shape shape = value.tensor->array->shape;
        return (size_t)shape.rank == rank && sizes_fit(trial, axes, shape.dim, rank);
    }
    if (value.kind == KIND_QUANTIZED) {
        Dim sizes[] = {(Dim)value.quantized->rows, (Dim)value.quantized->columns};
        return rank == COUNT_OF(sizes) && sizes_fit(trial, axes, sizes, rank);
    }
    return rank == 0 && (value_is_numeric(value) || rule->rank > 0);
}

static bool passes(Trial *trial, const ShapeTest *test, Value value) {
    for (uint32_t slot = test->first_own; slot < test->end_own; slot++)
        trial->slots[slot] = ABSENT;
    if (test->admits_unit && value.kind == KIND_UNIT)
        return true;
    if (test->type && value.kind != KIND_RECORD)
        return false;
    for (const ShapeRule *rule = test->rules; rule < test->rules + test->count; rule++) {
        trial->rule = rule;
        trial->found = rule->field ? table_get(value.table, rule->field) : value;
        if (is_absent(trial->found) || !shape_fits(trial, rule, trial->found))
            return false;
    }
    return true;
}

static const char *wanted_shape(const Trial *trial, const Source *source) {
    ByteRange range = trial->rule->written->extent;
    const char *shape =
        scratch_text("%.*s", (int)(range.end - range.begin), source->text.bytes + range.begin);
    if (!trial->variable)
        return shape;
    return scratch_text("%s, where %s is %" PRId64, shape, trial->variable->name->text.bytes,
                        trial->slots[trial->variable->slot].i64);
}

static _Noreturn void refuse(const Trial *trial, const ShapeTest *test, Value value) {
    context.at = &test->code.span;
    const char *subject =
        scratch_text("%s%s", test->role, test->name ? test->name->text.bytes : "");
    const ShapeRule *rule = trial->rule;
    if (!rule)
        fail_expected(subject, test->type->text.bytes, value);
    if (is_absent(trial->found))
        fail("%s must be %s, but has no field %s", subject, test->type->text.bytes,
             str_c(rule->field));
    if (rule->field)
        subject = scratch_text("the field %s of %s", str_c(rule->field), subject);
    const char *wanted = wanted_shape(trial, test->code.span.source);
    if (value_is_numeric(trial->found))
        fail("%s must have the shape %s, but has %s", subject, wanted,
             shape_text(value_array(trial->found)->shape));
    fail("%s must have the shape %s, but is %s", subject, wanted, value_description(trial->found));
}

/* Takes over the reference to the value only if it fails. */
static void hold(const Code *code, Value value, Frame *frame) {
    Trial trial = {.slots = frame->slots};
    if (UNLIKELY(!passes(&trial, (const ShapeTest *)code, value)))
        refuse(&trial, (const ShapeTest *)code, value_temporary(value));
}

static Value run_value_test(Code *code, Frame *frame) {
    Value value = fetch(((ShapeTest *)code)->value, frame);
    if (!is_jump(value))
        hold(code, value, frame);
    return value;
}

/* Only a `return` jumps out of a function's body. */
static Value run_result_test(Code *code, Frame *frame) {
    Value value = fetch(((ShapeTest *)code)->value, frame);
    hold(code, is_jump(value) ? frame->result : value, frame);
    return value;
}

/* Compiling */

static const ShapeVariable *variable_named(Compiler *compiler, const Name *name) {
    for (const ShapeVariable *each = compiler->shape_variables; each; each = each->previous)
        if (each->name == name)
            return each;
    return declare_shape_variable(compiler, name);
}

static ShapeRule compile_rule(Compiler *compiler, const Node *shape, Str *field) {
    ShapeRule rule = {.field = field, .written = shape, .rank = node_count(shape->items)};
    SizeRule *axis = rule.axes = compiler_alloc(compiler, rule.rank, sizeof(SizeRule));
    for (const Node *size = shape->items; size; size = size->next, axis++) {
        axis->size = size->kind == NODE_NUMBER ? size->number.value : ANY_SIZE;
        if (size->kind == NODE_NAME && !is_discard(size))
            axis->variable = variable_named(compiler, size->name);
    }
    return rule;
}

/* The variables of a `type` are its own, whatever their names. */
static void compile_fields(Compiler *compiler, const Node *type, ShapeTest *test) {
    const ShapeVariable *outer = compiler->shape_variables;
    compiler->shape_variables = NULL;
    test->type = type->name;
    for (const Node *member = type->declaration.members; member; member = member->next)
        test->rules[test->count++] =
            compile_rule(compiler, member->pair.type, compiler_intern(compiler, member->name));
    compiler->shape_variables = outer;
}

static const Node *record_type_named(const Compiler *compiler, const Node *annotation) {
    if (annotation->kind != NODE_NAMED_TYPE || annotation->type.qualifiers)
        return NULL;
    const LocalType *type = resolve_type(compiler, annotation->name);
    return type && type->node->kind == NODE_TYPE ? type->node : NULL;
}

/* NULL unless there is an annotation, and it asks for a shape. */
static ShapeTest *test_new(Compiler *compiler, const Node *annotation, const char *role,
                           const Name *name) {
    const Node *type = annotation ? record_type_named(compiler, annotation) : NULL;
    if (!type && !(annotation && annotation->kind == NODE_SHAPE))
        return NULL;
    size_t count = type ? node_count(type->declaration.members) : 1;
    ShapeTest *test =
        code_new(compiler, annotation, run_value_test, sizeof *test + count * sizeof(ShapeRule));
    note_code(compiler, annotation, &test->code)->span.range = annotation->extent;
    test->role = role;
    test->name = name;
    test->first_own = compiler->next_slot;
    if (type)
        compile_fields(compiler, type, test);
    else
        test->rules[test->count++] = compile_rule(compiler, annotation, NULL);
    test->end_own = compiler->next_slot;
    return test;
}

/* A parameter with a default admits unit, which by custom means that it is not given. */
Code *compile_parameter_test(Compiler *compiler, const Node *param, uint32_t slot) {
    ShapeTest *test = test_new(compiler, param->pair.type, "the argument for ", param->name);
    if (!test)
        return NULL;
    test->value = compile_slot(compiler, param, slot);
    test->admits_unit = param->pair.value != NULL;
    return &test->code;
}

Code *with_let_test(Compiler *compiler, const Node *let, Code *value) {
    const ShapeVariable *outer = compiler->shape_variables;
    ShapeTest *test = test_new(compiler, let->assign.type, "", let->assign.target->name);
    if (!compiler->function)
        compiler->shape_variables = outer;
    if (!test)
        return value;
    test->value = value;
    return &test->code;
}

Code *with_result_test(Compiler *compiler, const Node *function, Code *body) {
    const char *role = function->name ? "the result of " : "the result";
    ShapeTest *test = test_new(compiler, function->function.result, role, function->name);
    if (!test)
        return body;
    test->code.run = run_result_test;
    test->value = body;
    return &test->code;
}
