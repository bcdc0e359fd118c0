#include "vm/closure.h"

#include "base/memory.h"

/* Views */

static size_t view_size(size_t link_count) {
    return sizeof(ScopeView) + link_count * sizeof(Variable *);
}

static void destroy_view(Object *object) {
    ScopeView *view = (ScopeView *)object;
    release(view->scope);
    release_if_any(view->outer);
    memory_free(view, view_size(view->link_count));
}

static void traverse_view(Container *container, Visitor *visitor) {
    visit_container(visitor, ((ScopeView *)container)->scope);
    visit_container(visitor, ((ScopeView *)container)->outer);
}

static const ContainerClass view_class = {.class = {.destroy = destroy_view},
                                          .traverse = traverse_view};

ScopeView *scope_view_new(Module *module, Scope *scope, ScopeView *outer) {
    ScopeView *view = container_new(&view_class, view_size(module->tree.name_count));
    view->link_count = module->tree.name_count;
    view->scope = retain(scope);
    view->module = module;
    view->mirror = NULL;
    view->outer = retain_if_any(outer);
    memset(view->links, 0, view->link_count * sizeof(Variable *));
    return view;
}

/* Upvalues */

static void clear_upvalue(Container *container) {
    value_replace(&((Upvalue *)container)->closed, ABSENT);
}

static void destroy_upvalue(Object *object) {
    Upvalue *upvalue = (Upvalue *)object;
    container_forget(&upvalue->container);
    value_release(upvalue->closed);
    memory_free(upvalue, sizeof *upvalue);
}

static void traverse_upvalue(Container *container, Visitor *visitor) {
    visit_values(visitor, &((Upvalue *)container)->closed, 1);
}

static const ContainerClass upvalue_class = {
    .class = {.destroy = destroy_upvalue}, .traverse = traverse_upvalue, .clear = clear_upvalue};

Upvalue *upvalue_detached(Value *place) {
    Upvalue *upvalue = container_new(&upvalue_class, sizeof *upvalue);
    upvalue->place = place ? place : &upvalue->closed;
    upvalue->closed = ABSENT;
    return upvalue;
}

Upvalue *upvalue_open(Upvalue **open, Value *slot) {
    while (*open && (*open)->place > slot)
        open = &(*open)->next;
    if (*open && (*open)->place == slot)
        return *open;
    Upvalue *upvalue = upvalue_detached(slot);
    upvalue->next = *open;
    return *open = upvalue;
}

void upvalues_close(Upvalue **open, const Value *lowest) {
    while (*open && (*open)->place >= lowest) {
        Upvalue *upvalue = *open;
        *open = upvalue->next;
        if (!is_unshared(upvalue)) {
            container_will_hold(&upvalue->container, *upvalue->place);
            upvalue->closed = value_retain(*upvalue->place);
            upvalue->place = &upvalue->closed;
        }
        release(upvalue);
    }
}

/* Closures */

static size_t closure_size(const Function *function) {
    return sizeof(Closure) + function->capture_count * sizeof(Upvalue *);
}

static void destroy_closure(Object *object) {
    Closure *closure = (Closure *)object;
    release(closure->view);
    for (uint32_t i = 0; i < closure->function->capture_count; i++)
        release_if_any(closure->upvalues[i]);
    memory_free(closure, closure_size(closure->function));
}

static void traverse_closure(Container *container, Visitor *visitor) {
    Closure *closure = (Closure *)container;
    visit_container(visitor, closure->view);
    for (uint32_t i = 0; i < closure->function->capture_count; i++)
        visit_container(visitor, closure->upvalues[i]);
}

static const ContainerClass closure_class = {.class = {.destroy = destroy_closure},
                                             .traverse = traverse_closure};

Closure *closure_new(Function *function, ScopeView *view) {
    Closure *closure = container_new(&closure_class, closure_size(function));
    closure->function = function;
    closure->view = retain(view);
    for (uint32_t i = 0; i < function->capture_count; i++)
        closure->upvalues[i] = NULL;
    return temporary(closure);
}
