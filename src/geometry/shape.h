/* Shapes, as signed distance functions (SDFs). Any one unit of length will do. */
#ifndef PBMPM_GEOMETRY_SHAPE_H
#define PBMPM_GEOMETRY_SHAPE_H

#include <stdbool.h>
#include <stddef.h>

#include "geometry/pose.h"

/* X(kind, its name in a scene). A switch over kinds has no default, so that the compiler lists what
 * a new one lacks. */
#define SHAPE_KINDS(X)                                                        \
    X(SHAPE_BOX, "box")                                                       \
    X(SHAPE_SPHERE, "sphere")                                                 \
    X(SHAPE_CYLINDER, "cylinder") /* along its own z */                       \
    X(SHAPE_CAPSULE, "capsule")   /* along its own z */                       \
    X(SHAPE_PLANE, "plane")       /* the half-space below its own xy plane */ \
    X(SHAPE_MESH, "mesh")                                                     \
    X(SHAPE_HEIGHTMAP, "heightmap")                                           \
    X(SHAPE_IMAGE, "image")                                                   \
    X(SHAPE_UNION, "union")                                                   \
    X(SHAPE_SUBTRACTION, "subtraction")

#define SHAPE_ENUMERATOR(kind, name) kind,
typedef enum { SHAPE_KINDS(SHAPE_ENUMERATOR) } ShapeKind;

/* The families, as in `case ANY_SAMPLED:`. A primitive is convex, and its size describes it. */
// clang-format off
#define ANY_PRIMITIVE \
    SHAPE_BOX: case SHAPE_SPHERE: case SHAPE_CYLINDER: case SHAPE_CAPSULE: case SHAPE_PLANE
#define ANY_SAMPLED SHAPE_MESH: case SHAPE_HEIGHTMAP: case SHAPE_IMAGE
#define ANY_COMPOSITE SHAPE_UNION: case SHAPE_SUBTRACTION
// clang-format on

typedef struct ShapeData ShapeData;

/* A plain value. Copies share whatever a shape points to, which its creator owns. */
typedef struct {
    ShapeKind kind;
    double center[3];
    double size[3];    /* of a box around it, along its own axes; infinite where it has no end */
    double axes[3][3]; /* axes[a] is the shape's own axis a, a unit vector */
    bool inverted;     /* inside and outside change places */
    ShapeData *data;   /* immutable; NULL for a primitive */
    double scale;      /* the length of the data's unit */
} Shape;

typedef enum {
    SHAPE_MADE,
    SHAPE_NO_MEMORY,
    SHAPE_EMPTY,        /* no triangle has an area, or no pixel has the colour */
    SHAPE_TOO_DETAILED, /* past a limit on time or memory; larger cells would mend it */
} ShapeStatus;

/* A box turned about x, then y, then z. */
Shape shape_box(const double center[3], const double size[3], const double degrees[3]);

/* A sphere's size is (2r, 2r, 2r), a cylinder's or capsule's is
 * (2r, 2r, whole length), and a plane's is ignored. */
Shape shape_primitive(ShapeKind kind, const double center[3], const double size[3],
                      const double degrees[3]);

/* Turns a primitive so that its own z lies along `direction`, of any length but zero. */
void shape_aim(Shape *shape, const double direction[3]);

/* The points within `radius` of a segment, whose ends may coincide. */
Shape shape_capsule_between(const double from[3], const double to[3], double radius);

/* A union of one or more parts, or a subtraction of all the others from the first. It turns about
 * `center`, or if that is NULL about the middle of its bounds. The parts are copied, but their data
 * must outlive the whole. */
ShapeStatus shape_composite(ShapeKind kind, const Shape *parts, size_t count, const double *center,
                            Shape *shape);

/* Frees a shape's data, but not its parts'. Call it on one copy. A zeroed shape is accepted. */
void shape_release(Shape *shape);

/* The same shape measured from `origin`, in lengths of `unit`. */
Shape shape_in_units(const Shape *shape, const double origin[3], double unit);

/* The shape with its centre at the pose's position, and turned about it by the pose's rotation. */
Shape shape_posed(const Shape *shape, const Pose *pose);

/* Of a bounded shape, at unit density. */
typedef struct {
    double volume;
    double centroid[3];
    double inertia[3][3]; /* about the centroid, along the world's axes */
} MassProperties;

MassProperties shape_mass_properties(const Shape *shape);

/* Distance to the surface, negative inside. Its size may fall short, but is never too large: more
 * than 3 cells from a sampled surface, inside a union near a seam, and outside a subtraction near
 * a cut edge. Like every query, it may be called from many threads. */
PORTABLE double shape_distance(const Shape *shape, const double point[3]);

/* The same for up to MOST_POINTS points, which a processor finds sooner together. A GPU's threads
 * have one each. */
#ifdef __CUDACC__
enum { MOST_POINTS = 1 };
#else
enum { MOST_POINTS = 16 };
#endif
void shape_distances(const Shape *shape, int count, const double (*points)[3], double *distances);

/* No wall of the shape is thinner than this, which is 0 where that is not known. */
PORTABLE double shape_least_thickness(const Shape *shape);

/* Moves a point that is inside, at that distance, to the nearest point of the surface. Returns
 * whether it moved. */
PORTABLE bool shape_expel(const Shape *shape, double distance, double point[3]);

/* An axis-aligned box around the shape, the smallest for a primitive. It may be infinite. */
void shape_bounds(const Shape *shape, double min[3], double max[3]);

/* Whether a bounded shape is, to within `tolerance`, a solid of revolution about the line along one
 * of its own axes through `middle`, which is measured along those. */
bool shape_is_round_about(const Shape *shape, const double middle[3], int axis, double tolerance);

/* Whether it is a primitive that is not inverted. */
PORTABLE static inline bool shape_is_convex(const Shape *shape) {
    return !shape->data && !shape->inverted;
}

/* The range of t, perhaps infinite, for which origin + t * direction is inside a convex shape.
 * Returns false if the line misses. */
PORTABLE bool shape_span(const Shape *shape, const double origin[3], const double direction[3],
                         double span[2]);

/* For any shape: the first span of that line that is inside, for t between the finite `from`
 * and `to`. Returns false if there is none. To walk on, call it again from span[1]. */
PORTABLE bool shape_next_span(const Shape *shape, const double origin[3], const double direction[3],
                              double from, double to, double span[2]);

#endif
