/* The material around a line is poured back into the room that the colliders leave there. Both are
 * weighed alike, so a level surface reads true beside a wall or over a step. */
#include "sim/elevation.h"

#include "boundary/nearby.h"
#include "math/bspline.h"

/* The room is sampled in cubes of this edge, over the four cells that a fill's weights cover. None
 * of them comes further from the line than the reach. */
enum { SAMPLES = 8 };
static const double EDGE = 0.5, REACH = 3.5;

/* The line itself is followed in strides of this length. */
static const double STRIDE = 0.125;

/* A body is taken to float unless more than this depth is left over for the room above its bottom.
 */
static const double LEAST_COVER = 0.5;

typedef struct {
    const Domain *domain;
    double line[2];
    double places[2][SAMPLES], weights[2][SAMPLES];
} Footprint;

static double fold_into_tank(const Domain *domain, int axis, double x) {
    double cells = domain->cells[axis];
    if (domain_is_periodic(domain, axis)) return x - cells * floor(x / cells);
    return fabs(cells - fabs(cells - fabs(x)));
}

static Footprint footprint_of(const Domain *domain, const double line[2]) {
    Footprint footprint = {.domain = domain, .line = {line[0], line[1]}};
    for (int a = 0; a < 2; a++) {
        double node = floor(line[a]), beyond = line[a] - node;
        for (int n = 0; n < SAMPLES; n++) {
            float x = (float)((n + 0.5) * EDGE) - KERNEL_RADIUS;
            footprint.places[a][n] = fold_into_tank(domain, a, node + x);
            footprint.weights[a][n] =
                EDGE * ((1 - beyond) * quadratic_kernel(x) + beyond * quadratic_kernel(x - 1));
        }
    }
    return footprint;
}

static double open_share(double distance, double edge) {
    return fmin(fmax(distance / edge + 0.5, 0), 1);
}

static double distance_within(const Domain *domain, size_t index, const double point[3],
                              double reach) {
    const PosedCollider *collider = &domain->colliders[index];
    return collider_bounds_reach(collider, point, reach)
               ? collider_distance(collider, &domain->edits, point)
               : INFINITY;
}

/* The share of the footprint that is open in the layer of cubes around z. */
static double room_at(const Footprint *footprint, double z) {
    const Domain *domain = footprint->domain;
    double closed[SAMPLES][SAMPLES] = {{0}}, room = 1;
    for (size_t c = 0; c < domain->collider_count; c++) {
        const double middle[3] = {footprint->line[0], footprint->line[1], z};
        double distance = distance_within(domain, c, middle, REACH);
        if (distance < -REACH) return 0;
        for (int j = 0; distance < REACH && j < SAMPLES; j++)
            for (int i = 0; i < SAMPLES; i++) {
                const double point[3] = {footprint->places[0][i], footprint->places[1][j], z};
                double share = 1 - open_share(distance_within(domain, c, point, EDGE), EDGE);
                double more = fmax(share - closed[j][i], 0);
                closed[j][i] += more;
                room -= more * footprint->weights[0][i] * footprint->weights[1][j];
            }
    }
    return fmax(room, 0);
}

static double level_holding(const Footprint *footprint, double depth) {
    int top = footprint->domain->cells[2];
    if (depth <= 0) return 0;
    for (int32_t n = 0; n * EDGE < top; n++) {
        double room = room_at(footprint, (n + 0.5) * EDGE);
        if (room * EDGE >= depth) return n * EDGE + depth / room;
        depth -= room * EDGE;
    }
    return top;
}

/* The lowest stretch of the line that is in no collider, which is followed no higher than `level`.
 */
static void find_opening(const Domain *domain, const double line[2], double level, double ends[2]) {
    ends[0] = ends[1] = domain->cells[2];
    bool has_begun = false;
    for (int32_t n = 0; n * STRIDE < (has_begun ? level : domain->cells[2]); n++) {
        const double point[3] = {line[0], line[1], (n + 0.5) * STRIDE};
        double distance = INFINITY;
        for (size_t c = 0; c < domain->collider_count; c++)
            distance = fmin(distance, distance_within(domain, c, point, STRIDE));
        double open = STRIDE * open_share(distance, STRIDE);
        if (!has_begun && open > 0) ends[0] = (n + 1) * STRIDE - open;
        if (has_begun && open == 0) return;
        has_begun |= open > 0;
        ends[1] = n * STRIDE + open;
    }
    ends[1] = INFINITY;
}

double surface_elevation(const Domain *domain, const double line[2], double depth) {
    Footprint footprint = footprint_of(domain, line);
    double level = level_holding(&footprint, depth), opening[2];
    find_opening(domain, line, level, opening);
    if (level > opening[1] && level_holding(&footprint, depth - LEAST_COVER) <= opening[1])
        level = opening[1];
    return fmax(level, opening[0]);
}
