/* A mesh's data is measured in the grid's cells, and is turned only by the shape's axes, so that
 * the flat faces of a CAD model line up with its bounding volume hierarchies and its octree. */
#include "geometry/mesh.h"

#include <stdlib.h>

#include "geometry/mesh/repair.h"
#include "geometry/shape_data.h"

/* What the skin encloses, and all within `sheet_radius` of a sheet. */
typedef struct {
    TriangleTree *skin, *exposed, *sheets;
    double sheet_radius;
} Interior;

/* Scaled and upright, in cells. A quarter turn about the third axis brings x or y up. */
static Triangle own_triangle(const Triangle *triangle, const MeshOptions *options) {
    Triangle own;
    FOR_AXES(corner) {
        double *point = own.corners[corner];
        FOR_AXES(a)
            point[a] = triangle->corners[corner][a] * options->scale[a] / options->cell_size;
        if (options->up_axis == 2) continue;
        double up = point[options->up_axis];
        point[options->up_axis] = -point[2];
        point[2] = up;
    }
    if ((options->scale[0] < 0) ^ (options->scale[1] < 0) ^ (options->scale[2] < 0))
        triangle_flip(&own);
    return own;
}

MeshFacts mesh_measure(const TriangleList *triangles, const MeshOptions *options) {
    Shape frame = shape_box(options->position, (double[3]){0}, options->rotation);
    MeshFacts facts = {0};
    triangle_list_bounds(&(TriangleList){0}, facts.min, facts.max);
    for (size_t i = 0; i < triangles->count; i++) {
        Triangle own = own_triangle(&triangles->items[i], options);
        double point[3], area = triangle_normal(&own, point);
        if (area == 0) continue;
        facts.triangle_count++;
        facts.area += area * options->cell_size * options->cell_size;
        FOR_AXES(corner) {
            FOR_AXES(a)
                own.corners[corner][a] *= options->cell_size;
            shape_from_own_axes(&frame, own.corners[corner], point);
            FOR_AXES(a) {
                facts.min[a] = lesser(facts.min[a], point[a]);
                facts.max[a] = greater(facts.max[a], point[a]);
            }
        }
    }
    return facts;
}

/* Two balls that hold no surface, and that overlap, are on the same side of it. */
static bool is_enclosed(TriangleTree *skin, const SdfQuery *nearby, const double point[3],
                        double clearance) {
    if (nearby && nearby->clearance != 0) {
        double arm[3];
        vector_between(nearby->point, point, arm);
        if (fabs(nearby->clearance) + clearance > 1.01 * vector_length(arm))
            return nearby->clearance < 0;
    }
    return skin_encloses(skin, point);
}

static void sample_interior(void *user, const SdfQuery *nearby, SdfQuery *query) {
    const Interior *interior = user;
    double away[3];
    double clearance =
        triangle_tree_distance(interior->exposed, query->point, INFINITY, &query->guesses[0], away);
    double sign = is_enclosed(interior->skin, nearby, query->point, clearance) ? -1 : 1;
    query->clearance = sign * clearance;
    double to_sheet = triangle_tree_distance(interior->sheets, query->point,
                                             query->clearance + interior->sheet_radius,
                                             &query->guesses[1], query->gradient);
    query->distance = to_sheet - interior->sheet_radius;
    if (query->distance <= query->clearance) return;
    query->distance = query->clearance;
    FOR_AXES(a)
        query->gradient[a] = sign * away[a];
}

static void bound_interior(const MeshParts *parts, double sheet_radius, ShapeData *data) {
    double min[3], max[3];
    triangle_list_bounds(&parts->skin, data->min, data->max);
    triangle_list_bounds(&parts->sheets, min, max);
    FOR_AXES(a) {
        data->min[a] = lesser(data->min[a], min[a] - sheet_radius);
        data->max[a] = greater(data->max[a], max[a] + sheet_radius);
    }
}

static ShapeStatus sample_parts(const MeshParts *parts, double thickness, ShapeData *mesh) {
    Interior interior = {
        parts->skin_tree, parts->exposed_tree ? parts->exposed_tree : parts->skin_tree,
        triangle_tree_create(&parts->sheets), greater(thickness, THINNEST_MESH_WALL) / 2};
    if (!interior.sheets) return SHAPE_NO_MEMORY;
    bound_interior(parts, interior.sheet_radius, mesh);
    ShapeStatus status = sdf_create(sample_interior, &interior, mesh->min, mesh->max, &mesh->sdf);
    if (triangle_tree_gave_up(interior.skin) || triangle_tree_gave_up(interior.exposed) ||
        triangle_tree_gave_up(interior.sheets))
        status = SHAPE_TOO_DETAILED;
    if (status == SHAPE_MADE) mesh->thickness = sdf_least_thickness(mesh->sdf);
    triangle_tree_destroy(interior.sheets);
    return status;
}

static bool make_shell(const TriangleList *triangles, double thickness, MeshParts *parts,
                       MeshFacts *facts) {
    facts->thickened = thickness < THINNEST_MESH_WALL * (1 - 1e-9);
    facts->thinnest = facts->thickened ? thickness : 0;
    for (size_t i = 0; i < triangles->count; i++)
        if (!triangle_list_add(&parts->sheets, &triangles->items[i])) return false;
    parts->skin_tree = triangle_tree_create(&parts->skin);
    return parts->skin_tree != NULL;
}

static ShapeStatus build(ShapeData *mesh, double thickness, MeshFacts *facts) {
    TriangleList *triangles = &mesh->triangles;
    Topology topology;
    MeshParts parts = {0};
    bool sorted = topology_find(triangles, &topology) && mesh_weld(triangles, &topology) &&
                  (thickness > 0 ? make_shell(triangles, thickness, &parts, facts)
                                 : mesh_repair(triangles, &topology, &parts, facts) &&
                                       mesh_thicken(&parts, facts));
    if (sorted && topology.patch_count > 1) sorted = mesh_find_exposed(&parts);
    facts->open_edges = topology.open_edges;
    facts->non_manifold_edges = topology.non_manifold_edges;
    topology_release(&topology);
    ShapeStatus status = sorted ? sample_parts(&parts, thickness, mesh) : SHAPE_NO_MEMORY;
    free(parts.skin.items);
    free(parts.sheets.items);
    triangle_tree_destroy(parts.skin_tree);
    triangle_tree_destroy(parts.exposed_tree);
    return status;
}

static ShapeStatus take_triangles(const TriangleList *triangles, const MeshOptions *options,
                                  TriangleList *taken) {
    double area = 0, normal[3], min[3], max[3], thickness = options->thickness / options->cell_size;
    for (size_t i = 0; i < triangles->count; i++) {
        Triangle own = own_triangle(&triangles->items[i], options);
        double own_area = triangle_normal(&own, normal);
        if (own_area != 0 && !triangle_list_add(taken, &own)) return SHAPE_NO_MEMORY;
        area += own_area;
    }
    if (taken->count == 0) return SHAPE_EMPTY;
    triangle_list_bounds(taken, min, max);
    FOR_AXES(a)
        max[a] += thickness;
    return sdf_check_size(area + M_PI * thickness * thickness, min, max);
}

ShapeStatus shape_mesh(const TriangleList *triangles, const MeshOptions *options, MeshFacts *facts,
                       Shape *shape) {
    *facts = mesh_measure(triangles, options);
    if (triangles->count > MAX_MESH_TRIANGLES) return SHAPE_TOO_DETAILED;
    ShapeData *mesh = calloc(1, sizeof *mesh);
    if (!mesh) return SHAPE_NO_MEMORY;
    *mesh = (ShapeData){SHAPE_MESH, sizeof *mesh, .detail = THINNEST_MESH_WALL / 2};
    ShapeStatus status = take_triangles(triangles, options, &mesh->triangles);
    if (status == SHAPE_MADE) status = build(mesh, options->thickness / options->cell_size, facts);
    facts->thinnest *= options->cell_size;
    return shape_adopt(shape, status, mesh, options->position, options->rotation,
                       options->cell_size);
}
