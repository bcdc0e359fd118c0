/* csv_read.c: fills a matrix or a frame with floats, and reads again as i64 what they would round.
 */
#include <math.h>

#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"
#include "formats/tables/csv_reader.h"

/* Where the cells of a column go: that of row r is at [r * stride]. */
typedef struct {
    double *floats;
    int64_t *integers; /* NULL unless the column is being read again */
    WholeTally tally;
    const char *rounded; /* the first line with a whole number that its float alters */
} ColumnCells;

static void read_floats(const CsvReader *reader, const ColumnCells *columns, size_t stride) {
    TableLine line = {.next = reader->rows};
    for (size_t row = 0; row < reader->row_count; row++) {
        csv_take_row(reader, &line);
        for (size_t i = 0; i < reader->width; i++)
            columns[i].floats[row * stride] = csv_cell(reader, &line, i);
    }
}

/* Whether some element is large enough to have lost a digit, and could be a whole number's. */
static bool may_hold_long(const Array *floats) {
    const double *x = array_read(floats);
    for (size_t i = 0; i < floats->count; i++)
        if (fabs(x[i]) >= 0x1p53 && isfinite(x[i]))
            return true;
    return false;
}

static void read_integers(const CsvReader *reader, ColumnCells *columns, size_t stride) {
    TableLine line = {.next = reader->rows};
    for (size_t at = 0; at < reader->row_count * stride; at += stride) {
        csv_take_row(reader, &line);
        for (size_t i = 0; i < reader->width; i++) {
            ColumnCells *cells = &columns[i];
            if (!cells->integers)
                continue;
            cells->integers[at] =
                tally_whole(&cells->tally, unquote(line.fields[i]), cells->floats[at]);
            if (cells->tally.is_rounded && !cells->rounded)
                cells->rounded = line.start;
        }
    }
}

/* For a column that stays floats. One with fractions in it is measurements, and is rounded. */
static void require_exact(const CsvReader *reader, const ColumnCells *cells, size_t column) {
    TableLine line = {.next = cells->rounded};
    if (cells->rounded && !cells->tally.has_fraction &&
        csv_advance(reader, &line, reader->dialect) && column < line.count)
        csv_fail(reader, &line, column,
                 scratch_text("f64 would round %s, and i64 cannot hold every cell of the %s",
                              quoted(line.fields[column]), reader->columns ? "column" : "table"));
}

/* One row is a vector, and so is taken as one column would be. */
static Array *exact_matrix(const CsvReader *reader, ColumnCells *columns, Array *floats) {
    Array *integers = array_new(I64, floats->shape);
    for (size_t i = 0; i < reader->width; i++)
        columns[i].integers = (int64_t *)array_write(integers) + i;
    read_integers(reader, columns, reader->width);
    WholeTally all = {0};
    for (size_t i = 0; i < reader->width; i++) {
        all.has_long |= columns[i].tally.has_long;
        all.has_misfit |= columns[i].tally.has_misfit;
        all.has_fraction |= columns[i].tally.has_fraction;
    }
    if (needs_i64(all))
        return integers;
    for (size_t i = 0; i < reader->width && (reader->row_count > 1 || !all.has_fraction); i++)
        require_exact(reader, &columns[i], i);
    return floats;
}

static void make_columns_exact(const CsvReader *reader, ColumnCells *cells) {
    Array **integers = scratch(reader->width, sizeof(Array *));
    bool is_needed = false;
    for (size_t i = 0; i < reader->width; i++) {
        const Array *floats = reader->columns[i].numbers;
        integers[i] = may_hold_long(floats) ? array_new(I64, floats->shape) : NULL;
        cells[i].integers = integers[i] ? array_write(integers[i]) : NULL;
        is_needed |= integers[i] != NULL;
    }
    if (is_needed)
        read_integers(reader, cells, 1);
    for (size_t i = 0; i < reader->width; i++) {
        if (needs_i64(cells[i].tally))
            reader->columns[i].numbers = integers[i];
        else
            require_exact(reader, &cells[i], i);
    }
}

Array *read_matrix(Chars path, TableOptions options) {
    CsvReader reader = csv_open(path, options);
    bool has_header = options.header == ANSWER_YES;
    TableLine header = has_header ? csv_take_header(&reader) : (TableLine){0};
    csv_check_rows(&reader, has_header ? &header : NULL);
    Array *matrix = array_new(F64, SHAPE((Dim)reader.row_count, (Dim)reader.width));
    ColumnCells *columns = scratch(reader.width, sizeof *columns);
    for (size_t i = 0; i < reader.width && reader.row_count > 0; i++)
        columns[i] = (ColumnCells){.floats = (double *)array_write(matrix) + i};
    read_floats(&reader, columns, reader.width);
    return may_hold_long(matrix) ? exact_matrix(&reader, columns, matrix) : matrix;
}

DataFrame read_frame(Chars path, TableOptions options) {
    CsvReader reader = csv_open(path, options);
    bool has_header = options.header != ANSWER_NO;
    TableLine header = has_header ? csv_take_header(&reader) : (TableLine){0};
    csv_name_columns(&reader, has_header ? &header : NULL);
    csv_check_rows(&reader, has_header ? &header : NULL);
    ColumnCells *cells = scratch(reader.width, sizeof *cells);
    for (size_t i = 0; i < reader.width; i++) {
        reader.columns[i].numbers = array_new(F64, SHAPE((Dim)reader.row_count));
        cells[i] = (ColumnCells){.floats = array_write(reader.columns[i].numbers)};
    }
    read_floats(&reader, cells, 1);
    make_columns_exact(&reader, cells);
    return (DataFrame){
        .columns = reader.columns, .column_count = reader.width, .row_count = reader.row_count};
}
