#include "sweep/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/json.h"

typedef struct {
    SweepFile file;
    const cJSON *scene;
    SweepAxes axes;
} Draft;

// clang-format off
#define ANY_NUMBER .min = -1e300, .max = 1e300
#define OBJECT_OF(keys) .members = (keys), .outside_scene = true

static const Key METRIC_KEYS[] = {
    {"reduce", KEY_CHOICE, offsetof(Metric, reduction), .required = true,
     .choices = (const char *const[]){"max", "min", "mean", "final", "time_of_max", "first_above",
                                      "first_below", NULL}},
    {"probe", KEY_NAME, offsetof(Metric, probe), .required = true},
    {"component", KEY_CHOICE, offsetof(Metric, component),
     .choices = (const char *const[]){"x", "y", "z", "magnitude", "xx", "yy", "zz", "xy", "yz", "xz", NULL}},
    {"threshold", KEY_NUMBER, offsetof(Metric, threshold), ANY_NUMBER, .required = true,
     .kinds = 1U << REDUCE_FIRST_ABOVE | 1U << REDUCE_FIRST_BELOW},
    {"start", KEY_NUMBER, offsetof(Metric, start), .fallback = "0", .max = 1e18},
    {"stop", KEY_NUMBER, offsetof(Metric, stop), .max = 1e18, .endless = true},
    {0},
};

static const Key CONVERGENCE_KEYS[] = {
    {"parameter", KEY_NAME, offsetof(Convergence, parameter), .required = true},
    {"metric", KEY_NAME, offsetof(Convergence, metric), .required = true},
    {"exact", KEY_NUMBER, offsetof(Convergence, exact), ANY_NUMBER, .endless = true},
    {0},
};

static const Key SLURM_KEYS[] = {
    {"partition", KEY_NAME, .offset = offsetof(SlurmSettings, partition)},
    {"account", KEY_NAME, .offset = offsetof(SlurmSettings, account)},
    {"qos", KEY_NAME, .offset = offsetof(SlurmSettings, qos)},
    {"constraint", KEY_NAME, .offset = offsetof(SlurmSettings, constraint)},
    {"time", KEY_NAME, .offset = offsetof(SlurmSettings, time)},
    {"memory", KEY_NAME, .offset = offsetof(SlurmSettings, memory)},
    {"cores", KEY_INTEGER, offsetof(SlurmSettings, cores), .fallback = "1", .min = 1, .max = 1024},
    {"gpus", KEY_INTEGER, offsetof(SlurmSettings, gpus), .fallback = "0", .max = 64},
    {"gpu_type", KEY_NAME, .offset = offsetof(SlurmSettings, gpu_type)},
    {"max_queued", KEY_INTEGER, offsetof(SlurmSettings, max_queued), .fallback = "100000",
     .min = 1, .max = 1e9},
    {"runs_per_task", KEY_INTEGER, offsetof(SlurmSettings, runs_per_task), .fallback = "1",
     .min = 1, .max = MAX_SWEEP_RUNS},
    {0},
};

static const Key SWEEP_KEYS[] = {
    {"description", .type = KEY_REMARK},
    {"$schema", .type = KEY_REMARK},
    {"scene", KEY_REMARK, offsetof(Draft, scene), .unread = true, .required = true},
    {"set", KEY_REMARK, offsetof(Draft, axes.set), .unread = true},
    {"cases", KEY_REMARK, offsetof(Draft, axes.cases), .unread = true},
    {"sample", KEY_REMARK, offsetof(Draft, axes.sample), .unread = true},
    {"zip", KEY_REMARK, offsetof(Draft, axes.zip), .unread = true},
    {"vary", KEY_REMARK, offsetof(Draft, axes.vary), .unread = true},
    {"metrics", KEY_MAP, offsetof(Draft, file.metrics), .max = MAX_SWEEP_METRICS,
     .count_offset = offsetof(Draft, file.metric_count), .item_size = sizeof(Metric),
     .item = &(const Key){.type = KEY_OBJECT, OBJECT_OF(METRIC_KEYS)}},
    {"convergence", KEY_OBJECT, offsetof(Draft, file.convergence), OBJECT_OF(CONVERGENCE_KEYS)},
    {"slurm", KEY_OBJECT, offsetof(Draft, file.slurm), OBJECT_OF(SLURM_KEYS)},
    {0},
};

static const Key SWEEP_KEY = {.type = KEY_OBJECT, OBJECT_OF(SWEEP_KEYS)};
// clang-format on

const Parameter *sweep_parameter_named(const SweepFile *file, const char *path) {
    for (size_t p = 0; p < file->parameter_count; p++)
        if (strcmp(file->parameters[p].path, path) == 0) return &file->parameters[p];
    return NULL;
}

const Metric *sweep_metric_named(const SweepFile *file, const char *name) {
    for (size_t m = 0; m < file->metric_count; m++)
        if (file->metrics[m].name && strcmp(file->metrics[m].name, name) == 0)
            return &file->metrics[m];
    return NULL;
}

static void check_metric(const Metric *metric, Report *report) {
    if (!metric->name) return;
    if (strchr(metric->name, '/') || strcmp(metric->name, ".") == 0)
        report_fault(report, "metrics.%s: a name cannot hold / or be a single dot", metric->name);
    if (metric->stop < metric->start)
        report_fault(report, "metrics.%s: stops before it starts; swap the two", metric->name);
}

static bool is_positive_and_monotonic(const Parameter *parameter) {
    const SweepValue *values = parameter->values;
    for (size_t i = 1; i < parameter->count; i++)
        if (!(values[i].number > 0 &&
              (values[i].number - values[i - 1].number) * (values[1].number - values[0].number) >
                  0))
            return false;
    return values[0].number > 0;
}

static void check_convergence(const SweepFile *file, Report *report) {
    const Convergence *convergence = &file->convergence;
    if (convergence->metric && !sweep_metric_named(file, convergence->metric))
        report_fault(report, "convergence.metric: \"%s\" is not in \"metrics\"; add it there",
                     convergence->metric);
    if (!convergence->parameter) return;
    const Parameter *parameter = sweep_parameter_named(file, convergence->parameter);
    size_t least = isfinite(convergence->exact) ? 2 : 3;
    if (!parameter || !parameter->ordered)
        report_fault(report, "convergence.parameter: \"%s\" is not in \"vary\" or \"zip\"",
                     convergence->parameter);
    else if (parameter->count < least || !is_positive_and_monotonic(parameter))
        report_fault(report,
                     "convergence.parameter: \"%s\" needs at least %zu numbers above 0, in order "
                     "from coarse to fine",
                     convergence->parameter, least);
}

/* Only mistakes such as "2 hours" are caught here. The rest is for sbatch to judge. */
static void check_slurm(const SlurmSettings *slurm, Report *report) {
    if (slurm->time && slurm->time[strspn(slurm->time, "0123456789:-")])
        report_fault(report, "slurm.time: must be like \"30\" (minutes), \"2:00:00\" or "
                             "\"1-12\" (days and hours)");
    if (slurm->gpu_type && slurm->gpus == 0)
        report_fault(report, "slurm.gpu_type: asks for no GPU by itself; add \"gpus\": 1");
    if (!slurm->memory) return;
    const char *unit = slurm->memory + strspn(slurm->memory, "0123456789");
    if (unit == slurm->memory || (*unit && (!strchr("KMGTkmgt", *unit) || unit[1])))
        report_fault(report, "slurm.memory: must be a whole number and K, M, G or T, like \"8G\"");
}

static char *beside_sweep(const char *name, Report *report) {
    const char *slash = name[0] == '/' ? NULL : strrchr(report->source, '/');
    int length = slash ? (int)(slash + 1 - report->source) : 0;
    char *path = NULL;
    if (asprintf(&path, "%.*s%s", length, report->source, name) < 0) path = NULL;
    return report_allocation(report, path);
}

static void read_scene(const cJSON *json, SweepFile *file, Report *report) {
    if (cJSON_IsString(json)) {
        file->scene = beside_sweep(json->valuestring, report);
    } else if (cJSON_IsObject(json)) {
        file->scene = report_allocation(report, strdup("scene"));
        file->scene_text = report_allocation(report, json_format(json));
        file->folder = beside_sweep(".", report);
    } else if (json) {
        report_fault(report, "scene: must be a file's path in quotes, or a scene in { }");
    }
}

static void read_json(const cJSON *json, SweepFile *file, Report *report) {
    if (!cJSON_IsObject(json) || cJSON_GetObjectItemCaseSensitive(json, "grid")) {
        report_fault(report, "is not a sweep file; one looks like {\"scene\": \"tank.json\", "
                             "\"vary\": {\"solver.iterations\": [1, 2, 4]}}");
        return;
    }
    Draft draft = {0};
    key_read(&SWEEP_KEY, json, &draft, NULL, report);
    *file = draft.file;
    sweep_axes_read(&draft.axes, file, report);
    for (size_t m = 0; m < file->metric_count; m++)
        check_metric(&file->metrics[m], report);
    check_convergence(file, report);
    check_slurm(&file->slurm, report);
    read_scene(draft.scene, file, report);
}

void sweep_file_parse(SweepFile *file, const char *text, size_t length, Report *report) {
    cJSON *json = json_parse(text, length, report);
    if (!json) return;
    read_json(json, file, report);
    file->text = report_allocation(report, strndup(text, length));
    cJSON_Delete(json);
}

void sweep_file_read(SweepFile *file, Report *report) {
    char *text = NULL;
    size_t length = 0;
    int error = json_read_file(report->source, &text, &length);
    if (error)
        report_fault(report, "cannot read the sweep: %s", strerror(error));
    else
        sweep_file_parse(file, text, length, report);
    free(text);
}

void sweep_file_free(SweepFile *file) {
    for (size_t p = 0; p < file->parameter_count; p++) {
        Parameter *parameter = &file->parameters[p];
        for (size_t i = 0; i < parameter->count; i++) {
            free(parameter->values[i].assignment);
            free(parameter->values[i].text);
        }
        free(parameter->values);
        free(parameter->path);
    }
    for (size_t m = 0; m < file->metric_count; m++) {
        free(file->metrics[m].name);
        free(file->metrics[m].probe);
    }
    const SlurmSettings *slurm = &file->slurm;
    void *owned[] = {
        file->metrics,    file->text,     file->scene,       file->convergence.parameter,
        slurm->partition, slurm->account, slurm->qos,        file->convergence.metric,
        slurm->time,      slurm->memory,  slurm->constraint, slurm->gpu_type,
        file->scene_text, file->folder};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
}
