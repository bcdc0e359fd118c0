#include "vm/frame.h"

#include "transforms/record.h"

void frame_push_scope(Frame *frame) {
    record_effect("has", "an import");
    Mark mark = temporaries_mark();
    ScopeView *outer = frame->view;
    frame->view = scope_view_new(outer->module, scope_block(outer->scope), outer);
    temporaries_cut(mark);
}

void frame_pop_scope(Frame *frame) {
    ScopeView *inner = frame->view;
    frame->view = inner->outer;
    release(inner);
}

Variable *frame_link_variable(const Frame *frame, Link link) {
    ScopeView *view = frame->view;
    return view->links[link.index] =
               view->mirror ? view->mirror->variable(view->mirror, view->scope, link.name)
                            : scope_variable(view->scope, link.name);
}

void bind_variable(const Frame *frame, Link link, Value value) {
    Mark mark = temporaries_mark();
    value_temporary(value);
    variable_bind(frame_variable(frame, link), value);
    temporaries_cut(mark);
}

static void pop_scopes(Frame *frame) {
    const ScopeView *first = frame->closure ? frame->closure->view : NULL;
    while (frame->view != first)
        frame_pop_scope(frame);
}

void frame_end(Frame *frame) {
    if (frame->kind != FRAME_FILLING) {
        pop_scopes(frame);
        upvalues_close(&frame->open, frame->slots);
    }
    for (size_t i = 0; i < frame->slots_in_use; i++)
        value_release(frame->slots[i]);
    release_if_any(frame->closure);
    frame->machine->frame = frame->outer;
}
