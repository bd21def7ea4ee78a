#include "formats/mesh/reader.h"

#include "base/array.h"
#include "math/vector.h"

enum { MOST_CORNERS = 2048 };

/* Cutting a face into triangles takes about the square of its corners. */
static const double MOST_TRIANGULATION_WORK = 3e8;

Transform transform_product(const Transform *outer, const Transform *inner) {
    Transform product = {0};
    FOR_AXES(row) {
        product.rows[row][3] = outer->rows[row][3];
        for (int column = 0; column < 4; column++)
            FOR_AXES(k)
                product.rows[row][column] += outer->rows[row][k] * inner->rows[k][column];
    }
    return product;
}

MeshPart mesh_part_since(const MeshReader *reader, MeshPart start) {
    return (MeshPart){{start.vertices[1], reader->vertices.count},
                      {start.faces[1], reader->face_length}};
}

bool mesh_check_room(MeshReader *reader, double triangles) {
    return (double)reader->mesh->triangles.count + triangles <= MAX_MESH_TRIANGLES ||
           scan_refuse(&reader->scanner, "has more than %d triangles; simplify it",
                       MAX_MESH_TRIANGLES);
}

bool mesh_add_triangle(MeshReader *reader, const Triangle *own, const Transform *transform) {
    TriangleList *triangles = &reader->mesh->triangles;
    Triangle placed;
    FOR_AXES(corner)
        FOR_AXES(a) {
            const double *row = transform->rows[a];
            placed.corners[corner][a] = vector_dot(row, own->corners[corner]) + row[3];
            if (!isfinite((float)placed.corners[corner][a]))
                return scan_damaged(&reader->scanner,
                                    "triangle %zu has a corner that is not a finite point",
                                    triangles->count + 1);
        }
    double across[3];
    vector_cross(transform->rows[0], transform->rows[1], across);
    if (vector_dot(across, transform->rows[2]) < 0) triangle_flip(&placed);
    return mesh_check_room(reader, 1) &&
           (triangle_list_add(triangles, &placed) || scan_lacks_memory(&reader->scanner));
}

bool mesh_add_vertex(MeshReader *reader, const double point[3]) {
    if (reader->vertices.count == MAX_FILE_POINTS)
        return scan_refuse(&reader->scanner, "has more than %d vertices; simplify it",
                           MAX_FILE_POINTS);
    return point_list_add(&reader->vertices, point) || scan_lacks_memory(&reader->scanner);
}

static bool refuse_corners(MeshReader *reader) {
    return scan_refuse(&reader->scanner, "has faces with too many corners; export it as triangles");
}

bool mesh_add_corner(MeshReader *reader, double vertex) {
    if (!is_file_count(vertex))
        return scan_damaged(&reader->scanner, "a face has a corner that is not a vertex");
    if (!ARRAY_MAKE_ROOM(reader->faces, reader->face_length, reader->face_capacity))
        return scan_lacks_memory(&reader->scanner);
    reader->faces[reader->face_length++] = (uint32_t)vertex;
    return true;
}

bool mesh_begin_face(MeshReader *reader, double corners) {
    if (corners < 3) return scan_damaged(&reader->scanner, "a face has fewer than three corners");
    if (corners > MOST_CORNERS) return refuse_corners(reader);
    reader->triangle_count += corners - 2;
    return mesh_check_room(reader, reader->triangle_count) && mesh_add_corner(reader, corners);
}

bool mesh_visit_part(MeshReader *reader, int depth) {
    if (depth > MAX_ASSEMBLY_DEPTH)
        return scan_refuse(&reader->scanner,
                           "has a part that holds itself, or parts over %d deep; join them",
                           MAX_ASSEMBLY_DEPTH);
    return ++reader->parts_visited <= MAX_ASSEMBLY_PARTS ||
           scan_refuse(&reader->scanner, "has more than %d parts; join them", MAX_ASSEMBLY_PARTS);
}

/* ---- Faces into triangles, by ear clipping ---- */

typedef struct {
    double corners[MOST_CORNERS][3], normal[3];
    int count;
} Face;

/* Positive if the path from a through b to c turns the way that the face does. */
static double turn(const Face *face, const double a[3], const double b[3], const double c[3]) {
    double first[3], second[3], across[3];
    vector_between(a, b, first);
    vector_between(a, c, second);
    vector_cross(first, second, across);
    return vector_dot(across, face->normal);
}

static void find_normal(Face *face) {
    memset(face->normal, 0, sizeof face->normal);
    for (int i = 2; i < face->count; i++) {
        double first[3], second[3], across[3];
        vector_between(face->corners[0], face->corners[i - 1], first);
        vector_between(face->corners[0], face->corners[i], second);
        vector_cross(first, second, across);
        vector_advance(face->normal, 1, across, face->normal);
    }
}

static Triangle ear_at(const Face *face, int tip) {
    Triangle ear;
    FOR_AXES(corner)
        memcpy(ear.corners[corner], face->corners[(tip + face->count - 1 + corner) % face->count],
               sizeof ear.corners[corner]);
    return ear;
}

/* A convex corner whose triangle holds no other. One that repeats a corner of the triangle, as at
 * the slit to a hole, is on two of its sides and does not count. */
static bool is_ear(const Face *face, const Triangle *ear) {
    if (turn(face, ear->corners[0], ear->corners[1], ear->corners[2]) <= 0) return false;
    for (int i = 0; i < face->count; i++) {
        int within = 0, on = 0;
        FOR_AXES(edge) {
            double side =
                turn(face, ear->corners[edge], ear->corners[(edge + 1) % 3], face->corners[i]);
            within += side >= 0;
            on += side == 0;
        }
        if (within == 3 && on < 2) return false;
    }
    return true;
}

/* A face that crosses itself may have no ear, and then any corner will do. */
static bool add_face(MeshReader *reader, Face *face, const Transform *transform) {
    if (face->count > 3) find_normal(face);
    for (int tip = 1, tries = 0; face->count >= 3; tip %= face->count) {
        Triangle ear = ear_at(face, tip);
        reader->triangulation_work += face->count;
        if (reader->triangulation_work > MOST_TRIANGULATION_WORK) return refuse_corners(reader);
        if (face->count > 3 && tries++ < face->count && !is_ear(face, &ear)) {
            tip++;
            continue;
        }
        if (!mesh_add_triangle(reader, &ear, transform)) return false;
        face->count--;
        memmove(face->corners + tip, face->corners + tip + 1,
                (size_t)(face->count - tip) * sizeof *face->corners);
        tries = 0;
    }
    return true;
}

bool mesh_place(MeshReader *reader, MeshPart part, const Transform *transform) {
    reader->scanner.line = 0;
    Face face;
    for (size_t at = part.faces[0], number = 1; at < part.faces[1]; number++) {
        face.count = (int)reader->faces[at++];
        for (int i = 0; i < face.count; i++) {
            size_t vertex = part.vertices[0] + reader->faces[at++];
            if (vertex >= part.vertices[1])
                return scan_damaged(&reader->scanner,
                                    "face %zu has a corner that is not one of the %zu vertices",
                                    number, part.vertices[1] - part.vertices[0]);
            FOR_AXES(a)
                face.corners[i][a] = reader->vertices.columns[a][vertex];
        }
        if (!add_face(reader, &face, transform)) return false;
    }
    return true;
}

bool mesh_place_all(MeshReader *reader) {
    return mesh_place(reader, mesh_part_since(reader, NO_PART), &IDENTITY_TRANSFORM);
}
