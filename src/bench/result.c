#include "bench/result.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/memory.h"
#include "base/processor.h"
#include "sim/methods.h"

static const char *const OUTCOME_NAMES[] = {"measured", "skipped", "failed"};

static const char THESIS_CAVEAT[] =
    "The thesis's times are means per engine update, which runs a varying number of steps, on "
    "other hardware. They are context only: no ratio follows from them.";

/* ---- Shared with compare.c ---- */

const cJSON *bench_item(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

double bench_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(bench_item(object, key));
}

const char *bench_string(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(bench_item(object, key));
    return text ? text : "";
}

void bench_print_machine(FILE *out, const cJSON *result) {
    const cJSON *machine = bench_item(result, "machine"), *build = bench_item(result, "build");
    fprintf(out, "%s, %g processors, %.3g GB, %s, load %.2f, %s\n",
            bench_string(machine, "processor"), bench_number(machine, "processors"),
            bench_number(machine, "memory_bytes") / 1e9, bench_string(machine, "system"),
            bench_number(machine, "load"), bench_string(result, "date"));
    fprintf(out, "pbmpm %s (%s), %s; %s (%s), threads: %g\n", bench_string(build, "version"),
            bench_string(build, "git_revision"), bench_string(build, "compiler"),
            bench_string(result, "backend"), bench_string(result, "instruction_set"),
            bench_number(result, "threads"));
}

char *bench_render(const cJSON *json, pbmpm_format format,
                   void (*print_table)(FILE *, const cJSON *)) {
    char *text = NULL;
    if (format == PBMPM_JSON) {
        char *printed = cJSON_Print(json);
        if (printed && asprintf(&text, "%s\n", printed) < 0) text = NULL;
        cJSON_free(printed);
        return text;
    }
    size_t length = 0;
    FILE *table = open_memstream(&text, &length);
    if (!table) return NULL;
    print_table(table, json);
    if (fclose(table) == 0) return text;
    free(text);
    return NULL;
}

/* ---- JSON ---- */

static int ascending(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static bool add_times(cJSON *json, const BenchCase *entry) {
    int count = entry->repeats;
    double sorted[MAX_BENCH_REPEATS];
    memcpy(sorted, entry->seconds, sizeof sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    cJSON *step = cJSON_AddObjectToObject(json, "step_seconds");
    cJSON *stages = cJSON_AddObjectToObject(json, "stage_seconds");
    bool added =
        cJSON_AddNumberToObject(step, "median",
                                (sorted[(count - 1) / 2] + sorted[count / 2]) / 2) &&
        cJSON_AddNumberToObject(step, "spread", sorted[count - 1] - sorted[0]) &&
        cJSON_AddItemToObject(step, "repeats", cJSON_CreateDoubleArray(entry->seconds, count));
    const char *const *names = stage_names(entry->scene->solver.method);
    for (int s = 0; added && names[s]; s++)
        added = cJSON_AddNumberToObject(stages, names[s],
                                        entry->stage_totals[s] / (double)(entry->steps * count));
    return added && cJSON_AddNumberToObject(json, "peak_bytes", entry->peak_bytes);
}

static bool add_thesis(cJSON *json, double milliseconds) {
    cJSON *thesis = cJSON_AddObjectToObject(json, "thesis");
    return cJSON_AddNumberToObject(thesis, "update_milliseconds", milliseconds) &&
           cJSON_AddStringToObject(thesis, "caveat", THESIS_CAVEAT);
}

/* Where steps follow the flow, it is the mean of those that were timed. */
static double rate_of(const BenchCase *entry) {
    double given = entry->scene->solver.rate;
    return given > 0 ? given : (double)entry->steps / entry->simulated_seconds;
}

static bool add_case(cJSON *list, const BenchCase *entry) {
    cJSON *json = cJSON_CreateObject();
    return cJSON_AddItemToArray(list, json) &&
           cJSON_AddStringToObject(json, "name", entry->name.text) &&
           cJSON_AddStringToObject(json, "status", OUTCOME_NAMES[entry->outcome]) &&
           cJSON_AddNumberToObject(json, "particles", (double)entry->particles) &&
           cJSON_AddItemToObject(json, "cells",
                                 cJSON_CreateIntArray(entry->scene->grid.cells, 3)) &&
           cJSON_AddNumberToObject(json, "rate", rate_of(entry)) &&
           cJSON_AddNumberToObject(json, "substeps", entry->substeps / (double)entry->steps) &&
           cJSON_AddNumberToObject(json, "iterations", entry->scene->solver.iterations) &&
           cJSON_AddNumberToObject(json, "threads", entry->threads) &&
           cJSON_AddNumberToObject(json, "warm_up_steps", (double)entry->warm_up_steps) &&
           cJSON_AddNumberToObject(json, "steps", (double)entry->steps) &&
           (entry->outcome == BENCH_MEASURED
                ? add_times(json, entry)
                : cJSON_AddStringToObject(json, "reason", entry->reason.text) != NULL) &&
           (entry->thesis_milliseconds == 0 || add_thesis(json, entry->thesis_milliseconds));
}

static bool add_machine(cJSON *json, double load) {
    struct utsname system = {0};
    uname(&system);
    ShortString release = short_string("%s %s %s", system.sysname, system.release, system.machine);
    cJSON *machine = cJSON_AddObjectToObject(json, "machine");
    return cJSON_AddStringToObject(machine, "processor", processor_name().text) &&
           cJSON_AddNumberToObject(machine, "processors", omp_get_num_procs()) &&
           cJSON_AddNumberToObject(machine, "memory_bytes", memory_limit()) &&
           cJSON_AddStringToObject(machine, "system", release.text) &&
           cJSON_AddNumberToObject(machine, "load", load);
}

static bool add_build(cJSON *json) {
    const pbmpm_build *version = pbmpm_version();
    cJSON *build = cJSON_AddObjectToObject(json, "build");
    return cJSON_AddStringToObject(build, "version", version->version) &&
           cJSON_AddStringToObject(build, "git_revision", version->git_revision) &&
           cJSON_AddStringToObject(build, "compiler", version->compiler) &&
           cJSON_AddStringToObject(build, "compiler_flags", version->compiler_flags);
}

static bool add_result(cJSON *json, const BenchResult *result) {
    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    bool added = cJSON_AddStringToObject(json, "format", BENCH_FORMAT) &&
                 cJSON_AddNumberToObject(json, "format_version", BENCH_FORMAT_VERSION) &&
                 cJSON_AddStringToObject(json, "date", date) && add_machine(json, result->load) &&
                 add_build(json) &&
                 cJSON_AddStringToObject(json, "backend", result->plan.backend) &&
                 cJSON_AddStringToObject(json, "instruction_set", result->plan.instruction_set) &&
                 cJSON_AddNumberToObject(json, "threads", result->plan.threads) &&
                 cJSON_AddBoolToObject(json, "tiny", result->tiny);
    cJSON *list = added ? cJSON_AddArrayToObject(json, "cases") : NULL;
    for (size_t i = 0; list && i < result->count; i++)
        if (!add_case(list, &result->cases[i])) return false;
    return list != NULL;
}

/* ---- Text ---- */

static void print_row(FILE *out, const cJSON *entry) {
    const cJSON *step = bench_item(entry, "step_seconds"), *stage = NULL;
    double particles = bench_number(entry, "particles"), median = bench_number(step, "median");
    fprintf(out, "%-26s %9.0f", bench_string(entry, "name"), particles);
    if (!step) {
        fprintf(out, "  %s: %s\n", bench_string(entry, "status"), bench_string(entry, "reason"));
        return;
    }
    fprintf(out, " %9.3g %9.1f %9.3f %6.1f%% %11.1f %8.1f ", median * bench_number(entry, "rate"),
            bench_number(entry, "substeps"), 1e3 * median,
            100 * bench_number(step, "spread") / median, 1e9 * median / particles,
            bench_number(entry, "peak_bytes") / 1e6);
    const cJSON *stages = bench_item(entry, "stage_seconds");
    double total = 0;
    cJSON_ArrayForEach(stage, stages) {
        total += stage->valuedouble;
    }
    cJSON_ArrayForEach(stage, stages) {
        fprintf(out, " %*.0f%%", (int)strlen(stage->string) - 1, 100 * stage->valuedouble / total);
    }
    fputc('\n', out);
}

static void print_thesis(FILE *out, const cJSON *cases) {
    const cJSON *entry = NULL;
    bool begun = false;
    cJSON_ArrayForEach(entry, cases) {
        double milliseconds = bench_number(bench_item(entry, "thesis"), "update_milliseconds");
        if (isnan(milliseconds)) continue;
        if (!begun) fputs("\nReported by the Unity DOTS thesis:\n", out);
        begun = true;
        fprintf(out, "%-24s %6.2f ms an update\n", bench_string(entry, "name"), milliseconds);
    }
    if (begun) fprintf(out, "%s\n", THESIS_CAVEAT);
}

static void print_table(FILE *out, const cJSON *result) {
    bench_print_machine(out, result);
    fprintf(out, "\n%-26s %9s %9s %9s %9s %7s %11s %8s ", "case", "particles", "s/sim. s",
            "sub-steps", "ms/step", "spread", "ns/particle", "peak MB");
    const cJSON *cases = bench_item(result, "cases"), *entry = NULL, *stage = NULL;
    cJSON_ArrayForEach(stage, bench_item(cases->child, "stage_seconds"))
        fprintf(out, " %s", stage->string);
    fputc('\n', out);
    cJSON_ArrayForEach(entry, cases) {
        print_row(out, entry);
    }
    print_thesis(out, cases);
    if (cJSON_IsTrue(bench_item(result, "tiny")))
        fputs("\nThese cases were tiny, so their times say nothing about speed.\n", out);
}

char *bench_format(const BenchResult *result, pbmpm_format format) {
    cJSON *json = cJSON_CreateObject();
    char *text = add_result(json, result) ? bench_render(json, format, print_table) : NULL;
    cJSON_Delete(json);
    return text;
}
