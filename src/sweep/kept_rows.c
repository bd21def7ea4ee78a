#include "sweep/kept_rows.h"

#include <math.h>

#include "base/array.h"
#include "formats/json.h"
#include "scene_file/load.h"

typedef struct {
    StoredTable stored;
    int64_t number; /* among the earlier tables, or LATEST */
    /* For each of the sweep's metrics, the column that has the same definition, or NULL. */
    const SheetColumn *metrics[MAX_SWEEP_METRICS];
    bool has_other_metrics;
} KeptTable;

#define LATEST INT64_MAX

typedef struct {
    const char *digest;
    const KeptTable *table;
    size_t row;
    bool carried; /* its results are in the new table */
} KeptRow;

struct KeptRows {
    const SweepRun *sweep;
    KeptTable *tables; /* the first is the latest, if it could be read */
    size_t table_count, table_capacity;
    KeptRow *rows; /* by digest, and then from the latest table to the earliest */
    size_t row_count, row_capacity;
    int64_t last_number;
    bool digests_changed, drops_metrics;
};

static Path earlier_path(const KeptRows *kept, int64_t number, const char *extension) {
    ShortString name = short_string(EARLIER_RESULTS_NAME "/%" PRId64 "%s", number, extension);
    return path_in(kept->sweep->options.directory, name.text);
}

static KeptTable *latest_table(const KeptRows *kept) {
    return kept->table_count && kept->tables[0].number == LATEST ? kept->tables : NULL;
}

/* ---- Loading ---- */

static cJSON *parse_sweep(const char *text) {
    return json_parse(text, strlen(text), &(Report){.source = ""});
}

static bool match_metrics(const SweepFile *file, KeptTable *table) {
    cJSON *now = parse_sweep(file->text), *then = parse_sweep(table->stored.sweep_text);
    const cJSON *wanted = cJSON_GetObjectItemCaseSensitive(now, "metrics"), *metric = NULL;
    cJSON_ArrayForEach(metric, cJSON_GetObjectItemCaseSensitive(then, "metrics")) {
        bool used = false;
        for (size_t m = 0; m < file->metric_count; m++) {
            const cJSON *own = cJSON_GetObjectItemCaseSensitive(wanted, file->metrics[m].name);
            if (!cJSON_Compare(own, metric, true)) continue;
            table->metrics[m] = sheet_column(&table->stored.sheet, metric->string);
            used = true;
        }
        table->has_other_metrics |= !used;
    }
    bool parsed = now && then;
    cJSON_Delete(now);
    cJSON_Delete(then);
    return parsed;
}

/* The tables of pbmpm 0.1.0 have no digests, and a later release may add keys to every scene. The
 * scenes that the runs were given bring the latest table up to date. */
static void renew_digests(KeptRows *kept, Sheet *sheet) {
    const Sweep *spec = kept->sweep->spec;
    bool had_digests = sheet_column(sheet, DIGEST_COLUMN) != NULL;
    if (!had_digests) sheet_add(sheet, DIGEST_COLUMN, "text");
    for (size_t run = 0; run < sheet->rows && !sheet->out_of_memory; run++) {
        Digest stored;
        snprintf(stored.text, sizeof stored.text, "%s", sheet_text(sheet, run, DIGEST_COLUMN));
        if (run_has_digest(spec, run, stored)) continue;
        Path path = run_path(kept->sweep->options.directory, RUN_SCENE, run);
        char *json = run_given_scene(kept->sweep->options.directory, run);
        bool is_its_scene = had_digests ? strcmp(digest_of(json).text, stored.text) == 0
                                        : ledger_owns(kept->sweep->ledger, path.text);
        Digest renewed = is_its_scene ? digest_of_stored(spec, run, json) : stored;
        kept->digests_changed |= strcmp(renewed.text, stored.text) != 0;
        sheet_set_text(sheet, run, sheet_index(sheet, DIGEST_COLUMN), renewed.text);
        free(json);
    }
}

/* False if memory runs out. A file that is not a table is passed over. */
static bool add_table(KeptRows *kept, Path path, int64_t number) {
    if (!ARRAY_MAKE_ROOM(kept->tables, kept->table_count, kept->table_capacity)) return false;
    KeptTable *table = &kept->tables[kept->table_count];
    *table = (KeptTable){.number = number};
    bool read = table_load(path, &table->stored);
    if (read && number == LATEST) renew_digests(kept, &table->stored.sheet);
    bool fits = !table->stored.sheet.out_of_memory;
    if (read && fits && match_metrics(&kept->sweep->spec->file, table))
        kept->table_count++;
    else
        table_free(&table->stored);
    return fits;
}

static int compare_rows(const void *left, const void *right) {
    const KeptRow *a = left, *b = right;
    int order = strcmp(a->digest, b->digest);
    if (!order)
        order = (a->table->number < b->table->number) - (a->table->number > b->table->number);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

/* Runs of one scene have the same results, so one row of each table stands for them all. */
static bool index_rows(KeptRows *kept) {
    for (const KeptTable *table = kept->tables; table < kept->tables + kept->table_count; table++) {
        const Sheet *sheet = &table->stored.sheet;
        for (size_t row = 0; row < sheet->rows; row++) {
            if (strcmp(sheet_text(sheet, row, "status"), "complete") != 0) continue;
            if (!ARRAY_MAKE_ROOM(kept->rows, kept->row_count, kept->row_capacity)) return false;
            kept->rows[kept->row_count++] =
                (KeptRow){sheet_text(sheet, row, DIGEST_COLUMN), table, row, false};
        }
    }
    if (kept->row_count == 0) return true;
    qsort(kept->rows, kept->row_count, sizeof *kept->rows, compare_rows);
    KeptRow *last = kept->rows;
    for (const KeptRow *row = last + 1; row < kept->rows + kept->row_count; row++)
        if (row->table != last->table || strcmp(row->digest, last->digest) != 0) *++last = *row;
    kept->row_count = (size_t)(last + 1 - kept->rows);
    return true;
}

pbmpm_status kept_rows_load(const SweepRun *sweep, KeptRows **kept) {
    const char *directory = sweep->options.directory;
    KeptRows *own = *kept = calloc(1, sizeof *own);
    if (!own) return log_out_of_memory(sweep->log, directory);
    own->sweep = sweep;
    bool fits = add_table(own, path_in(directory, RESULTS_H5_NAME), LATEST);
    Path folder = path_in(directory, EARLIER_RESULTS_NAME);
    for (Listing file = listing_of(folder.text); listing_next(&file);) {
        int64_t number = number_in_name(file.name, "", 1, ".h5");
        if (fits && number >= 0 && number < INT32_MAX) fits = add_table(own, file.path, number);
        if (number < 0) number = number_in_name(file.name, "", 1, ".csv");
        if (number > own->last_number && number < INT32_MAX) own->last_number = number;
    }
    return fits && index_rows(own) ? PBMPM_OK : log_out_of_memory(sweep->log, directory);
}

void kept_rows_free(KeptRows *kept) {
    if (!kept) return;
    for (size_t t = 0; t < kept->table_count; t++)
        table_free(&kept->tables[t].stored);
    free(kept->tables);
    free(kept->rows);
    free(kept);
}

static pbmpm_status save_renewed_digests(const KeptRows *kept) {
    const KeptTable *latest = latest_table(kept);
    if (!latest || !kept->digests_changed) return PBMPM_OK;
    return table_save(kept->sweep, &latest->stored.sheet, latest->stored.sweep_text);
}

pbmpm_status kept_rows_renew(const SweepRun *sweep) {
    KeptRows *kept = NULL;
    pbmpm_status status = kept_rows_load(sweep, &kept);
    if (!status) status = save_renewed_digests(kept);
    kept_rows_free(kept);
    return status;
}

/* ---- Rows ---- */

static bool is_row_of(const KeptRows *kept, const KeptRow *row, size_t run) {
    return row < kept->rows + kept->row_count &&
           strcmp(row->digest, kept->sweep->spec->variants[run].digest.text) == 0;
}

/* The latest row of the run's scene, or NULL. */
static KeptRow *find_row(const KeptRows *kept, size_t run) {
    const char *digest = kept->sweep->spec->variants[run].digest.text;
    size_t low;
    FIND_FIRST(low, kept->row_count, strcmp(kept->rows[low].digest, digest) >= 0);
    return kept->rows && is_row_of(kept, &kept->rows[low], run) ? &kept->rows[low] : NULL;
}

/* Whether the row's error names the metric, or was cut short and so might. */
static bool lacks(const KeptRow *row, const char *metric) {
    const char *error = sheet_text(&row->table->stored.sheet, row->row, "error");
    return strstr(error, short_string("\"%s\"", metric).text) ||
           strlen(error) >= sizeof(ShortString) - 1;
}

/* An empty cell is a result too, unless the row lacks that metric. */
static bool find_metric(const KeptRows *kept, const KeptRow *row, size_t run, size_t metric,
                        double *value) {
    for (; is_row_of(kept, row, run); row++) {
        const SheetColumn *column = row->table->metrics[metric];
        if (!column) continue;
        *value = column->cells[row->row].number;
        if (!isnan(*value) || !lacks(row, column->name)) return true;
    }
    return false;
}

bool kept_rows_fill(KeptRows *kept, Sheet *sheet, size_t run) {
    KeptRow *row = find_row(kept, run);
    if (!row) return false;
    row->carried = true;
    kept->drops_metrics |= row->table->number == LATEST && row->table->has_other_metrics;
    const SweepFile *file = &kept->sweep->spec->file;
    const Sheet *source = &row->table->stored.sheet;
    bool in_place = run < source->rows &&
                    strcmp(sheet_text(source, run, "status"), "complete") == 0 &&
                    strcmp(sheet_text(source, run, DIGEST_COLUMN), row->digest) == 0;
    size_t status = sheet_index(sheet, "status"), first_metric = status + 2;
    for (size_t c = first_metric + file->metric_count; c < sheet->column_count; c++) {
        const SheetColumn *column = sheet_column(source, sheet->columns[c].name);
        const SheetCell *cell = column ? &column->cells[in_place ? run : row->row] : NULL;
        if (cell) sheet_set_number(sheet, run, c, cell->number);
        if (strcmp(sheet->columns[c].units, "text") == 0)
            sheet_set_text(sheet, run, c, cell && cell->text ? cell->text : "");
    }
    ShortString error = {""};
    for (size_t m = 0; m < file->metric_count; m++) {
        double value = NAN;
        if (!find_metric(kept, row, run, m, &value))
            error = short_string("%s \"%s\"",
                                 error.text[0] ? error.text : "its run is gone, so it lacks",
                                 file->metrics[m].name);
        sheet_set_number(sheet, run, first_metric + m, value);
    }
    sheet_set_text(sheet, run, status, "complete");
    sheet_set_text(sheet, run, status + 1, error.text);
    return true;
}

void kept_rows_supersede(KeptRows *kept, size_t run) {
    KeptRow *row = find_row(kept, run);
    if (row) row->carried = true;
}

/* ---- Making way for the new table ---- */

/* The first finished row of the latest table that the new one lacks, or SIZE_MAX. */
static size_t first_lost_row(const KeptRows *kept) {
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < kept->row_count; i++) {
        const KeptRow *row = &kept->rows[i];
        if (row->table->number == LATEST && !row->carried && row->row < first) first = row->row;
    }
    return first;
}

static pbmpm_status refuse_to_blank(const SweepRun *sweep, size_t run) {
    const char *directory = sweep->options.directory;
    char *earlier = run < sweep->spec->file.run_count ? run_given_scene(directory, run) : NULL;
    Scene *scene = NULL;
    if (earlier && variant_load(sweep->spec, run, NULL, &scene) == PBMPM_OK)
        scene_check_continues(scene, earlier, run_path(directory, RUN_SCENE, run).text, sweep->log);
    pbmpm_scene_destroy(scene);
    free(earlier);
    return log_failure(sweep->log, PBMPM_BAD_INPUT,
                       "%s: stays as it is, since a new table would lack finished rows of it; "
                       "--resume keeps it in " EARLIER_RESULTS_NAME "/ and takes the new runs",
                       path_in(directory, RESULTS_CSV_NAME).text);
}

static pbmpm_status set_aside(const KeptRows *kept) {
    const SweepRun *sweep = kept->sweep;
    static const char *const NAMES[] = {RESULTS_CSV_NAME, RESULTS_H5_NAME, NULL};
    for (const char *const *name = NAMES; *name; name++) {
        Path from = path_in(sweep->options.directory, *name);
        Path to = earlier_path(kept, kept->last_number + 1, strrchr(*name, '.'));
        int error = path_exists(from.text) ? ledger_move(sweep->ledger, from.text, to.text) : 0;
        if (error) return write_status(to.text, error, sweep->log);
    }
    log_message(sweep->log, PBMPM_NOTE,
                "The last table has results that the new one lacks, so it is kept as %s.",
                earlier_path(kept, kept->last_number + 1, ".csv").text);
    return PBMPM_OK;
}

pbmpm_status kept_rows_make_way(KeptRows *kept, bool may_blank) {
    const SweepRun *sweep = kept->sweep;
    const KeptTable *latest = latest_table(kept);
    size_t lost = first_lost_row(kept);
    /* With no results.h5 to read, any unfinished row may be a finished one of results.csv. */
    bool loses_rows = latest ? lost != SIZE_MAX
                             : sweep->unfinished_count > 0 &&
                                   directory_has(sweep->options.directory, RESULTS_CSV_NAME);
    if (loses_rows && !may_blank) return refuse_to_blank(sweep, lost);
    if (!loses_rows && !kept->drops_metrics) return PBMPM_OK;
    pbmpm_status status = save_renewed_digests(kept);
    return status ? status : set_aside(kept);
}
