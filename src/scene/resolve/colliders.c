/* Colliders, their motion, and the edits that carve them. */
#include <stdlib.h>

#include "boundary/domain.h"
#include "math/vector.h"
#include "scene/resolve.h"

static bool is_bounded(const Shape *shape) {
    double min[3], max[3];
    shape_bounds(shape, min, max);
    return isfinite(vector_length(min) + vector_length(max));
}

/* As for an oscillation's period. It keeps speeds finite. */
static const double SHORTEST_INTERVAL = 1e-9;

static void check_keyframes(const Motion *motion, const char *place, Report *report) {
    for (size_t i = 1; i < motion->keyframe_count; i++)
        if (motion->keyframes[i].time - motion->keyframes[i - 1].time < SHORTEST_INTERVAL)
            report_fault(
                report,
                "%s.motion.keyframes[%zu]: its time, %g s, must be at least %g s after the "
                "%g s of the one before",
                place, i, motion->keyframes[i].time, SHORTEST_INTERVAL,
                motion->keyframes[i - 1].time);
}

static bool motion_swings(const Motion *motion) {
    const HarmonicMotion *swing = &motion->oscillate;
    return vector_length(swing->amplitude) + vector_length(swing->angular_amplitude) > 0;
}

bool check_motion_keys(const Motion *motion, const char *place, Report *report) {
    check_keyframes(motion, place, report);
    if (motion->oscillate.period > 0 && !motion_swings(motion))
        report_warning(report,
                       "%s.motion.oscillate: does nothing without an \"amplitude\" or an "
                       "\"angular_amplitude\" that is not zero",
                       place);
    bool drifts = vector_length(motion->velocity) + vector_length(motion->angular_velocity) > 0;
    return drifts || motion_swings(motion) || motion->keyframe_count;
}

static void resolve_motion(Collider *collider, const char *place, Report *report) {
    const Motion *motion = &collider->motion;
    bool moves = check_motion_keys(motion, place, report), swings = motion_swings(motion);
    if (collider_is_free(collider) && (swings || motion->keyframe_count))
        report_fault(report,
                     "%s.motion: a free body takes only \"velocity\" and \"angular_velocity\"; "
                     "remove \"%s\", or \"%s\"",
                     place, swings ? "oscillate" : "keyframes", freeing_key(collider));
    collider->moves = moves && !collider_is_free(collider);
    collider->moves |= collider->is_steered;
    if (collider->is_steered && collider_is_free(collider))
        report_fault(report, "%s.motion: a free body cannot be \"driven\"; push it instead", place);

    if (collider->carvable == NOT_CHOSEN) collider->carvable = collider_is_fixed(collider);
    if (collider->carvable && !collider_is_fixed(collider))
        report_fault(report, "%s.carvable: only a fixed collider can be carved; remove it", place);
}

static void check_free_body(const Collider *collider, const char *place, Report *report) {
    const Shape *shape = &collider->shape;
    if (!is_bounded(shape))
        report_fault(report,
                     "%s.%s: a free body must have an end on every side, unlike a plane, "
                     "terrain or inverted shape; for a vessel, use a subtraction or a mesh",
                     place, freeing_key(collider));
    else if (shape->kind == SHAPE_SUBTRACTION && !(shape_mass_properties(shape).volume > 0))
        report_fault(report, "%s.shapes: nothing is left of the first, so the body has no mass",
                     place);
}

/* One that is far from the body was probably measured from its centre. NaN passes. */
static void check_on_body(const Shape *shape, const double point[3], ShortString place,
                          Report *report) {
    double min[3], max[3], size[3], gap[3];
    shape_bounds(shape, min, max);
    FOR_AXES(a) {
        size[a] = max[a] - min[a];
        gap[a] = fmax(fmax(min[a] - point[a], point[a] - max[a]), 0);
    }
    if (vector_length(gap) > vector_length(size) / 2)
        report_warning(report,
                       "%s: lies %.3g m outside the body; it is in the tank's coordinates, and "
                       "not measured from the body's centre",
                       place.text, vector_length(gap));
}

static void check_body_points(const Collider *collider, const char *place, Report *report) {
    const BodyKeys *body = &collider->body;
    check_on_body(&collider->shape, body->center_of_mass, short_string("%s.center_of_mass", place),
                  report);
    for (size_t n = 0; n < body->spring_count; n++)
        check_on_body(&collider->shape, body->springs[n].attachment,
                      short_string("%s.springs[%zu].attachment", place, n), report);
}

static const char *first_body_key(const BodyKeys *body) {
    for (size_t n = 0; n < sizeof body->locked; n++)
        if (body->locked[n]) return "locked";
    return !isnan(body->center_of_mass[0]) ? "center_of_mass"
           : body->inertia[0] > 0          ? "inertia"
           : body->spring_count            ? "springs"
           : !isnan(body->restitution)     ? "restitution"
                                           : NULL;
}

/* The tensor must be positive definite, which is Sylvester's test of its leading minors. */
static void check_products(const BodyKeys *body, const char *place, Report *report) {
    const double *moment = body->inertia, *product = body->products_of_inertia;
    if (isnan(product[0]) || !report_is_clean(report)) return;
    double determinant =
        moment[0] * moment[1] * moment[2] - 2 * product[0] * product[1] * product[2];
    FOR_AXES(a)
        determinant -= moment[(a + 2) % 3] * product[a] * product[a];
    if (!(moment[0] > 0))
        report_fault(report, "%s.products_of_inertia: needs \"inertia\" too", place);
    else if (moment[0] * moment[1] <= product[0] * product[0] || determinant <= 0)
        report_fault(report,
                     "%s.products_of_inertia: are too large for \"inertia\", since the moment "
                     "about some axis would not be positive",
                     place);
}

static void check_body_keys(const Collider *collider, const char *place, Report *report) {
    check_products(&collider->body, place, report);
    const char *key = first_body_key(&collider->body);
    if (key && !collider_is_free(collider) && report_is_clean(report))
        report_fault(report, "%s.%s: is for a free body; add a \"mass\" or a \"density\"", place,
                     key);
}

static void check_thickness(const Shape *shape, double cell_size, const char *place,
                            Report *report) {
    double thickness = fmin(shape->size[0], fmin(shape->size[1], shape->size[2]));
    if (!shape_is_convex(shape) || thickness / cell_size >= 0.999 * THINNEST_WALL) return;
    if (shape->kind == SHAPE_BOX)
        report_warning(report,
                       "%s: is %g m thick, and acts as if %g m, half a cell; use smaller cells to "
                       "resolve it",
                       place, thickness, THINNEST_WALL * cell_size);
    else
        report_warning(report,
                       "%s: is %g m thick, under half a cell, so material may pass through it; use "
                       "smaller cells to resolve it",
                       place, thickness);
}

bool resolve_collider(ShapeMaker *maker, size_t index) {
    Collider *collider = &maker->scene->colliders[index];
    resolve_surface(&collider->surface);
    ShortString place = short_string("colliders[%zu]", index);
    resolve_motion(collider, place.text, maker->report);
    check_body_keys(collider, place.text, maker->report);
    maker->may_move = !collider_is_fixed(collider);
    bool made = make_shape(maker, &collider->shape_keys, PAINT_SOLID, place.text, &collider->shape);
    maker->may_move = false;
    if (!made) return false;
    if (collider_is_free(collider)) check_free_body(collider, place.text, maker->report);
    check_body_points(collider, place.text, maker->report);
    if (!collider->moves && lies_outside(maker, &collider->shape))
        report_warning(maker->report, "%s: lies wholly outside the grid", place.text);
    else if (maker->grid)
        check_thickness(&collider->shape, maker->grid->cell_size, place.text, maker->report);
    return !collider->moves || report_is_clean(maker->report);
}

static void resolve_edit(ShapeMaker *maker, Edit *edit, const char *place) {
    ShapeKeys *keys = &edit->shape_keys;
    if (keys->kind == NOT_CHOSEN) return;
    if ((keys->kind != SHAPE_SPHERE && keys->kind != SHAPE_CAPSULE) || keys->invert)
        report_fault(maker->report, "%s.shape: must be \"sphere\" or \"capsule\", and not inverted",
                     place);
    else if (make_shape(maker, keys, PAINT_SOLID, place, &edit->shape) &&
             lies_outside(maker, &edit->shape))
        report_warning(maker->report, "%s: lies wholly outside the grid", place);
}

static int by_time(const void *a, const void *b) {
    const Edit *one = a, *other = b;
    if (one->time != other->time) return one->time < other->time ? -1 : 1;
    return one->rank < other->rank ? -1 : 1;
}

void resolve_edits(ShapeMaker *maker) {
    Scene *scene = maker->scene;
    for (size_t i = 0; i < scene->edit_count; i++) {
        scene->edits[i].rank = i;
        resolve_edit(maker, &scene->edits[i], short_string("edits[%zu]", i).text);
    }
    if (!scene->edit_count || !report_is_clean(maker->report)) return;
    qsort(scene->edits, scene->edit_count, sizeof(Edit), by_time);
    for (size_t i = 0; i < scene->collider_count; i++)
        if (scene->colliders[i].carvable) return;
    report_warning(maker->report, "edits: no collider is carvable, so they cut nothing");
}
