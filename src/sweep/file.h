/* A sweep file, read and checked by itself. Expects the C locale. */
#ifndef PBMPM_SWEEP_FILE_H
#define PBMPM_SWEEP_FILE_H

#include "scene_file/keys.h"

enum { MAX_SWEEP_RUNS = 100000, MAX_SWEEP_PATHS = 100, MAX_SWEEP_METRICS = 100 };

typedef struct {
    char *assignment; /* PATH=JSON, or NULL where a case leaves the path alone */
    char *text;       /* for the table, unless it is a number */
    double number;    /* or NaN */
} SweepValue;

/* A path and the values that it takes. Those of one axis advance together. */
typedef struct {
    char *path;
    SweepValue *values;
    size_t count;
    size_t axis;   /* 0 for the paths that every run sets alike */
    size_t stride; /* runs from one value to the next */
    bool ordered;  /* from `vary` or `zip` */
} Parameter;

typedef enum {
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_MEAN,
    REDUCE_FINAL,
    REDUCE_TIME_OF_MAX,
    REDUCE_FIRST_ABOVE,
    REDUCE_FIRST_BELOW,
} Reduction;

enum { COMPONENT_MAGNITUDE = 3, COMPONENT_XX };

typedef struct {
    char *name, *probe;
    int reduction;
    int component; /* an axis, COMPONENT_MAGNITUDE, a stress's from COMPONENT_XX on, or NOT_CHOSEN
                    */
    double threshold, start, stop;
} Metric;

typedef struct {
    char *parameter, *metric; /* NULL if no order is asked for */
    double exact;             /* infinite if unknown */
} Convergence;

typedef struct {
    char *partition, *account, *qos, *constraint, *time,
        *memory;    /* NULL for the cluster's default */
    char *gpu_type; /* NULL for any */
    int cores, gpus, runs_per_task, max_queued;
} SlurmSettings;

typedef struct {
    char *text;  /* of the whole file */
    char *scene; /* a path from the working directory, or else what messages call `scene_text` */
    char *scene_text, *folder; /* a scene that the file holds, and where its files are; or NULL */
    size_t run_count;
    Parameter parameters[2 * MAX_SWEEP_PATHS]; /* the fixed ones come first */
    size_t parameter_count, fixed_count;
    Metric *metrics;
    size_t metric_count;
    Convergence convergence;
    SlurmSettings slurm;
} SweepFile;

/* Fills a zeroed struct from the file that `report` names. Free it whatever the outcome. */
void sweep_file_read(SweepFile *file, Report *report);
void sweep_file_parse(SweepFile *file, const char *text, size_t length, Report *report);
void sweep_file_free(SweepFile *file);

/* Each is NULL if the file leaves it out. */
typedef struct {
    const cJSON *set, *cases, *sample, *zip, *vary;
} SweepAxes;

/* axes.c. Turns the lists, ranges, cases and samples into the file's parameters. */
void sweep_axes_read(const SweepAxes *axes, SweepFile *file, Report *report);

/* NULL if there is none. */
const Parameter *sweep_parameter_named(const SweepFile *file, const char *path);
const Metric *sweep_metric_named(const SweepFile *file, const char *name);

static inline size_t parameter_position(const Parameter *parameter, size_t run) {
    return run / parameter->stride % parameter->count;
}

static inline const SweepValue *parameter_value(const Parameter *parameter, size_t run) {
    return &parameter->values[parameter_position(parameter, run)];
}

#endif
