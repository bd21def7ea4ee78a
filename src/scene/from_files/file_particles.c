#include "scene/from_files/file_particles.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/search/point_table.h"
#include "scene/solids.h"

enum { MOST_IN_A_CELL = 4096 };

/* A frame's particle may lie this far into a wall or a collider. */
static const double ON_SURFACE = 0.25;

/* The ranges keep a particle inside that of a float, as those of the scene's keys do. */
static const double MIN_VOLUME = 1e-9, MAX_SPEED = 1e5, MAX_STRESS = 1e13;

/* The cells that hold particles may on average be this full. */
static const double MOST_FILL = 1.5;

/* A particle covers the sub-cells whose centres are within this share of its spacing. It is under 1
 * so that one lattice can touch another, and large enough that disordered ones leave no holes. */
static const double COVERED_SHARE = 0.85;
static const double MOST_COVER_BITS = 0x1p32;

typedef struct {
    const Scene *scene;
    const Spawn *spawn;
    const PointList *points;
    const char *place;
    Report *report;
    FileParticles *particles;
    int material; /* the spawn's */

    /* By the number of each material that the file names: its name, and its number in the scene. */
    const char *names[MAX_MATERIALS];
    int numbers[MAX_MATERIALS];
} Intake;

static bool check_keys(const Spawn *spawn, const char *place, Report *report) {
    const char *key = spawn->counts[0]           ? "counts"
                      : spawn->jitter > 0        ? "jitter"
                      : spawn->hydrostatic       ? "hydrostatic"
                      : spawn->shape_keys.invert ? "invert"
                                                 : NULL;
    if (key) report_fault(report, "%s.%s: does not go with particles; remove it", place, key);
    return !key;
}

/* A name that is wrong or missing is reported with the scene's other names. */
static int material_named(const Scene *scene, const char *name) {
    for (size_t m = 0; name && m < scene->material_count; m++)
        if (scene->materials[m].name && strcmp(name, scene->materials[m].name) == 0) return (int)m;
    return !name && scene->material_count == 1 ? 0 : NOT_CHOSEN;
}

static int name_length(const char *line) {
    return (int)strcspn(line, "\n");
}

/* One whose name the scene lacks keeps its number, as if renamed, unless another has taken that. */
static void match_materials(Intake *intake) {
    const char *line = intake->points->material_names;
    bool is_taken[MAX_MATERIALS] = {0};
    int count = 0;
    for (; line && strchr(line, '\n') && count < MAX_MATERIALS; line = strchr(line, '\n') + 1) {
        int number =
            material_named(intake->scene, short_string("%.*s", name_length(line), line).text);
        if (number != NOT_CHOSEN) is_taken[number] = true;
        intake->names[count] = line;
        intake->numbers[count++] = number;
    }
    for (int m = 0; m < count && (size_t)m < intake->scene->material_count; m++)
        if (intake->numbers[m] == NOT_CHOSEN && !is_taken[m]) intake->numbers[m] = m;
}

static bool refuse_point(const Intake *intake, size_t index, ShortString what) {
    report_fault(intake->report, "%s.file: point %zu has %s", intake->place, index + 1, what.text);
    return false;
}

static bool take_material(const Intake *intake, size_t index, double material,
                          FileParticle *particle) {
    const Scene *scene = intake->scene;
    bool is_number = material >= 0 && material < MAX_MATERIALS && material == floor(material);
    const char *name = is_number ? intake->names[(int)material] : NULL;
    if (name && intake->numbers[(int)material] == NOT_CHOSEN)
        return refuse_point(
            intake, index,
            short_string(
                "the material \"%s\", which the scene lacks; add it, or give a \"material\"",
                excerpt(short_string("%.*s", name_length(name), name).text).text));
    if (!name && (!is_number || material >= (double)scene->material_count))
        return refuse_point(intake, index,
                            short_string("material %g, and the scene's are numbered 0 to %zu; list "
                                         "them as the file's run did, or give a \"material\"",
                                         material, scene->material_count - 1));
    particle->material = (uint32_t)(name ? intake->numbers[(int)material] : material);
    return true;
}

static bool take_matter(const Intake *intake, size_t index, const double *row,
                        FileParticle *particle) {
    const Scene *scene = intake->scene;
    particle->material = (uint32_t)intake->material;
    if (intake->particles->names_materials &&
        !take_material(intake, index, row[COLUMN_MATERIAL], particle))
        return false;
    double h = scene->grid.cell_size, spacing = intake->spawn->shape_keys.spacing;
    double volume =
        spacing > 0 ? pow(spacing / h, 3)
        : intake->points->has[COLUMN_MASS]
            ? row[COLUMN_MASS] / (scene->materials[particle->material].density * h * h * h)
            : pow(scene->solver.particles_per_axis, -3);
    particle->volume = (float)volume;
    return volume >= MIN_VOLUME ||
           refuse_point(
               intake, index,
               short_string("a volume of %.3g cells; give it a mass, or a \"spacing\"", volume));
}

/* A spawn that names a body makes one of all its solids. */
static bool take_body(const Intake *intake, size_t index, double body, FileParticle *particle) {
    if (intake->spawn->body_name ||
        !material_is_solid(&intake->scene->materials[particle->material]))
        return true;
    if (!(body >= 0 && body <= MAX_FILE_POINTS) || body != floor(body))
        return refuse_point(intake, index,
                            short_string("body %g; a solid's is a whole number from 0 to %d", body,
                                         MAX_FILE_POINTS));
    particle->body = (uint32_t)body;
    if (particle->body > intake->particles->last_body)
        intake->particles->last_body = particle->body;
    return true;
}

/* Only snow packs. */
static void take_plastic_state(const Intake *intake, const double *row, FileParticle *particle) {
    MaterialKind kind = intake->scene->materials[particle->material].kind;
    double least = kind == MATERIAL_SNOW ? -MAX_PLASTIC_VOLUME : 0;
    particle->plastic_strain = (float)fmax(row[COLUMN_PLASTIC_STRAIN], 0);
    particle->plastic_volume =
        (float)fmin(fmax(row[COLUMN_PLASTIC_VOLUME], least), MAX_PLASTIC_VOLUME);
    particle->dilation = (float)fmin(fmax(row[COLUMN_DILATION], 0), MAX_PLASTIC_VOLUME);
}

/* Returns the greatest speed within a cell of the particle. */
static double take_motion(const Intake *intake, const double *row, FileParticle *particle) {
    double fastest[3];
    FOR_AXES(a) {
        particle->velocity[a] = (float)row[COLUMN_VELOCITY + a];
        fastest[a] = fabs(row[COLUMN_VELOCITY + a]);
        FOR_AXES(b) {
            double slope = row[COLUMN_VELOCITY_GRADIENT + 3 * a + b];
            particle->velocity_gradient[a][b] = (float)slope;
            fastest[a] += fabs(slope) * intake->scene->grid.cell_size;
        }
    }
    return vector_length(fastest);
}

static bool take_state(const Intake *intake, size_t index, const double *row,
                       FileParticle *particle) {
    double speed = take_motion(intake, row, particle), greatest = 0;
    const bool *has = intake->points->has;
    const double *stress = row + COLUMN_STRESS;
    particle->pressure = (float)(has[COLUMN_PRESSURE] ? row[COLUMN_PRESSURE]
                                                      : -(stress[0] + stress[1] + stress[2]) / 3);
    for (int i = 0; i < 6; i++) {
        particle->stress[i] = has[COLUMN_STRESS] ? (float)stress[i]
                              : i < 3            ? -particle->pressure
                                                 : 0;
        greatest = fmax(greatest, fmaxf(fabsf(particle->stress[i]), fabsf(particle->pressure)));
    }
    take_plastic_state(intake, row, particle);
    return (speed <= MAX_SPEED && greatest <= MAX_STRESS) ||
           refuse_point(intake, index,
                        short_string("a speed of %.3g m/s and a stress of %.3g Pa, and the limits "
                                     "are %g and %g; check the file's units",
                                     speed, greatest, MAX_SPEED, MAX_STRESS));
}

static double scene_coordinate(const Intake *intake, int axis, double in_file) {
    const ShapeKeys *keys = &intake->spawn->shape_keys;
    return in_file * keys->scale[axis] + keys->center[axis];
}

/* Returns whether it is in the tank. */
static bool take_position(const Intake *intake, const double *row, double position[3]) {
    const Grid *grid = &intake->scene->grid;
    FOR_AXES(a) {
        double x = (scene_coordinate(intake, a, row[a]) - grid->min[a]) / grid->cell_size;
        if (!(x >= -ON_SURFACE && x <= grid->cells[a] + ON_SURFACE)) return false;
        position[a] = fmin(fmax(x, 0), grid->cells[a]);
    }
    return true;
}

static bool report_outside(const Intake *intake) {
    size_t count = intake->points->count, outside = count - intake->particles->count;
    if (outside == 0) return true;
    double min[3], max[3];
    point_list_bounds(intake->points, min, max);
    FOR_AXES(a) {
        min[a] = scene_coordinate(intake, a, min[a]);
        max[a] = scene_coordinate(intake, a, max[a]);
    }
    report_message(
        intake->report, outside < count ? PBMPM_WARNING : PBMPM_ERROR,
        "%s: %zu of its %zu points lie outside the grid, and are left out; they run from "
        "[%.10g, %.10g, %.10g] to [%.10g, %.10g, %.10g], and \"position\" moves them",
        intake->place, outside, count, min[0], min[1], min[2], max[0], max[1], max[2]);
    return outside < count;
}

static bool take_points(const Intake *intake) {
    FileParticles *particles = intake->particles;
    for (size_t i = 0; i < intake->points->count; i++) {
        double row[COLUMN_COUNT];
        point_list_row(intake->points, i, row);
        FileParticle *particle = &particles->items[particles->count];
        if (!take_position(intake, row, particle->position)) continue;
        if (!take_matter(intake, i, row, particle) ||
            !take_body(intake, i, row[COLUMN_BODY], particle) ||
            !take_state(intake, i, row, particle))
            return false;
        particles->fastest = fmax(particles->fastest, vector_length(row + COLUMN_VELOCITY));
        particles->uses[particle->material] = true;
        particles->count++;
    }
    return report_outside(intake);
}

/* ---- How full the cells are ---- */

static PointKey cell_of(const void *particles, uint32_t index) {
    const double *position = ((const FileParticles *)particles)->items[index].position;
    return (PointKey){{floor(position[0]), floor(position[1]), floor(position[2])}};
}

/* Points of no stated size share a cell's volume where they would overfill it. `crowds` has a count
 * for the first particle of each cell. */
static bool share_cells(const Intake *intake, const PointTable *cells, uint32_t *crowds) {
    FileParticles *particles = intake->particles;
    bool is_sized = intake->points->has[COLUMN_MASS] || intake->spawn->shape_keys.spacing > 0;
    double cell_count = 0, volume = 0, most = 0;
    for (uint32_t i = 0; i < particles->count; i++) {
        uint32_t *slot = point_table_slot(cells, cell_of(particles, i));
        cell_count += !*slot;
        if (!*slot) *slot = i + 1;
        most = fmax(most, ++crowds[*slot - 1]);
    }
    for (uint32_t i = 0; i < particles->count; i++) {
        float *own = &particles->items[i].volume;
        if (!is_sized)
            *own = fminf(*own, 1.0f / crowds[*point_table_slot(cells, cell_of(particles, i)) - 1]);
        volume += *own;
    }
    if (most > MOST_IN_A_CELL)
        report_fault(intake->report,
                     "%s: has %.0f points in one cell and the limit is %d; check its \"scale\", "
                     "thin it, or use smaller cells",
                     intake->place, most, MOST_IN_A_CELL);
    else if (volume > MOST_FILL * cell_count)
        report_fault(intake->report,
                     "%s: its particles have %.3g times the volume of the cells that hold them; "
                     "check their masses, spacing and density, or use larger cells",
                     intake->place, volume / cell_count);
    return most <= MOST_IN_A_CELL && volume <= MOST_FILL * cell_count;
}

static bool check_cells(const Intake *intake) {
    PointTable cells = {.key_of = cell_of, .owner = intake->particles};
    uint32_t *crowds = calloc(intake->particles->count, sizeof *crowds);
    bool passed = crowds && point_table_reserve(&cells, intake->particles->count)
                      ? share_cells(intake, &cells, crowds)
                      : report_allocation(intake->report, NULL) != NULL;
    free(cells.slots);
    free(crowds);
    return passed;
}

static void warn_of_missing_state(const Intake *intake) {
    const bool *has = intake->points->has;
    bool has_solids = false, has_grains = false;
    for (size_t m = 0; m < intake->scene->material_count; m++) {
        const Material *material = &intake->scene->materials[m];
        if (!intake->particles->uses[m]) continue;
        has_solids |= material_is_solid(material);
        has_grains |= material->kind == MATERIAL_SAND || material->kind == MATERIAL_SNOW;
    }
    if (has_solids && has[COLUMN_PRESSURE] && !has[COLUMN_STRESS])
        report_warning(intake->report,
                       "%s: the file has pressure but not stress, so solids start with no "
                       "shear; add \"stress\" to the output.fields of the run that made it",
                       intake->place);
    if (has_grains && has[COLUMN_PLASTIC_STRAIN] &&
        !(has[COLUMN_PLASTIC_VOLUME] && has[COLUMN_DILATION]))
        report_warning(intake->report,
                       "%s: sand and snow forget how far they have dilated or packed; add "
                       "\"plastic_volume\" and \"dilation\" to the output.fields of the run that "
                       "made the file",
                       intake->place);
}

/* ---- Where they are ---- */

static double reach_of(const FileParticle *particle, int per_cell) {
    return COVERED_SHARE * fmax(cbrtf(particle->volume), 1.0 / per_cell);
}

static void bound_particles(const FileParticles *particles, double min[3], double max[3]) {
    FOR_AXES(a) {
        min[a] = INFINITY;
        max[a] = -INFINITY;
    }
    for (const FileParticle *p = particles->items; p < particles->items + particles->count; p++) {
        double reach = reach_of(p, particles->per_cell);
        FOR_AXES(a) {
            min[a] = fmin(min[a], p->position[a] - reach);
            max[a] = fmax(max[a], p->position[a] + reach);
        }
    }
}

static Shape box_around(const Grid *grid, const FileParticles *particles) {
    double min[3], max[3], center[3], size[3];
    bound_particles(particles, min, max);
    FOR_AXES(a) {
        center[a] = grid->min[a] + (min[a] + max[a]) / 2 * grid->cell_size;
        size[a] = (max[a] - min[a]) * grid->cell_size;
    }
    return shape_box(center, size, (double[3]){0});
}

bool resolve_file_particles(ShapeMaker *maker, size_t index) {
    Scene *scene = maker->scene;
    Spawn *spawn = &scene->spawns[index];
    ShortString place = short_string("spawns[%zu]", index);
    Report *report = maker->report;
    if (!check_keys(spawn, place.text, report)) return false;
    const Asset *asset = read_shape_file(maker, &spawn->shape_keys, ASSET_POINTS, place.text);
    if (!asset || !scene->solver.particles_per_axis) return false;
    const PointList *points = &asset->points;
    maker->file_points += points->count;
    if (maker->file_points > MAX_FILE_POINTS) {
        report_fault(report, "%s: takes the scene past the limit of %d particles from files",
                     place.text, MAX_FILE_POINTS);
        return false;
    }
    FileParticles *particles = spawn->particles = calloc(1, sizeof *particles);
    if (particles) particles->items = calloc(points->count, sizeof *particles->items);
    if (!particles || !particles->items) return report_allocation(report, NULL);
    particles->per_cell = scene->solver.particles_per_axis;
    particles->names_materials = points->has[COLUMN_MATERIAL] && !spawn->material_name;
    Intake intake = {scene,
                     spawn,
                     points,
                     place.text,
                     report,
                     particles,
                     .material = material_named(scene, spawn->material_name)};
    match_materials(&intake);
    if ((intake.material == NOT_CHOSEN && !particles->names_materials) || !take_points(&intake) ||
        !check_cells(&intake))
        return false;
    warn_of_missing_state(&intake);
    spawn->shape = box_around(&scene->grid, particles);
    return true;
}

static size_t bit_of(const FileParticles *particles, const int at[3]) {
    return ((size_t)at[2] * particles->counts[1] + at[1]) * particles->counts[0] + at[0];
}

static void cover(FileParticles *particles, const FileParticle *particle) {
    double reach = reach_of(particle, particles->per_cell);
    int low[3], high[3], at[3];
    FOR_AXES(a) {
        double centre = particle->position[a] * particles->per_cell - 0.5 - particles->first[a];
        low[a] = (int)fmax(ceil(centre - reach * particles->per_cell), 0);
        high[a] = (int)fmin(floor(centre + reach * particles->per_cell), particles->counts[a] - 1);
    }
    for (at[2] = low[2]; at[2] <= high[2]; at[2]++)
        for (at[1] = low[1]; at[1] <= high[1]; at[1]++)
            for (at[0] = low[0]; at[0] <= high[0]; at[0]++)
                particles->covered[bit_of(particles, at) / 8] |= 1U << bit_of(particles, at) % 8;
}

static bool note_covered(FileParticles *particles, size_t index, Report *report) {
    double min[3], max[3], bits = 1;
    bound_particles(particles, min, max);
    FOR_AXES(a) {
        particles->first[a] = (int)floor(min[a] * particles->per_cell);
        particles->counts[a] = (int)ceil(max[a] * particles->per_cell) - particles->first[a];
        bits *= particles->counts[a];
    }
    if (bits > MOST_COVER_BITS) {
        report_fault(report, "spawns[%zu]: spreads too far to keep later spawns out; list it last",
                     index);
        return false;
    }
    particles->covered = report_allocation(report, calloc((size_t)bits / 8 + 1, 1));
    for (size_t i = 0; particles->covered && i < particles->count; i++)
        cover(particles, &particles->items[i]);
    return particles->covered;
}

bool place_file_particles(const Scene *scene, const Layout *layout, size_t index, Report *report) {
    FileParticles *particles = scene->spawns[index].particles;
    size_t count = particles->count;
    particles->count = 0;
    for (size_t i = 0; i < count; i++)
        if (layout_is_vacant(layout, index, particles->items[i].position, ON_SURFACE))
            particles->items[particles->count++] = particles->items[i];
    if (particles->count < count)
        report_message(report, particles->count ? PBMPM_WARNING : PBMPM_ERROR,
                       "spawns[%zu]: %zu of its %zu points lie in colliders or earlier spawns, and "
                       "are left out",
                       index, count - particles->count, count);
    return particles->count &&
           (index + 1 == scene->spawn_count || note_covered(particles, index, report));
}

bool file_particles_cover(const FileParticles *particles, const double point[3]) {
    int at[3];
    FOR_AXES(a) {
        double place = floor(point[a] * particles->per_cell) - particles->first[a];
        if (!particles->covered || !(place >= 0 && place < particles->counts[a])) return false;
        at[a] = (int)place;
    }
    return particles->covered[bit_of(particles, at) / 8] >> bit_of(particles, at) % 8 & 1;
}

void file_particles_destroy(FileParticles *particles) {
    if (!particles) return;
    free(particles->items);
    free(particles->covered);
    free(particles);
}
