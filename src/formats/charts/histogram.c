/* histogram.c: counts values in bins. A bin holds its left edge and not its right, except that the
 * last of a given number of bins holds both, as in NumPy. */
#include <float.h>
#include <math.h>

#include "formats/charts/scale.h"

typedef struct {
    double *edges; /* one more than the bins */
    size_t count;
} Bins;

static Bins bins_new(size_t count) {
    return (Bins){.edges = scratch(count + 1, sizeof(double)), .count = count};
}

static Bins equal_bins(Extent extent, size_t count) {
    double margin = extent.least == extent.greatest ? fmax(0.5, fabs(extent.least) / 1000) : 0;
    double low = fmax(extent.least - margin, -DBL_MAX),
           high = fmin(extent.greatest + margin, DBL_MAX);
    double half_width = (high / 2 - low / 2) / (double)count;
    Bins bins = bins_new(count);
    for (size_t i = 0; i < count; i++)
        bins.edges[i] = 2 * (low / 2 + (double)i * half_width);
    bins.edges[count] = high;
    return bins;
}

/* Their number grows as the cube root of the sample's. Whole numbers sit in the middle of bins
 * of 1. */
static Bins round_bins(Extent extent, size_t samples) {
    enum { FEWEST = 8, MOST = 70 };
    size_t wanted = FEWEST;
    while (wanted < MOST && wanted * wanted * wanted < 40 * samples)
        wanted++;
    Axis axis = fit_axis(extent, (int)wanted);
    int64_t first = (int64_t)floor(axis.low), last = (int64_t)floor(axis.high);
    first += value_at_tick(&axis, first + 1) <= extent.least;
    last += value_at_tick(&axis, last + 1) <= extent.greatest;
    double shift = extent.is_whole && axis.digit == 1 && axis.exponent == 0 ? 0.5 : 0;
    Bins bins = bins_new((size_t)(last - first + 1));
    for (size_t i = 0; i <= bins.count; i++) {
        double edge = value_at_tick(&axis, first + (int64_t)i) - shift;
        bins.edges[i] = fmin(fmax(edge, -DBL_MAX), DBL_MAX);
    }
    return bins;
}

static size_t bin_of(Bins bins, double value) {
    size_t low = 0, high = bins.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (value < bins.edges[middle])
            high = middle;
        else
            low = middle;
    }
    return low;
}

/* Each edge has two points: at the height of the bar on its left, and of that on its right. */
static Series bars_of(Series sample, Bins bins) {
    size_t length = 2 * (bins.count + 1);
    double *heights = memset(scratch(length, sizeof(double)), 0, length * sizeof(double));
    for (size_t i = 0; i < sample.length; i++) {
        if (isfinite(sample.y[i])) {
            double *top = &heights[2 * bin_of(bins, sample.y[i]) + 1];
            top[1] = ++top[0];
        }
    }
    return (Series){.label = sample.label, .y = heights, .length = length};
}

Chart histogram_of(Chart samples, size_t bin_count) {
    size_t longest = 0;
    for (size_t s = 0; s < samples.series_count; s++)
        longest = max_size(longest, samples.series[s].length);
    Extent extent = extent_of(&samples, true);
    Bins bins = bin_count > 0 ? equal_bins(extent, bin_count) : round_bins(extent, longest);

    double *x = scratch(2 * (bins.count + 1), sizeof *x);
    for (size_t i = 0; i <= bins.count; i++)
        x[2 * i] = x[2 * i + 1] = bins.edges[i];
    Series *bars = scratch(samples.series_count, sizeof *bars);
    for (size_t s = 0; s < samples.series_count; s++)
        bars[s] = bars_of(samples.series[s], bins);
    Chart chart = samples;
    chart.kind = HISTOGRAM;
    chart.x = x;
    chart.series = bars;
    return chart;
}
