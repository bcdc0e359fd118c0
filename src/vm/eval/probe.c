/* The node that offers the body of a function or a loop for recording (vm/record/hot.h). It takes
 * itself out of the tree once the body has proved not to be worth that. */
#include "vm/eval/compiler.h"
#include "vm/record/hot.h"

typedef struct {
    Code code;
    Code **place; /* what points at this node */
    HotBody body;
    HotSpot spot;
} Probe;

static Value run_probe(Code *code, Frame *frame) {
    Probe *probe = (Probe *)code;
    if (!probe->spot.is_cold)
        return hot_body_run(&probe->spot, &probe->body, frame);
    *probe->place = probe->body.code;
    return run(probe->body.code, frame);
}

static uint64_t slots_below(uint32_t end) {
    return end >= 64 ? UINT64_MAX : ((uint64_t)1 << end) - 1;
}

ProbeStart probe_start(Compiler *compiler) {
    ProbeStart start = {.bound_end = compiler->next_slot, .mentioned = compiler->mentioned};
    compiler->mentioned = 0;
    return start;
}

void add_probe(Compiler *compiler, const Node *node, ProbeStart start, Code **body) {
    const Region *region = compiler->region;
    bool is_function = compiler->function && region == &compiler->function->region;
    uint64_t used = is_function ? UINT64_MAX : compiler->mentioned;
    for (const ShapeVariable *each = compiler->shape_variables; each; each = each->previous)
        used |= slot_bit(each->slot);
    compiler->mentioned |= start.mentioned;
    if (!may_record() || region->has_scope || start.bound_end > 64)
        return;
    Probe *probe = code_new(compiler, node, run_probe, sizeof *probe);
    probe->place = body;
    probe->body = (HotBody){.code = *body,
                            .at = &probe->code.span,
                            .used = used & slots_below(start.bound_end),
                            .lasting = region->first};
    /* A replay runs none of the statements, and must still count as its function's time. */
    *body = is_function ? with_profiling(compiler, node, &probe->code) : &probe->code;
}
