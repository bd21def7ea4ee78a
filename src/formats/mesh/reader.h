/* What the readers of meshes share. A false result means that the file is refused. */
#ifndef PBMPM_FORMATS_MESH_READER_H
#define PBMPM_FORMATS_MESH_READER_H

#include "formats/mesh/mesh_file.h"
#include "geometry/point_list.h"

/* Of the tree of parts in a glTF or 3MF file. */
enum { MAX_ASSEMBLY_DEPTH = 64, MAX_ASSEMBLY_PARTS = 1000000 };

/* A reader adds triangles. Or it adds vertices and faces, and then places them: once, or for each
 * use of a part. */
typedef struct {
    Scanner scanner;
    Companions *companions;
    MeshFile *mesh;
    PointList vertices;
    uint32_t *faces; /* each is its number of corners, and then their vertices */
    size_t face_length, face_capacity;
    double triangle_count, triangulation_work, parts_visited;
} MeshReader;

/* From a part's coordinates to the file's: each row gives one, from x, y, z and 1. */
typedef struct {
    double rows[3][4];
} Transform;

#define IDENTITY_TRANSFORM ((Transform){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* `inner` acts first. */
Transform transform_product(const Transform *outer, const Transform *inner);

/* A stretch of the reader's faces, whose corners count from its first vertex. */
typedef struct {
    size_t vertices[2], faces[2]; /* where each begins and ends */
} MeshPart;

/* The part that has all that was added after another. */
MeshPart mesh_part_since(const MeshReader *reader, MeshPart start);

#define NO_PART ((MeshPart){{0}, {0}})

/* Refuses the file if that many more triangles would pass the limit. */
bool mesh_check_room(MeshReader *reader, double triangles);
bool mesh_add_triangle(MeshReader *reader, const Triangle *own, const Transform *transform);

bool mesh_add_vertex(MeshReader *reader, const double point[3]);

/* That many calls of mesh_add_corner() must follow. */
bool mesh_begin_face(MeshReader *reader, double corners);
bool mesh_add_corner(MeshReader *reader, double vertex);

/* Cuts a part's faces into triangles, and adds those to the mesh. */
bool mesh_place(MeshReader *reader, MeshPart part, const Transform *transform);
bool mesh_place_all(MeshReader *reader);

/* Counts a step of the walk through an assembly against the limits. */
bool mesh_visit_part(MeshReader *reader, int depth);

bool read_stl(MeshReader *reader);
bool read_obj(MeshReader *reader);
bool read_off(MeshReader *reader);
bool read_gltf(MeshReader *reader); /* or GLB */
bool read_3mf(MeshReader *reader);

#endif
