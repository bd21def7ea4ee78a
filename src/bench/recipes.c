/* Each case is a built-in scene with overrides. The cube's particles are 1 m apart, so the
 * overrides hold only integers, which print the same in any locale. */
#include "bench/recipes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/report.h"
#include "bench/result.h"
#include "scene_file/load.h"

enum { PLAIN_EDGE = 64, PLAIN_CELL = 2, TINY_DIVISOR = 8, TINY_STEPS = 2 };

/* The unity suite repeats a thesis (see docs/benchmarks.md). Its cubes land during the warm-up. */
enum { THESIS_WARM_UP_SECONDS = 3, THESIS_TIMED_SECONDS = 2 };

/* A repeat times about this many particle-iterations, within these numbers of steps. The smallest
 * cube is still in the air after the most long steps. */
enum {
    WORK = 4000000,
    FEWEST_STEPS = 4,
    MOST_STEPS = 200,
    MOST_LONG_STEPS = 8,
    MIN_WARM_UP_STEPS = 2
};

/* The cube's own sound speed needs only one sub-step at this rate. A case with no rate takes steps
 * that follow the flow, and a sound speed that gives them about 20 sub-steps, as is usual. */
enum { SHORT_STEP_RATE = 120 };
#define USUAL_SOUND_SPEED "materials.cube.sound_speed=200"

#define SOLID(type, more) "{\"type\": \"" type "\", \"youngs_modulus\": 4e6" more "}"

/* The pool has a wave under way after so many steps, and as many again are timed. */
enum { FEATURE_STEPS = 8 };

#define SET(...) #__VA_ARGS__
#define FEATURE(name, ...)                                                          \
    {"features", name, .feature = {__VA_ARGS__}},                                   \
        {"features", name "_fine", .feature = {"grid.cell_size=0.04", __VA_ARGS__}, \
         .is_fine = true},

const Recipe RECIPES[] = {
    {"particles", "4k", .edge = 16},
    {"particles", "33k", .edge = 32},
    {"particles", "262k", .edge = 64},
    {"particles", "2M", .edge = 128},
    {"particles", "4M", .edge = 160},
    {"iterations", "1", .iterations = 1, .rate = SHORT_STEP_RATE},
    {"iterations", "2", .iterations = 2, .rate = SHORT_STEP_RATE},
    {"iterations", "4", .iterations = 4, .rate = SHORT_STEP_RATE},
    {"iterations", "8", .iterations = 8, .rate = SHORT_STEP_RATE},
    {"resolution", "64_a_cell", .cell = 4},
    {"resolution", "27_a_cell", .cell = 3},
    {"resolution", "8_a_cell", .cell = 2},
    {"resolution", "1_a_cell", .cell = 1},
    {"threads", "", .edge = 96, .each_thread_count = true},
    {"sparsity", "tank_x1", .tank = 1},
    {"sparsity", "tank_x1e3", .tank = 10},
    {"sparsity", "tank_x1e6", .tank = 100},
    {"sparsity", "64_drops", .drops = 4},
    {"sparsity", "512_drops", .drops = 8},
    {"material", "liquid", .iterations = 2, .rate = SHORT_STEP_RATE},
    {"material", "elastic", .iterations = 2, .rate = SHORT_STEP_RATE,
     .material = SOLID("elastic", "")},
    {"material", "sand", .iterations = 2, .rate = SHORT_STEP_RATE, .material = SOLID("sand", "")},
    {"material", "plastic", .iterations = 2, .rate = SHORT_STEP_RATE,
     .material = SOLID("plastic", ", \"yield_stress\": 1e4")},
    {"material", "snow", .iterations = 2, .rate = SHORT_STEP_RATE, .material = SOLID("snow", "")},
    {"bodies", "one_whole", .edge = 80, .material = SOLID("elastic", "")},
    {"bodies", "1", .edge = 80, .drops = 10, .bodies = 1, .material = SOLID("elastic", "")},
    {"bodies", "2", .edge = 80, .drops = 10, .bodies = 2, .material = SOLID("elastic", "")},
    {"bodies", "1000", .edge = 80, .drops = 10, .material = SOLID("elastic", "")},
#include "bench/features.inc"
    {"unity", "31250_30Hz_1", .edge = 25, .rate = 30, .iterations = 1, .thesis_milliseconds = 1.08},
    {"unity", "31250_60Hz_1", .edge = 25, .rate = 60, .iterations = 1, .thesis_milliseconds = 1.98},
    {"unity", "54000_60Hz_1", .edge = 30, .rate = 60, .iterations = 1, .thesis_milliseconds = 4.57},
    {"unity", "85750_30Hz_1", .edge = 35, .rate = 30, .iterations = 1, .thesis_milliseconds = 5.71},
    {"unity", "31250_30Hz_2", .edge = 25, .rate = 30, .iterations = 2, .thesis_milliseconds = 1.90},
    {"unity", "31250_30Hz_4", .edge = 25, .rate = 30, .iterations = 4, .thesis_milliseconds = 4.33},
    {"unity", "31250_30Hz_8", .edge = 25, .rate = 30, .iterations = 8,
     .thesis_milliseconds = 22.88},
    {0},
};

_Static_assert(sizeof RECIPES / sizeof *RECIPES + 32 <= MAX_BENCH_CASES,
               "a result must hold every recipe, and each doubling of the threads");

enum { CUBE_SCENE, THESIS_SCENE, POOL_SCENE };

static const MemoryFile SCENES[] = {
#include "bench/scenes.inc"
};

static int given_or(int value, int otherwise) {
    return value ? value : otherwise;
}

static bool is_thesis(const Recipe *recipe) {
    return recipe->thesis_milliseconds > 0;
}

static int64_t timed_steps(const Recipe *recipe, bool tiny) {
    if (tiny) return TINY_STEPS;
    if (recipe->feature[0]) return FEATURE_STEPS;
    if (is_thesis(recipe)) return (int64_t)THESIS_TIMED_SECONDS * recipe->rate;
    double work = pow(given_or(recipe->edge, PLAIN_EDGE), 3) * given_or(recipe->iterations, 1);
    return (int64_t)fmin(recipe->rate ? MOST_STEPS : MOST_LONG_STEPS,
                         fmax(FEWEST_STEPS, WORK / work));
}

int64_t recipe_warm_up_steps(const Recipe *recipe, bool tiny) {
    if (tiny) return 1;
    if (recipe->feature[0]) return FEATURE_STEPS;
    if (is_thesis(recipe)) return (int64_t)THESIS_WARM_UP_SECONDS * recipe->rate;
    return MIN_WARM_UP_STEPS + timed_steps(recipe, tiny) / 8;
}

static ShortString triple(int value) {
    return short_string("[%d, %d, %d]", value, value, value);
}

/* Each drop starts in the middle of a box three times its size, and its rim moves at 9 m/s. */
static char *spawns_override(int edge, int drops, int bodies) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    int size = edge / drops;
    for (int n = 0; n < drops * drops * drops; n++) {
        int place[3] = {n % drops, n / drops % drops, n / drops / drops};
        fputs(n ? ", {" : "spawns=[{", out);
        if (bodies) fprintf(out, "\"body\": \"b%d\", ", n % bodies);
        fputs("\"center\": ", out);
        for (int a = 0; a < 3; a++)
            fprintf(out, "%c%de-1", a ? ',' : '[', (30 * place[a] + 15) * size);
        fprintf(out,
                "], \"size\": %s, \"counts\": %s, \"rotation\": [10, 20, 30], "
                "\"velocity\": [5, 3, 0], \"angular_velocity\": [0, 0, %d]}",
                triple(size).text, triple(size).text, 1000 / size);
    }
    fputc(']', out);
    if (fclose(out) == 0) return text;
    free(text);
    return NULL;
}

static pbmpm_status load(const MemoryFile *file, const char *const *overrides, int64_t steps,
                         const pbmpm_log *log, Scene **scene) {
    SceneSource source = {.name = file->name,
                          .text = file->bytes,
                          .length = file->size,
                          .overrides = overrides,
                          .steps = steps,
                          .files = SCENES,
                          .file_count = sizeof SCENES / sizeof *SCENES};
    while (overrides[source.override_count])
        source.override_count++;
    return scene_parse(&source, log, scene);
}

pbmpm_status recipe_scene(const Recipe *recipe, bool tiny, const pbmpm_log *log, Scene **scene) {
    int64_t steps = recipe_warm_up_steps(recipe, tiny) + timed_steps(recipe, tiny);
    if (recipe->feature[0])
        return load(&SCENES[POOL_SCENE], recipe->feature + (tiny && recipe->is_fine), steps, log,
                    scene);
    ShortString iterations = short_string("solver.iterations=%d", given_or(recipe->iterations, 1));
    ShortString rate = short_string("solver.rate=%d", recipe->rate);
    if (is_thesis(recipe)) {
        ShortString first = short_string("spawns[0].counts=%s", triple(recipe->edge).text);
        ShortString second = short_string("spawns[1].counts=%s", triple(recipe->edge).text);
        const char *overrides[] = {iterations.text, first.text, second.text, rate.text, NULL};
        return load(&SCENES[THESIS_SCENE], overrides, steps, log, scene);
    }
    int edge = given_or(recipe->edge, PLAIN_EDGE) / (tiny ? TINY_DIVISOR : 1);
    char *spawns = spawns_override(edge, given_or(recipe->drops, 1), recipe->bodies);
    if (!spawns) return log_failure(log, PBMPM_FAILED, "out of memory");
    ShortString tank =
        short_string("grid.max=%s", triple(3 * edge * given_or(recipe->tank, 1)).text);
    ShortString cell = short_string("grid.cell_size=%d", given_or(recipe->cell, PLAIN_CELL));
    ShortString material =
        short_string("materials.cube=%s", recipe->material ? recipe->material : "");
    const char *overrides[] = {iterations.text,
                               spawns,
                               tank.text,
                               cell.text,
                               recipe->rate ? rate.text : USUAL_SOUND_SPEED,
                               recipe->material ? material.text : NULL,
                               NULL};
    pbmpm_status status = load(&SCENES[CUBE_SCENE], overrides, steps, log, scene);
    free(spawns);
    return status;
}
