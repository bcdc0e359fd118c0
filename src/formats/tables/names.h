/* names.h: whether the first row of a table is a header, judged by the rows below it. */
#ifndef TWILL_FORMATS_TABLES_NAMES_H
#define TWILL_FORMATS_TABLES_NAMES_H

#include "formats/tables/fields.h"
#include "formats/tables/options.h"
#include "formats/tables/sheet.h"

/* What a cell looks like, whichever the decimal mark is. */
typedef enum {
    LOOK_NOTHING, /* empty, or signs alone */
    LOOK_MISSING,
    LOOK_NUMBER,
    LOOK_FIGURE, /* other digits with no letter: a date, a time, $5 */
    LOOK_WORD,
} CellLook;

CellLook cell_look(Chars cell);

/* The first rows of a table, each with fields of its own. */
typedef struct {
    TableLine *rows;
    size_t count;
} RowSample;

enum { SAMPLE_ROWS = 100 };

static inline RowSample sample_new(void) {
    return (RowSample){.rows = scratch(SAMPLE_ROWS, sizeof(TableLine))};
}

/* A sample is short, so that a wide table is not cut an extra time. */
bool sample_has_room(RowSample sample);

static inline RowSample sample_from(RowSample sample, size_t first) {
    return (RowSample){.rows = sample.rows + first, .count = sample.count - first};
}

typedef struct {
    enum { ROW_OF_NAMES, ROW_OF_DATA, ROW_OF_WORDS /* which could be either */ } kind;
    size_t column; /* of a cell that looks like data */
} RowVerdict;

RowVerdict judge_row(const TableLine *row, RowSample below, const MissingMarks *missing);

_Noreturn void fail_for_data(const Sheet *sheet, const TableLine *row, RowVerdict verdict);

bool is_year(Chars cell);
bool is_all_words(const TableLine *row);
bool is_all_quoted(const TableLine *row);

#endif
