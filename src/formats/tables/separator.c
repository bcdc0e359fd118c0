/* separator.c: finds what parts the cells of a table: the character that most lines have, or else
 * the gaps between columns that are aligned with spaces. */
#include <strings.h>

#include "base/text/digits.h"
#include "base/text/unicode.h"
#include "formats/tables/grid.h"
#include "formats/tables/table.h"

bool is_separator(Chars text) {
    uint32_t character;
    return text.length > 0 && utf8_decode(text, &character) == text.length &&
           !strchr("\"\r\n", text.bytes[0]);
}

/* Excel also takes the line in quotes. */
Chars declared_separator(const Sheet *sheet) {
    const char *start = sheet->text.bytes;
    Chars line = unquote((Chars){.bytes = start, .length = strcspn(start, "\r\n")});
    size_t prefix = strlen("sep=");
    if (line.length <= prefix || strncasecmp(line.bytes, "sep=", prefix) != 0)
        return chars_of("");
    Chars named = chars_between(line.bytes + prefix, chars_end(line));
    if (!is_separator(named))
        named = unicode_trim(named);
    return is_separator(named) ? named : chars_of("");
}

/* A character. */

static const char candidates[] = "\t;,";

/* Returns a bit for each candidate that stands outside quotes in the line at *place, and moves
 * *place to the next line. A quote opens only where a cell could start, so that the one in `3"
 * nails` hides nothing. */
static unsigned candidates_in_line(const char **place, const char *end) {
    enum { ANY_CANDIDATE = 7, STOP = 8 };
    static const uint8_t kinds[256] = {
        ['\t'] = 1, [';'] = 2, [','] = 4, ['"'] = STOP, ['\n'] = STOP, ['\r'] = STOP};
    unsigned seen = 0;
    for (const char *start = *place, *at = start;; at++) {
        for (; kinds[(uint8_t)*at] != STOP; at++)
            seen |= kinds[(uint8_t)*at];
        if (*at != '"') {
            *place = at + 1;
            return seen;
        }
        const char *before = at;
        while (before > start && before[-1] == ' ')
            before--;
        bool opens = before == start || kinds[(uint8_t)before[-1]] & ANY_CANDIDATE;
        const char *close = opens ? closing_quote(at, end) : NULL;
        at = close ? close : at;
    }
}

static Chars commonest_separator(const Grid *grid, const char *at) {
    const char *end = chars_end(grid->sheet.text), *comment;
    size_t lines[sizeof candidates - 1] = {0}, best = 0;
    size_t present = 0;
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        present += memchr(at, candidates[i], (size_t)(end - at)) != NULL;
    /* If only one candidate occurs in the text, the first line that has it settles the matter. */
    for (unsigned seen = 0; at < end && present > (seen ? 1 : 0);) {
        if (line_hash(grid, at, &comment) == HASH_APART) {
            at = sheet_next_line(at);
            continue;
        }
        seen = candidates_in_line(&at, end);
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            lines[i] += seen >> i & 1;
    }
    for (size_t i = 1; i < COUNT_OF(lines); i++)
        if (lines[i] > lines[best])
            best = i;
    return (Chars){.bytes = &candidates[best], .length = lines[best] > 0};
}

/* Gaps. A word is text between spaces, or in quotes. A phrase is words with one space between. */

typedef enum { NO_GAPS, BETWEEN_WORDS, BETWEEN_PHRASES } Gaps;

typedef struct {
    Chars text;
    bool follows_wide_gap; /* a tab, or two spaces */
} Word;

/* Moves to the next word of the line, and returns false if there is none. */
static bool next_word(Word *word, const char *end) {
    const char *gap = chars_end(word->text), *start = gap + strspn(gap, " \t");
    const char *close = *start == '"' ? closing_quote(start, end) : NULL;
    const char *last = close ? close : start;
    *word = (Word){.text = chars_between(start, last + strcspn(last, " \t\r\n")),
                   .follows_wide_gap = start - gap > 1 || *gap == '\t'};
    return word->text.length > 0;
}

typedef struct {
    const char *start, *next;
    size_t words, phrases, tabs, numbers, quoted;
    bool has_mark;        /* a comma or a semicolon, outside quotes */
    bool has_number_mark; /* and each is in a number */
    bool has_bar;
    bool is_grouped; /* it could be one number, as 1 234 is */
} LineWords;

static bool is_group(Chars word, bool is_first) {
    size_t sign = is_first && *word.bytes == '-',
           digits = chars_span(chars_between(word.bytes + sign, chars_end(word)), "0123456789");
    return is_first ? digits >= 1 && digits <= 3 && sign + digits == word.length : digits == 3;
}

static void add_word(LineWords *line, Word word) {
    Chars text = word.text;
    bool is_first = line->words++ == 0, is_number = cell_look(text) == LOOK_NUMBER;
    line->phrases += is_first || word.follows_wide_gap;
    line->numbers += is_number;
    line->is_grouped &= is_number && is_group(text, is_first) && line->phrases == 1;
    if (unquote(text).length < text.length) {
        line->quoted++;
        return;
    }
    bool has_mark = memchr(text.bytes, ',', text.length) || memchr(text.bytes, ';', text.length);
    line->has_mark |= has_mark;
    line->has_number_mark &= !has_mark || (is_number && is_digit(chars_end(text)[-1]));
    line->has_bar |= memchr(text.bytes, '|', text.length) != NULL;
}

static LineWords words_of_line(const char *start, const char *end) {
    LineWords line = {.start = start, .has_number_mark = true, .is_grouped = true};
    Word word = {.text = {.bytes = start}};
    while (next_word(&word, end))
        add_word(&line, word);
    line.next = sheet_next_line(word.text.bytes);
    for (const char *at = start; at < line.next; at++)
        line.tabs += *at == '\t';
    return line;
}

/* The first lines that are neither blank nor comments. */
typedef struct {
    LineWords lines[SAMPLE_ROWS];
    size_t count;
} Opening;

static void read_opening(const Grid *grid, const char *from, Opening *opening) {
    enum { MOST_BYTES = 64 << 10 };
    const char *end = chars_end(grid->sheet.text), *comment;
    opening->count = 0;
    for (const char *at = from; at < end && opening->count < SAMPLE_ROWS;) {
        if (line_hash(grid, at, &comment) != NO_HASH || sheet_line(at).length == 0) {
            at = sheet_next_line(at);
            continue;
        }
        opening->lines[opening->count] = words_of_line(at, end);
        at = opening->lines[opening->count++].next;
        if (opening->count > 2 && at - opening->lines[0].start > MOST_BYTES)
            return;
    }
}

/* How many of some lines have each property. The last of them is the measure of the others. */
typedef struct {
    size_t lines, same_words, same_phrases, same_tabs, one_phrase;
    size_t with_number, mostly_numbers, only_numbers, with_quotes, with_tab, with_bar, grouped;
    size_t with_loose_mark, unmarked_below; /* the second counts from the first such mark on */
} LineCounts;

static LineCounts count_lines(const LineWords *lines, size_t count) {
    const LineWords *last = &lines[count - 1];
    LineCounts counts = {.lines = count};
    for (const LineWords *line = lines; line <= last; line++) {
        counts.same_words += line->words == last->words;
        counts.same_phrases += line->phrases == last->phrases;
        counts.same_tabs += line->tabs == last->tabs;
        counts.one_phrase += line->phrases == 1;
        counts.with_number += line->numbers > 0;
        counts.mostly_numbers += line->numbers > 1 && 2 * line->numbers > line->words;
        counts.only_numbers += line->numbers == line->words && line->words > 1;
        counts.with_quotes += line->quoted > 0;
        counts.with_tab += line->tabs > 0;
        counts.with_bar += line->has_bar;
        counts.grouped += line->is_grouped;
        counts.unmarked_below += counts.with_loose_mark > 0 && !line->has_mark;
        counts.with_loose_mark += !line->has_number_mark;
    }
    return counts;
}

/* R leaves out the name of its column of row names. */
static bool has_even_words(const LineWords *lines, const LineCounts *counts) {
    size_t width = lines[counts->lines - 1].words;
    bool lacks_corner = lines[0].quoted == lines[0].words && lines[0].words + 1 == width;
    return counts->same_words + lacks_corner == counts->lines;
}

/* Tabs align if their number varies while that of the words does not, or if spaces already part
 * numbers. */
static Gaps gaps_among_tabs(const LineWords *lines, const LineCounts *counts) {
    const LineWords *last = &lines[counts->lines - 1];
    bool aligns =
        counts->same_tabs < counts->lines || (last->numbers > 1 && last->phrases > last->tabs + 1);
    return aligns && last->words > 1 && has_even_words(lines, counts) ? BETWEEN_WORDS : NO_GAPS;
}

/* Spaces in one column of text are uneven, or single and with no number or quote between them. */
static Gaps gaps_among_spaces(const LineWords *lines, const LineCounts *counts) {
    size_t wide = counts->lines - counts->one_phrase;
    bool is_mostly_wide = 2 * wide > counts->lines;
    if (has_even_words(lines, counts)) {
        if (lines[counts->lines - 1].words == 1)
            return NO_GAPS;
        bool has_cells = 2 * (counts->with_number + counts->with_quotes) >= counts->lines;
        return is_mostly_wide || has_cells ? BETWEEN_WORDS : NO_GAPS;
    }
    if (is_mostly_wide && lines[counts->lines - 1].phrases > 1 && counts->same_phrases == wide &&
        counts->only_numbers == 0)
        return BETWEEN_PHRASES;
    /* The rows are uneven, and will fail as such. */
    bool has_columns = lines[0].words > 1 && 2 * counts->mostly_numbers >= counts->lines;
    return is_mostly_wide || has_columns ? BETWEEN_WORDS : NO_GAPS;
}

/* Lines such as 1 234 are one column of text under a name of one word, and else a doubt. */
static bool may_be_one_number(const Grid *grid, const LineWords *lines, const LineCounts *counts) {
    const LineWords *last = &lines[counts->lines - 1];
    if (counts->grouped + !lines[0].is_grouped < counts->lines || !last->is_grouped)
        return false;
    if (last->words > 1 && has_even_words(lines, counts))
        grid_fail(grid, last->start, 0,
                  scratch_text("the space in %s may part columns or group digits",
                               quoted(sheet_line(last->start))),
                  "give sep = \" \" if it parts columns, or sep = \";\" to read one column");
    return true;
}

static Gaps find_gaps(const Grid *grid, const LineWords *lines, const LineCounts *counts) {
    if (grid->options.separator.length > 0)
        return has_even_words(lines, counts) ? BETWEEN_WORDS : NO_GAPS;
    if (counts->with_tab > 0 && chars_are(grid->separator, "\t"))
        return gaps_among_tabs(lines, counts);
    /* A separator would be in every line below the titles. */
    bool has_separator = counts->with_loose_mark > 0 && counts->unmarked_below < 2;
    if (has_separator || lines[0].has_mark || may_be_one_number(grid, lines, counts))
        return NO_GAPS;
    return gaps_among_spaces(lines, counts);
}

/* Makes the text a copy with a tab in each gap and no other, so that every line keeps its number.
 */
static void align(Grid *grid, const char *from, Gaps gaps) {
    Chars text = grid->sheet.text;
    char *copy = scratch(text.length + SHEET_PADDING, 1);
    memcpy(copy, text.bytes, text.length);
    memset(copy + text.length, 0, SHEET_PADDING);
    for (const char *at = from; at < chars_end(text);) {
        Word word = {.text = {.bytes = at}};
        bool is_comment = line_hash(grid, at, &word.text.bytes) != NO_HASH;
        const char *end = is_comment ? sheet_next_line(at) : chars_end(text);
        for (bool is_first = true, has_word = true; has_word; is_first = false) {
            const char *gap = chars_end(word.text);
            has_word = next_word(&word, end);
            memset(copy + (gap - text.bytes), ' ', (size_t)(word.text.bytes - gap));
            if (has_word && !is_first && (gaps == BETWEEN_WORDS || word.follows_wide_gap))
                copy[gap - text.bytes] = '\t';
        }
        at = sheet_next_line(word.text.bytes);
    }
    grid->sheet.text.bytes = copy;
    grid->separator = chars_of("\t");
    grid->is_aligned = true;
}

/* A title is one line above a blank one, with another number of words than the table has. */
static bool starts_with_title(const Opening *opening) {
    const LineWords *lines = opening->lines;
    return opening->count > 2 && sheet_line(lines[0].next).length == 0 &&
           lines[0].words != lines[1].words && lines[0].phrases == 1;
}

/* The fast path for a clean file: its first line has a comma or a semicolon. */
static bool is_plainly_separated(const Grid *grid, const char *from) {
    const char *comment;
    if (grid->separator.length == 0 || chars_are(grid->separator, "\t"))
        return false;
    Chars line = sheet_line(from);
    return line_hash(grid, from, &comment) == NO_HASH && !memchr(line.bytes, '"', line.length) &&
           memchr(line.bytes, grid->separator.bytes[0], line.length);
}

static void look_for_gaps(Grid *grid, const char *from) {
    Opening opening;
    read_opening(grid, from, &opening);
    if (opening.count == 0)
        return;
    size_t titles = starts_with_title(&opening);
    const LineWords *lines = opening.lines + titles;
    LineCounts counts = count_lines(lines, opening.count - titles);
    bool is_open = grid->options.separator.length == 0 && !lines[0].has_mark && lines[0].tabs == 0;
    if (is_open && counts.with_bar == counts.lines) {
        grid->separator = chars_of("|");
        return;
    }
    Gaps gaps = find_gaps(grid, lines, &counts);
    if (gaps != NO_GAPS)
        align(grid, titles ? lines[0].start : from, gaps);
}

void grid_find_separator(Grid *grid, const char *from) {
    Chars given = grid->options.separator;
    grid->separator = given.length > 0 ? given : declared_separator(&grid->sheet);
    if (from == chars_end(grid->sheet.text) ||
        (grid->separator.length > 0 && !chars_are(given, " ")))
        return;
    if (given.length == 0)
        grid->separator = commonest_separator(grid, from);
    if (given.length > 0 || !is_plainly_separated(grid, from))
        look_for_gaps(grid, from);
}
