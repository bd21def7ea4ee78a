/* The scene of each run, and the checks on all of them. */
#include "sweep/sweep.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/run.h"
#include "sim/probes.h"
#include "store/migration.h"

static size_t depth_of(const char *assignment) {
    size_t depth = 0;
    for (; *assignment != '='; assignment++)
        depth += *assignment == '.' || *assignment == '[';
    return depth;
}

/* Shallow paths go first, so that setting an object never undoes a change within it. */
pbmpm_status variant_load(const Sweep *sweep, size_t run, const pbmpm_log *log, Scene **scene) {
    const char *overrides[2 * MAX_SWEEP_PATHS];
    size_t count = 0;
    for (size_t p = 0; p < sweep->file.parameter_count; p++) {
        const char *assignment = parameter_value(&sweep->file.parameters[p], run)->assignment;
        if (!assignment) continue;
        size_t at = count++;
        for (; at > 0 && depth_of(overrides[at - 1]) > depth_of(assignment); at--)
            overrides[at] = overrides[at - 1];
        overrides[at] = assignment;
    }
    const SweepFile *file = &sweep->file;
    pbmpm_status status = file->scene_text
                              ? pbmpm_scene_parse(file->scene_text, file->scene, file->folder,
                                                  overrides, count, log, scene)
                              : pbmpm_scene_load(file->scene, overrides, count, -1, log, scene);
    if (status || !sweep->variants[run].earlier) return status;
    Scene *given = *scene;
    status = migrate_scene(given, sweep->variants[run].earlier, log, scene);
    pbmpm_scene_destroy(given);
    return status;
}

ShortString variant_name(const Sweep *sweep, size_t run) {
    enum { ENOUGH_BYTES = 200 };
    ShortString changes = {""};
    for (size_t p = sweep->file.fixed_count; p < sweep->file.parameter_count; p++) {
        const char *assignment = parameter_value(&sweep->file.parameters[p], run)->assignment;
        if (!assignment) continue;
        bool enough = strlen(changes.text) > ENOUGH_BYTES;
        changes = short_string("%s%s%s", changes.text, changes.text[0] ? ", " : "",
                               enough ? "..." : excerpt(assignment).text);
        if (enough) break;
    }
    return changes.text[0] ? short_string("run %zu (%s)", run, changes.text)
                           : short_string("run %zu", run);
}

/* ---- Messages: one mistake can spoil every variant, and is reported once ---- */

enum { MAX_MESSAGES = 20 };

typedef struct {
    char *text;
    size_t first_run, count;
} Message;

typedef struct {
    Report *report;
    size_t run;
    Message messages[PBMPM_NOTE][MAX_MESSAGES]; /* errors and warnings */
    size_t left_out[PBMPM_NOTE];
} Tally;

static void tally_message(void *user, pbmpm_level level, const char *message) {
    Tally *tally = user;
    if (level == PBMPM_NOTE) return;
    for (size_t i = 0; i < MAX_MESSAGES; i++) {
        Message *entry = &tally->messages[level][i];
        if (!entry->text)
            *entry = (Message){report_allocation(tally->report, strdup(message)), tally->run, 0};
        if (!entry->text || strcmp(entry->text, message) != 0) continue;
        entry->count++;
        return;
    }
    tally->left_out[level]++;
}

static void tally_finish(Tally *tally, const Sweep *sweep, pbmpm_level level) {
    for (size_t i = 0; i < MAX_MESSAGES && tally->messages[level][i].text; i++) {
        Message *entry = &tally->messages[level][i];
        ShortString others =
            entry->count > 1 ? short_string(" and %zu more", entry->count - 1) : (ShortString){""};
        report_message(tally->report, level, "%s%s: %s", variant_name(sweep, entry->first_run).text,
                       others.text, entry->text);
        free(entry->text);
    }
    if (tally->left_out[level])
        report_message(tally->report, level, "and %zu more %s", tally->left_out[level],
                       level == PBMPM_ERROR ? "faults" : "warnings");
}

/* ---- Checks ---- */

enum { MOST_KEPT_BYTES = 64 << 20 };

/* Returns the units of its probe. */
static const char *check_metric(const Metric *metric, const Scene *scene, const pbmpm_log *log) {
    for (size_t p = 0; p < scene->probe_count; p++) {
        const Probe *probe = &scene->probes[p];
        if (strcmp(probe->name, metric->probe) != 0) continue;
        if (metric->component != NOT_CHOSEN && probe_components(probe->kind) == 1)
            log_message(log, PBMPM_ERROR, "metrics.%s.component: \"%s\" is not a vector; remove it",
                        metric->name, probe->name);
        else if ((metric->component >= COMPONENT_XX) != (probe->kind == PROBE_STRESS))
            log_message(log, PBMPM_ERROR, "metrics.%s.component: \"%s\" is %s", metric->name,
                        probe->name,
                        probe->kind == PROBE_STRESS ? "a stress; give xx, yy, zz, xy, yz or xz"
                                                    : "a vector; give x, y, z or magnitude");
        return probe_units(probe->kind);
    }
    Guess guess = {.typed = metric->probe};
    for (size_t p = 0; p < scene->probe_count; p++)
        guess_offer(&guess, scene->probes[p].name);
    log_message(log, PBMPM_ERROR, "metrics.%s.probe: the scene has no probe \"%s\"%s", metric->name,
                metric->probe, guess_hint(&guess, "; add it to the scene's \"probes\"").text);
    return "";
}

pbmpm_status variant_check(Sweep *sweep, size_t run, const pbmpm_log *log) {
    Scene *scene = NULL;
    pbmpm_status status = variant_load(sweep, run, log, &scene);
    if (status) return status;
    Variant *variant = &sweep->variants[run];
    *variant =
        (Variant){digest_of(scene->json), fingerprint_of_bytes(scene->json, strlen(scene->json)),
                  .estimate.size = sizeof variant->estimate, .earlier = variant->earlier};
    if (scene->warnings) variant->warnings = strdup(scene->warnings);
    sweep->uses_method[scene->solver.method] = true;
    sweep->json_bytes += strlen(scene->json);
    if (sweep->json_bytes <= MOST_KEPT_BYTES) variant->json = strdup(scene->json);
    status = run_estimate_for(sweep->venue, scene, sweep->backend.text, 1, log, &variant->estimate);
    for (size_t m = 0; m < sweep->file.metric_count; m++)
        sweep->probe_units[m] = check_metric(&sweep->file.metrics[m], scene, log);
    pbmpm_scene_destroy(scene);
    return variant->digest.text[0] ? status : PBMPM_FAILED;
}

void variants_check(Sweep *sweep, Report *report) {
    if (!sweep->file.scene_text && access(sweep->file.scene, R_OK) != 0) {
        report_fault(report, "scene: cannot read %s: %m; its path is relative to the sweep file",
                     path_excerpt(sweep->file.scene).text);
        return;
    }
    sweep->variants = report_allocation(report, calloc(sweep->file.run_count, sizeof(Variant)));
    Tally tally = {.report = report};
    pbmpm_log log = {tally_message, &tally};
    for (; tally.run < sweep->file.run_count && !report->out_of_memory; tally.run++)
        if (variant_check(sweep, tally.run, &log) == PBMPM_FAILED) report->out_of_memory = true;
    tally_finish(&tally, sweep, PBMPM_WARNING);
    tally_finish(&tally, sweep, PBMPM_ERROR);
}

void variants_free(Sweep *sweep) {
    for (size_t run = 0; sweep->variants && run < sweep->file.run_count; run++) {
        free(sweep->variants[run].json);
        free(sweep->variants[run].warnings);
    }
    free(sweep->variants);
}
