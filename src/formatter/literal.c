/* Formats numbers, strings, patterns and annotations. */
#include <math.h>

#include "base/error.h"
#include "base/text/number_text.h"
#include "formatter/formatter.h"

static Chars as_written(const Formatter *formatter, const Node *node) {
    const char *source = formatter->page.source.bytes;
    return chars_between(source + node->at.begin, source + node->at.end);
}

static Chars without_leading_zeros(Chars digits) {
    while (digits.length > 1 && digits.bytes[0] == '0' && digits.bytes[1] != '.')
        digits = (Chars){.bytes = digits.bytes + 1, .length = digits.length - 1};
    return digits;
}

/* Digits alone are an integer to arithmetic and any other literal is a float, so a whole number
 * keeps its point or its exponent. */
Chars number_spelling(const Formatter *formatter, const Node *number) {
    Chars written = as_written(formatter, number);
    double value = number->number.value;
    if (number->number.is_digits)
        return without_leading_zeros(written);

    char text[NUMBER_TEXT_SIZE];
    if (value != floor(value) || value > 0x1p63) {
        format_shortest(text, value);
        return chars_of(scratch_text("%s", text));
    }
    if (value > 0x1p53 || strspn(written.bytes, "0123456789.") < written.length)
        return written;
    format_integer(text, (int64_t)value);
    return chars_of(scratch_text("%s.0", text));
}

static const char *escape_of(char byte) {
    switch (byte) {
    case '\n':
        return "\\n";
    case '\t':
        return "\\t";
    case '\r':
        return "\\r";
    default:
        return NULL;
    }
}

/* Escapes stay as they were written, and a line break or a tab becomes one. */
void write_string(Formatter *formatter, ByteRange token) {
    const char *source = formatter->page.source.bytes;
    for (uint32_t i = token.begin; i < token.end; i++) {
        const char *escape = escape_of(source[i]);
        if (escape)
            put(formatter, escape);
        else
            text_append_byte(formatter->page.text, source[i]);
    }
}

static void write_qualifiers(Formatter *formatter, const Node *qualifiers) {
    for (; qualifiers; qualifiers = qualifiers->next) {
        put_name(formatter, qualifiers->name);
        put(formatter, ".");
    }
}

/* A case without a capital keeps its qualifier, or it would be parsed as a variable. */
void write_pattern(Formatter *formatter, const Node *node) {
    check_stack();
    if (node->kind != NODE_CASE) {
        write_expression(formatter, node);
        return;
    }
    char initial = node->name->text.bytes[0];
    if (initial < 'A' || initial > 'Z')
        write_qualifiers(formatter, node->pattern.qualifiers);
    put_name(formatter, node->name);
    if (node->pattern.payload)
        write_series(formatter, "(", node->pattern.payload, write_pattern, ")");
}

/* Units */

static double power_of(const Node *factor) {
    double power = !factor->name ? 0 : factor->operand ? factor->operand->number.value : 1;
    return factor->op == TOKEN_SLASH ? -power : power;
}

static void write_factor(Formatter *formatter, const char *sign, const Node *factor) {
    put(formatter, sign);
    put_name(formatter, factor->name);
    if (fabs(power_of(factor)) != 1) {
        put(formatter, "^");
        write_annotation(formatter, factor->operand);
    }
}

/* Written without a power, a unit with such a name would be parsed as a converting annotation. */
static bool names_conversion(Chars text) {
    return chars_are(text, "I64") || chars_are(text, "F64") || chars_are(text, "Tensor");
}

static void write_units(Formatter *formatter, const Node *units) {
    size_t start = written(formatter);
    for (const Node *factor = units->items; factor; factor = factor->next)
        if (power_of(factor) > 0)
            write_factor(formatter, written(formatter) > start ? "*" : "", factor);
    if (written(formatter) == start)
        put(formatter, "1");
    for (const Node *factor = units->items; factor; factor = factor->next)
        if (power_of(factor) < 0)
            write_factor(formatter, "/", factor);
    if (names_conversion(chars_of(formatter->page.text->bytes + start)))
        put(formatter, "^1");
}

/* A size in a shape, a type parameter, or what `let` and `for` bind. */
static void write_word_or_tuple(Formatter *formatter, const Node *node) {
    if (node->kind == NODE_NUMBER)
        text_append_chars(formatter->page.text, without_leading_zeros(as_written(formatter, node)));
    else if (node->kind == NODE_TUPLE)
        write_series(formatter, "(", node->items, write_word_or_tuple, ")");
    else
        put_name(formatter, node->name);
}

void write_annotation(Formatter *formatter, const Node *node) {
    check_stack();
    switch (node->kind) {
    case NODE_SHAPE:
        write_series(formatter, "[", node->shape.sizes, write_annotation, "]");
        if (node->shape.units)
            write_series(formatter, " ", node->shape.units, write_annotation, "");
        break;
    case NODE_UNITS:
        write_units(formatter, node);
        break;
    case NODE_FUNCTION_TYPE:
        write_series(formatter, "fn(", node->function.params, write_annotation, ")");
        if (node->function.result)
            write_series(formatter, " -> ", node->function.result, write_annotation, "");
        break;
    case NODE_NAMED_TYPE:
        write_qualifiers(formatter, node->type.qualifiers);
        put_name(formatter, node->name);
        if (node->type.arguments)
            write_series(formatter, "[", node->type.arguments, write_annotation, "]");
        break;
    case NODE_FACTOR:
        write_factor(formatter, "", node);
        break;
        EXPRESSION_NODES(AS_CASE)
        STATEMENT_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        write_word_or_tuple(formatter, node);
    }
}
