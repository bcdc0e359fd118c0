#include "base/text/width.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "base/text/unicode.h"

static locale_t utf8;

static void open_locale(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The process stays in the C locale, on which the text of numbers depends. */
int code_point_columns(uint32_t code_point) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_locale);
    locale_t before = uselocale(utf8);
    int columns = wcwidth((wchar_t)code_point);
    uselocale(before);
    return columns;
}

/* Takes the first character off the text, and gives its columns. */
static size_t take_character(Chars *text) {
    uint32_t code_point;
    size_t length = utf8_decode(*text, &code_point);
    int columns = length > 1 ? code_point_columns(code_point) : 1;
    *text = chars_between(text->bytes + max_size(length, 1), chars_end(*text));
    return columns < 0 ? 1 : (size_t)columns;
}

size_t text_columns(Chars text) {
    size_t columns = 0;
    while (text.length > 0)
        columns += take_character(&text);
    return columns;
}

Chars text_within(Chars text, size_t columns) {
    size_t used = 0;
    for (Chars rest = text; rest.length > 0;) {
        const char *start = rest.bytes;
        used += take_character(&rest);
        if (used > columns)
            return chars_between(text.bytes, start);
    }
    return text;
}
