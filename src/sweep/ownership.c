/* Which files in a sweep's directory are the sweep's. Each run has a ledger of its own. */
#include "sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "formats/json.h"
#include "scene_file/load.h"

#define DIGITS "0123456789"

static const char *const SLURM_NAMES[] = {JOBS_NAME, SCRIPT_NAME, OUTPUT_NAME, NULL};

/* ---- Knowing them by their content, where there is no ledger ---- */

/* results.h5 does not say which cells of a column of text were numbers, so quotes are left out. */
static char *without_quotes(char *text) {
    char *out = text;
    for (const char *in = text; in && *in; in++)
        if (*in != '"' && *in != '\'') *out++ = *in;
    if (out) *out = '\0';
    return text;
}

/* Returns the table's rows, or 0 if it is not one of ours. */
static size_t recognise_table(Ledger *ledger, Path h5) {
    StoredTable table;
    size_t rows = table_load(h5, &table) ? table.sheet.rows : 0;
    if (rows) {
        ledger_adopt(ledger, h5.text);
        Path csv;
        snprintf(csv.text, PATH_MAX, "%.*s.csv", (int)(strlen(h5.text) - strlen(".h5")), h5.text);
        char *expected = without_quotes(print_text(sheet_print_csv, &table.sheet));
        char *found = without_quotes(file_head(csv.text, SIZE_MAX - 1).bytes);
        if (expected && found && strcmp(expected, found) == 0) ledger_adopt(ledger, csv.text);
        free(expected);
        free(found);
    }
    table_free(&table);
    return rows;
}

/* It is printed as pbmpm prints, and its run or else the table vouches for it. */
static bool is_given_scene(const char *directory, size_t run, bool in_table) {
    char *text = run_given_scene(directory, run);
    char *stored = directory_scene(run_path(directory, RUN_FOLDER, run).text);
    cJSON *json = cJSON_Parse(text);
    char *printed = json_format(json);
    bool ours = printed && strcmp(printed, text) == 0 && (stored || in_table);
    if (ours && stored && strcmp(stored, text) != 0) {
        Scene *scene = NULL;
        ours = scene_parse_stored(text, "", &scene) == PBMPM_OK &&
               scene_check_continues(scene, stored, "", NULL) == PBMPM_OK;
        pbmpm_scene_destroy(scene);
    }
    cJSON_Delete(json);
    free(printed);
    free(stored);
    free(text);
    return ours;
}

static bool starts_with_number(const char *path) {
    Content start = file_head(path, 32);
    size_t digits = start.bytes ? strspn(start.bytes, DIGITS) : 0;
    bool number = digits > 0 && start.bytes[digits] && strchr("\n;", start.bytes[digits]);
    free(start.bytes);
    return number;
}

static void recognise_logs(Ledger *ledger, const char *directory, size_t run) {
    Path log = run_path(directory, RUN_LOG, run), failure = run_path(directory, RUN_FAILURE, run);
    bool failed = starts_with_number(failure.text);
    if (failed) ledger_adopt(ledger, failure.text);
    if (failed || file_equals(log.text, "") || file_starts_with(log.text, "warning: ") ||
        file_starts_with(log.text, "Interrupted at step "))
        ledger_adopt(ledger, log.text);
}

static void recognise_slurm_files(Ledger *ledger, const char *directory) {
    Path script = path_in(directory, SCRIPT_NAME), jobs = path_in(directory, JOBS_NAME);
    if (!file_starts_with(script.text, SCRIPT_START)) return;
    ledger_adopt(ledger, script.text);
    ledger_adopt(ledger, path_in(directory, OUTPUT_NAME).text);
    if (starts_with_number(jobs.text)) ledger_adopt(ledger, jobs.text);
}

static void recognise(Ledger *ledger, const char *directory) {
    size_t rows = recognise_table(ledger, path_in(directory, RESULTS_H5_NAME));
    for (Listing file = listing_of(path_in(directory, EARLIER_RESULTS_NAME).text);
         listing_next(&file);)
        if (number_in_name(file.name, "", 1, ".h5") >= 0) recognise_table(ledger, file.path);
    for (size_t run = 0; run < rows || path_exists(run_path(directory, RUN_SCENE, run).text);
         run++) {
        bool given = is_given_scene(directory, run, run < rows);
        if (given) ledger_adopt(ledger, run_path(directory, RUN_SCENE, run).text);
        if (given || run < rows) recognise_logs(ledger, directory, run);
    }
    recognise_slurm_files(ledger, directory);
    /* Jobs that are still in the queue go on writing logs. */
    if (!ledger_lists(ledger, path_in(directory, JOBS_NAME).text)) return;
    ledger_reserve(ledger, path_in(directory, OUTPUT_NAME).text);
    for (size_t run = 0; run < rows; run++) {
        ledger_reserve(ledger, run_path(directory, RUN_LOG, run).text);
        ledger_reserve(ledger, run_path(directory, RUN_FAILURE, run).text);
    }
}

const LedgerKind SWEEP_LEDGER = {PRIVATE_PREFIX "sweep", recognise};

/* ---- Clashes ---- */

void sweep_check_tables(const SweepRun *sweep) {
    ledger_check(sweep->ledger, path_in(sweep->options.directory, RESULTS_CSV_NAME).text);
    ledger_check(sweep->ledger, path_in(sweep->options.directory, RESULTS_H5_NAME).text);
}

bool run_scene_is_written(const SweepRun *sweep, size_t run) {
    Path path = run_path(sweep->options.directory, RUN_SCENE, run);
    return fingerprints_match(fingerprint_of_file(path.text), sweep->spec->variants[run].file);
}

/* Even a file that pbmpm wrote must stay if it is the sweep's own input. */
static pbmpm_status check_base_scene(const SweepRun *sweep) {
    Path scene, directory;
    if (sweep->spec->file.scene_text || !realpath(sweep->spec->file.scene, scene.text) ||
        !realpath(sweep->options.directory, directory.text))
        return PBMPM_OK;
    directory = path_in(directory.text, "");
    if (strncmp(scene.text, directory.text, strlen(directory.text)) != 0) return PBMPM_OK;
    const char *name = scene.text + strlen(directory.text);
    bool in_a_run = strchr(name, '/') != strrchr(name, '/') &&
                    (strstr(name, RUNS_NAME "/") == name || strstr(name, EARLIER_NAME "/") == name);
    if (!in_a_run && !ledger_owns(sweep->ledger, path_in(sweep->options.directory, name).text))
        return PBMPM_OK;
    return log_failure(sweep->log, PBMPM_BAD_INPUT,
                       "%s: is the sweep's scene, and lies among files that the sweep replaces; "
                       "copy it elsewhere",
                       sweep->spec->file.scene);
}

/* With --resume each run checks its own files, so that one clash does not stop the rest. */
static pbmpm_status check_run_folder(const SweepRun *sweep, size_t run) {
    Path folder = run_path(sweep->options.directory, RUN_FOLDER, run);
    if (run_folder_is_foreign(sweep, run))
        return log_failure(sweep->log, PBMPM_BAD_INPUT,
                           "%s: holds a run that is not the sweep's; move or rename it, or choose "
                           "another directory",
                           folder.text);
    if (!sweep->options.overwrite) return PBMPM_OK;
    Ledger *ledger = NULL;
    pbmpm_status status = ledger_open(folder.text, &RUN_LEDGER, sweep->log, &ledger);
    if (status) return status;
    ledger_check(ledger, path_in(folder.text, SCENE_NAME).text);
    directory_check(ledger, 0, true);
    status = ledger_verdict(ledger);
    ledger_close(ledger);
    return status;
}

pbmpm_status sweep_check_directory(const SweepRun *sweep) {
    const char *directory = sweep->options.directory;
    size_t count = sweep->spec->file.run_count;
    sweep_check_tables(sweep);
    for (size_t run = 0; run < count; run++) {
        if (!run_scene_is_written(sweep, run))
            ledger_check(sweep->ledger, run_path(directory, RUN_SCENE, run).text);
        ledger_check(sweep->ledger, run_path(directory, RUN_LOG, run).text);
        ledger_check(sweep->ledger, run_path(directory, RUN_FAILURE, run).text);
    }
    /* Any engine removes the list of jobs, once they have ended. */
    for (const char *const *name = SLURM_NAMES; *name; name++)
        if (name == SLURM_NAMES || sweep->options.engine == PBMPM_ENGINE_SLURM)
            ledger_check(sweep->ledger, path_in(directory, *name).text);
    pbmpm_status status = ledger_verdict(sweep->ledger);
    for (size_t run = 0; run < count && !status; run++)
        status = check_run_folder(sweep, run);
    return status ? status : check_base_scene(sweep);
}

/* ---- Logs ---- */

pbmpm_status sweep_reserve_logs(const SweepRun *sweep) {
    const char *directory = sweep->options.directory;
    for (size_t i = 0; i < sweep->unfinished_count; i++) {
        ledger_reserve(sweep->ledger, run_path(directory, RUN_LOG, sweep->unfinished[i]).text);
        ledger_reserve(sweep->ledger, run_path(directory, RUN_FAILURE, sweep->unfinished[i]).text);
    }
    if (sweep->options.engine == PBMPM_ENGINE_SLURM)
        for (const char *const *name = SLURM_NAMES; *name; name++)
            ledger_reserve(sweep->ledger, path_in(directory, *name).text);
    return ledger_save(sweep->ledger);
}

pbmpm_status sweep_settle_logs(const SweepRun *sweep) {
    bool queued = directory_has(sweep->options.directory, JOBS_NAME);
    return queued ? PBMPM_OK : ledger_settle(sweep->ledger);
}
