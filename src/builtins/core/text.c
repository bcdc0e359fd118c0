/* Bytes and strings, and numbers as text. */
#include <inttypes.h>
#include <math.h>

#include "base/frozen.h"
#include "base/text/number_text.h"
#include "base/text/sha256.h"
#include "base/text/unicode.h"
#include "builtins/core/args.h"
#include "ops/index.h"

static char arg_byte(const Args *args, size_t index) {
    return (char)(uint8_t)arg_low_bits(args, index);
}

static Value bytes_new_body(UNUSED const Args *args) {
    return bytes_value(text_new());
}

static Value buf_new_body(const Args *args) {
    size_t length = arg_size(args, 0);
    Text *bytes = text_new();
    memset(text_reserve(bytes, length), 0, length);
    text_advance(bytes, length);
    return bytes_value(bytes);
}

static Text *bytes_to_change(const Args *args) {
    refuse_frozen(args->values[0].bytes, "change a Bytes");
    return args->values[0].bytes;
}

static Value bytes_push_body(const Args *args) {
    text_append_byte(bytes_to_change(args), arg_byte(args, 1));
    return UNIT;
}

static Value bytes_append_body(const Args *args) {
    text_append_chars(bytes_to_change(args), arg_text(args, 1));
    return UNIT;
}

static char *indexed_byte(const Args *args, Text *bytes) {
    int64_t index = arg_index(args, 1);
    if ((uint64_t)index >= bytes->length)
        fail("index %lld is out of range for %zu bytes", (long long)index, bytes->length);
    return &bytes->bytes[index];
}

static Value buf_set8_body(const Args *args) {
    char *place = indexed_byte(args, bytes_to_change(args));
    *place = arg_byte(args, 2);
    return UNIT;
}

static Value buf_get8_body(const Args *args) {
    return number_value((uint8_t)*indexed_byte(args, args->values[0].bytes));
}

static Value buf_len_body(const Args *args) {
    return number_value((double)args->values[0].bytes->length);
}

static Value bytes_to_str_body(const Args *args) {
    return str_value(str_new(arg_text(args, 0)));
}

static Value chr_body(const Args *args) {
    char byte = arg_byte(args, 0);
    return str_value(str_new((Chars){&byte, 1}));
}

static size_t clamped_position(const Args *args, size_t index, size_t limit) {
    double position = arg_number(args, index);
    if (position != trunc(position))
        fail_fraction(arg_name(args, index), position);
    return position <= 0 ? 0 : position >= (double)limit ? limit : (size_t)position;
}

static Value slice_body(const Args *args) {
    Str *str = args->values[0].str;
    size_t end = clamped_position(args, 2, str->length), begin = clamped_position(args, 1, end);
    return str_value(str_slice(str, begin, end));
}

static Value str_find_body(const Args *args) {
    Chars text = arg_text(args, 0), needle = arg_text(args, 1);
    size_t start = clamped_position(args, 2, text.length);
    const char *match =
        memmem(text.bytes + start, text.length - start, needle.bytes, needle.length);
    return number_value(match ? (double)(match - text.bytes) : -1);
}

/* The variant says whether the bytes to skip are those in the set. */
static Value str_skip_body(const Args *args) {
    Chars text = arg_text(args, 0), set = arg_text(args, 1);
    bool in_set[UINT8_MAX + 1] = {false};
    for (size_t i = 0; i < set.length; i++)
        in_set[(uint8_t)set.bytes[i]] = true;
    size_t at = clamped_position(args, 2, text.length);
    while (at < text.length && in_set[(uint8_t)text.bytes[at]] == args->builtin->variant)
        at++;
    return number_value((double)at);
}

static Value str_skip_utf8_body(const Args *args) {
    Chars text = arg_text(args, 0);
    size_t start = clamped_position(args, 1, text.length);
    Chars rest = chars_between(text.bytes + start, chars_end(text));
    return number_value((double)(start + utf8_valid_length(rest)));
}

static Value sha256_body(const Args *args) {
    uint32_t digest[SHA256_WORDS];
    sha256(arg_text(args, 0), digest);
    Text *hex = text_new();
    for (size_t i = 0; i < SHA256_WORDS; i++)
        text_printf(hex, "%08" PRIx32, digest[i]);
    return str_value(str_new(text_chars(hex)));
}

static Value str_quote_body(const Args *args) {
    Text *text = text_new();
    text_append_quoted(text, arg_text(args, 0));
    return str_value(str_new(text_chars(text)));
}

static Value i64_of_str_body(const Args *args) {
    int64_t n;
    bool parsed = parse_integer(unicode_trim(arg_text(args, 0)), &n);
    return parsed ? some_value(i64_value(n)) : none_value();
}

static Chars without_underscores(Chars chars) {
    if (!memchr(chars.bytes, '_', chars.length))
        return chars;
    Text *kept = text_new();
    for (size_t i = 0; i < chars.length; i++)
        if (chars.bytes[i] != '_')
            text_append_byte(kept, chars.bytes[i]);
    return text_chars(kept);
}

static Value str_to_f64_body(const Args *args) {
    double x;
    bool parsed = parse_float(without_underscores(arg_text(args, 0)), &x);
    return parsed ? some_value(number_value(x)) : none_value();
}

enum { PRINTED, SHORTEST, HEXADECIMAL };

static Value number_text_body(const Args *args) {
    static size_t (*const formats[])(char *, double) = {
        [PRINTED] = format_number, [SHORTEST] = format_shortest, [HEXADECIMAL] = format_hex};
    char text[NUMBER_TEXT_SIZE];
    size_t length = formats[args->builtin->variant](text, arg_number(args, 0));
    return str_value(str_new((Chars){text, length}));
}

const Builtin text_builtins[] = {
    {.name = "bytes_new",
     .params = "",
     .result = "Bytes",
     .doc = "A new empty buffer of bytes.",
     .body = bytes_new_body,
     .derivative = NO_DERIVATIVE},
    {.name = "buf_new",
     .params = "n: Count",
     .result = "Bytes",
     .doc = "A new buffer of n zero bytes.",
     .body = buf_new_body,
     .derivative = NO_DERIVATIVE},
    {.name = "bytes_push",
     .params = "b: Bytes, byte: Count",
     .result = "Unit",
     .doc = "Adds a byte, taken modulo 256, to the end of the buffer.",
     .body = bytes_push_body,
     .derivative = NO_DERIVATIVE},
    {.name = "bytes_append",
     .params = "b: Bytes, s: Str",
     .result = "Unit",
     .doc = "Adds the bytes of s to the end of the buffer.",
     .body = bytes_append_body,
     .derivative = NO_DERIVATIVE},
    {.name = "buf_set8",
     .params = "b: Bytes, i: Count, byte: Count",
     .result = "Unit",
     .doc = "Stores a byte, taken modulo 256, at position i. Fails outside the buffer.",
     .body = buf_set8_body,
     .derivative = NO_DERIVATIVE},
    {.name = "buf_get8",
     .params = "b: Bytes, i: Count",
     .result = "Number",
     .doc = "The byte at position i, from 0 to 255. Fails outside the buffer.",
     .body = buf_get8_body,
     .derivative = NO_DERIVATIVE},
    {.name = "buf_len",
     .params = "b: Bytes",
     .result = "Number",
     .doc = "How many bytes the buffer holds.",
     .body = buf_len_body,
     .derivative = NO_DERIVATIVE},
    {.name = "bytes_to_str",
     .params = "b: Bytes",
     .result = "Str",
     .doc = "A copy of the buffer as a Str.",
     .body = bytes_to_str_body,
     .derivative = NO_DERIVATIVE},
    {.name = "chr",
     .params = "byte: Count",
     .result = "Str",
     .doc = "A Str of one byte, taken modulo 256. It does not encode a code point.",
     .body = chr_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "slice",
     .params = "s: Str, lo: Count, hi: Count",
     .result = "Str",
     .doc = "The bytes from lo up to hi. Unlike in s[lo:hi], the bounds are clamped.",
     .body = slice_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "str_find",
     .params = "text: Text, needle: Text, start: Count = 0",
     .result = "Number",
     .doc = "Where needle first occurs from start on, or -1. start is clamped to the text.",
     .body = str_find_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "str_skip",
     .params = "text: Text, set: Text, start: Count = 0",
     .result = "Number",
     .doc = "Where the first byte from start on is that is not in set, or else the length.",
     .body = str_skip_body,
     .variant = true,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "str_skip_to",
     .params = "text: Text, set: Text, start: Count = 0",
     .result = "Number",
     .doc = "Where the first byte from start on is that is in set, or else the length.",
     .body = str_skip_body,
     .variant = false,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "str_skip_utf8",
     .params = "text: Text, start: Count = 0",
     .result = "Number",
     .doc = "Where the text from start on stops being valid UTF-8, or else its length.",
     .body = str_skip_utf8_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "sha256",
     .params = "text: Text",
     .result = "Str",
     .doc = "The SHA-256 digest of the bytes, as 64 lowercase hex digits.",
     .body = sha256_body,
     .derivative = NO_DERIVATIVE},
    {.name = "str_quote",
     .params = "text: Text",
     .result = "Str",
     .doc = "The text in double quotes, with an escape for all that is not printable.",
     .body = str_quote_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "i64_of_str",
     .params = "text: Text",
     .result = "Opt[I64]",
     .doc = "Reads a signed decimal integer, ignoring white space around it.",
     .body = i64_of_str_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "str_to_f64",
     .params = "text: Text",
     .result = "Opt[Number]",
     .doc = "Reads a decimal or hexadecimal float, inf or nan, ignoring underscores.",
     .body = str_to_f64_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "num_to_text",
     .params = "x: Number",
     .result = "Str",
     .doc = "The number as print shows it.",
     .body = number_text_body,
     .variant = PRINTED,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_to_str",
     .params = "x: Number",
     .result = "Str",
     .doc = "The shortest text that reads back as the same float.",
     .body = number_text_body,
     .variant = SHORTEST,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "f64_hex",
     .params = "x: Number",
     .result = "Str",
     .doc = "The float exactly, in hexadecimal: 3 is 0x1.8p+01.",
     .body = number_text_body,
     .variant = HEXADECIMAL,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {0},
};
