/* time_text.h: times as text, in both directions.
 *
 * Formats have the directives of strftime that docs/time.md lists. No locale or time zone of the
 * system has any effect. */
#ifndef TWILL_FORMATS_TIME_TIME_TEXT_H
#define TWILL_FORMATS_TIME_TIME_TEXT_H

#include "base/text/text.h"
#include "formats/time/calendar.h"

/* Writing */

/* A missing time is NaT. It fails on an unknown directive. */
void text_append_time(Text *text, int64_t time, Chars format);

/* The shortest format of ISO 8601 that loses nothing of these times. */
Chars exact_time_format(const int64_t *times, size_t count);

/* Reading one text */

typedef enum { TIME_READ, TIME_MISFIT, TIME_IMPOSSIBLE, TIME_OUT_OF_RANGE } TimeStatus;

typedef struct {
    TimeStatus status;
    bool has_zone; /* the text gave its offset from UTC */
    int64_t time;
} TimeReading;

/* Fails unless the format is a unit of a count from 1970 (s, ms, us or ns), or has a year and only
 * known directives. */
void require_time_format(Chars format);

/* Reads all of the text. If the format has no hour, a time of day may follow the date. It
 * neither fails nor allocates. */
TimeReading read_time(Chars text, Chars format);

/* Reading a column */

typedef struct {
    const Chars *cells; /* one with no bytes is missing */
    size_t count;
    Chars format;       /* if it is empty, the one that fits every cell */
    const char *option; /* how the user would give a format, for messages */
} TimeColumn;

typedef struct {
    size_t cell;
    const char *problem, *remedy; /* NULL if all is well */
} TimeFault;

TimeFault read_times(TimeColumn column, int64_t *times);

#endif
