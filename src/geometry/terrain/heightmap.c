/* Terrain: a height map is triangulated, and the distance to it is sampled into an SDF. */
#include <stdlib.h>

#include "geometry/mesh.h"
#include "geometry/picture_data.h"
#include "geometry/search/triangle_tree.h"
#include "geometry/terrain/raster.h"

/* Heights at the nodes of a lattice over the box, from its low x and y. */
typedef struct {
    const double *half;
    int counts[2];
    double *heights;
    TriangleTree *tree;
} HeightGrid;

/* The samples that a node stands for, where sample i reaches from i to i + 1. They are centred on
 * the node even at an edge, so that a slope keeps its height. */
static void share_of(int node, int nodes, const double span[2], int samples, double share[2]) {
    double stride = (span[1] - span[0]) / (nodes - 1);
    double centre = 0.5 + lesser(greater(span[0] + node * stride, 0), samples - 1);
    double reach = lesser(greater(stride, 1) / 2, lesser(centre, samples - centre));
    share[0] = centre - reach;
    share[1] = lesser(centre + reach, samples);
}

static double overlap(const double share[2], int sample) {
    return (lesser(share[1], sample + 1) - greater(share[0], sample)) / (share[1] - share[0]);
}

static double mean_height(const Raster *raster, const double across[2], const double up[2]) {
    double sum = 0;
    for (int j = (int)up[0]; j < up[1]; j++)
        for (int i = (int)across[0]; i < across[1]; i++)
            sum += overlap(across, i) * overlap(up, j) * *raster_at(raster, i, j);
    return sum;
}

void heightmap_node_counts(const double size[2], double counts[2]) {
    double spacing = greater(0.5, sqrt(2 * size[0] * size[1] / MAX_MESH_TRIANGLES));
    for (int a = 0; a < 2; a++)
        counts[a] = ceil(size[a] / spacing) + 1;
}

/* A node for each sample, unless they are finer than half a cell, too many, or cut by the box. */
static bool read_heights(const RasterWindow *window, HeightGrid *grid) {
    const double *half = grid->half;
    const int *samples = window->raster->counts;
    double most[2];
    heightmap_node_counts((double[]){2 * half[0], 2 * half[1]}, most);
    int *counts = grid->counts;
    for (int a = 0; a < 2; a++) {
        bool is_whole = window->spans[a][0] == 0 && window->spans[a][1] == samples[a] - 1;
        counts[a] = (int)greater(2, is_whole ? lesser(samples[a], most[a]) : most[a]);
    }
    grid->heights = calloc((size_t)counts[0] * counts[1], sizeof(double));
    for (int n = 0; grid->heights && n < counts[0] * counts[1]; n++) {
        double across[2], up[2];
        share_of(n % counts[0], counts[0], window->spans[0], samples[0], across);
        share_of(n / counts[0], counts[1], window->spans[1], samples[1], up);
        double above = mean_height(window->raster, across, up) - window->bottom;
        grid->heights[n] = half[2] * (2 * (above / (window->top - window->bottom)) - 1);
    }
    return grid->heights != NULL;
}

/* The nodes one step off the lattice make a level skirt, which reaches past any sample. */
static void grid_point(const HeightGrid *grid, int i, int j, double point[3]) {
    double skirt = 4 * (grid->half[0] + grid->half[1] + grid->half[2] + 2 * SDF_BAND);
    int node[2] = {i, j};
    for (int a = 0; a < 2; a++) {
        int last = grid->counts[a] - 1, off = (node[a] > last) - (node[a] < 0);
        node[a] -= off;
        point[a] = grid->half[a] * (2.0 * node[a] / last - 1) + off * skirt;
    }
    point[2] = grid->heights[node[1] * grid->counts[0] + node[0]];
}

static ShapeStatus triangulate(HeightGrid *grid, double min[3], double max[3]) {
    TriangleList triangles = {0};
    double area = 0, normal[3];
    bool added = true;
    for (int j = -1; j < grid->counts[1]; j++)
        for (int i = -1; i < grid->counts[0]; i++)
            for (int upper = 0; upper < 2 && added; upper++) {
                Triangle triangle;
                grid_point(grid, i, j, triangle.corners[0]);
                grid_point(grid, i + 1, j + upper, triangle.corners[1]);
                grid_point(grid, i + !upper, j + 1, triangle.corners[2]);
                added = triangle_list_add(&triangles, &triangle);
                if (i >= 0 && j >= 0 && i + 1 < grid->counts[0] && j + 1 < grid->counts[1])
                    area += triangle_normal(&triangle, normal);
            }
    triangle_list_bounds(&triangles, min, max);
    for (int a = 0; a < 2; a++) {
        min[a] = -grid->half[a];
        max[a] = grid->half[a];
    }
    ShapeStatus status = added ? sdf_check_size(area, min, max) : SHAPE_NO_MEMORY;
    if (status == SHAPE_MADE) grid->tree = triangle_tree_create(&triangles);
    free(triangles.items);
    return status == SHAPE_MADE && !grid->tree ? SHAPE_NO_MEMORY : status;
}

/* Interpolates on the triangles of triangulate(). */
static double height_at(const HeightGrid *grid, const double point[3]) {
    double shares[2];
    int node[2], row = grid->counts[0];
    for (int a = 0; a < 2; a++) {
        double place = (within(point[a] / grid->half[a], 1) + 1) / 2 * (grid->counts[a] - 1);
        node[a] = (int)lesser(place, grid->counts[a] - 2);
        shares[a] = place - node[a];
    }
    const double *low = &grid->heights[node[1] * row + node[0]];
    bool upper = shares[1] > shares[0];
    double side = low[upper ? row : 1];
    return low[0] + shares[upper] * (side - low[0]) + shares[!upper] * (low[row + 1] - side);
}

static void sample_terrain(void *user, const SdfQuery *nearby, SdfQuery *query) {
    (void)nearby;
    const HeightGrid *grid = user;
    double sign = query->point[2] < height_at(grid, query->point) ? -1 : 1;
    query->distance = sign * triangle_tree_distance(grid->tree, query->point, INFINITY,
                                                    query->guesses, query->gradient);
    query->clearance = 0;
    FOR_AXES(a)
        query->gradient[a] *= sign;
}

/* A side of the box may leave a sliver of a cliff. */
static bool is_cut_off(const CellBox *box) {
    return isfinite(box->min[0]) || isfinite(box->max[0]) || isfinite(box->min[1]) ||
           isfinite(box->max[1]);
}

static ShapeStatus build(const RasterWindow *window, Terrain *terrain) {
    const double *half = terrain->box.half;
    double min[3] = {-half[0], -half[1], -half[2]}, max[3];
    HeightGrid grid = {.half = half};
    ShapeStatus status = sdf_check_size(4 * half[0] * half[1], min, half);
    if (status != SHAPE_MADE) return status;
    status = read_heights(window, &grid) ? triangulate(&grid, min, max) : SHAPE_NO_MEMORY;
    if (status == SHAPE_MADE) {
        status = sdf_create(sample_terrain, &grid, min, max, &terrain->data.sdf);
        if (triangle_tree_gave_up(grid.tree)) status = SHAPE_TOO_DETAILED;
        if (status == SHAPE_MADE && !is_cut_off(&terrain->box))
            terrain->data.thickness = sdf_least_thickness(terrain->data.sdf);
        FOR_AXES(a) {
            terrain->data.min[a] = terrain->box.min[a];
            terrain->data.max[a] = a == 2 ? max[a] : terrain->box.max[a];
        }
    }
    free(grid.heights);
    triangle_tree_destroy(grid.tree);
    return status;
}

ShapeStatus shape_heightmap(const RasterWindow *window, const PictureBox *box, Shape *shape) {
    Terrain *terrain = calloc(1, sizeof *terrain);
    if (!terrain) return SHAPE_NO_MEMORY;
    terrain->data = (ShapeData){SHAPE_HEIGHTMAP, sizeof *terrain, .detail = 0.25};
    terrain->box = cell_box(box);
    terrain->box.min[2] = -INFINITY;
    terrain->box.max[2] = INFINITY;
    ShapeStatus status = build(window, terrain);
    return shape_adopt(shape, status, &terrain->data, box->center, box->rotation, box->cell_size);
}
