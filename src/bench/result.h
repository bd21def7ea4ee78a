/* What `pbmpm bench` measured. A result or a comparison is built as JSON (see docs/benchmarks.md),
 * and its table is printed from that. */
#ifndef PBMPM_BENCH_RESULT_H
#define PBMPM_BENCH_RESULT_H

#include <cjson/cJSON.h>
#include <stdio.h>

#include "base/report.h"
#include "sim/sim.h"

#define BENCH_FORMAT "pbmpm bench"

enum { BENCH_FORMAT_VERSION = 1, MAX_BENCH_REPEATS = 100, MAX_BENCH_CASES = 128 };

typedef enum { BENCH_MEASURED, BENCH_SKIPPED, BENCH_FAILED } BenchOutcome;

typedef struct {
    ShortString name; /* "suite/variant" */
    const Scene *scene;
    BenchOutcome outcome;
    ShortString reason; /* unless it was measured */
    size_t particles;   /* at the end */
    int64_t warm_up_steps, steps;
    double simulated_seconds, substeps; /* in the timed steps of a repeat */
    int threads, repeats;
    double seconds[MAX_BENCH_REPEATS]; /* the mean step of each repeat */
    double stage_totals[MAX_STAGES];   /* over every timed step */
    double peak_bytes;                 /* NaN if the system does not tell */
    double thesis_milliseconds;        /* or 0 */
} BenchCase;

typedef struct {
    SimPlan plan; /* the back end, instruction set and most threads */
    bool tiny;
    double load; /* the system's load average before the first case */
    BenchCase cases[MAX_BENCH_CASES];
    size_t count;
} BenchResult;

/* Members of an object. One that is missing or of another type is NULL, NaN or "". */
const cJSON *bench_item(const cJSON *object, const char *key);
double bench_number(const cJSON *object, const char *key);
const char *bench_string(const cJSON *object, const char *key);

/* Two lines on the machine and the build of a result. */
void bench_print_machine(FILE *out, const cJSON *result);

/* Each returns text for free(), or NULL if memory runs out. */
char *bench_render(const cJSON *json, pbmpm_format format,
                   void (*print_table)(FILE *, const cJSON *));
char *bench_format(const BenchResult *result, pbmpm_format format);

#endif
