/* format.c: text from a template and values, in the notation of Python's str.format. */
#include "builtins/core/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/text/number_text.h"
#include "base/text/source.h"
#include "base/text/unicode.h"
#include "vm/print.h"

enum { MAX_WIDTH = 1000000, NO_PRECISION = -1, DEFAULT_PRECISION = 6 };

/* {:[[fill]align][sign][0][width][,][.precision][type]}. A character that is not written is 0. */
typedef struct {
    Chars written; /* braces and all, for messages */
    Chars fill;
    char align, sign, grouping, type;
    bool zero;
    int width, precision;
} Field;

/* Reading a field. Each function takes what it reads off the front of *rest. */

static void drop(Chars *rest, size_t length) {
    *rest = (Chars){rest->bytes + length, rest->length - length};
}

static bool is_one_of(char c, const char *choices) {
    return c && strchr(choices, c);
}

static char take_one_of(Chars *rest, const char *choices) {
    if (rest->length == 0 || !is_one_of(rest->bytes[0], choices))
        return 0;
    drop(rest, 1);
    return rest->bytes[-1];
}

static bool starts_with_digit(Chars text) {
    return text.length > 0 && isdigit((unsigned char)text.bytes[0]);
}

static int take_count(Chars *rest, const Field *field) {
    int count = 0;
    for (; starts_with_digit(*rest); drop(rest, 1)) {
        count = count * 10 + (rest->bytes[0] - '0');
        if (count > MAX_WIDTH)
            fail("a width or precision must be at most %d, but the field is %s", MAX_WIDTH,
                 quoted(field->written));
    }
    return count;
}

/* The bytes that the first `count` code points take. */
static size_t code_point_bytes(Chars text, size_t count) {
    size_t length = 0;
    for (; length < text.length; length++)
        if (!is_continuation_byte(text.bytes[length]) && count-- == 0)
            break;
    return length;
}

static _Noreturn void fail_field(const Field *field) {
    fail("a field must be {} or {:[[fill]align][sign][0][width][,][.precision][type]}, "
         "with a type of f, e, g, %%, d, x or s, but one is %s",
         quoted(field->written));
}

static Field read_field(Chars written) {
    Field field = {.written = written, .precision = NO_PRECISION};
    Chars rest = {written.bytes + 1, written.length - 2};
    if (rest.length > 0 && !take_one_of(&rest, ":"))
        fail_field(&field);

    size_t first = code_point_bytes(rest, 1);
    if (first < rest.length && is_one_of(rest.bytes[first], "<>^=")) {
        field.fill = (Chars){rest.bytes, first};
        drop(&rest, first);
    }
    field.align = take_one_of(&rest, "<>^=");
    field.sign = take_one_of(&rest, "+- ");
    field.zero = take_one_of(&rest, "0");
    field.width = take_count(&rest, &field);
    field.grouping = take_one_of(&rest, ",_");
    if (take_one_of(&rest, ".")) {
        if (!starts_with_digit(rest))
            fail_field(&field);
        field.precision = take_count(&rest, &field);
    }
    field.type = take_one_of(&rest, "feg%dxs");
    if (rest.length > 0 || (field.grouping && field.type == 's') ||
        (field.grouping == ',' && field.type == 'x'))
        fail_field(&field);
    return field;
}

/* Writing a value */

static _Noreturn void fail_value(const Field *field, const char *expected, Value value) {
    fail_expected(scratch_text("the value for %s", quoted(field->written)), expected, value);
}

/* Dividing a float by 16 is exact, and one of 2^64 or more ends in a hex 0. */
static const char *hex_digits(double magnitude) {
    if (magnitude >= 0x1p64)
        return scratch_text("%s0", hex_digits(magnitude / 16));
    return scratch_text("%" PRIx64, (uint64_t)magnitude);
}

static const char *whole_text(const Field *field, Value value) {
    double x = value_element(value);
    if (x != trunc(x))
        fail_value(field, "a whole number", value);
    if (field->precision != NO_PRECISION)
        fail("a whole number has no precision, but the field is %s", quoted(field->written));
    const char *sign = x < 0 ? "-" : "";
    if (value.kind == KIND_I64) {
        uint64_t magnitude = x < 0 ? -(uint64_t)value.i64 : (uint64_t)value.i64;
        return scratch_text(field->type == 'd' ? "%s%" PRIu64 : "%s%" PRIx64, sign, magnitude);
    }
    if (field->type == 'd')
        return scratch_text("%s%.0f", sign, fabs(x));
    return scratch_text("%s%s", sign, hex_digits(fabs(x)));
}

static const char *number_text(const Field *field, Value value) {
    if (!value_is_scalar(value))
        fail_value(field, "a number", value);
    double x = value_element(value) * (field->type == '%' ? 100 : 1);
    if (!isfinite(x))
        return number_string(x);
    int precision = field->precision == NO_PRECISION ? DEFAULT_PRECISION : field->precision;
    switch (field->type) {
    case 'd':
    case 'x':
        return whole_text(field, value_unboxed(value));
    case 'f':
        return scratch_text("%.*f", precision, x);
    case '%':
        return scratch_text("%.*f%%", precision, x);
    case 'e':
        return scratch_text("%.*e", precision, x);
    default:
        return scratch_text("%.*g", precision, x);
    }
}

/* A precision alone means `g` for a number, since cutting 12345 short would show another one. */
static Chars unpadded_text(const Field *field, Value value) {
    bool has_precision = field->precision != NO_PRECISION;
    if (field->type ? field->type != 's' : has_precision && value_is_scalar(value))
        return chars_of(number_text(field, value));
    Chars text = str_chars(value_text(value));
    if (has_precision)
        text.length = code_point_bytes(text, (size_t)field->precision);
    return text;
}

static void append_copies(Text *out, Chars piece, size_t count) {
    for (size_t i = 0; i < count; i++)
        text_append_chars(out, piece);
}

/* sign may be 0. The alignment `=` pads between the sign and the rest. */
static void append_padded(Text *out, const Field *field, char sign, Chars rest) {
    size_t width = (size_t)field->width, used = code_point_count(rest) + (sign != 0);
    size_t padding = width - min_size(width, used);
    size_t before = field->align == '>' ? padding : field->align == '^' ? padding / 2 : 0;
    size_t inside = field->align == '=' ? padding : 0;
    append_copies(out, field->fill, before);
    if (sign)
        text_append_byte(out, sign);
    append_copies(out, field->fill, inside);
    text_append_chars(out, rest);
    append_copies(out, field->fill, padding - before - inside);
}

/* Puts the field's mark between groups of whole digits. Zeros that pad to `width` are grouped too.
 */
static Chars grouped(const Field *field, Chars number, size_t width) {
    size_t group = field->type == 'x' ? 4 : 3;
    size_t given = chars_span(number, field->type == 'x' ? "0123456789abcdef" : "0123456789");
    size_t rest = number.length - given, digits = given;
    while (digits > 0 && digits + (digits - 1) / group + rest < width)
        digits++;
    Text *text = text_new();
    for (size_t left = digits; left > 0; left--) {
        if (left < digits && left % group == 0)
            text_append_byte(text, field->grouping);
        text_append(text, left > given ? "0" : &number.bytes[given - left], 1);
    }
    text_append(text, number.bytes + given, rest);
    return text_chars(text);
}

static void append_field(Text *out, Field field, Value value) {
    Chars text = unpadded_text(&field, value);
    char sign = 0, usual_align = '<';
    if (value_is_scalar(value)) {
        double x = value_element(value);
        sign = take_one_of(&text, "+-");
        if (!sign && field.sign != '-' && !isnan(x))
            sign = field.sign;
        field.zero = field.zero && isfinite(x);
        usual_align = field.zero ? '=' : '>';
    } else if (field.sign || field.grouping || field.align == '=') {
        fail_value(&field, "a number", value);
    }
    if (!field.align)
        field.align = usual_align;
    if (field.fill.length == 0)
        field.fill = chars_of(field.zero ? "0" : " ");
    if (field.grouping) {
        bool pads_digits = field.align == '=' && chars_are(field.fill, "0") && field.width > 0;
        text = grouped(&field, text, pads_digits ? (size_t)field.width - (sign != 0) : 0);
    }
    append_padded(out, &field, sign, text);
}

/* Copies the text up to the next field, and takes that field off the front of *rest. It is empty
 * if there are no more. */
static Chars next_field(Text *out, Chars *rest) {
    for (; rest->length > 0; drop(rest, 1)) {
        char c = rest->bytes[0];
        if (is_one_of(c, "{}") && rest->length > 1 && rest->bytes[1] == c) {
            drop(rest, 1);
        } else if (is_one_of(c, "{}")) {
            const char *close = memchr(rest->bytes, '}', rest->length);
            if (c == '}' || !close)
                fail("the %c that starts %s has no partner; write %c%c for a brace", c,
                     quoted(*rest), c, c);
            Chars field = chars_between(rest->bytes, close + 1);
            drop(rest, field.length);
            return field;
        }
        text_append_byte(out, c);
    }
    return *rest;
}

Text *formatted(Chars template, const Value *values, size_t count) {
    Text *out = text_new();
    size_t fields = 0;
    for (Chars rest = template, written; (written = next_field(out, &rest)).length > 0; fields++) {
        Field field = read_field(written);
        if (fields < count)
            append_field(out, field, values[fields]);
    }
    if (fields != count)
        fail("expected %zu value%s, one for each field of %s, but got %zu", fields,
             fields == 1 ? "" : "s", quoted(template), count);
    return out;
}

static Value format_body(const Args *args) {
    Text *text = formatted(arg_text(args, 0), args->values + 1, args->count - 1);
    return str_value(str_new(text_chars(text)));
}

const Builtin format_builtins[] = {
    {.name = "format",
     .params = "template: Str, values...",
     .result = "Str",
     .doc = "The template with a value in each field, such as {} or {:>8.2f}, as in Python.",
     .body = format_body,
     .traits = PURE,
     .rule = RULE_FORMAT,
     .derivative = NO_DERIVATIVE},
    {0},
};
