/* Primitives, composites, poses, motion and tessellation, against theory and one another. */
#include "geometry_support.h"

#include "geometry/motion.h"

static Shape random_primitive(int trial, ShapeKind kind) {
    double center[3], size[3], degrees[3];
    random_point(trial, 0, 1, center);
    random_point(trial, 1, 1, size);
    random_point(trial, 2, trial % 3 ? 180 : 0, degrees);
    FOR_AXES(a)
        size[a] += 2;
    if (kind != SHAPE_BOX) size[1] = size[0];
    if (kind == SHAPE_SPHERE) size[2] = size[0];
    return shape_primitive(kind, center, size, degrees);
}

static Shape composite(ShapeKind kind, Shape first, Shape second) {
    Shape whole;
    assert_int_equal(shape_composite(kind, (Shape[]){first, second}, 2, NULL, &whole), SHAPE_MADE);
    return whole;
}

static void primitives_agree_with_themselves(void **state) {
    (void)state;
    for (int trial = 0; trial < 3000; trial++) {
        Shape shape = random_primitive(trial, trial % 5);
        shape.inverted = trial % 7 < 3;
        double point[3];
        random_point(trial, 3, 2, point);
        if (trial % 11 == 0) memcpy(point, shape.center, sizeof point);
        assert_near(assert_expels(&shape, point, 1e-12), fmax(0, -shape_distance(&shape, point)),
                    1e-12);
        assert_spans_match_distances(&shape, trial, 4, 1e-9);
        assert_batches_agree(&shape, trial, 4);
        assert_bounds_hold(&shape, point, 0);
    }
}

static void primitives_agree_with_their_triangles(void **state) {
    (void)state;
    for (int trial = 0; trial < 40; trial++) {
        Shape shape = random_primitive(trial, trial % 4);
        double volume = shape_mass_properties(&shape).volume, bounds[4][3];
        TriangleList list = {0};
        add_surface(&list, shape);
        assert_in_range(list.count, 12, shape.kind == SHAPE_BOX ? 12 : 1100);
        assert_near(enclosed_volume(&list) / volume, 0.99, 0.0101);
        shape_bounds(&shape, bounds[0], bounds[1]);
        triangle_list_bounds(&list, bounds[2], bounds[3]);
        assert_near(gap_between(bounds[0], bounds[2]) + gap_between(bounds[1], bounds[3]), 0, 0.05);
        for (int draw = 3; draw < 20; draw++) {
            double point[3], arm[3], squared = INFINITY;
            random_point(trial, draw, 3, point);
            for (size_t i = 0; i < list.count; i++)
                triangle_is_nearer(&list.items[i], point, &squared, arm);
            assert_near(fabs(shape_distance(&shape, point)), sqrt(squared), 0.015);
        }
        shape.inverted = true;
        add_surface(&list, shape);
        assert_near(enclosed_volume(&list), 0, 1e-9);
        free(list.items);
    }
}

static void an_aligned_plane_has_one_bound(void **state) {
    (void)state;
    Shape plane = upright(SHAPE_PLANE, XYZ(1, 2, 3), ZERO);
    shape_aim(&plane, XYZ(0, -5, 0));
    for (int inverted = 0; inverted < 2; inverted++) {
        double bounds[2][3];
        plane.inverted = inverted;
        shape_bounds(&plane, bounds[0], bounds[1]);
        for (int side = 0; side < 2; side++)
            FOR_AXES(a)
                assert_true(bounds[side][a] == (a == 1 && side == inverted ? 2
                                                : side                     ? INFINITY
                                                                           : -INFINITY));
    }
    TriangleList list = {0};
    assert_true(shape_tessellate(&plane, ZERO, XYZ(4, 5, 6), 1, &list));
    assert_near(total_area(&list), 24, 1e-12);
    free(list.items);
}

static void a_capsule_joins_its_ends(void **state) {
    (void)state;
    for (int trial = 0; trial < 100; trial++) {
        double ends[2][3];
        random_point(trial, 0, 2, ends[0]);
        random_point(trial, trial % 10 != 0, 2, ends[1]);
        Shape capsule = shape_capsule_between(ends[0], ends[1], 0.3);
        assert_near(shape_distance(&capsule, ends[trial % 2]), -0.3, 1e-12);
        assert_near(capsule.size[2], gap_between(ends[0], ends[1]) + 0.6, 1e-12);
    }
}

static void exact_and_sampled_masses_agree(void **state) {
    (void)state;
    Shape ball = upright(SHAPE_SPHERE, XYZ(1, 2, 3), XYZ(4, 4, 4));
    MassProperties mass = shape_mass_properties(&ball);
    assert_near(mass.volume, 32 * M_PI / 3, 1e-12);
    assert_near(mass.inertia[1][1], 0.4 * mass.volume * 4, 1e-12);
    Shape box = shape_box(ZERO, XYZ(1, 2, 3), XYZ(90, 0, 0));
    assert_near(shape_mass_properties(&box).inertia[2][2], 6 * (1 + 9) / 12.0, 1e-12);
    for (int trial = 0; trial < 8; trial++) {
        Shape part = random_primitive(trial, trial % 4), whole;
        assert_int_equal(shape_composite(SHAPE_UNION, &part, 1, XYZ(3, 1, 0), &whole), SHAPE_MADE);
        assert_same_mass(&whole, &part, 0.01);
        shape_release(&whole);
    }
    Shape hollow = composite(SHAPE_SUBTRACTION, upright(SHAPE_BOX, ZERO, XYZ(1, 1, 1)),
                             upright(SHAPE_BOX, ZERO, XYZ(0.996, 0.996, 0.996)));
    assert_near(shape_mass_properties(&hollow).volume / (1 - pow(0.996, 3)), 1, 0.01);
    shape_release(&hollow);
}

static void nested_composites_move_as_a_whole(void **state) {
    (void)state;
    for (int trial = 0; trial < 1000; trial++) {
        Shape parts[3];
        FOR_AXES(i)
            parts[i] = random_primitive(3 * trial + i, (trial + i) % (i ? 5 : 4));
        Shape inner = composite(SHAPE_UNION, parts[0], parts[1]);
        Shape whole = composite(SHAPE_SUBTRACTION, inner, parts[2]);
        double point[3], moved[3], degrees[3];
        random_point(trial, 4, 1.5, point);
        double expected =
            fmax(fmin(shape_distance(&parts[0], point), shape_distance(&parts[1], point)),
                 -shape_distance(&parts[2], point));
        random_point(trial, 5, 180, degrees);
        Pose pose = {{1, 0, 2}, rotation_from_angles(degrees)};
        Shape posed = shape_posed(&whole, &pose);
        posed = shape_in_units(&posed, XYZ(1, 0, 2), 0.5);
        vector_advance(point, -1, whole.center, moved);
        rotation_apply(pose.rotation, moved, moved);
        vector_advance(ZERO, 2, moved, moved);
        assert_near(shape_distance(&posed, moved), 2 * expected, 1e-12);
        assert_bounds_hold(&posed, moved, 0);
        assert_expels(&posed, moved, 1e-9);
        posed.inverted = trial % 2;
        assert_spans_match_distances(&posed, trial, 8, 1e-9);
        shape_release(&whole);
        shape_release(&inner);
    }
}

static void a_point_is_not_left_on_a_buried_face(void **state) {
    (void)state;
    Shape pair = composite(SHAPE_UNION, upright(SHAPE_BOX, XYZ(-1, 0, 0), XYZ(2, 2, 2)),
                           upright(SHAPE_BOX, XYZ(1, 0, 0), XYZ(2, 2, 2)));
    double point[3] = {-0.01, 0, 0.8}, span[2];
    assert_true(shape_expel(&pair, shape_distance(&pair, point), point));
    assert_near(gap_between(point, XYZ(-0.01, 0, 1)), 0, 1e-9);
    assert_true(shape_next_span(&pair, ZERO, XYZ(1, 0, 0), -5, 5, span));
    assert_true(span[0] == -2 && span[1] == 2);
    shape_release(&pair);
}

static size_t distance_calls;

static double counted_distance(const void *shape, const double point[3]) {
    distance_calls++;
    return shape_distance(shape, point);
}

static void contouring_costs_the_surface(void **state) {
    (void)state;
    Shape ball = upright(SHAPE_SPHERE, XYZ(0.3, 0.2, 0), XYZ(4, 4, 4));
    TriangleList list = {0};
    assert_true(contour_distance(counted_distance, &ball, FAR_MIN, FAR_MAX, 0.1, &list));
    assert_near(enclosed_volume(&list) / (32 * M_PI / 3), 1, 0.005);
    assert_in_range(distance_calls, 1, 20 * list.count);
    list.count = 0;
    assert_true(
        contour_distance(counted_distance, &ball, XYZ(-3, -3, 1), XYZ(3, 3, 2.5), 0.1, &list));
    assert_near(total_area(&list) / (4 * M_PI), 1, 0.01);
    free(list.items);
}

static void rotations_match_a_turned_box(void **state) {
    (void)state;
    for (int trial = 0; trial < 100; trial++) {
        double degrees[3], radians[3], back[3];
        random_point(trial, 0, 400, degrees);
        Shape turned = shape_box(ZERO, ZERO, degrees), plain = shape_box(ZERO, ZERO, ZERO);
        Pose pose = {.rotation = rotation_from_angles(degrees)};
        Shape posed = shape_posed(&plain, &pose);
        FOR_AXES(a) {
            assert_near(gap_between(posed.axes[a], turned.axes[a]), 0, 1e-12);
            rotation_apply(rotation_inverse(pose.rotation), posed.axes[a], back);
            assert_near(gap_between(back, plain.axes[a]), 0, 1e-12);
        }
        random_point(trial, 1, 1.8, radians);
        rotation_vector(rotation_about(radians), back);
        assert_near(gap_between(back, radians), 0, 1e-12);
    }
}

static void motions_add_up(void **state) {
    (void)state;
    Keyframe keys[] = {{.time = 1}, {2, {0, 0, 4}, {0, 0, 40}}, {4, {0, 0, 8}, {0, 0, 0}}};
    Motion motion = {{1, 0, 0}, {0, 0, 10}, {{0, 2, 0}, {0, 0, 5}, 12}, keys, 3};
    /* The time, the position, and the turn about z. */
    const double expected[][5] = {{0, 1, 1, 1, 0}, {3, 4, 3, 7, 55}, {9, 10, -1, 9, 85}};
    for (int i = 0; i < 3; i++) {
        Pose pose = motion_pose(&motion, XYZ(1, 1, 1), expected[i][0]);
        double radians[3];
        rotation_vector(pose.rotation, radians);
        assert_near(gap_between(pose.position, &expected[i][1]), 0, 1e-12);
        assert_near(gap_between(radians, XYZ(0, 0, expected[i][4] * M_PI / 180)), 0, 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primitives_agree_with_themselves),
        cmocka_unit_test(primitives_agree_with_their_triangles),
        cmocka_unit_test(an_aligned_plane_has_one_bound),
        cmocka_unit_test(a_capsule_joins_its_ends),
        cmocka_unit_test(exact_and_sampled_masses_agree),
        cmocka_unit_test(nested_composites_move_as_a_whole),
        cmocka_unit_test(a_point_is_not_left_on_a_buried_face),
        cmocka_unit_test(contouring_costs_the_surface),
        cmocka_unit_test(rotations_match_a_turned_box),
        cmocka_unit_test(motions_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
