#include "formats/mesh/gltf_data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/json.h"

/* Members are found by a search, so this keeps each visit to a part quick. */
enum { MOST_MEMBERS = 64 };

static const char *const LIST_NAMES[GLTF_LIST_COUNT] = {"scenes",    "nodes",       "meshes",
                                                        "accessors", "bufferViews", "buffers"};

bool gltf_damaged(Gltf *gltf, GltfList list, const cJSON *index, const char *clause) {
    return scan_damaged(&gltf->reader->scanner, "%s[%.10g] %s", LIST_NAMES[list],
                        cJSON_GetNumberValue(index), clause);
}

const cJSON *gltf_member(const cJSON *object, const char *name) {
    const cJSON *member = cJSON_IsObject(object) ? object->child : NULL;
    for (int i = 0; member && i < MOST_MEMBERS; i++, member = member->next)
        if (strcmp(member->string, name) == 0) return member;
    return NULL;
}

double gltf_number(const cJSON *object, const char *name, double otherwise) {
    const cJSON *member = gltf_member(object, name);
    return member ? cJSON_GetNumberValue(member) : otherwise;
}

static const char *text_of(const cJSON *object, const char *name) {
    const char *text = cJSON_GetStringValue(gltf_member(object, name));
    return text ? text : "";
}

const cJSON *gltf_item(Gltf *gltf, GltfList list, const cJSON *index) {
    double number = cJSON_GetNumberValue(index);
    if (is_file_count(number) && (size_t)number < gltf->lists[list].count)
        return gltf->lists[list].items[(size_t)number];
    if (isnan(number))
        scan_damaged(&gltf->reader->scanner, "an index of its %s is missing", LIST_NAMES[list]);
    else
        gltf_damaged(gltf, list, index, "is used, but is not there");
    return NULL;
}

/* ---- The file ---- */

/* A chunk of a GLB is its length, its type and its bytes. */
static bool take_chunk(Slice *rest, Slice *chunk) {
    if (slice_length(*rest) < 8) return false;
    size_t length = (size_t)binary_number(rest->at, (BinaryType){BINARY_UNSIGNED, 4}, false);
    if (length > slice_length(*rest) - 8) return false;
    *chunk = (Slice){rest->at + 8, rest->at + 8 + length};
    rest->at = chunk->end;
    return true;
}

static bool parse(Gltf *gltf) {
    enum { GLB_HEADER = 12 };
    Scanner *scanner = &gltf->reader->scanner;
    Slice rest = scanner->rest, text = rest;
    if (slice_length(rest) >= GLB_HEADER && memcmp(rest.at, "glTF", 4) == 0) {
        rest.at += GLB_HEADER;
        if (!take_chunk(&rest, &text) || (rest.at < rest.end && !take_chunk(&rest, &gltf->chunk)))
            return scan_damaged(scanner, "it is cut short");
    } else if (!scan_check_text(scanner)) {
        return false;
    }
    size_t values = 0;
    for (const char *c = text.at; c < text.end; c++)
        values += *c == ',' || *c == '[' || *c == '{';
    if (values > MAX_JSON_VALUES)
        return scan_refuse(scanner, "has more than %d values; join its parts", MAX_JSON_VALUES);
    const char *end = text.at;
    gltf->json = cJSON_ParseWithLengthOpts(text.at, slice_length(text), &end, false);
    if (!gltf->json)
        return scan_damaged(scanner, "its JSON is garbled or cut short, after %td bytes",
                            end - scanner->rest.at);
    return *text_of(gltf_member(gltf->json, "asset"), "version") == '2' ||
           scan_refuse(scanner, "is not glTF 2; export it as that");
}

bool gltf_open(Gltf *gltf) {
    if (!parse(gltf)) return false;
    for (int list = 0; list < GLTF_LIST_COUNT; list++) {
        const cJSON *array = gltf_member(gltf->json, LIST_NAMES[list]), *item = NULL;
        const cJSON **items = (const cJSON **)calloc(cJSON_GetArraySize(array) + 1, sizeof(void *));
        if (!items) return scan_lacks_memory(&gltf->reader->scanner);
        gltf->lists[list].items = items;
        cJSON_ArrayForEach(item, array) items[gltf->lists[list].count++] = item;
    }
    gltf->buffers = calloc(gltf->lists[GLTF_BUFFERS].count + 1, sizeof *gltf->buffers);
    return gltf->buffers || scan_lacks_memory(&gltf->reader->scanner);
}

void gltf_close(Gltf *gltf) {
    for (size_t i = 0; gltf->buffers && i < gltf->lists[GLTF_BUFFERS].count; i++)
        free(gltf->buffers[i].bytes);
    free(gltf->buffers);
    for (int list = 0; list < GLTF_LIST_COUNT; list++)
        free((void *)gltf->lists[list].items);
    cJSON_Delete(gltf->json);
}

/* ---- Buffers ---- */

static bool decode_base64(Gltf *gltf, const cJSON *index, const char *uri, GltfBuffer *buffer) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *text = strstr(uri, ";base64,");
    if (!text) return gltf_damaged(gltf, GLTF_BUFFERS, index, "is not in base64");
    buffer->bytes = malloc(strlen(text));
    if (!buffer->bytes) return scan_lacks_memory(&gltf->reader->scanner);
    unsigned bits = 0, held = 0;
    for (text += strlen(";base64,"); *text && *text != '='; text++) {
        const char *digit = strchr(DIGITS, *text);
        if (!digit) return gltf_damaged(gltf, GLTF_BUFFERS, index, "is not in base64");
        bits = bits << 6 | (unsigned)(digit - DIGITS);
        held += 6;
        if (held < 8) continue;
        held -= 8;
        buffer->bytes[buffer->size++] = (char)(bits >> held);
    }
    return true;
}

/* Turns "%20" into a space, and so on. */
static ShortString decode_path(const char *uri) {
    ShortString path = {""};
    for (size_t length = 0; *uri && length + 1 < sizeof path.text; uri++) {
        bool escaped = *uri == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2;
        path.text[length++] =
            (char)(escaped ? strtol((char[]){uri[1], uri[2], 0}, NULL, 16) : *uri);
        if (escaped) uri += 2;
    }
    return path;
}

static bool read_companion(Gltf *gltf, const char *uri, GltfBuffer *buffer) {
    Scanner *scanner = &gltf->reader->scanner;
    ShortString path = decode_path(uri), shown = slice_excerpt(slice_of(path.text)), why = {""};
    if (*path.text == '/' || strchr(path.text, ':') || strstr(path.text, "../"))
        return scan_refuse(scanner, "needs \"%s\", which is outside its folder; export it as GLB",
                           shown.text);
    Companions *companions = gltf->reader->companions;
    buffer->bytes = companions->read(companions, path.text, &buffer->size, &why);
    return buffer->bytes || scan_refuse(scanner, "needs \"%s\", which %s", shown.text, why.text);
}

static bool find_buffer(Gltf *gltf, const cJSON *index, Slice *bytes) {
    const cJSON *json = gltf_item(gltf, GLTF_BUFFERS, index);
    if (!json) return false;
    const char *uri = text_of(json, "uri");
    *bytes = gltf->chunk;
    if (!*uri) return true;
    GltfBuffer *buffer = &gltf->buffers[index->valueint];
    bool is_inline = strncmp(uri, "data:", strlen("data:")) == 0;
    if (!buffer->bytes &&
        !(is_inline ? decode_base64(gltf, index, uri, buffer) : read_companion(gltf, uri, buffer)))
        return false;
    *bytes = (Slice){buffer->bytes, buffer->bytes + buffer->size};
    return true;
}

/* ---- Accessors ---- */

static bool find_type(double code, BinaryType *type) {
    static const struct {
        int code;
        BinaryType type;
    } TYPES[] = {{5120, {BINARY_SIGNED, 1}},   {5121, {BINARY_UNSIGNED, 1}},
                 {5122, {BINARY_SIGNED, 2}},   {5123, {BINARY_UNSIGNED, 2}},
                 {5125, {BINARY_UNSIGNED, 4}}, {5126, {BINARY_FLOAT, 4}}};
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        *type = TYPES[i].type;
        if (code == TYPES[i].code) return true;
    }
    return false;
}

bool gltf_accessor(Gltf *gltf, const cJSON *index, int width, Accessor *accessor) {
    const cJSON *json = gltf_item(gltf, GLTF_ACCESSORS, index);
    if (!json) return false;
    if (gltf_member(json, "sparse"))
        return scan_refuse(&gltf->reader->scanner, "has sparse accessors; export it without them");
    const cJSON *view = gltf_item(gltf, GLTF_VIEWS, gltf_member(json, "bufferView"));
    Slice buffer;
    if (!view || !find_buffer(gltf, gltf_member(view, "buffer"), &buffer)) return false;
    BinaryType type;
    if (!find_type(gltf_number(json, "componentType", 0), &type) ||
        strcmp(text_of(json, "type"), width == 3 ? "VEC3" : "SCALAR") != 0)
        return gltf_damaged(gltf, GLTF_ACCESSORS, index, "is of the wrong type");

    double element = width * type.bytes, stride = gltf_number(view, "byteStride", element);
    double start = gltf_number(view, "byteOffset", 0), length = gltf_number(view, "byteLength", 0);
    double offset = gltf_number(json, "byteOffset", 0), count = gltf_number(json, "count", 0);
    if (!is_file_count(stride) || !is_file_count(start) || !is_file_count(offset) ||
        !is_file_count(count) || count == 0 || stride < element ||
        !(offset + (count - 1) * stride + element <= length) ||
        start + length > (double)slice_length(buffer))
        return gltf_damaged(gltf, GLTF_ACCESSORS, index,
                            "has data that is cut short, or is not where it says");
    bool normalized = cJSON_IsTrue(gltf_member(json, "normalized")) && type.kind != BINARY_FLOAT;
    *accessor =
        (Accessor){buffer.at + (size_t)(start + offset), (size_t)count, (size_t)stride, type,
                   normalized ? ldexp(1, 8 * type.bytes - (type.kind == BINARY_SIGNED)) - 1 : 1};
    return true;
}

double accessor_value(const Accessor *accessor, size_t element, int component) {
    const char *at = accessor->at + element * accessor->stride + component * accessor->type.bytes;
    return binary_number(at, accessor->type, false) / accessor->divisor;
}
