/* One pyramid in every format, whole and damaged. */
#include "geometry_support.h"

#include <sys/stat.h>
#include <unistd.h>

#include "formats/mesh/mesh_file.h"

static ShortString fault;

/* In binary, the first coordinate begins with a line feed. */
static const float VERTICES[5][3] = {
    {0x1.000014p0F, 0, 0}, {4, 0, 0}, {4, 3, 0}, {1, 3, 0}, {2, 1, 0.5F}};
static const int32_t FACES[6][3] = {{0, 2, 1}, {0, 3, 2}, {0, 1, 4},
                                    {1, 2, 4}, {2, 3, 4}, {3, 0, 4}};

typedef enum { TEXT_STL, BINARY_STL, OBJ, TEXT_PLY, LITTLE_PLY, BIG_PLY, OFF, FORMAT_COUNT } Format;
static const char *const NAMES[] = {"a.stl", "b.c.STL", "a.obj", "a.ply",
                                    "a.Ply", "a.ply",   "a.off"};

static void put_words(FILE *file, const void *words, int count, bool big_endian) {
    for (int i = 0; i < 4 * count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)words + (i & ~3), 4);
        fputc((int)(word >> 8 * (big_endian ? 3 - i % 4 : i % 4) & 255), file);
    }
}

static void put_point(FILE *file, const char *before, const float point[3], const char *after) {
    fprintf(file, "%s%.9g %.9e\t%g%s", before, point[0], point[1], point[2], after);
}

static void write_stl(FILE *file, bool text) {
    fprintf(file, "%-80s", text ? "\xef\xbb\xbfsolid caf\xc3\xa9" : "solid, but binary");
    if (!text) put_words(file, &(int32_t){6}, 1, false);
    for (int face = 0; face < 6; face++) {
        if (text) fputs("\r\nFACET normal nan 0 0\r\n outer loop\r\n", file);
        if (!text) put_words(file, (float[3]){0}, 3, false);
        FOR_AXES(c) {
            if (text) put_point(file, "  vertex ", VERTICES[FACES[face][c]], "\r\n");
            if (!text) put_words(file, VERTICES[FACES[face][c]], 3, false);
        }
        fputs(text ? " endloop\r\nendfacet\r\n" : "  ", file);
    }
    if (text) fputs("endsolid", file);
}

static void write_obj(FILE *file) {
    fputs("\xef\xbb\xbf", file);
    for (int i = 0; i < 4; i++)
        put_point(file, "v ", VERTICES[i], " 1 0 0\r\n");
    fputs("# C:\\\nv 2. 1 .5\nvt 0 0\nusemtl a\nl 1 2\nf 1/1 4/1 \\\r\n3/1 2/1 # base\ng sides",
          file);
    for (int face = 2; face < 6; face++)
        fprintf(file, "\nf %d//1 %d//1 -1//1", FACES[face][0] + 1, FACES[face][1] + 1);
}

static void write_ply(FILE *file, Format format) {
    const char *const formats[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    fprintf(file,
            "ply\r\nformat %s 1.0\r\ncomment a\r\nelement note 1\r\nproperty uchar a\r\n"
            "element vertex 5\r\nproperty float x\r\nproperty float y\r\nproperty float32 z\r\n"
            "property uchar red\r\nelement face 6\r\nproperty list uchar int vertex_index\r\n"
            "end_header\r\n%s",
            formats[format - TEXT_PLY], format == TEXT_PLY ? "1\n" : "\n");
    for (int i = 0; i < 5; i++) {
        if (format == TEXT_PLY) put_point(file, "", VERTICES[i], " 9");
        if (format != TEXT_PLY) put_words(file, VERTICES[i], 3, format == BIG_PLY);
        fputc('\n', file);
    }
    for (int i = 0; i < 6; i++) {
        if (format == TEXT_PLY) {
            fprintf(file, "\n3 %d %d %d", FACES[i][0], FACES[i][1], FACES[i][2]);
        } else {
            fputc(3, file);
            put_words(file, FACES[i], 3, format == BIG_PLY);
        }
    }
}

static void write_off(FILE *file) {
    fputs("# a pyramid\r\nCOFF5 6 0\r\n\r\n", file);
    for (int i = 0; i < 5; i++)
        put_point(file, "", VERTICES[i], " 1 0 0 1 # red\r\n");
    for (int i = 0; i < 6; i++)
        fprintf(file, "\n3 %d %d %d", FACES[i][0], FACES[i][1], FACES[i][2]);
}

static char *make_file(Format format, size_t *size) {
    char *bytes;
    FILE *file = open_memstream(&bytes, size);
    if (format <= BINARY_STL) write_stl(file, format == TEXT_STL);
    if (format == OBJ) write_obj(file);
    if (format == OFF) write_off(file);
    if (format >= TEXT_PLY && format <= BIG_PLY) write_ply(file, format);
    fclose(file);
    return bytes;
}

/* The volume, or NAN if the file is refused. It reads a copy of just that size, for sanitizers. */
static double read_volume(const char *name, const char *bytes, size_t size) {
    MeshFile mesh;
    char *copy = memcpy(malloc(size + !size), bytes, size);
    fault.text[0] = 0;
    bool read = mesh_file_read(name, copy, size, NULL, &mesh, &fault);
    TriangleList list = mesh.triangles;
    assert_true(read ? list.count > 0 : !list.items && strchr(fault.text, ';'));
    double volume = read ? enclosed_volume(&list) : NAN;
    assert_int_equal(isfinite(volume) != 0, read);
    free(list.items);
    free(copy);
    return volume;
}

static void every_format_gives_the_pyramid(void **state) {
    (void)state;
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        size_t size;
        char *bytes = make_file(format, &size);
        double volume = read_volume(NAMES[format], bytes, size);
        assert_string_equal(fault.text, "");
        assert_near(volume, 1.5, 1e-5);
        free(bytes);
    }
}

/* Nothing marks the end of an OBJ, so a short one is only an open mesh. */
static void a_file_that_is_cut_short_is_refused(void **state) {
    (void)state;
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        size_t size;
        char *bytes = make_file(format, &size);
        while (size-- > 0)
            assert_true(isnan(read_volume(NAMES[format], bytes, size)) || format == OBJ);
        free(bytes);
    }
}

static void a_garbled_file_is_read_or_refused(void **state) {
    (void)state;
    static const char DAMAGE[] = "\xff\x7f\n-09 ";
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        size_t size, refused = 0;
        char *bytes = make_file(format, &size);
        for (size_t at = 0; at < size; at++) {
            char kept = bytes[at];
            for (int round = 0; round < 2; round++) {
                bytes[at] = DAMAGE[random_bits(round, at) % sizeof DAMAGE];
                refused += isnan(read_volume(NAMES[format], bytes, size)) != 0;
            }
            bytes[at] = kept;
        }
        assert_true(refused > 0);
        free(bytes);
    }
}

static void faults_are_named(void **state) {
    (void)state;
#define PLY(vertices)                                                                          \
    "ply\nformat ascii 1.0\nelement vertex " vertices "\nproperty float x\nproperty float y\n" \
    "property float z\nelement face 1\nproperty list int int vertex_indices\nend_header\n0 0 0\n"
    const char *const cases[][3] = {
        {"a.fbx", "", ".stl, .obj, .ply"},
        {"a.obj", "v 0 0 0\r\n\r\nv 1 x 0\r\n", "line 3"},
        {"a.obj", "v 0 0 0\n", "no faces"},
        {"a.obj", "v 0 0 0\nf 1 1 1\nf 1 2 3\n",
         "face 2 has a corner that is not one of the 1 vert"},
        {"a.obj", "v 0 0 0\nf 1 1 -2\n", "line 2: a face has a corner"},
        {"a.obj", "v 0 0 1e99\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "finite"},
        {"a.off", "OFF BINARY\n", "as text"},
        {"a.off", "OFF\n1.5 1\n", "header"},
        {"a.ply", "ply\nformat ascii 1.0\nelement vertex 1\n", "header is cut short"},
        {"a.ply", PLY("4000000000"), "cut short, at vertex 2 of 4000000000"},
        {"a.ply", PLY("1") "900000000 0 0 0\n", "too many corners"},
        {"a.ply", PLY("1") "4 0 1 2 900000000\n", "face 1 has a corner"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_true(isnan(read_volume(cases[i][0], cases[i][1], strlen(cases[i][1]))));
        if (!strstr(fault.text, cases[i][2])) fail_msg("case %zu says: %s", i, fault.text);
    }
}

/* A comb, from each of its corners in turn. A fan of triangles would cover its notches too. */
static void a_concave_face_keeps_its_area_at_map_coordinates(void **state) {
    (void)state;
    static const int COMB[][2] = {{0, 0}, {3, 0}, {5, 0}, {5, 3}, {4, 3}, {4, 1}, {3, 1},
                                  {3, 3}, {2, 3}, {2, 1}, {1, 1}, {1, 3}, {0, 3}};
    enum { CORNERS = sizeof COMB / sizeof *COMB };
    for (int first = 0; first < CORNERS; first++) {
        char text[1024];
        int size = 0;
        for (int i = first; i < first + CORNERS; i++)
            size += sprintf(text + size, "v 500000.%d 5000000.%d 7\n", COMB[i % CORNERS][0],
                            COMB[i % CORNERS][1]);
        size += sprintf(text + size, "f 1 2 3 4 5 6 7 8 9 10 11 12 13\n");
        MeshFile mesh;
        assert_true(mesh_file_read("a.obj", text, size, NULL, &mesh, &fault));
        assert_near(total_area(&mesh.triangles), 0.11, 1e-8);
        free(mesh.triangles.items);
    }
}

/* Opening a pipe that has no writer would block until the alarm. */
static void an_obj_opens_no_other_file(void **state) {
    (void)state;
    char folder[] = "/tmp/pbmpm_mesh_XXXXXX", path[64], text[256];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/a.mtl", folder);
    assert_int_equal(mkfifo(path, 0600), 0);
    snprintf(text, sizeof text, "mtllib %s\nv 6 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n", path);
    alarm(20);
    assert_near(read_volume("a.obj", text, strlen(text)), 1, 1e-12);
    alarm(0);
    unlink(path);
    rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_pyramid),
        cmocka_unit_test(a_file_that_is_cut_short_is_refused),
        cmocka_unit_test(a_garbled_file_is_read_or_refused),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(a_concave_face_keeps_its_area_at_map_coordinates),
        cmocka_unit_test(an_obj_opens_no_other_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
