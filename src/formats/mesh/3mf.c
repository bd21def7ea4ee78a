/* The 3D Manufacturing Format: a ZIP archive of models in XML. An object is a mesh, or components
 * that place other objects, and the build's items place objects in turn. */
#include <expat.h>
#include <math.h>
#include <zip.h>

#include "base/array.h"
#include "formats/mesh/reader.h"
#include "math/axes.h"

enum { MAX_XML_BYTES = 1 << 30, MAX_XML_DEPTH = 64, CHUNK_BYTES = 1 << 20 };

/* Each model in the archive numbers its own objects. */
typedef struct {
    zip_int64_t model;
    double number;
} ObjectId;

typedef struct {
    ObjectId id;
    MeshPart part;
    size_t components[2]; /* where its uses of other objects begin and end */
} Object;

typedef struct {
    ObjectId id;
    Transform transform;
    bool is_item; /* of the build */
} Use;

typedef struct {
    MeshReader *reader;
    zip_t *archive;
    XML_Parser parser;
    zip_int64_t model;
    double unit, xml_bytes;
    int depth;
    bool refused;
    Object open, *objects;
    Use *uses;
    size_t object_count, object_capacity, use_count, use_capacity;
} Package;

/* ---- Elements ---- */

static const char *without_prefix(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name, const char *otherwise) {
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(*attributes), name) == 0) return attributes[1];
    return otherwise;
}

static bool read_numbers(Package *package, const char *text, int count, double *numbers) {
    Slice words = slice_of(text);
    return scan_numbers(&package->reader->scanner, &words, count, numbers);
}

static bool read_model(Package *package, const char **attributes) {
    static const struct {
        const char *name;
        double metres;
    } UNITS[] = {{"micron", 1e-6}, {"millimeter", 1e-3}, {"centimeter", 0.01},
                 {"inch", 0.0254}, {"foot", 0.3048},     {"meter", 1}};
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++) {
        package->unit = UNITS[i].metres;
        if (strcmp(attribute(attributes, "unit", "millimeter"), UNITS[i].name) == 0) return true;
    }
    return scan_damaged(&package->reader->scanner, "its unit is unknown");
}

static bool read_vertex(Package *package, const char **attributes) {
    double point[3];
    FOR_AXES(a) {
        const char *text = attribute(attributes, (char[]){AXIS_NAMES[a], 0}, "");
        if (!read_numbers(package, text, 1, &point[a])) return false;
    }
    return mesh_add_vertex(package->reader, point);
}

static bool read_triangle(Package *package, const char **attributes) {
    static const char *const CORNERS[] = {"v1", "v2", "v3"};
    bool read = mesh_begin_face(package->reader, 3);
    for (int corner = 0; read && corner < 3; corner++) {
        double vertex;
        read = read_numbers(package, attribute(attributes, CORNERS[corner], ""), 1, &vertex) &&
               mesh_add_corner(package->reader, vertex);
    }
    return read;
}

/* A transform lists the images of the three axes, and then of the origin. */
static bool read_use(Package *package, const char **attributes, bool is_item) {
    const char *path = attribute(attributes, "path", NULL);
    const char *matrix = attribute(attributes, "transform", "1 0 0 0 1 0 0 0 1 0 0 0");
    Use use = {.id.model = package->model, .is_item = is_item};
    if (path)
        use.id.model = zip_name_locate(package->archive, path + (*path == '/'), ZIP_FL_NOCASE);
    double numbers[12];
    if (!mesh_visit_part(package->reader, 0) || !read_numbers(package, matrix, 12, numbers) ||
        !read_numbers(package, attribute(attributes, "objectid", ""), 1, &use.id.number))
        return false;
    for (int i = 0; i < 12; i++)
        use.transform.rows[i % 3][i / 3] = numbers[i];
    if (!ARRAY_MAKE_ROOM(package->uses, package->use_count, package->use_capacity))
        return scan_lacks_memory(&package->reader->scanner);
    package->uses[package->use_count++] = use;
    if (is_item) package->reader->mesh->unit = package->unit;
    return true;
}

static bool open_object(Package *package, const char **attributes) {
    package->open = (Object){.id.model = package->model,
                             .part = mesh_part_since(package->reader, NO_PART),
                             .components = {package->use_count}};
    return read_numbers(package, attribute(attributes, "id", ""), 1, &package->open.id.number);
}

static bool close_object(Package *package) {
    if (!ARRAY_MAKE_ROOM(package->objects, package->object_count, package->object_capacity))
        return scan_lacks_memory(&package->reader->scanner);
    Object *object = &package->objects[package->object_count++];
    *object = package->open;
    object->part = mesh_part_since(package->reader, object->part);
    object->components[1] = package->use_count;
    return mesh_visit_part(package->reader, 0);
}

static bool read_element(Package *package, const char *name, const char **attributes) {
    if (++package->depth > MAX_XML_DEPTH)
        return scan_damaged(&package->reader->scanner, "its XML is nested too deeply");
    if (strcmp(without_prefix(name), "beamlattice") == 0 ||
        strcmp(without_prefix(name), "booleanshape") == 0)
        return scan_refuse(&package->reader->scanner, "has a %s; export it as triangles",
                           without_prefix(name));
    if (strcmp(name, "vertex") == 0) return read_vertex(package, attributes);
    if (strcmp(name, "triangle") == 0) return read_triangle(package, attributes);
    if (strcmp(name, "component") == 0) return read_use(package, attributes, false);
    if (strcmp(name, "item") == 0) return read_use(package, attributes, true);
    if (strcmp(name, "object") == 0) return open_object(package, attributes);
    return strcmp(name, "model") != 0 || read_model(package, attributes);
}

static void stop(Package *package) {
    package->refused = true;
    XML_StopParser(package->parser, XML_FALSE);
}

static void on_start(void *user, const char *name, const char **attributes) {
    Package *package = user;
    package->reader->scanner.line = XML_GetCurrentLineNumber(package->parser);
    if (!package->refused && !read_element(package, name, attributes)) stop(package);
}

static void on_end(void *user, const char *name) {
    Package *package = user;
    package->depth--;
    if (!package->refused && strcmp(name, "object") == 0 && !close_object(package)) stop(package);
}

/* ---- The archive ---- */

static bool parse_stream(Package *package, zip_file_t *file) {
    Scanner *scanner = &package->reader->scanner;
    for (zip_int64_t size = 1; size > 0;) {
        void *chunk = XML_GetBuffer(package->parser, CHUNK_BYTES);
        if (!chunk) return scan_lacks_memory(scanner);
        size = zip_fread(file, chunk, CHUNK_BYTES);
        if (size < 0) return scan_damaged(scanner, "%s", zip_file_strerror(file));
        package->xml_bytes += (double)size;
        if (package->xml_bytes > MAX_XML_BYTES)
            return scan_refuse(scanner, "unpacks to more than %d MiB; simplify it",
                               MAX_XML_BYTES >> 20);
        if (XML_ParseBuffer(package->parser, (int)size, size == 0) == XML_STATUS_OK) continue;
        scanner->line = XML_GetCurrentLineNumber(package->parser);
        return !package->refused &&
               scan_damaged(scanner, "%s", XML_ErrorString(XML_GetErrorCode(package->parser)));
    }
    return true;
}

static bool parse_model(Package *package) {
    Scanner *scanner = &package->reader->scanner;
    zip_file_t *file = zip_fopen_index(package->archive, (zip_uint64_t)package->model, 0);
    if (!file) return scan_damaged(scanner, "%s", zip_strerror(package->archive));
    package->parser = XML_ParserCreate(NULL);
    XML_SetUserData(package->parser, package);
    XML_SetElementHandler(package->parser, on_start, on_end);
    bool parsed = package->parser ? parse_stream(package, file) : scan_lacks_memory(scanner);
    XML_ParserFree(package->parser);
    zip_fclose(file);
    return parsed;
}

/* An Object starts with its id. */
static int by_id(const void *one, const void *other) {
    const ObjectId *a = one, *b = other;
    if (a->model != b->model) return a->model < b->model ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static bool place(Package *package, const Use *use, const Transform *parent, int depth) {
    const Object *object =
        bsearch(&use->id, package->objects, package->object_count, sizeof(Object), by_id);
    if (!object)
        return scan_damaged(&package->reader->scanner, "object %.10g is used, but is not there",
                            use->id.number);
    Transform own = transform_product(parent, &use->transform);
    bool placed =
        mesh_visit_part(package->reader, depth) && mesh_place(package->reader, object->part, &own);
    for (size_t i = object->components[0]; placed && i < object->components[1]; i++)
        placed = place(package, &package->uses[i], &own, depth + 1);
    return placed;
}

static bool read_archive(Package *package) {
    Scanner *scanner = &package->reader->scanner;
    for (; package->model < zip_get_num_entries(package->archive, 0); package->model++) {
        const char *name = zip_get_name(package->archive, (zip_uint64_t)package->model, 0);
        if (!name || !has_extension(name, "model")) continue;
        ShortString shown = slice_excerpt(slice_of(name));
        scanner->part = shown.text;
        bool parsed = parse_model(package);
        scanner->part = NULL;
        scanner->line = 0;
        if (!parsed) return false;
    }
    if (!package->object_count) return true;
    qsort(package->objects, package->object_count, sizeof(Object), by_id);
    for (size_t i = 0; i < package->use_count; i++)
        if (package->uses[i].is_item && !place(package, &package->uses[i], &IDENTITY_TRANSFORM, 0))
            return false;
    return true;
}

bool read_3mf(MeshReader *reader) {
    Slice bytes = reader->scanner.rest;
    zip_source_t *source = zip_source_buffer_create(bytes.at, slice_length(bytes), 0, NULL);
    if (!source) return scan_lacks_memory(&reader->scanner);
    Package package = {.reader = reader, .archive = zip_open_from_source(source, ZIP_RDONLY, NULL)};
    if (!package.archive) {
        zip_source_free(source);
        return scan_damaged(&reader->scanner, "it is cut short, or is not a ZIP archive");
    }
    bool read = read_archive(&package);
    zip_discard(package.archive);
    free(package.objects);
    free(package.uses);
    return read;
}
