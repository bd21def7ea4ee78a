/* The cases of each benchmark suite, and their scenes. */
#ifndef PBMPM_BENCH_RECIPES_H
#define PBMPM_BENCH_RECIPES_H

#include "scene/scene.h"

enum { MOST_OVERRIDES = 4 };

/* How a case differs from bench/scenes/cube.json. A member that is zero keeps its default. */
typedef struct {
    const char *suite, *variant;
    int edge;   /* particles along the cube */
    int cell;   /* the edge of a cell, in particle spacings */
    int tank;   /* multiplies the edges of the tank */
    int drops;  /* along each axis, into which the cube is broken */
    int bodies; /* that solid drops are shared among; by default each is one */
    int iterations, rate;
    const char *material;                    /* JSON */
    bool each_thread_count;                  /* it stands for one case at 1, 2, 4, ... threads */
    double thesis_milliseconds;              /* if set, the scene is unity.json */
    const char *feature[MOST_OVERRIDES + 1]; /* if set, it is pool.json with these overrides */
    bool is_fine;                            /* the first of them shrinks the cells */
} Recipe;

/* Grouped by suite, and ended by one with no suite. */
extern const Recipe RECIPES[];

/* The scene's own length is the warm-up and the timed steps together. */
pbmpm_status recipe_scene(const Recipe *recipe, bool tiny, const pbmpm_log *log, Scene **scene);
int64_t recipe_warm_up_steps(const Recipe *recipe, bool tiny);

#endif
