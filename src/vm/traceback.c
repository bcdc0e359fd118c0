/* machine_report(): prints a run-time error with a traceback of the frames. */
#include "base/text/diagnostic.h"
#include "vm/frame.h"

enum { LINES_AT_EACH_END = 10 };

static bool has_line(const Frame *frame) {
    return frame->kind == FRAME_CALL || (frame->kind == FRAME_FILE && frame->site);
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
    for (const Frame *frame = innermost; frame; frame = frame->outer)
        count += has_line(frame);
    for (const Frame *frame = innermost; frame; frame = frame->outer) {
        if (!has_line(frame))
            continue;
        if (line < LINES_AT_EACH_END || count - line <= LINES_AT_EACH_END)
            note_frame(frame);
        else if (line == LINES_AT_EACH_END)
            diagnose_note(NULL, "... %zu more", count - LINES_AT_EACH_END - line);
        line++;
    }
}

/* An error inside std is nearly always caused by the program's arguments, so it is shown at the
 * program's call. */
static const Span *place_in_program(const Span *at, const Frame *frame) {
    const Span *place = at;
    for (; place && place->source->is_std && frame; frame = frame->outer)
        if (frame->kind != FRAME_FILLING)
            place = frame->site;
    return place && !place->source->is_std ? place : at;
}

void machine_report(const Machine *machine, const char *message) {
    const Span *place = place_in_program(context.at, machine->frame);
    bool in_std = place != context.at;

    /* std refuses arguments by abort, with a message that names the function which was called. */
    const char *callee = machine->frame->callee;
    diagnose_error(place, in_std && callee && strcmp(callee, "abort") == 0 ? NULL : callee,
                   message);
    if (in_std)
        diagnose_note(context.at, "raised at");
    note_frames(machine->frame);
}
