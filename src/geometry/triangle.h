/* Triangles that share no vertices, and lists of them. */
#ifndef PBMPM_GEOMETRY_TRIANGLE_H
#define PBMPM_GEOMETRY_TRIANGLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double corners[3][3]; /* anticlockwise, seen from outside */
} Triangle;

/* Starts zeroed. Its owner frees `items`. */
typedef struct {
    Triangle *items;
    size_t count, capacity;
} TriangleList;

/* Returns false if memory runs out. */
bool triangle_list_add(TriangleList *list, const Triangle *triangle);

/* Infinite and the wrong way round for an empty list. */
void triangle_list_bounds(const TriangleList *list, double min[3], double max[3]);

/* These add up to zero over a surface with no hole or crack, where each edge is run along as often
 * one way as the other. */
uint64_t triangle_edge_balance(const Triangle *triangle);

/* Returns the area. The unit normal is zero if the area is. */
double triangle_normal(const Triangle *triangle, double normal[3]);

void triangle_centroid(const Triangle *triangle, double centroid[3]);
void triangle_flip(Triangle *triangle);

/* If the squared distance from the triangle to the point is below `*squared`, stores it and the arm
 * from the triangle's nearest point. */
bool triangle_is_nearer(const Triangle *triangle, const double point[3], double *squared,
                        double arm[3]);

/* Positive from behind. */
double triangle_solid_angle(const Triangle *triangle, const double point[3]);

/* For a ray from the point towards a face of the tank: 1 if it leaves through the triangle, -1 if
 * it enters, and else 0. One through a shared edge or corner counts as just beside it. */
int triangle_crossing(const Triangle *triangle, const double point[3], int face);

/* How far a ray with a unit direction goes before it meets the triangle. Infinite if it misses, or
 * if its cosine with the normal is below `least_cosine`, which is positive. */
double triangle_cast(const Triangle *triangle, const double origin[3], const double direction[3],
                     double least_cosine);

/* Appends what lies in the box. Returns false if memory runs out. */
bool triangle_list_add_clipped(TriangleList *list, const Triangle *triangle, const double min[3],
                               const double max[3]);

#endif
