/* Meshes, sound and unsound, against the analytic shapes that they stand for. Cells are 1 across.
 */
#include "geometry_support.h"

#include "geometry/search/triangle_tree.h"

static const MeshOptions PLAIN = {.scale = {1, 1, 1}, .up_axis = 2, .cell_size = 1};
static MeshFacts facts;

/* Frees the triangles. */
static Shape mesh_of(TriangleList *list, const MeshOptions *options) {
    Shape mesh;
    assert_int_equal(shape_mesh(list, options, &facts, &mesh), SHAPE_MADE);
    free(list->items);
    *list = (TriangleList){0};
    return mesh;
}

static Shape slanted_box(void) {
    return shape_box(XYZ(0.3, 0, 1), XYZ(12, 9, 7), XYZ(20, 35, 50));
}

/* Releases the mesh. */
static void assert_matches(Shape mesh, Shape exact, double near_error) {
    for (int trial = 0; trial < 20000; trial++) {
        double point[3];
        random_point(trial, 0, trial % 10 ? 10 : 100, point);
        assert_sampled(shape_distance(&mesh, point), shape_distance(&exact, point), 1, near_error);
        assert_bounds_hold(&mesh, point, near_error);
        if (trial % 10 == 1) assert_expels(&mesh, point, 0.05);
        if (trial < 100) assert_batches_agree(&mesh, trial, 20);
        if (trial < 100) assert_spans_match_distances(&mesh, trial, 20, 0.07);
    }
    shape_release(&mesh);
}

static void a_box_matches_the_analytic_box(void **state) {
    (void)state;
    Shape boxes[] = {slanted_box(), upright(SHAPE_BOX, ZERO, XYZ(8, 8, 4))};
    for (int i = 0; i < 2; i++) {
        TriangleList list = {0};
        add_surface(&list, boxes[i]);
        Shape mesh = mesh_of(&list, &PLAIN);
        assert_false(facts.open_edges || facts.non_manifold_edges || facts.flipped_triangles ||
                     facts.made_shell || facts.thickened);
        assert_same_mass(&mesh, &boxes[i], 0.01);
        add_surface(&list, mesh);
        assert_int_equal(list.count, 12);
        free(list.items);
        assert_matches(mesh, boxes[i], 0.04);
    }
}

static void options_place_the_mesh(void **state) {
    (void)state;
    TriangleList list = {0};
    add_surface(&list, upright(SHAPE_BOX, XYZ(0, 10, 0), XYZ(20, 30, 40)));
    MeshOptions options = {{-0.02, 0.01, 0.01}, 1, {0, 0, 90}, {1, 2, 3}, .cell_size = 0.05};
    Shape mesh = mesh_of(&list, &options);
    assert_int_equal(facts.flipped_triangles, 0);
    assert_near(gap_between(facts.min, XYZ(0.8, 1.8, 2.95)), 0, 1e-12);
    assert_near(gap_between(facts.max, XYZ(1.2, 2.2, 3.25)), 0, 1e-12);
    assert_matches(shape_in_units(&mesh, XYZ(1, 2, 3), 0.05),
                   upright(SHAPE_BOX, XYZ(0, 0, 2), XYZ(8, 8, 6)), 0.04);
}

static void flipped_and_degenerate_triangles_do_no_harm(void **state) {
    (void)state;
    for (size_t flipped = 4; flipped <= 12; flipped += 4) {
        TriangleList list = {0};
        add_surface(&list, slanted_box());
        for (size_t i = 0; i < flipped; i++)
            triangle_flip(&list.items[5 * i % 12]);
        assert_true(triangle_list_add(&list, &(Triangle){{{50, 0, 0}, {60, 0, 0}, {70, 0, 0}}}));
        Shape mesh = mesh_of(&list, &PLAIN);
        assert_int_equal(facts.flipped_triangles, flipped);
        assert_matches(mesh, slanted_box(), 0.04);
    }
}

static void small_holes_are_filled_and_cracks_ignored(void **state) {
    (void)state;
    TriangleList list = {0};
    add_surface(&list, slanted_box());
    list.items[0] = list.items[--list.count];
    Shape mesh = mesh_of(&list, &PLAIN);
    assert_true(facts.open_edges == 3 && facts.filled_holes == 1 && !facts.made_shell);
    assert_matches(mesh, slanted_box(), 0.04);

    /* The finer cracks are welded. */
    for (int wide = 0; wide < 2; wide++) {
        add_surface(&list, slanted_box());
        for (int corner = 0; corner < 36; corner++) {
            double shift[3], *point = list.items[corner / 3].corners[corner % 3];
            random_point(corner, 0, wide ? 0.015 : 1e-3, shift);
            vector_advance(point, 1, shift, point);
        }
        mesh = mesh_of(&list, &PLAIN);
        assert_int_equal(facts.open_edges > 0, wide);
        assert_true(facts.filled_holes == 0 && !facts.made_shell);
        assert_matches(mesh, slanted_box(), 0.04);
    }
}

/* Each of the two is by itself a cup, and the lid is a little narrower than the pot. */
static void assert_pot_is_filled(double lid_width) {
    TriangleList list = {0}, lid = {0};
    add_surface(&list, upright(SHAPE_BOX, ZERO, XYZ(8, 8, 8)));
    list.count -= 2;
    add_surface(&lid, upright(SHAPE_BOX, XYZ(0, 0, 5), XYZ(lid_width, lid_width, 2)));
    for (size_t i = 0; i < lid.count; i++) {
        double normal[3];
        triangle_normal(&lid.items[i], normal);
        if (normal[2] > -0.5) assert_true(triangle_list_add(&list, &lid.items[i]));
    }
    free(lid.items);
    Shape mesh = mesh_of(&list, &PLAIN);
    assert_false(facts.made_shell);
    assert_near(shape_mass_properties(&mesh).volume, 8 * 8 * 8 + lid_width * lid_width * 2, 6);
    assert_true(shape_distance(&mesh, XYZ(0, 0, 4)) < -1.9);
    shape_release(&mesh);
}

/* Every tenth lies along an axis, and every other one has a twin that faces the other way. */
static void the_tree_misses_no_sliver(void **state) {
    (void)state;
    TriangleList list = {0};
    for (int n = 0; n < 300; n++) {
        Triangle sliver;
        double width[3];
        random_point(n, 1, 10, sliver.corners[0]);
        random_point(n, 2, 10, sliver.corners[1]);
        random_point(n, 3, 0.5, width);
        if (n % 10 == 0) memcpy(sliver.corners[1], sliver.corners[0], 2 * sizeof(double));
        vector_advance(sliver.corners[1], 1, width, sliver.corners[2]);
        assert_true(triangle_list_add(&list, &sliver));
        triangle_flip(&sliver);
        if (n % 2) assert_true(triangle_list_add(&list, &sliver));
    }
    TriangleTree *tree = triangle_tree_create(&list);
    const Triangle *guess = NULL;
    for (int trial = 0; trial < 2000; trial++) {
        double point[3], arm[3], least = INFINITY;
        random_point(trial, 4, 12, point);
        for (size_t i = 0; i < list.count; i++)
            triangle_is_nearer(&list.items[i], point, &least, arm);
        assert_true(fabs(triangle_tree_distance(tree, point, INFINITY, &guess, arm) - sqrt(least)) <
                    1e-9);
    }
    triangle_tree_destroy(tree);
    free(list.items);
}

static void a_pot_with_a_loose_lid_is_filled(void **state) {
    (void)state;
    assert_pot_is_filled(7.5);
    assert_pot_is_filled(6.5);
    assert_pot_is_filled(7.9);
}

static bool is_watertight(const TriangleList *list) {
    uint64_t balance = 0;
    for (size_t i = 0; i < list->count; i++)
        balance += triangle_edge_balance(&list->items[i]);
    return balance == 0;
}

/* Many of the points are straight under an edge or a corner, or in the plane of a face. */
static void crossings_count_the_watertight_parts_around_a_point(void **state) {
    (void)state;
    Shape parts[] = {slanted_box(), upright(SHAPE_BOX, ZERO, XYZ(8, 8, 5)),
                     upright(SHAPE_BOX, XYZ(2, 2, 3), XYZ(4, 4, 9))};
    TriangleList list = {0};
    for (int i = 0; i < 3; i++)
        add_surface(&list, parts[i]);
    TriangleTree *tree = triangle_tree_create(&list);
    for (int n = 0; n < 21 * 21 * 21; n++) {
        int site[3] = {n % 21 - 10, n / 21 % 21 - 10, n / 441 - 10}, inside = 0, touched = 0;
        const double *point = XYZ(site[0], site[1], site[2]);
        for (int i = 0; i < 3; i++) {
            inside += shape_distance(&parts[i], point) < -1e-9;
            touched += fabs(shape_distance(&parts[i], point)) <= 1e-9;
        }
        assert_in_range((int)triangle_tree_layers(tree, point), inside, inside + touched);
    }
    triangle_tree_destroy(tree);
    assert_true(is_watertight(&list));
    triangle_flip(&list.items[7]);
    assert_false(is_watertight(&list));
    list.items[7] = list.items[--list.count];
    assert_false(is_watertight(&list));
    free(list.items);
}

static void an_open_cup_is_a_shell_with_no_lid(void **state) {
    (void)state;
    const double asked[] = {0, 0.1, 2}, made[] = {0.5, 0.5, 2};
    for (int i = 0; i < 3; i++) {
        TriangleList list = {0};
        add_surface(&list, upright(SHAPE_BOX, ZERO, XYZ(8, 8, 8)));
        list.count -= 2;
        MeshOptions options = PLAIN;
        options.thickness = asked[i];
        Shape mesh = mesh_of(&list, &options);
        assert_true(facts.made_shell == (i == 0) && facts.thickened == (i == 1));
        double span[2];
        assert_true(shape_next_span(&mesh, ZERO, XYZ(0, 0, -1), -10, 10, span));
        assert_near(span[0], 4 - made[i] / 2, 0.01);
        assert_near(span[1], 4 + made[i] / 2, 0.01);
        shape_release(&mesh);
    }
}

/* There are four kinds of trial, and one of each will do under the sanitizers. */
#ifdef __SANITIZE_ADDRESS__
enum { MEETING_TRIALS = 4 };
#else
enum { MEETING_TRIALS = 24 };
#endif

static void thin_walls_are_whole_where_they_meet(void **state) {
    (void)state;
    for (int trial = 0; trial < MEETING_TRIALS; trial++) {
        double degrees[3], size[3], own[3], point[3];
        random_point(trial, 0, trial % 2 ? 180 : 0, degrees);
        random_point(trial, 1, 0.5, size);
        vector_advance(size, 4, XYZ(1, 1, 1), size);
        Shape middle = shape_box(ZERO, size, degrees), inner = middle, outer = middle;
        MeshOptions options = PLAIN;
        TriangleList list = {0};
        bool is_shell = trial % 4 < 2;
        if (is_shell) {
            options.thickness = 0.5;
        } else {
            vector_advance(size, -0.5, XYZ(1, 1, 1), inner.size);
            vector_advance(size, 0.5, XYZ(1, 1, 1), outer.size);
            inner.inverted = true;
            add_surface(&list, inner);
        }
        add_surface(&list, outer);
        Shape mesh = mesh_of(&list, &options);
        for (int draw = 2; draw < 20000; draw++) {
            random_point(trial, draw, 3, own);
            shape_from_own_axes(&middle, own, point);
            double exact = is_shell
                               ? fabs(shape_distance(&middle, point)) - 0.25
                               : fmax(shape_distance(&inner, point), shape_distance(&outer, point));
            assert_sampled(shape_distance(&mesh, point), exact, 1, 0.1);
        }
        shape_release(&mesh);
    }
}

static void assert_signs_match(Shape mesh, Shape first, Shape second, ShapeKind kind) {
    Shape exact;
    assert_int_equal(shape_composite(kind, (Shape[]){first, second}, 2, NULL, &exact), SHAPE_MADE);
    for (int trial = 0; trial < 20000; trial++) {
        double point[3];
        random_point(trial, 0, 7, point);
        double distance = shape_distance(&exact, point);
        double found = shape_distance(&mesh, point);
        if (fabs(distance) > 0.05 && distance * found < 0)
            fail_msg("%g is not %g at %g, %g, %g", found, distance, point[0], point[1], point[2]);
    }
    assert_same_mass(&mesh, &exact, 0.01);
    shape_release(&exact);
    shape_release(&mesh);
}

/* Overlapping deeply and barely, sharing a face, sharing an edge, and one a cavity in the other. */
static void several_parts_make_one_solid(void **state) {
    (void)state;
    const double centres[][3] = {{2, 1, 3}, {5.9, 0, 0}, {6, 0, 0}, {6, 6, 0}, {0, 0, 0}};
    for (int i = 0; i < 5; i++) {
        Shape first = upright(SHAPE_BOX, ZERO, XYZ(6, 6, 6));
        Shape second = upright(SHAPE_BOX, centres[i], i < 4 ? XYZ(6, 6, 6) : XYZ(3, 3, 3)),
              drawn = second;
        drawn.inverted = i == 4;
        TriangleList list = {0};
        add_surface(&list, first);
        add_surface(&list, drawn);
        Shape mesh = mesh_of(&list, &PLAIN);
        assert_false(facts.thickened || facts.made_shell || facts.flipped_triangles);
        assert_int_equal(facts.non_manifold_edges > 0, i == 2 || i == 3);
        if (i == 1 || i == 2) assert_near(shape_distance(&mesh, XYZ(3, 0, 1)), -2, 0.6);
        assert_signs_match(mesh, first, second, i < 4 ? SHAPE_UNION : SHAPE_SUBTRACTION);
    }
}

/* A closed can, which is a cup with two floors, at any angle to the field's axes. */
static void thin_walls_are_whole_and_true(void **state) {
    (void)state;
    const double walls[] = {0.5, 0.5, 0.5, 0.5, 0.7, 0.2, 0.01};
    for (int trial = 0; trial < 7; trial++) {
        double degrees[3], wall = walls[trial], made = fmax(wall, 0.5);
        random_point(trial, 0, trial ? 180 : 0, degrees);
        Shape inner = shape_primitive(SHAPE_CYLINDER, ZERO, XYZ(10, 10, 8), degrees), outer = inner;
        vector_advance(inner.size, 2 * wall, XYZ(1, 1, 1), outer.size);
        inner.inverted = true;
        TriangleList list = {0};
        add_surface(&list, inner);
        add_surface(&list, outer);
        Shape mesh = mesh_of(&list, &PLAIN);
        assert_int_equal(facts.thickened, wall < 0.5);
        assert_near(facts.thinnest, wall < 0.5 ? wall : 0, 0.005);
        for (int ray = 0; ray < 2000; ray++) {
            double own[3], start[3], out[3], span[2], angle = (ray % 32 + 0.5) * M_PI / 16;
            random_point(ray, 1, 3, own);
            shape_from_own_axes(&inner, ray % 3 ? XYZ(0, 0, own[2]) : XYZ(own[0], own[1], 0),
                                start);
            shape_from_own_axes(&inner, ray % 3 ? XYZ(cos(angle), sin(angle), 0) : XYZ(0, 0, 1),
                                out);
            assert_true(shape_next_span(&mesh, start, out, 0, 10, span));
            assert_near(span[1] - span[0], made, 0.04);
            double point[3], share = ray % 2 ? 0.3 : 0.7;
            vector_advance(start, span[0] + share * made, out, point);
            assert_true(shape_expel(&mesh, shape_distance(&mesh, point), point));
            vector_advance(point, -1, start, point);
            assert_near(vector_dot(point, out), span[share > 0.5], 0.05);
            random_point(ray, 2, 1, out);
            assert_true(shape_next_span(&mesh, start, out, 0, 1000, span));
        }
        shape_release(&mesh);
    }
}

/* A plate alone, and as a fin through a thick block, where the answer is only a bound. */
static void the_least_thickness_is_that_of_the_thinnest_wall(void **state) {
    (void)state;
    for (int trial = 0; trial < 12; trial++) {
        double thickness = 0.6 + 0.45 * trial, degrees[3];
        random_point(trial, 0, 90, degrees);
        TriangleList list = {0};
        add_surface(&list, shape_box(ZERO, XYZ(24, 10, thickness), degrees));
        if (trial % 2) add_surface(&list, shape_box(ZERO, XYZ(9, 12, 12), degrees));
        Shape mesh = mesh_of(&list, &PLAIN);
        assert_true(shape_least_thickness(&mesh) < thickness + 0.1);
        assert_true(trial % 2 || shape_least_thickness(&mesh) > thickness - 0.5);
        shape_release(&mesh);
    }
}

static void threads_change_nothing(void **state) {
    (void)state;
    Shape meshes[2];
    for (int i = 0; i < 2; i++) {
        TriangleList list = {0};
        add_surface(&list, shape_primitive(SHAPE_CYLINDER, ZERO, XYZ(9, 9, 0.3), XYZ(10, 20, 0)));
        pbmpm_set_default_threads(1 + 2 * i);
        meshes[i] = mesh_of(&list, &PLAIN);
    }
    pbmpm_set_default_threads(0);
    for (int trial = 0; trial < 20000; trial++) {
        double point[3];
        random_point(trial, 0, 6, point);
        assert_true(shape_distance(&meshes[0], point) == shape_distance(&meshes[1], point));
    }
    shape_release(&meshes[0]);
    shape_release(&meshes[1]);
}

static void what_is_too_large_or_empty_is_refused(void **state) {
    (void)state;
    TriangleList list = {0};
    add_surface(&list, slanted_box());
    Shape mesh;
    const double cells[] = {1e-3, 1e-30, 1e-300};
    MeshOptions options = PLAIN;
    for (int i = 0; i < 3; i++) {
        options.cell_size = cells[i];
        assert_int_equal(shape_mesh(&list, &options, &facts, &mesh), SHAPE_TOO_DETAILED);
    }
    list.items[0] = (Triangle){0};
    list.count = 1;
    assert_int_equal(shape_mesh(&list, &PLAIN, &facts, &mesh), SHAPE_EMPTY);
    free(list.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_matches_the_analytic_box),
        cmocka_unit_test(options_place_the_mesh),
        cmocka_unit_test(flipped_and_degenerate_triangles_do_no_harm),
        cmocka_unit_test(small_holes_are_filled_and_cracks_ignored),
        cmocka_unit_test(crossings_count_the_watertight_parts_around_a_point),
        cmocka_unit_test(the_tree_misses_no_sliver),
        cmocka_unit_test(a_pot_with_a_loose_lid_is_filled),
        cmocka_unit_test(an_open_cup_is_a_shell_with_no_lid),
        cmocka_unit_test(thin_walls_are_whole_where_they_meet),
        cmocka_unit_test(several_parts_make_one_solid),
        cmocka_unit_test(thin_walls_are_whole_and_true),
        cmocka_unit_test(the_least_thickness_is_that_of_the_thinnest_wall),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(what_is_too_large_or_empty_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
