/* time_read.c: reads one time by a format. Unlike strptime, it refuses a day that does not exist,
 * keeps fractions of a second and ignores the locale. */
#include <strings.h>

#include "base/error.h"
#include "base/text/digits.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/time/time_text.h"

/* Each take_ function says whether its part comes next, and if so moves past it. */
typedef struct {
    const char *at, *end;
    CivilTime civil;
    int day_of_year;                 /* from 1; or 0 if the text has none */
    enum { WHOLE_DAY, AM, PM } half; /* of the day */
    bool has_hour, has_zone;
    int64_t offset; /* from UTC */
} TimeScanner;

static bool take_byte(TimeScanner *s, char byte) {
    bool is_next = s->at < s->end && *s->at == byte;
    s->at += is_next;
    return is_next;
}

/* In any letter case. */
static bool take_letters(TimeScanner *s, const char *word, size_t length) {
    enum { LOWER_CASE = 0x20 }; /* the first letter mostly decides, and needs no call */
    bool is_next = (size_t)(s->end - s->at) >= length &&
                   (*s->at | LOWER_CASE) == (*word | LOWER_CASE) &&
                   strncasecmp(s->at, word, length) == 0;
    s->at += is_next ? length : 0;
    return is_next;
}

static bool take_word(TimeScanner *s, const char *word) {
    return take_letters(s, word, strlen(word));
}

/* Spreadsheets also write no-break spaces, wide and narrow. */
static bool take_spaces(TimeScanner *s) {
    const char *start = s->at;
    while (take_byte(s, ' ') || take_word(s, "\u00A0") || take_word(s, "\u202F"))
        continue;
    return s->at > start;
}

ALWAYS_INLINE bool take_number(TimeScanner *s, int fewest, int most, int *number) {
    const char *at = s->at;
    int digits = 0, value = 0;
    for (; digits < most && at < s->end && is_digit(*at); digits++)
        value = value * 10 + (*at++ - '0');
    s->at = at;
    *number = value;
    return digits >= fewest;
}

/* A name in full, or its first three letters. `index` gets its place from `first` to `last`. */
static bool take_name(TimeScanner *s, const char *name(int), int first, int last, int *index) {
    for (*index = first; *index <= last; ++*index)
        if (take_word(s, name(*index)) || take_letters(s, name(*index), 3))
            return true;
    return false;
}

static bool take_month_name(TimeScanner *s) {
    if (!take_name(s, month_name, 1, 12, &s->civil.month))
        return false;
    if (s->civil.month == 9)
        take_word(s, "t"); /* as in Sept */
    return true;
}

static bool take_fraction(TimeScanner *s) {
    const char *start = s->at;
    if (!take_number(s, 1, 9, &s->civil.nanosecond))
        return false;
    for (ptrdiff_t digits = s->at - start; digits < 9; digits++)
        s->civil.nanosecond *= 10;
    return true;
}

static bool take_half_of_day(TimeScanner *s) {
    s->half = take_word(s, "AM") ? AM : take_word(s, "PM") ? PM : WHOLE_DAY;
    return s->half != WHOLE_DAY;
}

/* Z | UTC | GMT | (+ | -) hh [[:] mm] */
static bool take_zone(TimeScanner *s) {
    s->has_zone = true;
    if (take_byte(s, 'Z') || take_word(s, "UTC") || take_word(s, "GMT"))
        return true;
    int sign = take_byte(s, '+') ? 1 : take_byte(s, '-') ? -1 : 0, hours, minutes = 0;
    if (!sign || !take_number(s, 2, 2, &hours))
        return false;
    bool has_minutes = take_byte(s, ':') || (s->at < s->end && is_digit(*s->at));
    if (has_minutes && !take_number(s, 2, 2, &minutes))
        return false;
    s->offset = sign * (hours * HOUR + minutes * MINUTE);
    return hours <= 14 && minutes < 60;
}

/* (T | [,] spaces) h:mm [:ss [.fraction]] [AM | PM] [zone] */
static bool take_time_of_day(TimeScanner *s) {
    CivilTime *civil = &s->civil;
    take_byte(s, ',');
    if (!(take_byte(s, 'T') || take_spaces(s)) || !take_number(s, 1, 2, &civil->hour) ||
        !take_byte(s, ':') || !take_number(s, 2, 2, &civil->minute))
        return false;
    if (take_byte(s, ':')) {
        if (!take_number(s, 2, 2, &civil->second))
            return false;
        if ((take_byte(s, '.') || take_byte(s, ',')) && !take_fraction(s))
            return false;
    }
    take_spaces(s);
    if (take_half_of_day(s))
        take_spaces(s);
    return s->at == s->end || take_zone(s);
}

static bool take_short_year(TimeScanner *s) {
    enum { PIVOT = 69 }; /* as POSIX has it */
    bool is_next = take_number(s, 2, 2, &s->civil.year);
    s->civil.year += s->civil.year < PIVOT ? 2000 : 1900;
    return is_next;
}

static bool take_quarter(TimeScanner *s) {
    int quarter;
    bool is_next = take_number(s, 1, 1, &quarter);
    s->civil.month = 3 * quarter - 2;
    return is_next;
}

static bool take_format(TimeScanner *s, Chars format);

/* Where numbers are packed, with nothing between them, each must have all its digits. */
static bool take_field(TimeScanner *s, char letter, bool is_packed) {
    int fewest = is_packed ? 2 : 1, weekday;
    switch (letter) {
    case 'Y':
        return take_number(s, 4, 4, &s->civil.year);
    case 'y':
        return take_short_year(s);
    case 'q':
        return take_quarter(s);
    case 'm':
        return take_number(s, fewest, 2, &s->civil.month);
    case 'b':
    case 'B':
        return take_month_name(s);
    case 'd':
        return take_number(s, fewest, 2, &s->civil.day);
    case 'j':
        return take_number(s, is_packed ? 3 : 1, 3, &s->day_of_year) && s->day_of_year > 0;
    case 'a':
    case 'A':
        return take_name(s, weekday_name, 0, 6, &weekday);
    case 'H':
    case 'I':
        s->has_hour = true;
        return take_number(s, fewest, 2, &s->civil.hour);
    case 'M':
        return take_number(s, fewest, 2, &s->civil.minute);
    case 'S':
        return take_number(s, fewest, 2, &s->civil.second);
    case 'L':
    case 'f':
    case 'N':
        return take_fraction(s);
    case 'p':
        return take_half_of_day(s);
    case 'z':
        return take_zone(s);
    case 'F':
    case 'T':
        return take_format(s, chars_of(letter == 'F' ? "%Y-%m-%d" : "%H:%M:%S"));
    default:
        return take_byte(s, '%');
    }
}

static bool is_number_at(Chars format, size_t i) {
    return i + 1 < format.length && format.bytes[i] == '%' &&
           strchr("YymdjHIMS", format.bytes[i + 1]);
}

static bool take_format(TimeScanner *s, Chars format) {
    for (size_t i = 0; i < format.length; i++) {
        char byte = format.bytes[i];
        bool fits;
        if (byte == '%') {
            bool is_packed = is_number_at(format, i + 2) || (i >= 2 && is_number_at(format, i - 2));
            fits = take_field(s, format.bytes[++i], is_packed);
        } else if (byte == ' ') {
            fits = take_spaces(s) || (i > 0 && format.bytes[i - 1] == ' ');
        } else {
            fits = take_byte(s, byte);
        }
        if (!fits)
            return false;
    }
    return true;
}

static bool is_on_the_clock(const TimeScanner *s) {
    const CivilTime *civil = &s->civil;
    bool hour_fits = s->half ? civil->hour >= 1 && civil->hour <= 12 : civil->hour < 24;
    return hour_fits && civil->minute < 60 && civil->second < 60;
}

static TimeReading time_scanned(const TimeScanner *s) {
    const CivilTime *civil = &s->civil;
    int month = s->day_of_year ? 1 : civil->month,
        day = s->day_of_year ? s->day_of_year : civil->day;
    if (month < 1 || month > 12 || day < 1 || !is_on_the_clock(s))
        return (TimeReading){.status = TIME_IMPOSSIBLE};
    if (civil->year < FIRST_YEAR || civil->year > LAST_YEAR)
        return (TimeReading){.status = TIME_OUT_OF_RANGE};
    int64_t days = first_of_month(civil->year, month) + day - 1;
    if (days >= first_of_month(civil->year, month + (s->day_of_year ? 12 : 1)))
        return (TimeReading){.status = TIME_IMPOSSIBLE};
    int hour = s->half ? civil->hour % 12 + (s->half == PM ? 12 : 0) : civil->hour;
    int64_t clock =
        hour * HOUR + civil->minute * MINUTE + civil->second * SECOND + civil->nanosecond;
    return (TimeReading){.has_zone = s->has_zone, .time = days * DAY + clock - s->offset};
}

/* The nanoseconds in the unit that the format names, or 0 if it names none. */
static int64_t unit_of(Chars format) {
    static const char *const names[] = {"s", "ms", "us", "ns"};
    int64_t unit = SECOND;
    for (size_t i = 0; format.length <= 2 && i < COUNT_OF(names); i++, unit /= 1000)
        if (chars_are(format, names[i]))
            return unit;
    return 0;
}

/* A number of units from 1970, which may have a fraction. */
static TimeReading read_count(Chars text, int64_t unit) {
    const char *point = memchr(text.bytes, '.', text.length);
    TimeScanner s = {.at = point ? point : chars_end(text), .end = chars_end(text)};
    int64_t whole, time;
    if (!parse_integer(chars_between(text.bytes, s.at), &whole) ||
        (take_byte(&s, '.') && !take_fraction(&s)) || s.at != s.end)
        return (TimeReading){.status = TIME_MISFIT};
    int64_t part = s.civil.nanosecond * unit / SECOND;
    if (__builtin_mul_overflow(whole, unit, &time) ||
        __builtin_add_overflow(time, *text.bytes == '-' ? -part : part, &time))
        return (TimeReading){.status = TIME_OUT_OF_RANGE};
    return (TimeReading){.time = time};
}

TimeReading read_time(Chars text, Chars format) {
    int64_t unit = unit_of(format);
    if (unit)
        return read_count(text, unit);
    TimeScanner s = {.at = text.bytes, .end = chars_end(text), .civil = {.month = 1, .day = 1}};
    bool fits = take_format(&s, format) && (s.at == s.end || s.has_hour || take_time_of_day(&s));
    return fits && s.at == s.end ? time_scanned(&s) : (TimeReading){.status = TIME_MISFIT};
}

/* How many of the format's directives have one of these letters. */
static size_t count_directives(Chars format, const char *letters) {
    size_t count = 0;
    for (size_t i = 0; i + 1 < format.length; i++)
        if (format.bytes[i] == '%')
            count += strchr(letters, format.bytes[++i]) != NULL;
    return count;
}

void require_time_format(Chars format) {
    if (unit_of(format))
        return;
    text_append_time(text_new(), 0, format); /* which refuses an unknown directive */
    if (count_directives(format, "YyF") != 1)
        fail(
            "a format must have one year, as \"%%d/%%m/%%Y\" has, or be s, ms, us or ns, but is %s",
            quoted(format));
    size_t months = count_directives(format, "mbBF"), minutes = count_directives(format, "MT");
    if (months > 1 || (months == 0 && count_directives(format, "d") > 0) ||
        minutes > count_directives(format, "HIT"))
        fail("the format %s mixes up its fields: %%m is the month, and %%M the minute",
             quoted(format));
    if (count_directives(format, "I") > count_directives(format, "p"))
        fail("the format %s has %%I, an hour from 1 to 12, but no %%p; %%H goes up to 23",
             quoted(format));
}
