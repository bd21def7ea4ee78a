#include "boundary/contacts.h"

/* Normals with a larger dot product belong to one face. */
#define SAME_FACE 0.77F

/* That of a kernel that only one layer of parts is open in. */
#define LONGEST_LEVER 1.25F

PORTABLE Patch contacts_begin(const Domain *domain, const Nearby *nearby, const NodeBox *box,
                              CutNode *nodes) {
    const NodeBox sources = sources_around(domain, box);
    const Patch patch = {domain, nearby, node_box_grown(&sources, CUT_CELL_MARGIN - 1), nodes};
    patch_survey(&patch, &sources);
    return patch;
}

/* ---- Faces ---- */

/* Each source within a cell of the surface gives a sample of it: its nearest point. */
typedef struct {
    float arm[3], normal[3]; /* the first is from the node to the source */
    float area, distance;    /* the first is weighed by the kernel; the second is of the node */
    int32_t collider;
} FaceSample;

typedef struct {
    FaceSample first, largest;
    float area, distance, normal[3]; /* the last two are summed by area */
    bool is_far;
} Face;

typedef struct {
    Face items[MOST_CONTACTS];
    int count;
    bool are_back_to_back; /* the node is deep in a wall, and sees both its sides */
} Faces;

/* Where two colliders abut, a source inside may be nearest to the face that they hide. Its open
 * parts then lie in another direction. */
PORTABLE static bool faces_the_open(const CutNode *source) {
    float toward[3] = {0, 0, 0};
    UNROLLED
    for (int part = 0; part < 8; part++)
        FOR_AXES(a)
            toward[a] += source->parts[part] * part_offset(part, a);
    return real_dot(toward, source->normal) > 0.5F * sqrtf(real_dot(toward, toward));
}

PORTABLE static FaceSample sample_of(const CutNode *source, const int32_t from[3],
                                     const int32_t node[3]) {
    FaceSample sample = {.area = 1 - fabsf(source->distance), .collider = source->nearest};
    FOR_AXES(a) {
        sample.arm[a] = (float)(from[a] - node[a]);
        sample.normal[a] = source->normal[a];
        sample.area *=
            quadratic_kernel(sample.arm[a] - source->distance * source->normal[a]) + 1e-3F;
    }
    sample.distance = source->distance - real_dot(sample.normal, sample.arm);
    return sample;
}

/* A sample joins a face that it is parallel to, or that curves away to it round a convex edge. Of a
 * thin wall's far side, only the directions that the near side lacks are kept. */
PORTABLE static void add_sample(Faces *faces, const FaceSample *sample, bool is_far) {
    Face *face = faces->items;
    for (; face < faces->items + faces->count; face++) {
        float cosine = real_dot(face->first.normal, sample->normal), divergence = 0;
        FOR_AXES(a)
            divergence +=
                (sample->normal[a] - face->first.normal[a]) * (sample->arm[a] - face->first.arm[a]);
        if (is_far && (face->is_far ? -cosine : fabsf(cosine)) > SAME_FACE) return;
        if (!is_far && divergence > 0 && cosine < OPPOSED) {
            faces->are_back_to_back = true;
            return;
        }
        if (cosine > SAME_FACE || (is_far == face->is_far && divergence > 0)) break;
    }
    if (face == faces->items + MOST_CONTACTS) return;
    if (face == faces->items + faces->count)
        faces->items[faces->count++] = (Face){*sample, *sample, 0, 0, {0, 0, 0}, is_far};
    if (sample->area > face->largest.area) face->largest = *sample;
    face->area += sample->area;
    face->distance += sample->area * sample->distance;
    FOR_AXES(a)
        face->normal[a] += sample->area * sample->normal[a];
}

PORTABLE static void add_samples(const Patch *patch, const int32_t node[3], const NodeBox *sources,
                                 bool is_far, Faces *faces) {
    int32_t from[3] = {sources->min[0], sources->min[1], sources->min[2]};
    do {
        const CutNode *source = patch_node(patch, from);
        if (!(fabsf(source->distance) < 1) ||
            !(source->sees[SIDE_FRONT] & bit_toward(from, node)) != is_far ||
            (source->distance < 0.01F && !faces_the_open(source)))
            continue;
        FaceSample sample = sample_of(source, from, node);
        add_sample(faces, &sample, is_far);
    } while (node_box_next(sources, from));
}

PORTABLE static bool are_one_face(const Face *one, const Face *other) {
    float squares = real_dot(one->normal, one->normal) * real_dot(other->normal, other->normal);
    return real_dot(one->normal, other->normal) > SAME_FACE * sqrtf(squares);
}

/* A hollow curve can turn far enough within a kernel to start a second face. Both would hold the
 * node, and nothing could slide round the curve. */
PORTABLE static void join_curves(Faces *faces) {
    for (Face *face = faces->items; face < faces->items + faces->count; face++)
        for (Face *other = faces->items + faces->count - 1; other > face; other--) {
            if (!are_one_face(face, other)) continue;
            if (other->largest.area > face->largest.area) face->largest = other->largest;
            face->area += other->area;
            face->distance += other->distance;
            FOR_AXES(a)
                face->normal[a] += other->normal[a];
            *other = faces->items[--faces->count];
        }
}

/* ---- Contacts ---- */

/* A wall that is parallel to the face, or at right angles to it, needs no special care. */
PORTABLE static int wall_beside(const Domain *domain, const Contact *contact) {
    int wall = -1;
    float best = 0.01F;
    if (body_is_free(domain->colliders[contact->collider].traits.body)) return wall;
    for (int face = 0; face < FACE_COUNT; face++) {
        int axis = face / 2;
        int32_t depth = face % 2 ? domain->cells[axis] - contact->node[axis] : contact->node[axis];
        float cosine = face % 2 ? -contact->normal[axis] : contact->normal[axis];
        if (depth > 0 || !domain_is_closed(domain, face) || cosine < best || cosine > 0.9995F)
            continue;
        best = cosine;
        wall = face;
    }
    return wall;
}

/* Shares the kernel's lever and support among the faces on the node's side. From an estimate by
 * area, projected Gauss-Seidel sweeps fit a lever along each normal. */
PORTABLE static void share_out(const CutKernel *kernel, const Face *faces, Contact *contacts,
                               int count) {
    float left[3] = {kernel->lever[0], kernel->lever[1], kernel->lever[2]}, total = 0;
    for (int sweep = 0; sweep < (count > 1 ? 7 : 2); sweep++)
        for (int n = 0; n < count; n++) {
            float change = sweep == 0
                               ? real_min(faces[n].area / (4 * kernel->open), LONGEST_LEVER)
                               : real_max(real_dot(left, contacts[n].normal), -contacts[n].lever);
            contacts[n].lever += change;
            FOR_AXES(a)
                left[a] -= change * contacts[n].normal[a];
        }
    for (int n = 0; n < count; n++)
        total += contacts[n].lever;
    for (Contact *contact = contacts; contact < contacts + count; contact++) {
        float share = total > 0 ? contact->lever / total : 1 / (float)count;
        FOR_AXES(a) {
            contact->skew[a] = share * left[a];
            FOR_AXES(b)
                contact->support[a][b] = share * kernel->support[a][b];
        }
    }
}

PORTABLE static void find_contacts(const Patch *patch, Interpolation interpolation,
                                   const int32_t node[3], float distance, NodeContacts *found) {
    const Domain *domain = patch->domain;
    const NodeBox own = {{node[0], node[1], node[2]}, {node[0], node[1], node[2]}};
    const NodeBox sources = sources_around(domain, &own);
    CutKernel kernel;
    cut_kernel_find(patch, interpolation, node, &sources, &kernel);
    found->open = kernel.open;
    if (!kernel.is_cut || !(kernel.open + kernel.hidden > 0)) return;

    Faces faces;
    faces.count = faces.are_back_to_back = 0;
    add_samples(patch, node, &sources, false, &faces);
    join_curves(&faces);
    int near_count = faces.count;
    if (kernel.hidden > 0) add_samples(patch, node, &sources, true, &faces);
    if (faces.are_back_to_back && distance <= DEEPEST_SIDE) kernel.hidden = kernel.open;
    for (const Face *face = faces.items; face < faces.items + faces.count; face++) {
        float length = real_max(sqrtf(real_dot(face->normal, face->normal)), 1e-30F);
        Contact *contact = &found->contacts[found->count++];
        *contact =
            (Contact){.node = {node[0], node[1], node[2]},
                      .collider = (uint32_t)face->largest.collider,
                      .normal = {face->normal[0] / length, face->normal[1] / length,
                                 face->normal[2] / length},
                      .distance = face->is_far ? (float)NEARBY_REACH
                                               : real_max(face->distance / face->area, distance),
                      .is_far = face->is_far,
                      .open = kernel.open,
                      .hidden = kernel.hidden};
        contact->wall = wall_beside(domain, contact);
    }
    if (kernel.open > 0) share_out(&kernel, faces.items, found->contacts, near_count);
}

PORTABLE void contacts_find(const Patch *patch, Interpolation interpolation, const int32_t node[3],
                            NodeContacts *found) {
    CutNode *cut = patch_node(patch, node);
    double point[3];
    node_point(node, point);
    measure_zones(patch, point, cut);
    found->clearance = cut->clearance;
    found->nozzle = cut->nozzle;
    found->open =
        cut->distance > -KERNEL_REACH ? share_in_tank(patch->domain, interpolation, node) : 0;
    found->count = 0;
    if (fabsf(cut->distance) < KERNEL_REACH)
        find_contacts(patch, interpolation, node, cut->distance, found);
}

/* ---- Swift colliders ---- */

/* The collider counts as a flat wall, along its tangent plane. It and whatever else cuts the kernel
 * each leave open their share of what the other does. */
PORTABLE static void add_tangent_face(const Domain *domain, uint32_t index, const Edits *edits,
                                      Interpolation interpolation, const int32_t node[3],
                                      NodeContacts *found) {
    const PosedCollider *collider = &domain->colliders[index];
    double point[3], outward[3], behind[3];
    node_point(node, point);
    float distance = (float)collider_distance(collider, edits, point);
    if (distance >= KERNEL_RADIUS) return;
    collider_normal(collider, edits, point, 0.1, outward);
    vector_advance(point, -KERNEL_RADIUS, outward, behind);
    float beyond = (float)collider_distance(collider, edits, behind);
    const float normal[3] = {(float)outward[0], (float)outward[1], (float)outward[2]};
    CutKernel kernel;
    cut_kernel_of_wall(interpolation, normal, distance, KERNEL_RADIUS - beyond, &kernel);
    if (!kernel.is_cut) return;
    float hidden = found->open * kernel.hidden;
    found->open *= kernel.open;
    for (int n = 0; n < found->count; n++)
        found->contacts[n].open = found->open;
    if (found->count == MOST_CONTACTS || !(found->open + hidden > 0)) return;
    Contact *contact = &found->contacts[found->count++];
    *contact = (Contact){.node = {node[0], node[1], node[2]},
                         .collider = index,
                         .normal = {normal[0], normal[1], normal[2]},
                         .distance = distance,
                         .open = found->open,
                         .hidden = hidden,
                         .lever = real_dot(kernel.lever, normal)};
    matrix_copy(contact->support, kernel.support);
    contact->wall = wall_beside(domain, contact);
}

PORTABLE void contacts_add_swift(const Domain *domain, const Nearby *nearby,
                                 Interpolation interpolation, const int32_t node[3],
                                 NodeContacts *found) {
    for (size_t n = nearby_to_cut(domain, nearby).colliders.count; n < nearby->colliders.count; n++)
        add_tangent_face(domain, selected(nearby->colliders, n), &nearby->edits, interpolation,
                         node, found);
}
