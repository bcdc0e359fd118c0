#include "base/text/source.h"

enum { MILESTONE_BYTES = 1 << 10 };

Position *milestones_for(Chars text, Arena *arena) {
    return arena_alloc(arena, (text.length / MILESTONE_BYTES + 1) * sizeof(Position));
}

static Position advance(Position position, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\n')
            position = (Position){position.line + 1, 1};
        else if (!is_continuation_byte(bytes[i]))
            position.column++;
    }
    return position;
}

/* One that nobody has asked for yet is still at line 0. */
static Position milestone(const Source *source, size_t index) {
    Position *milestones = source->milestones;
    milestones[0] = (Position){1, 1};
    size_t known = index;
    while (milestones[known].line == 0)
        known--;
    for (; known < index; known++)
        milestones[known + 1] = advance(
            milestones[known], source->text.bytes + known * MILESTONE_BYTES, MILESTONE_BYTES);
    return milestones[index];
}

Position span_position(const Span *span) {
    const Source *source = span->source;
    size_t offset = span->range.begin;
    if (!source->milestones)
        return advance((Position){1, 1}, source->text.bytes, offset);
    size_t beyond = offset % MILESTONE_BYTES;
    return advance(milestone(source, offset / MILESTONE_BYTES),
                   source->text.bytes + offset - beyond, beyond);
}
