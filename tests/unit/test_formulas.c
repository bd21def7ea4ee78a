/* Properties of the kernels, shapes and constraints, on seeded random inputs. */
#include "scene_support.h"

#include "materials/liquid.h"
#include "math/bspline.h"
#include "math/random.h"

enum { TRIALS = 2000 };

static float between(int trial, int draw, float low, float high) {
    return low + (high - low) * (float)random_uniform(7, (uint64_t)trial, (uint64_t)draw);
}

static void weights_have_the_moments_of_the_quadratic_spline(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        float offset = between(trial, 0, -0.5F, 0.5F), weights[3];
        quadratic_weights(offset, weights);
        double moments[3] = {0};
        for (int i = 0; i < 3; i++) {
            float arm = (float)(i - 1) - offset;
            assert_near(weights[i], quadratic_kernel(arm), 1e-6);
            FOR_AXES(order)
                moments[order] += weights[i] * pow(arm, order);
        }
        assert_near(moments[0], 1, 1e-6);
        assert_near(moments[1], 0, 1e-6);
        assert_near(moments[2], 0.25, 1e-6);
    }
}

static void integrals_match_quadrature(void **state) {
    (void)state;
    double quadratic = 0, linear = 0, width = 0.001;
    for (int n = -2000; n < 2000; n++) {
        double middle = (n + 0.5) * width;
        quadratic += width * quadratic_kernel((float)middle);
        linear += width * fmax(0, 1 - fabs(middle));
        assert_near(quadratic_kernel_integral((n + 1) * width), quadratic, 1e-6);
        assert_near(linear_kernel_integral((n + 1) * width), linear, 1e-6);
    }
}

static void boxes_turn_about_x_then_y_then_z(void **state) {
    (void)state;
    Shape box = shape_box((double[3]){0}, (double[3]){2, 4, 6}, (double[3]){90, 0, 90});
    double min[3], max[3];
    shape_bounds(&box, min, max);
    assert_memory_equal(max, ((double[3]){3, 1, 2}), sizeof max);
    box = shape_box((double[3]){0}, (double[3]){1, 1, 1}, (double[3]){0, 0, 30});
    assert_near(box.axes[0][1], 0.5, 1e-15);
    box = shape_box((double[3]){1, 1, 1}, (double[3]){2, 2, 2}, (double[3]){0});
    assert_near(shape_distance(&box, (double[3]){5, 6, 1}), 5, 1e-15);
}

static void distance_expulsion_and_spans_agree(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        double centre[3], size[3], degrees[3], point[3], moved[3], direction[3], span[2];
        FOR_AXES(a) {
            centre[a] = between(trial, a, -1, 1);
            size[a] = between(trial, 3 + a, 0.1F, 5);
            degrees[a] = between(trial, 6 + a, -400, 400);
            moved[a] = point[a] = between(trial, 9 + a, -2, 2);
            direction[a] = between(trial, 12 + a, -1, 1);
        }
        Shape box = shape_box(centre, size, degrees);
        double distance = shape_distance(&box, point);
        assert_int_equal(shape_expel(&box, distance, moved), distance < 0);
        assert_near(shape_distance(&box, moved), fmax(distance, 0), 1e-12);
        assert_near(hypot(hypot(moved[0] - point[0], moved[1] - point[1]), moved[2] - point[2]),
                    fmax(-distance, 0), 1e-12);

        bool hit = shape_span(&box, point, direction, span);
        assert_int_equal(hit && span[0] < 0 && span[1] > 0, distance < 0);
        for (int end = 0; hit && end < 2; end++) {
            FOR_AXES(a)
                moved[a] = point[a] + span[end] * direction[a];
            assert_near(shape_distance(&box, moved), 0, 1e-9);
        }
    }
}

static void random_affine(int trial, float D[3][3]) {
    FOR_AXES(a)
        FOR_AXES(b)
            D[a][b] = between(trial, 10 + 3 * a + b, -0.02F, 0.02F);
}

static const Liquid SYRUP = {.hydro_factor = 0.5F, .viscosity_factor = 0.3F};

static void classic_without_suction_never_pulls_and_ignores_rigid_spin(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        float e = between(trial, 0, MIN_STRAIN, MAX_STRAIN), before = between(trial, 1, 0, 0.1F);
        float S = before, D[3][3], spin[3][3], impulse[3][3];
        random_affine(trial, D);
        classic_constrain(&SYRUP, e, D, 0, &S, impulse);
        assert_true(S >= 0);
        assert_near(trace(impulse) / 3, S - before, 1e-6);

        FOR_AXES(a)
            FOR_AXES(b)
                spin[a][b] = D[a][b] - D[b][a];
        classic_constrain(&SYRUP, 0, spin, 0, &S, impulse);
        FOR_AXES(a)
            FOR_AXES(b)
                assert_near(impulse[a][b], 0, 0);
    }
}

static void classic_pulls_in_proportion_to_the_stretching(void **state) {
    (void)state;
    Liquid honey = SYRUP;
    honey.suction = 2;
    const float stretching[3][3] = {{0.003F}, {0, -0.004F}};
    float S = 0, impulse[3][3];
    for (int iteration = 0; iteration < 3; iteration++)
        classic_constrain(&honey, 0.5F, stretching, 0, &S, impulse);
    assert_near(S, -2 * 0.005, 1e-8);
}

static void classic_counts_flow_into_a_collider_as_compression(void **state) {
    (void)state;
    const float still[3][3] = {{0}};
    float S = 0, impulse[3][3];
    assert_near(classic_constrain(&SYRUP, 0, still, -0.02F, &S, impulse), 0.01, 1e-8);
}

static void thin_fill_expands_a_particle_only_under_the_surface(void **state) {
    (void)state;
    assert_near(liquid_advance_strain(&SYRUP, 0, 0, &(Neighbourhood){0, 0.8F, 0}, 0.1F), 0, 0);
    assert_near(liquid_advance_strain(&SYRUP, 0, 0, &(Neighbourhood){0, 0.8F, 1}, 0.1F), 0.025,
                1e-6);
    assert_near(liquid_advance_strain(&SYRUP, 0, 0, &(Neighbourhood){0, 1.25F, 0}, 0.1F), -0.02,
                1e-6);
    assert_near(liquid_advance_strain(&SYRUP, 0, 0, &(Neighbourhood){0, 1.25F, 1}, 0), 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_have_the_moments_of_the_quadratic_spline),
        cmocka_unit_test(integrals_match_quadrature),
        cmocka_unit_test(boxes_turn_about_x_then_y_then_z),
        cmocka_unit_test(distance_expulsion_and_spans_agree),
        cmocka_unit_test(classic_without_suction_never_pulls_and_ignores_rigid_spin),
        cmocka_unit_test(classic_pulls_in_proportion_to_the_stretching),
        cmocka_unit_test(classic_counts_flow_into_a_collider_as_compression),
        cmocka_unit_test(thin_fill_expands_a_particle_only_under_the_surface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
