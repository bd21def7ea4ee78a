/* Building an SDF. Each root is built alone and in a fixed order, whatever the thread count. */
#include <stdatomic.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/threads.h"
#include "geometry/mesh.h"
#include "geometry/sdf_octree.h"
#include "geometry/search/point_table.h"
#include "math/tensor.h"

enum {
    CENTRE_STEPS = 13,
    MOST_ROOTS_ACROSS = 12,
    MAX_SAMPLES = 1 << 26,
    BYTES_PER_SURFACE_CELL = 400,
};
static const double HALF_DIAGONAL = 0.8661, SMALLEST_LEAF = 0.25;

typedef struct {
    const Sdf *sdf;
    SdfSampler sampler;
    void *user;
    _Atomic size_t sample_count;
    _Atomic bool out_of_memory;
} Job;

/* Where a sample is, which only the builder needs. */
typedef struct {
    int32_t ticks[3];
    float clearance;
} SampleSite;

typedef struct {
    Job *job;
    Root *root;
    SampleSite *sites;
    SdfQuery query;   /* the last one */
    PointTable table; /* of the samples, by their ticks */
    size_t sample_count, sample_capacity, site_capacity, branch_count, branch_capacity;
} Builder;

typedef struct {
    int32_t low[3], side; /* in ticks */
    uint32_t corners[8];  /* samples */
} Cube;

static PointKey key_of_sample(const void *builder, uint32_t index) {
    const int32_t *ticks = ((const Builder *)builder)->sites[index].ticks;
    return (PointKey){{ticks[0], ticks[1], ticks[2]}};
}

/* For the samples of a branch, and those that test its octants. */
static bool make_room(Builder *builder) {
    while (builder->sample_count + 5 * 5 * 5 > builder->sample_capacity)
        if (!array_grow(&builder->root->samples, &builder->sample_capacity, sizeof(Sample)) ||
            !array_grow(&builder->sites, &builder->site_capacity, sizeof(SampleSite)))
            return false;
    return point_table_reserve(&builder->table, builder->sample_capacity) &&
           ARRAY_MAKE_ROOM(builder->root->branches, builder->branch_count,
                           builder->branch_capacity);
}

static void point_at(const Builder *builder, const int32_t ticks[3], double point[3]) {
    FOR_AXES(a)
        point[a] = builder->job->sdf->min[a] + (double)ticks[a] / TICKS;
}

/* The cube's corner whose clearance reaches furthest past the point. */
static SdfQuery best_nearby(const Builder *builder, const Cube *cube, const int32_t ticks[3]) {
    const SampleSite *best = &builder->sites[cube->corners[0]];
    double furthest = -INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        const SampleSite *site = &builder->sites[cube->corners[corner]];
        double arm[3];
        FOR_AXES(a)
            arm[a] = site->ticks[a] - ticks[a];
        double reach = TICKS * fabsf(site->clearance) - vector_length(arm);
        best = reach > furthest ? site : best;
        furthest = greater(reach, furthest);
    }
    SdfQuery nearby = {.clearance = best->clearance};
    point_at(builder, best->ticks, nearby.point);
    return nearby;
}

/* `steps` counts halves of the cube's side, as in Branch.samples. A root has no corners yet. */
static uint32_t sample_at(Builder *builder, const Cube *cube, int steps, bool has_corners) {
    int halves[3] = {steps % 3, steps / 3 % 3, steps / 9};
    if (has_corners && (halves[0] | halves[1] | halves[2]) % 2 == 0)
        return cube->corners[halves[0] / 2 + halves[1] + 2 * halves[2]];
    SampleSite site = {0};
    FOR_AXES(a)
        site.ticks[a] = cube->low[a] + halves[a] * (cube->side / 2);
    uint32_t *slot = point_table_slot(&builder->table,
                                      (PointKey){{site.ticks[0], site.ticks[1], site.ticks[2]}});
    if (*slot) return *slot - 1;

    SdfQuery *query = &builder->query, nearby;
    point_at(builder, site.ticks, query->point);
    if (has_corners) nearby = best_nearby(builder, cube, site.ticks);
    builder->job->sampler(builder->job->user, has_corners ? &nearby : NULL, query);
    Sample *sample = &builder->root->samples[builder->sample_count];
    sample->distance = (float)query->distance;
    FOR_AXES(a)
        sample->gradient[a] = (float)query->gradient[a];
    site.clearance = (float)query->clearance;
    builder->sites[builder->sample_count++] = site;
    *slot = (uint32_t)builder->sample_count;
    return *slot - 1;
}

static const Sample *corner_of(const Leaf *leaf, int corner) {
    return &leaf->samples[leaf->corners[corner]];
}

/* Along each edge: what a kink between the two slopes could cost, and how far the ends are from
 * lying on one parabola. */
static double smooth_error(const Leaf *leaf) {
    double error = 0;
    UNROLLED
    for (int corner = 0; corner < 8; corner++)
        FOR_AXES(a) {
            if (corner >> a & 1) continue;
            const Sample *from = corner_of(leaf, corner), *to = corner_of(leaf, corner | 1 << a);
            double rises[2] = {leaf->side * from->gradient[a], leaf->side * to->gradient[a]};
            error = greater(error, fabs(rises[1] - rises[0]) / 8);
            error =
                greater(error, fabs(to->distance - from->distance - (rises[0] + rises[1]) / 2) / 2);
        }
    return error;
}

/* At each corner, and at its nearest point of the surface. The corners alone would let the plane of
 * one thin wall cut a slit in another that it meets. */
static double planes_error(const Leaf *leaf, Fit fit, double tolerance) {
    double error = 0;
    UNROLLED
    for (int corner = 0; corner < 8; corner++) {
        const Sample *sample = corner_of(leaf, corner);
        float place[3] = {(float)(corner & 1), (float)(corner >> 1 & 1), (float)(corner >> 2)};
        error = greater(error, fabsf(leaf_distance(leaf, fit, place) - sample->distance));
        FOR_AXES(a)
            place[a] -= sample->distance * sample->gradient[a] / leaf->side;
        error = greater(error, fabsf(leaf_distance(leaf, fit, place)));
        if (error > tolerance) break;
    }
    return error;
}

static double distance_at(Builder *builder, const Cube *cube, int steps) {
    return builder->root->samples[sample_at(builder, cube, steps, true)].distance;
}

static bool is_one_wall(const Leaf *leaf) {
    for (int corner = 1; corner < 8; corner++) {
        double cosine = 0;
        FOR_AXES(a)
            cosine += corner_of(leaf, 0)->gradient[a] * corner_of(leaf, corner)->gradient[a];
        if (fabs(cosine) < 0.95) return false;
    }
    return true;
}

/* Tests the fit between the corners, where a face may lie that is nearest to none of them. The
 * centre is enough for a single flat wall, and the smallest leaves have no room to hide one. */
static double midway_error(Builder *builder, const Cube *cube, const Leaf *leaf, Fit fit,
                           double tolerance) {
    if (leaf->side <= SMALLEST_LEAF) return 0;
    int count = fit == FIT_HIGHEST && is_one_wall(leaf) ? 1 : 27;
    double error = 0;
    for (int n = 0; n < count && error <= tolerance; n++) {
        int steps = (CENTRE_STEPS + n) % 27, halves[3] = {steps % 3, steps / 3 % 3, steps / 9};
        const float place[3] = {(float)halves[0] / 2, (float)halves[1] / 2, (float)halves[2] / 2};
        error = greater(error,
                        fabs(leaf_distance(leaf, fit, place) - distance_at(builder, cube, steps)));
    }
    return error;
}

/* A wall's middle lies between two corners whose gradients point away from each other. */
static void note_walls(Builder *builder, const Leaf *leaf) {
    float *least = &builder->root->least_thickness;
    for (int one = 0; one < 8; one++)
        for (int other = 0; other < one; other++) {
            const Sample *from = corner_of(leaf, one), *to = corner_of(leaf, other);
            if (real_dot(from->gradient, to->gradient) > -0.5F) continue;
            float apart = 0;
            FOR_AXES(a)
                apart += leaf->side / 2 * (float)((other >> a & 1) - (one >> a & 1)) *
                         (to->gradient[a] - from->gradient[a]);
            if (apart > 0) *least = fminf(*least, apart - from->distance - to->distance);
        }
}

/* For a cube no larger than a cell. Returns FIT_COUNT if it should be split. */
static Fit choose_near_fit(Builder *builder, const Cube *cube) {
    Leaf leaf = {.samples = builder->root->samples, .side = (float)cube->side / TICKS};
    double nearest = INFINITY;
    for (int corner = 0; corner < 8; corner++) {
        leaf.corners[corner] = (int32_t)cube->corners[corner];
        nearest = lesser(nearest, fabsf(corner_of(&leaf, corner)->distance));
    }
    double tolerance = 0.015 + 0.025 * nearest;
    if (smooth_error(&leaf) <= tolerance) return FIT_SMOOTH;
    note_walls(builder, &leaf);
    /* Where walls meet, a thin one could lie between the samples that test a whole cell. */
    if (leaf.side == 1 && !is_one_wall(&leaf)) return FIT_COUNT;
    for (Fit fit = FIT_HIGHEST; fit <= FIT_LOWEST; fit++)
        if (planes_error(&leaf, fit, tolerance) <= tolerance &&
            midway_error(builder, cube, &leaf, fit, tolerance) <= tolerance)
            return fit;
    return leaf.side > (nearest < 0.5 ? SMALLEST_LEAF : 0.5) ? FIT_COUNT : FIT_SMOOTH;
}

static Fit choose_fit(Builder *builder, const Cube *cube) {
    double low[3], side = (double)cube->side / TICKS;
    point_at(builder, cube->low, low);
    FOR_AXES(a) {
        if (low[a] > builder->job->sdf->max[a]) return FIT_BOUND; /* it is never read */
    }
    if (side <= 1) return choose_near_fit(builder, cube);
    double clear = fabs(distance_at(builder, cube, CENTRE_STEPS));
    return clear > greater(SDF_BAND + HALF_DIAGONAL * side, 1.5 * side) ? FIT_BOUND : FIT_COUNT;
}

/* Adds the cube's branch, and all below it. */
static bool add_branch(Builder *builder, const Cube *cube) {
    Job *job = builder->job;
    if (!make_room(builder)) job->out_of_memory = true;
    if (job->out_of_memory || job->sample_count > MAX_SAMPLES) return false;
    size_t index = builder->branch_count++, samples_before = builder->sample_count;
    Branch branch;
    for (int steps = 0; steps < 27; steps++)
        branch.samples[steps] = sample_at(builder, cube, steps, index > 0);
    Cube octants[8];
    for (int octant = 0; octant < 8; octant++) {
        Cube *part = &octants[octant];
        part->side = cube->side / 2;
        FOR_AXES(a)
            part->low[a] = cube->low[a] + (octant >> a & 1) * part->side;
        for (int corner = 0; corner < 8; corner++)
            part->corners[corner] = branch.samples[corner_sample(octant) + corner_sample(corner)];
        branch.octants[octant] = choose_fit(builder, part);
    }
    job->sample_count += builder->sample_count - samples_before;
    for (int octant = 0; octant < 8; octant++) {
        if (branch.octants[octant] != FIT_COUNT) continue;
        branch.octants[octant] += (uint32_t)builder->branch_count;
        if (!add_branch(builder, &octants[octant])) return false;
    }
    builder->root->branches[index] = branch;
    return true;
}

static void build_root(Job *job, Sdf *sdf, int index) {
    Builder builder = {.job = job,
                       .root = &sdf->roots[index],
                       .table = {.key_of = key_of_sample, .owner = &builder}};
    Cube cube = {.side = 1 << sdf->root_level};
    FOR_AXES(a) {
        cube.low[a] = index % sdf->counts[a] * cube.side;
        index /= sdf->counts[a];
    }
    builder.root->least_thickness = (float)(2 * SDF_BAND);
    add_branch(&builder, &cube);
    builder.root->branch_count = builder.branch_count;
    builder.root->sample_count = builder.sample_count;
    free(builder.sites);
    free(builder.table.slots);
}

ShapeStatus sdf_check_size(double area, const double min[3], const double max[3]) {
    FOR_AXES(a) {
        if (!(max[a] - min[a] <= MAX_CELLS_ACROSS)) return SHAPE_TOO_DETAILED;
    }
    if (!(area <= MAX_SURFACE_CELLS)) return SHAPE_TOO_DETAILED;
    return area * BYTES_PER_SURFACE_CELL > memory_limit() ? SHAPE_NO_MEMORY : SHAPE_MADE;
}

ShapeStatus sdf_create(SdfSampler sampler, void *user, const double min[3], const double max[3],
                       Sdf **sdf) {
    /* Not round, so that the flat faces of a CAD model do not pass through samples. */
    static const double MARGINS[3] = {SDF_BAND + 0.0617, SDF_BAND + 0.0731, SDF_BAND + 0.0453};
    Sdf head = {.root_level = 5};
    FOR_AXES(a) {
        head.min[a] = min[a] - MARGINS[a];
        head.max[a] = max[a] + MARGINS[a];
        while ((head.max[a] - head.min[a]) * TICKS > MOST_ROOTS_ACROSS << head.root_level)
            head.root_level++;
    }
    FOR_AXES(a)
        head.counts[a] = ((int)((head.max[a] - head.min[a]) * TICKS) >> head.root_level) + 1;
    int root_count = sdf_root_count(&head);
    Sdf *made = calloc(1, sizeof(Sdf) + root_count * sizeof(Root));
    if (!made) return SHAPE_NO_MEMORY;
    *made = head;
    Job job = {.sdf = made, .sampler = sampler, .user = user};
#pragma omp parallel for schedule(dynamic) num_threads(pbmpm_default_threads())
    for (int index = 0; index < root_count; index++)
        build_root(&job, made, index);
    if (job.out_of_memory || job.sample_count > MAX_SAMPLES) {
        sdf_destroy(made);
        return job.out_of_memory ? SHAPE_NO_MEMORY : SHAPE_TOO_DETAILED;
    }
    *sdf = made;
    return SHAPE_MADE;
}

double sdf_least_thickness(const Sdf *sdf) {
    double least = INFINITY;
    for (int i = 0; i < sdf_root_count(sdf); i++)
        least = lesser(least, sdf->roots[i].least_thickness);
    return greater(least, 0);
}

void sdf_destroy(Sdf *sdf) {
    if (!sdf) return;
    for (int i = 0; i < sdf_root_count(sdf); i++) {
        free(sdf->roots[i].branches);
        free(sdf->roots[i].samples);
    }
    free(sdf);
}
