/* Which solid spawns and emitters are one body. docs/solids.md gives the rules. */
#include <stdlib.h>

#include "geometry/search/box_tree.h"
#include "geometry/search/disjoint_sets.h"
#include "math/vector.h"
#include "scene/from_files/file_particles.h"
#include "scene/resolve.h"
#include "scene/steps.h"

/* In spacings. A particle on a flat face is half of one under it. */
static const double TOUCHING = 0.55;

/* In spacings: the least overlap that welds, and the greatest radius at which two surfaces curve
 * apart. */
static const double LEAST_OVERLAP = 0.05, FLAT_RADIUS = 1e4;

/* A spawn, or after all those an emitter. */
typedef struct {
    const char *name; /* of its body, or NULL */
    int material;
    const FileParticles *file; /* or NULL */
    uint32_t *body;
} Source;

typedef struct {
    const Scene *scene;
    Source *sources;
    uint32_t *sets; /* of the sources, one for each body */
    size_t count;
    Layout *layout;
    const Shape *boxes;  /* around each spawn's part of the tank */
    size_t spawn, other; /* that are being tried */
    int laps[3];         /* of the tank, by which the first is moved along periodic axes */
    Box around;          /* the other's box, in cells */
    size_t welds;        /* of spawns that touch */
    Report *report;
} Grouping;

static bool has_material(const Source *source, size_t material) {
    return source->file ? source->file->uses[material] : material == (size_t)source->material;
}

static bool is_solid(const Grouping *grouping, size_t index) {
    for (size_t m = 0; m < grouping->scene->material_count; m++)
        if (has_material(&grouping->sources[index], m) &&
            material_is_solid(&grouping->scene->materials[m]))
            return true;
    return false;
}

/* One that is named, or whose file has several bodies, keeps to itself. */
static bool may_merge(const Grouping *grouping, size_t index) {
    const Source *source = &grouping->sources[index];
    return is_solid(grouping, index) && !source->name &&
           !(source->file && source->file->last_body > 0);
}

/* ---- By name, and by material ---- */

static int compare_names(const void *one, const void *other) {
    return strcmp((*(Source *const *)one)->name, (*(Source *const *)other)->name);
}

static bool join_namesakes(const Grouping *grouping) {
    Source *sources = grouping->sources,
           **named = (Source **)calloc(grouping->count, sizeof(Source *));
    size_t count = 0;
    if (!named) return false;
    for (size_t n = 0; n < grouping->count; n++)
        if (sources[n].name) named[count++] = &sources[n];
    qsort((void *)named, count, sizeof(Source *), compare_names);
    for (size_t n = 1; n < count; n++)
        if (strcmp(named[n - 1]->name, named[n]->name) == 0)
            sets_join(grouping->sets, (size_t)(named[n - 1] - sources),
                      (size_t)(named[n] - sources));
    free((void *)named);
    return true;
}

static void join_loose_materials(const Grouping *grouping) {
    for (size_t m = 0; m < grouping->scene->material_count; m++) {
        MaterialKind kind = grouping->scene->materials[m].kind;
        if (kind == MATERIAL_LIQUID || kind == MATERIAL_ELASTIC) continue;
        size_t first = SIZE_MAX;
        for (size_t n = 0; n < grouping->count; n++) {
            if (!has_material(&grouping->sources[n], m) || !may_merge(grouping, n)) continue;
            if (first == SIZE_MAX) first = n;
            sets_join(grouping->sets, first, n);
        }
    }
}

/* ---- By touch ---- */

/* Whether the shapes overlap or share a face, where the second's surface is nearest to a point.
 * Tangent shapes do neither: the gap between them, the sum of their distances, has a Laplacian. */
static bool share_face(const Shape *one, const Shape *other, const double point[3],
                       double spacing) {
    double step = LEAST_OVERLAP * spacing, depth = shape_distance(other, point), foot[3];
    FOR_AXES(a) {
        double ahead[3] = {point[0], point[1], point[2]},
               behind[3] = {point[0], point[1], point[2]};
        ahead[a] += step;
        behind[a] -= step;
        foot[a] = point[a] - depth *
                                 (shape_distance(other, ahead) - shape_distance(other, behind)) /
                                 (2 * step);
    }
    double gap = shape_distance(one, foot) + shape_distance(other, foot), laplacian = 0;
    for (int face = 0; face < FACE_COUNT; face++) {
        double beside[3] = {foot[0], foot[1], foot[2]};
        beside[face / 2] += face % 2 ? step : -step;
        laplacian +=
            (shape_distance(one, beside) + shape_distance(other, beside) - gap) / (step * step);
    }
    return depth < 0 || gap < -step || laplacian * FLAT_RADIUS * spacing < 1;
}

/* Joins the two spawns if a particle with that spacing touches the other. */
static bool touches(Grouping *grouping, const double particle[3], double spacing) {
    double reach = TOUCHING * spacing, point[3];
    FOR_AXES(a)
        point[a] = particle[a] + grouping->laps[a] * grouping->scene->grid.cells[a];
    if (!bounds_meet(point, point, reach, grouping->around.min, grouping->around.max) ||
        shape_distance(layout_shape(grouping->layout, grouping->other), point) > reach)
        return false;
    bool has_faces = !grouping->sources[grouping->spawn].file && !grouping->laps[0] &&
                     !grouping->laps[1] && !grouping->laps[2];
    if (has_faces && !share_face(layout_shape(grouping->layout, grouping->spawn),
                                 layout_shape(grouping->layout, grouping->other), point, spacing))
        return false;
    sets_join(grouping->sets, grouping->spawn, grouping->other);
    if (grouping->welds++ == 0)
        report_note(grouping->report,
                    "spawns[%zu]: it touches spawns[%zu], so they are one body; a \"body\" name "
                    "parts them",
                    grouping->spawn, grouping->other);
    return true;
}

static bool run_is_apart(void *user, const Lattice *lattice, const SiteRun *run) {
    double spacing = 0, point[3];
    FOR_AXES(a)
        spacing = fmax(spacing, vector_length(lattice->steps[a]));
    for (int i = run->begin; i < run->end; i++) {
        lattice_point(lattice, (double[]){i, run->j, run->k}, point);
        if (touches(user, point, spacing)) return false;
    }
    return true;
}

static double volume_of(const Shape *box) {
    return box->size[0] * box->size[1] * box->size[2];
}

static Box bounds_in_cells(const Grid *grid, const Shape *box) {
    Box bounds;
    shape_bounds(box, bounds.min, bounds.max);
    FOR_AXES(a) {
        bounds.min[a] = (bounds.min[a] - grid->min[a]) / grid->cell_size;
        bounds.max[a] = (bounds.max[a] - grid->min[a]) / grid->cell_size;
    }
    return bounds;
}

/* Tries the smaller spawn's particles against the larger one's shape. A file has no shape. */
static bool try_pair(void *user, size_t other) {
    Grouping *grouping = user;
    Source *sources = grouping->sources;
    if (!may_merge(grouping, other) || sources[other].file ||
        set_of(grouping->sets, other) == set_of(grouping->sets, grouping->spawn))
        return true;
    const FileParticles *file = sources[grouping->spawn].file;
    if (!file && volume_of(&grouping->boxes[grouping->spawn]) > volume_of(&grouping->boxes[other]))
        return true;
    grouping->other = other;
    grouping->around = bounds_in_cells(&grouping->scene->grid, &grouping->boxes[other]);
    for (size_t n = 0; file && n < file->count; n++)
        if (material_is_solid(&grouping->scene->materials[file->items[n].material]) &&
            touches(grouping, file->items[n].position, cbrtf(file->items[n].volume)))
            break;
    layout_forget_work(grouping->layout);
    if (!file) layout_visit(grouping->layout, grouping->spawn, run_is_apart, grouping);
    return !layout_lacks_memory(grouping->layout);
}

/* Tries a spawn, and its periodic images, against those whose boxes are near. */
static bool try_neighbours(Grouping *grouping, const BoxTree *tree, size_t spawn) {
    const Scene *scene = grouping->scene;
    const Grid *grid = &scene->grid;
    double reach = TOUCHING * grid->cell_size / scene->solver.particles_per_axis;
    grouping->spawn = spawn;
    for (int image = 0; image < 27; image++) {
        BoxSearch search = {.limit = scene->spawn_count, .found = try_pair, .user = grouping};
        shape_bounds(&grouping->boxes[spawn], search.box.min, search.box.max);
        int laps[3] = {image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
        bool exists = true;
        FOR_AXES(a) {
            exists &= laps[a] == 0 || grid_is_periodic(grid, a);
            grouping->laps[a] = laps[a];
            search.box.min[a] += laps[a] * grid->cells[a] * grid->cell_size - reach;
            search.box.max[a] += laps[a] * grid->cells[a] * grid->cell_size + reach;
        }
        if (exists && !box_tree_search(tree, &search)) return false;
    }
    return true;
}

static bool join_touching_spawns(Grouping *grouping) {
    const Scene *scene = grouping->scene;
    if (scene->spawn_count < 2) return true;
    Shape *boxes = calloc(scene->spawn_count, sizeof *boxes);
    grouping->boxes = boxes;
    grouping->layout = layout_create(scene, LAYOUT_SPAWNS);
    for (size_t n = 0; boxes && n < scene->spawn_count; n++)
        boxes[n] = grid_clipped_box(&scene->grid, &scene->spawns[n].shape);
    BoxTree *tree = boxes ? box_tree_create(boxes, scene->spawn_count) : NULL;
    bool going = tree && grouping->layout;
    for (size_t n = 0; going && n < scene->spawn_count; n++)
        if (may_merge(grouping, n)) going = try_neighbours(grouping, tree, n);
    box_tree_destroy(tree);
    layout_destroy(grouping->layout);
    free(boxes);
    return going;
}

/* ---- The whole ---- */

static void check_name(const Grouping *grouping, size_t index) {
    const Scene *scene = grouping->scene;
    Report *report = grouping->report;
    bool is_spawn = index < scene->spawn_count;
    ShortString place = short_string("%s[%zu].body", is_spawn ? "spawns" : "emitters",
                                     is_spawn ? index : index - scene->spawn_count);
    if (!is_solid(grouping, index))
        report_fault(report, "%s: only a solid has one, and %s is a liquid", place.text,
                     scene->materials[grouping->sources[index].material].name);
    else if (!scene_takes_long_steps(scene))
        report_fault(report,
                     "%s: in classic all solids move together; use the compliant formulation",
                     place.text);
}

/* Frames that have the materials also have the bodies, if there are several, so that a run can
 * start from one. */
static void number_bodies(const Grouping *grouping, Scene *scene) {
    Source *sources = grouping->sources;
    Report *report = grouping->report;
    for (size_t n = 0; n < grouping->count && scene->solid_body_count <= MAX_SOLID_BODIES; n++) {
        if (!is_solid(grouping, n)) continue;
        size_t root = set_of(grouping->sets, n);
        *sources[n].body = root < n ? *sources[root].body : (uint32_t)scene->solid_body_count;
        if (root == n)
            scene->solid_body_count += 1 + (sources[n].file ? sources[n].file->last_body : 0);
    }
    if (scene->solid_body_count > MAX_SOLID_BODIES)
        report_fault(report, "spawns: the solids are over %d bodies, which is the limit",
                     MAX_SOLID_BODIES);
    if (scene->solid_body_count < 2) return;
    report_note(report, "spawns: the solids are %zu bodies, which collide, slide and part",
                scene->solid_body_count);
    scene->output.fields[FIELD_BODY] |=
        scene->output.fields[FIELD_MATERIAL] && !scene->migrated_from;
}

void resolve_bodies(Scene *scene, Report *report) {
    Grouping grouping = {
        .scene = scene, .report = report, .count = scene->spawn_count + scene->emitter_count};
    Source *sources = grouping.sources =
        report_allocation(report, calloc(grouping.count + 1, sizeof *sources));
    if (!sources) return;
    size_t solids = scene->solid_body_count = 0;
    for (size_t n = 0; n < grouping.count; n++) {
        Spawn *spawn = n < scene->spawn_count ? &scene->spawns[n] : NULL;
        Emitter *emitter = spawn ? NULL : &scene->emitters[n - scene->spawn_count];
        sources[n] =
            spawn ? (Source){spawn->body_name, spawn->material, spawn->particles, &spawn->body}
                  : (Source){emitter->body_name, emitter->material, NULL, &emitter->body};
        if (sources[n].name) check_name(&grouping, n);
        if (spawn && !isnan(spawn->k0) && !(spawn->hydrostatic && is_solid(&grouping, n)))
            report_fault(report, "spawns[%zu].k0: only a solid that is \"hydrostatic\" has one", n);
        solids += is_solid(&grouping, n);
    }
    if (solids > 0 && scene_takes_long_steps(scene) && report_is_clean(report)) {
        grouping.sets = sets_create(grouping.count);
        if (grouping.sets) join_loose_materials(&grouping);
        if (grouping.sets && join_namesakes(&grouping) && join_touching_spawns(&grouping))
            number_bodies(&grouping, scene);
        else
            report_allocation(report, NULL);
        free(grouping.sets);
    }
    free(sources);
}
