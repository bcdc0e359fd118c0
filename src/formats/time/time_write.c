#include "base/error.h"
#include "base/text/unicode.h"
#include "formats/time/time_text.h"

static void append_digits(Text *text, int64_t number, size_t count) {
    char *digits = text_reserve(text, count);
    for (size_t i = count; i-- > 0; number /= 10)
        digits[i] = (char)('0' + number % 10);
    text_advance(text, count);
}

/* Returns false for a letter that is no directive. */
static bool append_field(Text *text, int64_t time, const CivilTime *civil, char letter) {
    const struct {
        char letter;
        int value;
        size_t digits;
    } numbers[] = {
        {'Y', civil->year, 4},
        {'m', civil->month, 2},
        {'d', civil->day, 2},
        {'H', civil->hour, 2},
        {'M', civil->minute, 2},
        {'S', civil->second, 2},
        {'y', civil->year % 100, 2},
        {'q', (civil->month + 2) / 3, 1},
        {'I', (civil->hour + 11) % 12 + 1, 2},
        {'L', civil->nanosecond / 1000000, 3},
        {'f', civil->nanosecond / 1000, 6},
        {'N', civil->nanosecond, 9},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (numbers[i].letter == letter) {
            append_digits(text, numbers[i].value, numbers[i].digits);
            return true;
        }
    }
    switch (letter) {
    case 'j':
        append_digits(text, floor_divide(time, DAY) - first_of_month(civil->year, 1) + 1, 3);
        return true;
    case 'b':
    case 'B':
        text_printf(text, letter == 'b' ? "%.3s" : "%s", month_name(civil->month));
        return true;
    case 'a':
    case 'A':
        text_printf(text, letter == 'a' ? "%.3s" : "%s", weekday_name(weekday_of(time)));
        return true;
    case 'F':
    case 'T':
        text_append_time(text, time, chars_of(letter == 'F' ? "%Y-%m-%d" : "%H:%M:%S"));
        return true;
    case 'p':
        text_append_string(text, civil->hour < 12 ? "AM" : "PM");
        return true;
    case 'z':
    case '%':
        text_append_string(text, letter == 'z' ? "+0000" : "%");
        return true;
    default:
        return false;
    }
}

void text_append_time(Text *text, int64_t time, Chars format) {
    if (time == NOT_A_TIME) {
        text_append_string(text, "NaT");
        return;
    }
    CivilTime civil = civil_time(time);
    for (const char *at = format.bytes, *end = chars_end(format); at < end; at++) {
        if (*at != '%')
            text_append_byte(text, *at);
        else if (++at == end || !append_field(text, time, &civil, *at))
            fail("the format %s has no known directive at %s; write %%%% for a percent sign",
                 quoted(format), quoted(chars_between(at - 1, end)));
    }
}

Chars exact_time_format(const int64_t *times, size_t count) {
    static const struct {
        int64_t unit;
        const char *format;
    } choices[] = {
        {DAY, "%Y-%m-%d"},
        {SECOND, "%Y-%m-%d %H:%M:%S"},
        {SECOND / 1000, "%Y-%m-%d %H:%M:%S.%L"},
        {SECOND / 1000000, "%Y-%m-%d %H:%M:%S.%f"},
        {1, "%Y-%m-%d %H:%M:%S.%N"},
    };
    size_t choice = 0;
    for (size_t i = 0; i < count; i++)
        while (times[i] != NOT_A_TIME && times[i] % choices[choice].unit != 0)
            choice++;
    return chars_of(choices[choice].format);
}
