/* Shapes from files: meshes, height maps and images. */
#include "base/array.h"
#include "geometry/mesh.h"
#include "math/vector.h"
#include "scene/from_files/terrain.h"

enum { MAX_SAMPLED_SHAPES = 256, MAX_SAMPLED_AREA = 2 * MAX_SURFACE_CELLS };

/* A mesh this many times the tank's size is probably in the wrong unit. */
static const double SUSPECT_RATIO = 10;

/* In cell faces. A mesh with more takes seconds to prepare. */
static const double SLOW_AREA = 1e5;

/* In cells: grid.max moves this far without a warning. */
static const double ON_WALL = 0.01;

/* What a sampled shape's data depends on. Shapes that differ only in where they are share one. */
typedef struct {
    const Asset *asset;
    int kind, axis, part;
    double size[3], thickness; /* for a mesh, the size is the scale */
    bool is_unit_assumed;      /* neither the scene nor the mesh's file gave one */
    bool continued[FACE_COUNT];
    TerrainPlan terrain;
} Recipe;

struct SampledShape {
    Recipe recipe;
    Shape shape; /* at the origin and unturned; without data if it could not be made */
};

static bool recipes_match(const Recipe *one, const Recipe *other) {
    bool match = one->asset == other->asset && one->kind == other->kind &&
                 one->axis == other->axis && one->part == other->part &&
                 one->thickness == other->thickness &&
                 terrain_plans_match(&one->terrain, &other->terrain);
    FOR_AXES(a)
        match &= one->size[a] == other->size[a];
    return match && memcmp(one->continued, other->continued, sizeof one->continued) == 0;
}

/* ---- Meshes ---- */

static double longest_side(const double min[3], const double max[3]) {
    return fmax(max[0] - min[0], fmax(max[1] - min[1], max[2] - min[2]));
}

/* The likeliest unit that would give the mesh a sensible size. */
static ShortString unit_hint(double in_file, double tank) {
    static const struct {
        const char *name;
        double metres;
    } UNITS[] = {{"millimetres", 1e-3}, {"metres", 1}, {"centimetres", 0.01}, {"kilometres", 1000}};
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++)
        if (in_file * UNITS[i].metres >= tank / 20 && in_file * UNITS[i].metres <= 2 * tank)
            return short_string("if the file is in %s, give \"scale\": %g", UNITS[i].name,
                                UNITS[i].metres);
    return short_string("check the file's units; a \"scale\" of %.2g would fit it in",
                        tank / in_file);
}

/* Before any SDF is built. A caller may see warnings only afterwards, so a unit that is in doubt
 * must be stated if that would take long. */
static bool check_mesh_size(ShapeMaker *maker, const Recipe *recipe, const MeshOptions *options,
                            const char *place) {
    const TriangleList *triangles = &recipe->asset->mesh.triangles;
    MeshFacts facts = mesh_measure(triangles, options);
    if (!facts.triangle_count) return true;
    double min[3], max[3], h = options->cell_size, area = facts.area / (h * h);
    triangle_list_bounds(triangles, min, max);
    double across = longest_side(facts.min, facts.max);
    double tank = longest_side(maker->grid->min, maker->grid->max);
    bool fits = across / h <= MAX_CELLS_ACROSS && area <= MAX_SURFACE_CELLS;
    if (across > SUSPECT_RATIO * tank || across < h / 2) {
        bool must_confirm = fits && recipe->is_unit_assumed && area > SLOW_AREA;
        report_message(
            maker->report, fits && !must_confirm ? PBMPM_WARNING : PBMPM_ERROR,
            "%s: the mesh is %.4g m across, in a tank of %.4g m with cells of %.4g m; %s%s", place,
            across, tank, h, unit_hint(longest_side(min, max), tank).text,
            must_confirm ? ", or if that size is meant, give \"scale\": 1" : "");
        if (!fits || must_confirm) return false;
    }
    if (!fits || (maker->sampled_area += area) <= MAX_SAMPLED_AREA) return true;
    report_fault(maker->report,
                 "%s: takes the area of the scene's meshes past the limit of %d cell faces; use "
                 "larger cells",
                 place, MAX_SAMPLED_AREA);
    return false;
}

static void warn_of_repairs(const MeshFacts *facts, const MeshOptions *options, const char *place,
                            Report *report) {
    double half_cell = options->cell_size / 2;
    if (facts->made_shell)
        report_warning(report,
                       "%s: some of the mesh encloses nothing, so it acts as a shell %g m thick, "
                       "half a cell; close it, or give a \"thickness\"",
                       place, half_cell);
    else if (facts->filled_holes)
        report_warning(report,
                       "%s: the mesh has %zu open edges, and acts as if its holes were covered; "
                       "for a vessel or a sheet, give a \"thickness\"",
                       place, facts->open_edges);
    if (facts->thickened)
        report_warning(report,
                       "%s: is %.3g m thick in places, and acts there as if %g m, half a cell; use "
                       "smaller cells to resolve it",
                       place, facts->thinnest, half_cell);
    if (facts->non_manifold_edges)
        report_note(report, "%s: the mesh has %zu edges where more than two triangles meet", place,
                    facts->non_manifold_edges);
    if (facts->flipped_triangles && options->thickness == 0)
        report_note(report,
                    "%s: turned over %zu triangles that faced inwards; to keep material inside "
                    "the mesh, give \"invert\"",
                    place, facts->flipped_triangles);
}

bool accept_sampled(ShapeMaker *maker, ShapeStatus status, const char *place, const char *if_empty,
                    Shape *shape) {
    if (status == SHAPE_MADE) return keep_shape(maker, shape);
    if (status == SHAPE_NO_MEMORY) return report_allocation(maker->report, NULL);
    report_fault(maker->report, "%s: %s", place,
                 status == SHAPE_EMPTY ? if_empty
                                       : "has too much surface for cells this small; use larger "
                                         "cells, or cut it down to the part that is in the tank");
    return false;
}

static bool sample_mesh(ShapeMaker *maker, const Recipe *recipe, const char *place, Shape *shape) {
    MeshOptions options = {.up_axis = recipe->axis,
                           .thickness = recipe->thickness,
                           .cell_size = maker->grid->cell_size};
    memcpy(options.scale, recipe->size, sizeof options.scale);
    const TriangleList *triangles = &recipe->asset->mesh.triangles;
    if (!check_mesh_size(maker, recipe, &options, place)) return false;
    MeshFacts facts;
    if (!accept_sampled(maker, shape_mesh(triangles, &options, &facts, shape), place,
                        "no triangle of the mesh has an area; check the file and its \"scale\"",
                        shape))
        return false;
    warn_of_repairs(&facts, &options, place, maker->report);
    return true;
}

static bool plan_mesh(ShapeKeys *keys, const char *place, Report *report, Recipe *recipe,
                      Shape *box) {
    const MeshFile *file =
        recipe->asset ? &recipe->asset->mesh : &(MeshFile){.unit = 1, .up_axis = 2};
    if (isnan(keys->scale[0])) {
        keys->scale[0] = keys->scale[1] = keys->scale[2] = file->unit;
        recipe->is_unit_assumed = file->unit == 1;
        if (file->unit != 1)
            report_note(report, "%s: the file's own unit gives it a \"scale\" of %g", place,
                        file->unit);
    }
    if (keys->axis == NOT_CHOSEN) keys->axis = file->up_axis;
    recipe->axis = keys->axis;
    *box = shape_box(keys->center, keys->scale, keys->rotation);
    recipe->thickness = keys->thickness;
    FOR_AXES(a) {
        if (fabs(keys->scale[a]) >= 1e-12) continue;
        report_fault(report, "%s.scale: must not be zero, or under 1e-12", place);
        return false;
    }
    return true;
}

/* ---- Pictures ---- */

static bool sample_picture(ShapeMaker *maker, const Recipe *recipe, const char *place,
                           Shape *shape) {
    static const char *const COLOURS[] = {"black", "blue", "red"};
    PictureBox box = {.cell_size = maker->grid->cell_size};
    memcpy(box.size, recipe->size, sizeof box.size);
    memcpy(box.continued, recipe->continued, sizeof box.continued);
    if (recipe->kind == SHAPE_HEIGHTMAP)
        return make_terrain(maker, recipe->asset, &recipe->terrain, box, place, shape);
    ShapeStatus status = shape_image(&recipe->asset->picture, &box, recipe->axis,
                                     (Paint)(PAINT_SOLID + recipe->part), shape);
    ShortString if_empty =
        short_string("the picture has no %s in it; paint some, or choose another \"part\"",
                     COLOURS[recipe->part]);
    return accept_sampled(maker, status, place, if_empty.text, shape);
}

/* `heights` becomes the box's min and max, so that equal scenes resolve to equal text. */
static bool default_to_tank(const Grid *grid, ShapeKeys *keys, const char *place, Report *report) {
    bool has_heights = keys->kind == SHAPE_HEIGHTMAP && !isnan(keys->heights[0]);
    if (!isnan(keys->min[0]) || !isnan(keys->center[0])) {
        if (has_heights)
            report_fault(report, "%s.heights: the box already gives them; remove one", place);
        return !has_heights;
    }
    memcpy(keys->min, grid->min, sizeof keys->min);
    memcpy(keys->max, grid->max, sizeof keys->max);
    if (!has_heights) return true;
    keys->min[2] = keys->heights[0];
    keys->max[2] = keys->heights[1];
    keys->heights[0] = NAN;
    if (keys->max[2] <= keys->min[2])
        report_fault(report, "%s.heights: the second, of white, must be above the first", place);
    return keys->max[2] > keys->min[2];
}

/* An edge that lies on or beyond a wall must not act as a cliff. */
static void continue_past_walls(const Grid *grid, const Shape *box, bool continued[FACE_COUNT]) {
    for (int face = 0; face < FACE_COUNT; face++)
        FOR_AXES(a) {
            double facing = (face % 2 ? 1 : -1) * box->axes[face / 2][a];
            double at = box->center[a] + facing * box->size[face / 2] / 2;
            double beyond = facing > 0 ? at - grid->max[a] : grid->min[a] - at;
            continued[face] |= fabs(facing) == 1 && beyond > -ON_WALL * grid->cell_size;
        }
}

bool make_picture_box(const ShapeMaker *maker, ShapeKeys *keys, const char *place, Shape *box) {
    return default_to_tank(maker->grid, keys, place, maker->report) &&
           make_box(keys, place, maker->report, box);
}

static bool plan_image(const ShapeMaker *maker, ShapeKeys *keys, Paint paint, const char *place,
                       Recipe *recipe, Shape *box) {
    if (keys->part == NOT_CHOSEN) keys->part = (int)paint - PAINT_SOLID;
    recipe->part = keys->part;
    if (!make_picture_box(maker, keys, place, box)) return false;
    continue_past_walls(maker->grid, box, recipe->continued);
    return true;
}

/* Only its file says whether a height map has a box by default. Ground on a map has no cliffs. */
static bool plan_heightmap(const ShapeMaker *maker, ShapeKeys *keys, const char *place,
                           Recipe *recipe, Shape *box) {
    if (!recipe->asset || !plan_terrain(maker, keys, recipe->asset, place, &recipe->terrain, box))
        return false;
    continue_past_walls(maker->grid, box, recipe->continued);
    for (int face = 0; face < 4; face++)
        recipe->continued[face] |= recipe->terrain.is_on_map;
    return true;
}

/* ---- Any of them ---- */

static bool replace_text(char **text, const char *with, Report *report) {
    free(*text);
    *text = report_allocation(report, strdup(with));
    return *text;
}

const Asset *read_shape_file(ShapeMaker *maker, ShapeKeys *keys, AssetKind kind,
                             const char *place) {
    Report *report = maker->report;
    if (!maker->grid || !maker->assets || !keys->file) return NULL;
    const Asset *asset = maker->assets->read(maker->assets, keys->file, kind, place, report);
    if (!asset) return NULL;
    if (keys->sha256 && strcasecmp(keys->sha256, asset->sha256) != 0)
        report_warning(report,
                       "%s.file: %s has changed since its sha256 was recorded, so the results "
                       "will differ; restore it to repeat that run",
                       place, path_excerpt(asset->path).text);
    bool recorded = replace_text(&keys->file, asset->path, report) &&
                    replace_text(&keys->sha256, asset->sha256, report);
    return recorded ? asset : NULL;
}

static const Shape *sample_once(ShapeMaker *maker, const Recipe *recipe, const char *place) {
    for (size_t i = 0; i < maker->sampled_count; i++)
        if (recipes_match(&maker->sampled[i].recipe, recipe)) return &maker->sampled[i].shape;
    if (maker->sampled_count == MAX_SAMPLED_SHAPES) {
        report_fault(maker->report,
                     "%s: takes the scene past the limit of %d different shapes from files; "
                     "copies that differ only in position and rotation count as one",
                     place, MAX_SAMPLED_SHAPES);
        return NULL;
    }
    if (!ARRAY_MAKE_ROOM(maker->sampled, maker->sampled_count, maker->sampled_capacity))
        return report_allocation(maker->report, NULL);
    SampledShape *sampled = &maker->sampled[maker->sampled_count++];
    *sampled = (SampledShape){.recipe = *recipe};
    Shape shape;
    if ((recipe->kind == SHAPE_MESH ? sample_mesh : sample_picture)(maker, recipe, place, &shape))
        sampled->shape = shape;
    return &sampled->shape;
}

static Shape placed_in(const Shape *box, const Shape *shape) {
    Shape placed = *shape;
    FOR_AXES(a) {
        placed.center[a] += box->center[a];
        double column[3] = {box->axes[0][a], box->axes[1][a], box->axes[2][a]};
        FOR_AXES(own)
            placed.axes[own][a] = vector_dot(shape->axes[own], column);
    }
    return placed;
}

bool make_sampled(ShapeMaker *maker, ShapeKeys *keys, Paint paint, const char *place,
                  Shape *shape) {
    if (!maker->grid || !keys->file) return false;
    Recipe recipe = {.kind = keys->kind, .axis = keys->axis};
    bool is_mesh = keys->kind == SHAPE_MESH, is_image = keys->kind == SHAPE_IMAGE;
    AssetKind kind = is_mesh ? ASSET_MESH : is_image ? ASSET_PICTURE : ASSET_TERRAIN;
    recipe.asset = read_shape_file(maker, keys, kind, place);
    Shape box;
    bool planned = is_mesh    ? plan_mesh(keys, place, maker->report, &recipe, &box)
                   : is_image ? plan_image(maker, keys, paint, place, &recipe, &box)
                              : plan_heightmap(maker, keys, place, &recipe, &box);
    if (!planned || !recipe.asset) return false;
    memcpy(recipe.size, box.size, sizeof recipe.size);
    const Shape *sampled = sample_once(maker, &recipe, place);
    if (!sampled || !sampled->data) return false;
    *shape = placed_in(&box, sampled);
    return true;
}
