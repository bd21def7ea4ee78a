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

/* A composite's distance so far, with one more part. */
PORTABLE static double with_part(const ShapeData *data, double distance, double part) {
    return data->kind == SHAPE_UNION ? lesser(distance, part) : greater(distance, -part);
}

PORTABLE static double composite_distance(const ShapeData *data, const double point[3]) {
    double distance = shape_distance(&data->parts[0], point);
    for (size_t i = 1; i < data->part_count; i++)
        distance = with_part(data, distance, shape_distance(&data->parts[i], point));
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
    case ANY_COMPOSITE:
        return composite_distance(data, point);
    case ANY_PRIMITIVE:
        break;
    }
    return INFINITY;
}

#ifndef __CUDACC__
static void terrain_distances(const Terrain *terrain, int count, const double (*points)[3],
                              double *distances) {
    double over[MOST_POINTS][3];
    for (int n = 0; n < count; n++)
        over_terrain(terrain, points[n], over[n]);
    sdf_distances(terrain->data.sdf, count, (const double(*)[3])over, distances);
    for (int n = 0; n < count; n++)
        distances[n] = cell_box_cut(&terrain->box, points[n], distances[n]);
}

static void composite_distances(const ShapeData *data, int count, const double (*points)[3],
                                double *distances) {
    double parts[MOST_POINTS];
    shape_distances(&data->parts[0], count, points, distances);
    for (size_t i = 1; i < data->part_count; i++) {
        shape_distances(&data->parts[i], count, points, parts);
        for (int n = 0; n < count; n++)
            distances[n] = with_part(data, distances[n], parts[n]);
    }
}

void shape_data_distances(const ShapeData *data, int count, const double (*points)[3],
                          double *distances) {
    if (data->kind == SHAPE_HEIGHTMAP)
        terrain_distances((const Terrain *)data, count, points, distances);
    else if (data->sdf)
        sdf_distances(data->sdf, count, points, distances);
    else if (data->parts)
        composite_distances(data, count, points, distances);
    else
        for (int n = 0; n < count; n++)
            distances[n] = shape_data_distance(data, points[n]);
}
#endif
