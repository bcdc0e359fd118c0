#include "formats/time/calendar.h"

/* In a year that starts in March the leap day comes last, and each five months have 153 days. */
int64_t first_of_month(int year, int month) {
    enum { DAYS_TO_1970 = 719468 };
    int months = year * 12 + month - 3, years = months / 12;
    int leap_days = years / 4 - years / 100 + years / 400;
    return 365 * years + leap_days + (153 * (months % 12) + 2) / 5 - DAYS_TO_1970;
}

CivilTime civil_time(int64_t time) {
    enum { DAYS_IN_400_YEARS = 146097 };
    int64_t days = floor_divide(time, DAY), clock = floor_modulo(time, DAY);

    /* Months of average length are never more than one out. */
    int months = (int)floor_divide(days * 4800, DAYS_IN_400_YEARS) + 1;
    while (first_of_month(1970, months + 1) > days)
        months--;
    return (CivilTime){.year = 1970 + (int)floor_divide(months, 12),
                       .month = 1 + (int)floor_modulo(months, 12),
                       .day = 1 + (int)(days - first_of_month(1970, months + 1)),
                       .hour = (int)(clock / HOUR),
                       .minute = (int)(clock % HOUR / MINUTE),
                       .second = (int)(clock % MINUTE / SECOND),
                       .nanosecond = (int)(clock % SECOND)};
}

const char *month_name(int month) {
    static const char *const names[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
    return names[month - 1];
}

const char *weekday_name(int weekday) {
    static const char *const names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday"};
    return names[weekday];
}

int weekday_of(int64_t time) {
    enum { THURSDAY = 3 };
    return (int)floor_modulo(floor_divide(time, DAY) + THURSDAY, 7);
}
