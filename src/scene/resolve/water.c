/* Walls that are open to water, the waves that come through one, and absorbers. */
#include <stdlib.h>
#include <string.h>

#include "math/vector.h"
#include "scene/resolve.h"
#include "scene/waves.h"

enum { FEWEST_CELLS_ACROSS = 4, USUAL_PERIODS_IN_A_REPEAT = 32, FEWEST_PERIODS_IN_A_REPEAT = 8 };

/* These bound the search for the bed at a wall. */
enum { MOST_BED_SAMPLES = 512, MOST_BED_LAYERS = 8 };

/* A wave on fewer cells than this loses several percent of its height in each wavelength. */
static const double FEWEST_CELLS_IN_A_WAVE = 30;

/* The steepest waves: McCowan's height over depth, and Miche's over the length in deep water. */
static const double HIGHEST_SOLITARY = 0.78, STEEPEST = 0.142;

static void check_open_wall(const Scene *scene, int face, const char *place, Report *report) {
    const Grid *grid = &scene->grid;
    int along = 1 - face / 2;
    double low[3], high[3], nodes = (grid->cells[along] + 1.0) * (grid->cells[2] + 1);
    scene_gravity_range(scene, low, high);
    if (high[2] >= 0 || grid_is_periodic(grid, 2))
        report_fault(
            report, "%s: a level needs a floor, and gravity toward it along z at all times", place);
    else if (grid->cells[face / 2] < FEWEST_CELLS_ACROSS)
        report_fault(report, "%s: the tank has %d cells along %c and needs %d; make it longer",
                     place, grid->cells[face / 2], AXIS_NAMES[face / 2], FEWEST_CELLS_ACROSS);
    else if (nodes > MAX_OPEN_WALL_NODES)
        report_fault(report, "%s: the wall has %.3g nodes and the limit is %d; use larger cells",
                     place, nodes, MAX_OPEN_WALL_NODES);
}

static void resolve_level(Scene *scene, int face, Report *report) {
    Grid *grid = &scene->grid;
    WallKeys *wall = grid_wall_keys(grid, face);
    OpenWater *water = &wall->water;
    ShortString place = wall_place(grid, face);
    if (face >= SIDE_WALLS) {
        report_fault(report,
                     "%s.level: is only for the walls across x and y; use an emitter or a drain",
                     place.text);
        return;
    }
    if (!isnan(wall->surface.friction) || !isnan(wall->surface.roughness))
        report_fault(report, "%s: is open to water, and has no friction or roughness; remove it",
                     place.text);
    resolve_table(&water->levels, short_string("%s.level", place.text).text, report);
    resolve_table(&water->velocities, short_string("%s.velocity", place.text).text, report);
    if (water->levels.count) water->level = table_greatest(&water->levels);
    if (water->velocities.count)
        memcpy(water->velocity, table_longest(&water->velocities), sizeof water->velocity);
    if (!isnan(water->velocity[0]) && water->level <= grid->min[2])
        report_fault(report, "%s.level: must be above the floor, at %g m, for anything to flow",
                     place.text, grid->min[2]);
    else if (water->level > 0 && water->level < fmin(grid->min[2], grid->max[2] - grid->min[2]))
        report_warning(
            report,
            "%s.level: is a z, and lies below the floor, so the wall is a free overfall; "
            "for a depth, give %.10g",
            place.text, grid->min[2] + water->level);
    check_open_wall(scene, face, place.text, report);
    grid->waters[face] = *water;
}

/* The highest spawn of a liquid that comes within a cell of a wall, or NULL. */
static const Spawn *spawn_beside(const Scene *scene, int face, double *top) {
    const Grid *grid = &scene->grid;
    const Spawn *highest = NULL;
    for (const Spawn *spawn = scene->spawns; spawn < scene->spawns + scene->spawn_count; spawn++) {
        double min[3], max[3];
        bool is_solid = false;
        for (const Material *m = scene->materials; m < scene->materials + scene->material_count;
             m++)
            is_solid |= material_is_solid(m) && spawn->material_name && m->name &&
                        strcmp(m->name, spawn->material_name) == 0;
        if (is_solid || !grid_clip_bounds(grid, &spawn->shape, min, max)) continue;
        double gap =
            face % 2 ? grid->max[face / 2] - max[face / 2] : min[face / 2] - grid->min[face / 2];
        if (gap > grid->cell_size || (highest && max[2] <= *top)) continue;
        highest = spawn;
        *top = max[2];
    }
    return highest;
}

/* Opens the waves' wall to the water that the scene has beside it. */
static void open_to_waves(Scene *scene, Report *report) {
    Grid *grid = &scene->grid;
    OpenWater *water = &scene->waves.water;
    int face = scene->waves.face;
    double top = NAN;
    const Spawn *spawn = spawn_beside(scene, face, &top);
    if (!water->material_name && spawn && spawn->material_name)
        water->material_name = report_allocation(report, strdup(spawn->material_name));
    if (isnan(water->level) && spawn) {
        water->level = strtod(short_string("%.12g", top).text, NULL);
        report_note(report, "waves.level: chose %g m, the top of spawns[%td]", water->level,
                    spawn - scene->spawns);
    }
    if (grid_is_periodic(grid, face / 2))
        report_fault(report, "waves.wall: %s is periodic; choose another", FACE_NAMES[face]);
    else if (isnan(water->level))
        report_fault(report, "waves: needs a spawn of liquid that reaches %s, or a \"level\"",
                     FACE_NAMES[face]);
    check_open_wall(scene, face, "waves.wall", report);
    grid->walls[face] = WALL_LEVEL;
    grid->wall_surfaces[face] = (SurfaceKeys){NAN, NAN};
    grid->waters[face] = NO_OPEN_WATER;
    grid->waters[face].level = water->level;
}

static void resolve_repeat(Waves *waves, double duration, Report *report) {
    if (waves->repeat == 0) waves->repeat = USUAL_PERIODS_IN_A_REPEAT * waves->period;
    double periods = waves->repeat / waves->period;
    if (periods < FEWEST_PERIODS_IN_A_REPEAT || periods > MAX_PERIODS_IN_A_REPEAT)
        report_fault(report, "waves.repeat: must be %d to %d periods, not %.3g",
                     FEWEST_PERIODS_IN_A_REPEAT, MAX_PERIODS_IN_A_REPEAT, periods);
    else if (duration > 2 * waves->repeat)
        report_note(report, "waves.repeat: the sea repeats every %g s; raise it for more variety",
                    waves->repeat);
}

/* The top of the fixed colliders that are stacked on the floor under a point. */
static double bed_under(const Scene *scene, const double point[2]) {
    const Grid *grid = &scene->grid;
    const double foot[3] = {point[0], point[1], 0}, up[3] = {0, 0, 1};
    double bed = grid->min[2], before = -INFINITY, span[2];
    for (int layer = 0; layer < MOST_BED_LAYERS && bed > before; layer++) {
        before = bed;
        for (const Collider *c = scene->colliders; c < scene->colliders + scene->collider_count;
             c++)
            if (collider_is_fixed(c) && bed < grid->max[2] &&
                shape_next_span(&c->shape, foot, up, bed, grid->max[2], span) &&
                span[0] < bed + grid->cell_size / 4)
                bed = span[1];
    }
    return bed;
}

static double lowest_bed(const Scene *scene, int face) {
    const Grid *grid = &scene->grid;
    int axis = face / 2, along = 1 - axis;
    double count = fmin(2.0 * grid->cells[along], MOST_BED_SAMPLES), lowest = INFINITY, point[2];
    point[axis] =
        face % 2 ? grid->max[axis] - grid->cell_size / 4 : grid->min[axis] + grid->cell_size / 4;
    for (int n = 0; n < count && lowest > grid->min[2]; n++) {
        point[along] = grid->min[along] + (n + 0.5) / count * (grid->max[along] - grid->min[along]);
        lowest = fmin(lowest, bed_under(scene, point));
    }
    return lowest;
}

static double wave_length(const Scene *scene, double depth) {
    if (scene->waves.kind == WAVES_SOLITARY) return INFINITY;
    return 2 * M_PI /
           wave_number(2 * M_PI / scene->waves.period, depth, -scene->gravity.constant[2]);
}

static double breaking_height(const Scene *scene, double depth) {
    if (depth <= 0) return 0;
    if (scene->waves.kind == WAVES_SOLITARY) return HIGHEST_SOLITARY * depth;
    double length = wave_length(scene, depth);
    return STEEPEST * length * tanh(2 * M_PI * depth / length);
}

/* A solitary wave comes in at the start, and the others at every stage of a tide. */
static void check_wave_size(const Scene *scene, Report *report) {
    const Waves *waves = &scene->waves;
    const Grid *grid = &scene->grid;
    const OpenWater *water = &grid->waters[waves->face];
    double level = water->level, ebb = table_number(&water->levels, level, 0);
    if (waves->kind == WAVES_SOLITARY) level = ebb;
    for (size_t n = 0; waves->kind != WAVES_SOLITARY && n < water->levels.count; n++)
        ebb = fmin(ebb, water->levels.rows[n].value[0]);
    double bed = lowest_bed(scene, waves->face), depth = level - bed;
    if (depth < grid->cell_size) {
        report_fault(report,
                     "waves: the water at %s is under a cell deep, over a bed at %g m; raise its "
                     "level",
                     FACE_NAMES[waves->face], bed);
        return;
    }
    double highest = breaking_height(scene, depth), length = wave_length(scene, depth);
    double crest = waves->kind == WAVES_REGULAR ? waves->height / 2 : waves->height;
    if (waves->height > highest)
        report_fault(report, "waves.height: such waves break at %.3g m, in %g m of water; lower it",
                     highest, depth);
    else if (waves->height > breaking_height(scene, ebb - bed))
        report_warning(report, "waves.height: such waves break at the wall when its level is %g m",
                       ebb);
    if (waves->height <= highest && level + crest > grid->max[2])
        report_warning(report,
                       "waves.height: the crests reach the top of the tank; raise grid.max");
    if (length < FEWEST_CELLS_IN_A_WAVE * grid->cell_size)
        report_warning(report,
                       "waves.period: the waves are %.3g cells long, and will fade as they go; use "
                       "cells of %.2g m or less",
                       length / grid->cell_size, length / FEWEST_CELLS_IN_A_WAVE);
}

static void resolve_waves(Scene *scene, Report *report) {
    Waves *waves = &scene->waves;
    ShortString wall = wall_place(&scene->grid, waves->face);
    if (scene->grid.walls[waves->face] != WALL_LEVEL)
        open_to_waves(scene, report);
    else if (!isnan(scene->grid.waters[waves->face].velocity[0]))
        report_fault(report, "waves.wall: %s holds a flow, and cannot make waves too", wall.text);
    else if (!isnan(waves->water.level) || waves->water.material_name)
        report_fault(report, "waves: takes its level and material from %s; remove them here",
                     wall.text);
    if (scene->gravity.constant[2] >= 0)
        report_fault(report, "waves: need a gravity.constant that acts down z");
    if (!report_is_clean(report)) return;
    if (waves->kind == WAVES_JONSWAP) resolve_repeat(waves, scene->duration, report);
    check_wave_size(scene, report);
}

static void resolve_absorbers(ShapeMaker *maker) {
    Scene *scene = maker->scene;
    for (size_t i = 0; i < scene->absorber_count; i++)
        make_shape_in_tank(maker, &scene->absorbers[i].shape_keys, PAINT_DRAIN,
                           short_string("absorbers[%zu]", i).text, &scene->absorbers[i].shape);
    double columns = (scene->grid.cells[0] + 1.0) * (scene->grid.cells[1] + 1);
    if (scene->absorber_count > 0 && columns > MAX_ABSORBER_COLUMNS)
        report_fault(
            maker->report,
            "absorbers: the tank's floor has %.3g nodes and the limit with them is %d; use "
            "larger cells",
            columns, MAX_ABSORBER_COLUMNS);
}

void resolve_water(ShapeMaker *maker) {
    Scene *scene = maker->scene;
    if (!maker->grid) return;
    for (int face = 0; face < FACE_COUNT; face++)
        if (scene->grid.walls[face] == WALL_LEVEL) resolve_level(scene, face, maker->report);
    if (scene->waves.height > 0 && report_is_clean(maker->report))
        resolve_waves(scene, maker->report);
    resolve_absorbers(maker);
}

/* An inlet gives its greatest flow all the time. A level fills the tank up to itself. */
double scene_wall_supply(const Scene *scene, double time) {
    const Grid *grid = &scene->grid;
    double volume = 0;
    for (int face = 0; face < SIDE_WALLS; face++) {
        if (grid->walls[face] != WALL_LEVEL) continue;
        const OpenWater *water = &grid->waters[face];
        int axis = face / 2;
        double depth = fmax(fmin(water->level, grid->max[2]) - grid->min[2], 0);
        double length = isnan(water->velocity[0]) ? grid->max[axis] - grid->min[axis]
                                                  : vector_length(water->velocity) * time;
        volume += length * depth * (grid->max[1 - axis] - grid->min[1 - axis]);
    }
    return volume;
}
