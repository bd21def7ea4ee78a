/* glTF 2.0, as JSON or as a binary GLB: the triangles of its scene, each where its node puts it. */
#include <cjson/cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/mesh/gltf_data.h"
#include "geometry/pose.h"
#include "math/axes.h"

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };

/* Leaves the numbers as they are if the array is absent. These two write no fault. */
static bool read_numbers(const cJSON *array, int count, double *numbers) {
    int found = 0;
    for (const cJSON *item = array ? array->child : NULL; item && found < count; item = item->next)
        numbers[found++] = cJSON_GetNumberValue(item);
    return !array || found == count;
}

/* A matrix, by columns; or a scale, then a rotation, then a translation. */
static bool read_transform(const cJSON *node, Transform *transform) {
    double matrix[16], shift[3] = {0}, q[4] = {0, 0, 0, 1}, scale[3] = {1, 1, 1};
    const cJSON *given = gltf_member(node, "matrix");
    if (!read_numbers(given, 16, matrix) ||
        !read_numbers(gltf_member(node, "translation"), 3, shift) ||
        !read_numbers(gltf_member(node, "rotation"), 4, q) ||
        !read_numbers(gltf_member(node, "scale"), 3, scale))
        return false;
    FOR_AXES(column) {
        double axis[3] = {0}, turned[3];
        axis[column] = scale[column];
        rotation_apply((Rotation){q[3], {q[0], q[1], q[2]}}, axis, turned);
        FOR_AXES(row)
            transform->rows[row][column] = given ? matrix[4 * column + row] : turned[row];
        transform->rows[column][3] = given ? matrix[12 + column] : shift[column];
    }
    return true;
}

/* Which of a primitive's indices is a corner of a triangle. */
static size_t index_of_corner(int mode, size_t triangle, int corner) {
    if (mode == MODE_TRIANGLES) return 3 * triangle + corner;
    if (corner == 0) return mode == MODE_FAN ? 0 : triangle;
    return triangle + (mode == MODE_STRIP && triangle % 2 ? 3 - corner : corner);
}

static size_t count_triangles(int mode, size_t indices) {
    if (mode == MODE_TRIANGLES) return indices / 3;
    return indices > 2 ? indices - 2 : 0;
}

/* Points and lines are left out. Many primitives may share one array of positions, so only those
 * that are used are read. */
static bool place_primitive(Gltf *gltf, const cJSON *primitive, const Transform *transform) {
    double mode = gltf_number(primitive, "mode", MODE_TRIANGLES);
    const cJSON *position = gltf_member(gltf_member(primitive, "attributes"), "POSITION");
    const cJSON *listed = gltf_member(primitive, "indices");
    if (!position || !(mode >= MODE_TRIANGLES && mode <= MODE_FAN)) return true;
    Accessor positions = {0};
    if (!gltf_accessor(gltf, position, 3, &positions)) return false;
    Accessor indices = {.count = positions.count};
    if (listed && !gltf_accessor(gltf, listed, 1, &indices)) return false;
    size_t count = count_triangles((int)mode, indices.count);
    if (!mesh_check_room(gltf->reader, (double)count)) return false;
    for (size_t n = 0; n < count; n++) {
        Triangle triangle;
        FOR_AXES(corner) {
            size_t at = index_of_corner((int)mode, n, corner);
            double vertex = listed ? accessor_value(&indices, at, 0) : (double)at;
            if (!is_file_count(vertex) || vertex >= (double)positions.count)
                return gltf_damaged(gltf, GLTF_ACCESSORS, listed,
                                    "has an index that is not a vertex");
            FOR_AXES(a)
                triangle.corners[corner][a] = accessor_value(&positions, (size_t)vertex, a);
        }
        if (!mesh_add_triangle(gltf->reader, &triangle, transform)) return false;
    }
    return true;
}

static bool place_mesh(Gltf *gltf, const cJSON *index, const Transform *transform) {
    const cJSON *mesh = gltf_item(gltf, GLTF_MESHES, index), *primitive = NULL;
    const cJSON *primitives = gltf_member(mesh, "primitives");
    cJSON_ArrayForEach(primitive, primitives) {
        if (!mesh_visit_part(gltf->reader, 0) || !place_primitive(gltf, primitive, transform))
            return false;
    }
    return mesh;
}

static bool place_nodes(Gltf *gltf, const cJSON *indices, const Transform *parent, int depth) {
    const cJSON *index = NULL;
    cJSON_ArrayForEach(index, indices) {
        const cJSON *node = gltf_item(gltf, GLTF_NODES, index), *mesh = gltf_member(node, "mesh");
        Transform own;
        if (!node || !mesh_visit_part(gltf->reader, depth)) return false;
        if (!read_transform(node, &own))
            return gltf_damaged(gltf, GLTF_NODES, index, "has a garbled transform");
        own = transform_product(parent, &own);
        if ((mesh && !place_mesh(gltf, mesh, &own)) ||
            !place_nodes(gltf, gltf_member(node, "children"), &own, depth + 1))
            return false;
    }
    return true;
}

/* Other extensions are about appearance, or leave a plain copy of the triangles. */
static bool check_extensions(Gltf *gltf) {
    static const char *const REFUSED[][2] = {{"extensionsRequired", "_compression"},
                                             {"extensionsUsed", "_gpu_instancing"}};
    for (int i = 0; i < 2; i++) {
        const cJSON *names = gltf_member(gltf->json, REFUSED[i][0]), *name = NULL;
        cJSON_ArrayForEach(name, names) {
            if (cJSON_IsString(name) && strstr(name->valuestring, REFUSED[i][1]))
                return scan_refuse(&gltf->reader->scanner, "needs %s; export it without that",
                                   slice_excerpt(slice_of(name->valuestring)).text);
        }
    }
    return true;
}

static bool place_scene(Gltf *gltf) {
    const cJSON *chosen = gltf_member(gltf->json, "scene");
    if (!gltf->lists[GLTF_SCENES].count)
        return scan_refuse(&gltf->reader->scanner, "has no scene; export it with one");
    const cJSON *scene =
        chosen ? gltf_item(gltf, GLTF_SCENES, chosen) : gltf->lists[GLTF_SCENES].items[0];
    return scene && place_nodes(gltf, gltf_member(scene, "nodes"), &IDENTITY_TRANSFORM, 0);
}

bool read_gltf(MeshReader *reader) {
    reader->mesh->up_axis = 1;
    Gltf gltf = {.reader = reader};
    bool read = gltf_open(&gltf) && check_extensions(&gltf) && place_scene(&gltf);
    gltf_close(&gltf);
    return read;
}
