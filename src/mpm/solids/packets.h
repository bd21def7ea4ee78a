/* How a stage reads the solids. Its place is a group, or a packet, and as many consecutive lanes of
 * it as a `real` has. */
#ifndef PBMPM_MPM_SOLIDS_PACKETS_H
#define PBMPM_MPM_SOLIDS_PACKETS_H

#include "mpm/long_step/rows.h"

/* The fields of a place, in the `grid` that is in scope. */
// NOLINTBEGIN(bugprone-macro-parentheses): the last argument names a member
#define PACKET(place, field) REALS_AT(grid->solids.packets[(place).row], place, field)
#define PACKET_BITS(place, field) INTEGERS_AT(grid->solids.packets[(place).row], place, field)
#define TOUCH(place, field) REALS_AT(grid->solids.contacts[(place).row], place, field)
#define TOUCH_BITS(place, field) INTEGERS_AT(grid->solids.contacts[(place).row], place, field)
// NOLINTEND(bugprone-macro-parentheses)

/* A processor takes several of a group's packets through each phase of a stage in turn. That
 * overlaps their chains of dependent operations, as svd3.h advises, and their trips to memory. */
enum { PHASED_PACKETS = LANES == 1 ? 1 : 8 };

FORMULA int packets_from(const CellGroup *group, int first) {
    return LANES == 1 || group->depth - first > PHASED_PACKETS ? PHASED_PACKETS
                                                               : group->depth - first;
}

FORMULA const CellGroup *group_at(const LiquidGrid *grid, Place cells) {
    return &grid->solids.groups[cells.row];
}

FORMULA Place packet_in(const CellGroup *group, Place cells, int depth) {
    Place packet = {group->first_packet + depth, cells.lane};
    return packet;
}

FORMULA Place contact_in(const CellGroup *group, Place cells, int depth, int rank) {
    Place contact = {group->first_contact + depth * group->surfaces + rank, cells.lane};
    return contact;
}

/* Starts a packet on its way to the cache. It need not exist. A GPU's lanes each take a share. */
FORMULA void fetch_packet(const LiquidGrid *grid, Place packet) {
    const char *start = (const char *)&grid->solids.packets[packet.row];
#ifdef __CUDACC__
    UNROLLED
    for (size_t line = 0; line * CACHE_LINE < sizeof(SolidPacket); line += GROUP_CELLS)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(start + (line + packet.lane) * CACHE_LINE));
#endif
    fetch_ahead(start, sizeof(SolidPacket));
}

FORMULA Place place_of_site(int32_t site) {
    Place place = {site / ROW_NODES, site % ROW_NODES};
    return place;
}

FORMULA int32_t site_of_place(Place place) {
    return place.row * ROW_NODES + place.lane;
}

FORMULA int32_t site_beside(const LiquidGrid *grid, int32_t site, int x, int y, int z) {
    return site_of_place(place_beside(grid, place_of_site(site), x, y, z));
}

FORMULA int32_t site_coordinate(const LiquidGrid *grid, int32_t site, int axis) {
    return grid->links[site / ROW_NODES].first_node[axis] + (axis == 0) * (site % ROW_NODES);
}

/* In cells, from a wall into the tank. */
FORMULA int32_t site_depth(const LiquidGrid *grid, int32_t site, int face) {
    int32_t along = site_coordinate(grid, site, face / 2);
    return face % 2 ? grid->size[face / 2] - along : along;
}

/* A body's node at a site, or node 0. */
FORMULA int32_t node_at(const LiquidGrid *grid, int32_t site, uint32_t key) {
    const SolidSite *at = &grid->solids.sites[site];
    for (int32_t node = at->first_node; node < at->first_node + at->node_count; node++)
        if (grid->solids.nodes[node].key == key) return node;
    return 0;
}

FORMULA ParticleView view_of_handle(const LiquidGrid *grid, const SolidHandle *handle) {
    const SolidGrid *solids = &grid->solids;
    size_t stride =
        handle < solids->handles + solids->listed ? solids->element_stride : sizeof(float);
    ParticleView view = {{0, 0, 0}, handle->elements, stride, solids->element_count, NULL};
    return view;
}

#if LANES == 1
/* The edge of a particle's cube, at rest. Every back end gets the same digits. */
FORMULA float spacing_of(const ParticleView *view) {
    return cube_root(view_float(view, ELEMENT_OF(volume)));
}
#endif

/* Takes the material of the first lane that is left, and gives all its lanes. */
FORMULA const Solid *next_solid(const LiquidGrid *grid, Distinct *materials) {
    return distinct_next(materials) ? &grid->model->solids[materials->value] : NULL;
}

FORMULA Distinct materials_in(const LiquidGrid *grid, Place packet) {
    return distinct_among(PACKET_BITS(packet, material), PACKET(packet, mass) > 0.0F);
}

FORMULA SolidState state_in(const LiquidGrid *grid, Place packet) {
    SolidState state;
#define READ_STATE(name, dimensions, ...)                                                       \
    UNROLLED                                                                                    \
    for (int n = 0; n < REALS_IN(dimensions); n++)                                              \
        ((real *)&state.name)[n] =                                                              \
            real_load((const float *)&grid->solids.packets[packet.row].name + n * GROUP_CELLS + \
                      packet.lane);
    SOLID_STATE(READ_STATE, )
#undef READ_STATE
    return state;
}

/* Only in some lanes. */
FORMULA void keep_state(const LiquidGrid *grid, Place packet, truth lanes,
                        const SolidState *state) {
#define KEEP_STATE(name, dimensions, ...)                                                         \
    UNROLLED                                                                                      \
    for (int n = 0; n < REALS_IN(dimensions); n++) {                                              \
        real *kept = (real *)((float *)&grid->solids.packets[packet.row].name + n * GROUP_CELLS + \
                              packet.lane);                                                       \
        *kept = choose(lanes, ((const real *)&state->name)[n], *kept);                            \
    }
    SOLID_STATE(KEEP_STATE, )
#undef KEEP_STATE
}

FORMULA void gamma_in(const LiquidGrid *grid, Place packet, real gamma[3][3]) {
    FOR_AXES(a)
        FOR_AXES(b)
            gamma[a][b] = PACKET(packet, gamma[a][b]);
}

/* H = (I + Gamma)^-1 turns a gradient on the grid into one in space. */
FORMULA void undo_gamma(const real gamma[3][3], real H[3][3]) {
    const float least_determinant = 0.05F;
    invert_change(gamma, least_determinant, H);
}

FORMULA real squared_norm(const real m[3][3]) {
    return real_dot(m[0], m[0]) + real_dot(m[1], m[1]) + real_dot(m[2], m[2]);
}

#endif
