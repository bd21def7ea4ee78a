/* What the grid and the simulation tell each other of walls that are open to water, and of
 * absorbers. Units are those of layout.h. */
#ifndef PBMPM_MPM_LONG_STEP_OPEN_WATER_H
#define PBMPM_MPM_LONG_STEP_OPEN_WATER_H

#include <stdbool.h>

/* Of a node on such a wall: its head H, or at an inlet its speed into the tank. */
typedef struct {
    float start, rate; /* when the step begins, and the change in a sub-step */
    float grain;       /* what the grid adds to the head at the cell above; given as 0 */
} WallDrive;

/* The same node after the step. All are 0 if it is dry. */
typedef struct {
    float velocity[3];
    float travel; /* into the tank, from the middle of the step to the middle of the next */
    float area;   /* that is wet, of its share of the wall */
} WallReading;

/* Its arrays go along the wall first, and then up. */
typedef struct {
    WallDrive *drives;
    WallReading *readings;
    bool holds_flow;
    float density;
    float lag;      /* c / g, for waves of speed c: the fall in head for a unit of speed inward */
    float swelling; /* g / (2 C^2): how the weight of a column grows as it is compressed */
} OpenWall;

/* Three maps over the floor, each with a margin around the tank. */
typedef struct {
    const float *rates;        /* of damping, in a sub-step; NULL if there are no absorbers */
    const float *bottom, *top; /* between which it acts */
} DampingMap;

/* In nodes: a row may reach that far beyond the tank along x, and one along y. */
enum { DAMPING_MARGIN = 16 };

#endif
