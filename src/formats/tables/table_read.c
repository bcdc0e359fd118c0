/* table_read.c: makes the record of a table: its columns of numbers and dates, then those of text,
 * under their names. */
#include "base/pool.h"
#include "base/text/unicode.h"
#include "formats/tables/cell_number.h"
#include "formats/tables/dates.h"
#include "formats/tables/numbers.h"
#include "formats/tables/table.h"
#include "formats/tables/totals.h"
#include "value/list.h"
#include "value/table.h"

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
    TableLine row = grid_rows_of(grid, band, &batch->cells[piece * grid->header.count]);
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

static void read_batch(TextBatch *batch, size_t band_count, List **lists, CachedText *recent) {
    Mark mark = temporaries_mark();
    RowBand last = batch->bands[band_count - 1];
    batch->row_count = last.first_row + last.row_count - batch->bands[0].first_row;
    batch->cells = scratch(band_count * batch->grid->header.count, sizeof(Chars));
    batch->texts = scratch(batch->row_count * batch->wanted_count, sizeof(TextCell));
    pool_run(cut_band, batch, band_count);
    for (size_t i = 0; i < batch->wanted_count; i++)
        push_texts(lists[batch->wanted[i]], &batch->texts[i * batch->row_count], batch->row_count,
                   recent);
    temporaries_cut(mark);
}

/* A list for each column that is not numbers. */
static List **read_texts(const Grid *grid, const NumberColumn *columns) {
    List **lists = scratch(grid->header.count, sizeof(List *));
    size_t *wanted = scratch(grid->header.count, sizeof *wanted);
    TextBatch batch = {.grid = grid, .wanted = wanted};
    for (size_t i = 0; i < grid->header.count; i++) {
        if (!columns[i].numbers) {
            lists[i] = list_new(grid->row_count);
            wanted[batch.wanted_count++] = i;
        }
    }
    CachedText recent[RECENT_TEXTS] = {0};
    for (size_t done = 0; batch.wanted_count > 0 && done < grid->band_count; done += BATCH_BANDS) {
        batch.bands = &grid->bands[done];
        read_batch(&batch, min_size(BATCH_BANDS, grid->band_count - done), lists, recent);
    }
    return lists;
}

/* The record. */

static Chars column_name(const Grid *grid, size_t column) {
    Chars name = cell_text(grid->header.fields[column]);
    return name.length > 0 ? name : chars_of(scratch_text("column_%zu", column + 1));
}

/* For each column, its place among the names, or -1. `option` is where the caller gave them. */
static ptrdiff_t *places_among(const Grid *grid, const Chars *names, size_t count,
                               const char *option) {
    Table *unseen = table_new(count);
    for (size_t i = 0; i < count; i++)
        table_set(unseen, str_new(names[i]), i64_value((int64_t)i));
    ptrdiff_t *places = scratch(grid->header.count, sizeof *places);
    for (size_t i = 0; i < grid->header.count; i++) {
        Entry *entry = unseen->count > 0 ? table_find_chars(unseen, column_name(grid, i)) : NULL;
        places[i] = entry ? entry->value.i64 : -1;
        if (entry)
            table_delete(unseen, entry->key);
    }
    if (unseen->count > 0)
        grid_fail(
            grid, grid->header.start, 0,
            scratch_text("no column is named %s", quoted(str_chars(table_next(unseen, NULL)->key))),
            scratch_text("give %s the names of columns in %s", option,
                         quoted(sheet_line(grid->header.start))));
    return places;
}

/* The columns of numbers and of dates. Those that remain are text. */
static const NumberColumn *read_vectors(const Grid *grid) {
    const TableOptions *options = &grid->options;
    const ptrdiff_t *as_text =
        places_among(grid, options->text_columns, options->text_column_count, "text");
    const ptrdiff_t *as_date =
        places_among(grid, options->date_columns, options->date_column_count, "dates");
    bool *is_named = scratch(grid->header.count, sizeof *is_named);
    for (size_t i = 0; i < grid->header.count; i++) {
        if (as_text[i] >= 0 && as_date[i] >= 0)
            grid_fail(grid, grid->header.start, i, "both text and dates name this column",
                      "leave it out of one");
        is_named[i] = as_text[i] >= 0 || as_date[i] >= 0;
    }
    NumberColumn *columns = read_numbers(grid, is_named);
    for (size_t i = 0; i < grid->header.count; i++)
        if (as_date[i] >= 0)
            columns[i] =
                (NumberColumn){.numbers = read_dates(grid, i, options->date_formats[as_date[i]]),
                               .kinds = CELL_UNMARKED};
    return columns;
}

/* A separator that ends every line leaves a column with no name and no content. */
static bool is_void(const Grid *grid, size_t index, const NumberColumn *column) {
    return grid->header.fields[index].length == 0 && column->numbers &&
           !(column->kinds & ~CELL_EMPTY) &&
           (grid->options.header != ANSWER_NO || (index > 0 && index + 1 == grid->header.count));
}

static void add_column(const Grid *grid, Table *record, size_t index, Value cells) {
    Chars name = column_name(grid, index);
    if (table_find_chars(record, name))
        grid_fail(
            grid, grid->header.start, index, scratch_text("the name %s comes twice", quoted(name)),
            "rename one of the columns, or give skip or header = false if this row is not the header");
    table_set(record, str_new(name), cells);
}

Value read_table(Chars path, TableOptions options) {
    Mark mark = temporaries_mark();
    Grid grid = grid_open(path, options);
    const NumberColumn *columns = read_vectors(&grid);
    if (!options.has_footer && !options.is_head_only)
        refuse_totals(&grid, columns);
    List **texts = read_texts(&grid, columns);
    Table *record = table_new(grid.header.count);
    for (size_t i = 0; i < grid.header.count; i++)
        if (!is_void(&grid, i, &columns[i]))
            add_column(&grid, record, i,
                       columns[i].numbers ? array_value(columns[i].numbers) : list_value(texts[i]));
    return value_keep(mark, record_value(record));
}
