/* grid.h: where the cells of read_table's file lie: its separator, its header and its rows. */
#ifndef TWILL_FORMATS_TABLES_GRID_H
#define TWILL_FORMATS_TABLES_GRID_H

#include "formats/tables/names.h"
#include "formats/tables/sheet.h"

/* A run of whole rows with no comment among them, which one thread can read. */
typedef struct {
    const char *start;
    size_t first_row, row_count;
} RowBand;

/* All that it points to is temporary. */
typedef struct {
    Sheet sheet; /* its text ends above any footer */
    TableOptions options;
    Chars separator;  /* empty if there is none, and so one column */
    bool is_aligned;  /* the text is a copy, in which a tab stands for each gap between columns */
    TableLine header; /* a field for each column, empty if it has no name; the rows start at next */
    RowSample sample; /* the first rows below it */
    size_t row_count;
    RowBand *bands; /* the rows, in order */
    size_t band_count;
} Grid;

/* Reads the file through. Every row then has as many cells as the header. */
Grid grid_open(Chars path, TableOptions options);

/* Two of its steps. `from` is the first line that is not skipped. */
void grid_find_separator(Grid *grid, const char *from);
void grid_find_header(Grid *grid, const char *from);

/* What a first line such as sep=; names, or nothing. */
Chars declared_separator(const Sheet *sheet);

typedef enum {
    NO_HASH,
    HASH_JOINED, /* #id or #ff0000, which may well be a cell */
    HASH_APART,  /* before a space, or else the mark that the caller gave for comments */
} LineHash;

/* How the line at `start` begins. If it has a mark, *rest is set to the text after that. */
LineHash line_hash(const Grid *grid, const char *start, const char **rest);

static inline void grid_cut_row(const Grid *grid, TableLine *row) {
    cut_row(row, chars_end(grid->sheet.text), grid->separator);
}

/* A cursor for grid_next_row(). `room` holds one row's cells, so reading allocates nothing. */
static inline TableLine grid_rows_of(const Grid *grid, RowBand band, Chars *room) {
    memcpy(room, grid->header.fields, grid->header.count * sizeof *room);
    return (TableLine){
        .next = band.start, .fields = room, .capacity = grid->header.count, .is_bounded = true};
}

/* Call it once for each row of the band. */
static inline void grid_next_row(const Grid *grid, TableLine *row) {
    while (row->next < chars_end(grid->sheet.text)) {
        grid_cut_row(grid, row);
        if (!is_blank_row(row) || grid->options.keep_blank == ANSWER_YES)
            return;
    }
}

typedef void RowFn(void *job, const TableLine *row, size_t index);

/* In order, on the caller's thread. */
void grid_for_each_row(const Grid *grid, RowFn *visit, void *job);

/* A cell's text, without its quotes. It may be a temporary. */
Chars cell_text(Chars cell);

void require_sound_quotes(const Grid *grid, const TableLine *row);

_Noreturn void grid_fail(const Grid *grid, const char *at, size_t column, const char *problem,
                         const char *remedy);

#endif
