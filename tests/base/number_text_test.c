/* Number text against libc's, which is slow and exact. */
#include "base/text/number_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../harness/check.h"

enum { TRIALS = 30000 };

/* Any finite float, an everyday one, or one that may tie at the sixth decimal. */
static double random_float(void) {
    double sign = random_below(2) ? 1 : -1, fraction = random_between(1, 2);
    switch (random_below(3)) {
    case 0:
        return ldexp(sign * fraction, (int)random_below(2098) - 1074);
    case 1:
        return ldexp(sign * fraction, (int)random_below(140) - 70);
    default:
        return ldexp(sign * (double)random_below(100000), -(int)random_below(12));
    }
}

static void printed_form_is_six_decimals(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        double x = random_float() + 0.0;
        if (fabs(x) < 1e-4 || fabs(x) >= 1e21)
            continue;
        char text[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE];
        int length = snprintf(expected, sizeof expected, "%.6f", x);
        while (expected[length - 1] == '0')
            length--;
        length -= expected[length - 1] == '.';
        expected[length] = '\0';
        CHECK(format_number(text, x) == (size_t)length && strcmp(text, expected) == 0,
              "%a is %s, not %s", x, text, expected);
    }
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

static void check_shortest(double x) {
    char text[NUMBER_TEXT_SIZE], rival[NUMBER_TEXT_SIZE];
    format_shortest(text, x);
    CHECK(same_bits(strtod(text, NULL), x), "%a is %s", x, text);
    int digits = significant_digits(text);
    if (digits < 2)
        return;
    snprintf(rival, sizeof rival, "%.*e", digits - 2, x);
    CHECK(strtod(rival, NULL) != x, "%s is shorter than %s", rival, text);
    snprintf(rival, sizeof rival, "%.*e", digits - 1, x);
    CHECK(strtod(rival, NULL) != x || strtold(rival, NULL) == strtold(text, NULL),
          "%s is nearer than %s", rival, text);
}

static void shortest_form_is_shortest_and_nearest(void) {
    for (int trial = 0; trial < TRIALS; trial++)
        check_shortest(random_float());
    for (int exponent = -1074; exponent < 1024; exponent++)
        check_shortest(ldexp(1, exponent));
    for (int exponent = -30; exponent < 30; exponent++) {
        double power = pow(10, exponent);
        check_shortest(power);
        check_shortest(nextafter(power, 0));
        check_shortest(nextafter(power, INFINITY));
    }
}

static void known_forms(void) {
    static const struct {
        size_t (*format)(char *, double);
        double x;
        const char *text;
    } forms[] = {
        {format_number, -0.0, "0"},
        {format_number, -1e-7, "-1e-07"},
        {format_number, 1.2345678e-5, "1.23457e-05"},
        {format_number, 0x1p-1074, "4.94066e-324"},
        {format_number, 1e-4, "0.0001"},
        {format_number, 1e20, "100000000000000000000"},
        {format_number, 1e21, "1e+21"},
        {format_number, -0x1p63, "-9223372036854775808"},
        {format_number, -INFINITY, "-Inf"},
        {format_shortest, 100000, "100000"},
        {format_shortest, 1234567.5, "1.2345675e+06"},
        {format_shortest, 0.0001, "0.0001"},
        {format_shortest, 1e-5, "1e-05"},
        {format_shortest, 1e23, "1e+23"},
        {format_shortest, 0x1p-44, "5.684341886080802e-14"},
        {format_shortest, 0x1p-1074, "5e-324"},
        {format_shortest, -0.0, "-0"},
        {format_hex, 3, "0x1.8p+01"},
        {format_hex, 0x3p-1074, "0x1.8p-1073"},
        {format_hex, -0.0, "-0x0p+00"},
        {format_hex, NAN, "NaN"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char text[NUMBER_TEXT_SIZE];
        forms[i].format(text, forms[i].x);
        CHECK(strcmp(text, forms[i].text) == 0, "%s, not %s", text, forms[i].text);
    }
}

static void check_parse(const char *text) {
    double x, expected = strtod(text, NULL);
    CHECK(parse_float(chars_of(text), &x) ? same_bits(x, expected) : isinf(expected), "%s", text);
}

static void parsing_rounds_correctly(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[NUMBER_TEXT_SIZE];
        snprintf(text, sizeof text, "%.*g", (int)random_below(22) + 1, random_float());
        check_parse(text);
        format_hex(text, random_float());
        check_parse(text);
        snprintf(text, sizeof text, "%llue%d",
                 (unsigned long long)random_bits() >> random_below(64), (int)random_below(60) - 30);
        check_parse(text);

        /* Halfway between two floats, and just to either side. */
        static const char *const tails[] = {"5", "499", "501"};
        snprintf(text, sizeof text, "%llu.%s", (unsigned long long)random_bits() >> 12 | 1ULL << 52,
                 tails[trial % 3]);
        check_parse(text);
    }
    check_parse("0e99999999999999999999");
    check_parse("-1e-99999999999999999999");
    check_parse("-iNfInItY");
}

static void parsing_refuses_other_text(void) {
    static const char *const texts[] = {"",     "+",   ".",     "e1",       "1e",    "1e+", " 1",
                                        "1 ",   "--1", "+nan",  "nan(1)",   "infin", "0x1", "0xp1",
                                        "0x1p", "1_0", "1e400", "0x1p1024", "1.2.3"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double x;
        CHECK(!parse_float(chars_of(texts[i]), &x), "\"%s\" was read", texts[i]);
    }
}

static void integers_reach_both_ends(void) {
    int64_t n;
    CHECK(parse_integer(chars_of("-9223372036854775808"), &n) && n == INT64_MIN, "the least");
    CHECK(parse_integer(chars_of("+0009223372036854775807"), &n) && n == INT64_MAX, "the most");
    CHECK(!parse_integer(chars_of("9223372036854775808"), &n), "past the most");
    CHECK(!parse_integer(chars_of("18446744073709551617"), &n), "past a word");
}

int main(void) {
    RUN(printed_form_is_six_decimals);
    RUN(shortest_form_is_shortest_and_nearest);
    RUN(known_forms);
    RUN(parsing_rounds_correctly);
    RUN(parsing_refuses_other_text);
    RUN(integers_reach_both_ends);
    return check_summary();
}
