/* Cut cells, and paths among colliders, against geometry. Cells are 1 m. */
#include "scene_support.h"

#include "base/report.h"
#include "boundary/cut_cells.h"
#include "boundary/path.h"
#include "geometry/search/box_tree.h"
#include "math/random.h"
#include "solver/model.h"

#define TANK                                                                        \
    "{'grid': {'min': [0, 0, 0], 'max': [16, 16, 16], 'cell_size': 1}, 'steps': 1," \
    " 'spawns': [{'min': [0, 0, 15], 'max': [1, 1, 16]}]}"

static const NodeBox INSIDE = {{2, 2, 2}, {14, 14, 14}};

typedef struct {
    Scene *scene;
    Model model;
    Nearby nearby;
    CutNode *nodes;
} Tank;

static Tank *tank_with(const char *collider) {
    Tank *tank = calloc(1, sizeof *tank);
    tank->scene = load_scene(TANK, SET(short_string("colliders=[%s]", collider).text));
    assert_true(model_build(&tank->model, tank->scene));
    tank->nearby = nearby_everything(&tank->model.domain);
    NodeBox grown = node_box_grown(&INSIDE, CUT_CELL_MARGIN);
    tank->nodes = calloc(node_box_count(&grown), sizeof *tank->nodes);
    cut_cells_find(&tank->model.domain, &tank->nearby, INTERPOLATION_QUADRATIC, &INSIDE,
                   tank->nodes);
    return tank;
}

static void tank_free(Tank *tank) {
    free(tank->nodes);
    model_release(&tank->model);
    pbmpm_scene_destroy(tank->scene);
    free(tank);
}

static const CutNode *node_at(const Tank *tank, int32_t x, int32_t y, int32_t z) {
    NodeBox grown = node_box_grown(&INSIDE, CUT_CELL_MARGIN);
    return &tank->nodes[node_box_index(&grown, (int32_t[3]){x, y, z})];
}

static bool sees(const CutNode *cut, int side, int x, int y, int z) {
    return cut->sees[side] >> direction_of(x, y, z) & 1;
}

/* ---- Volume fractions ---- */

/* A node's is the integral of its kernel over what is open. One under 0.15 open is closed. */
static void a_plane_leaves_open_the_kernel_above_it(void **state) {
    (void)state;
    for (int n = 0; n < 20; n++) {
        double floor = 7 + n / 20.0;
        Tank *tank = tank_with(
            short_string("{'shape': 'plane', 'point': [0, 0, %g], 'normal': [0, 0, 1]}", floor)
                .text);
        for (int z = 4; z <= 11; z++) {
            const CutNode *cut = node_at(tank, 8, 8, z);
            double open = quadratic_kernel_integral(z - floor);
            if (open < 0.12) assert_near(cut->open, 0, 0);
            if (open > 0.18) assert_near(cut->open, open, 0.02);
            if (open > 0.18 && open < 1) assert_near(cut->normal[2], 1, 1e-5);
            assert_int_equal(cut->sees[SIDE_FRONT], SEES_ALL);
        }
        tank_free(tank);
    }
}

/* Closing the nearly covered nodes adds about a twentieth of a cell to its radius. */
static void a_sphere_fills_its_volume_wherever_it_is(void **state) {
    (void)state;
    for (int trial = 0; trial < 10; trial++) {
        Tank *tank = tank_with(
            short_string("{'shape': 'sphere', 'center': [%g, %g, %g], 'radius': 3.5}",
                         7.5 + random_uniform(1, trial, 0), 7.5 + random_uniform(1, trial, 1),
                         7.5 + random_uniform(1, trial, 2))
                .text);
        double filled = 0;
        int32_t node[3] = {2, 2, 2};
        do
            filled += 1 - node_at(tank, node[0], node[1], node[2])->open;
        while (node_box_next(&INSIDE, node));
        assert_near(cbrt(filled * 3 / (4 * M_PI)), 3.5, 0.06);
        tank_free(tank);
    }
}

static void two_colliders_leave_nothing_open_at_their_seam(void **state) {
    (void)state;
    Tank *tank = tank_with(
        "{'min': [0, 0, 0], 'max': [8.3, 16, 8]}, {'min': [8.3, 0, 0], 'max': [16, 16, 8]}");
    for (int x = 6; x <= 10; x++) {
        assert_near(node_at(tank, x, 8, 6)->open, 0, 0);
        assert_near(node_at(tank, x, 8, 8)->open, 0.5, 0.02);
    }
    tank_free(tank);
}

/* ---- Sides ---- */

static void the_sides_of_a_thin_wall_do_not_see_each_other(void **state) {
    (void)state;
    for (int n = 0; n < 20; n++) {
        double middle = 7.02 + n / 20.0;
        Tank *tank =
            tank_with(short_string("{'center': [%g, 8, 8], 'size': [0.5, 99, 99]}", middle).text);
        for (int x = 5; x <= 10; x++) {
            const CutNode *cut = node_at(tank, x, 8, 8);
            for (int step = -1; step <= 1; step++) {
                bool same_side = (x < middle) == (x + step < middle);
                for (int along = -1; along <= 1; along++)
                    assert_int_equal(sees(cut, SIDE_FRONT, step, along, 1), same_side);
            }
            double nearest = fabs(x - middle) - 0.25, open = quadratic_kernel_integral(nearest);
            assert_near(cut->open, open, 0.02);
        }
        /* The points nearest to node 7 reach to 7.5, which may be beyond the wall. */
        if (middle < 7.25) {
            assert_true(sees(node_at(tank, 7, 8, 8), SIDE_BEHIND, 1, 0, 0));
            assert_false(sees(node_at(tank, 7, 8, 8), SIDE_BEHIND, -1, 0, 0));
        }
        tank_free(tank);
    }
}

#define THIN_BOX                                                                       \
    "{'shape': 'subtraction', 'shapes': [{'center': [8, 8, 8], 'size': [%g, %g, %g]}," \
    " {'center': [8, 8, 8], 'size': [%g, %g, %g]}]}"

static Tank *tank_with_thin_box(double half) {
    double outer = 2 * half + 0.5, inner = 2 * half - 0.5;
    return tank_with(short_string(THIN_BOX, outer, outer, outer, inner, inner, inner).text);
}

/* In cells from the box's centre, along the axis that is furthest. */
static double box_norm(const double point[3]) {
    return fmax(fabs(point[0] - 8), fmax(fabs(point[1] - 8), fabs(point[2] - 8)));
}

static void no_node_sees_through_a_thin_box_even_at_its_corners(void **state) {
    (void)state;
    for (int n = 0; n < 5; n++) {
        double half = 3.3 + n / 10.0;
        Tank *tank = tank_with_thin_box(half);
        int32_t node[3] = {2, 2, 2};
        do {
            double point[3] = {node[0], node[1], node[2]}, other[3];
            for (int direction = 0; direction < DIRECTIONS; direction++) {
                FOR_AXES(a)
                    other[a] = point[a] + direction_step(direction, a);
                bool inside = box_norm(point) < half,
                     same_side = inside == (box_norm(other) < half);
                bool seen =
                    node_at(tank, node[0], node[1], node[2])->sees[SIDE_FRONT] >> direction & 1;
                if (inside || !same_side) assert_int_equal(seen, same_side);
            }
        } while (node_box_next(&INSIDE, node));
        tank_free(tank);
    }
}

/* A resumed run finds whole bricks at once, where the first found some rows at a time. */
static void a_node_is_cut_alike_in_any_box(void **state) {
    (void)state;
    Tank *tank = tank_with("{'center': [8, 8, 8], 'size': [7, 5, 0.5], 'rotation': [20, 30, 10]},"
                           "{'shape': 'sphere', 'center': [5, 9, 6], 'radius': 2.6}");
    const NodeBox all = node_box_grown(&INSIDE, CUT_CELL_MARGIN);
    CutNode *nodes = calloc(node_box_count(&all), sizeof *nodes);
    int thin = 0;
    for (uint32_t trial = 0; trial < 60; trial++) {
        NodeBox box;
        FOR_AXES(a) {
            box.min[a] = 2 + (int32_t)(9 * random_uniform(5, trial, a));
            box.max[a] = box.min[a] + (int32_t)(5 * random_uniform(5, trial, 3 + a));
        }
        const NodeBox grown = node_box_grown(&box, CUT_CELL_MARGIN);
        cut_cells_find(&tank->model.domain, &tank->nearby, INTERPOLATION_QUADRATIC, &box, nodes);
        FOR_SHARED_POINTS(node, box) {
            const CutNode *cut = &nodes[node_box_index(&grown, node)];
            const CutNode *whole = node_at(tank, node[0], node[1], node[2]);
            assert_near(cut->open, whole->open, 0);
            assert_near(cut->first_share, whole->first_share, 0);
            assert_memory_equal(cut->sees, whole->sees, sizeof cut->sees);
            assert_memory_equal(&cut->parting, &whole->parting, sizeof cut->parting);
            assert_int_equal(cut->near_thin_wall, whole->near_thin_wall);
            FOR_AXES(a) {
                const CutNode *next = &whole[node_box_stride(&all, a)];
                if (node[a] == INSIDE.max[a] || (cut->sees[0] & next->sees[0]) == SEES_ALL)
                    continue;
                assert_near(cut->gaps[a], whole->gaps[a], 0);
                thin++;
            }
        }
    }
    assert_true(thin > 100);
    free(nodes);
    tank_free(tank);
}

/* ---- Paths ---- */

/* Moves the point, and returns as follow_path() does. */
static int travel(const Tank *tank, const Trajectory *path, double point[3], float velocity[3]) {
    int32_t node[3];
    float offset[3];
    FOR_AXES(a) {
        node[a] = (int32_t)round(point[a]);
        offset[a] = (float)(point[a] - node[a]);
        velocity[a] = path->travel[a] / path->duration;
    }
    int fate = follow_path(&tank->model.domain, &tank->nearby, path, NULL, node, offset, velocity);
    FOR_AXES(a)
        point[a] = node[a] + (double)offset[a];
    return fate;
}

static void no_path_crosses_a_thin_box(void **state) {
    (void)state;
    Tank *tank = tank_with_thin_box(3.4);
    for (int trial = 0; trial < 20000; trial++) {
        Trajectory path = {.duration = 1};
        double point[3];
        FOR_AXES(a) {
            point[a] = 3 + 10 * random_uniform(2, trial, a);
            path.travel[a] = (float)(8 * random_uniform(3, trial, a) - 4);
        }
        double before = box_norm(point) - 3.4;
        if (fabs(before) < 0.25) continue;
        assert_int_equal(travel(tank, &path, point, (float[3]){0}), PLACED);
        assert_true(copysign(1, before) * (box_norm(point) - 3.4) > 0.24);
    }
    tank_free(tank);
}

/* Against 200 points along each path. The box is half a cell thick, and the ball 3. */
static void tracing_finds_the_paths_that_meet_a_shape_and_no_others(void **state) {
    (void)state;
    Tank *tank = tank_with("{'center': [6, 8, 8], 'size': [0.5, 6, 6], 'rotation': [10, 20, 30]},"
                           "{'shape': 'sphere', 'center': [10, 8, 8], 'radius': 1.5}");
    const Domain *domain = &tank->model.domain;
    int clear = 0, blocked = 0;
    for (uint64_t trial = 0; trial < 300; trial++) {
        Paths paths = {.count = MOST_POINTS};
        for (int n = 0; n < MOST_POINTS; n++)
            FOR_AXES(a) {
                paths.starts[n][a] = 4 + 8 * random_uniform(4, trial, 3 * n + a);
                paths.ends[n][a] = paths.starts[n][a] + 4 * random_uniform(5, trial, 3 * n + a) - 2;
            }
        unsigned met = paths_meeting_shapes(domain, &tank->nearby, &paths);
        for (int n = 0; n < MOST_POINTS; n++) {
            double least = INFINITY, start = INFINITY, way[3], point[3];
            vector_between(paths.starts[n], paths.ends[n], way);
            for (int step = 0; step <= 200; step++) {
                vector_advance(paths.starts[n], step / 200.0, way, point);
                for (int c = 0; c < 2; c++)
                    least = fmin(least, shape_distance(&domain->colliders[c].shape, point));
                if (step == 0) start = least;
            }
            clear += least > 0.01;
            blocked += start > 0 && least < -0.22;
            if (least > 0.01) assert_false(met >> n & 1);
            if (start > 0 && least < -0.22) assert_true(met >> n & 1);
        }
    }
    assert_true(clear > 1000 && blocked > 200);
    tank_free(tank);
}

/* It meets the floor a third of the way along. Where it sticks is known to one piece of the path.
 */
static void a_path_slides_along_a_floor_as_its_friction_allows(void **state) {
    (void)state;
    static const struct {
        const char *surface;
        bool is_solid;
        float speed_left;
    } CASES[] = {{"'roughness': 0.1", false, 3},
                 {"'friction': 0.5", false, 1.5F},
                 {"'friction': 0.5, 'roughness': 0", false, 3},
                 {"'friction': 0.5, 'roughness': 0", true, 1.5F},
                 {"'friction': 'no_slip'", true, 0}};
    for (size_t n = 0; n < sizeof CASES / sizeof *CASES; n++) {
        Tank *tank = tank_with(
            short_string("{'min': [0, 0, -9], 'max': [16, 16, 5], %s}", CASES[n].surface).text);
        double point[3] = {4, 8, 6};
        float velocity[3];
        travel(tank, &(Trajectory){{3, 0, -3}, 1, 1, CASES[n].is_solid}, point, velocity);
        assert_near(point[0], 5 + 2 * CASES[n].speed_left / 3,
                    CASES[n].speed_left > 0 ? 0.02 : 0.25);
        assert_near(point[2], 5, 0.02);
        assert_near(velocity[0], CASES[n].speed_left, 1e-5);
        assert_near(velocity[2], 0, 1e-5);
        tank_free(tank);
    }
}

static void a_thin_paddle_sweeps_a_point_before_it(void **state) {
    (void)state;
    Tank *tank =
        tank_with("{'center': [5, 8, 8], 'size': [0.5, 6, 6], 'motion': {'velocity': [1, 0, 0]}}");
    Domain *domain = &tank->model.domain;
    assert_true(domain_pose_bodies(domain));
    body_set_twist(domain->bodies, &(Twist){.linear = {3, 0, 0}});
    tank->nearby = nearby_everything(domain);
    double point[3] = {6, 8, 8};
    float velocity[3];
    travel(tank, &(Trajectory){.duration = 10}, point, velocity);
    assert_near(point[0], 8.25, 0.02);
    assert_near(velocity[0], 0.3, 1e-6);
    tank_free(tank);
}

static void a_path_does_not_jump_an_open_drain(void **state) {
    (void)state;
    Tank tank = {.scene =
                     load_scene(TANK, SET("drains=[{'min': [0, 0, 7], 'max': [16, 16, 7.3]}]"))};
    assert_true(model_build(&tank.model, tank.scene));
    tank.nearby = nearby_everything(&tank.model.domain);
    for (int open = 0; open < 2; open++) {
        tank.model.domain.drains[0].open = open;
        int fate = travel(&tank, &(Trajectory){{0, 0, -4}, 1, 1, false}, (double[3]){8, 8, 9},
                          (float[3]){0});
        assert_int_equal(fate, open ? FACE_COUNT : PLACED);
    }
    model_release(&tank.model);
    pbmpm_scene_destroy(tank.scene);
}

static void the_tree_of_edits_finds_what_trying_each_would(void **state) {
    (void)state;
    enum { EDITS = 300, MADE = 200, POINTS = 5000 };
    Shape shapes[EDITS];
    for (int n = 0; n < EDITS; n++) {
        double ends[2][3];
        FOR_AXES(a) {
            ends[0][a] = 16 * random_uniform(1, n, a);
            ends[1][a] = ends[0][a] + n % 2 * 3 * random_uniform(2, n, a);
        }
        shapes[n] = shape_capsule_between(ends[0], ends[1], 0.2 + 2 * random_uniform(3, n, 0));
    }
    BoxTree *tree = box_tree_create(shapes, EDITS);
    const Edits listed = {.shapes = shapes, .count = MADE};
    const Edits searched = {.shapes = shapes, .count = MADE, .tree = tree};
    const PosedCollider bank = {
        .shape = shape_box((double[3]){8, 8, 8}, (double[3]){12, 30, 30}, (double[3]){0}),
        .traits.carvable = true};
    int carved = 0;
    for (int n = 0; n < POINTS; n++) {
        double point[3];
        FOR_AXES(a)
            point[a] = 24 * random_uniform(4, n, a) - 4;
        double expected = collider_distance(&bank, &listed, point);
        assert_near(collider_distance(&bank, &searched, point), expected, 1e-12);
        carved += expected > shape_distance(&bank.shape, point);
    }
    assert_true(carved > POINTS / 5);
    box_tree_destroy(tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plane_leaves_open_the_kernel_above_it),
        cmocka_unit_test(a_sphere_fills_its_volume_wherever_it_is),
        cmocka_unit_test(two_colliders_leave_nothing_open_at_their_seam),
        cmocka_unit_test(the_sides_of_a_thin_wall_do_not_see_each_other),
        cmocka_unit_test(no_node_sees_through_a_thin_box_even_at_its_corners),
        cmocka_unit_test(a_node_is_cut_alike_in_any_box),
        cmocka_unit_test(no_path_crosses_a_thin_box),
        cmocka_unit_test(tracing_finds_the_paths_that_meet_a_shape_and_no_others),
        cmocka_unit_test(a_path_slides_along_a_floor_as_its_friction_allows),
        cmocka_unit_test(a_thin_paddle_sweeps_a_point_before_it),
        cmocka_unit_test(a_path_does_not_jump_an_open_drain),
        cmocka_unit_test(the_tree_of_edits_finds_what_trying_each_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
