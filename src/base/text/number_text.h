/* number_text.h: numbers as text, in both directions.
 *
 * Every conversion is correctly rounded. Each format_ function writes at most
 * NUMBER_TEXT_SIZE bytes, a final NUL among them, and returns the length before
 * that NUL. Floats that are not finite are NaN, +Inf and -Inf in every form. */
#ifndef TWILL_BASE_TEXT_NUMBER_TEXT_H
#define TWILL_BASE_TEXT_NUMBER_TEXT_H

#include "base/text/text.h"

enum { NUMBER_TEXT_SIZE = 32 };

size_t format_integer(char *out, int64_t n);

/* What print shows: a whole number's digits, or else up to six decimals. Below 1e-4 and from 1e21
 * it is up to six digits and an exponent, so only 0 shows as 0. */
size_t format_number(char *out, double x);

/* The fewest digits that read back as x: 0.1, 100000, 1e+06, -0. */
size_t format_shortest(char *out, double x);

/* 0x1.8p+01, with subnormals normalised. */
size_t format_hex(char *out, double x);

/* x as it reads back after being stored in some narrower type. */
typedef double RoundFn(int type, double x);

/* An element of a narrow type: a whole number's digits, or else %g at the least
 * precision that gives x back once rounded to that type. */
size_t format_narrow(char *out, double x, RoundFn *round_to, int type);

void text_append_integer(Text *text, int64_t n);
void text_append_number(Text *text, double x);

/* For messages: format_shortest() into scratch memory, but with a whole number's digits. */
const char *number_string(double x);

typedef struct {
    char decimal;
    char grouping; /* may group whole digits in threes, though not after a leading 0; or NUL */
} NumberMarks;

/* Reads all of text as a signed inf, infinity or decimal number, in any letter case.
 * A number too large for a float rounds to an infinity. It allocates nothing. */
bool parse_decimal(Chars text, NumberMarks marks, double *x);

/* Reads all of text as nan, or as a signed inf, infinity, decimal number or hex
 * number with a p exponent, in any letter case. Returns false for anything else,
 * and for a number too large for a float. */
bool parse_float(Chars text, double *x);

/* Reads all of text as an optional sign and decimal digits, within range. */
bool parse_integer(Chars text, int64_t *n);

#endif
