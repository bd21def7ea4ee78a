/* The stages that ready the nodes for the sub-steps, and tell liquid from air. */
#ifndef PBMPM_MPM_LONG_STEP_NODE_STAGES_H
#define PBMPM_MPM_LONG_STEP_NODE_STAGES_H

#include "mpm/long_step/boundary_terms.h"
#include "mpm/long_step/transfer_stages.h"

/* An empty node that is more open than this is air. */
#define AIR_OPEN 0.2F

/* A cut node's open fraction follows the liquid's volume by up to this times o (1 - o). */
#define OPEN_PLAY 0.2F

/* It stops following where the collider's squared speed is this share of g h. */
#define CALM_SPEED_SQUARED 0.1F

/* A submerged cut node is at most this many times as open as it is full, so that a gap which the
 * particles leave along a collider passes no flow. */
#define OPEN_PER_VOLUME 1.3F

/* The directions whose step along an axis is -1 or 1. */
FORMULA int32_t directions_toward(int face) {
    int32_t directions = 0;
    UNROLLED
    for (int direction = 0; direction < DIRECTIONS; direction++)
        directions |= (direction_step(direction, face / 2) == (face % 2 ? 1 : -1)) << direction;
    return directions;
}

/* A cut cell with no particles of its own takes the mean of those around its corners. */
FORMULA void sum_cells_around(const LiquidGrid *grid, Place place) {
    real volume = splat(0), strain = splat(0), viscosity = splat(0);
    if (row_has(grid, place, ROW_NEAR | ROW_ON_ANY_WALL) || grid->constants.wets_solids) {
        FOR_HALVES(half, place, ROW_BESIDE_SPLIT)
            FOR_CORNERS(k) {
                Neighbour cell = half_at(grid, cell_with_corner(grid, place, k), half);
                truth own = node_is_in_half(grid, place, k, half);
                volume += where(own, AT(CELL, cell, volume));
                strain += where(own, AT(ACOUSTIC, cell, strain));
                if (grid->constants.mixed) viscosity += where(own, AT(CELL, cell, viscosity));
            }
    }
    NODE(place, cell_volume) = volume;
    NODE(place, cell_strain) = strain;
    NODE(place, cell_viscosity) = viscosity;
}

FORMULA real hold_in_nozzles(const LiquidGrid *grid, Place place, truth active) {
    real supply = splat(0);
    if (!row_has(grid, place, ROW_NEAR)) return supply;
    for (Distinct n = distinct_among(CONTACT_BITS(place, nozzle), active); distinct_next(&n);) {
        const Nozzle *nozzle = &grid->model->domain.nozzles[n.value];
        if (!nozzle->open) continue;
        supply = choose(n.lanes, splat(nozzle->supply), supply);
        FOR_AXES(a) {
            MOTION(place, velocity[a]) =
                choose(n.lanes, splat(nozzle->velocity[a]), MOTION(place, velocity[a]));
            NODE(place, start[a]) = choose(n.lanes, splat(nozzle->jet[a]), NODE(place, start[a]));
        }
    }
    return supply;
}

/* From P2G's sums to velocities and volume fractions. */
FORMULA void weigh_nodes(const LiquidGrid *grid, Place place) {
    real wall_share = splat(1), open = CONTACT(place, open), mass = NODE(place, mass);
    real volume = grid->constants.mixed ? NODE(place, volume) : mass;
    truth sees = CONTACT_BITS(place, sees[SIDE_FRONT]), in_tank = wall_share > 0.0F;
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!grid->closed[face]) continue;
        real depth = inward_from(face) * offset_from_wall(grid, place, face);
        in_tank &= depth >= 0.0F;
        wall_share = choose(depth == 0.0F, 0.5F * wall_share, wall_share);
        sees = choose_integer(depth == 0.0F, sees & ~directions_toward(face), sees);
    }
    truth wet = in_tank & (mass > LEAST_MASS), active = wet & (open > 0.0F);
    real inverse_mass = where(active, 1.0F / real_max(mass, splat(LEAST_MASS)));
    open -= solid_share(grid, place);
    FOR_AXES(a)
        MOTION(place, velocity[a]) = where(active, MOTION(place, velocity[a]) * inverse_mass);
    NODE(place, mass) = where(wet, mass);
    NODE(place, volume) = where(wet, volume / wall_share);
    NODE(place, inverse_mass) = inverse_mass;
    NODE(place, wall_share) = wall_share;
    NODE(place, open) = where(in_tank, open);
    NODE(place, held) = hold_in_nozzles(grid, place, active);
    NODE_BITS(place, sees) = sees;
    NODE_BITS(place, near_air[0]) = in_tank & truth_not(wet) & (open > AIR_OPEN);
    sum_cells_around(grid, place);
}

/* Whether an open node sees one that is air, in layer 0, or beside air, in layer 1. */
FORMULA truth sees_air(const LiquidGrid *grid, Place place, int layer) {
    truth sees = NODE_BITS(place, sees), found = splat_integer(0);
    FOR_AXES(k)
        FOR_AXES(j)
            FOR_AXES(i) {
                Neighbour other = neighbour_at(grid, place, i - 1, j - 1, k - 1);
                found |=
                    choose_integer(BITS_AT(NODE_BITS, other, near_air[layer]),
                                   sees & 1 << direction_of(i - 1, j - 1, k - 1), splat_integer(0));
            }
    return (found != 0) & (NODE(place, open) > 0.0F);
}

FORMULA void spread_air(const LiquidGrid *grid, Place place) {
    NODE_BITS(place, near_air[1]) = sees_air(grid, place, 0);
}

/* The open share of the part of a node that lies under a level surface. Beside an upright wall that
 * is o. On a floor all that the collider covers lies under it. */
FORMULA real open_under_surface(const LiquidGrid *grid, Place place, real filled) {
    real open = NODE(place, open), flatness = splat(0);
    FOR_AXES(a)
        flatness -= CONTACT(place, normal[a]) * (grid->gravity[a] / (grid->gravity_size + 1e-30F));
    real beside_wall = filled / (open + 1e-20F), on_floor = filled + (1.0F - open);
    real under = mul_add(positive_part(flatness), on_floor - beside_wall, beside_wall);
    return choose(filled > 0.0F, real_min(filled / under, open), open);
}

/* From 1 where the collider is at rest, to 0. */
FORMULA real calmness(const LiquidGrid *grid, Place place) {
    real velocity[3];
    FOR_AXES(a)
        velocity[a] = collider_velocity(grid, place, a);
    float limit = CALM_SPEED_SQUARED * grid->gravity_size;
    return positive_part(limit - real_dot(velocity, velocity)) * (1 / (limit + 1e-30F));
}

/* Pressure bears o of a node, and its weight is that of the liquid on it. Where the two differed,
 * the liquid along a collider would sink or rise: a still pool would turn, and climb its shore. A
 * swift collider would pump liquid by the steps that the fit leaves in its surface. */
FORMULA real fit_open_to_liquid(const LiquidGrid *grid, Place place, truth submerged) {
    real open = NODE(place, open), volume = NODE(place, volume);
    real strain = NODE(place, cell_strain) / (NODE(place, cell_volume) + 1e-20F);
    real filled = mul_add(volume, strain_of_liquid(grid, place, strain), volume);
    real play = OPEN_PLAY * open * (1.0F - open), calm = calmness(grid, place);
    real least = choose(submerged, open - play, open_under_surface(grid, place, filled));
    real fitted = calm * real_min(real_max(filled, least), open + play) + (1.0F - calm) * open;
    return choose(submerged, real_min(fitted, OPEN_PER_VOLUME * volume), fitted);
}

/* A node is submerged unless air is within two nodes. Only there can a low fill mean that the
 * particles have drifted apart. This also fits o, for which it finds how the colliders move. */
FORMULA void find_submerged(const LiquidGrid *grid, Place place) {
    real open = NODE(place, open), volume = NODE(place, volume);
    truth submerged = (open > 0.0F) & truth_not(sees_air(grid, place, 1));
    NODE(place, submerged) = where(submerged, splat(1));
    real taken = solid_share(grid, place), fill = volume + (1.0F - open);
    if (row_has(grid, place, ROW_SOLID)) fill += SOLID(place, fill) - taken;
    NODE(place, fill) = where(open + taken > 0.0F, fill);
    if (row_has(grid, place, ROW_MOVING)) set_collider_motion(grid, place, true);
    truth is_cut = (open < 1.0F) & (taken == 0.0F);
    if (any_lane(is_cut & (open > 0.0F)))
        NODE(place, open) = choose(is_cut, fit_open_to_liquid(grid, place, submerged), open);
}

#endif
