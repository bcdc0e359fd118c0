/* calendar.h: times, and their places in the Gregorian calendar.
 *
 * A time is a count of nanoseconds from the start of 1970, in UTC and without leap seconds. An
 * int64_t holds the years from 1678 to 2261. Its least value is a missing time, as in NumPy. */
#ifndef TWILL_FORMATS_TIME_CALENDAR_H
#define TWILL_FORMATS_TIME_CALENDAR_H

#include "base/common.h"

#define NOT_A_TIME INT64_MIN
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum { FIRST_YEAR = 1678, LAST_YEAR = 2261 };

/* Months and days count from 1. */
typedef struct {
    int year, month, day;
    int hour, minute, second, nanosecond;
} CivilTime;

CivilTime civil_time(int64_t time);

/* Days from the start of 1970 to the first of a month, which may lie beyond 12. */
int64_t first_of_month(int year, int month);

/* In English. Weekdays count from 0, which is Monday. */
const char *month_name(int month);
const char *weekday_name(int weekday);

int weekday_of(int64_t time);

static inline int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t floor_modulo(int64_t a, int64_t b) {
    return a % b + (a % b < 0 ? b : 0);
}

/* Whether a count is too large to be anything but a time or an id: it is before 1967 or after 1972.
 */
static inline bool is_far_from_1970(int64_t count) {
    const int64_t three_years = 1096 * DAY;
    return count != NOT_A_TIME && (count >= three_years || count <= -three_years);
}

#endif
