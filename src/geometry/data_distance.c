/* Distances to the shapes that are not primitives. */
#include "geometry/picture_data.h"

/* A terrain's SDF is read at the nearest point that is over its picture. */
PORTABLE static void over_terrain(const Terrain *terrain, const double point[3], double over[3]) {
    FOR_AXES(a)
        over[a] = a < 2 ? within(point[a], terrain->box.half[a]) : point[a];
}

PORTABLE static double terrain_distance(const ShapeData *data, const double point[3]) {
    const Terrain *terrain = (const Terrain *)data;
    double over[3];
    over_terrain(terrain, point, over);
    return cell_box_cut(&terrain->box, point, sdf_distance(data->sdf, over));
}

#ifndef __CUDACC__
void sampled_distances(const ShapeData *data, int count, const double (*points)[3],
                       double *distances) {
    const Terrain *terrain = data->kind == SHAPE_HEIGHTMAP ? (const Terrain *)data : NULL;
    double over[MOST_POINTS][3];
    for (int n = 0; terrain && n < count; n++)
        over_terrain(terrain, points[n], over[n]);
    sdf_distances(data->sdf, count, terrain ? (const double(*)[3])over : points, distances);
    for (int n = 0; terrain && n < count; n++)
        distances[n] = cell_box_cut(&terrain->box, points[n], distances[n]);
}
#endif

PORTABLE static double level_distance(const ShapeData *data, const double point[3]) {
    const PaintedLevel *level = (const PaintedLevel *)data;
    double shares[2];
    int tile[2], row = level->tilings[0].tiles + 1;
    for (int d = 0; d < 2; d++) {
        const Tiling *tiling = &level->tilings[d];
        double half = level->box.half[tiling->axis];
        double place = (within(point[tiling->axis], half) + half) / tiling->tile_size;
        tile[d] = (int)lesser(place, tiling->tiles - 1);
        shares[d] = place - tile[d];
    }
    const float *low = &level->distances[tile[1] * row + tile[0]], *high = low + row;
    double below = low[0] + shares[0] * (low[1] - low[0]);
    double above = high[0] + shares[0] * (high[1] - high[0]);
    return cell_box_cut(&level->box, point, below + shares[1] * (above - below));
}

PORTABLE static double union_distance(const ShapeData *data, const double point[3]) {
    double distance = INFINITY;
    for (size_t i = 0; i < data->part_count; i++)
        distance = lesser(distance, shape_distance(&data->parts[i], point));
    return distance;
}

PORTABLE static double subtraction_distance(const ShapeData *data, const double point[3]) {
    double distance = shape_distance(&data->parts[0], point);
    for (size_t i = 1; i < data->part_count; i++)
        distance = greater(distance, -shape_distance(&data->parts[i], point));
    return distance;
}

PORTABLE_CALL double shape_data_distance(const ShapeData *data, const double point[3]) {
    switch (data->kind) {
    case SHAPE_MESH:
        return sdf_distance(data->sdf, point);
    case SHAPE_HEIGHTMAP:
        return terrain_distance(data, point);
    case SHAPE_IMAGE:
        return level_distance(data, point);
    case SHAPE_UNION:
        return union_distance(data, point);
    case SHAPE_SUBTRACTION:
        return subtraction_distance(data, point);
    case ANY_PRIMITIVE:
        break;
    }
    return INFINITY;
}
