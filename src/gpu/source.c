/* A preprocessor that knows only inclusion, renaming and compound literals. The device's compiler
 * does the rest. */
#include "gpu/source.h"

#include <ctype.h>

/* The names in kernel/math/ that are the language's, or are defined by the prelude and common.cl.
 */
static const char KEPT_NAMES[] =
    " bool break case const continue default do double else enum false float for if inline int"
    " return sizeof static struct switch true typedef unsigned void while"
    " define defined elif endif ifdef ifndef pragma"
    " size_t int32_t int64_t uint8_t uint32_t uint64_t"
    " fabs floor fma fmod isinf sqrt trunc __builtin_clz __builtin_isnan"
    " INFINITY NAN FLT_MIN FLT_MAX DBL_MIN DBL_MAX INT16_MAX UINT32_MAX UINT64_MAX"
    " ALWAYS_INLINE NO_INLINE CONSTANT UNROLL LIKELY UNLIKELY COUNT_OF"
    " float_bits float_from_bits double_bits double_from_bits multiply_high ";

enum { LONGEST_NAME = 64 };

typedef struct {
    Text *out;
    Text *included; /* each file's name and suffix, between spaces */
} Expansion;

static void expand(Expansion *expansion, Chars text, const char *suffix);

static bool is_in_list(const char *list, Chars word) {
    char spaced[LONGEST_NAME + 3] = " ";
    assert(word.length <= LONGEST_NAME);
    memcpy(spaced + 1, word.bytes, word.length);
    spaced[word.length + 1] = ' ';
    return strstr(list, spaced) != NULL;
}

static void include(Expansion *expansion, Chars name, const char *suffix) {
    if (chars_are(name, "kernel/simd/simd.h"))
        name = chars_of("gpu/text/lane.cl");
    const char *key = scratch_text("%.*s%s", (int)name.length, name.bytes, suffix);
    if (is_in_list(expansion->included->bytes, chars_of(key)))
        return;
    text_printf(expansion->included, " %s ", key);
    const KernelFile *file = kernel_files;
    while (!chars_are(name, file->name)) {
        file++;
        assert(file->name);
    }
    expand(expansion, (Chars){.bytes = (const char *)file->text, .length = file->length}, suffix);
}

/* A system's header is left out, since the prelude stands in for it. */
static void obey_directive(Expansion *expansion, Chars line, const char *suffix) {
    const char *quote = memchr(line.bytes, '"', line.length);
    if (!quote)
        return;
    if (chars_start_with(line, chars_of("#include_for"))) {
        const char *bits = chars_start_with(line, chars_of("#include_for f32")) ? "32" : "64";
        suffix = scratch_text("_f%s", bits);
        text_printf(expansion->out, "#define REAL_BITS%s %s\n", suffix, bits);
    }
    include(expansion, chars_between(quote + 1, strchr(quote + 1, '"')), suffix);
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool has_suffix(Chars name) {
    Chars last = {.bytes = chars_end(name) - min_size(name.length, 4), .length = 4};
    return name.length > 4 && (chars_are(last, "_f32") || chars_are(last, "_f64"));
}

/* Gives the end of the word or the number that starts there. */
static const char *copy_word(Text *out, const char *start, const char *suffix) {
    bool is_number = isdigit((unsigned char)*start);
    const char *end = start;
    while (is_in_word(*end) || (is_number && *end == '.'))
        end++;
    Chars word = chars_between(start, end);
    text_append_chars(out, word);
    if (*suffix && !is_number && !has_suffix(word) && !is_in_list(KEPT_NAMES, word))
        text_append_string(out, suffix);
    return end;
}

/* Whether a compound literal starts there, as in (Pair){...}. C++ has none. */
static bool is_literal(const char *at) {
    if (*at++ != '(' || !isupper((unsigned char)*at))
        return false;
    while (is_in_word(*at))
        at++;
    return at[0] == ')' && at[1] == '{';
}

/* The text has a NUL after it, and each of its lines ends in a newline. */
static void expand(Expansion *expansion, Chars text, const char *suffix) {
    for (const char *at = text.bytes; at < chars_end(text);) {
        if (strncmp(at, "#include", strlen("#include")) == 0) {
            Chars line = chars_between(at, strchr(at, '\n'));
            obey_directive(expansion, line, suffix);
            at = chars_end(line);
        } else if (at[0] == '/' && at[1] == '*') {
            at = strstr(at, "*/") + 2;
        } else if (is_in_word(*at)) {
            at = copy_word(expansion->out, at, suffix);
        } else {
            if (is_literal(at))
                text_append_string(expansion->out, "LITERAL");
            text_append_byte(expansion->out, *at++);
        }
    }
}

Text *source_expand(const char *prelude, Chars recipe) {
    Expansion expansion = {.out = text_new(), .included = text_new()};
    include(&expansion, chars_of(prelude), "");
    expand(&expansion, recipe, "");
    return expansion.out;
}
