/* ESRI's ASCII grid: a header of keys and numbers, and then the heights, from the north-west. */
#include <math.h>

#include "formats/raster/reader.h"

enum { COLUMNS, ROWS, X_CORNER, Y_CORNER, X_CENTRE, Y_CENTRE, DX, DY, SIZE, NO_DATA, KEY_COUNT };

static int key_named(Slice word) {
    static const char *const NAMES[KEY_COUNT] = {
        "ncols",     "nrows", "xllcorner", "yllcorner", "xllcenter",
        "yllcenter", "dx",    "dy",        "cellsize",  "nodata_value"};
    int key = 0;
    while (key < KEY_COUNT && !slice_is(word, NAMES[key]))
        key++;
    return key;
}

bool starts_as_esri_grid(Scanner scanner) {
    Slice line;
    return scan_line(&scanner, &line) && key_named(slice_next_word(&line)) <= ROWS;
}

/* "nan" marks a gap. */
static bool read_value(Scanner *scanner, Slice word, double *value) {
    return slice_to_nan(word, value) || scan_number(scanner, word, value);
}

static bool read_header(Scanner *scanner, double values[KEY_COUNT]) {
    for (int key = 0; key < KEY_COUNT; key++)
        values[key] = NAN;
    Scanner ahead = *scanner;
    for (Slice line; scan_line(&ahead, &line); *scanner = ahead) {
        int key = key_named(slice_next_word(&line));
        if (key == KEY_COUNT) break;
        if (!read_value(&ahead, slice_next_word(&line), &values[key])) return false;
    }
    return true;
}

static bool place(Scanner *scanner, const double values[KEY_COUNT], Survey *survey) {
    if (isnan(values[COLUMNS] + values[ROWS]))
        return scan_refuse(scanner, "does not start with ncols and nrows, as an ESRI ASCII grid "
                                    "does; if it lists points, name it .xyz");
    for (int a = 0; a < 2; a++) {
        survey->spacing[a] = isnan(values[DX + a]) ? values[SIZE] : values[DX + a];
        survey->origin[a] = isnan(values[X_CENTRE + a])
                                ? values[X_CORNER + a] + survey->spacing[a] / 2
                                : values[X_CENTRE + a];
        if (!(survey->spacing[a] > 0) || !isfinite(survey->origin[a]))
            return scan_damaged(scanner, "the header needs xllcorner, yllcorner and a cellsize");
    }
    /* Each height takes two bytes or more. */
    return values[COLUMNS] * values[ROWS] <= (double)slice_length(scanner->rest) ||
           values[COLUMNS] * values[ROWS] > MAX_RASTER_SAMPLES ||
           scan_damaged(scanner, "it has fewer heights than ncols times nrows");
}

/* A row may take any number of lines. */
static bool read_heights(Scanner *scanner, double no_data, const Raster *raster) {
    size_t count = 0, columns = (size_t)raster->counts[0];
    for (Slice line; scan_line(scanner, &line);)
        for (Slice word; word = slice_next_word(&line), word.at < word.end; count++) {
            double value;
            if (!read_value(scanner, word, &value)) return false;
            if (count == raster_size(raster))
                return scan_damaged(scanner, "it has more heights than ncols times nrows");
            *raster_at(raster, (int)(count % columns),
                       raster->counts[1] - 1 - (int)(count / columns)) =
                (float)height_or_gap(value, no_data);
        }
    return count == raster_size(raster) ||
           scan_damaged(scanner, "it has fewer heights than ncols times nrows: %zu of %zu", count,
                        raster_size(raster));
}

bool read_esri_grid(Scanner *scanner, Survey *survey) {
    double values[KEY_COUNT];
    return scan_check_text(scanner) && read_header(scanner, values) &&
           place(scanner, values, survey) &&
           create_raster(scanner, values[COLUMNS], values[ROWS], &survey->raster) &&
           read_heights(scanner, values[NO_DATA], &survey->raster) && scan_check_commas(scanner);
}
