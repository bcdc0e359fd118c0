/* plot.c: a chart of a program's values. */
#include <math.h>

#include "base/host.h"
#include "base/os/draft.h"
#include "base/text/diagnostic.h"
#include "base/text/unicode.h"
#include "base/text/window.h"
#include "builtins/core/time.h"
#include "builtins/system/args.h"
#include "formats/charts/chart.h"
#include "formats/ending.h"
#include "formats/time/time_text.h"
#include "ops/elementwise.h"
#include "value/str.h"
#include "vm/output.h"
#include "vm/print.h"

enum { YS, X, TITLE, PATH, KIND, Y, BINS, DATES, X_LABEL, Y_LABEL };
enum { USUAL_COLUMNS = 78, MOST_BINS = 10000 };

/* NaT becomes NaN, and so a gap. */
static const double *floats_of(Array *x) {
    if (x->dtype != I64)
        return array_read(array_aligned(tensor_store_as(array_peel_derivatives(x), F64)));
    double *floats = scratch(x->count, sizeof *floats);
    for (size_t i = 0; i < x->count; i++)
        floats[i] = array_get_i64(x, i) == NOT_A_TIME ? NAN : (double)array_get_i64(x, i);
    return floats;
}

static bool has_rank(Value value, int rank) {
    return value.kind == KIND_TENSOR && value.tensor->array->shape.rank == rank;
}

/* A list of I64s gives i64. `what` names the value in a message. */
static Array *vector_of(Value value, const char *what) {
    if (has_rank(value, 1))
        return value.tensor->array;
    if (value.kind != KIND_LIST)
        fail_expected(what, "a vector or a list of numbers", value);
    const List *list = value.list;
    size_t whole = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!value_is_single(list->items[i]))
            fail_expected(scratch_text("item %zu of %s", i, what), "a number", list->items[i]);
        whole += list->items[i].kind == KIND_I64;
    }
    if (whole < list->count)
        return list_vector(list);
    Array *vector = array_new(I64, SHAPE((Dim)whole));
    for (size_t i = 0; i < whole; i++)
        ((int64_t *)array_write(vector))[i] = list->items[i].i64;
    return vector;
}

/* Unless `dates` says, integers too large to be anything but ids are taken for times. */
static bool holds_times(const Args *args, const Array *x) {
    if (arg_given(args, DATES))
        return x->dtype == I64 && arg_flag(args, DATES);
    for (size_t i = 0; x->dtype == I64 && i < x->count; i++)
        if (is_far_from_1970(array_get_i64(x, i)))
            return true;
    return false;
}

static void take_series(const Args *args, Chart *chart) {
    Value ys = args->values[YS];
    if (has_rank(ys, 2))
        fail_argument(args, YS, "a vector or a record of them, unless kind is \"heatmap\"");
    chart->has_legend = ys.kind == KIND_RECORD;
    chart->series_count = chart->has_legend ? ys.table->count : 1;
    Array *x = arg_given(args, X) ? vector_of(args->values[X], "x") : NULL;
    Series *series = scratch(chart->series_count, sizeof *series);
    for (size_t s = 0; s < chart->series_count; s++) {
        Chars label = chart->has_legend ? str_chars(ys.table->entries[s].key) : chars_of("");
        const char *what = chart->has_legend ? scratch_text("the series %s", quoted(label)) : "ys";
        Array *y = vector_of(chart->has_legend ? ys.table->entries[s].value : ys, what);
        series[s] = (Series){.label = label, .y = floats_of(y), .length = y->count};
        if (x && x->count != y->count)
            fail("x must be as long as each series, but its length is %zu and that of %s is %zu",
                 x->count, what, y->count);
        chart->x_is_time |= chart->kind == HISTOGRAM && holds_times(args, y);
    }
    chart->series = series;
    chart->x = x ? floats_of(x) : NULL;
    chart->x_is_time |= x && holds_times(args, x);
}

/* The rows or the columns of a heat map, with the names that an argument gives them. */
static HeatSide heat_side(const Args *args, size_t index, size_t count) {
    if (!arg_given(args, index))
        return (HeatSide){.count = count};
    Value given = args->values[index];
    if (sequence_length(given) != count)
        fail("%s must name each of the %zu %s, but its length is %zu", arg_name(args, index), count,
             index == X ? "columns" : "rows", sequence_length(given));
    bool is_time = has_rank(given, 1) && holds_times(args, given.tensor->array);
    const int64_t *times = is_time ? times_in(given, arg_name(args, index)) : NULL;
    Chars format = exact_time_format(times, is_time ? count : 0);
    Chars *names = scratch(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        Text *name = text_new();
        if (is_time)
            text_append_time(name, times[i], format);
        else
            text_append_value(name, sequence_item(given, i));
        names[i] = text_chars(name);
    }
    return (HeatSide){.count = count, .names = names};
}

static void take_cells(const Args *args, Chart *chart) {
    Value ys = args->values[YS];
    if (!has_rank(ys, 2) || ys.tensor->array->count == 0)
        fail_argument(args, YS, "a matrix with a cell or more, for a heat map");
    size_t rows = sequence_length(ys);
    chart->cells = floats_of(ys.tensor->array);
    chart->rows = heat_side(args, Y, rows);
    chart->columns = heat_side(args, X, ys.tensor->array->count / rows);
}

static ChartKind arg_kind(const Args *args) {
    static const char *const names[] = {[LINE_CHART] = "line",
                                        [SCATTER_PLOT] = "scatter",
                                        [HISTOGRAM] = "histogram",
                                        [HEAT_MAP] = "heatmap"};
    for (size_t kind = 0; kind < COUNT_OF(names); kind++)
        if (chars_are(arg_text(args, KIND), names[kind]))
            return (ChartKind)kind;
    fail_argument(args, KIND, "\"line\", \"scatter\", \"histogram\" or \"heatmap\"");
}

static void refuse_unless(bool applies, const Args *args, size_t index) {
    if (!applies && arg_given(args, index))
        fail("%s does not apply to kind = %s", arg_name(args, index), quoted(arg_text(args, KIND)));
}

static size_t arg_bins(const Args *args) {
    if (!arg_given(args, BINS))
        return 0;
    if (arg_count(args, BINS) < 1 || arg_count(args, BINS) > MOST_BINS)
        fail_argument(args, BINS, scratch_text("from 1 to %d", MOST_BINS));
    return arg_size(args, BINS);
}

static Chart chart_of(const Args *args) {
    Chart chart = {.kind = arg_kind(args),
                   .title = arg_text(args, TITLE),
                   .x_label = arg_text(args, X_LABEL),
                   .y_label = arg_text(args, Y_LABEL)};
    refuse_unless(chart.kind != HISTOGRAM, args, X);
    refuse_unless(chart.kind == HISTOGRAM, args, BINS);
    refuse_unless(chart.kind == HEAT_MAP, args, Y);
    if (chart.kind == HEAT_MAP)
        take_cells(args, &chart);
    else
        take_series(args, &chart);
    return chart.kind == HISTOGRAM ? histogram_of(chart, arg_bins(args)) : chart;
}

static size_t output_columns(void) {
    size_t columns = window_of(output_descriptor()).columns;
    return columns > 0 ? min_size(columns, USUAL_COLUMNS) : USUAL_COLUMNS;
}

static Value plot_body(const Args *args) {
    Chart chart = chart_of(args);
    if (!arg_given(args, PATH) && runtime_host()->show_chart) {
        const Text *svg = chart_svg(&chart);
        runtime_host()->show_chart(svg->bytes, svg->length);
        return UNIT;
    }
    if (!arg_given(args, PATH)) {
        bool needs_color = chart.series_count > 1 || chart.kind == HEAT_MAP;
        bool in_color = needs_color && wants_color(output_descriptor());
        output_write(text_chars(chart_text(&chart, output_columns(), in_color)));
        return UNIT;
    }
    Chars path = arg_path(args, PATH);
    require_honest_ending(path, ".svg .xml", "SVG");
    output_flush(); /* the file may be a standard stream */
    replace_file(path, text_chars(chart_svg(&chart)));
    return UNIT;
}

const Builtin plot_builtins[] = {
    {.name = "plot",
     .params = "ys: Seq|Record; [x: Seq], title: Str = \"\", [path: Str], kind: Str = \"line\", "
               "[y: Seq], [bins: Count], [dates: Flag], x_label: Str = \"\", y_label: Str = \"\"",
     .result = "Unit",
     .doc = "A line chart, scatter plot, histogram or heat map: as text, or as SVG at path.",
     .body = plot_body,
     .traits = ACTS_ON_HOST | WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {0},
};
