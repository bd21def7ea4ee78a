/* Where the surface stands on a vertical line, among colliders. Lengths are in cells. */
#ifndef PBMPM_SIM_ELEVATION_H
#define PBMPM_SIM_ELEVATION_H

#include "boundary/domain.h"

/* `depth` is the volume of material around the line, as QUERY_FILL weighs it. A dry line gives its
 * ground, and one through a floating body that body's bottom. */
double surface_elevation(const Domain *domain, const double line[2], double depth);

#endif
