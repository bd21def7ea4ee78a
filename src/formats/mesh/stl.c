/* STL, as text or binary. */
#include <string.h>

#include "formats/mesh/reader.h"
#include "math/axes.h"

static bool read_text(MeshReader *reader) {
    Scanner *scanner = &reader->scanner;
    bool has_ended = false;
    Triangle facet;
    size_t corners = 0;
    for (Slice line; scan_line(scanner, &line);) {
        Slice word = slice_next_word(&line);
        if (slice_is(word, "vertex")) {
            if (!scan_numbers(scanner, &line, 3, facet.corners[corners++ % 3])) return false;
            has_ended = false;
        } else if (slice_is(word, "endfacet") || (slice_is(word, "endsolid") && corners)) {
            if (corners != 3) return scan_damaged(scanner, "a facet does not have three corners");
            if (!mesh_add_triangle(reader, &facet, &IDENTITY_TRANSFORM)) return false;
            corners = 0;
        }
        has_ended |= slice_is(word, "endsolid");
    }
    return has_ended || scan_damaged(scanner, "it is cut short");
}

enum { TITLE = 80, HEADER = TITLE + 4, RECORD = 50 };

/* A record is a normal and three corners, as floats, and two spare bytes. */
static bool read_binary(MeshReader *reader) {
    const char *bytes = reader->scanner.rest.at;
    size_t size = slice_length(reader->scanner.rest);
    if (size < HEADER || !memchr(bytes, 0, size))
        return scan_refuse(&reader->scanner, "is neither a binary STL nor UTF-8 text that begins "
                                             "with \"solid\"; export it again");
    size_t count = (size_t)binary_number(bytes + TITLE, (BinaryType){BINARY_UNSIGNED, 4}, false);
    if (count != (size - HEADER) / RECORD)
        return scan_damaged(&reader->scanner, "it counts %zu triangles, but has the length of %zu",
                            count, (size - HEADER) / RECORD);
    if (!mesh_check_room(reader, (double)count)) return false;
    for (size_t i = 0; i < count; i++) {
        const char *at = bytes + HEADER + i * RECORD + sizeof(float[3]);
        Triangle facet;
        FOR_AXES(corner)
            for (int a = 0; a < 3; a++, at += sizeof(float))
                facet.corners[corner][a] = binary_number(at, (BinaryType){BINARY_FLOAT, 4}, false);
        if (!mesh_add_triangle(reader, &facet, &IDENTITY_TRANSFORM)) return false;
    }
    return true;
}

/* A binary file may begin with "solid" too, but the count of triangles that follows its title has a
 * zero byte, which text has not. */
static bool is_text(Scanner scanner) {
    Slice line;
    if (slice_length(scanner.rest) >= HEADER && scanner.rest.at[HEADER - 1] == 0) return false;
    if (!scan_line(&scanner, &line)) return false;
    Slice word = slice_next_word(&line);
    return slice_length(word) >= 5 && slice_is((Slice){word.at, word.at + 5}, "solid");
}

bool read_stl(MeshReader *reader) {
    return (is_text(reader->scanner) ? read_text : read_binary)(reader);
}
