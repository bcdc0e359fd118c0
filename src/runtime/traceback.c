/* Showing a run-time error, declared in machine.h. */
#include "base/diagnostic.h"
#include "runtime/code.h"

enum { LINES_AT_EACH_END = 10 };

static bool has_line(const Frame *frame) {
    return frame->closure || frame->site;
}

static void note_frame(const Frame *frame) {
    if (frame->closure)
        diagnose_note(frame->site, frame->site ? "in %s, called at" : "in %s",
                      frame->closure->function->name);
    else
        diagnose_note(frame->site, "in %s, imported at", frame->file);
}

static void note_frames(const Frame *innermost) {
    size_t count = 0, line = 0;
    for (const Frame *frame = innermost; frame; frame = frame->caller)
        count += has_line(frame);
    for (const Frame *frame = innermost; frame; frame = frame->caller) {
        if (!has_line(frame))
            continue;
        if (line < LINES_AT_EACH_END || count - line <= LINES_AT_EACH_END)
            note_frame(frame);
        else if (line == LINES_AT_EACH_END)
            diagnose_note(NULL, "... %zu more", count - LINES_AT_EACH_END - line);
        line++;
    }
}

void machine_report(const Machine *machine, const char *message) {
    diagnose_error(context.at, machine->frame->callee, message);
    note_frames(machine->frame);
}
