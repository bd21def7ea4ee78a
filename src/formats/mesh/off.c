/* Geomview's Object File Format, as text: counts, a line for each vertex, and one for each face. */
#include <string.h>

#include "formats/mesh/reader.h"

/* Less any comment. */
static bool next_line(Scanner *scanner, Slice *line) {
    while (scan_line(scanner, line)) {
        const char *comment = memchr(line->at, '#', slice_length(*line));
        if (comment) line->end = comment;
        if (slice_length(slice_next_word(&(Slice){line->at, line->end}))) return true;
    }
    return scan_damaged(scanner, "it is cut short");
}

/* The letters before "OFF" announce textures, colours and normals, which follow each position. Some
 * programs put the counts straight after it. */
static bool read_counts(Scanner *scanner, double counts[2]) {
    Slice line;
    if (!scan_check_text(scanner) || !next_line(scanner, &line)) return false;
    const char *at = slice_next_word(&(Slice){line.at, line.end}).at;
    while (at < line.end && *at && strchr("STCN", *at))
        at++;
    if (line.end - at < 3 || !slice_is((Slice){at, at + 3}, "off"))
        return scan_damaged(scanner, "it does not begin with \"OFF\"");
    line.at = at + 3;
    Slice word = slice_next_word(&(Slice){line.at, line.end});
    if (slice_is(word, "binary")) return scan_refuse(scanner, "is binary; export it as text");
    if (word.at == word.end && !next_line(scanner, &line)) return false;
    if (!scan_numbers(scanner, &line, 2, counts)) return false;
    return (is_file_count(counts[0]) && is_file_count(counts[1])) ||
           scan_damaged(scanner, "the header's counts make no sense");
}

static bool read_face(MeshReader *reader, Slice line) {
    double corners, vertex;
    if (!scan_numbers(&reader->scanner, &line, 1, &corners) || !mesh_begin_face(reader, corners))
        return false;
    for (int i = 0; i < corners; i++)
        if (!scan_numbers(&reader->scanner, &line, 1, &vertex) || !mesh_add_corner(reader, vertex))
            return false;
    return true;
}

bool read_off(MeshReader *reader) {
    Scanner *scanner = &reader->scanner;
    double counts[2] = {0}, point[3];
    Slice line;
    if (!read_counts(scanner, counts)) return false;
    for (int i = 0; i < counts[0]; i++)
        if (!next_line(scanner, &line) || !scan_numbers(scanner, &line, 3, point) ||
            !mesh_add_vertex(reader, point))
            return false;
    for (int i = 0; i < counts[1]; i++)
        if (!next_line(scanner, &line) || !read_face(reader, line)) return false;
    return mesh_place_all(reader);
}
