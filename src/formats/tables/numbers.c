/* numbers.c: reads the columns of numbers, with the bands of rows in parallel.
 *
 * Whether a column is numbers, and with which decimal mark, depends on all of its cells. The
 * passes:
 *
 *   point  parses every column, and drops a column at its first cell of text
 *   comma  the same with a decimal comma, for the columns that it could change
 *   long   reads again, exactly, the columns with a whole number beyond 2^53 */
#include "formats/tables/numbers.h"

#include <math.h>

#include "base/pool.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"

/* One pass that parses columns as numbers. Each band has its own part of `results` and of `cells`,
 * as long as a row. */
typedef struct {
    double *numbers; /* NULL once the column is known to be text */
    unsigned kinds;
} BandColumn;

typedef struct {
    const Grid *grid;
    char decimal;
    const NumberColumn *columns;
    BandColumn *results;
    Chars *cells;
} NumberPass;

static NO_INLINE CellKind apply_marks(const Grid *grid, Chars cell, CellKind kind, double *x) {
    if (!is_marked_missing(&grid->options.missing, cell, *x))
        return kind;
    *x = NAN;
    return CELL_MISSING;
}

static void try_band(void *job, size_t piece) {
    const NumberPass *pass = job;
    const Grid *grid = pass->grid;
    RowBand band = grid->bands[piece];
    size_t width = grid->header.count, candidates = 0;
    BandColumn *columns = &pass->results[piece * width];
    for (size_t i = 0; i < width; i++) {
        Array *numbers = pass->columns[i].numbers;
        columns[i] = (BandColumn){.numbers = numbers ? array_write(numbers) : NULL};
        candidates += numbers != NULL;
    }
    bool has_marks = grid->options.missing.count > 0;
    TableLine row = grid_rows_of(grid, band, &pass->cells[piece * width]);
    for (size_t at = band.first_row; candidates > 0 && at < band.first_row + band.row_count; at++) {
        grid_next_row(grid, &row);
        for (size_t i = 0; i < width; i++) {
            if (!columns[i].numbers)
                continue;
            CellKind kind = cell_number(row.fields[i], pass->decimal, &columns[i].numbers[at]);
            if (has_marks)
                kind = apply_marks(grid, row.fields[i], kind, &columns[i].numbers[at]);
            columns[i].kinds |= kind;
            if (kind == CELL_TEXT) {
                columns[i].numbers = NULL;
                candidates--;
            }
        }
    }
}

static NumberColumn *columns_with_mark(const Grid *grid, char decimal, const bool *is_left_out) {
    size_t width = grid->header.count, stretches = grid->band_count * width;
    NumberColumn *columns = scratch(width, sizeof *columns);
    for (size_t i = 0; i < width; i++)
        columns[i] = (NumberColumn){
            .numbers = is_left_out[i] ? NULL : array_new(F64, SHAPE((Dim)grid->row_count))};
    Mark mark = temporaries_mark();
    NumberPass pass = {.grid = grid,
                       .decimal = decimal,
                       .columns = columns,
                       .results = scratch(stretches, sizeof(BandColumn)),
                       .cells = scratch(stretches, sizeof(Chars))};
    pool_run(try_band, &pass, grid->band_count);
    for (size_t i = 0; i < stretches; i++) {
        NumberColumn *column = &columns[i % width];
        column->numbers = pass.results[i].numbers ? column->numbers : NULL;
        column->kinds |= pass.results[i].kinds;
    }
    temporaries_cut(mark);
    return columns;
}

/* The decimal mark. A column such as 1,5 or 1.234,5 is numbers with one mark only, and so is
 * evidence for it. A column such as 1.234 is numbers with either, a thousand times apart. */

enum { MARKED = CELL_DECIMAL | CELL_GROUPED | CELL_GROUPED_DECIMAL };

typedef enum {
    NO_EVIDENCE,
    GROUPS_ONLY, /* 1.234.567, which could be an address */
    DECIMALS,    /* 1,5, which could be a list */
    BOTH_MARKS,  /* 1.234,5 */
} Evidence;

typedef struct {
    const Grid *grid;
    const NumberColumn *by_point, *by_comma;
    Evidence point, comma;
} MarkSurvey;

static Evidence evidence_in(const NumberColumn *columns, const NumberColumn *rivals, size_t width) {
    unsigned kinds = 0;
    for (size_t i = 0; i < width; i++)
        if (columns[i].numbers && !rivals[i].numbers)
            kinds |= columns[i].kinds;
    if (kinds & CELL_GROUPED_DECIMAL)
        return BOTH_MARKS;
    return kinds & CELL_DECIMAL ? DECIMALS : kinds & CELL_GROUPED ? GROUPS_ONLY : NO_EVIDENCE;
}

static bool is_parted_by(const Grid *grid, const char *separator) {
    return !grid->is_aligned && chars_are(grid->separator, separator);
}

static bool has_decimal_comma(const MarkSurvey *survey) {
    if (is_parted_by(survey->grid, ","))
        return false;
    return survey->comma >= DECIMALS || (survey->comma == GROUPS_ONLY && !survey->point);
}

/* Whether the column has 950 beside its 1.234, as grouping leaves and a fixed format does not. */
static bool has_hundreds(const NumberColumn *column) {
    const double *x = array_read(column->numbers);
    for (size_t i = 0; column->kinds & CELL_UNMARKED && i < column->numbers->count; i++)
        if (fabs(x[i]) >= 100 && x[i] == trunc(x[i]))
            return true;
    return false;
}

/* For a column whose cells with a point are all like 1.234. */
static bool is_point_settled(const MarkSurvey *survey, size_t column) {
    if (has_decimal_comma(survey))
        return survey->comma == BOTH_MARKS && !survey->point;
    if (survey->point)
        return true;
    if (is_parted_by(survey->grid, "\t"))
        return !has_hundreds(&survey->by_point[column]);
    return !is_parted_by(survey->grid, ";");
}

/* For a column whose cells with a comma are all like 1,234. */
static bool is_comma_settled(const MarkSurvey *survey) {
    if (!has_decimal_comma(survey))
        return survey->point == BOTH_MARKS;
    return !survey->point && (survey->comma == BOTH_MARKS || is_parted_by(survey->grid, ";"));
}

/* The mark in the column that has two readings, or NUL. */
static char doubtful_mark(const MarkSurvey *survey, size_t column) {
    const NumberColumn *by_point = &survey->by_point[column], *by_comma = &survey->by_comma[column];
    if (!by_comma->numbers)
        return '\0';
    if (!by_point->numbers) {
        bool is_opposed =
            is_parted_by(survey->grid, ",") || (survey->point && !is_parted_by(survey->grid, ";"));
        return is_opposed && by_comma->kinds & MARKED & ~CELL_GROUPED ? ',' : '\0';
    }
    if (by_point->kinds & CELL_GROUPED && !is_comma_settled(survey))
        return ',';
    return by_point->kinds & CELL_DECIMAL && !is_point_settled(survey, column) ? '.' : '\0';
}

typedef struct {
    const Grid *grid;
    size_t column;
    char mark;
} Doubt;

static void fail_at_mark(void *job, const TableLine *row, size_t index) {
    (void)index;
    const Doubt *doubt = job;
    Chars cell = row->fields[doubt->column];
    if (memchr(cell.bytes, doubt->mark, cell.length))
        grid_fail(doubt->grid, cell.bytes, doubt->column,
                  scratch_text("the %s in %s is ambiguous: it may be a decimal mark",
                               doubt->mark == ',' ? "comma" : "point", quoted(cell)),
                  scratch_text("give decimal = \"%c\" if it is, or decimal = \"%c\" if not",
                               doubt->mark, doubt->mark == ',' ? '.' : ','));
}

static NumberColumn *columns_with_found_mark(const Grid *grid, const bool *is_text) {
    size_t width = grid->header.count;
    NumberColumn *columns = columns_with_mark(grid, '.', is_text);
    unsigned changeable = CELL_TEXT | (is_parted_by(grid, ",") ? CELL_GROUPED : MARKED);
    bool *is_settled = scratch(width, sizeof *is_settled);
    for (size_t i = 0; i < width; i++)
        is_settled[i] = !(columns[i].kinds & changeable);
    NumberColumn *by_comma = columns_with_mark(grid, ',', is_settled);

    MarkSurvey survey = {.grid = grid,
                         .by_point = columns,
                         .by_comma = by_comma,
                         .point = evidence_in(columns, by_comma, width),
                         .comma = evidence_in(by_comma, columns, width)};
    for (size_t i = 0; i < width; i++) {
        Doubt doubt = {.grid = grid, .column = i, .mark = doubtful_mark(&survey, i)};
        if (doubt.mark)
            grid_for_each_row(grid, fail_at_mark, &doubt);
    }
    for (size_t i = 0; i < width && has_decimal_comma(&survey); i++)
        columns[i] = is_settled[i] ? columns[i] : by_comma[i];
    return columns;
}

/* Whole numbers beyond 2^53 are identifiers, whose column is text. */

typedef struct {
    size_t index;
    const double *floats;
    WholeTally tally;
} LongColumn;

typedef struct {
    LongColumn *columns;
    size_t count;
} LongPass;

static void read_long_cells(void *job, const TableLine *row, size_t index) {
    const LongPass *pass = job;
    for (LongColumn *column = pass->columns; column < pass->columns + pass->count; column++)
        tally_whole(&column->tally, row->fields[column->index], column->floats[index]);
}

static void settle_long_columns(const Grid *grid, NumberColumn *columns) {
    LongPass pass = {.columns = scratch(grid->header.count, sizeof(LongColumn))};
    for (size_t i = 0; i < grid->header.count; i++)
        if (columns[i].numbers && columns[i].kinds & CELL_LONG)
            pass.columns[pass.count++] =
                (LongColumn){.index = i, .floats = array_read(columns[i].numbers)};
    if (pass.count > 0)
        grid_for_each_row(grid, read_long_cells, &pass);
    for (const LongColumn *column = pass.columns; column < pass.columns + pass.count; column++)
        if (needs_i64(column->tally) || column->tally.is_rounded)
            columns[column->index].numbers = NULL;
}

NumberColumn *read_numbers(const Grid *grid, const bool *is_text) {
    char decimal = grid->options.decimal;
    NumberColumn *columns = decimal ? columns_with_mark(grid, decimal, is_text)
                                    : columns_with_found_mark(grid, is_text);
    settle_long_columns(grid, columns);
    return columns;
}
