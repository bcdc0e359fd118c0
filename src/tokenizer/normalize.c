/* normalize.c: Unicode's normal forms (UAX #15), lower case, and the alphabet of byte-level BPE.
 *
 * Nothing is reordered across an ASCII character, or composed with what stands before one. So a
 * normal form is worked out a segment at a time, each starting at such a character. */
#include "tokenizer/normalize.h"

#include <stdlib.h>

#include "tokenizer/properties.h"

typedef struct {
    uint32_t first, second, whole;
} Composition;

#include "tokenizer/normalize.inc"

/* Hangul syllables are composed by arithmetic. Trailing consonant 0 is the lack of one. */
enum {
    FIRST_SYLLABLE = 0xAC00,
    FIRST_LEADING = 0x1100,
    FIRST_VOWEL = 0x1161,
    FIRST_TRAILING = 0x11A7,
    LEADINGS = 19,
    VOWELS = 21,
    TRAILINGS = 28,
    SYLLABLES = LEADINGS * VOWELS * TRAILINGS,
};

typedef struct {
    uint32_t code, combining_class;
    size_t position; /* makes the sort stable */
} Decomposed;

/* The items live in a Text, which is a temporary that can grow. */
typedef struct {
    Text *room;
    Decomposed *items;
    size_t count;
} Segment;

static void segment_add(Segment *segment, uint32_t code) {
    text_reserve(segment->room, sizeof(Decomposed));
    text_advance(segment->room, sizeof(Decomposed));
    segment->items = (Decomposed *)(void *)segment->room->bytes;
    segment->items[segment->count] = (Decomposed){
        .code = code,
        .combining_class = code_run(combining_classes, COUNT_OF(combining_classes), code)->value,
        .position = segment->count};
    segment->count++;
}

/* The row of a mapping for the code point, or NULL. The next row says where its result ends. */
static const CodeRun *mapping_of(const CodeRun *table, size_t count, uint32_t code) {
    const CodeRun *row = code_run(table, count, code);
    return row->first == code ? row : NULL;
}

static void decompose(Segment *segment, uint32_t code, bool is_compatible) {
    uint32_t syllable = code - FIRST_SYLLABLE;
    if (syllable < SYLLABLES) {
        segment_add(segment, FIRST_LEADING + syllable / (VOWELS * TRAILINGS));
        segment_add(segment, FIRST_VOWEL + syllable / TRAILINGS % VOWELS);
        if (syllable % TRAILINGS)
            segment_add(segment, FIRST_TRAILING + syllable % TRAILINGS);
        return;
    }
    const CodeRun *row = is_compatible ? mapping_of(compatible, COUNT_OF(compatible), code) : NULL;
    if (!row)
        row = mapping_of(canonical, COUNT_OF(canonical), code);
    if (!row) {
        segment_add(segment, code);
        return;
    }
    for (uint32_t i = row[0].value; i < row[1].value; i++)
        segment_add(segment, mapped_codes[i]);
}

static int compare_marks(const void *left, const void *right) {
    const Decomposed *a = left, *b = right;
    if (a->combining_class != b->combining_class)
        return a->combining_class < b->combining_class ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static void order_marks(Segment *segment) {
    for (size_t start = 0, stop = 0; start < segment->count; start = ++stop) {
        while (stop < segment->count && segment->items[stop].combining_class)
            stop++;
        if (stop - start > 1)
            qsort(segment->items + start, stop - start, sizeof(Decomposed), compare_marks);
    }
}

static int compare_pairs(const void *left, const void *right) {
    const Composition *a = left, *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->second - (int)b->second;
}

/* The primary composite of two code points, or 0. */
static uint32_t composite(uint32_t first, uint32_t second) {
    uint32_t leading = first - FIRST_LEADING, vowel = second - FIRST_VOWEL;
    if (leading < LEADINGS && vowel < VOWELS)
        return FIRST_SYLLABLE + (leading * VOWELS + vowel) * TRAILINGS;
    uint32_t syllable = first - FIRST_SYLLABLE, trailing = second - FIRST_TRAILING;
    if (syllable < SYLLABLES && syllable % TRAILINGS == 0 && trailing > 0 && trailing < TRAILINGS)
        return first + trailing;
    const Composition *row = bsearch(&(Composition){.first = first, .second = second}, compositions,
                                     COUNT_OF(compositions), sizeof(Composition), compare_pairs);
    return row ? row->whole : 0;
}

/* A character joins the last starter, unless one between them has its class or a higher one. */
static void compose(Segment *segment) {
    Decomposed *items = segment->items, *starter = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < segment->count; i++) {
        bool is_reached = starter && (starter == &items[kept - 1] ||
                                      items[kept - 1].combining_class < items[i].combining_class);
        uint32_t whole = is_reached ? composite(starter->code, items[i].code) : 0;
        if (whole) {
            starter->code = whole;
            continue;
        }
        if (items[i].combining_class == 0)
            starter = &items[kept];
        items[kept++] = items[i];
    }
    segment->count = kept;
}

static bool is_ascii(char byte) {
    return (uint8_t)byte < 0x80;
}

static void append_normal_form(Text *out, Chars text, bool is_compatible, bool composes) {
    Mark mark = temporaries_mark();
    Segment segment = {.room = text_new()};
    for (const char *at = text.bytes, *end = chars_end(text); at < end;) {
        const char *start = at;
        while (at + 1 < end && is_ascii(at[0]) && is_ascii(at[1]))
            at++;
        text_append_chars(out, chars_between(start, at));

        segment.count = 0;
        text_truncate(segment.room, 0);
        do
            decompose(&segment, take_code(&at, end), is_compatible);
        while (at < end && !is_ascii(*at));
        order_marks(&segment);
        if (composes)
            compose(&segment);
        for (size_t i = 0; i < segment.count; i++)
            text_append_utf8(out, segment.items[i].code);
    }
    temporaries_cut(mark);
}

static void append_lower(Text *out, Chars text) {
    for (const char *at = text.bytes, *end = chars_end(text); at < end;) {
        uint32_t code = take_code(&at, end);
        const CodeRun *row =
            code < 0x80 ? NULL : mapping_of(lower_case, COUNT_OF(lower_case), code);
        if (!row) {
            text_append_utf8(out, code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code);
            continue;
        }
        for (uint32_t i = row[0].value; i < row[1].value; i++)
            text_append_utf8(out, mapped_codes[i]);
    }
}

/* A byte that is visible in Latin-1 stands for itself. The others take the code points from 0x100
 * on, in order: those up to the space, those from DEL to the no-break space, and the soft hyphen.
 */
enum {
    DELETE = 0x7F,
    NO_BREAK_SPACE = 0xA0,
    SOFT_HYPHEN = 0xAD,
    FOR_NUL = 0x100,
    FOR_DELETE = FOR_NUL + ' ' + 1,
    FOR_SOFT_HYPHEN = FOR_DELETE + NO_BREAK_SPACE - DELETE + 1,
};

static uint32_t code_for_byte(uint8_t byte) {
    if (byte <= ' ')
        return FOR_NUL + byte;
    if (byte >= DELETE && byte <= NO_BREAK_SPACE)
        return FOR_DELETE + byte - DELETE;
    return byte == SOFT_HYPHEN ? FOR_SOFT_HYPHEN : byte;
}

/* The inverse, for a code point that stands for a byte. */
static uint8_t byte_for_code(uint32_t code) {
    if (code == FOR_SOFT_HYPHEN)
        return SOFT_HYPHEN;
    return (uint8_t)(code >= FOR_DELETE ? code - FOR_DELETE + DELETE : code);
}

static void append_byte_level(Text *out, Chars text) {
    for (size_t i = 0; i < text.length; i++)
        text_append_utf8(out, code_for_byte((uint8_t)text.bytes[i]));
}

static void append_bytes(Text *out, Chars text) {
    size_t before = out->length;
    for (const char *at = text.bytes, *end = chars_end(text); at < end;) {
        uint32_t code = take_code(&at, end);
        if (code_for_byte(byte_for_code(code)) != code) {
            text_truncate(out, before);
            text_append_chars(out, text);
            return;
        }
        text_append_byte(out, (char)byte_for_code(code));
    }
}

void text_append_normalized(Text *out, Chars text, TextForm form) {
    if (form == TEXT_LOWER)
        append_lower(out, text);
    else if (form == TEXT_BYTE_LEVEL)
        append_byte_level(out, text);
    else if (form == TEXT_BYTES)
        append_bytes(out, text);
    else
        append_normal_form(out, text, form == TEXT_NFKC || form == TEXT_NFKD,
                           form == TEXT_NFC || form == TEXT_NFKC);
}
