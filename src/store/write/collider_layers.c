#include "store/write/collider_layers.h"

#include "base/array.h"
#include "scene/datum.h"
#include "store/write/collider_surface.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    LayerKind layer;
    size_t mover;                  /* its rank among the colliders that are not fixed */
    size_t first_point, end_point; /* in its layer's surface */
} Member;

typedef struct {
    bool has_members;
    int64_t made_for; /* a frame, or -1 */
    IndexedMesh surface;
} Layer;

struct ColliderLayers {
    const History *history;
    Datum datum;     /* that the surfaces' points are measured from */
    Member *members; /* by collider */
    Layer layers[LAYER_COUNT];
    float (*local_points)[3]; /* the posed layer's points, from their colliders' centres */
    double *edit_times;       /* in order, of the edits that reach a collider */
    size_t edit_count;
};

static LayerKind layer_of(const Scene *scene, const Collider *collider) {
    if (!collider_is_fixed(collider))
        return surface_is_bounded(&collider->shape) ? LAYER_POSED : LAYER_CLIPPED;
    for (size_t e = 0; e < scene->edit_count; e++)
        if (edit_reaches(&scene->grid, &scene->edits[e], collider)) return LAYER_CARVED;
    return LAYER_FIXED;
}

static void list_edits(ColliderLayers *layers, const Scene *scene) {
    for (size_t e = 0; e < scene->edit_count; e++) {
        const Edit *edit = &scene->edits[e];
        bool reaches = false;
        for (size_t i = 0; i < scene->collider_count && !reaches; i++)
            reaches = edit_reaches(&scene->grid, edit, &scene->colliders[i]);
        if (reaches) layers->edit_times[layers->edit_count++] = edit->time;
    }
}

ColliderLayers *layers_create(const History *history) {
    const Scene *scene = history->scene;
    ColliderLayers *layers = calloc(1, sizeof *layers);
    if (!layers) return NULL;
    layers->history = history;
    layers->datum = grid_datum(&scene->grid);
    layers->members = calloc(scene->collider_count + 1, sizeof *layers->members);
    layers->edit_times = calloc(scene->edit_count + 1, sizeof *layers->edit_times);
    if (!layers->members || !layers->edit_times) {
        layers_destroy(layers);
        return NULL;
    }
    for (size_t i = 0, movers = 0; i < scene->collider_count; i++) {
        LayerKind kind = layer_of(scene, &scene->colliders[i]);
        layers->members[i] = (Member){.layer = kind, .mover = movers};
        layers->layers[kind] = (Layer){.has_members = true, .made_for = -1};
        movers += !collider_is_fixed(&scene->colliders[i]);
    }
    list_edits(layers, scene);
    return layers;
}

void layers_destroy(ColliderLayers *layers) {
    if (!layers) return;
    for (LayerKind kind = 0; kind < LAYER_COUNT; kind++)
        indexed_mesh_free(&layers->layers[kind].surface);
    free(layers->members);
    free(layers->local_points);
    free(layers->edit_times);
    free(layers);
}

/* ---- When each layer changes ---- */

/* How many of the rising `values` are below `limit`, or `or_equal` to it. */
static size_t count_below(const double *values, size_t count, double limit, bool or_equal) {
    size_t low;
    FIND_FIRST(low, count, or_equal ? values[low] > limit : values[low] >= limit);
    return low;
}

static int64_t carved_since(const ColliderLayers *layers, int64_t frame) {
    const double *times = history_frame_times(layers->history);
    size_t made = count_below(layers->edit_times, layers->edit_count, times[frame], true);
    if (made == 0) return 0;
    return (int64_t)count_below(times, (size_t)frame, layers->edit_times[made - 1], false);
}

int64_t layer_triangles_since(const ColliderLayers *layers, LayerKind kind, int64_t frame) {
    if (kind == LAYER_CARVED) return carved_since(layers, frame);
    return kind == LAYER_CLIPPED && layers->layers[kind].has_members ? frame : 0;
}

int64_t layer_points_since(const ColliderLayers *layers, LayerKind kind, int64_t frame) {
    if (kind == LAYER_POSED && layers->layers[kind].has_members) return frame;
    return layer_triangles_since(layers, kind, frame);
}

int64_t layers_triangles_since(const ColliderLayers *layers, int64_t frame) {
    return layers->layers[LAYER_CLIPPED].has_members ? frame : carved_since(layers, frame);
}

int64_t layers_same_since(const ColliderLayers *layers, int64_t frame) {
    return layers->layers[LAYER_POSED].has_members ? frame : layers_triangles_since(layers, frame);
}

/* ---- Making surfaces ---- */

static bool tessellate_member(const ColliderLayers *layers, size_t i, int64_t frame,
                              TriangleList *list) {
    const Scene *scene = layers->history->scene;
    const Shape *shape = &scene->colliders[i].shape;
    const Member *member = &layers->members[i];
    if (member->layer == LAYER_POSED) {
        Shape centred = shape_in_units(shape, shape->center, 1);
        return tessellate_whole(&scene->grid, &centred, list);
    }
    if (member->layer == LAYER_CLIPPED) {
        Pose pose = history_pose(layers->history, member->mover, frame);
        Shape posed = shape_posed(shape, &pose);
        return tessellate_in_place(&scene->grid, &posed, list);
    }
    return tessellate_carved(scene, &scene->colliders[i],
                             history_frame_time(layers->history, frame), list);
}

static bool keep_local_points(ColliderLayers *layers, const IndexedMesh *surface) {
    if (surface->point_count == 0) return true;
    size_t bytes = surface->point_count * sizeof *surface->points;
    free(layers->local_points);
    layers->local_points = malloc(bytes);
    if (layers->local_points) memcpy(layers->local_points, surface->points, bytes);
    return layers->local_points != NULL;
}

static bool make_layer(ColliderLayers *layers, LayerKind kind, int64_t frame) {
    IndexedMesh *surface = &layers->layers[kind].surface;
    indexed_mesh_free(surface);
    TriangleList list = {0};
    bool made = true;
    for (size_t i = 0; i < layers->history->scene->collider_count && made; i++) {
        Member *member = &layers->members[i];
        if (member->layer != kind) continue;
        list.count = 0;
        member->first_point = surface->point_count;
        made = tessellate_member(layers, i, frame, &list);
        for (size_t t = 0; kind != LAYER_POSED && t < list.count; t++)
            FOR_AXES(corner)
                vector_between(layers->datum.at, list.items[t].corners[corner],
                               list.items[t].corners[corner]);
        made = made && indexed_mesh_add(surface, &list, (int32_t)i);
        member->end_point = surface->point_count;
    }
    free(list.items);
    made = made && (kind != LAYER_POSED || keep_local_points(layers, surface));
    layers->layers[kind].made_for = made ? frame : -1;
    return made;
}

static void pose_member(ColliderLayers *layers, const Member *member, int64_t frame) {
    Pose pose = history_pose(layers->history, member->mover, frame);
    for (size_t p = member->first_point; p < member->end_point; p++) {
        double arm[3] = {layers->local_points[p][0], layers->local_points[p][1],
                         layers->local_points[p][2]};
        rotation_apply(pose.rotation, arm, arm);
        FOR_AXES(a)
            layers->layers[LAYER_POSED].surface.points[p][a] =
                (float)(pose.position[a] - layers->datum.at[a] + arm[a]);
    }
}

const IndexedMesh *layer_surface(ColliderLayers *layers, LayerKind kind, int64_t frame) {
    int64_t since = layer_triangles_since(layers, kind, frame);
    if (layers->layers[kind].made_for != since && !make_layer(layers, kind, since)) return NULL;
    for (size_t i = 0; kind == LAYER_POSED && i < layers->history->scene->collider_count; i++)
        if (layers->members[i].layer == kind) pose_member(layers, &layers->members[i], frame);
    return &layers->layers[kind].surface;
}
