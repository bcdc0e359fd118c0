#include "formats/tables/totals.h"

#include <math.h>
#include <strings.h>

#include "base/text/unicode.h"

/* A spreadsheet adds the exact values and saves rounded ones, so its total may be a little off. */
static const double TOLERANCE = 0.005;

static bool starts_with_word(Chars text, const char *word) {
    size_t length = strlen(word);
    return text.length >= length && strncasecmp(text.bytes, word, length) == 0 &&
           (text.length == length || strchr(" :", text.bytes[length]));
}

static bool is_label_of_totals(Chars cell) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum",
                                         "summe", "gesamt", "totale",      "totaal"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (starts_with_word(cell, labels[i]))
            return true;
    return false;
}

/* A sum of one number is no evidence, since a value may well come twice. */
static bool ends_in_its_sum(Array *column) {
    double sum = 0, last = array_get(column, column->count - 1);
    size_t terms = 0;
    for (size_t row = 0; row + 1 < column->count; row++) {
        double x = array_get(column, row);
        if (isfinite(x) && x != 0) {
            sum += x;
            terms++;
        }
    }
    return terms > 1 && fabs(last - sum) < TOLERANCE * fabs(sum);
}

static TableLine last_row(const Grid *grid) {
    RowBand band = grid->bands[grid->band_count - 1];
    TableLine row = grid_rows_of(grid, band, scratch(grid->header.count, sizeof(Chars)));
    for (size_t done = 0; done < band.row_count; done++)
        grid_next_row(grid, &row);
    return row;
}

static bool has_label_of_totals(const TableLine *row) {
    for (size_t i = 0; i < row->count; i++)
        if (is_label_of_totals(row->fields[i]))
            return true;
    return false;
}

void refuse_totals(const Grid *grid, const NumberColumn *columns) {
    if (grid->row_count == 0)
        return;
    TableLine row = last_row(grid);
    if (!has_label_of_totals(&row))
        return;
    for (size_t i = 0; i < grid->header.count; i++)
        if (columns[i].numbers && ends_in_its_sum(columns[i].numbers))
            grid_fail(grid, row.start, i,
                      scratch_text("the row %s looks like totals, since this cell is the sum of "
                                   "those above it",
                                   quoted(sheet_line(row.start))),
                      "give footer = 1 to leave it out, or footer = 0 to keep it");
}
