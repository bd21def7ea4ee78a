#include "boundary/surroundings.h"

#include <stdlib.h>

#include "base/array.h"

_Static_assert((int)SURVEY_SIDE <= (int)MOST_POINTS, "a row is measured at once");

/* A body that is further from a node is left out of that node's contacts. */
#define BODY_REACH 3.0F

static bool list_shapes(Surroundings *around, const Domain *domain) {
    size_t count = nearby_find(domain, &around->box, NULL, NULL);
    around->nearby = (Nearby){0};
    for (size_t n = 0; n < count; n++)
        if (!ARRAY_MAKE_ROOM(around->indices, n, around->index_capacity)) return false;
    if (count > 0) nearby_find(domain, &around->box, around->indices, &around->nearby);
    around->near_body = nearby_has_body(&around->nearby, domain);
    return true;
}

static bool reaches_a_wall(const Domain *domain, const NodeBox *box) {
    return share_in_tank(domain, INTERPOLATION_QUADRATIC, box->min) < 1 ||
           share_in_tank(domain, INTERPOLATION_QUADRATIC, box->max) < 1;
}

/* Makes the arrays that are wanted. Once made, they stay. */
static bool allocate(Surroundings *around, const Domain *domain) {
    size_t count = node_box_count(&around->box);
    bool has_shapes = nearby_has_shapes(&around->nearby);
    if (!around->open && (has_shapes || reaches_a_wall(domain, &around->box)) &&
        !(around->open = calloc(count, sizeof *around->open)))
        return false;
    if (!around->clearance && has_shapes &&
        !(around->clearance = calloc(count, sizeof *around->clearance)))
        return false;
    if (around->nozzles || around->nearby.nozzles.count == 0) return true;
    around->nozzles = malloc(count * sizeof *around->nozzles);
    for (size_t i = 0; around->nozzles && i < count; i++)
        around->nozzles[i] = NO_SHAPE;
    return around->nozzles != NULL;
}

static bool keep_node(Surroundings *around, const Domain *domain, size_t index,
                      const NodeContacts *found) {
    around->open[index] = found->open;
    if (around->clearance) around->clearance[index] = found->clearance;
    if (around->nozzles) around->nozzles[index] = found->nozzle;
    for (const Contact *contact = found->contacts; contact < found->contacts + found->count;
         contact++) {
        if (!ARRAY_MAKE_ROOM(around->contacts, around->contact_count, around->contact_capacity))
            return false;
        around->contacts[around->contact_count] = *contact;
        around->contacts[around->contact_count++].index = (uint32_t)index;
        around->touches_free_body |= body_is_free(domain->colliders[contact->collider].traits.body);
    }
    return true;
}

/* Lowers the distances in an array over the piece. */
static void measure_body(const PosedCollider *body, const Edits *edits, const NodeBox *piece,
                         float *distances) {
    NodeBox reached;
    FOR_AXES(a) {
        reached.min[a] = (int32_t)greater(ceil(body->min[a] - NEARBY_REACH), piece->min[a]);
        reached.max[a] = (int32_t)lesser(floor(body->max[a] + NEARBY_REACH), piece->max[a]);
        if (reached.min[a] > reached.max[a]) return;
    }
    int count = (int)node_box_side(&reached, 0);
    FOR_ROWS(row, reached) {
        double points[SURVEY_SIDE][3], found[SURVEY_SIDE];
        for (int x = 0; x < count; x++)
            node_point((int32_t[3]){row[0] + x, row[1], row[2]}, points[x]);
        collider_distances(body, edits, count, (const double(*)[3])points, found);
        float *line = distances + node_box_index(piece, row);
        for (int x = 0; x < count; x++)
            line[x] = real_min(line[x], (float)found[x]);
    }
}

/* Fills an array over the piece, up to NEARBY_REACH. Returns the greatest of the bodies' slacks. */
static float measure_bodies(const Nearby *nearby, const Domain *domain, const NodeBox *piece,
                            float *distances) {
    float slack = 0;
    for (int i = 0; i < SURVEY_SIDE * SURVEY_SIDE * SURVEY_SIDE; i++)
        distances[i] = NEARBY_REACH;
    for (size_t n = nearby->colliders.count;
         n-- > 0 && selected(nearby->colliders, n) >= domain->fixed_count;) {
        const PosedCollider *body = &domain->colliders[selected(nearby->colliders, n)];
        slack = real_max(slack, body->slack);
        measure_body(body, &nearby->edits, piece, distances);
    }
    return slack;
}

/* Near a body, only the nodes that it reaches are cut again, and none if it is swift. */
static NodeBox nodes_to_cut(const Surroundings *around, const Nearby *to_cut, const Domain *domain,
                            const NodeBox *piece, const float *distances) {
    NodeBox reached = NODE_BOX_EMPTY;
    if (!around->without_bodies)
        return nearby_has_shapes(to_cut) && nearby_find(domain, piece, NULL, NULL) ? *piece
                                                                                   : reached;
    if (!nearby_has_body(to_cut, domain)) return reached;
    FOR_SHARED_POINTS(node, *piece) {
        if (*distances++ < BODY_REACH) node_box_include(&reached, node);
    }
    return reached;
}

/* What a node has with no bodies. Nodes are taken in the
 * order in which they were kept, so `*next` only goes on. */
static void recall_node(const Surroundings *still, size_t index, size_t *next,
                        NodeContacts *found) {
    found->open = still->open ? still->open[index] : 1;
    found->clearance = still->clearance ? still->clearance[index] : (float)NEARBY_REACH;
    found->nozzle = still->nozzles ? still->nozzles[index] : NO_SHAPE;
    found->count = 0;
    while (*next < still->contact_count && still->contacts[*next].index == index)
        found->contacts[found->count++] = still->contacts[(*next)++];
}

static bool survey_piece(Surroundings *around, const Domain *domain, Interpolation interpolation,
                         const NodeBox *piece, CutNode *scratch, size_t *next) {
    const Surroundings *still = around->without_bodies;
    const Nearby to_cut = nearby_to_cut(domain, &around->nearby);
    float distances[SURVEY_SIDE * SURVEY_SIDE * SURVEY_SIDE];
    float slack = still ? measure_bodies(&around->nearby, domain, piece, distances) : 0;
    const NodeBox cut = nodes_to_cut(around, &to_cut, domain, piece, distances);
    bool cuts = !node_box_is_empty(&cut);
    const Patch patch = cuts ? contacts_begin(domain, &to_cut, &cut, scratch) : (Patch){0};
    NodeContacts found = {.clearance = NEARBY_REACH, .nozzle = NO_SHAPE};
    const float *distance = distances;
    FOR_SHARED_POINTS(node, *piece) {
        size_t index = node_box_index(&around->box, node);
        if (still) recall_node(still, index, next, &found);
        if (cuts && (!still || *distance < BODY_REACH))
            contacts_find(&patch, interpolation, node, &found);
        else if (!still)
            found.open = share_in_tank(domain, interpolation, node);
        if (still) {
            if (*distance < KERNEL_RADIUS)
                contacts_add_swift(domain, &around->nearby, interpolation, node, &found);
            found.clearance = real_min(found.clearance, *distance++ - slack);
        }
        if (!keep_node(around, domain, index, &found)) return false;
    }
    return true;
}

static bool survey_box(Surroundings *around, const Domain *domain, Interpolation interpolation,
                       CutNode *scratch) {
    around->contact_count = 0;
    around->touches_free_body = false;
    if (!allocate(around, domain)) return false;
    const NodeBox tank = domain_nodes(domain);
    NodeBox nodes, piece;
    if (!around->open || !node_box_overlap(&around->box, &tank, &nodes)) return true;
    int32_t *at = piece.min;
    size_t next = 0;
    for (at[2] = nodes.min[2]; at[2] <= nodes.max[2]; at[2] += SURVEY_SIDE)
        for (at[1] = nodes.min[1]; at[1] <= nodes.max[1]; at[1] += SURVEY_SIDE)
            for (at[0] = nodes.min[0]; at[0] <= nodes.max[0]; at[0] += SURVEY_SIDE) {
                FOR_AXES(a)
                    piece.max[a] =
                        at[a] + SURVEY_SIDE > nodes.max[a] ? nodes.max[a] : at[a] + SURVEY_SIDE - 1;
                if (!survey_piece(around, domain, interpolation, &piece, scratch, &next))
                    return false;
            }
    return true;
}

static void release_arrays(Surroundings *around) {
    free(around->open);
    free(around->clearance);
    free(around->nozzles);
    free(around->contacts);
    free(around->indices);
}

static bool update_without_bodies(Surroundings *around, const Domain *domain,
                                  Interpolation interpolation, CutNode *scratch) {
    Domain fixed = *domain;
    fixed.collider_count = fixed.fixed_count;
    if (!around->without_bodies && !(around->without_bodies = calloc(1, sizeof *around)))
        return false;
    Surroundings *still = around->without_bodies;
    still->box = around->box;
    if (surroundings_are_stale(still, &fixed))
        still->is_known =
            list_shapes(still, &fixed) && survey_box(still, &fixed, interpolation, scratch);
    return still->is_known;
}

bool surroundings_update(Surroundings *around, const Domain *exact, Interpolation interpolation,
                         CutNode *scratch) {
    const Domain rounded = domain_as_rounded(exact), *domain = &rounded;
    if (!list_shapes(around, domain)) return false;
    bool has_met_body = around->near_body || around->without_bodies;
    around->is_known =
        (!has_met_body || update_without_bodies(around, domain, interpolation, scratch)) &&
        survey_box(around, domain, interpolation, scratch);
    return around->is_known;
}

void surroundings_release(Surroundings *around) {
    if (around->without_bodies) release_arrays(around->without_bodies);
    free(around->without_bodies);
    release_arrays(around);
}
