/* plot.c: a line chart of a program's values. */
#include "base/host.h"
#include "base/os/draft.h"
#include "base/text/diagnostic.h"
#include "base/text/unicode.h"
#include "base/text/window.h"
#include "builtins/system/args.h"
#include "formats/charts/chart.h"
#include "formats/ending.h"
#include "ops/elementwise.h"
#include "vm/output.h"

enum { YS, X, TITLE, PATH };
enum { USUAL_COLUMNS = 78 };

/* `what` names the value in a message. */
static Series series_of(Value value, const char *what) {
    Array *vector;
    if (value.kind == KIND_LIST) {
        for (size_t i = 0; i < value.list->count; i++)
            if (!value_is_single(value.list->items[i]))
                fail_expected(scratch_text("item %zu of %s", i, what), "a number",
                              value.list->items[i]);
        vector = list_vector(value.list);
    } else if (value.kind == KIND_TENSOR && value.tensor->array->shape.rank == 1) {
        vector = array_aligned(tensor_store_as(array_peel_derivatives(value.tensor->array), F64));
    } else {
        fail_expected(what, "a vector or a list of numbers", value);
    }
    return (Series){.label = chars_of(""), .y = array_read(vector), .length = vector->count};
}

static Chart chart_of(const Args *args) {
    Value ys = args->values[YS];
    bool is_record = ys.kind == KIND_RECORD;
    size_t count = is_record ? ys.table->count : 1;
    Series x = arg_given(args, X) ? series_of(args->values[X], "x") : (Series){0};
    Series *series = scratch(count, sizeof *series);
    for (size_t s = 0; s < count; s++) {
        Chars label = is_record ? str_chars(ys.table->entries[s].key) : chars_of("");
        const char *what = is_record ? scratch_text("the line %s", quoted(label)) : "ys";
        series[s] = series_of(is_record ? ys.table->entries[s].value : ys, what);
        series[s].label = label;
        if (arg_given(args, X) && x.length != series[s].length)
            fail("x must be as long as each line, but its length is %zu and that of %s is %zu",
                 x.length, what, series[s].length);
    }
    return (Chart){arg_text(args, TITLE), x.y, series, count, .has_legend = is_record};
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
        bool in_color = chart.series_count > 1 && wants_color(output_descriptor());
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
     .params = "ys: Seq|Record; [x: Seq], title: Str = \"\", [path: Str]",
     .result = "Unit",
     .doc = "A line chart of a vector, a list or a record of them: as text, or as SVG at path.",
     .body = plot_body,
     .derivative = NO_DERIVATIVE},
    {0},
};
