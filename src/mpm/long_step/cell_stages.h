/* The stages that ready the cells for the sub-steps, and find where air lets the liquid go. */
#ifndef PBMPM_MPM_LONG_STEP_CELL_STAGES_H
#define PBMPM_MPM_LONG_STEP_CELL_STAGES_H

#include "mpm/long_step/rheology.h"

/* A cell that is less open than this, on average, lies along a collider. */
#define WALL_CELL_OPEN 0.95F

/* A wall is an overhang where gravity makes a greater cosine with its normal. */
#define OVERHANG_COSINE 0.3F

/* A wall cell is vented if it is less full than the first, and an overhang if its b is above the
 * last. A cut cell lets air in sooner, so that a sheet leaves a collider's edge and is not sucked
 * round it. */
#define VENTED_FILL 0.5F
#define VENTED_CUT_FILL 0.9F
#define VENTED_AIR 0.25F

/* A solid's nodes also bear its own stiffness, so a cell takes them as this many times lighter. */
#define SOLID_MARGIN 2.0F

/* A film's resistance to being squeezed, over the mass of its cell. More makes stacks hum. */
#define FILM_DAMPING 0.4F

/* Over the open corners of one half of a cell. */
typedef struct {
    real open, normal[3];         /* of o, and of o G */
    real room;                    /* of o as the shapes leave it, before it is fitted */
    real mass;                    /* of M / a; only near a thin wall */
    real lightness;               /* of a / M */
    real compliance, sparsity;    /* of a o^2 / M, and of o^2 / V */
    real solid_compliance, films; /* over all the corners, of the solids' and of their films */
    real volume, filled;          /* of V, and of the same with submerged corners full */
    real cell_volume, cell_strain;
    real held, held_outflow; /* how many are in a nozzle, and what they take out of the cell */
    real gradient[3][3];     /* of the velocity */
    truth cut, closed, dry;  /* some corner is not wholly open; is closed; is open with no mass */
} CornerSums;

FORMULA real corner_open(const LiquidGrid *grid, Neighbour corner, truth split, int k, int half) {
    return where(corner_is_in_half(split, k, half), AT(NODE, corner, open));
}

FORMULA real corner_room(const LiquidGrid *grid, Place cell, Neighbour corner) {
    real room = AT(CONTACT, corner, open);
    return row_has(grid, cell, ROW_SOLID) ? room - AT(SOLID, corner, share) : room;
}

/* Adds to `sums`. */
FORMULA void sum_corners(const LiquidGrid *grid, Place place, truth split, int half,
                         CornerSums *sums) {
    bool near = row_has(grid, place, ROW_NEAR | ROW_SOLID);
    FOR_CORNERS(k) {
        Neighbour corner = corner_of(grid, place, k);
        real open = corner_open(grid, corner, split, k, half), volume = AT(NODE, corner, volume);
        truth is_open = open > 0.0F;
        real lightness = AT(NODE, corner, wall_share) * AT(NODE, corner, inverse_mass);
        real room = near ? where(is_open, corner_room(grid, place, corner)) : open;
        sums->cut |= room < 1.0F;
        sums->room += room;
        sums->closed |= truth_not(is_open);
        sums->dry |= is_open & (lightness == 0.0F);
        sums->open += open;
        sums->volume += where(is_open, volume);
        sums->lightness += lightness;
        sums->compliance = mul_add(open * open, lightness, sums->compliance);
        sums->filled += choose(AT(NODE, corner, submerged) > 0.0F, room, where(is_open, volume));
        if (grid->constants.mixed) sums->sparsity += open * open / real_max(volume, splat(1e-20F));
        FOR_AXES(a) {
            real velocity = AT(MOTION, corner, velocity[a]);
            sums->normal[a] += corner_gradient(k, a) * open;
            FOR_AXES(b)
                sums->gradient[a][b] += corner_gradient(k, b) * velocity;
        }
        if (!near) continue;
        if (grid->half_offset)
            sums->mass += where(is_open, AT(NODE, corner, mass) / AT(NODE, corner, wall_share));
        real supply = where(is_open, AT(NODE, corner, held)), outflow = splat(0);
        FOR_AXES(a)
            outflow += corner_gradient(k, a) * AT(NODE, corner, start[a]);
        sums->held += where(supply > 0.0F, open);
        sums->held_outflow += supply * open * outflow;
        sums->cell_volume += where(is_open, AT(NODE, corner, cell_volume));
        sums->cell_strain += where(is_open, AT(NODE, corner, cell_strain));
        if (!row_has(grid, place, ROW_SOLID)) continue;
        sums->solid_compliance += AT(NODE, corner, wall_share) * AT(SOLID, corner, compliance);
        sums->films += where(corner_is_in_half(split, k, half), AT(SOLID, corner, has_film));
    }
}

/* The strain that the spacing of the particles implies, less the cell's. Near air a low fill is no
 * error. */
FORMULA real volume_error(const LiquidGrid *grid, Place place, truth split, int half, real strain) {
    real sum = splat(0);
    FOR_CORNERS(k) {
        Neighbour corner = corner_of(grid, place, k);
        real error = 1.0F / (AT(NODE, corner, fill) + 1e-6F) - 1.0F - strain;
        truth counts = (error < 0.0F) | (AT(NODE, corner, submerged) > 0.0F);
        sum += where(counts & (corner_open(grid, corner, split, k, half) > 0.0F),
                     real_min(error, splat(1)));
    }
    return sum * (1.0F / CORNERS);
}

/* Q = tr(grad u grad u): how fast the divergence would change as the liquid moves under the grid.
 */
FORMULA real advection_term(const LiquidGrid *grid, const real gradient[3][3]) {
    real sum = splat(0);
    FOR_AXES(a)
        FOR_AXES(b)
            sum = mul_add(gradient[a][b], gradient[b][a], sum);
    float most = 1.0F / (float)(grid->substeps * grid->substeps);
    return real_clamp(sum, -most, most);
}

/* Below the pressure of half a cell's depth. */
FORMULA truth pressure_is_low(const LiquidGrid *grid, real strain) {
    return strain > -0.5F * grid->gravity_size / grid->constants.sound_squared;
}

/* Returns which cells are in the tank. Those that touch a wall gain its normal. */
FORMULA truth meet_tank(const LiquidGrid *grid, Place place, real normal[3], truth *on_wall) {
    truth in_tank = splat(0) == 0.0F;
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        int axis = face / 2;
        if (!grid->closed[face]) continue;
        real at = coordinate_of(grid, place, axis);
        real depth = face % 2 ? (float)(grid->size[axis] - 1) - at : at;
        in_tank &= depth >= 0.0F;
        if (grid->planar[axis]) continue;
        *on_wall |= depth == 0.0F;
        normal[axis] += where(depth == 0.0F, splat(inward_from(face)));
    }
    return in_tank;
}

FORMULA void begin_shear(const LiquidGrid *grid, Place cell, real per_volume, truth sheared,
                         real lightness) {
    const AcousticConstants *constants = &grid->constants;
    real viscosity =
        constants->mixed ? CELL(cell, viscosity) * per_volume : splat(constants->viscosity);
    FOR_DEVIATOR(n) {
        SHEAR(cell, stress[n]) *= per_volume;
        SHEAR(cell, change[n]) = SHEAR(cell, stress[n]);
        SHEAR(cell, force[n]) = splat(0);
    }
    SHEAR(cell, mass) = where(sheared, (float)CORNERS / lightness);
    SHEAR(cell, decay) = viscosity / (viscosity + constants->shear_modulus);
    if (constants->non_newtonian) begin_rheology(grid, cell, per_volume, viscosity);
}

FORMULA void build_half(const LiquidGrid *grid, Place place, truth split, int half) {
    const AcousticConstants *constants = &grid->constants;
    Place cell = half_of(grid, place, half);
    CornerSums sums = {0};
    sum_corners(grid, place, split, half, &sums);
    real volume = CELL(cell, volume);
    truth has_liquid = volume > 1e-20F;
    truth on_wall = sums.room < WALL_CELL_OPEN * CORNERS;
    truth in_tank = meet_tank(grid, place, sums.normal, &on_wall);
    truth active = in_tank & (sums.open > 0.0F) & truth_not(sums.dry) &
                   (has_liquid | (sums.cut & (sums.cell_volume > 1e-20F)));
    real per_volume = where(active & has_liquid, 1.0F / volume);
    real strain = where(active, choose(has_liquid, ACOUSTIC(cell, strain) * per_volume,
                                       sums.cell_strain / sums.cell_volume));

    /* The stiffness falls with the corners' masses, which keeps every cell stable. In a mixture the
     * part of that which is due to their density goes to the gain. */
    real stiffness = constants->sound_squared * sums.open / sums.compliance, modulus = splat(1);
    if (constants->mixed) {
        real sound = choose(has_liquid, CELL(cell, sound) * per_volume, splat(1));
        modulus = sound * sums.sparsity / sums.compliance;
        stiffness = constants->sound_squared * sums.open / sums.sparsity;
    }
    stiffness = where(active & (sums.held < sums.open), stiffness);
    real error = volume_error(grid, place, split, half, strain / modulus);
    if (row_has(grid, place, ROW_SOLID)) {
        modulus *= sums.compliance / (sums.compliance + SOLID_MARGIN * sums.solid_compliance);
        SOLID(place, film_weight[half]) =
            where(in_tank & (sums.open == 0.0F) & (sums.films > 0.0F), 1.0F / sums.films);
        SOLID(place, film_resistance[half]) =
            where(sums.solid_compliance > 0.0F, FILM_DAMPING * CORNERS / sums.solid_compliance);
    }
    real gain = modulus * (float)CORNERS / sums.open;
    real source = grid->correction * modulus * error - gain * positive_part(sums.held_outflow);
    truth sheared = active & truth_not(sums.closed), presses = stiffness > 0.0F;

    real weight = splat(0);
    FOR_AXES(a)
        weight += grid->gravity[a] * sums.normal[a];
    truth overhang = active & on_wall & pressure_is_low(grid, strain) &
                     (weight > OVERHANG_COSINE * grid->gravity_size * real_length(sums.normal));
    truth vented =
        (active & on_wall &
         (sums.filled < choose(sums.cut, splat(VENTED_CUT_FILL), splat(VENTED_FILL)) * sums.room)) |
        (overhang & (CELL(cell, air) > VENTED_AIR * volume));

    ACOUSTIC(cell, strain) = where(presses, strain);
    ACOUSTIC(cell, stiffness) = stiffness;
    ACOUSTIC(cell, gain) = where(presses, gain);
    ACOUSTIC(cell, source) = where(presses, source);
    ACOUSTIC(cell, advection) =
        where(presses & sheared, modulus * advection_term(grid, sums.gradient));
    ACOUSTIC(cell, least_pressure) = where(truth_not(vented), -constants->max_tension * stiffness);
    ACOUSTIC(cell, pressure) = ACOUSTIC(cell, filtered) = ACOUSTIC(cell, mean_pressure) = splat(0);
    CELL(cell, active) = where(active, splat(1));
    CELL(cell, density) = where(active, sums.mass / sums.room);
    CELL(cell, change) = strain;
    real gap = (1.0F - sums.volume / sums.room) * gain * real_length(sums.normal);
    CELL(cell, gap) = choose(presses & on_wall & pressure_is_low(grid, strain), gap, splat(NO_GAP));
    CELL(cell, air) = splat(0);
    CELL_BITS(cell, overhang) = overhang;
    CELL_BITS(cell, vented) = vented;
    if (constants->viscous) begin_shear(grid, cell, per_volume, sheared, sums.lightness);
    flag_row(grid, place, ROW_ACTIVE_CELLS, active | (sums.films > 0.0F));
    flag_row(grid, place, ROW_OVERHANG, overhang & truth_not(vented));
    if (any_lane(overhang & truth_not(vented))) note_peak(grid, PEAK_VENTING, 1);
}

FORMULA void clear_half(const LiquidGrid *grid, Place cell) {
    ACOUSTIC(cell, pressure) = ACOUSTIC(cell, strain) = ACOUSTIC(cell, stiffness) = splat(0);
    ACOUSTIC(cell, gain) = ACOUSTIC(cell, source) = ACOUSTIC(cell, advection) = splat(0);
    ACOUSTIC(cell, filtered) = ACOUSTIC(cell, least_pressure) = ACOUSTIC(cell, mean_pressure) =
        splat(0);
    CELL(cell, active) = CELL(cell, density) = CELL(cell, change) = CELL(cell, air) = splat(0);
    CELL(cell, gap) = splat(NO_GAP);
    CELL_BITS(cell, overhang) = CELL_BITS(cell, vented) = splat_integer(0);
    if (grid->constants.viscous) begin_shear(grid, cell, splat(0), splat_integer(0), splat(1));
}

FORMULA void build_cells(const LiquidGrid *grid, Place place) {
    bool near = row_has(grid, place, ROW_NEAR | ROW_SOLID),
         is_split = row_has(grid, place, ROW_SPLIT);
    truth split = is_split ? CONTACT_BITS(place, split) : splat_integer(0);
    for (int half = 0; half < grid_halves(grid); half++) {
        if (half ? is_split : near || any_lane(CELL(place, volume) > 0.0F))
            build_half(grid, place, split, half);
        else
            clear_half(grid, half_of(grid, place, half));
    }
}

FORMULA void vent_nodes(const LiquidGrid *grid, Place place) {
    truth vented = splat_integer(0);
    if (row_has(grid, place, ROW_NEAR | ROW_SOLID | ROW_ON_ANY_WALL | ROW_BESIDE_ANY_WALL)) {
        FOR_HALVES(half, place, ROW_BESIDE_SPLIT)
            FOR_CORNERS(k) {
                Neighbour cell = half_at(grid, cell_with_corner(grid, place, k), half);
                vented |= node_is_in_half(grid, place, k, half) & BITS_AT(CELL_BITS, cell, vented);
            }
    }
    NODE_BITS(place, vented) = vented & (NODE(place, open) > 0.0F);
}

/* Air creeps along an overhang, by a cell in each round. */
FORMULA void vent_overhangs(const LiquidGrid *grid, Place place) {
    truth split = CONTACT_BITS(place, split);
    FOR_HALVES(half, place, ROW_SPLIT) {
        Place cell = half_of(grid, place, half);
        truth reached = splat_integer(0);
        FOR_CORNERS(k) {
            Neighbour corner = corner_of(grid, place, k);
            reached |= corner_is_in_half(split, k, half) & BITS_AT(NODE_BITS, corner, vented);
        }
        reached &= CELL_BITS(cell, overhang) & truth_not(CELL_BITS(cell, vented));
        CELL_BITS(cell, vented) |= reached;
        ACOUSTIC(cell, least_pressure) = where(truth_not(reached), ACOUSTIC(cell, least_pressure));
        if (any_lane(reached)) note_peak(grid, PEAK_VENTING, 1);
    }
}

#endif
