/* names.c: compares each cell of a row with the column below it. A word above numbers is evidence
 * of a header. A number above numbers, a date above dates and a word that comes again are evidence
 * of data. Years, and the positions that pandas writes, are numbers that serve as names. */
#include "formats/tables/names.h"

#include <ctype.h>
#include <math.h>

#include "base/text/digits.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"

bool sample_has_room(RowSample sample) {
    enum { FEWEST_ROWS = 4, MOST_BYTES = 64 << 10 };
    if (sample.count < FEWEST_ROWS)
        return true;
    return sample.count < SAMPLE_ROWS &&
           sample.rows[sample.count - 1].next - sample.rows[0].start < MOST_BYTES;
}

static bool reads_as_number(Chars cell) {
    double x;
    return parse_decimal(cell, (NumberMarks){.decimal = '.', .grouping = ','}, &x) ||
           parse_decimal(cell, (NumberMarks){.decimal = ',', .grouping = '.'}, &x);
}

/* The T and Z of 2031-01-05T10:00Z are not letters of a word. */
static bool is_letter_at(Chars cell, size_t i) {
    char byte = cell.bytes[i];
    bool is_in_time = (byte == 'T' || byte == 'Z') && i > 0 && is_digit(cell.bytes[i - 1]);
    return isalpha((unsigned char)byte) && !is_in_time;
}

CellLook cell_look(Chars cell) {
    enum { ENOUGH_BYTES = 400 }; /* one cell may be compared with every comment */
    cell.length = min_size(cell.length, ENOUGH_BYTES);
    if (cell.length > 0 && isalpha((unsigned char)*cell.bytes) && !strchr("iInN", *cell.bytes))
        return LOOK_WORD; /* at once, unless it may be inf or NaN */
    if (reads_as_number(cell))
        return LOOK_NUMBER;
    if (is_missing_word(cell))
        return LOOK_MISSING;
    bool has_digit = false, is_ascii = true;
    for (size_t i = 0; i < cell.length; i++) {
        if (is_letter_at(cell, i))
            return LOOK_WORD;
        has_digit |= is_digit(cell.bytes[i]);
        is_ascii &= (uint8_t)cell.bytes[i] < 0x80;
    }
    return has_digit ? LOOK_FIGURE : is_ascii ? LOOK_NOTHING : LOOK_WORD;
}

bool is_year(Chars cell) {
    int64_t n;
    return cell.length == 4 && parse_integer(cell, &n) && n >= 1700 && n <= 2200;
}

bool is_all_quoted(const TableLine *row) {
    for (size_t i = 0; i < row->count; i++)
        if (!is_quoted(row, i))
            return false;
    return true;
}

/* What lies below one cell. */
typedef struct {
    size_t looks[LOOK_WORD + 1], years;
    bool repeats_it;
} ColumnTally;

static CellLook look_of(Chars cell, const MissingMarks *missing) {
    return is_marked_missing(missing, cell, NAN) ? LOOK_MISSING : cell_look(cell);
}

static ColumnTally tally_column(Chars top, size_t column, RowSample below,
                                const MissingMarks *missing) {
    ColumnTally tally = {0};
    for (const TableLine *row = below.rows; row < below.rows + below.count; row++) {
        if (column >= row->count)
            continue;
        Chars cell = unquote(row->fields[column]);
        tally.looks[look_of(cell, missing)]++;
        tally.years += is_year(cell);
        tally.repeats_it |= chars_equal(cell, top);
    }
    return tally;
}

static bool is_like_name(CellLook look, const ColumnTally *below) {
    size_t numbers = below->looks[LOOK_NUMBER], figures = below->looks[LOOK_FIGURE];
    if (below->looks[LOOK_WORD] > 0)
        return false;
    return look == LOOK_WORD ? numbers + figures > 0
                             : look == LOOK_FIGURE && numbers > 0 && figures == 0;
}

static bool is_like_data(CellLook look, const ColumnTally *below) {
    if (look == LOOK_WORD)
        return below->repeats_it;
    if (look == LOOK_MISSING)
        return below->looks[LOOK_NUMBER] > 0;
    return look != LOOK_NOTHING && (below->looks[look] > 0 || below->looks[LOOK_WORD] == 0);
}

typedef struct {
    size_t names, data; /* how many cells look like each */
    bool is_certain;    /* the first cell looks like a name; or any does, and all are words */

    /* Of the cells that look like data: */
    size_t first_column;
    int64_t last;
    bool ascend, count_up, are_years, are_over_years;
} RowTally;

static void add_datum(RowTally *tally, size_t column, Chars cell, const ColumnTally *below) {
    int64_t n = 0;
    bool is_first = tally->data++ == 0;
    if (is_first)
        tally->first_column = column;
    tally->ascend &= parse_integer(cell, &n) && (is_first || n > tally->last);
    tally->count_up &= tally->ascend && (is_first || n - 1 == tally->last);
    tally->are_years &= is_year(cell);
    tally->are_over_years &= below->years > 0 && below->years == below->looks[LOOK_NUMBER];
    tally->last = n;
}

bool is_all_words(const TableLine *row) {
    for (size_t i = 0; i < row->count; i++)
        if (cell_look(row->fields[i]) != LOOK_WORD)
            return false;
    return true;
}

static RowTally tally_row(const TableLine *row, RowSample below, const MissingMarks *missing) {
    RowTally tally = {.ascend = true, .count_up = true, .are_years = true, .are_over_years = true};
    for (size_t i = 0; i < row->count && !tally.is_certain; i++) {
        Chars cell = unquote(row->fields[i]);
        CellLook look = look_of(cell, missing);
        ColumnTally column = tally_column(cell, i, below, missing);
        if (is_like_name(look, &column)) {
            tally.is_certain = tally.names++ == 0 && (i == 0 || is_all_words(row));
        } else if (is_like_data(look, &column)) {
            add_datum(&tally, i, cell, &column);
        }
    }
    return tally;
}

/* R and write_frame quote names, and leave numbers bare. */
static bool is_set_apart_by_quotes(const TableLine *row, RowSample below) {
    if (!is_all_quoted(row))
        return false;
    for (const TableLine *other = below.rows; other < below.rows + below.count; other++)
        for (size_t i = 0; i < other->count; i++)
            if (other->fields[i].length > 0 && !is_quoted(other, i))
                return true;
    return below.count == 0;
}

static bool has_names(const TableLine *row, const RowTally *tally) {
    if (tally->names > 0)
        return tally->is_certain || tally->names > tally->data || tally->count_up ||
               (tally->are_years && tally->ascend);
    if (tally->are_years)
        return tally->data > 1 && tally->ascend && (tally->count_up || !tally->are_over_years);
    bool counts_from_zero = tally->count_up && tally->last == (int64_t)tally->data - 1;
    return row->fields[0].length == 0 && counts_from_zero && tally->data == row->count - 1;
}

RowVerdict judge_row(const TableLine *row, RowSample below, const MissingMarks *missing) {
    if (is_set_apart_by_quotes(row, below))
        return (RowVerdict){.kind = ROW_OF_NAMES};
    RowTally tally = tally_row(row, below, missing);
    if (has_names(row, &tally))
        return (RowVerdict){.kind = ROW_OF_NAMES};
    return (RowVerdict){.kind = tally.data > 0 ? ROW_OF_DATA : ROW_OF_WORDS,
                        .column = tally.first_column};
}

void fail_for_data(const Sheet *sheet, const TableLine *row, RowVerdict verdict) {
    sheet_fail(sheet, (CellPlace){.at = row->start, .column = verdict.column},
               scratch_text("%s looks like data, and not like the name of a column",
                            quoted(unquote(row->fields[verdict.column]))),
               "give header = false if this row is data, or header = true if it is names");
}
