#include "validate/series.h"

#include "base/array.h"

#include <math.h>

/* A run may end a rounding error short of its duration. */
static const double ROUNDING = 1e-9;

static double cell(const double *first, size_t row_bytes, size_t row) {
    return *(const double *)((const char *)first + row * row_bytes);
}

double series_time(Series series, size_t row) {
    return cell(series.time, series.row_bytes, row);
}

double series_value(Series series, size_t row) {
    return cell(series.value, series.row_bytes, row);
}

/* The first row at or after `time`, or else the last. */
static size_t row_from(Series series, double time) {
    size_t low;
    FIND_FIRST(low, series.count ? series.count - 1 : 0, series_time(series, low) >= time);
    return low;
}

double series_at(Series series, double time) {
    if (series.count == 0) return NAN;
    size_t row = row_from(series, time);
    double after = series_time(series, row), value = series_value(series, row);
    if (fabs(time - after) <= ROUNDING * fabs(after)) return value;
    if (row == 0 || time > after) return NAN;
    double share = (after - time) / (after - series_time(series, row - 1));
    return value + share * (series_value(series, row - 1) - value);
}

double series_mean(Series series, double from, double to) {
    double area = 0, time = from, value = series_at(series, from);
    for (size_t row = row_from(series, from); row < series.count && series_time(series, row) < to;
         row++) {
        area += (series_time(series, row) - time) * (value + series_value(series, row)) / 2;
        time = series_time(series, row);
        value = series_value(series, row);
    }
    return (area + (to - time) * (value + series_at(series, to)) / 2) / (to - from);
}

static double extreme(Series series, double from, double to, double sign) {
    double first = series_at(series, from), last = series_at(series, to);
    if (isnan(first + last)) return NAN;
    double most = fmax(sign * first, sign * last);
    for (size_t row = row_from(series, from); row < series.count && series_time(series, row) < to;
         row++)
        most = fmax(most, sign * series_value(series, row));
    return sign * most;
}

double series_min(Series series, double from, double to) {
    return extreme(series, from, to, -1);
}

double series_max(Series series, double from, double to) {
    return extreme(series, from, to, 1);
}

double series_peak_mean(Series series, double window, double to) {
    double peak = series_mean(series, to - window, to);
    for (size_t row = 0; row < series.count && series_time(series, row) + window < to; row++) {
        double from = series_time(series, row), mean = series_mean(series, from, from + window);
        if (mean > peak) peak = mean;
    }
    return peak;
}

double series_rms_difference(Series model, double offset, Series data, double to) {
    double squares = 0, count = 0;
    for (size_t row = row_from(data, 0); row < data.count && series_time(data, row) <= to; row++) {
        squares +=
            pow(series_at(model, series_time(data, row)) - offset - series_value(data, row), 2);
        count++;
    }
    return sqrt(squares / count);
}

double complex series_harmonic(Series series, double period, double from, double to) {
    enum { PARTS = 360 };
    double complex sum = 0;
    for (int i = 0; i < PARTS; i++) {
        double start = from + (to - from) * i / PARTS, end = from + (to - from) * (i + 1) / PARTS;
        sum += series_mean(series, start, end) * cexp(M_PI * I * (start + end) / period);
    }
    return 2 * sum / PARTS;
}

/* The first time after `from` at which the series passes upward through `level`. */
static double next_rise(Series series, double level, double from) {
    if (isnan(from)) return NAN;
    for (size_t row = row_from(series, from) + 1; row < series.count; row++) {
        double before = series_value(series, row - 1) - level;
        double after = series_value(series, row) - level, time = series_time(series, row);
        if (before < 0 && after >= 0)
            return time - (time - series_time(series, row - 1)) * after / (after - before);
    }
    return NAN;
}

/* From the mean of each half period, which is 2 / pi of the amplitude. Unlike the peaks, the means
 * are not disturbed by ripples. */
static double swing_amplitude(Series series, double start, double period) {
    double middle = start + period / 2;
    return M_PI / 4 *
           (series_mean(series, start, middle) - series_mean(series, middle, start + period));
}

Oscillation series_oscillation(Series series, double level, double from) {
    double first = next_rise(series, level, from), last = first;
    int swings = 0;
    for (double next = 0; !isnan(next = next_rise(series, level, last)); swings++)
        last = next;
    if (swings < 2) return (Oscillation){NAN, NAN, NAN};
    double period = (last - first) / swings, amplitude = swing_amplitude(series, first, period);
    double decrement = log(amplitude / swing_amplitude(series, last - period, period));
    return (Oscillation){period, amplitude, decrement / (2 * M_PI * (swings - 1))};
}
