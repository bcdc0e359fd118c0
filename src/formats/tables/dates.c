#include "formats/tables/dates.h"

#include <math.h>

#include "base/text/digits.h"
#include "formats/tables/cell_number.h"
#include "formats/time/time_text.h"

typedef struct {
    const Grid *grid;
    size_t column;
    Chars *cells;
    TimeFault fault;
} DatePass;

static bool is_missing_date(const Grid *grid, Chars cell) {
    if (cell.length == 0 ||
        (!is_digit(*cell.bytes) && (is_missing_word(cell) || chars_are(cell, "NaT"))))
        return true;
    return is_marked_missing(&grid->options.missing, cell, NAN);
}

static void collect_cell(void *job, const TableLine *row, size_t index) {
    DatePass *pass = job;
    Chars cell = cell_text(row->fields[pass->column]);
    pass->cells[index] = is_missing_date(pass->grid, cell) ? (Chars){0} : cell;
}

/* The text of a cell may be a copy, so its place in the file is found again. */
static void fail_at_fault(void *job, const TableLine *row, size_t index) {
    const DatePass *pass = job;
    if (index == pass->fault.cell)
        grid_fail(pass->grid, row->fields[pass->column].bytes, pass->column, pass->fault.problem,
                  pass->fault.remedy);
}

Array *read_dates(const Grid *grid, size_t column, Chars format) {
    Array *times = array_new(I64, SHAPE((Dim)grid->row_count));
    Mark mark = temporaries_mark();
    DatePass pass = {
        .grid = grid, .column = column, .cells = scratch(grid->row_count, sizeof(Chars))};
    grid_for_each_row(grid, collect_cell, &pass);
    TimeColumn cells = {
        .cells = pass.cells, .count = grid->row_count, .format = format, .option = "date_format"};
    pass.fault = read_times(cells, array_write(times));
    if (pass.fault.problem)
        grid_for_each_row(grid, fail_at_fault, &pass);
    temporaries_cut(mark);
    return times;
}
