#include "formats/points/ply.h"

#include "formats/points/columns.h"

enum { MOST_ELEMENTS = 16, MOST_PROPERTIES = 128 };

typedef struct {
    BinaryType type, count_type; /* only a list has the second */
    int column;                  /* of a vertex, or NO_COLUMN */
    bool is_corners;
} Property;

typedef struct {
    Slice name;
    bool is_vertex, is_face;
    uint64_t count;
    Property properties[MOST_PROPERTIES];
    int property_count;
} Element;

typedef enum { PLY_TEXT, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN, PLY_FORMAT_COUNT } Format;

typedef struct {
    Scanner *scanner;
    PointList *points;
    const PlyFaces *faces;
    Format format;
    Element elements[MOST_ELEMENTS];
    int element_count;
    const Element *element; /* that is being read */
    uint64_t row;
    Slice line; /* what is left of it, in a text file */
} Ply;

/* ---- The header. These return false, with no fault, for a line that makes no sense. ---- */

static bool parse_type(Slice word, BinaryType *type) {
    static const struct {
        const char *name, *alias;
        BinaryType type;
    } TYPES[] = {
        {"char", "int8", {BINARY_SIGNED, 1}},    {"uchar", "uint8", {BINARY_UNSIGNED, 1}},
        {"short", "int16", {BINARY_SIGNED, 2}},  {"ushort", "uint16", {BINARY_UNSIGNED, 2}},
        {"int", "int32", {BINARY_SIGNED, 4}},    {"uint", "uint32", {BINARY_UNSIGNED, 4}},
        {"float", "float32", {BINARY_FLOAT, 4}}, {"double", "float64", {BINARY_FLOAT, 8}},
    };
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        *type = TYPES[i].type;
        if (slice_is(word, TYPES[i].name) || slice_is(word, TYPES[i].alias)) return true;
    }
    return false;
}

static bool parse_format(Ply *ply, Slice line) {
    static const char *const NAMES[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    Slice word = slice_next_word(&line);
    for (ply->format = PLY_TEXT; ply->format < PLY_FORMAT_COUNT; ply->format++)
        if (slice_is(word, NAMES[ply->format])) return true;
    return false;
}

static bool parse_element(Ply *ply, Slice line) {
    Slice name = slice_next_word(&line);
    double count;
    if (ply->element_count == MOST_ELEMENTS || !slice_to_number(slice_next_word(&line), &count) ||
        !is_file_count(count))
        return false;
    Element *element = &ply->elements[ply->element_count++];
    element->name = name;
    element->is_vertex = slice_is(name, "vertex");
    element->is_face = slice_is(name, "face");
    element->count = (uint64_t)count;
    return true;
}

static bool parse_property(Ply *ply, Slice line) {
    if (ply->element_count == 0) return false;
    Element *element = &ply->elements[ply->element_count - 1];
    if (element->property_count == MOST_PROPERTIES) return false;
    Property *property = &element->properties[element->property_count++];
    Slice word = slice_next_word(&line);
    bool is_list = slice_is(word, "list");
    if (is_list) {
        if (!parse_type(slice_next_word(&line), &property->count_type)) return false;
        word = slice_next_word(&line);
    }
    Slice name = slice_next_word(&line);
    int column = element->is_vertex && !is_list ? column_named(name) : NO_COLUMN;
    property->column = ply->faces && column >= COLUMN_VELOCITY ? NO_COLUMN : column;
    property->is_corners = ply->faces && element->is_face && is_list &&
                           (slice_is(name, "vertex_indices") || slice_is(name, "vertex_index"));
    return parse_type(word, &property->type);
}

static bool parse_header(Ply *ply) {
    Slice line;
    if (!scan_line(ply->scanner, &line) || !slice_is(slice_next_word(&line), "ply"))
        return scan_damaged(ply->scanner, "it does not begin with \"ply\"");
    while (scan_line(ply->scanner, &line)) {
        Slice word = slice_next_word(&line);
        if (slice_is(word, "end_header")) return true;
        if ((slice_is(word, "format") && !parse_format(ply, line)) ||
            (slice_is(word, "element") && !parse_element(ply, line)) ||
            (slice_is(word, "property") && !parse_property(ply, line)))
            return scan_damaged(ply->scanner, "the header makes no sense");
    }
    return scan_damaged(ply->scanner, "the header is cut short");
}

/* The first property of a name is the one that counts, so "z" wins over a later "height". */
static bool choose_columns(Ply *ply) {
    bool has[COLUMN_COUNT] = {0};
    int vertex_elements = 0;
    for (Element *element = ply->elements; element < ply->elements + ply->element_count;
         element++) {
        vertex_elements += element->is_vertex;
        for (int i = 0; i < element->property_count; i++) {
            int *column = &element->properties[i].column;
            if (*column != NO_COLUMN && has[*column]) *column = NO_COLUMN;
            if (*column != NO_COLUMN) has[*column] = ply->points->has[*column] = true;
        }
    }
    return (vertex_elements == 1 && has[0] && has[1] && has[2]) ||
           scan_damaged(ply->scanner, "the header does not give x, y and z");
}

/* ---- The body ---- */

static bool refuse_as_short(const Ply *ply) {
    return scan_damaged(ply->scanner, "it is cut short, at %s %.0f of %.0f",
                        slice_excerpt(ply->element->name).text, (double)ply->row + 1,
                        (double)ply->element->count);
}

/* A value that is not needed may be anything, such as a normal that is not a number. */
static bool take_value(Ply *ply, BinaryType type, bool needed, double *value) {
    Scanner *scanner = ply->scanner;
    if (ply->format == PLY_TEXT) {
        Slice word = slice_next_word(&ply->line);
        return (!needed && word.at < word.end) || scan_number(scanner, word, value);
    }
    if (slice_length(scanner->rest) < (size_t)type.bytes) return refuse_as_short(ply);
    *value = binary_number(scanner->rest.at, type, ply->format == PLY_BIG_ENDIAN);
    scanner->rest.at += type.bytes;
    return true;
}

static bool take_list(Ply *ply, const Property *property) {
    const PlyFaces *faces = property->is_corners ? ply->faces : NULL;
    double count = 0, value = 0;
    if (!take_value(ply, property->count_type, true, &count)) return false;
    if (!is_file_count(count)) return scan_damaged(ply->scanner, "the length of a list is garbled");
    if (faces && !faces->begin(faces->user, count)) return false;
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        if (!take_value(ply, property->type, faces, &value) ||
            (faces && !faces->corner(faces->user, value)))
            return false;
    return true;
}

static bool take_row(Ply *ply) {
    const Element *element = ply->element;
    double row[COLUMN_COUNT] = {0}, unused;
    if (ply->format == PLY_TEXT && !scan_line(ply->scanner, &ply->line))
        return refuse_as_short(ply);
    for (int i = 0; i < element->property_count; i++) {
        const Property *property = &element->properties[i];
        bool needed = property->column != NO_COLUMN;
        if (property->count_type.bytes ? !take_list(ply, property)
                                       : !take_value(ply, property->type, needed,
                                                     needed ? &row[property->column] : &unused))
            return false;
    }
    return !element->is_vertex || add_point(ply->scanner, ply->points, row);
}

bool ply_read(Scanner *scanner, PointList *points, const PlyFaces *faces) {
    Ply ply = {.scanner = scanner, .points = points, .faces = faces};
    if (!parse_header(&ply) || !choose_columns(&ply)) return false;
    if (ply.format != PLY_TEXT) scanner->line = 0;
    for (ply.element = ply.elements; ply.element < ply.elements + ply.element_count; ply.element++)
        for (ply.row = 0; ply.row < ply.element->count && ply.element->property_count; ply.row++)
            if (!take_row(&ply)) return false;
    return true;
}
