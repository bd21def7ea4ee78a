/* Terrain from a file: where it lies, the part that is needed, and its gaps. */
#include "scene/from_files/terrain.h"

#include <stdlib.h>

#include "geometry/mesh.h"

/* Samples kept beyond the box, so that a gap at its edge has a rim. */
enum { CROP_MARGIN = 8 };

/* A smaller share of the ground may lie on wide triangles without a warning. */
static const double NOTABLE_SHARE = 0.01;

/* ---- Planning ---- */

static bool has_colour(const Picture *picture) {
    for (int i = 0; i < picture->width * picture->height; i++) {
        const uint16_t *pixel = picture->pixels[i];
        if (pixel[0] != pixel[1] || pixel[1] != pixel[2]) return true;
    }
    return false;
}

/* Returns what is wrong, or NULL. */
static const char *check_keys(const ShapeKeys *keys, const Asset *asset) {
    bool is_picture = asset->picture.pixels, unsaid = keys->encoding == NOT_CHOSEN;
    if (!is_picture && !unsaid) return ".encoding: goes only with a PNG; remove it";
    if (is_picture && unsaid && has_colour(&asset->picture))
        return ": its PNG is in colour, so it needs an \"encoding\": \"terrain_rgb\" or "
               "\"terrarium\" for map tiles, or \"gray\" to take brightness for height";
    if (is_picture && (unsaid || keys->encoding == ENCODING_GRAY))
        return isnan(keys->scale[0]) && isnan(keys->shift[0]) && isnan(keys->gap_height)
                   ? NULL
                   : ": \"scale\", \"position\" and \"gap_height\" are for true heights; place a "
                     "gray picture with \"heights\" or a box";
    if (!isnan(keys->heights[0]))
        return ".heights: the file has true heights; remove it, and to change them give \"scale\" "
               "or \"position\"";
    FOR_AXES(a) {
        if (keys->scale[a] < 1e-12) return ".scale: must be positive";
    }
    return NULL;
}

static bool choose_scale(const ShapeKeys *keys, const Asset *asset, const char *place,
                         Report *report, TerrainPlan *plan) {
    const Survey *survey = &asset->survey;
    bool given = !isnan(keys->scale[0]), known = true;
    FOR_AXES(a) {
        plan->scale[a] = given ? keys->scale[a] : asset->picture.pixels ? 1 : survey->units[a];
        plan->shift[a] = isnan(keys->shift[0]) ? 0 : keys->shift[a];
        known &= !isnan(plan->scale[a]);
    }
    if (!given && *survey->remark.text)
        report_message(report, known ? PBMPM_WARNING : PBMPM_ERROR, "%s.file: %s %s%s", place,
                       path_excerpt(asset->path).text, survey->remark.text,
                       known ? "" : ", or give a \"scale\" for x, y and z");
    return known;
}

/* In the scene. A raster's samples stand for the squares around them. */
static void find_extent(const Survey *survey, const TerrainPlan *plan, double min[3],
                        double max[3]) {
    survey_bounds(survey, min, max);
    FOR_AXES(a) {
        double half = a < 2 ? survey->spacing[a] / 2 : 0;
        min[a] = (min[a] - half) * plan->scale[a] + plan->shift[a];
        max[a] = (max[a] + half) * plan->scale[a] + plan->shift[a];
    }
}

/* Only the ground in the tank is needed, unless it moves. */
static bool place_on_map(const ShapeMaker *maker, const Survey *survey, const char *place,
                         TerrainPlan *plan, Shape *box) {
    const Grid *grid = maker->grid;
    double min[3], max[3], center[3] = {0}, size[3] = {1, 1, 1};
    find_extent(survey, plan, min, max);
    bool meets = true, covers = true;
    for (int a = 0; a < 2; a++) {
        double slack = fmax(grid->cell_size, survey->spacing[a] * plan->scale[a]);
        meets &= min[a] < grid->max[a] && max[a] > grid->min[a];
        covers &= min[a] < grid->min[a] + slack && max[a] > grid->max[a] - slack;
        double low = maker->may_move ? min[a] : grid->min[a];
        double high = maker->may_move ? max[a] : grid->max[a];
        center[a] = (low + high) / 2;
        size[a] = fmax(high - low, grid->cell_size);
        plan->min[a] = (center[a] - size[a] / 2 - plan->shift[a]) / plan->scale[a];
        plan->max[a] = (center[a] + size[a] / 2 - plan->shift[a]) / plan->scale[a];
    }
    *box = shape_box(center, size, (double[3]){0});
    if (covers || maker->may_move) return true;
    ShortString extent = short_string("covers x from %.10g to %.10g and y from %.10g to %.10g",
                                      min[0], max[0], min[1], max[1]);
    if (meets)
        report_warning(maker->report,
                       "%s: %s, which is only part of the tank; beyond that its edge goes on",
                       place, extent.text);
    else
        report_fault(maker->report,
                     "%s: %s, all outside the grid; put the grid there, or give \"position\": "
                     "[%.10g, %.10g, %.10g] to bring its lowest corner to the grid's",
                     place, extent.text, plan->shift[0] + grid->min[0] - min[0],
                     plan->shift[1] + grid->min[1] - min[1],
                     plan->shift[2] + grid->min[2] - min[2]);
    return meets;
}

/* The box of true heights gives only their x and y. */
static bool stretch_over_box(const ShapeMaker *maker, ShapeKeys *keys, const Asset *asset,
                             const char *place, TerrainPlan *plan, Shape *box) {
    if (!asset->picture.pixels && isnan(keys->min[0]) && isnan(keys->center[0]))
        report_warning(maker->report,
                       "%s.file: %s has no GeoTIFF tags, and no world file is read, so it is "
                       "stretched over the tank; export it as a GeoTIFF, or give its box",
                       place, path_excerpt(asset->path).text);
    if (!make_picture_box(maker, keys, place, box)) return false;
    if (!plan->has_true_heights) return true;
    vector_advance(box->center, 1, plan->shift, box->center);
    box->center[2] = 0;
    double min[3], max[3];
    survey_bounds(&asset->survey, min, max);
    memcpy(plan->min, min, sizeof plan->min);
    memcpy(plan->max, max, sizeof plan->max);
    return true;
}

bool plan_terrain(const ShapeMaker *maker, ShapeKeys *keys, const Asset *asset, const char *place,
                  TerrainPlan *plan, Shape *box) {
    const char *wrong = check_keys(keys, asset);
    if (wrong) {
        report_fault(maker->report, "%s%s", place, wrong);
        return false;
    }
    const Survey *survey = &asset->survey;
    plan->encoding = keys->encoding == NOT_CHOSEN ? ENCODING_GRAY : (Encoding)keys->encoding;
    plan->has_true_heights = !asset->picture.pixels || plan->encoding != ENCODING_GRAY;
    plan->gap_height = isnan(keys->gap_height) ? INFINITY : keys->gap_height;
    plan->is_on_map = (survey->spacing[0] > 0 || survey->points.count) && isnan(keys->min[0]) &&
                      isnan(keys->center[0]);
    return choose_scale(keys, asset, place, maker->report, plan) &&
           (plan->is_on_map ? place_on_map(maker, survey, place, plan, box)
                            : stretch_over_box(maker, keys, asset, place, plan, box));
}

bool terrain_plans_match(const TerrainPlan *one, const TerrainPlan *other) {
    bool match = one->encoding == other->encoding && one->is_on_map == other->is_on_map &&
                 one->gap_height == other->gap_height && one->scale[2] == other->scale[2] &&
                 one->shift[2] == other->shift[2];
    for (int a = 0; a < 2; a++)
        match &= one->min[a] == other->min[a] && one->max[a] == other->max[a];
    return match;
}

/* ---- Making ---- */

/* The part of the file that a box needs, as a raster of its own. */
typedef struct {
    Raster raster;
    RasterWindow window;
    size_t bridged; /* samples that were interpolated between distant points */
} Ground;

static bool crop_raster(const Survey *survey, const TerrainPlan *plan, Ground *ground) {
    int first[2], last[2];
    ground->window = raster_whole(&survey->raster, 0, 0);
    for (int a = 0; a < 2; a++) {
        double *span = ground->window.spans[a], end = span[1];
        if (plan->is_on_map) {
            span[0] = (plan->min[a] - survey->origin[a]) / survey->spacing[a];
            span[1] = (plan->max[a] - survey->origin[a]) / survey->spacing[a];
        }
        first[a] = (int)fmin(fmax(floor(span[0]) - CROP_MARGIN, 0), end);
        last[a] = (int)fmin(fmax(ceil(span[1]) + CROP_MARGIN, 0), end);
        span[0] -= first[a];
        span[1] -= first[a];
    }
    ground->window.raster = &ground->raster;
    return raster_crop(&survey->raster, first, last, &ground->raster);
}

static bool cut_ground(const Asset *asset, const TerrainPlan *plan, const PictureBox *box,
                       Ground *ground) {
    const Survey *survey = &asset->survey;
    if (survey->raster.heights) return crop_raster(survey, plan, ground);
    double counts[2];
    heightmap_node_counts((double[]){box->size[0] / box->cell_size, box->size[1] / box->cell_size},
                          counts);
    bool made = asset->picture.pixels
                    ? raster_of_picture(&asset->picture, plan->encoding, &ground->raster)
                    : raster_create((int)counts[0], (int)counts[1], &ground->raster) &&
                          raster_from_points(&survey->points, plan->min, plan->max, &ground->raster,
                                             &ground->bridged);
    ground->window = raster_whole(&ground->raster, 0, GRAY_WHITE);
    return made;
}

/* Of the samples that the box reaches: how many there are, and how many are gaps. */
static void count_in_window(const RasterWindow *window, size_t *count, size_t *gaps) {
    int ends[2][2];
    for (int a = 0; a < 2; a++)
        for (int side = 0; side < 2; side++)
            ends[a][side] = (int)fmin(fmax((side ? ceil : floor)(window->spans[a][side]), 0),
                                      window->raster->counts[a] - 1);
    for (int j = ends[1][0]; j <= ends[1][1]; j++)
        for (int i = ends[0][0]; i <= ends[0][1]; i++) {
            ++*count;
            *gaps += isnan(*raster_at(window->raster, i, j)) != 0;
        }
}

static bool close_gaps(const TerrainPlan *plan, bool from_points, const char *place, Report *report,
                       Ground *ground) {
    Raster *raster = &ground->raster;
    size_t count = 0, gaps = 0;
    count_in_window(&ground->window, &count, &gaps);
    if (gaps == count) {
        report_fault(report, "%s: %s; check where the grid lies, and the file", place,
                     from_points ? "its points enclose none of the ground in the tank"
                                 : "has only gaps in the tank");
        return false;
    }
    double percent = 100 / (double)count;
    ShortString lacking =
        from_points ? short_string("%.2g%% of the ground lies outside its points", percent * gaps)
                    : short_string("%zu of the %zu samples in use have no data", gaps, count);
    if (gaps && isinf(plan->gap_height))
        report_warning(report,
                       "%s: %s; the gaps are filled smoothly from their rims, unless you give a "
                       "\"gap_height\"",
                       place, lacking.text);
    else if (gaps)
        report_note(report, "%s: %s; the gaps are at %g m", place, lacking.text, plan->gap_height);
    if ((double)ground->bridged >= NOTABLE_SHARE * (double)count)
        report_warning(report,
                       "%s: %.2g%% of the ground lies in wide gaps between its points, which are "
                       "bridged by flat triangles",
                       place, percent * ground->bridged);
    for (size_t i = 0; isfinite(plan->gap_height) && i < raster_size(raster); i++)
        if (isnan(raster->heights[i]))
            raster->heights[i] = (float)((plan->gap_height - plan->shift[2]) / plan->scale[2]);
    return raster_fill_gaps(raster) || report_allocation(report, NULL);
}

/* Sets the box's z to hold the heights. They must come between the floor and the lid. */
static bool fit_heights(const ShapeMaker *maker, const TerrainPlan *plan, const char *place,
                        Ground *ground, PictureBox *box) {
    const Grid *grid = maker->grid;
    RasterWindow *window = &ground->window;
    raster_range(&ground->raster, &window->bottom, &window->top);
    double low = window->bottom * plan->scale[2] + plan->shift[2];
    double high = window->top * plan->scale[2] + plan->shift[2];
    box->size[2] = fmax(high - low, grid->cell_size);
    box->center[2] = low + box->size[2] / 2;
    window->top = window->bottom + box->size[2] / plan->scale[2];
    if (maker->may_move || (low < grid->max[2] && high >= grid->min[2])) return true;
    report_fault(maker->report,
                 "%s: its heights there run from %.6g to %.6g m, and the grid from %g to %g; move "
                 "the grid, or give a \"position\"",
                 place, low, high, grid->min[2], grid->max[2]);
    return false;
}

bool make_terrain(ShapeMaker *maker, const Asset *asset, const TerrainPlan *plan, PictureBox box,
                  const char *place, Shape *shape) {
    double cells[2] = {box.size[0] / box.cell_size, box.size[1] / box.cell_size};
    if (!(cells[0] * cells[1] <= MAX_SURFACE_CELLS && fmax(cells[0], cells[1]) <= MAX_CELLS_ACROSS))
        return accept_sampled(maker, SHAPE_TOO_DETAILED, place, "", shape);
    Report *report = maker->report;
    Ground ground = {0};
    bool made =
        (cut_ground(asset, plan, &box, &ground) || report_allocation(report, NULL)) &&
        close_gaps(plan, asset->survey.points.count, place, report, &ground) &&
        (!plan->has_true_heights || fit_heights(maker, plan, place, &ground, &box)) &&
        accept_sampled(maker, shape_heightmap(&ground.window, &box, shape), place, "", shape);
    free(ground.raster.heights);
    return made;
}
