/* table_read.c: infers each column's type, and reads the bands of rows in parallel.
 *
 * Whether a column is numbers, and with which decimal mark, depends on all of its cells. The
 * passes:
 *
 *   numbers  parses every column, and drops a column at its first cell of text
 *   comma    the same with a decimal comma, for columns that failed or had grouped digits
 *   text     makes Strs of the columns that are not numbers */
#include "base/pool.h"
#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"
#include "formats/tables/grid.h"
#include "value/list.h"
#include "value/table.h"

typedef struct {
    Array *numbers;  /* NULL once it is known to be text */
    bool is_grouped; /* has a number with grouped digits */
    bool is_filled;  /* has a cell that is not empty */
    List *texts;
} TableColumn;

/* Numbers. */

/* One pass that parses columns as numbers. Each band has its own part of `results` and of `cells`,
 * as long as a row. */
typedef struct {
    const Grid *grid;
    char decimal;
    const TableColumn *columns;
    TableColumn *results;
    Chars *cells;
} NumberPass;

/* Returns whether the column may still be numbers. */
static bool try_cell(TableColumn *column, size_t row, Chars cell, char decimal) {
    double x;
    CellKind kind = cell_number(cell, decimal, &x);
    column->is_filled |= cell.length > 0;
    column->is_grouped |= kind == CELL_GROUPED_NUMBER;
    if (kind == CELL_TEXT)
        column->numbers = NULL;
    else
        ((double *)array_write(column->numbers))[row] = x;
    return kind != CELL_TEXT;
}

static void try_band(void *job, size_t piece) {
    const NumberPass *pass = job;
    RowBand band = pass->grid->bands[piece];
    size_t width = pass->grid->header.count, candidates = 0;
    TableColumn *columns = &pass->results[piece * width];
    for (size_t i = 0; i < width; i++) {
        columns[i] = pass->columns[i];
        candidates += columns[i].numbers != NULL;
    }
    TableLine row = grid_rows_from(pass->grid, band.start, &pass->cells[piece * width]);
    for (size_t done = 0; candidates > 0 && done < band.row_count; done++) {
        grid_next_row(pass->grid, &row);
        for (size_t i = 0; i < width; i++)
            if (columns[i].numbers)
                candidates -=
                    !try_cell(&columns[i], band.first_row + done, row.fields[i], pass->decimal);
    }
}

/* Fills the columns that have an array, and clears `numbers` in those that turn out to be text. */
static void try_numbers(const Grid *grid, TableColumn *columns, char decimal) {
    Mark mark = temporaries_mark();
    size_t width = grid->header.count, stretches = grid->band_count * width;
    NumberPass pass = {.grid = grid,
                       .decimal = decimal,
                       .columns = columns,
                       .results = scratch(stretches, sizeof(TableColumn)),
                       .cells = scratch(stretches, sizeof(Chars))};
    pool_run(try_band, &pass, grid->band_count);
    for (size_t i = 0; i < stretches; i++) {
        TableColumn *column = &columns[i % width], found = pass.results[i];
        column->numbers = found.numbers ? column->numbers : NULL;
        column->is_grouped |= found.is_grouped;
        column->is_filled |= found.is_filled;
    }
    temporaries_cut(mark);
}

static Array *room_for_numbers(const Grid *grid) {
    return array_new(F64, SHAPE((Dim)grid->row_count));
}

static TableColumn *columns_with_mark(const Grid *grid, char decimal) {
    TableColumn *columns = scratch(grid->header.count, sizeof *columns);
    for (size_t i = 0; i < grid->header.count; i++)
        columns[i] = (TableColumn){.numbers = room_for_numbers(grid)};
    try_numbers(grid, columns, decimal);
    return columns;
}

/* Fails on a comma in a column that would be numbers under a decimal comma. It is for a table that
 * is being read with a decimal point. */
static void require_no_doubt(const Grid *grid, const TableColumn *by_comma) {
    size_t width = grid->header.count;
    TableLine row = grid_rows_from(grid, grid->header.next, scratch(width, sizeof(Chars)));
    while (grid_next_row(grid, &row))
        for (size_t i = 0; i < width; i++)
            if (by_comma[i].numbers && memchr(row.fields[i].bytes, ',', row.fields[i].length))
                grid_fail(grid, row.fields[i].bytes, i,
                          scratch_text("the comma in %s is ambiguous: it may be a decimal mark",
                                       quoted(row.fields[i])),
                          "give decimal = \",\" if it is, or decimal = \".\" if not");
}

/* Infers the decimal mark. The only evidence for a comma is a column that is text under a decimal
 * point, or that has grouped digits. */
static TableColumn *columns_with_found_mark(const Grid *grid) {
    size_t width = grid->header.count;
    TableColumn *columns = columns_with_mark(grid, '.'),
                *by_comma = scratch(width, sizeof *by_comma);
    for (size_t i = 0; i < width; i++) {
        bool is_doubtful = !columns[i].numbers || columns[i].is_grouped;
        by_comma[i] = (TableColumn){.numbers = is_doubtful ? room_for_numbers(grid) : NULL};
    }
    try_numbers(grid, by_comma, ',');

    bool allows_comma = false, needs_comma = false;
    for (size_t i = 0; i < width; i++) {
        allows_comma |= by_comma[i].numbers != NULL;
        needs_comma |= by_comma[i].numbers && !columns[i].numbers;
    }
    if (needs_comma && !chars_are(grid->separator, ",")) {
        try_numbers(grid, columns, ',');
        for (size_t i = 0; i < width; i++)
            columns[i] = by_comma[i].numbers ? by_comma[i] : columns[i];
    } else if (allows_comma) {
        require_no_doubt(grid, by_comma);
    }
    return columns;
}

/* Text. Threads cut and hash the cells of a batch of bands, and then the caller makes their
 * Strs. */

enum { BATCH_BANDS = 8, RECENT_TEXTS = 4096 };

typedef struct {
    Chars cell;
    uint32_t hash;
} TextCell;

typedef struct {
    const Grid *grid;
    const size_t *wanted; /* the columns of text */
    size_t wanted_count;
    const RowBand *bands;
    size_t row_count;
    Chars *cells;    /* a row's worth for each band */
    TextCell *texts; /* column by column */
} TextBatch;

static void cut_band(void *job, size_t piece) {
    const TextBatch *batch = job;
    const Grid *grid = batch->grid;
    RowBand band = batch->bands[piece];
    TableLine row = grid_rows_from(grid, band.start, &batch->cells[piece * grid->header.count]);
    TextCell *texts = &batch->texts[band.first_row - batch->bands[0].first_row];
    for (size_t done = 0; done < band.row_count; done++) {
        grid_next_row(grid, &row);
        for (size_t i = 0; i < batch->wanted_count; i++) {
            Chars cell = row.fields[batch->wanted[i]];
            texts[i * batch->row_count + done] = (TextCell){.cell = cell, .hash = hash_chars(cell)};
        }
    }
}

typedef struct {
    TextCell text;
    Str *str; /* borrowed from a column's list */
} CachedText;

/* Text columns mostly repeat a few words, so a direct-mapped cache lets equal cells share a Str. */
static void push_texts(List *list, const TextCell *texts, size_t count, CachedText *recent) {
    Mark mark = temporaries_mark();
    for (const TextCell *text = texts; text < texts + count; text++) {
        CachedText *slot = &recent[text->hash % RECENT_TEXTS];
        if (!slot->str || slot->text.hash != text->hash ||
            !chars_equal(slot->text.cell, text->cell))
            *slot = (CachedText){.text = *text, .str = str_new(cell_text(text->cell))};
        list_push(list, str_value(slot->str));
    }
    temporaries_cut(mark);
}

static void read_batch(TextBatch *batch, size_t band_count, TableColumn *columns,
                       CachedText *recent) {
    Mark mark = temporaries_mark();
    RowBand last = batch->bands[band_count - 1];
    batch->row_count = last.first_row + last.row_count - batch->bands[0].first_row;
    batch->cells = scratch(band_count * batch->grid->header.count, sizeof(Chars));
    batch->texts = scratch(batch->row_count * batch->wanted_count, sizeof(TextCell));
    pool_run(cut_band, batch, band_count);
    for (size_t i = 0; i < batch->wanted_count; i++)
        push_texts(columns[batch->wanted[i]].texts, &batch->texts[i * batch->row_count],
                   batch->row_count, recent);
    temporaries_cut(mark);
}

static void read_texts(const Grid *grid, TableColumn *columns) {
    size_t *wanted = scratch(grid->header.count, sizeof *wanted);
    TextBatch batch = {.grid = grid, .wanted = wanted};
    for (size_t i = 0; i < grid->header.count; i++) {
        if (!columns[i].numbers) {
            columns[i].texts = list_new(grid->row_count);
            wanted[batch.wanted_count++] = i;
        }
    }
    CachedText recent[RECENT_TEXTS] = {0};
    for (size_t done = 0; batch.wanted_count > 0 && done < grid->band_count; done += BATCH_BANDS) {
        batch.bands = &grid->bands[done];
        read_batch(&batch, min_size(BATCH_BANDS, grid->band_count - done), columns, recent);
    }
}

/* The record. */

static void add_column(const Grid *grid, Table *record, size_t index, const TableColumn *column) {
    Chars cell = grid->header.fields[index], name = cell_text(cell);
    if (name.length == 0 && !column->is_filled)
        return;
    if (name.length == 0)
        name = chars_of(scratch_text("column_%zu", index + 1));
    if (table_find_chars(record, name))
        grid_fail(grid, cell.bytes, index, scratch_text("the name %s comes twice", quoted(name)),
                  "rename one of the columns, or give skip if this row is not the header");
    table_set(record, str_new(name),
              column->texts ? list_value(column->texts) : array_value(column->numbers));
}

Value read_table(Chars path, TableOptions options) {
    Mark mark = temporaries_mark();
    Grid grid = grid_open(path, options);
    TableColumn *columns = options.decimal ? columns_with_mark(&grid, options.decimal)
                                           : columns_with_found_mark(&grid);
    read_texts(&grid, columns);
    Table *record = table_new(grid.header.count);
    for (size_t i = 0; i < grid.header.count; i++)
        add_column(&grid, record, i, &columns[i]);
    return value_keep(mark, record_value(record));
}
