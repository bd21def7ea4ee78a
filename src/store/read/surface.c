#include "store/read/surface.h"

#include "base/log.h"
#include "geometry/search/triangle_tree.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A collider's signed distance. A primitive uses the scene's own shape. Any other uses its
 * triangles in the run, so that the scene's mesh and picture files are not needed. */
typedef struct {
    bool primitive;
    Shape shape;
    TriangleTree *tree;
    double min[3], max[3]; /* of the triangles */
    bool shell, inverted;
    double half_thickness;
} ColliderSdf;

struct ColliderSdfs {
    int64_t frame;
    size_t count;
    double reach; /* beyond which a lower bound on the distance will do */
    RunColliders colliders;
    Pose *poses;
    ColliderSdf items[];
};

enum { REACH_CELLS = 3 };

static double distance_to(const ColliderSdf *sdf, const double point[3], double reach) {
    if (sdf->primitive) return shape_distance(&sdf->shape, point);
    if (!sdf->tree) return INFINITY;
    double gap[3], away[3];
    FOR_AXES(a)
        gap[a] = fmax(fmax(sdf->min[a] - point[a], point[a] - sdf->max[a]), 0);
    double beyond = vector_length(gap) - sdf->half_thickness;
    if (beyond > reach) return sdf->inverted ? -beyond : beyond;
    const Triangle *guess = NULL;
    double distance = triangle_tree_distance(sdf->tree, point, INFINITY, &guess, away);
    if (sdf->shell) return distance - sdf->half_thickness;
    double winding = triangle_tree_layers(sdf->tree, point);
    return winding + sdf->inverted > 0.5 ? -distance : distance;
}

static double nearest_collider(const void *user, const double point[3]) {
    const struct ColliderSdfs *sdfs = user;
    double nearest = INFINITY;
    for (size_t i = 0; i < sdfs->count; i++)
        nearest = fmin(nearest, distance_to(&sdfs->items[i], point, sdfs->reach));
    return nearest;
}

/* The areas of a closed surface cancel as vectors, and its volume is negative if it faces in. */
static void classify(ColliderSdf *sdf, const TriangleList *list, double thickness) {
    double area = 0, net_area[3] = {0}, volume = 0;
    for (size_t t = 0; t < list->count; t++) {
        double normal[3], own = triangle_normal(&list->items[t], normal);
        area += own;
        FOR_AXES(a) {
            net_area[a] += own * normal[a];
            volume += own * normal[a] * (list->items[t].corners[0][a] - sdf->min[a]) / 3;
        }
    }
    sdf->shell = thickness > 0 || vector_length(net_area) > 1e-3 * area;
    sdf->inverted = !sdf->shell && volume < 0;
    sdf->half_thickness = thickness / 2;
}

static bool make_tree(ColliderSdf *sdf, const IndexedMesh *surface, size_t owner,
                      double thickness) {
    TriangleList list = {0};
    bool made = true;
    for (size_t t = 0; t < surface->triangle_count && made; t++) {
        if ((size_t)surface->owners[t] != owner) continue;
        Triangle triangle = indexed_mesh_triangle(surface, t);
        made = triangle_list_add(&list, &triangle);
    }
    triangle_tree_destroy(sdf->tree);
    sdf->tree = made && list.count ? triangle_tree_create(&list) : NULL;
    triangle_list_bounds(&list, sdf->min, sdf->max);
    classify(sdf, &list, thickness);
    free(list.items);
    return made && (sdf->tree || list.count == 0);
}

static bool place(struct ColliderSdfs *sdfs, const Collider *collider, size_t index,
                  bool same_file) {
    ColliderSdf *sdf = &sdfs->items[index];
    const ShapeKeys *keys = &collider->shape_keys;
    bool fixed = collider_is_fixed(collider), rigid = sdfs->colliders.rigid[index];
    sdf->primitive = !keys->file && !keys->part_count && (rigid || !fixed);
    if (sdf->primitive) {
        sdf->shape = fixed ? collider->shape : shape_posed(&collider->shape, &sdfs->poses[index]);
        return true;
    }
    if (sdf->tree && (same_file || (fixed && rigid))) return true;
    double thickness = keys->kind == SHAPE_MESH && rigid ? fmax(keys->thickness, 0) : 0;
    return make_tree(sdf, &sdfs->colliders.surface, index, thickness);
}

static struct ColliderSdfs *create_sdfs(const Scene *scene) {
    size_t count = scene->collider_count;
    struct ColliderSdfs *sdfs = calloc(1, sizeof *sdfs + count * sizeof(ColliderSdf));
    if (!sdfs) return NULL;
    sdfs->frame = -1;
    sdfs->count = count;
    sdfs->reach = REACH_CELLS * scene->grid.cell_size;
    sdfs->poses = calloc(count, sizeof *sdfs->poses);
    return sdfs;
}

static pbmpm_status place_sdfs(RunSurfacer *surfacer, int64_t frame, const pbmpm_log *log) {
    const StoredRun *run = surfacer->run;
    if (!surfacer->sdfs) surfacer->sdfs = create_sdfs(run->scene);
    struct ColliderSdfs *sdfs = surfacer->sdfs;
    bool room = sdfs && sdfs->poses;
    if (room && sdfs->frame != frame) {
        bool same_file =
            sdfs->frame >= 0 && run->collider_files[sdfs->frame] == run->collider_files[frame];
        sdfs->frame = -1;
        pbmpm_status status = run_read_colliders(run, frame, log, &sdfs->colliders);
        if (!status) status = run_read_poses(run, frame, log, sdfs->poses);
        if (status) return status;
        for (size_t i = 0; i < sdfs->count && room; i++)
            room = place(sdfs, &run->scene->colliders[i], i, same_file);
        if (room) sdfs->frame = frame;
    }
    return room ? PBMPM_OK : log_out_of_memory(log, run->directory);
}

pbmpm_status run_surface(RunSurfacer *surfacer, const RunFrame *frame, int material,
                         const float *scalars, const pbmpm_log *log, SurfaceMesh *mesh) {
    *mesh = (SurfaceMesh){0};
    const Scene *scene = surfacer->run->scene;
    const FrameArrays *particles = &frame->particles;
    if (material > 0 && !particles->material) return PBMPM_OK;
    ParticleCloud cloud = {
        .count = frame->count,
        .positions = (const float(*)[3])particles->position,
        .velocities = (const float(*)[3])particles->velocity,
        .masses = particles->mass,
        .densities = particles->density,
        .materials = particles->material,
        .scalars = scalars,
    };
    SurfaceOptions options = {
        .material = material,
        .spacing = surfacer->run->spacing,
        .voxel_size = surfacer->voxel_size,
        .threads = surfacer->threads,
    };
    memcpy(options.min, scene->grid.min, sizeof options.min);
    memcpy(options.max, scene->grid.max, sizeof options.max);
    memcpy(options.walls, scene->grid.walls, sizeof options.walls);
    if (scene->collider_count > 0) {
        pbmpm_status status = place_sdfs(surfacer, frame->number, log);
        if (status) return status;
        options.collider_distance = nearest_collider;
        options.colliders = surfacer->sdfs;
    }
    return surface_reconstruct(&cloud, &options, log, mesh);
}

void run_surfacer_free(RunSurfacer *surfacer) {
    struct ColliderSdfs *sdfs = surfacer->sdfs;
    if (!sdfs) return;
    for (size_t i = 0; i < sdfs->count; i++)
        triangle_tree_destroy(sdfs->items[i].tree);
    run_colliders_free(&sdfs->colliders);
    free(sdfs->poses);
    free(sdfs);
    surfacer->sdfs = NULL;
}
