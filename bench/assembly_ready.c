/* Times how long assemblies of about 50,000 triangles take to be made into shapes. Exits with 1 if
 * one takes over 3 s of processor time.
 *
 *   OMP_NUM_THREADS=1 build/bench/assembly_ready [CELLS_ACROSS [NAME]]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/threads.h"
#include "geometry/mesh.h"
#include "geometry/shape_data.h"
#include "math/random.h"

static const double TARGET_SECONDS = 3;

#define XYZ(...) ((const double[3]){__VA_ARGS__})

/* ---- Parts. Each assembly fits a cube of side 1. ---- */

/* Turns a line of radii and heights, as shares of the frame's half sizes, about the frame's z. */
static void add_lathed(TriangleList *list, Shape frame, int sides, double profile[][2], int count) {
    for (int n = 0; n < 2 * (count - 1) * sides; n++) {
        Triangle triangle;
        FOR_AXES(corner) {
            int quad = n / 2, turn = (2 * (n % 2) + corner) % 4;
            const double *point = profile[quad / sides + turn / 2];
            double angle = ((quad + (turn == 1 || turn == 2)) % sides + 0.5) * (2 * M_PI / sides);
            double own[3] = {point[0] * cos(angle), point[0] * sin(angle), point[1]};
            FOR_AXES(a)
                own[a] *= frame.size[a] / 2;
            shape_from_own_axes(&frame, own, triangle.corners[corner]);
        }
        if (!triangle_list_add(list, &triangle)) exit(2);
    }
}

/* Its flats touch the frame's sides, so four of them make a box. */
static void add_prism(TriangleList *list, Shape frame, int sides) {
    double radius = 1 / cos(M_PI / sides);
    add_lathed(list, frame, sides, (double[][2]){{0, -1}, {radius, -1}, {radius, 1}, {0, 1}}, 4);
}

static void add_tube(TriangleList *list, Shape frame, int sides, double bore) {
    add_lathed(list, frame, sides,
               (double[][2]){{bore, -1}, {1, -1}, {1, 1}, {bore, 1}, {bore, -1}}, 5);
}

static void add_ball(TriangleList *list, Shape frame) {
    enum { PARALLELS = 11 };
    double profile[PARALLELS + 1][2];
    for (int i = 0; i <= PARALLELS; i++) {
        profile[i][0] = i % PARALLELS ? sin(i * M_PI / PARALLELS) : 0;
        profile[i][1] = -cos(i * M_PI / PARALLELS);
    }
    add_lathed(list, frame, 2 * PARALLELS, profile, PARALLELS + 1);
}

static Shape upright(double x, double y, double bottom, double width, double height) {
    return shape_box(XYZ(x, y, bottom + height / 2), XYZ(width, width, height), XYZ(0));
}

static Shape rod_between(const double from[3], const double to[3], double width) {
    Shape rod = shape_capsule_between(from, to, width / 2);
    rod.size[2] -= width;
    return rod;
}

static void random_between(int part, int draw, double low, double high, double values[3]) {
    FOR_AXES(a)
        values[a] = low + (high - low) * random_uniform(draw, part, a);
}

/* ---- Assemblies ---- */

/* Boxes, cylinders and balls that overlap deeply, at any angle. */
static void make_heap(TriangleList *list) {
    for (int part = 0; part < 210; part++) {
        double centre[3], size[3], degrees[3];
        random_between(part, 0, 0.15, 0.85, centre);
        random_between(part, 1, 0.06, 0.3, size);
        random_between(part, 2, 0, 180, degrees);
        if (part % 3 == 0)
            add_ball(list, shape_box(centre, XYZ(size[0], size[0], size[0]), degrees));
        else
            add_prism(list, shape_box(centre, size, degrees), part % 3 == 1 ? 4 : 66);
    }
}

/* Plates that lie on each other, with bolts, washers and nuts. */
static void make_bolted(TriangleList *list) {
    for (int plate = 0; plate < 8; plate++)
        add_prism(list, upright(0.5, 0.5, 0.1 + 0.05 * plate, 1 - 0.01 * plate, 0.05), 4);
    for (int bolt = 0; bolt < 49; bolt++) {
        int row = bolt / 7;
        double x = 0.11 + 0.13 * (bolt % 7), y = 0.11 + 0.13 * row;
        add_prism(list, upright(x, y, 0.02, 0.04, 0.49), 48);
        add_prism(list, upright(x, y, 0.51, 0.07, 0.03), 6);
        add_tube(list, upright(x, y, 0.5, 0.1, 0.01), 48, 0.42);
        add_tube(list, upright(x, y, 0.06, 0.08, 0.04), 54, 0.5);
    }
}

/* A heat exchanger: thin fins on thin-walled tubes. */
static void make_finned(TriangleList *list) {
    for (int fin = 0; fin < 20; fin++)
        add_prism(list, upright(0.5, 0.5, 0.025 + 0.05 * fin, 1, 0.004), 4);
    for (int tube = 0; tube < 100; tube++) {
        int row = tube / 10;
        add_tube(list, upright(0.05 + 0.1 * (tube % 10), 0.05 + 0.1 * row, 0, 0.06, 1), 64, 0.85);
    }
}

/* Long rods, all of slivers, that cross at any angle. */
static void make_truss(TriangleList *list) {
    for (int rod = 0; rod < 200; rod++) {
        double from[3], to[3];
        random_between(rod, 0, 0, 1, from);
        random_between(rod, 1, 0, 1, to);
        add_prism(list, rod_between(from, to, 0.01 + 0.01 * (rod % 5)), 64);
    }
}

/* A gearbox's worth of shafts, discs and races that fit each other closely, turned off the axes. */
static void make_nested(TriangleList *list) {
    for (int part = 0; part < 200; part++) {
        int shaft = part / 40, disc = part % 40 / 4, ring = part % 4;
        double along = 0.08 * disc - 0.36, width = 0.05 * (ring + 1);
        Shape frame = shape_box(XYZ(0.5, 0.5, 0.5), XYZ(width, width, ring == 3 ? 0.05 : 0.08),
                                XYZ(20, 35, 50));
        double centre[3];
        shape_from_own_axes(&frame, XYZ(0.19 * (shaft - 2), 0.05 * (shaft % 2), along), centre);
        memcpy(frame.center, centre, sizeof centre);
        add_tube(list, frame, 32, ring ? ring / (ring + 1.0) : 0.3);
    }
}

static bool is_ready_in_time(const char *name, void (*make)(TriangleList *), double cells) {
    TriangleList triangles = {0};
    make(&triangles);
    MeshOptions options = {.scale = {1, 1, 1}, .up_axis = 2, .cell_size = 1 / cells};
    MeshFacts facts;
    Shape shape;
    double start = clock_seconds(), processor_start = (double)clock();
    bool made = shape_mesh(&triangles, &options, &facts, &shape) == SHAPE_MADE;
    double ready = clock_seconds() - start;
    double processor = ((double)clock() - processor_start) / CLOCKS_PER_SEC;
    printf("%-7s %zu triangles, %6.0f cell faces, %d threads: %s in %.1f s (%.2f s of processor "
           "time)\n",
           name, facts.triangle_count, facts.area * cells * cells, pbmpm_default_threads(),
           made ? "ready" : "refused", ready, processor);
    if (made) shape_release(&shape);
    free(triangles.items);
    return made && processor < TARGET_SECONDS;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*make)(TriangleList *);
    } ASSEMBLIES[] = {{"heap", make_heap},
                      {"bolted", make_bolted},
                      {"finned", make_finned},
                      {"truss", make_truss},
                      {"nested", make_nested}};
    double cells = count > 1 ? strtod(arguments[1], NULL) : 32;
    if (count > 3 || !(cells > 0))
        return fputs("usage: assembly_ready [CELLS_ACROSS [NAME]]\n", stderr), 2;
    bool in_time = true;
    for (size_t i = 0; i < sizeof ASSEMBLIES / sizeof *ASSEMBLIES; i++)
        if (count < 3 || !strcmp(arguments[2], ASSEMBLIES[i].name))
            in_time &= is_ready_in_time(ASSEMBLIES[i].name, ASSEMBLIES[i].make, cells);
    return !in_time;
}
