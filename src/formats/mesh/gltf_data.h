/* A glTF file's JSON, and the arrays of numbers that it points to. Where a result is false or NULL,
 * the file is refused. */
#ifndef PBMPM_FORMATS_MESH_GLTF_DATA_H
#define PBMPM_FORMATS_MESH_GLTF_DATA_H

#include <cjson/cJSON.h>

#include "formats/mesh/reader.h"

typedef enum {
    GLTF_SCENES,
    GLTF_NODES,
    GLTF_MESHES,
    GLTF_ACCESSORS,
    GLTF_VIEWS,
    GLTF_BUFFERS,
    GLTF_LIST_COUNT,
} GltfList;

typedef struct {
    char *bytes; /* NULL until it is needed */
    size_t size;
} GltfBuffer;

/* Start with the first member set and the rest zero. */
typedef struct {
    MeshReader *reader;
    cJSON *json;
    Slice chunk; /* the binary one of a GLB */
    struct {
        const cJSON **items;
        size_t count;
    } lists[GLTF_LIST_COUNT];
    GltfBuffer *buffers;
} Gltf;

/* Close it either way. */
bool gltf_open(Gltf *gltf);
void gltf_close(Gltf *gltf);

/* The clause follows the item's name, as in "nodes[3]". */
bool gltf_damaged(Gltf *gltf, GltfList list, const cJSON *index, const char *clause);

/* These two refuse nothing. The number is NaN if the member is something else. */
const cJSON *gltf_member(const cJSON *object, const char *name);
double gltf_number(const cJSON *object, const char *name, double otherwise);

const cJSON *gltf_item(Gltf *gltf, GltfList list, const cJSON *index);

/* `count` elements, all within their buffer. */
typedef struct {
    const char *at;
    size_t count, stride;
    BinaryType type;
    double divisor;
} Accessor;

/* Each element must have `width` numbers: 1 or 3. */
bool gltf_accessor(Gltf *gltf, const cJSON *index, int width, Accessor *accessor);

double accessor_value(const Accessor *accessor, size_t element, int component);

#endif
