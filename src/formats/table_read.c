/* Whether a column is numbers, and with which decimal mark, depends on all of its cells. So
 * columns are tried as numbers in a pass that ends once all have failed, as text does at once.
 * Those that remain are read as text in a pass of their own. */
#include "base/unicode.h"
#include "formats/cell_number.h"
#include "formats/grid.h"
#include "runtime/list.h"
#include "runtime/table.h"

typedef struct {
    Array *numbers;   /* NULL once it is known to be text */
    Chars with_comma; /* the first cell that is a number with a comma in it, or no bytes */
    bool is_filled;   /* has a cell that is not empty */
    List *texts;
} TableColumn;

/* Numbers. */

/* Fills the columns that have an array, and takes it from those that turn out to be text. */
static void try_numbers(const Grid *grid, TableColumn *columns, char decimal) {
    size_t width = grid->header.count, hopeful = 0;
    for (size_t i = 0; i < width; i++)
        hopeful += columns[i].numbers != NULL;
    Line row = grid_start(grid);
    for (size_t index = 0; hopeful > 0 && grid_next_row(grid, &row); index++) {
        for (size_t i = 0; i < width; i++) {
            TableColumn *column = &columns[i];
            if (!column->numbers)
                continue;
            double *place = (double *)array_data(column->numbers) + index;
            CellKind kind = cell_number(row.fields[i], decimal, place);
            column->is_filled |= row.fields[i].length > 0;
            if (kind == CELL_NUMBER_WITH_COMMA && !column->with_comma.bytes)
                column->with_comma = row.fields[i];
            if (kind == CELL_TEXT) {
                column->numbers = NULL;
                hopeful--;
            }
        }
    }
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

static _Noreturn void fail_ambiguous(const Grid *grid, size_t column, Chars cell) {
    grid_fail(grid, cell.bytes, column,
              scratch_text("the comma in %s is ambiguous: it may be a decimal mark", quoted(cell)),
              "give decimal = \",\" if it is, or decimal = \".\" if not");
}

/* A column that reads with a point and holds no comma says nothing in favour of the comma. */
static TableColumn *columns_with_found_mark(const Grid *grid) {
    size_t width = grid->header.count;
    TableColumn *by_point = columns_with_mark(grid, '.'),
                *by_comma = scratch(width, sizeof *by_comma);
    for (size_t i = 0; i < width; i++) {
        bool is_doubtful = !by_point[i].numbers || by_point[i].with_comma.bytes;
        by_comma[i] = (TableColumn){.numbers = is_doubtful ? room_for_numbers(grid) : NULL};
    }
    try_numbers(grid, by_comma, ',');

    bool needs_comma = false;
    for (size_t i = 0; i < width; i++)
        needs_comma |= by_comma[i].numbers && !by_point[i].numbers;
    if (!needs_comma || chars_are(grid->separator, ",")) {
        for (size_t i = 0; i < width; i++)
            if (by_comma[i].numbers && by_comma[i].with_comma.bytes)
                fail_ambiguous(grid, i, by_comma[i].with_comma);
        return by_point;
    }

    for (size_t i = 0; i < width; i++)
        if (by_point[i].with_comma.bytes)
            by_point[i].numbers = NULL;
    try_numbers(grid, by_point, ',');
    for (size_t i = 0; i < width; i++)
        if (by_comma[i].numbers)
            by_point[i] = by_comma[i];
    return by_point;
}

/* Text. */

enum { RECENT_TEXTS = 4096 };

/* Text columns mostly repeat a few words, so cells share a Str that was made lately. */
static Str *shared_str(Str **recent, Chars text) {
    Str **slot = &recent[hash_chars(text) % RECENT_TEXTS];
    if (!*slot || !chars_equal(str_chars(*slot), text))
        *slot = str_new(text);
    return *slot;
}

static void read_texts(const Grid *grid, TableColumn *columns) {
    bool has_text = false;
    for (size_t i = 0; i < grid->header.count; i++) {
        columns[i].texts = columns[i].numbers ? NULL : list_new(grid->row_count);
        has_text |= !columns[i].numbers;
    }
    Str *recent[RECENT_TEXTS] = {0};
    Line row = grid_start(grid);
    for (Mark mark = temporaries_mark(); has_text && grid_next_row(grid, &row);) {
        for (size_t i = 0; i < row.count; i++)
            if (columns[i].texts)
                list_push(columns[i].texts,
                          str_value(shared_str(recent, cell_text(row.fields[i]))));
        temporaries_cut(mark);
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
