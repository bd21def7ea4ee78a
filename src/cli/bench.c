#include <limits.h>

#include "cli/command.h"

static const Flag repeats_flag = {"repeats", 0, "N",
                                  "Measure each case 2 to 100 times (default: 5)"};
static const Flag tiny_flag = {"tiny", 0, NULL, "Shrink the cases, to try the command in a moment"};
static const Flag scene_flag = {"scene", 0, "FILE", "Time this scene in place of the suites"};
static const Flag warm_up_flag = {"warm-up", 0, "N", "Leave its first N steps untimed"};
static const Flag compare_flag = {"compare", 0, NULL,
                                  "Compare two saved results, and measure nothing"};

static pbmpm_status measure(const Invocation *call, char **text) {
    int64_t repeats = 0, warm_up = 0;
    if (flag_count(call, &repeats_flag, INT_MAX, &repeats) ||
        flag_count(call, &warm_up_flag, INT_MAX, &warm_up))
        return PBMPM_BAD_INPUT;
    const char *path = flag_value(call, &scene_flag);
    Words set = flag_values(call, &set_flag);
    if (!path && (set.count || warm_up))
        return usage_error(call->command, "--set and --warm-up need --scene");
    pbmpm_scene *scene = NULL;
    pbmpm_status status =
        path ? pbmpm_scene_load(path, set.items, set.count, -1, call->log, &scene) : PBMPM_OK;
    pbmpm_bench_options options = {
        .size = sizeof options,
        .suites = call->operands.items,
        .suite_count = call->operands.count,
        .backend = flag_value(call, &backend_flag),
        .threads = call->threads,
        .repeats = (int)repeats,
        .format = flag_format(call),
        .tiny = flag_given(call, &tiny_flag),
        .scene = scene,
        .warm_up_steps = warm_up,
    };
    if (status == PBMPM_OK) status = pbmpm_bench(&options, call->log, text);
    pbmpm_scene_destroy(scene);
    return status;
}

static pbmpm_status compare(const Invocation *call, char **text) {
    for (const Flag *const *flag = call->command->flags; *flag; flag++)
        if (*flag != &json_flag && *flag != &compare_flag && flag_given(call, *flag))
            return usage_error(call->command, "--compare measures nothing, so leave out --%s",
                               (*flag)->name);
    if (call->operands.count != 2)
        return usage_error(call->command, "--compare takes two files: BEFORE.json AFTER.json");
    return pbmpm_bench_compare(call->operands.items[0], call->operands.items[1], flag_format(call),
                               call->log, text);
}

static int bench(const Invocation *call) {
    char *text = NULL;
    pbmpm_status status = (flag_given(call, &compare_flag) ? compare : measure)(call, &text);
    print_result(text);
    return status;
}

const Command bench_command = {
    .name = "bench",
    .operands = "[SUITE...]",
    .summary = "Measure the solver's speed and memory on this machine",
    .details = "Runs the named suites, or all of them in a few minutes: particles, iterations,\n"
               "resolution, threads, sparsity, material, bodies, features and unity. For each\n"
               "case it prints the time to simulate a second, the median time of a step, its\n"
               "spread over the repeats, the share of each stage and the peak memory. Nothing is\n"
               "written to disk. Use an idle machine.\n",
    .examples = "  pbmpm bench\n"
                "  pbmpm bench particles threads --json > before.json\n"
                "  pbmpm bench --scene tank.json --set steps=60 --warm-up 20\n"
                "  pbmpm bench --compare before.json after.json\n",
    .flags = {&json_flag, &compare_flag, &repeats_flag, &tiny_flag, &scene_flag, &set_flag,
              &warm_up_flag, &threads_flag, &backend_flag},
    .run = bench,
};
