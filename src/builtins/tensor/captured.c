/* captured.c: a breadth-first walk over all that a function reaches, which lists the places that
 * hold a differentiated tensor. A call can then borrow those places for other values. */
#include "builtins/tensor/captured.h"

#include "base/growing.h"
#include "base/word_map.h"
#include "ops/trace.h"
#include "value/complex.h"
#include "vm/call.h"
#include "vm/eval/reflect.h"

/* Where a value is. Items move when their holder grows, and an upvalue's when its scope ends. */
typedef struct {
    Value holder; /* a list or a table, with the index */
    size_t index;
    Upvalue *upvalue; /* or this */
    Value *fixed;     /* or in a variable or a case */
} HeldPlace;

typedef struct {
    HeldPlace place;
    uint32_t tensor; /* its number in the Reach's list */
} Site;

typedef struct {
    Object object;
    List *reached; /* owned: each tensor and container, which is also the queue of the walk */
    List *tensors; /* owned: those that a derivative follows */
    List *lent;    /* owned, or NULL: what stands in for each of those */
    GROWING(Site) sites;
    WordMap seen; /* by address. A differentiated tensor has its number there. */
} Reach;

/* NULL if the list or the table has shrunk. */
static Value *value_at(HeldPlace place) {
    if (place.fixed)
        return place.fixed;
    if (place.upvalue)
        return place.upvalue->place;
    if (place.holder.kind == KIND_LIST)
        return place.index < place.holder.list->count ? &place.holder.list->items[place.index]
                                                      : NULL;
    return place.index < place.holder.table->used ? &place.holder.table->entries[place.index].value
                                                  : NULL;
}

/* The walk */

/* The members of a vmap have no one value, so they stay as they are. */
static bool is_wanted_array(const Array *x) {
    return array_is_differentiated(x) && !array_is_batched(x);
}

static bool is_wanted(Value value) {
    return is_tensor_handle(value) &&
           (is_wanted_array(value.tensor->array) ||
            (value.kind == KIND_COMPLEX && is_wanted_array(value.complex_tensor->imaginary)));
}

static bool is_first_sight(Reach *reach, const void *address) {
    uint32_t *mark = word_map_place(&reach->seen, (uintptr_t)address);
    if (*mark != NOT_IN_MAP)
        return false;
    *mark = 0;
    return true;
}

/* A scalar counts once for each place. Whether two places share one is no part of a program's
 * meaning, and compiling may change it. */
static void add_site(Reach *reach, HeldPlace place, Value tensor) {
    uint32_t *number = word_map_place(&reach->seen, (uintptr_t)tensor.object);
    if (*number == NOT_IN_MAP || tensor.tensor->array->shape.rank == 0) {
        *number = (uint32_t)reach->tensors->count;
        list_push(reach->tensors, tensor);
    }
    growing_push(reach->sites, ((Site){.place = place, .tensor = *number}));
}

static void enqueue(Reach *reach, Value value) {
    if ((is_tensor_handle(value) || is_container(value)) && is_first_sight(reach, value.object))
        list_push(reach->reached, value);
}

static void visit(Reach *reach, HeldPlace place) {
    Value value = *value_at(place);
    if (is_wanted(value))
        add_site(reach, place, value);
    else
        enqueue(reach, value);
}

static void visit_fixed(Reach *reach, Value *fixed) {
    if (is_first_sight(reach, fixed))
        visit(reach, (HeldPlace){.fixed = fixed});
}

static void visit_entry(Reach *reach, Value table, const Entry *entry) {
    if (!table.table->is_pristine || is_first_sight(reach, entry))
        visit(reach, (HeldPlace){.holder = table, .index = (size_t)(entry - table.table->entries)});
}

/* The record of a module leads to most of std, so only the member that is named is visited. */
static void visit_free_name(Reach *reach, const ScopeView *view, const Mention *mention) {
    Variable *variable = variable_in_force(scope_variable(view->scope, mention->name));
    if (!variable)
        return;
    Value value = variable->value;
    bool is_member = mention->member && value.kind == KIND_RECORD && value.table->is_pristine;
    const Entry *member = is_member ? table_find(value.table, mention->member) : NULL;
    if (member)
        visit_entry(reach, value, member);
    else
        visit_fixed(reach, &variable->value);
}

static void visit_closure(Reach *reach, const Closure *closure) {
    for (uint32_t i = 0; i < closure->function->capture_count; i++)
        if (is_first_sight(reach, closure->upvalues[i]->place))
            visit(reach, (HeldPlace){.upvalue = closure->upvalues[i]});
    for (const Mention *each = function_free_names(closure->function, closure->view->module);
         each->name; each++)
        visit_free_name(reach, closure->view, each);
}

static void visit_parts(Reach *reach, Value value) {
    switch (value.kind) {
    case KIND_LIST:
        for (size_t i = 0; i < value.list->count; i++)
            visit(reach, (HeldPlace){.holder = value, .index = i});
        break;
    case KIND_RECORD:
    case KIND_DICT:
        for (const Entry *entry = NULL; (entry = table_next(value.table, entry));)
            visit_entry(reach, value, entry);
        break;
    case KIND_CASE:
        visit_fixed(reach, &value.variant->payload);
        break;
    case KIND_CLOSURE:
        visit_closure(reach, value.closure);
        break;
    case KIND_BUILTIN:
        enqueue(reach, value.native->captured);
        break;
    default:
        break;
    }
}

/* A place that the function has given another value keeps it. */
static void take_back(Reach *reach) {
    for (size_t i = 0; reach->lent && i < reach->sites.count; i++) {
        Site site = reach->sites.items[i];
        Value *value = value_at(site.place), lent = reach->lent->items[site.tensor];
        if (value && value->kind == lent.kind && value->i64 == lent.i64)
            value_replace(value, value_retain(reach->tensors->items[site.tensor]));
    }
    release_if_any(reach->lent);
    reach->lent = NULL;
}

static void destroy_reach(Object *object) {
    Reach *reach = (Reach *)object;
    take_back(reach);
    release(reach->reached);
    release(reach->tensors);
    growing_free(reach->sites);
    word_map_free(&reach->seen);
    memory_free(reach, sizeof *reach);
}

/* A temporary. It is empty, and costs no walk, if no derivative is in progress. */
static Reach *reach_of(Value f) {
    static const Class reach_class = {.destroy = destroy_reach};
    List *reached = list_new(0), *tensors = list_new(0);
    Reach *reach = object_new(&reach_class, sizeof *reach);
    *reach =
        (Reach){.object = reach->object, .reached = retain(reached), .tensors = retain(tensors)};
    temporary(reach);
    if (is_derivative_running())
        enqueue(reach, f);
    for (size_t i = 0; i < reached->count; i++)
        visit_parts(reach, reached->items[i]);
    return reach;
}

/* The builtins */

Value captured_body(const Args *args) {
    return list_value(reach_of(args->values[0])->tensors);
}

/* Lists may share their items, which list_set() sees to. */
static void lend(Reach *reach, const List *values) {
    reach->lent = retain(list_of(values->items, values->count));
    for (size_t i = 0; i < reach->sites.count; i++) {
        Site site = reach->sites.items[i];
        Value value = reach->lent->items[site.tensor];
        if (site.place.holder.kind == KIND_LIST)
            list_set(site.place.holder.list, site.place.index, value);
        else
            value_replace(value_at(site.place), value_retain(value));
    }
}

/* What the function has kept follows the values that were lent, and would be a constant to the
 * derivatives of those that it had. */
static void refuse_kept_tensors(const Reach *before, Value f) {
    const List *after = reach_of(f)->tensors;
    for (size_t i = 0; i < after->count; i++)
        if (word_map_get(&before->seen, (uintptr_t)after->items[i].object) == NOT_IN_MAP)
            fail("f stores a value that is being differentiated in a variable or a container "
                 "outside itself, where its derivative would be lost; keep it in a `let` inside f, "
                 "or store stop_grad of it");
}

Value with_captured_body(const Args *args) {
    Value f = args->values[0];
    const List *values = args->values[1].list;
    Reach *reach = reach_of(f);
    if (values->count != reach->tensors->count)
        fail_argument(args, 1,
                      scratch_text("a list of %zu, as captured(f) is", reach->tensors->count));
    for (size_t i = 0; i < values->count; i++)
        if (!is_complex_or_real(values->items[i]))
            fail_expected("each of the values", "a tensor", values->items[i]);
    lend(reach, values);
    Value result = call_value(args->machine, f, args->values + 2, args->count - 2);
    take_back(reach);
    if (reach->tensors->count > 0)
        refuse_kept_tensors(reach, f);
    return result;
}
