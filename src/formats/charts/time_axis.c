/* time_axis.c: ticks that follow the calendar and the clock: the starts of years, months, weeks and
 * days, and round hours, minutes and seconds. Times here are in milliseconds, so none overflows. */
#include <math.h>

#include "formats/charts/scale.h"
#include "formats/time/time_text.h"

#define MILLISECOND (SECOND / 1000)
enum {
    SECOND_MS = 1000,
    MINUTE_MS = 60 * SECOND_MS,
    HOUR_MS = 60 * MINUTE_MS,
    DAY_MS = 24 * HOUR_MS
};
enum { MOST_TICKS = 9 };

/* A time as a float may have been rounded by this much. */
static const double TICK_SLACK_MS = 0.01;

/* Ticks are `count` units apart. A unit of 0 is a month. */
typedef struct {
    int64_t unit;
    const char *format;
    int counts[8];
} TimeUnit;

static const TimeUnit units[] = {
    {.unit = 1, .format = "%T.%L", .counts = {1, 2, 5, 10, 20, 50, 100, 500}},
    {.unit = SECOND_MS, .format = "%T", .counts = {1, 2, 5, 10, 15, 30}},
    {.unit = MINUTE_MS, .format = "%H:%M", .counts = {1, 2, 5, 10, 15, 30}},
    {.unit = HOUR_MS, .format = "%H:%M", .counts = {1, 2, 3, 6, 12}},
    {.unit = DAY_MS, .format = "%F", .counts = {1, 2, 3, 7, 14}},
    {.unit = 0, .format = "%Y-%m", .counts = {1, 2, 3, 6}},
    {.unit = 0, .format = "%Y", .counts = {12, 24, 60, 120, 240, 600, 1200, 2400}},
};

/* Tick 0 is at the start of 1970, or on the Monday after it if ticks are days apart. */
static int64_t tick_time(const TimeUnit *unit, int count, int64_t index) {
    if (unit->unit == 0)
        return first_of_month(1970, (int)(1 + index * count)) * DAY_MS;
    return (index * count + (unit->unit == DAY_MS ? 4 : 0)) * unit->unit;
}

static const char *time_label(int64_t milliseconds, const char *format) {
    Text *label = text_new();
    text_append_time(label, milliseconds * MILLISECOND, chars_of(format));
    return label->bytes;
}

/* It stops at one more than MOST_TICKS. Midnight among hours is labelled with its date. */
static Ticks ticks_every(const Axis *axis, const TimeUnit *unit, int count) {
    const double month = 30.436875 * DAY_MS;
    double step = (unit->unit ? (double)unit->unit : month) * count;
    bool is_clock = unit->unit > 0 && unit->unit < DAY_MS;
    Ticks ticks = {0};
    for (int64_t i = (int64_t)floor(axis->low / step) - 5; ticks.count <= MOST_TICKS; i++) {
        int64_t time = tick_time(unit, count, i);
        if ((double)time > axis->high + TICK_SLACK_MS)
            break;
        if ((double)time < axis->low - TICK_SLACK_MS)
            continue;
        if (is_clock && ticks.count == 0)
            ticks.date = time_label(time, "%F");
        bool is_new_day = is_clock && ticks.count > 0 && time % DAY_MS == 0;
        add_tick(&ticks, place_of(axis, (double)time),
                 time_label(time, is_new_day ? "%b %d" : unit->format));
    }
    return ticks;
}

Ticks time_ticks(const Axis *axis) {
    Ticks ticks = {0};
    for (const TimeUnit *unit = units; unit < units + COUNT_OF(units); unit++) {
        for (size_t i = 0; i < COUNT_OF(unit->counts) && unit->counts[i] > 0; i++) {
            ticks = ticks_every(axis, unit, unit->counts[i]);
            double gap = ticks.count > 1 ? ticks.tick[1].place - ticks.tick[0].place : 1;
            if (ticks.count <= MOST_TICKS &&
                gap * (double)axis->characters >= (double)(ticks.longest_label + LABEL_GAP))
                return ticks;
        }
    }
    return ticks;
}

/* A single time gets a day on either side. */
Axis time_axis(Extent extent, size_t characters) {
    const double last = floor(0x1p63 / MILLISECOND);
    double low = extent.least / MILLISECOND, high = extent.greatest / MILLISECOND;
    double margin = low == high ? DAY_MS : high - low < 2 ? 1 : 0;
    return (Axis){.is_time = true,
                  .characters = characters,
                  .lift = 1,
                  .step = MILLISECOND,
                  .low = fmin(fmax(low - margin, -last), last - 2),
                  .high = fmax(fmin(high + margin, last), 2 - last)};
}
