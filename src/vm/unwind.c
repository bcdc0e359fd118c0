/* machine_protect(): unwinds the frames and imports that a failure cut short. */
#include "vm/frame.h"

typedef struct {
    Machine *machine;
    ProtectedFn *body;
    ReportFn *report;
    void *data;

    /* The state to restore */
    Frame *frame;
    const char *callee;
    const TopLevel *outer;
} Guard;

static void end_imports(Machine *machine, const TopLevel *outer) {
    for (TopLevel *level = &machine->top_level; level->outer != outer; *level = *level->outer)
        table_delete(level->imported, level->module->identity);
}

static void end_compiling(Machine *machine) {
    Module *module = machine->compiling;
    if (module)
        memset(module->locals, 0, module->tree.name_count * sizeof(struct Local *));
    machine->compiling = NULL;
}

static void run_guarded(void *data) {
    Guard *guard = data;
    guard->body(guard->data);
}

/* Frames lie on the C stack, so they are ended here, before the longjmp. */
static void report_and_unwind(void *data, const char *message) {
    Guard *guard = data;
    Machine *machine = guard->machine;
    guard->report(guard->data, message);
    end_compiling(machine);
    end_imports(machine, guard->outer);
    while (machine->frame != guard->frame)
        frame_end(machine->frame);
    machine->frame->callee = guard->callee;
}

bool machine_protect(Machine *machine, ProtectedFn *body, ReportFn *report, void *data) {
    const Span *at = context.at;
    Guard guard = {.machine = machine,
                   .body = body,
                   .report = report,
                   .data = data,
                   .frame = machine->frame,
                   .callee = machine->frame->callee,
                   .outer = machine->top_level.outer};
    bool succeeded = protect(run_guarded, report_and_unwind, &guard);
    context.at = at;
    return succeeded;
}
