/* time_column.c: finds the format of a column of times.
 *
 * Each usual format is tried on the whole column, and most stop at its first cell. The column is
 * read if some format fits every cell, and all that do agree. So 25/04/2031 settles that
 * 03/04/2031, in the same column, is in April. */
#include "base/pool.h"
#include "base/text/unicode.h"
#include "formats/time/time_text.h"

/* None has a year of two digits, whose century would be a guess. */
static const char *const usual_formats[] = {
    "%Y-%m-%d",  "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d",   "%d/%m/%Y",  "%m/%d/%Y",
    "%d-%m-%Y",  "%m-%d-%Y", "%d.%m.%Y", "%m.%d.%Y", "%d %b %Y",  "%d-%b-%Y",
    "%d/%b/%Y",  "%d%b%Y",   "%Y-%b-%d", "%b %d %Y", "%b %d, %Y", "%d %b, %Y",
    "%d. %b %Y", "%Y-%m",    "%Y/%m",    "%m/%Y",    "%b %Y",     "%b-%Y",
    "%YQ%q",     "%Y-Q%q",   "%Y Q%q",   "%Y",       "ns",
};

/* How far a format got. */
typedef struct {
    Chars format;
    size_t stop;       /* the cell that it could not read, or the count */
    TimeStatus status; /* of that cell; TIME_READ if only its zone, or lack of one, is at fault */
} Attempt;

static size_t first_filled(const TimeColumn *column) {
    size_t i = 0;
    while (i < column->count && !column->cells[i].bytes)
        i++;
    return i;
}

enum { PIECE_CELLS = 4096 };

typedef struct {
    const TimeColumn *column;
    Chars format;
    bool has_zone; /* as the first cell has, and so all must */
    int64_t *times;
    Attempt *pieces;
} TimePass;

static void read_piece(void *job, size_t piece) {
    const TimePass *pass = job;
    const TimeColumn *column = pass->column;
    pass->pieces[piece] = (Attempt){.format = pass->format, .stop = column->count};
    for (size_t i = piece * PIECE_CELLS; i < min_size((piece + 1) * PIECE_CELLS, column->count);
         i++) {
        pass->times[i] = NOT_A_TIME;
        if (!column->cells[i].bytes)
            continue;
        TimeReading reading = read_time(column->cells[i], pass->format);
        if (reading.status != TIME_READ || reading.has_zone != pass->has_zone) {
            pass->pieces[piece] =
                (Attempt){.format = pass->format, .stop = i, .status = reading.status};
            return;
        }
        pass->times[i] = reading.time;
    }
}

static Attempt attempt(const TimeColumn *column, Chars format, int64_t *times) {
    size_t first = first_filled(column), pieces = column->count / PIECE_CELLS + 1;
    TimeReading opening =
        first < column->count ? read_time(column->cells[first], format) : (TimeReading){0};
    if (opening.status != TIME_READ)
        return (Attempt){.format = format, .stop = first, .status = opening.status};
    TimePass pass = {.column = column,
                     .format = format,
                     .has_zone = opening.has_zone,
                     .times = times,
                     .pieces = scratch(pieces, sizeof(Attempt))};
    pool_run(read_piece, &pass, pieces);
    size_t piece = 0;
    while (piece + 1 < pieces && pass.pieces[piece].stop == column->count)
        piece++;
    return pass.pieces[piece];
}

static TimeFault misfit(const TimeColumn *column, Attempt best) {
    const char *cell = quoted(column->cells[best.stop]);
    TimeFault fault = {.cell = best.stop, .remedy = "correct it, or mark it as missing"};
    if (column->format.length > 0) {
        fault.problem = scratch_text("%s does not fit the format %s", cell, quoted(best.format));
        fault.remedy = scratch_text("correct it or %s", column->option);
    } else if (best.stop > first_filled(column)) {
        fault.problem = scratch_text("%s does not fit the format of the dates before it, %s", cell,
                                     quoted(best.format));
    } else {
        fault.problem = scratch_text("%s is no date in a usual format with a full year", cell);
        fault.remedy = scratch_text("give %s, such as \"%%d/%%m/%%y\", or \"s\" or \"ms\" for a "
                                    "count from 1970",
                                    column->option);
    }
    return fault;
}

static TimeFault fault_of(const TimeColumn *column, Attempt best) {
    if (best.stop == column->count)
        return (TimeFault){0};
    if (best.status == TIME_MISFIT)
        return misfit(column, best);
    const char *cell = quoted(column->cells[best.stop]);
    TimeFault fault = {.cell = best.stop, .remedy = "correct it, or mark it as missing"};
    if (best.status == TIME_IMPOSSIBLE) {
        fault.problem = scratch_text("%s, read as %s, is not in the calendar or on the clock", cell,
                                     quoted(best.format));
    } else if (best.status == TIME_OUT_OF_RANGE) {
        fault.problem = scratch_text("%s, read as %s, is outside the years %d to %d", cell,
                                     quoted(best.format), FIRST_YEAR, LAST_YEAR);
    } else {
        fault.problem = scratch_text("of %s and the times before it, only some have a zone", cell);
        fault.remedy = "give all of them an offset from UTC, or none";
    }
    return fault;
}

static const char *in_words(int64_t time) {
    CivilTime civil = civil_time(time);
    return scratch_text("%d %s %d", civil.day, month_name(civil.month), civil.year);
}

typedef struct {
    Chars format;
    const int64_t *times;
} Fit;

static TimeFault disagreement(const TimeColumn *column, Fit a, Fit b) {
    for (size_t i = 0; i < column->count; i++)
        if (a.times[i] != b.times[i])
            return (TimeFault){
                .cell = i,
                .problem =
                    scratch_text("%s is ambiguous: it may be %s or %s", quoted(column->cells[i]),
                                 in_words(a.times[i]), in_words(b.times[i])),
                .remedy = scratch_text("give %s = %s for the first, or %s for the second",
                                       column->option, quoted(a.format), quoted(b.format))};
    return (TimeFault){0};
}

/* Bare integers are taken for nanoseconds only if no other unit could have made them. */
static bool is_plausible(const TimeColumn *column, Attempt tried, const int64_t *times) {
    if (!chars_are(tried.format, "ns"))
        return true;
    for (size_t i = first_filled(column); i < tried.stop; i++)
        if (is_far_from_1970(times[i]))
            return true;
    return false;
}

/* Of two that stop at one cell, the one that it fits in shape has more to say. */
static bool gets_further(Attempt a, Attempt b) {
    return a.stop != b.stop ? a.stop > b.stop : a.status != TIME_MISFIT && b.status == TIME_MISFIT;
}

TimeFault read_times(TimeColumn column, int64_t *times) {
    if (column.format.length > 0) {
        require_time_format(column.format);
        return fault_of(&column, attempt(&column, column.format, times));
    }
    Attempt best = attempt(&column, chars_of(usual_formats[0]), times);
    int64_t *other = scratch(column.count, sizeof *other);
    for (size_t i = 1; i < COUNT_OF(usual_formats); i++) {
        bool has_fit = best.stop == column.count;
        Attempt tried = attempt(&column, chars_of(usual_formats[i]), has_fit ? other : times);
        if (!is_plausible(&column, tried, has_fit ? other : times))
            continue;
        if (has_fit && tried.stop == column.count) {
            TimeFault fault = disagreement(&column, (Fit){.format = best.format, .times = times},
                                           (Fit){.format = tried.format, .times = other});
            if (fault.problem)
                return fault;
        }
        best = gets_further(tried, best) ? tried : best;
    }
    return fault_of(&column, best);
}
